//! A guard as scalar code.
//!
//! Every thread runs it, so it has to be short. Each step multiplies and adds 32-bit numbers into an `i64`, where it
//! cannot overflow, and the result is tested to fit before it is a factor again. All those tests are one bitwise or.

use rustc_hash::FxHashMap;

use super::bounds::Bounds;
use super::guard::Guard;
use super::polynomial::{Atom, AtomId, LIMIT, Monomial, Polynomial};
use crate::ir::{Attr, Attrs, Builder, Elem, FloatPredicate, IntPredicate, OpKind, Value};

/// Floats that scale an index are tested to be below this.
const LARGEST_SCALE: f64 = (1 << 20) as f64;

/// Appends the tests of `guard`, and gives the `i1` that says whether all pass.
pub fn emit(guard: &Guard, bounds: &Bounds, builder: &mut Builder) -> Value {
    let mut code = Code {
        bounds,
        builder,
        copies: FxHashMap::default(),
        made: FxHashMap::default(),
        atoms: FxHashMap::default(),
        naturals: Vec::new(),
        tests: Vec::new(),
    };
    let checked = guard.checked.difference(&guard.ones).filter_map(|&value| bounds.get(value)?.magnitude.as_atom());
    checked.for_each(|atom| _ = code.atom(atom));
    code.polynomial(&guard.largest);
    for (less, greater) in &guard.ordered {
        let (less, greater) = (code.polynomial(less), code.polynomial(greater));
        code.tests.push(code.builder.compare(IntPredicate::Slt, less, greater));
    }
    for &argument in &guard.ones {
        let one = code.constant(1, bounds.elem(argument).unwrap_or(Elem::I32));
        code.tests.push(code.builder.compare(IntPredicate::Eq, argument, one));
    }
    code.conjunction()
}

#[derive(PartialEq, Eq, Hash)]
enum Made {
    Constant(i64, Elem),
    Cast(Value),
    Binary(OpKind, Value, Value),
}

struct Code<'a, 'b> {
    bounds: &'a Bounds<'a>,
    builder: &'a mut Builder<'b>,
    /// Of the function's own scalars, which the guard stands ahead of.
    copies: FxHashMap<Value, Value>,
    made: FxHashMap<Made, Value>,
    atoms: FxHashMap<AtomId, Value>,
    /// What must be from zero to the limit.
    naturals: Vec<Value>,
    tests: Vec<Value>,
}

impl Code<'_, '_> {
    fn is_wide(&self, value: Value) -> bool {
        self.builder.values.ty(value).elem() == Some(Elem::I64)
    }

    fn constant(&mut self, value: i64, elem: Elem) -> Value {
        *self.made.entry(Made::Constant(value, elem)).or_insert_with(|| self.builder.int(value, elem.into()))
    }

    fn binary(&mut self, kind: OpKind, a: Value, b: Value) -> Value {
        *self.made.entry(Made::Binary(kind, a, b)).or_insert_with(|| self.builder.binary(kind, a, b))
    }

    fn widened(&mut self, value: Value) -> Value {
        if self.is_wide(value) {
            return value;
        }
        *self.made.entry(Made::Cast(value)).or_insert_with(|| self.builder.cast(OpKind::Extui, value, Elem::I64))
    }

    /// `value` as an `i32`, with the test that it is from zero to the limit.
    fn tested(&mut self, value: Value) -> Value {
        if !self.naturals.contains(&value) {
            self.naturals.push(value);
        }
        self.narrowed(value)
    }

    fn narrowed(&mut self, value: Value) -> Value {
        if !self.is_wide(value) {
            return value;
        }
        *self.made.entry(Made::Cast(value)).or_insert_with(|| self.builder.cast(OpKind::Trunci, value, Elem::I32))
    }

    /// An `i64` that was computed here is tested; an `i32` has been.
    fn settled(&mut self, value: Value) -> Value {
        if self.is_wide(value) { self.tested(value) } else { value }
    }

    /// The value of `polynomial` as an `i32`, with the tests that it fits.
    fn polynomial(&mut self, polynomial: &Polynomial) -> Value {
        let mut sum: Option<Value> = None;
        let mut room = u64::MAX as f64 / 2.0;
        for (monomial, coefficient) in polynomial.terms() {
            let most = match monomial.len() {
                0 => coefficient,
                1 => coefficient * LIMIT,
                _ => LIMIT * LIMIT,
            };
            if most + LIMIT >= room {
                (sum, room) = (sum.map(|sum| self.settled(sum)), u64::MAX as f64 / 2.0);
            }
            room -= most;
            let term = self.term(monomial, coefficient);
            sum = Some(sum.map_or(term, |sum| self.wide_binary(OpKind::Addi, sum, term)));
        }
        match sum {
            Some(sum) => self.settled(sum),
            None => self.constant(0, Elem::I32),
        }
    }

    fn wide_binary(&mut self, kind: OpKind, a: Value, b: Value) -> Value {
        let (a, b) = (self.widened(a), self.widened(b));
        self.binary(kind, a, b)
    }

    fn term(&mut self, monomial: &Monomial, coefficient: f64) -> Value {
        let mut factors: Vec<Value> = monomial.iter().map(|&atom| self.atom(atom)).collect();
        if coefficient != 1.0 || factors.is_empty() {
            factors.push(self.constant(coefficient as i64, Elem::I32));
        }
        factors[1..].iter().fold(factors[0], |product, &factor| {
            let product = self.settled(product);
            self.wide_binary(OpKind::Muli, product, factor)
        })
    }

    fn atom(&mut self, id: AtomId) -> Value {
        if let Some(&known) = self.atoms.get(&id) {
            return known;
        }
        let value = match self.bounds.atoms.get(id) {
            // A program id or a number of programs is never negative.
            &Atom::Input(input) if self.bounds.definitions.op(input).is_some() => self.copy(input),
            &Atom::Input(argument) => self.tested(argument),
            &Atom::Ceiling(float) => self.ceiling(float),
            Atom::Quotient { dividend, divisor } => {
                let (dividend, divisor) = (self.polynomial(dividend), self.polynomial(divisor));
                let one = self.constant(1, Elem::I32);
                let divisor = self.binary(OpKind::Maxui, divisor, one);
                self.binary(OpKind::Divui, dividend, divisor)
            }
        };
        self.atoms.insert(id, value);
        value
    }

    fn ceiling(&mut self, float: Value) -> Value {
        let float = self.copy(float);
        let (ty, builder) = (self.builder.values.ty(float).clone(), &mut *self.builder);
        let (elem, bits) = match ty.elem() {
            Some(Elem::F32) => (Elem::F32, (LARGEST_SCALE as f32).to_bits().into()),
            elem => (elem.unwrap_or(Elem::F32), LARGEST_SCALE.to_bits()),
        };
        let none = Attrs::default;
        let largest = builder.op(OpKind::Constant, &[], none().with("value", Attr::Number { bits, elem }), ty.clone());
        let magnitude = builder.op(OpKind::Absf, &[float], none(), ty.clone());
        let is_small = builder.op(OpKind::Cmpf, &[magnitude, largest], FloatPredicate::Olt.attrs(), Elem::I1.into());
        let clamped = builder.op(OpKind::Select, &[is_small, magnitude, largest], none(), ty);
        let floor = builder.cast(OpKind::Fptosi, clamped, Elem::I32);
        self.tests.push(is_small);
        let one = self.constant(1, Elem::I32);
        self.binary(OpKind::Addi, floor, one)
    }

    /// Computes a scalar of the function again, from its arguments.
    fn copy(&mut self, value: Value) -> Value {
        let mut waiting = vec![value];
        while let Some(&next) = waiting.last() {
            let op = self.bounds.definitions.op(next);
            let operands = op.map_or(&[][..], |op| &op.operands);
            if let Some(&missing) = operands.iter().find(|operand| !self.copies.contains_key(operand)) {
                waiting.push(missing);
                continue;
            }
            waiting.pop();
            if !self.copies.contains_key(&next) {
                let operands: Vec<Value> = operands.iter().map(|operand| self.copies[operand]).collect();
                // Flags could make it undefined for arguments with which the function never gets to it.
                let attrs = |attrs: &Attrs| attrs.filter(|name| !matches!(name, "overflowFlags" | "fastmath"));
                let ty = self.builder.values.ty(next).clone();
                let copy = op.map_or(next, |op| self.builder.op(op.kind, &operands, attrs(&op.attrs), ty));
                self.copies.insert(next, copy);
            }
        }
        self.copies[&value]
    }

    fn conjunction(mut self) -> Value {
        let (wide, narrow): (Vec<Value>, Vec<Value>) = self.naturals.iter().partition(|&&value| self.is_wide(value));
        for (values, elem) in [(wide, Elem::I64), (narrow, Elem::I32)] {
            if let Some(bits) = values.into_iter().reduce(|a, b| self.binary(OpKind::Ori, a, b)) {
                let limit = self.constant(i32::MAX.into(), elem);
                self.tests.push(self.builder.compare(IntPredicate::Ule, bits, limit));
            }
        }
        let all = std::mem::take(&mut self.tests).into_iter().reduce(|a, b| self.binary(OpKind::Andi, a, b));
        all.unwrap_or_else(|| self.constant(1, Elem::I1))
    }
}
