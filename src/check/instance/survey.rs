//! What a rule's text says about the instances that could satisfy it.

use crate::ir::{Elem, OpKind, Text};
use crate::pattern::{Arg, Builtin, Clause, Expr, Fact, Form, Item, Literal, Pattern, Rule, Sequence, Slot, Sort};

/// Tensors have up to the first of these ranks, or up to the second where a list in the pattern is that long.
const RANKS: (usize, usize) = (3, 6);

bitflags::bitflags! {
    /// What the clauses want to know of a variable's value.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Wants: u8 {
        /// `value` reads it.
        const NUMBER = 1;
        /// `pick` reads it.
        const ELEMENTS = 1 << 1;
        /// Some other function looks at how it is computed.
        const STRUCTURE = 1 << 2;
        const CONSTANT = 1 << 3;
        const STEPS = 1 << 4;
        const BOUNDS = 1 << 5;
        /// It must not change from trip to trip.
        const INVARIANCE = 1 << 6;
        /// It must be an argument of a loop's body.
        const CARRIED = 1 << 7;
    }
}

impl Wants {
    /// A proof can assume a fact, but a function needs something to read.
    pub const READ: Wants = Self::NUMBER.union(Self::SAMPLED);
    /// What a proof cannot make symbolic.
    pub const SAMPLED: Wants = Self::ELEMENTS.union(Self::STRUCTURE);

    fn of_fact(fact: Fact) -> Self {
        match fact {
            Fact::Constant | Fact::PowerOfTwo | Fact::ExactReciprocal => Self::CONSTANT,
            Fact::Uniform | Fact::StepsBy => Self::STEPS,
            Fact::NeverPoison | Fact::Definite | Fact::Independent => Self::empty(),
            Fact::Invariant => Self::INVARIANCE,
            _ => Self::BOUNDS,
        }
    }

    /// `None` for the functions that pass their arguments on.
    fn of_builtin(builtin: Builtin) -> Option<Self> {
        use Builtin::*;
        match builtin {
            Value => Some(Self::NUMBER),
            Pick => Some(Self::ELEMENTS),
            Shape | Rank | Axes | Lanes | Elem | Bits | Precision | SameType | Length | StrideBytes | LeadingAxis => {
                Some(Self::empty())
            }
            Carried => Some(Self::CARRIED),
            Local => Some(Self::empty()),
            Let | Map | Fold | Apply | Range => None,
            _ if builtin.is_arithmetic() => None,
            Not | And | Or | If | At | With | Without | Inserted | Permute | Inverse | Repeat | RowMajor | Keep
            | Cast => None,
            _ => Some(Self::STRUCTURE),
        }
    }
}

pub struct Survey<'r> {
    /// By slot.
    pub wants: Vec<Wants>,
    /// By slot, the pattern that `as` or `:let` says the variable matches.
    pub definitions: Vec<Option<&'r Pattern>>,
    pub ints: Vec<i64>,
    pub floats: Vec<f64>,
    pub words: Vec<Text>,
    pub elems: Vec<Elem>,
    /// Whether it has an op that exists only among tensors with layouts.
    pub has_layouts: bool,
    /// Whether its pattern has an `(arith.constant)`, which stands for any.
    pub has_any_constant: bool,
    /// Whether it has an op in which the position of an element is a value: a range, or an op with indices.
    pub has_positions: bool,
    /// Whether it names a statement, or a load with the store that it reads. Whole functions are then compared.
    pub names_statements: bool,
    /// Whether it has a reduce or a scan.
    pub combines: bool,
    /// Whether a guard asks for what only a loop can show: that a value is carried, or is below another.
    pub needs_loop: bool,
    /// The pairs of blocks that it takes to be independent.
    pub independent: Vec<[Slot; 2]>,
    /// The highest rank of any tensor in an instance's pattern.
    pub rank: usize,
    /// The first variable is computed from the second, or has it as a part.
    sources: Vec<(Slot, Slot)>,
    /// Whether a term of its clauses or its result divides integers.
    divides: bool,
}

impl<'r> Survey<'r> {
    /// With `skips_only`, as a proof does, the `:only` clauses count for nothing.
    pub fn of(rule: &'r Rule, skips_only: bool) -> Self {
        let mut survey = Self {
            wants: vec![Wants::empty(); rule.variables.len()],
            definitions: vec![None; rule.variables.len()],
            ints: Vec::new(),
            floats: Vec::new(),
            words: Vec::new(),
            elems: Vec::new(),
            has_layouts: false,
            has_any_constant: false,
            has_positions: false,
            names_statements: rule.is_structural,
            combines: false,
            needs_loop: (rule.clauses.iter())
                .any(|clause| matches!(clause, Clause::When(Item { expr: Expr::Fact(Fact::Holds, _), .. }))),
            independent: Vec::new(),
            divides: false,
            rank: RANKS.0,
            sources: Vec::new(),
        };
        survey.pattern(&rule.pattern);
        for clause in &rule.clauses {
            match clause {
                Clause::Only(_) if skips_only => {}
                Clause::When(Item { expr: guard, .. })
                | Clause::Assume(Item { expr: guard, .. })
                | Clause::Only(guard) => _ = survey.expr(guard),
                Clause::For(slot, list) => {
                    let sources = survey.expr(list);
                    survey.link(&[*slot], &sources);
                }
                Clause::Let(pattern, value) => {
                    let (bound, sources) = (survey.pattern(pattern), survey.expr(value));
                    survey.link(&bound, &sources);
                    if let (Pattern::Op(_) | Pattern::Literal(_), Expr::Var(slot)) = (pattern, value) {
                        survey.definitions[*slot].get_or_insert(pattern);
                        survey.link(&[*slot], &bound);
                    }
                }
            }
        }
        survey.expr(&rule.result);
        // No solver follows a quotient by an unknown step through the trips of a loop, so such a step is drawn.
        rule.pattern.walk(&mut |op| {
            if let ([OpKind::For], Some(Pattern::Var(step, _))) = (op.head.kinds(), op.args.first.get(3)) {
                survey.wants[*step] |= if survey.divides { Wants::NUMBER } else { Wants::empty() };
            }
        });
        survey.spread();
        survey.needs_loop |= survey.wants.iter().any(|wants| wants.contains(Wants::CARRIED));
        survey
    }

    fn link(&mut self, slots: &[Slot], sources: &[Slot]) {
        self.sources.extend(slots.iter().flat_map(|&slot| sources.iter().map(move |&source| (slot, source))));
    }

    fn spread(&mut self) {
        while let Some(&(slot, source)) =
            self.sources.iter().find(|&&(slot, source)| !self.wants[source].contains(self.wants[slot]))
        {
            self.wants[source] = self.wants[source] | self.wants[slot];
        }
    }

    fn literal(&mut self, literal: &Literal) {
        match literal {
            Literal::Int(value) => self.ints.push(*value),
            Literal::Float(value) => self.floats.push(*value),
            Literal::Elem(elem) => self.elems.push(*elem),
            Literal::Word(word) => self.words.push(word.clone()),
            Literal::Op(_) => {}
        }
    }

    fn sort(&mut self, sort: Sort) {
        if let Sort::Elem(elem) = sort {
            self.elems.push(elem);
        }
    }

    fn kinds(&mut self, kinds: &[OpKind]) {
        self.has_layouts |= kinds.iter().any(|kind| kind.name().starts_with("ttg.") || *kind == OpKind::StagedRead);
        self.combines |= kinds.iter().any(|kind| matches!(kind, OpKind::Reduce | OpKind::Scan));
        let has_indices = |kind| Form::Op(kind).args().is_some_and(|args| args.contains(&Arg::Indices));
        self.has_positions |= kinds.iter().any(|&kind| kind == OpKind::MakeRange || has_indices(kind));
    }

    /// Returns the variables in it that hold values.
    fn pattern(&mut self, pattern: &'r Pattern) -> Vec<Slot> {
        match pattern {
            Pattern::Any => Vec::new(),
            Pattern::Var(slot, sorts) => {
                sorts.iter().for_each(|&sort| self.sort(sort));
                vec![*slot]
            }
            Pattern::Literal(literal) => {
                self.literal(literal);
                Vec::new()
            }
            Pattern::Named(name, inner) => {
                let (names, parts) = (self.pattern(name), self.pattern(inner));
                names.iter().for_each(|&slot| _ = self.definitions[slot].get_or_insert(inner));
                self.link(&names, &parts);
                [names, parts].concat()
            }
            Pattern::List(items) => {
                self.rank = items.first.len().clamp(self.rank, RANKS.1);
                self.sequence(items)
            }
            Pattern::Op(op) => {
                self.kinds(op.head.kinds());
                self.names_statements |= op.reads_a_store();
                self.has_any_constant |= op.head.kinds().contains(&OpKind::Constant);
                op.keys.iter().for_each(|(_, value)| _ = self.pattern(value));
                self.sequence(&op.args)
            }
        }
    }

    fn sequence(&mut self, items: &'r Sequence) -> Vec<Slot> {
        items.first.iter().flat_map(|item| self.pattern(item)).chain(items.rest).collect()
    }

    /// The same as [`Survey::expr`], for pairs of a variable and a value that are followed by a term.
    fn binding(&mut self, builtin: Builtin, items: &[Item]) -> Vec<Slot> {
        let mut bound = Vec::new();
        for pair in items.chunks_exact(2) {
            let (slots, sources) = (self.expr(&pair[0].expr), self.expr(&pair[1].expr));
            self.link(&slots, &sources);
            bound.push(slots);
        }
        let slots = items.last().map_or_else(Vec::new, |term| self.expr(&term.expr));
        if builtin == Builtin::Fold {
            self.link(&bound[0], &slots);
            return [&slots[..], &bound[0]].concat();
        }
        slots
    }

    /// Returns the variables whose values become part of its own.
    fn expr(&mut self, expr: &Expr) -> Vec<Slot> {
        let (inner, wants): (Vec<&Expr>, _) = match expr {
            Expr::Var(slot) => return vec![*slot],
            Expr::Literal(literal) => {
                self.literal(literal);
                return Vec::new();
            }
            Expr::Is(value, sort) => {
                self.sort(*sort);
                (vec![value], Some(Wants::empty()))
            }
            // Of a parameter, no fact is known.
            Expr::Call(Builtin::Not, items) if matches!(items[0].expr, Expr::Fact(..)) => return Vec::new(),
            Expr::Call(builtin @ (Builtin::Let | Builtin::Map | Builtin::Fold), items) => {
                return self.binding(*builtin, items);
            }
            Expr::Fact(Fact::Independent, blocks) => {
                let slots = [0, 1].map(|at| self.expr(&blocks[at]).first().copied());
                self.independent.extend(slots[0].zip(slots[1]).map(<[Slot; 2]>::from));
                return Vec::new();
            }
            Expr::List(items) => (items.iter().map(|item| &item.expr).collect(), None),
            Expr::Call(builtin, items) => (items.iter().map(|item| &item.expr).collect(), Wants::of_builtin(*builtin)),
            Expr::Fact(fact, args) => (args.iter().collect(), Some(Wants::of_fact(*fact))),
            Expr::Op(op) => {
                self.kinds(op.head.kinds());
                self.divides |= op.head.kinds().iter().any(|kind| kind.is_partial() && kind.is_elementwise());
                op.keys.iter().for_each(|(_, value)| _ = self.expr(value));
                (op.args.iter().map(|item| &item.expr).collect(), None)
            }
        };
        let slots: Vec<Slot> = inner.into_iter().flat_map(|inner| self.expr(inner)).collect();
        let Some(wants) = wants else { return slots };
        slots.into_iter().for_each(|slot| self.wants[slot] |= wants);
        Vec::new()
    }
}
