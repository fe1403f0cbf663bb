//! Declared ops: `(op NAME (?OPERAND...) TERM)`.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::clauses::RuleReader;
use super::sexp::{Body, Sexp};
use super::{Clause, Expr, Head, Pattern, Rule, Sort, typing};
use crate::diagnostic::Diagnostic;
use crate::ir::declared::{Expansion, is_declarable};
use crate::ir::{Elem, Position};

/// A proof lists every combination of the operands' types.
const MOST_OPERANDS: usize = 4;
/// One may be defined by another, so this also bounds the depth of a definition.
const MOST_DECLARATIONS: usize = 256;

#[derive(Debug)]
pub struct Declaration {
    pub name: String,
    /// The comment above it, as one line.
    pub summary: String,
    pub position: Position,
    /// What each operand must be. Operand `i` is variable `i` of the term.
    pub operands: Vec<Vec<Sort>>,
    pub term: Expr,
    /// How many variables the term has.
    pub variables: usize,
    /// By the operands' element types, those that have been worked out so far. `None` where the types do not fit.
    pub expansions: Mutex<FxHashMap<Vec<Elem>, Option<Arc<Expansion>>>>,
}

impl Declaration {
    /// The one element type that an operand may have, if its sort says so.
    pub fn stated_elem(&self, operand: usize) -> Option<Elem> {
        self.operands.get(operand)?.iter().find_map(|sort| if let Sort::Elem(elem) = sort { Some(*elem) } else { None })
    }

    pub fn admits(&self, operand: usize, elem: Elem) -> bool {
        self.operands.get(operand).is_some_and(|sorts| sorts.iter().all(|sort| sort.admits_elem(elem)))
    }
}

impl Expr {
    /// Visits the declaration of each declared op in it.
    pub fn declarations<'a>(&'a self, visit: &mut impl FnMut(&'a Arc<Declaration>)) {
        self.walk(&mut |expr| {
            if let Expr::Op(op) = expr
                && let Head::Declared(declaration) = &op.head
            {
                visit(declaration);
            }
        });
    }
}

impl Rule {
    /// Those of the declared ops that it names.
    pub fn declarations(&self) -> Vec<Arc<Declaration>> {
        let mut found = Vec::new();
        let patterns = self.clauses.iter().filter_map(|clause| match clause {
            Clause::Let(pattern, _) => Some(pattern),
            _ => None,
        });
        for pattern in patterns.chain([&self.pattern]) {
            pattern.walk(&mut |op| {
                if let Head::Declared(declaration) = &op.head {
                    found.push(declaration.clone());
                }
            });
        }
        for expr in self.clauses.iter().map(Clause::expr).chain([&self.result]) {
            expr.declarations(&mut |declaration| found.push(declaration.clone()));
        }
        found
    }
}

impl RuleReader {
    pub(super) fn declared(&self, name: &str) -> Option<Head> {
        self.declarations.iter().find(|declaration| declaration.name == name).cloned().map(Head::Declared)
    }

    pub(super) fn declaration(&mut self, form: &Sexp, summary: String) -> Result<Declaration, Diagnostic> {
        let Some((_, [heading, Sexp { body: Body::Round(operands), .. }, term])) = form.call() else {
            return Err(form.error("expected `(op DIALECT.NAME (?operand...) TERM)`"));
        };
        let name = heading.atom().filter(|name| is_declarable(name)).ok_or_else(|| {
            heading.error("expected a name such as `mk.silu`, in a dialect of which tilesat knows no op")
        })?;
        if self.declared(name).is_some() {
            return Err(heading.error(format!("the op `{name}` is declared twice")));
        }
        if self.declarations.len() == MOST_DECLARATIONS {
            return Err(form.error(format!("more ops are declared than the limit of {MOST_DECLARATIONS}")));
        }
        if !(1..=MOST_OPERANDS).contains(&operands.len()) {
            return Err(heading.error(format!("a declared op takes 1 to {MOST_OPERANDS} operands")));
        }
        let mut sorts = Vec::new();
        for operand in operands {
            match self.pattern(operand) {
                Pattern::Var(_, own) if own.iter().any(|sort| matches!(sort, Sort::Scalar | Sort::Tensor)) => {
                    return Err(operand.error("a declared op works lane by lane, on scalars and on tensors alike"));
                }
                Pattern::Var(slot, own) if slot == sorts.len() => sorts.push(own),
                _ => return Err(operand.error("expected an `?operand` that is not named yet, such as `?x:float`")),
            }
        }
        let term = self.expr(term);
        if self.errors.is_empty() {
            typing::check_term(&sorts, &term)?;
        }
        Ok(Declaration {
            name: name.to_owned(),
            summary,
            position: form.position,
            operands: sorts,
            term,
            variables: self.variables.len(),
            expansions: Mutex::default(),
        })
    }
}
