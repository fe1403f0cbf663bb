//! Which part of which local buffer each view and pointer names, and which buffers escape.

use rustc_hash::FxHashMap;

use crate::facts::{Facts, Step};
use crate::ir::{Function, Op, OpKind, Value};

/// One step from a buffer towards a part of it.
#[derive(Clone, Debug, PartialEq)]
enum Part {
    Row(i64),
    /// The offset and size along each axis.
    Window(Vec<(i64, i64)>),
    Transposed(Vec<i64>),
    /// Distinct elements, which such an op chooses by these values.
    Indexed(OpKind, Vec<Value>),
    /// Elements that may repeat, so that what is read there need not be what was written.
    Unknown,
}

impl Part {
    fn is_apart_from(&self, other: &Part) -> bool {
        match (self, other) {
            (Self::Row(a), Self::Row(b)) => a != b,
            (Self::Window(a), Self::Window(b)) => a
                .iter()
                .zip(b)
                .any(|(&(a, a_size), &(b, b_size))| a.saturating_add(a_size) <= b || b.saturating_add(b_size) <= a),
            _ => false,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub buffer: Value,
    path: Vec<Part>,
}

/// Views nested deeper than this are not told apart.
const MOST_PARTS: usize = 8;

impl Place {
    pub fn is_whole(&self) -> bool {
        self.path.is_empty()
    }

    /// Whether it names the same elements on every trip of a loop.
    pub fn is_fixed(&self) -> bool {
        !self.path.iter().any(|part| matches!(part, Part::Indexed(..)))
    }

    pub fn contains(&self, other: &Place) -> bool {
        other.path.starts_with(&self.path) && !self.path.contains(&Part::Unknown)
    }

    pub fn is_apart_from(&self, other: &Place) -> bool {
        let mut pairs = self.path.iter().zip(&other.path);
        let differing = pairs.find(|(a, b)| a != b || matches!(a, Part::Indexed(..) | Part::Unknown));
        differing.is_some_and(|(a, b)| a.is_apart_from(b))
    }

    fn with(&self, part: Option<Part>) -> Place {
        let mut place = self.clone();
        if !place.path.contains(&Part::Unknown) {
            place.path.extend(part.map(|part| if self.path.len() < MOST_PARTS { part } else { Part::Unknown }));
        }
        place
    }
}

pub struct Places<'a> {
    places: FxHashMap<Value, Place>,
    /// By buffer, the first op that passes it on to where its accesses cannot be followed.
    pub escapes: FxHashMap<Value, &'a Op>,
}

impl<'a> Places<'a> {
    pub fn of(function: &'a Function, facts: &[Facts]) -> Self {
        let mut places = FxHashMap::<Value, Place>::default();
        function.op.walk(&mut |op| {
            let &[result] = &op.results[..] else { return };
            if matches!(op.kind, OpKind::LocalAlloc | OpKind::DsaAlloc) {
                places.insert(result, Place { buffer: result, path: Vec::new() });
            } else if let Some(source) = op.operands.first().and_then(|source| places.get(source))
                && is_view(op.kind)
            {
                places.insert(result, source.with(part(op, function, facts)));
            }
        });
        let mut found = Self { places, escapes: FxHashMap::default() };
        found.find_escapes(&function.op, None);
        found
    }

    /// `None` for a buffer that escapes, too.
    pub fn get(&self, value: Value) -> Option<&Place> {
        self.places.get(&value).filter(|place| !self.escapes.contains_key(&place.buffer))
    }

    /// `sealed` is an op around `op` that may run its regions at any time.
    fn find_escapes(&mut self, op: &'a Op, sealed: Option<&'a Op>) {
        use OpKind::*;
        for (index, used) in op.uses().enumerate() {
            let Some(place) = self.places.get(&used) else { continue };
            let is_followed = match op.kind {
                Load | Store | AtomicRmw | AtomicCas | LocalLoad | LocalDealloc | DsaToTensor => index == 0,
                LocalStore | DsaToBuffer => index == 1,
                DsaCopy | DsaAdd | DsaSub | DsaMul | DsaDiv | DsaMaximum | DsaMinimum => true,
                kind => is_view(kind) && index == 0 && self.places.contains_key(&op.results[0]),
            };
            if let Some(culprit) = sealed.or((!is_followed).then_some(op)) {
                self.escapes.entry(place.buffer).or_insert(culprit);
            }
        }
        let is_open = op.kind.is_function() || matches!(op.kind, For | While | If);
        let sealed = sealed.or((!is_open).then_some(op));
        op.blocks().flat_map(|block| &block.ops).for_each(|inner| self.find_escapes(inner, sealed));
    }
}

fn is_view(kind: OpKind) -> bool {
    use OpKind::*;
    matches!(kind, MemdescIndex | MemdescSubslice | MemdescTrans | LocalPointers | DsaLocalPointers)
        || matches!(kind, ConvertLayout | AddPtr | Splat | Broadcast | ExpandDims)
}

/// `None` where the result of a view names what its operand does, in the same order.
fn part(op: &Op, function: &Function, facts: &[Facts]) -> Option<Part> {
    let shape = function.values.ty(op.results[0]).shape();
    let ints = |name| op.attrs.ints(name).unwrap_or_default().iter().copied();
    let indices = &op.operands[1..];
    Some(match op.kind {
        OpKind::ConvertLayout => return None,
        OpKind::MemdescIndex => {
            facts[indices[0].index()].int().map_or(Part::Indexed(op.kind, indices.into()), Part::Row)
        }
        OpKind::MemdescSubslice => Part::Window(ints("offsets").zip(shape.iter().copied()).collect()),
        OpKind::MemdescTrans => Part::Transposed(ints("order").collect()),
        OpKind::LocalPointers | OpKind::DsaLocalPointers => {
            let indices: Vec<&Facts> = indices.iter().map(|index| &facts[index.index()]).collect();
            let counts_up = |(axis, index): (usize, &&Facts)| {
                index.range.within(0, shape[axis] - 1) && (shape[axis] == 1 || only_step(index, axis) == Some(1))
            };
            let is_distinct = |axis: usize| {
                shape[axis] == 1 || indices.iter().any(|index| matches!(only_step(index, axis), Some(1 | -1)))
            };
            if shape == function.values.ty(op.operands[0]).shape() && indices.iter().enumerate().all(counts_up) {
                return None;
            }
            // A scratchpad backend ignores the indices, so they say nothing there.
            match op.kind == OpKind::LocalPointers && (0..shape.len()).all(is_distinct) {
                true => Part::Indexed(op.kind, op.operands[1..].into()),
                false => Part::Unknown,
            }
        }
        _ => Part::Unknown,
    })
}

/// The step of an index along `axis`, if it changes along no other.
fn only_step(index: &Facts, axis: usize) -> Option<i64> {
    let is_alone = index.steps.iter().enumerate().all(|(other, &step)| other == axis || step == Step::UNIFORM);
    match index.steps.get(axis) {
        Some(&Step::Exact(step)) if is_alone => Some(step),
        _ => None,
    }
}
