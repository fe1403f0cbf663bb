//! The copies that an op causes by computing in place.
//!
//! Whether one is made depends on other ops, so `cost(IR)` finds it only in a finished function. Extraction goes by the
//! input instead: an operand that the input reads again later will most likely be read again in the output too.

use rustc_hash::FxHashMap;

use crate::egraph::{Content, Graph, Id, Point, Skeleton};
use crate::facts::OpView;
use crate::ir::OpKind;
use crate::target::{Covers, Pricer};

/// A place in program order: a point, and an index into [`Skeleton::inputs`].
type Place = (Point, usize);

pub struct Copies<'a> {
    graph: &'a Graph,
    skeleton: &'a Skeleton<'a>,
    /// By class, where the input last reads it.
    last_reads: Vec<Place>,
    /// For each class of tensors that an `scf.for` yields, the class of the argument that it updates.
    updates: FxHashMap<Id, Id>,
}

impl<'a> Copies<'a> {
    pub fn new(graph: &'a Graph, skeleton: &'a Skeleton<'a>) -> Self {
        let mut last_reads = vec![(Point::ROOT, 0); graph.len()];
        let mut read = |class: Id, place: Place| {
            let last = &mut last_reads[usize::from(graph.find(class))];
            *last = place.max(*last);
        };
        for (index, input) in skeleton.inputs.iter().enumerate() {
            let operands = input.op.operands.iter().filter_map(|operand| skeleton.classes[operand.index()]);
            operands.for_each(|class| read(class, (input.point, index)));
        }
        let (mut updates, mut worklist) = (FxHashMap::default(), Vec::new());
        for statement in &skeleton.statements {
            let Content::Op { uses, regions } = &statement.content else { continue };
            uses.iter().for_each(|&class| read(class, (statement.before, usize::MAX)));
            let Some(body) = statement.op.body(0).filter(|_| statement.op.kind == OpKind::For) else { continue };
            let yielded = regions[0][0].last().map(|&end| skeleton.statements[end].content.uses()).unwrap_or_default();
            let arguments = body.args[1..].iter().map(|argument| skeleton.classes[argument.index()]);
            worklist
                .extend(yielded.into_iter().zip(arguments).filter_map(|(class, argument)| Some((class, argument?))));
        }
        while let Some((class, argument)) = worklist.pop() {
            if graph.ty(class).is_tensor() && updates.insert(graph.find(class), graph.find(argument)).is_none() {
                worklist.extend(graph[class].substitutes.iter().map(|&(substitute, _)| (substitute, argument)));
            }
        }
        Self { graph, skeleton, last_reads, updates }
    }

    /// Adds to the covers of `node` the copy of an operand that it overwrites but that is still needed, and the copy of
    /// its result into the buffer that a loop carries. It runs `weight` times, and an operand `weight_of` times.
    pub fn charge(
        &self,
        covers: &mut Covers,
        node: Id,
        (view, operands): (&OpView, &[Id]),
        pricer: &Pricer,
        (weight, weight_of): (f64, impl Fn(Id) -> f64),
    ) {
        let graph = self.graph;
        let place = || graph.history(node).origin.map(|origin| (self.skeleton.inputs[origin].point, origin));
        let is_needed_again = |class: Id| {
            weight_of(class) < weight
                || place().is_some_and(|here| self.last_reads[usize::from(graph.find(class))] > here)
        };
        let copy_back = self.updates.get(&graph.find(node)).map_or(0.0, |&argument| {
            pricer.carrying_cycles(view, operands.iter().position(|&operand| graph.find(operand) == argument))
        });
        for cover in covers {
            let copy = cover.overwrites.filter(|&(operand, _)| is_needed_again(operands[operand]));
            cover.cycles = (cover.cycles + copy.map_or(0.0, |(_, cycles)| cycles) + copy_back).max(0.0);
        }
    }
}
