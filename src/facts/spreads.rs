//! How far apart neighbouring indices or addresses usually are. A guess: good for prices, not for equalities.

use super::{Facts, OpView, Operand, Step};
use crate::ir::{Elem, OpKind};

/// The base-two logarithm of the usual distance between neighbours along an axis.
///
/// Zero is kept for runs of consecutive values that a backend can hope to see, as after a remainder by 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spread(pub i8);

impl Spread {
    /// Most neighbours are equal.
    pub const NONE: Spread = Spread(i8::MIN);
    /// The same, but with jumps at places that are known only at run time.
    const JUMPS: Spread = Spread(i8::MIN + 1);
    /// Of a value that is 0 or 1.
    const FLAG: Spread = Spread(-1);
    pub const CONSECUTIVE: Spread = Spread(0);
    /// Neighbours mostly share a cache line.
    pub const NEAR: Spread = Spread(2);
    /// As for a stride that is known only at run time, or indices that were loaded.
    pub const FAR: Spread = Spread(6);
    /// Spreads are tracked along so many axes.
    pub const AXES: usize = 4;

    /// Whether most neighbours are equal.
    pub fn mostly_repeats(self) -> bool {
        self <= Self::JUMPS
    }

    fn of_step(step: i64) -> Self {
        step.unsigned_abs().checked_ilog2().map_or(Self::NONE, |log| Self(log as i8))
    }

    fn scaled(self, by: i8) -> Self {
        let scaled = self.0.saturating_add(by);
        match self {
            Self::NONE | Self::JUMPS => self,
            _ if scaled < -Self::NEAR.0 => Self::NONE,
            _ => Self(scaled),
        }
    }

    fn plus(self, other: Self) -> Self {
        match (self.max(other), self.min(other)) {
            (Self::CONSECUTIVE, Self::NONE) => Self::CONSECUTIVE,
            (Self::CONSECUTIVE, _) => Self(1),
            (larger, _) => larger,
        }
    }
}

impl Facts {
    pub fn spread(&self, axis: usize) -> Spread {
        match self.steps.get(axis) {
            None => Spread::NONE,
            Some(&(Step::Exact(step) | Step::Nominal(step))) => Spread::of_step(step),
            Some(Step::Runtime) => Spread::FAR,
            Some(Step::Irregular) => self.spreads.get(axis).copied().unwrap_or(Spread::FAR),
        }
    }
}

/// The spread of the result of `view` along an axis on which its step is irregular.
pub fn transfer(view: &OpView, axis: usize) -> Spread {
    use OpKind::*;
    let of = |index: usize| view.operands[index].facts.spread(axis);
    let constant = |index: usize| view.operands[index].facts.int();
    let size = |index: usize| constant(index).map_or(Spread::FAR, Spread::of_step).0;
    let is_flag = |index: usize| {
        let Operand { ty, facts, .. } = view.operands[index];
        ty.elem() == Some(Elem::I1) || facts.range.lo >= 0 && facts.range.hi <= 1
    };
    match view.kind {
        Extui if is_flag(0) => Spread::FLAG,
        Broadcast | Extsi | Extui | Trunci => of(0),
        ExpandDims => {
            let is_after = view.attrs.int("axis").is_some_and(|added| added < axis as i64);
            view.operands[0].facts.spread(axis - usize::from(is_after))
        }
        Trans => match view.attrs.ints("order").and_then(|order| order.get(axis)) {
            Some(&from) => view.operands[0].facts.spread(from as usize),
            None => Spread::FAR,
        },
        Addi | Subi | AddPtr => of(0).plus(of(1)),
        Minsi | Maxsi | Minui | Maxui => of(0).max(of(1)),
        Select => of(1).max(of(2)),
        // Inductor writes a minimum as `a * (a < b) + b * (a >= b)`, which spreads no further than `a` and `b` do.
        Muli if is_flag(0) => of(1).max(of(0).min(Spread::FLAG)),
        Muli if is_flag(1) => of(0).max(of(1).min(Spread::FLAG)),
        Muli => of(0).scaled(size(1)).max(of(1).scaled(size(0))),
        Divsi | Divui if of(0) <= Spread::NEAR && of(1) == Spread::NONE && constant(1).is_none() => Spread::JUMPS,
        // This is how a quotient is taken without a division.
        Mulhiui if of(0).min(of(1)) == Spread::NONE && of(0).max(of(1)) <= Spread::NEAR => Spread::JUMPS,
        Divsi | Divui if of(1) == Spread::NONE => of(0).scaled(size(1).saturating_neg()),
        Remsi | Remui if of(1) == Spread::NONE => {
            let keeps_runs = constant(1).is_none_or(|divisor| divisor % 2 == 0);
            if of(0) == Spread::CONSECUTIVE && !keeps_runs { Spread(1) } else { of(0) }
        }
        _ => Spread::FAR,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_quotient_spreads_alike_by_a_division_and_by_a_high_product() {
        let text = "tt.func @k(%n: i32) {
            %i = tt.make_range {start = 0 : i32, end = 64 : i32} : tensor<64xi32>
            %ns = tt.splat %n : i32 -> tensor<64xi32>
            %divided = arith.divsi %i, %ns : tensor<64xi32>
            %multiplied = tt.mulhiui %i, %ns : tensor<64xi32>
            tt.return
        }";
        let function = crate::mlir::parse(text).unwrap().functions().pop().unwrap();
        let facts = crate::facts::analyze(&function);
        let spreads = [2, 3].map(|at| facts[function.entry().ops[at].results[0].index()].spread(0));
        assert_eq!(spreads, [super::Spread::JUMPS; 2]);
    }
}
