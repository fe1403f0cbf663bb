//! The type of an op that a rule builds, from its operands and from what its consumer expects.

use std::sync::Arc;

use super::eval::{Evaluated, OrMisfit, Refusal};
use crate::ir::{Attrs, Elem, Extent, OpKind, Shape, Shaped, Signature, Slice, Type};

/// What is known of a term's type before it is built. Operands overrule it.
#[derive(Clone, Debug)]
pub struct Hint {
    pub elem: Option<Elem>,
    /// A type with the same shape and layout.
    pub like: Option<Type>,
}

impl Hint {
    pub const NONE: Hint = Hint { elem: None, like: None };

    pub fn of(ty: &Type) -> Self {
        Self { elem: ty.elem(), like: Some(ty.clone()) }
    }

    pub fn elem(&self) -> Evaluated<Elem> {
        self.elem.ok_or(Refusal::NeedsType)
    }

    pub fn like(&self) -> Evaluated<&Type> {
        self.like.as_ref().ok_or(Refusal::NeedsType)
    }

    pub fn ty(&self) -> Evaluated<Type> {
        Ok(self.like()?.with_elem(self.elem()?))
    }

    /// Fills what is missing from a neighbour's type. A tensor says more than a scalar, which would be splat.
    pub fn learn(&mut self, elem: Option<Elem>, like: &Type) {
        self.elem = self.elem.or(elem);
        if self.like.as_ref().is_none_or(|known| !known.is_tensor() && like.is_tensor()) {
            self.like = Some(like.clone());
        }
    }
}

pub fn require(condition: bool) -> Evaluated<()> {
    condition.then_some(()).or_misfit()
}

fn alike(a: &Type, b: &Type) -> bool {
    a.is_tensor() == b.is_tensor() && a.shape() == b.shape() && a.encoding() == b.encoding()
}

/// A tensor of `shape` with the layout of `like`.
pub fn tensor_like(shape: &[i64], elem: Elem, like: Option<&Type>) -> Type {
    let encoding = like.filter(|like| like.rank() == shape.len()).and_then(Type::encoding).cloned();
    Type::Tensor(Arc::new(Shaped { shape: Shape::from_slice(shape), elem, encoding }))
}

fn elementwise(signature: Signature, operands: &[&Type], hint: &Hint) -> Evaluated<Type> {
    let elems: smallvec::SmallVec<[Elem; 3]> =
        operands.iter().map(|ty| ty.elem()).collect::<Option<_>>().or_misfit()?;
    let (&last, &first) = operands.last().zip(elems.first()).or_misfit()?;
    let elem = match signature {
        Signature::Same(..) | Signature::AddPtr => first,
        Signature::Compare(_) => Elem::I1,
        Signature::Select => last.elem().or_misfit()?,
        Signature::Cast(..) | Signature::Call => hint.elem()?,
    };
    let has_scalar_condition = signature == Signature::Select && operands[0].is_scalar();
    require(
        signature.admits(&elems, elem)
            && operands[usize::from(has_scalar_condition)..].iter().all(|ty| alike(ty, last)),
    )?;
    Ok(last.with_elem(elem))
}

fn axis(attrs: &Attrs, below: usize) -> Evaluated<usize> {
    attrs.int("axis").and_then(|axis| usize::try_from(axis).ok()).filter(|&axis| axis < below).or_misfit()
}

/// Whether `part` is what is left of `sizes` after dropping some axes of size one.
fn drops_only_ones(sizes: &[i64], part: &[i64]) -> bool {
    let mut part = part.iter().peekable();
    sizes.iter().all(|size| part.next_if_eq(&size).is_some() || *size == 1) && part.next().is_none()
}

fn sliced(slice: &Slice<&Type>, stated: Option<&[i64]>) -> Evaluated<Type> {
    let positive = |extent: &Extent<&Type>| if let Extent::Static(value @ 1..) = *extent { Some(value) } else { None };
    let sizes: Shape = slice.sizes.iter().map(positive).collect::<Option<_>>().or_misfit()?;
    let fits = |((&size, stride), &whole): ((&i64, &Extent<&Type>), &i64)| {
        positive(stride).and_then(|stride| stride.checked_mul(size - 1)).is_some_and(|last| last < whole)
    };
    require(
        slice.whole.is_tensor()
            && sizes.len() == slice.whole.rank()
            && sizes.iter().zip(&slice.strides).zip(slice.whole.shape()).all(fits),
    )?;
    let shape = stated.unwrap_or(&sizes);
    require(drops_only_ones(&sizes, shape))?;
    let part = tensor_like(shape, slice.whole.elem().or_misfit()?, Some(slice.whole));
    match slice.inserted {
        Some(inserted) => require(*inserted == part).map(|()| slice.whole.clone()),
        None => Ok(part),
    }
}

fn divides(tile: &Type, whole: &Type) -> Evaluated<()> {
    let shapes_fit = tile.rank() == whole.rank()
        && tile.shape().iter().zip(whole.shape()).all(|(&tile, &whole)| tile > 0 && whole % tile == 0);
    require(whole.is_tensor() && shapes_fit && tile.elem() == whole.elem())
}

/// The result type of a valid op, or a refusal. `stated` is the shape that the rule gave with `:shape`.
pub fn result_type(
    kind: OpKind,
    attrs: &Attrs,
    operands: &[&Type],
    hint: &Hint,
    stated: Option<&[i64]>,
) -> Evaluated<Type> {
    if let Some(signature) = kind.signature() {
        return elementwise(signature, operands, hint);
    }
    if let Some(slice) = Slice::of(kind, attrs, operands) {
        return sliced(&slice, stated);
    }
    let elem = |ty: &Type| ty.elem().or_misfit();
    match (kind, operands) {
        (OpKind::ProgramId | OpKind::NumPrograms, []) => axis(attrs, 3).map(|_| Elem::I32.into()),
        (OpKind::Poison, []) => hint.ty(),
        (OpKind::Empty, []) => hint.ty().and_then(|ty| require(ty.is_tensor()).map(|()| ty)),
        (OpKind::MakeRange, []) => {
            let (start, end) = attrs
                .int("start")
                .zip(attrs.int("end"))
                .filter(|(start, end)| 0 <= *start && start < end)
                .or_misfit()?;
            Ok(tensor_like(&[end - start], Elem::I32, hint.like.as_ref()))
        }
        (OpKind::Splat, &[&Type::Scalar(elem)]) if elem != Elem::Index => hint
            .like()
            .and_then(|like| if like.is_tensor() { Ok(like.with_elem(elem)) } else { Err(Refusal::NeedsType) }),
        (OpKind::Unsplat, [source]) if source.is_tensor() && source.lanes() == 1 => elem(source).map(Type::from),
        (OpKind::Extract, [source, indices @ ..]) if source.is_tensor() && indices.len() == source.rank() => {
            elem(source).map(Type::from)
        }
        (OpKind::Insert, [value, whole, indices @ ..]) if value.is_scalar() && whole.is_tensor() => {
            require(value.elem() == whole.elem() && indices.len() == whole.rank()).map(|()| (*whole).clone())
        }
        (OpKind::Load, [pointer, mask, other]) => {
            let ty = pointer.with_elem(elem(pointer)?.pointee().or_misfit()?);
            require(**mask == pointer.with_elem(Elem::I1) && **other == ty).map(|()| ty)
        }
        (OpKind::Store, [pointer, value, mask]) => {
            result_type(OpKind::Load, attrs, &[pointer, mask, value], hint, None).map(|_| Type::Unstated)
        }
        (_, [source, ..]) if source.is_tensor() => of_tensor(kind, attrs, operands, hint),
        _ => Err(Refusal::Misfit),
    }
}

/// The ops whose first operand is a tensor.
fn of_tensor(kind: OpKind, attrs: &Attrs, operands: &[&Type], hint: &Hint) -> Evaluated<Type> {
    let source = operands[0];
    let (elem, mut shape) = (source.elem().or_misfit()?, Shape::from_slice(source.shape()));
    // Which layout these ops give is for Triton to say, so they are built only where there are none.
    let without_layout = |shape: &[i64]| require(source.encoding().is_none()).map(|()| Type::tensor(shape, elem));
    match (kind, &operands[1..]) {
        (OpKind::Broadcast, []) => {
            let wide = hint.like()?.shape();
            require(wide.len() == shape.len() && shape.iter().zip(wide).all(|(&from, &to)| from == to || from == 1))?;
            Ok(tensor_like(wide, elem, Some(source)))
        }
        (OpKind::ExpandDims, []) => {
            let axis = axis(attrs, shape.len() + 1)?;
            shape.insert(axis, 1);
            let Some(layout) = source.encoding() else { return without_layout(&shape) };
            let ty = tensor_like(&shape, elem, Some(hint.like()?));
            let parent = &ty.encoding().or_misfit()?.meaning;
            require(*layout.meaning == format!("#ttg.slice<{{dim={axis},parent={parent}}}>")).map(|()| ty)
        }
        (OpKind::Reshape, []) => {
            let like = hint.like()?;
            require(like.is_tensor() && like.lanes() == source.lanes()).and_then(|()| without_layout(like.shape()))
        }
        (OpKind::Trans, []) => {
            let order = attrs.ints("order").filter(|order| {
                order.len() == shape.len() && (0..order.len()).all(|axis| order.contains(&(axis as i64)))
            });
            without_layout(&order.or_misfit()?.iter().map(|&axis| shape[axis as usize]).collect::<Shape>())
        }
        (OpKind::Join, [other]) if *other == source => {
            shape.push(2);
            without_layout(&shape)
        }
        (OpKind::Reduce, []) => {
            shape.remove(axis(attrs, shape.len())?);
            if shape.is_empty() { Ok(elem.into()) } else { without_layout(&shape) }
        }
        (OpKind::Scan, []) => axis(attrs, shape.len()).map(|_| source.clone()),
        (OpKind::Gather, [indices]) if indices.rank() == shape.len() && indices.elem().is_some_and(Elem::is_int) => {
            let axis = axis(attrs, shape.len())?;
            shape[axis] = indices.shape()[axis];
            require(shape[..] == *indices.shape()).map(|()| indices.with_elem(elem))
        }
        (OpKind::Dot, [right, sum]) => {
            let fits = match (source.shape(), right.shape(), sum.shape()) {
                ([batch @ .., m, k], [right_batch @ .., right_k, n], [sum_batch @ .., sum_m, sum_n]) => {
                    batch == right_batch && batch == sum_batch && (m, k, n) == (sum_m, right_k, sum_n)
                }
                _ => false,
            };
            require(fits && right.elem().map(Elem::bits) == Some(elem.bits())).map(|()| (*sum).clone())
        }
        (OpKind::ConvertLayout, []) => {
            let like = hint.like()?;
            require(like.shape() == source.shape() && like.encoding().is_some() && source.encoding().is_some())
                .map(|()| like.with_elem(elem))
        }
        (OpKind::DsaBitcast, []) => {
            let bits = |ty: &Type| ty.lanes().saturating_mul(ty.elem().map_or(0, Elem::bits).into());
            hint.ty().and_then(|ty| require(ty.is_tensor() && bits(&ty) == bits(source)).map(|()| ty))
        }
        (OpKind::ExtractTile, [Type::Scalar(Elem::Int(_) | Elem::Index)]) => {
            let tile = tensor_like(hint.like()?.shape(), elem, Some(source));
            divides(&tile, source).map(|()| tile)
        }
        (OpKind::InsertTile, [tile, Type::Scalar(Elem::Int(_) | Elem::Index)]) => {
            divides(tile, source).map(|()| source.clone())
        }
        _ => Err(Refusal::Misfit),
    }
}
