//! Types. What tilesat cannot reason about is kept as text.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smallvec::SmallVec;

use super::Text;

/// MLIR's marker for a size, offset or stride that is known only at run time.
pub const DYNAMIC: i64 = i64::MIN;

pub type Shape = SmallVec<[i64; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Float {
    F8E4M3FN,
    F8E5M2,
    F16,
    BF16,
    F32,
    F64,
}

impl Float {
    pub const ALL: [Float; 6] = [Self::F8E4M3FN, Self::F8E5M2, Self::F16, Self::BF16, Self::F32, Self::F64];

    pub fn name(self) -> &'static str {
        match self {
            Self::F8E4M3FN => "f8E4M3FN",
            Self::F8E5M2 => "f8E5M2",
            Self::F16 => "f16",
            Self::BF16 => "bf16",
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::F8E4M3FN | Self::F8E5M2 => 8,
            Self::F16 | Self::BF16 => 16,
            Self::F32 => 32,
            Self::F64 => 64,
        }
    }

    /// Bits of the significand, the hidden one included: integers up to `2^precision` are exact.
    pub fn precision(self) -> u32 {
        match self {
            Self::F8E4M3FN => 4,
            Self::F8E5M2 => 3,
            Self::F16 => 11,
            Self::BF16 => 8,
            Self::F32 => 24,
            Self::F64 => 53,
        }
    }
}

/// What a pointer can point to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Number {
    Int(u8),
    Float(Float),
}

/// The type of a scalar, or of one element. A value of it is held as a `u64` with the unused high bits zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Elem {
    /// Signless, 1 to 64 bits wide.
    Int(u8),
    Index,
    Float(Float),
    Ptr {
        to: Number,
        space: u8,
    },
}

impl Elem {
    pub const I1: Elem = Elem::Int(1);
    pub const I8: Elem = Elem::Int(8);
    pub const I16: Elem = Elem::Int(16);
    pub const I32: Elem = Elem::Int(32);
    pub const I64: Elem = Elem::Int(64);
    pub const F16: Elem = Elem::Float(Float::F16);
    pub const F32: Elem = Elem::Float(Float::F32);
    pub const GLOBAL_SPACE: u8 = 1;
    pub const SHARED_SPACE: u8 = 3;

    /// The integer, index or float type that MLIR spells `name`.
    pub fn from_name(name: &str) -> Option<Elem> {
        if name == "index" {
            return Some(Self::Index);
        }
        match name.strip_prefix('i') {
            Some(width) if width.bytes().all(|digit| digit.is_ascii_digit()) => {
                width.parse().ok().filter(|width| (1..=64).contains(width)).map(Self::Int)
            }
            _ => Float::ALL.into_iter().find(|float| float.name() == name).map(Self::Float),
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Int(width) => width.into(),
            Self::Float(float) => float.bits(),
            Self::Index | Self::Ptr { .. } => 64,
        }
    }

    /// The size in memory, where an `i1` takes a whole byte.
    pub fn bytes(self) -> u64 {
        self.bits().div_ceil(8).into()
    }

    /// True of `index` too.
    pub fn is_int(self) -> bool {
        matches!(self, Self::Int(_) | Self::Index)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }

    pub fn is_ptr(self) -> bool {
        matches!(self, Self::Ptr { .. })
    }

    pub fn pointee(self) -> Option<Elem> {
        match self {
            Self::Ptr { to, .. } => Some(to.into()),
            _ => None,
        }
    }

    pub fn address_space(self) -> Option<u8> {
        match self {
            Self::Ptr { space, .. } => Some(space),
            _ => None,
        }
    }

    /// The bits of the integer `value`, wrapped to this width.
    pub fn wrap(self, value: i64) -> u64 {
        value as u64 & (u64::MAX >> (64 - self.bits()))
    }

    /// `bits` read as a signed integer of this width, so a true `i1` is -1.
    pub fn signed(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        ((bits << unused) as i64) >> unused
    }
}

impl From<Number> for Elem {
    fn from(number: Number) -> Self {
        match number {
            Number::Int(width) => Self::Int(width),
            Number::Float(float) => Self::Float(float),
        }
    }
}

/// Text that is printed as it was written and compared by what it means.
#[derive(Clone, Debug, Eq)]
pub struct Spelled {
    pub spelling: Text,
    /// The same text with aliases expanded and no white space outside strings.
    pub meaning: Text,
}

impl Spelled {
    /// Text that holds no alias and no white space.
    pub fn plain(text: &str) -> Self {
        let text = Text::from(text);
        Self { spelling: text.clone(), meaning: text }
    }
}

impl PartialEq for Spelled {
    fn eq(&self, other: &Self) -> bool {
        self.meaning == other.meaning
    }
}

impl Hash for Spelled {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.meaning.hash(state);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shaped {
    pub shape: Shape,
    pub elem: Elem,
    /// A tensor's or memdesc's layout; for a memref, everything after the element type.
    pub encoding: Option<Spelled>,
}

/// `!ttg.memdesc`: a buffer in local memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MemDesc {
    pub shaped: Shaped,
    pub space: Spelled,
    pub mutable: bool,
    /// The shape of the whole allocation, where a view states it.
    pub alloc_shape: Option<Shape>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Scalar(Elem),
    Tensor(Arc<Shaped>),
    MemRef(Arc<Shaped>),
    MemDesc(Arc<MemDesc>),
    /// Any other type: block pointers, descriptors, tokens, tensors of those.
    Opaque(Arc<Spelled>),
    /// Of a result of an unknown op in custom form, as long as no use has stated it.
    Unstated,
}

impl Type {
    pub fn tensor(shape: &[i64], elem: Elem) -> Type {
        Self::Tensor(Arc::new(Shaped { shape: Shape::from_slice(shape), elem, encoding: None }))
    }

    pub fn shaped(&self) -> Option<&Shaped> {
        match self {
            Self::Tensor(shaped) | Self::MemRef(shaped) => Some(shaped),
            Self::MemDesc(buffer) => Some(&buffer.shaped),
            _ => None,
        }
    }

    pub fn elem(&self) -> Option<Elem> {
        match self {
            Self::Scalar(elem) => Some(*elem),
            _ => self.shaped().map(|shaped| shaped.elem),
        }
    }

    /// Empty for a scalar.
    pub fn shape(&self) -> &[i64] {
        self.shaped().map_or(&[], |shaped| &shaped.shape)
    }

    pub fn rank(&self) -> usize {
        self.shape().len()
    }

    pub fn encoding(&self) -> Option<&Spelled> {
        self.shaped()?.encoding.as_ref()
    }

    pub fn is_tensor(&self) -> bool {
        matches!(self, Self::Tensor(_))
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Self::Scalar(_))
    }

    pub fn is_static(&self) -> bool {
        !self.shape().contains(&DYNAMIC)
    }

    /// The number of elements, saturating. A scalar, and a size known only at run time, count as one.
    pub fn lanes(&self) -> u64 {
        self.shape().iter().fold(1, |lanes: u64, &size| lanes.saturating_mul(u64::try_from(size).unwrap_or(1)))
    }

    pub fn bytes(&self) -> u64 {
        self.lanes().saturating_mul(self.elem().map_or(0, Elem::bytes))
    }

    /// A tensor of the same shape and encoding with another element type; a scalar for anything but a tensor.
    pub fn with_elem(&self, elem: Elem) -> Type {
        match self {
            Self::Tensor(tensor) if tensor.elem == elem => self.clone(),
            Self::Tensor(tensor) => Self::Tensor(Arc::new(Shaped { elem, ..Shaped::clone(tensor) })),
            _ => Self::Scalar(elem),
        }
    }

    /// A tensor with this type's elements and encoding.
    pub fn with_shape(&self, shape: &[i64]) -> Option<Type> {
        let (elem, encoding) = (self.elem()?, self.encoding().cloned());
        Some(Self::Tensor(Arc::new(Shaped { shape: Shape::from_slice(shape), elem, encoding })))
    }
}

impl From<Elem> for Type {
    fn from(elem: Elem) -> Self {
        Self::Scalar(elem)
    }
}

impl fmt::Display for Elem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Int(width) => write!(f, "i{width}"),
            Self::Index => f.write_str("index"),
            Self::Float(float) => f.write_str(float.name()),
            Self::Ptr { to, space: Self::GLOBAL_SPACE } => write!(f, "!tt.ptr<{}>", Elem::from(to)),
            Self::Ptr { to, space } => write!(f, "!tt.ptr<{}, {space}>", Elem::from(to)),
        }
    }
}

impl fmt::Display for Shaped {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for &size in &self.shape {
            if size == DYNAMIC { f.write_str("?x")? } else { write!(f, "{size}x")? }
        }
        self.elem.fmt(f)?;
        self.encoding.iter().try_for_each(|encoding| write!(f, ", {}", encoding.spelling))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Scalar(elem) => elem.fmt(f),
            Self::Tensor(shaped) => write!(f, "tensor<{shaped}>"),
            Self::MemRef(shaped) => write!(f, "memref<{shaped}>"),
            Self::MemDesc(buffer) => {
                // The type changed its dialect in the release that renamed the dialect of its space.
                let dialect = if buffer.space.spelling.starts_with("#triton_gpu.") { "tt" } else { "ttg" };
                write!(f, "!{dialect}.memdesc<{}, {}", buffer.shaped, buffer.space.spelling)?;
                if buffer.mutable {
                    f.write_str(", mutable")?;
                }
                for (axis, size) in buffer.alloc_shape.iter().flatten().enumerate() {
                    write!(f, "{}{size}", if axis == 0 { ", " } else { "x" })?;
                }
                f.write_str(">")
            }
            Self::Opaque(text) => f.write_str(&text.spelling),
            Self::Unstated => f.write_str("none"),
        }
    }
}
