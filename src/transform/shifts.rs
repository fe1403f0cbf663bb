//! A tensor that a loop only shifts as a whole is its initial value plus one scalar. Carrying that scalar instead lets
//! rules see how an address in the loop is made.

use rustc_hash::FxHashMap;

use crate::facts::Facts;
use crate::ir::{Attrs, Block, Builder, Elem, Function, Op, OpKind, Type, Value, Values};

/// Does so in each loop with such a tensor that `is_wanted`, and returns those loops, without their bodies. A loop's
/// other tensors go along, since an access is written anew together with its mask.
pub fn carry_scalars(function: &mut Function, facts: &[Facts], is_wanted: &dyn Fn(&Facts) -> bool) -> Vec<Op> {
    let mut pass = Pass { values: &mut function.values, facts, is_wanted, changed: Vec::new() };
    function.op.blocks_mut().for_each(|block| pass.block(block));
    pass.changed
}

struct Pass<'a> {
    values: &'a mut Values,
    facts: &'a [Facts],
    is_wanted: &'a dyn Fn(&Facts) -> bool,
    changed: Vec<Op>,
}

impl Pass<'_> {
    /// Inner loops come first, since that makes their results shifts for the loop around them.
    fn block(&mut self, block: &mut Block) {
        for mut op in std::mem::take(&mut block.ops) {
            op.blocks_mut().for_each(|inner| self.block(inner));
            let (mut before, mut after) = (Vec::new(), Vec::new());
            let is_wanted = op.kind == OpKind::For && (0..op.results.len()).any(|index| self.is_wanted(&op, index));
            for index in 0..if is_wanted { op.results.len() } else { 0 } {
                if let Some(amounts) = self.amounts(&op, index) {
                    self.carry_scalar(&mut op, index, &amounts, &mut before, &mut after);
                }
            }
            if !after.is_empty() {
                self.changed.push(Op { regions: Vec::new(), ..op.clone() });
            }
            block.ops.extend(before.into_iter().chain([op]).chain(after));
        }
    }

    fn is_wanted(&self, op: &Op, index: usize) -> bool {
        let facts = op.body(0).and_then(|body| self.facts.get(body.args[index + 1].index()));
        facts.is_some_and(self.is_wanted) && self.amounts(op, index).is_some()
    }

    /// The uniform tensors that one trip adds to a carried value, if it does nothing else to it.
    fn amounts(&self, op: &Op, index: usize) -> Option<Vec<Value>> {
        let body = op.body(0)?;
        let (arg, ty) = (body.args[index + 1], self.values.ty(body.args[index + 1]));
        (ty.is_tensor() && ty.is_static() && ty.encoding().is_none()).then_some(())?;
        let definitions: FxHashMap<Value, &Op> =
            body.ops.iter().filter_map(|op| Some((*op.results.first()?, op))).collect();
        // The only values that are younger than the facts and get added are splats.
        let is_uniform = |value: Value| self.facts.get(value.index()).is_none_or(Facts::is_uniform);
        let (mut value, mut amounts) = (*body.ops.last()?.operands.get(index)?, Vec::new());
        while value != arg {
            let op = definitions.get(&value)?;
            let (shifted, amount) = match (op.kind, &op.operands[..]) {
                (OpKind::AddPtr | OpKind::Addi, &[a, b]) if is_uniform(b) => (a, b),
                (OpKind::Addi, &[a, b]) if is_uniform(a) => (b, a),
                _ => return None,
            };
            amounts.push(amount);
            value = shifted;
        }
        (ty.elem()? != Elem::Index && !amounts.is_empty()).then_some(amounts)
    }

    fn carry_scalar(
        &mut self,
        op: &mut Op,
        index: usize,
        amounts: &[Value],
        before: &mut Vec<Op>,
        after: &mut Vec<Op>,
    ) {
        let initial = op.operands[index + 3];
        let ty = self.values.ty(initial).clone();
        let (add, elem) =
            ty.elem().filter(|elem| elem.is_int()).map_or((OpKind::AddPtr, Elem::I64), |elem| (OpKind::Addi, elem));
        let mut builder = Builder::new(self.values);
        builder.locate_at(op);
        op.operands[index + 3] = builder.int(0, elem.into());
        before.append(&mut builder.ops);

        // The old argument and result keep their users, and are now defined by a sum.
        let mut redefine = |old: &mut Value| {
            let distance = builder.values.add(elem.into());
            let spread = builder.op(OpKind::Splat, &[distance], Attrs::default(), ty.with_elem(elem));
            builder.push(Op::new(add, &[initial, spread], &[std::mem::replace(old, distance)], Attrs::default()));
            std::mem::take(&mut builder.ops)
        };
        after.extend(redefine(&mut op.results[index]));
        let body = &mut op.regions[0].blocks[0];
        body.ops.splice(0..0, redefine(&mut body.args[index + 1]));

        let zero = builder.int(0, Elem::Index.into());
        let distance = amounts.iter().fold(body.args[index + 1], |distance, &amount| {
            let own = builder.values.ty(amount).elem().unwrap_or(elem);
            let operands = [&[amount], &vec![zero; ty.rank()][..]].concat();
            let first = builder.op(OpKind::Extract, &operands, Attrs::default(), Type::from(own));
            let wide = if own == elem { first } else { builder.cast(OpKind::Extsi, first, elem) };
            builder.binary(OpKind::Addi, distance, wide)
        });
        let end = body.ops.len() - 1;
        body.ops[end].operands[index] = distance;
        body.ops.splice(end..end, builder.ops);
    }
}
