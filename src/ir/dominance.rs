//! Which blocks of a region every path to another must pass.

use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};

use super::Region;

/// By block; `None` for the entry and for unreachable blocks.
pub fn immediate_dominators(region: &Region) -> Vec<Option<usize>> {
    let count = region.blocks.len();
    if count <= 1 {
        return vec![None; count];
    }
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: Vec<_> = region.blocks.iter().map(|_| graph.add_node(())).collect();
    for (block, &from) in region.blocks.iter().zip(&nodes) {
        for successor in block.ops.iter().flat_map(|op| &op.successors) {
            graph.add_edge(from, nodes[successor.block], ());
        }
    }
    let tree = dominators::simple_fast(&graph, nodes[0]);
    nodes.into_iter().map(|node| tree.immediate_dominator(node).map(NodeIndex::index)).collect()
}
