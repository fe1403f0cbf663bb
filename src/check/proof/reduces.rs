//! One element of a reduce, in index order or in another that an `:any-order` rule may rely on.

use std::convert::Infallible;

use rustc_hash::FxHashMap;

use super::elementwise::Lane;
use super::lanes::Meaning;
use super::terms::{Args, Term};
use crate::egraph::Id;
use crate::interp::Grouping;
use crate::ir::{IntPredicate, OpKind};

#[derive(Clone, Copy)]
pub enum Order {
    Fixed(Grouping),
    /// That of the newest term which combines just the row's elements with the reduce's op, in whatever tree. Such a term
    /// is what a rule's result is made of if it only regroups.
    AsInResult,
}

impl Meaning<'_> {
    /// The elements of `node` in several orders of its reduces other than index order.
    pub fn lanes_in_other_orders(&mut self, node: Id) -> Vec<Vec<Lane>> {
        let reduces = self.graph.ids().filter(|&node| self.graph.operator(node).kind() == Some(OpKind::Reduce));
        let longest = reduces.map(|reduce| self.row_length(reduce)).max().unwrap_or(0);
        let orders = [Order::AsInResult].into_iter().chain(Grouping::others(longest).map(Order::Fixed));
        orders.map(|order| self.in_order(order, |meaning| meaning.lanes(node))).collect()
    }

    fn row_length(&self, reduce: Id) -> usize {
        self.graph.ty(self.children(reduce)[0]).shape()[self.axis(reduce)] as usize
    }

    pub fn reduced(&mut self, node: Id, index: &[Term]) -> Lane {
        let (source, axis, elem) = (self.children(node)[0], self.axis(node), self.elem(node));
        let (combiner, length) = (self.graph.operator(node).combiner.unwrap_or(OpKind::Addi), self.row_length(node));
        let element = |at: usize| {
            let mut from = Args::from_slice(index);
            from.insert(axis, self.position(at as i64));
            self.lane(source, &from)
        };
        let row: Vec<Lane> = (0..length).map(element).collect();
        let (grouping, regrouped) = match self.order {
            Order::Fixed(Grouping::From(first)) => (Grouping::From(first % length.max(1)), None),
            Order::Fixed(grouping) => (grouping, None),
            Order::AsInResult => (Grouping::INDEX_ORDER, self.newest_tree(combiner, &row)),
        };
        let Ok(total) = grouping.reduce(row, |a, b| Ok::<_, Infallible>(self.binary(combiner, a, b, elem)));
        let total = total.unwrap_or_else(|| self.terms.unspecified(elem));
        Lane { value: regrouped.unwrap_or(total.value), ..total }
    }

    /// A scan is always in index order.
    pub fn scanned(&mut self, node: Id, index: &[Term]) -> Lane {
        let (operator, axis, elem) = (self.graph.operator(node), self.axis(node), self.elem(node));
        let mut places: Vec<i64> = (0..self.row_length(node) as i64).collect();
        if operator.attrs.flag("reverse") {
            places.reverse();
        }
        let (mut from, mut total, mut chosen) = (Args::from_slice(index), None, self.terms.unspecified(elem));
        for at in places {
            from[axis] = self.position(at);
            let (next, combiner) =
                (self.lane(self.children(node)[0], &from), operator.combiner.unwrap_or(OpKind::Addi));
            let sum = total.map_or(next, |total| self.binary(combiner, total, next, elem));
            total = Some(sum);
            let is_here = self.terms.compare_int(IntPredicate::Eq, index[axis], at);
            chosen = self.terms.choose(is_here, sum, chosen);
        }
        chosen
    }

    fn newest_tree(&self, combiner: OpKind, row: &[Lane]) -> Option<Term> {
        let mut wanted: Vec<Term> = row.iter().map(|lane| lane.value).collect();
        wanted.sort_unstable();
        let mut leaves: FxHashMap<Term, Vec<Term>> = wanted.iter().map(|&element| (element, vec![element])).collect();
        let mut newest = None;
        for term in self.terms.all().filter(|&term| self.terms.kind(term) == Some(combiner)) {
            let [a, b] = [0, 1].map(|at| leaves.get(&self.terms[term].args[at]));
            if let Some((a, b)) =
                a.zip(b).filter(|(a, b)| a.len() + b.len() <= row.len() && !leaves.contains_key(&term))
            {
                let mut both = [&a[..], b].concat();
                both.sort_unstable();
                newest = if both == wanted { Some(term) } else { newest };
                leaves.insert(term, both);
            }
        }
        newest
    }
}
