//! Which generated launches are tried, and what is said of the parts of a kernel that none of them reached.

use rustc_hash::{FxHashMap, FxHashSet};

use super::pair::{Obstacle, Pair};
use super::{Side, Verdict, cannot_verify};
use crate::check::inputs::{Inputs, STYLES, Steering};
use crate::diagnostic::Diagnostic;
use crate::interp::{self, Cause, Halt, Launch};
use crate::ir::{Elem, FastMath, Op, OpKind, Position};

/// Ordinary launches are tried until this many have stored something, and every store has had its turn.
const WANTED_LAUNCHES: usize = 6;
/// A small kernel sees few values in a launch, so it gets more of them.
const WANTED_STEPS: u64 = 100_000;
const MAX_ATTEMPTS: u64 = 8 * STYLES;
/// The share of the step budget that one generated launch may use.
const ATTEMPTS_PER_BUDGET: u64 = 8;
/// How many launches should store something in each arm of the candidate's branches. One is enough for the reference's.
const WANTED_PER_ARM: usize = 3;
/// How many ordinary launches are steered towards one arm at most.
const TRIES_PER_ARM: u64 = 2 * STYLES;
const LARGE_LAUNCHES: u64 = 16;
/// Steered launches may take as many steps as the ordinary ones did, within limits of which this is the lower. So may
/// large ones.
const LEAST_ALLOWANCE: u64 = 4_000_000;

/// A verdict that ends the search.
type Searching<T = ()> = Result<T, Verdict>;

struct Search<'a> {
    pair: &'a Pair<'a>,
    inputs: Inputs<'a>,
    launches: usize,
    elements: usize,
    /// Whether any launch stored an element that was unspecified.
    has_unspecified: bool,
    /// Those of the reference so far, and the most on one launch that ended.
    steps: u64,
    longest: u64,
    idle_stores: Vec<Position>,
    /// By side, for each arm that ran, on how many launches that stored something.
    arms: [FxHashMap<(Position, bool), usize>; 2],
    attempts: usize,
    halts: Vec<Halt>,
}

pub fn on_generated(pair: &Pair, kernel: &Op) -> Verdict {
    let has_special_floats = (pair.criteria.fast_math - FastMath::NSZ).is_empty();
    let mut search = Search {
        pair,
        inputs: Inputs::new(pair.reference, kernel, has_special_floats),
        launches: 0,
        elements: 0,
        has_unspecified: false,
        steps: 0,
        longest: 0,
        idle_stores: stores(pair, kernel),
        arms: Default::default(),
        attempts: 0,
        halts: Vec::new(),
    };
    let name = kernel.attrs.str("sym_name").unwrap_or_default();
    let counterpart = interp::reachable(pair.candidate, name).first().copied().unwrap_or(kernel);
    let searched = search.ordinary().and_then(|()| {
        let steerings = [Steering::new(pair.reference, kernel), Steering::new(pair.candidate, counterpart)];
        search.steered(&steerings)?;
        search.large(&steerings[1])
    });
    searched.err().unwrap_or_else(|| search.verdict(kernel, name))
}

fn stores(pair: &Pair, kernel: &Op) -> Vec<Position> {
    let mut stores = Vec::new();
    kernel.walk(&mut |op| {
        let space = op.operands.first().and_then(|&pointer| pair.reference.values.ty(pointer).elem()?.address_space());
        if matches!(op.kind, OpKind::Store | OpKind::AtomicRmw | OpKind::AtomicCas) && space == Some(Elem::GLOBAL_SPACE)
        {
            stores.push(op.position);
        }
    });
    stores
}

impl Search<'_> {
    fn max_steps(&self) -> u64 {
        self.pair.criteria.settings.max_steps / ATTEMPTS_PER_BUDGET
    }

    fn launch(&self, attempt: u64) -> Searching<Launch> {
        self.inputs.launch(attempt).map_err(|why| cannot_verify(Side::Reference, why))
    }

    fn attempt(&mut self, launch: &Launch, max_steps: u64) -> Searching {
        self.attempts += 1;
        match self.pair.on(launch, max_steps) {
            Ok(coverage) => {
                let has_compared = usize::from(coverage.elements > 0);
                self.launches += has_compared;
                self.elements += coverage.elements;
                self.has_unspecified |= coverage.unspecified > 0;
                self.steps += coverage.steps;
                self.longest = self.longest.max(coverage.steps);
                self.idle_stores.retain(|store| coverage.writers.binary_search(store).is_err());
                for (counts, arms) in self.arms.iter_mut().zip(coverage.arms) {
                    arms.into_iter().for_each(|arm| *counts.entry(arm).or_default() += has_compared);
                }
            }
            Err(Obstacle::Differs(difference, launch)) => return Err(Verdict::Different(difference, launch)),
            // A smaller budget than usual says nothing against the candidate.
            Err(Obstacle::Halted(Side::Candidate, halt))
                if halt.cause == Cause::Limit && max_steps < self.max_steps() =>
            {
                self.steps += max_steps;
            }
            Err(Obstacle::Halted(side, halt)) if side == Side::Candidate || halt.cause == Cause::Unsupported => {
                return Err(cannot_verify(side, halt.diagnostic));
            }
            Err(Obstacle::Halted(_, halt)) => {
                self.steps += if halt.cause == Cause::Limit { max_steps } else { 0 };
                self.halts.push(halt);
            }
        }
        Ok(())
    }

    fn ordinary(&mut self) -> Searching {
        for attempt in 0..MAX_ATTEMPTS {
            self.attempt(&self.launch(attempt)?, self.max_steps())?;
            let is_thorough =
                self.launches >= WANTED_LAUNCHES && self.idle_stores.is_empty() && self.steps >= WANTED_STEPS;
            // A kernel that has shown nothing yet may use the whole budget.
            let budget = if self.launches > 0 { self.max_steps() } else { self.pair.criteria.settings.max_steps };
            if is_thorough || attempt + 1 >= STYLES && self.steps >= budget {
                break;
            }
        }
        Ok(())
    }

    /// The steps at which a further kind of launches stops, and those that one such launch may take. Unusual arguments
    /// can make a loop very long, and such a launch should not use up the allowance alone.
    fn allowance(&self) -> (u64, u64) {
        let each = (4 * self.longest).max(LEAST_ALLOWANCE / 8).min(self.max_steps());
        (self.steps + self.steps.min(self.max_steps() / 2).max(LEAST_ALLOWANCE), each)
    }

    /// Launches whose arguments are changed to reach the arms that ordinary ones seldom did. Each arm gets a first try
    /// before any gets a second.
    fn steered(&mut self, steerings: &[Steering; 2]) -> Searching {
        let (end, each) = self.allowance();
        let mut failures = FxHashMap::<_, u64>::default();
        for attempt in 0..TRIES_PER_ARM {
            for (side, wanted) in [(1, WANTED_PER_ARM), (0, 1)] {
                for arm in steerings[side].arms() {
                    let failed = failures.entry((side, arm)).or_default();
                    if self.arms[side].get(&arm).is_some_and(|&count| count >= wanted)
                        || *failed > 2
                        || self.steps >= end
                    {
                        continue;
                    }
                    match steerings[side].towards(arm, self.launch(attempt)?) {
                        Some(launch) => self.attempt(&launch, each)?,
                        None => *failed += 1,
                    }
                }
            }
        }
        Ok(())
    }

    /// Launches on which indices pass 2^24, 2^31 and 2^32. Each is also brought just inside one of the candidate's guards,
    /// which is where a guard that admits too much shows.
    fn large(&mut self, steering: &Steering) -> Searching {
        let (end, each) = self.allowance();
        let guards: Vec<_> = steering.guards().collect();
        for attempt in 0..LARGE_LAUNCHES {
            let launch = self.inputs.enlarged(self.launch(attempt)?, attempt);
            let guard = guards.get(attempt as usize % guards.len().max(1));
            let inside = guard.and_then(|&guard| steering.towards(guard, launch.clone()));
            for launch in [Some(launch), inside].into_iter().flatten() {
                if self.steps < end {
                    self.attempt(&launch, each)?;
                }
            }
        }
        Ok(())
    }

    fn verdict(self, kernel: &Op, name: &str) -> Verdict {
        if self.launches == 0 {
            return cannot_verify(Side::Reference, self.why_nothing(kernel));
        }
        let mut evidence = self.pair.evidence(self.launches, self.elements);
        let idle =
            |&store: &Position| Diagnostic::new(store, "no generated input made this op store a specified value");
        evidence.gaps.extend(self.idle_stores.iter().map(|store| (Side::Reference, idle(store))));
        let ran: FxHashSet<Position> = self.arms[1].keys().map(|&(position, _)| position).collect();
        for function in interp::reachable(self.pair.candidate, name) {
            function.walk(&mut |op| {
                // One that never ran at all is inside an arm that is reported, or inside a loop.
                let is_reached = matches!(op.kind, OpKind::If | OpKind::CondBr) && ran.contains(&op.position);
                let is_idle = |&is_first: &bool| is_reached && !self.arms[1].contains_key(&(op.position, is_first));
                let gaps = [true, false].into_iter().filter(is_idle).map(|is_first| {
                    format!("no generated input made this condition {is_first}, so that arm never ran")
                });
                let is_skipped = op.kind == OpKind::For
                    && ran.contains(&op.position)
                    && !self.arms[1].contains_key(&(op.position, true));
                let gaps = gaps.chain(is_skipped.then(|| "no generated input made this loop run".into()));
                evidence.gaps.extend(gaps.map(|gap| (Side::Candidate, Diagnostic::new(op.position, gap))));
            });
        }
        Verdict::Same(evidence)
    }

    /// The commonest way in which the launches failed to show anything.
    fn why_nothing(&self, kernel: &Op) -> Diagnostic {
        let (attempts, ended) = (self.attempts, self.attempts - self.halts.len());
        let count = |halt: &Halt| {
            self.halts.iter().filter(|other| other.diagnostic.position == halt.diagnostic.position).count()
        };
        let commonest = self.halts.iter().rev().max_by_key(|halt| count(halt));
        match commonest {
            _ if self.has_unspecified => {
                Diagnostic::new(kernel.position, "all that the kernel stored on generated inputs is unspecified")
            }
            Some(halt) => {
                let others = if ended > 0 { format!(", and {ended} stored nothing") } else { String::new() };
                let why = format!(
                    "of {attempts} generated launches, {} stopped here{others}: {}",
                    count(halt),
                    halt.diagnostic.message
                );
                Diagnostic::new(halt.diagnostic.position, why)
            }
            None => {
                Diagnostic::new(kernel.position, format!("the kernel stored nothing on {attempts} generated launches"))
            }
        }
    }
}
