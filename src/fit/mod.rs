//! Fits the estimated numbers of a target to measured times, and says how well the result predicts other kernels.

mod model;
mod solve;
mod timings;
mod trips;

use serde::Serialize;

use crate::target::Estimate;
use crate::{Error, Target};
use model::Model;
pub use timings::{Timing, read_timings};

/// Each of so many parts of the kernels is predicted from a fit to the others.
const FOLDS: usize = 4;
/// From so many kernels on, one part is enough to show the error.
const MANY_KERNELS: usize = 160;

#[derive(Serialize)]
pub struct Fit {
    /// How many of the timings the model can tell apart.
    pub kernels: usize,
    /// `None` if no kernel could be left out.
    pub error: Option<Errors>,
    pub numbers: Vec<Fitted>,
    pub timings: Vec<Prediction>,
}

/// Each on kernels that had no part in choosing the numbers.
#[derive(Serialize)]
pub struct Errors {
    /// With the target as it was.
    pub before: Spread,
    /// With only the numbers fitted that turn cycles into time.
    pub clock_only: Spread,
    pub after: Spread,
}

/// By what share the larger of a prediction and its timing exceeds the smaller.
#[derive(Serialize)]
pub struct Spread {
    pub median: f64,
    /// The geometric mean of that ratio, less one.
    pub mean: f64,
    pub worst: f64,
}

#[derive(Serialize)]
pub struct Fitted {
    pub name: String,
    pub before: f64,
    pub after: f64,
    /// Whether the timings pin it down, so that it counts as measured.
    pub determined: bool,
    /// The factor that is one standard deviation of `after`; `None` if no timed kernel depends on it.
    pub within: Option<f64>,
}

#[derive(Serialize)]
pub struct Prediction {
    pub path: String,
    pub microseconds: f64,
    pub before: f64,
    /// By the fit that this kernel was left out of.
    pub left_out: Option<f64>,
}

impl Spread {
    fn of(predicted: &[f64], timings: &[Timing], rows: &[usize]) -> Self {
        let distance = |&row: &usize| (predicted[row] / timings[row].microseconds).ln().abs();
        let mut distances: Vec<f64> = rows.iter().map(distance).collect();
        distances.sort_by(f64::total_cmp);
        let count = distances.len();
        Self {
            median: distances[(count - 1) / 2].midpoint(distances[count / 2]).exp_m1(),
            mean: (distances.iter().sum::<f64>() / count as f64).exp_m1(),
            worst: distances[count - 1].exp_m1(),
        }
    }
}

/// Fits `estimates`, which are numbers of `target`, to at least one timing. It works on the current thread pool.
pub fn fit(target: &Target, estimates: Vec<Estimate>, timings: &[Timing]) -> Result<Fit, Error> {
    let model = Model::new(target, estimates, timings)?;
    let (all, start) = (Vec::from_iter(0..timings.len()), model.start());
    let before = model.times(&start, &all)?;

    // Two timings of one kernel must be left out together. Sorted by time, each fold has short and long kernels.
    let mut distinct = before.clone();
    distinct.sort_by(f64::total_cmp);
    distinct.dedup();
    let fold_of = |row: usize| distinct.partition_point(|&time| time < before[row]) % FOLDS;
    let folds = match distinct.len() {
        ..=1 => 0,
        MANY_KERNELS.. => 1,
        count => count.min(FOLDS),
    };
    let tested: Vec<usize> = all.iter().copied().filter(|&row| fold_of(row) < folds).collect();
    let (mut clock_only, mut after) = (before.clone(), before.clone());
    for fold in 0..folds {
        let (left_out, kept): (Vec<usize>, Vec<usize>) = all.iter().partition(|&&row| fold_of(row) == fold);
        let fits = [solve::calibrate(&model, &start, &kept)?, solve::solve(&model, &kept)?.values];
        for (predictions, values) in [&mut clock_only, &mut after].into_iter().zip(fits) {
            left_out.iter().zip(model.times(&values, &left_out)?).for_each(|(&row, time)| predictions[row] = time);
        }
    }

    let solution = solve::solve(&model, &all)?;
    let fitted = |(place, estimate): (usize, &Estimate)| Fitted {
        name: estimate.name.clone(),
        before: estimate.value,
        after: solution.values[place],
        determined: solution.is_determined(place),
        within: solution.deviations[place].map(f64::exp),
    };
    let prediction = |(row, timing): (usize, &Timing)| Prediction {
        path: timing.path.clone(),
        microseconds: timing.microseconds,
        before: before[row],
        left_out: (fold_of(row) < folds).then_some(after[row]),
    };
    Ok(Fit {
        kernels: distinct.len(),
        error: (folds > 0).then(|| Errors {
            before: Spread::of(&before, timings, &tested),
            clock_only: Spread::of(&clock_only, timings, &tested),
            after: Spread::of(&after, timings, &tested),
        }),
        numbers: model.estimates.iter().enumerate().filter(|(_, it)| it.is_free).map(fitted).collect(),
        timings: timings.iter().enumerate().map(prediction).collect(),
    })
}
