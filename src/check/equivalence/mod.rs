//! Whether one module refines another, as far as running both can show.

mod differences;
mod pair;
mod search;

use rustc_hash::FxHashSet;

use crate::diagnostic::Diagnostic;
use crate::interp::{self, Launch, Settings};
use crate::ir::{FastMath, Module, Position};
pub use differences::first_race;
use pair::Pair;

/// What "the same" means.
#[derive(Clone, Copy, Debug, Default)]
pub struct Criteria {
    /// Floats must have the same bits unless this, or a flag of an op that they depend on, grants freedoms.
    pub fast_math: FastMath,
    /// The candidate may read no byte of global memory that the reference does not read.
    pub same_reads: bool,
    pub threads: Threads,
    pub settings: Settings,
}

/// Whether the candidate must be right when many threads run each program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Threads {
    /// Unless it is marked [`SINGLE_THREADED`](crate::ir::SINGLE_THREADED). For when the target is not known.
    #[default]
    AsMarked,
    Many,
    One,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Reference,
    Candidate,
}

#[derive(Debug)]
pub enum Verdict {
    /// At least one element was compared.
    Same(Evidence),
    /// The diagnostic points into the candidate.
    Different(Diagnostic, Box<Launch>),
    /// Why nothing could be shown, and the module that the diagnostic points into.
    Unknown(Side, Diagnostic),
}

#[derive(Debug, Default)]
pub struct Evidence {
    /// Those on which something was compared.
    pub launches: usize,
    /// The specified elements that were stored or returned, and compared.
    pub elements: usize,
    /// The parts of either module that no generated launch exercised.
    pub gaps: Vec<(Side, Diagnostic)>,
    /// The freedoms that the candidate claimed with an attribute, and was granted.
    pub is_single_threaded: bool,
    pub is_reordered: bool,
}

impl Evidence {
    fn add(&mut self, other: Self) {
        self.launches += other.launches;
        self.elements += other.elements;
        self.gaps.extend(other.gaps);
        self.is_single_threaded |= other.is_single_threaded;
        self.is_reordered |= other.is_reordered;
    }
}

/// What one launch exercised, when both modules agree on it.
struct Coverage {
    elements: usize,
    /// The elements that the reference stored but left unspecified.
    unspecified: usize,
    /// The stores of the reference that wrote a specified value.
    writers: Vec<Position>,
    /// See [`Run::arms`](interp::Run::arms). Of the reference, and of the candidate.
    arms: [FxHashSet<(Position, bool)>; 2],
    /// Of the reference.
    steps: u64,
}

/// Runs both modules on `launch`, or each kernel on generated launches, and compares what they leave.
pub fn verify(reference: &Module, candidate: &Module, launch: Option<&Launch>, criteria: Criteria) -> Verdict {
    if let Some(launch) = launch {
        return Pair::new(reference, candidate, &launch.kernel, criteria).on_given(launch);
    }
    let (mut evidence, mut unknown) = (Evidence::default(), None);
    for kernel in interp::kernels(reference) {
        let name = kernel.attrs.str("sym_name").unwrap_or_default();
        match search::on_generated(&Pair::new(reference, candidate, name, criteria), kernel) {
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
