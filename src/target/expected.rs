//! What values are on an ordinary launch. Facts hold for any launch, so by them nearly every index may wrap round.
//!
//! These ranges only decide which hazards are worth a warning. No rewrite rests on them.

use rustc_hash::FxHashMap;

use crate::facts::{self, Facts, Interval};
use crate::ir::{Definitions, Function, IntPredicate, Op, OpKind, Value};

/// The facts of `function`, if each value to which `assumed` gives a range stays in that range.
pub fn facts(function: &Function, known: &[Facts], assumed: impl Fn(Value) -> Option<Interval>) -> Vec<Facts> {
    let mut facts = known.to_vec();
    let narrow = |facts: &mut [Facts], value: Value, range: Interval| {
        let mut narrower = facts[value.index()].clone();
        narrower.range = range;
        facts[value.index()] = facts[value.index()].meet(&narrower);
    };
    function.op.walk(&mut |op| {
        if let (OpKind::For, Some(body)) = (op.kind, op.body(0)) {
            let bound = |place: usize| facts[op.operands[place].index()].range;
            let range = Interval { lo: bound(0).lo, hi: bound(1).hi.saturating_sub(1) };
            narrow(&mut facts, body.args[0], range);
        } else if let &[result] = &op.results[..] {
            facts[result.index()] =
                facts::with_view(op, function, &facts, facts::transfer).meet(&facts[result.index()]);
        }
        for &value in op.results.iter().chain(op.blocks().flat_map(|block| &block.args)) {
            assumed(value).into_iter().for_each(|range| narrow(&mut facts, value, range));
        }
    });
    facts
}

/// The program ids that constant sizes bound. If every store is masked by `id * 256 + lane < 1000`, the grid is taken
/// to end at id 3, since a later program would do nothing.
pub fn program_ids(function: &Function, facts: &[Facts]) -> FxHashMap<Value, Interval> {
    let definitions = function.definitions();
    let mut bounds: Option<FxHashMap<Value, i64>> = None;
    function.op.walk(&mut |op| {
        if matches!(op.kind, OpKind::Store | OpKind::AtomicRmw) {
            let mut reader = Reader { definitions: &definitions, facts, last_ids: FxHashMap::default(), steps: 0 };
            op.operands.get(2).into_iter().for_each(|&mask| reader.mask(mask));
            let own = reader.last_ids;
            let shared = |(id, last): (Value, i64)| Some((id, last.max(*own.get(&id)?)));
            bounds =
                Some(bounds.take().map_or_else(|| own.clone(), |all| all.into_iter().filter_map(shared).collect()));
        }
    });
    bounds.unwrap_or_default().into_iter().map(|(id, hi)| (id, Interval { lo: 0, hi: hi.max(0) })).collect()
}

/// How many ops of one mask are read.
const MOST_STEPS: usize = 64;

struct Reader<'a> {
    definitions: &'a Definitions<'a>,
    facts: &'a [Facts],
    /// By program id, its last value for which the mask lets a lane through.
    last_ids: FxHashMap<Value, i64>,
    steps: usize,
}

impl<'a> Reader<'a> {
    fn source(&mut self, value: Value) -> Option<&'a Op> {
        self.steps += 1;
        self.definitions.op(value).filter(|_| self.steps < MOST_STEPS)
    }

    fn mask(&mut self, mask: Value) {
        let Some(op) = self.source(mask) else { return };
        match (op.kind, &op.operands[..]) {
            (OpKind::Andi | OpKind::Broadcast | OpKind::ExpandDims, parts) => {
                parts.iter().for_each(|&it| self.mask(it))
            }
            (OpKind::Cmpi, &[index, size]) if IntPredicate::of(&op.attrs) == Some(IntPredicate::Slt) => {
                self.facts[size.index()].int().into_iter().for_each(|size| self.at_most(index, size.saturating_sub(1)));
            }
            _ => {}
        }
    }

    fn at_most(&mut self, value: Value, most: i64) {
        let Some(op) = self.source(value) else { return };
        let range = |value: Value| self.facts[value.index()].range;
        match (op.kind, &op.operands[..]) {
            (OpKind::ProgramId, _) => _ = self.last_ids.insert(value, most),
            (OpKind::Splat | OpKind::Broadcast | OpKind::ExpandDims | OpKind::Extsi, &[from]) => {
                self.at_most(from, most)
            }
            (OpKind::Addi | OpKind::Muli, &[a, b]) => {
                let least = u8::from(op.kind == OpKind::Muli).into();
                let Some((part, other)) = [(a, range(b).lo), (b, range(a).lo)].into_iter().find(|it| it.1 >= least)
                else {
                    return;
                };
                self.at_most(part, if op.kind == OpKind::Muli { most / other } else { most.saturating_sub(other) });
            }
            _ => {}
        }
    }
}
