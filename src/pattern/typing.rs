//! Finds rules whose types cannot agree under any instantiation.
//!
//! Each term gets the set of element types it could have, and ops narrow those sets until nothing changes. Shapes
//! are left to the moment a rule is applied, except that a scalar cannot stand for a tensor.

use rustc_hash::FxHashMap;

use super::{Clause, Expr, Form, Head, Key, Literal, Pattern, Rule, Slot, Sort};
use crate::diagnostic::Diagnostic;
use crate::ir::{Elem, Float, Number, OpKind, Position, Signature};

/// Stands for all pointer types.
const POINTER: Elem = Elem::Ptr { to: Number::Int(8), space: Elem::GLOBAL_SPACE };

type Term = usize;

#[derive(Clone)]
struct Domain {
    elems: Vec<Elem>,
    is_tensor: Option<bool>,
    /// The term with which it shares its element type, if not itself.
    same_as: Term,
}

#[derive(Default)]
struct Typing {
    domains: Vec<Domain>,
    variables: FxHashMap<Slot, Term>,
    casts: Vec<(Signature, Term, Term, Position, &'static str)>,
}

pub fn check(rule: &Rule) -> Result<(), Diagnostic> {
    let mut typing = Typing::default();
    let pattern = typing.pattern(&rule.pattern)?;
    for clause in &rule.clauses {
        match clause {
            Clause::Let(Pattern::Var(slot, _), value) => {
                let term = typing.expr(value)?;
                typing.variables.entry(*slot).or_insert(term);
            }
            _ => _ = typing.expr(clause.expr())?,
        }
    }
    let result = typing.expr(&rule.result)?;
    typing.narrow_by_casts()?;
    let (left, right) = (typing.describe(pattern), typing.describe(result));
    let forms_differ =
        typing.domains[pattern].is_tensor.zip(typing.domains[result].is_tensor).is_some_and(|(a, b)| a != b);
    let has_several = |top: &super::OpPattern| top.states(Key::Body) || top.head.is(Form::Op(OpKind::Split));
    let is_value = match rule.result {
        Expr::List(_) => rule.pattern.top().is_some_and(has_several),
        Expr::Fact(..) | Expr::Is(..) | Expr::Literal(Literal::Word(_) | Literal::Elem(_) | Literal::Op(_)) => false,
        _ => true,
    };
    let cause = if !is_value {
        "the result is no value".to_owned()
    } else if forms_differ || !typing.unify(pattern, result) {
        format!("the pattern is {left} and the result is {right}")
    } else if typing.narrow_by_casts().is_err() {
        "the result would have to be wider or narrower than it is".to_owned()
    } else {
        return Ok(());
    };
    Err(Diagnostic::new(rule.position, format!("the types of the two sides of `{}` cannot agree: {cause}", rule.name)))
}

/// The same for the term of a declared op, whose first variables have these sorts.
pub fn check_term(operands: &[Vec<Sort>], term: &Expr) -> Result<(), Diagnostic> {
    let mut typing = Typing::default();
    for (slot, sorts) in operands.iter().enumerate() {
        typing.pattern(&Pattern::Var(slot, sorts.clone()))?;
    }
    typing.expr(term).and_then(|_| typing.narrow_by_casts())
}

impl Typing {
    fn fresh(&mut self, admits: impl Fn(Elem) -> bool) -> Term {
        let others = [Elem::I1, Elem::I8, Elem::I16, Elem::I32, Elem::I64, Elem::Index, POINTER];
        let elems = others.into_iter().chain(Float::ALL.map(Elem::Float)).filter(|&elem| admits(elem)).collect();
        self.domains.push(Domain { elems, is_tensor: None, same_as: self.domains.len() });
        self.domains.len() - 1
    }

    fn find(&self, mut term: Term) -> Term {
        while self.domains[term].same_as != term {
            term = self.domains[term].same_as;
        }
        term
    }

    fn elems(&self, term: Term) -> &[Elem] {
        &self.domains[self.find(term)].elems
    }

    /// False, with nothing changed, if no type would be left.
    fn restrict(&mut self, term: Term, admits: impl Fn(Elem) -> bool) -> bool {
        let left: Vec<Elem> = self.elems(term).iter().copied().filter(|&elem| admits(elem)).collect();
        let (root, any_left) = (self.find(term), !left.is_empty());
        if any_left {
            self.domains[root].elems = left;
        }
        any_left
    }

    fn unify(&mut self, a: Term, b: Term) -> bool {
        let (a, b) = (self.find(a), self.find(b));
        let (a, b) = (a.min(b), a.max(b));
        let others = self.elems(b).to_vec();
        let agree = self.restrict(a, |elem| others.contains(&elem));
        if agree {
            self.domains[b].same_as = a;
        }
        agree
    }

    fn describe(&self, term: Term) -> String {
        let elems = self.elems(term);
        let elem = match elems {
            [POINTER] => "a pointer".to_owned(),
            [elem] => format!("`{elem}`"),
            _ if elems.iter().all(|elem| elem.is_int()) => "an integer".to_owned(),
            _ if elems.iter().all(|elem| elem.is_float()) => "a float".to_owned(),
            _ => "any type".to_owned(),
        };
        match self.domains[term].is_tensor {
            Some(true) => format!("a tensor ({elem})"),
            Some(false) => format!("a scalar ({elem})"),
            None => elem,
        }
    }

    fn variable(&mut self, slot: Slot) -> Term {
        let fresh = self.fresh(|_| true);
        *self.variables.entry(slot).or_insert(fresh)
    }

    fn literal(&mut self, literal: &Literal) -> Term {
        match literal {
            Literal::Float(_) => self.fresh(Elem::is_float),
            _ => self.fresh(|elem| !elem.is_ptr()),
        }
    }

    fn pattern(&mut self, pattern: &Pattern) -> Result<Term, Diagnostic> {
        Ok(match pattern {
            Pattern::Any | Pattern::List(_) => self.fresh(|_| true),
            Pattern::Literal(literal) => self.literal(literal),
            Pattern::Var(slot, sorts) => {
                let term = self.variable(*slot);
                for &sort in sorts {
                    match sort {
                        Sort::Scalar | Sort::Tensor => self.domains[term].is_tensor = Some(sort == Sort::Tensor),
                        _ => _ = self.restrict(term, |elem| sort.admits_elem(elem)),
                    }
                }
                term
            }
            Pattern::Named(name, inner) => {
                let (name, inner) = (self.pattern(name)?, self.pattern(inner)?);
                self.unify(name, inner);
                inner
            }
            Pattern::Op(op) => {
                let args: Vec<Term> = op.args.first.iter().map(|arg| self.pattern(arg)).collect::<Result<_, _>>()?;
                let to = op.keys.iter().find_map(|key| match key {
                    (Key::To, Pattern::Literal(Literal::Elem(elem))) => Some(*elem),
                    _ => None,
                });
                self.op(&op.head, &args, to, op.position)?
            }
        })
    }

    fn expr(&mut self, expr: &Expr) -> Result<Term, Diagnostic> {
        let inner: Vec<&Expr> = match expr {
            Expr::Var(slot) => return Ok(self.variable(*slot)),
            Expr::Literal(literal) => return Ok(self.literal(literal)),
            Expr::Op(op) => op.args.iter().map(|item| &item.expr).collect(),
            Expr::List(items) | Expr::Call(_, items) => items.iter().map(|item| &item.expr).collect(),
            Expr::Fact(_, args) => args.iter().collect(),
            Expr::Is(inner, _) => vec![inner],
        };
        let args: Vec<Term> = inner.into_iter().map(|inner| self.expr(inner)).collect::<Result<_, _>>()?;
        let Expr::Op(op) = expr else { return Ok(self.fresh(|_| true)) };
        let to = op.keys.iter().find_map(|key| match key {
            (Key::To, Expr::Literal(Literal::Elem(elem))) => Some(*elem),
            _ => None,
        });
        let before_repeats = op.args.iter().take_while(|item| item.repeats.is_empty()).count();
        self.op(&op.head, &args[..before_repeats], to, op.position)
    }

    /// The term for an op's result. `args` may be only its first operands.
    fn op(&mut self, head: &Head, args: &[Term], to: Option<Elem>, position: Position) -> Result<Term, Diagnostic> {
        use OpKind::*;
        let result = self.fresh(|elem| to.is_none_or(|to| to == elem));
        let &Head::Form(Form::Op(kind)) = head else { return Ok(result) };
        let given: Vec<String> = args.iter().map(|&arg| self.describe(arg)).collect();
        let arg = |range: std::ops::Range<usize>| args.iter().copied().take(range.end).skip(range.start);
        let agrees = match (kind.signature(), kind) {
            (Some(Signature::Same(_, class)), _) => {
                self.restrict(result, |elem| class.admits(elem)) && args.iter().all(|&arg| self.unify(result, arg))
            }
            (Some(Signature::Compare(class)), _) => {
                self.restrict(result, |elem| elem == Elem::I1)
                    && args.iter().all(|&arg| self.restrict(arg, |elem| class.admits(elem)) && self.unify(args[0], arg))
            }
            (Some(signature @ Signature::Cast(..)), _) => {
                self.casts.extend(arg(0..1).map(|from| (signature, from, result, position, kind.name())));
                true
            }
            (Some(Signature::Select), _) => {
                arg(0..1).all(|arg| self.restrict(arg, |elem| elem == Elem::I1))
                    && arg(1..3).all(|arg| self.unify(result, arg))
            }
            (Some(Signature::AddPtr), _) => {
                self.restrict(result, Elem::is_ptr)
                    && arg(0..1).all(|arg| self.unify(result, arg))
                    && arg(1..2).all(|arg| self.restrict(arg, Elem::is_int))
            }
            (_, MakeRange | ProgramId | NumPrograms) => self.restrict(result, |elem| elem == Elem::I32),
            (_, Load | Store | AtomicRmw | AtomicCas) => arg(0..1).all(|arg| self.restrict(arg, Elem::is_ptr)),
            // A reduce of several tensors has results of several types.
            (_, Reduce) if args.len() > 1 => true,
            (
                _,
                Splat | Unsplat | Broadcast | ExpandDims | Reshape | Trans | Reduce | ConvertLayout | Gather | Extract
                | ExtractSlice | ExtractTile | DsaExtractSlice,
            ) => arg(0..1).all(|arg| self.unify(result, arg)),
            (_, If) => arg(0..1).all(|arg| self.restrict(arg, |elem| elem == Elem::I1)),
            (_, For) => arg(1..4).all(|arg| self.restrict(arg, Elem::is_int) && self.unify(args[1], arg)),
            (_, Join | Insert | InsertSlice | InsertTile | DsaInsertSlice) => {
                arg(0..2).all(|arg| self.unify(result, arg))
            }
            _ => true,
        };
        self.domains[result].is_tensor = match kind {
            Unsplat | ProgramId | NumPrograms => Some(false),
            Splat | MakeRange | Broadcast | ExpandDims | Trans | Join | Dot => Some(true),
            Extract => Some(false),
            _ if kind.is_elementwise() => {
                args.iter().any(|&arg| self.domains[arg].is_tensor == Some(true)).then_some(true)
            }
            _ => None,
        };
        match agrees {
            true => Ok(result),
            false => Err(Diagnostic::new(
                position,
                format!("the types cannot agree: `{}` does not take {}", kind.name(), given.join(" and ")),
            )),
        }
    }

    fn narrow_by_casts(&mut self) -> Result<(), Diagnostic> {
        let size = |typing: &Self| typing.domains.iter().map(|domain| domain.elems.len()).sum::<usize>();
        loop {
            let before = size(self);
            for (signature, from, to, position, name) in self.casts.clone() {
                let (sources, results) = (self.elems(from).to_vec(), self.elems(to).to_vec());
                let tied = self.find(from) == self.find(to);
                let admits = |from: Elem, to: Elem| (!tied || from == to) && signature.admits(&[from], to);
                let message = format!(
                    "the types cannot agree: `{name}` does not turn {} into {}",
                    self.describe(from),
                    self.describe(to)
                );
                if !self.restrict(from, |from| results.iter().any(|&to| admits(from, to)))
                    || !self.restrict(to, |to| sources.iter().any(|&from| admits(from, to)))
                {
                    return Err(Diagnostic::new(position, message));
                }
            }
            if size(self) == before {
                return Ok(());
            }
        }
    }
}
