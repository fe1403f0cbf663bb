//! `tilesat rules`.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use super::options::add_rule_files;
use super::{Exit, STACK_BYTES, terminal};
use crate::check::{Finding, Status, check_rule};
use crate::files::visible;
use crate::pattern::{Declaration, Rule};
use crate::rules::Native;
use crate::{Error, RuleSet};

/// List rewrite rules, prove them, or test them on IR files
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List rules, each with its file, its conditions and the comment above it
    List(Selection),
    /// Prove rules with Z3, or refute them with a counterexample
    ///
    /// Each rule is `proved` for all values of its instances, `tested` on random ones where the solver cannot decide
    /// or is not installed, `refuted`, or `unchecked` if it never applies. Only a refuted rule makes the exit status 1.
    #[command(
        after_help = "Examples:\n  tilesat rules check mine.rules\n  tilesat rules check --only slice- --effort 4"
    )]
    Check {
        #[command(flatten)]
        selection: Selection,
        /// Multiply the work that Z3 may spend on one question; with 0, rules are only tested
        #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(..=500))]
        effort: u32,
        /// Check so many rules at once; the default is one for each core
        #[arg(short, long, value_name = "N")]
        jobs: Option<NonZero<usize>>,
    },
    Test(super::rules_test::Args),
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
    fn is_builtin(&self) -> bool {
        self.paths.is_empty() && !self.no_default_rules
    }

    fn load(&self) -> Result<RuleSet, Error> {
        let mut rules = if self.is_builtin() { RuleSet::builtin() } else { RuleSet::empty() };
        add_rule_files(&mut rules, &[&self.paths[..], &self.added].concat())?;
        super::features::warn(None, Some(&rules));
        let names = || rules.names().chain(rules.natives().iter().map(|native| native.name()));
        match self.only.iter().find(|part| !names().any(|name| name.contains(*part))) {
            Some(part) => Err(Error::new(format_args!("no rule's name contains `{}`", visible(part)))),
            None => Ok(rules),
        }
    }

    /// The chosen rules, each with the path of its file.
    fn among<'a>(&self, rules: &'a RuleSet) -> Vec<(&'a str, &'a Rule)> {
        rules.iter().map(|(path, rule)| (path, &**rule)).filter(|(_, rule)| self.has(&rule.name)).collect()
    }

    fn has(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|part| name.contains(part))
    }
}

pub fn run(args: Args) -> Result<Exit, Error> {
    match args.action {
        Action::Test(args) => super::rules_test::run(args),
        Action::List(selection) => {
            let rules = selection.load()?;
            let natives =
                rules.natives().iter().copied().filter(|native| selection.is_builtin() && selection.has(native.name()));
            let ops: Vec<_> = rules.declared_ops().filter(|(_, op)| selection.has(&op.name)).collect();
            list(&selection.among(&rules), &natives.collect::<Vec<_>>(), &ops)
        }
        Action::Check { selection, effort, jobs } => check(&selection.among(&selection.load()?), effort, jobs),
    }
}

/// Wide enough for the names, but not for one that is far longer than is usual.
fn column_width<'a>(cells: impl Iterator<Item = &'a str>) -> usize {
    cells.map(|cell| cell.chars().count()).max().unwrap_or(0).min(48)
}

fn list(rules: &[(&str, &Rule)], natives: &[Native], ops: &[(&str, &Declaration)]) -> Result<Exit, Error> {
    let places: Vec<String> = rules.iter().map(|(path, rule)| format!("{path}:{}", rule.position.line)).collect();
    let name_width = column_width(rules.iter().map(|(_, rule)| rule.name.as_str()));
    let place_width = column_width(places.iter().map(String::as_str));
    let mut text = String::new();
    for ((_, rule), place) in rules.iter().zip(&places) {
        let line = format!("{:name_width$}  {place:place_width$}  {}{}", rule.name, conditions(rule), rule.summary);
        text += &(visible(line.trim_end()) + "\n");
    }
    for native in natives {
        text += &format!("{:name_width$}  {:place_width$}  {}\n", native.name(), "built in", native.summary());
    }
    for (path, op) in ops {
        let place = format!("{path}:{}", op.position.line);
        let line = format!("{:name_width$}  {place:place_width$}  [declared op] {}", op.name, op.summary);
        text += &(visible(line.trim_end()) + "\n");
    }
    terminal::print(text).map(|()| Exit::Success)
}

/// The options that differ from the defaults, as the rule writes them.
fn conditions(rule: &Rule) -> String {
    let options = [
        (!rule.needs.is_empty()).then(|| format!(":needs {}", rule.needs.words().join(" "))),
        rule.is_last.then(|| ":last".to_owned()),
        rule.subsumes.then(|| ":subsumes".to_owned()),
        rule.refines.then(|| if rule.any_order { ":any-order" } else { ":refines" }.to_owned()),
        (rule.phase > 1).then(|| format!(":phase {}", rule.phase)),
        (!rule.features.is_empty()).then(|| format!(":on {}", rule.features.join(" "))),
    ];
    let options: Vec<String> = options.into_iter().flatten().collect();
    if options.is_empty() { String::new() } else { format!("[{}] ", options.join(" ")) }
}

/// Prints each finding as soon as those before it are known.
fn check(rules: &[(&str, &Rule)], effort: u32, jobs: Option<NonZero<usize>>) -> Result<Exit, Error> {
    let width = column_width(rules.iter().map(|(_, rule)| rule.name.as_str()));
    let jobs = jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get);
    let (next, mut statuses) = (&AtomicUsize::new(0), Vec::new());
    thread::scope(|scope| {
        let (sender, findings) = mpsc::channel();
        for sender in std::iter::repeat_n(sender, jobs.min(rules.len())) {
            let work = move || {
                let mut taken = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                    .take_while(|&index| index < rules.len());
                taken.try_for_each(|index| sender.send((index, check_rule(rules[index].1, effort))))
            };
            let spawned = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
            spawned.map_err(|cause| Error::new(format_args!("cannot start a thread: {cause}")))?;
        }
        let mut waiting = BTreeMap::new();
        for (index, finding) in findings {
            waiting.insert(index, finding);
            while let Some(finding) = waiting.remove(&statuses.len()) {
                terminal::print(report(rules[statuses.len()], &finding, width))?;
                statuses.push(finding.status);
            }
        }
        Ok::<(), Error>(())
    })?;
    let count = |wanted: Status| statuses.iter().filter(|&&status| status == wanted).count();
    let counts = Status::ALL.into_iter().filter(|&status| count(status) > 0);
    let counts: Vec<String> = counts.map(|status| format!("{} {}", count(status), status.word())).collect();
    terminal::diagnose(if rules.is_empty() { "warning: there is no rule to check".into() } else { counts.join(", ") });
    Ok(if count(Status::Refuted) == 0 { Exit::Success } else { Exit::Failure })
}

fn report((path, rule): (&str, &Rule), finding: &Finding, width: usize) -> String {
    let place = || format!("{path}:{}:{}", rule.position.line, rule.position.column);
    let detail = if finding.status == Status::Refuted { place() } else { finding.detail.clone() };
    let headline = format!("{:width$}  {:7}  {detail}", rule.name, finding.status.word());
    let lines = std::iter::once(headline).chain(finding.counterexample.iter().map(|line| format!("    {line}")));
    lines.map(|line| visible(&line) + "\n").collect()
}
