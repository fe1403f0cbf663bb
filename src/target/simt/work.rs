//! What one op lowers to. Prices and listings are both read from it, so they cannot disagree.

use std::ops::Add;

use smallvec::{SmallVec, smallvec};

#[derive(Clone, Copy)]
struct Item {
    instruction: &'static str,
    count: f64,
    cycles: f64,
}

#[derive(Clone, Default)]
pub struct Work(SmallVec<[Item; 4]>);

impl Work {
    /// `count` instructions of `each` cycles.
    pub fn of(instruction: &'static str, count: f64, each: f64) -> Self {
        Self::taking(instruction, count, count * each)
    }

    /// `count` instructions that take `cycles` together.
    pub fn taking(instruction: &'static str, count: f64, cycles: f64) -> Self {
        Self(smallvec![Item { instruction, count, cycles }])
    }

    pub fn cycles(&self) -> f64 {
        self.0.iter().fold(0.0, |cycles, item| cycles + item.cycles)
    }

    pub fn instructions(&self) -> impl Iterator<Item = (&'static str, u64)> {
        self.0.iter().map(|item| (item.instruction, item.count.ceil() as u64))
    }
}

impl Add for Work {
    type Output = Self;

    fn add(mut self, more: Self) -> Self {
        self.0.extend(more.0);
        self
    }
}
