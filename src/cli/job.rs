//! What `opt` and `batch` share: the options that say what to do to a file, and the reports.

use std::fs;
use std::path::{Path, PathBuf};

use clap::builder::{PathBufValueParser, TypedValueParser};

use super::options::OptimizerOptions;
use super::run::InterpreterOptions;
use crate::batch::report::{Report, ReportFile, Settings};
use crate::batch::{Depth, Gate, Job, Record, Summary};
use crate::check::{Criteria, Threads};
use crate::files::{Source, Use};
use crate::interp::Launch;
use crate::{Error, files};

#[derive(clap::Args)]
pub struct JobOptions {
    #[command(flatten)]
    optimizer: OptimizerOptions,
    /// Write a report: `.json`, `.md` or `.html`; repeatable
    #[arg(long = "report", value_name = "FILE", value_parser = PathBufValueParser::new().try_map(ReportFile::new))]
    reports: Vec<ReportFile>,
    /// Treat the parts between `// -----` lines separately
    #[arg(long)]
    split_input_file: bool,
    /// Check each result with the interpreter, on NAME.launch.json if it is beside the input
    #[arg(long)]
    pub verify: bool,
    #[command(flatten)]
    interpreter: InterpreterOptions,
}

impl JobOptions {
    pub fn load(&self) -> Result<Job, Error> {
        let depth = self.reports.iter().map(ReportFile::depth).max().unwrap_or_default();
        let optimizer = self.optimizer.load()?;
        let optimizer = if depth == Depth::Changes { optimizer.with_explanations() } else { optimizer };
        let (fast_math, settings) = (self.optimizer.fast_math.flags(), self.interpreter.settings());
        let threads = if optimizer.target().has_threads() { Threads::Many } else { Threads::One };
        let criteria = self.verify.then_some(Criteria { fast_math, same_reads: false, threads, settings });
        let follows_launch = self.optimizer.target.follows_launch(optimizer.target());
        Ok(Job { optimizer, split: self.split_input_file, depth, criteria, follows_launch })
    }

    /// Says why the rule `name` does not change `source`.
    pub fn why(&self, job: &Job, name: &str, source: &Source, path: &Path) -> Result<String, Error> {
        job.optimizer_for(path)?.why(&self.optimizer.rules.load()?, name, &source.parse_parts(job.split)?)
    }

    /// Refuses to let a report or a file that is `written` replace another, or anything that the run reads or makes.
    pub fn refuse_clashes(&self, written: &[Use], inputs: &[&Path], others: &[Use]) -> Result<(), Error> {
        let reports = self.reports.iter().map(|report| ("a report", report.path.as_path()));
        let written: Vec<_> = written.iter().copied().chain(reports).collect();
        let launches: Vec<PathBuf> = inputs.iter().map(|input| Launch::path_beside(input)).collect();
        let settings = self.optimizer.files();
        let spared = (inputs.iter().map(|&input| ("an input", input)))
            .chain(launches.iter().filter(|launch| launch.exists()).map(|launch| ("an input's launch", &**launch)))
            .chain(settings.iter().map(|file| ("a rule or target file", &**file)))
            .chain(others.iter().copied());
        files::refuse_clashes(&written, spared)
    }

    /// Makes the reports' folders, so that a long run does not end with nowhere to write.
    pub fn prepare_reports(&self) -> Result<(), Error> {
        let mut folders = self.reports.iter().filter_map(|report| report.path.parent());
        folders.try_for_each(|folder| fs::create_dir_all(folder).map_err(|cause| files::unwritable(folder, &cause)))
    }

    pub fn write_reports(
        &self,
        job: &Job,
        summary: &Summary,
        gate: Option<&Gate>,
        records: &[Record],
    ) -> Result<(), Error> {
        let OptimizerOptions { target: chosen, rules, fast_math } = &self.optimizer;
        let target = job.optimizer.target();
        let settings = &Settings {
            target: chosen.target.clone(),
            options: target.options().map(|(key, value)| (key.into(), value)).collect(),
            set: chosen.overrides.assignments.iter().map(|(key, value)| format!("{key}={value}")).collect(),
            default_rules: !rules.no_default_rules,
            rule_paths: rules.paths.iter().map(|path| path.to_string_lossy().into()).collect(),
            disabled: rules.disabled.clone(),
            fast_math: fast_math.flags().words(),
            split_input_file: self.split_input_file,
            verify: self.verify,
            lenient_memory: self.interpreter.settings().lenient_memory,
        };
        self.reports.iter().try_for_each(|file| Report { target, settings, summary, gate, records }.write(file))
    }
}
