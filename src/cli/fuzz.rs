//! `tilesat fuzz`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::options::{FastMathOption, Overrides, RuleOptions};
use super::{Exit, terminal};
use crate::check::{Failure, Fuzzer, Report, RuleCounts};
use crate::interp::Launch;
use crate::pattern::Rule;
use crate::{Error, FastMath, Optimizer, Target, files, mlir};

/// Optimize random kernels, compare results, and shrink a failure to a small file
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tilesat fuzz --target tx81 --cases 100000
  tilesat fuzz --rules mine.rules --seed 7 -o failures/
  tilesat fuzz --target ascend --command 'triton-adapter-opt --bubble-up-operation'")]
pub struct Args {
    /// A built-in target, or the path of a target file [default: each built-in target in turn]
    #[arg(short, long, value_name = "T")]
    target: Option<String>,
    #[command(flatten)]
    overrides: Overrides,
    /// Test another optimizer: a shell command that reads IR on standard input and writes IR
    #[arg(long, value_name = "CMD", requires = "target")]
    command: Option<String>,
    /// How many kernels to try on each target
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u64).range(1..))]
    cases: u64,
    /// The same seed gives the same kernels
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Start with this case, as to repeat a failure
    #[arg(long, value_name = "N", default_value_t = 0)]
    first_case: u64,
    /// The folder for a failing kernel, its launch, and what the optimizer made of it
    #[arg(short, long, value_name = "DIR", default_value = ".")]
    output: PathBuf,
    /// Write every kernel to that folder, and optimize none
    #[arg(long, requires = "target")]
    generate_only: bool,
    /// Beside each of those, write a launch on which all that it stores is defined, if one is found
    #[arg(long, requires = "generate_only")]
    launches: bool,
    /// How many kernels to try at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    rule_options: RuleOptions,
    #[command(flatten)]
    fast_math: FastMathOption,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let (rules, pool) = (args.rule_options.load()?, super::thread_pool(args.jobs, args.cases as usize)?);
    let names = args.target.as_deref().map_or_else(|| Target::builtin_names().collect(), |name| vec![name]);
    let mut totals: BTreeMap<String, RuleCounts> = BTreeMap::new();
    for name in names {
        let optimizer = Optimizer::new(args.overrides.load(name)?).with_rules(rules.clone());
        super::features::warn(Some(optimizer.target()), Some(&rules));
        let optimizer = optimizer.with_fast_math(args.fast_math.flags()).with_match_counts();
        let fuzzer = args.command.iter().fold(Fuzzer::new(&optimizer, args.seed), |own, other| own.with_command(other));
        let cases = args.first_case..args.first_case.saturating_add(args.cases);
        let path = |case| args.output.join(format!("fuzz-{}-{case}.mlir", args.seed));
        let make_folder = || fs::create_dir_all(&args.output).map_err(|cause| files::unwritable(&args.output, &cause));
        if args.generate_only {
            make_folder()?;
            for case in cases {
                let mut kernel = fuzzer.kernel(case);
                files::write(&path(case), mlir::print(&kernel.module))?;
                kernel.module = rules.declarations().inlined(&kernel.module).into_owned();
                let launch = args.launches.then(|| kernel.defined_launch(case)).flatten();
                launch.map_or(Ok(()), |launch| launch.write(&Launch::path_beside(&path(case))))?;
            }
            continue;
        }
        let (start, progress) = (Instant::now(), terminal::progress_bar(args.cases, "cases"));
        let report = pool.install(|| fuzzer.run(cases, |done| progress.set_position(done)));
        progress.finish_and_clear();
        let name = files::visible(optimizer.target().name());
        if let Some(failure) = &report.failure {
            terminal::print(format!(
                "{name}: case {} of seed {} failed: {}\n",
                failure.case, args.seed, failure.complaint
            ))?;
            make_folder()?;
            save(failure, &path(failure.case), &args)?;
            return Ok(Exit::Failure);
        }
        terminal::print(if args.command.is_some() {
            command_summary(&name, &report)?
        } else {
            summary(&name, &report)
        })?;
        for (name, counts) in report.rules {
            let total = totals.entry(name).or_default();
            (total.fired, total.checked) = (total.fired + counts.fired, total.checked + counts.checked);
        }
        terminal::diagnose(format_args!(
            "{name}: {:.0} cases a second",
            report.cases as f64 / start.elapsed().as_secs_f64()
        ));
    }
    for rule in rules.added().filter(|_| args.command.is_none() && !args.generate_only) {
        if let Some(why) = untested(rule, totals.get(&rule.name), args.fast_math.flags()) {
            terminal::diagnose(format_args!("warning: rule `{}` {why}", files::visible(&rule.name)));
        }
    }
    Ok(Exit::Success)
}

/// Why a run that passed says nothing of a rule. It has no `counts` if it was off on every target.
fn untested(rule: &Rule, counts: Option<&RuleCounts>, granted: FastMath) -> Option<String> {
    Some(match counts {
        None if !granted.contains(rule.needs) => {
            format!("never ran: it needs `--fast-math={}`", rule.needs.words().join(","))
        }
        None => format!("never ran: it is `:on {}`, which no target of this run is", rule.features.join(" ")),
        Some(RuleCounts { fired: 0, .. }) => "never ran: in no case did it match, with guards that held".into(),
        Some(RuleCounts { checked: 0, .. }) => "ran, but no output that was compared was made with it".into(),
        Some(_) => return None,
    })
}

/// It is an error if nothing was compared, so that a misspelt command does not pass.
fn command_summary(target: &str, report: &Report) -> Result<String, Error> {
    let Report { cases, changed, discarded, refused, first_refusal, .. } = report;
    if let Some((case, why)) = first_refusal {
        let why = files::visible(why);
        if refused + discarded == *cases {
            return Err(Error::new(format_args!("the command gave no output that could be compared: {why}")));
        }
        terminal::diagnose(format_args!("{target}: note: the first refusal was of case {case}: {why}"));
    }
    Ok(format!("{target}: no failure in {cases} cases; {changed} changed, {discarded} discarded, {refused} refused\n"))
}

fn summary(target: &str, report: &Report) -> String {
    let Report { cases, changed, discarded, rules, .. } = report;
    let width = rules.keys().map(|name| name.chars().count()).fold("rule".len(), usize::max);
    let mut text = format!("{:width$} {:>9} {:>9} {:>9}\n", "rule", "fired", "checked", "stopped");
    for (name, counts) in rules {
        _ = writeln!(text, "{name:width$} {:>9} {:>9} {:>9}", counts.fired, counts.checked, counts.stopped);
    }
    let fired = rules.values().filter(|counts| counts.fired > 0).count();
    _ = writeln!(
        text,
        "{target}: no failure in {cases} cases; {changed} changed, {discarded} discarded; {fired} of {} rules fired",
        rules.len()
    );
    text
}

/// Writes the files of a failure, and says what they show.
fn save(failure: &Failure, input: &Path, args: &Args) -> Result<(), Error> {
    let (violation, output) = (&failure.violation, &*input.with_extension("optimized.mlir"));
    let mut text = format!("  shrunk kernel: {}\n", files::display(input));
    files::write(input, &violation.input)?;
    let (blamed, blamed_text) = violation.output.as_ref().map_or((input, &violation.input), |text| (output, text));
    if let Some(optimized) = &violation.output {
        files::write(output, optimized)?;
        let how = if failure.has_random_choices { " (chosen at random among the equal programs)" } else { "" };
        _ = writeln!(text, "  optimized:     {}{how}", files::display(output));
    }
    if !failure.culprits.is_empty() {
        _ = writeln!(text, "  needs rules:   {}", failure.culprits.join(", "));
    }
    if let Some(launch) = &violation.launch {
        let path = Launch::path_beside(input);
        launch.write(&path)?;
        let [input, output, path] = [input, output, &path].map(files::display);
        let (fast_math, rule_files) = (args.fast_math.flags(), &args.rule_options.paths);
        let mut flags = String::from(if args.command.is_none() { " --same-reads" } else { "" });
        flags.extend((!fast_math.is_empty()).then(|| format!(" --fast-math={}", fast_math.words().join(","))));
        let declares = args.rule_options.load()?.declared_ops().next().is_some();
        flags.extend(rule_files.iter().filter(|_| declares).map(|path| format!(" --rules {}", files::display(path))));
        _ = writeln!(text, "  see it with:   tilesat verify {input} {output} --launch {path}{flags}");
    }
    terminal::print(text)?;
    terminal::diagnose(violation.detail.error(&files::display(blamed), blamed_text));
    Ok(())
}
