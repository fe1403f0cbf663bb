//! A tensor as a function of its index: the formula for one element of any node of an instance.

use rustc_hash::FxHashMap;

use super::elementwise::Lane;
use super::numbers;
use super::reduces::Order;
use super::terms::{Args, Function, Source, Term, Terms};
use crate::check::instance::{MOST_LANES, unknown_function};
use crate::egraph::{Graph, Id, LOOP_LEVELS, Symbol};
use crate::interp::Grouping;
use crate::ir::{Attr, Attrs, Elem, Extent, FastMath, IntPredicate, OpKind, Slice, Type};
use crate::rules::Declarations;

/// The trip that each rule-made loop is on.
pub type Trips = [u32; LOOP_LEVELS];

pub struct Meaning<'g> {
    pub graph: &'g Graph,
    pub terms: Terms,
    pub trips: Trips,
    /// The promises `nnan` and `ninf`, and the nodes that make them.
    pub promises: (FastMath, Vec<Id>),
    /// The axes along which a leaf is assumed not to change.
    pub uniform_axes: Vec<(Id, usize)>,
    /// The leaves that are assumed to be powers of two.
    pub powers: Vec<Id>,
    /// Whether the elements of leaves may be poison.
    pub has_poison: bool,
    pub order: Order,
    pub declarations: Declarations,
    /// The elements, in row-major order, of the nodes that events have given a meaning.
    pub given: FxHashMap<Id, Vec<Lane>>,
    known: FxHashMap<(Id, Args, Trips), Lane>,
}

/// The part of a tensor that a slice, a tile or an element is, along one axis.
pub struct Span {
    pub offset: Lane,
    pub size: i64,
    pub stride: i64,
}

/// The row-major strides of a shape.
fn strides(shape: &[i64]) -> impl Iterator<Item = i64> {
    (1..=shape.len()).map(|inner| shape[inner..].iter().product())
}

/// Which axes of `sizes` remain in `part`, which may have dropped some of size one.
fn kept_axes(sizes: impl Iterator<Item = i64>, part: &[i64]) -> Vec<bool> {
    let mut part = part.iter().peekable();
    sizes.map(|size| part.next_if_eq(&&size).is_some()).collect()
}

impl<'g> Meaning<'g> {
    pub fn new(graph: &'g Graph) -> Self {
        let (promises, known) = (Default::default(), FxHashMap::default());
        Self {
            graph,
            terms: Terms::new(),
            trips: Trips::default(),
            promises,
            uniform_axes: Vec::new(),
            powers: Vec::new(),
            has_poison: false,
            order: Order::Fixed(Grouping::INDEX_ORDER),
            declarations: Declarations::default(),
            given: FxHashMap::default(),
            known,
        }
    }

    /// What `ask` gives when reduces combine their elements in `order`.
    pub fn in_order<T>(&mut self, order: Order, ask: impl FnOnce(&mut Self) -> T) -> T {
        let usual = (std::mem::replace(&mut self.order, order), std::mem::take(&mut self.known));
        let answer = ask(self);
        (self.order, self.known) = usual;
        answer
    }

    pub fn elem(&self, node: Id) -> Elem {
        self.graph.ty(node).elem().unwrap_or(Elem::I1)
    }

    pub fn children(&self, node: Id) -> &'g [Id] {
        &self.graph.node(node).children
    }

    /// Every index of a node's shape, in row-major order. For a long tensor, one index that may be any.
    pub fn indices(&mut self, node: Id) -> Vec<Args> {
        let ty = self.graph.ty(node);
        if ty.lanes() > MOST_LANES {
            let place = self.terms.apply(Function::Input(Source::Probe), &[], Elem::I64);
            return vec![self.unflatten(place, ty.shape())];
        }
        self.first_indices(node, MOST_LANES)
    }

    pub fn first_indices(&mut self, node: Id, most: u64) -> Vec<Args> {
        let ty = self.graph.ty(node);
        let index = |place| strides(ty.shape()).zip(ty.shape()).map(move |(stride, size)| place / stride % size);
        (0..ty.lanes().min(most) as i64).map(|place| index(place).map(|at| self.position(at)).collect()).collect()
    }

    pub fn position(&mut self, at: i64) -> Term {
        self.terms.int(at, Elem::I64)
    }

    pub fn lanes(&mut self, node: Id) -> Vec<Lane> {
        self.indices(node).iter().map(|index| self.lane(node, index)).collect()
    }

    /// The trips of the loops whose counters a node depends on.
    pub fn trips_of(&self, node: Id) -> Trips {
        std::array::from_fn(|level| if self.graph[node].scope.counters[level] == 0 { 0 } else { self.trips[level] })
    }

    /// Calls `visit` on each trip of a `build` or an `each`, with whether it is made, or is stepped over.
    pub fn for_each_trip(&mut self, node: Id, mut visit: impl FnMut(&mut Self, Term)) {
        let Symbol::Counter { level, trips } = self.graph.operator(self.children(node)[0]).symbol else { return };
        let (outer, mut next) = (self.trips, self.terms.int(0, Elem::I32));
        let step = self.graph.operator(node).expected_trips().map(|_| self.children(node)[2]);
        for trip in 0..trips {
            self.trips[usize::from(level)] = trip;
            let mut is_made = Term::TRUE;
            if let Some(step) = step {
                let step = self.lane(step, &[]).value;
                let after = self.terms.with_int(OpKind::Addi, step, trip.into());
                is_made = self.terms.compare_int(IntPredicate::Eq, next, trip.into());
                next = self.terms.select(is_made, after, next);
            }
            if is_made != Term::FALSE {
                visit(self, is_made);
            }
        }
        self.trips = outer;
    }

    /// A scalar ignores `index`.
    pub fn lane(&mut self, node: Id, index: &[Term]) -> Lane {
        let (first, shape) = (self.position(0), self.graph.ty(node).shape());
        let index: Args = index.iter().zip(shape).map(|(&at, &size)| if size == 1 { first } else { at }).collect();
        if self.given.contains_key(&node) {
            return self.given_lane(node, &index);
        }
        let key = (node, index, self.trips_of(node));
        if let Some(&lane) = self.known.get(&key) {
            return lane;
        }
        let lane = self.new_lane(node, &key.1);
        self.known.insert(key, lane);
        lane
    }

    fn given_lane(&mut self, node: Id, index: &[Term]) -> Lane {
        let place = self.flatten(index, self.graph.ty(node).shape());
        let (lanes, terms) = (&self.given[&node], &mut self.terms);
        if let Some(&lane) = terms.bits(place).and_then(|place| lanes.get(place as usize)) {
            return lane;
        }
        (1..).zip(&lanes[1..]).fold(lanes[0], |others, (at, &lane)| {
            let is_here = terms.compare_int(IntPredicate::Eq, place, at);
            terms.choose(is_here, lane, others)
        })
    }

    pub fn indices_asked_for(&self, is_wanted: impl Fn(Id) -> bool) -> Vec<(Id, Args)> {
        let wanted = self.known.keys().filter(|(node, ..)| is_wanted(*node));
        let mut asked: Vec<_> = wanted.map(|(node, index, _)| (*node, index.clone())).collect();
        asked.sort_unstable();
        asked
    }

    fn new_lane(&mut self, node: Id, index: &[Term]) -> Lane {
        let (operator, elem, children) = (self.graph.operator(node), self.elem(node), self.children(node));
        match operator.symbol {
            Symbol::Leaf(_) => self.leaf(node, index),
            Symbol::Statement(..) | Symbol::Block(..) | Symbol::New(_) => self.terms.unspecified(elem),
            Symbol::Unspecified | Symbol::Each => self.terms.unspecified(elem),
            Symbol::Counter { level, .. } => Lane::known(self.terms.int(self.trips[usize::from(level)].into(), elem)),
            Symbol::Build => {
                let mut lane = self.terms.unspecified(elem);
                self.for_each_trip(node, |meaning, is_made| {
                    let inserted = meaning.inserted(node, children[1], lane, index);
                    lane = meaning.terms.choose(is_made, inserted, lane);
                });
                lane
            }
            Symbol::Prefix => {
                let length = self.lane(children[0], &[]).value;
                let is_inside = self.terms.compare(IntPredicate::Slt, index[self.axis(node)], length);
                let (inside, outside) = (self.lane(children[1], index), self.lane(children[2], index));
                self.terms.choose(is_inside, inside, outside)
            }
            Symbol::Op(_) if numbers::marker(operator).is_some() => self.number(node),
            Symbol::Op(kind) if kind.is_elementwise() => {
                let args: Vec<Lane> = children.iter().map(|&child| self.lane(child, index)).collect();
                if let Some(number) = unknown_function(&operator.attrs) {
                    return self.terms.unknown(number, &args, elem);
                }
                let promises = if self.promises.1.contains(&node) { self.promises.0 } else { FastMath::empty() };
                match self.declarations.of_node(self.graph, node).filter(|_| kind == OpKind::Declared) {
                    Some(expansion) => self.terms.expanded(&expansion, args, promises),
                    None => self.terms.elementwise(kind, &operator.attrs, &args, elem, promises),
                }
            }
            Symbol::Op(kind) => self.moved(node, kind, index),
        }
    }

    fn leaf(&mut self, node: Id, index: &[Term]) -> Lane {
        let ty = self.graph.ty(node);
        let varies = |&axis: &usize| ty.shape()[axis] > 1 && !self.uniform_axes.contains(&(node, axis));
        let index: Args = (0..ty.rank()).filter(varies).map(|axis| index[axis]).collect();
        let source = if *ty == Type::Scalar(Elem::Index) { Source::Index(node) } else { Source::Value(node) };
        let any = self.terms.apply(Function::Input(source), &index, self.elem(node));
        let value = if self.powers.contains(&node) { self.power_of_two(any) } else { any };
        let is_poison =
            self.has_poison.then(|| self.terms.apply(Function::Input(Source::Poison(node)), &index, Elem::I1));
        is_poison.map_or(Lane::known(value), |poison| Lane { value, unspecified: poison, poison })
    }

    pub fn axis(&self, node: Id) -> usize {
        self.graph.operator(node).attrs.int("axis").unwrap_or(0) as usize
    }

    fn flatten(&mut self, index: &[Term], shape: &[i64]) -> Term {
        let first = self.position(0);
        index.iter().zip(strides(shape)).fold(first, |place, (&at, stride)| {
            let step = self.terms.with_int(OpKind::Muli, at, stride);
            self.terms.op(OpKind::Addi, &[place, step])
        })
    }

    fn unflatten(&mut self, place: Term, shape: &[i64]) -> Args {
        let along = |(stride, &size): (i64, &i64)| {
            let steps = self.terms.with_int(OpKind::Divui, place, stride);
            self.terms.with_int(OpKind::Remui, steps, size)
        };
        strides(shape).zip(shape).map(along).collect()
    }

    /// The ops that are not elementwise.
    fn moved(&mut self, node: Id, kind: OpKind, index: &[Term]) -> Lane {
        use OpKind::*;
        let (operator, elem, children) = (self.graph.operator(node), self.elem(node), self.children(node));
        let mut from = Args::from_slice(index);
        match kind {
            Constant => return self.constant(node, index),
            ProgramId | NumPrograms => return Lane::known(self.of_grid(kind, self.axis(node))),
            MakeRange => {
                let at = self.terms.cast(Trunci, index[0], elem);
                return Lane::known(self.terms.with_int(Addi, at, operator.attrs.int("start").unwrap_or(0)));
            }
            Poison => return Lane { poison: Term::TRUE, ..self.terms.unspecified(elem) },
            Load => return self.loaded(node, index),
            Reduce => return self.reduced(node, index),
            Scan => return self.scanned(node, index),
            Dot => return self.dot(node, index),
            DsaBitcast => return self.regrouped(node, index),
            Join => {
                let is_first = self.terms.compare_int(IntPredicate::Eq, index[index.len() - 1], 0);
                let (a, b) = (self.lane(children[0], index), self.lane(children[1], index));
                return self.terms.choose(is_first, a, b);
            }
            Insert | InsertSlice | InsertTile | DsaInsertSlice => {
                let (whole, part) = self.whole_and_part(node);
                let outside = self.lane(whole, index);
                return self.inserted(node, part, outside, index);
            }
            Extract | ExtractSlice | ExtractTile | DsaExtractSlice => from = self.within_whole(node, index),
            Splat | Broadcast | ConvertLayout => {}
            Unsplat | Reshape => {
                let place = self.flatten(index, operator.ty.shape());
                from = self.unflatten(place, self.graph.ty(children[0]).shape());
            }
            ExpandDims => _ = from.remove(self.axis(node)),
            Trans => {
                let order = operator.attrs.ints("order").unwrap_or_default();
                order.iter().zip(index).for_each(|(&axis, &at)| from[axis as usize] = at);
            }
            Gather => {
                let at = self.lane(children[1], index).value;
                from[self.axis(node)] = self.terms.widen(at);
            }
            _ => return self.terms.unspecified(elem),
        }
        self.lane(children[0], &from)
    }

    /// A grid has at least one program, and their ids count from zero.
    fn of_grid(&mut self, kind: OpKind, axis: usize) -> Term {
        let terms = &mut self.terms;
        let [count, id] = [Source::Programs(axis), Source::Program(axis)].map(|source| {
            let any = terms.apply(Function::Input(source), &[], Elem::I32);
            terms.with_int(OpKind::Andi, any, i32::MAX.into())
        });
        let count = terms.with_int(OpKind::Maxsi, count, 1);
        let last = terms.with_int(OpKind::Subi, count, 1);
        if kind == OpKind::NumPrograms { count } else { terms.op(OpKind::Minsi, &[id, last]) }
    }

    fn constant(&mut self, node: Id, index: &[Term]) -> Lane {
        let (operator, elem) = (self.graph.operator(node), self.elem(node));
        let mut value = self.terms.constant(operator.attrs.splat_value().unwrap_or(0), elem);
        if let Some(Attr::Elements(elements)) = operator.attrs.get("value") {
            let place = self.flatten(index, operator.ty.shape());
            for (at, &bits) in elements.iter().enumerate() {
                let is_here = self.terms.compare_int(IntPredicate::Eq, place, at as i64);
                let element = self.terms.constant(bits, elem);
                value = self.terms.select(is_here, element, value);
            }
        }
        Lane::known(value)
    }

    fn loaded(&mut self, node: Id, index: &[Term]) -> Lane {
        let [pointer, mask, other] = [0, 1, 2].map(|at| self.lane(self.children(node)[at], index));
        let (elem, version) = (self.elem(node), self.graph.points[self.graph.node(node).gate].memory);
        let memory = Function::Input(Source::Memory(version, elem.bytes()));
        let word = self.terms.apply(memory, &[pointer.value], Elem::Int(8 * elem.bytes() as u8));
        let value = match elem {
            Elem::Int(_) => self.terms.resize(OpKind::Extui, word, elem),
            _ => self.terms.cast(OpKind::ArithBitcast, word, elem),
        };
        self.terms.choose(mask.value, Lane::known(value), other)
    }

    pub fn binary(&mut self, kind: OpKind, a: Lane, b: Lane, elem: Elem) -> Lane {
        self.terms.elementwise(kind, &Attrs::default(), &[a, b], elem, FastMath::empty())
    }

    /// Each product is added to the accumulator in turn.
    fn dot(&mut self, node: Id, index: &[Term]) -> Lane {
        use OpKind::*;
        let (children, elem, last) = (self.children(node), self.elem(node), index.len() - 1);
        let [widen, multiply, add] = if elem.is_float() { [FpToFp, Mulf, Addf] } else { [Extsi, Muli, Addi] };
        let mut sum = self.lane(children[2], index);
        for at in 0..self.graph.ty(children[0]).shape()[last] {
            let [a, b] = [0, 1].map(|side| {
                let mut from = Args::from_slice(index);
                from[last - side] = self.position(at);
                let factor = self.lane(children[side], &from);
                Lane { value: self.terms.cast(widen, factor.value, elem), ..factor }
            });
            let product = self.binary(multiply, a, b, elem);
            sum = self.binary(add, sum, product, elem);
        }
        sum
    }

    /// The bits of the whole tensor, little-endian, cut at another width.
    fn regrouped(&mut self, node: Id, index: &[Term]) -> Lane {
        let (source, elem) = (self.children(node)[0], self.elem(node));
        let (from, to) = (i64::from(self.elem(source).bits()), i64::from(elem.bits()));
        let (place, word) = (self.flatten(index, self.graph.ty(node).shape()), Elem::Int(to as u8));
        let mut lane = Lane::known(self.terms.constant(0, word));
        for piece in 0..(to / from).max(1) {
            let first_bit = self.terms.with_int(OpKind::Muli, place, to);
            let first_bit = self.terms.with_int(OpKind::Addi, first_bit, piece * from);
            let at = self.terms.with_int(OpKind::Divui, first_bit, from);
            let shape = self.graph.ty(source).shape();
            let at = if shape == self.graph.ty(node).shape() { index.into() } else { self.unflatten(at, shape) };
            let part = self.lane(source, &at);
            let mut bits = self.terms.raw(part.value);
            if from > to {
                let skipped = self.terms.with_int(OpKind::Remui, first_bit, from);
                let skipped = self.terms.resize(OpKind::Extui, skipped, Elem::Int(from as u8));
                bits = self.terms.op(OpKind::Shrui, &[bits, skipped]);
            }
            let bits = self.terms.resize(OpKind::Extui, bits, word);
            let bits = self.terms.with_int(OpKind::Shli, bits, piece * from);
            let value = self.terms.op(OpKind::Ori, &[lane.value, bits]);
            let unspecified = self.terms.or([lane.unspecified, part.unspecified]);
            lane = Lane { value, unspecified, poison: self.terms.or([lane.poison, part.poison]) };
        }
        Lane { value: self.terms.cast(OpKind::ArithBitcast, lane.value, elem), ..lane }
    }

    /// For an op that takes or replaces a part of a tensor, the nodes that have the types of the two.
    pub fn whole_and_part(&self, node: Id) -> (Id, Id) {
        let children = self.children(node);
        match self.graph.operator(node).kind() {
            None => (node, children[1]),
            Some(OpKind::Insert | OpKind::InsertSlice) => (children[1], children[0]),
            Some(OpKind::InsertTile | OpKind::DsaInsertSlice) => (children[0], children[1]),
            Some(_) => (children[0], node),
        }
    }

    /// Where the part lies, for each axis of the whole. An offset is out of range if a tile's number is.
    pub fn spans(&mut self, node: Id) -> Vec<Span> {
        let (operator, children) = (self.graph.operator(node), self.children(node));
        let (whole, part) = self.whole_and_part(node);
        let (whole, part) = (self.graph.ty(whole).shape(), self.graph.ty(part).shape());
        let tile = children[children.len() - 1];
        let mut offset = |node: Id| {
            let lane = self.lane(node, &[]);
            Lane { value: self.terms.widen(lane.value), ..lane }
        };
        if matches!(operator.kind(), Some(OpKind::ExtractTile | OpKind::InsertTile)) {
            let number = offset(tile);
            let grid: Vec<i64> = whole.iter().zip(part).map(|(whole, tile)| whole / tile).collect();
            let mut places = self.unflatten(number.value, &grid);
            let exists = self.terms.compare_int(IntPredicate::Ult, number.value, grid.iter().product());
            let outside = self.position(-1);
            places[0] = self.terms.select(exists, places[0], outside);
            let mut scaled = |place, size| Lane { value: self.terms.with_int(OpKind::Muli, place, size), ..number };
            let span = |(&place, &size)| Span { offset: scaled(place, size), size, stride: 1 };
            return places.iter().zip(part).map(span).collect();
        }
        let slice = operator.kind().and_then(|kind| Slice::of(kind, &operator.attrs, children));
        let fixed = |extent: &Extent<Id>| if let Extent::Static(value) = *extent { value } else { 1 };
        let span = |(axis, &node): (usize, &Id)| Span {
            offset: offset(node),
            size: slice.as_ref().map_or(*part.get(axis).unwrap_or(&1), |slice| fixed(&slice.sizes[axis])),
            stride: slice.as_ref().map_or(1, |slice| fixed(&slice.strides[axis])),
        };
        children[children.len() - whole.len()..].iter().enumerate().map(span).collect()
    }

    fn within_whole(&mut self, node: Id, index: &[Term]) -> Args {
        let (spans, mut index, first) = (self.spans(node), index.iter().copied(), self.position(0));
        let kept = kept_axes(spans.iter().map(|span| span.size), self.graph.ty(node).shape());
        let place = |(span, is_kept): (&Span, bool)| {
            let at = if is_kept { index.next().unwrap_or(first) } else { first };
            let distance = self.terms.with_int(OpKind::Muli, at, span.stride);
            self.terms.op(OpKind::Addi, &[span.offset.value, distance])
        };
        spans.iter().zip(kept).map(place).collect()
    }

    /// The element of `part` that `node` puts at `index`, or `outside` if there is none.
    fn inserted(&mut self, node: Id, part: Id, outside: Lane, index: &[Term]) -> Lane {
        let spans = self.spans(node);
        let kept = kept_axes(spans.iter().map(|span| span.size), self.graph.ty(part).shape());
        let (mut conditions, mut from) = (Vec::new(), Args::new());
        for ((span, is_kept), &at) in spans.iter().zip(kept).zip(index) {
            let distance = self.terms.op(OpKind::Subi, &[at, span.offset.value]);
            let (mut is_hit, mut steps) = (self.terms.compare_int(IntPredicate::Ult, distance, span.size), distance);
            if span.stride > 1 {
                // By cases, since a solver is slow to divide.
                is_hit = Term::FALSE;
                for step in 0..span.size {
                    let is_here = self.terms.compare_int(IntPredicate::Eq, distance, step * span.stride);
                    let step = self.position(step);
                    (is_hit, steps) = (self.terms.or([is_hit, is_here]), self.terms.select(is_here, step, steps));
                }
            }
            conditions.push(is_hit);
            from.extend(is_kept.then_some(steps));
        }
        let is_inside = self.terms.and(conditions);
        let inside = if is_inside == Term::FALSE { outside } else { self.lane(part, &from) };
        self.terms.choose(is_inside, inside, outside)
    }
}
