//! Strongly connected components, by Tarjan's algorithm without recursion.

use std::ops::Range;

const UNVISITED: usize = 0;
const FINISHED: usize = usize::MAX;

/// Calls `visit` with each component that `roots` reach, after every component that it leads to.
pub fn for_each_component<I: Iterator<Item = usize>>(
    count: usize,
    roots: Range<usize>,
    successors: impl Fn(usize) -> I,
    mut visit: impl FnMut(&[usize]),
) {
    // A node's number is one more than its place on `stack`, and is lowered to the least number that it reaches.
    let (mut numbers, mut stack) = (vec![UNVISITED; count], Vec::new());
    let mut path: Vec<(usize, usize, I)> = Vec::new();
    for root in roots.rev() {
        let mut next = Some(root);
        loop {
            match next {
                Some(node) if numbers[node] == UNVISITED => {
                    stack.push(node);
                    numbers[node] = stack.len();
                    path.push((node, stack.len(), successors(node)));
                }
                Some(node) => {
                    path.last().into_iter().for_each(|&(from, ..)| numbers[from] = numbers[from].min(numbers[node]))
                }
                None => {
                    let Some((node, own, _)) = path.pop() else { break };
                    if numbers[node] == own {
                        visit(&stack[own - 1..]);
                        stack.drain(own - 1..).for_each(|member| numbers[member] = FINISHED);
                    }
                    next = Some(node);
                    continue;
                }
            }
            next = path.last_mut().and_then(|(.., successors)| successors.next());
        }
    }
}
