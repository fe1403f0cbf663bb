//! Statement rules once more, on the statements that rules themselves have made.
//!
//! Two gathers may each have become a loop, which can now be fused. A load of one address may have become a scalar load,
//! which can now be a branch. The values are in their best form already, so each such trial is only tidied.

use super::alternatives::Alternative;
use super::candidate::Candidate;
use super::guards::Variants;
use super::pass::load_for;
use super::search::{Search, State};
use crate::rules::{Assumptions, Policy, Stage};

/// Each round takes one rule's results, so this many and one loops can become one.
const MOST_ROUNDS: usize = 4;

impl Search<'_> {
    /// `None` if they make nothing better.
    pub fn with_new_statements(&mut self, start: &Candidate) -> Result<Option<Candidate>, String> {
        let mut best = None;
        for _ in 0..if self.optimizer.seed.is_some() { 1 } else { MOST_ROUNDS } {
            let Some(better) = self.first_gain(best.as_ref().unwrap_or(start))? else { break };
            best = Some(better);
        }
        Ok(best)
    }

    /// What a rule has made of a loop may suit another, or the same one again: a peeled loop can be unrolled. That pays
    /// through the rules on values, so these trials get whole passes, and guards.
    pub fn with_loops_again(&mut self, start: &Candidate, plain: &Candidate) -> Result<Vec<Candidate>, String> {
        let Some(mut pass) = self.pass(start, Policy::default())? else { return Ok(Vec::new()) };
        pass.alternatives.retain(|each| each.is_on_loops && !each.is_part);
        let mut lost = Vec::new();
        let state = self.restructured(State { start: start.clone(), pass }, &mut lost)?;
        let variants = Variants { lost, smallest: Some(plain.clone()), ..Variants::default() };
        let guarded = self.with_guards(&state, variants)?;
        Ok([state.pass.best].into_iter().chain(guarded).collect())
    }

    fn first_gain(&mut self, start: &Candidate) -> Result<Option<Candidate>, String> {
        for alternative in self.untried(start) {
            self.tried.insert((alternative.rule.clone(), alternative.positions.clone()));
            let Some(trial) = self.prepare(start, &alternative)? else { continue };
            let pass = self.optimizer.pass(&trial, Stage::Tidy, Policy::default(), self.input, self.log)?;
            let Some(mut best) = pass.map(|pass| pass.best) else { continue };
            let is_wanted = self.optimizer.seed.is_some() || self.is_worth_its_size(&best, start);
            if is_wanted && best.cost.introduced(self.input).is_none() {
                let (count, saving) = (alternative.edits.len(), start.cost.cycles as f64 - best.cost.cycles as f64);
                for (place, edit) in best.edits[start.edits.len()..].iter_mut().enumerate() {
                    edit.saving = if place < count { saving / count as f64 } else { 0.0 };
                }
                return Ok(Some(best));
            }
        }
        Ok(None)
    }

    fn untried(&mut self, start: &Candidate) -> Vec<Alternative> {
        let (optimizer, schedule) = (self.optimizer, &self.optimizer.schedule);
        if !schedule.has_structural {
            return Vec::new();
        }
        let pricer = optimizer.target.pricer(&start.function);
        let Some((mut graph, skeleton)) = load_for(&pricer, &start.function) else { return Vec::new() };
        let assumptions = &mut Assumptions::default();
        let mut saturation =
            schedule.saturate(&mut graph, assumptions, Stage::Statements, optimizer.fast_math, optimizer.explains);
        optimizer.note(&saturation, self.log);
        saturation.rewrites.retain(|rewrite| {
            let (name, position) =
                (optimizer.rule_name(schedule.first_case(rewrite.rule)), skeleton.inputs[rewrite.origin].op.position);
            let was_tried = self.tried.iter().any(|(rule, positions)| rule == name && positions.contains(&position));
            rewrite.conditions.is_empty() && !schedule.rules[rewrite.rule].any_order && !was_tried
        });
        let mut alternatives = optimizer.alternatives(&graph, &skeleton, &saturation.rewrites);
        alternatives.retain(|each| !each.is_part);
        alternatives
    }
}
