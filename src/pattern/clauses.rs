//! Reads `(rule NAME OPTIONS PATTERN => RESULT CLAUSES)` forms.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::helpers::Helpers;
use super::sexp::{self, Body, Sexp};
use super::{Builtin, Clause, Declaration, Expr, Head, Item, Key, Rule, Slot, Variable, typing};
use crate::diagnostic::{Diagnostic, suggestion};
use crate::ir::{FastMath, OpKind, Position, Text};

const KEYWORDS: &[&str] = &[
    "needs",
    "refines",
    "any-order",
    "subsumes",
    "last",
    "phase",
    "on",
    "likely",
    "when",
    "assume",
    "only",
    "let",
    "for",
];
const LAST_PHASE: u8 = 9;
/// A file with more errors than this is hardly a rule file.
const MOST_ERRORS: usize = 100;

/// The rules of the file at `path`, or every error in it. `taken` says where the names in use are defined.
/// The ops that it declares join those of earlier files in `declarations`.
pub fn read_rules(
    text: &str,
    path: &Text,
    taken: &mut FxHashMap<String, (Text, Position)>,
    declarations: &mut Arc<Vec<Arc<Declaration>>>,
    checks_types: bool,
) -> Result<Vec<Rule>, Vec<Diagnostic>> {
    let (forms, unbalanced) = sexp::read(text);
    let lines: Vec<&str> = text.lines().collect();
    let (mut rules, mut errors) = (Vec::new(), Vec::new());
    let mut helpers = Helpers::default();
    for mut form in forms {
        if form.call().is_some_and(|(head, _)| head == "define") {
            errors.extend(helpers.define(form).err());
            continue;
        }
        let mut reader = RuleReader { declarations: declarations.clone(), ..RuleReader::default() };
        if form.call().is_some_and(|(head, _)| head == "op") {
            let summary = comment_above(&lines, form.position.line);
            match helpers.expand(&mut form).and_then(|()| reader.declaration(&form, summary)) {
                Ok(declaration) => Arc::make_mut(declarations).push(Arc::new(declaration)),
                Err(error) => errors.push(error),
            }
            errors.append(&mut reader.errors);
            continue;
        }
        let rule = helpers.expand(&mut form).and_then(|()| reader.rule(&form));
        if let Ok(Rule { name, position, .. }) = &rule
            && let Some((path, first)) = taken.insert(name.clone(), (path.clone(), *position))
        {
            errors.push(form.error(format!(
                "duplicate rule name `{name}`: it is also defined at {path}:{}:{}",
                first.line, first.column
            )));
        }
        match rule {
            Ok(rule) if reader.errors.is_empty() => {
                errors.extend(checks_types.then(|| typing::check(&rule).err()).flatten());
                rules.push(Rule { summary: comment_above(&lines, form.position.line), ..rule });
            }
            outcome => errors.extend(reader.errors.into_iter().chain(outcome.err())),
        }
    }
    errors.extend(unbalanced);
    errors.sort_by_key(|error| error.position);
    if errors.len() > MOST_ERRORS {
        let hidden = errors.drain(MOST_ERRORS..).count();
        errors.push(Diagnostic::new(Position::default(), format!("{hidden} more errors are not shown")));
    }
    if errors.is_empty() { Ok(rules) } else { Err(errors) }
}

fn comment_above(lines: &[&str], line: u32) -> String {
    let above = lines[..line as usize - 1].iter().rev();
    let mut comment: Vec<&str> = above
        .map_while(|line| line.trim_start_matches(['\u{feff}', ' ', '\t']).strip_prefix(';'))
        .map(|line| line.trim_start_matches(';').trim())
        .collect();
    comment.reverse();
    comment.join(" ")
}

/// The state of reading one rule. Terms note their errors here and go on, so that one run shows them all.
#[derive(Default)]
pub(super) struct RuleReader {
    pub variables: Vec<Variable>,
    /// The ops that each `?op` variable stands for.
    pub op_variables: Vec<(Slot, Vec<OpKind>)>,
    /// The variables that hold a block, each with the counter of its loop if it has one.
    pub blocks: Vec<(Slot, Option<Slot>)>,
    /// The ops that are declared so far.
    pub declarations: Arc<Vec<Arc<Declaration>>>,
    pub errors: Vec<Diagnostic>,
}

/// A keyword and what belongs to it.
type Section<'a> = (&'a Sexp<'a>, &'a [Sexp<'a>]);

impl RuleReader {
    pub fn find(&self, name: &str) -> Option<Slot> {
        self.variables.iter().position(|variable| variable.name == name)
    }

    pub fn bind(&mut self, name: &str, is_sequence: bool) -> Slot {
        self.find(name).unwrap_or_else(|| {
            self.variables.push(Variable { name: name.to_owned(), is_sequence });
            self.variables.len() - 1
        })
    }

    fn rule(&mut self, form: &Sexp) -> Result<Rule, Diagnostic> {
        let expected = || form.error("expected `(rule NAME PATTERN => RESULT)`");
        let Body::Round(items) = &form.body else { return Err(expected()) };
        let [head, name, rest @ ..] = &items[..] else { return Err(expected()) };
        if head.atom() != Some("rule") {
            return Err(expected());
        }
        let is_name = |name: &&str| !name.starts_with(['?', ':']) && *name != "=>";
        let name = name.atom().filter(is_name).ok_or_else(|| name.error("expected the rule's name"))?;
        let arrow = rest.iter().position(|item| item.atom() == Some("=>"));
        let arrow =
            arrow.ok_or_else(|| form.error(format!("rule `{name}` has no `=>` between its pattern and its result")))?;
        let ([before @ .., pattern], [_, result, after @ ..]) = rest.split_at(arrow) else {
            return Err(rest[arrow].error("`=>` needs a pattern before it and a result after it"));
        };
        let mut rule = Rule {
            name: name.to_owned(),
            summary: String::new(),
            position: form.position,
            pattern: self.value_pattern(pattern),
            clauses: Vec::new(),
            result: Expr::List(Vec::new()),
            variables: Vec::new(),
            needs: FastMath::empty(),
            refines: false,
            subsumes: false,
            any_order: false,
            phase: 1,
            is_last: false,
            features: Vec::new(),
            stated_likelihood: None,
            is_structural: false,
        };
        for section in sections(before)?.into_iter().chain(sections(after)?) {
            if let Err(error) = self.section(section, &mut rule) {
                self.errors.push(error);
            }
        }
        rule.result = self.expr(result);
        rule.is_structural = is_structural(&rule);
        if rule.is_last && !rule.is_structural && self.errors.is_empty() {
            return Err(form.error(format!("rule `{name}` names no statement, so it cannot be `:last`")));
        }
        rule.variables = std::mem::take(&mut self.variables);
        Ok(rule)
    }

    fn section(&mut self, (keyword, items): Section, rule: &mut Rule) -> Result<(), Diagnostic> {
        let word = |item: &Sexp| item.atom().map(str::to_owned).ok_or_else(|| item.error("expected a word"));
        match (keyword.keyword().unwrap_or_default(), items) {
            ("refines", []) => rule.refines = true,
            ("last", []) => rule.is_last = true,
            ("subsumes", []) => rule.subsumes = true,
            ("any-order", []) => (rule.any_order, rule.refines) = (true, true),
            ("needs", [_, ..]) => {
                for item in items {
                    rule.needs |= fast_math(item, &word(item)?)?;
                }
            }
            ("on", [_, ..]) => rule.features.extend(items.iter().map(word).collect::<Result<Vec<_>, _>>()?),
            ("phase", [number]) => {
                let phase = word(number)?.parse().ok().filter(|phase| (1..=LAST_PHASE).contains(phase));
                rule.phase =
                    phase.ok_or_else(|| number.error(format!("a phase is a number from 1 to {LAST_PHASE}")))?;
            }
            ("likely", [number]) => {
                let share = word(number)?.parse().ok().filter(|&share: &f64| 0.0 < share && share <= 1.0);
                rule.stated_likelihood = Some(share.ok_or_else(|| number.error(usage("likely")))?);
            }
            (name @ ("when" | "assume"), [_, ..]) => {
                for item in conjuncts(items) {
                    let guard = self.condition(item, name);
                    rule.clauses.push(if name == "when" { Clause::When(guard) } else { Clause::Assume(guard) });
                }
            }
            ("only", [_, ..]) => {
                rule.clauses.extend(conjuncts(items).into_iter().map(|item| Clause::Only(self.guard(item))));
            }
            ("let", [_, ..]) if items.len() % 2 == 0 => {
                for pair in items.chunks(2) {
                    let value = self.expr(&pair[1]);
                    rule.clauses.push(Clause::Let(self.pattern(&pair[0]), value));
                }
            }
            ("for", [variable, list]) => {
                let list = self.expr(list);
                rule.clauses.push(Clause::For(self.fresh_variable(variable)?, list));
            }
            (name, _) => return Err(keyword.error(usage(name))),
        }
        Ok(())
    }

    /// A guard of `:when` or `:assume`.
    fn condition(&mut self, item: &Sexp, clause: &str) -> Item {
        let guard = self.repeatable(item, Self::unrepeated_guard);
        let mistake = match &guard.expr {
            Expr::Fact(fact, _) if clause == "assume" && fact.likelihood().is_none() => Some(
                "no test at run time can show this; `:assume` takes `holds`, `in-range`, `multiple-of` and `never-wraps`"
                    .to_owned(),
            ),
            Expr::Fact(..) => None,
            other => asks_the_facts(other)
                .then(|| format!("a fact in `:{clause}` must be a guard of its own; use `:only`, or write two rules")),
        };
        self.errors.extend(mistake.map(|message| item.error(message)));
        guard
    }

    /// A variable that a result binds. It may have the name of another, which it then hides.
    pub fn binder(&mut self, variable: &Sexp) -> Result<Slot, Diagnostic> {
        let name = variable.atom().filter(|name| name.starts_with('?') && !name.contains(':'));
        Ok(self.bind(name.ok_or_else(|| variable.error("expected a `?variable`"))?, variable.repeated))
    }

    pub fn fresh_variable(&mut self, variable: &Sexp) -> Result<Slot, Diagnostic> {
        let name = variable.atom().filter(|name| name.starts_with('?') && self.find(name).is_none());
        Ok(self.bind(name.ok_or_else(|| variable.error("expected a `?variable` that is not bound yet"))?, false))
    }
}

/// The guards of a clause, with each `and` taken apart, so that one helper can stand for several facts.
fn conjuncts<'s, 'a>(items: &'s [Sexp<'a>]) -> Vec<&'s Sexp<'a>> {
    let parts = |item: &'s Sexp<'a>| match item.call() {
        Some(("and", parts)) if !item.repeated && parts.iter().all(|part| !part.repeated) => conjuncts(parts),
        _ => vec![item],
    };
    items.iter().flat_map(parts).collect()
}

fn is_structural(rule: &Rule) -> bool {
    let is_statement = |head: &Head| matches!(head, Head::Form(form) if form.is_statement());
    let mut found = false;
    let patterns = rule.clauses.iter().filter_map(|clause| match clause {
        Clause::Let(pattern, _) => Some(pattern),
        _ => None,
    });
    for pattern in patterns.chain([&rule.pattern]) {
        pattern.walk(&mut |op| found |= is_statement(&op.head) || op.states(Key::Body));
    }
    for expr in rule.clauses.iter().map(Clause::expr).chain([&rule.result]) {
        expr.walk(&mut |expr| {
            found |=
                matches!(expr, Expr::Op(op) if is_statement(&op.head) || op.keys.iter().any(|key| key.0 == Key::Body));
        });
    }
    found
}

fn usage(keyword: &str) -> String {
    match keyword {
        "refines" | "any-order" | "subsumes" | "last" => format!("`:{keyword}` takes no argument"),
        "needs" => "`:needs` takes fast-math flags, such as `nsz`".into(),
        "on" => "`:on` takes the names of target features".into(),
        "phase" => "`:phase` takes one number".into(),
        "likely" => "`:likely` takes one number above 0 and up to 1".into(),
        "when" | "assume" | "only" => format!("`:{keyword}` takes one or more guards"),
        "let" => "`:let` takes pairs of a pattern and a value".into(),
        "for" => "`:for` takes a variable and a list".into(),
        _ => format!("unknown keyword `:{keyword}`{}", suggestion(keyword, KEYWORDS.iter().copied())),
    }
}

fn fast_math(item: &Sexp, words: &str) -> Result<FastMath, Diagnostic> {
    let flag = |word: &str| {
        let known = FastMath::all().words();
        let hint = || suggestion(word, known.iter().map(String::as_str));
        FastMath::from_word(word).ok_or_else(|| item.error(format!("unknown fast-math flag `{word}`{}", hint())))
    };
    words.split(',').filter(|word| !word.is_empty()).map(flag).collect()
}

fn sections<'a>(items: &'a [Sexp<'a>]) -> Result<Vec<Section<'a>>, Diagnostic> {
    let section = |chunk: &'a [Sexp<'a>]| match chunk[0].keyword() {
        Some(_) => Ok((&chunk[0], &chunk[1..])),
        None => Err(chunk[0].error("expected a keyword such as `:when`; a rule has one pattern and one result")),
    };
    items.chunk_by(|_, next| next.keyword().is_none()).map(section).collect()
}

/// Under `not` or `or`, the lack of a fact would count as knowledge, and the checker could not assume it.
fn asks_the_facts(guard: &Expr) -> bool {
    let mut asks = false;
    guard.walk(&mut |expr| {
        asks |= matches!(expr, Expr::Fact(..) | Expr::Call(Builtin::Step | Builtin::Affine | Builtin::Nearer, _))
    });
    asks
}

#[test]
fn the_manual_has_every_option_clause_and_common_helper() {
    let page = include_str!("../../docs/rules.md");
    let helpers = include_str!("../../rules/common.helpers").split("(define ").skip(1);
    let helpers = helpers.filter_map(|helper| helper.split(' ').next()).map(|name| format!("`{name} "));
    for entry in KEYWORDS.iter().map(|keyword| format!("| `:{keyword}")).chain(helpers) {
        assert!(page.contains(&entry), "{entry} is missing");
    }
}
