//! What must hold of every kernel and of what the optimizer makes of it.

use std::panic::{self, AssertUnwindSafe};

use super::command;
use crate::check::generate::Kernel;
use crate::check::{Criteria, Side, Threads, Verdict, verify};
use crate::diagnostic::Diagnostic;
use crate::interp::{Launch, Settings};
use crate::ir::{FastMath, Module, OpKind};
use crate::{Optimizer, Outcome, Status, mlir};

/// A case passes once so many of its launches are defined and agree.
const WANTED_LAUNCHES: usize = 2;
/// Few kernels take a tenth of this, and a command may make a loop that never ends.
const MOST_STEPS_OF_COMMAND: u64 = 5_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    PrintsFaithfully,
    Optimizes,
    IsNoWorse,
    IsDeterministic,
    KeepsResults,
}

impl Property {
    pub fn complaint(self) -> &'static str {
        match self {
            Self::PrintsFaithfully => "printed text does not read back as the same IR",
            Self::Optimizes => "the optimizer failed",
            Self::IsNoWorse => "the output is dearer or less legal than the input",
            Self::IsDeterministic => "two runs gave different outputs",
            Self::KeepsResults => "the output gives other results than the input, or may on threads",
        }
    }
}

#[derive(Debug)]
pub struct Violation {
    pub property: Property,
    /// It points into `output`, if there is one.
    pub detail: Diagnostic,
    pub input: String,
    pub output: Option<String>,
    pub launch: Option<Launch>,
    /// The rules that fired.
    pub suspects: Vec<String>,
}

/// How a case is put to the optimizer.
#[derive(Clone, Copy, Debug)]
pub struct Mode {
    /// The seed of random choices among equal programs, which then replace the cost model's.
    pub choices: Option<u64>,
    pub runs_twice: bool,
}

#[derive(Default)]
pub struct Passed {
    /// `None` for the work of a command.
    pub outcome: Option<Outcome>,
    pub is_changed: bool,
    /// Why nothing was compared, if the kernel is the cause.
    pub discard: Option<String>,
    /// Why a command gave no output that can be judged.
    pub refusal: Option<String>,
}

/// The parts of a [`Violation`] that are known so far.
struct Trial {
    input: String,
    output: Option<String>,
    suspects: Vec<String>,
}

impl Trial {
    fn violates(&self, property: Property, detail: Diagnostic) -> Box<Violation> {
        let (input, output, suspects) = (self.input.clone(), self.output.clone(), self.suspects.clone());
        Box::new(Violation { property, detail, input, output, launch: None, suspects })
    }

    fn require(&self, property: Property, holds: bool, detail: impl FnOnce() -> String) -> Result<(), Box<Violation>> {
        if holds { Ok(()) } else { Err(self.violates(property, Diagnostic::new(Default::default(), detail()))) }
    }

    fn compare(
        &self,
        kernel: &Kernel,
        output: &Module,
        optimizer: &Optimizer,
        criteria: Criteria,
    ) -> Result<Option<String>, Box<Violation>> {
        let (mut kernel, declarations) = (kernel.clone(), optimizer.declarations());
        kernel.module = declarations.inlined(&kernel.module).into_owned();
        compare(&kernel, &declarations.inlined(output), criteria).map_err(|(difference, launch)| {
            let launch = launch.map(|launch| *launch);
            Box::new(Violation { launch, ..*self.violates(Property::KeepsResults, difference) })
        })
    }

    /// Reads back the text that was printed last.
    fn reread(&self) -> Result<Module, Box<Violation>> {
        let text = self.output.as_ref().unwrap_or(&self.input);
        let module = mlir::parse(text).map_err(|fault| self.violates(Property::PrintsFaithfully, fault))?;
        self.require(Property::PrintsFaithfully, mlir::print(&module) == *text, || "a second print differs".into())?;
        Ok(module)
    }
}

pub fn check(kernel: &Kernel, optimizer: &Optimizer, mode: Mode) -> Result<Passed, Box<Violation>> {
    let mut trial = Trial { input: mlir::print(&kernel.module), output: None, suspects: Vec::new() };
    let input = trial.reread()?;
    let random = mode.choices.map(|seed| optimizer.clone().with_random_choices(seed));
    let optimize = || {
        let mut module = input.clone();
        let outcome = random.as_ref().unwrap_or(optimizer).optimize_module(&mut module);
        (mlir::print(&module), outcome)
    };
    let (text, outcome) = panic::catch_unwind(AssertUnwindSafe(optimize))
        .map_err(|_| trial.violates(Property::Optimizes, Diagnostic::new(Default::default(), "it panicked")))?;
    trial.suspects.clone_from(&outcome.fired);
    trial.require(Property::Optimizes, outcome.error.is_none(), || outcome.error.clone().unwrap_or_default())?;
    trial.require(Property::IsDeterministic, !mode.runs_twice || optimize().0 == text, || "see the input".into())?;
    trial.output = Some(text);
    let output = trial.reread()?;
    if mode.choices.is_none() {
        let (before, after) = (&outcome.before, optimizer.target().cost_module(&output));
        let is_safer = after.warnings.len() < before.warnings.len();
        let is_no_dearer = after.cycles <= before.cycles || is_safer && after.is_affordable(before);
        let is_no_worse = if before.legal { after.legal && is_no_dearer } else { after.legal || is_no_dearer };
        trial.require(Property::IsNoWorse, is_no_worse, || {
            format!(
                "{} cycles became {}, and `legal` went from {} to {}",
                before.cycles, after.cycles, before.legal, after.legal
            )
        })?;
    }
    // An output for a machine without threads must say so where that matters, or `verify` would refuse it.
    let threads = if optimizer.target().has_threads() { Threads::Many } else { Threads::AsMarked };
    let criteria =
        Criteria { fast_math: optimizer.fast_math(), same_reads: true, threads, settings: Settings::default() };
    let discard = trial.compare(kernel, &output, optimizer, criteria)?;
    Ok(Passed { is_changed: outcome.status == Status::Improved, outcome: Some(outcome), discard, refusal: None })
}

/// Only results count here. The `optimizer` gives the target, the fast-math flags and the declared ops.
pub fn check_command(kernel: &Kernel, command: &str, optimizer: &Optimizer) -> Result<Passed, Box<Violation>> {
    let mut trial = Trial { input: mlir::print(&kernel.module), output: None, suspects: Vec::new() };
    let refused = |why| Ok(Passed { refusal: Some(why), ..Passed::default() });
    let text = match command::run(command, &trial.input) {
        Ok(text) => trial.output.insert(text),
        Err(why) => return refused(why),
    };
    let output = match mlir::parse(text) {
        Ok(output) => output,
        Err(fault) => return refused(format!("its output cannot be read: {}", fault.message)),
    };
    let threads = if optimizer.target().has_threads() { Threads::Many } else { Threads::One };
    let settings = Settings { max_steps: MOST_STEPS_OF_COMMAND, ..Settings::default() };
    let criteria = Criteria { fast_math: optimizer.fast_math(), same_reads: false, threads, settings };
    match trial.compare(kernel, &output, optimizer, criteria) {
        Ok(discard) => {
            Ok(Passed { is_changed: op_names(&output) != op_names(&kernel.module), discard, ..Passed::default() })
        }
        // Without a launch that shows a difference, the fault may be the interpreter's.
        Err(violation) if violation.launch.is_none() => {
            refused(format!("its output cannot be judged: {}", violation.detail.message))
        }
        Err(violation) => Err(violation),
    }
}

/// Those inside its functions, in order. Another printer changes too much else for texts to be compared.
fn op_names(module: &Module) -> Vec<String> {
    let mut names = Vec::new();
    module.functions().iter().for_each(|function| function.op.walk(&mut |op| names.push(op.name().to_owned())));
    names
}

/// Why nothing could be compared, if so, or how `output` differs and on which launch. The reference is the kernel as it
/// was generated, so a fault of the printer or the reader shows too.
pub fn compare(
    kernel: &Kernel,
    output: &Module,
    criteria: Criteria,
) -> Result<Option<String>, (Diagnostic, Option<Box<Launch>>)> {
    let settings = Settings { promises: criteria.fast_math & (FastMath::NNAN | FastMath::NINF), ..criteria.settings };
    let has = |kind| kernel.module.ops[0].any(&|op| op.kind == kind);
    let may_lose_barriers = has(OpKind::Barrier) && (has(OpKind::LocalAlloc) || has(OpKind::DsaAlloc));
    let (mut agreed, mut obstacle) = (0, String::new());
    for number in 0..Kernel::LAUNCHES {
        // A staging barrier may go if it only orders accesses through two different arguments. So where one can, the
        // arguments overlap on the first launch, which is judged for one thread, and are kept apart on the others.
        let threads = if may_lose_barriers && number == 0 { Threads::One } else { criteria.threads };
        let launch = kernel.launch(number, may_lose_barriers && number > 0);
        match verify(&kernel.module, output, Some(&launch), Criteria { threads, settings, ..criteria }) {
            Verdict::Same(_) => agreed += 1,
            Verdict::Unknown(Side::Reference, why) => obstacle = why.message,
            Verdict::Unknown(Side::Candidate, why) => return Err((why, None)),
            Verdict::Different(difference, launch) => return Err((difference, Some(launch))),
        }
        if agreed == WANTED_LAUNCHES {
            break;
        }
    }
    Ok((agreed == 0).then_some(obstacle))
}
