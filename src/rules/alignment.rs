//! Guesses which sizes keep a GPU backend from moving several neighbouring elements with one instruction.
//!
//! It goes backwards through an address and a mask, and asks of each operand what Triton's axis analysis would need to
//! know of it. For `p + row * n + lane` under `lane < m`, the answer is that `n` and `m` are multiples of the width.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::origins;
use crate::egraph::{Graph, Id};
use crate::facts::Step;
use crate::ir::{IntPredicate, OpKind};

const MOST_VISITS: usize = 600;
const MOST_MEMBERS: usize = 6;

/// What must be true of each group of so many neighbours.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Need {
    Equal,
    /// They are equal, and a multiple of their count.
    Aligned,
    /// They count up from such a multiple.
    Consecutive,
}

type Sizes = SmallVec<[Id; 4]>;

/// `None` if no sizes would do.
pub fn unaligned(graph: &Graph, pointers: Id, mask: Id, width: i64) -> Option<Sizes> {
    let zeros = u8::try_from(width.checked_ilog2()?).ok()?;
    let mut search = Search { graph, zeros, known: FxHashMap::default() };
    let axes = graph.ty(pointers).shape().iter().enumerate().rev().filter(|&(_, &size)| size >= width);
    // Neighbours that read one address need only one load too, and what is computed from it is computed once.
    let needs = [Need::Consecutive, Need::Equal].into_iter();
    let mut ways = needs.flat_map(|need| axes.clone().map(move |(axis, _)| (need, axis)));
    ways.find_map(|(need, axis)| search.all([(pointers, need), (mask, Need::Equal)], Some(axis)))
}

struct Search<'g> {
    graph: &'g Graph,
    zeros: u8,
    /// `None` too while it is being worked out. Without an axis, the value is repeated along the one in question.
    known: FxHashMap<(Id, Need, Option<usize>), Option<Sizes>>,
}

impl Search<'_> {
    fn all(&mut self, needs: impl IntoIterator<Item = (Id, Need)>, axis: Option<usize>) -> Option<Sizes> {
        let mut sizes = Sizes::new();
        for (class, need) in needs {
            sizes.extend(self.class(class, need, axis)?);
        }
        sizes.sort_unstable();
        sizes.dedup();
        Some(sizes)
    }

    fn best<const N: usize>(&mut self, operands: &[Id], ways: &[[Need; N]], axis: Option<usize>) -> Option<Sizes> {
        ways.iter().filter_map(|&way| self.all(operands.iter().copied().zip(way), axis)).min_by_key(Sizes::len)
    }

    fn class(&mut self, class: Id, need: Need, axis: Option<usize>) -> Option<Sizes> {
        let (graph, class) = (self.graph, self.graph.resolve(class));
        let facts = &graph[class].facts;
        let axis = axis.filter(|&axis| facts.steps.get(axis).is_some_and(|&step| step != Step::UNIFORM));
        match (need, axis) {
            (Need::Equal, None) => return Some(Sizes::new()),
            (Need::Consecutive, None) => return None,
            (Need::Aligned, _) if facts.trailing_zeros >= self.zeros => return self.class(class, Need::Equal, axis),
            _ => {}
        }
        if let Some(known) = self.known.get(&(class, need, axis)) {
            return known.clone();
        }
        (self.known.len() < MOST_VISITS).then_some(())?;
        self.known.insert((class, need, axis), None);
        let sizes = self.itself(class).or_else(|| {
            let ops = graph.ops(class).take(MOST_MEMBERS);
            ops.filter_map(|(node, _, operands)| self.op(node, &operands, need, axis)).min_by_key(Sizes::len)
        });
        self.known.insert((class, need, axis), sizes.clone());
        sizes
    }

    /// What it takes to align a scalar without looking into it. An argument that points somewhere has a hint or is lost.
    fn itself(&self, class: Id) -> Option<Sizes> {
        let (graph, ty) = (self.graph, self.graph.ty(class));
        let elem = ty.elem().filter(|_| ty.is_scalar())?;
        if let Some(pointee) = elem.pointee() {
            return (origins::hint(graph, class) >= (pointee.bytes() as i64) << self.zeros).then(Sizes::new);
        }
        let is_constant = |class: Id| graph[class].facts.constant.is_some();
        let is_scaled = graph.ops(class).any(|op| op.1 == OpKind::Muli && op.2.iter().any(|&it| is_constant(it)));
        let is_size = !is_constant(class)
            && !is_scaled
            && ["program", "counter", "memory"].iter().all(|it| origins::varies_with(graph, class, it) == Some(false));
        is_size.then(|| Sizes::from_slice(&[origins::argument(graph, class).unwrap_or(class)]))
    }

    fn op(&mut self, node: Id, operands: &[Id], need: Need, axis: Option<usize>) -> Option<Sizes> {
        use {Need::*, OpKind::*};
        let operator = self.graph.operator(node);
        match (operator.kind()?, need) {
            (MakeRange, Consecutive) => (self.graph[node].facts.first_trailing_zeros >= self.zeros).then(Sizes::new),
            (Splat | Broadcast | Extsi | Extui | Trunci, _) => self.class(operands[0], need, axis),
            (ExpandDims, _) => {
                let added = usize::try_from(operator.attrs.int("axis")?).ok()?;
                self.class(operands[0], need, axis.map(|axis| axis - usize::from(added < axis)))
            }
            (Addi | AddPtr, Consecutive) => self.best(operands, &[[need, Aligned], [Aligned, need]], axis),
            (Subi | Remsi | Remui, Consecutive) => self.best(operands, &[[need, Aligned]], axis),
            (Addi | AddPtr | Subi | Remsi | Remui, Aligned) => self.best(operands, &[[Aligned, Aligned]], axis),
            (Muli, Aligned) => self.best(operands, &[[Aligned, Equal], [Equal, Aligned]], axis),
            (Divsi | Divui, Equal) => self.best(operands, &[[Equal, Equal], [Consecutive, Aligned]], axis),
            (Cmpi, Equal) if matches!(IntPredicate::of(&operator.attrs)?, IntPredicate::Slt | IntPredicate::Sge) => {
                self.best(operands, &[[Equal, Equal], [Consecutive, Aligned]], axis)
            }
            (kind, Equal) if kind.is_elementwise() => self.all(operands.iter().map(|&operand| (operand, Equal)), axis),
            _ => None,
        }
    }
}
