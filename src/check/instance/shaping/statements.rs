//! Writes the loops, branches and bodies of a pattern.

use super::{Drawn, Shaper, TRIES_PER_OP};
use crate::check::instance::Purpose;
use crate::check::instance::typing::{Block, Body, Content, Lambda, Statement, TypedOp, key_pattern};
use crate::ir::{self, Attrs, Elem, Op, OpKind, Region, Type, Value};
use crate::pattern::Key;
use crate::rules::Datum;

impl Shaper<'_, '_> {
    /// A statement with no value gives one that stands for nothing.
    pub(super) fn statement(&mut self, statement: &Statement, ty: &Type) -> Option<Value> {
        let results = match statement {
            Statement::Loop { counter, bounds, body } => self.for_loop(*counter, bounds, body, ty)?,
            Statement::Choice { condition, arms } => {
                let condition = self.value(*condition, &Elem::I1.into())?;
                let mut arm =
                    |node| self.nested(Vec::new(), OpKind::Yield, |shaper| Some(vec![shaper.value(node, ty)?]));
                let regions = vec![arm(arms[0])?, arm(arms[1])?];
                self.push(Op { regions, ..Op::new(OpKind::If, &[condition], &[], Attrs::default()) }, [ty.clone()])
            }
            Statement::Branch { condition, blocks } => {
                let condition = self.value(*condition, &Elem::I1.into())?;
                let state = blocks.iter().all(|block| matches!(block, Block::Any(_))).then(|| self.first_state());
                let mut arm = |block| self.nested(Vec::new(), OpKind::Yield, |shaper| shaper.block(block, state));
                let regions = vec![arm(blocks[0])?, arm(blocks[1])?];
                let types = state.map(|state| self.type_of(state));
                self.push(Op { regions, ..Op::new(OpKind::If, &[condition], &[], Attrs::default()) }, types)
            }
            Statement::Sequence(statements) => {
                statements.iter().try_for_each(|&statement| self.effect(statement))?;
                Vec::new()
            }
            Statement::Combine { op, result, lambda } => {
                return self.combine(op, lambda.as_ref(), ty)?.get(*result).copied();
            }
        };
        Some(results.first().copied().unwrap_or_else(|| self.filler.builder.values.add(ty.clone())))
    }

    fn type_of(&self, value: Value) -> Type {
        self.filler.builder.values.ty(value).clone()
    }

    /// Appends `op` with results of these types. Those of an outermost statement are observed.
    fn push(&mut self, op: Op, types: impl IntoIterator<Item = Type>) -> Vec<Value> {
        let results: Vec<Value> = types.into_iter().map(|ty| self.filler.builder.values.add(ty)).collect();
        self.filler.builder.push(Op { results: results[..].into(), ..op });
        self.progress.observed.extend(results.iter().filter(|_| self.around.is_empty()));
        results
    }

    fn nested(
        &mut self,
        args: Vec<Value>,
        terminator: OpKind,
        fill: impl FnOnce(&mut Self) -> Option<Vec<Value>>,
    ) -> Option<Region> {
        self.around.push(std::mem::take(&mut self.filler.builder.ops));
        let given = fill(self);
        let mut ops = std::mem::replace(&mut self.filler.builder.ops, self.around.pop()?);
        ops.push(Op::new(terminator, &given?, &[], Attrs::default()));
        Some(ir::Block { args, ops }.into())
    }

    /// Lets `write` append to the function's own block, whichever is being written.
    pub(super) fn outermost<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let swap = |shaper: &mut Self| {
            if let Some(ops) = shaper.around.first_mut() {
                std::mem::swap(ops, &mut shaper.filler.builder.ops);
            }
        };
        swap(self);
        let written = write(self);
        swap(self);
        written
    }

    /// One statement of a block or of a run.
    fn effect(&mut self, node: usize) -> Option<()> {
        let value = self.of_any_shape(node, TRIES_PER_OP)?;
        if self.around.is_empty() && !self.typing[node].content.is_effect() {
            self.progress.observed.push(value);
        }
        Some(())
    }

    /// What a block that may be any is given, as it is by a loop that carries a value.
    fn first_state(&mut self) -> Value {
        self.outermost(|shaper| shaper.filler.first_state())
    }

    /// Returns the next state.
    fn block(&mut self, block: Block, state: Option<Value>) -> Option<Vec<Value>> {
        match block {
            Block::Empty => Some(Vec::new()),
            Block::Only(statement) => self.effect(statement).map(|()| Vec::new()),
            Block::Any(slot) => {
                let (given, cell) = (state.unwrap_or_else(|| self.first_state()), self.filler.cell());
                self.progress.cells.extend(slot.map(|slot| (slot, cell)));
                let next = self.filler.any_block(cell, given, self.trip);
                Some(state.map(|_| next).into_iter().collect())
            }
        }
    }

    fn for_loop(&mut self, counter: usize, bounds: &[usize; 3], body: &Body, ty: &Type) -> Option<Vec<Value>> {
        let counted = Type::from(self.typing[counter].elem);
        if self.filler.purpose == Purpose::Run {
            let short = self.outermost(|shaper| shaper.filler.short_bounds(&counted))?;
            for (&node, value) in bounds.iter().zip(short) {
                if matches!(self.typing[node].content, Content::Free(_)) {
                    self.progress.values[node].get_or_insert(value);
                }
            }
        }
        let mut operands: Vec<Value> =
            bounds.iter().map(|&bound| self.value(bound, &counted)).collect::<Option<_>>()?;
        operands.extend(match *body {
            Body::Carried { variable, first, .. } => {
                self.typing[variable].sorts.iter().all(|sort| sort.admits(ty)).then_some(())?;
                Some(self.value(first, ty)?)
            }
            Body::Whole(Block::Any(_)) => Some(self.first_state()),
            Body::Whole(_) => None,
        });
        let carried = operands.get(3).map(|&first| self.type_of(first));
        let args: Vec<Value> =
            [counted].into_iter().chain(carried.clone()).map(|ty| self.filler.builder.values.add(ty)).collect();
        self.progress.values[counter] = Some(args[0]);
        let outer = self.trip.replace([args[0], operands[1]]);
        let region = self.nested(args.clone(), OpKind::Yield, |shaper| match *body {
            Body::Carried { variable, next, .. } => {
                shaper.progress.values[variable] = Some(args[1]);
                Some(vec![shaper.value(next, ty)?])
            }
            Body::Whole(block) => shaper.block(block, args.get(1).copied()),
        });
        self.trip = outer;
        Some(
            self.push(Op { regions: vec![region?], ..Op::new(OpKind::For, &operands, &[], Attrs::default()) }, carried),
        )
    }

    /// A pattern on values, as what a loop carries into its next trip. Its variables may then be the loop's counter, its
    /// bound and what it carries.
    pub(super) fn in_loop(&mut self, node: usize) -> Option<Value> {
        let (counted, shape) = (Type::from(Elem::I32), self.random.one_in(2).then(|| self.shape(1)));
        let ty = self.ty(node, shape.as_deref(), 1);
        (!self.filler.survey.names_statements && !self.typing[node].content.is_effect()).then_some(())?;
        let (bounds, first) = (self.filler.short_bounds(&counted)?, self.filler.free(None, &ty));
        let args = [counted, ty.clone()].map(|ty| self.filler.builder.values.add(ty));
        (self.trip, self.carried) = (Some([args[0], bounds[1]]), Some(args[1]));
        let region = self.nested(args.into(), OpKind::Yield, |shaper| Some(vec![shaper.value(node, &ty)?]))?;
        let header = Op::new(OpKind::For, &[&bounds[..], &[first]].concat(), &[], Attrs::default());
        self.push(Op { regions: vec![region], ..header }, [ty]).pop()
    }

    fn combine(&mut self, op: &TypedOp, lambda: Option<&Lambda>, ty: &Type) -> Option<Vec<Value>> {
        let mut drawn = Drawn::default();
        let shapes = match ty.is_tensor() {
            true => self.operands_of_tensor(op, ty, &mut drawn)?,
            false => self.operands_of_scalar(op, &mut drawn)?,
        };
        let operand = |&node: &usize| self.value(node, &self.ty(node, shapes[0].as_deref(), 1));
        let operands: Vec<Value> = op.operands.iter().map(operand).collect::<Option<_>>()?;
        let elems: Vec<Elem> = op.operands.iter().map(|&node| self.typing[node].elem).collect();
        let args: Vec<Value> =
            elems.repeat(2).iter().map(|&elem| self.filler.builder.values.add(elem.into())).collect();
        let terminator = if op.kind == OpKind::Scan { OpKind::ScanReturn } else { OpKind::ReduceReturn };
        let region = self.nested(args.clone(), terminator, |shaper| {
            let Some(Lambda { arguments, values }) = lambda else { return Some(shaper.filler.any_body(&args)) };
            arguments.iter().zip(&args).for_each(|(&node, &arg)| shaper.progress.values[node] = Some(arg));
            values.iter().zip(&elems).map(|(&node, &elem)| shaper.value(node, &elem.into())).collect()
        })?;
        let op = Op { regions: vec![region], ..Op::new(op.kind, &operands, &[], drawn.attrs) };
        Some(self.push(op, elems.iter().map(|&elem| ty.with_elem(elem))))
    }

    pub(super) fn split(&mut self, op: &TypedOp, operand: Value, ty: &Type) -> Option<Value> {
        let drawn = Datum::Int(self.random.between(0, 2));
        let result = self.settle(key_pattern(op.pattern, Key::Result), drawn)?.int()?;
        let halves = self.push(Op::new(OpKind::Split, &[operand], &[], Attrs::default()), [ty.clone(), ty.clone()]);
        halves.get(usize::try_from(result).ok()?).copied()
    }
}
