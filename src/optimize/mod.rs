//! The pipeline. A *pass* loads a function, saturates, extracts and checks. A *search* tries statement rules and
//! guards, each with a pass of its own. The input is kept unless the result is better.

mod again;
mod alternatives;
mod buffers;
mod candidate;
mod explain;
mod guards;
mod last;
mod outcome;
mod pass;
mod regions;
mod search;
mod threads;
mod why;

pub use candidate::Edit;
pub use outcome::{Optimized, Outcome, Status};

use crate::extract::Solver;
use crate::ir::{Attr, FastMath, Function, Module, REORDERED};
use crate::pattern::Rule;
use crate::rules::{Declarations, RuleSet, Schedule};
use crate::target::{Cost, Target};
use crate::transform::{dead, duplicates};
use crate::{Error, mlir};
use candidate::{Candidate, Log};
use explain::explain;
use search::Search;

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
    declarations: Declarations,
    fast_math: FastMath,
    explains: bool,
    draws: bool,
    counts_matches: bool,
    seed: Option<u64>,
    solver: Option<Solver>,
    /// The rule that `--why` asks about.
    asked: Option<String>,
}

impl Optimizer {
    /// With the built-in rules and no fast-math.
    pub fn new(target: Target) -> Self {
        let schedule = schedule(&RuleSet::builtin_for(|feature| target.has_feature(feature)), &target);
        Self {
            target,
            schedule,
            declarations: Declarations::default(),
            fast_math: FastMath::empty(),
            explains: false,
            draws: false,
            counts_matches: false,
            seed: None,
            solver: None,
            asked: None,
        }
    }

    /// Uses these rules instead.
    #[must_use]
    pub fn with_rules(self, rules: RuleSet) -> Self {
        Self { schedule: schedule(&rules, &self.target), declarations: rules.declarations().clone(), ..self }
    }

    /// Grants these freedoms to every float op.
    #[must_use]
    pub fn with_fast_math(self, fast_math: FastMath) -> Self {
        Self { fast_math, ..self }
    }

    pub(crate) fn with_warps(mut self, warps: u32) -> Result<Self, Error> {
        self.target.set("num_warps", &warps.to_string())?;
        Ok(self)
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

    /// Leaves extraction's choices to `solver`, so that a benchmark can compare ours with them.
    #[must_use]
    pub(crate) fn with_solver(self, solver: Solver) -> Self {
        Self { solver: Some(solver), ..self }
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

    /// The ops that its rule files declare.
    pub(crate) fn declarations(&self) -> &Declarations {
        &self.declarations
    }

    pub(crate) fn fast_math(&self) -> FastMath {
        self.fast_math
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Optimizes each function of MLIR text. An error is bad input, and `path` only names the text in it.
    pub fn optimize(&self, path: &str, text: &str) -> Result<Optimized, Error> {
        let mut module = Module::parse(path, text)?;
        let outcome = self.optimize_module(&mut module);
        Ok(Optimized { text: mlir::print(&module), outcome })
    }

    /// After a failure, `module` is as it was.
    pub(crate) fn optimize_module(&self, module: &mut Module) -> Outcome {
        self.optimize_logged(module).0
    }

    fn optimize_logged(&self, module: &mut Module) -> (Outcome, Log) {
        let mut functions = module.functions();
        functions.iter_mut().for_each(|function| self.declarations.recognize(function));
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
        outcome.dot = self.draws.then(|| std::mem::take(&mut log.dot));
        module.replace_functions(results.into_iter().map(|result| Some(result?.function)));
        (outcome, log)
    }

    /// The best replacement for a function that costs `input`, if there is one. An error is tilesat's own fault.
    fn function(&self, mut function: Function, input: &Cost, log: &mut Log) -> Result<Option<Candidate>, String> {
        duplicates::merge(&mut function);
        dead::remove(&mut function);
        let mut search = Search::new(self, &function, input, log);
        let start = Candidate { function, cost: input.clone(), edits: Vec::new(), gains_more: false };
        let is_acceptable = |each: &Candidate| {
            let is_better = self.accepts(&each.cost, input) || each.gains_more && each.cost.is_better_than(input);
            // Another order may change a float's last bits, which is worth it only to make a kernel compile.
            is_better && (!self.reorders(each) || each.cost.legal && !input.legal)
        };
        let acceptable = search.run(start)?.into_iter().filter(is_acceptable);
        // The last is the one that most has been done to.
        let best = if self.seed.is_some() { acceptable.last() } else { acceptable.min_by_key(Candidate::rank) };
        Ok(best.map(|mut best| {
            if self.reorders(&best) {
                best.function.op.attrs = best.function.op.attrs.with(REORDERED, Attr::Unit);
            }
            best
        }))
    }

    /// Whether a function was made with an `:any-order` rule. It is then marked, so that `verify` grants it that freedom.
    fn reorders(&self, candidate: &Candidate) -> bool {
        let is_used = |name: &str| candidate.edits.iter().flat_map(|edit| &edit.rules).any(|(used, _)| used == name);
        self.schedule.rules.iter().enumerate().any(|(index, rule)| rule.any_order && is_used(self.rule_name(index)))
    }

    /// Whether a program of this cost may replace the input.
    fn accepts(&self, cost: &Cost, input: &Cost) -> bool {
        cost.is_better_than(input) && !self.target.is_negligible(cost, input)
            || self.seed.is_some() && cost.introduced(input).is_none()
    }
}

fn schedule(rules: &RuleSet, target: &Target) -> Schedule {
    Schedule::new(rules, |rule| rule.features.iter().all(|feature| has_feature(target, feature)))
}

/// Whether one word of a rule's `:on` holds.
fn has_feature(target: &Target, feature: &str) -> bool {
    match feature.strip_prefix('!') {
        Some(lacked) => !target.has_feature(lacked),
        None => feature.split('|').any(|either| target.has_feature(either)),
    }
}
