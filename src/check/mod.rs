//! Evidence that tilesat is right: kernel equivalence, rule proofs and random kernels.

mod equivalence;
mod inputs;

pub use equivalence::{Criteria, Side, Verdict, verify};
