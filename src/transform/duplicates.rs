//! Merges equal pure ops where the e-graph does not: those with several results, and across the edge of a guard.

use rustc_hash::FxHashMap;

use crate::ir::{Attrs, Effect, Function, Op, OpKind, Type, Value, Values};

type Key = (OpKind, Attrs, Vec<Value>, Vec<Type>);

/// Makes the users of each op with several results, such as a cumsum, use an equal one that has run already.
pub fn merge(function: &mut Function) {
    merge_where(function, |op, _| op.results.len() > 1);
}

/// The same for scalars, which a guard and its arms often both compute.
pub fn merge_scalars(function: &mut Function) {
    merge_where(function, |op, values| op.results.iter().all(|&result| values.ty(result).is_scalar()));
}

/// The later op is left as dead code.
fn merge_where(function: &mut Function, is_wanted: fn(&Op, &Values) -> bool) {
    if function.op.any(&|op| is_wanted(op, &function.values)) {
        let (earlier, replaced, unprotected) = Default::default();
        Merger { values: &function.values, is_wanted, earlier, replaced, unprotected, ones: Vec::new() }
            .regions(&mut function.op);
    }
}

struct Merger<'a> {
    values: &'a Values,
    is_wanted: fn(&Op, &Values) -> bool,
    /// The results of the ops that are in scope.
    earlier: FxHashMap<Key, Vec<Value>>,
    replaced: FxHashMap<Value, Value>,
    /// For each `maxui(d, 1)`, that `d`. A guard divides by the first where its arm divides by the second, and the two
    /// quotients differ only where the arm's is undefined.
    unprotected: FxHashMap<Value, Value>,
    ones: Vec<Value>,
}

impl Merger<'_> {
    fn regions(&mut self, parent: &mut Op) {
        for block in parent.blocks_mut() {
            let mut own = Vec::new();
            for op in &mut block.ops {
                op.uses_mut().for_each(|value| *value = self.replaced.get(value).copied().unwrap_or(*value));
                if op.kind != OpKind::Unknown {
                    self.regions(op);
                }
                if op.effect() == Effect::Pure && op.regions.is_empty() && (self.is_wanted)(op, self.values) {
                    self.visit(op, &mut own);
                }
            }
            own.iter().for_each(|key| _ = self.earlier.remove(key));
        }
    }

    fn visit(&mut self, op: &Op, own: &mut Vec<Key>) {
        let mut operands = op.operands.to_vec();
        if op.kind.is_commutative() {
            operands.sort_unstable();
        }
        let types = op.results.iter().map(|&result| self.values.ty(result).clone()).collect();
        let key = (op.kind, op.attrs.clone(), operands, types);
        if let Some(equal) = self.earlier.get(&key) {
            return self.replaced.extend(op.results.iter().copied().zip(equal.iter().copied()));
        }
        let mut keys = vec![key.clone()];
        match (op.kind, &op.operands[..]) {
            (OpKind::Constant, _) if op.attrs.splat_value() == Some(1) => self.ones.push(op.results[0]),
            (OpKind::Maxui, &[divisor, one]) if self.ones.contains(&one) => {
                _ = self.unprotected.insert(op.results[0], divisor)
            }
            (OpKind::Divui, &[dividend, divisor]) if self.unprotected.contains_key(&divisor) => {
                keys.push((key.0, key.1, vec![dividend, self.unprotected[&divisor]], key.3));
            }
            _ => {}
        }
        for key in keys.into_iter().filter(|key| !self.earlier.contains_key(key)).collect::<Vec<_>>() {
            self.earlier.insert(key.clone(), op.results.to_vec());
            own.push(key);
        }
    }
}
