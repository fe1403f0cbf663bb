//! Gives a typed pattern random shapes and attributes, from the root down, and writes its ops.
//!
//! It only has to be right often enough: the engine's matcher judges what comes out.

mod buffers;
mod statements;

use std::sync::Arc;

use super::fill::Filler;
use super::typing::{Content, TypedOp, Typing, key_pattern};
use super::{MOST_LANES, Purpose, Wants};
use crate::interp::Random;
use crate::ir::{Attr, Attrs, DYNAMIC, Elem, Op, OpKind, Shape, Shaped, Spelled, Type, Value};
use crate::pattern::{Key, Pattern, Slot};
use crate::rules::Datum;

/// The most elements that Triton allows in a tensor.
const LONG_AXIS: i64 = 1 << 20;
/// A proof has a formula for each lane. Only sizes that the rule names take it past this.
const MOST_PROVED_LANES: u64 = 64;
/// The same where each lane has a formula on each trip, and each write is compared with each other.
const MOST_UNROLLED_LANES: u64 = 8;
/// How often one op draws anew when its operands cannot have the shapes that it gave them.
const TRIES_PER_OP: usize = 6;
const MOST_TRIES: usize = 400;

/// What a failed try must take back.
#[derive(Clone)]
struct Progress {
    values: Vec<Option<Value>>,
    /// By slot.
    keys: Vec<Option<Datum>>,
    indices: Vec<Option<Vec<Value>>>,
    shapes: Vec<Shape>,
    /// What the function returns beside the pattern's value, and the buffers whose last contents it returns.
    observed: Vec<Value>,
    buffers: Vec<Value>,
    cells: Vec<(Slot, Value)>,
}

/// What a function needs beside the ops of its pattern.
pub struct Written {
    pub results: Vec<Value>,
    /// For each variable that stands for a block, the pointer to the memory that the block reads and writes.
    pub cells: Vec<(Slot, Value)>,
}

pub struct Shaper<'a, 'r> {
    typing: &'a Typing<'r>,
    pub filler: Filler<'a, 'r>,
    random: Random,
    sizes: Vec<i64>,
    most_lanes: u64,
    progress: Progress,
    tries: usize,
    /// The ops so far of the blocks around the one that is being written, outermost first.
    around: Vec<Vec<Op>>,
    /// The counter and the upper bound of the innermost loop.
    trip: Option<[Value; 2]>,
    /// What the loop round a pattern on values carries.
    carried: Option<Value>,
}

/// The shapes of an op's operands, and what else was drawn for it.
#[derive(Default)]
struct Drawn {
    shapes: Vec<Option<Shape>>,
    attrs: Attrs,
    /// How many values each of its indices can take.
    room: Option<Vec<i64>>,
}

fn layout(rank: usize, warps: usize) -> Spelled {
    let last = |size: usize| (0..rank).map(|axis| if axis + 1 == rank { size } else { 1 }).collect::<Vec<_>>();
    let order: Vec<usize> = (0..rank).rev().collect();
    let (lanes, threads) = (last(warps), last(32));
    let text = format!("sizePerThread={lanes:?},threadsPerWarp={threads:?},warpsPerCTA={:?},order={order:?}", last(4));
    Spelled::plain(&format!("#ttg.blocked<{{{}}}>", text.replace(' ', "")))
}

impl<'a, 'r> Shaper<'a, 'r> {
    pub fn new(typing: &'a Typing<'r>, filler: Filler<'a, 'r>, seed: u64) -> Self {
        let mut random = Random::new(seed);
        let is_unrolled = filler.purpose == Purpose::Proof && filler.survey.names_statements && !filler.survey.combines;
        let mut sizes = match (filler.purpose, random.below(8)) {
            _ if is_unrolled => vec![1, 2, 2],
            (Purpose::LongProof, _) => vec![1, 2, LONG_AXIS],
            (Purpose::Wide(length), _) => vec![1, 2, length],
            (Purpose::Proof, 0) => vec![1, 2, 3, 4],
            (Purpose::Proof, 1..3) => vec![2],
            (Purpose::Proof, 3..7) => vec![1, 2, 2, 4],
            (Purpose::Proof, _) | (Purpose::Run, 0..4) => vec![1, 2, 4, 8, 16],
            (Purpose::Run, _) => vec![1, 4, 16, 32, 64, 256],
        };
        if random.one_in(4) {
            let named = &filler.survey.ints;
            let spans =
                named.iter().chain(&[0]).flat_map(|start| named.iter().filter_map(|end| end.checked_sub(*start)));
            let longest = if filler.purpose == Purpose::LongProof { LONG_AXIS } else { MOST_LANES as i64 };
            sizes.extend(spans.filter(|size| (5..=longest).contains(size)).take(16));
        }
        let largest = sizes.iter().max().map_or(1, |size| size.unsigned_abs());
        let most_lanes = match filler.purpose {
            _ if is_unrolled => MOST_UNROLLED_LANES.max(largest.min(MOST_PROVED_LANES)),
            Purpose::Proof => MOST_PROVED_LANES.max(4 * largest).min(MOST_LANES),
            Purpose::LongProof => 4 * largest,
            Purpose::Wide(length) => (4 * length.unsigned_abs()).min(MOST_LANES).max(length.unsigned_abs()),
            Purpose::Run => MOST_LANES,
        };
        let slots = filler.survey.wants.len();
        let progress = Progress {
            values: vec![None; typing.len()],
            keys: vec![None; slots],
            indices: vec![None; slots],
            shapes: Vec::new(),
            observed: Vec::new(),
            buffers: Vec::new(),
            cells: Vec::new(),
        };
        Self {
            typing,
            filler,
            random,
            sizes,
            most_lanes,
            progress,
            tries: 0,
            around: Vec::new(),
            trip: None,
            carried: None,
        }
    }

    /// Writes the whole pattern.
    pub fn root(&mut self) -> Option<Written> {
        let root = self.typing.len() - 1;
        let is_in_loop = self.filler.purpose == Purpose::Run && self.filler.survey.needs_loop && self.random.one_in(2);
        let value = if is_in_loop { self.in_loop(root)? } else { self.of_any_shape(root, MOST_TRIES)? };
        let mut results = Vec::from_iter((!self.typing[root].content.is_effect()).then_some(value));
        results.extend(std::mem::take(&mut self.progress.observed).into_iter().filter(|&other| other != value));
        results.extend(std::mem::take(&mut self.progress.buffers).into_iter().map(|buffer| self.contents_of(buffer)));
        Some(Written { results, cells: std::mem::take(&mut self.progress.cells) })
    }

    /// The value of a store is what it stores.
    fn of_any_shape(&mut self, node: usize, tries: usize) -> Option<Value> {
        self.retry(tries, |shaper| {
            let rank = shaper.random.below(shaper.filler.survey.rank + 1);
            let shape = (rank > 0).then(|| shaper.shape(rank));
            let ty = shaper.ty(node, shape.as_deref(), 1);
            shaper.value(node, &ty)
        })
    }

    fn retry(&mut self, tries: usize, mut attempt: impl FnMut(&mut Self) -> Option<Value>) -> Option<Value> {
        let (progress, ops, params) = (self.progress.clone(), self.filler.builder.ops.len(), self.filler.params.len());
        let outermost = self.around.first().map_or(0, Vec::len);
        for _ in 0..tries {
            if let Some(value) = attempt(self) {
                return Some(value);
            }
            self.tries += 1;
            if self.tries >= MOST_TRIES {
                break;
            }
            self.progress.clone_from(&progress);
            self.filler.builder.ops.truncate(ops);
            self.filler.params.truncate(params);
            self.around.iter_mut().take(1).for_each(|ops| ops.truncate(outermost));
        }
        None
    }

    fn size(&mut self) -> i64 {
        self.random.pick(&self.sizes)
    }

    fn shape(&mut self, rank: usize) -> Shape {
        (0..rank).map(|_| self.size()).collect()
    }

    /// `fresh`, or as often a shape that another part of the pattern has, since guards ask for equal ones.
    fn or_earlier(&mut self, fresh: Shape, fits: impl Fn(&[i64]) -> bool) -> Shape {
        let earlier: Vec<&Shape> = self.progress.shapes.iter().filter(|shape| fits(shape)).collect();
        match self.random.choose(&earlier).copied() {
            Some(earlier) if self.random.one_in(3) => earlier.clone(),
            _ => fresh,
        }
    }

    fn ty(&self, node: usize, shape: Option<&[i64]>, variant: usize) -> Type {
        let elem = self.typing[node].elem;
        let Some(shape) = shape else { return elem.into() };
        let encoding = self.filler.survey.has_layouts.then(|| layout(shape.len(), variant));
        Type::Tensor(Arc::new(Shaped { shape: shape.into(), elem, encoding }))
    }

    fn value(&mut self, index: usize, ty: &Type) -> Option<Value> {
        let node = &self.typing[index];
        if let Some(value) = self.progress.values[index] {
            return (self.filler.builder.values.ty(value) == ty).then_some(value);
        }
        if ty.lanes() > self.most_lanes
            || ty.rank() > self.filler.survey.rank
            || !node.sorts.iter().all(|sort| sort.admits(ty))
        {
            return None;
        }
        self.progress.shapes.push(ty.shape().into());
        let value = match &node.content {
            Content::Free(slot) => self.free(*slot, ty)?,
            Content::Bound => return None,
            Content::Statement(statement) => self.retry(TRIES_PER_OP, |shaper| shaper.statement(statement, ty))?,
            Content::Op(op) if buffers::is_buffer_op(op.kind) => self.buffer_op(op, ty)?,
            Content::Number(bits) => self.filler.constant(*bits, ty),
            Content::Unspecified => self.filler.unspecified(ty)?,
            Content::Op(op) if op.kind == OpKind::Constant => self.filler.any_constant(ty),
            Content::Op(op) => {
                let tries = if op.kind.is_elementwise() && op.kind != OpKind::Select { 1 } else { TRIES_PER_OP };
                self.retry(tries, |shaper| shaper.op(op, ty))?
            }
        };
        self.progress.values[index] = Some(value);
        Some(value)
    }

    /// What stands for a variable is made before all statements. In a loop it then mostly changes from trip to trip.
    fn free(&mut self, slot: Option<Slot>, ty: &Type) -> Option<Value> {
        let wants = slot.map_or(Wants::empty(), |slot| self.filler.survey.wants[slot]);
        if let Some(place) = self.outermost(|shaper| shaper.local_memory(ty)) {
            return place;
        }
        if let Some(carried) = self.carried.filter(|_| wants.contains(Wants::CARRIED)) {
            return (self.filler.builder.values.ty(carried) == ty).then_some(carried);
        }
        if let Some(ends) = self.trip.filter(|_| self.filler.survey.needs_loop)
            && self.filler.builder.values.ty(ends[0]) == ty
        {
            return Some(self.random.pick(&ends));
        }
        let value = self.outermost(|shaper| shaper.filler.free(slot, ty));
        let may_vary = !wants.intersects(Wants::INVARIANCE | Wants::CONSTANT | Wants::READ);
        Some(match self.trip {
            Some([counter, _]) if may_vary && !self.random.one_in(4) => self.filler.varied(value, counter),
            _ => value,
        })
    }

    /// `drawn`, except where `pattern` has a number or a variable that is bound already.
    fn settle(&mut self, pattern: Option<&Pattern>, drawn: Datum) -> Option<Datum> {
        match pattern {
            Some(Pattern::Literal(literal)) => Some(literal.into()),
            Some(Pattern::Var(slot, _)) => Some(self.progress.keys[*slot].get_or_insert(drawn).clone()),
            Some(Pattern::List(list)) => {
                let (first, rest) = drawn.list()?.split_at_checked(list.first.len())?;
                let first = list.first.iter().zip(first).map(|(item, drawn)| self.settle(Some(item), drawn.clone()));
                let first: Vec<Datum> = first.collect::<Option<_>>()?;
                (rest.is_empty() || list.rest.is_some()).then(|| first.into_iter().chain(rest.to_vec()).collect())
            }
            _ => Some(drawn),
        }
    }

    fn ints(&mut self, op: &TypedOp, key: Key, drawn: &[i64]) -> Option<Shape> {
        let settled = self.settle(key_pattern(op.pattern, key), Datum::of_ints(drawn))?.ints()?;
        let is_modest = |value: &i64| (0..=self.most_lanes.max(MOST_LANES) as i64).contains(value);
        (settled.len() == drawn.len() && settled.iter().all(is_modest)).then(|| settled.into())
    }

    fn axis(&mut self, op: &TypedOp, below: usize, drawn: &mut Drawn) -> Option<usize> {
        let axis = self.random.below(below);
        let axis = self.settle(key_pattern(op.pattern, Key::Axis), Datum::Int(axis as i64))?.int()?;
        drawn.attrs = drawn.attrs.with("axis", Attr::int(axis, Elem::I32));
        usize::try_from(axis).ok().filter(|&axis| axis < below)
    }

    fn op(&mut self, op: &TypedOp, ty: &Type) -> Option<Value> {
        if *self.ints(op, Key::Shape, ty.shape())? != *ty.shape() {
            return None;
        }
        let mut drawn = Drawn { attrs: op.attrs.clone(), ..Drawn::default() };
        drawn.shapes = match ty.is_tensor() {
            true => self.operands_of_tensor(op, ty, &mut drawn)?,
            false => self.operands_of_scalar(op, &mut drawn)?,
        };
        let mut operands = Vec::new();
        for (&node, shape) in op.operands.iter().zip(&drawn.shapes) {
            if op.kind == OpKind::Load
                && operands.len() == 2
                && matches!(self.typing[node].content, Content::Unspecified)
            {
                break;
            }
            let converts = op.kind == OpKind::ConvertLayout;
            let operand = match shape.as_deref() {
                Some(shape) if shape == ty.shape() && !converts => ty.with_elem(self.typing[node].elem),
                shape => {
                    let variant = if converts { self.random.pick(&[1, 2]) } else { 1 };
                    self.ty(node, shape, variant)
                }
            };
            operands.push(match &self.typing[node].content {
                Content::Op(store) if operands.is_empty() && op.pattern.reads_a_store() => {
                    self.value(node, &operand)?;
                    self.perhaps_barrier();
                    self.progress.values[store.operands[0]]?
                }
                Content::Free(_) if op.kind == OpKind::Assert && self.filler.purpose == Purpose::Run => {
                    self.filler.truth(&operand)
                }
                _ => self.value(node, &operand)?,
            });
        }
        if let Some(room) = &drawn.room {
            operands.extend(self.indices(op, room)?);
        }
        if op.kind == OpKind::Split {
            return self.split(op, operands[0], ty);
        }
        Some(self.write(op, &operands, drawn.attrs, ty))
    }

    fn write(&mut self, op: &TypedOp, operands: &[Value], attrs: Attrs, ty: &Type) -> Value {
        let builder = &mut self.filler.builder;
        if matches!(op.kind, OpKind::Store | OpKind::Assert) {
            builder.push(Op::new(op.kind, operands, &[], attrs));
            return operands[usize::from(op.kind == OpKind::Store)];
        }
        // Two loads of a pattern need not see the same memory.
        let is_second_load = op.kind == OpKind::Load && builder.ops.iter().any(|op| op.kind == OpKind::Load);
        if is_second_load && !op.pattern.reads_a_store() && self.random.one_in(2) {
            builder.push(Op::new(OpKind::Barrier, &[], &[], Attrs::default()));
        }
        let body = op.combiner.zip(ty.elem()).map(|(combiner, elem)| builder.combining(op.kind, combiner, elem));
        let result = builder.values.add(ty.clone());
        builder.push(Op { regions: body.into_iter().collect(), ..Op::new(op.kind, operands, &[result], attrs) });
        let is_atomic = matches!(op.kind, OpKind::AtomicRmw | OpKind::AtomicCas);
        let is_root =
            matches!(&self.typing[self.typing.len() - 1].content, Content::Op(root) if std::ptr::eq(root, op));
        // An atomic whose result is unused may become any statement, so some instances give its operand instead.
        if is_atomic && is_root && self.random.one_in(2) { operands[1] } else { result }
    }

    /// The variable that holds the indices which an op's list does not spell out; `None` if the list has no more.
    fn other_indices(op: &TypedOp) -> Option<Option<Slot>> {
        match op.pattern.args.first.last()? {
            Pattern::List(list) => list.rest.map(Some),
            Pattern::Var(slot, _) => Some(Some(*slot)),
            _ => Some(None),
        }
    }

    fn indices(&mut self, op: &TypedOp, room: &[i64]) -> Option<Vec<Value>> {
        let (spelled, rest) = room.split_at_checked(op.indices.len())?;
        let mut indices = Vec::new();
        for (&node, &room) in op.indices.iter().zip(spelled) {
            indices.push(self.index(node, room)?);
        }
        let slot = match Self::other_indices(op) {
            Some(slot) => slot,
            None => return rest.is_empty().then_some(indices),
        };
        let others = match slot.and_then(|slot| self.progress.indices[slot].clone()) {
            Some(bound) => bound,
            None => rest.iter().map(|&room| self.filler.index(slot, room, Elem::Index)).collect(),
        };
        if let Some(slot) = slot {
            self.progress.indices[slot] = Some(others.clone());
        }
        (others.len() == rest.len()).then(|| [indices, others].concat())
    }

    fn index(&mut self, node: usize, room: i64) -> Option<Value> {
        let elem = self.typing[node].elem;
        match self.typing[node].content {
            Content::Free(slot) if self.progress.values[node].is_none() => {
                self.progress.values[node] = Some(self.filler.index(slot, room, elem));
            }
            Content::Number(bits) if bits >= room as u64 => return None,
            _ => {}
        }
        self.value(node, &elem.into())
    }

    fn operands_of_scalar(&mut self, op: &TypedOp, drawn: &mut Drawn) -> Option<Vec<Option<Shape>>> {
        use OpKind::*;
        let source = match op.kind {
            Extract => {
                let rank = match Self::other_indices(op) {
                    Some(_) => op.indices.len().max(1 + self.random.below(self.filler.survey.rank)),
                    None => op.indices.len(),
                };
                let fresh = self.shape(rank);
                drawn.room = Some(fresh.to_vec());
                fresh
            }
            Unsplat => Shape::from_elem(1, self.random.pick(&[1, 2])),
            Reduce => self.axis(op, 1, drawn).map(|_| self.shape(1))?,
            ProgramId | NumPrograms => return self.axis(op, 3, drawn).map(|_| Vec::new()),
            Load | Store | AtomicRmw | AtomicCas | Assert | Poison => return Some(vec![None; 3]),
            kind => return kind.is_elementwise().then(|| vec![None; op.operands.len()]),
        };
        Some(vec![Some(source)])
    }

    fn operands_of_tensor(&mut self, op: &TypedOp, ty: &Type, drawn: &mut Drawn) -> Option<Vec<Option<Shape>>> {
        use OpKind::*;
        let mut shape = Shape::from_slice(ty.shape());
        let (own, rank) = (Some(shape.clone()), shape.len());
        match op.kind {
            Select if self.random.one_in(4) => return Some(vec![None, own.clone(), own]),
            Splat => return Some(vec![None]),
            MakeRange => drawn.attrs = self.range(op, ty)?,
            Broadcast => shape.iter_mut().filter(|_| self.random.one_in(2)).for_each(|size| *size = 1),
            ExpandDims => (shape.remove(self.axis(op, rank, drawn)?) == 1 && rank > 1).then_some(())?,
            Join => (shape.pop()? == 2 && rank > 1).then_some(())?,
            Reshape => shape = self.reshaped(ty.lanes() as i64),
            Trans => {
                let mut order = Shape::new();
                (0..rank).for_each(|axis| order.insert(self.random.below(axis + 1), axis as i64));
                let order = self.ints(op, Key::Order, &order)?;
                for (&from, &size) in order.iter().zip(ty.shape()) {
                    *shape.get_mut(from as usize)? = size;
                }
                drawn.attrs = drawn.attrs.with("order", Attr::ints(&order, Elem::I32));
            }
            Reduce => shape.insert(self.axis(op, rank + 1, drawn)?, self.size()),
            Split => shape.push(2),
            Scan => {
                self.axis(op, rank, drawn)?;
                let reverse = Datum::Int((op.pattern.states(Key::Reverse) && self.random.one_in(2)).into());
                let reverse = self.settle(key_pattern(op.pattern, Key::Reverse), reverse)?;
                drawn.attrs = drawn.attrs.with("reverse", reverse.to_attr(Scan, Key::Reverse)?);
            }
            Gather => {
                shape[self.axis(op, rank, drawn)?] = self.size();
                return Some(vec![Some(shape), own]);
            }
            Dot => {
                let (inner, mut right) = (self.size(), shape.clone());
                (shape[rank - 1], right[rank.checked_sub(2)?]) = (inner, inner);
                return Some(vec![Some(shape), Some(right), own]);
            }
            DsaBitcast => {
                let bits = shape[rank - 1] * i64::from(ty.elem()?.bits());
                let unit = i64::from(self.typing[*op.operands.first()?].elem.bits());
                shape[rank - 1] = (bits % unit == 0).then_some(bits / unit)?;
            }
            Insert => {
                drawn.room = Some(shape.to_vec());
                return Some(vec![None, own]);
            }
            ExtractSlice | DsaExtractSlice => shape = self.sliced_from(op, shape, drawn)?,
            InsertSlice => return Some(vec![Some(self.part_of(op, &shape, drawn)?), own]),
            DsaInsertSlice => return Some(vec![own, Some(self.part_of(op, &shape, drawn)?)]),
            ExtractTile | InsertTile => return self.tiles(op, shape, drawn),
            Load | Store | AtomicRmw | AtomicCas | Assert | ConvertLayout | Poison | Empty => {}
            kind => kind.is_elementwise().then_some(())?,
        }
        Some(vec![Some(shape); op.operands.len()])
    }

    fn range(&mut self, op: &TypedOp, ty: &Type) -> Option<Attrs> {
        let &[length] = ty.shape() else { return None };
        let starts = [0, 0, 0, 0, length, 4 * length, 5, 1000, (1 << 24) - 1, i64::from(i32::MAX) - length];
        let end = Datum::Int(self.random.pick(&starts) + length);
        let start = match key_pattern(op.pattern, Key::End) {
            end_pattern @ Some(Pattern::Literal(_)) => self.settle(end_pattern, end)?.int()?,
            _ => end.int()?,
        };
        let start = self.settle(key_pattern(op.pattern, Key::Start), Datum::Int(start.checked_sub(length)?))?;
        let end = Datum::Int(start.int()?.checked_add(length)?);
        let attr = |datum: &Datum| datum.to_attr(OpKind::MakeRange, Key::Start);
        Some(Attrs::default().with("start", attr(&start)?).with("end", attr(&end)?))
    }

    fn reshaped(&mut self, lanes: i64) -> Shape {
        let mut fresh = Shape::from_elem(1, 1 + self.random.below(self.filler.survey.rank));
        let mut left = lanes;
        while let Some(factor) = (2..=left).find(|factor| left % factor == 0) {
            let axis = self.random.below(fresh.len());
            fresh[axis] *= factor;
            left /= factor;
        }
        self.or_earlier(fresh, |shape| !shape.is_empty() && shape.iter().product::<i64>() == lanes)
    }

    fn strides(&mut self, op: &TypedOp, rank: usize) -> Option<Shape> {
        let most = if key_pattern(op.pattern, Key::Strides).is_some() && !self.random.one_in(4) { 3 } else { 1 };
        let strides: Shape = (0..rank).map(|_| self.random.between(1, most + 1)).collect();
        self.ints(op, Key::Strides, &strides).filter(|strides| !strides.contains(&0))
    }

    /// Notes a slice's attributes, if it fits into `whole`.
    fn slice(&mut self, op: &TypedOp, [sizes, strides, whole]: [&Shape; 3], drawn: &mut Drawn) -> Option<()> {
        let room: Vec<i64> = (0..whole.len()).map(|axis| whole[axis] - (sizes[axis] - 1) * strides[axis]).collect();
        let offsets = Shape::from_elem(DYNAMIC, whole.len());
        for (name, values) in op.kind.own_attrs().iter().zip([&offsets, sizes, strides]) {
            drawn.attrs = drawn.attrs.with(name, Attr::ints(values, Elem::I64));
        }
        drawn.room.insert(room).iter().all(|&room| room > 0).then_some(())
    }

    fn sliced_from(&mut self, op: &TypedOp, mut sizes: Shape, drawn: &mut Drawn) -> Option<Shape> {
        while key_pattern(op.pattern, Key::Shape).is_some()
            && sizes.len() < self.filler.survey.rank
            && self.random.one_in(2)
        {
            sizes.insert(self.random.below(sizes.len() + 1), 1);
        }
        let strides = self.strides(op, sizes.len())?;
        let spans = sizes.iter().zip(&strides).map(|(size, stride)| ((size - 1) * stride + 1) as u64);
        let whole = spans.map(|span| (span.next_power_of_two() as i64) << self.random.pick(&[0, 0, 1, 1, 2]));
        let (whole, rank) = (whole.collect(), sizes.len());
        let whole = self.or_earlier(whole, |shape| shape.len() == rank);
        (self.ints(op, Key::Sizes, &sizes)? == sizes).then_some(())?;
        self.slice(op, [&sizes, &strides, &whole], drawn).map(|()| whole)
    }

    fn smaller(&mut self, whole: &[i64]) -> Shape {
        let part = whole.iter().map(|size| (size >> self.random.below(3)).max(1)).collect();
        self.or_earlier(part, |shape| shape.len() == whole.len())
    }

    fn part_of(&mut self, op: &TypedOp, whole: &Shape, drawn: &mut Drawn) -> Option<Shape> {
        let (part, strides) = (self.smaller(whole), self.strides(op, whole.len())?);
        self.slice(op, [&part, &strides, whole], drawn).map(|()| part)
    }

    fn tiles(&mut self, op: &TypedOp, own: Shape, drawn: &mut Drawn) -> Option<Vec<Option<Shape>>> {
        let (whole, tile) = if op.kind == OpKind::InsertTile {
            (own.clone(), self.smaller(&own))
        } else {
            let whole = own.iter().map(|size| size << self.random.below(3)).collect();
            (self.or_earlier(whole, |shape| shape.len() == own.len()), own)
        };
        whole.iter().zip(&tile).all(|(whole, tile)| whole % tile == 0).then_some(())?;
        self.index(*op.operands.last()?, whole.iter().zip(&tile).map(|(whole, tile)| whole / tile).product())?;
        drawn.attrs = drawn.attrs.with("tile_shape", Attr::ints(&tile, Elem::I64));
        Some(if op.kind == OpKind::InsertTile { vec![Some(whole), Some(tile), None] } else { vec![Some(whole), None] })
    }
}
