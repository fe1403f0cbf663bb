//! The facts of an op's result, from the facts of its operands.

use smallvec::SmallVec;

use super::{Facts, Interval, OpView, Operand, Rearranged, Step, float, integer, specified, spreads, steps, whole};
use crate::ir::{Attr, Elem, Extent, FastMath, OpKind, Slice, Type, scalar};

/// The largest grid that any backend launches, along one axis.
const MOST_PROGRAMS: i64 = i32::MAX as i64;

/// What holds of the first result of `view` wherever it is defined. Hints and flags are never trusted.
pub fn transfer(view: &OpView) -> Facts {
    let may_be_poison = makes_poison(view) || view.operands.iter().any(|operand| operand.facts.may_be_poison);
    let mut facts = Facts { may_be_poison, is_specified: specified::transfer(view), ..Facts::unknown(view.ty) };
    let impure_call = view.kind == OpKind::ExternElementwise && !view.attrs.flag("pure");
    let Some(elem) = view.ty.elem().filter(|_| (view.ty.is_scalar() || view.ty.is_tensor()) && !impure_call) else {
        return facts;
    };
    elements(view, elem, &mut facts);
    if let Some(steps) = steps::transfer(view).filter(|steps| steps.len() == facts.steps.len()) {
        let repeats = |axis: usize| view.operands.iter().all(|each| each.facts.steps.get(axis) == Some(&Step::UNIFORM));
        let open = facts.steps.iter_mut().zip(steps).enumerate().filter(|(_, (known, _))| **known != Step::UNIFORM);
        for (axis, (known, step)) in open {
            *known = match step {
                // No other lane can be worked out from one that is poison.
                Step::Exact(step) if may_be_poison && !repeats(axis) => Step::Nominal(step),
                Step::Exact(step) if elem.is_int() => Step::Exact(elem.signed(elem.wrap(step))),
                other => other,
            };
        }
    }
    for (axis, spread) in facts.spreads.iter_mut().enumerate().take(if elem.is_float() { 0 } else { facts.steps.len() })
    {
        if facts.steps[axis] == Step::Irregular {
            *spread = spreads::transfer(view, axis);
        }
    }
    facts.rearranged = match view.kind {
        OpKind::Trans if elem.is_ptr() => Some(Rearranged::Transposed),
        OpKind::Reshape if elem.is_ptr() && view.ty.rank() == 1 && !view.attrs.flag("allow_reorder") => {
            let tile = view.operands[0];
            (tile.ty.rank() > 1).then(|| Rearranged::Flattened((tile.ty.clone(), tile.facts.clone()).into()))
        }
        _ => None,
    };
    settle(facts, elem)
}

/// Whether an op can give poison although no operand is: by a flag whose promise is broken, or by too long a shift.
fn makes_poison(view: &OpView) -> bool {
    view.kind == OpKind::Poison
        || view.kind == OpKind::Declared && view.attrs.has("makes_poison")
        || !view.attrs.overflow().is_empty()
        || view.attrs.fast_math().intersects(FastMath::NNAN | FastMath::NINF)
        || view.kind.is_shift() && !is_defined(view)
}

impl Facts {
    /// Of a scalar or splat constant.
    #[cfg(test)]
    pub fn of_constant(bits: u64, ty: &Type) -> Facts {
        settle(Facts { constant: Some(bits), ..Facts::unknown(ty) }, ty.elem().unwrap_or(Elem::I64))
    }

    /// Of a scalar integer in `range` that is a multiple of two to the power `trailing_zeros`.
    pub fn of_range(range: Interval, trailing_zeros: u8, elem: Elem) -> Facts {
        settle(Facts { range, trailing_zeros, is_specified: true, ..Facts::unknown(&elem.into()) }, elem)
    }

    /// With what follows from them for a value of this type, such as the constant that a range of one number is.
    #[must_use]
    pub fn settled(self, ty: &Type) -> Facts {
        settle(self, ty.elem().unwrap_or(Elem::I64))
    }

    /// Says that every element is an element of one of `sources`.
    fn drawn_from<'a>(&mut self, sources: impl IntoIterator<Item = &'a Facts>) {
        for (index, source) in sources.into_iter().enumerate() {
            if index == 0 {
                (self.constant, self.range) = (source.constant, source.range);
                (self.trailing_zeros, self.float, self.whole) = (source.trailing_zeros, source.float, source.whole);
            }
            self.constant = self.constant.filter(|_| self.constant == source.constant);
            self.range = self.range.hull(source.range);
            self.trailing_zeros = self.trailing_zeros.min(source.trailing_zeros);
            self.float &= source.float;
            self.whole = self.whole.zip(source.whole).map(|(a, b)| a.max(b));
        }
    }
}

fn settle(mut facts: Facts, elem: Elem) -> Facts {
    match (elem, facts.constant) {
        (Elem::Int(_) | Elem::Index, _) => integer::settle(&mut facts, elem),
        (Elem::Float(float), Some(bits)) => {
            let value = float.to_f64(bits);
            (facts.float, facts.whole) = (float::of_constant(value), whole::of_constant(value));
        }
        _ => {}
    }
    if facts.constant.is_some() {
        facts.steps.fill(Step::UNIFORM);
    }
    facts
}

/// Everything but the steps.
fn elements(view: &OpView, elem: Elem, facts: &mut Facts) {
    let of = |index: usize| view.operands[index].facts;
    match view.kind {
        OpKind::Constant => match view.attrs.get("value") {
            Some(Attr::Number { bits, .. }) => facts.constant = Some(*bits),
            Some(Attr::Elements(elements)) if elem.is_int() => {
                let points = elements.iter().map(|&bits| Interval::point(elem.signed(bits)));
                facts.range = points.reduce(Interval::hull).unwrap_or(facts.range);
            }
            _ => {}
        },
        OpKind::ProgramId => facts.range = Interval { lo: 0, hi: MOST_PROGRAMS - 1 },
        OpKind::NumPrograms => facts.range = Interval { lo: 1, hi: MOST_PROGRAMS },
        OpKind::MakeRange => {
            if let Some((start, end)) = view.attrs.int("start").zip(view.attrs.int("end")) {
                facts.range = Interval { lo: start, hi: start.max(end - 1) };
                facts.first_trailing_zeros = start.trailing_zeros() as u8;
            }
        }
        OpKind::Reshape if view.attrs.flag("allow_reorder") => facts.drawn_from([of(0)]),
        OpKind::Splat | OpKind::Unsplat | OpKind::Broadcast | OpKind::ExpandDims | OpKind::Reshape | OpKind::Trans => {
            facts.drawn_from([of(0)]);
            (facts.first_trailing_zeros, facts.offset) = (of(0).first_trailing_zeros, of(0).offset);
        }
        OpKind::ConvertLayout | OpKind::StagedRead | OpKind::Gather => facts.drawn_from([of(0)]),
        OpKind::Extract if view.operands[1..].iter().all(|index| index.facts.int() == Some(0)) => {
            facts.drawn_from([of(0)]);
            facts.first_trailing_zeros = of(0).first_trailing_zeros;
        }
        OpKind::Extract | OpKind::ExtractSlice | OpKind::ExtractTile | OpKind::DsaExtractSlice => {
            facts.drawn_from([of(0)])
        }
        OpKind::Insert
        | OpKind::InsertSlice
        | OpKind::InsertTile
        | OpKind::DsaInsertSlice
        | OpKind::Join
        | OpKind::Cat => {
            facts.drawn_from([of(0), of(1)]);
        }
        OpKind::Select => match of(0).constant {
            Some(condition) => facts.drawn_from([of(if condition == 0 { 2 } else { 1 })]),
            None => facts.drawn_from([of(1), of(2)]),
        },
        OpKind::Reduce => reduced(view, elem, facts),
        kind if kind.is_elementwise() => {
            facts.constant = folded(view, elem);
            match elem {
                Elem::Int(_) if kind == OpKind::Fptosi => facts.range = whole::range(of(0), elem),
                Elem::Int(_) | Elem::Index => integer::elementwise(view, elem, facts),
                Elem::Float(float) => {
                    (facts.float, facts.whole) = (float::elementwise(view, float), whole::elementwise(view, float))
                }
                Elem::Ptr { .. } if kind == OpKind::AddPtr => {
                    let Interval { lo, hi } = of(1).range;
                    let sum =
                        |base: Interval| Interval { lo: base.lo.saturating_add(lo), hi: base.hi.saturating_add(hi) };
                    facts.offset = of(0).offset.map(sum);
                }
                Elem::Ptr { .. } => facts.offset = of(0).offset.filter(|_| kind == OpKind::Bitcast),
            }
        }
        _ => {}
    }
}

fn reduced(view: &OpView, elem: Elem, facts: &mut Facts) {
    let Some((combiner, source)) = view.combiner.zip(view.operands.first()) else { return };
    let count = view.attrs.int("axis").and_then(|axis| source.ty.shape().get(axis as usize)).copied();
    match combiner {
        OpKind::Maxsi | OpKind::Minsi | OpKind::Maxui | OpKind::Minui => facts.drawn_from([source.facts]),
        OpKind::Maximumf | OpKind::Minimumf | OpKind::Maxnumf | OpKind::Minnumf => {
            (facts.float, facts.whole) = (source.facts.float, source.facts.whole)
        }
        OpKind::Addf if elem == Elem::F32 => facts.whole = count.and_then(|count| whole::sum(source.facts, count)),
        OpKind::Addi => {
            let sum = count.and_then(|count| integer::sum(source.facts.range, count, elem));
            facts.range = sum.unwrap_or(facts.range);
        }
        _ => {}
    }
}

fn folded(view: &OpView, elem: Elem) -> Option<u64> {
    let constant = |operand: &Operand| operand.ty.elem().zip(operand.facts.constant);
    let operands: SmallVec<[_; 3]> = view.operands.iter().map(constant).collect::<Option<_>>()?;
    let foldable = !elem.is_ptr() && scalar::is_exact(view.kind, view.attrs);
    let bits = foldable.then(|| scalar::eval(view.kind, view.attrs, &operands, elem).ok())??;
    // Which NaN comes out differs between chips, and a bitcast could show it.
    (!matches!(elem, Elem::Float(float) if float.to_f64(bits).is_nan())).then_some(bits)
}

/// Whether the facts of its operands show that an op is defined, so that it may run where the input did not run it.
pub fn is_defined(view: &OpView) -> bool {
    let range = |index: usize| view.operands[index].facts.range;
    // A range is not enough, since a computed divisor may be poison, and dividing by that is undefined.
    let divisor = || view.operands[1].facts.int();
    let shape = |index: usize| view.operands[index].ty.shape();
    let in_bounds = |indices: &[Operand], shape: &[i64]| {
        indices.iter().zip(shape).all(|(index, &size)| size > 0 && index.facts.range.within(0, size - 1))
    };
    let all = Interval::of_type(view.ty.elem().unwrap_or(Elem::I64));
    let tile_exists = |index: usize, tile: &Type| {
        range(index).within(0, (view.operands[0].ty.lanes() / tile.lanes().max(1)) as i64 - 1)
    };
    match view.kind {
        kind if !kind.is_partial() => true,
        // An index or a divisor that is poison is undefined, whatever its range.
        _ if view.operands.iter().skip(1).any(|operand| operand.facts.may_be_poison) => false,
        OpKind::Divui | OpKind::Remui | OpKind::Ceildivui => divisor().is_some_and(|divisor| divisor != 0),
        OpKind::Divsi | OpKind::Remsi | OpKind::Ceildivsi | OpKind::Floordivsi => {
            // Poison may be any number, the least included.
            let may_be_least = range(0).contains(all.lo) || view.operands[0].facts.may_be_poison;
            divisor().is_some_and(|divisor| divisor != 0 && !(divisor == -1 && may_be_least))
        }
        OpKind::Shli | OpKind::Shrsi | OpKind::Shrui => {
            view.ty.elem().is_some_and(|elem| range(1).within(0, i64::from(elem.bits()) - 1))
        }
        OpKind::Extract => in_bounds(&view.operands[1..], shape(0)),
        OpKind::Insert => in_bounds(&view.operands[2..], shape(1)),
        OpKind::ExtractTile => tile_exists(1, view.ty),
        OpKind::InsertTile => tile_exists(2, view.operands[1].ty),
        kind => Slice::of(kind, view.attrs, view.operands).is_some_and(|slice| slice_in_bounds(&slice)),
    }
}

fn slice_in_bounds(slice: &Slice<Operand>) -> bool {
    let range = |extent: &Extent<Operand>| match *extent {
        Extent::Static(value) => Interval::point(value),
        Extent::Dynamic(operand) => operand.facts.range,
    };
    slice.whole.ty.shape().iter().enumerate().all(|(axis, &size)| {
        let (offset, count, stride) =
            (range(&slice.offsets[axis]), range(&slice.sizes[axis]), range(&slice.strides[axis]));
        let last = i128::from(offset.hi) + (i128::from(count.hi) - 1) * i128::from(stride.hi);
        // An insert of run-time size is defined only if that size is the part's, which no range can show.
        let sized = count.lo == count.hi || slice.inserted.is_none();
        offset.lo >= 0 && count.lo >= 0 && stride.lo > 0 && last < size.into() && sized
    })
}
