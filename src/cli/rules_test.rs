//! `tilesat rules test`: IR files that say how they are to be optimized, and what must come of that.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Parser;
use rayon::prelude::*;

use super::options::OptimizerOptions;
use super::run::InterpreterOptions;
use super::{Exit, terminal};
use crate::Error;
use crate::batch::{self, Depth, Destination, Input, Job};
use crate::check::{Criteria, Threads};
use crate::diagnostic::{Diagnostic, suggestion};
use crate::files::{Source, visible};
use crate::ir::Position;
use crate::mlir::SEPARATOR;

const WORDS: [&str; 6] = ["RUN", "CHECK", "CHECK-NOT", "CHECK-COUNT-1", "USES", "REPORT"];

/// Run IR files that have `// RUN:`, `// CHECK:` and `// USES:` lines
///
/// Each part of a file between `// -----` lines is optimized once for each of its `// RUN: OPTIONS` lines. The output
/// must give the input's results in the interpreter, read no other memory, and meet the lines that follow the `RUN`.
#[derive(clap::Args)]
#[command(after_help = "Lines:
  // RUN: OPTIONS         options of `tilesat opt`, such as `--target tx81`; paths count from the test's folder
  // CHECK: TEXT          the output has TEXT, after the text of the CHECK before it
  // CHECK-NOT: TEXT      it has TEXT nowhere
  // CHECK-COUNT-N: TEXT  it has TEXT exactly N times
  // USES: RULE...        it was made with these rules
  // REPORT: KEY VALUE    its JSON report has this value: `status \"unchanged\"`, `legal_after true`

Example:
  tilesat rules test tests/ --rules mine.rules")]
pub struct Args {
    /// Files, and folders to search; `-` is standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Add the rules of a file, or of each `.rules` file under a folder, to every run; repeatable
    #[arg(long = "rules", value_name = "PATH")]
    rules: Vec<PathBuf>,
    /// How many files to work on at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

/// What may follow `RUN:`.
#[derive(Parser)]
#[command(name = "// RUN:", no_binary_name = true, disable_help_flag = true)]
struct Run {
    #[command(flatten)]
    optimizer: OptimizerOptions,
    #[command(flatten)]
    interpreter: InterpreterOptions,
}

/// A comment such as `// CHECK: tt.load`.
struct Directive<'a> {
    position: Position,
    word: &'a str,
    text: &'a str,
}

/// The output of one `RUN`.
struct Output {
    text: String,
    report: serde_json::Value,
    /// Where the last `CHECK` ended.
    checked: usize,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    // A mistake in these would fail every test alike, and is bad input.
    super::options::add_rule_files(&mut crate::RuleSet::builtin(), &args.rules)?;
    let inputs = match &args.paths[..] {
        [path] if path == "-" => vec![Input { path: path.clone(), relative: path.clone(), unreadable: None }],
        paths => batch::find_inputs(paths, &Destination::Nowhere)?,
    };
    let test_file = |input: &Input| match input.read() {
        Ok(source) => parts(&source).map(|part| test(&part, &input.path, &args.rules)).collect(),
        Err(error) => vec![Err(error.to_string())],
    };
    let pool = super::thread_pool(args.jobs, inputs.len())?;
    let outcomes: Vec<_> = pool.install(|| inputs.par_iter().with_max_len(1).flat_map_iter(test_file).collect());
    let failures: Vec<&String> = outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).collect();
    failures.iter().for_each(terminal::diagnose);
    terminal::print(format!("{} passed, {} failed\n", outcomes.len() - failures.len(), failures.len()))?;
    Ok(if failures.is_empty() { Exit::Success } else { Exit::Failure })
}

/// Each part has blank lines in the place of those before it, so that messages give the lines of the file.
fn parts(source: &Source) -> impl Iterator<Item = Source> {
    let lines: Vec<(usize, &str)> = source.text.split_inclusive('\n').enumerate().collect();
    let parts = lines.split(|(_, line)| line.trim() == SEPARATOR).map(|part| {
        let padding = "\n".repeat(part.first().map_or(0, |&(before, _)| before));
        part.iter().fold(padding, |text, (_, line)| text + line)
    });
    let mut parts: Vec<String> = parts.filter(|text| !text.trim().is_empty()).collect();
    parts.resize(parts.len().max(1), String::new());
    parts.into_iter().map(|text| Source { name: source.name.clone(), text })
}

/// The comments that start with one of [`WORDS`], or with a slip for one. `// TODO:` is only a comment.
fn directives(text: &str) -> impl Iterator<Item = Directive<'_>> {
    text.lines().zip(1..).filter_map(|(whole, line)| {
        let comment = whole.trim_start().strip_prefix("//")?.trim_start();
        let (word, text) = comment.split_once(':')?;
        let is_capitals = word.chars().all(|letter| matches!(letter, 'A'..='Z' | '0'..='9' | '-'));
        let is_ours = word.starts_with("CHECK") || !suggestion(word, WORDS).is_empty();
        let column = (whole.chars().count() - comment.chars().count() + 1) as u32;
        (is_capitals && is_ours).then(|| Directive { position: Position { line, column }, word, text: text.trim() })
    })
}

/// An error is the text that says why the part fails.
fn test(part: &Source, path: &Path, rules: &[PathBuf]) -> Result<(), String> {
    let mut output: Option<Output> = None;
    for Directive { position, word, text } in directives(&part.text) {
        let fail = |cause: &str| part.error(Diagnostic::new(position, visible(cause))).to_string();
        if word == "RUN" {
            let failed = |why| format!("{}\n{why}", fail("this run fails"));
            output = Some(optimize(part, path, text, rules).map_err(failed)?);
            continue;
        }
        let output = output.as_mut().ok_or_else(|| fail(&format!("`{word}` stands before any `RUN`")))?;
        if let Err(cause) = output.check(word, text) {
            return Err(format!("{}\nnote: the output is\n{}", fail(&cause), output.text));
        }
    }
    let line = part.text.lines().position(|line| !line.trim().is_empty()).map_or(0, |before| before as u32 + 1);
    let unrun = Diagnostic::new(Position { line, column: 1 }, "this test has no `// RUN:` line");
    output.map(drop).ok_or_else(|| part.error(unrun).to_string())
}

fn optimize(part: &Source, path: &Path, options: &str, rules: &[PathBuf]) -> Result<Output, String> {
    let words = shlex::split(options).ok_or("error: a quote is never closed")?;
    let mut run = Run::try_parse_from(words).map_err(|error| error.render().to_string())?;
    run.optimizer.look_in(path.parent().unwrap_or(Path::new("")));
    let is_named = |given: &PathBuf| {
        let own = &run.optimizer.rules.paths;
        own.iter().any(|own| own.canonicalize().is_ok_and(|own| given.canonicalize().is_ok_and(|given| own == given)))
    };
    let added: Vec<PathBuf> = rules.iter().filter(|given| !is_named(given)).cloned().collect();
    run.optimizer.rules.paths.splice(0..0, added);

    let optimizer = run.optimizer.load().map_err(|error| error.to_string())?;
    let (fast_math, settings) = (run.optimizer.fast_math.flags(), run.interpreter.settings());
    let threads = if optimizer.target().has_threads() { Threads::Many } else { Threads::One };
    let criteria = Some(Criteria { fast_math, same_reads: true, threads, settings });
    let follows_launch = run.optimizer.target.follows_launch(optimizer.target());
    let job = Job { follows_launch, optimizer, split: false, depth: Depth::Figures, criteria };
    let optimized = job.optimize(part, path, part.name.clone()).map_err(|error| error.to_string())?;
    let report = serde_json::to_value(&optimized.record).map_err(|error| error.to_string())?;
    let doubt = optimized.record.error.or(optimized.record.unverified);
    doubt.map_or(Ok(Output { text: optimized.text, report, checked: 0 }), Err)
}

impl Output {
    fn check(&mut self, word: &str, text: &str) -> Result<(), String> {
        let count = self.text.matches(text).count();
        let require = |holds: bool, otherwise: String| holds.then_some(()).ok_or(otherwise);
        match (word, word.strip_prefix("CHECK-COUNT-").and_then(|wanted| wanted.parse::<usize>().ok())) {
            _ if text.is_empty() => Err(format!("`{word}` needs something after its colon")),
            ("CHECK", _) => {
                let place = if count == 0 { "" } else { " after the text of the `CHECK` before" };
                let at = self.text[self.checked..].find(text).ok_or(format!("the output has no `{text}`{place}"))?;
                self.checked += at + text.len();
                Ok(())
            }
            ("CHECK-NOT", _) => require(count == 0, format!("the output has `{text}`")),
            (_, Some(wanted)) => require(count == wanted, format!("the output has `{text}` {count} time(s)")),
            ("USES", _) => text.split([' ', '\t', ',']).filter(|rule| !rule.is_empty()).try_for_each(|rule| {
                let why = format!("the output was not made with `{rule}`; `tilesat opt --why {rule}` says why");
                require(self.report["rules"].get(rule).is_some(), why)
            }),
            ("REPORT", _) => {
                let (key, value) = text.split_once([' ', '\t']).ok_or("expected `REPORT: KEY VALUE`")?;
                let wanted: serde_json::Value =
                    serde_json::from_str(value).map_err(|_| format!("`{}` is no JSON value", value.trim()))?;
                let found = self.report.get(key).ok_or(format!("a report has no key `{key}`"))?;
                require(*found == wanted, format!("the report's `{key}` is {found}"))
            }
            _ => Err(format!("unknown expectation `{word}`{}", suggestion(word, WORDS))),
        }
    }
}
