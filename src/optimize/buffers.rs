//! The steps before and after rewriting that keep a scratchpad machine's compiler from crashing.

use super::Optimizer;
use super::candidate::{Candidate, Edit, Site};
use crate::ir::{Function, Op};
use crate::transform::buffers;

fn edit(op: &Op, change: &str) -> Edit {
    Edit { site: Site::of(op), rules: vec![(change.into(), 1)], saving: 0.0 }
}

impl Optimizer {
    /// `start`, with its asserts on scalars.
    pub(super) fn reduce_asserts(&self, start: Candidate) -> Result<Candidate, String> {
        let is_wanted = self.target.has_feature("float-vectors") && !self.schedule.rules.is_empty();
        if !is_wanted || !start.function.op.any(&|op| buffers::is_tensor_assert(op, &start.function)) {
            return Ok(start);
        }
        let Candidate { mut function, mut edits, .. } = start;
        function.op.walk(&mut |op| {
            edits.extend(buffers::is_tensor_assert(op, &function).then(|| edit(op, "assert-on-scalar")));
        });
        buffers::reduce_asserts(&mut function);
        Candidate::new(function, edits, &self.target)
    }

    /// A candidate in which each operand that needs a buffer of its own has one.
    pub(super) fn with_own_buffers(&self, mut function: Function, mut edits: Vec<Edit>) -> Result<Candidate, String> {
        let misplaced = self.target.misplaced_operands(&function);
        if !misplaced.is_empty() {
            let definitions = function.definitions();
            let users = misplaced.iter().filter_map(|&(result, _)| definitions.op(result));
            edits.extend(users.map(|op| edit(op, "copy-into-own-buffer")));
            buffers::copy_operands(&mut function, &misplaced);
        }
        Candidate::new(function, edits, &self.target)
    }
}
