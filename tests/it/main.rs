//! The integration tests. They are one binary because linking many is slow.

mod common;
mod opt;
