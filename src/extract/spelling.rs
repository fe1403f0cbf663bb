//! How an e-node is written as ops. Prices and emitted text both come from here, so they agree.

use std::borrow::Cow;

use smallvec::SmallVec;

use crate::egraph::{Graph, Id, Operator, Symbol};
use crate::ir::{Attr, Attrs, DYNAMIC, Elem, Extent, OpKind, Shape, Slice, Type, slice_attrs};

pub struct Spelling<'a> {
    pub operator: Cow<'a, Operator>,
    pub operands: SmallVec<[Id; 4]>,
}

/// The op for a node, without the operands that MLIR lets it leave out: a true mask, an unspecified `other`, and
/// constant offsets, which become an attribute.
pub fn spell(graph: &Graph, node: Id) -> Spelling<'_> {
    let mut operator = Cow::Borrowed(graph.operator(node));
    let mut operands = SmallVec::<[Id; 4]>::from_slice(&graph.node(node).children);
    let is_true = |class: Id| graph[class].facts.constant == Some(1);
    let is_unspecified =
        |class: Id| graph[class].members.iter().any(|&member| graph.operator(member).symbol == Symbol::Unspecified);
    match operator.symbol {
        Symbol::Op(OpKind::Load) if is_true(operands[1]) => operands.truncate(1),
        Symbol::Op(OpKind::Load) if is_unspecified(operands[2]) => operands.truncate(2),
        Symbol::Op(OpKind::Store) if is_true(operands[2]) => operands.truncate(2),
        Symbol::Op(kind) => {
            let has_constants = || operands.iter().skip(1).any(|&operand| graph[operand].facts.constant.is_some());
            if let Some(slice) = Slice::of(kind, &operator.attrs, &operands).filter(|_| has_constants()) {
                let offsets = constant_offsets(graph, &slice);
                operands.truncate(operands.len() - offsets.len());
                operands.extend(slice.offsets.iter().zip(&offsets).filter_map(|pair| match pair {
                    (&Extent::Dynamic(class), &DYNAMIC) => Some(class),
                    _ => None,
                }));
                let attrs = operator.attrs.with("static_offsets", Attr::ints(&offsets, Elem::I64));
                operator.to_mut().attrs = attrs;
            }
        }
        Symbol::Unspecified => operator = Cow::Owned(any_value(&operator.ty)),
        _ => {}
    }
    Spelling { operator, operands }
}

/// MLIR refuses a constant offset that is out of bounds, even in code that never runs, so that one stays an operand.
fn constant_offsets(graph: &Graph, slice: &Slice<Id>) -> Shape {
    let constant = |(axis, &whole): (usize, &i64)| match (slice.offsets[axis], slice.sizes[axis], slice.strides[axis]) {
        (Extent::Dynamic(class), Extent::Static(size), Extent::Static(stride)) => {
            let room = whole.checked_sub(stride.checked_mul(size - 1)?)?;
            graph[class].facts.int().filter(|offset| (0..room).contains(offset))
        }
        _ => None,
    };
    graph.ty(slice.whole).shape().iter().enumerate().map(|axis| constant(axis).unwrap_or(DYNAMIC)).collect()
}

fn any_value(ty: &Type) -> Operator {
    match ty.elem().filter(|elem| !elem.is_ptr()) {
        Some(elem) => {
            Operator::op(OpKind::Constant, Attrs::default().with("value", Attr::Number { bits: 0, elem }), ty.clone())
        }
        None => Operator::op(OpKind::Poison, Attrs::default(), ty.clone()),
    }
}

/// The op with which each trip of a `build` puts its part in place, and the offsets that are operands of it.
pub fn insertion(graph: &Graph, build: Id) -> Spelling<'_> {
    let (children, whole) = (&graph.node(build).children, graph.ty(build).clone());
    let (part, offsets) = (graph.ty(children[1]), &children[children.len() - whole.rank()..]);
    if part.is_scalar() {
        let operator = Cow::Owned(Operator::op(OpKind::Insert, Attrs::default(), whole));
        return Spelling { operator, operands: offsets.into() };
    }
    let is_zero = |&offset: &Id| graph[offset].facts.int() == Some(0);
    let constants: Shape = offsets.iter().map(|offset| if is_zero(offset) { 0 } else { DYNAMIC }).collect();
    let operator = Cow::Owned(Operator::op(OpKind::InsertSlice, slice_attrs(&constants, part.shape()), whole));
    Spelling { operator, operands: offsets.iter().filter(|offset| !is_zero(offset)).copied().collect() }
}

/// The slice of run-time length that a `prefix` takes from its inside, and the op that puts it into its outside.
pub fn prefix_slices(prefix: &Operator) -> [Operator; 2] {
    let mut sizes = Shape::from_slice(prefix.ty.shape());
    sizes[prefix.attrs.int("axis").unwrap_or(0) as usize] = DYNAMIC;
    let attrs = slice_attrs(&vec![0; sizes.len()], &sizes);
    let part = Type::tensor(&sizes, prefix.ty.elem().unwrap_or(Elem::I32));
    [
        Operator::op(OpKind::ExtractSlice, attrs.clone(), part),
        Operator::op(OpKind::InsertSlice, attrs, prefix.ty.clone()),
    ]
}

/// The level and the end of the counter of the loop that a `build` or an `each` makes.
pub fn made_loop(graph: &Graph, node: Id) -> (usize, u32) {
    let counters = graph[graph.node(node).children[0]].scope.counters;
    counters.into_iter().enumerate().find(|&(_, trips)| trips > 0).unwrap_or((0, 1))
}
