//! Reads results and guards.

use std::ops::RangeInclusive;

use super::clauses::RuleReader;
use super::read_pattern::{Arguments, form, literal, sort};
use super::sexp::{Body, Sexp};
use super::{Builtin, Expr, Fact, Form, Head, Item, Key, Literal, OpExpr};
use crate::diagnostic::{Diagnostic, suggestion};
use crate::ir::OpKind;

fn check_count(at: &Sexp, arity: RangeInclusive<usize>, args: &[Sexp]) -> Result<(), Diagnostic> {
    if arity.contains(&args.len()) || *arity.end() == usize::MAX && args.iter().any(|arg| arg.repeated) {
        return Ok(());
    }
    let wanted = match arity.into_inner() {
        (1, 1) => "1 argument".to_owned(),
        (fewest, usize::MAX) => format!("{fewest} or more arguments"),
        (fewest, most) if fewest == most => format!("{most} arguments"),
        (fewest, most) => format!("{fewest} to {most} arguments"),
    };
    Err(at.error(format!("`{}` takes {wanted}, not {}", at.atom().unwrap_or_default(), args.len())))
}

/// The ops that a result may give more than two operands, which are combined from the left.
fn folds(form: Form) -> bool {
    matches!(form, Form::Op(OpKind::Addi | OpKind::Muli | OpKind::Andi | OpKind::Ori))
}

impl RuleReader {
    pub(super) fn guard(&mut self, sexp: &Sexp) -> Expr {
        if sexp.repeated { self.expr(sexp) } else { self.unrepeated_guard(sexp) }
    }

    pub(super) fn unrepeated_guard(&mut self, sexp: &Sexp) -> Expr {
        let head = match &sexp.body {
            Body::Round(items) => items.first().and_then(|head| Some((head, head.atom()?))),
            _ => None,
        };
        let known = || Fact::NAMES.iter().chain(Builtin::NAMES).copied().chain(["is"]);
        let error = match head {
            Some((_, name))
                if Fact::from_name(name).is_some() || Builtin::from_name(name).is_some() || name == "is" =>
            {
                return self.unrepeated(sexp);
            }
            Some((head, name)) if Form::from_name(name).is_some() => {
                head.error(format!("an op is no guard; write `(holds ({name} ...))`"))
            }
            Some((head, name)) => head.error(format!("unknown guard `{name}`{}", suggestion(name, known()))),
            None => sexp.error("expected a guard, such as `(never-nan ?x)`"),
        };
        self.failed(error)
    }

    pub(super) fn expr(&mut self, sexp: &Sexp) -> Expr {
        if sexp.repeated {
            return self.failed(sexp.error("`...` can stand only in a list, among operands or in `:when`"));
        }
        self.unrepeated(sexp)
    }

    fn failed(&mut self, error: Diagnostic) -> Expr {
        self.errors.push(error);
        Expr::List(Vec::new())
    }

    fn unrepeated(&mut self, sexp: &Sexp) -> Expr {
        let expr = match &sexp.body {
            Body::Atom(name) if name.starts_with('?') => {
                self.find(name).map(|slot| self.variable(slot, sexp)).ok_or_else(|| self.unbound(sexp, name))
            }
            Body::Atom(word) if word == "_" => Err(sexp.error("`_` can stand only in a pattern")),
            Body::Atom(word) => Ok(Expr::Literal(literal(word))),
            Body::Square(items) => Ok(Expr::List(self.items(items))),
            Body::Round(items) => match items.split_first() {
                Some((head, args)) => self.call(head, args),
                None => Err(sexp.error("expected an op or a function after `(`")),
            },
        };
        expr.unwrap_or_else(|error| self.failed(error))
    }

    fn unbound(&self, at: &Sexp, name: &str) -> Diagnostic {
        let bound = self.variables.iter().map(|variable| variable.name.as_str()).filter(|_| name.len() > 2);
        at.error(format!("unbound variable `{name}`: the pattern does not bind it{}", suggestion(name, bound)))
    }

    fn items<'a>(&mut self, items: impl IntoIterator<Item = &'a Sexp<'a>>) -> Vec<Item> {
        items.into_iter().map(|sexp| self.item(sexp)).collect()
    }

    pub(super) fn item(&mut self, sexp: &Sexp) -> Item {
        self.repeatable(sexp, Self::unrepeated)
    }

    pub(super) fn repeatable(&mut self, sexp: &Sexp, read: fn(&mut Self, &Sexp) -> Expr) -> Item {
        let errors = self.errors.len();
        let expr = read(self, sexp);
        let mut repeats = Vec::new();
        if sexp.repeated {
            self.sequences_in(sexp, &mut repeats);
            if repeats.is_empty() && errors == self.errors.len() {
                self.errors.push(sexp.error("nothing to repeat: no variable in here was bound with `...`"));
            }
        }
        Item { expr, repeats }
    }

    /// The sequence variables in `sexp` that no inner `...` steps through already.
    fn sequences_in(&self, sexp: &Sexp, found: &mut Vec<usize>) {
        match &sexp.body {
            Body::Atom(name) => {
                found.extend(self.find(name).filter(|slot| self.variables[*slot].is_sequence && !found.contains(slot)))
            }
            Body::Round(items) | Body::Square(items) => {
                items.iter().filter(|item| !item.repeated).for_each(|item| self.sequences_in(item, found))
            }
        }
    }

    fn call(&mut self, head: &Sexp, args: &[Sexp]) -> Result<Expr, Diagnostic> {
        let name = head.atom().ok_or_else(|| head.error("expected the name of an op or a function"))?;
        if name == "is" {
            check_count(head, 2..=2, args)?;
            return Ok(Expr::Is(Box::new(self.expr(&args[0])), sort(&args[1], args[1].atom().unwrap_or_default())?));
        }
        if let Some(fact) = Fact::from_name(name) {
            check_count(head, fact.arity(), args)?;
            let values: Vec<Expr> = args.iter().map(|arg| self.expr(arg)).collect();
            let can_wrap = |op: &OpExpr| {
                op.args.len() == 2 && matches!(op.head.kinds(), [OpKind::Addi | OpKind::Subi | OpKind::Muli])
            };
            if fact == Fact::NeverWraps && !matches!(&values[0], Expr::Op(op) if can_wrap(op)) {
                return Err(args[0].error("`never-wraps` takes an `arith.addi`, `subi` or `muli` of two values"));
            }
            return Ok(Expr::Fact(fact, values));
        }
        if let Some(builtin) = Builtin::from_name(name) {
            check_count(head, builtin.arity(), args)?;
            return Ok(Expr::Call(builtin, self.arguments(builtin, head, args)?));
        }
        match Form::from_name(name) {
            Some(Form::Op(OpKind::For)) => self.loop_term(head, args),
            Some(Form::Lambda) => self.lambda_term(head, args),
            _ => self.op(head, name, args),
        }
    }

    /// The arguments of a function. Those of `let`, `map` and `fold` are pairs of a variable and a value, and a term.
    fn arguments(&mut self, builtin: Builtin, at: &Sexp, args: &[Sexp]) -> Result<Vec<Item>, Diagnostic> {
        let (Builtin::Let | Builtin::Map | Builtin::Fold, [pairs @ .., term]) = (builtin, args) else {
            return Ok(self.items(args));
        };
        if pairs.len() % 2 == 1 {
            return Err(at.error("expected `(let ?name VALUE... TERM)`"));
        }
        let mut items = Vec::new();
        for pair in pairs.chunks(2) {
            let value = self.expr(&pair[1]);
            items.extend([Expr::Var(self.binder(&pair[0])?), value].map(Item::from));
        }
        items.push(self.expr(term).into());
        Ok(items)
    }

    fn op(&mut self, at: &Sexp, name: &str, items: &[Sexp]) -> Result<Expr, Diagnostic> {
        let head = match self.declared(name) {
            Some(declared) => declared,
            None if name.starts_with('?') => {
                self.bound_op(name).ok_or_else(|| at.error(format!("the pattern does not bind `{name}` to an op")))?
            }
            None => Head::Form(form(at, name, Builtin::NAMES)?),
        };
        let (mut counter, mut args, mut items) = (None, Vec::new(), items);
        if let Head::Form(Form::Build | Form::Each) = head {
            let [variable, count, body @ ..] = items else {
                return Err(at.error(format!("expected `({name} ?counter COUNT ...)`")));
            };
            args.push(self.item(count));
            (counter, items) = (Some(self.fresh_variable(variable)?), body);
        }
        let arguments = Arguments::of(&head, at, items)?;
        if let Head::Form(form) = head {
            arguments.check_arity(form, at, folds(form))?;
            let (keys, required) = form.keys();
            if let Some(key) = keys[..required].iter().find(|&key| arguments.keys.iter().all(|(given, _)| given != key))
            {
                let what = if *key == Key::Predicate { "a predicate".to_owned() } else { format!("`:{}`", key.name()) };
                return Err(at.error(format!("`{name}` needs {what} in a result")));
            }
            let combines = arguments.keys.iter().any(|(key, _)| matches!(key, Key::With | Key::Body));
            if matches!(form, Form::Op(OpKind::Reduce | OpKind::Scan)) && !combines {
                return Err(at.error(format!("`{name}` needs `:with` or `:body` in a result")));
            }
            if form == Form::Op(OpKind::Constant) {
                return Err(at.error("in a result, write a constant as a number"));
            }
        }
        args.extend(self.items(arguments.args));
        if let Some(Expr::Literal(Literal::Word(word))) =
            args.iter().map(|arg| &arg.expr).find(|arg| matches!(arg, Expr::Literal(Literal::Word(_))))
        {
            return Err(at.error(format!("`{word}` is no operand; a variable starts with `?`")));
        }
        let keys = arguments.keys.iter().map(|&(key, value)| (key, self.expr(value))).collect();
        Ok(Expr::Op(Box::new(OpExpr { head, args, keys, counter, position: at.position })))
    }
}
