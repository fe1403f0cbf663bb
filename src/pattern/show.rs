//! The parts of a rule as text, for messages. Helpers have been written out by then.

use symbolic_expressions::Sexp;

use super::{Clause, Expr, Fact, Head, Item, Key, Literal, Pattern, Rule, Sequence, Slot, Sort};

/// A helper can make a guard as long as a page.
const MOST_CHARS: usize = 160;

/// A part of a rule. Most are one S-expression, but square brackets, keywords and `...` are atoms beside others.
type Part = Vec<Sexp>;

fn atom(text: &str) -> Part {
    vec![Sexp::String(text.into())]
}

fn call(head: &str, parts: impl IntoIterator<Item = Part>) -> Part {
    vec![Sexp::List(atom(head).into_iter().chain(parts.into_iter().flatten()).collect())]
}

fn list(items: Vec<Part>) -> Part {
    [atom("["), items.concat(), atom("]")].concat()
}

/// A predicate stands before the operands, with no keyword.
fn op_call(head: &str, mut parts: Vec<Part>, keys: impl Iterator<Item = (Key, Part)>) -> Part {
    for (key, value) in keys {
        if key == Key::Predicate {
            parts.insert(0, value)
        } else {
            parts.extend([atom(&format!(":{}", key.name())), value])
        }
    }
    call(head, parts)
}

fn text(parts: &[Part]) -> String {
    let text = parts.iter().flatten().map(Sexp::to_string).collect::<Vec<_>>().join(" ");
    text.char_indices().nth(MOST_CHARS).map_or_else(|| text.clone(), |(end, _)| format!("{} ...", &text[..end]))
}

impl Literal {
    fn show(&self) -> String {
        match self {
            Self::Int(value) => value.to_string(),
            Self::Float(value) => format!("{value:?}"),
            Self::Elem(elem) => elem.to_string(),
            Self::Word(word) => word.to_string(),
            Self::Op(kind) => kind.name().into(),
        }
    }
}

impl Sort {
    fn show(self) -> String {
        match self {
            Self::Elem(elem) => elem.to_string(),
            _ => Self::NAMED.iter().find(|&&(_, sort)| sort == self).map_or("", |&(name, _)| name).into(),
        }
    }
}

impl Rule {
    /// With its keyword.
    pub fn show_clause(&self, clause: &Clause) -> String {
        match clause {
            Clause::When(guard) => text(&[atom(":when"), self.item(guard)]),
            Clause::Assume(guard) => text(&[atom(":assume"), self.item(guard)]),
            Clause::Only(guard) => text(&[atom(":only"), self.expr(guard)]),
            Clause::Let(pattern, value) => text(&[atom(":let"), self.pattern(pattern), self.expr(value)]),
            Clause::For(slot, list) => text(&[atom(":for"), atom(self.variable(*slot)), self.expr(list)]),
        }
    }

    pub fn show_pattern(&self, pattern: &Pattern) -> String {
        text(&[self.pattern(pattern)])
    }

    pub fn show_expr(&self, expr: &Expr) -> String {
        text(&[self.expr(expr)])
    }

    /// Without the number that tells the variables of a helper's uses apart.
    pub fn variable(&self, slot: Slot) -> &str {
        self.variables[slot].name.split('#').next().unwrap_or_default()
    }

    fn head<'a>(&'a self, head: &'a Head) -> &'a str {
        match head {
            Head::Form(form) => form.name(),
            Head::Declared(declaration) => &declaration.name,
            Head::Var(slot, _) => self.variable(*slot),
        }
    }

    fn sequence(&self, sequence: &Sequence) -> Vec<Part> {
        let rest = sequence.rest.map(|slot| atom(&format!("{}...", self.variable(slot))));
        sequence.first.iter().map(|item| self.pattern(item)).chain(rest).collect()
    }

    fn pattern(&self, pattern: &Pattern) -> Part {
        match pattern {
            Pattern::Any => atom("_"),
            Pattern::Var(slot, sorts) => {
                atom(&sorts.iter().fold(self.variable(*slot).into(), |text: String, sort| text + ":" + &sort.show()))
            }
            Pattern::Literal(literal) => atom(&literal.show()),
            Pattern::Named(name, inner) => call("as", [self.pattern(name), self.pattern(inner)]),
            Pattern::List(items) => list(self.sequence(items)),
            Pattern::Op(op) => op_call(
                self.head(&op.head),
                self.sequence(&op.args),
                op.keys.iter().map(|(key, it)| (*key, self.pattern(it))),
            ),
        }
    }

    fn item(&self, item: &Item) -> Part {
        [self.expr(&item.expr), if item.repeats.is_empty() { Part::new() } else { atom("...") }].concat()
    }

    fn expr(&self, expr: &Expr) -> Part {
        let items = |items: &[Item]| items.iter().map(|item| self.item(item)).collect::<Vec<_>>();
        match expr {
            Expr::Var(slot) => atom(self.variable(*slot)),
            Expr::Literal(literal) => atom(&literal.show()),
            Expr::List(listed) => list(items(listed)),
            Expr::Op(op) => {
                op_call(self.head(&op.head), items(&op.args), op.keys.iter().map(|(key, it)| (*key, self.expr(it))))
            }
            Expr::Call(builtin, args) => call(builtin.name(), items(args)),
            Expr::Is(value, sort) => call("is", [self.expr(value), atom(&sort.show())]),
            Expr::Fact(fact, args) => call(Fact::NAMES[*fact as usize], args.iter().map(|arg| self.expr(arg))),
        }
    }
}
