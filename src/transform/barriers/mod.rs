//! The barriers that the threads of a program need, found on plain IR.
//!
//! Triton spreads the lanes of a tile over threads. Two accesses to one address, one of them a write, are in order if
//! they use the same lane of tiles of one shape, since one thread then makes both. Otherwise they need a barrier between
//! them. [`review`] says which barriers may go, and [`restore_order`] adds those that a rewrite has made necessary.

mod flow;
mod footprint;
mod lanes;
mod restore;
mod review;
mod samples;
#[cfg(test)]
mod tests;

pub use restore::{keeps_order, restore_order};
pub use review::{candidates, review};
