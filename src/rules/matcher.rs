//! Finds the ways in which a pattern matches at one node.

use smallvec::SmallVec;

use super::Datum;
use crate::egraph::{Graph, Id, Operator, Protection, Symbol};
use crate::ir::{Extent, FastMath, OpKind, Slice};
use crate::pattern::{Arg, Form, Head, Key, Literal, OpPattern, Pattern, Rule, Sequence, Slot, Sort};

pub type Bindings = Vec<Option<Datum>>;
pub type Matches = SmallVec<[Match; 2]>;
/// The node that each op of a pattern matched, and whether with its operands swapped.
pub type MatchedNodes = SmallVec<[(Id, bool); 4]>;

#[derive(Debug)]
pub struct Match {
    pub root: Id,
    pub bindings: Bindings,
    pub nodes: MatchedNodes,
    /// Whether a matched op has a flag. The result may lack it, so the match must not stand for the result.
    pub drops_flags: bool,
    /// Which result of the statement at its root it stands for. `None` for the statement as a whole, and for a value.
    pub result: Option<usize>,
}

impl Clone for Match {
    fn clone(&self) -> Self {
        Self { bindings: self.bindings.clone(), nodes: SmallVec::from_slice(&self.nodes), ..*self }
    }
}

impl Match {
    /// The fast-math flags that all its float ops carry.
    pub fn granted(&self, graph: &Graph) -> FastMath {
        let takes_flags =
            |operator: &&Operator| operator.kind().is_some_and(|kind| kind.own_attrs().contains(&"fastmath"));
        let operators = self.nodes.iter().map(|&(node, _)| graph.operator(node)).filter(takes_flags);
        operators.map(|operator| operator.attrs.fast_math()).reduce(|a, b| a & b).unwrap_or_default()
    }
}

/// Every match of `rule` with `root` as its top node. Each try takes one of `steps`, and none is made without.
pub fn matches(graph: &Graph, rule: &Rule, root: Id, steps: &mut u64) -> Matches {
    let current = Match {
        root,
        bindings: vec![None; rule.variables.len()],
        nodes: SmallVec::new(),
        drops_flags: false,
        result: None,
    };
    let mut matcher = Matcher { graph, goals: SmallVec::new(), current, found: Matches::new(), steps };
    matcher.solve_for(&rule.pattern, &Datum::Term(graph.resolve(root)));
    matcher.found
}

/// Matches the pattern of a `:let`, in the first way it can.
pub fn destructure(graph: &Graph, pattern: &Pattern, datum: &Datum, within: &Match, steps: &mut u64) -> Option<Match> {
    let mut matcher = Matcher { graph, goals: SmallVec::new(), current: within.clone(), found: Matches::new(), steps };
    matcher.solve_for(pattern, datum);
    matcher.found.into_iter().next()
}

/// Whether a node could match at the top of `pattern`, going by its op alone.
pub fn head_admits(head: &Head, symbol: Symbol) -> bool {
    match (head, symbol) {
        (Head::Form(Form::Unspecified), Symbol::Unspecified) => true,
        (_, Symbol::Op(kind) | Symbol::Statement(kind, _)) => head.kinds().contains(&kind),
        _ => false,
    }
}

/// Backtracks over a stack of goals, each a pattern and what it must match.
pub(super) struct Matcher<'a> {
    pub graph: &'a Graph,
    pub goals: SmallVec<[(&'a Pattern, Datum); 8]>,
    pub current: Match,
    found: Matches,
    steps: &'a mut u64,
}

impl<'a> Matcher<'a> {
    pub fn solve(&mut self) {
        match self.goals.pop() {
            None => self.found.push(self.current.clone()),
            Some((pattern, datum)) => {
                self.solve_for(pattern, &datum);
                self.goals.push((pattern, datum));
            }
        }
    }

    fn solve_for(&mut self, pattern: &'a Pattern, datum: &Datum) {
        let Some(steps) = self.steps.checked_sub(1) else { return };
        *self.steps = steps;
        let (graph, goals) = (self.graph, self.goals.len());
        let is_of = |sort: &Sort| datum.term().is_some_and(|class| sort.admits(graph.ty(class)));
        match (pattern, datum) {
            (Pattern::Any, _) => self.solve(),
            (Pattern::Var(slot, sorts), _) if sorts.iter().all(is_of) => self.bind(*slot, datum.clone(), Self::solve),
            (Pattern::Literal(literal), _) if self.is_literal(literal, datum) => self.solve(),
            (Pattern::Named(name, inner), _) => {
                self.goals.push((name, datum.clone()));
                self.solve_for(inner, datum);
            }
            (Pattern::List(sequence), Datum::List(items)) => self.sequence(sequence, items),
            (Pattern::Op(op), _) if self.current.nodes.is_empty() => self.root(op),
            (Pattern::Op(op), &Datum::Op(node)) => self.node(op, node),
            (Pattern::Op(op), &Datum::Term(class)) => {
                for &member in &graph[class].members {
                    match graph.operator(member).symbol {
                        Symbol::Leaf(_) => self.result_of_statement(op, member),
                        Symbol::Statement(..) => self.statement(op, member, None),
                        Symbol::Block(..) => self.block(op, member),
                        symbol if head_admits(&op.head, symbol) && !graph.is_stale(member) => self.node(op, member),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
        self.drop_goals(goals);
    }

    #[inline]
    fn drop_goals(&mut self, kept: usize) {
        if self.goals.len() > kept {
            self.goals.truncate(kept);
        }
    }

    fn is_literal(&self, literal: &Literal, datum: &Datum) -> bool {
        let literal = Datum::from(literal);
        match *datum {
            Datum::Term(class) => self.graph[class]
                .facts
                .constant
                .is_some_and(|bits| self.graph.ty(class).elem().and_then(|elem| literal.bits(elem)) == Some(bits)),
            _ => literal == *datum,
        }
    }

    fn bind(&mut self, slot: Slot, datum: Datum, then: impl FnOnce(&mut Self)) {
        let agrees = |bound: &Datum| match (bound, &datum) {
            (&Datum::Op(a), &Datum::Op(b)) => self.graph.node(a).operator == self.graph.node(b).operator,
            _ => *bound == datum,
        };
        match &self.current.bindings[slot] {
            Some(bound) if agrees(bound) => then(self),
            Some(_) => {}
            None => {
                self.current.bindings[slot] = Some(datum);
                then(self);
                self.current.bindings[slot] = None;
            }
        }
    }

    pub fn sequence(&mut self, sequence: &'a Sequence, items: &[Datum]) {
        let Some((first, rest)) = items.split_at_checked(sequence.first.len()) else { return };
        let goals = self.goals.len();
        for (pattern, item) in sequence.first.iter().zip(first).rev() {
            self.goals.push((pattern, item.clone()));
        }
        match sequence.rest {
            Some(slot) => self.bind(slot, Datum::List(rest.into()), Self::solve),
            None if rest.is_empty() => self.solve(),
            None => {}
        }
        self.drop_goals(goals);
    }

    pub fn node(&mut self, pattern: &'a OpPattern, node: Id) {
        let graph = self.graph;
        let operator = graph.operator(node);
        if !head_admits(&pattern.head, operator.symbol) || graph.protection(node) == Protection::Opaque {
            return;
        }
        let Some(mut args) = self.args(pattern, node) else { return };
        let (goals, drops_flags) = (self.goals.len(), self.current.drops_flags);
        let key_goal = |(key, pattern): &'a (Key, Pattern)| Some((pattern, Datum::of_key(operator, *key)?));
        pattern.keys.iter().map_while(key_goal).for_each(|goal| self.goals.push(goal));
        if self.goals.len() == goals + pattern.keys.len() {
            self.current.drops_flags |=
                !(operator.attrs.fast_math().is_empty() && operator.attrs.overflow().is_empty());
            let commutes = operator.kind().is_some_and(OpKind::is_commutative)
                && !pattern.args.first.is_empty()
                && args[0] != args[1];
            for swapped in [false, true].into_iter().take(1 + usize::from(commutes)) {
                if swapped {
                    args.swap(0, 1);
                }
                self.current.nodes.push((node, swapped));
                match pattern.head {
                    Head::Var(slot, _) => {
                        self.bind(slot, Datum::Op(node), |matcher| matcher.sequence(&pattern.args, &args))
                    }
                    Head::Form(_) | Head::Declared(_) => self.sequence(&pattern.args, &args),
                }
                self.current.nodes.pop();
            }
        }
        self.drop_goals(goals);
        self.current.drops_flags = drops_flags;
    }

    /// The node's arguments as the pattern writes them; `None` if it has something that the pattern would overlook.
    pub fn args(&self, pattern: &OpPattern, node: Id) -> Option<SmallVec<[Datum; 4]>> {
        let graph = self.graph;
        let (operator, children) = (graph.operator(node), &graph.node(node).children[..]);
        let term = |&child: &Id| Datum::Term(graph.resolve(child));
        let Head::Form(form @ Form::Op(kind)) = pattern.head else { return Some(children.iter().map(term).collect()) };
        if matches!(kind, OpKind::Truncf | OpKind::FpToFp)
            && (operator.attrs.has("roundingmode") || operator.attrs.has("rounding"))
        {
            return None;
        }
        let states = |key: Key| pattern.states(key);
        if kind == OpKind::Scan && operator.attrs.flag("reverse") && !states(Key::Reverse) {
            return None;
        }
        if let [values @ .., Arg::Indices] = form.args()? {
            let (values, indices) = children.split_at(values.len());
            if let Some(slice) = Slice::of(kind, &operator.attrs, children) {
                let drops_axes = graph.ty(slice.inserted.unwrap_or(node)).rank() != indices.len();
                let skips = slice.strides.iter().any(|&stride| stride != Extent::Static(1));
                if drops_axes && (slice.inserted.is_some() || !states(Key::Shape)) || skips && !states(Key::Strides) {
                    return None;
                }
            }
            return Some(values.iter().map(term).chain([indices.iter().map(term).collect()]).collect());
        }
        let mut args: SmallVec<[Datum; 4]> = children.iter().map(term).collect();
        if matches!(kind, OpKind::Load | OpKind::Store | OpKind::AtomicRmw) && pattern.args.rest.is_none() {
            let is_default = |index: usize| match (kind, index) {
                (OpKind::Load, 2) => graph.operator(children[index]).symbol == Symbol::Unspecified,
                _ => graph[children[index]].facts.constant == Some(1),
            };
            (pattern.args.first.len()..children.len()).all(is_default).then_some(())?;
            args.truncate(pattern.args.first.len());
        }
        if operator.symbol == Symbol::Op(OpKind::Load) && pattern.reads_a_store() {
            args[0] = Datum::Op(self.store_before(node)?);
        }
        Some(args)
    }

    /// The store that made the version of memory which `load` reads, if it wrote through the same pointers.
    fn store_before(&self, load: Id) -> Option<Id> {
        let graph = self.graph;
        let pointers = |node: Id| graph.node(node).children.first().map(|&pointers| graph.resolve(pointers));
        let &last = graph.last_at.get(&graph.points[graph.node(load).gate].memory)?;
        let stores = graph.ops(last).filter(|&(_, kind, _)| kind == OpKind::Store);
        stores.map(|(store, ..)| store).find(|&store| pointers(store) == pointers(load))
    }
}
