//! Chooses among keeping, forwarding and promoting the staging buffers of each loop nest.
//!
//! Pipelining pays only once all of a loop's buffers and barriers are gone, which no single rewrite shows. So each
//! choice is carried out in full, with the staging rules alone, and the whole functions are compared.

use std::collections::{BTreeMap, BTreeSet};

use super::Optimizer;
use super::candidate::{Candidate, Edit, Log, Site};
use crate::ir::{Function, Op, OpKind, Value};
use crate::pattern::{Expr, Rule};
use crate::target::Cost;
use crate::transform::staging::{Exposed, Stage, Staging};

/// Each choice takes time for the whole function, so the nests after so many are decided together.
const MOST_NESTS: usize = 8;

/// One way to do without staging stores.
struct Way {
    name: &'static str,
    optimizer: Optimizer,
    /// The rule that is credited where a view is read from a promoted buffer.
    promoter: Option<String>,
}

/// What came of trying a way.
struct Trial {
    name: &'static str,
    candidate: Candidate,
    /// The barriers that had to stay, and why.
    remarks: Vec<(Site, String)>,
}

fn is_staging(rule: &Rule) -> bool {
    rule.pattern.top().is_some_and(|top| top.head.kinds() == [OpKind::StagedRead])
}

fn builds(rule: &Rule, kind: OpKind) -> bool {
    let mut found = false;
    rule.result.walk(&mut |expr| found |= matches!(expr, Expr::Op(op) if op.head.kinds() == [kind]));
    found
}

fn promotes(rule: &Rule) -> bool {
    builds(rule, OpKind::LocalAlloc)
}

fn forwards(rule: &Rule) -> bool {
    !promotes(rule) && !builds(rule, OpKind::StagedRead)
}

fn nest_of(stage: &Stage) -> usize {
    stage.nest().map_or(MOST_NESTS + 1, |nest| nest.min(MOST_NESTS))
}

fn name_of(buffer: Value, function: &Function) -> String {
    function.values[buffer].name.as_ref().map_or("a buffer".into(), |name| format!("%{name}"))
}

impl Optimizer {
    /// `start`, with the staging taken out where that pays.
    pub(super) fn stage(&self, start: Candidate, input: &Cost, log: &mut Log) -> Result<Candidate, String> {
        if !start.function.op.any(&|op| matches!(op.kind, OpKind::LocalAlloc | OpKind::DsaAlloc)) {
            return Ok(start);
        }
        let ways = self.ways();
        if ways.is_empty() {
            return Ok(start);
        }
        let staging = Staging::of(&start.function);
        if self.explains {
            log.remarks.extend(staging.refusals.iter().map(|refusal| {
                let buffer = name_of(refusal.buffer, &start.function);
                (Site::of(refusal.op), format!("{buffer} stays, since this op {}", refusal.reason))
            }));
        }
        let nests: BTreeSet<usize> = staging.stages.iter().filter(|stage| !stage.is_dead()).map(nest_of).collect();
        nests
            .into_iter()
            .try_fold(start, |best, nest| Ok(self.stage_nest(&best, nest, &ways, input, log)?.unwrap_or(best)))
    }

    /// With only the staging rules that `runs` admits.
    fn restricted(&self, runs: impl Fn(&Rule) -> bool) -> Optimizer {
        let schedule = self.schedule.only(|rule| is_staging(rule) && runs(rule));
        Optimizer { schedule, target: self.target.clone(), explains: false, draws: false, seed: None, ..*self }
    }

    fn ways(&self) -> Vec<Way> {
        let rules = || self.schedule.rules.iter().filter(|rule| is_staging(rule));
        let promoter = rules().find(|rule| promotes(rule)).map(|rule| rule.name.clone());
        let (can_forward, can_promote) = (rules().any(|rule| forwards(rule)), promoter.is_some());
        let way = |name, runs: fn(&Rule) -> bool, promoter| Way { name, optimizer: self.restricted(runs), promoter };
        let ways = [
            can_forward.then(|| way("forwarding", |rule| !promotes(rule), None)),
            can_promote.then(|| way("promoting", |rule| !forwards(rule), promoter.clone())),
            (can_forward && can_promote).then(|| way("forwarding some and promoting others", |_| true, promoter)),
        ];
        ways.into_iter().flatten().collect()
    }

    /// `None` if keeping is best.
    fn stage_nest(
        &self,
        kept: &Candidate,
        nest: usize,
        ways: &[Way],
        input: &Cost,
        log: &mut Log,
    ) -> Result<Option<Candidate>, String> {
        let staging = Staging::of(&kept.function);
        let all: Vec<&Stage> =
            staging.stages.iter().filter(|stage| !stage.is_dead() && nest_of(stage) == nest).collect();
        let Some(first) = all.first() else { return Ok(None) };
        let mut trials = Vec::new();
        for way in ways {
            let possible: Vec<&Stage> =
                all.iter().copied().filter(|stage| way.promoter.is_some() || !stage.needs_buffer()).collect();
            let brief: Vec<&Stage> = possible.iter().copied().filter(|stage| !stage.outlasts_a_loop()).collect();
            for stages in
                [Some(&possible), Some(&brief).filter(|brief| brief.len() < possible.len())].into_iter().flatten()
            {
                trials.extend(way.attempt(kept, &staging, stages, input)?);
            }
        }
        if trials.is_empty() {
            return Ok(None);
        }

        // Placement alone may gain something, which must not count for staging.
        let placed = self.restricted(|_| false).rewrite(kept, input, &mut Log::default())?;
        let baseline = placed.as_ref().unwrap_or(kept);
        let is_allowed = |trial: &Trial| trial.candidate.cost.introduced(input).is_none();
        let allowed: Vec<usize> = (0..trials.len()).filter(|&index| is_allowed(&trials[index])).collect();
        let chosen = match self.seed {
            Some(seed) => allowed.get(seed as usize % allowed.len().max(1)).copied(),
            None => (allowed.into_iter().min_by_key(|&index| trials[index].candidate.rank()))
                .filter(|&index| trials[index].candidate.rank() < baseline.rank()),
        };
        let chosen = chosen.map(|index| trials.remove(index));
        if self.explains {
            let (name, best) = chosen.as_ref().map_or(("keeping it", baseline), |trial| (trial.name, &trial.candidate));
            let others = trials.iter().filter(|trial| trial.candidate.rank() != best.rank() || chosen.is_none());
            log.remarks.extend(others.map(|trial| (Site::of(first.op()), trial.comparison(name, best, input))));
            log.remarks.extend(chosen.iter().flat_map(|trial| trial.remarks.iter().cloned()));
        }
        Ok(chosen.map(|Trial { mut candidate, .. }| {
            let mut edits: Vec<_> =
                candidate.edits[kept.edits.len()..].iter_mut().filter(|edit| !edit.rules.is_empty()).collect();
            let share = (baseline.cost.cycles as f64 - candidate.cost.cycles as f64) / edits.len() as f64;
            edits.iter_mut().for_each(|edit| edit.saving = share);
            candidate
        }))
    }
}

impl Way {
    /// Takes out `stages`, and the dead stores to their buffers. `None` if there is nothing to take out.
    fn attempt(
        &self,
        kept: &Candidate,
        staging: &Staging,
        stages: &[&Stage],
        input: &Cost,
    ) -> Result<Option<Trial>, String> {
        let buffers: BTreeSet<Value> = stages.iter().map(|stage| stage.buffer()).collect();
        let dead = staging.stages.iter().filter(|stage| stage.is_dead() && buffers.contains(&stage.buffer()));
        let stages: Vec<&Stage> = stages.iter().copied().chain(dead).collect();
        let Exposed { function, barriers } = staging.expose(&stages);
        // A buffer that is born with its value has been promoted already, perhaps by the backend itself.
        let is_promoted = stages.iter().all(|stage| stage.op().kind == OpKind::LocalAlloc);
        if is_promoted && barriers.iter().all(|barrier| barrier.need.is_some()) {
            return Ok(None);
        }

        let exposed = Candidate::new(function, Vec::new(), &self.optimizer.target)?;
        let Some(mut candidate) = self.optimizer.rewrite(&exposed, input, &mut Log::default())? else {
            return Ok(None);
        };
        if candidate.function.op.any(&|op| op.kind == OpKind::StagedRead) {
            return Ok(None);
        }
        let reads: BTreeMap<_, _> =
            stages.iter().flat_map(|stage| stage.reads()).map(|read| (read.position, read)).collect();
        for edit in &mut candidate.edits {
            edit.site.op = reads.get(&edit.site.position).map_or(edit.site.op, |read| read.kind.name());
        }
        let edit = |op: &Op, rule: Option<&String>| Edit {
            site: Site::of(op),
            rules: rule.map(|rule| (rule.clone(), 1)).into_iter().collect(),
            saving: 0.0,
        };
        let stores =
            stages.iter().map(|stage| edit(stage.op(), self.promoter.as_ref().filter(|_| stage.needs_buffer())));
        let lifted = barriers.iter().filter(|barrier| barrier.need.is_none()).map(|barrier| edit(barrier.op, None));
        candidate.edits.splice(..0, kept.edits.iter().cloned().chain(stores).chain(lifted));
        let remarks = barriers.iter().filter_map(|barrier| Some((Site::of(barrier.op), barrier.need?.to_string())));
        Ok(Some(Trial { name: self.name, candidate, remarks: remarks.collect() }))
    }
}

impl Trial {
    /// Why `best`, which is called `name`, was chosen instead.
    fn comparison(&self, name: &str, best: &Candidate, input: &Cost) -> String {
        let (own, cost) = (self.name, &self.candidate.cost);
        match cost.introduced(input) {
            Some(finding) => format!("{own} was refused: {}", finding.reason),
            None => {
                format!("{own} would cost {} modelled cycles, against {} for {name}", cost.cycles, best.cost.cycles)
            }
        }
    }
}
