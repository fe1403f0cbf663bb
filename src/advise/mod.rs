//! Advice for a kernel's author: the places that are still dear after optimizing, why, and what to change.
//!
//! Prices come from the optimized function, whose ops keep the positions of those that they replace. Causes are read
//! from the input, since that is what the author wrote and can change. They go by its structure and never by a number
//! of the target, so they hold for any chip of a kind.

mod access;
mod changes;
mod compute;
mod forbidden;
mod kernel;
mod obstacles;
mod python;
mod warps;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::ir::{Function, Module, Op, Position};
use crate::mlir::Locations;
use crate::{Error, Optimizer, Target};
use kernel::{Kernel, Row};

/// A kernel that costs less than so many times its floor gets no advice on its cost.
const NEAR_THE_FLOOR: f64 = 1.25;
/// From so many times its floor on, a kernel's dearest line gets advice however little that line could save.
const FAR_FROM_THE_FLOOR: f64 = 2.0;
/// Any other line must cost so many times its own floor, and so large a share of the kernel beyond that floor.
const DEAR_LINE: (f64, f64) = (1.5, 0.03);

/// What [`Optimizer::advise`] says of a module. All cycles are modelled, for one program instance.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Advised {
    pub cost_before: u64,
    pub cost_after: u64,
    /// The cost if each access were one dense transfer, each other op one plain command, and no index were
    /// computed that a dense access does not need.
    pub floor: u64,
    /// The places that are still dear, the dearest first.
    pub advice: Vec<Advice>,
    /// The places that do not compile, and then the hazards.
    pub problems: Vec<Advice>,
    /// What tilesat itself changed, the largest saving first.
    pub changes: Vec<Change>,
}

/// Where an op comes from.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Place {
    /// In the IR.
    pub line: u32,
    /// `file.py:line:column`, if the IR has locations. For an op from Triton's or Inductor's own library, it is the call.
    pub source: Option<String>,
    /// The file and the line of `source`.
    pub source_file: Option<String>,
    pub source_line: Option<u32>,
    /// The op as a Python expression, with the author's names where the IR has kept them.
    pub expression: String,
}

/// One place, what is wrong with it, and what to change in the source.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Advice {
    #[serde(flatten)]
    pub place: Place,
    /// The share of the optimized kernel's cycles that its line takes, from 0 to 1.
    pub share: f64,
    pub cause: String,
    pub fix: String,
}

/// What tilesat made of one line.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Change {
    #[serde(flatten)]
    pub place: Place,
    /// What has become of the place's expression.
    pub change: String,
    /// The one that decided the change comes first.
    pub rules: Vec<String>,
    pub saving: i64,
}

/// The cause and the fix of an [`Advice`].
struct Diagnosis {
    cause: String,
    fix: String,
}

impl Diagnosis {
    fn new(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { cause: cause.into(), fix: fix.into() }
    }
}

/// The kinds of machine, which need different words for one obstacle.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Machine {
    Scratchpad,
    Simt,
    Lanewise,
}

impl Machine {
    fn of(target: &Target) -> Self {
        match target.machine_kind() {
            "scratchpad" => Self::Scratchpad,
            "simt" => Self::Simt,
            _ => Self::Lanewise,
        }
    }
}

/// A function before and after optimizing.
struct Pair<'a> {
    machine: Machine,
    input: Kernel<'a>,
    output: Kernel<'a>,
}

impl Optimizer {
    /// Optimizes MLIR text, and says what its author could still change. `path` only names the text in errors.
    ///
    /// ```
    /// use tilesat::{Optimizer, Target};
    ///
    /// let kernel = std::fs::read_to_string("examples/wrapped.ttir").unwrap();
    /// let advised = Optimizer::new(Target::builtin("tx81")?).advise("wrapped.ttir", &kernel)?;
    /// assert!(advised.advice[0].cause.contains("% n"));
    /// # Ok::<(), tilesat::Error>(())
    /// ```
    pub fn advise(&self, path: &str, text: &str) -> Result<Advised, Error> {
        let input = Module::parse(path, text)?;
        let mut output = input.clone();
        let outcome = self.optimize_module(&mut output);
        if let Some(failure) = outcome.error {
            return Err(Error::in_file(path, failure));
        }
        let (target, locations) = (self.target(), Locations::of(&input));
        let [mut before, mut after] = [&input, &output].map(Module::functions);
        before.iter_mut().chain(&mut after).for_each(|function| self.declarations().recognize(function));
        let pairs: Vec<Pair> =
            before.iter().zip(&after).map(|(before, after)| Pair::new([before, after], target, &locations)).collect();
        let total: f64 = pairs.iter().map(|pair| pair.output.cycles()).sum::<f64>().max(1.0);
        let mut advised = Advised {
            cost_before: outcome.before.cycles,
            cost_after: outcome.after.cycles,
            floor: 0,
            advice: warps::advice(self, &input, &outcome.after, &pairs).into_iter().collect(),
            problems: Vec::new(),
            changes: Vec::new(),
        };
        for pair in &pairs {
            let floors = pair.input.floors(target);
            advised.floor = advised.floor.saturating_add(floors.values().sum::<f64>().round() as u64);
            advised.advice.extend(pair.dear_lines(&floors, total));
            advised.problems.extend(forbidden::advice(pair, target, total));
            advised.changes.extend(changes::describe(pair, &outcome.edits));
        }
        // Where ops overlap, a kernel can cost less than the sum of their floors.
        advised.floor = advised.floor.min(advised.cost_after);
        advised.advice.sort_by(|a, b| b.share.total_cmp(&a.share));
        advised.changes.sort_by_key(|change| std::cmp::Reverse(change.saving));
        Ok(advised)
    }
}

/// The ops of one line of Python.
#[derive(Default)]
struct SourceLine<'a> {
    cycles: f64,
    floor: f64,
    /// The op that is furthest above its floor, and by how much.
    worst: Option<(&'a Op, f64)>,
}

impl<'a> Pair<'a> {
    fn new(functions: [&'a Function; 2], target: &Target, locations: &'a Locations<'a>) -> Self {
        let [input, output] = functions.map(|function| Kernel::new(function, target, locations));
        Self { machine: Machine::of(target), input, output }
    }

    /// The op of the input that the output's ops at `position` replace. A guard stands for the function as a whole.
    fn origin(&self, position: Position) -> &'a Op {
        self.input.op_at(position).unwrap_or(&self.input.function.op)
    }

    /// What the output has in the place of an op of the input.
    fn rows(&self, op: &Op) -> &[Row<'a>] {
        self.output.rows_at(op.position)
    }

    fn dear_lines(&self, floors: &BTreeMap<Position, f64>, total: f64) -> Vec<Advice> {
        let over_floor = self.output.cost.cycles as f64 / floors.values().sum::<f64>().max(1.0);
        if over_floor < NEAR_THE_FLOOR {
            return Vec::new();
        }
        let floor_of = |op: &Op| floors.get(&op.position).copied().unwrap_or(0.0);
        let mut lines = BTreeMap::<_, SourceLine>::new();
        for position in self.output.positions() {
            let (op, cycles) = (self.origin(position), self.output.cycles_at(position));
            let line = lines.entry(self.input.line_of(op)).or_default();
            (line.cycles, line.floor) = (line.cycles + cycles, line.floor + floor_of(op).min(cycles));
            let excess = cycles - floor_of(op).min(0.99 * cycles);
            if line.worst.is_none_or(|(_, worst)| excess > worst) {
                line.worst = Some((op, excess));
            }
        }
        let mut lines: Vec<SourceLine> = lines.into_values().filter(|line| line.cycles > 0.0).collect();
        lines.sort_by(|a, b| b.cycles.total_cmp(&a.cycles));
        let is_dear = |(rank, line): &(usize, SourceLine)| {
            // A larger tile helps a line at its floor only where each command has a high fixed cost.
            let may_gain = self.machine == Machine::Scratchpad || line.cycles >= NEAR_THE_FLOOR * line.floor;
            *rank == 0 && over_floor >= FAR_FROM_THE_FLOOR && may_gain
                || line.cycles >= DEAR_LINE.0 * line.floor && line.cycles - line.floor >= DEAR_LINE.1 * total
        };
        let advise = |(_, line): (usize, SourceLine)| {
            let (op, _) = line.worst?;
            Some(self.advice(op, line.cycles / total, self.diagnose(op, floor_of(op))))
        };
        lines.into_iter().enumerate().filter(is_dear).filter_map(advise).collect()
    }

    fn diagnose(&self, op: &Op, floor: f64) -> Diagnosis {
        if kernel::is_access(op) { access::diagnose(self, op, floor) } else { compute::diagnose(self, op, floor) }
    }

    fn advice(&self, op: &Op, share: f64, Diagnosis { cause, fix }: Diagnosis) -> Advice {
        Advice { place: self.input.place(op), share, cause, fix }
    }
}

/// `a`, `a and b`, or `a, b and c`, without repeats.
fn listed(parts: impl IntoIterator<Item = String>) -> String {
    let mut seen = BTreeSet::new();
    let parts: Vec<String> = parts.into_iter().filter(|part| seen.insert(part.clone())).collect();
    match parts.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => parts.concat(),
    }
}
