//! What a whole function costs, and when one cost is better than another.

use std::collections::BTreeMap;
use std::iter::Sum;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::{Access, Quirk};
use crate::diagnostic::Diagnostic;
use crate::ir::{Op, OpKind, Position, Text, Value};

/// The modelled cost of one program instance.
#[derive(Clone, Debug)]
pub struct Cost {
    pub cycles: u64,
    /// `cycles` before it is rounded, for one function. A fit needs to see small changes.
    pub(crate) unrounded: f64,
    /// Whether the target's compiler is expected to accept it, which is when there are no `problems`.
    pub legal: bool,
    /// The most local memory that is live at once.
    pub local_bytes: u64,
    pub accesses: Accesses,
    /// What keeps it from compiling.
    pub problems: Vec<Finding>,
    /// Hazards: what compiles, but may not mean what the IR says.
    pub warnings: Vec<Finding>,
    /// Hazards that no ordinary launch meets. They get no warning, but are not introduced either.
    pub(crate) remote: Vec<Finding>,
    pub(crate) hazard_price: HazardPrice,
    /// Static counts. Empty unless itemized.
    pub instructions: BTreeMap<String, u64>,
    /// Every live op, in program order. Empty unless itemized.
    pub listing: Vec<Line>,
}

/// What it is worth to be rid of a hazard that the input has.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum HazardPrice {
    #[default]
    Nothing,
    /// This share of the cycles.
    Share(f64),
    Any,
}

/// A hazard that spoils ordinary launches is worth this many times the cycles, as long as the input is not much cheaper.
const SERIOUS: f64 = 16.0;
/// Each such hazard is worth this much more, or a search would never take the first of two steps that remove a kind.
const EACH_SERIOUS: f64 = 1.02;
/// All the others together are worth this many times.
const SLIGHT: f64 = 1.15;
/// At any price, each hazard counts for this many cycles.
const PRICELESS: u64 = 1 << 48;

/// Static counts of the accesses to global memory with a tensor of pointers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Accesses {
    pub structured: u64,
    pub unstructured: u64,
}

/// An op that the target forbids.
#[derive(Clone, Debug)]
pub struct Finding {
    pub(crate) kind: OpKind,
    /// The name of the op.
    pub name: String,
    /// Of that op in the input, or of the one that it replaces.
    pub position: Position,
    /// The op's first result.
    pub(super) result: Option<Value>,
    /// What stands inside the op's `loc(...)`.
    pub(crate) loc: Option<Text>,
    pub reason: &'static str,
    /// The name of the compiler's quirk, if one is the cause.
    pub quirk: Option<&'static str>,
}

/// One op in one role.
#[derive(Clone, Debug)]
pub struct Line {
    pub position: Position,
    /// The op's place in a walk of its function.
    pub(crate) number: usize,
    pub(crate) access: Option<Access>,
    pub op: String,
    /// The type of its first result, or of the value it stores.
    pub ty: String,
    /// How many regions deep it stands in its function.
    pub depth: usize,
    /// What its users want it as, unless that is data.
    pub role: Option<String>,
    pub instructions: Vec<(String, u64)>,
    /// For one execution.
    pub cycles: f64,
    pub executions: f64,
}

impl Line {
    /// Whether a scalar core goes through its elements.
    pub(crate) fn has_scalar_loop(&self) -> bool {
        self.instructions.iter().any(|(name, _)| name == super::scratchpad::SCALAR_LOOP)
    }
}

impl Finding {
    pub(super) fn new(op: &Op, reason: &'static str) -> Self {
        let quirk = Quirk::with_effect(reason).map(Quirk::name);
        let (name, result) = (op.name().into(), op.results.first().copied());
        Self { kind: op.kind, name, position: op.position, result, loc: op.loc.clone(), reason, quirk }
    }

    /// See [`Quirk::is_serious`]. Most lower bounds in masks only restate that an index is not negative.
    pub(crate) fn is_serious(&self) -> bool {
        self.quirk.and_then(Quirk::named).is_some_and(|quirk| quirk.is_serious() && quirk != Quirk::MaskLowerBound)
    }

    pub(crate) fn diagnostic(&self) -> Diagnostic {
        Diagnostic::new(self.position, format!("`{}`: {}", self.name, self.reason))
    }
}

impl Default for Cost {
    /// The cost of doing nothing.
    fn default() -> Self {
        Self {
            cycles: 0,
            unrounded: 0.0,
            legal: true,
            local_bytes: 0,
            accesses: Accesses::default(),
            problems: Vec::new(),
            warnings: Vec::new(),
            remote: Vec::new(),
            hazard_price: HazardPrice::default(),
            instructions: BTreeMap::new(),
            listing: Vec::new(),
        }
    }
}

impl Cost {
    /// Whether a program of this cost should replace `input`: it introduces nothing forbidden, and is cheaper, or legal
    /// where the input was not, or has fewer hazards at a price that the target takes.
    pub fn is_better_than(&self, input: &Cost) -> bool {
        let is_safer =
            self.warnings.len() < input.warnings.len() && self.burden() <= input.burden() && self.is_affordable(input);
        self.introduced(input).is_none() && (self.cycles < input.cycles || self.legal && !input.legal || is_safer)
    }

    /// Whether the target would pay these cycles, in place of those of `input`, to be rid of a hazard.
    pub(crate) fn is_affordable(&self, input: &Cost) -> bool {
        match self.hazard_price {
            HazardPrice::Nothing => self.cycles <= input.cycles,
            HazardPrice::Share(share) => self.cycles as f64 <= input.cycles as f64 * (1.0 + share),
            HazardPrice::Any => true,
        }
    }

    /// The cycles, plus what it would be worth to be rid of each kind of hazard. Candidates are ranked by this.
    pub(crate) fn burden(&self) -> u64 {
        match self.hazard_price {
            HazardPrice::Nothing => self.cycles,
            HazardPrice::Any => self.cycles.saturating_add(PRICELESS.saturating_mul(self.warnings.len() as u64)),
            HazardPrice::Share(_) => {
                let serious: Vec<_> = self.warnings.iter().filter(|it| it.is_serious()).map(|it| it.reason).collect();
                let kinds = serious.iter().collect::<FxHashSet<_>>().len();
                let others = if serious.len() < self.warnings.len() { SLIGHT } else { 1.0 };
                let factor = SERIOUS.powi(kinds as i32) * EACH_SERIOUS.powi(serious.len() as i32) * others;
                (self.cycles as f64 * factor) as u64
            }
        }
    }

    /// An illegal op of a kind of which `input` has fewer, or a hazard that `input` does not have at the same place.
    pub fn introduced(&self, input: &Cost) -> Option<&Finding> {
        // One illegal op is no licence for another, but a copy of it, as in the second arm of a guard, is not new.
        let origin = |problem: &Finding| (problem.position, problem.reason, problem.kind);
        let own: FxHashSet<_> = input.problems.iter().map(origin).collect();
        let mut copied = FxHashSet::default();
        let mut distinct =
            self.problems.iter().filter(|each| !own.contains(&origin(each)) || copied.insert(origin(each)));
        let mut allowed = FxHashMap::<_, i64>::default();
        input.problems.iter().for_each(|problem| *allowed.entry((problem.reason, problem.kind)).or_default() += 1);
        let is_surplus = |problem: &&Finding| {
            let left = allowed.entry((problem.reason, problem.kind)).or_default();
            *left -= 1;
            *left < 0
        };
        distinct.find(is_surplus).or_else(|| {
            // A hazard stays the same when its op is respelled, or spelled twice. One that goes buys no other.
            let known: FxHashSet<_> = input.known_places().collect();
            self.warnings.iter().chain(&self.remote).find(|hazard| !known.contains(&(hazard.position, hazard.reason)))
        })
    }

    /// The position and the reason of everything forbidden that it has, and that a replacement may therefore have too.
    pub(crate) fn known_places(&self) -> impl Iterator<Item = (Position, &'static str)> {
        self.problems.iter().chain(&self.warnings).chain(&self.remote).flat_map(|finding| {
            // Such a quotient is also wrong wherever its operands are rounded.
            let is_quotient = finding.quirk == Some(Quirk::QuotientByReciprocal.name());
            let implied = is_quotient.then(|| Quirk::IntegersInF32.effect());
            std::iter::once(finding.reason).chain(implied).map(|reason| (finding.position, reason))
        })
    }
}

/// The functions of a module run one after another.
impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), |mut sum, cost| {
            sum.cycles = sum.cycles.saturating_add(cost.cycles);
            sum.legal &= cost.legal;
            sum.local_bytes = sum.local_bytes.max(cost.local_bytes);
            sum.accesses.structured += cost.accesses.structured;
            sum.accesses.unstructured += cost.accesses.unstructured;
            sum.problems.extend(cost.problems);
            sum.warnings.extend(cost.warnings);
            sum.remote.extend(cost.remote);
            sum.hazard_price = cost.hazard_price;
            for (name, count) in cost.instructions {
                let total = sum.instructions.entry(name).or_default();
                *total = total.saturating_add(count);
            }
            sum.listing.extend(cost.listing);
            sum
        })
    }
}
