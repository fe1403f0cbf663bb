//! Whether one run refines another.

use super::memory::Marks;
use super::{Lane, Launch, Run, Taint};
use crate::ir::{Elem, FastMath, Float};

/// How far floats may differ: not at all, unless these freedoms were granted.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tolerance(pub FastMath);

impl Tolerance {
    /// The flags that change how results are rounded.
    pub const INEXACT: FastMath =
        FastMath::REASSOC.union(FastMath::ARCP).union(FastMath::CONTRACT).union(FastMath::AFN);

    /// `scale` gives the size of the values around this one, since cancellation makes an error relative to those. The
    /// taint of `expected` adds the freedoms of the ops that it depends on.
    fn accepts(self, elem: Elem, expected: Lane, found: Lane, scale: impl FnOnce() -> f64) -> bool {
        if expected.unspecified || expected.bits == found.bits && !found.unspecified {
            return true;
        }
        let Elem::Float(float) = elem else { return false };
        let (a, b) = (float.to_f64(expected.bits), float.to_f64(found.bits));
        if a.is_nan() && self.0.contains(FastMath::NNAN) || a.is_infinite() && self.0.contains(FastMath::NINF) {
            return true;
        }
        let is_inexact = self.0.intersects(Self::INEXACT) || expected.taint.contains(Taint::INEXACT);
        let is_either_zero = self.0.contains(FastMath::NSZ) || expected.taint.contains(Taint::EITHER_ZERO);
        let is_near = || a.is_finite() && (a - b).abs() <= relative_error(float, expected) * a.abs().max(scale());
        !found.unspecified && (a.is_nan() && b.is_nan() || a == b && is_either_zero || is_inexact && is_near())
    }
}

/// How far an inexact float may be off: in the lower half of the digits of the coarsest type that it has had.
fn relative_error(float: Float, lane: Lane) -> f64 {
    let coarsest = if lane.taint.contains(Taint::COARSE) && float.bits() > 16 { Float::BF16 } else { float };
    let precision = f64::from(coarsest.precision());
    (-precision / 2.0).exp2().max((3.0 - precision).exp2()).min(0.25)
}

/// Whether `found` is so near `expected` that a value several times as far off would still be accepted.
pub(super) fn is_well_within(elem: Elem, expected: Lane, found: Lane) -> bool {
    const MARGIN: f64 = 4.0;
    let is_far = |float: Float| {
        let (a, b) = (float.to_f64(expected.bits), float.to_f64(found.bits));
        MARGIN * (a - b).abs() > relative_error(float, expected) * a.abs()
    };
    Tolerance::default().accepts(elem, expected, found, || 0.0) && !matches!(elem, Elem::Float(float) if is_far(float))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Buffer(usize),
    Result(usize),
}

/// The first element that differs.
#[derive(Clone, Copy, Debug)]
pub struct Mismatch {
    pub place: Place,
    pub element: usize,
    pub elem: Elem,
    pub expected: Lane,
    pub found: Lane,
    /// How many elements of this place differ.
    pub count: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Agreement {
    /// The specified elements that the reference stored or returned.
    pub elements: usize,
    /// Its other elements, which match anything.
    pub unspecified: usize,
}

/// The mean magnitude of the finite floats among `lanes`.
fn mean_size(elem: Elem, lanes: impl Iterator<Item = Lane>) -> f64 {
    let Elem::Float(float) = elem else { return 0.0 };
    let sizes = lanes.filter(|lane| !lane.unspecified).map(|lane| float.to_f64(lane.bits).abs());
    let (sum, count) =
        sizes.filter(|size| size.is_finite()).fold((0.0, 0.0), |(sum, count), size| (sum + size, count + 1.0));
    sum / f64::max(count, 1.0)
}

/// Compares what two runs of `launch` stored and returned. If it has sparse buffers, [`Run::align`] comes first.
pub fn compare(launch: &Launch, reference: &Run, candidate: &Run, tolerance: Tolerance) -> Result<Agreement, Mismatch> {
    let mut agreement = Agreement::default();
    let mut check = |place, elem, pairs: &[(usize, Lane, Lane)]| {
        let scale = std::cell::LazyCell::new(|| mean_size(elem, pairs.iter().map(|pair| pair.1)));
        let mut differing = pairs.iter().filter(|pair| !tolerance.accepts(elem, pair.1, pair.2, || *scale));
        if let Some(&(element, expected, found)) = differing.next() {
            return Err(Mismatch { place, element, elem, expected, found, count: 1 + differing.count() });
        }
        let unspecified = pairs.iter().filter(|pair| pair.1.unspecified).count();
        agreement.elements += pairs.len() - unspecified;
        agreement.unspecified += unspecified;
        Ok(())
    };
    for (index, ((buffer, a), b)) in launch.buffers.iter().zip(&reference.buffers).zip(&candidate.buffers).enumerate() {
        let (step, length) = (buffer.elem.bytes() as usize, a.bytes.len().min(b.bytes.len()));
        let pair = |offset: usize| {
            let size = step.min(length - offset);
            if !(a.marks(offset, size) | b.marks(offset, size)).contains(Marks::WRITTEN) {
                return None;
            }
            let (mut expected, mut found) = (a.lane(offset, size), b.lane(offset, size));
            // A store through a pointer of another type can leave a NaN, or unspecified bytes, in part of an element.
            let agrees = |at: usize| {
                let is_same = a.bytes[at] == b.bytes[at] || (a.marks[at] & b.marks[at]).contains(Marks::NAN);
                a.marks[at].contains(Marks::UNSPECIFIED) || is_same && !b.marks[at].contains(Marks::UNSPECIFIED)
            };
            if (offset..offset + size).all(agrees) {
                found = expected;
            } else {
                expected.unspecified = false;
            }
            Some((a.offset(offset) / step, expected, found))
        };
        check(Place::Buffer(index), buffer.elem, &(0..length).step_by(step).filter_map(pair).collect::<Vec<_>>())?;
    }
    for (index, (elem, a)) in reference.results.iter().enumerate() {
        let b = candidate.results.get(index).filter(|(other, b)| other == elem && b.shape() == a.shape());
        let found = |at: usize| b.map_or(Lane::UNSPECIFIED, |(_, b)| b.lanes()[at]);
        let pairs: Vec<_> = a.lanes().iter().enumerate().map(|(at, &expected)| (at, expected, found(at))).collect();
        check(Place::Result(index), *elem, &pairs)?;
    }
    Ok(agreement)
}

/// The first buffer and byte that `candidate` read and `reference` did not.
pub fn extra_read(reference: &Run, candidate: &Run) -> Option<(usize, usize)> {
    reference.buffers.iter().zip(&candidate.buffers).enumerate().find_map(|(buffer, (a, b))| {
        let byte = a.marks.iter().zip(&b.marks).position(|(&a, &b)| (b - a).contains(Marks::READ))?;
        Some((buffer, a.offset(byte)))
    })
}
