//! `tilesat targets`.

use super::options::Overrides;
use super::table::Table;
use super::{Exit, terminal};
use crate::target::{Command, Lacking, Quirk};
use crate::{Error, Target};

/// List the built-in targets, show one's costs and primitives, or fit its numbers to timings
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tilesat targets list
  tilesat targets show tx81
  tilesat targets show tx81 --quirk mask-splat > try-me.ttir
  tilesat targets show tx81 --toml > my-chip.toml
  tilesat targets fit timings.csv --target my-chip.toml -o measured.toml")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the built-in targets
    List,
    /// Show a target's options, numbers, quirks and primitives
    Show {
        /// A built-in target, or the path of a target file
        #[arg(value_name = "T")]
        target: String,
        #[command(flatten)]
        overrides: Overrides,
        /// Print a built-in target's file, as a start for one of your own
        #[arg(long, conflicts_with = "assignments")]
        toml: bool,
        /// Print a small kernel that shows whether a compiler has this quirk
        #[arg(long, value_name = "NAME", conflicts_with = "toml")]
        quirk: Option<String>,
    },
    Fit(super::fit::Args),
}

pub fn run(args: Args) -> Result<Exit, Error> {
    terminal::print(match args.action {
        Action::Fit(args) => return super::fit::run(args),
        Action::List => list()?,
        Action::Show { target, overrides, quirk: Some(name), .. } => kernel(&overrides.load(&target)?, &name)?,
        Action::Show { target, overrides, toml: false, .. } => show(&overrides.load_alone(&target)?),
        Action::Show { target, .. } => file_of(&target)?.into(),
    })?;
    Ok(Exit::Success)
}

fn file_of(name: &str) -> Result<&'static str, Error> {
    let names = Target::builtin_names().collect::<Vec<_>>().join(", ");
    Target::builtin_text(name).ok_or_else(|| Error::new(format_args!("`--toml` takes a built-in target: {names}")))
}

fn kernel(target: &Target, name: &str) -> Result<String, Error> {
    let quirk = Quirk::find(name, target.machine_kind()).map_err(Error::new)?;
    let verdict = if quirk.is_hazard() { "miscompiles" } else { "refuses" };
    Ok(format!(
        "// A compiler with the quirk `{name}` {verdict} this kernel:\n// {}.\n{}",
        quirk.effect(),
        quirk.kernel()
    ))
}

fn list() -> Result<String, Error> {
    let mut table = Table::default();
    for name in Target::builtin_names() {
        let target = Target::builtin(name)?;
        table.row([name, target.machine_kind(), target.description()]);
    }
    Ok(table.to_string())
}

fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let mut table = Table::default();
    table.row(header);
    let count = rows.into_iter().map(|row| table.row(row.each_ref().map(String::as_str))).count();
    if count == 0 { String::new() } else { format!("\n{table}") }
}

fn command_rows((ops, command): (&str, &Command)) -> Vec<[String; 3]> {
    match command {
        Command::ForAll(name) => vec![[ops.into(), "up to 32 bits".into(), name.clone()]],
        Command::ByType(names) => names.iter().map(|(elem, name)| [ops.into(), elem.clone(), name.clone()]).collect(),
    }
}

fn lack_rows(Lacking { ops, vector, scalar }: Lacking) -> Vec<[String; 2]> {
    let forms =
        if vector == scalar { vec![("", vector)] } else { vec![(" on tensors", vector), (" on scalars", scalar)] };
    forms.into_iter().filter_map(|(form, why)| Some([format!("{ops}{form}"), why?.into()])).collect()
}

fn show(target: &Target) -> String {
    let mut head = Table::default();
    head.row(["target", target.name()]);
    head.row(["description", target.description()]);
    head.row(["machine", target.machine_kind()]);
    head.row(["features", &target.features().join(", ")]);
    let options = target.options().map(|(key, value)| [key.into(), value.to_string()]);
    let numbers =
        target.numbers().map(|(key, it)| [key.into(), it.value.to_string(), it.basis.clone(), it.note.clone()]);
    let fused = target
        .fused()
        .map(|(command, pattern)| [command.into(), pattern.split_whitespace().collect::<Vec<_>>().join(" ")]);
    let quirk = |it: Quirk| [it.name(), if it.is_hazard() { "hazard" } else { "refusal" }, it.effect()].map(Into::into);
    let absent = Quirk::of_machine(target.machine_kind()).filter(|&it| !target.quirks().has(it));
    let primitives = target.primitives().iter().map(|it| [it.name.clone(), it.status.word().into(), it.limits.clone()]);
    [
        head.to_string(),
        table(["option", "value"], options),
        table(["number", "value", "basis", "note"], numbers),
        table(["op", "element type", "command"], target.commands().flat_map(command_rows)),
        table(["fused command", "pattern"], fused),
        table(["quirk", "kind", "effect"], target.quirks().iter().map(quirk)),
        table(["quirk that is off", "kind", "effect"], absent.map(quirk)),
        table(["lacks", "why"], target.lacking().flat_map(lack_rows)),
        table(["primitive", "status", "known limits"], primitives),
    ]
    .concat()
}
