//! Named helper terms: `(define (NAME ?PARAMETER...) TERM)`.
//!
//! A use of a helper is replaced by its term before the rule is read, so one helper serves in patterns, guards and
//! results alike, and the matcher and the prover never see it. A helper can use only those above it, so expansion ends.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::sexp::{self, Body, MAX_DEPTH, Sexp};
use crate::diagnostic::Diagnostic;
use crate::ir::Position;

/// The helpers that every rule file can use.
const COMMON: &str = include_str!("../../rules/common.helpers");

/// Helpers that use each other twice can double a term at every level, so one form may grow only to this size.
const MOST_TERMS: usize = 50_000;

struct Helper<'a> {
    parameters: Vec<String>,
    term: Sexp<'a>,
}

/// The helpers of one file.
#[derive(Default)]
pub struct Helpers<'a> {
    defined: FxHashMap<String, Helper<'a>>,
    /// Numbers the expansions, so that each has variables of its own.
    expansions: usize,
    terms: usize,
}

fn common() -> &'static Helpers<'static> {
    static HELPERS: LazyLock<Helpers> = LazyLock::new(|| {
        let mut helpers = Helpers::default();
        for form in sexp::read(COMMON).0 {
            helpers.define_among(form, None).expect("the common helpers are valid");
        }
        helpers
    });
    &HELPERS
}

impl<'a> Helpers<'a> {
    pub fn define(&mut self, form: Sexp<'a>) -> Result<(), Diagnostic> {
        self.define_among(form, Some(common()))
    }

    /// Replaces each use of a helper in `form`.
    pub fn expand(&mut self, form: &mut Sexp<'a>) -> Result<(), Diagnostic> {
        self.terms = 0;
        self.expand_among(form, Some(common()), 0)
    }

    fn define_among(&mut self, form: Sexp<'a>, common: Option<&Helpers<'a>>) -> Result<(), Diagnostic> {
        let expected = || form.error("expected `(define (NAME ?parameter...) TERM)`");
        let Some((_, [heading, term])) = form.call() else { return Err(expected()) };
        let (name, parameters) =
            heading.call().filter(|(name, _)| !name.starts_with(['?', ':'])).ok_or_else(expected)?;
        if self.defined.contains_key(name) {
            return Err(heading.error(format!("the helper `{name}` is defined twice")));
        }
        let mut names = Vec::new();
        for parameter in parameters {
            let is_new =
                |name: &&str| name.starts_with('?') && !name.contains(':') && !names.contains(&name.to_string());
            let name = parameter.atom().filter(is_new).filter(|_| !parameter.repeated);
            names
                .push(name.ok_or_else(|| parameter.error("expected a `?parameter` that is not named yet"))?.to_owned());
        }
        let mut term = term.clone();
        self.terms = 0;
        self.expand_among(&mut term, common, 0)?;
        self.defined.insert(name.to_owned(), Helper { parameters: names, term });
        Ok(())
    }

    fn expand_among(&mut self, form: &mut Sexp<'a>, common: Option<&Self>, depth: usize) -> Result<(), Diagnostic> {
        if let Body::Round(items) | Body::Square(items) = &mut form.body {
            items.iter_mut().try_for_each(|item| self.expand_among(item, common, depth + 1))?;
        }
        let Some((name, arguments)) = form.call() else { return Ok(()) };
        let own = self.defined.get(name);
        let Some(helper) = own.or_else(|| common?.defined.get(name)) else { return Ok(()) };
        if helper.parameters.len() != arguments.len() {
            let (wanted, given) = (helper.parameters.len(), arguments.len());
            let plural = if wanted == 1 { "" } else { "s" };
            return Err(form.error(format!("`{name}` takes {wanted} argument{plural}, not {given}")));
        }
        self.expansions += 1;
        // A common helper stands in another file, so a mistake in it is shown where it is used.
        let position = own.is_none().then_some(form.position);
        let mut expansion = Expansion { helper, arguments, number: self.expansions, position, terms: self.terms };
        let term = expansion.copy(&helper.term, depth, true).ok_or_else(|| {
            form.error(format!("`{name}` makes a term beyond the limits of {MOST_TERMS} parts and {MAX_DEPTH} levels"))
        })?;
        self.terms = expansion.terms;
        *form = Sexp { repeated: form.repeated, position: form.position, ..term };
        Ok(())
    }
}

/// One use of a helper.
struct Expansion<'h, 'a> {
    helper: &'h Helper<'a>,
    arguments: &'h [Sexp<'a>],
    number: usize,
    position: Option<Position>,
    terms: usize,
}

impl<'a> Expansion<'_, 'a> {
    /// `is_own` says that `term` is the helper's, and not a part of an argument. `None` past the limits.
    fn copy(&mut self, term: &Sexp<'a>, depth: usize, is_own: bool) -> Option<Sexp<'a>> {
        self.terms += 1;
        (self.terms <= MOST_TERMS && depth <= MAX_DEPTH).then_some(())?;
        let position = self.position.filter(|_| is_own).unwrap_or(term.position);
        let mut copies =
            |items: &[Sexp<'a>]| items.iter().map(|item| self.copy(item, depth + 1, is_own)).collect::<Option<_>>();
        let body = match &term.body {
            Body::Round(items) => Body::Round(copies(items)?),
            Body::Square(items) => Body::Square(copies(items)?),
            Body::Atom(atom) if is_own && atom.starts_with('?') => {
                let (name, sorts) = atom.split_at(atom.find(':').unwrap_or(atom.len()));
                let own = Body::Atom(format!("{name}#{}{sorts}", self.number).into());
                match self.helper.parameters.iter().position(|parameter| parameter == name) {
                    None => own,
                    Some(index) if sorts.is_empty() => {
                        let argument = self.copy(&self.arguments[index], depth, false)?;
                        return Some(Sexp { repeated: argument.repeated || term.repeated, ..argument });
                    }
                    // In a pattern, `?x:i32` asks the sort of whatever is given for `?x`.
                    Some(index) => {
                        let argument = self.copy(&self.arguments[index], depth + 1, false)?;
                        let atom = |body| Sexp { body, position, repeated: false };
                        Body::Round(vec![atom(Body::Atom("as".into())), atom(own), argument])
                    }
                }
            }
            atom => atom.clone(),
        };
        Some(Sexp { body, position, repeated: term.repeated })
    }
}
