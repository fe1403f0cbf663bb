//! The extraction problem: what may be wanted, and the ways to have it, each with its price.

use std::ops::Range;

use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::spelling::{insertion, made_loop, prefix_slices, spell};
use crate::egraph::{Cause, Content, Graph, Id, Operator, Point, Skeleton, Symbol};
use crate::facts::{self, Facts, OpView, Operand};
use crate::ir::{Attrs, Elem, OpKind, Position, Type, Value};
use crate::target::{Cost, Cover, Pricer, Role};

/// Outweighs any saving, so that what the target forbids goes whenever the rules allow.
const ILLEGAL: f64 = 1e11;
/// Worse than keeping a few of the input's illegal ops.
const NEWLY_FORBIDDEN: f64 = 4.0 * ILLEGAL;
/// These three break ties: for fewer ops, for the input's ops, and against a hazard that the input had.
const INPUT_NODE: f64 = 1e-4;
const MADE_NODE: f64 = 1e-3;
const KNOWN_HAZARD: f64 = 1e-1;

/// Indices into [`Menu::wants`], [`Menu::offers`] and [`Menu::loops`].
pub type WantId = usize;
pub type OfferId = usize;
pub type LoopId = usize;

/// A class in a role, or a statement.
pub struct Want {
    pub class: Option<Id>,
    pub role: Role,
    /// The innermost rule-made loop whose counter it depends on.
    pub inside: Option<LoopId>,
    pub offers: Range<OfferId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Via {
    Node(Id),
    /// A `build` or an `each`.
    Loop(Id, LoopId),
    /// Its one need stands for it.
    Substitute(Cause),
    Statement,
}

/// One way to have a want.
pub struct Offer {
    pub want: WantId,
    pub via: Via,
    /// Modelled cycles in one run of the function, without its needs.
    pub cycles: f64,
    /// What is added to the cycles to steer the choice.
    pub penalty: f64,
    pub forbidden: Option<&'static str>,
    pub is_input: bool,
    /// Whether the input was illegal for the same reason at the same op.
    was_illegal: bool,
    needs: Range<usize>,
}

impl Offer {
    pub fn price(&self) -> f64 {
        self.cycles + self.penalty
    }

    pub fn node(&self) -> Option<Id> {
        match self.via {
            Via::Node(node) | Via::Loop(node, _) => Some(node),
            Via::Substitute(_) | Via::Statement => None,
        }
    }
}

/// A loop that a rule made.
pub struct MadeLoop {
    around: Option<LoopId>,
    level: usize,
    weight: f64,
    /// The version of memory that loads in it read. None may stand in a loop that stores.
    memory: Option<Point>,
}

pub struct Menu<'a> {
    pub graph: &'a Graph,
    pub skeleton: &'a Skeleton<'a>,
    /// The statements come first, in the skeleton's order. They are the roots.
    pub wants: Vec<Want>,
    pub offers: Vec<Offer>,
    pub loops: Vec<MadeLoop>,
    needs: Vec<WantId>,
    /// The offers that need each want.
    users: Vec<SmallVec<[OfferId; 2]>>,
    /// The wants that have offers, in groups. Only those of one group can need each other in a circle. Needs come first.
    order: Vec<WantId>,
    pub group_of: Vec<usize>,
}

impl<'a> Menu<'a> {
    /// `input` is the cost of the function that was loaded.
    pub fn new(graph: &'a Graph, skeleton: &'a Skeleton<'a>, pricer: &Pricer, input: &Cost) -> Self {
        let (wants, offers) = (Vec::with_capacity(2 * graph.len()), Vec::with_capacity(2 * graph.len()));
        let (loops, needs) = (Vec::new(), Vec::with_capacity(4 * graph.len()));
        let (users, order, group_of) = (Vec::new(), Vec::new(), Vec::new());
        let findings = input.problems.iter().chain(&input.warnings);
        let mut writer = Writer {
            menu: Menu { graph, skeleton, wants, offers, loops, needs, users, order, group_of },
            pricer,
            known: findings.map(|finding| (finding.position, finding.reason)).collect(),
            carried: FxHashMap::default(),
            ids: FxHashMap::with_capacity_and_hasher(2 * graph.len(), Default::default()),
        };
        writer.statements();
        let mut next = skeleton.statements.len();
        while next < writer.menu.wants.len() {
            writer.class(next);
            next += 1;
        }
        writer.menu.prune();
        writer.menu.link();
        writer.menu
    }

    pub fn roots(&self) -> Range<WantId> {
        0..self.skeleton.statements.len()
    }

    pub fn groups(&self) -> impl DoubleEndedIterator<Item = &[WantId]> {
        self.order.chunk_by(|&a, &b| self.group_of[a] == self.group_of[b])
    }

    pub fn needs(&self, offer: OfferId) -> &[WantId] {
        &self.needs[self.offers[offer].needs.clone()]
    }

    pub fn users(&self, want: WantId) -> &[OfferId] {
        &self.users[want]
    }

    pub fn leaves_no_choice(&self) -> bool {
        self.wants.iter().all(|want| want.offers.len() < 2)
    }

    /// Stops paying for the removal of the input's illegal ops. False if it has none.
    pub fn tolerate_illegal_input(&mut self) -> bool {
        let is_known = |offer: &&mut Offer| offer.was_illegal;
        self.offers.iter_mut().filter(is_known).map(|offer| offer.penalty = KNOWN_HAZARD).count() > 0
    }

    /// Drops the offers that need what cannot be had, and then those that nothing can use. Most values cannot be had in
    /// most roles, so that is much of the menu.
    fn prune(&mut self) {
        let mut is_possible = vec![true; self.wants.len()];
        let is_open = |offer: OfferId, is_possible: &[bool]| self.needs(offer).iter().all(|&need| is_possible[need]);
        // Needs mostly come after their users. Where not, a hopeless offer may stay, which does no harm.
        for (id, want) in self.wants.iter().enumerate().rev() {
            is_possible[id] = want.offers.clone().any(|offer| is_open(offer, &is_possible));
        }
        let (mut is_wanted, mut is_kept) = (vec![false; self.wants.len()], vec![false; self.offers.len()]);
        let mut waiting: Vec<WantId> = self.roots().collect();
        while let Some(want) = waiting.pop() {
            if !std::mem::replace(&mut is_wanted[want], true) {
                for offer in self.wants[want].offers.clone().filter(|&offer| is_open(offer, &is_possible)) {
                    is_kept[offer] = true;
                    waiting.extend(self.needs(offer));
                }
            }
        }
        let mut end = 0;
        for want in &mut self.wants {
            let start = end;
            end += want.offers.clone().filter(|&offer| is_kept[offer]).count();
            want.offers = start..end;
        }
        let mut is_kept = is_kept.into_iter();
        self.offers.retain(|_| is_kept.next() == Some(true));
    }

    fn link(&mut self) {
        let mut links = DiGraph::<(), (), usize>::with_capacity(self.wants.len(), self.needs.len());
        self.wants.iter().for_each(|_| _ = links.add_node(()));
        self.users = vec![SmallVec::new(); self.wants.len()];
        for (id, offer) in self.offers.iter().enumerate() {
            for &need in &self.needs[offer.needs.clone()] {
                links.add_edge(offer.want.into(), need.into(), ());
                self.users[need].push(id);
            }
        }
        self.group_of = vec![usize::MAX; self.wants.len()];
        for (index, group) in petgraph::algo::kosaraju_scc(&links).into_iter().enumerate() {
            for want in group.into_iter().map(|want| want.index()).filter(|&want| !self.wants[want].offers.is_empty()) {
                self.group_of[want] = index;
                self.order.push(want);
            }
        }
    }
}

struct Writer<'a, 'p> {
    menu: Menu<'a>,
    pricer: &'p Pricer<'p>,
    /// What the input already does that the target forbids.
    known: FxHashSet<(Position, &'static str)>,
    /// The arguments and results of loops that can be had as more than data.
    carried: FxHashMap<Value, Role>,
    ids: FxHashMap<(Id, Role, Option<LoopId>), WantId>,
}

impl Writer<'_, '_> {
    fn statements(&mut self) {
        let skeleton = self.menu.skeleton;
        let root = |_| Want { class: None, role: Role::DATA, inside: None, offers: 0..0 };
        self.menu.wants.extend(self.menu.roots().map(root));
        let mut carrying = self.carrying_statements();
        for (index, statement) in skeleton.statements.iter().enumerate() {
            let op = statement.op;
            let priced = |view: &OpView| self.pricer.covers(view, Role::DATA);
            let covers = match (&statement.content, carrying.remove(&index)) {
                (Content::Op { .. }, None) => facts::with_view(op, skeleton.function, &skeleton.facts, priced),
                (_, roles) => smallvec![Cover::new(0.0, &roles.unwrap_or_default())],
            };
            let uses = statement.content.uses();
            let first = self.menu.offers.len();
            let weight = self.menu.graph.points[statement.before].weight;
            for cover in &covers {
                self.offer(index, Via::Statement, cover, weight, &uses, op.position);
            }
            self.menu.wants[index].offers = first..self.menu.offers.len();
        }
    }

    /// The roles of the operands of each `scf.for` and of its yield, which are those of the loop's arguments.
    fn carrying_statements(&mut self) -> FxHashMap<usize, Vec<Role>> {
        let skeleton = self.menu.skeleton;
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
            let role = |arg: &Value| self.carried.get(arg).copied().unwrap_or(Role::DATA);
            let roles: Vec<Role> = body.args[1..].iter().map(role).collect();
            self.carried.extend(statement.op.results.iter().copied().zip(roles.iter().copied()));
            statements.insert(index, [&[Role::DATA; 3], &roles[..]].concat());
            statements.insert(end, roles);
        }
        statements
    }

    fn class(&mut self, want: WantId) {
        let graph = self.menu.graph;
        let Want { class: Some(class), role, inside, .. } = self.menu.wants[want] else { return };
        let weight = inside.map_or(graph.points[graph[class].scope.point].weight, |id| self.menu.loops[id].weight);
        let first = self.menu.offers.len();
        for &node in graph[class].members.iter().filter(|&&node| !graph.has_older_twin(node)) {
            self.node(want, node, weight);
        }
        for &(substitute, cause) in &graph[class].substitutes {
            self.offer(
                want,
                Via::Substitute(cause),
                &Cover::new(0.0, &[role]),
                0.0,
                &[substitute],
                Position::default(),
            );
        }
        self.menu.wants[want].offers = first..self.menu.offers.len();
    }

    fn node(&mut self, want: WantId, node: Id, weight: f64) {
        let graph = self.menu.graph;
        let Want { role, inside, .. } = self.menu.wants[want];
        let inputs = &self.menu.skeleton.inputs;
        let position = graph.history(node).origin.map_or_else(Position::default, |origin| inputs[origin].op.position);
        let (operator, children) = (graph.operator(node), &graph.node(node).children[..]);
        let reads_other_memory =
            |id: LoopId| self.menu.loops[id].memory != Some(graph.points[graph.node(node).gate].memory);
        match operator.symbol {
            Symbol::Op(OpKind::Load) if inside.is_some_and(reads_other_memory) => {}
            Symbol::Op(_) | Symbol::Unspecified => {
                let spelling = spell(graph, node);
                let priced = |view: &OpView| self.pricer.covers(view, role);
                for cover in graph.with_view(&spelling.operator, &spelling.operands, priced).iter().flatten() {
                    self.offer(want, Via::Node(node), cover, weight, &spelling.operands, position);
                }
            }
            Symbol::Leaf(value) if self.carried.get(&value) == Some(&role) => {
                self.offer(want, Via::Node(node), &Cover::new(0.0, &[]), weight, &[], position);
            }
            _ if !self.pricer.is_computed(role) => {}
            Symbol::Leaf(_) | Symbol::Counter { .. } => {
                self.offer(want, Via::Node(node), &Cover::new(0.0, &[]), weight, &[], position);
            }
            Symbol::Prefix => {
                let ([taken, put], index) = (prefix_slices(operator), Type::from(Elem::Index));
                let mut cover = self.as_data(&taken, &[&operator.ty, &index]);
                add(&mut cover, self.as_data(&put, &[&taken.ty, &operator.ty, &index]), 1.0);
                self.offer(want, Via::Node(node), &cover, weight, children, position);
            }
            Symbol::Build | Symbol::Each => self.made_loop(want, node, weight, position),
        }
    }

    fn made_loop(&mut self, want: WantId, node: Id, weight: f64, position: Position) {
        let (graph, around) = (self.menu.graph, self.menu.wants[want].inside);
        let (ty, children, counter) = (graph.ty(node), &graph.node(node).children, Type::from(Elem::I32));
        let (level, trips) = made_loop(graph, node);
        let builds = graph.operator(node).symbol == Symbol::Build;
        let memory = match around {
            _ if !builds => None,
            Some(around) => self.menu.loops[around].memory,
            None => Some(graph.points[graph[node].scope.point].memory),
        };
        let bare = |kind: OpKind, ty: &Type| Operator::op(kind, Attrs::default(), ty.clone());
        let carried = &[ty][..usize::from(builds)];
        let mut cover = self.as_data(&bare(OpKind::For, ty), &[&[&counter; 3], carried].concat());
        add(&mut cover, self.as_data(&bare(OpKind::Yield, &Type::Unstated), carried), trips.into());
        let mut needs: SmallVec<[Id; 4]> = children[..2].into();
        if builds {
            let insertion = insertion(graph, node);
            let offsets = insertion.operands.iter().map(|&offset| graph.ty(offset));
            let types: SmallVec<[&Type; 4]> = [graph.ty(children[1]), ty].into_iter().chain(offsets).collect();
            add(&mut cover, self.as_data(&insertion.operator, &types), trips.into());
            add(&mut cover, self.as_data(&bare(OpKind::Empty, ty), &[]), 1.0);
            needs.extend(insertion.operands);
        }
        self.menu.loops.push(MadeLoop { around, level, weight: weight * f64::from(trips), memory });
        self.offer(want, Via::Loop(node, self.menu.loops.len() - 1), &cover, weight, &needs, position);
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

    /// Operands beyond those that `cover` names are wanted as data.
    fn offer(&mut self, want: WantId, via: Via, cover: &Cover, weight: f64, operands: &[Id], position: Position) {
        let inside = if let Via::Loop(_, id) = via { Some(id) } else { self.menu.wants[want].inside };
        let first = self.menu.needs.len();
        for (index, &operand) in operands.iter().enumerate() {
            let need = self.want(operand, cover.operands.get(index).copied().unwrap_or(Role::DATA), inside);
            self.menu.needs.push(need);
        }
        let is_input = match via {
            Via::Node(node) => self.menu.graph.history(node).made_by.is_none(),
            Via::Loop(..) | Via::Substitute(_) => false,
            Via::Statement => true,
        };
        let is_known = cover.forbidden.is_some_and(|reason| self.known.contains(&(position, reason)));
        let forbidden = match cover.forbidden {
            None => 0.0,
            Some(_) if is_known && cover.is_hazard => KNOWN_HAZARD,
            Some(_) if is_known && is_input => ILLEGAL,
            Some(_) => NEWLY_FORBIDDEN,
        };
        self.menu.offers.push(Offer {
            want,
            via,
            cycles: cover.cycles * weight,
            penalty: forbidden + if is_input { INPUT_NODE } else { MADE_NODE },
            forbidden: cover.forbidden,
            is_input,
            was_illegal: is_known && is_input && !cover.is_hazard,
            needs: first..self.menu.needs.len(),
        });
    }

    fn want(&mut self, class: Id, role: Role, mut inside: Option<LoopId>) -> WantId {
        let Menu { graph, loops, wants, .. } = &mut self.menu;
        let class = graph.find(class);
        while let Some(made) = inside.map(|id| &loops[id]).filter(|made| graph[class].scope.counters[made.level] == 0) {
            inside = made.around;
        }
        *self.ids.entry((class, role, inside)).or_insert_with(|| {
            wants.push(Want { class: Some(class), role, inside, offers: 0..0 });
            wants.len() - 1
        })
    }
}

fn add(sum: &mut Cover, part: Cover, times: f64) {
    sum.cycles += part.cycles * times;
    if sum.forbidden.is_none() {
        (sum.forbidden, sum.is_hazard) = (part.forbidden, part.is_hazard);
    }
}
