//! What stays in program order.

use smallvec::{SmallVec, smallvec};

use super::{Id, Point};
use crate::facts::Facts;
use crate::ir::{Function, Op, Value};

pub struct Skeleton<'a> {
    pub function: &'a Function,
    /// Of the function's values, as the input computes them.
    pub facts: Vec<Facts>,
    /// The class of each value. Those inside a sealed statement have none.
    pub classes: Vec<Option<Id>>,
    pub body: Vec<SkeletonBlock>,
    pub statements: Vec<Statement<'a>>,
    /// The ops that have nodes, in program order.
    pub inputs: Vec<Input<'a>>,
    /// What the statement rules that made this function have assumed. A guard must still test these conditions.
    pub untested: Vec<(&'a Op, Id)>,
}

/// Indices into [`Skeleton::statements`].
pub type SkeletonBlock = Vec<usize>;

pub struct Statement<'a> {
    pub op: &'a Op,
    pub before: Point,
    pub content: Content,
}

pub enum Content {
    /// A store. Rules may respell it, but it keeps its place.
    Store(Id),
    /// The op as it is, with its operands, successor arguments and regions loaded.
    Op { uses: Vec<Id>, regions: Vec<Vec<SkeletonBlock>> },
    /// An unknown op with regions, kept whole, and the outside values that it or its regions use.
    Sealed { uses: Vec<(Value, Id)> },
}

impl Content {
    /// The classes that it needs, those of its regions' statements aside.
    pub fn uses(&self) -> SmallVec<[Id; 4]> {
        match self {
            Self::Store(store) => smallvec![*store],
            Self::Op { uses, .. } => uses[..].into(),
            Self::Sealed { uses } => uses.iter().map(|&(_, class)| class).collect(),
        }
    }
}

pub struct Input<'a> {
    pub op: &'a Op,
    pub node: Id,
    pub point: Point,
}
