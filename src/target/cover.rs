//! The terms in which a target prices single ops, for extraction and for whole functions alike.
//!
//! A target's lowering is a tree grammar. A [`Role`] is a nonterminal: what the consumer wants a value as. A [`Cover`]
//! is a production: one way to have an op in a role, at a price, given its operands in further roles.

use smallvec::SmallVec;

/// What a consumer wants a value as: computed data, or a spelling that the consumer absorbs (an address, a mask, the
/// inside of a fused pattern). Each machine kind numbers its own; a scalar is always data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Role(pub u16);

impl Role {
    pub const DATA: Role = Role(0);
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
}

/// Every op has at least one cover as [`Role::DATA`], and may have none in another role.
pub type Covers = SmallVec<[Cover; 2]>;
