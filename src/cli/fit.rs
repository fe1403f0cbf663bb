//! `tilesat targets fit`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::options::{TargetOptions, target_source};
use super::table::Table;
use super::{Exit, terminal};
use crate::fit::{self, Fit, Fitted, Spread};
use crate::target::{FITTED, Number};
use crate::{Error, Target, files};

/// Fit a target's estimated numbers to measured times
///
/// The numbers that the timings determine are marked as measured. The errors are those on kernels that were left out of
/// the fit. A kernel with NAME.launch.json beside it is priced with that launch's grid, loop bounds and options.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tilesat targets fit timings.csv --target tx81 -o measured.toml")]
pub struct Args {
    /// With the columns `path`, of IR and relative to this file, and `microseconds`
    #[arg(value_name = "TIMINGS.csv")]
    timings: PathBuf,
    #[command(flatten)]
    target: TargetOptions,
    /// Write the target with the fitted numbers here
    #[arg(short, long, value_name = "NEW.toml")]
    output: PathBuf,
    /// Print one JSON object instead, which also has each kernel's predicted time
    #[arg(long)]
    json: bool,
    /// How many kernels to price at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

#[derive(Serialize)]
struct Report<'a> {
    schema: u32,
    target: &'a str,
    #[serde(flatten)]
    fit: &'a Fit,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let (target, source) = (args.target.load()?, target_source(&args.target.target)?);
    let written = Target::from_toml(&source.name, &source.text)?;
    let timings = fit::read_timings(&args.timings)?;
    let kernels = timings.iter().flat_map(|timing| &timing.files).map(|path| ("a timed kernel or its launch", &**path));
    // The output may replace the target's own file.
    files::refuse_clashes(&[("the new target", &args.output)], kernels.chain([("the timings", &*args.timings)]))?;

    let pool = super::thread_pool(args.jobs, timings.len())?;
    let fit = pool.install(|| fit::fit(&target, target.estimates(&written), &timings))?;
    let numbers = fit.numbers.iter().filter_map(|number| entry(number, timings.len())).collect();
    terminal::output(Some(&args.output), &target.rewritten(&source.text, &written, numbers)?)?;

    let report =
        if args.json { terminal::json(&Report { schema: 1, target: target.name(), fit: &fit })? } else { text(&fit) };
    if args.output == Path::new("-") {
        terminal::diagnose(report);
    } else {
        terminal::print(report)?;
    }
    if fit.error.as_ref().is_some_and(|error| error.after.mean > error.before.mean + 0.01) {
        terminal::diagnose(
            "warning: the fitted numbers predict other kernels worse than the old ones; time more kernels",
        );
    }
    Ok(Exit::Success)
}

/// `None` for a number that stays as it is written.
fn entry(number: &Fitted, timings: usize) -> Option<(String, Number)> {
    let (basis, note) = match number.within {
        Some(factor) if number.determined => {
            ("measured", format!("{FITTED}{timings} timings, within {}", percent(factor - 1.0)))
        }
        _ if number.after != number.before => {
            ("estimated", format!("{FITTED}{timings} timings, which do not determine it"))
        }
        _ => return None,
    };
    Some((number.name.clone(), Number { value: number.after, basis: basis.into(), note }))
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

fn text(fit: &Fit) -> String {
    let mut errors = Table::default();
    match &fit.error {
        Some(error) => {
            errors.row(["error on kernels left out", "median", "mean", "worst"]);
            let rows =
                [("before", &error.before), ("with only the clock fitted", &error.clock_only), ("after", &error.after)];
            for (title, Spread { median, mean, worst }) in rows {
                errors.row([title, &percent(*median), &percent(*mean), &percent(*worst)]);
            }
        }
        None => errors.row(["no kernel could be left out, so the error is not known"]),
    }
    let mut numbers = Table::default();
    numbers.row(["number", "before", "after", "now"]);
    let (moved, kept): (Vec<_>, Vec<_>) = fit.numbers.iter().partition(|it| it.determined || it.after != it.before);
    for number in moved {
        let state = match number.within {
            Some(factor) if number.determined => format!("measured, within {}", percent(factor - 1.0)),
            _ => "estimated: the timings move it, but do not determine it".into(),
        };
        numbers.row([&number.name, &number.before.to_string(), &number.after.to_string(), &state]);
    }
    let names = kept.iter().map(|number| number.name.as_str()).collect::<Vec<_>>().join(", ");
    let kept =
        if kept.is_empty() { String::new() } else { format!("\nnot determined, and left as they were: {names}\n") };
    format!("{} timings of {} different kernels\n\n{errors}\n{numbers}{kept}", fit.timings.len(), fit.kernels)
}
