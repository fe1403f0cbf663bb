//! The step after rewriting that keeps the threads of a program in order.

use super::Optimizer;
use super::candidate::{Candidate, Edit};
use crate::ir::{Attr, Function, SINGLE_THREADED};
use crate::rules::Native;
use crate::transform::barriers;

impl Optimizer {
    /// `rewritten`, with the barriers that it needs to have no unordered pair of accesses that `input` lacks, and an edit
    /// for each. `None` if it needs one where none can stand. A machine without threads needs no barrier, and the
    /// function is marked as being only for such a machine.
    pub(super) fn keep_thread_order(&self, input: &Function, mut rewritten: Function) -> Option<(Function, Vec<Edit>)> {
        if !self.target.has_threads() {
            if !barriers::keeps_order(input, &rewritten) {
                rewritten.op.attrs = rewritten.op.attrs.with(SINGLE_THREADED, Attr::Unit);
            }
            return Some((rewritten, Vec::new()));
        }
        let barriers = barriers::restore_order(input, &mut rewritten)?;
        let edits = barriers.iter().map(|barrier| Edit::by(Native::BarrierForNewLayout.name(), barrier)).collect();
        (barriers.is_empty() || self.schedule.has(Native::BarrierForNewLayout)).then_some((rewritten, edits))
    }

    /// A function whose statements were made from those of `earlier`, as a candidate.
    pub(super) fn finished(
        &self,
        earlier: &Function,
        function: Function,
        edits: Vec<Edit>,
    ) -> Result<Option<Candidate>, String> {
        let ordered = self.keep_thread_order(earlier, function);
        ordered
            .map(|(function, barriers)| Candidate::new(function, [edits, barriers].concat(), &self.target))
            .transpose()
    }
}
