//! What a kind of machine must say for its targets to be priced.

use std::fmt::Debug;
use std::sync::Arc;

use super::file::Settings;
use super::lanewise::Lanewise;
use super::scratchpad::Scratchpad;
use super::simt::Simt;
use super::{Cover, Covers, Finding, Quirk, Role};
use crate::facts::{Facts, OpView};
use crate::ir::{Function, Op, Value};

type Constructor = fn(&mut Settings) -> Arc<dyn Machine>;

/// By the `machine` key of a target file.
pub const KINDS: &[(&str, Constructor)] = &[
    ("simt", |settings| Arc::new(Simt::new(settings))),
    ("scratchpad", |settings| Arc::new(Scratchpad::new(settings))),
    ("lanewise", |settings| Arc::new(Lanewise::new(settings))),
];

/// A kind of machine, with the numbers of one target file.
pub trait Machine: Debug + Send + Sync {
    /// The lowering of `function`, which may depend on attributes of its module.
    fn lowering(&self, function: &Function) -> Box<dyn Lowering + '_>;

    /// How much local memory may be live at once, in bytes.
    fn capacity(&self) -> u64;

    fn hazard_price(&self) -> super::HazardPrice {
        super::HazardPrice::Nothing
    }

    /// The share of its cycles that a function must save to be changed at all.
    fn least_gain(&self) -> f64 {
        0.0
    }
}

pub trait Lowering {
    /// See [`Covers`] for what must hold of the answer. The ops that the target file lacks are forbidden afterwards.
    fn covers(&self, view: &OpView, role: Role) -> Covers;

    /// Names the instructions behind one of those covers, each with its static count. Only listings ask.
    fn instructions(&self, view: &OpView, role: Role, cover: &Cover, emit: &mut dyn FnMut(&str, u64));

    /// The word for `role` in a listing.
    fn role_name(&self, _role: Role) -> &str {
        "data"
    }

    /// Whether a value in `role` is computed just as data is, only under other restrictions. Every value can then be
    /// had in it, and one that is also wanted as data is paid for once.
    fn is_computed(&self, role: Role) -> bool {
        role == Role::DATA
    }

    /// The roles in which a value only spells the address or the mask of a transfer.
    fn addressing_roles(&self) -> &'static [Role] {
        &[]
    }

    /// Whether a value keeps `role` when an `scf.for` carries it.
    fn carries(&self, _role: Role) -> bool {
        false
    }

    /// Whether the loop's result has that role too.
    fn carries_out(&self, _role: Role) -> bool {
        true
    }

    /// Corrects the cover chosen for an op with regions, by what only its regions show.
    fn inspect_regions(&self, _op: &Op, _function: &Function, _cover: &mut Cover) {}

    /// How many threads run one program.
    fn thread_count(&self) -> i64 {
        1
    }

    /// How often the body of a reduce or scan is paid for, beside the cover of the op itself.
    fn combiner_runs(&self, _view: &OpView) -> f64 {
        0.0
    }

    /// By value, the share of its op's cycles that the backend's own passes leave. Empty if they leave everything.
    fn surviving_shares(&self, _function: &Function, _facts: &[Facts], _trip_count: f64) -> Vec<f64> {
        Vec::new()
    }

    /// By op in program order, the cycles that only the whole function shows it to take more. Empty if there are none.
    fn corrections(&self, _function: &Function, _facts: &[Facts]) -> Vec<f64> {
        Vec::new()
    }

    /// `None` where they set no limit.
    fn registers(&self, _function: &Function, _facts: &[Facts]) -> Option<Registers> {
        None
    }

    /// Those cycles of an access that memory bandwidth alone explains.
    fn streamed(&self, _view: &OpView) -> f64 {
        0.0
    }

    /// Turns the sum over a whole function, of which `streamed` is a part, into its cost.
    fn roofline(&self, cycles: f64, _streamed: f64) -> f64 {
        cycles
    }

    /// See [`Pricer::carrying_cycles`](super::Pricer::carrying_cycles). [`Lowering::overlap`] charges the same.
    fn carrying_cycles(&self, _update: &OpView, _argument: Option<usize>) -> f64 {
        0.0
    }

    /// Turns the sum over a loop's body into the cost of one iteration.
    fn overlap(&self, _op: &Op, _function: &Function, _facts: &[Facts], _iteration: &mut Iteration) {}

    /// Reports the ops that meet a quirk in a way that no single cover shows. Quirks that are off are left out afterwards.
    fn audit(&self, _function: &Function, _facts: &[Facts], _report: &mut dyn FnMut(&Op, Quirk)) {}

    /// Takes those out of `hazards` that no ordinary launch meets, and returns them.
    fn take_remote(&self, _function: &Function, _facts: &[Facts], _hazards: &mut Vec<Finding>) -> Vec<Finding> {
        Vec::new()
    }

    /// The commutative ops, by their results, whose operands can be swapped so that fewer operands are misplaced.
    fn aligning_swaps(&self, _function: &Function) -> Vec<Value> {
        Vec::new()
    }

    /// The operands that must have a buffer of their own and do not, each as its op's first result and its place.
    fn misplaced_operands(&self, _function: &Function) -> Vec<(Value, usize)> {
        Vec::new()
    }
}

/// One iteration of a loop.
#[derive(Clone, Copy, Debug)]
pub struct Iteration {
    pub cycles: f64,
    /// How many the loop makes.
    pub trips: f64,
    /// The local memory that the loop holds beside its values, such as a pipeline's buffers.
    pub local_bytes: u64,
}

/// The shares that a function is expected to take, of the registers that one thread may have and of those that all
/// running blocks have together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Registers {
    pub of_thread: f64,
    pub of_all: f64,
}
