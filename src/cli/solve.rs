//! `tilesat solve`, a hidden command for `benches/extraction.py`.

use std::path::PathBuf;

use super::options::OptimizerOptions;
use super::{Exit, terminal};
use crate::Error;
use crate::extract::Listing;
use crate::files::Source;

/// Optimize one file, leaving extraction to another program
///
/// Each extraction problem is written to standard output as a line of JSON. The answer is a line on standard input: the
/// list of the alternatives to pick. The last line of output gives the cost of the result.
#[derive(clap::Args)]
pub struct Args {
    /// MLIR text
    file: PathBuf,
    #[command(flatten)]
    optimizer: OptimizerOptions,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let source = Source::read(&args.file)?;
    let outcome = args.optimizer.load()?.with_solver(ask).optimize(&source.name, &source.text)?.outcome;
    let cost = serde_json::json!({ "cycles": outcome.after.cycles, "legal": outcome.after.legal });
    terminal::output(None, &format!("{cost}\n"))?;
    Ok(if outcome.error.is_some() { Exit::Failure } else { Exit::Success })
}

/// Without a readable answer nothing is picked, and the function then stays as it is.
fn ask(problem: &Listing) -> Vec<usize> {
    let answer = || {
        terminal::output(None, &(serde_json::to_string(problem).ok()? + "\n")).ok()?;
        serde_json::from_str(&std::io::stdin().lines().next()?.ok()?).ok()
    };
    answer().unwrap_or_default()
}
