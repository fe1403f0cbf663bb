//! The facts themselves, and how two sets of facts about one value combine.

use std::sync::Arc;

use super::Spread;
use crate::ir::{Elem, Type};

/// Signed bounds, both included. A true `i1` is -1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub lo: i64,
    pub hi: i64,
}

impl Interval {
    /// Every value of an integer type.
    pub fn of_type(elem: Elem) -> Self {
        let unused = 64 - elem.bits();
        Self { lo: i64::MIN >> unused, hi: i64::MAX >> unused }
    }

    pub fn point(value: i64) -> Self {
        Self { lo: value, hi: value }
    }

    pub fn within(self, lo: i64, hi: i64) -> bool {
        lo <= self.lo && self.hi <= hi
    }

    pub fn contains(self, value: i64) -> bool {
        self.lo <= value && value <= self.hi
    }

    pub fn fits(self, elem: Elem) -> bool {
        let all = Self::of_type(elem);
        self.within(all.lo, all.hi)
    }

    pub fn hull(self, other: Self) -> Self {
        Self { lo: self.lo.min(other.lo), hi: self.hi.max(other.hi) }
    }
}

bitflags::bitflags! {
    /// What no element of a float is.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct FloatFacts: u8 {
        const NEVER_NAN = 1;
        const NEVER_INFINITE = 1 << 1;
        const NEVER_NEGATIVE_ZERO = 1 << 2;
        /// Nothing below zero; a NaN or a negative zero may still occur.
        const NEVER_NEGATIVE = 1 << 3;
        const NEVER_ZERO = 1 << 4;
    }
}

/// How a value changes from one element to the next along an axis; for pointers, counted in pointees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// By this much, in the wrapping arithmetic of its type. `Exact(0)` says that it does not change, for any type.
    Exact(i64),
    /// By this much, unless something wrapped before it was widened. Good for prices, not for equalities.
    Nominal(i64),
    /// Nominally by one amount throughout, which is known only at run time.
    Runtime,
    Irregular,
}

impl Step {
    pub const UNIFORM: Step = Step::Exact(0);

    pub fn nominal(self) -> Option<i64> {
        match self {
            Self::Exact(step) | Self::Nominal(step) => Some(step),
            _ => None,
        }
    }

    fn precision(self) -> u8 {
        match self {
            Self::Exact(_) => 3,
            Self::Nominal(_) => 2,
            Self::Runtime => 1,
            Self::Irregular => 0,
        }
    }
}

/// How a tile of pointers was rearranged, which decides the threads that its lanes go to. Good only for prices.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rearranged {
    Transposed,
    /// Reshaped to one axis, from a tile with this type and these facts.
    Flattened(Arc<(Type, Facts)>),
}

/// What holds of every element of a value, wherever the value is computed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Facts {
    /// The bits of every element.
    pub constant: Option<u64>,
    /// Of an integer.
    pub range: Interval,
    /// An integer is a multiple of two to this power.
    pub trailing_zeros: u8,
    /// The same, of its first element only.
    pub first_trailing_zeros: u8,
    pub float: FloatFacts,
    /// A float is a whole number, and its magnitude is at most two to this power.
    pub whole: Option<u8>,
    /// How far a pointer lies from the parameter that it was made from, in pointees. Good for prices, not for equalities.
    pub offset: Option<Interval>,
    /// Whether an element may be poison. The other facts speak only of the elements that are not.
    pub may_be_poison: bool,
    /// Whether no element is unspecified, as a masked-off lane is. It says nothing of poison.
    pub is_specified: bool,
    /// One for each axis. An axis of size one is uniform.
    pub steps: smallvec::SmallVec<[Step; 2]>,
    /// Of the first axes, where their steps are irregular. Read through [`Facts::spread`].
    pub(super) spreads: [Spread; Spread::AXES],
    pub rearranged: Option<Rearranged>,
}

impl Facts {
    /// No more than its type says.
    pub fn unknown(ty: &Type) -> Self {
        let mut steps = smallvec::SmallVec::new();
        ty.shape().iter().for_each(|&size| steps.push(if size == 1 { Step::UNIFORM } else { Step::Irregular }));
        Self {
            constant: None,
            range: Interval::of_type(ty.elem().unwrap_or(Elem::I64)),
            trailing_zeros: 0,
            first_trailing_zeros: 0,
            float: FloatFacts::empty(),
            whole: None,
            offset: None,
            may_be_poison: false,
            is_specified: false,
            steps,
            spreads: [Spread::FAR; Spread::AXES],
            rearranged: None,
        }
    }

    /// Whether all its elements are equal, as in a scalar.
    pub fn is_uniform(&self) -> bool {
        self.steps.iter().all(|&step| step == Step::UNIFORM)
    }

    /// Whether it is sure to be neither unspecified nor poison, so that a branch may depend on it.
    pub fn is_definite(&self) -> bool {
        self.is_specified && !self.may_be_poison
    }

    /// The value of a constant integer.
    pub fn int(&self) -> Option<i64> {
        (self.range.lo == self.range.hi).then_some(self.range.lo)
    }

    /// Everything that either says of one and the same value.
    pub fn meet(&self, other: &Self) -> Self {
        let range = Interval { lo: self.range.lo.max(other.range.lo), hi: self.range.hi.min(other.range.hi) };
        let step = |(&a, &b): (&Step, &Step)| if b.precision() > a.precision() { b } else { a };
        Self {
            constant: self.constant.or(other.constant),
            // Bounds can contradict each other in code that never runs.
            range: if range.lo <= range.hi { range } else { self.range },
            trailing_zeros: self.trailing_zeros.max(other.trailing_zeros),
            first_trailing_zeros: self.first_trailing_zeros.max(other.first_trailing_zeros),
            float: self.float | other.float,
            whole: self.whole.into_iter().chain(other.whole).min(),
            offset: self.offset.into_iter().chain(other.offset).min_by_key(|it| it.hi.abs_diff(it.lo)),
            // A value that may be poison does not stop being so because something cleaner can replace it.
            may_be_poison: self.may_be_poison || other.may_be_poison,
            is_specified: self.is_specified || other.is_specified,
            steps: self.steps.iter().zip(&other.steps).map(step).collect(),
            spreads: self.spreads,
            rearranged: self.rearranged.clone(),
        }
    }
}
