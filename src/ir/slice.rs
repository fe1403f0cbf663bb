//! One view of the `tensor` and `dsa` slice ops, which mix constants with operands.

use smallvec::SmallVec;

use super::{Attr, Attrs, DYNAMIC, Elem, OpKind};

/// An offset, size or stride: a constant, or the operand that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent<V> {
    Static(i64),
    Dynamic(V),
}

/// The part of a tensor that an op reads or replaces: `offset + j * stride` for `j` below `size`, along each axis.
#[derive(Clone, Debug)]
pub struct Slice<V> {
    /// The tensor that the part belongs to.
    pub whole: V,
    /// What an insert puts there.
    pub inserted: Option<V>,
    pub offsets: Extents<V>,
    pub sizes: Extents<V>,
    pub strides: Extents<V>,
}

/// One for each axis.
pub type Extents<V> = SmallVec<[Extent<V>; 3]>;

impl<V: Copy> Slice<V> {
    /// `None` for other ops, and where attributes and operands do not agree.
    pub fn of(kind: OpKind, attrs: &Attrs, operands: &[V]) -> Option<Self> {
        let (whole, inserted, rest) = match (kind, operands) {
            (OpKind::ExtractSlice | OpKind::DsaExtractSlice, [whole, rest @ ..]) => (*whole, None, rest),
            (OpKind::InsertSlice, [part, whole, rest @ ..]) | (OpKind::DsaInsertSlice, [whole, part, rest @ ..]) => {
                (*whole, Some(*part), rest)
            }
            _ => return None,
        };
        let mut rest = rest.iter().copied();
        let mut extents = |name: &str| -> Option<Extents<V>> {
            let mut extents = Extents::new();
            for &value in attrs.ints(name)? {
                extents.push(if value == DYNAMIC { Extent::Dynamic(rest.next()?) } else { Extent::Static(value) });
            }
            Some(extents)
        };
        let names = kind.own_attrs();
        let (offsets, sizes, strides) = (extents(names[0])?, extents(names[1])?, extents(names[2])?);
        let agrees = rest.next().is_none() && offsets.len() == sizes.len() && sizes.len() == strides.len();
        agrees.then_some(Self { whole, inserted, offsets, sizes, strides })
    }
}

/// The attributes of a `tensor` slice with unit strides.
pub fn slice_attrs(offsets: &[i64], sizes: &[i64]) -> Attrs {
    Attrs::default()
        .with("static_offsets", Attr::ints(offsets, Elem::I64))
        .with("static_sizes", Attr::ints(sizes, Elem::I64))
        .with("static_strides", Attr::ints(&vec![1; sizes.len()], Elem::I64))
}
