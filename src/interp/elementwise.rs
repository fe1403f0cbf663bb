//! Elementwise ops: their scalar meaning, and how far an unspecified operand spreads.

use smallvec::SmallVec;

use super::machine::Machine;
use super::memory::is_nan;
use super::value::same_shapes;
use super::{Datum, Lane, Step, undefined, unsupported};
use crate::ir::scalar::{Fault, Operation};
use crate::ir::{Attr, Attrs, Elem, Op, OpKind};

#[derive(Clone, Copy)]
pub struct Elementwise {
    operation: Operation,
    kind: OpKind,
    result: Elem,
    /// The operand whose bits show in the result even if it is a NaN, and its type.
    exposed: Option<(usize, Elem)>,
    /// What it gives where it has no value, as when it breaks the promise of a flag.
    poison: Lane,
}

impl Elementwise {
    pub fn new(kind: OpKind, attrs: &Attrs, operands: &[Elem], result: Elem) -> Step<Self> {
        match Operation::new(kind, attrs, operands, result) {
            Ok(operation) => Ok(Self { operation, kind, result, exposed: None, poison: Lane::UNSPECIFIED }),
            Err(_) => {
                let name = attrs.str("symbol").unwrap_or(kind.name());
                let types: Vec<_> = operands.iter().map(Elem::to_string).collect();
                unsupported(format_args!("`{name}` from ({}) to {result}", types.join(", ")))
            }
        }
    }

    /// A binary op whose operands have the result's type.
    pub fn binary(kind: OpKind, elem: Elem) -> Step<Self> {
        Self::new(kind, &Attrs::default(), &[elem; 2], elem)
    }

    pub fn of_two(&self, a: Lane, b: Lane) -> Step<Lane> {
        self.apply([a, b, Lane::known(0)])
    }

    /// Index arithmetic is full of splats and broadcasts, so operands that repeat are not computed on again.
    fn map(&self, like: &Datum, operands: impl Fn(usize) -> [Lane; 3]) -> Step<Datum> {
        let mut last = None;
        like.map_indices(|at| match (operands(at), last) {
            (operands, Some((same, result))) if operands == same => Ok(result),
            (operands, _) => self.apply(operands).inspect(|&result| last = Some((operands, result))),
        })
    }

    #[inline(always)]
    fn apply(&self, operands @ [a, b, c]: [Lane; 3]) -> Step<Lane> {
        let is_hidden = self.exposed.is_some_and(|(at, elem)| is_nan(elem, operands[at].bits));
        match self.operation.apply([a.bits, b.bits, c.bits]) {
            Ok(bits) if a.unspecified | b.unspecified | c.unspecified => {
                Ok(Lane { bits, unspecified: !self.is_settled(operands) })
            }
            Ok(bits) => Ok(Lane { bits, unspecified: is_hidden }),
            Err(Fault::Undefined(why)) if !b.unspecified => undefined(why),
            Err(Fault::Unsupported) => unsupported(format_args!("`{}`", self.kind.name())),
            Err(Fault::Undefined(_)) => Ok(Lane::UNSPECIFIED),
            Err(_) => Ok(self.poison),
        }
    }

    /// Whether the specified operands alone decide the result.
    fn is_settled(&self, [a, b, c]: [Lane; 3]) -> bool {
        let either_is = |bits| a == Lane::known(bits) || b == Lane::known(bits);
        match self.kind {
            OpKind::Select if a.unspecified => b == c && !b.unspecified,
            OpKind::Select => !(if a.bits == 0 { c } else { b }).unspecified,
            OpKind::Andi | OpKind::Muli | OpKind::Minui => either_is(0),
            OpKind::Ori | OpKind::Maxui => either_is(self.result.wrap(-1)),
            _ => false,
        }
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
        operation.exposed = exposed.filter(|_| self.settings.hides_nan_bits).and_then(|at| Some((at, *elems.get(at)?)));
        operation.poison = self.unspecified(operation.result, result.index());
        self.operations[result.index()] = Some(operation);
        Ok(operation)
    }

    pub fn elementwise(&mut self, op: &Op, operands: &[Datum]) -> Step<Datum> {
        let operation = self.operation(op)?;
        if op.kind.is_partial() && operands[1].lanes().iter().any(|lane| lane.unspecified) {
            self.note_hazard(op, "its second operand is unspecified");
        }
        const ABSENT: Lane = Lane::known(0);
        let has_scalar_condition = op.kind == OpKind::Select && operands[0].shape().is_empty();
        same_shapes(&operands[usize::from(has_scalar_condition)..])?;
        let lanes = |at: usize| operands.get(at).map_or(&[][..], Datum::lanes);
        let (a, b, c) = (lanes(0), lanes(1), lanes(2));
        match operands {
            [_, like, _] if has_scalar_condition => operation.map(like, |at| [a[0], b[at], c[at]]),
            [like] => operation.map(like, |at| [a[at], ABSENT, ABSENT]),
            [like, _] => operation.map(like, |at| [a[at], b[at], ABSENT]),
            _ => operation.map(&operands[0], |at| [a[at], b[at], c[at]]),
        }
    }
}
