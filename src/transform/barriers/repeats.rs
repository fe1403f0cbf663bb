//! Whether one store needs a barrier between its own executions.
//!
//! It does if one thread may overwrite what another wrote on an earlier trip. A regular tile is taken to move by whole
//! tiles, unless constants show that it does not.

use rustc_hash::FxHashSet;

use crate::facts::{Facts, Step};
use crate::ir::{Definition, Definitions, Effect, Op, OpKind, Value};

/// How many ops are followed to find how far an address moves.
const MOST_STEPS: usize = 200;

/// An op with regions, and the values that are defined in them.
pub struct Around<'a> {
    pub op: &'a Op,
    defined: FxHashSet<Value>,
}

impl<'a> Around<'a> {
    pub fn new(op: &'a Op) -> Self {
        let mut defined = FxHashSet::default();
        op.walk(&mut |inner| defined.extend(inner.results.iter().chain(inner.blocks().flat_map(|block| &block.args))));
        Self { op, defined }
    }
}

/// Whether a store to `pointers`, inside the ops `around`, needs no such barrier.
pub fn repeats_safely(
    pointers: Value,
    shape: &[i64],
    around: &[Around],
    definitions: &Definitions,
    facts: &[Facts],
) -> bool {
    let steps = &facts[pointers.index()].steps;
    around.iter().filter(|around| around.op.kind.is_loop()).all(|repeater| {
        match (Motion { repeater, definitions, facts, budget: MOST_STEPS }).per_trip(pointers) {
            // The same thread writes the same element again.
            Some(0) => true,
            _ if steps.contains(&Step::Irregular) => false,
            Some(distance) => !overlaps(distance, steps, shape),
            None => true,
        }
    })
}

/// Whether two elements of a tile lie `distance` apart.
fn overlaps(distance: i64, steps: &[Step], shape: &[i64]) -> bool {
    let axis = |(step, &size): (&Step, &i64)| Some((i128::from(step.nominal()?).abs(), i128::from(size) - 1));
    let mut axes: Vec<_> = steps.iter().zip(shape).filter_map(axis).filter(|&(step, _)| step > 0).collect();
    axes.sort_unstable();
    // Along each axis, only the two multiples of its step that lie nearest can leave a rest that the others make up.
    let rests = axes.iter().rev().take(8).fold(vec![i128::from(distance).abs()], |rests, &(step, most)| {
        let nearest = |rest: i128| [rest / step, rest / step + 1].map(|count| (rest - count.min(most) * step).abs());
        rests.into_iter().flat_map(nearest).collect()
    });
    rests.contains(&0)
}

struct Motion<'a> {
    repeater: &'a Around<'a>,
    definitions: &'a Definitions<'a>,
    facts: &'a [Facts],
    budget: usize,
}

impl Motion<'_> {
    /// The constant that each trip adds to every element of `value`.
    fn per_trip(&mut self, value: Value) -> Option<i64> {
        if !self.repeater.defined.contains(&value) {
            return Some(0);
        }
        self.budget = self.budget.checked_sub(1)?;
        let constant = |value: Value| self.facts[value.index()].int();
        let op = match self.definitions.get(value)? {
            Definition::Result { op, .. } => op,
            Definition::Argument { owner, .. } if owner.kind != OpKind::For => return None,
            // A loop inside this one starts again on each trip.
            Definition::Argument { owner, index, .. } if !std::ptr::eq(owner, self.repeater.op) => {
                return self.per_trip(owner.operands[if index == 0 { 0 } else { index + 2 }]);
            }
            Definition::Argument { owner, index: 0, .. } => return constant(owner.operands[2]),
            Definition::Argument { block, index, .. } => {
                let next = self.definitions.op(block.ops.last()?.operands[index - 1])?;
                return match (next.kind, &next.operands[..]) {
                    (OpKind::AddPtr | OpKind::Addi, &[base, step]) | (OpKind::Addi, &[step, base]) if base == value => {
                        constant(step)
                    }
                    _ => None,
                };
            }
        };
        match (op.kind, &op.operands[..]) {
            (OpKind::AddPtr | OpKind::Addi, &[a, b]) => self.per_trip(a)?.checked_add(self.per_trip(b)?),
            (OpKind::Subi, &[a, b]) => self.per_trip(a)?.checked_sub(self.per_trip(b)?),
            (OpKind::Muli, &[a, b] | &[b, a]) if constant(b).is_some() => {
                let factor = constant(b)?;
                self.per_trip(a)?.checked_mul(factor)
            }
            (OpKind::Splat | OpKind::Broadcast | OpKind::ExpandDims | OpKind::ConvertLayout | OpKind::Extsi, &[a]) => {
                self.per_trip(a)
            }
            (_, operands) if op.effect() == Effect::Pure && op.regions.is_empty() => {
                operands.iter().all(|&operand| self.per_trip(operand) == Some(0)).then_some(0)
            }
            _ => None,
        }
    }
}
