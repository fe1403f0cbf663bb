//! E-nodes: an interned operator, a gate and children.

use egg::{Id, Language};
use smallvec::SmallVec;

use super::Point;
use crate::ir::{Attrs, OpKind, TRIPS, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// A load always has `[pointer, mask, other]`, a store `[pointer, value, mask]`, and a slice one child for each
    /// offset. Placement leaves out what the text need not say.
    Op(OpKind),
    /// A block argument, or a result of a statement.
    Leaf(Value),
    Unspecified,
    /// The `i32` counter of a loop that a rule made.
    Counter {
        level: u8,
        trips: u32,
    },
    /// `[counter, part, offsets...]`. With the attribute [`TRIPS`], the counter's step comes before the offsets.
    Build,
    /// `[counter, store]`, and with that attribute the step.
    Each,
    /// `[length, inside, outside]`, with the attribute `axis`.
    Prefix,
    /// A statement of the input as patterns see it, with its number in [`Graph::statements`](super::Graph::statements).
    /// Its children are its operands. It is equal to nothing, and no extraction chooses it.
    Statement(OpKind, u32),
    /// The block of one region of such a statement.
    Block(u32, u8),
    /// A part of a result that has statements in it. It is written into the function, not merged with a class.
    New(Construct),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Construct {
    /// A counter, a carried value or an argument of a body, with a number that tells it from all others.
    Variable(u32),
    /// Its children, one after another. It has the value of the last.
    Sequence,
    /// `[block]` or `[block, counter]`: one run of a matched block.
    Run,
    /// `[counter, from, to, step, statement]`.
    Loop,
    /// `[counter, from, to, step]`, then a variable with its first and its next value for each carried value. It is
    /// the last value of the first of them. If the counter is that of a loop of the input, they join that loop, and
    /// if `to` is that counter too, this is the value on the current trip.
    Carried,
    /// `[condition, then, else]`, of values or of statements.
    Branch,
    /// An op with an effect or with several results. A reduce or a scan has a lambda as its last child.
    Op(OpKind),
    /// So many arguments, and then half as many results.
    Lambda(u8),
    /// One result of its child.
    Result(u8),
    /// A value for each result of the matched statement.
    Tuple,
}

/// A set of ops that may take in a few more than were put into it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Kinds(u128);

impl Kinds {
    /// `None` stands for the symbols that are no ops.
    pub fn of(kind: Option<OpKind>) -> Self {
        Self(1 << kind.map_or(0, |kind| 1 + kind as u32 % (u128::BITS - 1)))
    }

    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// All of a node but its children and its gate.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Operator {
    pub symbol: Symbol,
    pub attrs: Attrs,
    /// [`Type::Unstated`] for a store.
    pub ty: Type,
    pub combiner: Option<OpKind>,
}

/// What attributes beyond an op's own keep rules from doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Protection {
    None,
    /// It has a hint, which a replacement would lose. Rules may still look through it.
    Kept,
    /// It has a marker whose meaning is unknown.
    Opaque,
}

const HINTS: [&str; 3] = ["tt.divisibility", "tt.contiguity", "tt.constancy"];

impl Operator {
    pub fn new(symbol: Symbol, ty: Type) -> Self {
        Self { symbol, attrs: Attrs::default(), ty, combiner: None }
    }

    pub fn op(kind: OpKind, attrs: Attrs, ty: Type) -> Self {
        Self { symbol: Symbol::Op(kind), attrs, ty, combiner: None }
    }

    pub fn kind(&self) -> Option<OpKind> {
        match self.symbol {
            Symbol::Op(kind) | Symbol::Statement(kind, _) => Some(kind),
            _ => None,
        }
    }

    pub fn name(&self) -> &'static str {
        match self.symbol {
            Symbol::Op(kind) | Symbol::Statement(kind, _) | Symbol::New(Construct::Op(kind)) => kind.name(),
            Symbol::Block(..) => "block",
            Symbol::New(_) => "statement",
            Symbol::Leaf(_) => "value",
            Symbol::Unspecified => "unspecified",
            Symbol::Counter { .. } => "counter",
            Symbol::Build => "build",
            Symbol::Each => "each",
            Symbol::Prefix => "prefix",
        }
    }

    /// Of a `build` or an `each` whose counter moves by a step of its own, the trips that it is expected to make.
    pub fn expected_trips(&self) -> Option<u32> {
        self.attrs.int(TRIPS)?.try_into().ok()
    }

    /// Whether it takes an element or a slice out of a tensor, in any spelling.
    pub fn is_extract(&self) -> bool {
        matches!(
            self.kind(),
            Some(OpKind::Extract | OpKind::ExtractSlice | OpKind::ExtractTile | OpKind::DsaExtractSlice)
        )
    }

    /// The attributes that belong to the op's definition.
    pub fn own_attrs(&self) -> Attrs {
        self.attrs.filter(|name| self.is_own(name))
    }

    /// The vendor's markers on an extract, which pass to the extracts derived from it.
    pub fn markers(&self) -> Attrs {
        self.attrs.filter(|name| self.is_extract() && !self.is_own(name) && !HINTS.contains(&name))
    }

    fn is_own(&self, name: &str) -> bool {
        self.kind().is_none_or(|kind| kind.own_attrs().contains(&name))
    }

    pub fn protection(&self) -> Protection {
        let of = |(name, _): (&str, _)| match name {
            _ if HINTS.contains(&name) => Protection::Kept,
            _ if self.is_own(name) || self.is_extract() => Protection::None,
            _ => Protection::Opaque,
        };
        self.attrs.iter().map(of).max().unwrap_or(Protection::None)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct OperatorId(pub(super) u32);

#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node {
    pub operator: OperatorId,
    /// The node must not stand above this point: where a leaf is defined, the anchor of an op that can be undefined,
    /// and for a load also the start of the memory version it reads.
    pub gate: Point,
    pub children: SmallVec<[Id; 4]>,
}

/// egg clones each node several times, and a derived clone would go through the children one by one.
impl Clone for Node {
    fn clone(&self) -> Self {
        Self { children: SmallVec::from_slice(&self.children), ..*self }
    }
}

impl Language for Node {
    /// Rules find their nodes through a worklist, so egg need not index classes by op.
    type Discriminant = ();

    fn discriminant(&self) {}

    fn matches(&self, other: &Self) -> bool {
        self.operator == other.operator && self.gate == other.gate && self.children.len() == other.children.len()
    }

    fn children(&self) -> &[Id] {
        &self.children
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.children
    }
}
