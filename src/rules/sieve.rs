//! A quick test that spares the matcher most of the nodes at which a rule cannot apply.

use smallvec::SmallVec;

use crate::egraph::{Class, Graph, Id, Kinds};
use crate::facts::Interval;
use crate::ir::{OpKind, Type};
use crate::pattern::{Builtin, Clause, Expr, Fact, Head, Item, Literal, Pattern, Rule, Slot, Sort};

/// What a rule's pattern and guards ask of the top node and of its operands.
#[derive(Clone, Debug, Default)]
pub struct Sieve {
    own: Demands,
    operands: Vec<Demands>,
    is_for_computed: bool,
}

/// What is asked of one class.
#[derive(Clone, Debug, Default)]
struct Demands {
    names: SmallVec<[Slot; 2]>,
    kinds: Option<Kinds>,
    sorts: SmallVec<[Sort; 2]>,
    is_constant: bool,
    is_uniform: bool,
    range: Option<(i64, i64)>,
    least_rank: usize,
}

impl Sieve {
    pub fn new(rule: &Rule) -> Self {
        let operands = rule.pattern.top().map_or(&[][..], |top| &top.args.first);
        let mut sieve = Self {
            own: Demands { kinds: None, ..Demands::of(&rule.pattern) },
            operands: operands.iter().map(Demands::of).collect(),
            is_for_computed: false,
        };
        for clause in &rule.clauses {
            match clause {
                Clause::When(Item { expr, repeats }) if repeats.is_empty() => sieve.learn(expr),
                Clause::Only(guard) => sieve.learn(guard),
                _ => {}
            }
        }
        sieve
    }

    fn learn(&mut self, guard: &Expr) {
        self.is_for_computed |= matches!(guard, Expr::Call(Builtin::Computed, _));
        self.operands.iter_mut().chain([&mut self.own]).for_each(|demands| demands.learn(guard));
    }

    /// False only if the rule does not apply with that node at its top.
    pub fn passes(&self, node: &Outline) -> bool {
        let admits = |operand: usize, child: usize| {
            self.operands.get(operand).zip(node.operands.get(child)).is_none_or(|(demands, class)| demands.hold(class))
        };
        (node.is_computed || !self.is_for_computed)
            && (admits(0, 0) && admits(1, 1) || node.commutes && admits(0, 1) && admits(1, 0))
            && admits(2, 2)
            && self.own.hold(&node.own)
    }
}

/// What sieves ask of a node, looked up once for all rules.
pub struct Outline {
    own: Traits,
    operands: SmallVec<[Traits; 3]>,
    commutes: bool,
    is_computed: bool,
}

struct Traits {
    kinds: Kinds,
    ty: Type,
    is_constant: bool,
    is_uniform: bool,
    range: Interval,
}

impl Outline {
    pub fn of(graph: &Graph, node: Id) -> Self {
        let traits = |&id: &Id| {
            let Class { facts, kinds, .. } = &graph[graph.resolve(id)];
            let (is_constant, is_uniform) = (facts.constant.is_some(), facts.is_uniform());
            Traits { kinds: *kinds, ty: graph.ty(id).clone(), is_constant, is_uniform, range: facts.range }
        };
        Self {
            own: traits(&node),
            operands: graph.node(node).children.iter().take(3).map(traits).collect(),
            commutes: graph.operator(node).kind().is_some_and(OpKind::is_commutative),
            is_computed: graph.is_computed(graph.history(node).origin),
        }
    }
}

impl Demands {
    fn of(pattern: &Pattern) -> Self {
        let mut demands = Self::default();
        demands.read(pattern);
        demands
    }

    fn read(&mut self, pattern: &Pattern) {
        match pattern {
            Pattern::Any | Pattern::List(_) => {}
            Pattern::Var(slot, sorts) => {
                self.names.push(*slot);
                self.sorts.extend_from_slice(sorts);
            }
            Pattern::Literal(_) => self.is_constant = true,
            Pattern::Named(name, inner) => [name, inner].into_iter().for_each(|part| self.read(part)),
            // A store stands in place of the pointers that a load reads it through.
            Pattern::Op(op) if op.head.kinds() == [OpKind::Store] => {}
            Pattern::Op(op) => self.kinds = Some(kinds(&op.head)),
        }
    }

    fn learn(&mut self, guard: &Expr) {
        let is_named = |expr: &Expr| matches!(expr, Expr::Var(slot) if self.names.contains(slot));
        let int = |expr: &Expr| if let Expr::Literal(Literal::Int(value)) = *expr { Some(value) } else { None };
        match guard {
            Expr::Is(value, sort) if is_named(value) => self.sorts.push(*sort),
            Expr::Fact(fact, args) if args.first().is_some_and(is_named) => match (fact, &args[1..]) {
                (Fact::Constant, []) => self.is_constant = true,
                (Fact::Uniform, []) => self.is_uniform = true,
                (Fact::InRange, [lo, hi]) => self.range = int(lo).zip(int(hi)).or(self.range),
                _ => {}
            },
            Expr::Call(Builtin::Greater, items) => {
                if let [Item { expr: Expr::Call(Builtin::Rank, of), .. }, bound] = &items[..]
                    && of.iter().all(|item| is_named(&item.expr))
                    && let Some(bound) = int(&bound.expr).and_then(|bound| usize::try_from(bound).ok())
                {
                    self.least_rank = bound + 1;
                }
            }
            _ => {}
        }
    }

    fn hold(&self, class: &Traits) -> bool {
        self.kinds.is_none_or(|kinds| kinds.meets(class.kinds))
            && (!self.is_constant || class.is_constant)
            && (!self.is_uniform || class.is_uniform)
            && self.range.is_none_or(|(lo, hi)| class.range.within(lo, hi))
            && self.sorts.iter().all(|sort| sort.admits(&class.ty))
            && (self.least_rank == 0 || class.ty.rank() >= self.least_rank)
    }
}

fn kinds(head: &Head) -> Kinds {
    head.kinds().iter().map(|&kind| Kinds::of(Some(kind))).reduce(Kinds::union).unwrap_or(Kinds::of(None))
}
