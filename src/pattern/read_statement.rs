//! Reads the terms that bind variables or hold blocks: `scf.for`, `scf.if`, `do` and `lambda`.
//!
//! They become ordinary op terms. A carried value `(?x FIRST NEXT)` is a list of three, and in a pattern a block is a
//! `do` with at most one argument.

use super::clauses::RuleReader;
use super::read_pattern::sort;
use super::sexp::{Body, Sexp};
use super::{Expr, Form, Head, Item, Key, OpExpr, OpPattern, Pattern, Sequence, Slot};
use crate::diagnostic::Diagnostic;
use crate::ir::OpKind;

const LOOP_USAGE: &str =
    "expected `(scf.for ?counter FROM TO STEP BODY)` or `(scf.for ?counter FROM TO STEP (?carried FIRST NEXT))`";
const LAMBDA_USAGE: &str = "expected `(lambda [?argument...] VALUE)`";

/// The parts of `(?x FIRST NEXT)`.
fn carried<'s, 'a>(sexp: &'s Sexp<'a>) -> Option<&'s [Sexp<'a>; 3]> {
    let Body::Round(items) = &sexp.body else { return None };
    items[..].try_into().ok().filter(|_| items[0].atom().is_some_and(|name| name.starts_with('?')))
}

fn op_pattern(form: Form, at: &Sexp, first: Vec<Pattern>) -> Pattern {
    let args = Sequence { first, rest: None };
    Pattern::Op(Box::new(OpPattern { head: Head::Form(form), args, keys: Vec::new(), position: at.position }))
}

fn op_expr(form: Form, at: &Sexp, args: Vec<Item>) -> Expr {
    Expr::Op(Box::new(OpExpr { head: Head::Form(form), args, keys: Vec::new(), counter: None, position: at.position }))
}

impl RuleReader {
    pub(super) fn statement_pattern(&mut self, form: Form, at: &Sexp, items: &[Sexp]) -> Result<Pattern, Diagnostic> {
        let is_block = |item: &Sexp| matches!(item.call(), Some(("do" | "tt.store" | "tt.assert", _)));
        let args = match (form, items) {
            (Form::Op(OpKind::For), [counter, from, to, step, body]) => {
                let slot = if counter.atom() == Some("_") { None } else { Some(self.binder(counter)?) };
                let mut args = [counter, from, to, step].map(|item| self.value_pattern(item)).to_vec();
                args.push(match carried(body) {
                    Some(parts) => {
                        let first = parts.iter().map(|part| self.value_pattern(part)).collect();
                        Pattern::List(Sequence { first, rest: None })
                    }
                    None => self.block_pattern(body, slot)?,
                });
                args
            }
            (Form::Op(OpKind::For), _) => return Err(at.error(LOOP_USAGE)),
            (Form::Op(OpKind::If), [condition, then]) => {
                vec![
                    self.value_pattern(condition),
                    self.block_pattern(then, None)?,
                    op_pattern(Form::Do, at, Vec::new()),
                ]
            }
            (Form::Op(OpKind::If), [condition, a, b]) if is_block(a) || is_block(b) => {
                vec![self.value_pattern(condition), self.block_pattern(a, None)?, self.block_pattern(b, None)?]
            }
            (Form::Op(OpKind::If), [_, _, _]) | (Form::Do, [_, _, ..]) => {
                items.iter().map(|item| self.value_pattern(item)).collect()
            }
            (Form::Op(OpKind::If), _) => return Err(at.error("expected `(scf.if CONDITION THEN ELSE)`")),
            (Form::Do, _) => return Err(at.error("a `do` that is no block needs two statements or more")),
            (_, [arguments @ Sexp { body: Body::Square(_), .. }, value]) => {
                vec![self.pattern(arguments), self.pattern(value)]
            }
            _ => return Err(at.error(LAMBDA_USAGE)),
        };
        Ok(op_pattern(form, at, args))
    }

    /// A variable for a whole block, or the one statement in it, with or without a `do` around either.
    fn block_pattern(&mut self, block: &Sexp, counter: Option<Slot>) -> Result<Pattern, Diagnostic> {
        let contents = match block.call() {
            Some(("do", contents @ ([] | [_]))) => contents,
            Some(("do", _)) => return Err(block.error("a block in a pattern is one variable, one statement or empty")),
            _ => std::slice::from_ref(block),
        };
        let contents: Vec<Pattern> = contents.iter().map(|item| self.value_pattern(item)).collect();
        if let [Pattern::Var(slot, _)] = contents[..] {
            self.blocks.push((slot, counter));
        }
        Ok(op_pattern(Form::Do, block, contents))
    }

    /// A use of a variable. A block runs with whatever the name of its loop's counter then stands for.
    pub(super) fn variable(&self, slot: Slot, at: &Sexp) -> Expr {
        match self.blocks.iter().find(|(block, _)| *block == slot) {
            Some(&(_, counter)) => {
                op_expr(Form::Run, at, [slot].into_iter().chain(counter).map(|slot| Expr::Var(slot).into()).collect())
            }
            None => Expr::Var(slot),
        }
    }

    pub(super) fn loop_term(&mut self, at: &Sexp, items: &[Sexp]) -> Result<Expr, Diagnostic> {
        let (items, keys) = match items {
            [items @ .., key, trips] if key.keyword() == Some("trips") => (items, vec![(Key::Trips, self.expr(trips))]),
            _ => (items, Vec::new()),
        };
        let [counter, from, to, step, body @ ..] = items else { return Err(at.error(LOOP_USAGE)) };
        let mut args: Vec<Item> = [from, to, step].map(|item| self.expr(item).into()).into();
        args.insert(0, Expr::Var(self.binder(counter)?).into());
        match (body.iter().map(carried).collect::<Option<Vec<_>>>(), body) {
            (Some(values), [_, ..]) => {
                // Each next value may use all the carried ones, and no first value may.
                let firsts: Vec<Expr> = values.iter().map(|[_, first, _]| self.expr(first)).collect();
                let names: Vec<Expr> = values.iter().map(|[name, ..]| self.carried(name)).collect::<Result<_, _>>()?;
                for ((name, first), [.., next]) in names.into_iter().zip(firsts).zip(values) {
                    args.push(Expr::List([name, first, self.expr(next)].map(Item::from).into()).into());
                }
            }
            (_, [statement]) => args.push(self.expr(statement).into()),
            _ => return Err(at.error(LOOP_USAGE)),
        }
        let head = Head::Form(Form::Op(OpKind::For));
        Ok(Expr::Op(Box::new(OpExpr { head, args, keys, counter: None, position: at.position })))
    }

    /// The name of a carried value, perhaps with its type, as in `?offset:i64`.
    fn carried(&mut self, name: &Sexp) -> Result<Expr, Diagnostic> {
        Ok(match name.atom().and_then(|atom| atom.split_once(':')) {
            Some((bare, ty)) => Expr::Is(Box::new(Expr::Var(self.bind(bare, false))), sort(name, ty)?),
            None => Expr::Var(self.binder(name)?),
        })
    }

    pub(super) fn lambda_term(&mut self, at: &Sexp, items: &[Sexp]) -> Result<Expr, Diagnostic> {
        let [Sexp { body: Body::Square(names), .. }, value] = items else { return Err(at.error(LAMBDA_USAGE)) };
        let names = names.iter().map(|name| Ok(Expr::Var(self.binder(name)?).into())).collect::<Result<_, _>>()?;
        Ok(op_expr(Form::Lambda, at, vec![Expr::List(names).into(), self.expr(value).into()]))
    }
}
