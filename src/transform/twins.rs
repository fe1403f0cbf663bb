//! Merges equal pure ops that have several results, such as cumsums. The e-graph does that for all the others.

use rustc_hash::FxHashMap;

use crate::ir::{Attrs, Effect, Function, Op, OpKind, Type, Value, Values};

type Key = (OpKind, Attrs, Vec<Value>, Vec<Type>);

fn can_have_twin(op: &Op) -> bool {
    op.effect() == Effect::Pure && op.results.len() > 1 && op.regions.is_empty()
}

/// Makes the users of each such op use an equal one that has run already. The op itself is left for dead.
pub fn merge(function: &mut Function) {
    if function.op.any(&can_have_twin) {
        let mut merger =
            Merger { values: &function.values, earlier: FxHashMap::default(), replaced: FxHashMap::default() };
        merger.regions(&mut function.op);
    }
}

struct Merger<'a> {
    values: &'a Values,
    /// The results of the ops that are in scope.
    earlier: FxHashMap<Key, Vec<Value>>,
    replaced: FxHashMap<Value, Value>,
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
                if !can_have_twin(op) {
                    continue;
                }
                let types = op.results.iter().map(|&result| self.values.ty(result).clone()).collect();
                let key = (op.kind, op.attrs.clone(), op.operands.to_vec(), types);
                if let Some(twin) = self.earlier.get(&key) {
                    self.replaced.extend(op.results.iter().copied().zip(twin.iter().copied()));
                } else {
                    self.earlier.insert(key.clone(), op.results.to_vec());
                    own.push(key);
                }
            }
            own.iter().for_each(|key| _ = self.earlier.remove(key));
        }
    }
}
