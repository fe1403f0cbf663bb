//! `tilesat batch`.

use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use indicatif::ProgressBar;

use super::job::JobOptions;
use super::{Exit, terminal};
use crate::batch::{self, Destination, Summary};
use crate::{Error, files};

/// Optimize every .ttir, .ttgir and .mlir file under some paths
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tilesat batch kernels/ --target tx81 -o out/ --report out/report.html
  tilesat batch ~/.triton/cache --target sm90 -o out/ --report report.json --report report.md
  tilesat batch kernels/ --target sunrise --in-place -j 4")]
pub struct Args {
    /// Files, and folders to search
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// The folder for the results: PATH/a/b.ttir goes to DIR/a/b.ttir
    #[arg(short, long, value_name = "DIR", required_unless_present = "in_place")]
    output: Option<PathBuf>,
    /// Overwrite each input with its result
    #[arg(long, conflicts_with = "output")]
    in_place: bool,
    #[command(flatten)]
    job: JobOptions,
    /// How many files to work on at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Leave out the progress bar and the summary
    #[arg(short, long)]
    quiet: bool,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let start = Instant::now();
    let job = args.job.load()?;
    let destination = args.output.map_or(Destination::InPlace, Destination::Folder);
    let inputs = batch::find_inputs(&args.paths, &destination)?;
    if let Destination::Folder(folder) = &destination {
        fs::create_dir_all(folder).map_err(|cause| files::unwritable(folder, &cause))?;
    }
    args.job.prepare_reports()?;

    let pool = super::thread_pool(args.jobs, inputs.len())?;
    let progress =
        if args.quiet { ProgressBar::hidden() } else { terminal::progress_bar(inputs.len() as u64, "files") };
    let records = pool.install(|| batch::run(&job, &inputs, &destination, || progress.inc(1)));
    progress.finish_and_clear();

    records.iter().flat_map(|record| record.unverified.iter().chain(&record.error)).for_each(terminal::diagnose);
    let summary = Summary::of(&records);
    args.job.write_reports(&job, &summary, &records)?;
    if !args.quiet {
        let (target, gain, seconds) = (job.optimizer.target().name(), summary.mean_gain, start.elapsed().as_secs_f64());
        terminal::print(format!(
            "{summary}\nmodelled gain on {target}: {gain:.2}x (geometric mean); took {seconds:.1} s\n"
        ))?;
    }
    Ok(if summary.failed > 0 { Exit::Failure } else { Exit::Success })
}
