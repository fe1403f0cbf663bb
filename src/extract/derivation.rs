//! Which applications of rules lead from the input to a choice.
//!
//! Links and twins join the nodes that can stand for each other. From each operand as it was written, the shortest way
//! over them to a chosen node names the rules that replaced it. Those rules' own operands are then followed in turn.

use std::collections::{BTreeSet, VecDeque};

use super::Choice;
use crate::egraph::{Graph, Id};

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Unknown,
    /// The node was chosen, or matched by a rule that was used.
    End,
    /// On to this node, by a link or because the two are twins.
    Next(Id, Option<usize>),
}

struct Search<'a> {
    graph: &'a Graph,
    /// Each link and each pair of twins, in both directions, sorted.
    edges: Vec<(Id, Id, Option<usize>)>,
    ways: Vec<Way>,
    is_wanted: Vec<bool>,
    /// The nodes that are wanted, and whose way is known but not yet taken.
    waiting: Vec<Id>,
    used: BTreeSet<(usize, Id)>,
}

/// Each is a rule's index in the schedule, and the node at the top of its match.
pub fn rules_behind(choice: &Choice) -> BTreeSet<(usize, Id)> {
    let (menu, graph) = (choice.menu, choice.menu.graph);
    if graph.links.is_empty() {
        return BTreeSet::new();
    }
    let chosen = || choice.live_offers().filter_map(|offer| menu.offers[offer].node());
    let mut search = Search::new(graph);
    search.end_at(chosen());
    menu.skeleton.statements.iter().flat_map(|statement| statement.content.uses()).for_each(|node| search.want(node));
    chosen().for_each(|node| search.want_operands(node));
    search.follow();
    // A value that is had in two roles has a second node, to which no shortest way led.
    if chosen().any(|node| !search.is_wanted[usize::from(node)]) {
        let reached: Vec<Id> = graph.ids().filter(|&node| search.is_wanted[usize::from(node)]).collect();
        search.ways.fill(Way::Unknown);
        search.end_at(reached.into_iter());
        chosen().for_each(|node| search.want(node));
        search.follow();
    }
    search.used
}

impl<'a> Search<'a> {
    fn new(graph: &'a Graph) -> Self {
        let links = graph.links.iter().enumerate().map(|(index, link)| (link.from, link.to, Some(index)));
        let twins = graph.ids().filter_map(|node| Some((node, graph.older_twin(node)?, None)));
        let mut edges: Vec<_> = links.chain(twins).flat_map(|(a, b, link)| [(a, b, link), (b, a, link)]).collect();
        edges.sort_unstable();
        let (ways, is_wanted) = (vec![Way::Unknown; graph.len()], vec![false; graph.len()]);
        Self { graph, edges, ways, is_wanted, waiting: Vec::new(), used: BTreeSet::new() }
    }

    /// Gives each node that has no way yet the shortest one to any of `ends`.
    fn end_at(&mut self, ends: impl Iterator<Item = Id>) {
        let mut queue: VecDeque<(Id, Way)> = ends.map(|end| (end, Way::End)).collect();
        while let Some((node, way)) = queue.pop_front() {
            if self.ways[usize::from(node)] != Way::Unknown {
                continue;
            }
            self.ways[usize::from(node)] = way;
            self.waiting.extend(self.is_wanted[usize::from(node)].then_some(node));
            let edges = self.edges[self.edges.partition_point(|edge| edge.0 < node)..].iter();
            queue.extend(
                edges.take_while(|edge| edge.0 == node).map(|&(_, other, link)| (other, Way::Next(node, link))),
            );
        }
    }

    fn follow(&mut self) {
        let graph = self.graph;
        while let Some(node) = self.waiting.pop() {
            let Way::Next(next, link) = self.ways[usize::from(node)] else { continue };
            self.want(next);
            match link.map(|link| &graph.links[link]).and_then(|link| Some((link.rule?, link))) {
                Some((rule, link)) => {
                    self.used.insert((rule, link.from));
                    self.end_at(link.matched.iter().copied());
                    for &matched in &link.matched {
                        self.want(matched);
                        self.want_operands(matched);
                    }
                }
                None => [node, next].into_iter().for_each(|twin| self.want_operands(twin)),
            }
        }
    }

    fn want(&mut self, node: Id) {
        let is_new = !std::mem::replace(&mut self.is_wanted[usize::from(node)], true);
        self.waiting.extend((is_new && self.ways[usize::from(node)] != Way::Unknown).then_some(node));
    }

    fn want_operands(&mut self, node: Id) {
        self.graph.node(node).children.iter().for_each(|&child| self.want(child));
    }
}
