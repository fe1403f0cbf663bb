//! Loops and branches. Some guard an op that would be undefined outside them.

use super::draft::Draft;
use super::parameters::Parameter;
use crate::ir::{Attrs, Block, Elem, IntPredicate, Op, OpKind, Region, Successor, Value};

fn ending(kind: OpKind, operands: &[Value]) -> Op {
    Op::new(kind, operands, &[], Attrs::default())
}

impl Draft<'_> {
    /// Sometimes a kernel returns early, as Triton writes that: with blocks. Sometimes it starts with a loop of blocks.
    pub fn function_body(&mut self) -> Vec<Block> {
        let mut blocks = Vec::new();
        if self.random.one_in(12) {
            let successors = [1, 2].map(|block| Successor { block, args: Vec::new() }).into();
            let (size, two) = (self.either(Parameter::Size), self.int(2, Elem::I32.into()));
            let is_done = self.compare(IntPredicate::Eq, size, two);
            self.load_step();
            self.push(Op { successors, ..ending(OpKind::CondBr, &[is_done]) });
            blocks.push(Block { args: Vec::new(), ops: std::mem::take(&mut self.builder.ops) });
            blocks.push(self.block(Vec::new(), |_| ending(OpKind::Return, &[])));
        } else if self.random.one_in(24) {
            blocks.extend(self.loop_of_blocks());
        }
        blocks.push(self.block(Vec::new(), |draft| {
            draft.take_steps();
            ending(OpKind::Return, &[])
        }));
        blocks
    }

    /// The entry block, and a block that stages a tile and jumps to itself a few times, and then to the one after it.
    fn loop_of_blocks(&mut self) -> [Block; 2] {
        let jump = |block, args: &[Value]| Successor { block, args: args.into() };
        let (buffer, zero) = (self.allocate(false), self.int(0, Elem::I32.into()));
        self.push(Op { successors: vec![jump(1, &[zero])], ..ending(OpKind::Br, &[]) });
        let entry = Block { args: Vec::new(), ops: std::mem::take(&mut self.builder.ops) };
        let (counter, trips) = (self.builder.values.add(Elem::I32.into()), self.random.between(1, 5));
        let body = self.block(vec![counter], |draft| {
            draft.trip(counter, &[], |draft| draft.staging_trip(buffer));
            let (next, trips) = (draft.with_int(OpKind::Addi, counter, 1), draft.int(trips, Elem::I32.into()));
            let goes_on = draft.compare(IntPredicate::Slt, next, trips);
            Op { successors: vec![jump(1, &[next]), jump(2, &[])], ..ending(OpKind::CondBr, &[goes_on]) }
        });
        [entry, body]
    }

    fn carried(&mut self) -> Vec<Value> {
        let count = self.random.pick(&[0, 1, 1, 2]);
        (0..count).map(|_| if self.random.one_in(3) { self.tensor() } else { self.number() }).collect()
    }

    fn arguments_like(&mut self, values: &[Value]) -> Vec<Value> {
        let argument = |&value: &Value| {
            let argument = self.builder.values.add(self.ty(value));
            self.inexact.extend((self.wishes.inexact_floats && self.elem(value).is_float()).then_some(argument));
            argument
        };
        values.iter().map(argument).collect()
    }

    /// The steps of a loop's body, and then what it carries into the next trip.
    fn trip(&mut self, counter: Value, carried: &[Value], begin: impl FnOnce(&mut Self)) -> Vec<Value> {
        self.scope.depth += 1;
        let counter = self.convert(counter, Elem::I32);
        self.scope.counters.push(counter);
        carried.iter().for_each(|&value| self.keep(value));
        begin(self);
        self.take_steps();
        let next = |&value: &Value| {
            let (ty, elem) = (self.ty(value), self.elem(value));
            match self.random.below(3) {
                _ if elem.is_ptr() => {
                    let step = self.below(8);
                    let step = self.spread(step, &ty);
                    self.offset(value, step)
                }
                0 if !self.wishes.inexact_floats => self.operand(&ty),
                _ => {
                    let other = self.operand(&ty);
                    let other = self.exact(other);
                    self.binary(if elem.is_float() { OpKind::Addf } else { OpKind::Addi }, value, other)
                }
            }
        };
        carried.iter().map(next).collect()
    }

    /// Divides by `size`, where that is known not to be zero.
    fn divide_by(&mut self, size: Value) {
        let dividend = self.either(Parameter::Stride);
        let kind = self.random.pick(&[OpKind::Divsi, OpKind::Remsi, OpKind::Divui]);
        let quotient = self.binary(kind, dividend, size);
        self.keep(quotient);
    }

    pub fn for_step(&mut self, attrs: Attrs, begin: impl FnOnce(&mut Self)) {
        let elem = self.random.pick(&[Elem::I32, Elem::I32, Elem::I32, Elem::I64, Elem::Index]);
        let (lower, step, constant) =
            (self.random.pick(&[0, 0, 0, 1, 2]), self.random.pick(&[1, 1, 2, 4]), self.random.between(0, 7));
        let size = (!self.random.one_in(3)).then(|| self.either(Parameter::Size));
        let upper = match size {
            Some(size) => {
                let few = self.with_int(OpKind::Minsi, size, 4 * step);
                self.convert(few, elem)
            }
            None => self.int(constant, elem.into()),
        };
        let bounds = [self.int(lower, elem.into()), upper, self.int(step, elem.into())];
        let initial = self.carried();
        let args = self.arguments_like(&[&[upper][..], &initial].concat());
        let body = self.block(args.clone(), |draft| {
            let next = draft.trip(args[0], &args[1..], |draft| {
                size.filter(|_| draft.random.one_in(4)).into_iter().for_each(|size| draft.divide_by(size));
                begin(draft);
            });
            ending(OpKind::Yield, &next)
        });
        let op =
            Op { regions: vec![body.into()], ..Op::new(OpKind::For, &[&bounds[..], &initial].concat(), &[], attrs) };
        self.push_with_results(op, initial.iter().map(|&value| self.ty(value)).collect::<Vec<_>>());
    }

    pub fn while_step(&mut self, begin: impl FnOnce(&mut Self)) {
        let (limit, mut initial) = (self.below(4), self.carried());
        initial.insert(0, self.int(0, Elem::I32.into()));
        let (tested, args) = (self.arguments_like(&initial), self.arguments_like(&initial));
        let test = self.block(tested.clone(), |draft| {
            let goes_on = draft.compare(IntPredicate::Slt, tested[0], limit);
            ending(OpKind::Condition, &[&[goes_on][..], &tested].concat())
        });
        let body = self.block(args.clone(), |draft| {
            let mut next = draft.trip(args[0], &args[1..], begin);
            next.insert(0, draft.with_int(OpKind::Addi, args[0], 1));
            ending(OpKind::Yield, &next)
        });
        let op = Op { regions: vec![test.into(), body.into()], ..ending(OpKind::While, &initial) };
        self.push_with_results(op, initial.iter().map(|&value| self.ty(value)).collect::<Vec<_>>());
    }

    pub fn if_step(&mut self) {
        let size = self.random.one_in(3).then(|| self.either(Parameter::Size));
        let condition = match size {
            Some(size) => {
                let zero = self.int(0, Elem::I32.into());
                self.compare(IntPredicate::Ne, size, zero)
            }
            None => self.operand(&Elem::I1.into()),
        };
        let types: Vec<_> = self.carried().into_iter().map(|value| self.ty(value)).collect();
        let has_else = !types.is_empty() || self.random.one_in(3);
        let mut arm = |divisor: Option<Value>, has_steps: bool| {
            let block = self.block(Vec::new(), |draft| {
                draft.scope.depth += 1;
                divisor.into_iter().for_each(|size| draft.divide_by(size));
                if has_steps || draft.random.one_in(2) {
                    draft.take_steps();
                }
                ending(OpKind::Yield, &types.iter().map(|ty| draft.operand(ty)).collect::<Vec<_>>())
            });
            Region::from(block)
        };
        let regions = vec![arm(size, true), if has_else { arm(None, false) } else { Region::default() }];
        self.push_with_results(Op { regions, ..ending(OpKind::If, &[condition]) }, types);
    }
}
