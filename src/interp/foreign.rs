//! Ops that the optimizer leaves alone but that real kernels hold: tensor descriptors, asynchronous copies and
//! warp-group dots. Whatever is asynchronous happens at once.

use smallvec::smallvec;

use super::access::Access;
use super::machine::{Data, Machine};
use super::shapes::Window;
use super::value::{count, same_shapes};
use super::{Datum, Lane, Step, unsupported};
use crate::ir::declared::is_declarable;
use crate::ir::{Elem, Op, Piece, Type};

/// Whether the text or the attributes of an unknown op hold `word`.
fn mentions(op: &Op, word: &str) -> bool {
    let Some(foreign) = &op.foreign else { return false };
    let mut pieces = foreign.custom.iter().flatten();
    foreign.properties.has(word) || pieces.any(|piece| matches!(piece, Piece::Text(text) if text.contains(word)))
}

impl<'a> Machine<'a, '_> {
    pub fn foreign(&mut self, op: &'a Op, operands: Data) -> Step<Data> {
        let nothing = || op.results.iter().map(|_| Datum::NOTHING).collect();
        match (op.name(), &operands[..], &op.results[..]) {
            ("ttg.async_commit_group" | "ttg.async_wait" | "ttng.fence_async_shared", ..) => Ok(nothing()),
            ("ttg.local_barrier", ..) => {
                self.threads.iter_mut().for_each(|threads| threads.local_barrier());
                Ok(nothing())
            }
            ("ttng.warp_group_dot_wait", _, results) if results.len() == operands.len() => Ok(operands),
            ("ttg.async_copy_global_to_local", [pointers, buffer, rest @ ..], _) => {
                same_shapes(&operands)?;
                let (elem, zeros) = (self.elem(op.operands[1]), Datum::splat(buffer.shape(), Lane::known(0))?);
                let values =
                    self.load(op, Access { elem, pointers, mask: rest.first() }, rest.get(1).or(Some(&zeros)))?;
                self.store(op, Access::whole(elem, buffer), &values).map(|()| nothing())
            }
            ("ttng.warp_group_dot", [_, _, sum, uses_sum @ ..], [_]) => {
                let elems = [0, 1, 2].map(|at| self.elem(op.operands[at]));
                let mut factor = |at: usize| match self.ty(op.operands[at]) {
                    Type::MemDesc(_) => self.load(op, Access::whole(elems[at], &operands[at]), None),
                    _ => Ok(operands[at].clone()),
                };
                let (a, b) = (factor(0)?, factor(1)?);
                let sum = match uses_sum.first().map(|flag| flag.scalar().decisive("`useC`")).transpose()? {
                    Some(0) => &Datum::splat(sum.shape(), Lane::known(0))?,
                    _ => sum,
                };
                Ok(smallvec![self.dot([(elems[0], &a), (elems[1], &b), (elems[2], sum)])?])
            }
            // A descriptor is held as its operands: the base, the sizes and the strides.
            ("tt.make_tensor_descriptor", _, [_]) if !mentions(op, "padding") => {
                let widened = operands.iter().zip(&op.operands).map(|(datum, &value)| {
                    datum.scalar().with_bits(self.elem(value).signed(datum.scalar().bits) as u64)
                });
                Ok(smallvec![Datum::new(&[operands.len() as i64], widened.collect())])
            }
            ("tt.descriptor_load", [descriptor, offsets @ ..], &[result]) => {
                let ty = self.ty(result);
                let (elem, pointers, mask) = block(descriptor, offsets, ty)?;
                let zeros = Datum::splat(ty.shape(), Lane::known(0))?;
                Ok(smallvec![self.load(op, Access { elem, pointers: &pointers, mask: Some(&mask) }, Some(&zeros))?])
            }
            ("tt.descriptor_store", [descriptor, rest @ ..], []) if !rest.is_empty() => {
                // The custom form has the value last, and the generic form first.
                let is_custom = op.foreign.as_ref().is_some_and(|foreign| foreign.custom.is_some());
                let (at, offsets) = if is_custom { (rest.len(), &rest[..rest.len() - 1]) } else { (1, &rest[1..]) };
                let (elem, pointers, mask) = block(descriptor, offsets, self.ty(op.operands[at]))?;
                self.store(op, Access { elem, pointers: &pointers, mask: Some(&mask) }, &operands[at])
                    .map(|()| nothing())
            }
            (name, ..) if is_declarable(name) && op.may_be_declared(&self.module.values) => unsupported(format_args!(
                "`{name}`; if a rule file declares it for these types, give that with `--rules`"
            )),
            (name, ..) => unsupported(format_args!("`{name}`")),
        }
    }
}

/// The element type, pointers and mask of the block of type `ty` at `offsets`.
fn block(descriptor: &Datum, offsets: &[Datum], ty: &Type) -> Step<(Elem, Datum, Datum)> {
    let fields = descriptor.lanes().iter().map(|lane| lane.decisive("a descriptor")).collect::<Step<Vec<_>>>()?;
    let (shape, rank) = (ty.shape(), ty.rank());
    let Some(elem) = ty.elem().filter(|_| offsets.len() == rank && fields.len() == 1 + 2 * rank && ty.is_static())
    else {
        return unsupported(format_args!("a descriptor access of type `{ty}`"));
    };
    let offset = |offset: &Datum| Ok(Elem::I32.signed(offset.scalar().decisive("an offset")?));
    let (offsets, steps) = (offsets.iter().map(offset).collect::<Step<Vec<_>>>()?, Window::whole(shape).steps);
    let element = |at: i64| {
        let (mut pointer, mut is_inside) = (fields[0], true);
        for axis in 0..rank {
            let index = offsets[axis] + at / steps[axis] % shape[axis];
            is_inside &= (0..fields[1 + axis] as i64).contains(&index);
            pointer =
                pointer.wrapping_add((index as u64).wrapping_mul(fields[1 + rank + axis]).wrapping_mul(elem.bytes()));
        }
        (Lane::known(pointer), Lane::known(is_inside.into()))
    };
    let (pointers, mask) = (0..count(shape)? as i64).map(element).unzip();
    Ok((elem, Datum::new(shape, pointers), Datum::new(shape, mask)))
}
