//! The integration tests. They are one binary because linking many is slow.

mod batch;
mod common;
mod opt;
mod rankings;
mod reader;
mod staging;
mod verify;
