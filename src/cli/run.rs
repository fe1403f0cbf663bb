//! `tilesat run`.

use std::path::PathBuf;

use super::options::add_rule_files;
use super::{Exit, terminal};
use crate::check::first_race;
use crate::files::{self, Source};
use crate::interp::{self, Launch, Settings};
use crate::ir::Module;
use crate::{Error, RuleSet};

/// Interpret one launch of a kernel, and write its buffers as they end up
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tilesat run add.ttir --launch add.launch.json -o result.safetensors")]
pub struct Args {
    /// MLIR text; `-` is standard input
    file: PathBuf,
    /// The grid, arguments and buffers, whose contents are in the `.safetensors` file beside it
    #[arg(long, value_name = "L.launch.json")]
    launch: PathBuf,
    /// Write every buffer here, under its own name
    #[arg(short, long, value_name = "OUT.safetensors")]
    output: PathBuf,
    /// Say how many elements arithmetic, comparisons and `tt.addptr` made, on standard error
    #[arg(long)]
    work: bool,
    /// Warn of two accesses that would race if the lanes of a tile ran on different threads
    #[arg(long)]
    races: bool,
    #[command(flatten)]
    interpreter: InterpreterOptions,
    #[command(flatten)]
    declared: DeclaredOps,
}

#[derive(clap::Args)]
pub struct InterpreterOptions {
    /// Let a read outside a buffer give 0, and drop a write there
    #[arg(long)]
    lenient_memory: bool,
    /// Give up after so many steps; a step is about one element of one op
    #[arg(long, value_name = "N", default_value_t = Settings::DEFAULT_STEPS)]
    max_steps: u64,
}

#[derive(clap::Args)]
pub struct DeclaredOps {
    /// Know the ops that a rule file declares, or the `.rules` files under a folder; repeatable
    #[arg(long, value_name = "PATH")]
    rules: Vec<PathBuf>,
}

impl DeclaredOps {
    /// Reads a kernel, with each declared op replaced by what it equals.
    pub fn parse(&self, source: &Source) -> Result<Module, Error> {
        let mut rules = RuleSet::empty();
        add_rule_files(&mut rules, &self.rules)?;
        Ok(rules.declarations().inlined(&source.parse()?).into_owned())
    }
}

impl InterpreterOptions {
    pub fn settings(&self) -> Settings {
        Settings { lenient_memory: self.lenient_memory, max_steps: self.max_steps, ..Settings::default() }
    }
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let source = Source::read(&args.file)?;
    let (module, launch) = (args.declared.parse(&source)?, Launch::read(&args.launch)?);
    if let Some(buffer) = launch.buffers.iter().find(|buffer| buffer.is_sparse()) {
        let cause = format!("buffer `{}` is sparse, so it cannot be written out", files::visible(&buffer.name));
        return Err(Error::in_file(files::display(&args.launch), cause));
    }
    let settings = Settings { tracks_threads: args.races, ..args.interpreter.settings() };
    let run = interp::run(&module, &launch, settings).map_err(|halt| source.error(halt.diagnostic))?;
    for doubt in run.hazard.iter().chain(&first_race(&launch, &run)) {
        terminal::diagnose(doubt.warning(&source.name, &source.text));
    }
    if args.work {
        terminal::diagnose(format_args!("work: {}", run.work));
    }
    let buffers = launch.buffers.iter().zip(&run.buffers);
    for (buffer, after) in buffers.clone().filter(|(_, after)| after.unspecified_bytes() > 0) {
        let (name, bytes) = (files::visible(&buffer.name), after.unspecified_bytes());
        terminal::diagnose(format_args!(
            "{}: warning: {bytes} byte(s) of buffer `{name}` are unspecified",
            source.name
        ));
    }
    let contents = interp::safetensors(buffers.map(|(buffer, after)| (buffer, &after.bytes[..])))?;
    if args.output == *"-" {
        terminal::print(contents)?
    } else {
        files::write(&args.output, contents)?
    }
    Ok(Exit::Success)
}
