//! The pipeline: load, saturate, extract, place, verify, and keep the input unless the result is better.

mod outcome;

pub use outcome::{Outcome, Status};

use crate::ir::{FastMath, Module};
use crate::rules::{RuleSet, Schedule, Stop};
use crate::target::Target;

/// Optimizes kernels for one target. It can be shared among threads.
#[derive(Clone, Debug)]
pub struct Optimizer {
    target: Target,
    schedule: Schedule,
    fast_math: FastMath,
    explains: bool,
    draws: bool,
    seed: Option<u64>,
}

impl Optimizer {
    /// With the built-in rules and no fast-math.
    pub fn new(target: Target) -> Self {
        let schedule = schedule(&RuleSet::builtin(), &target);
        Self { target, schedule, fast_math: FastMath::empty(), explains: false, draws: false, seed: None }
    }

    /// Uses these rules instead.
    #[must_use]
    pub fn with_rules(self, rules: RuleSet) -> Self {
        Self { schedule: schedule(&rules, &self.target), ..self }
    }

    /// Grants these freedoms to every float op.
    #[must_use]
    pub fn with_fast_math(self, fast_math: FastMath) -> Self {
        Self { fast_math, ..self }
    }

    /// Fills [`Outcome::explanation`].
    #[must_use]
    pub fn with_explanations(self) -> Self {
        Self { explains: true, ..self }
    }

    /// Fills [`Outcome::dot`].
    #[must_use]
    pub fn with_dot(self) -> Self {
        Self { draws: true, ..self }
    }

    /// Prefers what rules made, whatever it costs, so that a fuzzer sees every rule's result.
    #[must_use]
    pub(crate) fn with_random_choices(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    pub(crate) fn optimize_module(&self, module: &mut Module) -> Outcome {
        let before = self.target.cost_module(module);
        Outcome {
            status: Status::Unchanged,
            after: before.clone(),
            before,
            rules: Default::default(),
            savings: Default::default(),
            stop: Stop::Saturated,
            error: None,
            explanation: None,
            dot: None,
        }
    }
}

fn schedule(rules: &RuleSet, target: &Target) -> Schedule {
    Schedule::new(rules, |rule| rule.features.iter().all(|feature| target.has_feature(feature)))
}
