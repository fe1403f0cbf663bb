//! Reads the left-hand side of a rule, and what both sides share: heads, keys and literals.

use super::clauses::RuleReader;
use super::forms::{OP_CLASSES, op_class};
use super::sexp::{Body, Sexp};
use super::{Arg, Form, Head, Key, Literal, OpPattern, Pattern, Sequence, Sort};
use crate::diagnostic::{Diagnostic, suggestion};
use crate::ir::declared::is_declarable;
use crate::ir::{Elem, FloatPredicate, IntPredicate, OpKind};

/// The parts of `(HEAD ARGS... :KEY VALUE...)` after the head.
pub(super) struct Arguments<'a> {
    pub args: Vec<&'a Sexp<'a>>,
    pub keys: Vec<(Key, &'a Sexp<'a>)>,
}

pub(super) fn literal(word: &str) -> Literal {
    let digits = word.strip_prefix('-').unwrap_or(word);
    let magnitude = match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok(),
        None => digits.parse().ok(),
    };
    let is_number = digits.starts_with(|first: char| first.is_ascii_digit()) || digits == "inf";
    match magnitude {
        Some(magnitude) if digits.len() == word.len() => Literal::Int(magnitude as i64),
        Some(magnitude) if magnitude <= 1 << 63 => Literal::Int((magnitude as i64).wrapping_neg()),
        _ => (word.parse().ok().filter(|_| is_number).map(Literal::Float))
            .or_else(|| ["false", "true"].iter().position(|&name| name == word).map(|value| Literal::Int(value as i64)))
            .or_else(|| Elem::from_name(word).map(Literal::Elem))
            .or_else(|| OpKind::from_name(word).map(Literal::Op))
            .unwrap_or_else(|| Literal::Word(word.into())),
    }
}

pub(super) fn sort(at: &Sexp, name: &str) -> Result<Sort, Diagnostic> {
    let hint = || suggestion(name, Sort::NAMED.map(|(name, _)| name));
    Sort::from_name(name).ok_or_else(|| at.error(format!("unknown sort `{name}`{}", hint())))
}

pub(super) fn form(at: &Sexp, name: &str, others: &[&'static str]) -> Result<Form, Diagnostic> {
    match Form::from_name(name) {
        Some(form) if form.args().is_some() => Ok(form),
        Some(_) => Err(at.error(format!("`{name}` stays in program order, where rules cannot rewrite it"))),
        None => {
            let mut hint = suggestion(name, Form::names().chain(others.iter().copied()));
            if hint.is_empty() && is_declarable(name) {
                hint = format!("; declare it first, with `(op {name} (?operand...) TERM)`");
            }
            Err(at.error(format!("unknown op `{name}`{hint}")))
        }
    }
}

fn is_word(item: &Sexp) -> bool {
    item.atom().is_some_and(|atom| {
        !atom.starts_with('?') && atom != "_" && !matches!(literal(atom), Literal::Int(_) | Literal::Float(_))
    })
}

/// A literal of the wrong kind would only keep the rule from ever applying.
fn check_value(key: Key, value: &Sexp) -> Result<(), Diagnostic> {
    let written = match &value.body {
        Body::Atom(atom) if !atom.starts_with('?') && atom != "_" => Some(literal(atom)),
        Body::Square(_) => None,
        _ => return Ok(()),
    };
    let (fits, wanted) = match key {
        Key::Shape | Key::Order | Key::Sizes | Key::Strides | Key::View => (written.is_none(), "a `[list]`"),
        Key::Reverse => (matches!(written, Some(Literal::Int(0 | 1))), "`true` or `false`"),
        Key::Update => {
            (value.atom().is_some_and(|word| crate::ir::UPDATES.contains(&word)), "an update, such as `fadd`")
        }
        Key::Axis | Key::Start | Key::End | Key::Result | Key::Trips | Key::By | Key::Percent => {
            (matches!(written, Some(Literal::Int(_))), "an integer")
        }
        Key::To => (matches!(written, Some(Literal::Elem(_))), "an element type, such as `i32`"),
        Key::With => (matches!(written, Some(Literal::Op(_))), "an op, such as `arith.addf`"),
        Key::Predicate | Key::Symbol => (matches!(written, Some(Literal::Word(_))), "a word"),
        Key::PropagateNan => (matches!(value.atom(), Some("none" | "all")), "`none` or `all`"),
        Key::Like | Key::Buffer | Key::Body => (false, "a `?variable`"),
    };
    fits.then_some(()).ok_or_else(|| value.error(format!("`:{}` takes {wanted}", key.name())))
}

impl<'a> Arguments<'a> {
    /// Splits `items` and checks them against the head.
    pub fn of(head: &Head, at: &Sexp, items: &'a [Sexp<'a>]) -> Result<Self, Diagnostic> {
        let (own_keys, name) = match head {
            Head::Form(form) => (form.keys().0, form.name()),
            Head::Var(..) | Head::Declared(_) => (&[][..], at.atom().unwrap_or_default()),
        };
        let known = || own_keys.iter().chain(&[Key::Shape, Key::To, Key::Like]).copied();
        let mut arguments = Self { args: Vec::new(), keys: Vec::new() };
        let mut items = items.iter();
        while let Some(item) = items.next() {
            let Some(word) = item.keyword() else {
                arguments.args.push(item);
                continue;
            };
            let hint = || suggestion(word, known().map(Key::name));
            let key = known()
                .find(|key| key.name() == word)
                .ok_or_else(|| item.error(format!("`{name}` has no key `:{word}`{}", hint())))?;
            if arguments.keys.iter().any(|&(given, _)| given == key) {
                return Err(item.error(format!("`:{word}` is given twice")));
            }
            let value = items.next().ok_or_else(|| item.error(format!("`:{word}` needs a value")))?;
            check_value(key, value)?;
            arguments.keys.push((key, value));
        }
        // As in MLIR, a predicate may stand before the operands.
        if own_keys == [Key::Predicate]
            && (arguments.args.len() == 3 || arguments.args.first().is_some_and(|first| is_word(first)))
        {
            arguments.keys.push((Key::Predicate, arguments.args.remove(0)));
        }
        arguments.check_predicate(head)?;
        if let Head::Declared(declaration) = head
            && let (wanted, given) = (declaration.operands.len(), arguments.args.len())
            && wanted != given
            && !arguments.args.iter().any(|arg| arg.repeated)
        {
            let plural = if wanted == 1 { "" } else { "s" };
            return Err(at.error(format!("`{name}` takes {wanted} operand{plural}, not {given}")));
        }
        Ok(arguments)
    }

    fn check_predicate(&self, head: &Head) -> Result<(), Diagnostic> {
        let Some((_, value)) = self.keys.iter().find(|&&(key, value)| key == Key::Predicate && is_word(value)) else {
            return Ok(());
        };
        let words: Vec<&str> = match head.kinds() {
            [OpKind::Cmpi] => IntPredicate::ALL.iter().map(|predicate| predicate.word()).collect(),
            _ => FloatPredicate::ALL.iter().map(|predicate| predicate.word()).collect(),
        };
        let is_known = words.contains(&value.atom().unwrap_or_default());
        is_known.then_some(()).ok_or_else(|| value.error(format!("expected a predicate: {}", words.join(", "))))
    }

    /// Checks the number of arguments, and that lists stand where lists belong.
    pub fn check_arity(&self, form: Form, at: &Sexp, folds: bool) -> Result<(), Diagnostic> {
        let (fewest, most) = form.arity();
        let fixed = self.args.iter().filter(|arg| !arg.repeated).count();
        if fixed > most && !folds || fixed < fewest && fixed == self.args.len() {
            let wanted = match most {
                1 => "1 operand".to_owned(),
                usize::MAX => format!("{fewest} or more operands"),
                _ if fewest == most => format!("{most} operands"),
                _ => format!("{fewest} to {most} operands"),
            };
            return Err(at.error(format!("`{}` takes {wanted}, not {fixed}", form.name())));
        }
        for (arg, &wanted) in self.args.iter().zip(form.args().unwrap_or_default()) {
            let is_list = matches!(arg.body, Body::Square(_));
            let is_number = arg.atom().is_some_and(|atom| !atom.starts_with('?') && atom != "_");
            match wanted {
                Arg::Value if is_list || is_word(arg) => {
                    return Err(arg.error("expected an operand: a `?variable`, a number or an `(op ...)`"));
                }
                Arg::Indices if is_number => return Err(arg.error("expected a `[list]` with one index for each axis")),
                _ => {}
            }
        }
        Ok(())
    }
}

impl RuleReader {
    /// A pattern that must stand for a value of the kernel.
    pub(super) fn value_pattern(&mut self, sexp: &Sexp) -> Pattern {
        if is_word(sexp) || matches!(sexp.body, Body::Square(_)) {
            self.errors.push(sexp.error("expected a pattern, such as `(arith.addi ?x 0)`"));
        }
        self.pattern(sexp)
    }

    pub(super) fn pattern(&mut self, sexp: &Sexp) -> Pattern {
        self.try_pattern(sexp).unwrap_or_else(|error| {
            self.errors.push(error);
            self.bind_all(sexp);
            Pattern::Any
        })
    }

    /// Binds the variables of a pattern that has an error, so that their uses are not reported too.
    fn bind_all(&mut self, sexp: &Sexp) {
        match &sexp.body {
            Body::Atom(atom) if atom.starts_with('?') => {
                let slot = self.bind(atom.split(':').next().unwrap_or_default(), sexp.repeated);
                self.op_variables.push((slot, Vec::new()));
            }
            Body::Atom(_) => {}
            Body::Round(items) | Body::Square(items) => items.iter().for_each(|item| self.bind_all(item)),
        }
    }

    fn try_pattern(&mut self, sexp: &Sexp) -> Result<Pattern, Diagnostic> {
        if sexp.repeated {
            return Err(sexp.error("in a pattern, only a variable at the end of a list or of the operands takes `...`"));
        }
        match &sexp.body {
            Body::Atom(atom) if atom == "_" => Ok(Pattern::Any),
            Body::Atom(atom) if atom.starts_with('?') => {
                let mut parts = atom.split(':');
                let slot = self.bind(parts.next().unwrap_or_default(), false);
                Ok(Pattern::Var(slot, parts.map(|name| sort(sexp, name)).collect::<Result<_, _>>()?))
            }
            Body::Atom(atom) => Ok(Pattern::Literal(literal(atom))),
            Body::Square(items) => Ok(Pattern::List(self.sequence(&items.iter().collect::<Vec<_>>()))),
            Body::Round(items) => match &items[..] {
                [keyword, name, inner]
                    if keyword.atom() == Some("as") && name.atom().is_some_and(|name| name.starts_with('?')) =>
                {
                    Ok(Pattern::Named(Box::new(self.pattern(name)), Box::new(self.value_pattern(inner))))
                }
                [keyword, ..] if keyword.atom() == Some("as") => Err(sexp.error("expected `(as ?name PATTERN)`")),
                [head, rest @ ..] => self.op_pattern(head, rest),
                [] => Err(sexp.error("expected an op after `(`")),
            },
        }
    }

    fn sequence(&mut self, items: &[&Sexp]) -> Sequence {
        let rest =
            items.last().filter(|last| last.repeated).and_then(|last| last.atom()).filter(|name| name.starts_with('?'));
        let first = items[..items.len() - usize::from(rest.is_some())].iter().map(|item| self.pattern(item)).collect();
        Sequence { first, rest: rest.map(|name| self.bind(name, true)) }
    }

    fn op_pattern(&mut self, at: &Sexp, items: &[Sexp]) -> Result<Pattern, Diagnostic> {
        let name = at.atom().ok_or_else(|| at.error("expected an op's name"))?;
        let head = match self.declared(name) {
            Some(declared) => declared,
            None if name.starts_with('?') => self.op_variable(at, name)?,
            None => Head::Form(form(at, name, &[])?),
        };
        if let Head::Form(form @ (Form::Op(OpKind::For | OpKind::If) | Form::Lambda | Form::Do)) = head {
            return self.statement_pattern(form, at, items);
        }
        let arguments = Arguments::of(&head, at, items)?;
        match head {
            Head::Form(Form::Build | Form::Each | Form::Prefix) => {
                return Err(at.error(format!("`{name}` can stand only in a result")));
            }
            Head::Form(form) => arguments.check_arity(form, at, false)?,
            Head::Var(..) | Head::Declared(_) => {}
        }
        if let Some((_, value)) = arguments.keys.iter().find(|(key, _)| *key == Key::Like) {
            return Err(value.error("`:like` can stand only in a result"));
        }
        let args = self.sequence(&arguments.args);
        let mut keys: Vec<_> = arguments.keys.iter().map(|&(key, value)| (key, self.pattern(value))).collect();
        if let Head::Declared(_) = head {
            keys.push((Key::Symbol, Pattern::Literal(Literal::Word(name.into()))));
        }
        Ok(Pattern::Op(Box::new(OpPattern { head, args, keys, position: at.position })))
    }

    fn op_variable(&mut self, at: &Sexp, text: &str) -> Result<Head, Diagnostic> {
        let Some((name, class)) = text.split_once(':') else {
            return self
                .bound_op(text)
                .ok_or_else(|| at.error(format!("`{text}` needs a class, such as `{text}:elementwise`")));
        };
        let mut kinds = Vec::new();
        for member in class.split('|') {
            match op_class(member) {
                Some(members) => kinds.extend(members),
                None if self.declared(member).is_some() => {
                    return Err(at.error(format!("`{member}` cannot be bound to a variable; name it instead")));
                }
                None => match form(at, member, &OP_CLASSES)? {
                    form @ Form::Op(kind) if !(kind.is_partial() || form.is_statement()) || kind.is_elementwise() => {
                        kinds.push(kind)
                    }
                    _ => return Err(at.error(format!("`{member}` cannot be bound to a variable; name it instead"))),
                },
            }
        }
        let slot = self.bind(name, false);
        self.op_variables.push((slot, kinds.clone()));
        Ok(Head::Var(slot, kinds))
    }

    pub(super) fn bound_op(&self, name: &str) -> Option<Head> {
        let slot = self.find(name)?;
        self.op_variables.iter().find(|(bound, _)| *bound == slot).map(|(_, kinds)| Head::Var(slot, kinds.clone()))
    }
}
