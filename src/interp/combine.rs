//! Ops that combine many elements: reductions, scans, dot products and histograms.

use smallvec::{SmallVec, smallvec};

use super::compare::is_well_within;
use super::elementwise::Elementwise;
use super::machine::{Data, Machine};
use super::value::{count, is_zero};
use super::{Datum, Grouping, Lane, Step, Taint, undefined, unsupported};
use crate::facts::combiner;
use crate::ir::{Block, Elem, Op, OpKind, Shape};

/// One element of each operand of a reduce or a scan.
type Tuple = SmallVec<[Lane; 4]>;

/// The rows of a tensor along one axis.
struct Rows {
    count: usize,
    length: usize,
    step: usize,
    is_reversed: bool,
}

impl Rows {
    fn of(op: &Op, shape: &[i64]) -> Self {
        let axis = op.attrs.int("axis").unwrap_or(0).rem_euclid(shape.len() as i64) as usize;
        let product = |sizes: &[i64]| sizes.iter().product::<i64>() as usize;
        let step = product(&shape[axis + 1..]);
        let is_reversed = op.attrs.flag("reverse");
        Self { count: product(&shape[..axis]) * step, length: shape[axis] as usize, step, is_reversed }
    }

    /// The row-major numbers of a row's elements, in the order in which they are combined.
    fn elements(&self, row: usize) -> impl Iterator<Item = usize> {
        let first = row / self.step * self.step * self.length + row % self.step;
        (0..self.length).map(move |at| first + self.step * if self.is_reversed { self.length - 1 - at } else { at })
    }
}

impl<'a> Machine<'a, '_> {
    /// A reduce or a scan, in index order: the body takes what has been combined so far, then the next element.
    pub fn fold(&mut self, op: &'a Op, operands: &[Datum]) -> Step<Data> {
        let (body, rows) = (&op.regions[0].blocks[0], Rows::of(op, operands[0].shape()));
        if rows.length == 0 && op.kind == OpKind::Reduce {
            return undefined("an axis without elements is reduced");
        }
        self.spend(operands[0].lanes().len() as u64)?;
        let only_op =
            combiner(op).filter(|kind| !kind.is_partial()).map(|_| self.operation(&body.ops[0])).transpose()?;
        let shape = self.ty(op.results[0]).shape();
        let mut results = vec![vec![Lane::UNSPECIFIED; count(shape)?]; operands.len()];
        let mut totals: Tuple = smallvec![Lane::UNSPECIFIED; operands.len()];
        let element = |at: usize| operands.iter().map(|operand| operand.lanes()[at]).collect::<Tuple>();
        for row in 0..rows.count {
            for (place, at) in rows.elements(row).enumerate() {
                match &only_op {
                    _ if place == 0 => totals = element(at),
                    Some(only_op) => totals[0] = only_op.of_two(totals[0], operands[0].lanes()[at])?,
                    None => totals = self.combine(body, totals, element(at))?,
                }
                if op.kind == OpKind::Scan {
                    results.iter_mut().zip(&totals).for_each(|(result, &total)| result[at] = total);
                }
            }
            if op.kind == OpKind::Reduce {
                if self.settings.reorders_reduces {
                    self.allow_any_order(op, rows.elements(row).map(element).collect(), &mut totals)?;
                }
                results.iter_mut().zip(&totals).for_each(|(result, &total)| result[row] = total);
            }
        }
        Ok(results.into_iter().map(|lanes| Datum::new(shape, lanes)).collect())
    }

    fn combine(&mut self, body: &'a Block, a: Tuple, b: Tuple) -> Step<Tuple> {
        let arguments = a.into_iter().chain(b).map(Datum::Scalar).collect();
        Ok(self.block(body, arguments)?.1.iter().map(Datum::scalar).collect())
    }

    /// Loosens the `totals` of `row` by as much as the order of combining can change them: the sign of a zero where the
    /// row has both, and the rounding where the body rounds. A total on which other orders disagree by more is unspecified.
    fn allow_any_order(&mut self, op: &'a Op, row: Vec<Tuple>, totals: &mut Tuple) -> Step<()> {
        use OpKind::*;
        let body = &op.regions[0].blocks[0];
        let rounds = body.ops.iter().any(|op| {
            let only_picks =
                matches!(op.kind, Constant | Select | Maximumf | Minimumf | Maxnumf | Minnumf | Absf | Negf);
            !only_picks && op.results.iter().any(|&result| self.elem(result).is_float())
        });
        let mut others = Vec::new();
        for grouping in Grouping::OTHERS {
            others.extend(grouping.reduce(row.clone(), |a, b| self.combine(body, a, b))?);
        }
        for (at, total) in totals.iter_mut().enumerate() {
            let elem = self.elem(op.results[at]);
            let is_other_zero = |tuple: &Tuple| is_zero(elem, tuple[at].bits) && tuple[at].bits != total.bits;
            let mut freedom = Taint::empty();
            freedom.set(Taint::EITHER_ZERO, row.iter().chain(&others).any(is_other_zero));
            freedom.set(Taint::INEXACT, rounds && elem.is_float());
            let loosened = Lane { taint: total.taint | freedom, ..*total }.settled(elem);
            *total = loosened.unspecified_if(!others.iter().all(|other| is_well_within(elem, loosened, other[at])));
        }
        Ok(())
    }

    /// The sums of the elements before each, and the total of each row.
    pub fn exclusive_sums(&mut self, op: &Op, source: &Datum) -> Step<Data> {
        let (elem, rows) = (self.elem(op.operands[0]), Rows::of(op, source.shape()));
        let add = Elementwise::binary(if elem.is_float() { OpKind::Addf } else { OpKind::Addi }, elem)?;
        let total_shape = self.ty(op.results[1]).shape();
        if count(total_shape)? != rows.count {
            return unsupported(format_args!("`{}` with a total that is not one for each row", op.name()));
        }
        let (mut sums, mut totals) = (source.lanes().to_vec(), vec![Lane::known(0); rows.count]);
        for (row, total) in totals.iter_mut().enumerate() {
            for (place, at) in rows.elements(row).enumerate() {
                let next = std::mem::replace(&mut sums[at], *total);
                *total = if place == 0 { next } else { add.of_two(*total, next)? };
            }
        }
        Ok(smallvec![Datum::new(source.shape(), sums), Datum::new(total_shape, totals)])
    }

    /// `c + a · b`. Floats are summed in `f64` and rounded once, whatever precision the op asks for.
    pub fn dot(&mut self, [a, b, c]: [(Elem, &Datum); 3]) -> Step<Datum> {
        let ([a_batch @ .., rows, depth], [b_batch @ .., b_rows, columns]) = (a.1.shape(), b.1.shape()) else {
            return unsupported("a dot product of operands that are no matrices");
        };
        let expected: Shape = a_batch.iter().chain([rows, columns]).copied().collect();
        if a_batch != b_batch || depth != b_rows || c.1.shape() != &expected[..] {
            return unsupported("a dot product of matrices that do not fit");
        }
        let sizes @ [rows, depth, columns] = [rows, depth, columns].map(|&size| size as usize);
        if sizes.contains(&0) {
            return Ok(c.1.clone());
        }
        self.spend((c.1.lanes().len() * depth / 16) as u64)?;
        let bits: Vec<u64> = match [a.0, b.0, c.0] {
            [Elem::Float(_), Elem::Float(_), Elem::Float(result)] => {
                let read = |elem, bits| if let Elem::Float(float) = elem { float.to_f64(bits) } else { 0.0 };
                multiply([a, b, c], sizes, read, |sum, x, y| sum + x * y).map(|sum| result.from_f64(sum)).collect()
            }
            [Elem::Int(_), Elem::Int(_), Elem::Int(_)] => {
                let add = |sum: i64, x: i64, y| sum.wrapping_add(x.wrapping_mul(y));
                multiply([a, b, c], sizes, Elem::signed, add).map(|sum| c.0.wrap(sum)).collect()
            }
            _ => return unsupported(format_args!("a dot product of {} and {} into {}", a.0, b.0, c.0)),
        };
        let of_row = |row: &[Lane]| row.iter().fold(Lane::known(0), |doubts, &lane| doubts.depending_on(lane));
        let of_rows: Vec<_> = a.1.lanes().chunks(depth).map(of_row).collect();
        let mut of_columns = vec![Lane::known(0); b.1.lanes().len() / depth];
        for (at, &lane) in b.1.lanes().iter().enumerate().filter(|(_, lane)| !lane.is_plain()) {
            let doubts = &mut of_columns[at / columns / depth * columns + at % columns];
            *doubts = doubts.depending_on(lane);
        }
        c.1.map_indices(|at| {
            let (row, column) = (of_rows[at / columns], of_columns[at / columns / rows * columns + at % columns]);
            Ok(c.1.lanes()[at].with_bits(bits[at]).depending_on(row).depending_on(column).settled(c.0))
        })
    }

    /// Values that have no bin are not counted.
    pub fn histogram(&mut self, op: &Op, operands: &[Datum]) -> Step<Datum> {
        self.spend(operands[0].lanes().len() as u64)?;
        let (from, to) = (self.elem(op.operands[0]), self.elem(op.results[0]));
        let shape = self.ty(op.results[0]).shape();
        let (mut bins, mut unspecified) = (vec![0; count(shape)?], false);
        for (at, value) in operands[0].lanes().iter().enumerate() {
            let mask = operands.get(1).map_or(Lane::known(1), |mask| mask.lanes()[at]);
            unspecified |= mask.unspecified || mask.bits != 0 && value.unspecified;
            if let Some(bin) = usize::try_from(from.signed(value.bits)).ok().and_then(|bin| bins.get_mut(bin)) {
                *bin += mask.bits as i64;
            }
        }
        Ok(Datum::new(
            shape,
            bins.into_iter().map(|bin| Lane::known(to.wrap(bin)).unspecified_if(unspecified)).collect(),
        ))
    }
}

fn multiply<T: Copy>(
    matrices: [(Elem, &Datum); 3],
    [rows, depth, columns]: [usize; 3],
    read: impl Fn(Elem, u64) -> T,
    add_product: impl Fn(T, T, T) -> T,
) -> impl Iterator<Item = T> {
    let [a, b, mut sums] =
        matrices.map(|(elem, datum)| datum.lanes().iter().map(|lane| read(elem, lane.bits)).collect::<Vec<_>>());
    for (row, (sums, factors)) in sums.chunks_mut(columns).zip(a.chunks(depth)).enumerate() {
        for (&x, b_row) in factors.iter().zip(b[row / rows * depth * columns..].chunks(columns)) {
            sums.iter_mut().zip(b_row).for_each(|(sum, &y)| *sum = add_product(*sum, x, y));
        }
    }
    sums.into_iter()
}
