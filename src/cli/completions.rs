//! `tilesat completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, Exit, terminal};
use crate::Error;

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tilesat completions bash > ~/.local/share/bash-completion/completions/tilesat
  tilesat completions fish > ~/.config/fish/completions/tilesat.fish")]
pub struct Args {
    shell: Shell,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "tilesat", &mut script);
    terminal::print(script)?;
    Ok(Exit::Success)
}
