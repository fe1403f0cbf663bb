//! A few lanes of every value of a function, computed for made-up arguments and memory.
//!
//! Two functions get the same arguments and memory, so an address has the same samples in both however it is spelled.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::ir::{Attr, Elem, Function, Op, OpKind, Value, scalar};

/// The first lane, and then for each axis the second and the last lane along it. A broadcast or a transpose of these
/// lanes gives these lanes again.
type Lanes = SmallVec<[u64; 5]>;

pub struct Samples<'a> {
    function: &'a Function,
    /// By value. Empty where nothing is known.
    lanes: Vec<Lanes>,
}

/// A small positive number that `key` decides.
fn arbitrary(key: impl std::hash::Hash, elem: Elem) -> u64 {
    let number = 3 + FxBuildHasher.hash_one(key) % 251;
    if let Elem::Float(float) = elem { float.from_f64(number as f64) } else { elem.wrap(number as i64) }
}

impl<'a> Samples<'a> {
    pub fn of(function: &'a Function) -> Self {
        let mut samples = Self { function, lanes: vec![Lanes::new(); function.values.len()] };
        for (place, &parameter) in function.params().iter().enumerate() {
            samples.lanes[parameter.index()] = samples.each(parameter, |lane, elem| arbitrary((place, lane), elem));
        }
        function.op.walk(&mut |op| match (op.kind, op.body(0), &op.results[..]) {
            // A loop is sampled on its first trip.
            (OpKind::For, Some(body), _) => {
                let initial = op.operands[..1].iter().chain(&op.operands[3..]);
                body.args.iter().zip(initial).for_each(|(&arg, &from)| samples.lanes[arg.index()] = samples.get(from));
            }
            (_, _, &[result]) => samples.lanes[result.index()] = samples.compute(op, result).unwrap_or_default(),
            _ => {}
        });
        samples
    }

    /// How far the second and the last lane along `axis` lie from the first.
    pub fn distances(&self, value: Value, axis: usize) -> [u64; 2] {
        let lanes = self.get(value);
        [1, 2].map(|place| lanes[2 * axis + place].wrapping_sub(lanes[0]))
    }

    /// A value about which nothing is known is the same number throughout, which matches no real tile.
    fn get(&self, value: Value) -> Lanes {
        let known = &self.lanes[value.index()];
        if known.is_empty() { self.each(value, |_, elem| arbitrary((), elem)) } else { known.clone() }
    }

    fn each(&self, like: Value, mut sample: impl FnMut(usize, Elem) -> u64) -> Lanes {
        let ty = self.function.values.ty(like);
        let is_first = |lane: usize| lane == 0 || ty.shape()[(lane - 1) / 2] == 1;
        (0..=2 * ty.rank())
            .map(|lane| sample(if is_first(lane) { 0 } else { lane }, ty.elem().unwrap_or(Elem::I64)))
            .collect()
    }

    fn compute(&self, op: &Op, result: Value) -> Option<Lanes> {
        use OpKind::*;
        let ty = |value: Value| self.function.values.ty(value);
        if op.operands.iter().chain([&result]).any(|&value| ty(value).elem().is_none()) {
            return None;
        }
        let operands: SmallVec<[Lanes; 3]> = op.operands.iter().map(|&operand| self.get(operand)).collect();
        let mut lanes = operands.first().cloned().unwrap_or_default();
        Some(match op.kind {
            Constant => match *op.attrs.get("value")? {
                Attr::Number { bits, .. } => self.each(result, |_, _| bits),
                _ => return None,
            },
            MakeRange => {
                let (start, end) = (op.attrs.int("start")?, op.attrs.int("end")?);
                self.each(result, |lane, elem| elem.wrap([start, start + 1, end - 1][lane]))
            }
            Splat => self.each(result, |_, _| lanes[0]),
            Broadcast | ConvertLayout => lanes,
            ExpandDims => {
                lanes.insert_from_slice(1 + 2 * op.attrs.int("axis")? as usize, &[lanes[0]; 2]);
                lanes
            }
            Trans => {
                let along = op.attrs.ints("order")?.iter().flat_map(|&axis| &lanes[1 + 2 * axis as usize..][..2]);
                lanes[..1].iter().chain(along).copied().collect()
            }
            Load => self.each(result, |lane, elem| arbitrary(lanes[lane], elem)),
            kind if kind.is_elementwise() => {
                let elems: SmallVec<[Elem; 3]> = op.operands.iter().filter_map(|&operand| ty(operand).elem()).collect();
                let operation = scalar::Operation::new(kind, &op.attrs, &elems, ty(result).elem()?).ok()?;
                // A scalar operand has only its first lane.
                let operand =
                    |at: usize, lane: usize| operands.get(at).map_or(0, |lanes| *lanes.get(lane).unwrap_or(&lanes[0]));
                self.each(result, |lane, _| operation.apply([0, 1, 2].map(|at| operand(at, lane))).unwrap_or(0))
            }
            _ => return None,
        })
    }
}
