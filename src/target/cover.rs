//! The terms in which a target prices single ops, for extraction and for whole functions alike.
//!
//! A target's lowering is a tree grammar. A [`Role`] is a nonterminal: what the consumer wants a value as. A [`Cover`]
//! is a production: one way to have an op in a role, at a price, given its operands in further roles.

use smallvec::{SmallVec, smallvec};

use crate::facts::OpView;

/// What a consumer wants a value as: computed data, or a spelling that the consumer absorbs (an address, a mask, the
/// inside of a fused pattern). Each machine kind numbers its own, below [`Role::LIMIT`]; a scalar is always data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Role(pub u16);

impl Role {
    pub const DATA: Role = Role(0);
    /// A set of roles fits in one word.
    pub const LIMIT: u16 = 64;
}

#[derive(Clone, Debug)]
pub struct Cover {
    /// For one execution, without the operands. Finite and not negative.
    pub cycles: f64,
    /// The role of each operand.
    pub operands: SmallVec<[Role; 4]>,
    /// Why tilesat must not introduce this form and should remove it if it can: the target lacks the op, fails to
    /// compile it, or silently changes its meaning.
    pub forbidden: Option<&'static str>,
    /// Whether the forbidden form compiles. An input that has it is then still legal.
    pub is_hazard: bool,
    pub access: Option<Access>,
    /// The local memory that its results take while they live.
    pub local_bytes: u64,
    /// An operand that it computes its result over, and the cycles of the copy that is made if that is still needed.
    pub overwrites: Option<(usize, f64)>,
}

/// How a load, store or atomic reaches global memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Scalar,
    /// As one transfer with a base and strides.
    Structured,
    /// Element by element.
    Unstructured,
}

impl Cover {
    pub fn new(cycles: f64, operands: &[Role]) -> Self {
        Self {
            cycles,
            operands: SmallVec::from_slice(operands),
            forbidden: None,
            is_hazard: false,
            access: None,
            local_bytes: 0,
            overwrites: None,
        }
    }

    /// A cover that takes all of `view`'s operands as data.
    pub fn of_data(cycles: f64, view: &OpView) -> Self {
        Self { operands: smallvec![Role::DATA; view.operands.len()], ..Self::new(cycles, &[]) }
    }
}

/// The covers of one op in one role, in the order in which the target's compiler tries them: plain IR gets the first
/// whose operands can be had in their roles. As [`Role::DATA`], the last one takes every operand in a role that every
/// value has. In another role there may be none.
pub type Covers = SmallVec<[Cover; 2]>;
