//! Ops that may move elements from one thread to another.

use super::{ThreadBlock, Work};
use crate::facts::OpView;
use crate::ir::{Elem, Function, OpKind, Shape, Type};

/// The axis along which Triton lays the lanes of a warp when it sees no contiguous one. It was the first up to Triton 3.6,
/// and is the last from 3.7 on, but not in every fork.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneOrder {
    Unknown,
    FirstAxis,
    LastAxis,
}

impl LaneOrder {
    /// By the values of the option `lane_order`.
    pub const ALL: [Self; 3] = [Self::Unknown, Self::FirstAxis, Self::LastAxis];

    /// This order if it is known, and else that of the release that printed `function`.
    pub fn for_function(self, function: &Function) -> Self {
        match (self, function.triton_minors().into_inner()) {
            (Self::Unknown, (7.., _)) => Self::LastAxis,
            (Self::Unknown, (_, ..7)) => Self::FirstAxis,
            _ => self,
        }
    }
}

/// The list `name=[...]` of a layout.
fn list(layout: &str, name: &str) -> Option<Shape> {
    let (_, rest) = layout.split_once(name)?;
    rest.strip_prefix("=[")?.split_once(']')?.0.split(',').map(|size| size.parse().ok()).collect()
}

/// Whether `ty` is the operand of a dot that has not been given to the matrix unit yet.
pub fn awaits_matrix_unit(ty: &Type) -> bool {
    let layout = ty.encoding().map_or("", |layout| &layout.meaning);
    layout.starts_with("#ttg.dot_op<") && layout.contains("parent=#ttg.blocked<")
}

/// How many threads of a warp meet in one bank when `read` runs down the columns of a buffer that is not swizzled.
pub fn bank_conflicts(buffer: &Type, read: &Type) -> f64 {
    let ways = || {
        let (buffer, read) = (&buffer.encoding()?.meaning, read.encoding()?.meaning.strip_prefix("#ttg.blocked<")?);
        let down = *list(read, "order")?.first()?;
        let is_across_rows = buffer.contains("maxPhase=1,") && *list(buffer, "order")?.first()? != down;
        list(read, "threadsPerWarp")?.get(usize::try_from(down).ok()?).copied().filter(|_| is_across_rows)
    };
    ways().unwrap_or(1).max(1) as f64
}

impl ThreadBlock<'_> {
    /// The part of `ty` that all threads hold together before the layout repeats.
    fn block_tile(&self, ty: &Type) -> Option<Shape> {
        let Some(layout) = ty.encoding() else {
            // Triton's default layout spreads the threads from the last axis on.
            let mut threads = self.threads() as i64;
            let mut tile = Shape::from_slice(ty.shape());
            for size in tile.iter_mut().rev() {
                *size = (*size).clamp(1, threads.max(1));
                threads /= *size;
            }
            return Some(tile);
        };
        let layout = layout.meaning.strip_prefix("#ttg.blocked<")?;
        let (elements, threads) = (list(layout, "sizePerThread")?, list(layout, "threadsPerWarp")?);
        let factors = elements.into_iter().zip(threads).zip(list(layout, "warpsPerCTA")?);
        factors.map(|((elements, threads), warps)| elements.checked_mul(threads)?.checked_mul(warps)).collect()
    }

    /// Writes `from` to shared memory and reads `to` back.
    pub(super) fn relay(&self, from: &Type, to: &Type) -> Work {
        self.round_trip(from.bytes() as f64, to.bytes() as f64)
    }

    pub(super) fn layout_change(&self, from: &Type, to: &Type) -> Work {
        if from.encoding() == to.encoding() { Work::default() } else { self.relay(from, to) }
    }

    /// Once there are layouts these ops only rename registers, and a `ttg.convert_layout` does the moving.
    pub(super) fn rearrangement(&self, view: &OpView) -> Work {
        let source = view.operands[0];
        let is_renaming = view.ty.encoding().is_some() || source.facts.is_uniform() || view.kind == OpKind::Reshape;
        // Triton computes addresses and masks again in the layout that their user wants.
        let is_recomputed =
            view.kind == OpKind::Trans && view.ty.elem().is_some_and(|elem| elem.is_ptr() || elem == Elem::I1);
        if is_renaming || is_recomputed { Work::default() } else { self.relay(view.ty, view.ty) }
    }

    /// A constant tile made of whole block tiles is a choice of registers. Any other goes through shared memory.
    pub(super) fn tile_op(&self, view: &OpView) -> Work {
        let (whole, tile, index) = match view.operands {
            [whole, index] => (whole.ty, view.ty, index),
            [whole, tile, index] => (whole.ty, tile.ty, index),
            _ => return Work::default(),
        };
        let is_aligned = self.block_tile(whole).is_some_and(|block| {
            let mut axes = tile.shape().iter().zip(whole.shape()).zip(block);
            axes.all(|((&tile, &whole), block)| tile == whole || tile.checked_rem(block) == Some(0))
        });
        match view.kind {
            _ if is_aligned && index.facts.int().is_some() => Work::default(),
            OpKind::ExtractTile => self.relay(whole, tile),
            _ => self.relay(tile, whole),
        }
    }
}
