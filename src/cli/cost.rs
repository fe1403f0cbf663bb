//! `tilesat cost`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;

use super::options::TargetOptions;
use super::table::Table;
use super::{Exit, terminal};
use crate::batch::{self, Destination, Input};
use crate::files::{Source, visible};
use crate::target::{Accesses, Cost, Finding, Line};
use crate::{Error, Target};

/// Show a kernel's modelled cost, and what the target cannot compile
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tilesat cost kernel.ttir --target tx81 --listing
  tilesat cost kernel.ttgir --target sunrise --set trip_count=64 --json
  tilesat cost kernels/ --target tx81

The exit status is 0 for a kernel that is not legal too.")]
pub struct Args {
    /// MLIR text, or several files and folders to search; `-` is standard input
    #[arg(value_name = "PATH", default_value = "-")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    target: TargetOptions,
    /// Print one JSON object instead
    #[arg(long)]
    json: bool,
    /// Show each op's instructions and cycles
    #[arg(long)]
    listing: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    schema: u32,
    target: &'a str,
    cost: u64,
    legal: bool,
    local_bytes: u64,
    accesses: Accesses,
    instructions: &'a BTreeMap<String, u64>,
    illegal: Vec<Remark>,
    hazards: Vec<Remark>,
    remote_hazards: Vec<Remark>,
    #[serde(skip_serializing_if = "Option::is_none")]
    listing: Option<Vec<Entry<'a>>>,
}

#[derive(Serialize)]
struct Remark {
    line: u32,
    op: String,
    reason: &'static str,
    quirk: Option<&'static str>,
}

#[derive(Serialize)]
struct Entry<'a> {
    line: u32,
    op: &'a str,
    role: &'a str,
    cycles: f64,
    executions: f64,
    instructions: BTreeMap<&'a str, u64>,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let target = args.target.load()?;
    let (source, path) = match &args.paths[..] {
        [file] if !file.is_dir() => (Source::read(file)?, file),
        _ => return run_on_folders(&args, &target),
    };
    let cost = itemize(&args, &target, &source, path)?;
    for (findings, verdict) in [(&cost.problems, "does not compile"), (&cost.warnings, "hazard")] {
        for finding in findings {
            let mut diagnostic = finding.diagnostic();
            let why = target.why_lacking(finding).map_or_else(String::new, |why| format!(" ({})", visible(why)));
            let quirk = finding.quirk.map_or_else(String::new, |name| format!(" (quirk `{name}`)"));
            diagnostic.message = format!("{verdict}: {}{why}{quirk}", diagnostic.message);
            terminal::diagnose(diagnostic.warning(&source.name, &source.text));
        }
    }
    terminal::print(match (args.json, args.listing) {
        (true, listed) => terminal::json(&report(target.name(), &cost, listed))?,
        (false, true) => listing(&cost) + "\n" + &summary(target.name(), &cost),
        (false, false) => summary(target.name(), &cost),
    })?;
    Ok(Exit::Success)
}

fn itemize(args: &Args, target: &Target, source: &Source, path: &Path) -> Result<Cost, Error> {
    let mut target = Cow::Borrowed(target);
    if let Some(warps) = args.target.warps_for(&target, path) {
        target.to_mut().set("num_warps", &warps.to_string())?;
    }
    Ok(target.itemize_module(&source.parse()?))
}

/// A row for each file, the dearest first. A file that cannot be read stops no other.
fn run_on_folders(args: &Args, target: &Target) -> Result<Exit, Error> {
    #[derive(Serialize)]
    struct Kernel<'a> {
        path: &'a str,
        #[serde(flatten)]
        report: Option<Report<'a>>,
        error: Option<String>,
    }
    #[derive(Serialize)]
    struct Folder<'a> {
        schema: u32,
        target: &'a str,
        kernels: Vec<Kernel<'a>>,
    }

    let inputs = batch::find_inputs(&args.paths, &Destination::Nowhere)?;
    let price = |input: &Input| {
        let mut cost = itemize(args, target, &input.read()?, &input.path)?;
        cost.listing.retain(|_| args.listing);
        Ok::<_, Error>(cost)
    };
    let pool = super::thread_pool(None, inputs.len())?;
    let costs: Vec<_> = pool.install(|| inputs.par_iter().map(|input| (input.name(), price(input))).collect());
    let errors: Vec<_> = costs.iter().filter_map(|(_, cost)| cost.as_ref().err()).collect();
    errors.iter().for_each(terminal::diagnose);

    let mut priced: Vec<_> = costs.iter().filter_map(|(path, cost)| Some((path, cost.as_ref().ok()?))).collect();
    priced.sort_by_key(|(_, cost)| std::cmp::Reverse(cost.cycles));
    terminal::print(if args.json {
        let kernels = costs.iter().map(|(path, cost)| Kernel {
            path,
            report: cost.as_ref().ok().map(|cost| report(target.name(), cost, args.listing)),
            error: cost.as_ref().err().map(Error::to_string),
        });
        terminal::json(&Folder { schema: 1, target: target.name(), kernels: kernels.collect() })?
    } else {
        let listed = priced.iter().filter(|_| args.listing);
        let listings: String = listed.map(|(path, cost)| format!("{}\n{}\n", visible(path), listing(cost))).collect();
        let mut table = Table::right_aligned(4);
        table.row(["modelled cycles", "local bytes", "illegal", "hazards", "file"]);
        for (path, cost) in priced {
            let figures = [cost.cycles, cost.local_bytes, cost.problems.len() as u64, cost.warnings.len() as u64];
            let [cycles, bytes, illegal, hazards] = figures.map(|figure| figure.to_string());
            table.row([&cycles, &bytes, &illegal, &hazards, path]);
        }
        listings + &table.to_string()
    })?;
    Ok(if errors.is_empty() { Exit::Success } else { Exit::Failure })
}

fn report<'a>(target: &'a str, cost: &'a Cost, is_listed: bool) -> Report<'a> {
    let remark = |found: &Finding| Remark {
        line: found.position.line,
        op: found.name.clone(),
        reason: found.reason,
        quirk: found.quirk,
    };
    Report {
        schema: 1,
        target,
        cost: cost.cycles,
        legal: cost.legal,
        local_bytes: cost.local_bytes,
        accesses: cost.accesses,
        instructions: &cost.instructions,
        illegal: cost.problems.iter().map(remark).collect(),
        hazards: cost.warnings.iter().map(remark).collect(),
        remote_hazards: cost.remote.iter().filter(|found| found.quirk.is_some()).map(remark).collect(),
        listing: is_listed.then(|| cost.listing.iter().map(entry).collect()),
    }
}

fn entry(line: &Line) -> Entry<'_> {
    Entry {
        line: line.position.line,
        op: &line.op,
        role: line.role.as_deref().unwrap_or("data"),
        cycles: line.cycles,
        executions: line.executions,
        instructions: line.instructions.iter().map(|(name, count)| (name.as_str(), *count)).collect(),
    }
}

fn counted<'a>(instructions: impl Iterator<Item = (&'a String, &'a u64)>) -> String {
    let one = |(name, &count): (&String, &u64)| if count == 1 { name.clone() } else { format!("{name} x{count}") };
    instructions.map(one).collect::<Vec<_>>().join(", ")
}

fn summary(target: &str, cost: &Cost) -> String {
    let Accesses { structured, unstructured } = cost.accesses;
    let mut table = Table::default();
    table.row(["target", target]);
    table.row(["cost", &format!("{} modelled cycles for one program", cost.cycles)]);
    table.row(["legal", &if cost.legal { "yes".into() } else { format!("no: {} problem(s)", cost.problems.len()) }]);
    table.row(["hazards", &cost.warnings.len().to_string()]);
    table.row(["local memory", &format!("{} bytes", cost.local_bytes)]);
    table.row(["accesses", &format!("{structured} structured, {unstructured} unstructured")]);
    table.row(["instructions", &counted(cost.instructions.iter())]);
    table.to_string()
}

fn listing(cost: &Cost) -> String {
    let mut table = Table::right_aligned(4);
    table.row(["line", "cycles", "times", "share", "op", "type", "becomes"]);
    for line in &cost.listing {
        let instructions = counted(line.instructions.iter().map(|(name, count)| (name, count)));
        let role = line.role.as_ref().map(|role| format!("({role}) ")).unwrap_or_default();
        table.row([
            &line.position.line.to_string(),
            &format!("{:.0}", line.cycles),
            &format!("{:.0}", line.executions),
            &format!("{:.0}%", 100.0 * line.cycles * line.executions / cost.cycles.max(1) as f64),
            &("  ".repeat(line.depth.saturating_sub(1)) + &line.op),
            &line.ty,
            &(role + &instructions),
        ]);
    }
    table.to_string()
}
