//! Changes to plain IR that are no rewrites: clearing up, and taking a function apart and putting it together.

pub mod barriers;
pub mod buffers;
pub mod dead;
pub mod duplicates;
pub mod outline;
pub mod staging;
pub mod versions;
