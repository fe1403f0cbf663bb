//! A guess at how much of a tensor's computation a vector engine of floats leaves to the scalar core.

use smallvec::SmallVec;

use crate::egraph::{Graph, Id};
use crate::ir::{Elem, OpKind};

/// How many ops of a chain are looked at.
const MOST_OPS: usize = 24;

/// The ops near the end of the elementwise chain that ends in `class`, as the input spells it, that are 64 bits wide,
/// shifts or high products. None if the chain is short of lanes, or the work of rules.
pub fn scalar_passes(graph: &Graph, class: Id) -> usize {
    let input = |class: Id| graph[class].members.iter().copied().find(|&node| graph.history(node).made_by.is_none());
    let is_long = |&node: &Id| graph.ty(node).lanes() > 1 && !graph[node].facts.is_uniform();
    // A rule may have spelled a cast of the input as a conversion to floats, which then ends the chain in its place.
    let respells_a_cast = |&node: &Id| {
        let cast = graph.history(node).origin.map(|origin| &graph.node(graph.inputs[origin]).children[..]);
        matches!((cast, &graph.node(node).children[..]), (Some(&[from]), &[operand]) if graph.find(from) == graph.find(operand))
    };
    let last = input(class).or_else(|| graph[class].members.iter().copied().find(respells_a_cast));
    let mut chain: SmallVec<[Id; MOST_OPS]> = last.filter(is_long).into_iter().collect();
    let (mut next, mut passes) = (0, 0);
    while let Some(&node) = chain.get(next).filter(|_| next < MOST_OPS) {
        next += 1;
        let Some(kind) = graph.operator(node).kind().filter(|kind| kind.is_elementwise()) else { continue };
        let operands = &graph.node(node).children;
        let is_wide = operands.iter().chain([&node]).any(|&value| graph.ty(value).elem() == Some(Elem::I64));
        passes +=
            usize::from(is_wide || matches!(kind, OpKind::Mulhiui | OpKind::Shli | OpKind::Shrsi | OpKind::Shrui));
        for operand in operands.iter().filter_map(|&operand| input(operand)).filter(is_long) {
            if !chain.contains(&operand) {
                chain.push(operand);
            }
        }
    }
    passes
}
