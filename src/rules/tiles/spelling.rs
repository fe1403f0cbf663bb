//! Whether an access is spelled as a tile already, so that rules need not write it anew.

use rustc_hash::FxHashSet;

use crate::egraph::{Graph, Id, Symbol};
use crate::facts::Step;
use crate::ir::{Elem, IntPredicate, OpKind};

/// How many ops of one access are looked at. Each of a chain of loads may build on the address of the one before, and
/// following them all to the start would take quadratic time.
const MAX_VISITS: usize = 128;

/// `tile` for base, strides and upper bounds, `window` if there is a lower bound too, and otherwise `other`.
///
/// It goes by the oldest node of each class. The answer only saves work, so it may err on either side.
pub fn spelling(graph: &Graph, pointers: Id, mask: Id) -> &'static str {
    let oldest = |class: Id| {
        let members = &graph[graph.resolve(class)].members;
        members.iter().copied().find(|&node| !graph.is_stale(node)).unwrap_or(members[0])
    };
    let is_uniform = |class: Id| graph[class].facts.is_uniform();
    let is_pointer_sum =
        matches!(graph.operator(oldest(pointers)).symbol, Symbol::Op(OpKind::AddPtr | OpKind::Splat) | Symbol::Leaf(_));
    let mut spelling = if is_pointer_sum { "tile" } else { return "other" };
    let (mut waiting, mut seen) = (vec![oldest(pointers), oldest(mask)], FxHashSet::default());
    while let Some(node) = waiting.pop().filter(|_| seen.len() < MAX_VISITS) {
        let (operator, operands) = (graph.operator(node), &graph.node(node).children[..]);
        let is_mask = operator.ty.elem() == Some(Elem::I1);
        let is_fine = match (operator.kind(), operands) {
            _ if operator.ty.is_scalar() || graph[node].facts.constant.is_some() || !seen.insert(node) => continue,
            _ if is_mask && is_uniform(node) => false,
            // What a branch or a loop gives is a tile only if a loop has carried one, and then its steps are known.
            (None, _) => !graph[node].facts.steps.contains(&Step::Irregular),
            (Some(OpKind::MakeRange | OpKind::Splat | OpKind::Broadcast | OpKind::ExpandDims), _) => true,
            (Some(OpKind::Addi | OpKind::Extsi | OpKind::AddPtr), _) => true,
            (Some(OpKind::Muli), &[a, b]) => is_uniform(a) || is_uniform(b),
            (Some(OpKind::Andi), _) => is_mask,
            (Some(OpKind::Cmpi), &[value, limit]) => {
                let counts = graph[value].facts.steps.iter().any(|step| step.nominal() == Some(1));
                let has_one_axis = operator.ty.shape().iter().filter(|&&size| size > 1).count() == 1;
                let predicate = IntPredicate::of(&operator.attrs);
                // A compiler takes a lower bound of zero as it is, and no respelling would be cheaper.
                if predicate == Some(IntPredicate::Sge) && graph[limit].facts.int() != Some(0) {
                    spelling = "window";
                }
                matches!(predicate, Some(IntPredicate::Slt | IntPredicate::Sge))
                    && counts
                    && has_one_axis
                    && is_uniform(limit)
            }
            _ => false,
        };
        if !is_fine {
            return "other";
        }
        waiting.extend(operands.iter().map(|&operand| oldest(operand)));
    }
    spelling
}
