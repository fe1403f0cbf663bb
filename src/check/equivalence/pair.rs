//! Two modules on one launch.

use super::{Coverage, Criteria, Evidence, Side, Threads, Verdict, cannot_verify, differences};
use crate::diagnostic::Diagnostic;
use crate::interp::{self, Cause, Halt, Launch, Run, Settings, Tolerance};
use crate::ir::{FastMath, Module, Position, REORDERED, SINGLE_THREADED};

/// Rewrites may trade work for better instructions, so the candidate gets this many times the reference's budget.
const CANDIDATE_BUDGETS: u64 = 4;

pub struct Pair<'a> {
    pub reference: &'a Module,
    pub candidate: &'a Module,
    pub criteria: Criteria,
    is_single_threaded: bool,
    pub is_reordered: bool,
}

/// Why two modules were not seen to agree on a launch.
pub enum Obstacle {
    /// That run did not end, so the launch shows nothing.
    Halted(Side, Halt),
    /// The diagnostic points into the candidate.
    Differs(Diagnostic, Box<Launch>),
}

impl<'a> Pair<'a> {
    /// For launches of the function called `kernel`.
    pub fn new(reference: &'a Module, candidate: &'a Module, kernel: &str, criteria: Criteria) -> Self {
        let is_marked =
            |attribute| interp::reachable(candidate, kernel).iter().any(|function| function.attrs.has(attribute));
        let is_single_threaded = criteria.threads == Threads::AsMarked && is_marked(SINGLE_THREADED);
        Self { reference, candidate, criteria, is_single_threaded, is_reordered: is_marked(REORDERED) }
    }

    pub fn evidence(&self, launches: usize, elements: usize) -> Evidence {
        let Self { is_single_threaded, is_reordered, .. } = *self;
        Evidence { launches, elements, gaps: Vec::new(), is_single_threaded, is_reordered }
    }

    pub fn on_given(&self, launch: &Launch) -> Verdict {
        let why = match self.on(launch, self.criteria.settings.max_steps) {
            Ok(Coverage { elements: 0, unspecified: 0, .. }) => "the kernel stores nothing on this launch",
            Ok(Coverage { elements: 0, .. }) => "all that the kernel stores on this launch is unspecified",
            Ok(coverage) => return Verdict::Same(self.evidence(1, coverage.elements)),
            Err(Obstacle::Halted(side, halt)) => return cannot_verify(side, halt.diagnostic),
            Err(Obstacle::Differs(difference, launch)) => return Verdict::Different(difference, launch),
        };
        cannot_verify(Side::Reference, Diagnostic::new(Position::default(), why))
    }

    /// Many kernels count on a masked-off lane being zero, as it is on a GPU, although Triton does not promise that. Most
    /// of what they store is then unspecified and would match anything, so they are compared again with such zeros.
    pub fn on(&self, launch: &Launch, max_steps: u64) -> Result<Coverage, Obstacle> {
        let tracks_threads = self.criteria.threads != Threads::One && !self.is_single_threaded;
        let settings = Settings { max_steps, tracks_threads, ends_waits: true, ..self.criteria.settings };
        let strictly = self.run_both(launch.clone(), settings);
        let is_mostly_open = match &strictly {
            Ok(coverage) => coverage.unspecified > coverage.elements,
            Err(obstacle) => {
                matches!(obstacle, Obstacle::Halted(Side::Reference, halt) if halt.cause == Cause::Indeterminate)
            }
        };
        if !is_mostly_open {
            return strictly;
        }
        match self.run_both(launch.clone(), Settings { as_on_gpu: true, ..settings }) {
            Err(Obstacle::Differs(Diagnostic { position, message }, launch)) => {
                let message =
                    format!("{message} (with masked-off lanes read as zero and poison as a number, as on a GPU)");
                Err(Obstacle::Differs(Diagnostic { position, message }, launch))
            }
            Err(Obstacle::Halted(..)) => strictly,
            with_zeros => with_zeros,
        }
    }

    fn run_both(&self, mut launch: Launch, settings: Settings) -> Result<Coverage, Obstacle> {
        let as_reference = Settings { is_reference: true, reorders_reduces: self.is_reordered, ..settings };
        let mut expected = interp::run(self.reference, &launch, as_reference)
            .map_err(|halt| Obstacle::Halted(Side::Reference, halt))?;
        launch.settle(&expected);
        let max_steps = settings.max_steps.saturating_mul(CANDIDATE_BUDGETS);
        let settings = Settings { max_steps, promises: FastMath::empty(), ..settings };
        let is_open = |diagnostic| Obstacle::Halted(Side::Reference, Halt { cause: Cause::Indeterminate, diagnostic });
        let difference = match (interp::run(self.candidate, &launch, settings), expected.hazard.clone()) {
            (Ok(mut found), hazard) => {
                let judged = self.judge(&launch, &mut expected, &mut found, settings);
                let extra_read = self.criteria.same_reads.then(|| differences::extra_read(&launch, &expected, &found));
                match (judged, extra_read.flatten().or_else(|| differences::race(&launch, &expected, &found)), hazard) {
                    (Ok(coverage), None, _) => return Ok(coverage),
                    // What the reference touches is open if an address or a mask of it is.
                    (Ok(_), Some(_), Some(diagnostic)) => return Err(is_open(diagnostic)),
                    (Err(difference), ..) | (Ok(_), Some(difference), None) => difference,
                }
            }
            (Err(halt @ Halt { cause: Cause::Unsupported | Cause::Limit, .. }), _) => {
                return Err(Obstacle::Halted(Side::Candidate, halt));
            }
            // The candidate may have picked, for an unspecified value, one on which the reference is undefined too.
            (Err(Halt { cause: Cause::Undefined | Cause::Indeterminate, .. }), Some(diagnostic)) => {
                return Err(is_open(diagnostic));
            }
            (Err(halt), _) => halt.diagnostic,
        };
        Err(Obstacle::Differs(difference, Box::new(launch)))
    }

    fn judge(
        &self,
        launch: &Launch,
        expected: &mut Run,
        found: &mut Run,
        settings: Settings,
    ) -> Result<Coverage, Diagnostic> {
        expected.align(found, launch);
        let agreement = interp::compare(launch, expected, found, Tolerance(self.criteria.fast_math))
            .map_err(|mismatch| differences::mismatch(self.candidate, launch, mismatch, settings))?;
        let difference = (found.hazard.clone().filter(|_| expected.hazard.is_none()))
            .or_else(|| differences::lost_fetch(launch, expected, found));
        if let Some(difference) = difference {
            return Err(difference);
        }
        Ok(Coverage {
            elements: agreement.elements,
            unspecified: agreement.unspecified,
            writers: std::mem::take(&mut expected.writers),
            arms: [&mut expected.arms, &mut found.arms].map(std::mem::take),
            steps: expected.steps,
        })
    }
}
