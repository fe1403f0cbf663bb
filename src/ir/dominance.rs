//! Which blocks of a region every path to another must pass.
//!
//! This is Lengauer and Tarjan's algorithm, with path compression. The iterative one that `petgraph` has takes
//! quadratic time on a long chain of blocks that can each leave to a common exit.

use super::Region;

/// By block; `None` for the entry and for unreachable blocks.
pub fn immediate_dominators(region: &Region) -> Vec<Option<usize>> {
    let successors = |block: usize| region.blocks[block].ops.iter().flat_map(|op| &op.successors).map(|to| to.block);
    of_graph(region.blocks.len(), successors)
}

fn of_graph<I: Iterator<Item = usize>>(count: usize, successors: impl Fn(usize) -> I) -> Vec<Option<usize>> {
    if count <= 1 {
        return vec![None; count];
    }
    // From here on, blocks go by their numbers in depth-first order.
    let (mut blocks, mut parents, mut predecessors) = (Vec::new(), Vec::new(), Vec::<Vec<usize>>::new());
    let (mut numbers, mut edges) = (vec![None; count], vec![(0, 0)]);
    while let Some((from, block)) = edges.pop() {
        let number = *numbers[block].get_or_insert_with(|| {
            edges.extend(successors(block).map(|to| (blocks.len(), to)));
            blocks.push(block);
            parents.push(from);
            predecessors.push(Vec::new());
            blocks.len() - 1
        });
        predecessors[number].push(from);
    }

    let all = || (0..blocks.len()).collect();
    let mut forest = Forest { semidominators: all(), least: all(), ancestors: vec![None; blocks.len()] };
    let (mut dominators, mut buckets) = (vec![0; blocks.len()], vec![Vec::new(); blocks.len()]);
    for (block, &parent) in parents.iter().enumerate().skip(1).rev() {
        for &from in &predecessors[block] {
            let least = forest.least_above(from);
            forest.semidominators[block] = forest.semidominators[block].min(forest.semidominators[least]);
        }
        buckets[forest.semidominators[block]].push(block);
        forest.ancestors[block] = Some(parent);
        for below in std::mem::take(&mut buckets[parent]) {
            let least = forest.least_above(below);
            dominators[below] = if forest.semidominators[least] < parent { least } else { parent };
        }
    }
    let mut by_block = vec![None; count];
    for block in 1..blocks.len() {
        if dominators[block] != forest.semidominators[block] {
            dominators[block] = dominators[dominators[block]];
        }
        by_block[blocks[block]] = Some(blocks[dominators[block]]);
    }
    by_block
}

/// The part of the depth-first tree whose semidominators are known.
struct Forest {
    semidominators: Vec<usize>,
    ancestors: Vec<Option<usize>>,
    /// The block with the least semidominator on the path from each block up to just below its entry in `ancestors`.
    least: Vec<usize>,
}

impl Forest {
    /// The block with the least semidominator on the path from `block` up to just below its root.
    fn least_above(&mut self, block: usize) -> usize {
        let path: Vec<usize> = std::iter::successors(Some(block), |&below| self.ancestors[below]).collect();
        for pair in path.windows(2).rev().skip(1) {
            let (below, above) = (pair[0], pair[1]);
            if self.semidominators[self.least[above]] < self.semidominators[self.least[below]] {
                self.least[below] = self.least[above];
            }
            self.ancestors[below] = self.ancestors[above];
        }
        self.least[block]
    }
}

#[cfg(test)]
mod tests {
    use std::hash::BuildHasher;

    use petgraph::algo::dominators::simple_fast;
    use petgraph::graph::{DiGraph, NodeIndex};

    #[test]
    fn it_agrees_with_the_iterative_algorithm_on_random_graphs() {
        for seed in 0..2000usize {
            let count = 1 + seed % 24;
            let block =
                |edge: usize, end: u8| (rustc_hash::FxBuildHasher.hash_one((end, edge, seed)) >> 8) as usize % count;
            let mut graph = DiGraph::<(), (), usize>::default();
            (0..count).for_each(|_| _ = graph.add_node(()));
            graph.extend_with_edges((0..count * (2 + seed % 5) / 2).map(|edge| (block(edge, 0), block(edge, 1))));
            let expected = simple_fast(&graph, 0.into());
            let expected = graph.node_indices().map(|node| expected.immediate_dominator(node).map(NodeIndex::index));
            let found = super::of_graph(count, |from| graph.neighbors(from.into()).map(NodeIndex::index));
            assert_eq!(found, expected.collect::<Vec<_>>(), "{graph:?}");
        }
    }
}
