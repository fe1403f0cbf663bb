//! The pipeline: load, saturate, extract, place, verify, and keep the input unless the result is better.

mod buffers;
mod candidate;
mod explain;
mod outcome;
mod rewrite;
mod shifts;
mod staging;
mod threads;
mod versioning;

pub use outcome::{Optimized, Outcome, Status};

use crate::ir::{Attr, FastMath, Function, Module, REORDERED};
use crate::pattern::Rule;
use crate::rules::{RuleSet, Schedule};
use crate::target::{Cost, Target};
use crate::transform::{dead, twins};
use crate::{Error, mlir};
use candidate::{Candidate, Log};
use explain::explain;

/// Optimizes kernels for one target. It can be shared among threads.
///
/// ```
/// use tilesat::{Optimizer, Status, Target};
///
/// let kernel = "
///   func.func @first(%a: tensor<64xf32>, %b: tensor<64xf32>, %i: index) -> f32 {
///     %sum = arith.addf %a, %b : tensor<64xf32>
///     %element = tensor.extract %sum[%i] : tensor<64xf32>
///     return %element : f32
///   }";
/// let optimized = Optimizer::new(Target::builtin("ascend")?).optimize("first.mlir", kernel)?;
/// assert_eq!(optimized.outcome.status, Status::Improved);
/// assert!(optimized.outcome.after.cycles < optimized.outcome.before.cycles);
/// assert!(optimized.text.contains("tensor.extract %a[%i]"));
/// # Ok::<(), tilesat::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Optimizer {
    target: Target,
    schedule: Schedule,
    fast_math: FastMath,
    explains: bool,
    draws: bool,
    counts_matches: bool,
    seed: Option<u64>,
}

impl Optimizer {
    /// With the built-in rules and no fast-math.
    pub fn new(target: Target) -> Self {
        let schedule = schedule(&RuleSet::builtin_for(|feature| target.has_feature(feature)), &target);
        Self {
            target,
            schedule,
            fast_math: FastMath::empty(),
            explains: false,
            draws: false,
            counts_matches: false,
            seed: None,
        }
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

    /// Fills [`Outcome::fired`].
    #[must_use]
    pub(crate) fn with_match_counts(self) -> Self {
        Self { counts_matches: true, ..self }
    }

    #[must_use]
    pub(crate) fn without_rule(self, name: &str) -> Self {
        Self { schedule: self.schedule.only(|rule| rule.name != name), ..self }
    }

    /// The rules that run on this target with the granted flags.
    pub(crate) fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.schedule.rules.iter().map(|rule| &**rule).filter(|rule| self.fast_math.contains(rule.needs))
    }

    pub(crate) fn fast_math(&self) -> FastMath {
        self.fast_math
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Optimizes each function of MLIR text. An error is bad input, and `path` only names the text in it.
    pub fn optimize(&self, path: &str, text: &str) -> Result<Optimized, Error> {
        let mut module = mlir::parse(text).map_err(|diagnostic| Error::from_diagnostics(path, text, [diagnostic]))?;
        let outcome = self.optimize_module(&mut module);
        Ok(Optimized { text: mlir::print(&module), outcome })
    }

    /// After a failure, `module` is as it was.
    pub(crate) fn optimize_module(&self, module: &mut Module) -> Outcome {
        let functions = module.functions();
        let costs: Vec<Cost> = functions.iter().map(|function| self.target.cost(function)).collect();
        let mut log = Log::default();
        let results: Result<Vec<_>, _> =
            functions.into_iter().zip(&costs).map(|(function, cost)| self.function(function, cost, &mut log)).collect();
        let mut outcome = Outcome::unchanged(costs.iter().cloned().sum(), &log);
        let (results, error) = results.map_or_else(|error| (Vec::new(), Some(error)), |results| (results, None));
        outcome.record(&costs, &results, error);
        if self.explains {
            outcome.explanation = Some(explain(module, &results, &outcome, &log));
        }
        outcome.dot = self.draws.then_some(log.dot);
        module.replace_functions(results.into_iter().map(|result| Some(result?.function)));
        outcome
    }

    /// The best replacement for a function that costs `input`, if there is one. An error is tilesat's own fault.
    fn function(&self, mut function: Function, input: &Cost, log: &mut Log) -> Result<Option<Candidate>, String> {
        twins::merge(&mut function);
        dead::remove(&mut function);
        let start = Candidate { function, cost: input.clone(), edits: Vec::new() };
        let start = self.stage(start, input, log)?;
        // A roofline assumes enough programs to hide latency. With fewer, a pipeline gains far more than it shows.
        let is_worthwhile = !start.edits.is_empty() && start.cost.is_better_than(input);
        let start = self.reduce_asserts(start)?;
        let rewritten = self.rewrite(&start, input, log)?;
        let plain = rewritten.as_ref().filter(|each| self.seed.is_some() || each.cost.is_better_than(&start.cost));
        let versioned = self.version(plain.unwrap_or(&start), input, log)?;
        let rewritten = versioned.or(rewritten);
        let shifted = self.rewrite_with_scalar_shifts(&start, input, log)?;
        let staged = Some(start).filter(|start| !start.edits.is_empty());
        let best = rewritten
            .into_iter()
            .chain(shifted)
            .chain(staged)
            .min_by_key(|each| (!self.accepts(&each.cost, input), each.rank()));
        let best =
            best.filter(|best| self.accepts(&best.cost, input) || is_worthwhile && best.cost.is_better_than(input));
        Ok(best.map(|best| self.note_reordering(best)))
    }

    /// Marks a function that was made with an `:any-order` rule, so that `verify` grants it that freedom.
    fn note_reordering(&self, mut best: Candidate) -> Candidate {
        let is_used = |name: &String| best.edits.iter().flat_map(|edit| &edit.rules).any(|(used, _)| used == name);
        if self.schedule.rules.iter().any(|rule| rule.any_order && is_used(&rule.name)) {
            best.function.op.attrs = best.function.op.attrs.with(REORDERED, Attr::Unit);
        }
        best
    }

    /// Whether a program of this cost may replace the input.
    fn accepts(&self, cost: &Cost, input: &Cost) -> bool {
        cost.is_better_than(input) && !self.target.is_negligible(cost, input)
            || self.seed.is_some() && cost.introduced(input).is_none()
    }
}

fn schedule(rules: &RuleSet, target: &Target) -> Schedule {
    let holds = |feature: &String| match feature.strip_prefix('!') {
        Some(lacked) => !target.has_feature(lacked),
        None => target.has_feature(feature),
    };
    Schedule::new(rules, |rule| rule.features.iter().all(holds))
}
