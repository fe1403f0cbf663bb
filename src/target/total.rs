//! Adds up the covers of a labelled function: cycles by trip count, and local memory by liveness.

use super::labels::{Label, Labels, Node, Source};
use super::machine::Iteration;

use super::{Access, Cost, Finding, Line, Pricer, Role};
use crate::facts::{self, Facts};
use crate::ir::{Elem, Function, LIKELIHOOD, Op, OpKind, Type, VERSIONED};

const OVER_CAPACITY: &str = "more local memory is live at once than the target has";

/// Keeps the weight of a deep loop nest finite.
const MOST_EXECUTIONS: f64 = 1e30;

pub fn cost(pricer: &Pricer, function: &Function, itemize: bool) -> Cost {
    let facts = facts::analyze(function);
    let Labels { nodes, sources, mut labels, .. } = Labels::new(pricer, function, &facts);
    charge_copies(&nodes, &sources, &mut labels);
    let mut total = Total {
        pricer,
        function,
        facts: &facts,
        nodes: &nodes,
        labels: &labels,
        shares: pricer.lowering.surviving_shares(function, &facts, pricer.trip_count()),
        corrections: pricer.lowering.corrections(function, &facts),
        streamed: 0.0,
        itemize,
        held: vec![Held::default(); nodes.len()],
        reported: None,
        cost: Cost::default(),
    };
    let cycles = total.op(0, 0, 1.0);
    let Total { mut cost, held, streamed, .. } = total;
    cost.unrounded = pricer.lowering.roofline(cycles, streamed);
    cost.cycles = cost.unrounded.round() as u64;
    cost.local_bytes = peak_bytes(function, &nodes, &sources, &held);
    if cost.local_bytes > pricer.target.machine.capacity() {
        cost.problems.push(Finding::new(&function.op, OVER_CAPACITY));
    }
    pricer.lowering.audit(function, &facts, &mut |op, quirk| {
        if pricer.target.quirks.has(quirk) {
            let findings = if quirk.is_hazard() { &mut cost.warnings } else { &mut cost.problems };
            findings.push(Finding::new(op, quirk.effect()));
        }
    });
    if !cost.warnings.is_empty() {
        cost.remote = pricer.lowering.take_remote(function, &facts, &mut cost.warnings);
    }
    cost.legal = cost.problems.is_empty();
    cost.hazard_price = pricer.target.machine.hazard_price();
    cost
}

/// Adds the copy of each operand that an op overwrites although a later op, or a later iteration, reads it.
fn charge_copies(nodes: &[Node], sources: &[Source], labels: &mut [Label]) {
    if labels.iter().all(|label| label.cover.overwrites.is_none()) {
        return;
    }
    let mut last_read = vec![0; sources.len()];
    for Label { node, cover, .. } in labels.iter() {
        let operands = nodes[*node].op.operands.iter().zip(&cover.operands);
        operands.filter(|&(_, &role)| role == Role::DATA).for_each(|(value, _)| last_read[value.index()] = *node);
    }
    for Label { node, cover, .. } in labels {
        let Some((operand, cycles)) = cover.overwrites else { continue };
        let value = nodes[*node].op.operands[operand].index();
        let (Source::Result { node: source, .. } | Source::Argument { node: source, .. }) = sources[value] else {
            continue;
        };
        let around = std::iter::successors(Some(nodes[*node].parent), |&inner| Some(nodes[inner].parent));
        let is_repeated = around.take_while(|&outer| outer > source).any(|outer| nodes[outer].op.kind.is_loop());
        if is_repeated || last_read[value] > *node {
            cover.cycles += cycles;
        }
    }
}

/// The local memory that an op holds.
#[derive(Clone, Copy, Default)]
struct Held {
    is_live: bool,
    by_results: u64,
    while_running: u64,
}

struct Total<'a> {
    pricer: &'a Pricer<'a>,
    function: &'a Function,
    facts: &'a [Facts],
    nodes: &'a [Node<'a>],
    /// Those still to come.
    labels: &'a [Label],
    /// See `Lowering::surviving_shares`, `Lowering::corrections` and `Lowering::streamed`.
    shares: Vec<f64>,
    corrections: Vec<f64>,
    streamed: f64,
    itemize: bool,
    held: Vec<Held>,
    /// The latest finding, with its node.
    reported: Option<(usize, &'static str)>,
    cost: Cost,
}

impl Total<'_> {
    /// The cycles of one execution of an op, with the ops inside it.
    fn op(&mut self, node: usize, depth: usize, executions: f64) -> f64 {
        let op = self.nodes[node].op;
        let share = op.results.first().and_then(|result| self.shares.get(result.index())).copied().unwrap_or(1.0);
        let (mut cycles, mut is_paid) = (0.0, false);
        while let Some(label) = self.labels.first().filter(|label| label.node == node) {
            self.labels = &self.labels[1..];
            let is_computed = self.pricer.is_computed(label.role);
            if is_computed && std::mem::replace(&mut is_paid, true) {
                self.report(label);
            } else {
                let correction = self.corrections.get(node).filter(|_| label.role == Role::DATA);
                let own = (label.cover.cycles + correction.unwrap_or(&0.0)).max(0.0);
                cycles += own * share;
                self.record(label, own, depth, executions * share);
            }
        }
        let mut child = node + 1;
        for (index, region) in op.regions.iter().enumerate() {
            let runs = self.runs(op, index);
            let mut body = 0.0;
            for _ in region.blocks.iter().flat_map(|block| &block.ops) {
                body += self.op(child, depth + 1, (executions * runs).min(MOST_EXECUTIONS));
                child = self.nodes[child].end;
            }
            if op.kind == OpKind::For && self.held[node].is_live {
                let mut iteration = Iteration { cycles: body, trips: runs, local_bytes: 0 };
                self.pricer.lowering.overlap(op, self.function, self.facts, &mut iteration);
                (body, self.held[node].while_running) = (iteration.cycles, iteration.local_bytes);
            }
            cycles += body * runs;
        }
        cycles.min(u64::MAX as f64)
    }

    /// How often a region runs for each execution of its op.
    fn runs(&self, op: &Op, region: usize) -> f64 {
        match op.kind {
            OpKind::For | OpKind::While => facts::expected_trips(op, self.facts, self.pricer.trip_count()),
            OpKind::If if op.attrs.has(VERSIONED) || op.attrs.has(LIKELIHOOD) => {
                let holds = op.attrs.int(LIKELIHOOD).map_or(1.0, |percent| percent.clamp(0, 100) as f64 / 100.0);
                if region == 0 { holds } else { 1.0 - holds }
            }
            OpKind::Reduce | OpKind::Scan => {
                facts::with_view(op, self.function, self.facts, |view| self.pricer.lowering.combiner_runs(view))
            }
            _ => 1.0,
        }
    }

    fn record(&mut self, label: &Label, cycles: f64, depth: usize, executions: f64) {
        let (op, cover) = (self.nodes[label.node].op, &label.cover);
        let held = &mut self.held[label.node];
        held.is_live = true;
        held.by_results = held.by_results.max(cover.local_bytes);
        if cover.access.is_some() {
            let streamed = facts::with_view(op, self.function, self.facts, |view| self.pricer.lowering.streamed(view));
            self.streamed += streamed * executions;
        }
        match cover.access {
            Some(Access::Structured) => self.cost.accesses.structured += 1,
            Some(Access::Unstructured) => self.cost.accesses.unstructured += 1,
            Some(Access::Scalar) | None => {}
        }
        self.report(label);
        if self.itemize {
            self.list(label, cycles, depth, executions);
        }
    }

    /// An op is reported once for each reason, in however many roles it has it.
    fn report(&mut self, Label { node, cover, .. }: &Label) {
        let Some(reason) = cover.forbidden else { return };
        if self.reported.replace((*node, reason)) != Some((*node, reason)) {
            let findings = if cover.is_hazard { &mut self.cost.warnings } else { &mut self.cost.problems };
            findings.push(Finding::new(self.nodes[*node].op, reason));
        }
    }

    fn list(&mut self, &Label { node, role, ref cover }: &Label, cycles: f64, depth: usize, executions: f64) {
        let (op, lowering) = (self.nodes[node].op, &self.pricer.lowering);
        let mut instructions: Vec<(String, u64)> = Vec::new();
        let mut emit = |name: &str, count: u64| match instructions.iter_mut().find(|(known, _)| known == name) {
            Some((_, total)) => *total = total.saturating_add(count),
            None if count > 0 => instructions.push((name.to_owned(), count)),
            None => {}
        };
        let ty = facts::with_view(op, self.function, self.facts, |view| {
            lowering.instructions(view, role, cover, &mut emit);
            if *view.ty == Type::Unstated { String::new() } else { view.ty.to_string() }
        });
        for (name, count) in &instructions {
            let total = self.cost.instructions.entry(name.clone()).or_default();
            *total = total.saturating_add(*count);
        }
        self.cost.listing.push(Line {
            position: op.position,
            number: node,
            access: cover.access,
            op: op.name().to_owned(),
            ty,
            depth,
            role: (role != Role::DATA).then(|| lowering.role_name(role).to_owned()),
            instructions,
            cycles,
            executions,
        });
    }
}

/// The most local memory that is held at any op. Results hold theirs up to their last use, direct or through a view;
/// a use in a loop that they stand outside of lasts to the end of that loop.
fn peak_bytes(function: &Function, nodes: &[Node], sources: &[Source], held: &[Held]) -> u64 {
    let mut last_use: Vec<usize> = nodes.iter().map(|node| node.end - 1).collect();
    let mut change = vec![0i128; nodes.len() + 1];
    for (node, &Node { op, parent, end }) in nodes.iter().enumerate().rev() {
        if !held[node].is_live && op.kind != OpKind::Yield {
            continue;
        }
        for (bytes, last) in [(held[node].by_results, last_use[node]), (held[node].while_running, end - 1)] {
            change[node] += i128::from(bytes);
            change[last + 1] -= i128::from(bytes);
        }
        let is_view = held[node].by_results == 0 && refers_to_operands(op, function);
        for value in op.uses() {
            let Source::Result { node: source, .. } = sources[value.index()] else { continue };
            let mut last = if is_view { last_use[node] } else { node };
            let mut around = parent;
            while around > source {
                if nodes[around].op.kind.is_loop() {
                    last = last.max(nodes[around].end - 1);
                }
                around = nodes[around].parent;
            }
            last_use[source] = last_use[source].max(last);
        }
    }
    let live = change.iter().scan(0, |live, change| {
        *live += change;
        Some(*live)
    });
    u64::try_from(live.max().unwrap_or(0)).unwrap_or(u64::MAX)
}

/// Whether the results of `op`, if they have no memory of their own, are in that of its operands.
fn refers_to_operands(op: &Op, function: &Function) -> bool {
    use OpKind::*;
    let is_reference =
        |ty: &Type| matches!(ty, Type::MemDesc(_) | Type::MemRef(_)) || ty.elem().is_some_and(Elem::is_ptr);
    matches!(op.kind, ExpandDims | Reshape | ExtractSlice | DsaExtractSlice | ExtractTile | DsaToTensor | DsaBitcast)
        || op.results.iter().any(|&result| is_reference(function.values.ty(result)))
}
