//! How many registers a thread needs, and how many warps then run at once.
//!
//! The backend gives a kernel as many as its most demanding point takes. So an unrolled loop or one more arm of a guard
//! can slow down launches that never run it: fewer warps fit, and fewer can work while the others wait.

use rustc_hash::FxHashMap;

use super::ThreadBlock;
use crate::ir::{Block, Effect, Function, Op, OpKind, Value};

/// The most words that are live at once, if each value takes so many of `words`.
pub fn peak(function: &Function, words: &[f64]) -> f64 {
    let values = function.values.len();
    let mut walk = Lifetimes { homes: FxHashMap::default(), spans: vec![(0, 0); values], loops: Vec::new(), now: 0 };
    function.op.blocks().for_each(|block| walk.block(block));
    let mut change = vec![0.0; walk.now + 2];
    // Arguments stay in constant memory, and begin at time zero.
    for (&(from, to), words) in walk.spans.iter().zip(words).filter(|((from, to), _)| 0 < *from && from < to) {
        change[from] += words;
        change[to] -= words;
    }
    let live = change.iter().scan(0.0, |live, change| {
        *live += change;
        Some(*live)
    });
    live.fold(0.0, f64::max)
}

struct Lifetimes {
    /// For a value that shares the registers of another, as a splat does those of its scalar, that other.
    homes: FxHashMap<Value, Value>,
    /// By value, when it is made and when it is last read.
    spans: Vec<(usize, usize)>,
    /// For each loop around the op at hand: when it starts, and the earlier values that it reads.
    loops: Vec<(usize, Vec<Value>)>,
    now: usize,
}

impl Lifetimes {
    fn home(&self, value: Value) -> Value {
        self.homes.get(&value).copied().unwrap_or(value)
    }

    fn start(&self, value: Value) -> usize {
        self.spans[self.home(value).index()].0
    }

    fn read(&mut self, value: Value, time: usize) {
        let home = self.home(value);
        let span = &mut self.spans[home.index()];
        span.1 = span.1.max(time);
        if let Some((_, outer)) = self.loops.iter_mut().find(|(start, _)| span.0 <= *start && *start < time) {
            outer.push(home);
        }
    }

    fn block(&mut self, block: &Block) {
        self.now += 1;
        block.args.iter().filter(|_| self.now > 1).for_each(|arg| self.spans[arg.index()] = (self.now, self.now));
        // The backend issues a load as early as the last write or region lets it.
        let mut earliest = self.now;
        for op in &block.ops {
            self.now += 1;
            self.op(op, earliest);
            if !op.regions.is_empty() || !matches!(op.effect(), Effect::Pure | Effect::Read) {
                earliest = self.now;
            }
        }
    }

    fn op(&mut self, op: &Op, earliest: usize) {
        use OpKind::*;
        if let (Splat | Broadcast | ExpandDims | Reshape | Trans, [source], [result]) =
            (op.kind, &op.operands[..], &op.results[..])
        {
            self.homes.insert(*result, self.home(*source));
            return;
        }
        // It also hoists what is the same on every trip.
        let ready = op.uses().map(|used| self.start(used)).max().unwrap_or(0);
        let floats = op.effect() == Effect::Pure && op.regions.is_empty() && !op.results.is_empty();
        let before_loop = self.loops.iter().map(|(start, _)| *start).find(|&start| floats && ready <= start);
        let time = before_loop.unwrap_or(self.now);
        op.uses().for_each(|used| self.read(used, time));

        self.loops.extend(op.kind.is_loop().then(|| (self.now, Vec::new())));
        op.blocks().for_each(|inner| self.block(inner));
        if op.kind.is_loop() {
            let outer = self.loops.pop().into_iter().flat_map(|(_, outer)| outer);
            outer.for_each(|value| self.spans[value.index()].1 = self.now);
        }
        let start = if op.kind == Load { earliest } else { before_loop.unwrap_or(self.now) };
        op.results.iter().for_each(|result| self.spans[result.index()] = (start, start));
    }
}

impl ThreadBlock<'_> {
    pub(super) fn registers_for(&self, live_words: f64) -> f64 {
        (self.chip.base_registers + self.chip.registers_per_word * live_words).min(self.chip.registers_per_thread)
    }

    /// How many times as long a wait is exposed as it would be if registers did not limit the warps.
    pub(super) fn crowding(&self, live_words: f64) -> f64 {
        let chip = self.chip;
        if chip.resident_warps == 0.0 {
            return 1.0;
        }
        let registers = self.registers_for(live_words);
        // The count is too rough to round the blocks down. On average half a block's room is then left empty.
        let blocks = (chip.registers_per_block / (registers.max(1.0) * self.threads()) - 0.5).max(1.0);
        (chip.resident_warps / (blocks * self.warps)).max(1.0)
    }
}
