//! Ops that make tensors and rearrange their elements.

use smallvec::smallvec;

use super::machine::{Data, Machine};
use super::value::count;
use super::{Datum, Lane, Step, Taint, unsupported};
use crate::ir::{Attr, DYNAMIC, Elem, Op, OpKind, Shape};

/// Elements of a tensor, picked by their row-major numbers: `start + Σ index[axis] * steps[axis]`.
pub struct Window {
    pub start: i64,
    pub sizes: Shape,
    pub steps: Shape,
}

impl Window {
    /// Every element of a tensor of this shape, in order.
    pub fn whole(shape: &[i64]) -> Self {
        let mut steps = Shape::from_elem(1, shape.len());
        for axis in (1..shape.len()).rev() {
            steps[axis - 1] = steps[axis] * shape[axis];
        }
        Self { start: 0, sizes: Shape::from_slice(shape), steps }
    }

    pub fn for_each(&self, mut visit: impl FnMut(usize)) {
        let mut axes = self.sizes.iter().copied().zip(self.steps.iter().copied()).filter(|&(size, _)| size != 1);
        let (length, step) = axes.next_back().unwrap_or((1, 0));
        let mut rows = vec![self.start];
        for (size, step) in axes {
            rows = rows.iter().flat_map(|&row| (0..size).map(move |index| row + index * step)).collect();
        }
        for row in rows {
            (0..length).for_each(|index| visit((row + index * step) as usize));
        }
    }

    /// These elements of `source`, as a tensor of `shape`.
    pub fn read(&self, source: &Datum, shape: &[i64]) -> Step<Datum> {
        let (mut lanes, source) = (Vec::with_capacity(count(&self.sizes)?), source.lanes());
        self.for_each(|at| lanes.push(source[at]));
        Ok(Datum::new(shape, lanes))
    }
}

impl Machine<'_, '_> {
    pub fn shape_op(&mut self, op: &Op, mut operands: Data) -> Step<Data> {
        use OpKind::*;
        let shape = op.results.first().map_or(&[][..], |&result| self.ty(result).shape());
        let result = match (op.kind, &operands[..]) {
            (Constant, _) => match op.attrs.get("value") {
                Some(Attr::Elements(bits)) => Datum::new(shape, bits.iter().copied().map(Lane::known).collect()),
                _ => Datum::splat(shape, Lane::known(op.attrs.splat_value().unwrap_or(0)))?,
            },
            (MakeRange, _) => {
                let start = op.attrs.int("start").unwrap_or(0);
                Datum::new(shape, (start..start + shape[0]).map(|index| Lane::known(Elem::I32.wrap(index))).collect())
            }
            (Poison | Empty, sizes) => {
                let (mut shape, mut sizes) = (Shape::from_slice(shape), sizes.iter());
                for size in shape.iter_mut().filter(|size| **size == DYNAMIC) {
                    let Some(given) = sizes.next() else { return unsupported("a poison value of unknown size") };
                    *size = given.scalar().decisive("a size")? as i64;
                }
                let is_poison = op.kind == Poison && !self.settings.as_on_gpu;
                Datum::splat(&shape, if is_poison { Lane::POISON } else { Lane::UNSPECIFIED })?
            }
            (Splat | Unsplat, [source]) => Datum::splat(shape, source.scalar())?,
            (ConvertLayout | StagedRead, _) => return Ok(operands),
            (ExpandDims | Reshape, _) => operands.remove(0).reshaped(shape),
            (Broadcast, [source]) => {
                let mut window = Window::whole(source.shape());
                for ((size, step), &stretched) in window.sizes.iter_mut().zip(&mut window.steps).zip(shape) {
                    (*size, *step) = (stretched, if *size == 1 { 0 } else { *step });
                }
                window.read(source, shape)?
            }
            (Trans | MemdescTrans, [source]) => {
                let (order, whole) = (op.attrs.ints("order").unwrap_or_default(), Window::whole(source.shape()));
                let steps = order.iter().map(|&axis| whole.steps[axis as usize]).collect();
                Window { start: 0, sizes: Shape::from_slice(shape), steps }.read(source, shape)?
            }
            (Join, [a, b]) => Datum::new(shape, a.lanes().iter().zip(b.lanes()).flat_map(|(&a, &b)| [a, b]).collect()),
            (Split, [pairs]) => {
                let half = |first| Datum::new(shape, pairs.lanes().iter().skip(first).step_by(2).copied().collect());
                return Ok(smallvec![half(0), half(1)]);
            }
            (Cat, [a, b]) => Datum::new(shape, [a.lanes(), b.lanes()].concat()),
            (DsaBitcast, [source]) => {
                Datum::new(shape, self.regroup(source.lanes(), self.elem(op.operands[0]), self.elem(op.results[0]))?)
            }
            _ => return unsupported(format_args!("`{}`", op.name())),
        };
        Ok(smallvec![result])
    }

    /// The same bits in elements of another width, lowest bits first.
    fn regroup(&self, lanes: &[Lane], from: Elem, to: Elem) -> Step<Vec<Lane>> {
        let (wide, narrow) = (from.bits().max(to.bits()), from.bits().min(to.bits()));
        if wide % narrow != 0 {
            return unsupported(format_args!("`dsa.bitcast` from {from} to {to}"));
        }
        let hides = self.settings.is_reference && from != to;
        let seen = |lane: &Lane| {
            let is_open = super::memory::is_nan(from, lane.bits) || lane.taint.contains(Taint::EITHER_ZERO);
            lane.unspecified_if(hides && is_open)
        };
        let split = |lane: Lane| {
            (0..wide).step_by(narrow as usize).map(move |shift| lane.with_bits(to.wrap((lane.bits >> shift) as i64)))
        };
        let append = |high: Lane, low: Lane| high.with_bits(high.bits << narrow | low.bits).depending_on(low);
        Ok(if from.bits() == wide {
            lanes.iter().map(seen).flat_map(split).collect()
        } else {
            lanes
                .chunks((wide / narrow) as usize)
                .map(|parts| parts.iter().rev().map(seen).fold(Lane::known(0), append))
                .collect()
        })
    }
}
