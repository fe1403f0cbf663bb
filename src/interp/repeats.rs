//! Sees that a pure op is computed a second time on the same unspecified tensors, and so has the same result.
//!
//! A rewrite may compute `x < 7` once inside a branch and once after it. For a masked-off lane of `x` both results are
//! open, but they are open together: their `xor` is false.

use std::collections::VecDeque;
use std::rc::Rc;

use super::machine::Data;
use super::{Datum, Lane};
use crate::ir::{Module, Op, OpKind};

/// So many results are remembered, of up to so many elements. One that is forgotten is only less precise.
const MOST_RESULTS: usize = 64;
const MOST_LANES: usize = 1 << 12;

/// The latest results that have an unspecified element, each with its op and operands.
#[derive(Default)]
pub struct Repeats<'a>(VecDeque<(&'a Op, Data, Datum)>);

/// Two unspecified elements look alike without being equal, unless they follow one fork.
fn are_the_same(a: &Datum, b: &Datum) -> bool {
    let is_named = |lane: &Lane| !lane.unspecified || lane.fork.is_numbered();
    matches!((a, b), (Datum::Tensor(a), Datum::Tensor(b)) if Rc::ptr_eq(a, b))
        || a == b && a.lanes().iter().all(is_named)
}

impl<'a> Repeats<'a> {
    pub fn follows(op: &Op) -> bool {
        let is_impure_call = op.kind == OpKind::ExternElementwise && !op.attrs.flag("pure");
        op.kind.is_elementwise() && !is_impure_call
            || matches!(op.kind, OpKind::Broadcast | OpKind::ExpandDims | OpKind::Trans)
    }

    /// Puts the earlier result in the place of `result`, if there is one.
    pub fn share(&mut self, module: &Module, op: &'a Op, operands: Data, result: &mut Datum) {
        if result.lanes().len() > MOST_LANES || !result.lanes().iter().any(|lane| lane.unspecified) {
            return;
        }
        let types = |op: &'a Op| op.operands.iter().chain(&op.results).map(|&value| module.values.ty(value));
        let earlier = self.0.iter().find(|(other, theirs, _)| {
            let has_the_operands = || theirs.iter().zip(&operands).all(|(a, b)| are_the_same(a, b));
            other.kind == op.kind && other.attrs == op.attrs && has_the_operands() && types(other).eq(types(op))
        });
        if let Some((.., earlier)) = earlier {
            *result = earlier.clone();
        } else {
            self.0.truncate(MOST_RESULTS - 1);
            self.0.push_front((op, operands, result.clone()));
        }
    }
}
