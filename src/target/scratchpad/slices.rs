//! Elements and slices, in all their spellings. A slice is a view, which only copies read with its strides.

use super::bill::{Bill, Offers, size_of, stored};
use super::roles::{SPARSE_VIEW, VIEW};
use super::shape::{lanes_of, refuse_pointers};
use crate::facts::{OpView, Operand};
use crate::ir::{Elem, Extent, OpKind, Slice};
use crate::target::{Quirk, Role};

const PACKED: u8 = 8;

/// Where a slice lies in its tensor.
struct Footprint {
    /// At most.
    lanes: u64,
    /// The elements in each contiguous run.
    run: u64,
    has_unit_stride: bool,
    has_static_size: bool,
    starts_on_a_byte: bool,
}

impl Footprint {
    fn of(view: &OpView) -> Self {
        let Some(slice) = Slice::of(view.kind, view.attrs, view.operands) else {
            let tile = if view.kind == OpKind::InsertTile { view.operands[1].ty } else { view.ty };
            let footprint = Self::new(view.operands[0].ty.shape(), tile.shape(), |_| true);
            return Self { starts_on_a_byte: footprint.run.is_multiple_of(PACKED.into()), ..footprint };
        };
        let whole = slice.whole.ty.shape();
        let most = |(size, &limit): (&Extent<Operand>, &i64)| match *size {
            Extent::Static(size) => size,
            Extent::Dynamic(size) => size.facts.range.hi.clamp(1, limit.max(1)),
        };
        let sizes: Vec<i64> = slice.sizes.iter().zip(whole).map(most).collect();
        let is_aligned = |(axis, offset): (usize, &Extent<Operand>)| {
            let zeros = match *offset {
                Extent::Static(offset) => offset.trailing_zeros(),
                Extent::Dynamic(offset) => offset.facts.trailing_zeros.into(),
            };
            zeros + lanes_of(&whole[axis + 1..]).trailing_zeros() >= PACKED.ilog2()
        };
        Self {
            has_static_size: slice.sizes.iter().all(|size| matches!(size, Extent::Static(_))),
            starts_on_a_byte: slice.offsets.iter().enumerate().all(is_aligned),
            ..Self::new(whole, &sizes, |axis| matches!(slice.strides[axis], Extent::Static(1)))
        }
    }

    fn new(whole: &[i64], sizes: &[i64], is_dense: impl Fn(usize) -> bool) -> Self {
        let is_dense = |axis: usize| sizes[axis] == 1 || is_dense(axis);
        let mut start = sizes.len();
        while start > 0 && is_dense(start - 1) && (start == sizes.len() || sizes[start] == whole[start]) {
            start -= 1;
        }
        let run = lanes_of(&sizes[start..]);
        let lanes = lanes_of(sizes);
        Self { lanes, run, has_unit_stride: run > 1 || lanes == 1, has_static_size: true, starts_on_a_byte: true }
    }

    fn is_contiguous(&self) -> bool {
        self.run == self.lanes
    }

    fn check(&self, bill: &mut Bill, view: &OpView) {
        if view.ty.elem() == Some(Elem::I1) && !self.starts_on_a_byte {
            bill.quirk(Quirk::BooleanSlice);
        }
        refuse_pointers(bill, view);
    }
}

pub fn is_slice(kind: OpKind) -> bool {
    matches!(kind, OpKind::ExtractSlice | OpKind::DsaExtractSlice | OpKind::ExtractTile)
}

/// Whether `view` is a slice whose elements do not lie side by side.
pub fn is_strided(view: &OpView) -> bool {
    is_slice(view.kind) && !Footprint::of(view).is_contiguous()
}

/// The copy that makes a slice contiguous, so that vector commands can read it. Where the compiler leaves it out,
/// tilesat writes it, in two halves.
pub fn compaction(bill: &mut Bill, elem: Elem, lanes: u64, run: u64) {
    let parts = if bill.machine.quirks.has(Quirk::SliceStrides) { 2 } else { 1 };
    (0..parts).for_each(|_| bill.copy_lanes(elem, lanes.div_ceil(parts), run));
}

pub fn offer_view(offers: &mut Offers, role: Role) {
    let view = offers.view;
    if !is_slice(view.kind) {
        return;
    }
    let footprint = Footprint::of(view);
    let is_sparse = !footprint.has_unit_stride && view.ty.shape().last() != Some(&1);
    if !footprint.is_contiguous() && is_sparse == (role == SPARSE_VIEW) {
        offers.offer(&[], |bill| {
            bill.scalar(OpKind::Addi, 1);
            footprint.check(bill, view);
        });
    }
}

pub fn offer(offers: &mut Offers) {
    let view = offers.view;
    match view.kind {
        OpKind::Extract => {
            for role in [VIEW, SPARSE_VIEW, Role::DATA] {
                offers.offer(&[role], |bill| {
                    bill.scalar_accesses(1);
                    refuse_pointers(bill, view);
                });
            }
        }
        OpKind::Insert => offers.offer(&[], |bill| {
            bill.scalar_accesses(1);
            bill.overwrites(1, size_of(view.ty));
            refuse_pointers(bill, view);
        }),
        kind if is_slice(kind) => offers.offer(&[], |bill| {
            let footprint = Footprint::of(view);
            bill.scalar(OpKind::Addi, 1);
            if !footprint.is_contiguous() {
                compaction(bill, stored(view.ty), footprint.lanes, footprint.run);
                // The second half of that copy starts in the middle.
                if view.ty.elem() == Some(Elem::I1) && !footprint.lanes.is_multiple_of(2 * u64::from(PACKED)) {
                    bill.quirk(Quirk::BooleanSlice);
                }
            }
            footprint.check(bill, view);
        }),
        kind => {
            let footprint = Footprint::of(view);
            let part = usize::from(kind != OpKind::InsertSlice);
            for role in [VIEW, SPARSE_VIEW, Role::DATA] {
                let mut roles = [Role::DATA; 2];
                roles[part] = role;
                offers.offer(&roles, |bill| {
                    if footprint.has_static_size {
                        bill.copy_lanes(stored(view.ty), footprint.lanes, footprint.run);
                    } else {
                        bill.lane_loop(footprint.lanes, 2, None);
                    }
                    bill.overwrites(1 - part, size_of(view.ty));
                    footprint.check(bill, view);
                });
            }
        }
    }
}
