//! `tilesat verify`.

use std::path::PathBuf;

use super::options::FastMathOption;
use super::run::{DeclaredOps, InterpreterOptions};
use super::{Exit, terminal};
use crate::Error;
use crate::check::{self, Criteria, Side, Threads, Verdict};
use crate::files::Source;
use crate::interp::Launch;
use crate::ir::{REORDERED, SINGLE_THREADED};

/// Run two kernels on the same inputs, and show the first difference
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tilesat verify before.ttir after.ttir
  tilesat verify before.ttir after.ttir --launch before.launch.json --same-reads

Exit status: 0 the same, in at least one element; 1 different, or less safe on threads; 2 cannot verify, or bad input.")]
pub struct Args {
    /// The original; its unspecified elements match anything
    a: PathBuf,
    /// The kernel that should give the same results
    b: PathBuf,
    /// Run this launch instead of generated inputs
    #[arg(long, value_name = "L.launch.json")]
    launch: Option<PathBuf>,
    /// Also fail if B reads a byte of global memory that A does not
    #[arg(long)]
    same_reads: bool,
    /// Write the launch on which they differ here, and its buffers beside it
    #[arg(long, value_name = "L.launch.json")]
    save_launch: Option<PathBuf>,
    #[command(flatten)]
    fast_math: FastMathOption,
    #[command(flatten)]
    interpreter: InterpreterOptions,
    #[command(flatten)]
    declared: DeclaredOps,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let (a, b) = (Source::read(&args.a)?, Source::read(&args.b)?);
    let (reference, candidate) = (args.declared.parse(&a)?, args.declared.parse(&b)?);
    let launch = args.launch.as_deref().map(Launch::read).transpose()?;
    let criteria = Criteria {
        fast_math: args.fast_math.flags(),
        same_reads: args.same_reads,
        threads: Threads::AsMarked,
        settings: args.interpreter.settings(),
    };
    match check::verify(&reference, &candidate, launch.as_ref(), criteria) {
        Verdict::Same(evidence) => {
            for (side, gap) in &evidence.gaps {
                let Source { name, text } = if *side == Side::Reference { &a } else { &b };
                terminal::diagnose(gap.warning(name, text));
            }
            let freedoms = [
                (evidence.is_single_threaded, SINGLE_THREADED, "verify did not look for unordered pairs of accesses"),
                (evidence.is_reordered, REORDERED, "its reduces were allowed to combine their elements in any order"),
            ];
            for (_, attribute, consequence) in freedoms.into_iter().filter(|(is_claimed, ..)| *is_claimed) {
                terminal::diagnose(format_args!("{}: note: it is marked `{attribute}`, so {consequence}", b.name));
            }
            let plural = if evidence.launches == 1 { "" } else { "es" };
            terminal::print(format!(
                "same: {} elements agree on {} launch{plural}\n",
                evidence.elements, evidence.launches
            ))?;
            Ok(Exit::Success)
        }
        Verdict::Different(difference, failing) => {
            terminal::diagnose(b.error(difference));
            terminal::print(format!("different: on {failing}\n"))?;
            args.save_launch.iter().try_for_each(|path| failing.write(path))?;
            Ok(Exit::Failure)
        }
        Verdict::Unknown(Side::Reference, why) => Err(a.error(why)),
        Verdict::Unknown(Side::Candidate, why) => Err(b.error(why)),
    }
}
