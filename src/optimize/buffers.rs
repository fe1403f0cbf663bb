//! The step after rewriting that keeps a scratchpad machine's compiler from crashing.

use super::Optimizer;
use super::candidate::{Candidate, Edit};
use crate::ir::Function;
use crate::rules::Native;
use crate::transform::buffers;

impl Optimizer {
    /// A candidate in which each operand that needs a buffer of its own has one.
    pub(super) fn with_own_buffers(&self, mut function: Function, mut edits: Vec<Edit>) -> Result<Candidate, String> {
        let mut misplaced = if self.schedule.has(Native::CopyIntoOwnBuffer) {
            self.target.misplaced_operands(&function)
        } else {
            Vec::new()
        };
        if !misplaced.is_empty() {
            let definitions = function.definitions();
            let users = misplaced.iter().filter_map(|&(result, _)| definitions.op(result));
            edits.extend(users.map(|op| Edit::by(Native::CopyIntoOwnBuffer.name(), op)));
            let swaps = self.target.aligning_swaps(&function);
            if !swaps.is_empty() {
                buffers::swap_operands(&mut function, &swaps);
                misplaced = self.target.misplaced_operands(&function);
            }
            buffers::copy_operands(&mut function, &misplaced);
        }
        Candidate::new(function, edits, &self.target)
    }
}
