//! A kernel under construction: the values in scope, and how a step finds operands and leaves results.

use rustc_hash::{FxHashMap, FxHashSet};

use super::parameters::{KERNEL_NAME, Parameter};
use super::{Action, Recipe, Step, Wishes};
use crate::interp::Random;
use crate::ir::{Attr, Attrs, Block, Builder, Elem, Float, Op, OpKind, Region, Shape, Type, Value, ValueInfo, Values};

pub const MOST_LANES: u64 = 256;
const COMMON_ELEMS: [Elem; 6] = [Elem::I32, Elem::I32, Elem::F32, Elem::F32, Elem::I64, Elem::F16];
const RARE_ELEMS: [Elem; 5] = [Elem::I1, Elem::I8, Elem::I16, Elem::Float(Float::BF16), Elem::Float(Float::F64)];

/// What the ops of the current block may use.
#[derive(Clone, Default)]
pub struct Scope {
    /// Each with a random key. Choosing by key rather than by place keeps choices as they are when a step is left out.
    pool: Vec<(Value, u64)>,
    /// Constants, ranges and the like, which are made once.
    shared: Vec<Op>,
    /// The counters of the loops around, as `i32`s. None is negative.
    pub counters: Vec<Value>,
    pub buffers: Vec<Value>,
    pub depth: usize,
}

pub struct Draft<'a> {
    pub builder: Builder<'a>,
    pub random: Random,
    pub scope: Scope,
    pub wishes: &'a Wishes<'a>,
    pub has_tensor_ops: bool,
    steps: std::slice::Iter<'a, Step>,
    /// Most tensors have one of a few shapes and element types, so that they can meet.
    shapes: [Shape; 3],
    elems: [Elem; 3],
    scale: u32,
    parameters: Vec<(Parameter, Value)>,
    used: FxHashSet<Value>,
    /// See [`Wishes::inexact_floats`].
    pub inexact: FxHashSet<Value>,
    /// How many elements of each output buffer are taken.
    outputs: FxHashMap<Elem, i64>,
}

pub fn int_attr(name: &str, value: i64) -> Attrs {
    Attrs::default().with(name, Attr::int(value, Elem::I32))
}

/// A scalar for an empty shape.
pub fn type_of(shape: &[i64], elem: Elem) -> Type {
    if shape.is_empty() { elem.into() } else { Type::tensor(shape, elem) }
}

impl<'a> Draft<'a> {
    pub fn new(values: &'a mut Values, recipe: &'a Recipe, wishes: &'a Wishes<'a>) -> Self {
        let mut random = Random::new(recipe.seed);
        let mut draft = Self {
            builder: Builder::new(values),
            scope: Scope::default(),
            wishes,
            has_tensor_ops: match wishes.target {
                Some(_) => wishes.tensor_ops,
                None => !random.one_in(3) && (wishes.tensor_ops || random.one_in(6)),
            },
            steps: recipe.steps.iter(),
            shapes: Default::default(),
            elems: [random.pick(&COMMON_ELEMS), random.pick(&COMMON_ELEMS), random.pick(&RARE_ELEMS)],
            scale: recipe.scale,
            parameters: Vec::new(),
            used: FxHashSet::default(),
            inexact: FxHashSet::default(),
            outputs: FxHashMap::default(),
            random,
        };
        let ranks = draft.random.pick(&[
            [1, 1, 1],
            [1, 1, 1],
            [1, 1, 2],
            [1, 2, 1],
            [2, 2, 1],
            [2, 1, 1],
            [2, 1, 3],
            [3, 2, 1],
        ]);
        draft.shapes = ranks.map(|rank| draft.new_shape(rank));
        draft
    }

    pub fn function(mut self) -> (Op, Vec<Parameter>) {
        let mut blocks = self.function_body();
        let (parameters, args): (Vec<_>, Vec<_>) = self.parameters.iter().copied().unzip();
        let signature = Attr::function_type(args.iter().map(|&arg| self.ty(arg)).collect(), Vec::new());
        blocks[0].args = args;
        let mut attrs =
            Attrs::default().with("sym_name", Attr::Str(KERNEL_NAME.into())).with("function_type", signature);
        let is_aligned = |parameter: &Parameter| matches!(parameter, Parameter::Aligned(_));
        if parameters.iter().any(is_aligned) {
            let hints =
                |it| Attr::Dict(if is_aligned(it) { int_attr("tt.divisibility", 16) } else { Attrs::default() });
            attrs = attrs.with("arg_attrs", Attr::List(parameters.iter().map(hints).collect()));
        }
        (Op { regions: vec![Region { blocks }], ..Op::new(OpKind::Func, &[], &[], attrs) }, parameters)
    }

    /// Takes steps up to the one that ends the block. The outermost block takes all.
    pub fn take_steps(&mut self) {
        let resumed = self.random.clone();
        while let Some(step) = self.steps.next() {
            self.random = Random::new(step.seed);
            match step.action {
                Action::End if self.scope.depth > 0 => break,
                Action::Load | Action::End => self.load_step(),
                Action::Store => self.store_step(),
                Action::Atomic => self.atomic_step(),
                Action::ReadBack => self.read_back_step(),
                Action::Index => self.index_step(),
                Action::Elementwise => self.elementwise_step(),
                Action::Reshape => self.reshape_step(),
                Action::Combine => self.combine_step(),
                Action::Dot => self.dot_step(),
                Action::Part => self.part_step(),
                Action::For | Action::While | Action::If | Action::StagingLoop if self.scope.depth > 2 => {}
                Action::For => self.for_step(Attrs::default(), |_| {}),
                Action::While => self.while_step(|_| {}),
                Action::If => self.if_step(),
                Action::StagingLoop => self.staging_step(),
                Action::Buffer => self.buffer_step(),
                Action::Barrier => self.effect(OpKind::Barrier, &[]),
                Action::Plant => self.plant_step(),
            }
        }
        self.random = resumed;
    }

    /// A block whose terminator `fill` returns. What nothing in it uses is stored, so that every op counts.
    pub fn block(&mut self, args: Vec<Value>, fill: impl FnOnce(&mut Self) -> Op) -> Block {
        let (outer_ops, outer) = (std::mem::take(&mut self.builder.ops), self.scope.clone());
        let end = fill(self);
        self.used.extend(end.uses());
        for (value, key) in self.scope.pool.split_off(outer.pool.len()) {
            if !self.used.contains(&value) || key % 8 == 0 {
                self.observe(value);
            }
        }
        self.builder.push(end);
        self.scope = outer;
        Block { args, ops: std::mem::replace(&mut self.builder.ops, outer_ops) }
    }

    /// Stores a value where nothing else is stored.
    pub fn observe(&mut self, value: Value) {
        let ty = self.ty(value);
        let value = match self.elem(value) {
            Elem::Ptr { .. } => self.simple(OpKind::PtrToInt, &[value], ty.with_elem(Elem::I64)),
            Elem::Index => self.simple(OpKind::IndexCast, &[value], ty.with_elem(Elem::I64)),
            _ => value,
        };
        let (elem, lanes) = (self.elem(value), ty.lanes() as i64);
        let taken = self.outputs.entry(elem).or_default();
        let start = std::mem::replace(taken, *taken + lanes);
        let offsets = if ty.is_tensor() { self.numbered(ty.shape(), start) } else { self.int(start, Elem::I32.into()) };
        let base = self.parameter(Parameter::Output(elem));
        let pointers = self.offset(base, offsets);
        self.builder.push(Op::new(OpKind::Store, &[pointers, value], &[], Attrs::default()));
        self.used.insert(value);
    }

    pub fn ty(&self, value: Value) -> Type {
        self.builder.values.ty(value).clone()
    }

    pub fn elem(&self, value: Value) -> Elem {
        self.builder.values.ty(value).elem().unwrap_or(Elem::I32)
    }

    pub fn parameter(&mut self, parameter: Parameter) -> Value {
        if let Some(&(_, known)) = self.parameters.iter().find(|(other, _)| *other == parameter) {
            return known;
        }
        let value =
            self.builder.values.push(ValueInfo { ty: parameter.ty(), name: Some(parameter.name().into()), loc: None });
        self.parameters.push((parameter, value));
        value
    }

    /// One of two parameters of a kind.
    pub fn either(&mut self, kind: impl FnOnce(u8) -> Parameter) -> Value {
        let number = self.random.pick(&[0, 0, 1]);
        self.parameter(kind(number))
    }

    pub fn some_elem(&mut self) -> Elem {
        self.elems[self.random.pick(&[0, 0, 0, 0, 1, 1, 2])]
    }

    pub fn some_shape(&mut self) -> Shape {
        self.shapes.get(self.random.pick(&[0, 0, 0, 0, 1, 1, 2, 3])).cloned().unwrap_or_default()
    }

    pub fn some_size(&mut self) -> i64 {
        1 << (self.random.pick(&[0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 5]) as u32).min(self.scale)
    }

    pub fn new_shape(&mut self, rank: usize) -> Shape {
        let mut room = MOST_LANES as i64;
        let size = |_| {
            let size = self.some_size().min(room);
            room /= size;
            size
        };
        (0..rank).map(size).collect()
    }

    /// Offers a value to later steps.
    pub fn keep(&mut self, value: Value) {
        let key = self.random.bits();
        self.scope.pool.push((value, key));
    }

    /// A value in scope, more often than not the latest that fits.
    pub fn find(&mut self, fits: impl Fn(&Type) -> bool) -> Option<Value> {
        let (wants_latest, salt) = (self.random.one_in(2), self.random.bits());
        let mut fitting = self.scope.pool.iter().filter(|(value, _)| fits(self.builder.values.ty(*value)));
        let found = if wants_latest {
            fitting.next_back()
        } else {
            fitting.max_by_key(|(_, key)| Random::new(key ^ salt).bits())
        };
        found.map(|&(value, _)| value)
    }

    /// A value of this type: one in scope, a constant, or a new one.
    pub fn operand(&mut self, ty: &Type) -> Value {
        let (found, way) = (self.find(|other| other == ty), self.random.below(10));
        match found {
            _ if way < 2 && !ty.elem().is_some_and(Elem::is_ptr) => self.constant(ty),
            Some(found) if way < 9 => found,
            _ => self.fresh(ty),
        }
    }

    /// Any value in scope that is no pointer, or a new one.
    pub fn number(&mut self) -> Value {
        self.find(|ty| !ty.elem().is_some_and(Elem::is_ptr)).unwrap_or_else(|| {
            let ty = type_of(&self.some_shape(), self.some_elem());
            self.fresh(&ty)
        })
    }

    /// Any tensor in scope, or a new one.
    pub fn tensor(&mut self) -> Value {
        self.find(|ty| ty.rank() > 0).unwrap_or_else(|| {
            let ty = Type::tensor(&self.shapes[0].clone(), self.some_elem());
            self.fresh(&ty)
        })
    }

    /// Adds an op of any kind, whose operands are made exact if it needs that.
    pub fn push(&mut self, mut op: Op) {
        if self.wishes.inexact_floats {
            self.confine_inexact(&mut op);
        }
        self.push_unchanged(op);
    }

    pub fn push_unchanged(&mut self, op: Op) {
        if self.wishes.inexact_floats {
            self.note_inexact(&op);
        }
        self.used.extend(op.uses());
        self.builder.push(op);
    }

    pub fn op(&mut self, kind: OpKind, operands: &[Value], attrs: Attrs, ty: Type) -> Value {
        let is_same = |op: &&Op| {
            op.kind == kind
                && op.operands[..] == *operands
                && op.attrs == attrs
                && *self.builder.values.ty(op.results[0]) == ty
        };
        if let Some(same) = self.scope.shared.iter().find(is_same) {
            return same.results[0];
        }
        let result = self.builder.values.add(ty);
        let op = Op::new(kind, operands, &[result], attrs);
        if matches!(kind, OpKind::Constant | OpKind::MakeRange | OpKind::Splat | OpKind::Reshape | OpKind::AddPtr) {
            self.scope.shared.push(op.clone());
        }
        self.push(op);
        result
    }

    pub fn simple(&mut self, kind: OpKind, operands: &[Value], ty: Type) -> Value {
        self.op(kind, operands, Attrs::default(), ty)
    }

    pub fn binary(&mut self, kind: OpKind, a: Value, b: Value) -> Value {
        self.simple(kind, &[a, b], self.ty(a))
    }

    /// `a` combined with an integer constant.
    pub fn with_int(&mut self, kind: OpKind, a: Value, b: i64) -> Value {
        let b = self.int(b, self.ty(a));
        self.binary(kind, a, b)
    }

    pub fn effect(&mut self, kind: OpKind, operands: &[Value]) {
        self.push(Op::new(kind, operands, &[], Attrs::default()));
    }

    /// Adds an op with several results, and keeps them all.
    pub fn push_with_results(&mut self, mut op: Op, types: impl IntoIterator<Item = Type>) {
        op.results = types.into_iter().map(|ty| self.builder.values.add(ty)).collect();
        op.results.iter().for_each(|&result| self.keep(result));
        self.push(op);
    }

    pub fn int(&mut self, value: i64, ty: Type) -> Value {
        let value = Attr::int(value, ty.elem().unwrap_or(Elem::I32));
        self.op(OpKind::Constant, &[], Attrs::default().with("value", value), ty)
    }

    /// `scalar` as a value of the shape of `like`.
    pub fn spread(&mut self, scalar: Value, like: &Type) -> Value {
        if like.is_tensor() { self.simple(OpKind::Splat, &[scalar], like.with_elem(self.elem(scalar))) } else { scalar }
    }
}
