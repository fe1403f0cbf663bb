//! `tilesat batch`.

use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use indicatif::ProgressBar;

use super::job::JobOptions;
use super::{Exit, terminal};
use crate::batch::{self, Baseline, Destination, Gate, Kind, Summary};
use crate::files::visible;
use crate::{Error, files};

/// Of the changes of one kind, so many are listed. The JSON report has all.
const MOST_LISTED: usize = 20;

/// Optimize every .ttir, .ttgir and .mlir file under some paths
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tilesat batch kernels/ --target tx81 -o out/ --report out/report.html
  tilesat batch ~/.triton/cache --target sm90 -o out/ --report report.json --report report.md
  tilesat batch kernels/ --target sunrise --in-place -j 4
  tilesat batch kernels/ --target tx81 --baseline main.json --deny dearer,illegal,hazard --report comment.md")]
pub struct Args {
    /// Files, and folders to search
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// The folder for the results: PATH/a/b.ttir goes to DIR/a/b.ttir
    #[arg(short, long, value_name = "DIR", required_unless_present_any = ["in_place", "reports", "deny", "baseline"])]
    output: Option<PathBuf>,
    /// Overwrite each input with its result
    #[arg(long, conflicts_with = "output")]
    in_place: bool,
    #[command(flatten)]
    job: JobOptions,
    /// Compare with this earlier JSON report, and list what became dearer, cheaper, illegal or hazardous
    #[arg(long, value_name = "OLD.json")]
    baseline: Option<PathBuf>,
    /// Exit with 1 if a kernel is of one of these kinds; with a baseline, only if it was not before
    #[arg(long, value_name = "KIND,...", value_delimiter = ',')]
    deny: Vec<Kind>,
    /// How many files to work on at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Leave out the progress bar and the summary
    #[arg(short, long)]
    quiet: bool,
}

pub fn run(mut args: Args) -> Result<Exit, Error> {
    let start = Instant::now();
    args.job.verify |= args.deny.contains(&Kind::Unverified);
    let job = args.job.load()?;
    let baseline = read_baseline(&args, job.optimizer.target().name())?;
    let destination = match args.output {
        Some(folder) => Destination::Folder(folder),
        None if args.in_place => Destination::InPlace,
        None => Destination::Nowhere,
    };
    let inputs = batch::find_inputs(&args.paths, &destination)?;
    let outputs: Vec<_> = inputs.iter().filter_map(|input| destination.of(input)).collect();
    let outputs = outputs.iter().map(|output| ("a result", &**output));
    let spared: Vec<_> = outputs.chain(args.baseline.as_deref().map(|path| ("the baseline", path))).collect();
    args.job.refuse_clashes(&[], &inputs.iter().map(|input| &*input.path).collect::<Vec<_>>(), &spared)?;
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
    let gate = Gate::new(&records, baseline.as_ref(), &args.deny);
    let is_gated = baseline.is_some() || !args.deny.is_empty();
    args.job.write_reports(&job, &summary, is_gated.then_some(&gate), &records)?;
    list_changes(&gate, records.len(), args.quiet)?;
    if !args.quiet {
        let (target, gain, seconds) = (job.optimizer.target().name(), summary.mean_gain, start.elapsed().as_secs_f64());
        terminal::print(format!(
            "{summary}\nmodelled gain on {target}: {gain:.2}x (geometric mean); took {seconds:.1} s\n"
        ))?;
    }
    Ok(if summary.failed > 0 || gate.denied().next().is_some() { Exit::Failure } else { Exit::Success })
}

fn read_baseline(args: &Args, target: &str) -> Result<Option<Baseline>, Error> {
    let Some(path) = &args.baseline else {
        let needs_one = Error::new("`--deny dearer` needs a `--baseline` to compare with");
        return if args.deny.contains(&Kind::Dearer) { Err(needs_one) } else { Ok(None) };
    };
    let baseline = Baseline::read(path)?;
    if baseline.target != target {
        let cause = format!("this report is for target `{}`, and not `{target}`", baseline.target);
        return Err(Error::in_file(files::display(path), visible(&cause)));
    }
    Ok(Some(baseline))
}

/// What is denied goes to standard error, and the other changes to standard output.
fn list_changes(gate: &Gate, files: usize, is_quiet: bool) -> Result<(), Error> {
    for changes in gate.changes.chunk_by(|a, b| a.kind == b.kind) {
        let (adjective, is_denied) = (changes[0].kind.adjective(), changes[0].denied);
        let severity = if is_denied { "error: " } else { "" };
        let listed = changes.iter().take(MOST_LISTED);
        let mut text: String =
            listed.map(|it| visible(&format!("{}: {severity}{adjective}: {}", it.path, it.detail)) + "\n").collect();
        if let more @ 1.. = changes.len().saturating_sub(MOST_LISTED) {
            text += &format!("{severity}and {more} more are {adjective}, which a JSON report lists\n");
        }
        if is_denied {
            terminal::diagnose(text);
        } else if !is_quiet {
            terminal::print(text)?;
        }
    }
    let Some(baseline) = &gate.baseline else { return Ok(()) };
    if gate.added == files {
        terminal::diagnose(format_args!("{baseline}: warning: it has none of these files, so no cost was compared"));
    }
    if is_quiet { Ok(()) } else { terminal::print(format!("against {baseline}: {}\n", gate.tally())) }
}
