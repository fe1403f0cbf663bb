//! `tilesat print`.

use std::path::PathBuf;

use super::{Exit, terminal};
use crate::Error;
use crate::files::{Source, print_parts};

/// Parse, verify and print a file, with no optimization
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tilesat print kernel.ttir\n  tilesat print --split-input-file tests.mlir -o clean.mlir"
)]
pub struct Args {
    /// MLIR text; `-` is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Write here instead of to standard output
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Treat the parts between `// -----` lines separately
    #[arg(long)]
    split_input_file: bool,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let modules = Source::read(&args.file)?.parse_parts(args.split_input_file)?;
    terminal::output(args.output.as_deref(), &print_parts(&modules))?;
    Ok(Exit::Success)
}
