//! Runs rules until nothing new comes of them, or a budget is spent.
//!
//! A worklist holds the nodes to match at. New nodes join it at once, so a rewrite runs down a chain of any length in
//! one sweep. When a class changes, the nodes near enough above it to see the change join it again.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::eval::apply_with;
use super::matcher::MatchedNodes;
use super::sieve::{Outline, Sieve};
use super::{Assumptions, Guards, Match, Native, Rewrite, RuleSet, matches, structural};
use crate::egraph::{Cause, Graph, Id, Protection, Relation, Symbol};
use crate::ir::{FastMath, OpKind};
use crate::pattern::{Expr, Rule};

/// A rule that has added this many nodes, beyond so many for each node of the input, is taken to grow without end.
const NODES_PER_RULE: (usize, usize) = (3000, 12);
/// All rules together may add this many times what one may.
const RULES_WORTH_OF_NODES: usize = 4;
/// Rules add nothing to a graph of this size, which bounds the memory that the largest function takes.
const MOST_NODES: usize = 1_000_000;
/// Matching and building may take this many steps for each node that a rule may add. Large classes make a pattern
/// match in very many ways even when few nodes come of it.
const STEPS_PER_NODE: u64 = 200;
/// However large the function, a rule may take no more steps at one node. Nodes are counted only afterwards, so this
/// also bounds the memory that nested `:for` clauses can fill.
const STEPS_PER_TRY: u64 = 1_000_000;
/// Rebuilding takes time for every class, so in a large graph it waits until one class in this many has changed.
const CLASSES_PER_CHANGE: usize = 64;
/// How many steps back an extract is compared with those that it was derived from.
const LONGEST_CIRCLE: usize = 16;

/// Why saturation ended.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// No rule had anything to add.
    #[default]
    Saturated,
    /// These rules were stopped because they kept adding nodes or matching.
    Budget(Vec<String>),
}

/// Which rules a saturation runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// All but those with `:last`.
    Main,
    /// Only those with `:last`.
    Last,
    /// Only the other rules on statements.
    Statements,
    /// The rules on values, starting only from scalars, splats, accesses and slices of slices. That is enough for what a last rule has made: its
    /// extracts bubble up, and its accesses get their best spelling.
    Tidy,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct RuleStats {
    pub matches: u64,
    pub nodes: usize,
    pub steps: u64,
    /// Measured only on request.
    pub time: Duration,
}

impl std::ops::AddAssign for RuleStats {
    fn add_assign(&mut self, other: Self) {
        self.matches += other.matches;
        self.nodes += other.nodes;
        self.steps += other.steps;
        self.time += other.time;
    }
}

/// The rules for one target, indexed by the op at the top of their pattern.
#[derive(Clone, Debug)]
pub struct Schedule {
    pub rules: Vec<Arc<Rule>>,
    natives: Vec<Native>,
    by_kind: Vec<Vec<usize>>,
    /// The rules whose pattern is a variable or a number.
    for_any_node: Vec<usize>,
    /// By op, the rules that [`Run::rewrites`] tries.
    pub(super) structural: Vec<Vec<usize>>,
    pub has_structural: bool,
    depths: Vec<usize>,
    sieves: Vec<Sieve>,
    phases: Vec<u8>,
}

pub struct Saturation {
    pub stop: Stop,
    /// By index in [`Schedule::rules`].
    pub stats: Vec<RuleStats>,
    pub rewrites: Vec<Rewrite>,
}

impl Schedule {
    pub fn new(rules: &RuleSet, runs: impl Fn(&Rule) -> bool) -> Self {
        Self::of(rules.iter().map(|(_, rule)| rule).filter(|rule| runs(rule)).cloned().collect(), rules.natives())
    }

    /// With fewer rules.
    pub fn only(&self, runs: impl Fn(&Rule) -> bool) -> Self {
        Self::of(self.rules.iter().filter(|rule| runs(rule)).cloned().collect(), &self.natives)
    }

    pub fn has(&self, native: Native) -> bool {
        self.natives.contains(&native)
    }

    /// The rule of which this one is a further case, or else itself.
    pub fn first_case(&self, rule: usize) -> usize {
        let family = self.rules[rule].family();
        family.and_then(|family| self.rules.iter().position(|first| first.name == family)).unwrap_or(rule)
    }

    pub fn family(&self, rule: usize) -> &str {
        &self.rules[self.first_case(rule)].name
    }

    fn of(rules: Vec<Arc<Rule>>, natives: &[Native]) -> Self {
        let (mut by_kind, mut for_any_node) = (vec![Vec::new(); OpKind::ALL.len()], Vec::new());
        let mut structural = by_kind.clone();
        for (index, rule) in rules.iter().enumerate() {
            structural::roots(rule).iter().for_each(|&kind| structural[kind as usize].push(index));
            match rule.pattern.top().map(|top| top.head.kinds()) {
                _ if rule.is_structural => {}
                Some(kinds @ [_, ..]) => kinds.iter().for_each(|&kind| by_kind[kind as usize].push(index)),
                _ => for_any_node.push(index),
            }
        }
        let mut phases: Vec<u8> = rules.iter().map(|rule| rule.phase).collect();
        phases.sort_unstable();
        phases.dedup();
        let (depths, sieves) = rules.iter().map(|rule| (rule.pattern.depth(), Sieve::new(rule))).unzip();
        let has_structural = structural.iter().any(|rules| !rules.is_empty());
        Self {
            depths,
            sieves,
            rules,
            natives: natives.into(),
            by_kind,
            structural,
            has_structural,
            for_any_node,
            phases,
        }
    }

    /// A phase adds its rules to those of the phases before it.
    pub fn saturate(
        &self,
        graph: &mut Graph,
        assumptions: &mut Assumptions,
        stage: Stage,
        fast_math: FastMath,
        timed: bool,
    ) -> Saturation {
        let node_limit = NODES_PER_RULE.0 + NODES_PER_RULE.1 * graph.len();
        let mut run = Run {
            schedule: self,
            stage,
            fast_math,
            has_flags: graph.ids().any(|node| !graph.operator(node).attrs.fast_math().is_empty()),
            timed,
            phase: 0,
            node_limit,
            total_limit: (graph.len() + RULES_WORTH_OF_NODES * node_limit).min(MOST_NODES),
            stats: vec![RuleStats::default(); self.rules.len()],
            stopped: vec![false; self.rules.len()],
            states: vec![NodeState::default(); graph.len()],
            queue: VecDeque::new(),
            changes: Vec::new(),
            applied: FxHashSet::with_capacity_and_hasher(2 * graph.len(), Default::default()),
            clock: 0,
            assumptions,
            graph,
        };
        for (node, state) in run.graph.ids().zip(&mut run.states) {
            state.is_reached = !matches!(run.graph.operator(node).symbol, Symbol::Statement(..) | Symbol::Block(..));
        }
        self.phases.iter().filter(|_| matches!(stage, Stage::Main | Stage::Tidy)).for_each(|&phase| run.phase(phase));
        // What a statement rule makes outlives this e-graph, so it must not rest on a guard that is still to be chosen.
        let has_rewrites = run.assumptions.adopts_nothing() && stage != Stage::Tidy;
        let rewrites = if has_rewrites { run.rewrites() } else { Vec::new() };
        let stopped: Vec<String> = self
            .rules
            .iter()
            .zip(run.stopped)
            .filter(|&(_, stopped)| stopped)
            .map(|(rule, _)| rule.name.clone())
            .collect();
        Saturation {
            stop: if stopped.is_empty() { Stop::Saturated } else { Stop::Budget(stopped) },
            stats: run.stats,
            rewrites,
        }
    }
}

/// The size at which a growing graph is rebuilt next. The steps grow with it, which keeps their sum linear.
fn next_rebuild(graph: &Graph) -> usize {
    graph.len() + graph.len() / 4 + 32
}

/// Which rules a node is waiting for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    /// Those whose pattern is at least this deep; a change that far below can concern no other.
    Change(usize),
    /// Those that the current phase brought.
    Phase,
}

#[derive(Clone, Copy, Default)]
struct NodeState {
    waiting: Option<Reason>,
    visited_at: u64,
    /// Whether some result has it. Guards and rules that turn out not to fit leave nodes that nothing needs.
    is_reached: bool,
}

pub(super) struct Run<'a> {
    pub schedule: &'a Schedule,
    pub stage: Stage,
    pub graph: &'a mut Graph,
    pub assumptions: &'a mut Assumptions,
    fast_math: FastMath,
    has_flags: bool,
    timed: bool,
    phase: u8,
    node_limit: usize,
    total_limit: usize,
    pub stats: Vec<RuleStats>,
    stopped: Vec<bool>,
    states: Vec<NodeState>,
    queue: VecDeque<Id>,
    /// Classes that changed, and when.
    changes: Vec<(Id, u64)>,
    applied: FxHashSet<(usize, Id, MatchedNodes)>,
    clock: u64,
}

impl Run<'_> {
    fn phase(&mut self, phase: u8) {
        self.phase = phase;
        for node in self.graph.ids() {
            if self.state(node).is_reached {
                self.enqueue(node, Reason::Phase);
            }
        }
        loop {
            let mut rebuild_at = next_rebuild(self.graph);
            while let Some(node) = self.queue.pop_front() {
                self.visit(node);
                // Until congruent nodes merge, a class that contains itself yields new copies without end.
                if self.graph.len() >= rebuild_at {
                    self.graph.rebuild();
                    rebuild_at = next_rebuild(self.graph);
                }
            }
            if self.changes.is_empty() || self.changes.len() * CLASSES_PER_CHANGE >= self.graph.len() {
                self.graph.rebuild();
                self.note_changes();
            }
            if self.changes.is_empty() {
                return;
            }
            self.revisit_around_changes();
        }
    }

    fn state(&mut self, node: Id) -> &mut NodeState {
        if usize::from(node) >= self.states.len() {
            self.states.resize(self.graph.len(), NodeState::default());
        }
        &mut self.states[usize::from(node)]
    }

    fn enqueue(&mut self, node: Id, reason: Reason) {
        let state = self.state(node);
        let waiting = state.waiting;
        state.waiting = Some(match waiting {
            Some(earlier) if earlier.max(reason) == Reason::Phase && earlier != reason => Reason::Change(0),
            _ => waiting.map_or(reason, |earlier| earlier.min(reason)),
        });
        if waiting.is_none() {
            self.queue.push_back(node);
        }
    }

    /// Queues the nodes of a result that are new, operands first.
    fn reach(&mut self, result: Id) {
        let mut found: SmallVec<[Id; 8]> = SmallVec::new();
        let mut waiting: SmallVec<[Id; 8]> = SmallVec::from_slice(&self.graph[result].members);
        while let Some(node) = waiting.pop() {
            if !std::mem::replace(&mut self.state(node).is_reached, true) {
                found.push(node);
                waiting.extend_from_slice(&self.graph.node(node).children);
            }
        }
        found.sort_unstable();
        found.into_iter().for_each(|node| self.enqueue(node, Reason::Change(0)));
    }

    fn note_changes(&mut self) {
        self.clock += 1;
        self.graph.take_changed().for_each(|class| self.changes.push((class, self.clock)));
    }

    fn revisit_around_changes(&mut self) {
        let deepest = self.schedule.depths.iter().copied().max().unwrap_or(0).max(1);
        let mut layer = std::mem::take(&mut self.changes);
        for distance in 0..=deepest {
            layer.iter_mut().for_each(|(class, _)| *class = self.graph.find(*class));
            layer.sort_unstable_by_key(|&(class, time)| (class, std::cmp::Reverse(time)));
            layer.dedup_by_key(|&mut (class, _)| class);
            let mut nodes = Vec::new();
            for &(class, time) in &layer {
                match distance {
                    0 => nodes.extend(self.graph[class].members.iter().map(|&node| (node, time))),
                    _ => nodes.extend(self.graph.parents(class).map(|node| (node, time))),
                }
            }
            nodes.retain(|&(node, _)| self.state(node).is_reached);
            for &(node, time) in &nodes {
                if self.state(node).visited_at < time {
                    self.enqueue(node, Reason::Change(distance));
                }
            }
            layer = nodes;
        }
    }

    fn visit(&mut self, node: Id) {
        let clock = self.clock;
        let state = self.state(node);
        let Some(reason) = state.waiting.take() else { return };
        if reason <= Reason::Change(1) {
            state.visited_at = clock;
        }
        if self.graph[node].forward.is_some() {
            return;
        }
        if let Some(copy) = self.graph.follow_forwards(node) {
            self.reach(copy);
        } else if self.has_come_round(node) {
            self.graph.supersede(node);
        } else if self.is_open_to_rules(node) {
            if self.graph.len() < self.total_limit {
                self.graph.follow_transposes(node).into_iter().for_each(|copy| self.reach(copy));
            }
            let schedule = self.schedule;
            let by_kind = self.graph.operator(node).kind().map_or(&[][..], |kind| &schedule.by_kind[kind as usize]);
            let mut outline = None;
            for &index in schedule.for_any_node.iter().chain(by_kind) {
                let rule = &schedule.rules[index];
                let is_due = match reason {
                    Reason::Change(distance) => rule.phase <= self.phase && schedule.depths[index] >= distance,
                    Reason::Phase => rule.phase == self.phase,
                };
                if is_due && schedule.sieves[index].passes(outline.get_or_insert_with(|| Outline::of(self.graph, node)))
                {
                    self.metered(index, |run, steps| run.try_rule(index, node, steps));
                    // What is left to say of a forwarded class is said of the one it forwards to.
                    if self.graph[node].forward.is_some() || self.graph.is_superseded(node) {
                        break;
                    }
                }
            }
        }
        self.note_changes();
    }

    fn is_open_to_rules(&self, node: Id) -> bool {
        let graph = &*self.graph;
        let is_start = || match graph.operator(node).kind() {
            Some(OpKind::Load | OpKind::Store) => true,
            // To start from every slice would take several times as long.
            slice @ Some(OpKind::ExtractSlice) => graph.operator(graph.node(node).children[0]).kind() == slice,
            _ => false,
        };
        let is_untidy = || graph[node].facts.is_uniform() || graph.history(node).made_by.is_some() || is_start();
        (self.stage == Stage::Main || is_untidy())
            && graph.protection(node) == Protection::None
            && !graph.is_stale(node)
    }

    /// Whether an extract was derived from one just like it, of the same class. Classes can hold each other, as a
    /// tensor and its reshape do, and an extract would go round them for ever with ever longer indices.
    fn has_come_round(&self, node: Id) -> bool {
        let graph = &*self.graph;
        let subject = |node: Id| (graph.node(node).operator, graph.node(node).children.first().map(|&x| graph.find(x)));
        let causes = std::iter::successors(graph.history(node).made_by, |cause| graph.history(cause.root).made_by);
        graph.operator(node).is_extract()
            && causes.skip(1).take(LONGEST_CIRCLE).any(|cause| subject(cause.root) == subject(node))
    }

    /// Runs `work` for a rule with the steps that it has left, and stops the rule once its budget is spent.
    pub fn metered(&mut self, index: usize, work: impl FnOnce(&mut Self, &mut u64)) {
        if self.stopped[index] || !(self.has_flags || self.fast_math.contains(self.schedule.rules[index].needs)) {
            return;
        }
        let started = self.timed.then(Instant::now);
        let allowed =
            (STEPS_PER_NODE * self.node_limit as u64).saturating_sub(self.stats[index].steps).min(STEPS_PER_TRY);
        let mut steps = allowed;
        work(self, &mut steps);
        self.stopped[index] = steps == 0 || self.stats[index].nodes > self.node_limit;
        self.stats[index].steps += allowed - steps;
        self.stats[index].time += started.map_or(Duration::ZERO, |started| started.elapsed());
    }

    /// Whether the user or the matched ops grant the fast-math flags that a rule needs.
    pub fn is_granted(&self, index: usize, found: &Match) -> bool {
        let needs = self.schedule.rules[index].needs;
        self.fast_math.contains(needs) || (self.fast_math | found.granted(self.graph)).contains(needs)
    }

    fn try_rule(&mut self, index: usize, root: Id, steps: &mut u64) {
        let rule = &*self.schedule.rules[index];
        for found in matches(self.graph, rule, root, steps) {
            let key = (index, root, MatchedNodes::from_slice(&found.nodes));
            if !self.is_granted(index, &found) || self.applied.contains(&key) {
                continue;
            }
            let size = self.graph.len();
            let tester = Some(&mut *self.assumptions);
            let applications = apply_with(self.graph, (rule, index), found, Guards::Check, tester, steps);
            if !applications.is_empty() {
                self.stats[index].matches += 1;
                self.applied.insert(key.clone());
            }
            for application in applications {
                let is_new = self.graph.find(application.result) != self.graph.find(root);
                self.reach(application.result);
                self.graph.relate(application.result, application.relation, Cause { rule: index, root }, &key.2);
                let is_part_of_itself = application.relation == Relation::Equal
                    && matches!(rule.result, Expr::Var(_))
                    && self.graph[application.result].members[0] < root;
                if rule.subsumes && is_new {
                    self.graph.subsume(root);
                } else if is_part_of_itself {
                    self.graph.supersede(root);
                }
            }
            self.stats[index].nodes += self.graph.len() - size;
            if self.stats[index].nodes > self.node_limit || self.graph.len() > self.total_limit.max(size) {
                *steps = 0;
                break;
            }
        }
    }
}
