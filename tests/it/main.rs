//! The integration tests. They are one binary because linking many is slow.

mod batch;
mod common;
mod reader;
mod opt;
