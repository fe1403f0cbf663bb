//! Whether two accesses through one base can reach an address from different lanes, on any two trips of their loops.
//!
//! An address is written as a linear form: a step for each axis, a constant, and multiples of scalars that are known
//! only at run time. For `out + 512 * i + lane`, two trips are a multiple of 512 apart, so with 512 lanes or fewer only a
//! lane meets itself. With `out + 4 * i + lane`, lane 4 of one trip meets lane 0 of the next.
//!
//! Offsets may wrap, so the forms hold modulo 2^32. Addresses that differ modulo 2^32 differ.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::facts::{Facts, Interval};
use crate::ir::{Definition, Definitions, Elem, Function, Op, OpKind, Type, Value};

const MODULUS: i128 = 1 << 32;
/// How deep the ops behind an address are followed.
const MOST_DEPTH: usize = 48;
/// A form with more unknowns than this is given up, so that a long sum does not take quadratic time.
const MOST_UNKNOWNS: usize = 16;

/// A number that is the same in all lanes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Unknown {
    Value(Value),
    /// How many trips the loop with this counter has made.
    Trips(Value),
}

/// In elements, for a pointer.
#[derive(Clone, Default)]
struct Form {
    steps: SmallVec<[i32; 4]>,
    constant: i32,
    factors: BTreeMap<Unknown, i32>,
}

impl Form {
    fn uniform(rank: usize, constant: i32, unknown: Option<Unknown>) -> Self {
        Self { steps: smallvec![0; rank], constant, factors: unknown.map(|unknown| (unknown, 1)).into_iter().collect() }
    }

    /// `self + times * other`.
    fn plus(mut self, times: i32, other: &Form) -> Option<Self> {
        let add = |sum: &mut i32, term: i32| *sum = sum.wrapping_add(term.wrapping_mul(times));
        self.steps.iter_mut().zip(&other.steps).for_each(|(step, &more)| add(step, more));
        add(&mut self.constant, other.constant);
        other.factors.iter().for_each(|(&unknown, &factor)| add(self.factors.entry(unknown).or_default(), factor));
        (self.factors.len() <= MOST_UNKNOWNS).then_some(self)
    }

    /// What each lane adds, in row-major order.
    fn offsets(&self, shape: &[i64]) -> Vec<i128> {
        self.steps.iter().zip(shape).fold(vec![0], |starts, (&step, &size)| {
            starts.iter().flat_map(|start| (0..size).map(move |at| start + i128::from(at) * i128::from(step))).collect()
        })
    }
}

/// The numbers `start + k * stride` from `lo` to `hi`. With a stride of 0, only `start`.
struct Distances {
    start: i128,
    stride: i128,
    lo: i128,
    hi: i128,
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

pub struct Footprints<'a> {
    function: &'a Function,
    facts: &'a [Facts],
    definitions: Definitions<'a>,
    /// By value, whether it may be computed more than once in a program.
    varies: Vec<bool>,
    forms: FxHashMap<Value, Option<Form>>,
}

impl<'a> Footprints<'a> {
    pub fn new(function: &'a Function, facts: &'a [Facts]) -> Self {
        let mut varies = vec![true; function.values.len()];
        let once = function.entry().ops.iter().flat_map(|op| &op.results);
        function.params().iter().chain(once).for_each(|value| varies[value.index()] = false);
        Self { function, facts, definitions: function.definitions(), varies, forms: FxHashMap::default() }
    }

    /// False only if it is shown that the ops share no address, or are one op that reaches each from a single lane. Two
    /// ops are not trusted to agree on their layout where the kernel's author put a barrier between them.
    pub fn may_collide(&mut self, a: &Op, b: &Op, budget: &mut usize) -> bool {
        let is_one_op = std::ptr::eq(a, b);
        let [Some((a_type, a)), Some((b_type, b))] = [a, b].map(|op| self.address(op)) else { return true };
        let Some(rest) = budget.checked_sub(a_type.lanes().saturating_add(b_type.lanes()) as usize) else {
            return true;
        };
        *budget = rest;
        let (a_offsets, b_offsets) = (a.offsets(a_type.shape()), b.offsets(b_type.shape()));
        let extent = |offsets: &[i128]| offsets.iter().map(|offset| offset.abs()).max().unwrap_or(0);
        let Distances { start, stride, lo, hi } = self.distances(&a, &b, extent(&a_offsets) + extent(&b_offsets));

        // Lane `l` of `a` meets lane `m` of `b` if `b_offsets[m] - a_offsets[l]` is one of the distances.
        let residue = |offset: i128| if stride == 0 { offset } else { offset.rem_euclid(stride) };
        let mut sorted: Vec<_> = b_offsets.iter().enumerate().map(|(lane, &at)| (residue(at), at, lane)).collect();
        sorted.sort_unstable();
        a_offsets.iter().enumerate().any(|(lane, &at)| {
            let wanted = residue(at + start);
            let first = sorted.partition_point(|&(residue, offset, _)| (residue, offset) < (wanted, at + lo));
            let mut met =
                sorted[first..].iter().take_while(|&&(residue, offset, _)| residue == wanted && offset <= at + hi);
            met.any(|&(.., other)| other != lane || !is_one_op)
        })
    }

    /// The values that the uniform part of `a` less that of `b` can have, as far as lanes `extent` apart can tell.
    fn distances(&self, a: &Form, b: &Form, extent: i128) -> Distances {
        // An unknown that is computed once is the same on both sides. Any other may differ from trip to trip.
        let mut terms = BTreeMap::<_, i128>::new();
        for (sign, form) in [(1, a), (-1, b)] {
            for (&unknown, &factor) in &form.factors {
                let is_fixed = matches!(unknown, Unknown::Value(value) if !self.varies[value.index()]);
                *terms.entry((unknown, if is_fixed { 0 } else { sign })).or_default() += sign * i128::from(factor);
            }
        }
        let start = i128::from(a.constant) - i128::from(b.constant);
        let mut distances = Distances { start, stride: 0, lo: start, hi: start };
        for ((unknown, _), factor) in terms {
            let (range, zeros) = match unknown {
                Unknown::Value(value) => (self.facts[value.index()].range, self.facts[value.index()].trailing_zeros),
                Unknown::Trips(_) => (Interval::of_type(Elem::I64), 0),
            };
            let ends = [range.lo, range.hi].map(|end| i128::from(end) * factor);
            distances.stride = gcd(distances.stride, factor << zeros.min(32));
            distances.lo += ends[0].min(ends[1]);
            distances.hi += ends[0].max(ends[1]);
        }
        if distances.lo.abs().max(distances.hi.abs()) + extent >= MODULUS {
            return Distances { start, stride: gcd(distances.stride, MODULUS), lo: -extent, hi: extent };
        }
        distances
    }

    fn address(&mut self, op: &Op) -> Option<(&'a Type, Form)> {
        let is_through_pointers =
            matches!(op.kind, OpKind::Load | OpKind::Store | OpKind::AtomicRmw | OpKind::AtomicCas);
        let pointers = *op.operands.first().filter(|_| is_through_pointers)?;
        let ty = self.function.values.ty(pointers);
        let form = self.form(pointers, MOST_DEPTH).filter(|_| ty.is_static())?;
        Some((ty, form))
    }

    /// The form of an integer, or of a pointer's distance from the argument that it comes from.
    fn form(&mut self, value: Value, depth: usize) -> Option<Form> {
        if let Some(known) = self.forms.get(&value) {
            return known.clone();
        }
        let (ty, facts) = (self.function.values.ty(value), &self.facts[value.index()]);
        let elem = ty.elem()?;
        // Narrower arithmetic wraps at another modulus.
        let is_wide = elem.bits() >= 32;
        let form = match facts.int().filter(|_| elem.is_int()) {
            Some(constant) => Some(Form::uniform(ty.rank(), constant as i32, None)),
            None => depth.checked_sub(1).filter(|_| is_wide).and_then(|depth| self.expand(value, depth)),
        };
        let opaque = || Form::uniform(ty.rank(), 0, Some(Unknown::Value(value)));
        let form = form.or_else(|| (elem.is_int() && facts.is_uniform()).then(opaque));
        self.forms.insert(value, form.clone());
        form
    }

    fn expand(&mut self, value: Value, depth: usize) -> Option<Form> {
        use OpKind::{AddPtr, Addi, Broadcast, ConvertLayout, ExpandDims, Extsi, For, IndexCast};
        use OpKind::{MakeRange, Muli, Shli, Splat, Subi, Trans, Trunci};
        let ty = self.function.values.ty(value);
        let op = match self.definitions.get(value)? {
            Definition::Result { op, .. } => op,
            Definition::Argument { owner, block, index } if owner.kind == For && index > 0 => {
                let step = self.constant_step(value, block.ops.last()?.operands[index - 1])?;
                let trips = Form::uniform(ty.rank(), 0, Some(Unknown::Trips(block.args[0])));
                return self.form(owner.operands[index + 2], depth)?.plus(step, &trips);
            }
            Definition::Argument { .. } => {
                let is_base = matches!(ty, Type::Scalar(Elem::Ptr { .. })) && self.function.params().contains(&value);
                return is_base.then(Form::default);
            }
        };
        let (facts, zero) = (self.facts, Form::uniform(ty.rank(), 0, None));
        let constant = |value: Value| facts[value.index()].int();
        match (op.kind, &op.operands[..]) {
            (MakeRange, _) => Some(Form { steps: smallvec![1], constant: op.attrs.int("start")? as i32, ..zero }),
            (AddPtr | Addi, &[a, b]) => self.form(a, depth)?.plus(1, &self.form(b, depth)?),
            (Subi, &[a, b]) => self.form(a, depth)?.plus(-1, &self.form(b, depth)?),
            (Muli, &[a, b] | &[b, a]) if constant(b).is_some() => zero.plus(constant(b)? as i32, &self.form(a, depth)?),
            (Shli, &[a, b]) => zero.plus(1i32.checked_shl(constant(b)?.try_into().ok()?)?, &self.form(a, depth)?),
            (Splat, &[a]) => Some(Form { steps: zero.steps, ..self.form(a, depth)? }),
            (Extsi | Trunci | IndexCast | ConvertLayout, &[a]) => self.form(a, depth),
            (Broadcast, &[a]) => {
                let mut form = self.form(a, depth)?;
                let axes = form.steps.iter_mut().zip(self.function.values.ty(a).shape());
                axes.filter(|(_, size)| **size == 1).for_each(|(step, _)| *step = 0);
                Some(form)
            }
            (ExpandDims, &[a]) => {
                let mut form = self.form(a, depth)?;
                form.steps.insert(op.attrs.int("axis")? as usize, 0);
                Some(form)
            }
            (Trans, &[a]) => {
                let form = self.form(a, depth)?;
                Some(Form {
                    steps: op.attrs.ints("order")?.iter().map(|&axis| form.steps[axis as usize]).collect(),
                    ..form
                })
            }
            _ => None,
        }
    }

    /// What a loop adds to every element of `carried` to get `next`, if that is one constant.
    fn constant_step(&self, carried: Value, next: Value) -> Option<i32> {
        let op = self.definitions.op(next)?;
        match (op.kind, &op.operands[..]) {
            (OpKind::AddPtr | OpKind::Addi, &[base, step]) | (OpKind::Addi, &[step, base]) if base == carried => {
                self.facts[step.index()].int().map(|step| step as i32)
            }
            _ => None,
        }
    }
}
