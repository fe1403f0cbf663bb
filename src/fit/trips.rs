//! How often each loop of a kernel goes round on one launch, and how often each of tilesat's guards holds.

use rustc_hash::FxHashMap;

use crate::facts::{self, Interval};
use crate::interp::Setup;
use crate::ir::{Attr, Attrs, Elem, Function, LIKELIHOOD, Op, OpKind, TRIPS, VERSIONED};

/// The programs at so many even steps through the grid stand for all.
const SAMPLES: u64 = 8;

/// Writes the means over the programs into the attributes that prices go by. What the arguments and the program's
/// number do not decide, such as a loop up to a loaded bound, is left to the target's defaults.
pub fn mark(kernel: &mut Function, setup: &Setup) {
    let mut found = FxHashMap::<usize, Vec<f64>>::default();
    for sample in 0..SAMPLES {
        let program = setup.grid.map(|size| (u64::from(size) * (2 * sample + 1) / (2 * SAMPLES)) as u32);
        let (special, mut number) = (specialized(kernel, setup, program), 0);
        let facts = facts::analyze(&special);
        special.op.walk(&mut |op| {
            if is_marked(op) {
                // The bound of an inner loop may follow the counter of an outer one.
                let middle = |place: usize| {
                    let (value, Interval { lo, hi }) = (op.operands[place], facts[op.operands[place].index()].range);
                    let all = Interval::of_type(special.values.ty(value).elem()?);
                    (lo == hi || all.lo < lo && hi < all.hi && hi.abs_diff(lo) < 1 << 24)
                        .then(|| (lo as f64).midpoint(hi as f64))
                };
                let runs = || match op.kind {
                    OpKind::For => {
                        Some(((middle(1)? - middle(0)?) / middle(2).filter(|&it| it > 0.0)?).ceil().max(0.0))
                    }
                    _ => Some(-100.0 * middle(0)?),
                };
                found.entry(number).or_default().extend(runs());
                number += 1;
            }
        });
    }
    let mut numbers = 0..;
    kernel.op.walk_mut(&mut |op| {
        let runs = is_marked(op).then(|| found.get(&numbers.next()?)).flatten();
        if let Some(runs) = runs.filter(|runs| runs.len() as u64 == SAMPLES) {
            let mean = (runs.iter().sum::<f64>() / SAMPLES as f64).round() as i64;
            op.attrs =
                op.attrs.with(if op.kind == OpKind::For { TRIPS } else { LIKELIHOOD }, Attr::int(mean, Elem::I64));
        }
    });
}

fn is_marked(op: &Op) -> bool {
    op.kind == OpKind::For || op.kind == OpKind::If && op.attrs.has(VERSIONED)
}

/// `kernel` with constants for its scalar arguments, its program ids and the size of its grid.
fn specialized(kernel: &Function, setup: &Setup, program: [u32; 3]) -> Function {
    let mut special = kernel.clone();
    let constant = |value, bits, elem| {
        Op::new(OpKind::Constant, &[], &[value], Attrs::default().with("value", Attr::Number { bits, elem }))
    };
    special.op.walk_mut(&mut |op| {
        let sizes = match op.kind {
            OpKind::ProgramId => program,
            OpKind::NumPrograms => setup.grid,
            _ => return,
        };
        if let Some(&size) = op.attrs.int("axis").and_then(|axis| sizes.get(usize::try_from(axis).ok()?)) {
            *op = constant(op.results[0], size.into(), Elem::I32);
        }
    });
    let entry = &mut special.op.regions[0].blocks[0];
    for (place, scalar) in setup.scalars.iter().enumerate().take(entry.args.len()) {
        let parameter = entry.args[place];
        if let Some((elem, bits)) = scalar.filter(|&(elem, _)| *special.values.ty(parameter) == elem.into()) {
            entry.args[place] = special.values.add(elem.into());
            entry.ops.insert(0, constant(parameter, bits, elem));
        }
    }
    special
}
