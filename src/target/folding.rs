//! The constants that a compiler's own constant propagation finds, and so the branches that it takes to be dead.

use crate::facts::Facts;
use crate::ir::{Block, Function, Op, OpKind};

pub struct Folded {
    /// By value, for scalars only.
    constants: Vec<Option<u64>>,
}

impl Folded {
    pub fn of(function: &Function, facts: &[Facts]) -> Self {
        let mut is_folded = vec![false; facts.len()];
        let mut constants = vec![None; facts.len()];
        function.op.walk(&mut |op| {
            // Folding knows no ranges. It needs every operand to be a constant, or one that decides the result.
            let mut operands = op.operands.iter().map(|operand| is_folded[operand.index()]);
            let folds = match op.kind {
                OpKind::Andi | OpKind::Ori | OpKind::Muli | OpKind::Select | OpKind::Extract => operands.any(|it| it),
                _ => operands.all(|it| it),
            };
            for &result in op.results.iter().filter(|_| folds) {
                let constant = facts[result.index()].constant;
                is_folded[result.index()] = constant.is_some();
                constants[result.index()] = constant.filter(|_| function.values.ty(result).is_scalar());
            }
        });
        Self { constants }
    }

    pub fn operand(&self, op: &Op, place: usize) -> Option<u64> {
        self.constants[op.operands.get(place)?.index()]
    }

    /// The block of an `scf.if`, an `scf.while` or a `cf.cond_br` that a constant condition rules out.
    pub fn dead_block<'a>(&self, op: &'a Op, function: &'a Function) -> Option<&'a Block> {
        match op.kind {
            OpKind::If => op.body(self.operand(op, 0)? as usize),
            OpKind::While => {
                op.body(1).filter(|_| op.body(0).and_then(|it| self.operand(it.ops.last()?, 0)) == Some(0))
            }
            OpKind::CondBr => {
                function.op.regions[0].blocks.get(op.successors.get(self.operand(op, 0)? as usize)?.block)
            }
            _ => None,
        }
    }
}
