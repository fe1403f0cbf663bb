//! Appending new ops to a block.

use super::{Attr, Attrs, Block, Elem, IntPredicate, Op, OpKind, Position, Region, Text, Type, Value, Values};

/// Collects ops in order. Each takes the builder's current location.
pub struct Builder<'a> {
    pub values: &'a mut Values,
    pub ops: Vec<Op>,
    pub loc: Option<Text>,
    pub position: Position,
}

impl<'a> Builder<'a> {
    pub fn new(values: &'a mut Values) -> Self {
        Self { values, ops: Vec::new(), loc: None, position: Position::default() }
    }

    /// Locates the ops that follow at `op`.
    pub fn locate_at(&mut self, op: &Op) {
        self.loc.clone_from(&op.loc);
        self.position = op.position;
    }

    pub fn push(&mut self, op: Op) {
        self.ops.push(Op { loc: self.loc.clone(), position: self.position, ..op });
    }

    /// An op with one result.
    pub fn op(&mut self, kind: OpKind, operands: &[Value], attrs: Attrs, ty: Type) -> Value {
        let result = self.values.add(ty);
        self.push(Op::new(kind, operands, &[result], attrs));
        result
    }

    /// An integer constant, or a splat of it.
    pub fn int(&mut self, value: i64, ty: Type) -> Value {
        let value = Attr::int(value, ty.elem().unwrap_or(Elem::I64));
        self.op(OpKind::Constant, &[], Attrs::default().with("value", value), ty)
    }

    /// An op whose result has the type of its operands.
    pub fn binary(&mut self, kind: OpKind, a: Value, b: Value) -> Value {
        self.op(kind, &[a, b], Attrs::default(), self.values.ty(a).clone())
    }

    /// The body of a reduce or a scan that combines two scalars with one op.
    pub fn combining(&mut self, kind: OpKind, combiner: OpKind, elem: Elem) -> Region {
        let args = [(); 2].map(|()| self.values.add(elem.into()));
        let around = std::mem::take(&mut self.ops);
        let combined = self.binary(combiner, args[0], args[1]);
        let terminator = if kind == OpKind::Scan { OpKind::ScanReturn } else { OpKind::ReduceReturn };
        self.push(Op::new(terminator, &[combined], &[], Attrs::default()));
        Block { args: args.into(), ops: std::mem::replace(&mut self.ops, around) }.into()
    }

    pub fn compare(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        self.op(OpKind::Cmpi, &[a, b], predicate.attrs(), self.values.ty(a).with_elem(Elem::I1))
    }

    pub fn cast(&mut self, kind: OpKind, value: Value, to: Elem) -> Value {
        self.op(kind, &[value], Attrs::default(), self.values.ty(value).with_elem(to))
    }
}
