//! A quick test that spares the matcher most of the nodes at which a rule cannot apply.

use smallvec::SmallVec;

use crate::egraph::{Class, Graph, Id, Kinds};
use crate::facts::{Interval, Step};
use crate::ir::{OpKind, Type};
use crate::pattern::{Builtin, Clause, Expr, Fact, Head, Item, Literal, Pattern, Rule, Slot, Sort};

/// What a rule's pattern and guards ask of the top node and of its operands.
#[derive(Clone, Debug, Default)]
pub struct Sieve {
    own: Demands,
    operands: Vec<Demands>,
    is_for_computed: bool,
    /// Two operands that the pattern names alike.
    equal: Option<[usize; 2]>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default)]
    struct Flags: u8 {
        const CONSTANT = 1;
        const NOT_CONSTANT = 1 << 1;
        const UNIFORM = 1 << 2;
        const NOT_UNIFORM = 1 << 3;
        /// It is uniform along some axis that is longer than one.
        const REPEATS = 1 << 4;
        const CARRIED = 1 << 5;
    }
}

/// What is asked of one class.
#[derive(Clone, Debug, Default)]
struct Demands {
    names: SmallVec<[Slot; 2]>,
    kinds: Option<Kinds>,
    sorts: SmallVec<[Sort; 2]>,
    flags: Flags,
    /// The variables of an axis along which it is uniform, and of one that is longer than one.
    axes: [Option<Slot>; 2],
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
            equal: None,
        };
        let are_alike = |&pair: &[usize; 2]| match pair.map(|place| operands.get(place)) {
            [Some(Pattern::Var(a, _)), Some(Pattern::Var(b, _))] => a == b,
            _ => false,
        };
        sieve.equal = [[0, 1], [1, 2]].into_iter().find(are_alike);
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
            && self.equal.is_none_or(|[a, b]| node.operands.get(b).is_none_or(|b| node.operands[a].class == b.class))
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
    class: Id,
    kinds: Kinds,
    ty: Type,
    flags: Flags,
    range: Interval,
}

impl Outline {
    pub fn of(graph: &Graph, node: Id) -> Self {
        let traits = |&id: &Id| {
            let (class, ty) = (graph.resolve(id), graph.ty(id).clone());
            let Class { facts, kinds, .. } = &graph[class];
            let mut flags = if facts.constant.is_some() { Flags::CONSTANT } else { Flags::NOT_CONSTANT };
            flags |= if facts.is_uniform() { Flags::UNIFORM } else { Flags::NOT_UNIFORM };
            let mut axes = facts.steps.iter().zip(ty.shape());
            flags.set(Flags::REPEATS, axes.any(|(&step, &size)| step == Step::UNIFORM && size > 1));
            flags.set(Flags::CARRIED, kinds.meets(Kinds::of(None)) && graph.is_loop_argument(class));
            Traits { class, kinds: *kinds, ty, flags, range: facts.range }
        };
        let mut operands = SmallVec::new();
        graph.node(node).children.iter().take(3).for_each(|child| operands.push(traits(child)));
        Self {
            own: traits(&node),
            operands,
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
            Pattern::Literal(_) => self.flags |= Flags::CONSTANT,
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
                (Fact::Constant, []) => self.flags |= Flags::CONSTANT,
                (Fact::Uniform, []) => self.flags |= Flags::UNIFORM,
                (Fact::Uniform, &[Expr::Var(axis)]) => self.axes[0] = Some(axis),
                (Fact::InRange, [lo, hi]) => self.range = int(lo).zip(int(hi)).or(self.range),
                _ => {}
            },
            Expr::Call(builtin, items) => {
                let is_of_it = |expr: &Expr, wanted: Builtin| matches!(expr, Expr::Call(builtin, of) if *builtin == wanted && matches!(&of[..], [item] if is_named(&item.expr)));
                let args: SmallVec<[&Expr; 2]> = items.iter().map(|item| &item.expr).collect();
                match (builtin, &args[..]) {
                    (Builtin::Carried, [value]) if is_named(value) => self.flags |= Flags::CARRIED,
                    (Builtin::Not, [Expr::Fact(fact, args)]) if matches!(&args[..], [value] if is_named(value)) => {
                        match fact {
                            Fact::Constant => self.flags |= Flags::NOT_CONSTANT,
                            Fact::Uniform => self.flags |= Flags::NOT_UNIFORM,
                            _ => {}
                        }
                    }
                    (Builtin::Equal, [elem, Expr::Literal(Literal::Elem(wanted))]) if is_of_it(elem, Builtin::Elem) => {
                        self.sorts.push(Sort::Elem(*wanted));
                    }
                    (Builtin::Greater, [rank, bound]) if is_of_it(rank, Builtin::Rank) => {
                        self.least_rank =
                            int(bound).and_then(|bound| usize::try_from(bound).ok()).map_or(0, |bound| bound + 1);
                    }
                    (Builtin::Greater, [Expr::Call(Builtin::At, at), bound]) if int(bound) == Some(1) => {
                        if let [shape, Item { expr: Expr::Var(axis), .. }] = &at[..]
                            && is_of_it(&shape.expr, Builtin::Shape)
                        {
                            self.axes[1] = Some(*axis);
                        }
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        if self.axes[0].is_some() && self.axes[0] == self.axes[1] {
            self.flags |= Flags::REPEATS;
        }
    }

    fn hold(&self, class: &Traits) -> bool {
        class.flags.contains(self.flags)
            && self.kinds.is_none_or(|kinds| kinds.meets(class.kinds))
            && self.range.is_none_or(|(lo, hi)| class.range.within(lo, hi))
            && self.sorts.iter().all(|sort| sort.admits(&class.ty))
            && (self.least_rank == 0 || class.ty.rank() >= self.least_rank)
    }
}

fn kinds(head: &Head) -> Kinds {
    head.kinds().iter().map(|&kind| Kinds::of(Some(kind))).reduce(Kinds::union).unwrap_or(Kinds::of(None))
}
