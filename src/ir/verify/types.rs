//! How the types of an op's operands and results must relate. Layouts are compared only where they must be equal.

use smallvec::SmallVec;

use super::{Checked, ensure};
use crate::ir::{Attr, DYNAMIC, Elem, Extent, Op, OpKind, Shape, Signature, Slice, Type, Values};

pub fn check(op: &Op, values: &Values) -> Checked {
    let operands: SmallVec<[&Type; 4]> = op.operands.iter().map(|&value| values.ty(value)).collect();
    let results: SmallVec<[&Type; 2]> = op.results.iter().map(|&value| values.ty(value)).collect();
    let checked =
        if matches!(op.kind, OpKind::Load | OpKind::Store) && operands[0].elem().is_some_and(|elem| !elem.is_ptr()) {
            Err("needs a pointer or a tensor of pointers".into())
        } else if operands.iter().chain(&results).any(|ty| ty.elem().is_none()) {
            opaque(op, &operands, &results)
        } else if let Some(signature) = op.kind.signature() {
            elementwise(signature, &operands, results[0])
        } else {
            shapes(op, &operands, &results)
                .and_then(|()| memory(op, &operands, &results))
                .and_then(|()| parts(op, &operands, &results))
        };
    checked.map_err(|cause| {
        let listed = |types: &[&Type]| types.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        format!("{cause}; its types are ({}) -> ({})", listed(&operands), listed(&results))
    })
}

/// The types that the custom form writes only once must be equal even where they mean nothing to us.
fn opaque(op: &Op, operands: &[&Type], results: &[&Type]) -> Checked {
    let equal = |types: &[&Type], to: &Type| types.iter().all(|&ty| ty == to);
    let fits = match (op.kind, op.kind.signature()) {
        (_, Some(Signature::Same(..))) => equal(operands, results[0]),
        (_, Some(Signature::Select)) => equal(&operands[1..], results[0]),
        (_, Some(Signature::AddPtr)) => operands[0] == results[0],
        (OpKind::Cmpi | OpKind::Cmpf | OpKind::Join | OpKind::Cat, _) => operands[0] == operands[1],
        (OpKind::Dot, _) => operands[2] == results[0],
        (OpKind::Constant, _) => false,
        _ => true,
    };
    ensure!(fits, "has types that do not agree");
    Ok(())
}

fn elem(ty: &Type) -> Elem {
    ty.elem().expect("ops with opaque types are checked apart")
}

/// Whether both are scalars, or tensors of one shape and layout.
fn alike(a: &Type, b: &Type) -> bool {
    match (a, b) {
        (Type::Scalar(_), Type::Scalar(_)) => true,
        (Type::Tensor(a), Type::Tensor(b)) => a.shape == b.shape && a.encoding == b.encoding,
        _ => false,
    }
}

fn is_tensor_of(ty: &Type, shape: &[i64], element: Elem) -> bool {
    ty.is_tensor() && ty.shape() == shape && elem(ty) == element
}

fn same_contents(a: &Type, b: &Type) -> bool {
    a.shape() == b.shape() && a.elem() == b.elem()
}

fn is_integer(ty: &Type) -> bool {
    ty.is_scalar() && elem(ty).is_int()
}

fn is_index(ty: &&Type) -> bool {
    **ty == Type::Scalar(Elem::Index)
}

fn is_memdesc(ty: &Type) -> bool {
    matches!(ty, Type::MemDesc(_))
}

fn is_memref(ty: &Type) -> bool {
    matches!(ty, Type::MemRef(_))
}

fn axis(op: &Op, rank: usize) -> Result<usize, String> {
    let axis = op.attrs.int("axis").unwrap_or(0);
    usize::try_from(axis).ok().filter(|&axis| axis < rank).ok_or_else(|| format!("has no axis {axis}"))
}

fn elementwise(signature: Signature, operands: &[&Type], result: &Type) -> Checked {
    let skipped = usize::from(signature == Signature::Select && operands[0].is_scalar());
    let has_one_shape = alike(result, result) && operands[skipped..].iter().all(|operand| alike(operand, result));
    ensure!(has_one_shape, "needs operands and a result of one shape and layout");
    let elems: SmallVec<[Elem; 4]> = operands.iter().map(|operand| elem(operand)).collect();
    ensure!(signature.admits(&elems, elem(result)), "is not defined for these element types");
    Ok(())
}

fn permuted(op: &Op, source: &Type, result: &Type) -> Checked {
    let order = op.attrs.ints("order").unwrap_or_default();
    let is_permutation = order.len() == source.rank() && (0..order.len() as i64).all(|axis| order.contains(&axis));
    ensure!(is_permutation, "needs an `order` that lists each axis once");
    let shape: Shape = order.iter().map(|&axis| source.shape()[axis as usize]).collect();
    ensure!(result.shape() == &shape[..] && elem(source) == elem(result), "must permute its operand's axes by `order`");
    Ok(())
}

/// Whether `joined` is `half` with a last axis of two.
fn is_pair_of(joined: &Type, half: &Type) -> bool {
    joined.is_tensor() && joined.shape().split_last() == Some((&2, half.shape())) && elem(joined) == elem(half)
}

/// The ops that make, reshape and combine values.
fn shapes(op: &Op, operands: &[&Type], results: &[&Type]) -> Checked {
    use OpKind::*;
    let Some(&result) = results.first() else { return Ok(()) };
    let source = operands.first().copied().unwrap_or(result);
    let keeps_elements = source.is_tensor() && result.is_tensor() && elem(source) == elem(result);
    match op.kind {
        Constant => {
            let fits = match op.attrs.get("value") {
                Some(Attr::Number { elem: stated, .. }) => *stated == elem(result),
                Some(Attr::Elements(elements)) => result.is_tensor() && elements.len() as u64 == result.lanes(),
                _ => false,
            };
            let is_literal = alike(result, result) && result.is_static() && !elem(result).is_ptr();
            ensure!(fits && is_literal, "must have the type of its value");
        }
        ProgramId | NumPrograms => ensure!(*result == Elem::I32.into(), "must give an `i32`"),
        MakeRange => {
            let length = op.attrs.int("end").unwrap_or(0) - op.attrs.int("start").unwrap_or(0);
            ensure!(is_tensor_of(result, &[length], Elem::I32), "must give `end - start` elements of type `i32`");
        }
        Splat => ensure!(
            source.is_scalar() && result.is_tensor() && elem(source) == elem(result),
            "must make a tensor of its scalar operand"
        ),
        Unsplat => ensure!(
            source.is_tensor() && source.lanes() == 1 && *result == elem(source).into(),
            "must give the only element of a tensor"
        ),
        Broadcast => {
            let grows = source.shape().iter().zip(result.shape()).all(|(&from, &to)| from == to || from == 1);
            ensure!(keeps_elements && source.rank() == result.rank() && grows, "can only stretch axes of size 1");
        }
        ExpandDims => {
            let mut shape = Shape::from_slice(source.shape());
            shape.insert(axis(op, source.rank() + 1)?, 1);
            ensure!(keeps_elements && result.shape() == &shape[..], "must add an axis of size 1 at `axis`");
        }
        Reshape => {
            ensure!(keeps_elements && source.lanes() == result.lanes(), "must keep the type and number of elements")
        }
        Trans => {
            ensure!(keeps_elements, "needs tensors of one element type");
            permuted(op, source, result)?;
        }
        Join => ensure!(
            source == operands[1] && is_pair_of(result, source),
            "must stack two values of one type along a new last axis"
        ),
        Split => ensure!(result == results[1] && is_pair_of(source, result), "must halve a last axis of size 2"),
        Cat => {
            let doubles = source.lanes().checked_mul(2) == Some(result.lanes());
            ensure!(
                keeps_elements && source == operands[1] && doubles,
                "must hold the elements of two tensors of one type"
            );
        }
        Gather => {
            let (indices, axis) = (operands[1], axis(op, source.rank())?);
            let fits = indices.rank() == source.rank()
                && (0..source.rank()).all(|other| other == axis || indices.shape()[other] == source.shape()[other]);
            ensure!(
                indices.is_tensor() && elem(indices).is_int() && fits,
                "needs integer indices of the source's shape, `axis` aside"
            );
            ensure!(
                keeps_elements && result.shape() == indices.shape(),
                "must give one element of the source for each index"
            );
        }
        Histogram => {
            let counts = |ty: &Type| ty.is_tensor() && elem(ty).is_int();
            ensure!(
                counts(source) && counts(result) && result.rank() == 1,
                "must count an integer tensor into a row of integers"
            );
            ensure!(
                operands.get(1).is_none_or(|mask| is_tensor_of(mask, source.shape(), Elem::I1)),
                "needs a mask of the source's shape"
            );
        }
        Dot => {
            let fits = match (source.shape(), operands[1].shape(), result.shape()) {
                ([m, k], [k2, n], [m2, n2]) => (m, k, n) == (m2, k2, n2),
                ([b, m, k], [b2, k2, n], [b3, m2, n2]) => (b, b, m, k, n) == (b2, b3, m2, k2, n2),
                _ => false,
            };
            let is_numeric = operands.iter().all(|ty| ty.is_tensor() && !elem(ty).is_ptr());
            ensure!(
                fits && is_numeric && operands[2] == result,
                "must add the product of MxK and KxN tensors to an MxN one"
            );
        }
        Reduce | Scan => {
            let mut shape = Shape::from_slice(source.shape());
            let axis = axis(op, source.rank())?;
            if op.kind == Reduce {
                shape.remove(axis);
            }
            for (operand, result) in operands.iter().zip(results) {
                ensure!(operand.is_tensor() && operand.shape() == source.shape(), "needs tensors of one shape");
                let fits = if shape.is_empty() {
                    **result == elem(operand).into()
                } else {
                    is_tensor_of(result, &shape, elem(operand))
                };
                ensure!(fits, "has a result that does not fit its operand and `axis`");
            }
        }
        ExclusiveCumsum | DsaCumsum => {
            // `dsa.cumsum` may count its axis from the end.
            if op.kind == ExclusiveCumsum || op.attrs.int("axis") != Some(-1) {
                axis(op, source.rank())?;
            }
            ensure!(
                keeps_elements
                    && source.rank() > 0
                    && same_contents(source, result)
                    && elem(results[1]) == elem(source),
                "must give sums and a total of its operand's type"
            );
        }
        ConvertLayout | StagedRead => {
            ensure!(keeps_elements && same_contents(source, result), "must keep the shape and element type")
        }
        DsaBitcast => {
            let bits = |ty: &Type| ty.lanes().checked_mul(elem(ty).bits().into());
            ensure!(
                source.is_tensor() && result.is_tensor() && bits(source) == bits(result),
                "must keep the number of bits of a tensor"
            );
        }
        DsaRandgen => ensure!(operands.iter().chain(results).all(|ty| ty.is_tensor()), "needs tensors"),
        _ => {}
    }
    Ok(())
}

/// The ops that touch global or local memory.
fn memory(op: &Op, operands: &[&Type], results: &[&Type]) -> Checked {
    use OpKind::*;
    let is_data = |ty: &Type| alike(ty, operands[0]) && elem(operands[0]).pointee() == Some(elem(ty));
    let is_mask = |ty: &&Type| alike(ty, operands[0]) && elem(ty) == Elem::I1;
    let (fits, expected) = match (op.kind, operands, results) {
        (Load, [_, rest @ ..], [result]) => (
            is_data(result) && rest.first().is_none_or(is_mask) && rest.get(1).is_none_or(|other| other == result),
            "a mask and values that fit its pointers",
        ),
        (Store | AtomicRmw, [_, value, mask @ ..], _) => (
            is_data(value) && mask.iter().all(is_mask) && results.iter().all(|result| result == value),
            "a mask and values that fit its pointers",
        ),
        (AtomicCas, [pointer, expected, value], [result]) => {
            let fits = pointer.shape() == value.shape() && elem(pointer).pointee() == Some(elem(value));
            (fits && expected == value && value == result, "values that fit its pointers")
        }
        (Assert, [condition], _) => (alike(condition, condition) && elem(condition).is_int(), "a condition"),
        (Assume, [condition], _) => (**condition == Elem::I1.into(), "an `i1`"),
        (LocalAlloc, _, [buffer]) => (
            is_memdesc(buffer) && operands.iter().all(|value| value.is_tensor() && same_contents(value, buffer)),
            "a memdesc that fits its initial value",
        ),
        (LocalDealloc, [buffer], _) => (is_memdesc(buffer), "a memdesc"),
        (LocalLoad, [buffer, ..], [value]) | (LocalStore, [value, buffer], _) => {
            let fits = is_memdesc(buffer) && value.is_tensor() && same_contents(value, buffer);
            (fits, "a tensor and a memdesc of one shape and element type")
        }
        (MemdescIndex, [buffer, index], [view]) => {
            let is_row = buffer.shape().get(1..) == Some(view.shape()) || (buffer.rank() == 1 && view.shape() == [1]);
            let fits = is_memdesc(buffer) && is_memdesc(view) && elem(buffer) == elem(view) && is_integer(index);
            (fits && is_row, "a memdesc, an index into its first axis, and the type of one such part")
        }
        (MemdescSubslice, [buffer], [view]) => {
            let offsets = op.attrs.ints("offsets").unwrap_or_default();
            let fits = is_memdesc(buffer) && is_memdesc(view) && elem(buffer) == elem(view);
            (
                fits && view.rank() == buffer.rank() && offsets.len() == view.rank(),
                "memdescs of one rank, and an offset for each axis",
            )
        }
        (MemdescTrans, [buffer], [view]) => {
            permuted(op, buffer, view)?;
            (is_memdesc(buffer) && is_memdesc(view), "memdescs")
        }
        (LocalPointers | DsaLocalPointers, [buffer, indices @ ..], [pointers]) => {
            let is_buffer = is_memdesc(buffer) || is_memref(buffer);
            let addresses = match indices {
                [] => pointers.shape() == buffer.shape(),
                _ => {
                    indices.len() == buffer.rank()
                        && indices.iter().all(|ty| elem(ty).is_int() && ty.shape() == pointers.shape())
                }
            };
            let points = alike(pointers, pointers) && elem(pointers).pointee() == Some(elem(buffer));
            (
                is_buffer && addresses && points,
                "a buffer, an index for each axis or none, and pointers of the indices' shape",
            )
        }
        (DsaAlloc, _, [buffer]) => (is_memref(buffer), "a memref"),
        (DsaCopy | DsaAdd | DsaSub | DsaMul | DsaDiv | DsaMaximum | DsaMinimum, [first, ..], _) => {
            let fits = |ty: &&Type| is_memref(ty) && same_contents(ty, first);
            // A copy may also go to or from global memory, through pointers.
            (
                operands.iter().all(fits) || (op.kind == DsaCopy && !operands.iter().all(|ty| is_memref(ty))),
                "memrefs of one shape and element type",
            )
        }
        (DsaToTensor, [buffer], [value]) | (DsaToBuffer, [value, buffer], _) => {
            let fits = is_memref(buffer) && value.is_tensor() && same_contents(value, buffer);
            (fits, "a tensor and a memref of one shape and element type")
        }
        _ => return Ok(()),
    };
    ensure!(fits, "needs {expected}");
    Ok(())
}

/// The ops that read or replace a part of a tensor.
fn parts(op: &Op, operands: &[&Type], results: &[&Type]) -> Checked {
    use OpKind::*;
    match (op.kind, operands, results) {
        (Empty, sizes, [result]) => {
            let dynamic = result.shape().iter().filter(|&&size| size == DYNAMIC).count();
            ensure!(
                result.is_tensor() && sizes.len() == dynamic && sizes.iter().all(is_index),
                "needs an `index` for each dynamic size of a tensor"
            );
        }
        (Extract, [whole, indices @ ..], [element]) | (Insert, [element, whole, indices @ ..], _) => {
            ensure!(
                whole.is_tensor() && indices.len() == whole.rank() && indices.iter().all(is_index),
                "needs an `index` for each axis of a tensor"
            );
            ensure!(
                **element == elem(whole).into() && (op.kind == Extract || results[0] == *whole),
                "must keep the tensor's types"
            );
        }
        (ExtractTile, [whole, index], [tile]) | (InsertTile, [whole, tile, index], _) => {
            let divides = |(&size, &part): (&i64, &i64)| part > 0 && size > 0 && size % part == 0;
            let tiles = whole.rank() == tile.rank() && whole.shape().iter().zip(tile.shape()).all(divides);
            ensure!(
                whole.is_tensor() && tile.is_tensor() && tiles && elem(whole) == elem(tile),
                "needs a tile that divides the tensor"
            );
            ensure!(
                op.attrs.ints("tile_shape").is_none_or(|shape| shape == tile.shape()),
                "needs a `tile_shape` that is the tile's"
            );
            ensure!(index.rank() == 0 && elem(index).is_int(), "needs an integer index");
            ensure!(op.kind == ExtractTile || same_contents(whole, results[0]), "must keep the tensor's type");
        }
        (_, _, [result]) => {
            if let Some(slice) = Slice::of(op.kind, &op.attrs, operands) {
                let extents = &operands[1 + usize::from(slice.inserted.is_some())..];
                if matches!(op.kind, ExtractSlice | InsertSlice) {
                    ensure!(extents.iter().all(is_index), "needs offsets, sizes and strides of type `index`");
                }
                ensure!(extents.iter().all(|ty| ty.rank() == 0 && elem(ty).is_int()), "needs integer offsets");
                sliced(&slice, result)?;
            }
        }
        _ => {}
    }
    Ok(())
}

fn sliced(slice: &Slice<&Type>, result: &Type) -> Checked {
    let (whole, part) = (slice.whole, slice.inserted.unwrap_or(result));
    ensure!(whole.is_tensor() && part.is_tensor() && elem(whole) == elem(part), "needs tensors of one element type");
    ensure!(slice.inserted.is_none() || whole == result, "must keep the tensor's type");
    ensure!(slice.sizes.len() == whole.rank(), "needs an offset, a size and a stride for each axis");
    // The part's type may leave out axes of size 1.
    let mut kept = part.shape().iter().peekable();
    let fits = slice.sizes.iter().all(|size| {
        let size = if let Extent::Static(size) = *size { size } else { DYNAMIC };
        kept.next_if_eq(&&size).is_some() || size == 1
    });
    ensure!(fits && kept.next().is_none(), "needs a slice whose type has the given sizes");
    Ok(())
}
