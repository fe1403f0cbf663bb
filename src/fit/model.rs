//! The time of a launch, as a function of the numbers that are fitted.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use rayon::prelude::*;

use super::Timing;
use crate::target::{Estimate, TIMING_NUMBERS};
use crate::{Error, Target};

/// The places of [`TIMING_NUMBERS`], which come first among the estimates.
pub const CLOCK: usize = 0;
pub const PARALLEL: usize = 1;
pub const OVERHEAD: usize = 2;

/// A kernel is taken not to depend on a number if its cost stays the same when that is so many times larger or smaller.
const FAR: f64 = 1000.0;

pub struct Model<'a> {
    target: &'a Target,
    pub estimates: Vec<Estimate>,
    pub timings: &'a [Timing],
    /// By estimate and timing, whether the cycles of that kernel depend on it. Most kernels have few of a target's ops.
    depends: Vec<Vec<bool>>,
}

impl<'a> Model<'a> {
    pub fn new(target: &'a Target, estimates: Vec<Estimate>, timings: &'a [Timing]) -> Result<Self, Error> {
        let mut model = Self { target, estimates, timings, depends: Vec::new() };
        let (all, start) = (Vec::from_iter(0..timings.len()), model.start());
        let cycles = model.cycles(&start, &all)?;
        for (place, estimate) in model.estimates.iter().enumerate() {
            let mut depends = vec![false; timings.len()];
            for factor in [FAR, 1.0 / FAR].into_iter().filter(|_| place >= TIMING_NUMBERS.len()) {
                let mut values = start.clone();
                values[place] = estimate.bounded(factor * if estimate.value > 0.0 { estimate.value } else { 1.0 });
                let open: Vec<usize> = all.iter().copied().filter(|&row| !depends[row]).collect();
                open.iter().zip(model.cycles(&values, &open)?).for_each(|(&row, it)| depends[row] = it != cycles[row]);
            }
            model.depends.push(depends);
        }
        Ok(model)
    }

    pub fn start(&self) -> Vec<f64> {
        self.estimates.iter().map(|estimate| estimate.value).collect()
    }

    pub fn depends(&self, place: usize, row: usize) -> bool {
        self.depends[place][row]
    }

    /// The cycles of one program of each of these timings.
    pub fn cycles(&self, values: &[f64], rows: &[usize]) -> Result<Vec<f64>, Error> {
        let mut targets = BTreeMap::new();
        for options in rows.iter().map(|&row| &self.timings[row].options) {
            if let Entry::Vacant(entry) = targets.entry(options) {
                entry.insert(self.target.with_values(self.estimates.iter().zip(values.iter().copied()), options)?);
            }
        }
        let price = |&row: &usize| {
            let Timing { functions, options, .. } = &self.timings[row];
            functions.iter().map(|function| targets[options].cost(function).unrounded).sum::<f64>().max(1e-3)
        };
        Ok(rows.par_iter().map(price).collect())
    }

    /// In microseconds. Up to `parallel_programs` programs take as long as one.
    pub fn time(&self, values: &[f64], row: usize, cycles: f64) -> f64 {
        values[OVERHEAD] + (self.timings[row].programs / values[PARALLEL]).max(1.0) * cycles / values[CLOCK]
    }

    pub fn times(&self, values: &[f64], rows: &[usize]) -> Result<Vec<f64>, Error> {
        Ok(rows.iter().zip(self.cycles(values, rows)?).map(|(&row, cycles)| self.time(values, row, cycles)).collect())
    }

    /// The logarithm of each predicted time over the measured one.
    pub fn residuals(&self, values: &[f64], rows: &[usize], cycles: &[f64]) -> Vec<f64> {
        let residual = |(&row, &cycles)| (self.time(values, row, cycles) / self.timings[row].microseconds).ln();
        rows.iter().zip(cycles).map(residual).collect()
    }
}
