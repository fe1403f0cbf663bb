//! The few changes to a function's skeleton, which rules on values cannot make.

pub mod dead;
pub mod version;
