//! Guesses at where a value comes from and what it is used for. They only decide what is worth trying.

use rustc_hash::FxHashSet;

use crate::egraph::{Graph, Id, Symbol};
use crate::ir::OpKind;

/// How many classes one search looks at.
const MOST_CLASSES: usize = 256;

/// The classes that `next` leads to from `start`, in any number of steps, and `start` itself.
fn closure<I: IntoIterator<Item = Id>>(graph: &Graph, start: Id, next: impl Fn(Id) -> I) -> Vec<Id> {
    let (mut found, mut done) = (vec![graph.resolve(start)], 0);
    let mut seen: FxHashSet<Id> = found.iter().copied().collect();
    while let Some(&class) = found.get(done).filter(|_| done < MOST_CLASSES) {
        found.extend(next(class).into_iter().map(|other| graph.resolve(other)).filter(|&other| seen.insert(other)));
        done += 1;
    }
    found
}

fn keeps_numbers(kind: OpKind) -> bool {
    use OpKind::*;
    matches!(kind, Splat | Broadcast | ExpandDims | Extsi | Trunci | Extract | ConvertLayout)
}

/// The classes of which `class` is a cast or a repetition.
fn sources(graph: &Graph, class: Id) -> Vec<Id> {
    closure(graph, class, |class| graph.ops(class).filter(|op| keeps_numbers(op.1)).map(|(_, _, operands)| operands[0]))
}

/// The leaf of the argument that `class` is a cast or a repetition of.
pub fn argument(graph: &Graph, class: Id) -> Option<Id> {
    let is_argument = |&class: &Id| graph[class].members.iter().any(|leaf| graph.parameters.contains_key(leaf));
    sources(graph, class).into_iter().find(|class| is_argument(class) && graph.ty(*class).is_scalar())
}

pub fn hint(graph: &Graph, class: Id) -> i64 {
    let members = argument(graph, class).into_iter().flat_map(|argument| &graph[argument].members);
    members.filter_map(|leaf| graph.parameters.get(leaf)).copied().max().unwrap_or(1)
}

/// `None` unless `source` is `program`, `counter` or `memory`.
pub fn varies_with(graph: &Graph, class: Id, source: &str) -> Option<bool> {
    let oldest = |class: Id| graph[class].members.iter().copied().find(|&node| !graph.is_stale(node));
    // A loop that fills in a tensor of indices reads memory only if what it yields does.
    let filler = |node: Id| {
        let is_indices = source == "memory" && graph.ty(node).is_tensor() && graph.ty(node).elem()?.is_int();
        let view = &graph.statements[*graph.owners.get(&node).filter(|_| is_indices)? as usize];
        view.kinds.contains(&OpKind::Insert).then_some(view)
    };
    let operands = |class: Id| {
        oldest(class).into_iter().flat_map(|node| {
            let yields = filler(node).into_iter().flat_map(|view| &view.blocks).flat_map(|block| &block.yields);
            graph.node(node).children.iter().chain(yields).copied()
        })
    };
    let is_source = |&class: &Id| {
        let symbol = oldest(class).map(|node| graph.operator(node).symbol);
        let is_counter = graph.counter_bounds(class).is_some();
        match source {
            "program" => symbol == Some(Symbol::Op(OpKind::ProgramId)),
            // What a loop carries changes with its counter, and what a branch gives may.
            "counter" => is_counter || graph.owner(class).is_some(),
            _ => match symbol {
                Some(Symbol::Leaf(_)) => {
                    !is_counter && argument(graph, class).is_none() && oldest(class).and_then(filler).is_none()
                }
                _ => symbol == Some(Symbol::Op(OpKind::Load)),
            },
        }
    };
    matches!(source, "program" | "counter" | "memory").then(|| closure(graph, class, operands).iter().any(is_source))
}

/// The nodes that use a class, or a class that forwards to it.
fn users(graph: &Graph, class: Id) -> impl Iterator<Item = (Id, OpKind)> {
    graph.parents(class).filter_map(|node| match graph.operator(node).symbol {
        Symbol::Op(kind) => Some((node, kind)),
        _ => None,
    })
}

/// Whether `class`, or a cast of it, is divided by a number that is no constant.
pub fn is_split(graph: &Graph, class: Id) -> bool {
    let casts =
        closure(graph, class, |class| users(graph, class).filter(|user| keeps_numbers(user.1)).map(|user| user.0));
    casts.iter().any(|&cast| {
        users(graph, cast).any(|(node, kind)| {
            let operands = &graph.node(node).children;
            matches!(kind, OpKind::Divsi | OpKind::Divui | OpKind::Remsi | OpKind::Remui)
                && graph.resolve(operands[0]) == cast
                && graph[operands[1]].facts.constant.is_none()
        })
    })
}

/// Whether some tensor that is `counter` plus an offset is compared with `bound`.
pub fn masks_by(graph: &Graph, counter: Id, bound: Id) -> bool {
    let shifts = |&(_, kind): &(Id, OpKind)| keeps_numbers(kind) || kind == OpKind::Addi;
    let indices = closure(graph, counter, |class| users(graph, class).filter(shifts).map(|user| user.0));
    let is_bound = |other: Id| match graph[bound].facts.int() {
        Some(number) => graph[other].facts.int() == Some(number),
        None => sources(graph, other).contains(&graph.resolve(bound)),
    };
    indices.iter().filter(|&&index| !graph[index].facts.is_uniform()).any(|&index| {
        users(graph, index).any(|(node, kind)| {
            kind == OpKind::Cmpi && graph[node].facts.constant.is_none() && is_bound(graph.node(node).children[1])
        })
    })
}
