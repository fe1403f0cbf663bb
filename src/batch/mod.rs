//! Optimizing files and whole corpora, and the reports on them.

mod gate;
mod inputs;
mod job;
mod record;
pub mod report;
mod review;
mod summary;
mod verification;

use std::fs;
use std::panic::AssertUnwindSafe;

use rayon::prelude::*;

pub use gate::{Baseline, Gate, Kind};
pub use inputs::{Destination, Input, find_inputs};
pub use job::Job;
pub use record::{Record, Status};
pub use review::Depth;
pub use summary::{Summary, grouped};

use crate::{Error, files};

/// Optimizes and writes each input on the current thread pool. The records are in the inputs' order.
pub fn run(job: &Job, inputs: &[Input], destination: &Destination, finished: impl Fn() + Sync) -> Vec<Record> {
    let record = |input: &Input| {
        let attempt = AssertUnwindSafe(|| process(job, input, destination));
        let result = job::confine(attempt).map_err(|cause| Error::in_file(files::display(&input.path), cause));
        finished();
        result.and_then(|record| record).unwrap_or_else(|error| Record::refused(input.name(), &error))
    };
    // Kernels differ a thousandfold in size, so threads take them one at a time.
    inputs.par_iter().with_max_len(1).map(record).collect()
}

fn process(job: &Job, input: &Input, destination: &Destination) -> Result<Record, Error> {
    let optimized = job.optimize(&input.read()?, &input.path, input.name())?;
    let Some(output) = destination.of(input) else { return Ok(optimized.record) };
    if let Some(folder) = output.parent() {
        fs::create_dir_all(folder).map_err(|cause| files::unwritable(folder, &cause))?;
    }
    files::write(&output, &optimized.text)?;
    Ok(optimized.record)
}
