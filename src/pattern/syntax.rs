//! A rule, once it has been read.

use std::sync::Arc;

use super::{Builtin, Declaration, Fact, Form, Key};
use crate::ir::{Elem, FastMath, OpKind, Position, Text, Type};

/// A variable's index in [`Rule::variables`].
pub type Slot = usize;

#[derive(Clone, Debug)]
pub struct Rule {
    pub name: String,
    /// The comment above it, as one line.
    pub summary: String,
    pub position: Position,
    pub pattern: Pattern,
    /// Run in order between matching and building.
    pub clauses: Vec<Clause>,
    pub result: Expr,
    pub variables: Vec<Variable>,
    /// The freedoms under which the two sides are equal.
    pub needs: FastMath,
    /// Whether the result may stand for the pattern, but not the other way round.
    pub refines: bool,
    /// Whether the result takes the place of the matched op, for other rules and for extraction.
    pub subsumes: bool,
    /// Whether the result may combine the elements of a matched reduce in another order. It implies `refines`.
    pub any_order: bool,
    pub phase: u8,
    /// Whether it is a statement rule for the function that all other rules have left.
    pub is_last: bool,
    /// The rule runs on targets that have all of these.
    pub features: Vec<String>,
    /// How often what it assumes is true, if the rule says so with `:likely`.
    pub stated_likelihood: Option<f64>,
    /// Whether it names a statement. No e-class can hold its result, which is written into a copy of the function.
    pub is_structural: bool,
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// With its `?`.
    pub name: String,
    /// Whether it was bound with `...`, so that a repeated expression steps through it.
    pub is_sequence: bool,
}

#[derive(Clone, Debug)]
pub enum Clause {
    /// `:when`: what the rule's truth depends on. With `...`, it is asked of each element of its sequences.
    When(Item),
    /// `:assume`: the same, but it may be left to a test at run time.
    Assume(Item),
    /// `:only`: where the rule is worth trying. It must be true without this.
    Only(Expr),
    Let(Pattern, Expr),
    /// `:for`: the rest of the rule is tried for each element of a list.
    For(Slot, Expr),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Int(i64),
    Float(f64),
    Elem(Elem),
    /// A compare predicate, or the symbol of a library call.
    Word(Text),
    Op(OpKind),
}

/// What `?x:SORT` and `(is ?x SORT)` ask of a value's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Int,
    Float,
    Pointer,
    Scalar,
    Tensor,
    Elem(Elem),
}

impl Sort {
    pub const NAMED: [(&str, Sort); 5] = [
        ("int", Self::Int),
        ("float", Self::Float),
        ("pointer", Self::Pointer),
        ("scalar", Self::Scalar),
        ("tensor", Self::Tensor),
    ];

    pub fn from_name(name: &str) -> Option<Sort> {
        let named = Self::NAMED.iter().find(|(known, _)| *known == name).map(|&(_, sort)| sort);
        named.or_else(|| Elem::from_name(name).map(Self::Elem))
    }

    pub fn admits(self, ty: &Type) -> bool {
        match self {
            Self::Scalar => ty.is_scalar(),
            Self::Tensor => ty.is_tensor(),
            _ => ty.elem().is_some_and(|elem| self.admits_elem(elem)),
        }
    }

    pub fn admits_elem(self, elem: Elem) -> bool {
        match self {
            Self::Int => elem.is_int(),
            Self::Float => elem.is_float(),
            Self::Pointer => elem.is_ptr(),
            Self::Elem(wanted) => elem == wanted,
            Self::Scalar | Self::Tensor => true,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Pattern {
    /// `_`.
    Any,
    /// A second occurrence must be the same value.
    Var(Slot, Vec<Sort>),
    Literal(Literal),
    /// `(as ?name PATTERN)`.
    Named(Box<Pattern>, Box<Pattern>),
    List(Sequence),
    Op(Box<OpPattern>),
}

/// Patterns for the first elements, and perhaps a `?rest...` for the others.
#[derive(Clone, Debug)]
pub struct Sequence {
    pub first: Vec<Pattern>,
    pub rest: Option<Slot>,
}

#[derive(Clone, Debug)]
pub enum Head {
    Form(Form),
    /// `?op`: one of these ops, with its attributes and flags.
    Var(Slot, Vec<OpKind>),
    Declared(Arc<Declaration>),
}

#[derive(Clone, Debug)]
pub struct OpPattern {
    pub head: Head,
    pub args: Sequence,
    pub keys: Vec<(Key, Pattern)>,
    pub position: Position,
}

#[derive(Clone, Debug)]
pub enum Expr {
    Var(Slot),
    Literal(Literal),
    List(Vec<Item>),
    Op(Box<OpExpr>),
    Call(Builtin, Vec<Item>),
    Is(Box<Expr>, Sort),
    /// A question to the facts, about the first argument.
    Fact(Fact, Vec<Expr>),
}

#[derive(Clone, Debug)]
pub struct Item {
    pub expr: Expr,
    /// For `EXPR...`, the sequence variables that it steps through together.
    pub repeats: Vec<Slot>,
}

#[derive(Clone, Debug)]
pub struct OpExpr {
    pub head: Head,
    pub args: Vec<Item>,
    pub keys: Vec<(Key, Expr)>,
    /// The counter of a `build` or an `each`.
    pub counter: Option<Slot>,
    pub position: Position,
}

impl From<Expr> for Item {
    fn from(expr: Expr) -> Self {
        Self { expr, repeats: Vec::new() }
    }
}

impl Rule {
    /// `forward-staging` for `forward-staging/pointers`: the rule of which this one may be a further case.
    pub fn family(&self) -> Option<&str> {
        self.name.split_once('/').map(|(family, _)| family)
    }

    /// Whether its result is the very op that it matches, so that all it does is bring a fact.
    pub fn only_assumes(&self) -> bool {
        let (Pattern::Named(name, _), &Expr::Var(result)) = (&self.pattern, &self.result) else { return false };
        matches!(**name, Pattern::Var(root, _) if root == result)
    }

    /// The rule with a result that always fits: the matched value itself.
    #[must_use]
    pub fn with_match_as_result(&self) -> Self {
        let (whole, mut rule) = (self.variables.len(), self.clone());
        rule.variables.push(Variable { name: String::new(), is_sequence: false });
        rule.pattern = Pattern::Named(Box::new(Pattern::Var(whole, Vec::new())), Box::new(rule.pattern));
        Self { result: Expr::Var(whole), ..rule }
    }

    pub fn assumes(&self) -> bool {
        self.clauses.iter().any(|clause| matches!(clause, Clause::Assume(_)))
    }

    /// How often what it assumes is taken to be true: what it says itself, or else what its least likely guard does.
    pub fn likelihood(&self) -> f64 {
        let of_kind = |clause: &Clause| match clause {
            Clause::Assume(Item { expr: Expr::Fact(fact, _), .. }) => fact.likelihood(),
            _ => None,
        };
        self.stated_likelihood.unwrap_or_else(|| self.clauses.iter().filter_map(of_kind).fold(1.0, f64::min))
    }
}

impl OpPattern {
    /// Whether it is a read with the store that it sees in place of its buffer or its pointers.
    pub fn reads_a_store(&self) -> bool {
        let source = self.args.first.first().and_then(Pattern::top).map(|source| source.head.kinds());
        matches!(
            (self.head.kinds(), source),
            ([OpKind::Load], Some([OpKind::Store]))
                | ([OpKind::LocalLoad], Some([OpKind::LocalStore]))
                | ([OpKind::DsaToTensor], Some([OpKind::DsaToBuffer]))
        )
    }

    pub fn states(&self, key: Key) -> bool {
        self.keys.iter().any(|(stated, _)| *stated == key)
    }
}

impl Clause {
    pub fn expr(&self) -> &Expr {
        match self {
            Self::When(item) | Self::Assume(item) => &item.expr,
            Self::Only(expr) | Self::Let(_, expr) | Self::For(_, expr) => expr,
        }
    }
}

impl Head {
    pub fn is(&self, wanted: Form) -> bool {
        matches!(self, Self::Form(form) if *form == wanted)
    }

    /// The MLIR ops that it stands for.
    pub fn kinds(&self) -> &[OpKind] {
        match self {
            Self::Form(Form::Op(kind)) => std::slice::from_ref(kind),
            Self::Form(_) => &[],
            Self::Var(_, kinds) => kinds,
            Self::Declared(_) => &[OpKind::Declared],
        }
    }
}

impl Pattern {
    /// How many ops deep it looks.
    pub fn depth(&self) -> usize {
        let deepest = |sequence: &Sequence| sequence.first.iter().map(Pattern::depth).max().unwrap_or(0);
        match self {
            Self::Any | Self::Var(..) | Self::Literal(_) => 0,
            Self::Named(_, inner) => inner.depth(),
            Self::List(items) => deepest(items),
            Self::Op(op) => 1 + deepest(&op.args),
        }
    }

    /// How often a variable stands in it.
    pub fn mentions(&self, variable: Slot) -> usize {
        let among = |items: &Sequence| items.first.iter().map(|item| item.mentions(variable)).sum::<usize>();
        match self {
            Self::Any | Self::Literal(_) => 0,
            Self::Var(slot, _) => usize::from(*slot == variable),
            Self::Named(name, inner) => name.mentions(variable) + inner.mentions(variable),
            Self::List(items) => among(items),
            Self::Op(op) => among(&op.args) + op.keys.iter().map(|(_, value)| value.mentions(variable)).sum::<usize>(),
        }
    }

    /// Visits every op pattern in it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a OpPattern)) {
        match self {
            Self::Any | Self::Var(..) | Self::Literal(_) => {}
            Self::Named(_, inner) => inner.walk(visit),
            Self::List(items) => items.first.iter().for_each(|item| item.walk(visit)),
            Self::Op(op) => {
                visit(op);
                op.args.first.iter().chain(op.keys.iter().map(|(_, value)| value)).for_each(|part| part.walk(visit));
            }
        }
    }

    /// The op pattern at its top, if there is one.
    pub fn top(&self) -> Option<&OpPattern> {
        match self {
            Self::Named(_, inner) => inner.top(),
            Self::Op(op) => Some(op),
            _ => None,
        }
    }
}

impl Expr {
    /// Visits this expression and every one inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        match self {
            Self::Var(_) | Self::Literal(_) => {}
            Self::List(items) | Self::Call(_, items) => items.iter().for_each(|item| item.expr.walk(visit)),
            Self::Is(inner, _) => inner.walk(visit),
            Self::Fact(_, args) => args.iter().for_each(|arg| arg.walk(visit)),
            Self::Op(op) => {
                op.args.iter().for_each(|item| item.expr.walk(visit));
                op.keys.iter().for_each(|(_, value)| value.walk(visit));
            }
        }
    }
}
