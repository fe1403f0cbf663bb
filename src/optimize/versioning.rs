//! Chooses how much a guard should prove. A longer guard narrows more, but every thread pays for it.

use super::Optimizer;
use super::candidate::{Candidate, Edit, Log, Site};
use crate::target::Cost;
use crate::transform::version::{Plan, Reach, Versioner};

/// The share of its cycles that a function must save to be worth a second copy of its body.
const WORTH_A_COPY: f64 = 0.05;

/// The share that a further assumption must save, since it also sends more launches to the slow arm.
const WORTH_AN_ASSUMPTION: f64 = 0.01;

fn saves(share: f64, new: &Candidate, old: &Candidate) -> bool {
    (new.cost.cycles as f64) < old.cost.cycles as f64 * (1.0 - share)
}

impl Optimizer {
    /// The best version of `plain`, if one is better.
    pub(super) fn version(&self, plain: &Candidate, input: &Cost, log: &mut Log) -> Result<Option<Candidate>, String> {
        // Versioning applies this rule where only a guard can show its conditions, and is switched off with it.
        let rule = self.schedule.rules.iter().find(|rule| rule.features.iter().any(|feature| feature == "versioning"));
        let Some((rule, mut versioner)) = rule.and_then(|rule| Some((rule, Versioner::new(&plain.function)?))) else {
            return Ok(None);
        };
        let site = Site::of(&plain.function.op);
        let mut attempt = |plan: Plan| -> Result<Option<Candidate>, String> {
            let Some(function) = versioner.version(plan) else { return Ok(None) };
            let mut candidate = Candidate::new(function, plain.edits.clone(), &self.target)?;
            let saving = plain.cost.cycles as f64 - candidate.cost.cycles as f64;
            candidate.edits.push(Edit { site: site.clone(), rules: vec![(rule.name.clone(), 1)], saving });
            Ok(Some(candidate).filter(|candidate| candidate.cost.introduced(input).is_none()))
        };
        if let Some(seed) = self.seed {
            let reach = Reach::ALL[seed as usize % Reach::ALL.len()];
            return attempt(Plan { reach, whole_tiles: seed & 4 != 0, unit_strides: seed & 8 != 0 });
        }

        // Every program pays for a guard, so the trips that a loop is only assumed to make cannot pay for it.
        let short_run = |candidate: &Candidate| self.target.cycles_of_short_run(&candidate.function);
        let has_loops = plain.function.op.any(&|op| op.kind.is_loop());
        let pays_at_once = |candidate: &Candidate| !has_loops || short_run(candidate) <= short_run(plain);

        let mut best: Option<(Plan, Candidate)> = None;
        let mut refused: Option<u64> = None;
        let mut consider = |plan: Plan, best: &mut Option<(Plan, Candidate)>| -> Result<(), String> {
            let Some(candidate) = attempt(plan)? else { return Ok(()) };
            let rival = best.as_ref().map_or(plain, |(_, best)| best);
            if plan == Plan::UNGUARDED && saves(0.0, &candidate, plain)
                || saves(WORTH_A_COPY, &candidate, plain)
                    && saves(WORTH_AN_ASSUMPTION, &candidate, rival)
                    && pays_at_once(&candidate)
            {
                *best = Some((plan, candidate));
            } else if plan != Plan::UNGUARDED {
                refused = refused.into_iter().chain([candidate.cost.cycles]).min();
            }
            Ok(())
        };
        for reach in Reach::ALL {
            consider(Plan { reach, ..Plan::UNGUARDED }, &mut best)?;
        }
        let reach = best.as_ref().map_or(Reach::Static, |(plan, _)| plan.reach);
        consider(Plan { reach, whole_tiles: true, unit_strides: false }, &mut best)?;
        // Strides are only a guess, on which no sure gain may depend.
        if best.as_ref().is_none_or(|(_, best)| !self.accepts(&best.cost, input) || reach == Reach::Static) {
            consider(Plan { unit_strides: true, ..Plan::UNGUARDED }, &mut best)?;
        }

        let is_guarded = best.as_ref().is_some_and(|&(plan, _)| plan != Plan::UNGUARDED);
        if let Some(cycles) = refused.filter(|_| self.explains && !is_guarded) {
            let without = plain.cost.cycles;
            let remark = format!("a guarded version would cost {cycles} modelled cycles, against {without} without");
            log.remarks.insert((site, remark));
        }
        Ok(best.map(|(_, best)| best))
    }
}
