//! What running a term takes and does, besides giving a value: being defined, reading and writing.

use rustc_hash::FxHashSet;

use super::elementwise::Lane;
use super::lanes::{Meaning, Trips};
use super::numbers;
use super::terms::{Args, Term};
use crate::egraph::{Id, Symbol};
use crate::ir::{IntPredicate, OpKind};

/// One element of a load or a store.
#[derive(Clone, Copy)]
pub struct Access {
    pub mask: Term,
    pub address: Term,
    pub bytes: u64,
    /// What a store writes.
    pub value: Option<Lane>,
}

#[derive(Clone, Default)]
pub struct Effects {
    /// All must hold, or that node is undefined.
    pub conditions: Vec<(Id, Term)>,
    /// All must hold, or some number does not fit and the rule does not apply.
    pub fits: Vec<Term>,
    pub reads: Vec<Access>,
    pub writes: Vec<Access>,
    seen: FxHashSet<(Id, Trips)>,
}

impl Effects {
    /// Nothing yet, for a term that is run after this one, so that the nodes they share do not count again.
    pub fn followed(&self) -> Self {
        Self { seen: self.seen.clone(), ..Self::default() }
    }
}

impl Meaning<'_> {
    pub fn run(&mut self, node: Id, effects: &mut Effects) {
        let (operator, children) = (self.graph.operator(node), self.children(node));
        let is_store = operator.ty.elem().is_none();
        if !effects.seen.insert((node, self.trips_of(node))) && !is_store {
            return;
        }
        if let Symbol::Build | Symbol::Each = operator.symbol {
            return self.for_each_trip(node, |meaning, is_made| meaning.trip(node, is_made, effects));
        }
        children.iter().for_each(|&child| self.run(child, effects));
        self.run_alone(node, effects);
    }

    /// The same for one op, without its operands.
    pub fn run_alone(&mut self, node: Id, effects: &mut Effects) {
        let (operator, children) = (self.graph.operator(node), self.children(node));
        match operator.symbol {
            Symbol::Prefix => {
                let length = self.lane(children[0], &[]);
                self.at_most(node, length, operator.ty.shape()[self.axis(node)], effects);
            }
            Symbol::Op(OpKind::Load | OpKind::Store) => self.access(node, effects),
            Symbol::Op(OpKind::Gather) => {
                let last = self.graph.ty(children[0]).shape()[self.axis(node)] - 1;
                self.lanes(children[1]).into_iter().for_each(|at| self.at_most(node, at, last, effects));
            }
            Symbol::Op(_) if numbers::marker(operator) == Some(numbers::FIT) => {
                let misfit = self.lane(node, &[]).unspecified;
                effects.fits.push(self.terms.not(misfit));
            }
            Symbol::Op(kind) if kind.is_partial() && kind.is_elementwise() => {
                for (a, b) in self.lanes(children[0]).into_iter().zip(self.lanes(children[1])) {
                    effects.conditions.push((node, self.terms.is_defined(kind, a, b)));
                }
            }
            Symbol::Op(kind) if kind.is_partial() => self.in_bounds(node, effects),
            _ => {}
        }
    }

    /// One trip of a `build` or an `each`. What it needs and does counts only if it is made.
    fn trip(&mut self, node: Id, is_made: Term, effects: &mut Effects) {
        let (operator, children) = (self.graph.operator(node), self.children(node));
        let (conditions, reads, writes) = (effects.conditions.len(), effects.reads.len(), effects.writes.len());
        children.iter().for_each(|&child| self.run(child, effects));
        if operator.symbol == Symbol::Build {
            self.in_bounds(node, effects);
        }
        if operator.expected_trips().is_none() {
            return;
        }
        // The loop must come to an end, and its counter must not wrap.
        let step = self.lane(children[2], &[]);
        let skipped = Lane { value: self.terms.with_int(OpKind::Subi, step.value, 1), ..step };
        self.at_most(node, skipped, i64::from(i32::MAX / 2), effects);
        let is_skipped = self.terms.not(is_made);
        for (_, condition) in &mut effects.conditions[conditions..] {
            *condition = self.terms.or([is_skipped, *condition]);
        }
        for access in effects.reads[reads..].iter_mut().chain(&mut effects.writes[writes..]) {
            access.mask = self.terms.and([is_made, access.mask]);
        }
    }

    /// The reads in `effects` again, at each index that is no constant and at which a lane has been asked for. A
    /// result that reads at such an index is then seen to be right without a search among all lanes.
    pub fn searched_reads(&mut self, effects: &Effects) -> Vec<Access> {
        let is_load = |node: Id| self.graph.operator(node).kind() == Some(OpKind::Load);
        let mut searched =
            self.indices_asked_for(|node| is_load(node) && effects.seen.contains(&(node, Trips::default())));
        searched.retain(|(_, index)| index.iter().any(|&at| self.terms.bits(at).is_none()));
        let read = |(node, index): (Id, Args)| {
            let [address, mask] = [0, 1].map(|operand| self.lane(self.children(node)[operand], &index).value);
            let sizes = index.iter().zip(self.graph.ty(node).shape());
            let inside: Vec<Term> =
                sizes.map(|(&at, &size)| self.terms.compare_int(IntPredicate::Ult, at, size)).collect();
            let mask = self.terms.and(inside.into_iter().chain([mask]));
            Access { mask, address, bytes: self.elem(node).bytes(), value: None }
        };
        searched.into_iter().map(read).collect()
    }

    /// Asks that `0 <= number <= most`.
    fn at_most(&mut self, node: Id, number: Lane, most: i64, effects: &mut Effects) {
        let wide = self.terms.widen(number.value);
        let conditions = [
            self.terms.not(number.unspecified),
            self.terms.compare_int(IntPredicate::Sge, wide, 0),
            self.terms.compare_int(IntPredicate::Sle, wide, most),
        ];
        effects.conditions.push((node, self.terms.and(conditions)));
    }

    fn in_bounds(&mut self, node: Id, effects: &mut Effects) {
        let whole = self.graph.ty(self.whole_and_part(node).0).shape();
        for (span, size) in self.spans(node).into_iter().zip(whole) {
            self.at_most(node, span.offset, size - 1 - (span.size - 1) * span.stride, effects);
        }
    }

    fn access(&mut self, node: Id, effects: &mut Effects) {
        let (children, is_store) = (self.children(node), self.graph.operator(node).kind() == Some(OpKind::Store));
        let bytes = self.elem(if is_store { children[1] } else { node }).bytes();
        for index in self.indices(children[0]) {
            let (pointer, mask) =
                (self.lane(children[0], &index), self.lane(children[1 + usize::from(is_store)], &index));
            let is_wild = self.terms.and([mask.value, pointer.unspecified]);
            let is_wild = self.terms.or([mask.unspecified, is_wild]);
            effects.conditions.push((node, self.terms.not(is_wild)));
            let value = is_store.then(|| self.lane(children[1], &index));
            let accesses = if is_store { &mut effects.writes } else { &mut effects.reads };
            accesses.push(Access { mask: mask.value, address: pointer.value, bytes, value });
        }
    }
}
