//! A second start for rules, in which loops carry a scalar in place of a tensor of addresses.

use super::Optimizer;
use super::candidate::{Candidate, Edit, Log, Site};
use crate::facts::{self, Facts};
use crate::ir::OpKind;
use crate::target::Cost;
use crate::transform::shifts::carry_scalars;

const EDIT: &str = "carry-scalar-offset";

impl Optimizer {
    /// `None` unless the target moves tiles by transfers, and a loop carries addresses that may make a poor one.
    pub(super) fn rewrite_with_scalar_shifts(
        &self,
        start: &Candidate,
        input: &Cost,
        log: &mut Log,
    ) -> Result<Option<Candidate>, String> {
        let carries = start.function.op.any(&|op| op.kind == OpKind::For && !op.results.is_empty());
        if !carries || !self.target.has_feature("dma") || self.schedule.rules.is_empty() {
            return Ok(None);
        }
        let is_poor = |facts: &Facts| {
            start.cost.accesses.unstructured > 0 || facts.steps.last().and_then(|step| step.nominal()) != Some(1)
        };
        let mut function = start.function.clone();
        let loops = carry_scalars(&mut function, &facts::analyze(&start.function), &is_poor);
        if loops.is_empty() {
            return Ok(None);
        }
        let edits = loops.iter().map(|op| Edit { site: Site::of(op), rules: vec![(EDIT.into(), 1)], saving: 0.0 });
        let edits = start.edits.iter().cloned().chain(edits).collect();
        self.rewrite(&Candidate::new(function, edits, &self.target)?, input, log)
    }
}
