//! The command line: one file per subcommand. Each has `Args` and `run(Args) -> Result<Exit, Error>`.

mod advise;
mod batch;
mod completions;
mod cost;
mod features;
mod fit;
mod fuzz;
mod job;
mod opt;
mod options;
mod print;
mod rules;
mod rules_test;
mod run;
mod solve;
mod table;
mod targets;
mod terminal;
mod verify;

use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::Error;

/// Enough for every recursion over 256 levels of nesting. Pages that are never touched cost nothing.
pub(crate) const STACK_BYTES: usize = 64 << 20;

#[derive(Parser)]
#[command(
    name = "tilesat",
    version,
    about,
    after_help = "Examples:
  tilesat opt kernel.ttir --target tx81 --explain
  tilesat batch kernels/ --target sunrise -o out/ --report report.html
  tilesat advise kernel.ttir --target tx81
  tilesat verify kernels/add.ttir out/add.ttir

Exit status: 0 success; 1 a check said no, or tilesat failed and kept the input; 2 bad usage or bad input."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Opt(opt::Args),
    Batch(batch::Args),
    Advise(advise::Args),
    Print(print::Args),
    Cost(cost::Args),
    Run(run::Args),
    Verify(verify::Args),
    Rules(rules::Args),
    Targets(targets::Args),
    Fuzz(fuzz::Args),
    Completions(completions::Args),
    #[command(hide = true)]
    Solve(solve::Args),
}

/// How a command ended that had good input. An [`Error`] is bad usage or bad input, and exits with 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Success = 0,
    /// A check said no, or tilesat itself failed.
    Failure = 1,
}

fn run(command: Command) -> Result<Exit, Error> {
    match command {
        Command::Opt(args) => opt::run(args),
        Command::Batch(args) => batch::run(args),
        Command::Advise(args) => advise::run(args),
        Command::Rules(args) => rules::run(args),
        Command::Print(args) => print::run(args),
        Command::Cost(args) => cost::run(args),
        Command::Targets(args) => targets::run(args),
        Command::Run(args) => run::run(args),
        Command::Verify(args) => verify::run(args),
        Command::Fuzz(args) => fuzz::run(args),
        Command::Solve(args) => solve::run(args),
        Command::Completions(args) => completions::run(args),
    }
}

/// So many threads, or one for each core, but no more than there are `tasks`.
fn thread_pool(jobs: Option<NonZeroUsize>, tasks: usize) -> Result<rayon::ThreadPool, Error> {
    let threads = jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.min(tasks)).stack_size(STACK_BYTES).build();
    pool.map_err(|cause| Error::new(format_args!("cannot start {threads} threads: {cause}")))
}

/// glibc grows a thread's heap a page at a time, with a system call for each, and shrinks it as eagerly. That is a
/// fifth of the time of a small `opt`. Freeing one large block raises its thresholds, and a smaller one then grows the
/// heap in one step. Neither block is touched, so they take no memory.
fn reserve_heap() {
    for bytes in [16 << 20, 8 << 20] {
        drop(std::hint::black_box(Vec::<u8>::with_capacity(bytes)));
    }
}

/// The whole of the `tilesat` binary.
pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| {
        reserve_heap();
        run(command)
    });
    match worker.map(|worker| worker.join()) {
        Ok(Ok(Ok(exit))) => ExitCode::from(exit as u8),
        Ok(Ok(Err(error))) => {
            terminal::diagnose(&error);
            ExitCode::from(2)
        }
        // The panic has printed its message.
        Ok(Err(_)) => ExitCode::from(Exit::Failure as u8),
        Err(cause) => {
            terminal::diagnose(Error::new(format_args!("cannot start a thread: {cause}")));
            ExitCode::from(Exit::Failure as u8)
        }
    }
}
