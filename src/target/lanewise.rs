//! Machines of which little is known but that fewer lanes take less time, and what their pointer analysis reads.

use smallvec::smallvec;

use super::file::{DeclaredPrices, Settings};
use super::folding::Folded;
use super::machine::{Lowering, Machine};
use super::{Access, Cover, Covers, Quirk, Quirks, Role};
use crate::facts::{Facts, OpView, Step};
use crate::ir::{Elem, Function, Op, OpKind};

/// What the pointers or the mask of an access are made from. It costs what data does, but may hold no slice.
const ADDRESS: Role = Role(1);

#[derive(Debug)]
pub struct Lanewise {
    quirks: Quirks,
    local_bytes: u64,
    arithmetic_lane: f64,
    moved_lane: f64,
    view: f64,
    access: f64,
    /// Overrides `arithmetic_lane`, by `OpKind as usize`.
    ops: Vec<Option<f64>>,
    declared: DeclaredPrices,
}

/// What an op does with its lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Work {
    None,
    View,
    Move,
    Arithmetic,
    Access,
}

impl Lanewise {
    pub fn new(settings: &mut Settings) -> Self {
        Self {
            quirks: settings.quirks,
            local_bytes: settings.number("local_bytes") as u64,
            arithmetic_lane: settings.number("arithmetic_lane"),
            moved_lane: settings.number("moved_lane"),
            view: settings.number("view"),
            access: settings.number("access"),
            ops: settings.per_op(),
            declared: settings.per_declared_op(),
        }
    }

    fn cycles(&self, view: &OpView) -> f64 {
        let (work, lanes) = work_of(view);
        match work {
            Work::None => 0.0,
            Work::View => self.view,
            Work::Move => self.view + self.moved_lane * lanes as f64,
            Work::Arithmetic => {
                self.ops[view.kind as usize].or(self.declared.of(view)).unwrap_or(self.arithmetic_lane) * lanes as f64
            }
            Work::Access => self.access + self.moved_lane * lanes as f64,
        }
    }
}

fn work_of(view: &OpView) -> (Work, u64) {
    use OpKind::*;
    let (lanes, of_operand) = (view.ty.lanes(), |index: usize| view.operands[index].ty.lanes());
    match view.kind {
        Load | Store | AtomicRmw | AtomicCas => (Work::Access, lanes),
        Constant if !view.ty.is_tensor() => (Work::None, 0),
        Func | FuncFunc | Return | FuncReturn | Yield | ReduceReturn | ScanReturn | Empty | Poison => (Work::None, 0),
        IndexCast | IndexCastui if !view.ty.is_tensor() => (Work::View, 1),
        kind if kind.is_elementwise() => (Work::Arithmetic, lanes),
        Reduce | Scan | ExclusiveCumsum | DsaCumsum | Histogram => (Work::Arithmetic, of_operand(0)),
        Dot => {
            let depth = view.operands[0].ty.shape().last().map_or(1, |&depth| depth.max(1) as u64);
            (Work::Arithmetic, lanes.saturating_mul(depth))
        }
        InsertSlice => (Work::Move, of_operand(0)),
        InsertTile | DsaInsertSlice => (Work::Move, of_operand(1)),
        Constant | MakeRange | Splat | Broadcast | Trans | Join | Split | Cat | Gather => (Work::Move, lanes),
        _ => (Work::View, 1),
    }
}

fn is_shape_op(kind: OpKind) -> bool {
    matches!(kind, OpKind::Broadcast | OpKind::ExpandDims | OpKind::Reshape | OpKind::Trans)
}

fn is_slice(kind: OpKind) -> bool {
    matches!(kind, OpKind::ExtractSlice | OpKind::DsaExtractSlice | OpKind::ExtractTile)
}

/// Whether it is a slice of indices that are gathered one by one in any case, so that no analysis looks into it.
fn is_of_scattered_indices(view: &OpView) -> bool {
    let source = view.operands[0];
    let is_scattered = |(&step, &size): (&Step, &i64)| size == 1 || step == Step::Irregular;
    matches!(view.ty.elem(), Some(Elem::Int(2..)))
        && view.ty.lanes() > 1
        && source.facts.steps.iter().zip(source.ty.shape()).all(is_scattered)
}

impl Machine for Lanewise {
    fn lowering(&self, _: &Function) -> Box<dyn Lowering + '_> {
        Box::new(self)
    }

    fn capacity(&self) -> u64 {
        self.local_bytes
    }
}

impl Lowering for &Lanewise {
    fn covers(&self, view: &OpView, role: Role) -> Covers {
        let mut cover = Cover::of_data(self.cycles(view), view);
        let work = work_of(view).0;
        if view.ty.is_tensor() && work != Work::View && view.kind != OpKind::Store && role == Role::DATA {
            cover.local_bytes = if view.ty.elem().is_some_and(Elem::is_ptr) { 0 } else { view.ty.bytes() };
        }
        if work == Work::Access {
            let pointer = view.operands[0];
            cover.access = Some(match pointer.facts.steps.contains(&Step::Irregular) {
                _ if !view.ty.is_tensor() => Access::Scalar,
                true => Access::Unstructured,
                false => Access::Structured,
            });
        }
        let mask = if view.kind == OpKind::Load { 1 } else { 2 };
        let is_path = |index: usize| match view.kind {
            _ if !view.operands[index].ty.is_tensor() => false,
            OpKind::AtomicCas => index == 0,
            _ if work == Work::Access => index == 0 || index == mask,
            kind => role == ADDRESS && (kind.is_elementwise() || is_shape_op(kind)),
        };
        (0..view.operands.len()).filter(|&index| is_path(index)).for_each(|index| cover.operands[index] = ADDRESS);
        if role == ADDRESS && is_slice(view.kind) && !is_of_scattered_indices(view) {
            self.quirks.forbid(&mut cover, Quirk::SlicedAddress);
        }
        smallvec![cover]
    }

    fn is_computed(&self, _: Role) -> bool {
        true
    }

    /// The compiler makes a branch of a scalar store's mask, and then propagates constants.
    fn audit(&self, function: &Function, facts: &[Facts], report: &mut dyn FnMut(&Op, Quirk)) {
        let folded = Folded::of(function, facts);
        function.op.walk(&mut |op| {
            let is_dead = match op.kind {
                OpKind::Store => folded.operand(op, 2) == Some(0),
                OpKind::If => folded.dead_block(op, function).is_some_and(|arm| arm.ops.len() > 1),
                _ => false,
            };
            if is_dead {
                report(op, Quirk::DeadBranch);
            }
        });
    }

    fn instructions(&self, view: &OpView, _: Role, _: &Cover, emit: &mut dyn FnMut(&str, u64)) {
        match work_of(view).0 {
            Work::None => {}
            Work::View => emit("view", 1),
            Work::Move => emit("move", 1),
            Work::Arithmetic => emit(if work_of(view).1 > 1 { "vector" } else { "scalar" }, 1),
            Work::Access => emit("access", 1),
        }
    }

    fn role_name(&self, _: Role) -> &str {
        "address"
    }
}
