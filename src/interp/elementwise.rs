//! Elementwise ops: their scalar meaning, and how far doubts about an operand spread.

use smallvec::SmallVec;

use super::machine::Machine;
use super::memory::is_nan;
use super::value::{is_zero, same_shapes};
use super::{Datum, Lane, Step, Taint, Tolerance, undefined, unsupported};
use crate::ir::scalar::{Fault, Operation};
use crate::ir::{Attr, Attrs, Elem, FastMath, Op, OpKind};

#[derive(Clone, Copy)]
pub struct Elementwise {
    pub(super) operation: Operation,
    pub(super) kind: OpKind,
    pub(super) operands: [Elem; 3],
    pub(super) result: Elem,
    /// The operand whose bits show in the result even if it is a NaN.
    pub(super) exposed: Option<usize>,
    /// What its own fast-math flags allow.
    pub(super) freedom: Taint,
    /// Whether its first two operands are one value.
    pub(super) has_equal_operands: bool,
    /// Whether a broken promise gives poison, and not a merely unspecified value.
    makes_poison: bool,
    /// Whether it runs in the kernel that another is held to.
    pub(super) is_reference: bool,
    /// Its number as a function, if the same operands are taken to give the same unspecified result again.
    pub(super) function: Option<u32>,
}

impl Elementwise {
    pub fn new(kind: OpKind, attrs: &Attrs, operands: &[Elem], result: Elem) -> Step<Self> {
        let Ok(operation) = Operation::new(kind, attrs, operands, result) else {
            let name = attrs.str("symbol").unwrap_or(kind.name());
            let types: Vec<_> = operands.iter().map(Elem::to_string).collect();
            return unsupported(format_args!("`{name}` from ({}) to {result}", types.join(", ")));
        };
        let operands = std::array::from_fn(|at| operands.get(at).copied().unwrap_or(Elem::I1));
        Ok(Self {
            operation,
            kind,
            operands,
            result,
            exposed: None,
            freedom: Taint::empty(),
            has_equal_operands: false,
            makes_poison: true,
            is_reference: false,
            function: None,
        })
    }

    /// A binary op whose operands have the result's type.
    pub fn binary(kind: OpKind, elem: Elem) -> Step<Self> {
        Self::new(kind, &Attrs::default(), &[elem; 2], elem)
    }

    pub fn of_two(&self, a: Lane, b: Lane) -> Step<Lane> {
        self.apply([a, b, Lane::known(0)])
    }

    #[inline(always)]
    fn apply(&self, operands @ [a, b, c]: [Lane; 3]) -> Step<Lane> {
        let is_plain = a.is_plain() & b.is_plain() & c.is_plain() & self.freedom.is_empty() & self.exposed.is_none();
        match self.operation.apply([a.bits, b.bits, c.bits]) {
            Ok(bits) if is_plain => Ok(Lane::known(bits)),
            outcome => self.in_doubt(operands, outcome),
        }
    }

    fn in_doubt(&self, operands @ [a, b, c]: [Lane; 3], outcome: Result<u64, Fault>) -> Step<Lane> {
        if let Some(result) = self.by_cases(operands) {
            return Ok(result);
        }
        if self.kind == OpKind::Select {
            let (chosen, is_moot) = (if a.bits == 0 { c } else { b }, b == c && !a.taint.contains(Taint::POISON));
            return Ok(if is_moot { chosen } else { chosen.depending_on(a) });
        }
        let taint = (a.taint | b.taint | c.taint | self.freedom) - Taint::EITHER_ZERO;
        let is_open = a.unspecified | b.unspecified | c.unspecified;
        match outcome {
            Ok(bits) => {
                let is_hidden = self.exposed.is_some_and(|at| is_nan(self.operands[at], operands[at].bits));
                let unspecified = taint.contains(Taint::POISON) || is_open && !self.is_settled(operands) || is_hidden;
                let result = self.with_bound(operands, Lane { unspecified, taint, ..Lane::known(bits) });
                Ok(self.with_either_zero(operands, result).settled(self.result))
            }
            Err(Fault::Undefined(why)) if !b.unspecified => undefined(why),
            Err(Fault::Unsupported) => unsupported(format_args!("`{}`", self.kind.name())),
            // An unspecified operand may well have the bits that stand in for it.
            Err(Fault::Poison) if self.makes_poison => Ok(Lane::POISON),
            Err(_) => Ok(Lane { taint, ..Lane::UNSPECIFIED }),
        }
    }

    /// Whether the result is the same whatever the unspecified operands are.
    fn is_settled(&self, [a, b, _]: [Lane; 3]) -> bool {
        let either = |test: &dyn Fn(u64) -> bool| [a, b].iter().any(|lane| !lane.unspecified && test(lane.bits));
        let are_equal = self.has_equal_operands || !self.is_reference && a == b && a.is_numbered();
        let is_whole = || !self.is_reference && a.signed_bound(self.operands[0]).is_some();
        match self.kind {
            OpKind::Subf | OpKind::Cmpf if are_equal && is_whole() => true,
            OpKind::Subi | OpKind::Xori => are_equal,
            OpKind::Cmpi => are_equal || self.is_decided([a, b]),
            OpKind::Andi | OpKind::Muli => either(&|bits| bits == 0),
            // The reference must not count on it, as a remainder may be rewritten into products.
            OpKind::Remsi | OpKind::Remui if !self.is_reference && !b.unspecified => {
                b.bits == 1 || self.kind == OpKind::Remsi && b.bits == self.result.wrap(-1)
            }
            OpKind::Ori => either(&|bits| bits == self.result.wrap(-1)),
            OpKind::Minsi | OpKind::Maxsi | OpKind::Minui | OpKind::Maxui => self.is_decided([a, b]),
            OpKind::Cmpf | OpKind::Maxnumf | OpKind::Minnumf => self.is_decided([a, b]),
            OpKind::Maximumf | OpKind::Minimumf => either(&|bits| is_nan(self.result, bits)) || self.is_decided([a, b]),
            OpKind::Addf | OpKind::Subf | OpKind::Mulf | OpKind::Divf => either(&|bits| is_nan(self.result, bits)),
            _ => false,
        }
    }

    /// Tries the other sign of each zero that may have either. In `1 / zero`, that changes more than a zero's sign.
    fn with_either_zero(&self, operands: [Lane; 3], mut result: Lane) -> Lane {
        let sign_bits: [u64; 3] = std::array::from_fn(|at| {
            let (elem, lane) = (self.operands[at], operands[at]);
            let is_free = (lane.taint | self.freedom).contains(Taint::EITHER_ZERO) && is_zero(elem, lane.bits);
            u64::from(is_free) << (elem.bits() - 1)
        });
        result.taint |= self.freedom;
        for flips in (1..8).filter(|_| sign_bits != [0; 3]) {
            let flipped =
                std::array::from_fn(|at| operands[at].bits ^ if flips >> at & 1 == 1 { sign_bits[at] } else { 0 });
            let both = |test: fn(Elem, u64) -> bool, other| test(self.result, other) && test(self.result, result.bits);
            match self.operation.apply(flipped) {
                Ok(other) if other == result.bits || both(is_nan, other) => {}
                Ok(other) if both(is_zero, other) => result.taint |= Taint::EITHER_ZERO,
                _ => result = result.unspecified_if(true),
            }
        }
        result
    }
}

impl Machine<'_, '_> {
    /// The meaning of an elementwise op, which is looked up once.
    pub fn operation(&mut self, op: &Op) -> Step<Elementwise> {
        let result = op.results[0];
        if let Some(known) = self.operations[result.index()] {
            return Ok(known);
        }
        let elems: SmallVec<[Elem; 3]> = op.operands.iter().map(|&operand| self.elem(operand)).collect();
        let mut attrs = op.attrs.clone();
        if !self.settings.promises.is_empty() {
            attrs = attrs.with("fastmath", Attr::FastMath(attrs.fast_math() | self.settings.promises));
        }
        let mut operation = Elementwise::new(op.kind, &attrs, &elems, self.elem(result))?;
        let symbol = attrs.str("symbol").unwrap_or_default();
        let exposed = match op.kind {
            OpKind::Bitcast | OpKind::ArithBitcast if elems[0] != operation.result => Some(0),
            _ if op.kind == OpKind::Copysign || symbol.contains("copysign") => Some(1),
            _ => symbol.contains("signbit").then_some(0),
        };
        operation.has_equal_operands = op.operands.get(1) == op.operands.first();
        operation.makes_poison = !self.settings.as_on_gpu;
        if self.settings.is_reference {
            operation.is_reference = true;
            operation.exposed = exposed.filter(|&at| at < elems.len());
            operation.freedom.set(Taint::EITHER_ZERO, attrs.fast_math().contains(FastMath::NSZ));
            operation.freedom.set(Taint::INEXACT, attrs.fast_math().intersects(Tolerance::INEXACT));
        }
        // A right rewrite may spell two equal ops differently, so the reference does not count on their being equal.
        // It counts only on a float converting to the same boolean each time, even if it does not fit.
        let makes_boolean = matches!(op.kind, OpKind::Fptosi | OpKind::Fptoui) && operation.result == Elem::I1;
        let is_pure = op.kind != OpKind::ExternElementwise || attrs.flag("pure");
        if is_pure && (makes_boolean || !self.settings.is_reference) {
            operation.function = Some(self.numbering.function((op.kind, attrs, operation.operands, operation.result)));
        }
        self.operations[result.index()] = Some(operation);
        Ok(operation)
    }

    pub fn elementwise(&mut self, op: &Op, operands: &[Datum]) -> Step<Datum> {
        let operation = self.operation(op)?;
        if op.kind.is_partial() && !op.kind.is_shift() && operands[1].lanes().iter().any(|lane| lane.unspecified) {
            self.note_hazard(op, "its second operand is unspecified");
        }
        // The least integer divided by -1 is undefined.
        let may_overflow =
            |(a, b): (&Lane, &Lane)| a.may_be_least(operation.result) && b.bits == operation.result.wrap(-1);
        if matches!(op.kind, OpKind::Divsi | OpKind::Remsi | OpKind::Ceildivsi | OpKind::Floordivsi)
            && operands[0].lanes().iter().zip(operands[1].lanes()).any(may_overflow)
        {
            self.note_hazard(op, "it divides by -1 what may be the least integer");
        }
        const ABSENT: Lane = Lane::known(0);
        let has_scalar_condition = op.kind == OpKind::Select && operands[0].shape().is_empty();
        same_shapes(&operands[usize::from(has_scalar_condition)..])?;
        let lanes = |at: usize| operands.get(at).map_or(&[][..], Datum::lanes);
        let (a, b, c) = (lanes(0), lanes(1), lanes(2));
        let mut result = match operands {
            [_, like, _] if has_scalar_condition => self.map(&operation, like, |at| [a[0], b[at], c[at]]),
            [like] => self.map(&operation, like, |at| [a[at], ABSENT, ABSENT]),
            [like, _] => self.map(&operation, like, |at| [a[at], b[at], ABSENT]),
            _ => self.map(&operation, &operands[0], |at| [a[at], b[at], c[at]]),
        }?;
        self.numbering.choices(&mut result, operation.result);
        Ok(result)
    }

    /// Index arithmetic is full of splats and broadcasts, so operands that repeat are not computed on again.
    fn map(&mut self, operation: &Elementwise, like: &Datum, operands: impl Fn(usize) -> [Lane; 3]) -> Step<Datum> {
        let mut last = None;
        let mut result = like.map_indices(|at| match (operands(at), last) {
            (operands, Some((same, result))) if operands == same => Ok(result),
            (operands, _) => operation.apply(operands).inspect(|&result| last = Some((operands, result))),
        })?;
        self.numbering.by_operands(operation, operands, &mut result);
        Ok(result)
    }
}
