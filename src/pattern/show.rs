//! The parts of a rule as text, for messages. Helpers have been written out by then.

use super::{Clause, Expr, Fact, Head, Item, Key, Literal, Pattern, Rule, Sequence, Slot, Sort};

/// A helper can make a guard as long as a page.
const MOST_CHARS: usize = 160;

fn call(head: &str, parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().fold(format!("({head}"), |text, part| text + " " + &part) + ")"
}

/// A predicate stands before the operands, with no keyword.
fn op_call(head: &str, mut parts: Vec<String>, keys: impl Iterator<Item = (Key, String)>) -> String {
    for (key, value) in keys {
        if key == Key::Predicate { parts.insert(0, value) } else { parts.push(format!(":{} {value}", key.name())) }
    }
    call(head, parts)
}

fn cut(text: String) -> String {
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
        cut(match clause {
            Clause::When(guard) => format!(":when {}", self.item(guard)),
            Clause::Assume(guard) => format!(":assume {}", self.item(guard)),
            Clause::Only(guard) => format!(":only {}", self.expr(guard)),
            Clause::Let(pattern, value) => format!(":let {} {}", self.pattern(pattern), self.expr(value)),
            Clause::For(slot, list) => format!(":for {} {}", self.variable(*slot), self.expr(list)),
        })
    }

    pub fn show_pattern(&self, pattern: &Pattern) -> String {
        cut(self.pattern(pattern))
    }

    pub fn show_expr(&self, expr: &Expr) -> String {
        cut(self.expr(expr))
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

    fn sequence(&self, sequence: &Sequence) -> Vec<String> {
        let rest = sequence.rest.map(|slot| format!("{}...", self.variable(slot)));
        sequence.first.iter().map(|item| self.pattern(item)).chain(rest).collect()
    }

    fn pattern(&self, pattern: &Pattern) -> String {
        match pattern {
            Pattern::Any => "_".into(),
            Pattern::Var(slot, sorts) => {
                sorts.iter().fold(self.variable(*slot).into(), |text: String, sort| text + ":" + &sort.show())
            }
            Pattern::Literal(literal) => literal.show(),
            Pattern::Named(name, inner) => call("as", [self.pattern(name), self.pattern(inner)]),
            Pattern::List(items) => format!("[{}]", self.sequence(items).join(" ")),
            Pattern::Op(op) => op_call(
                self.head(&op.head),
                self.sequence(&op.args),
                op.keys.iter().map(|(key, it)| (*key, self.pattern(it))),
            ),
        }
    }

    fn item(&self, item: &Item) -> String {
        self.expr(&item.expr) + if item.repeats.is_empty() { "" } else { "..." }
    }

    fn expr(&self, expr: &Expr) -> String {
        let items = |items: &[Item]| items.iter().map(|item| self.item(item)).collect::<Vec<_>>();
        match expr {
            Expr::Var(slot) => self.variable(*slot).into(),
            Expr::Literal(literal) => literal.show(),
            Expr::List(list) => format!("[{}]", items(list).join(" ")),
            Expr::Op(op) => {
                op_call(self.head(&op.head), items(&op.args), op.keys.iter().map(|(key, it)| (*key, self.expr(it))))
            }
            Expr::Call(builtin, args) => call(builtin.name(), items(args)),
            Expr::Is(value, sort) => call("is", [self.expr(value), sort.show()]),
            Expr::Fact(fact, args) => call(Fact::NAMES[*fact as usize], args.iter().map(|arg| self.expr(arg))),
        }
    }
}
