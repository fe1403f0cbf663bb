//! Parses plain IR with a target's grammar: which ops are live, in which roles, and under which covers.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Cover, Covers, Pricer, Role};
use crate::facts::{self, Facts};
use crate::ir::{Effect, Function, Op, OpKind, Value};

/// A loop argument is taken to keep its role until its yielded value shows otherwise, and then labelling starts
/// again. After so many rounds no role is carried, which bounds the time.
const OPTIMISTIC_ROUNDS: usize = 6;

/// An op, numbered in program order.
pub struct Node<'a> {
    pub op: &'a Op,
    pub parent: usize,
    /// The number after the last op inside it.
    pub end: usize,
}

#[derive(Clone, Copy)]
pub enum Source {
    Unknown,
    Result { node: usize, index: usize },
    Argument { node: usize, index: usize },
}

pub struct Label {
    pub node: usize,
    pub role: Role,
    pub cover: Cover,
}

pub struct Labels<'a> {
    /// The function itself comes first.
    pub nodes: Vec<Node<'a>>,
    /// By value.
    pub sources: Vec<Source>,
    /// In the order of the nodes. A dead op has none.
    pub labels: Vec<Label>,
    pub carried: FxHashMap<Value, Roles>,
}

impl<'a> Labels<'a> {
    pub fn new(pricer: &Pricer, function: &'a Function, facts: &[Facts]) -> Self {
        let (mut nodes, mut sources) =
            (Vec::with_capacity(function.values.len()), vec![Source::Unknown; function.values.len()]);
        number(&function.op, 0, &mut nodes, &mut sources);
        let mut uncarried = FxHashSet::default();
        let mut round = 0;
        loop {
            let known_uncarried = uncarried.len();
            let mut labeller = Labeller {
                pricer,
                function,
                facts,
                nodes: &nodes,
                sources: &sources,
                uncarried: &mut uncarried,
                carries: round < OPTIMISTIC_ROUNDS,
                values: vec![ValueRoles::default(); sources.len()],
                needed: vec![Roles::default(); nodes.len()],
                work: Vec::new(),
                labels: Vec::with_capacity(nodes.len() + nodes.len() / 4),
                carried: FxHashMap::default(),
            };
            labeller.run();
            let Labeller { mut labels, carried, .. } = labeller;
            if uncarried.len() == known_uncarried {
                labels.sort_by_cached_key(|label| (label.node, label.role));
                return Self { nodes, sources, labels, carried };
            }
            round += 1;
        }
    }
}

fn number<'a>(op: &'a Op, parent: usize, nodes: &mut Vec<Node<'a>>, sources: &mut [Source]) {
    let node = nodes.len();
    nodes.push(Node { op, parent, end: 0 });
    op.results.iter().enumerate().for_each(|(index, value)| sources[value.index()] = Source::Result { node, index });
    for block in op.blocks() {
        block.args.iter().enumerate().for_each(|(index, arg)| sources[arg.index()] = Source::Argument { node, index });
        block.ops.iter().for_each(|inner| number(inner, node, nodes, sources));
    }
    nodes[node].end = nodes.len();
}

/// A set of roles.
#[derive(Clone, Copy, Default)]
pub struct Roles(u64);

impl Roles {
    pub fn has(self, role: Role) -> bool {
        self.0 >> role.0 & 1 == 1
    }

    /// The role with the highest number. A machine kind numbers a stricter role after a looser one.
    pub fn last(self) -> Role {
        Role(self.0.checked_ilog2().unwrap_or(0) as u16)
    }

    pub fn filter(self, keeps: impl Fn(Role) -> bool) -> Self {
        Self(
            (0..u64::BITS as u16).map(Role).filter(|&role| self.has(role) && keeps(role)).map(|role| 1 << role.0).sum(),
        )
    }

    /// Returns whether it is new.
    fn add(&mut self, role: Role) -> bool {
        let is_new = !self.has(role);
        self.0 |= 1 << role.0;
        is_new
    }
}

#[derive(Clone, Copy, Default)]
struct ValueRoles {
    decided: Roles,
    possible: Roles,
    wanted: Roles,
}

/// One of the values that an `scf.for` carries.
struct Carried {
    node: usize,
    argument: Value,
    initial: Value,
    yielded: Value,
}

enum Work {
    Value(Value, Role),
    Op(usize, Role),
}

struct Labeller<'a> {
    pricer: &'a Pricer<'a>,
    function: &'a Function,
    facts: &'a [Facts],
    nodes: &'a [Node<'a>],
    sources: &'a [Source],
    uncarried: &'a mut FxHashSet<(Value, Role)>,
    carries: bool,
    values: Vec<ValueRoles>,
    /// By node.
    needed: Vec<Roles>,
    work: Vec<Work>,
    labels: Vec<Label>,
    carried: FxHashMap<Value, Roles>,
}

impl Labeller<'_> {
    fn run(&mut self) {
        for (node, Node { op, .. }) in self.nodes.iter().enumerate() {
            if op.kind == OpKind::While || matches!(op.effect(), Effect::Write | Effect::Any) {
                self.need(node, Role::DATA);
            }
        }
        while let Some(work) = self.work.pop() {
            match work {
                Work::Value(value, role) => self.provide(value, role),
                Work::Op(node, role) => self.label(node, role),
            }
        }
    }

    fn need(&mut self, node: usize, role: Role) {
        if self.needed[node].add(role) {
            self.work.push(Work::Op(node, role));
        }
    }

    fn want(&mut self, value: Value, role: Role) {
        if self.values[value.index()].wanted.add(role) {
            self.work.push(Work::Value(value, role));
        }
    }

    fn provide(&mut self, value: Value, role: Role) {
        if let Some(carried) = self.as_carried(value) {
            let role = if self.pricer.is_computed(role) { Role::DATA } else { role };
            if !self.can_be(carried.yielded, role) {
                self.uncarried.insert((carried.argument, role));
                return;
            }
            if role != Role::DATA {
                self.carried.entry(carried.argument).or_default().add(role);
            }
            self.need(carried.node, Role::DATA);
            self.want(carried.initial, role);
            self.want(carried.yielded, role);
        } else if let Source::Result { node, index } = self.sources[value.index()] {
            self.need(node, role);
            let op = self.nodes[node].op;
            if op.kind == OpKind::If {
                let yielded = op.blocks().filter_map(|block| block.ops.last()?.operands.get(index));
                yielded.for_each(|&value| self.want(value, Role::DATA));
            }
        }
    }

    fn label(&mut self, node: usize, role: Role) {
        let Node { op, parent, end } = self.nodes[node];
        self.need(parent, Role::DATA);
        let mut covers = self.covers(op, role);
        let last = covers.len() - 1;
        let fits =
            |cover: &Cover| op.operands.iter().zip(&cover.operands).all(|(&value, &role)| self.can_be(value, role));
        let chosen = covers[..last].iter().position(fits).unwrap_or(last);
        let mut cover = covers.swap_remove(chosen);

        // What a loop carries is wanted one value at a time.
        let operands = if op.kind == OpKind::For { 3 } else { op.operands.len() };
        op.operands.iter().zip(&cover.operands).take(operands).for_each(|(&value, &role)| self.want(value, role));
        op.uses().skip(op.operands.len()).for_each(|value| self.want(value, Role::DATA));
        if !op.regions.is_empty() {
            self.pricer.lowering.inspect_regions(op, self.function, &mut cover);
        }
        if !matches!(op.kind, OpKind::For | OpKind::If) {
            let mut child = node + 1;
            while child < end {
                if self.nodes[child].op.effect() == Effect::Terminator {
                    self.need(child, Role::DATA);
                }
                child = self.nodes[child].end;
            }
        }
        self.labels.push(Label { node, role, cover });
    }

    fn covers(&self, op: &Op, role: Role) -> Covers {
        facts::with_view(op, self.function, self.facts, |view| self.pricer.covers(view, role))
    }

    fn as_carried(&self, value: Value) -> Option<Carried> {
        let (node, place) = match self.sources[value.index()] {
            Source::Result { node, index } => (node, index),
            Source::Argument { node, index } => (node, index.checked_sub(1)?),
            Source::Unknown => return None,
        };
        let op = Some(self.nodes[node].op).filter(|op| op.kind == OpKind::For)?;
        let body = op.body(0)?;
        Some(Carried {
            node,
            argument: *body.args.get(place + 1)?,
            initial: *op.operands.get(place + 3)?,
            yielded: *body.ops.last()?.operands.get(place)?,
        })
    }

    /// Whether `value` is spelled so that it can be had in `role`.
    fn can_be(&mut self, value: Value, role: Role) -> bool {
        if let Ok(answer) = self.answer(value, role) {
            return answer;
        }
        let mut questions = vec![(value, role)];
        while let Some(&(value, role)) = questions.last() {
            match self.decide(value, role) {
                Ok(answer) => {
                    let roles = &mut self.values[value.index()];
                    roles.decided.add(role);
                    roles.possible.0 |= u64::from(answer) << role.0;
                    questions.pop();
                }
                Err(open) => {
                    // Ops may use each other in a circle in a block that is never reached; the answer there is no.
                    self.values[value.index()].decided.add(role);
                    questions.push(open);
                }
            }
        }
        self.answer(value, role) == Ok(true)
    }

    /// The answer if it is known, or else the question.
    fn answer(&self, value: Value, role: Role) -> Result<bool, (Value, Role)> {
        let roles = self.values[value.index()];
        match role {
            _ if self.pricer.is_computed(role) => Ok(true),
            _ if roles.decided.has(role) => Ok(roles.possible.has(role)),
            _ => Err((value, role)),
        }
    }

    /// The answer, or a question that must be answered first.
    fn decide(&self, value: Value, role: Role) -> Result<bool, (Value, Role)> {
        if let Some(Carried { argument, initial, .. }) = self.as_carried(value) {
            let may = self.carries && self.pricer.lowering.carries(role) && !self.uncarried.contains(&(argument, role));
            let may = may && (value == argument || self.pricer.lowering.carries_out(role));
            return if may { self.answer(initial, role) } else { Ok(false) };
        }
        let Source::Result { node, .. } = self.sources[value.index()] else { return Ok(false) };
        let op = self.nodes[node].op;
        for cover in self.covers(op, role) {
            let mut answers = op.operands.iter().zip(&cover.operands).map(|(&value, &role)| self.answer(value, role));
            if answers.find(|answer| *answer != Ok(true)).unwrap_or(Ok(true))? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
