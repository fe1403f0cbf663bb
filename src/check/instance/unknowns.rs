//! What stands for code that a rule leaves open: a block, the body of a reduce, or a value that each trip computes anew.
//!
//! In a proof, that is a call of a function about which nothing is known. A block is such a function of its loop's counter,
//! of one carried value and of one word of memory, and gives a new value for both. The word may lie anywhere, so the
//! block may see, or undo, any other access. For a run, it is code such as kernels have.

use super::Purpose;
use super::fill::{Filler, elem_of};
use super::typing::pointer_to;
use crate::ir::{Attr, Attrs, Elem, IntPredicate, Op, OpKind, Type, Value};

/// No symbol in a rule file can start so.
const MARK: &str = "(unknown) ";
/// How many lanes the tile of a block has in a run.
const TILE: i64 = 8;

/// The number of the unknown function that a library call with these attributes stands for.
pub fn unknown_function(attrs: &Attrs) -> Option<u32> {
    attrs.str("symbol")?.strip_prefix(MARK)?.parse().ok()
}

impl Filler<'_, '_> {
    fn call(&mut self, operands: &[Value], ty: Type) -> Value {
        let text = |text: String| Attr::Str(text.into());
        let attrs = Attrs::default()
            .with("libname", text(String::new()))
            .with("libpath", text(String::new()))
            .with("pure", Attr::bool(true))
            .with("symbol", text(format!("{MARK}{}", self.builder.values.len())));
        self.builder.op(OpKind::ExternElementwise, operands, attrs, ty)
    }

    fn type_of(&self, value: Value) -> Type {
        self.builder.values.ty(value).clone()
    }

    fn as_i32(&mut self, integer: Value) -> Value {
        match elem_of(&self.type_of(integer)) {
            Elem::I32 => integer,
            Elem::Index => self.builder.cast(OpKind::IndexCast, integer, Elem::I32),
            elem => {
                self.builder.cast(if elem.bits() > 32 { OpKind::Trunci } else { OpKind::Extsi }, integer, Elem::I32)
            }
        }
    }

    /// `value`, changed by the counter of a loop. A run keeps it uniform if it was.
    pub fn varied(&mut self, value: Value, counter: Value) -> Value {
        let ty = self.type_of(value);
        if self.purpose != Purpose::Run {
            let counter = match elem_of(&self.type_of(counter)) {
                Elem::Index => self.builder.cast(OpKind::IndexCast, counter, Elem::I64),
                _ => counter,
            };
            let counters = self.splat(counter, &ty.with_elem(elem_of(&self.type_of(counter))));
            return self.call(&[value, counters], ty);
        }
        let counter = self.as_i32(counter);
        let small = self.with_number(OpKind::Andi, counter, 3);
        let small = self.splat(small, &ty.with_elem(Elem::I32));
        let (kind, change) = match elem_of(&ty) {
            Elem::Ptr { .. } => (OpKind::AddPtr, small),
            elem @ Elem::Float(_) => (OpKind::Addf, self.builder.cast(OpKind::Sitofp, small, elem)),
            elem => (OpKind::Addi, self.resized(small, elem)),
        };
        self.builder.binary(kind, value, change)
    }

    /// The bounds and the step of a loop that a run can afford. `None` if their type is too narrow for those.
    pub fn short_bounds(&mut self, ty: &Type) -> Option<[Value; 3]> {
        let elem = Some(elem_of(ty)).filter(|elem| elem.bits() >= 32)?;
        let (step, from) = (self.random.pick(&[1, 1, 2, 3, TILE, TILE, 128]), self.random.pick(&[0, 0, 0, 1, -4]));
        let to = if self.random.one_in(4) {
            self.builder.int(self.random.pick(&[1, step, 3 * step + 1, 9 * step]), ty.clone())
        } else {
            let name = self.random.pick(&["size", "any"]);
            let any = self.named_param(name, &Elem::I32.into());
            let few = self.with_number(OpKind::Andi, any, (16 * step.unsigned_abs().next_power_of_two() - 1) as i64);
            self.resized(few, elem)
        };
        Some([self.builder.int(from, ty.clone()), to, self.builder.int(step, ty.clone())])
    }

    pub fn first_state(&mut self) -> Value {
        self.param(&if self.purpose == Purpose::Run { Type::tensor(&[TILE], Elem::I32) } else { Elem::I32.into() })
    }

    /// A pointer to the memory of a block.
    pub fn cell(&mut self) -> Value {
        self.param(&pointer_to(Elem::I32).expect("an integer can be pointed to").into())
    }

    /// Writes a block, and returns its next state. `trip` is the counter and the bound of its loop.
    pub fn any_block(&mut self, cell: Value, state: Value, trip: Option<[Value; 2]>) -> Value {
        let ty = self.type_of(state);
        let store = |operands: &[Value]| Op::new(OpKind::Store, operands, &[], Attrs::default());
        if self.purpose != Purpose::Run {
            let read = self.builder.op(OpKind::Load, &[cell], Attrs::default(), ty.clone());
            let operands: Vec<Value> = [state, read].into_iter().chain(trip.map(|[counter, _]| counter)).collect();
            let written = self.call(&operands, ty.clone());
            self.builder.push(store(&[cell, written]));
            return self.call(&operands, ty);
        }
        // A tile that moves with the counter, and is cut short by the bound.
        let ends = trip.unwrap_or_else(|| [0, TILE - 3].map(|end| self.builder.int(end, Elem::I32.into())));
        let [starts, bounds] = ends.map(|end| {
            let end = self.as_i32(end);
            self.splat(end, &ty)
        });
        let lanes = self.positions(&[TILE], 0);
        let indices = self.builder.binary(OpKind::Addi, starts, lanes);
        let (mask, offsets) =
            (self.builder.compare(IntPredicate::Slt, indices, bounds), self.with_number(OpKind::Andi, indices, 63));
        let cells = self.splat(cell, &ty.with_elem(elem_of(&self.type_of(cell))));
        let (pointers, zeros) = (self.builder.binary(OpKind::AddPtr, cells, offsets), self.constant(0, &ty));
        let read = self.builder.op(OpKind::Load, &[pointers, mask, zeros], Attrs::default(), ty);
        let scaled = self.with_number(OpKind::Muli, state, 3);
        let next = self.builder.binary(OpKind::Addi, scaled, read);
        if self.random.one_in(2) {
            self.builder.push(store(&[pointers, next, mask]));
        }
        next
    }

    /// The values of a body with these arguments. In a run, they do not depend on the order of combining.
    pub fn any_body(&mut self, arguments: &[Value]) -> Vec<Value> {
        let (totals, others) = arguments.split_at(arguments.len() / 2);
        let combine = |(&total, &other): (&Value, &Value)| {
            if self.purpose != Purpose::Run {
                return self.call(arguments, self.type_of(total));
            }
            // A body of one op would be no statement.
            let is_float = elem_of(&self.type_of(total)).is_float();
            let kind = if is_float { OpKind::Maximumf } else { OpKind::Addi };
            let combined = self.builder.binary(kind, total, other);
            let last = if is_float { other } else { self.builder.int(1, self.type_of(total)) };
            self.builder.binary(kind, combined, last)
        };
        totals.iter().zip(others).map(combine).collect()
    }

    /// A condition that is true, although the facts do not show it.
    pub fn truth(&mut self, ty: &Type) -> Value {
        let any = self.param(&ty.with_elem(Elem::I32));
        let odd = self.with_number(OpKind::Ori, any, 1);
        self.builder.compare(IntPredicate::Uge, odd, any)
    }
}
