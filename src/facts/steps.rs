//! How a tensor changes along each axis.

use smallvec::SmallVec;

use super::{OpView, Operand, Step};
use crate::ir::{Elem, Extent, OpKind, Slice};

type Steps = SmallVec<[Step; 2]>;

fn map(step: Step, change: impl Fn(i64) -> i64) -> Step {
    match step {
        Step::Exact(step) => Step::Exact(change(step)),
        Step::Nominal(step) => Step::Nominal(change(step)),
        other => other,
    }
}

fn sum(a: Step, b: Step) -> Step {
    match (a, b) {
        (Step::Irregular, _) | (_, Step::Irregular) => Step::Irregular,
        (Step::Runtime, _) | (_, Step::Runtime) => Step::Runtime,
        (Step::Exact(a), b) => map(b, |b| a.wrapping_add(b)),
        (Step::Nominal(a), Step::Exact(b) | Step::Nominal(b)) => Step::Nominal(a.wrapping_add(b)),
    }
}

fn scaled(step: Step, factor: Operand) -> Step {
    match factor.facts.int() {
        _ if step == Step::UNIFORM && factor.facts.is_uniform() => step,
        Some(factor) => map(step, |step| step.wrapping_mul(factor)),
        None if factor.facts.is_uniform() && step != Step::Irregular => Step::Runtime,
        None => Step::Irregular,
    }
}

/// How far the last element of an integer tensor lies above its first, if all its steps are exact and none descends.
pub fn span(value: Operand) -> Option<i64> {
    value.facts.steps.iter().zip(value.ty.shape()).try_fold(0i64, |span, (&step, &size)| match step {
        Step::Exact(step) if step >= 0 && size > 0 => span.checked_add(step.checked_mul(size - 1)?),
        _ => None,
    })
}

/// The step of an integer along `axis` once it is sign-extended.
fn widened(value: Operand, axis: usize) -> Step {
    let Step::Exact(step) = value.facts.steps[axis] else { return value.facts.steps[axis] };
    let bits = value.ty.elem().map_or(64, Elem::bits);
    let range = value.facts.range;
    // A wrap between neighbours would put them nearly 2^bits apart.
    let too_narrow_to_wrap = i128::from(range.hi) - i128::from(range.lo) + i128::from(step).abs() < 1 << bits;
    let alignment = u32::from(value.facts.first_trailing_zeros).min(bits - 1);
    let in_one_aligned_block = span(value).is_some_and(|span| i128::from(span) < 1 << alignment);
    if step == 0 || bits == 64 || too_narrow_to_wrap || in_one_aligned_block {
        Step::Exact(step)
    } else {
        Step::Nominal(step)
    }
}

fn elementwise(view: &OpView, axis: usize) -> Step {
    let step = |index: usize| view.operands[index].facts.steps.get(axis).copied().unwrap_or(Step::UNIFORM);
    if (0..view.operands.len()).all(|index| step(index) == Step::UNIFORM) {
        return Step::UNIFORM;
    }
    let operand = |index: usize| view.operands[index];
    let pointee_bytes = |ty: &crate::ir::Type| ty.elem().and_then(Elem::pointee).map(Elem::bytes);
    match view.kind {
        OpKind::Addi => sum(step(0), step(1)),
        OpKind::Subi => sum(step(0), map(step(1), i64::wrapping_neg)),
        OpKind::AddPtr => sum(step(0), widened(operand(1), axis)),
        OpKind::Muli if operand(1).facts.is_uniform() => scaled(step(0), operand(1)),
        OpKind::Muli => scaled(step(1), operand(0)),
        OpKind::Shli => match operand(1).facts.int() {
            Some(shift @ 0..64) => map(step(0), |step| step << shift),
            _ => Step::Irregular,
        },
        OpKind::Extsi | OpKind::IndexCast => widened(operand(0), axis),
        OpKind::Extui if operand(0).facts.range.lo >= 0 => widened(operand(0), axis),
        OpKind::Trunci => step(0),
        OpKind::Bitcast if pointee_bytes(view.ty).is_some_and(|to| pointee_bytes(operand(0).ty) == Some(to)) => step(0),
        _ => Step::Irregular,
    }
}

/// Steps carry over a reshape that only adds or drops axes of size one, and from a single axis to any shape.
fn reshaped(source: Operand, shape: &[i64]) -> Option<Steps> {
    let long_axes = || source.facts.steps.iter().zip(source.ty.shape()).filter(|&(_, &size)| size != 1);
    if long_axes().map(|(_, size)| size).eq(shape.iter().filter(|&&size| size != 1)) {
        let mut steps = long_axes().map(|(&step, _)| step);
        return shape.iter().map(|&size| if size == 1 { Some(Step::UNIFORM) } else { steps.next() }).collect();
    }
    let (&step, _) = long_axes().next().filter(|_| long_axes().count() == 1)?;
    let inner = |axis: usize| shape[axis + 1..].iter().fold(1i64, |lanes, &size| lanes.wrapping_mul(size));
    Some((0..shape.len()).map(|axis| map(step, |step| step.wrapping_mul(inner(axis)))).collect())
}

fn sliced(view: &OpView) -> Option<Steps> {
    let slice = Slice::of(view.kind, view.attrs, view.operands)?;
    let step = |(&step, stride): (&Step, &Extent<Operand>)| match *stride {
        Extent::Static(stride) => map(step, |step| step.wrapping_mul(stride)),
        Extent::Dynamic(stride) => scaled(step, stride),
    };
    (slice.sizes.len() == view.ty.rank())
        .then(|| slice.whole.facts.steps.iter().zip(&slice.strides).map(step).collect())
}

/// `None` where nothing is known.
pub fn transfer(view: &OpView) -> Option<Steps> {
    let rank = view.ty.rank();
    let source = view.operands.first().copied();
    match view.kind {
        OpKind::MakeRange => Some(SmallVec::from_elem(Step::Exact(1), rank)),
        OpKind::Splat => Some(SmallVec::from_elem(Step::UNIFORM, rank)),
        OpKind::Broadcast | OpKind::ConvertLayout | OpKind::StagedRead | OpKind::ExtractTile => {
            Some(source?.facts.steps.clone())
        }
        OpKind::Reshape if view.attrs.flag("allow_reorder") => None,
        OpKind::ExpandDims | OpKind::Reshape => reshaped(source?, view.ty.shape()),
        OpKind::Trans => {
            view.attrs.ints("order")?.iter().map(|&axis| source?.facts.steps.get(axis as usize).copied()).collect()
        }
        OpKind::ExtractSlice | OpKind::DsaExtractSlice => sliced(view),
        kind if kind.is_elementwise() => Some((0..rank).map(|axis| elementwise(view, axis)).collect()),
        _ => None,
    }
}
