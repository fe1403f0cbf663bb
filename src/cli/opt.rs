//! `tilesat opt`.

use std::path::PathBuf;

use super::job::JobOptions;
use super::{Exit, terminal};
use crate::batch::{Record, Status, Summary, grouped};
use crate::files::{self, Source};
use crate::target::Cost;
use crate::{Error, Target};

/// One bad idiom can recur in every line of an unrolled kernel.
const MOST_WARNINGS: usize = 20;

/// Optimize one file
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tilesat opt kernel.ttir --target tx81 -o cheaper.ttir
  tilesat opt kernel.ttgir --target sunrise --explain
  tilesat opt kernel.ttir --target tx81 --rules mine.rules --why my-rule
  tilesat opt --target tx81 --rules mine.rules --fast-math=nsz,arcp < kernel.ttir")]
pub struct Args {
    /// MLIR text; `-` is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Write here instead of to standard output
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    job: JobOptions,
    /// Show each change with its source line, rules and saving, on standard error
    #[arg(long)]
    explain: bool,
    /// Say on standard error why this rule changes nothing, or where it does; repeatable
    #[arg(long, value_name = "RULE")]
    why: Vec<String>,
    /// Write the saturated e-graphs in Graphviz's DOT language
    #[arg(long, value_name = "FILE")]
    dot: Option<PathBuf>,
    /// Leave out the cost and the warnings
    #[arg(short, long)]
    quiet: bool,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let mut job = args.job.load()?;
    if args.explain {
        job.optimizer = job.optimizer.with_explanations();
    }
    if args.dot.is_some() {
        job.optimizer = job.optimizer.with_dot();
    }
    let output: Vec<_> = args.output.iter().map(|path| ("the output", &**path)).collect();
    let graph: Vec<_> = args.dot.iter().map(|path| ("the e-graph", &**path)).collect();
    args.job.refuse_clashes(&graph, &[&args.file], &output)?;
    // Only the output may replace the input.
    args.job.refuse_clashes(&output, &[], &[])?;
    let source = Source::read(&args.file)?;
    let answers: Vec<String> =
        args.why.iter().map(|rule| args.job.why(&job, rule, &source, &args.file)).collect::<Result<_, _>>()?;
    let named = args.output.as_ref().filter(|output| *output != "-").unwrap_or(&args.file);
    let optimized =
        job.optimize(&source, &args.file, named.file_name().unwrap_or_default().to_string_lossy().into())?;
    args.job.prepare_reports()?;
    terminal::output(args.output.as_deref(), &optimized.text)?;
    if let Some(path) = &args.dot {
        files::write(path, &optimized.dot)?;
    }

    let record = &optimized.record;
    if args.explain {
        terminal::diagnose(&optimized.explanation);
    }
    answers.iter().for_each(terminal::diagnose);
    if !args.quiet {
        warn(&source, &optimized.cost, record);
    }
    record.unverified.iter().for_each(terminal::diagnose);
    match &record.error {
        Some(error) => terminal::diagnose(error),
        None if args.quiet => {}
        None => terminal::diagnose(format_args!("{}: {}", source.name, verdict(record, job.optimizer.target()))),
    }
    let records = std::slice::from_ref(record);
    args.job.write_reports(&job, &Summary::of(records), None, records)?;
    Ok(if record.status == Status::Failed { Exit::Failure } else { Exit::Success })
}

fn warn(source: &Source, cost: &Cost, record: &Record) {
    let mut findings = cost.problems.iter().chain(&cost.warnings);
    for finding in findings.by_ref().take(MOST_WARNINGS) {
        terminal::diagnose(finding.diagnostic().warning(&source.name, &source.text));
    }
    if let more @ 1.. = findings.count() {
        terminal::diagnose(format_args!("{}: warning: and {more} more, which `tilesat cost` lists", source.name));
    }
    if record.functions.is_empty() {
        terminal::diagnose(format_args!("{}: warning: the input holds no function", source.name));
    }
    for rule in &record.stopped_rules {
        terminal::diagnose(format_args!("{}: warning: rule `{rule}` was stopped at its budget", source.name));
    }
}

fn verdict(record: &Record, target: &Target) -> String {
    let [before, after] = [record.cost_before, record.cost_after].map(|cost| grouped(cost.unwrap_or_default()));
    let change = match record.gain() {
        Some(gain) if record.status == Status::Improved => format!("{gain:.2}x"),
        _ => "unchanged".into(),
    };
    let legality = match record.legal_after {
        Some(false) => ", not legal",
        _ if record.is_made_legal() => ", made legal",
        _ => "",
    };
    let verified = if record.is_verified() { ", verified" } else { "" };
    format!("modelled cost on {}: {before} -> {after} cycles ({change}{legality}{verified})", target.name())
}
