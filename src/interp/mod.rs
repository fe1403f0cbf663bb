//! The reference interpreter: what a kernel means. `docs/verification.md` states its semantics.

mod access;
mod combine;
mod compare;
mod elementwise;
mod fill;
mod foreign;
mod launch;
mod launch_file;
mod machine;
mod memory;
mod numbering;
mod orders;
mod parts;
mod possible;
mod shapes;
#[cfg(test)]
mod tests;
mod threads;
mod value;

pub use compare::{Mismatch, Place, Tolerance, compare, extra_read};
pub use fill::{Distribution, Fill, Random};
pub use launch::{Argument, Buffer, Growth, Launch, kernels, reachable};
pub use launch_file::{Setup, safetensors};
pub use memory::{Allocation, MAX_SPARSE_BYTES};
pub use orders::Grouping;
pub use threads::{Ordering, Pair, Race, Spot};
pub use value::{Datum, Lane, Taint, show};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::Diagnostic;
use crate::ir::{Elem, FastMath, Module, Position, Value};
use machine::Order;

/// The most elements that one tensor may have.
const MAX_LANES: u64 = 1 << 24;

/// How to run a launch.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// A read outside a buffer gives 0, and a write there is dropped.
    pub lenient_memory: bool,
    /// A step is about one element of one op.
    pub max_steps: u64,
    /// Whether this run sets the standard for another. It then notes what the kernel leaves open: the sign and payload of
    /// a NaN where an op can see them, and whatever the fast-math flags of its ops allow.
    pub is_reference: bool,
    /// Leaves less open than the IR does: a masked-off lane with no `other` is 0, and poison is merely unspecified.
    pub as_on_gpu: bool,
    /// The result of a reduce is only as certain as it would be in any order.
    pub reorders_reduces: bool,
    /// Fills [`Run::ordering`].
    pub tracks_threads: bool,
    /// If no program of the launch ends a wait on a flag or a lock, some other program does.
    pub ends_waits: bool,
    /// The promises `nnan` and `ninf`, made for every float op.
    pub promises: FastMath,
    /// A buffer and a byte in it, for [`Run::last_writer`].
    pub watched: Option<(usize, usize)>,
}

impl Settings {
    pub const DEFAULT_STEPS: u64 = 500_000_000;
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            lenient_memory: false,
            max_steps: Self::DEFAULT_STEPS,
            is_reference: false,
            as_on_gpu: false,
            reorders_reduces: false,
            tracks_threads: false,
            ends_waits: false,
            promises: FastMath::empty(),
            watched: None,
        }
    }
}

/// By buffer and byte, how often a volatile or `cv` load read it, and the first that did.
pub type Fetches = FxHashMap<(usize, i64), (u64, Position)>;

/// What a launch left behind.
#[derive(Clone, Debug)]
pub struct Run {
    /// In the order of [`Launch::buffers`].
    pub buffers: Vec<Allocation>,
    /// What the last program returned.
    pub results: Vec<(Elem, Datum)>,
    /// The first op that an unspecified operand might have made undefined.
    pub hazard: Option<Diagnostic>,
    /// The ops that put a specified value into global memory, sorted.
    pub writers: Vec<Position>,
    pub last_writer: Option<Position>,
    /// The branches that went to their first arm (`true`) or their second, and the `scf.for`s that made a trip or none.
    pub arms: FxHashSet<(Position, bool)>,
    pub fetches: Fetches,
    pub ordering: Ordering,
    pub steps: u64,
    /// How many elements the elementwise ops made.
    pub work: u64,
}

impl Run {
    /// Makes the sparse buffers of two runs of `launch` comparable.
    pub fn align(&mut self, other: &mut Self, launch: &Launch) {
        let copies = self.buffers.iter_mut().zip(&mut other.buffers);
        copies.zip(&launch.buffers).for_each(|((own, other), buffer)| Allocation::align([own, other], buffer));
    }
}

/// Why a run did not end.
#[derive(Clone, Debug)]
pub struct Halt {
    pub cause: Cause,
    pub diagnostic: Diagnostic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Undefined,
    /// Undefined too, because an unspecified value decides what runs or what is touched.
    Indeterminate,
    /// An op or a type that the interpreter does not know.
    Unsupported,
    Limit,
    /// A loop made a trip that changed nothing.
    Stuck,
    /// The launch is not one of this kernel.
    Misfit,
}

type Step<T> = Result<T, Box<Halt>>;

/// The op that was running fills in the position.
#[cold]
fn halt<T>(cause: Cause, message: impl Into<String>) -> Step<T> {
    Err(Box::new(Halt { cause, diagnostic: Diagnostic::new(Position::default(), message) }))
}

#[cold]
fn undefined<T>(why: impl std::fmt::Display) -> Step<T> {
    halt(Cause::Undefined, format!("undefined behaviour: {why}"))
}

#[cold]
fn unsupported<T>(what: impl std::fmt::Display) -> Step<T> {
    halt(Cause::Unsupported, format!("cannot interpret {what}"))
}

/// Runs every program of `launch`, one after another, with the x axis counting fastest. If one waits for a later
/// one, as under a lock, the launch starts again with the last program first.
pub fn run(module: &Module, launch: &Launch, settings: Settings) -> Result<Run, Halt> {
    let run = |order| machine::run(module, launch, settings, order, None).map_err(|halt| *halt);
    let or_if_stuck = |ending: Result<Run, Halt>, order| match ending {
        Err(halt) if halt.cause == Cause::Stuck => run(order),
        ending => ending,
    };
    let ending = or_if_stuck(run(Order::Forward), Order::Backward);
    if settings.ends_waits { or_if_stuck(ending, Order::Helped) } else { ending }
}

/// Sees each value as it is computed.
pub type Observer<'a> = &'a mut dyn FnMut(Value, &Datum);

#[cfg(test)]
pub fn observe<'a>(module: &'a Module, launch: &Launch, observer: Observer<'a>) -> Result<Run, Halt> {
    machine::run(module, launch, Settings::default(), Order::Forward, Some(observer)).map_err(|halt| *halt)
}
