//! Constants and elementwise ops. The ops come from the op table, so a new one is generated without further ado.

use smallvec::{SmallVec, smallvec};

use super::draft::Draft;
use super::parameters::Parameter;
use crate::interp::Distribution;
use crate::ir::{
    Attr, Attrs, Elem, FastMath, Float, FloatPredicate, IntPredicate, Op, OpKind, Overflow, Signature, Type, Value,
};

const CAST_ELEMS: [Elem; 8] =
    [Elem::I1, Elem::I8, Elem::I16, Elem::I32, Elem::I64, Elem::F16, Elem::Float(Float::BF16), Elem::F32];
/// Ops that real kernels are full of, and that most rules are about.
const COMMON: [OpKind; 22] = {
    use OpKind::*;
    [
        Addi, Addi, Subi, Muli, Muli, Divsi, Remsi, Andi, Ori, Minsi, Cmpi, Cmpi, Extsi, Trunci, Select, Select, Addf,
        Subf, Mulf, Divf, Maxnumf, Cmpf,
    ]
};
const LIBRARY: [&str; 5] = ["__nv_expf", "__nv_rsqrtf", "__nv_tanhf", "__nv_floorf", "__nv_erff"];

/// Whether a small relative change to the operands is a small change to the result, measured against the operands.
fn is_stable(kind: OpKind) -> bool {
    use OpKind::*;
    let only_moves = !kind.is_elementwise() && !matches!(kind, Store | AtomicRmw | AtomicCas | DsaBitcast | Load);
    only_moves || matches!(kind, Addf | Subf | Mulf | Negf | Absf | Select | Maximumf | Minimumf | Maxnumf | Minnumf)
}

impl Draft<'_> {
    pub fn constant(&mut self, ty: &Type) -> Value {
        let elem = ty.elem().unwrap_or(Elem::I32);
        let is_dense = ty.is_tensor() && ty.lanes() <= 16 && self.random.one_in(8);
        let mut bits = || match elem {
            Elem::Float(float) if self.wishes.inexact_floats || !self.random.one_in(3) => {
                float.from_f64(self.random.pick(&[0.0, 0.0, -0.0, 1.0, 1.0, -1.0, 2.0, 0.5, 3.0, -0.25]))
            }
            _ if elem.is_int() && !self.random.one_in(3) => {
                elem.wrap(self.random.pick(&[0, 0, 1, 1, -1, 2, 3, 4, 7, 8, 16]))
            }
            _ => Distribution::Edges { one_in: 1 }.sample(elem, &mut self.random),
        };
        let elements: Vec<_> = (0..if is_dense { ty.lanes() } else { 1 }).map(|_| bits()).collect();
        let value = Attr::dense(&elements, elem);
        self.op(OpKind::Constant, &[], Attrs::default().with("value", value), ty.clone())
    }

    /// A value that owes nothing to earlier steps.
    pub fn fresh(&mut self, ty: &Type) -> Value {
        let (elem, way) = (ty.elem().unwrap_or(Elem::I32), self.random.below(8));
        match elem {
            Elem::Ptr { to, .. } => self.pointers(ty, to.into()),
            Elem::Index => {
                let narrow = self.fresh(&ty.with_elem(Elem::I32));
                self.convert(narrow, elem)
            }
            Elem::I1 if way < 6 => self.mask(ty),
            Elem::I32 | Elem::I64 if way >= 7 - usize::from(ty.rank() < 2) => {
                let offsets = self.offsets(ty);
                self.convert(offsets, elem)
            }
            _ if way == 0 || ty.is_scalar() && way < 5 => {
                let number = self.either(|number| Parameter::Number(elem, number));
                self.spread(number, ty)
            }
            _ => self.load(ty),
        }
    }

    /// A signed integer in another width.
    pub fn convert(&mut self, value: Value, to: Elem) -> Value {
        let kind = match self.elem(value) {
            from if from == to => return value,
            from if from == Elem::Index || to == Elem::Index => OpKind::IndexCast,
            from if from.bits() < to.bits() => OpKind::Extsi,
            _ => OpKind::Trunci,
        };
        self.simple(kind, &[value], self.ty(value).with_elem(to))
    }

    pub fn compare(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        self.op(OpKind::Cmpi, &[a, b], predicate.attrs(), self.ty(a).with_elem(Elem::I1))
    }

    pub fn elementwise_step(&mut self) {
        let first = self.number();
        let (ty, elem) = (self.ty(first), self.elem(first));
        for _ in 0..100 {
            let kind = if self.random.one_in(2) { self.random.pick(&COMMON) } else { self.random.pick(OpKind::ALL) };
            let (other, Some(signature)) = (self.random.pick(&CAST_ELEMS), kind.signature()) else { continue };
            let (elems, result): (SmallVec<[Elem; 3]>, _) = match signature {
                Signature::Same(arity, _) => (smallvec![elem; arity], elem),
                Signature::Compare(_) => (smallvec![elem; 2], Elem::I1),
                Signature::Cast(..) => (smallvec![elem], other),
                Signature::Select => (smallvec![Elem::I1, elem, elem], elem),
                Signature::Call if elem == Elem::F32 && kind != OpKind::Declared => (smallvec![elem], elem),
                Signature::Call | Signature::AddPtr => continue,
            };
            if signature.admits(&elems, result) {
                let result = self.elementwise(kind, first, &elems, ty.with_elem(result));
                return self.keep(result);
            }
        }
    }

    fn elementwise(&mut self, kind: OpKind, first: Value, elems: &[Elem], result: Type) -> Value {
        let ty = self.ty(first);
        let place = if kind.is_partial() { 0 } else { self.random.below(elems.len()) };
        let operand = |(at, &elem): (usize, &Elem)| match at {
            1 if kind.is_partial() => self.harmless(kind, &ty),
            0 if kind == OpKind::Select && self.random.one_in(5) => self.operand(&Elem::I1.into()),
            _ if Some(elem) == ty.elem() && (at == place || at == 1 && place == 0 && kind == OpKind::Select) => first,
            _ => self.operand(&ty.with_elem(elem)),
        };
        let operands: SmallVec<[Value; 3]> = elems.iter().enumerate().map(operand).collect();
        let attrs = self.attrs(kind);
        self.op(kind, &operands, attrs, result)
    }

    fn attrs(&mut self, kind: OpKind) -> Attrs {
        let mut attrs = Attrs::default();
        let text = |text: &str| Attr::Str(text.into());
        for &name in kind.own_attrs() {
            let (is_rare, random) = (self.random.one_in(8), &mut self.random);
            let attr = match name {
                "predicate" if kind == OpKind::Cmpi => {
                    Attr::int(random.below(IntPredicate::ALL.len()) as i64, Elem::I64)
                }
                "predicate" => Attr::int(random.below(FloatPredicate::ALL.len()) as i64, Elem::I64),
                "roundingmode" if is_rare => Attr::int(random.between(0, 5), Elem::I32),
                "rounding" => Attr::int(random.between(0, 2), Elem::I32),
                "propagateNan" => Attr::int(random.pick(&[0, 0xFFFF]), Elem::I32),
                "symbol" => text(random.pick(&LIBRARY)),
                "libname" | "libpath" => text(""),
                "pure" => Attr::bool(true),
                _ => continue,
            };
            attrs = attrs.with(name, attr);
        }
        if self.random.one_in(8) { self.with_flags(kind, &attrs) } else { attrs }
    }

    /// `attrs` with some overflow or fast-math flags, if the op takes any.
    pub fn with_flags(&mut self, kind: OpKind, attrs: &Attrs) -> Attrs {
        let (nnan, ninf, nsz) = (FastMath::NNAN, FastMath::NINF, FastMath::NSZ);
        if kind.own_attrs().contains(&"overflowFlags") {
            attrs.with(
                "overflowFlags",
                Attr::Overflow(self.random.pick(&[Overflow::NSW, Overflow::NUW, Overflow::all()])),
            )
        } else if kind.own_attrs().contains(&"fastmath") {
            attrs.with("fastmath", Attr::FastMath(self.random.pick(&[nnan, nnan, ninf, nsz, nnan | ninf | nsz])))
        } else {
            attrs.clone()
        }
    }

    /// `value`, but poison in many of its elements: where it is negative, or not finite.
    pub fn poisoned(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        match self.elem(value) {
            Elem::Float(_) => {
                let attrs = Attrs::default().with("fastmath", Attr::FastMath(FastMath::NNAN | FastMath::NINF));
                self.op(OpKind::Absf, &[value], attrs, ty)
            }
            Elem::Int(2..) => {
                let attrs = Attrs::default().with("overflowFlags", Attr::Overflow(Overflow::NUW));
                self.op(OpKind::Addi, &[value, value], attrs, ty)
            }
            _ => value,
        }
    }

    /// A second operand with which a division or a shift is defined.
    pub fn harmless(&mut self, kind: OpKind, ty: &Type) -> Value {
        let elem = ty.elem().unwrap_or(Elem::I32);
        let is_shift = kind.is_shift();
        match self.random.below(4) {
            // Too long a shift gives poison, which is defined.
            1 if is_shift && self.random.one_in(2) => self.operand(ty),
            _ if elem == Elem::I1 => self.int((!is_shift).into(), ty.clone()),
            0 => {
                let any = self.operand(ty);
                let low = self.with_int(OpKind::Andi, any, if is_shift { i64::from(elem.bits()) - 1 } else { 15 });
                if is_shift { low } else { self.with_int(OpKind::Addi, low, 1) }
            }
            1 if !is_shift => {
                let stride = self.either(Parameter::Stride);
                let stride = self.convert(stride, elem);
                self.spread(stride, ty)
            }
            _ => {
                let amount = self.random.between(0, elem.bits().into());
                let divisor = self.random.pick(&[1, 2, 2, 3, 4, 4, 7, 8, 16, -2, -3]);
                self.int(if is_shift { amount } else { divisor }, ty.clone())
            }
        }
    }

    /// Keeps a rounding error from growing into a difference that no tolerance would cover.
    pub fn confine_inexact(&mut self, op: &mut Op) {
        if !is_stable(op.kind) {
            op.operands.iter_mut().for_each(|operand| *operand = self.exact(*operand));
        }
    }

    pub fn exact(&mut self, value: Value) -> Value {
        if self.inexact.contains(&value) { self.fresh(&self.ty(value)) } else { value }
    }

    pub fn note_inexact(&mut self, op: &Op) {
        if !matches!(op.kind, OpKind::Constant | OpKind::Splat | OpKind::Load)
            || op.uses().any(|used| self.inexact.contains(&used))
        {
            let floats: Vec<_> = op.results.iter().copied().filter(|&result| self.elem(result).is_float()).collect();
            self.inexact.extend(floats);
        }
    }
}
