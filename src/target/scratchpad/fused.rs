//! The `[[fused]]` patterns of a target file: trees of ops that the compiler replaces by one command.
//!
//! Each inner op of a pattern gets a role of its own. A tree grammar cannot see whether two leaves are one value, so a
//! pattern that uses its input twice is also taken to match where the two differ.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::bill::{Bill, Offers, size_of};
use super::roles::{FIRST_FUSED, SPLAT};
use crate::facts::Operand;
use crate::ir::{Elem, OpKind, Type};
use crate::pattern::sexp::{self, Body, Sexp};
use crate::target::Role;
use crate::target::file::{Fused, Mistake, Settings};

/// How far a float constant may lie from the pattern's, as a ratio.
const TOLERANCE: f64 = 1e-6;

#[derive(Clone, Copy, Debug)]
enum Part {
    Input,
    Constant(f64),
    Inner(Role),
}

#[derive(Debug)]
struct Production {
    role: Role,
    kind: OpKind,
    /// Of a library function that has no op of its own.
    symbol: Option<String>,
    parts: Vec<Part>,
    fused: Fused,
}

#[derive(Debug, Default)]
pub struct Patterns(Vec<Production>);

impl Patterns {
    pub fn new(settings: &mut Settings, calls: &FxHashMap<String, OpKind>) -> Self {
        let mut patterns = Self::default();
        let mut next_role = FIRST_FUSED.0;
        for fused in &settings.file.fused {
            let mut reader = Reader { calls, fused, next_role: &mut next_role, read: &mut patterns.0 };
            let outcome = match sexp::read(fused.pattern.get_ref()) {
                (forms, errors) if forms.len() == 1 && errors.is_empty() => reader.op(&forms[0], Role::DATA),
                (_, errors) => Err(errors.first().map_or("expected one term", |error| &error.message).into()),
            };
            if let Err(message) = outcome {
                settings.complain(Mistake::at(&fused.pattern, message));
            }
        }
        patterns
    }

    /// The command that an op in this role is part of.
    pub fn command_of(&self, role: Role) -> Option<&str> {
        self.0
            .iter()
            .find(|production| role != Role::DATA && production.role == role)
            .map(|found| &*found.fused.command)
    }
}

struct Reader<'a> {
    calls: &'a FxHashMap<String, OpKind>,
    fused: &'a Fused,
    next_role: &'a mut u16,
    read: &'a mut Vec<Production>,
}

impl Reader<'_> {
    fn op(&mut self, term: &Sexp, role: Role) -> Result<(), String> {
        let Body::Round(items) = &term.body else { return Err("expected `(OP OPERAND...)`".into()) };
        let name = items.first().and_then(Sexp::atom).unwrap_or_default();
        let kind = OpKind::from_name(name).or_else(|| self.calls.get(name).copied());
        let kind = kind.filter(|kind| kind.is_elementwise());
        let kind = kind.ok_or_else(|| format!("`{name}` is neither an elementwise op nor a key of `[calls]`"))?;
        let parts: Vec<Part> = items[1..].iter().map(|item| self.part(item)).collect::<Result<_, _>>()?;
        if let Some(arity) = kind.signature().and_then(|it| it.arity()).filter(|&arity| arity != parts.len()) {
            return Err(format!("`{name}` takes {arity} operands, not {}", parts.len()));
        }
        let symbol = (kind == OpKind::ExternElementwise).then(|| name.to_owned());
        self.read.push(Production { role, kind, symbol, parts, fused: self.fused.clone() });
        Ok(())
    }

    fn part(&mut self, term: &Sexp) -> Result<Part, String> {
        match term.atom() {
            Some(atom) if atom.starts_with('?') => Ok(Part::Input),
            Some(atom) => {
                atom.parse().map(Part::Constant).map_err(|_| format!("expected `?x` or a number, not `{atom}`"))
            }
            None if *self.next_role == Role::LIMIT => {
                Err(format!("the fused patterns may have {} inner ops in all", Role::LIMIT - FIRST_FUSED.0))
            }
            None => {
                let role = Role(*self.next_role);
                *self.next_role += 1;
                self.op(term, role).map(|()| Part::Inner(role))
            }
        }
    }
}

/// The role in which `operand` could be `part`.
fn role_for(part: Part, operand: &Operand) -> Option<Role> {
    match part {
        Part::Input => Some(Role::DATA),
        Part::Inner(role) => (!operand.facts.is_uniform()).then_some(role),
        Part::Constant(wanted) => {
            let value = match operand.ty.elem()? {
                Elem::Float(float) => float.to_f64(operand.facts.constant?),
                _ => operand.facts.int()? as f64,
            };
            ((value - wanted).abs() <= wanted.abs() * TOLERANCE).then_some(SPLAT)
        }
    }
}

fn lower(bill: &mut Bill, Fused { command, commands, scalar_ops, .. }: &Fused, ty: &Type) {
    if commands.is_none() && scalar_ops.is_none() {
        bill.slow_command(command, size_of(ty));
    }
    bill.repeat(commands.unwrap_or(0).into(), |bill| bill.command(command, size_of(ty)));
    if let Some(ops) = *scalar_ops {
        let numbers = &bill.machine.numbers;
        let element = 2.0 * numbers.scalar_access + f64::from(ops) * numbers.scalar_op;
        bill.issue(&[command], numbers.barrier + element * ty.lanes() as f64);
    }
    bill.holds(ty);
}

pub fn offer(offers: &mut Offers, role: Role) {
    let (machine, view) = (offers.machine, offers.view);
    let meaning = machine.meaning(view).filter(|_| view.ty.is_tensor());
    for production in machine.fused.0.iter().filter(|it| it.role == role && Some(it.kind) == meaning) {
        let is_named = production.symbol.as_deref().is_none_or(|symbol| view.attrs.str("symbol") == Some(symbol));
        if !is_named || production.parts.len() != view.operands.len() {
            continue;
        }
        for turn in 0..=usize::from(production.kind.is_commutative()) {
            let parts = production.parts.iter().cycle().skip(turn);
            let roles = parts.zip(view.operands).map(|(&part, operand)| role_for(part, operand));
            let Some(roles) = roles.collect::<Option<SmallVec<[Role; 3]>>>() else { continue };
            offers.offer(&roles, |bill| {
                if role == Role::DATA {
                    lower(bill, &production.fused, view.ty);
                }
            });
        }
    }
}
