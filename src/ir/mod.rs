//! The SSA form that every other part works on. It knows nothing of text or of e-graphs.

mod attr;
mod builder;
pub mod declared;
pub mod dominance;
mod function;
mod op;
mod op_table;
mod release;
pub mod scalar;
mod slice;
mod types;
mod verify;

pub use attr::{Attr, Attrs, FastMath, FloatPredicate, IntPredicate, Overflow};
pub use attr::{
    INTERNAL, LIKELIHOOD, MAY_BE_POISON, MAY_BE_UNSPECIFIED, REORDERED, SINGLE_THREADED, TRIPS, UPDATES, VERSIONED,
};
pub use builder::Builder;
pub use function::{Alias, Definition, Definitions, Function, Module};
pub use op::{Block, Foreign, Op, Piece, Position, Region, Successor, Value, ValueInfo, Values};
pub use op_table::{Class, Effect, OpKind, Signature};
pub use release::{Age, Release};
pub use slice::{Extent, Slice, slice_attrs};
pub use types::{DYNAMIC, Elem, Float, MemDesc, Number, Shape, Shaped, Spelled, Type};

/// Shared, immutable text: names, locations and whatever is kept as it was written.
pub type Text = std::sync::Arc<str>;
