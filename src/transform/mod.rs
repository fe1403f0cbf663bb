//! The few changes to a function's skeleton, which rules on values cannot make.

pub mod barriers;
pub mod buffers;
pub mod dead;
pub mod shifts;
pub mod staging;
pub mod twins;
pub mod version;
