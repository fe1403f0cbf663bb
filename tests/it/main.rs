//! The integration tests. They are one binary because linking many is slow.

mod advise;
mod authoring;
mod batch;
mod common;
mod declared;
mod docs;
mod engine;
mod fit;
mod gate;
mod opt;
mod rankings;
mod reader;
mod rules;
mod staging;
mod targets;
mod threads;
mod verify;
