//! Values at run time.

use std::rc::Rc;

use super::{Cause, MAX_LANES, Step, halt, undefined};
use crate::ir::{Elem, Shape};

bitflags::bitflags! {
    /// What an element inherits from those that it is computed from, beside its value.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Taint: u8 {
        /// It is MLIR's poison. That is unspecified too, but no other operand can outweigh it: `0 * poison` is poison.
        const POISON = 1;
        /// It is a zero that may have either sign.
        const EITHER_ZERO = 1 << 1;
        /// It depends on an op that may be rounded differently.
        const INEXACT = 1 << 2;
        /// Since that op, it has been rounded to 16 bits or fewer.
        const COARSE = 1 << 3;
    }
}

/// One element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lane {
    /// If unspecified, one value that it may have: the one that follows from taking every source of doubt as zero.
    pub bits: u64,
    pub unspecified: bool,
    pub taint: Taint,
    /// If it is unspecified, what is still known of it. See [`possible`](super::possible).
    pub(super) possible: Possible,
    pub(super) other: u64,
    /// Equal lanes with a number other than 0 are one value. See [`numbering`](super::numbering).
    pub(super) number: u32,
}

/// The values that an unspecified [`Lane`] may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Possible {
    Any,
    /// A natural number up to `other`.
    Natural,
    /// A whole number from `-other - 1` to `other`. A float is such a number rounded, and so is not minus zero.
    Signed,
    /// `bits` or `other`. Lanes with the same number take their `other` value together or not at all.
    Either,
}

impl Lane {
    pub const UNSPECIFIED: Lane = Lane { unspecified: true, ..Self::known(0) };
    pub const POISON: Lane = Lane { taint: Taint::POISON, ..Self::UNSPECIFIED };

    pub const fn known(bits: u64) -> Self {
        Self { bits, unspecified: false, taint: Taint::empty(), possible: Possible::Any, other: 0, number: 0 }
    }

    pub(super) fn is_numbered(self) -> bool {
        self.number != 0
    }

    /// Other bits, which are as much in doubt as these.
    pub(super) fn with_bits(self, bits: u64) -> Self {
        Self { unspecified: self.unspecified, taint: self.taint, ..Self::known(bits) }
    }

    /// Whether its bits are all there is to know.
    pub(super) fn is_plain(self) -> bool {
        !self.unspecified && self.taint.is_empty()
    }

    /// This element, as one that also depends on `other`.
    pub(super) fn depending_on(self, other: Self) -> Self {
        Self { taint: self.taint | other.taint, ..self.unspecified_if(other.unspecified) }
    }

    /// Drops what does not apply to these bits as a value of type `elem`.
    pub(super) fn settled(mut self, elem: Elem) -> Self {
        if !is_zero(elem, self.bits) {
            self.taint.remove(Taint::EITHER_ZERO);
        }
        if self.taint.contains(Taint::INEXACT) && elem.is_float() && elem.bits() <= 16 {
            self.taint.insert(Taint::COARSE);
        }
        self
    }

    pub(super) fn unspecified_if(self, condition: bool) -> Self {
        if condition { Self { unspecified: true, ..self.with_bits(self.bits) } } else { self }
    }

    /// The bits of a lane that decides what runs or what is touched, which `role` names.
    pub(super) fn decisive(self, role: &str) -> Step<u64> {
        if self.unspecified {
            return halt(Cause::Indeterminate, format!("undefined behaviour: {role} is {}", show(Elem::I64, self)));
        }
        Ok(self.bits)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tensor {
    shape: Shape,
    /// In row-major order.
    lanes: Vec<Lane>,
}

/// A value. A memdesc or a memref is the tensor of its elements' addresses, so a view is a shape op on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Datum {
    Scalar(Lane),
    Tensor(Rc<Tensor>),
}

impl Datum {
    pub(super) const NOTHING: Datum = Datum::Scalar(Lane::UNSPECIFIED);

    /// A tensor of rank 0 is held as a scalar.
    pub(super) fn new(shape: &[i64], lanes: Vec<Lane>) -> Self {
        match (shape, &lanes[..]) {
            ([], &[only]) => Self::Scalar(only),
            _ => Self::Tensor(Rc::new(Tensor { shape: Shape::from_slice(shape), lanes })),
        }
    }

    pub(super) fn splat(shape: &[i64], lane: Lane) -> Step<Self> {
        Ok(if shape.is_empty() { Self::Scalar(lane) } else { Self::new(shape, vec![lane; count(shape)?]) })
    }

    pub fn shape(&self) -> &[i64] {
        match self {
            Self::Scalar(_) => &[],
            Self::Tensor(tensor) => &tensor.shape,
        }
    }

    pub fn lanes(&self) -> &[Lane] {
        match self {
            Self::Scalar(lane) => std::slice::from_ref(lane),
            Self::Tensor(tensor) => &tensor.lanes,
        }
    }

    /// Copies the elements first if another value shares them.
    pub(super) fn lanes_mut(&mut self) -> &mut [Lane] {
        match self {
            Self::Scalar(lane) => std::slice::from_mut(lane),
            Self::Tensor(tensor) => &mut Rc::make_mut(tensor).lanes,
        }
    }

    pub(super) fn scalar(&self) -> Lane {
        self.lanes().first().copied().unwrap_or(Lane::UNSPECIFIED)
    }

    pub(super) fn reshaped(self, shape: &[i64]) -> Self {
        match self {
            Self::Scalar(lane) => Self::new(shape, vec![lane]),
            Self::Tensor(tensor) => Self::new(shape, Rc::unwrap_or_clone(tensor).lanes),
        }
    }

    /// A value of this shape with `lane(i)` as its element `i`.
    pub(super) fn map_indices(&self, mut lane: impl FnMut(usize) -> Step<Lane>) -> Step<Self> {
        let Self::Tensor(tensor) = self else { return lane(0).map(Self::Scalar) };
        let mut lanes = Vec::with_capacity(tensor.lanes.len());
        for index in 0..tensor.lanes.len() {
            lanes.push(lane(index)?);
        }
        Ok(Self::new(&tensor.shape, lanes))
    }
}

/// Whether these bits are a float zero of either sign.
pub(super) fn is_zero(elem: Elem, bits: u64) -> bool {
    matches!(elem, Elem::Float(float) if bits & !float.sign_bit() == 0)
}

/// The number of elements of a shape.
pub(super) fn count(shape: &[i64]) -> Step<usize> {
    if let Some(size) = shape.iter().find(|&&size| size < 0) {
        return undefined(format_args!("a tensor has the size {size}"));
    }
    // An empty tensor's other axes are limited too, since they are walked.
    if shape.iter().fold(1, |lanes: u64, &size| lanes.saturating_mul(size.max(1) as u64)) > MAX_LANES {
        return halt(Cause::Limit, "a tensor has more than the interpreter's limit of 2^24 elements");
    }
    Ok(shape.iter().product::<i64>() as usize)
}

/// Dynamic sizes are the only ones that the verifier cannot compare.
pub(super) fn same_shapes(data: &[Datum]) -> Step<()> {
    // Comparing the slices themselves calls `memcmp`, which is very slow on the empty shapes of scalars.
    match data.iter().find(|datum| datum.shape().iter().ne(data[0].shape())) {
        Some(other) => {
            undefined(format_args!("operands have the shapes {:?} and {:?}", data[0].shape(), other.shape()))
        }
        None => Ok(()),
    }
}

/// An element, for a message.
pub fn show(elem: Elem, lane: Lane) -> String {
    match elem {
        _ if lane.taint.contains(Taint::POISON) => "poison".into(),
        _ if lane.unspecified => "an unspecified value".into(),
        Elem::Float(float) if float.bits() < 64 => format!("{:?} ({:#x})", float.to_f64(lane.bits) as f32, lane.bits),
        Elem::Float(float) => format!("{:?} ({:#x})", float.to_f64(lane.bits), lane.bits),
        Elem::Ptr { .. } => format!("{:#x}", lane.bits),
        Elem::I1 => lane.bits.to_string(),
        _ => elem.signed(lane.bits).to_string(),
    }
}
