//! Ops that read or replace a part of a tensor: elements, slices, tiles, gathers, and views of buffers.

use smallvec::SmallVec;

use super::machine::{Data, Machine};
use super::shapes::Window;
use super::value::count;
use super::{Datum, Lane, Step, undefined, unsupported};
use crate::ir::{DYNAMIC, Extent, Op, OpKind, Shape, Slice};

fn in_range(index: i128, size: i64, axis: usize) -> Step<()> {
    if (0..size.into()).contains(&index) {
        return Ok(());
    }
    undefined(format_args!("index {index} is out of range for axis {axis}, which has {size} elements"))
}

/// The elements `offsets + j * strides`, for `j` below `sizes`, of a tensor of shape `whole`.
fn window(whole: &[i64], offsets: &[i64], sizes: &[i64], strides: &[i64]) -> Step<Window> {
    let mut window = Window { sizes: Shape::from_slice(sizes), ..Window::whole(whole) };
    if count(sizes)? == 0 {
        window.steps.fill(0);
        return Ok(window);
    }
    for (axis, step) in window.steps.iter_mut().enumerate() {
        let (first, stride) = (offsets[axis], if sizes[axis] == 1 { 0 } else { strides[axis] });
        in_range(first.into(), whole[axis], axis)?;
        in_range(i128::from(first) + i128::from(sizes[axis] - 1) * i128::from(stride), whole[axis], axis)?;
        window.start += first * *step;
        *step *= stride;
    }
    Ok(window)
}

fn block(whole: &[i64], offsets: &[i64], sizes: &[i64]) -> Step<Window> {
    window(whole, offsets, sizes, &Shape::from_elem(1, whole.len()))
}

/// The row-major number of the element at `indices`.
fn element(shape: &[i64], indices: impl Iterator<Item = i64>) -> Step<usize> {
    let mut number = 0;
    for (axis, (&size, index)) in shape.iter().zip(indices).enumerate() {
        in_range(index.into(), size, axis)?;
        number = number * size + index;
    }
    Ok(number as usize)
}

fn tile(whole: &[i64], tile: &[i64], number: i64) -> Step<Window> {
    let grid: Shape = whole.iter().zip(tile).map(|(size, part)| size / part).collect();
    let tiles = grid.iter().product();
    if !(0..tiles).contains(&number) {
        return undefined(format_args!("tile {number} is out of range for a tensor of {tiles} tiles"));
    }
    let steps = Window::whole(&grid).steps;
    let offsets: Shape = (0..whole.len()).map(|axis| number / steps[axis] % grid[axis] * tile[axis]).collect();
    block(whole, &offsets, tile)
}

/// The shape of a slice of these sizes, whose type `stated` may leave out axes of size 1.
fn reduced(stated: &[i64], extents: &[Extent<usize>], sizes: &[i64]) -> Shape {
    let mut stated = stated.iter().peekable();
    let mut is_kept = |extent: &Extent<usize>| match extent {
        Extent::Static(size) => stated.next_if_eq(&size).is_some(),
        Extent::Dynamic(_) => stated.next_if_eq(&&DYNAMIC).is_some(),
    };
    extents.iter().zip(sizes).filter(|(extent, _)| is_kept(extent)).map(|(_, &size)| size).collect()
}

impl Machine<'_, '_> {
    pub fn part(&mut self, op: &Op, mut operands: Data) -> Step<Datum> {
        use OpKind::*;
        let shape = self.ty(op.results[0]).shape();
        let indices =
            |from: usize| (from..operands.len()).map(|at| self.index(op, &operands, at)).collect::<Step<Shape>>();
        let source = &operands[0];
        match op.kind {
            Extract => Ok(Datum::Scalar(source.lanes()[element(source.shape(), indices(1)?.into_iter())?])),
            Insert => {
                let (at, lane) = (element(operands[1].shape(), indices(2)?.into_iter())?, source.scalar());
                let mut whole = operands.swap_remove(1);
                whole.lanes_mut()[at] = lane;
                Ok(whole)
            }
            ExtractTile => tile(source.shape(), shape, indices(1)?[0])?.read(source, shape),
            InsertTile => {
                let window = tile(source.shape(), operands[1].shape(), indices(2)?[0])?;
                self.overwrite(operands, 0, 1, &window)
            }
            MemdescIndex => {
                let (mut offsets, mut sizes) =
                    (Shape::from_elem(0, source.shape().len()), Shape::from_slice(source.shape()));
                (offsets[0], sizes[0]) = (indices(1)?[0], 1);
                block(source.shape(), &offsets, &sizes)?.read(source, shape)
            }
            MemdescSubslice => {
                block(source.shape(), op.attrs.ints("offsets").unwrap_or_default(), shape)?.read(source, shape)
            }
            Gather => self.gather(op, source, &operands[1]),
            LocalPointers | DsaLocalPointers => self.pointers(op, &operands),
            _ => self.slice(op, operands),
        }
    }

    fn index(&self, op: &Op, operands: &[Datum], at: usize) -> Step<i64> {
        Ok(self.elem(op.operands[at]).signed(operands[at].scalar().decisive("an index")?))
    }

    fn slice(&mut self, op: &Op, operands: Data) -> Step<Datum> {
        let places: SmallVec<[usize; 8]> = (0..operands.len()).collect();
        let Some(slice) = Slice::of(op.kind, &op.attrs, &places) else { return unsupported("a malformed slice") };
        let number = |extent: &Extent<usize>| match *extent {
            Extent::Static(number) => Ok(number),
            Extent::Dynamic(at) => self.index(op, &operands, at),
        };
        let numbers = |extents: &[Extent<usize>]| extents.iter().map(number).collect::<Step<Shape>>();
        let (whole, sizes) = (&operands[slice.whole], numbers(&slice.sizes)?);
        let window = window(whole.shape(), &numbers(&slice.offsets)?, &sizes, &numbers(&slice.strides)?)?;
        let part = slice.inserted.map_or(op.results[0], |at| op.operands[at]);
        let shape = reduced(self.ty(part).shape(), &slice.sizes, &sizes);
        match slice.inserted {
            None => window.read(whole, &shape),
            Some(at) if operands[at].shape() == &shape[..] => self.overwrite(operands, slice.whole, at, &window),
            Some(at) => undefined(format_args!(
                "a tensor of shape {:?} is inserted as a slice of shape {shape:?}",
                operands[at].shape()
            )),
        }
    }

    /// The operand at `whole`, with the one at `part` in its `window`.
    fn overwrite(&mut self, mut operands: Data, whole: usize, part: usize, window: &Window) -> Step<Datum> {
        let mut whole = std::mem::replace(&mut operands[whole], Datum::NOTHING);
        self.spend(operands[part].lanes().len() as u64)?;
        let (lanes, mut part) = (whole.lanes_mut(), operands[part].lanes().iter());
        window.for_each(|at| lanes[at] = part.next().copied().unwrap_or(Lane::UNSPECIFIED));
        Ok(whole)
    }

    fn gather(&self, op: &Op, source: &Datum, indices: &Datum) -> Step<Datum> {
        let (axis, elem) = (op.attrs.int("axis").unwrap_or(0) as usize, self.elem(op.operands[1]));
        let inner = source.shape()[axis + 1..].iter().product::<i64>() as usize;
        let (size, picks) = (source.shape()[axis], indices.shape()[axis] as usize);
        indices.map_indices(|at| {
            let lane = indices.lanes()[at];
            if lane.unspecified {
                return Ok(Lane::UNSPECIFIED);
            }
            in_range(elem.signed(lane.bits).into(), size, axis)?;
            Ok(source.lanes()[(at / inner / picks * size as usize + lane.bits as usize) * inner + at % inner])
        })
    }

    /// A pointer outside the buffer is no fault until it is used, so that a mask can switch it off.
    fn pointers(&self, op: &Op, operands: &[Datum]) -> Step<Datum> {
        let (buffer, indices) = (&operands[0], &operands[1..]);
        let Some(like) = indices.first() else { return Ok(buffer.clone()) };
        like.map_indices(|at| {
            let lanes = indices.iter().map(|index| index.lanes()[at]);
            let numbers = lanes.clone().zip(&op.operands[1..]).map(|(lane, &value)| self.elem(value).signed(lane.bits));
            let pointer = element(buffer.shape(), numbers).map_or(Lane::known(0), |number| buffer.lanes()[number]);
            Ok(pointer.unspecified_if(lanes.clone().any(|lane| lane.unspecified)))
        })
    }
}
