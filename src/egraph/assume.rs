//! What follows from a condition that is known to hold: of `llvm.intr.assume`, or behind a guard.

use smallvec::SmallVec;

use super::{Graph, Id, Symbol};
use crate::facts::{self, Interval};
use crate::ir::{Elem, IntPredicate, OpKind};

/// How far below a condition its consequences are followed.
const MOST_DEPTH: usize = 12;

/// No backend moves more than 16 elements at once.
const MOST_USEFUL_ZEROS: u8 = 4;

/// Two signed scalars of which the first is at least `gap` below the second, wherever both are available.
#[derive(Clone, Copy, Debug)]
pub struct Order {
    pub less: Id,
    pub greater: Id,
    pub gap: i64,
}

impl Graph {
    /// Takes every element of `condition` to be true, wherever it is available.
    pub fn assume(&mut self, condition: Id) {
        self.assume_true(self.resolve(condition), MOST_DEPTH);
    }

    /// Whether `user` is reached wherever its `operand` is available. Only then does what is known of the one say
    /// anything of the other: `i + 3 < n` in a loop gives no bound for `n`, since the loop may make no trip.
    fn is_bound_to(&self, operand: Id, user: Id) -> bool {
        let anchor = |class: Id| self.points[self[class].scope.point].anchor;
        anchor(operand) == anchor(user)
    }

    fn assume_true(&mut self, condition: Id, depth: usize) {
        let ops: SmallVec<[_; 2]> = self.ops(condition).filter(|_| depth > 0).collect();
        for (node, kind, operands) in ops {
            match (kind, &operands[..], IntPredicate::of(&self.operator(node).attrs)) {
                (OpKind::Andi | OpKind::Splat, parts, _) => {
                    for &part in parts {
                        if self.is_bound_to(part, condition) {
                            self.assume_true(part, depth - 1);
                        }
                    }
                }
                (OpKind::Cmpi, &[a, b], Some(predicate)) => self.assume_compared(condition, predicate, a, b),
                _ => {}
            }
        }
        self.confine(condition, Interval::point(-1), 0);
    }

    fn assume_compared(&mut self, comparison: Id, predicate: IntPredicate, a: Id, b: Id) {
        use IntPredicate::*;
        let (less, greater) = if matches!(predicate, Sgt | Sge | Ugt | Uge) { (b, a) } else { (a, b) };
        let (low, high) = (self[less].facts.range, self[greater].facts.range);
        let gap = i64::from(matches!(predicate, Slt | Sgt | Ult | Ugt));
        let bounds = match predicate {
            Eq => [(a, high), (b, low)],
            Ne => return,
            // Below a number that is not negative, the unsigned order is the signed one.
            Ult | Ule | Ugt | Uge if high.lo < 0 => return,
            _ => {
                let lo = if matches!(predicate, Slt | Sle | Sgt | Sge) { low.lo } else { low.lo.max(0) };
                let is_sure = self.is_bound_to(less, comparison) || self.is_bound_to(greater, comparison);
                if is_sure && self.ty(less).is_scalar() && low.lo < low.hi && high.lo < high.hi {
                    self.orders.push(Order { less, greater, gap });
                }
                let below = Interval { lo, hi: high.hi.saturating_sub(gap) };
                [(less, below), (greater, Interval { lo: lo.saturating_add(gap), hi: high.hi })]
            }
        };
        for (side, range) in bounds {
            if self.is_bound_to(side, comparison) {
                self.confine(side, range, MOST_DEPTH);
                if predicate == Eq {
                    self.assume_divisible(side);
                }
            }
        }
    }

    /// If `remainder` is a remainder that is known to be zero, its dividend is a multiple of its divisor.
    fn assume_divisible(&mut self, remainder: Id) {
        let zeros = |(_, kind, operands): (Id, OpKind, SmallVec<[Id; 4]>)| {
            let divisor = self[*operands.get(1)?].facts.int()?;
            match kind {
                OpKind::Remsi | OpKind::Remui if divisor != 0 => Some((operands[0], divisor.trailing_zeros())),
                OpKind::Andi => Some((operands[0], divisor.trailing_ones())),
                _ => None,
            }
        };
        let found = self.ops(remainder).find_map(zeros).filter(|_| self[remainder].facts.int() == Some(0));
        if let Some((dividend, zeros)) = found.filter(|&(dividend, _)| self.is_bound_to(dividend, remainder)) {
            // The low bits of a number are those of the wider one that it was cut from.
            let wider = self.ops(dividend).filter(|op| op.1 == OpKind::Trunci).map(|op| op.2[0]);
            let wider = wider.filter(|&wider| self.is_bound_to(wider, dividend));
            for class in wider.chain([dividend]).collect::<SmallVec<[Id; 2]>>() {
                self.refine(class, |facts| facts.trailing_zeros = zeros as u8);
            }
        }
    }

    /// The power of two that divides a scalar, if only a guard knows that, and not `node` itself.
    pub fn assumed_alignment(&self, node: Id) -> Option<u8> {
        let (facts, operator) = (&self[node].facts, self.operator(node));
        (self.has_equations && operator.ty.is_scalar() && facts.constant.is_none()).then_some(())?;
        let plain = match operator.symbol {
            Symbol::Op(_) => self.with_view(operator, &self.node(node).children, facts::transfer)?.trailing_zeros,
            _ => self.parameters.get(&node)?.trailing_zeros() as u8,
        };
        Some(facts.trailing_zeros.min(MOST_USEFUL_ZEROS))
            .filter(|&zeros| zeros > plain && operator.ty.elem().is_some_and(Elem::is_int))
    }

    /// Takes every element of an integer to be in `range`, wherever it is available.
    pub fn assume_in(&mut self, class: Id, range: Interval) {
        self.confine(class, range, MOST_DEPTH);
    }

    /// Narrows the range of a class, and of each operand that has just the same numbers in it.
    fn confine(&mut self, class: Id, range: Interval, depth: usize) {
        self.refine(class, |facts| facts.range = range);
        let holds_same_numbers = |(_, kind, operands): (Id, OpKind, SmallVec<[Id; 4]>)| {
            use OpKind::*;
            let source = *operands.first()?;
            let fits = || self.ty(class).elem().is_some_and(|elem| self[source].facts.range.fits(elem));
            (matches!(kind, Extsi | Splat | Broadcast | ExpandDims) || kind == Trunci && fits()).then_some(source)
        };
        let sources: SmallVec<[Id; 2]> = self.ops(class).filter(|_| depth > 0).filter_map(holds_same_numbers).collect();
        for source in sources {
            if self.is_bound_to(source, class) && !self[source].facts.range.within(range.lo, range.hi) {
                self.confine(source, range, depth - 1);
            }
        }
    }
}
