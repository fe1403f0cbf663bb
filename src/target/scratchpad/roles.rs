//! What a scratchpad machine's compiler can read a tensor as, without computing it.

use crate::target::Role;

/// One value in every lane, written as a splat or a constant.
pub const SPLAT: Role = Role(1);
/// A splat, perhaps sign-extended: what a mask compares with.
pub const BOUND: Role = Role(2);
/// One value in every lane, which a vector command can take as its scalar operand.
pub const SCALAR: Role = Role(3);
/// Sums and products of splats: what an address may be multiplied by.
pub const FACTOR: Role = Role(4);
/// Integers with one stride for each axis.
pub const OFFSET: Role = Role(5);
/// An offset that adds nothing along the first axis, not even a scalar.
pub const ROW_OFFSET: Role = Role(6);
/// An offset with a remainder along one axis.
pub const WRAPPED_OFFSET: Role = Role(7);
/// Pointers with one stride for each axis that come straight from `tt.addptr` or a loop: what a DMA takes.
pub const ADDRESS: Role = Role(8);
/// Pointers with one stride for each axis that come from a shape op. They must still go through `tt.addptr`.
pub const BASE: Role = Role(9);
pub const WRAPPED_ADDRESS: Role = Role(10);
pub const WRAPPED_BASE: Role = Role(11);
/// A range plus scalars.
pub const RAMP: Role = Role(12);
/// True on a prefix of each axis, which shortens a DMA.
pub const MASK: Role = Role(13);
/// 64-bit integers that were computed as floats, and are not converted back.
pub const WIDE: Role = Role(14);
/// Narrower integers that were just converted from floats.
pub const TRUNCATED: Role = Role(15);
/// A slice that stays where it is, in rows that lie apart.
pub const VIEW: Role = Role(16);
/// The same, with elements that lie apart.
pub const SPARSE_VIEW: Role = Role(17);
/// A mask whose prefixes are known at compile time.
pub const FIXED_MASK: Role = Role(18);
/// A mask that shortens a DMA, but with parts that the compiler drops.
pub const LEAKY_MASK: Role = Role(19);
/// A mask that would shorten an atomic. It is not among the addressing roles, so rules offer to compute it instead.
pub const FATAL_MASK: Role = Role(20);
/// An offset that is no product by -1. The compiler turns a sum with such a product into a difference before it looks.
pub const ADDEND: Role = Role(21);
/// The inner ops of fused patterns are numbered from here.
pub const FIRST_FUSED: Role = Role(22);

pub const ADDRESSING: [Role; 14] = [
    BOUND,
    FACTOR,
    OFFSET,
    ADDEND,
    ROW_OFFSET,
    WRAPPED_OFFSET,
    ADDRESS,
    BASE,
    WRAPPED_ADDRESS,
    WRAPPED_BASE,
    RAMP,
    MASK,
    FIXED_MASK,
    LEAKY_MASK,
];

pub fn name(role: Role) -> &'static str {
    match role {
        SPLAT | BOUND | SCALAR | FACTOR => "scalar",
        OFFSET | ADDEND | ROW_OFFSET | ADDRESS | BASE => "address",
        WRAPPED_OFFSET | WRAPPED_ADDRESS | WRAPPED_BASE => "wrapped address",
        RAMP | MASK | FIXED_MASK | LEAKY_MASK | FATAL_MASK => "mask",
        WIDE | TRUNCATED => "float",
        VIEW | SPARSE_VIEW => "view",
        _ => "data",
    }
}
