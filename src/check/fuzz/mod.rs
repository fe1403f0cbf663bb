//! Optimizing random kernels, and shrinking one that goes wrong.

mod command;
mod properties;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use rayon::prelude::*;

use super::generate::{Kernel, Recipe, Wishes, recipes, seedbed};
use crate::interp::{Random, Tolerance};
use crate::ir::{Attr, Attrs, Effect, Elem, FastMath, Function, Op, OpKind, Value};
use crate::transform::dead;
use crate::{Optimizer, RuleSet, Stop};
use properties::{Mode, Passed, Property, Violation};

/// Cases run in parallel in groups of this size, and their results are read in order.
const GROUP: u64 = 64;
/// A smaller kernel has other random choices, so so many are tried before it is taken to pass.
const CHOICES_WHILE_SHRINKING: u64 = 4;

pub struct Fuzzer<'a> {
    optimizer: &'a Optimizer,
    /// The shell command that is tested in its place.
    command: Option<&'a str>,
    wishes: Wishes<'a>,
    seed: u64,
}

/// Numbers of cases.
#[derive(Clone, Copy, Debug, Default)]
pub struct RuleCounts {
    /// The rule added to the e-graph.
    pub fired: u64,
    /// An output that was compared was made with it.
    pub checked: u64,
    /// It ran out of budget.
    pub stopped: u64,
}

#[derive(Debug, Default)]
pub struct Report {
    pub cases: u64,
    pub changed: u64,
    /// The cases in which the input was undefined, or stored nothing, on every launch.
    pub discarded: u64,
    /// The cases for which a command gave no output that can be judged, and the first of them with its cause.
    pub refused: u64,
    pub first_refusal: Option<(u64, String)>,
    pub rules: BTreeMap<String, RuleCounts>,
    pub failure: Option<Failure>,
}

#[derive(Debug)]
pub struct Failure {
    pub case: u64,
    pub complaint: &'static str,
    /// Of the shrunk kernel.
    pub violation: Box<Violation>,
    /// The rules without each of which it passes.
    pub culprits: Vec<String>,
    pub has_random_choices: bool,
}

impl Report {
    fn add(&mut self, case: u64, Passed { outcome, is_changed, discard, refusal }: Passed) {
        self.changed += u64::from(is_changed);
        self.discarded += u64::from(discard.is_some());
        self.refused += u64::from(refusal.is_some());
        self.first_refusal = self.first_refusal.take().or(refusal.map(|why| (case, why)));
        let Some(outcome) = outcome else { return };
        if let Stop::Budget(names) = outcome.stop {
            names.into_iter().for_each(|name| self.rules.entry(name).or_default().stopped += 1);
        }
        for name in outcome.fired {
            let is_checked = discard.is_none() && outcome.rules.contains_key(&name);
            let counts = self.rules.entry(name).or_default();
            counts.fired += 1;
            counts.checked += u64::from(is_checked);
        }
    }
}

impl<'a> Fuzzer<'a> {
    /// `optimizer` should count matches, or no rule is seen to fire.
    pub fn new(optimizer: &'a Optimizer, seed: u64) -> Self {
        let builtin = RuleSet::builtin();
        let builtin: HashSet<_> = builtin.names().collect();
        let wishes = Wishes {
            seedbed: seedbed(optimizer.rules().collect(), |rule| !builtin.contains(&*rule.name)),
            tensor_ops: optimizer.target().has_feature("tensor-ops"),
            inexact_floats: optimizer.fast_math().intersects(Tolerance::INEXACT | FastMath::NSZ),
            target: None,
        };
        Self { optimizer, command: None, wishes, seed }
    }

    /// Tests a shell command instead, on kernels that are legal on the target.
    #[must_use]
    pub fn with_command(mut self, command: &'a str) -> Self {
        (self.command, self.wishes.target) = (Some(command), Some(self.optimizer.target()));
        self
    }

    fn check(&self, kernel: &Kernel, optimizer: &Optimizer, mode: Mode) -> Result<Passed, Box<Violation>> {
        match self.command {
            Some(command) => properties::check_command(kernel, command, optimizer),
            None => properties::check(kernel, optimizer, mode),
        }
    }

    /// Stops at the first failure. The result does not depend on the number of threads.
    pub fn run(&self, cases: Range<u64>, progress: impl Fn(u64)) -> Report {
        let rules = self.optimizer.rules().filter(|_| self.command.is_none());
        let rules = rules.map(|rule| (rule.name.clone(), RuleCounts::default())).collect();
        let mut report = Report { rules, ..Report::default() };
        for first in cases.clone().step_by(GROUP as usize) {
            let check = |case| {
                let recipe = self.tree(case).current();
                self.check(&recipe.build(&self.wishes), self.optimizer, self.mode(&recipe))
            };
            let results: Vec<_> =
                (first..cases.end.min(first.saturating_add(GROUP))).into_par_iter().map(check).collect();
            for (case, result) in (first..).zip(results) {
                report.cases += 1;
                match result {
                    Ok(passed) => report.add(case, passed),
                    Err(violation) => return Report { failure: Some(self.shrink(case, violation)), ..report },
                }
            }
            progress(report.cases);
        }
        report
    }

    pub fn kernel(&self, case: u64) -> Kernel {
        self.tree(case).current().build(&self.wishes)
    }

    fn tree(&self, case: u64) -> impl ValueTree<Value = Recipe> {
        let key = [self.seed, case, 0, 0].map(u64::to_le_bytes).concat();
        let mut runner = TestRunner::new_with_rng(Config::default(), TestRng::from_seed(RngAlgorithm::ChaCha, &key));
        recipes().new_tree(&mut runner).expect("recipes have no filter")
    }

    fn shrink(&self, case: u64, mut violation: Box<Violation>) -> Failure {
        let mut tree = self.tree(case);
        let (mode, property) = (self.mode(&tree.current()), violation.property);
        let mut kernel = self.kernel(case);
        let mut adopt = |kernel: &mut Kernel, smaller: Kernel| {
            let found = self.still_fails(&smaller, self.optimizer, mode, property);
            found.map(|found| (*kernel, violation) = (smaller, found)).is_some()
        };
        let mut goes_on = tree.simplify();
        while goes_on {
            goes_on = if adopt(&mut kernel, tree.current().build(&self.wishes)) {
                tree.simplify()
            } else {
                tree.complicate()
            };
        }
        let mut effect = 0;
        while let Some(smaller) = without_effect(&kernel, effect) {
            effect += usize::from(!adopt(&mut kernel, smaller));
        }
        let mut value = 0;
        while let Some(smaller) = without_value(&kernel, value) {
            value += usize::from(!adopt(&mut kernel, smaller));
        }
        let is_needed = |name: &&String| {
            self.still_fails(&kernel, &self.optimizer.clone().without_rule(name), mode, property).is_none()
        };
        let culprits = violation.suspects.iter().filter(is_needed).cloned().collect();
        Failure {
            case,
            complaint: property.complaint(),
            violation,
            culprits,
            has_random_choices: mode.choices.is_some(),
        }
    }

    fn mode(&self, recipe: &Recipe) -> Mode {
        let mut random = Random::new(!recipe.seed());
        let choices = (!random.one_in(3)).then(|| random.bits()).filter(|_| self.command.is_none());
        Mode { choices, runs_twice: random.one_in(10) }
    }

    fn still_fails(
        &self,
        kernel: &Kernel,
        optimizer: &Optimizer,
        mode: Mode,
        property: Property,
    ) -> Option<Box<Violation>> {
        let tries = if mode.choices.is_some() { CHOICES_WHILE_SHRINKING } else { 1 };
        let modes = (0..tries).map(|more| Mode { choices: mode.choices.map(|seed| seed.wrapping_add(more)), ..mode });
        modes.filter_map(|mode| self.check(kernel, optimizer, mode).err()).find(|found| found.property == property)
    }
}

/// The kernel without the store or barrier that comes after `skipped` others, and without what only that needed.
fn without_effect(kernel: &Kernel, skipped: usize) -> Option<Kernel> {
    let mut function = kernel.module.functions().pop()?;
    let mut seen = 0;
    function.op.walk_mut(&mut |op| {
        for block in op.blocks_mut() {
            block.ops.retain(|op| {
                let is_effect = op.results.is_empty() && matches!(op.effect(), Effect::Write | Effect::Any);
                seen += usize::from(is_effect);
                !is_effect || seen != skipped + 1
            });
        }
    });
    (seen > skipped).then(|| with_function(kernel, function))
}

/// A value, and what stands for it in a smaller kernel.
enum Simpler {
    Constant(Value, Attrs),
    Base(Value, Value),
}

/// The kernel with a constant for the computed value that has `skipped` others after it. Pointers lose their offsets.
fn without_value(kernel: &Kernel, skipped: usize) -> Option<Kernel> {
    let mut function = kernel.module.functions().pop()?;
    let types = function.values.clone();
    let replacement = |op: &Op| {
        let (&[result], [first, ..]) = (&op.results[..], &op.operands[..]) else { return None };
        let (ty, is_simple) = (types.ty(result), op.regions.is_empty() && op.effect() != Effect::Any);
        match ty.elem().filter(|_| is_simple && ty.is_static() && (ty.is_scalar() || ty.is_tensor()))? {
            Elem::Ptr { .. } => (op.kind == OpKind::AddPtr).then_some(Simpler::Base(result, *first)),
            elem => {
                let bits = if let Elem::Float(float) = elem { float.from_f64(1.0) } else { 1 };
                let value = Attrs::default().with("value", Attr::Number { bits, elem });
                Some(Simpler::Constant(result, value))
            }
        }
    };
    let mut replacements = Vec::new();
    function.op.walk(&mut |op| replacements.extend(replacement(op)));
    let chosen = replacements.into_iter().nth_back(skipped)?;
    function.op.walk_mut(&mut |op| match &chosen {
        Simpler::Constant(result, value) if op.results[..] == [*result] => {
            *op = Op::new(OpKind::Constant, &[], &[*result], value.clone())
        }
        Simpler::Constant(..) => {}
        Simpler::Base(pointers, base) => op.uses_mut().filter(|used| *used == pointers).for_each(|used| *used = *base),
    });
    Some(with_function(kernel, function))
}

fn with_function(kernel: &Kernel, mut function: Function) -> Kernel {
    dead::remove(&mut function);
    let mut smaller = kernel.clone();
    smaller.module.replace_functions([Some(function)]);
    smaller
}
