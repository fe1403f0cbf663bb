//! Makes the numbers that a rule reads symbolic: `(value ?c)`, and the start of a range.
//!
//! The engine computes with concrete numbers only. So the rule is restated with a marked library call for each step of
//! arithmetic on such a number. The engine builds these calls like any other op, and [`Meaning::number`] reads them.

use super::elementwise::Lane;
use super::lanes::Meaning;
use super::terms::Term;
use crate::egraph::{Id, Operator};
use crate::ir::{Elem, IntPredicate, OpKind, Overflow, Position};
use crate::pattern::{
    Builtin, Clause, Expr, Fact, Form, Head, Item, Key, Literal, OpExpr, OpPattern, Pattern, Rule, Sequence, Slot,
    Sort, Variable,
};

/// No symbol in a rule file can start so.
const MARK: &str = "(number) ";
/// The marker that turns a number into a constant of the type that its consumer expects.
pub const FIT: &str = "fit";

/// The name of the function that a node applies to numbers.
pub fn marker(operator: &Operator) -> Option<&str> {
    operator.attrs.str("symbol")?.strip_prefix(MARK)
}

/// Why a number has to stay concrete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// It decides a shape, an attribute or a trip count, and is drawn as those are.
    Geometry,
    /// The rule branches on it, or does something else that cannot be restated.
    Other,
}

pub struct Restated {
    pub rule: Rule,
    pub symbolic: Vec<Slot>,
    pub concrete: Vec<(Slot, Obstacle)>,
}

impl Restated {
    /// With no number symbolic after all.
    pub fn as_written(&self, rule: &Rule) -> Self {
        let concrete = self.symbolic.iter().map(|&slot| (slot, Obstacle::Other)).chain(self.concrete.iter().copied());
        Self { rule: rule.clone(), symbolic: Vec::new(), concrete: concrete.collect() }
    }
}

pub fn restate(rule: &Rule) -> Restated {
    let (mut operands, mut starts, mut read) = (Vec::new(), Vec::new(), Vec::new());
    bound_in(&rule.pattern, &mut operands, &mut starts);
    for expr in
        rule.clauses.iter().filter(|clause| !matches!(clause, Clause::Only(_))).map(Clause::expr).chain([&rule.result])
    {
        expr.walk(&mut |expr| read.extend(read_variable(expr).filter(|slot| operands.contains(slot))));
    }
    read.extend(&starts);
    read.sort_unstable();
    read.dedup();
    let attempt = |chosen: &[Slot]| Lifter::new(chosen, &starts).rule(rule);
    let concrete: Vec<_> = read.iter().filter_map(|&slot| Some((slot, attempt(&[slot]).err()?))).collect();
    read.retain(|slot| concrete.iter().all(|(other, _)| other != slot));
    match attempt(&read) {
        Ok(rule) => Restated { rule, symbolic: read, concrete },
        Err(_) => Restated { rule: rule.clone(), symbolic: read, concrete }.as_written(rule),
    }
}

fn read_variable(expr: &Expr) -> Option<Slot> {
    match expr {
        Expr::Call(Builtin::Value, args) => {
            if let Expr::Var(slot) = args[0].expr {
                Some(slot)
            } else {
                None
            }
        }
        _ => None,
    }
}

/// The variable of `(tt.make_range :start ?start)`.
fn start_of(op: &OpPattern) -> Option<Slot> {
    let only_type_keys = op.keys.iter().all(|(key, _)| *key != Key::End);
    op.keys.iter().find_map(|key| match key {
        (Key::Start, Pattern::Var(slot, _)) if only_type_keys => Some(*slot),
        _ => None,
    })
}

fn bound_in(pattern: &Pattern, operands: &mut Vec<Slot>, starts: &mut Vec<Slot>) {
    match pattern {
        Pattern::Var(slot, _) => operands.push(*slot),
        Pattern::Named(name, inner) => [name, inner].into_iter().for_each(|part| bound_in(part, operands, starts)),
        Pattern::List(items) => items.first.iter().for_each(|item| bound_in(item, operands, starts)),
        Pattern::Op(op) => {
            starts.extend(start_of(op));
            op.args.first.iter().for_each(|arg| bound_in(arg, operands, starts));
        }
        Pattern::Any | Pattern::Literal(_) => {}
    }
}

fn item(expr: Expr) -> Item {
    Item { expr, repeats: Vec::new() }
}

fn int(value: i64) -> Expr {
    Expr::Literal(Literal::Int(value))
}

fn call<const N: usize>(builtin: Builtin, args: [Expr; N]) -> Expr {
    Expr::Call(builtin, args.map(item).into())
}

fn op(kind: OpKind, args: Vec<Item>, keys: Vec<(Key, Expr)>) -> Expr {
    let (head, position) = (Head::Form(Form::Op(kind)), Position::default());
    Expr::Op(Box::new(OpExpr { head, args, keys, counter: None, position }))
}

fn marked(name: &str, args: Vec<Item>, to: Option<Elem>) -> Expr {
    let mut keys = vec![(Key::Symbol, Expr::Literal(Literal::Word(format!("{MARK}{name}").into())))];
    keys.extend(to.map(|to| (Key::To, Expr::Literal(Literal::Elem(to)))));
    op(OpKind::ExternElementwise, args, keys)
}

fn value_of(slot: Slot) -> Expr {
    let origin = call(Builtin::Repeat, [int(0), call(Builtin::Rank, [Expr::Var(slot)])]);
    let first = op(OpKind::Extract, vec![item(Expr::Var(slot)), item(origin)], Vec::new());
    marked(Builtin::Value.name(), vec![item(first)], Some(Elem::I64))
}

fn when(fact: Fact, args: Vec<Expr>) -> Clause {
    Clause::When(item(Expr::Fact(fact, args)))
}

type Lifted<T> = Result<T, Obstacle>;

struct Lifter<'a> {
    chosen: &'a [Slot],
    starts: &'a [Slot],
    /// The variables that `:let` binds to symbolic numbers.
    numbers: Vec<Slot>,
    /// The chosen variables that must be constants, or the rule does not apply.
    constants: Vec<Slot>,
    /// How many `not`, `or` and `if` are around this place, where a value that is no constant may be passed over.
    branches: usize,
}

impl<'a> Lifter<'a> {
    fn new(chosen: &'a [Slot], starts: &'a [Slot]) -> Self {
        Self { chosen, starts, numbers: Vec::new(), constants: Vec::new(), branches: 0 }
    }

    fn rule(mut self, original: &Rule) -> Lifted<Rule> {
        let (mut rule, mut first) = (Rule { clauses: Vec::new(), ..original.clone() }, Vec::new());
        self.shift_ranges(&mut rule.pattern, &mut rule.variables, &mut first);
        for clause in &original.clauses {
            rule.clauses.push(match clause {
                Clause::Only(_) => continue,
                _ if !self.mentions(clause.expr()) => clause.clone(),
                Clause::When(guard) | Clause::Assume(guard) => {
                    Clause::When(Item { expr: self.guard(&guard.expr)?, ..guard.clone() })
                }
                Clause::Let(Pattern::Var(slot, sorts), value) if self.is_number(value) && sorts.is_empty() => {
                    let value = self.number(value)?;
                    self.numbers.push(*slot);
                    Clause::Let(Pattern::Var(*slot, Vec::new()), value)
                }
                Clause::Let(pattern, value @ Expr::Op(_)) => Clause::Let(pattern.clone(), self.operand(value, None)?),
                Clause::Let(..) | Clause::For(..) => return Err(Obstacle::Geometry),
            });
        }
        rule.result = self.operand(&original.result, None)?;
        first.extend(self.constants.iter().map(|&slot| when(Fact::Constant, vec![Expr::Var(slot)])));
        rule.clauses.splice(0..0, first);
        Ok(rule)
    }

    /// Restates a range from `?start` as a range from zero plus `?start`, a sum that does not wrap.
    fn shift_ranges(&self, pattern: &mut Pattern, variables: &mut Vec<Variable>, clauses: &mut Vec<Clause>) {
        let range = match pattern {
            Pattern::Named(_, inner) => return self.shift_ranges(inner, variables, clauses),
            Pattern::Op(op) => op,
            _ => return,
        };
        range.args.first.iter_mut().for_each(|arg| self.shift_ranges(arg, variables, clauses));
        let Some(start) = start_of(range).filter(|start| self.chosen.contains(start)) else { return };
        range
            .keys
            .iter_mut()
            .filter(|(key, _)| *key == Key::Start)
            .for_each(|key| key.1 = Pattern::Literal(Literal::Int(0)));
        let (from_zero, position) = (variables.len(), range.position);
        variables.push(Variable { name: String::new(), is_sequence: false });
        let applied = |kind, first| {
            let (head, args) = (Head::Form(Form::Op(kind)), Sequence { first, rest: None });
            Pattern::Op(Box::new(OpPattern { head, args, keys: Vec::new(), position }))
        };
        let named = Pattern::Named(Box::new(Pattern::Var(from_zero, Vec::new())), Box::new(pattern.clone()));
        *pattern =
            applied(OpKind::Addi, vec![named, applied(OpKind::Splat, vec![Pattern::Var(start, vec![Sort::Scalar])])]);
        let last = call(Builtin::Subtract, [int(i32::MAX.into()), call(Builtin::Lanes, [Expr::Var(from_zero)])]);
        clauses.push(when(Fact::InRange, vec![Expr::Var(start), int(i32::MIN.into()), last]));
        clauses.push(when(Fact::Constant, vec![Expr::Var(start)]));
    }

    /// The chosen variable whose number `expr` is, if it is that and no more.
    fn source(&self, expr: &Expr) -> Option<Slot> {
        let start =
            if let Expr::Var(slot) = expr { Some(*slot).filter(|slot| self.starts.contains(slot)) } else { None };
        read_variable(expr).or(start).filter(|slot| self.chosen.contains(slot))
    }

    fn is_bound_number(&self, expr: &Expr) -> bool {
        matches!(expr, Expr::Var(slot) if self.numbers.contains(slot))
    }

    fn mentions(&self, expr: &Expr) -> bool {
        let mut found = false;
        expr.walk(&mut |expr| found |= self.source(expr).is_some() || self.is_bound_number(expr));
        found
    }

    /// Whether it is a number or a truth value that depends on a chosen variable.
    fn is_number(&self, expr: &Expr) -> bool {
        match expr {
            _ if self.source(expr).is_some() || self.is_bound_number(expr) => true,
            Expr::Call(builtin, args) if builtin.is_arithmetic() || is_logic(*builtin) => {
                args.iter().any(|arg| self.is_number(&arg.expr))
            }
            _ => false,
        }
    }

    /// As an `i64` term.
    fn number(&mut self, expr: &Expr) -> Lifted<Expr> {
        if let Some(slot) = self.source(expr) {
            self.constants.extend((self.branches == 0).then_some(slot));
            return Ok(value_of(slot));
        }
        let Expr::Call(builtin, args) = expr else { return Ok(expr.clone()) };
        let branches = usize::from(matches!(builtin, Builtin::Not | Builtin::Or));
        self.branches += branches;
        let args = args.iter().map(|arg| {
            let expr = match &arg.expr {
                symbolic if self.is_number(symbolic) => self.number(symbolic)?,
                other if self.mentions(other) => return Err(obstacle(other)),
                // `and` makes a guard that does not fit false, as the engine does.
                guard if is_logic(*builtin) => {
                    self.concrete(call(Builtin::If, [call(Builtin::And, [guard.clone()]), int(1), int(0)]))
                }
                number => self.concrete(number.clone()),
            };
            Ok(Item { expr, ..arg.clone() })
        });
        let args = args.collect::<Lifted<_>>()?;
        self.branches -= branches;
        Ok(marked(builtin.name(), args, Some(Elem::I64)))
    }

    fn concrete(&self, number: Expr) -> Expr {
        let keys = vec![(Key::To, Expr::Literal(Literal::Elem(Elem::I64))), (Key::Like, value_of(self.chosen[0]))];
        op(OpKind::Addi, vec![item(number), item(int(0))], keys)
    }

    fn guard(&mut self, guard: &Expr) -> Lifted<Expr> {
        let Expr::Fact(fact, args) = guard else {
            return match self.is_number(guard) {
                true => Ok(Expr::Fact(Fact::NeverZero, vec![self.number(guard)?])),
                false => Err(obstacle(guard)),
            };
        };
        let arg = |(at, arg): (usize, &Expr)| match (fact, at) {
            _ if !self.mentions(arg) => Ok(arg.clone()),
            (_, 0) => self.operand(arg, None),
            (Fact::InRange | Fact::MultipleOf, _) | (Fact::StepsBy, 2) if self.is_number(arg) => self.number(arg),
            _ => Err(obstacle(arg)),
        };
        Ok(Expr::Fact(*fact, args.iter().enumerate().map(arg).collect::<Lifted<_>>()?))
    }

    /// `to` is the type of a number here, where its neighbours do not say.
    fn operand(&mut self, expr: &Expr, to: Option<Elem>) -> Lifted<Expr> {
        let items = |lifter: &mut Self, items: &[Item], to| -> Lifted<Vec<Item>> {
            items.iter().map(|item| Ok(Item { expr: lifter.operand(&item.expr, to)?, ..item.clone() })).collect()
        };
        Ok(match expr {
            _ if !self.mentions(expr) => expr.clone(),
            _ if self.is_number(expr) => marked(FIT, vec![item(self.number(expr)?)], to),
            Expr::List(list) => Expr::List(items(self, list, None)?),
            Expr::Op(op) => {
                let counted = op.args.iter().take(usize::from(op.counter.is_some())).map(|count| &count.expr);
                if op.keys.iter().map(|(_, value)| value).chain(counted).any(|expr| self.mentions(expr)) {
                    return Err(Obstacle::Geometry);
                }
                let to = (op.head.kinds() == [OpKind::AddPtr]).then_some(Elem::I32);
                Expr::Op(Box::new(OpExpr { args: items(self, &op.args, to)?, ..OpExpr::clone(op) }))
            }
            Expr::Call(builtin @ Builtin::If, args) if !self.mentions(&args[0].expr) => {
                self.branches += 1;
                let args = items(self, args, to)?;
                self.branches -= 1;
                Expr::Call(*builtin, args)
            }
            Expr::Call(builtin @ Builtin::Cast, args) if !self.is_number(&args[0].expr) => {
                Expr::Call(*builtin, items(self, args, None)?)
            }
            other => return Err(obstacle(other)),
        })
    }
}

fn is_logic(builtin: Builtin) -> bool {
    matches!(builtin, Builtin::Not | Builtin::And | Builtin::Or)
}

/// Lists stand for shapes and indices.
fn obstacle(expr: &Expr) -> Obstacle {
    match expr {
        Expr::Call(Builtin::If | Builtin::Cast, _) | Expr::Fact(..) | Expr::Op(_) => Obstacle::Other,
        _ => Obstacle::Geometry,
    }
}

impl Meaning<'_> {
    /// The value of a marked call. It is unspecified where the engine would find that the rule does not apply.
    pub fn number(&mut self, node: Id) -> Lane {
        let (name, children) = (marker(self.graph.operator(node)).unwrap_or_default(), self.children(node));
        let args: Vec<Lane> = children.iter().map(|&child| self.lane(child, &[])).collect();
        let (value, mut misfits) = match Builtin::from_name(name) {
            Some(Builtin::Value) => self.read(children[0], args[0].value),
            Some(builtin) if is_logic(builtin) => return Lane::known(self.logic(builtin, &args)),
            Some(builtin) => self.arithmetic(builtin, &args),
            None => self.fit(args[0].value, self.elem(node)),
        };
        misfits.extend(args.iter().map(|arg| arg.unspecified));
        Lane { unspecified: self.terms.or(misfits), ..Lane::known(value) }
    }

    fn read(&mut self, first: Id, value: Term) -> (Term, Vec<Term>) {
        let is_extract = self.graph.operator(first).kind() == Some(OpKind::Extract);
        let whole = if is_extract { self.children(first)[0] } else { first };
        if !self.elem(whole).is_int() {
            return (self.position(0), vec![Term::TRUE]);
        }
        let mut conditions = self.is_uniform(whole, &Vec::from_iter(0..self.graph.ty(whole).rank()));
        conditions.push(self.is_constant(whole));
        let is_constant = self.terms.and(conditions);
        (self.terms.widen(value), vec![self.terms.not(is_constant)])
    }

    fn fit(&mut self, number: Term, elem: Elem) -> (Term, Vec<Term>) {
        use OpKind::*;
        let terms = &mut self.terms;
        let (value, ways_back) = match elem {
            Elem::Float(_) => (terms.cast(Sitofp, number, elem), &[Fptosi][..]),
            _ => (terms.cast(Trunci, number, elem), &[Extsi, Extui][..]),
        };
        let differs = |&back: &OpKind| {
            let back = terms.cast(back, value, Elem::I64);
            terms.compare(IntPredicate::Ne, back, number)
        };
        let differences: Vec<Term> = ways_back.iter().map(differs).collect();
        (value, vec![terms.and(differences)])
    }

    fn logic(&mut self, builtin: Builtin, args: &[Lane]) -> Term {
        let terms = &mut self.terms;
        let is_false = |arg: &Lane| {
            let is_zero = terms.compare_int(IntPredicate::Eq, arg.value, 0);
            terms.or([arg.unspecified, is_zero])
        };
        let falsities: Vec<Term> = args.iter().map(is_false).collect();
        let falsity = if builtin == Builtin::Or { terms.and(falsities) } else { terms.or(falsities) };
        let truth = if builtin == Builtin::Not { falsity } else { terms.not(falsity) };
        terms.cast(OpKind::Extui, truth, Elem::I64)
    }

    fn arithmetic(&mut self, builtin: Builtin, args: &[Lane]) -> (Term, Vec<Term>) {
        use {IntPredicate::*, OpKind::*};
        let (terms, a, b) = (&mut self.terms, args[0].value, args[args.len() - 1].value);
        let mut misfits = Vec::new();
        let mut fold = |kind: OpKind| {
            args[1..].iter().fold(a, |total, next| {
                misfits.extend(
                    (!matches!(kind, Minsi | Maxsi)).then(|| terms.wraps(kind, Overflow::NSW, total, next.value)),
                );
                terms.op(kind, &[total, next.value])
            })
        };
        let value = match builtin {
            Builtin::Add => fold(Addi),
            Builtin::Subtract => fold(Subi),
            Builtin::Multiply => fold(Muli),
            Builtin::Min => fold(Minsi),
            Builtin::Max => fold(Maxsi),
            Builtin::Divide | Builtin::Remainder => {
                misfits.push(terms.compare_int(Sle, b, 0));
                let quotient = terms.op(Floordivsi, &[a, b]);
                let (left_over, none) = (terms.op(Remsi, &[a, b]), terms.int(0, Elem::I64));
                let is_negative = terms.compare_int(Slt, left_over, 0);
                let lift = terms.select(is_negative, b, none);
                if builtin == Builtin::Divide { quotient } else { terms.op(Addi, &[left_over, lift]) }
            }
            Builtin::Log2 | Builtin::Exp2 | Builtin::NextPowerOfTwo => {
                let (least, most, step): (_, _, fn(i64) -> _) = match builtin {
                    Builtin::Log2 => (1, i64::MAX, |power| (1 << power, power)),
                    Builtin::Exp2 => (0, 62, |power| (power, 1 << power)),
                    _ => (0, 1 << 62, |power| ((1 << power) / 2 + 1, 1 << power)),
                };
                misfits.extend([terms.compare_int(Slt, a, least), terms.compare_int(Sgt, a, most)]);
                let lowest = terms.int(step(0).1, Elem::I64);
                (1..63).map(step).fold(lowest, |below, (from, answer)| {
                    let (is_reached, answer) = (terms.compare_int(Sge, a, from), terms.int(answer, Elem::I64));
                    terms.select(is_reached, answer, below)
                })
            }
            comparison => {
                let predicate = match comparison {
                    Builtin::Equal => Eq,
                    Builtin::NotEqual => Ne,
                    Builtin::Less => Slt,
                    Builtin::AtMost => Sle,
                    Builtin::Greater => Sgt,
                    _ => Sge,
                };
                let truth = terms.compare(predicate, a, b);
                terms.cast(Extui, truth, Elem::I64)
            }
        };
        (value, misfits)
    }
}
