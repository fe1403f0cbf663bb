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
mod parts;
mod shapes;
#[cfg(test)]
mod tests;
mod value;

pub use compare::{Agreement, Mismatch, Place, Tolerance, compare, extra_read};
pub use fill::{Distribution, Fill, Random};
pub use launch::{Argument, Buffer, Launch, kernels};
pub use launch_file::safetensors;
pub use memory::Allocation;
pub use value::{Datum, Lane, show};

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
    /// The sign and payload of a NaN are unspecified where an op can see them. For the run that sets the standard.
    pub hides_nan_bits: bool,
    /// Gives masked-off lanes, poison and `tensor.empty` definite values: 0 for zeros, 1 for all bits set, and
    /// otherwise drawn by this seed.
    pub stand_ins: Option<u64>,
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
            hides_nan_bits: false,
            stand_ins: None,
            promises: FastMath::empty(),
            watched: None,
        }
    }
}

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
    pub steps: u64,
    /// How many elements the elementwise ops made.
    pub work: u64,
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
    match run(Order::Forward) {
        Err(halt) if halt.cause == Cause::Stuck => run(Order::Backward),
        ending => ending,
    }
}

/// Sees each value as it is computed.
pub type Observer<'a> = &'a mut dyn FnMut(Value, &Datum);

#[cfg(test)]
pub fn observe<'a>(module: &'a Module, launch: &Launch, observer: Observer<'a>) -> Result<Run, Halt> {
    machine::run(module, launch, Settings::default(), Order::Forward, Some(observer)).map_err(|halt| *halt)
}
