//! Which applications of rules lead from the input to a choice.
//!
//! Nodes that can stand for each other form a graph, whose edges are rule applications and congruences. The shortest
//! path from an operand, as the input wrote it, to a chosen node names the rules that replaced that operand. The same
//! is then done for the nodes that those rules matched, and for their operands.

use std::collections::{BTreeSet, VecDeque};

use super::Choice;
use crate::egraph::{Graph, Id};

/// A node's first step on its shortest path to a chosen node.
#[derive(Clone, Copy, PartialEq)]
enum Hop {
    Unknown,
    /// The node was chosen, or matched by a rule that was used.
    End,
    /// The path goes on to this node, by the link with this index or else by congruence.
    Next(Id, Option<usize>),
}

struct Search<'a> {
    graph: &'a Graph,
    /// Each link and each pair of congruent nodes, in both directions, sorted.
    edges: Vec<(Id, Id, Option<usize>)>,
    hops: Vec<Hop>,
    is_required: Vec<bool>,
    /// The required nodes whose hop is known but not yet followed.
    worklist: Vec<Id>,
    used: BTreeSet<(usize, Id)>,
}

/// Each is a rule's index in the schedule, and the node at the top of its match.
pub fn rules_behind(choice: &Choice) -> BTreeSet<(usize, Id)> {
    let (problem, graph) = (choice.problem, choice.problem.graph);
    if graph.links.is_empty() {
        return BTreeSet::new();
    }
    let chosen = || choice.live_alternatives().filter_map(|alternative| problem.alternatives[alternative].node());
    let mut search = Search::new(graph);
    search.end_at(chosen());
    problem
        .skeleton
        .statements
        .iter()
        .flat_map(|statement| statement.content.uses())
        .for_each(|node| search.require(node));
    chosen().for_each(|node| search.require_operands(node));
    search.follow();
    // A class that is live in two roles may have two chosen nodes, and the paths so far led only to the nearer one.
    if chosen().any(|node| !search.is_required[usize::from(node)]) {
        let reached: Vec<Id> = graph.ids().filter(|&node| search.is_required[usize::from(node)]).collect();
        search.hops.fill(Hop::Unknown);
        search.end_at(reached.into_iter());
        chosen().for_each(|node| search.require(node));
        search.follow();
    }
    search.used
}

impl<'a> Search<'a> {
    fn new(graph: &'a Graph) -> Self {
        let links = graph.links.iter().enumerate().map(|(index, link)| (link.from, link.to, Some(index)));
        let congruences = graph.ids().filter_map(|node| Some((node, graph.older_twin(node)?, None)));
        let mut edges: Vec<_> =
            links.chain(congruences).flat_map(|(a, b, link)| [(a, b, link), (b, a, link)]).collect();
        edges.sort_unstable();
        let (hops, is_required) = (vec![Hop::Unknown; graph.len()], vec![false; graph.len()]);
        Self { graph, edges, hops, is_required, worklist: Vec::new(), used: BTreeSet::new() }
    }

    /// Searches breadth first from `ends`, and gives a hop to each node that has none yet.
    fn end_at(&mut self, ends: impl Iterator<Item = Id>) {
        let mut queue: VecDeque<(Id, Hop)> = ends.map(|end| (end, Hop::End)).collect();
        while let Some((node, hop)) = queue.pop_front() {
            if self.hops[usize::from(node)] != Hop::Unknown {
                continue;
            }
            self.hops[usize::from(node)] = hop;
            self.worklist.extend(self.is_required[usize::from(node)].then_some(node));
            let edges = self.edges[self.edges.partition_point(|edge| edge.0 < node)..].iter();
            queue.extend(
                edges.take_while(|edge| edge.0 == node).map(|&(_, other, link)| (other, Hop::Next(node, link))),
            );
        }
    }

    fn follow(&mut self) {
        let graph = self.graph;
        while let Some(node) = self.worklist.pop() {
            let Hop::Next(next, link) = self.hops[usize::from(node)] else { continue };
            self.require(next);
            match link.map(|link| &graph.links[link]).and_then(|link| Some((link.rule?, link))) {
                Some((rule, link)) => {
                    self.used.insert((rule, link.from));
                    self.end_at(link.matched.iter().copied());
                    for &matched in &link.matched {
                        self.require(matched);
                        self.require_operands(matched);
                    }
                }
                None => [node, next].into_iter().for_each(|congruent| self.require_operands(congruent)),
            }
        }
    }

    fn require(&mut self, node: Id) {
        let is_new = !std::mem::replace(&mut self.is_required[usize::from(node)], true);
        self.worklist.extend((is_new && self.hops[usize::from(node)] != Hop::Unknown).then_some(node));
    }

    fn require_operands(&mut self, node: Id) {
        self.graph.node(node).children.iter().for_each(|&child| self.require(child));
    }
}
