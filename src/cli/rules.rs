//! `tilesat rules list` and `tilesat rules check`.

use std::path::PathBuf;

use super::options::add_rule_files;
use super::{Exit, terminal};
use crate::files::visible;
use crate::pattern::Rule;
use crate::{Error, RuleSet};

/// List rewrite rules, or prove them
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List rules, each with its file, its conditions and the comment above it
    List(Selection),
}

#[derive(clap::Args)]
struct Selection {
    /// Rule files, or folders of `.rules` files; the built-in rules if there are none
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Add the rules of a file or a folder to those; repeatable
    #[arg(long = "rules", value_name = "PATH")]
    added: Vec<PathBuf>,
    /// Leave out the built-in rules
    #[arg(long)]
    no_default_rules: bool,
    /// Take only the rules whose name contains this; repeatable
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
}

impl Selection {
    fn load(&self) -> Result<RuleSet, Error> {
        let is_builtin = self.paths.is_empty() && !self.no_default_rules;
        let mut rules = if is_builtin { RuleSet::builtin() } else { RuleSet::empty() };
        add_rule_files(&mut rules, &[&self.paths[..], &self.added].concat())?;
        match self.only.iter().find(|part| !rules.names().any(|name| name.contains(*part))) {
            Some(part) => Err(Error::new(format_args!("no rule's name contains `{}`", visible(part)))),
            None => Ok(rules),
        }
    }

    /// The chosen rules, each with the path of its file.
    fn among<'a>(&self, rules: &'a RuleSet) -> Vec<(&'a str, &'a Rule)> {
        let is_chosen = |rule: &Rule| self.only.is_empty() || self.only.iter().any(|part| rule.name.contains(part));
        rules.iter().map(|(path, rule)| (path, &**rule)).filter(|(_, rule)| is_chosen(rule)).collect()
    }
}

pub fn run(args: Args) -> Result<Exit, Error> {
    match args.action {
        Action::List(selection) => list(&selection.among(&selection.load()?)),
    }
}

/// Wide enough for the names, but not for one that is far longer than is usual.
fn column_width<'a>(cells: impl Iterator<Item = &'a str>) -> usize {
    cells.map(|cell| cell.chars().count()).max().unwrap_or(0).min(48)
}

fn list(rules: &[(&str, &Rule)]) -> Result<Exit, Error> {
    let places: Vec<String> = rules.iter().map(|(path, rule)| format!("{path}:{}", rule.position.line)).collect();
    let name_width = column_width(rules.iter().map(|(_, rule)| rule.name.as_str()));
    let place_width = column_width(places.iter().map(String::as_str));
    let mut text = String::new();
    for ((_, rule), place) in rules.iter().zip(&places) {
        let line = format!("{:name_width$}  {place:place_width$}  {}{}", rule.name, conditions(rule), rule.summary);
        text += &(visible(line.trim_end()) + "\n");
    }
    terminal::print(text).map(|()| Exit::Success)
}

/// The options that differ from the defaults, as the rule writes them.
fn conditions(rule: &Rule) -> String {
    let options = [
        (!rule.needs.is_empty()).then(|| format!(":needs {}", rule.needs.words().join(" "))),
        rule.refines.then(|| ":refines".to_owned()),
        (rule.phase > 1).then(|| format!(":phase {}", rule.phase)),
        (!rule.features.is_empty()).then(|| format!(":on {}", rule.features.join(" "))),
    ];
    let options: Vec<String> = options.into_iter().flatten().collect();
    if options.is_empty() { String::new() } else { format!("[{}] ", options.join(" ")) }
}
