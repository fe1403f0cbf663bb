//! The e-graph with its analysis.
//!
//! egg numbers a class by the node that founded it, so an [`Id`] names a node as well as that node's class.

use std::sync::LazyLock;

use egg::{Analysis, DidMerge, EGraph, Id, Language};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::{Kinds, Node, Operator, OperatorId, Order, Point, Points, Protection, Scope, StatementView, Symbol};
use crate::facts::{self, Facts, OpView, Operand};
use crate::ir::{Attr, Attrs, Elem, OpKind, Type};

/// How often a class's facts may improve. An unsound rule can make a range shrink one number at a time.
const MOST_REFINEMENTS: u8 = 16;

/// How many nodes of a class are searched for a twin, so that a huge class does not take quadratic time.
const MOST_TWINS: usize = 32;

/// One application of a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cause {
    pub rule: usize,
    /// The node that its pattern matched.
    pub root: Id,
}

/// How the result of a rule relates to what it matched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    /// It may stand for the match, but the match may not stand for it.
    Refines,
}

#[derive(Debug)]
pub struct Class {
    pub facts: Facts,
    pub scope: Scope,
    /// Its nodes, oldest first.
    pub members: SmallVec<[Id; 2]>,
    /// The ops among them.
    pub kinds: Kinds,
    /// Classes that may stand for this one, but not the other way round.
    pub substitutes: Vec<(Id, Cause)>,
    /// A substitute that is equal wherever this class is available, and is available more widely. Rules work on
    /// that one instead.
    pub forward: Option<Id>,
    refinements: u8,
}

/// Where a node came from.
#[derive(Clone, Copy, Debug, Default)]
pub struct History {
    /// The op, in [`Skeleton::inputs`](super::Skeleton::inputs), that it is or replaces.
    pub origin: Option<usize>,
    /// `None` for a node of the input.
    pub made_by: Option<Cause>,
    /// Whether rules need look at it no more: another node repeats it so, or it is equal to a part of itself.
    pub is_superseded: bool,
    /// Whether a rule with `:subsumes` has replaced it.
    pub is_subsumed: bool,
    /// Whether [`Graph::follow_transposes`] made it.
    pub follows_a_transpose: bool,
}

/// Why `to` may stand for the node `from`.
#[derive(Clone, Debug)]
pub struct Link {
    pub from: Id,
    pub to: Id,
    /// `None` if `to` repeats `from` with other children that are equal.
    pub rule: Option<usize>,
    /// The nodes that the rule's pattern matched.
    pub matched: SmallVec<[Id; 4]>,
}

#[derive(Default)]
pub struct Tables {
    operators: Vec<(Operator, Protection)>,
    operator_ids: FxHashMap<Operator, OperatorId>,
    /// Rules make many constants, and this finds their operators without building attributes.
    constants: FxHashMap<(u64, Type), OperatorId>,
    /// By the class's [`Id`]. They are not kept in egg, which would look each one up in a hash table.
    classes: Vec<Class>,
    /// Classes that gained nodes, facts or a forward since [`Graph::take_changed`].
    changed: Vec<Id>,
    /// Classes with a forward that have merged since [`Graph::cut_circles`].
    merged_forwards: Vec<Id>,
}

#[derive(Default)]
pub struct Graph {
    egraph: EGraph<Node, Tables>,
    histories: Vec<History>,
    /// Since the last rebuild.
    has_merged: bool,
    /// The pointers and the mask whose spelling a rule last asked for, and the answer. A dozen rules ask in a row.
    pub last_spelling: Option<([Id; 2], &'static str)>,
    pub links: Vec<Link>,
    pub points: Points,
    /// By origin: whether the op is an access, or only spells the address or the mask of one. Empty if none does.
    pub addressing: Vec<bool>,
    /// The statements that patterns can match.
    pub statements: Vec<StatementView>,
    /// For each leaf that one of those defines, that statement's number.
    pub owners: FxHashMap<Id, u32>,
    /// The store or other statement that has just run at a point.
    pub last_at: FxHashMap<Point, Id>,
    /// The points at which the last statement could be put off until just before the next.
    pub follows_directly: FxHashSet<Point>,
    /// By origin, the node of each op of the input.
    pub inputs: Vec<Id>,
    /// The `tt.divisibility` of the leaf of each parameter that a guard may test.
    pub parameters: FxHashMap<Id, i64>,
    /// How many threads the target runs a program with, if that is known.
    pub threads: i64,
    /// Whether a guard tests an equation, from which a scalar may be a multiple of more than its ops show.
    pub has_equations: bool,
    /// What loops and assumptions say of pairs of scalars.
    pub orders: Vec<Order>,
}

/// What egg holds of a class, and hands to [`Analysis::merge`].
#[derive(Debug)]
pub enum Handle {
    Class(Id),
    /// The facts of one node, worked out again.
    Remade(Box<Facts>),
}

fn class_of(egraph: &EGraph<Node, Tables>, id: Id) -> &Class {
    &egraph.analysis.classes[usize::from(egraph.find(id))]
}

fn operator_of(egraph: &EGraph<Node, Tables>, id: OperatorId) -> &Operator {
    &egraph.analysis.operators[id.0 as usize].0
}

fn with_view<T>(
    egraph: &EGraph<Node, Tables>,
    operator: &Operator,
    children: &[Id],
    read: impl FnOnce(&OpView) -> T,
) -> Option<T> {
    let kind = operator.kind()?;
    let operand = |&child: &Id| Operand {
        ty: &operator_of(egraph, egraph.id_to_node(child).operator).ty,
        facts: &class_of(egraph, child).facts,
    };
    Some(facts::with_operands(children, operand, |operands| {
        let ty = if kind == OpKind::Store { operands[1].ty } else { &operator.ty };
        read(&OpView { kind, attrs: &operator.attrs, ty, operands, combiner: operator.combiner })
    }))
}

fn facts_of(egraph: &EGraph<Node, Tables>, node: &Node) -> Facts {
    let operator = operator_of(egraph, node.operator);
    let known = match operator.symbol {
        Symbol::Counter { trips, .. } => {
            Some(Facts::of_range(facts::Interval { lo: 0, hi: i64::from(trips) - 1 }, 0, Elem::I32))
        }
        Symbol::Op(OpKind::Store) | Symbol::Statement(..) => None,
        _ => with_view(egraph, operator, &node.children, facts::transfer),
    };
    known.unwrap_or_else(|| Facts::unknown(&operator.ty))
}

fn scope_of(egraph: &EGraph<Node, Tables>, node: &Node) -> Scope {
    let of_child = |&child: &Id| class_of(egraph, child).scope;
    let mut scope = node.children.iter().map(of_child).fold(Scope::at(node.gate), Scope::join);
    match operator_of(egraph, node.operator).symbol {
        // What these hold may depend on the variables that they bind.
        Symbol::Statement(..) | Symbol::New(_) => scope.point = node.gate,
        Symbol::Counter { level, trips } => scope.counters[usize::from(level)] = trips,
        Symbol::Build | Symbol::Each => {
            let counter = of_child(&node.children[0]).counters;
            scope.counters = std::array::from_fn(|level| if counter[level] == 0 { scope.counters[level] } else { 0 });
        }
        _ => {}
    }
    scope
}

impl Class {
    /// Whether it gained from `facts`, and whether it now knows more than they say.
    fn refine(&mut self, facts: &Facts) -> DidMerge {
        let met = self.facts.meet(facts);
        let merged = DidMerge(met != self.facts && self.refinements < MOST_REFINEMENTS, met != *facts);
        if merged.0 {
            self.facts = met;
            self.refinements += 1;
        }
        merged
    }
}

impl Analysis<Node> for Tables {
    type Data = Handle;

    fn make(egraph: &mut EGraph<Node, Self>, node: &Node, id: Id) -> Handle {
        let class = Class {
            facts: facts_of(egraph, node),
            scope: scope_of(egraph, node),
            members: smallvec![id],
            kinds: Kinds::of(operator_of(egraph, node.operator).kind()),
            substitutes: Vec::new(),
            forward: None,
            refinements: 0,
        };
        egraph.analysis.classes.push(class);
        Handle::Class(id)
    }

    fn remake(egraph: &mut EGraph<Node, Self>, node: &Node, _: Id) -> Handle {
        Handle::Remade(Box::new(facts_of(egraph, node)))
    }

    fn merge(&mut self, own: &mut Handle, other: Handle) -> DidMerge {
        let &mut Handle::Class(own) = own else { unreachable!("egg keeps only what `make` gave") };
        let other = match other {
            Handle::Class(other) => other,
            Handle::Remade(facts) => {
                let has_gained = self.classes[usize::from(own)].refine(&facts).0;
                self.changed.extend(has_gained.then_some(own));
                return DidMerge(has_gained, false);
            }
        };
        let [a, b] = self.classes.get_disjoint_mut([own, other].map(usize::from)).expect("two classes merge");
        self.changed.push(own);
        a.members.extend(std::mem::take(&mut b.members));
        a.members.sort();
        a.kinds = a.kinds.union(b.kinds);
        b.substitutes.retain(|(new, _)| a.substitutes.iter().all(|(known, _)| known != new));
        a.substitutes.append(&mut b.substitutes);
        a.forward = a.forward.or(b.forward);
        self.merged_forwards.extend(a.forward.map(|_| own));
        a.refine(&b.facts)
    }
}

impl std::ops::Index<Id> for Graph {
    type Output = Class;

    fn index(&self, id: Id) -> &Class {
        class_of(&self.egraph, id)
    }
}

impl Graph {
    /// With room for so many nodes.
    pub fn with_capacity(nodes: usize) -> Self {
        let mut graph = Self { histories: Vec::with_capacity(nodes), ..Self::default() };
        graph.egraph.analysis.classes.reserve(nodes);
        graph.egraph.analysis.operators.reserve(nodes / 4);
        graph.egraph.analysis.operator_ids.reserve(nodes / 4);
        graph
    }

    /// The number of nodes ever added.
    pub fn len(&self) -> usize {
        self.histories.len()
    }

    pub fn ids(&self) -> impl Iterator<Item = Id> + use<> {
        (0..self.len()).map(Id::from)
    }

    /// The node as it was added; its children may since have been merged with others.
    pub fn node(&self, id: Id) -> &Node {
        self.egraph.id_to_node(id)
    }

    pub fn interned(&self, operator: OperatorId) -> &Operator {
        operator_of(&self.egraph, operator)
    }

    pub fn operator(&self, node: Id) -> &Operator {
        self.interned(self.node(node).operator)
    }

    pub fn protection(&self, node: Id) -> Protection {
        self.egraph.analysis.operators[self.node(node).operator.0 as usize].1
    }

    pub fn ty(&self, id: Id) -> &Type {
        &self.operator(id).ty
    }

    pub fn history(&self, node: Id) -> &History {
        &self.histories[usize::from(node)]
    }

    pub fn find(&self, id: Id) -> Id {
        self.egraph.find(id)
    }

    fn class_mut(&mut self, id: Id) -> &mut Class {
        let class = self.find(id);
        &mut self.egraph.analysis.classes[usize::from(class)]
    }

    /// Whether the op with this origin is wanted as more than an address or a mask.
    pub fn is_computed(&self, origin: Option<usize>) -> bool {
        origin.and_then(|origin| self.addressing.get(origin)) != Some(&true)
    }

    /// The class that rules should use for `id`.
    pub fn resolve(&self, mut id: Id) -> Id {
        loop {
            let class = self.find(id);
            let Some(forward) = self.egraph.analysis.classes[usize::from(class)].forward else { return class };
            id = forward;
        }
    }

    /// Keeps rules from matching `node`. In a class that holds `x + 0` beside `x`, they would go round in circles.
    pub fn supersede(&mut self, node: Id) {
        self.histories[usize::from(node)].is_superseded = true;
    }

    pub fn subsume(&mut self, node: Id) {
        self.supersede(node);
        self.histories[usize::from(node)].is_subsumed = true;
    }

    pub fn is_superseded(&self, id: Id) -> bool {
        self.history(id).is_superseded || self.is_literal(id) && self.operator(id).kind() != Some(OpKind::Constant)
    }

    /// Whether another node says all that this one does.
    pub fn is_stale(&self, id: Id) -> bool {
        self.is_superseded(id) || self.has_older_twin(id)
    }

    pub fn has_older_twin(&self, id: Id) -> bool {
        self.older_twin(id).is_some()
    }

    /// The first node of its class that is the same op on the same classes.
    pub fn older_twin(&self, id: Id) -> Option<Id> {
        let members = &self[id].members;
        (members[0] < id).then_some(())?;
        let node = self.node(id);
        let is_twin = |other: &Node| {
            other.matches(node)
                && other.children.iter().zip(&node.children).all(|(&a, &b)| self.find(a) == self.find(b))
        };
        let mut older = members.iter().copied().take(MOST_TWINS).take_while(|&member| member < id);
        older.find(|&member| is_twin(self.node(member)))
    }

    /// Whether a class holds a scalar or splat `arith.constant`.
    pub fn is_literal(&self, class: Id) -> bool {
        self[class].facts.constant.is_some()
            && self[class].members.iter().any(|&node| self.operator(node).kind() == Some(OpKind::Constant))
    }

    pub fn is_loop_argument(&self, class: Id) -> bool {
        let point = self[class].scope.point;
        self.points[point].before_loop.is_some_and(|before| self.points.parent(point) == Some(before))
            && self[class].members.iter().any(|&node| matches!(self.operator(node).symbol, Symbol::Leaf(_)))
    }

    pub fn parents(&self, class: Id) -> impl Iterator<Item = Id> {
        self.egraph[class].parents()
    }

    /// Calls `read` with the view of an op on these children; `None` for the symbols that are no ops.
    pub fn with_view<T>(&self, operator: &Operator, children: &[Id], read: impl FnOnce(&OpView) -> T) -> Option<T> {
        with_view(&self.egraph, operator, children, read)
    }

    pub fn intern(&mut self, operator: Operator) -> OperatorId {
        let tables = &mut self.egraph.analysis;
        *tables.operator_ids.entry(operator).or_insert_with_key(|operator| {
            tables.operators.push((operator.clone(), operator.protection()));
            OperatorId(tables.operators.len() as u32 - 1)
        })
    }

    pub fn lookup(&self, mut node: Node) -> Option<Id> {
        self.egraph.lookup(&mut node)
    }

    /// Adds a node with that history, or finds the class that has it already.
    pub fn add_node(&mut self, node: Node, history: History) -> Id {
        let id = self.egraph.add(node);
        self.histories.resize(self.egraph.nodes().len(), history);
        id
    }

    pub fn add(&mut self, operator: Operator, gate: Point, children: &[Id], history: History) -> Id {
        let operator = self.intern(operator);
        self.add_node(Node { operator, gate, children: SmallVec::from_slice(children) }, history)
    }

    /// A scalar or splat constant.
    pub fn add_constant(&mut self, bits: u64, ty: Type, history: History) -> Option<Id> {
        let elem = ty.elem().filter(|elem| !elem.is_ptr() && ty.is_static())?;
        let key = (bits, ty);
        let operator = self.egraph.analysis.constants.get(&key).copied().unwrap_or_else(|| {
            let attrs = Attrs::default().with("value", Attr::Number { bits, elem });
            let operator = self.intern(Operator::op(OpKind::Constant, attrs, key.1.clone()));
            self.egraph.analysis.constants.insert(key, operator);
            operator
        });
        Some(self.add_node(Node { operator, gate: Point::ROOT, children: SmallVec::new() }, history))
    }

    /// Whether an op on these children must be kept from running where the input did not run it.
    pub fn needs_gate(&self, operator: &Operator, children: &[Id]) -> bool {
        let is_partial = operator.kind().is_some_and(OpKind::is_partial);
        // A hint may be true only in the branch where it stands.
        is_partial && self.with_view(operator, children, facts::is_defined) == Some(false)
            || operator.protection() != Protection::None
    }

    /// Adds to what is known of a class.
    pub fn learn(&mut self, class: Id, facts: &Facts) {
        let data = self.class_mut(class);
        data.facts = data.facts.meet(facts);
    }

    pub fn learn_specified(&mut self, class: Id) {
        self.class_mut(class).facts.is_specified = true;
    }

    /// Adds to what is known of a class whose users exist already. They learn of it at the next rebuild.
    pub(super) fn refine(&mut self, class: Id, state: impl FnOnce(&mut Facts)) {
        let (class, mut stated) = (self.find(class), Facts::unknown(self.ty(class)));
        state(&mut stated);
        let facts = self[class].facts.meet(&stated).settled(self.ty(class));
        if facts != self[class].facts {
            self.class_mut(class).facts = facts;
            self.egraph.analysis.changed.push(class);
            self.egraph.set_analysis_data(class, Handle::Class(class));
            self.has_merged = true;
        }
    }

    /// The ops that a class holds, oldest first, each with its operands as rules should see them.
    pub fn ops(&self, class: Id) -> impl Iterator<Item = (Id, OpKind, SmallVec<[Id; 4]>)> {
        self[class].members.iter().filter_map(|&node| {
            let Symbol::Op(kind) = self.operator(node).symbol else { return None };
            let is_readable = !self.is_stale(node) && self.protection(node) != Protection::Opaque;
            is_readable
                .then(|| (node, kind, self.node(node).children.iter().map(|&child| self.resolve(child)).collect()))
        })
    }

    /// Records that `result` may stand for the node `cause.root`.
    ///
    /// Only classes of one scope merge. A rule that drops an operand gives a result that is available more widely
    /// than its pattern, and the two are equal only where the pattern is available and defined.
    pub fn relate(&mut self, result: Id, relation: Relation, cause: Cause, matched: &[(Id, bool)]) {
        let (class, result) = (self.find(cause.root), self.find(result));
        if class == result || self[class].substitutes.iter().any(|&(known, _)| self.find(known) == result) {
            return;
        }
        let matched = matched.iter().map(|&(node, _)| node).collect();
        self.links.push(Link { from: cause.root, to: result, rule: Some(cause.rule), matched });
        self.link(class, result, relation, cause);
    }

    /// A class that may be poison merges with no other. `0 * x` is 0 only where `x` is not poison, so the constant may
    /// stand for the product, but the product must never stand for the constant.
    fn link(&mut self, class: Id, result: Id, relation: Relation, cause: Cause) {
        let [may_be_poison, stays_poison] = [class, result].map(|side| self[side].facts.may_be_poison);
        let has_same_scope = self[class].scope == self[result].scope;
        if relation == Relation::Equal && has_same_scope && !may_be_poison && !stays_poison {
            self.has_merged |= self.egraph.union(class, result);
            return self.cut_circles();
        }
        self.class_mut(class).substitutes.push((result, cause));
        if self[result].kinds.meets(Kinds::of(Some(OpKind::Trans))) {
            self.egraph.analysis.changed.push(class);
        }
        let is_simpler = !has_same_scope || may_be_poison && (!stays_poison || result < class);
        if relation == Relation::Equal && is_simpler && self.resolve(result) != class {
            let facts = self[result].facts.clone();
            self.learn(class, &facts);
            self.class_mut(class).forward.get_or_insert(result);
            self.egraph.analysis.changed.push(class);
        }
    }

    /// If a child of `node` is forwarded, adds the node again over the classes they forward to, and returns that.
    pub fn follow_forwards(&mut self, node: Id) -> Option<Id> {
        let forwarded = *self.node(node).children.iter().find(|&&child| self[child].forward.is_some())?;
        let (_, cause) = *self[forwarded].substitutes.first()?;
        let mut copy = self.node(node).clone();
        copy.children.iter_mut().for_each(|child| *child = self.resolve(*child));
        let copy = self.add_node(copy, History { is_superseded: false, ..*self.history(node) });
        self.supersede(node);
        let (class, copy_class) = (self.find(node), self.find(copy));
        if class != copy_class && self[class].substitutes.iter().all(|&(known, _)| self.find(known) != copy_class) {
            self.links.push(Link { from: node, to: copy, rule: None, matched: SmallVec::new() });
            self.link(class, copy_class, Relation::Equal, cause);
        }
        Some(copy)
    }

    /// If `node` transposes a class that has a transpose as a substitute, adds the node again over that substitute.
    ///
    /// Rules do not look into substitutes. Without this, a load that one rule has turned into the transpose of another
    /// would be transposed back by its user, and no rule would see that the two cancel. Such a copy is not followed in its
    /// turn, or two classes that are each other's transposes would make copies without end.
    pub fn follow_transposes(&mut self, node: Id) -> SmallVec<[Id; 2]> {
        let (Some(OpKind::Trans), &[operand]) = (self.operator(node).kind(), &self.node(node).children[..]) else {
            return SmallVec::new();
        };
        let is_transpose = |&&(class, _): &&(Id, Cause)| {
            self[class].kinds.meets(Kinds::of(Some(OpKind::Trans))) && !self.history(class).follows_a_transpose
        };
        let substitutes: SmallVec<[_; 2]> = self[operand].substitutes.iter().filter(is_transpose).copied().collect();
        let follow = |(substitute, cause): (Id, Cause)| {
            let copy = Node { children: smallvec![self.resolve(substitute)], ..self.node(node).clone() };
            self.lookup(copy.clone()).is_none().then_some(())?;
            let copy =
                self.add_node(copy, History { made_by: Some(cause), follows_a_transpose: true, ..*self.history(node) });
            self.links.push(Link { from: node, to: copy, rule: None, matched: SmallVec::new() });
            self.link(self.find(node), copy, Relation::Refines, cause);
            Some(copy)
        };
        substitutes.into_iter().filter_map(follow).collect()
    }

    pub fn take_changed(&mut self) -> impl Iterator<Item = Id> {
        self.last_spelling = None;
        self.egraph.analysis.changed.drain(..)
    }

    /// Merges congruent nodes and passes new facts up.
    pub fn rebuild(&mut self) {
        if !std::mem::take(&mut self.has_merged) {
            return;
        }
        // egg times this for its log, with a clock that takes milliseconds to calibrate in each process.
        static STOPPED_CLOCK: LazyLock<quanta::Clock> = LazyLock::new(|| quanta::Clock::mock().0);
        quanta::with_clock(&STOPPED_CLOCK, || self.egraph.rebuild());
        self.cut_circles();
    }

    /// A class can merge with one that it forwards to, and [`Graph::resolve`] would then never end.
    fn cut_circles(&mut self) {
        while let Some(start) = self.egraph.analysis.merged_forwards.pop() {
            let mut seen = FxHashSet::default();
            let mut chain = std::iter::successors(Some(start), |&class| self[class].forward);
            if let Some(again) = chain.find(|&class| !seen.insert(self.find(class))) {
                self.class_mut(again).forward = None;
            }
        }
    }
}
