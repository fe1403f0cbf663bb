//! Whether one module refines another, as far as running both can show.

use std::collections::BTreeSet;

use super::inputs::{Inputs, STYLES};
use crate::diagnostic::Diagnostic;
use crate::files::visible;
use crate::interp::{self, Agreement, Cause, Halt, Launch, Mismatch, Place, Run, Settings, Tolerance};
use crate::ir::{Elem, FastMath, Module, Op, OpKind, Position};

/// Generated launches are tried until this many have stored something, and every store has had its turn.
const WANTED_LAUNCHES: usize = 6;
/// A small kernel sees few values in a launch, so it gets more of them.
const WANTED_STEPS: u64 = 100_000;
const MAX_ATTEMPTS: u64 = 8 * STYLES;
/// The share of the step budget that one generated launch may use.
const ATTEMPTS_PER_BUDGET: u64 = 8;
/// Rewrites may trade work for better instructions, so the candidate gets this many times the reference's budget.
const CANDIDATE_BUDGETS: u64 = 4;
/// How many sets of values stand in for the unspecified ones.
const STAND_INS: u64 = 8;

/// What "the same" means.
#[derive(Clone, Copy, Debug, Default)]
pub struct Criteria {
    /// Floats must have the same bits unless this grants freedoms.
    pub fast_math: FastMath,
    /// The candidate may read no byte of global memory that the reference does not read.
    pub same_reads: bool,
    pub settings: Settings,
}

impl Criteria {
    /// Also grants every flag that an op of `module` carries, since the optimizer may have used it.
    #[must_use]
    pub fn with_flags_of(mut self, module: &Module) -> Self {
        module.ops.iter().for_each(|op| op.walk(&mut |op| self.fast_math |= op.attrs.fast_math()));
        self
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Reference,
    Candidate,
}

#[derive(Debug)]
pub enum Verdict {
    Same(Evidence),
    /// The diagnostic points into the candidate.
    Different(Diagnostic, Box<Launch>),
    /// Why nothing could be shown, and the module that the diagnostic points into.
    Unknown(Side, Diagnostic),
}

#[derive(Debug, Default)]
pub struct Evidence {
    pub launches: usize,
    /// The specified elements that were stored or returned, and compared.
    pub elements: usize,
    /// The stores of the reference that wrote some of them.
    pub writers: BTreeSet<Position>,
    /// Its other stores to global memory, about which nothing was shown.
    pub idle_stores: Vec<Position>,
    /// Of the reference.
    steps: u64,
}

impl Evidence {
    /// Of one launch.
    fn of(reference: &Run, Agreement { elements }: Agreement) -> Self {
        let writers = reference.writers.iter().copied().collect();
        Self { launches: 1, elements, writers, idle_stores: Vec::new(), steps: reference.steps }
    }

    fn add(&mut self, other: Self) {
        self.launches += other.launches;
        self.elements += other.elements;
        self.steps += other.steps;
        self.writers.extend(other.writers);
        self.idle_stores.extend(other.idle_stores);
    }
}

/// Runs both modules on `launch`, or each kernel on generated launches, and compares what they leave.
pub fn verify(reference: &Module, candidate: &Module, launch: Option<&Launch>, criteria: Criteria) -> Verdict {
    let pair = Pair { reference, candidate, criteria };
    if let Some(launch) = launch {
        return pair
            .on(launch.clone(), criteria.settings.max_steps)
            .unwrap_or_else(|halt| cannot_verify(Side::Reference, halt.diagnostic));
    }
    let (mut evidence, mut unknown) = (Evidence::default(), None);
    for kernel in interp::kernels(reference) {
        match pair.on_generated(kernel) {
            Verdict::Same(more) => evidence.add(more),
            different @ Verdict::Different(..) => return different,
            doubt => _ = unknown.get_or_insert(doubt),
        }
    }
    match unknown {
        None if evidence.launches > 0 => Verdict::Same(evidence),
        None => cannot_verify(Side::Reference, Diagnostic::new(Position::default(), "there is no function to run")),
        Some(doubt) => doubt,
    }
}

fn cannot_verify(side: Side, why: Diagnostic) -> Verdict {
    Verdict::Unknown(side, Diagnostic::new(why.position, format!("cannot verify: {}", why.message)))
}

struct Pair<'a> {
    reference: &'a Module,
    candidate: &'a Module,
    criteria: Criteria,
}

impl Pair<'_> {
    fn on_generated(&self, kernel: &Op) -> Verdict {
        let inputs = Inputs::new(self.reference, kernel, (self.criteria.fast_math - FastMath::NSZ).is_empty());
        let (mut evidence, mut obstacle) = (Evidence { idle_stores: self.stores(kernel), ..Evidence::default() }, None);
        let (mut budgets, max_steps) = (ATTEMPTS_PER_BUDGET, self.criteria.settings.max_steps / ATTEMPTS_PER_BUDGET);
        for attempt in 0..MAX_ATTEMPTS {
            let launch = match inputs.launch(attempt) {
                Ok(launch) => launch,
                Err(why) => return cannot_verify(Side::Reference, why),
            };
            match self.on(launch, max_steps) {
                Ok(Verdict::Same(more)) => evidence.add(Evidence { launches: usize::from(more.elements > 0), ..more }),
                Ok(verdict) => return verdict,
                Err(halt) if halt.cause == Cause::Unsupported => {
                    return cannot_verify(Side::Reference, halt.diagnostic);
                }
                Err(halt) => {
                    budgets -= u64::from(halt.cause == Cause::Limit);
                    obstacle.get_or_insert(halt.diagnostic);
                }
            }
            evidence.idle_stores.retain(|store| !evidence.writers.contains(store));
            let is_thorough = evidence.launches >= WANTED_LAUNCHES
                && evidence.idle_stores.is_empty()
                && evidence.steps >= WANTED_STEPS;
            if is_thorough || budgets == 0 || attempt + 1 >= STYLES && evidence.steps > max_steps {
                break;
            }
        }
        if evidence.launches > 0 {
            return Verdict::Same(evidence);
        }
        let why = "the kernel stored no specified value on any generated input";
        let why = match obstacle {
            Some(first) => Diagnostic::new(first.position, format!("{why}; one run ended here: {}", first.message)),
            None => Diagnostic::new(kernel.position, why),
        };
        cannot_verify(Side::Reference, why)
    }

    fn stores(&self, kernel: &Op) -> Vec<Position> {
        let mut stores = Vec::new();
        kernel.walk(&mut |op| {
            let space =
                op.operands.first().and_then(|&pointer| self.reference.values.ty(pointer).elem()?.address_space());
            if matches!(op.kind, OpKind::Store | OpKind::AtomicRmw | OpKind::AtomicCas)
                && space == Some(Elem::GLOBAL_SPACE)
            {
                stores.push(op.position);
            }
        });
        stores
    }

    /// Fails if the reference does not run to its end.
    fn on(&self, mut launch: Launch, max_steps: u64) -> Result<Verdict, Halt> {
        let settings = Settings { max_steps, hides_nan_bits: true, ..self.criteria.settings };
        let expected = interp::run(self.reference, &launch, settings)?;
        launch.settle(&expected);
        let max_steps = max_steps.saturating_mul(CANDIDATE_BUDGETS);
        let settings = Settings { max_steps, hides_nan_bits: false, promises: FastMath::empty(), ..settings };
        let difference = match interp::run(self.candidate, &launch, settings) {
            Ok(found) => match self.judge(&launch, &expected, &found, settings) {
                Ok(evidence) => return Ok(Verdict::Same(evidence)),
                Err(difference) => difference,
            },
            Err(Halt { cause: Cause::Undefined | Cause::Misfit, diagnostic }) => {
                if let Some(agreement) = self.agreement_with_stand_ins(&launch, &expected, settings) {
                    return Ok(Verdict::Same(Evidence::of(&expected, agreement)));
                }
                match expected.hazard.filter(|_| self.shares_the_blame(&launch, &diagnostic, settings)) {
                    Some(hazard) => return Err(Halt { cause: Cause::Undefined, diagnostic: hazard }),
                    None => diagnostic,
                }
            }
            Err(halt) => return Ok(cannot_verify(Side::Candidate, halt.diagnostic)),
        };
        Ok(Verdict::Different(difference, Box::new(launch)))
    }

    fn judge(&self, launch: &Launch, expected: &Run, found: &Run, settings: Settings) -> Result<Evidence, Diagnostic> {
        let with_stand_ins = || self.agreement_with_stand_ins(launch, expected, settings);
        let agreement = self
            .compare(launch, expected, found)
            .or_else(|mismatch| mismatch.found.unspecified.then(with_stand_ins).flatten().ok_or(mismatch))
            .map_err(|mismatch| self.describe(launch, mismatch, settings))?;
        if let (None, Some(hazard)) = (&expected.hazard, &found.hazard)
            && with_stand_ins().is_none()
        {
            return Err(hazard.clone());
        }
        if let Some((buffer, byte)) = self.criteria.same_reads.then(|| interp::extra_read(expected, found)).flatten() {
            let name = visible(&launch.buffers[buffer].name);
            let message = format!("byte {byte} of buffer `{name}` is read, which the original does not read");
            return Err(Diagnostic::new(Position::default(), message));
        }
        Ok(Evidence::of(expected, agreement))
    }

    fn compare(&self, launch: &Launch, expected: &Run, found: &Run) -> Result<Agreement, Mismatch> {
        interp::compare(launch, expected, found, Tolerance(self.criteria.fast_math))
    }

    /// Tracking cannot see that an unspecified operand does not matter, as in the maximum of it and a NaN. So a run
    /// that is only in doubt passes if it is defined and right whatever stands in for the unspecified values.
    fn agreement_with_stand_ins(&self, launch: &Launch, expected: &Run, settings: Settings) -> Option<Agreement> {
        (0..STAND_INS).try_fold(Agreement::default(), |_, seed| {
            let found = interp::run(self.candidate, launch, Settings { stand_ins: Some(seed), ..settings }).ok()?;
            self.compare(launch, expected, &found).ok()
        })
    }

    /// For a reference that an unspecified value may make undefined: whether the candidate fails only for such a value
    /// too, or has picked one on which the reference fails in the same way.
    fn shares_the_blame(&self, launch: &Launch, failure: &Diagnostic, settings: Settings) -> bool {
        let run = |module, seed| interp::run(module, launch, Settings { stand_ins: Some(seed), ..settings });
        let fails_alike =
            |seed| run(self.reference, seed).is_err_and(|halt| halt.diagnostic.message == failure.message);
        run(self.candidate, 0).is_ok() || (0..STAND_INS).any(fails_alike)
    }

    /// Runs the candidate once more, to point at the op that wrote the element.
    fn describe(&self, launch: &Launch, mismatch: Mismatch, settings: Settings) -> Diagnostic {
        let Mismatch { place, element, elem, expected, found, count } = mismatch;
        let (name, writer) = match place {
            Place::Result(index) => (format!("result {index}"), None),
            Place::Buffer(buffer) => {
                let watched = Some((buffer, element * elem.bytes() as usize));
                let run = interp::run(self.candidate, launch, Settings { watched, ..settings });
                (
                    format!("buffer `{}`", visible(&launch.buffers[buffer].name)),
                    run.ok().and_then(|run| run.last_writer),
                )
            }
        };
        let (found, expected) = (interp::show(elem, found), interp::show(elem, expected));
        let others = if count > 1 { format!("; {count} of its elements differ") } else { String::new() };
        let message = format!("element {element} of {name} is {found}, but should be {expected}{others}");
        Diagnostic::new(writer.unwrap_or_default(), message)
    }
}
