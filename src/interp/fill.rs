//! Reproducible random contents for buffers.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::ir::Elem;

/// SplitMix64. Its output for a seed never changes, so neither do generated inputs.
#[derive(Clone, Debug)]
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// From `lo` up to, but not including, `hi`.
    pub fn between(&mut self, lo: i64, hi: i64) -> i64 {
        lo.wrapping_add(((u128::from(self.bits()) * u128::from(hi.max(lo).abs_diff(lo))) >> 64) as i64)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.between(0, limit as i64) as usize
    }

    /// `None` if there are no choices.
    pub fn choose<'a, T>(&mut self, choices: &'a [T]) -> Option<&'a T> {
        choices.get(self.below(choices.len()))
    }

    pub fn one_in(&mut self, times: i64) -> bool {
        self.between(0, times) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.between(0, choices.len() as i64) as usize]
    }

    fn fraction(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }
}

/// The `fill` of a buffer in a launch file.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Distribution {
    Zeros,
    Normal,
    Uniform {
        lo: f64,
        hi: f64,
    },
    Randint {
        lo: i64,
        hi: i64,
    },
    /// Ordinary values, and among them one in so many from the edges of its type.
    Edges {
        one_in: i64,
    },
}

impl Distribution {
    pub fn sample(self, elem: Elem, random: &mut Random) -> u64 {
        let of_float = |value: f64| match elem {
            Elem::Float(float) => float.from_f64(value),
            _ => elem.wrap(value as i64),
        };
        match self {
            Self::Zeros => 0,
            // The sum of four fractions is near enough, and much quicker than logarithms.
            Self::Normal => {
                let bits = random.bits();
                let sum: u64 = [0, 16, 32, 48].iter().map(|shift| (bits >> shift) & 0xffff).sum();
                of_float((sum as f64 / 65536.0 - 2.0) * 3f64.sqrt())
            }
            Self::Uniform { lo, hi } => of_float(lo + (hi - lo) * random.fraction()),
            Self::Randint { lo, hi } if elem.is_float() => of_float(random.between(lo, hi) as f64),
            Self::Randint { lo, hi } => elem.wrap(random.between(lo, hi)),
            Self::Edges { one_in } if random.one_in(one_in) => edge(elem, random),
            Self::Edges { .. } if elem.is_float() => Self::Normal.sample(elem, random),
            Self::Edges { .. } => elem.wrap(random.between(-20, 21)),
        }
    }
}

fn edge(elem: Elem, random: &mut Random) -> u64 {
    if let Elem::Float(float) = elem {
        let (least, largest) = (float.to_f64(1), float.largest());
        let size = random.pick(&[0.0, 0.0, 0.0, 1.0, 0.5, 2.0, f64::INFINITY, f64::NAN, least, largest]);
        return float.from_f64(if random.one_in(2) { size } else { -size });
    }
    let (least, power) = (-1 << (elem.bits() - 1), 1i64 << random.between(0, elem.bits().into()));
    let anything = random.bits() as i64;
    elem.wrap(random.pick(&[
        0,
        1,
        -1,
        least,
        !least,
        power,
        power.wrapping_sub(1),
        power.wrapping_neg(),
        anything,
        anything,
    ]))
}

/// An endless row of elements, each of which depends only on the seed and its place.
#[derive(Clone, Copy, Debug)]
pub struct Fill {
    pub distribution: Distribution,
    pub seed: u64,
}

impl Fill {
    /// Appends whole elements until there are `length` bytes or more.
    pub fn extend(&self, bytes: &mut Vec<u8>, elem: Elem, length: usize) {
        self.append(bytes, elem, bytes.len()..length);
    }

    /// Appends the elements that start at these offsets of the row, in bytes.
    pub fn append(&self, bytes: &mut Vec<u8>, elem: Elem, offsets: Range<usize>) {
        for offset in offsets.step_by(elem.bytes() as usize) {
            let mut random = Random::new(self.seed ^ (offset as u64).wrapping_mul(0xd134_2543_de82_ef95));
            let bits = self.distribution.sample(elem, &mut random);
            bytes.extend_from_slice(&bits.to_le_bytes()[..elem.bytes() as usize]);
        }
    }
}
