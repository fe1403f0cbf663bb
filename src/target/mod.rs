//! Targets: what a chip's compiler accepts, and what it makes of each op.

mod cover;

pub use cover::{Cover, Covers, Role};
