//! The step after rewriting that keeps the threads of a program in order.

use super::Optimizer;
use super::candidate::{Edit, Site};
use crate::ir::{Attr, Function, Op, SINGLE_THREADED};
use crate::transform::barriers;

/// The name under which reports list an inserted barrier.
const EDIT: &str = "barrier-for-new-layout";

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
        let edit = |barrier: &Op| Edit { site: Site::of(barrier), rules: vec![(EDIT.into(), 1)], saving: 0.0 };
        let edits = barriers::restore_order(input, &mut rewritten)?.iter().map(edit).collect();
        Some((rewritten, edits))
    }
}
