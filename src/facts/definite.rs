//! Which values are sure to be neither unspecified nor poison, so that a branch may depend on them.

use super::Facts;
use crate::ir::{Effect, Elem, Function, MAY_BE_UNSPECIFIED, Op, OpKind};

/// By [`Value::index`](crate::ir::Value::index). What a loop carries or a region gives is not followed.
pub fn definite_values(function: &Function, facts: &[Facts]) -> Vec<bool> {
    let mut is_definite = vec![false; facts.len()];
    for (place, parameter) in function.params().iter().enumerate() {
        is_definite[parameter.index()] = !function.param_has(place, MAY_BE_UNSPECIFIED);
    }
    let writes = |op: &Op| matches!(op.effect(), Effect::Write | Effect::Any) && op.kind != OpKind::Assume;
    // A load may read back an unspecified value that the function has stored, earlier or on an earlier trip.
    let mut has_written = function.op.regions[0].blocks.len() > 1 && function.op.any(&writes);
    function.op.walk(&mut |op| {
        has_written |= if op.kind.is_loop() { op.any(&writes) } else { op.regions.is_empty() && writes(op) };
        let is_followed = match op.kind {
            OpKind::Load => {
                let space = function.values.ty(op.operands[0]).elem().and_then(Elem::address_space);
                !has_written && op.operands.len() != 2 && space == Some(Elem::GLOBAL_SPACE)
            }
            // A float may not fit, and the bits of a NaN are open.
            OpKind::Fptosi | OpKind::Fptoui | OpKind::Bitcast | OpKind::ArithBitcast => false,
            OpKind::Empty | OpKind::ExternElementwise | OpKind::Declared => false,
            _ => op.effect() == Effect::Pure && op.regions.is_empty(),
        };
        let is_sure = is_followed && op.operands.iter().all(|operand| is_definite[operand.index()]);
        op.results
            .iter()
            .for_each(|result| is_definite[result.index()] = is_sure && !facts[result.index()].may_be_poison);
        if let Some(body) = op.body(0).filter(|_| op.kind == OpKind::For) {
            is_definite[body.args[0].index()] = true;
        }
    });
    is_definite
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_computed_from_a_masked_off_load_is_not_definite() {
        let text = "tt.func @k(%p: !tt.ptr<i32>, %on: i1, %n: i32) {
            %open = tt.load %p, %on : !tt.ptr<i32>
            %filled = tt.load %p, %on, %n : !tt.ptr<i32>
            %a = arith.addi %open, %n : i32
            %b = arith.addi %filled, %n : i32
            tt.store %p, %a : !tt.ptr<i32>
            %read_back = tt.load %p : !tt.ptr<i32>
            tt.return
        }";
        let module = crate::mlir::parse(text).unwrap();
        let function = Function::new(module.ops[0].clone(), &module.values, Default::default());
        let is_definite = definite_values(&function, &crate::facts::analyze(&function));
        let results = function.entry().ops.iter().flat_map(|op| &op.results);
        assert_eq!(results.map(|it| is_definite[it.index()]).collect::<Vec<_>>(), [false, true, false, true, false]);
    }
}
