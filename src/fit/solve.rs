//! The search for the numbers: Levenberg-Marquardt on their logarithms.
//!
//! Errors are logarithms of ratios too, so a short kernel counts as much as a long one, and Huber's loss keeps one bad
//! timing from deciding a number. The old estimates are a prior. It holds the numbers in place that the timings say
//! nothing of, and the curvature of the loss then tells those from the ones that are determined.

use super::model::{CLOCK, Model, OVERHEAD, PARALLEL};
use crate::Error;
use crate::target::TIMING_NUMBERS;

/// The standard deviation of the logarithm of an estimate: at first, and the least and the most that it is found to be.
const DOUBT: [f64; 3] = [1.5, 0.2, 2.5];
/// The same for one of [`TIMING_NUMBERS`], which may be only a default.
const DOUBT_OF_TIMING: f64 = 4.0;
/// For so many rounds the estimates move freely, before it is judged how far off they were.
const FIRST_ROUNDS: usize = 3;
/// The deviation that stands for knowing nothing.
const NO_PRIOR: f64 = 10.0;
/// No timing is trusted further than this.
const LEAST_NOISE: f64 = 0.003;
/// The noise with which it is judged whether anything but the clock fixes the length of a cycle.
const USUAL_NOISE: f64 = 0.05;
/// Residuals beyond so many deviations count by their size and not by its square.
const HUBER: f64 = 1.345;
/// A number is determined if two deviations are within a factor of two.
const DETERMINED: f64 = 0.35;
const MOST_ROUNDS: usize = 40;
/// The most that a logarithm moves in one round, and how far it is moved to find a slope.
const LONGEST_STEP: f64 = 1.5;
const PROBE: f64 = 0.01;
/// The search ends once a round lowers the loss by less than this, and leaves the noise and the doubt as they were.
const LEAST_PROGRESS: f64 = 0.05;

type Matrix = Vec<Vec<f64>>;

pub struct Solution {
    pub values: Vec<f64>,
    /// Of the logarithm of each value; `None` for those that were not fitted.
    pub deviations: Vec<Option<f64>>,
}

impl Solution {
    pub fn is_determined(&self, place: usize) -> bool {
        self.deviations[place].is_some_and(|deviation| deviation < DETERMINED)
    }
}

/// `values` with the best of a grid of [`TIMING_NUMBERS`]. The time has a kink where the programs fill the chip, which a
/// search by slopes cannot cross.
pub fn calibrate(model: &Model, values: &[f64], rows: &[usize]) -> Result<Vec<f64>, Error> {
    let cycles = model.cycles(values, rows)?;
    let tried = |place: usize, others: Vec<f64>| {
        std::iter::once(values[place]).chain(others.into_iter().filter(move |_| model.estimates[place].is_free))
    };
    let mut best = (f64::INFINITY, values.to_vec());
    for parallel in tried(PARALLEL, (0..48).map(|power| (f64::from(power) / 2.0).exp2()).collect()) {
        for overhead in tried(OVERHEAD, [0.0, 0.25, 0.5, 0.75, 0.9].map(|it| it * shortest(model, rows)).into()) {
            let mut trial = values.to_vec();
            (trial[PARALLEL], trial[OVERHEAD]) = (parallel, overhead);
            let clock = |(&row, &cycles): (&usize, &f64)| {
                let (predicted, measured) = (model.time(&trial, row, cycles), model.timings[row].microseconds);
                trial[CLOCK] * (predicted - overhead) / (measured - overhead).max(0.01 * measured)
            };
            let mut clocks: Vec<f64> = rows.iter().zip(&cycles).map(clock).collect();
            clocks.sort_by(f64::total_cmp);
            if model.estimates[CLOCK].is_free {
                trial[CLOCK] = model.estimates[CLOCK].bounded(clocks[clocks.len() / 2]);
            }
            let error: f64 = model.residuals(&trial, rows, &cycles).iter().map(|residual| residual.abs()).sum();
            if error < best.0 * 0.99 - 1e-9 {
                best = (error, trial);
            }
        }
    }
    Ok(best.1)
}

fn shortest(model: &Model, rows: &[usize]) -> f64 {
    rows.iter().map(|&row| model.timings[row].microseconds).fold(f64::INFINITY, f64::min)
}

pub fn solve(model: &Model, rows: &[usize]) -> Result<Solution, Error> {
    let mut search = Search::new(model, rows)?;
    search.descend()?;
    // With the other numbers right, the grid may show the kink to lie elsewhere.
    let mut other = calibrate(model, &search.values, rows)?;
    if (other[PARALLEL] / search.values[PARALLEL]).ln().abs() > DETERMINED {
        other[OVERHEAD] = search.values[OVERHEAD];
        other[CLOCK] = if search.free.contains(&CLOCK) { other[CLOCK] } else { search.values[CLOCK] };
        let mut second = Search { centre: search.centre.clone(), free: search.free.clone(), values: other, ..search };
        second.centre[PARALLEL] = second.values[PARALLEL];
        second.descend()?;
        if second.noise < search.noise {
            search = second;
        }
    }
    search.finish()
}

struct Search<'a> {
    model: &'a Model<'a>,
    rows: &'a [usize],
    /// The places of the values that are fitted.
    free: Vec<usize>,
    values: Vec<f64>,
    /// Of the prior.
    centre: Vec<f64>,
    /// The deviation of a residual.
    noise: f64,
    /// That of an estimate.
    doubt: f64,
}

impl<'a> Search<'a> {
    fn new(model: &'a Model<'a>, rows: &'a [usize]) -> Result<Self, Error> {
        let has_grid = rows.iter().any(|&row| model.timings[row].programs > 1.0);
        let matters = |place: usize| match place {
            PARALLEL => has_grid,
            CLOCK | OVERHEAD => true,
            _ => rows.iter().any(|&row| model.depends(place, row)),
        };
        let places = 0..model.estimates.len();
        let free: Vec<usize> = places.filter(|&place| model.estimates[place].is_free && matters(place)).collect();
        let mut values = calibrate(model, &model.start(), rows)?;
        // Zero has no logarithm.
        for &place in &free {
            if values[place] == 0.0 {
                values[place] = if place == OVERHEAD { 0.02 * shortest(model, rows) } else { 0.1 };
            }
        }
        let mut search =
            Self { model, rows, free, centre: values.clone(), values, noise: USUAL_NOISE, doubt: DOUBT[0] };

        // If every price is an estimate, a faster clock and dearer ops give the same times. The clock then stays as the
        // file has it, so that the fitted prices are in real cycles.
        if search.free.contains(&CLOCK) {
            let cycles = model.cycles(&search.values, rows)?;
            let mut slopes = search.slopes(&cycles)?;
            search.free.iter().zip(&mut slopes).filter(|it| *it.0 == PARALLEL).for_each(|(_, slope)| slope.fill(0.0));
            if inverse(search.curvature(&slopes, &vec![0.0; rows.len()]))[0][0].sqrt() >= DETERMINED {
                search.free.remove(0);
                search.values[CLOCK] = model.estimates[CLOCK].value;
            }
        }
        Ok(search)
    }

    fn prior(&self, place: usize) -> f64 {
        if place < TIMING_NUMBERS.len() { DOUBT_OF_TIMING } else { self.doubt }
    }

    /// The share of a value that the timings decide, and not the prior.
    fn decided(&self, at: usize, covariance: &Matrix) -> f64 {
        1.0 - covariance[at][at] / self.prior(self.free[at]).powi(2)
    }

    /// How far the prices that the timings decide have moved, which is MacKay's update of a prior. Good estimates are then
    /// held tightly, so that the faults of the model are not fitted as prices.
    fn doubt_of(&self, covariance: &Matrix) -> f64 {
        let prices = || self.free.iter().enumerate().filter(|&(_, &place)| place >= TIMING_NUMBERS.len());
        let moved: f64 = prices().map(|(_, &place)| (self.values[place] / self.centre[place]).ln().powi(2)).sum();
        let decided: f64 = prices().map(|(at, _)| self.decided(at, covariance)).sum();
        (moved / decided.max(1e-9)).sqrt().clamp(DOUBT[1], DOUBT[2])
    }

    fn weight(&self, residual: f64) -> f64 {
        (HUBER * self.noise / residual.abs()).min(1.0) / self.noise.powi(2)
    }

    fn misfit(&self, residuals: &[f64]) -> f64 {
        let huber = |size: f64| if size < HUBER { size * size / 2.0 } else { HUBER * (size - HUBER / 2.0) };
        residuals.iter().map(|residual| huber(residual.abs() / self.noise)).sum()
    }

    fn loss(&self, values: &[f64], residuals: &[f64]) -> f64 {
        let pull = |&place: &usize| ((values[place] / self.centre[place]).ln() / self.prior(place)).powi(2) / 2.0;
        self.misfit(residuals) + self.free.iter().map(pull).sum::<f64>()
    }

    /// By free value and row, how the residual changes with the value's logarithm.
    fn slopes(&self, cycles: &[f64]) -> Result<Matrix, Error> {
        let (model, rows) = (self.model, self.rows);
        let residuals = model.residuals(&self.values, rows, cycles);
        let slope = |&place: &usize| {
            let (mut values, mut cycles) = (self.values.clone(), cycles.to_vec());
            let larger = values[place] * PROBE.exp();
            let probe = if model.estimates[place].bounded(larger) < larger { -PROBE } else { PROBE };
            values[place] *= probe.exp();
            let (among, changed): (Vec<usize>, Vec<usize>) =
                rows.iter().enumerate().filter(|&(_, &row)| model.depends(place, row)).unzip();
            among.into_iter().zip(model.cycles(&values, &changed)?).for_each(|(at, new)| cycles[at] = new);
            let moved = model.residuals(&values, rows, &cycles);
            Ok(moved.iter().zip(&residuals).map(|(new, old)| (new - old) / probe).collect())
        };
        self.free.iter().map(slope).collect()
    }

    /// The Gauss-Newton approximation of the loss's second derivatives.
    fn curvature(&self, slopes: &Matrix, residuals: &[f64]) -> Matrix {
        let weights: Vec<f64> = residuals.iter().map(|&residual| self.weight(residual)).collect();
        let product = |a: &[f64], b: &[f64]| a.iter().zip(b).zip(&weights).map(|((a, b), weight)| a * b * weight).sum();
        let mut matrix: Matrix = slopes.iter().map(|a| slopes.iter().map(|b| product(a, b)).collect()).collect();
        self.free.iter().enumerate().for_each(|(at, &place)| matrix[at][at] += self.prior(place).powi(-2));
        matrix
    }

    /// Each number that the timings decide uses up one of them, which the noise must allow for.
    fn noise_of(&self, residuals: &[f64], covariance: Option<&Matrix>) -> f64 {
        let decided = |matrix: &Matrix| (0..self.free.len()).map(|at| self.decided(at, matrix)).sum();
        let count = residuals.len() as f64;
        let spare = (count - covariance.map_or(0.0, decided)).max(0.5);
        let mean = residuals.iter().map(|residual| residual.abs()).sum::<f64>() / count;
        (1.25 * mean * (count / spare).sqrt()).max(LEAST_NOISE)
    }

    fn descend(&mut self) -> Result<(), Error> {
        let (model, rows) = (self.model, self.rows);
        let mut cycles = model.cycles(&self.values, rows)?;
        let mut residuals = model.residuals(&self.values, rows, &cycles);
        self.noise = self.noise_of(&residuals, None);
        let mut damping = 1e-3;
        for round in 0..MOST_ROUNDS {
            let (slopes, loss) = (self.slopes(&cycles)?, self.loss(&self.values, &residuals));
            let curvature = self.curvature(&slopes, &residuals);
            let mut progress = 0.0;
            while progress == 0.0 && damping < 1e3 {
                let values = self.step(&slopes, &curvature, &residuals, damping);
                let new_cycles = model.cycles(&values, rows)?;
                let new_residuals = model.residuals(&values, rows, &new_cycles);
                let gain = loss - self.loss(&values, &new_residuals);
                damping *= if gain > 0.0 { 0.1 } else { 10.0 };
                if gain > 0.0 {
                    (self.values, cycles, residuals, progress) = (values, new_cycles, new_residuals, gain);
                }
            }
            let covariance = inverse(curvature);
            // What is left of the errors of a model that fits this well is mostly the prior's pull, so that is loosened.
            let noise = self.noise_of(&residuals, Some(&covariance));
            let noise = noise * (noise / USUAL_NOISE).clamp(0.2, 1.0);
            let was_noise = std::mem::replace(&mut self.noise, noise);
            let doubt = if round < FIRST_ROUNDS { self.doubt } else { self.doubt_of(&covariance) };
            let was_doubt = std::mem::replace(&mut self.doubt, doubt);
            let is_settled = round >= FIRST_ROUNDS && noise > 0.95 * was_noise && (doubt / was_doubt).ln().abs() < 0.05;
            if progress < LEAST_PROGRESS && is_settled {
                break;
            }
            damping = damping.clamp(1e-9, 1.0);
        }
        Ok(())
    }

    fn step(&self, slopes: &Matrix, curvature: &Matrix, residuals: &[f64], damping: f64) -> Vec<f64> {
        let gradient = |(&place, slopes): (&usize, &Vec<f64>)| {
            let of_misfit: f64 = slopes.iter().zip(residuals).map(|(slope, &it)| slope * it * self.weight(it)).sum();
            of_misfit + (self.values[place] / self.centre[place]).ln() / self.prior(place).powi(2)
        };
        let mut gradient: Vec<f64> = self.free.iter().zip(slopes).map(gradient).collect();
        let mut damped = curvature.clone();
        for (at, &place) in self.free.iter().enumerate() {
            damped[at][at] += damping * residuals.len() as f64 / self.noise.powi(2);
            // A value that presses against its bound takes no part, or the others would count on its moving.
            let wanted = self.values[place] * (-PROBE * gradient[at].signum()).exp();
            if self.model.estimates[place].bounded(wanted) == self.values[place] {
                (damped[at][at], gradient[at]) = (1e30, 0.0);
            }
        }
        let mut values = self.values.clone();
        for (&place, row) in self.free.iter().zip(inverse(damped)) {
            let change: f64 = -row.iter().zip(&gradient).map(|(a, b)| a * b).sum::<f64>();
            let moved = values[place] * change.clamp(-LONGEST_STEP, LONGEST_STEP).exp();
            values[place] = self.model.estimates[place].bounded(moved);
        }
        values
    }

    /// A number that is not determined goes back to its estimate, unless the fit needs it where it is.
    fn finish(mut self) -> Result<Solution, Error> {
        let (model, rows) = (self.model, self.rows);
        let cycles = model.cycles(&self.values, rows)?;
        let residuals = model.residuals(&self.values, rows, &cycles);
        let slopes = self.slopes(&cycles)?;
        self.noise = self.noise_of(&residuals, Some(&inverse(self.curvature(&slopes, &residuals))));
        // A few timings can be fitted exactly, which says nothing of their noise.
        if rows.len() < self.free.len() + 3 {
            self.noise = self.noise.max(USUAL_NOISE);
        }
        // If only the sum of two numbers shows, the prior of one must not make the other look determined.
        let mut curvature = self.curvature(&slopes, &residuals);
        for (at, &place) in self.free.iter().enumerate() {
            curvature[at][at] += NO_PRIOR.powi(-2) - self.prior(place).powi(-2);
        }
        let covariance = inverse(curvature);
        let mut solution = Solution { values: self.values.clone(), deviations: vec![None; self.values.len()] };
        for (at, &place) in self.free.iter().enumerate() {
            solution.deviations[place] = Some(covariance[at][at].sqrt());
            solution.values[place] = rounded(self.values[place]);
        }
        let allowed = self.misfit(&residuals) + 0.5;
        for &place in &self.free {
            let mut values = solution.values.clone();
            values[place] = model.estimates[place].value;
            if !solution.is_determined(place)
                && self.misfit(&model.residuals(&values, rows, &model.cycles(&values, rows)?)) <= allowed
            {
                solution.values = values;
            }
        }
        Ok(solution)
    }
}

/// To four digits.
fn rounded(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}

/// By Gauss-Jordan elimination in place. The matrix is positive definite, so no pivot is zero.
fn inverse(mut matrix: Matrix) -> Matrix {
    for at in 0..matrix.len() {
        let mut pivot_row = std::mem::take(&mut matrix[at]);
        let pivot = std::mem::replace(&mut pivot_row[at], 1.0);
        pivot_row.iter_mut().for_each(|entry| *entry /= pivot);
        for row in matrix.iter_mut().filter(|row| !row.is_empty()) {
            let factor = std::mem::replace(&mut row[at], 0.0);
            row.iter_mut().zip(&pivot_row).for_each(|(entry, above)| *entry -= factor * above);
        }
        matrix[at] = pivot_row;
    }
    matrix
}
