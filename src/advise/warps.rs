//! Whether a kernel would be cheaper with fewer warps.
//!
//! Every warp runs the scalar code and takes part in each reduce, so a small tile is cheaper on fewer of them.

use super::{Advice, Diagnosis, Pair};
use crate::batch::grouped;
use crate::ir::Module;
use crate::{Cost, Optimizer};

/// The share of its cycles that a kernel must save.
const LEAST_SAVING: f64 = 0.1;
/// The model does not see that long code in each thread hides less latency, so no thread is given more elements.
const MOST_PER_THREAD: u64 = 16;

pub(super) fn advice(optimizer: &Optimizer, input: &Module, cost: &Cost, pairs: &[Pair]) -> Option<Advice> {
    let (target, pair) = (optimizer.target(), pairs.first()?);
    let (_, warps) = target.options().find(|&(key, _)| key == "num_warps").filter(|_| target.has_threads())?;
    let tile = pairs.iter().flat_map(|pair| pair.input.function.values.types()).map(|ty| ty.lanes()).max()?;
    let threads = target.pricer(pair.input.function).threads().max(1) as u64;
    let price = |fewer: u32| {
        let after = optimizer.clone().with_warps(fewer).ok()?.optimize_module(&mut input.clone()).after;
        (after.legal || !cost.legal).then_some((after.cycles, std::cmp::Reverse(fewer)))
    };
    let fits = |&fewer: &u32| tile <= MOST_PER_THREAD * threads * u64::from(fewer) / u64::from(warps);
    let halves = std::iter::successors(Some(warps / 2), |fewer| Some(fewer / 2)).take_while(|&fewer| fewer > 0);
    let (cycles, std::cmp::Reverse(fewer)) = halves.filter(fits).filter_map(price).min()?;
    let saving = 1.0 - cycles as f64 / cost.cycles as f64;
    let diagnosis = Diagnosis::new(
        format!(
            "{threads} threads share tiles of at most {} elements, and each of the {warps} warps repeats the scalar work \
             and joins every reduce",
            grouped(tile)
        ),
        format!(
            "Launch with `num_warps={fewer}`, which the model prices at {} cycles in the place of {}.",
            grouped(cycles),
            grouped(cost.cycles)
        ),
    );
    (saving >= LEAST_SAVING).then(|| pair.advice(&pair.input.function.op, saving, diagnosis))
}
