//! Builds the extraction problem of an e-graph: from the statements down, every node of each class with every cover
//! that the target has for it.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::copies::Copies;
use super::problem::{Alternative, Draft, Goal, GoalId, LoopId, MadeLoop, Problem, Via};
use super::problem::{ILLEGAL, INPUT_NODE, KNOWN_HAZARD, MADE_NODE, NEWLY_FORBIDDEN, SUBSUMED};
use super::spelling::{insertion, made_loop, prefix_slices, spell};
use crate::egraph::{Content, Graph, Id, Operator, Skeleton, Symbol};
use crate::facts::{self, Facts, OpView, Operand};
use crate::ir::{Attrs, Elem, OpKind, Position, Type, Value};
use crate::target::{Cost, Cover, Covers, Pricer, Role, Roles};

/// Each rule-made loop has goals of its own for its body, so many loops over one long chain of ops would make a
/// quadratic number. Beyond so many goals, and so many for each node, the loops that are unfinished are given up.
const MAX_LOOP_GOALS: (usize, usize) = (50_000, 2);

const NO_GOAL: GoalId = GoalId::MAX;

impl<'a> Problem<'a> {
    /// `input` is the cost of the function that was loaded.
    pub fn new(graph: &'a Graph, skeleton: &'a Skeleton<'a>, pricer: &Pricer, input: &Cost) -> Self {
        let (goals, alternatives) = (Vec::with_capacity(2 * graph.len()), Vec::with_capacity(5 * graph.len()));
        let mut formulator = Formulator {
            graph,
            skeleton,
            draft: Draft { goals, alternatives, loops: Vec::new(), subgoals: Vec::with_capacity(10 * graph.len()) },
            pricer,
            known: input.known_places().collect(),
            carried: FxHashMap::default(),
            copies: Copies::new(graph, skeleton),
            data_goals: vec![NO_GOAL; graph.len()],
            other_goals: FxHashMap::with_capacity_and_hasher(graph.len(), Default::default()),
            loop_goals_left: MAX_LOOP_GOALS.0 + MAX_LOOP_GOALS.1 * graph.len(),
        };
        formulator.statements();
        let mut next = skeleton.statements.len();
        while next < formulator.draft.goals.len() {
            formulator.class(next);
            next += 1;
        }
        formulator.draft.finish(graph, skeleton)
    }
}

struct Formulator<'a, 'p> {
    graph: &'a Graph,
    skeleton: &'a Skeleton<'a>,
    draft: Draft,
    pricer: &'p Pricer<'p>,
    /// The forbidden ops that the input already has, by position and reason.
    known: FxHashSet<(Position, &'static str)>,
    /// The arguments and results of loops that are available in roles besides data, with those roles.
    carried: FxHashMap<Value, Roles>,
    copies: Copies<'a>,
    /// By class, its goal as data outside any rule-made loop. Most goals are such, and need no hashing.
    data_goals: Vec<GoalId>,
    other_goals: FxHashMap<(Id, Role, Option<LoopId>), GoalId>,
    loop_goals_left: usize,
}

impl Formulator<'_, '_> {
    fn statements(&mut self) {
        let skeleton = self.skeleton;
        let root = |_| Goal { class: None, role: Role::DATA, inside: None, is_loop_scalar: false, alternatives: 0..0 };
        self.draft.goals.extend((0..skeleton.statements.len()).map(root));
        let mut carrying = self.carrying_statements();
        for (index, statement) in skeleton.statements.iter().enumerate() {
            let op = statement.op;
            let priced = |view: &OpView| self.pricer.covers(view, Role::DATA);
            let covers = match (&statement.content, carrying.remove(&index)) {
                (Content::Op { .. }, None) => facts::with_view(op, skeleton.function, &skeleton.facts, priced),
                (_, roles) => smallvec![Cover::new(0.0, &roles.unwrap_or_default())],
            };
            let uses = statement.content.uses();
            let first = self.draft.alternatives.len();
            let weight = self.graph.points[statement.before].weight;
            for cover in &covers {
                self.alternative(index, Via::Statement, cover, weight, &uses, op.position);
            }
            self.draft.goals[index].alternatives = first..self.draft.alternatives.len();
        }
    }

    /// The roles of the operands of each `scf.for` and of its yield, which are those of the loop's arguments.
    fn carrying_statements(&mut self) -> FxHashMap<usize, Vec<Role>> {
        let skeleton = self.skeleton;
        let carries_tensors = |op: &crate::ir::Op| {
            op.kind == OpKind::For && op.results.iter().any(|&result| skeleton.function.values.ty(result).is_tensor())
        };
        let mut statements = FxHashMap::default();
        if skeleton.statements.iter().any(|statement| carries_tensors(statement.op)) {
            self.carried = self.pricer.carried_roles(skeleton.function, &skeleton.facts);
        }
        for (index, statement) in skeleton.statements.iter().enumerate() {
            let (Content::Op { regions, .. }, OpKind::For) = (&statement.content, statement.op.kind) else { continue };
            let Some((body, &end)) = statement.op.body(0).zip(regions[0][0].last()) else { continue };
            let sets: Vec<_> =
                body.args[1..].iter().map(|arg| self.carried.get(arg).copied().unwrap_or_default()).collect();
            let roles: Vec<Role> = sets.iter().map(|set| set.last()).collect();
            let leaving = sets.iter().map(|&set| self.pricer.carried_out(set));
            self.carried.extend(statement.op.results.iter().copied().zip(leaving));
            statements.insert(index, [&[Role::DATA; 3], &roles[..]].concat());
            statements.insert(end, roles);
        }
        statements
    }

    fn class(&mut self, goal: GoalId) {
        let graph = self.graph;
        let Goal { class: Some(class), role, inside, .. } = self.draft.goals[goal] else { return };
        if inside.is_some() {
            let Some(left) = self.loop_goals_left.checked_sub(1) else { return };
            self.loop_goals_left = left;
        }
        let weight = self.weight(class, inside);
        let first = self.draft.alternatives.len();
        let members = &graph[class].members;
        for &node in members.iter().filter(|&&node| node == members[0] || !graph.has_older_twin(node)) {
            self.node(goal, node, weight);
        }
        for &(substitute, cause) in &graph[class].substitutes {
            self.alternative(
                goal,
                Via::Substitute(cause),
                &Cover::new(0.0, &[role]),
                0.0,
                &[substitute],
                Position::default(),
            );
        }
        self.draft.goals[goal].alternatives = first..self.draft.alternatives.len();
    }

    fn node(&mut self, goal: GoalId, node: Id, weight: f64) {
        let graph = self.graph;
        let Goal { role, inside, .. } = self.draft.goals[goal];
        let inputs = &self.skeleton.inputs;
        let position = graph.history(node).origin.map_or_else(Position::default, |origin| inputs[origin].op.position);
        let (operator, children) = (graph.operator(node), &graph.node(node).children[..]);
        let reads_other_memory =
            |id: LoopId| self.draft.loops[id].memory != Some(graph.points[graph.node(node).gate].memory);
        match operator.symbol {
            Symbol::Op(OpKind::Load) if inside.is_some_and(reads_other_memory) => {}
            Symbol::Op(_) | Symbol::Unspecified => {
                let spelling = spell(graph, node);
                let priced = |view: &OpView| {
                    let mut covers = self.pricer.covers(view, role);
                    if matches!(spelling.operands[..], [a, b] if graph.find(a) == graph.find(b)) {
                        keep_sides_alike(view.kind, &mut covers);
                    }
                    if view.ty.is_tensor() && role == Role::DATA {
                        let weight_of = |class: Id| self.weight(class, self.enclosing(class, inside));
                        self.copies.charge(
                            &mut covers,
                            node,
                            (view, &spelling.operands),
                            self.pricer,
                            (weight, weight_of),
                        );
                    }
                    covers
                };
                for cover in graph.with_view(&spelling.operator, &spelling.operands, priced).iter().flatten() {
                    self.alternative(goal, Via::Node(node), cover, weight, &spelling.operands, position);
                }
            }
            Symbol::Leaf(value) if self.carried.get(&value).is_some_and(|roles| roles.has(role)) => {
                self.alternative(goal, Via::Node(node), &Cover::new(0.0, &[]), weight, &[], position);
            }
            _ if !self.pricer.is_computed(role) => {}
            Symbol::Leaf(_) | Symbol::Counter { .. } => {
                self.alternative(goal, Via::Node(node), &Cover::new(0.0, &[]), weight, &[], position);
            }
            Symbol::Statement(..) | Symbol::Block(..) | Symbol::New(_) => {}
            Symbol::Prefix => {
                let ([taken, put], index) = (prefix_slices(operator), Type::from(Elem::Index));
                let mut cover = self.as_data(&taken, &[&operator.ty, &index]);
                add(&mut cover, self.as_data(&put, &[&taken.ty, &operator.ty, &index]), 1.0);
                self.alternative(goal, Via::Node(node), &cover, weight, children, position);
            }
            Symbol::Build | Symbol::Each => self.made_loop(goal, node, weight, position),
        }
    }

    fn made_loop(&mut self, goal: GoalId, node: Id, weight: f64, position: Position) {
        let (graph, around) = (self.graph, self.draft.goals[goal].inside);
        let (ty, children, counter) = (graph.ty(node), &graph.node(node).children, Type::from(Elem::I32));
        let ((level, end), expected) = (made_loop(graph, node), graph.operator(node).expected_trips());
        // An `each` may be equal to its own store, and must not stand inside itself without end.
        if graph.operator(node).symbol == Symbol::Each
            && self.loops_around(around).any(|id| self.draft.loops[id].level == level)
        {
            return;
        }
        let trips = expected.unwrap_or(end);
        let builds = graph.operator(node).symbol == Symbol::Build;
        let memory = match around {
            _ if !builds => None,
            Some(around) => self.draft.loops[around].memory,
            None => Some(graph.points[graph[node].scope.point].memory),
        };
        let bare = |kind: OpKind, ty: &Type| Operator::op(kind, Attrs::default(), ty.clone());
        let carried = &[ty][..usize::from(builds)];
        let mut cover = self.as_data(&bare(OpKind::For, ty), &[&[&counter; 3], carried].concat());
        add(&mut cover, self.as_data(&bare(OpKind::Yield, &Type::Unstated), carried), trips.into());
        let mut subgoals: SmallVec<[Id; 4]> = children[..2 + usize::from(expected.is_some())].into();
        if builds {
            let insertion = insertion(graph, node);
            let offsets = insertion.operands.iter().map(|&offset| graph.ty(offset));
            let types: SmallVec<[&Type; 4]> = [graph.ty(children[1]), ty].into_iter().chain(offsets).collect();
            add(&mut cover, self.as_data(&insertion.operator, &types), trips.into());
            add(&mut cover, self.as_data(&bare(OpKind::Empty, ty), &[]), 1.0);
            subgoals.extend(insertion.operands);
        }
        self.draft.loops.push(MadeLoop { around, level, weight: weight * f64::from(trips), memory });
        self.alternative(goal, Via::Loop(node, self.draft.loops.len() - 1), &cover, weight, &subgoals, position);
    }

    /// The cover of an op that takes unknown values of these types as data.
    fn as_data(&self, operator: &Operator, types: &[&Type]) -> Cover {
        let facts: SmallVec<[Facts; 4]> = types.iter().map(|ty| Facts::unknown(ty)).collect();
        let operands: SmallVec<[Operand; 4]> =
            types.iter().zip(&facts).map(|(ty, facts)| Operand { ty, facts }).collect();
        let kind = operator.kind().unwrap_or(OpKind::Unknown);
        let view = OpView { kind, attrs: &operator.attrs, ty: &operator.ty, operands: &operands, combiner: None };
        let cover = self.pricer.covers(&view, Role::DATA).pop().unwrap_or_else(|| Cover::new(0.0, &[]));
        Cover { operands: SmallVec::new(), ..cover }
    }

    /// Adds an alternative for `goal`. Operands beyond those to which `cover` gives a role are needed as data.
    fn alternative(&mut self, goal: GoalId, via: Via, cover: &Cover, weight: f64, operands: &[Id], position: Position) {
        let inside = if let Via::Loop(_, id) = via { Some(id) } else { self.draft.goals[goal].inside };
        let first = self.draft.subgoals.len();
        for (index, &operand) in operands.iter().enumerate() {
            let subgoal = self.goal(operand, cover.operands.get(index).copied().unwrap_or(Role::DATA), inside);
            self.draft.subgoals.push(subgoal);
        }
        let is_input = match via {
            Via::Node(node) => self.graph.history(node).made_by.is_none(),
            Via::Loop(..) | Via::Substitute(_) => false,
            Via::Statement => true,
        };
        let is_subsumed = matches!(via, Via::Node(node) if is_subsumed(self.graph, node));
        let subsumed = if is_subsumed { SUBSUMED } else { 0.0 };
        let is_known = cover.forbidden.is_some_and(|reason| self.known.contains(&(position, reason)));
        let forbidden = match cover.forbidden {
            None => 0.0,
            Some(_) if is_known && cover.is_hazard => KNOWN_HAZARD,
            Some(_) if is_known && is_input => ILLEGAL,
            Some(_) => NEWLY_FORBIDDEN,
        };
        self.draft.alternatives.push(Alternative {
            goal,
            via,
            cycles: cover.cycles * weight,
            penalty: forbidden + subsumed + if is_input { INPUT_NODE } else { MADE_NODE },
            forbidden: cover.forbidden,
            is_input,
            was_illegal: is_known && is_input && !cover.is_hazard,
            subgoals: first..self.draft.subgoals.len(),
        });
    }

    fn goal(&mut self, class: Id, role: Role, inside: Option<LoopId>) -> GoalId {
        let (class, inside) = (self.graph.find(class), self.enclosing(class, inside));
        let id = match (role, inside) {
            (Role::DATA, None) => &mut self.data_goals[usize::from(class)],
            _ => self.other_goals.entry((class, role, inside)).or_insert(NO_GOAL),
        };
        if *id == NO_GOAL {
            *id = self.draft.goals.len();
            let is_loop_scalar = inside.is_some() && self.graph.ty(class).is_scalar();
            self.draft.goals.push(Goal { class: Some(class), role, inside, is_loop_scalar, alternatives: 0..0 });
        }
        *id
    }

    /// The innermost of `inside` and the rule-made loops around it whose counter `class` depends on. A store is no
    /// value, so it stays in its loop even if it is the same on every trip.
    fn enclosing(&self, class: Id, inside: Option<LoopId>) -> Option<LoopId> {
        let is_store = || *self.graph.ty(class) == Type::Unstated;
        self.loops_around(inside)
            .find(|&id| self.graph[class].scope.counters[self.draft.loops[id].level] > 0 || is_store())
    }

    fn loops_around(&self, inside: Option<LoopId>) -> impl Iterator<Item = LoopId> {
        std::iter::successors(inside, |&id| self.draft.loops[id].around)
    }

    /// How often a class is computed in one run of the function.
    fn weight(&self, class: Id, inside: Option<LoopId>) -> f64 {
        inside.map_or_else(|| self.graph.points[self.graph[class].scope.point].weight, |id| self.draft.loops[id].weight)
    }
}

/// A constant subsumes the ops that equal it. `x - x` may read an unspecified `x`, of which a backend may let each use see
/// another value, so it must not stand for a zero.
fn is_subsumed(graph: &Graph, node: Id) -> bool {
    graph.history(node).is_subsumed || graph.is_literal(node) && graph.operator(node).kind() != Some(OpKind::Constant)
}

/// Each role of a class may get a spelling of its own. In `x - x` both sides must be one value, since two spellings of an
/// unspecified `x` need not agree.
fn keep_sides_alike(kind: OpKind, covers: &mut Covers) {
    let is_alike = |cover: &Cover| cover.operands.first() == cover.operands.get(1);
    if matches!(kind, OpKind::Subi | OpKind::Xori | OpKind::Cmpi) && covers.iter().any(is_alike) {
        covers.retain(|cover| is_alike(cover));
    }
}

fn add(sum: &mut Cover, part: Cover, times: f64) {
    sum.cycles += part.cycles * times;
    if sum.forbidden.is_none() {
        (sum.forbidden, sum.is_hazard) = (part.forbidden, part.is_hazard);
    }
}
