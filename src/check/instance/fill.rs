//! What stands for a pattern's variables: a parameter where possible, else something that the rule can read.

use super::Purpose;
use super::survey::{Survey, Wants};
use super::typing::pointer_to;
use crate::interp::Random;
use crate::ir::{Attr, Attrs, Builder, Elem, OpKind, Type, Value};
use crate::pattern::Slot;
use crate::rules::Datum;

const INTS: [i64; 20] = [0, 1, 1, 2, 2, 2, 3, 4, 4, 4, 5, 7, 8, 8, 16, 32, 64, 255, -1, -4];
const FLOATS: [f64; 10] = [0.0, -0.0, 1.0, -1.0, 2.0, 0.5, 0.25, 3.0, -4.0, f64::INFINITY];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Opaque,
    Constant,
    Elements,
    /// Small or finite, in a way that the facts can see.
    Bounded,
    Uniform,
    /// Like the offsets or the mask of an access.
    Affine,
}

pub struct Filler<'a, 'r> {
    pub builder: Builder<'a>,
    pub params: Vec<Value>,
    /// The loads that stand for `(unspecified)`.
    pub unspecified: Vec<Value>,
    pub survey: &'a Survey<'r>,
    pub purpose: Purpose,
    pub random: Random,
}

impl Filler<'_, '_> {
    fn wants(&self, slot: Option<Slot>) -> Wants {
        let wants = slot.map_or(Wants::empty(), |slot| self.survey.wants[slot]);
        if self.purpose != Purpose::Run { wants & Wants::READ } else { wants }
    }

    pub fn free(&mut self, slot: Option<Slot>, ty: &Type) -> Value {
        use Style::*;
        let wants = self.wants(slot);
        let styles: &[Style] = match () {
            _ if wants.contains(Wants::ELEMENTS) => &[Elements],
            _ if wants.intersects(Wants::CONSTANT | Wants::NUMBER) => &[Constant],
            _ if wants.contains(Wants::STRUCTURE) => &[Affine, Affine, Affine, Affine, Uniform, Constant, Opaque],
            _ if wants.contains(Wants::STEPS) => &[Affine, Affine, Uniform],
            _ if wants.contains(Wants::BOUNDS) => &[Bounded, Bounded, Bounded, Affine, Constant, Constant],
            _ => &[Opaque],
        };
        let style = self.random.pick(styles);
        let value = self.styled(style, ty);
        if style == Constant && self.purpose == Purpose::Run && self.random.one_in(4) {
            // Constant by the facts, but no `arith.constant`.
            let either = self.param(&Elem::I1.into());
            return self.builder.op(OpKind::Select, &[either, value, value], Attrs::default(), ty.clone());
        }
        value
    }

    /// A scalar that should lie in `0..room`. A proof leaves that to the assumption that the pattern is defined.
    pub fn index(&mut self, slot: Option<Slot>, room: i64, elem: Elem) -> Value {
        let wants = self.wants(slot);
        if wants.intersects(Wants::READ | Wants::CONSTANT) || self.purpose == Purpose::Run && self.random.one_in(2) {
            return self.builder.int(self.random.between(0, room), elem.into());
        }
        if self.purpose != Purpose::Run {
            return self.param(&elem.into());
        }
        let (any, room) = (self.param(&Elem::I32.into()), self.builder.int(room, Elem::I32.into()));
        let index = self.builder.binary(OpKind::Remui, any, room);
        self.resized(index, elem)
    }

    pub fn constant(&mut self, bits: u64, ty: &Type) -> Value {
        self.literal(Attr::Number { bits, elem: elem_of(ty) }, ty)
    }

    /// IR has no op for it, so it is a load whose lanes are all masked off.
    pub fn unspecified(&mut self, ty: &Type) -> Option<Value> {
        let pointer = self.styled(Style::Opaque, &ty.with_elem(pointer_to(elem_of(ty))?));
        let mask = self.constant(0, &ty.with_elem(Elem::I1));
        self.unspecified.push(self.builder.op(OpKind::Load, &[pointer, mask], Attrs::default(), ty.clone()));
        self.unspecified.last().copied()
    }

    pub fn any_constant(&mut self, ty: &Type) -> Value {
        let style = self.random.pick(&[Style::Constant, Style::Elements]);
        self.styled(style, ty)
    }

    fn literal(&mut self, value: Attr, ty: &Type) -> Value {
        self.builder.op(OpKind::Constant, &[], Attrs::default().with("value", value), ty.clone())
    }

    pub(super) fn param(&mut self, ty: &Type) -> Value {
        let value = self.builder.values.add(ty.clone());
        self.params.push(value);
        value
    }

    /// The fuzzer gives a `size` or a `stride` a small argument of its kernel, and an `aligned` pointer one with a hint.
    pub(super) fn named_param(&mut self, name: &str, ty: &Type) -> Value {
        let value = self.param(ty);
        self.builder.values[value].name = Some(name.into());
        value
    }

    /// A common number, or one near a number that the rule names.
    fn number(&mut self, elem: Elem) -> u64 {
        let (int, float, nudge) =
            (self.random.pick(&INTS), self.random.pick(&FLOATS), self.random.pick(&[0, 0, 1, -1]));
        let prefers_named = self.random.one_in(4);
        let named_int = self.random.choose(&self.survey.ints).filter(|_| prefers_named);
        let named_float = self.random.choose(&self.survey.floats).filter(|_| prefers_named);
        match elem {
            Elem::Float(_) => Datum::Float(*named_float.unwrap_or(&float)).bits(elem).unwrap_or(0),
            _ => elem.wrap(named_int.map_or(int, |named| named.wrapping_add(nudge))),
        }
    }

    fn styled(&mut self, style: Style, ty: &Type) -> Value {
        let elem = elem_of(ty);
        match style {
            Style::Opaque if !elem.is_ptr() || self.purpose != Purpose::Run => self.param(ty),
            _ if elem.is_ptr() => self.pointer(style, ty),
            Style::Elements if ty.lanes() > 1 => {
                let elements: Vec<_> = (0..ty.lanes()).map(|_| self.number(elem)).collect();
                self.literal(Attr::dense(&elements, elem), ty)
            }
            Style::Constant | Style::Elements => {
                let bits = self.number(elem);
                self.constant(bits, ty)
            }
            _ if elem == Elem::Index => {
                let narrow = self.styled(style, &ty.with_elem(Elem::I32));
                self.resized(narrow, elem)
            }
            Style::Uniform => self.uniform(ty),
            Style::Affine if ty.is_scalar() || ty.encoding().is_some() => self.bounded(ty),
            Style::Affine if elem == Elem::I1 => self.mask(ty),
            Style::Affine if elem.is_int() => self.offsets(ty),
            Style::Affine => self.uniform(ty),
            _ => self.bounded(ty),
        }
    }

    pub(super) fn splat(&mut self, scalar: Value, ty: &Type) -> Value {
        if ty.is_scalar() { scalar } else { self.builder.op(OpKind::Splat, &[scalar], Attrs::default(), ty.clone()) }
    }

    fn uniform(&mut self, ty: &Type) -> Value {
        if self.purpose == Purpose::Run && matches!(elem_of(ty), Elem::I32 | Elem::I64) && self.random.one_in(4) {
            let size = self.size(elem_of(ty));
            return self.splat(size, ty);
        }
        let style = self.random.pick(&[Style::Opaque, Style::Bounded, Style::Bounded, Style::Bounded]);
        let scalar = self.styled(style, &elem_of(ty).into());
        self.splat(scalar, ty)
    }

    pub(super) fn resized(&mut self, value: Value, to: Elem) -> Value {
        match to {
            Elem::I32 => value,
            Elem::Index => self.builder.cast(OpKind::IndexCast, value, to),
            _ => self.builder.cast(if to.bits() > 32 { OpKind::Extsi } else { OpKind::Trunci }, value, to),
        }
    }

    pub(super) fn with_number(&mut self, kind: OpKind, value: Value, number: i64) -> Value {
        let number = self.builder.int(number, self.builder.values.ty(value).clone());
        self.builder.binary(kind, value, number)
    }

    pub(super) fn bounded(&mut self, ty: &Type) -> Value {
        let elem = elem_of(ty);
        if elem.is_float() {
            let whole = self.bounded(&ty.with_elem(Elem::I32));
            return self.builder.cast(OpKind::Sitofp, whole, elem);
        }
        let (any, mask) = (self.param(ty), self.random.pick(&[1, 3, 3, 7, 15]));
        let low = self.with_number(OpKind::Andi, any, mask);
        match self.random.pick(&[(OpKind::Addi, 1), (OpKind::Addi, 16), (OpKind::Muli, 4), (OpKind::Muli, 16)]) {
            _ if self.random.one_in(3) => low,
            _ if self.random.one_in(12) => self.with_number(OpKind::Subi, low, 4),
            (kind, number) => self.with_number(kind, low, number),
        }
    }

    /// A scalar parameter plus small offsets, so that it can be read.
    fn pointer(&mut self, style: Style, ty: &Type) -> Value {
        let name = if self.random.one_in(2) { "aligned" } else { "data" };
        let base = self.named_param(name, &elem_of(ty).into());
        let base = self.splat(base, ty);
        if ty.is_scalar() || matches!(style, Style::Uniform | Style::Constant) {
            return base;
        }
        let style = if style == Style::Opaque { self.random.pick(&[Style::Affine, Style::Bounded]) } else { style };
        let width = self.random.pick(&[Elem::I32, Elem::I32, Elem::I32, Elem::I64]);
        let offsets = self.styled(style, &ty.with_elem(width));
        self.builder.op(OpKind::AddPtr, &[base, offsets], Attrs::default(), ty.clone())
    }
}

pub fn elem_of(ty: &Type) -> Elem {
    ty.elem().expect("a pattern's values are scalars and tensors")
}
