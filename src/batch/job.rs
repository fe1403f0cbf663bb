//! Optimizing one file: what `opt` does once and `batch` does many times.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe, UnwindSafe};
use std::path::Path;
use std::time::Instant;

use super::record::{Record, Status, Verified};
use super::review::{self, Depth, Review};
use super::verification::{Verification, verify};
use crate::check::Criteria;
use crate::files::{Source, print_parts};
use crate::interp::Launch;
use crate::ir::Module;
use crate::target::Cost;
use crate::{Error, Optimizer, Outcome};

/// What to do to each file.
pub struct Job {
    pub optimizer: Optimizer,
    /// Whether the parts between `// -----` lines are separate inputs.
    pub split: bool,
    pub depth: Depth,
    /// What "the same" means, if results are to be verified.
    pub criteria: Option<Criteria>,
    /// Whether a launch beside the file may say how many warps it is compiled for.
    pub follows_launch: bool,
}

pub struct Optimized {
    /// The result, or the input if optimizing failed.
    pub text: String,
    pub record: Record,
    /// The cost of `text`, with its hazards and illegal ops.
    pub cost: Cost,
    pub explanation: String,
    pub dot: String,
}

impl Job {
    /// An error is bad input. A failure of tilesat's own is in the record, which is called `name`.
    pub fn optimize(&self, source: &Source, path: &Path, name: String) -> Result<Optimized, Error> {
        let start = Instant::now();
        let mut modules = source.parse_parts(self.split)?;
        let functions = modules.iter().flat_map(function_names).collect();
        let mut unknown_ops = unknown_ops(&modules);
        unknown_ops.retain(|name| !self.optimizer.declarations().has(name));
        let needs_originals = self.depth == Depth::Changes || self.criteria.is_some();
        let originals = if needs_originals { modules.clone() } else { Vec::new() };
        let optimizer = self.optimizer_for(path)?;
        let attempt = confine(AssertUnwindSafe(|| {
            let outcomes: Vec<_> = modules.iter_mut().map(|module| optimizer.optimize_module(module)).collect();
            (outcomes, print_parts(&modules))
        }));
        let (outcomes, text, cause) = match attempt {
            Ok((outcomes, text)) => {
                let cause = outcomes.iter().find_map(|outcome| outcome.error.clone());
                (outcomes, text, cause)
            }
            Err(cause) => (Vec::new(), String::new(), Some(cause)),
        };
        let joined = |part: fn(&Outcome) -> Option<&str>| outcomes.iter().filter_map(part).collect();
        let mut optimized = Optimized {
            text,
            record: Record { unknown_ops, ..Record::new(name, functions, &outcomes) },
            cost: outcomes.iter().map(|outcome| outcome.after.clone()).sum(),
            explanation: joined(|outcome| outcome.explanation.as_deref()),
            dot: joined(|outcome| outcome.dot.as_deref()),
        };
        if let Some(cause) = cause {
            optimized.keep_input(source, &outcomes, Error::in_file(&source.name, cause));
        } else if let Some(criteria) = self.criteria {
            match verify(source, path, &originals, &optimized.text, criteria, self.optimizer.declarations()) {
                Verification::Passed => optimized.record.verified = Verified::Passed,
                Verification::Skipped(why) => optimized.record.unverified = Some(why),
                Verification::Failed(why) => {
                    optimized.record.verified = Verified::Failed;
                    optimized.keep_input(source, &outcomes, why);
                }
            }
        }
        optimized.record.note_findings(&optimized.cost);
        optimized.record.millis = start.elapsed().as_micros() as f64 / 1000.0;
        if self.depth > Depth::Figures && optimized.record.status != Status::Failed {
            optimized.record.review = Some(Box::new(self.review(&optimized, originals, modules)));
        }
        Ok(optimized)
    }

    /// TTIR does not say how many warps it is for, although that decides how many elements each thread has.
    pub fn optimizer_for(&self, path: &Path) -> Result<Cow<'_, Optimizer>, Error> {
        let Some(warps) = self.follows_launch.then(|| Launch::warps_beside(path)).flatten() else {
            return Ok(Cow::Borrowed(&self.optimizer));
        };
        self.optimizer.clone().with_warps(warps).map(Cow::Owned)
    }

    fn review(&self, optimized: &Optimized, before: Vec<Module>, after: Vec<Module>) -> Review {
        let mut review = Review { expenses: review::expenses(&after, self.optimizer.target()), ..Review::default() };
        if self.depth == Depth::Changes {
            review.explanation = review::abridged(&optimized.explanation);
            if optimized.record.status == Status::Improved {
                review.diff = review::diff(before, after);
            }
        }
        review
    }
}

impl Optimized {
    fn keep_input(&mut self, source: &Source, outcomes: &[Outcome], why: impl Display) {
        self.text.clone_from(&source.text);
        self.cost = outcomes.iter().map(|outcome| outcome.before.clone()).sum();
        let record = &mut self.record;
        record.status = Status::Failed;
        (record.cost_after, record.legal_after) = (record.cost_before, record.legal_before);
        let rules: Vec<_> = std::mem::take(&mut record.rules).into_iter().map(|rule| rule.name).collect();
        let suspects = if rules.is_empty() { String::new() } else { format!("; the result used {}", rules.join(", ")) };
        record.error = Some(format!("{why}\nnote: the input was kept{suspects}"));
    }
}

/// Turns a panic into its message, so that it costs one file and not the batch.
pub fn confine<T>(work: impl FnOnce() -> T + UnwindSafe) -> Result<T, String> {
    panic::catch_unwind(work).map_err(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        format!("internal failure: {}", message.unwrap_or("a panic"))
    })
}

fn unknown_ops(modules: &[Module]) -> Vec<String> {
    let mut names = BTreeSet::new();
    for top in modules.iter().flat_map(|module| &module.ops) {
        top.walk(&mut |op| names.extend(op.foreign.as_ref().map(|_| op.name())));
    }
    names.into_iter().map(String::from).collect()
}

fn function_names(module: &Module) -> Vec<String> {
    let mut names = Vec::new();
    for top in &module.ops {
        top.walk(&mut |op| {
            if op.kind.is_function() && op.body(0).is_some() {
                names.extend(op.attrs.str("sym_name").map(String::from));
            }
        });
    }
    names
}

#[cfg(test)]
mod tests {
    use super::confine;

    #[test]
    fn a_panic_becomes_its_message() {
        assert_eq!(confine(|| 7), Ok(7));
        assert_eq!(confine::<()>(|| panic!("plain")), Err("internal failure: plain".into()));
        let index = 3;
        assert_eq!(confine::<()>(|| panic!("index {index}")), Err("internal failure: index 3".into()));
    }
}
