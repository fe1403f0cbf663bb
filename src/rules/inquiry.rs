//! How far a rule gets at each op of a saturated e-graph, for `--why`.
//!
//! The real matcher finds the nearest miss. The pattern's demands are taken in the order in which they are written, and
//! the longest beginning of them that still matches shows which one is the first to fail.

use super::eval::{Stall, trace};
use super::{Datum, Match, matches};
use crate::egraph::{Graph, Id, Protection, Skeleton, Symbol};
use crate::facts::{FloatFacts, Interval, Step};
use crate::ir::{Elem, FastMath};
use crate::pattern::{Clause, Expr, OpPattern, Pattern, Rule, Sequence, Slot, Variable};

/// For all the matching and building of one inquiry.
const STEPS: u64 = 2_000_000;

/// The later ones got further.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    /// So many of the pattern's demands were met.
    Missed(usize),
    Protected,
    Ungranted,
    /// So many clauses held.
    Stalled(usize),
    /// The clauses held, but the result could not be built.
    Misfit,
    /// The result is right only behind a guard.
    Conditional,
    /// The result is what the op was known to be already.
    Redundant,
    Applied,
}

pub struct Attempt {
    /// In [`Skeleton::inputs`].
    pub origin: usize,
    pub progress: Progress,
    pub detail: String,
}

pub struct Inquiry<'a> {
    pub graph: &'a mut Graph,
    pub skeleton: &'a Skeleton<'a>,
    pub rule: &'a Rule,
    /// The rule's number in the schedule.
    pub index: usize,
    pub fast_math: FastMath,
    /// Whether to look for the nearest miss.
    pub seeks_misses: bool,
}

impl Inquiry<'_> {
    /// The attempts at all matches, or if there is none, the nearest misses. It leaves terms in the graph.
    pub fn run(&mut self) -> Vec<Attempt> {
        let (graph, steps) = (&*self.graph, &mut STEPS.clone());
        let is_root = |&node: &Id| {
            let kinds = super::structural::roots(self.rule);
            let kinds =
                self.rule.pattern.top().map_or(kinds, |top| if kinds.is_empty() { top.head.kinds() } else { kinds });
            graph.history(node).origin.is_some()
                && (graph.history(node).made_by.is_none() || !graph.is_stale(node))
                && graph.operator(node).kind().is_some_and(|kind| kinds.is_empty() || kinds.contains(&kind))
        };
        let roots: Vec<Id> = graph.ids().filter(is_root).collect();
        let found: Vec<Match> = roots.iter().flat_map(|&root| matches(graph, self.rule, root, steps)).collect();
        if found.is_empty() && self.seeks_misses {
            // An author looks for the pattern in the kernel, and not in what other rules have made of it.
            let (written, made): (Vec<Id>, Vec<Id>) =
                roots.iter().partition(|&&root| graph.history(root).made_by.is_none());
            return self.nearest_misses(if written.is_empty() { &made } else { &written }, steps);
        }
        found.into_iter().filter_map(|found| self.attempt(found, steps)).collect()
    }

    fn attempt(&mut self, found: Match, steps: &mut u64) -> Option<Attempt> {
        let (rule, root) = (self.rule, found.root);
        let origin = self.graph.history(root).origin?;
        let form = self.form(root);
        let at = |progress, detail: String| {
            Some(Attempt {
                origin,
                progress,
                detail: if detail.is_empty() { detail } else { format!("{form}{detail}") },
            })
        };
        if self.graph.protection(root) != Protection::None {
            return at(Progress::Protected, "the op has a hint or a marker that a replacement would lose".into());
        }
        if !(self.fast_math | found.granted(self.graph)).contains(rule.needs) {
            return at(Progress::Ungranted, String::new());
        }
        match trace(self.graph, (rule, self.index), found, steps) {
            Ok(application) if !application.conditions.is_empty() => {
                let assumed = rule.clauses.iter().filter(|clause| matches!(clause, Clause::Assume(_)));
                at(Progress::Conditional, assumed.map(|clause| rule.show_clause(clause)).collect::<Vec<_>>().join(" "))
            }
            Ok(_) if rule.is_structural || self.graph.view(root).is_some() => at(Progress::Applied, String::new()),
            Ok(_) if self.graph.links.iter().any(|link| (link.from, link.rule) == (root, Some(self.index))) => {
                at(Progress::Applied, String::new())
            }
            Ok(_) => at(Progress::Redundant, String::new()),
            Err(stall) => match rule.clauses.get(stall.clause) {
                Some(clause) => at(Progress::Stalled(stall.clause), self.stalled(clause, &stall)),
                None => {
                    let (result, ty) = (rule.show_expr(&rule.result), self.graph.ty(root));
                    at(
                        Progress::Misfit,
                        format!("`{result}` cannot be built as a `{ty}`{}", self.values(&rule.result, &stall)),
                    )
                }
            },
        }
    }

    /// The words that say so if `root` is not the op of the input itself.
    fn form(&self, root: Id) -> String {
        let words = |_| format!("at the `{}` that other rules made for it, ", self.graph.operator(root).name());
        self.graph.history(root).made_by.map_or_else(String::new, words)
    }

    fn stalled(&self, clause: &Clause, stall: &Stall) -> String {
        let verdict = match clause {
            Clause::When(guard) | Clause::Assume(guard) if matches!(guard.expr, Expr::Fact(..)) => {
                "does not follow from the facts"
            }
            Clause::When(_) | Clause::Assume(_) | Clause::Only(_) => "is false",
            Clause::Let(..) | Clause::For(..) => "has no value that fits",
        };
        let subject = stall.subject.as_ref().map(|(expr, datum)| format!("\n  `{expr}` is {}", self.described(datum)));
        let (clause, values) = (self.rule.show_clause(clause), self.values(clause.expr(), stall));
        format!("`{clause}` {verdict}{}{values}", subject.unwrap_or_default())
    }

    /// A line for each variable of `expr`.
    fn values(&self, expr: &Expr, stall: &Stall) -> String {
        let mut slots: Vec<Slot> = Vec::new();
        expr.walk(&mut |expr| slots.extend(if let &Expr::Var(slot) = expr { Some(slot) } else { None }));
        slots.sort_unstable();
        slots.dedup();
        let line = |slot: Slot| {
            Some(format!("\n  {} is {}", self.rule.variable(slot), self.described(stall.bindings[slot].as_ref()?)))
        };
        slots.into_iter().filter_map(line).collect()
    }

    fn nearest_misses(&self, roots: &[Id], steps: &mut u64) -> Vec<Attempt> {
        let (graph, mut weaker) = (&*self.graph, self.rule.clone());
        let probe = weaker.variables.len();
        weaker.variables.push(Variable { name: String::new(), is_sequence: false });
        let weakened = |kept: usize| {
            let mut weakener = Weakener { left: Some(kept), probe, bound: Vec::new(), unmet: None };
            (weakener.pattern(&self.rule.pattern), weakener.unmet)
        };
        let demands = (0..).take_while(|&kept| weakened(kept).1.is_some()).count();
        for met in (0..demands).rev() {
            let (pattern, Some(unmet)) = weakened(met) else { continue };
            weaker.pattern = pattern;
            let miss = |&root: &Id| {
                let found = matches(graph, &weaker, root, steps).into_iter().next()?;
                let detail = self.form(root) + &self.missed(unmet, found.bindings[probe].as_ref()?, &found);
                Some(Attempt { origin: graph.history(root).origin?, progress: Progress::Missed(met), detail })
            };
            let misses: Vec<Attempt> = roots.iter().filter_map(miss).collect();
            if !misses.is_empty() {
                return misses;
            }
        }
        Vec::new()
    }

    fn missed(&self, unmet: &Pattern, found: &Datum, within: &Match) -> String {
        let wanted = self.rule.show_pattern(unmet);
        let has_head = |op: &OpPattern| {
            let members = found.term().into_iter().flat_map(|class| &self.graph[class].members);
            members.filter_map(|&node| self.graph.operator(node).kind()).any(|kind| op.head.kinds().contains(&kind))
        };
        let note = match unmet {
            Pattern::Op(op) if has_head(op) => {
                "\n  that op has an operand, such as a mask, or an attribute that the pattern does not state".into()
            }
            Pattern::Var(slot, _) => within.bindings[*slot]
                .as_ref()
                .map_or_else(String::new, |first| format!("\n  {wanted} is already {}", self.described(first))),
            _ => String::new(),
        };
        format!("in the place of `{wanted}` stands {}{note}", self.described(found))
    }

    /// What a variable holds, and for a value what is known of it.
    fn described(&self, datum: &Datum) -> String {
        match datum {
            &Datum::Term(class) => format!("{}{}", self.named(class), self.facts(class)),
            &Datum::Op(node) => format!("`{}`", self.graph.operator(node).name()),
            Datum::Int(value) => value.to_string(),
            Datum::Float(value) => format!("{value:?}"),
            Datum::Bool(value) => value.to_string(),
            Datum::List(items) => {
                let short = |item: &Datum| item.term().map_or_else(|| self.described(item), |class| self.named(class));
                format!("[{}]", items.iter().map(short).collect::<Vec<_>>().join(", "))
            }
            Datum::Elem(elem) => format!("`{elem}`"),
            Datum::Type(ty) => format!("`{ty}`"),
            Datum::Word(word) => format!("`{word}`"),
            Datum::Kind(kind) => format!("`{}`", kind.name()),
        }
    }

    fn named(&self, class: Id) -> String {
        let (graph, values) = (&*self.graph, &self.skeleton.function.values);
        let node = graph[class].members[0];
        let (operator, history) = (graph.operator(node), graph.history(node));
        let input = history.origin.filter(|_| history.made_by.is_none()).map(|origin| self.skeleton.inputs[origin].op);
        match (operator.symbol, input) {
            (Symbol::Leaf(value), _) => {
                let name = values[value].name.as_ref().map_or_else(|| "a value".into(), |name| format!("%{name}"));
                format!("{name}, a `{}`", operator.ty)
            }
            (_, Some(op)) => format!("the `{}` of line {}, a `{}`", op.name(), op.position.line, operator.ty),
            _ => format!("a new `{}` of type `{}`", operator.name(), operator.ty),
        }
    }

    fn facts(&self, class: Id) -> String {
        let (facts, Some(elem)) = (&self.graph[class].facts, self.graph.ty(class).elem()) else { return String::new() };
        let mut known = Vec::new();
        match (facts.constant, elem) {
            (Some(bits), Elem::Float(float)) => return format!(" that is {:?}", float.to_f64(bits)),
            (Some(bits), Elem::I1) => return format!(" that is {}", bits != 0),
            (Some(bits), _) => return format!(" that is {}", elem.signed(bits)),
            (None, Elem::Float(_)) => {
                let words = |(name, _): (&str, FloatFacts)| name.to_lowercase().replace('_', " ");
                known.extend(facts.float.iter_names().map(words));
            }
            (None, _) if elem.is_int() && elem != Elem::I1 => {
                let Interval { lo, hi } = facts.range;
                known.extend((facts.range != Interval::of_type(elem)).then(|| format!("in the range {lo} to {hi}")));
                known.extend(
                    (1..63)
                        .contains(&facts.trailing_zeros)
                        .then(|| format!("a multiple of {}", 1u64 << facts.trailing_zeros)),
                );
            }
            _ => {}
        }
        let step = |(axis, step): (usize, &Step)| match step {
            Step::Exact(step) => Some(format!("stepping by {step} along axis {axis}")),
            Step::Nominal(step) => Some(format!("stepping by {step} along axis {axis} unless it has wrapped")),
            Step::Runtime => Some(format!("stepping by a run-time amount along axis {axis}")),
            Step::Irregular => None,
        };
        known.extend(facts.steps.iter().enumerate().filter_map(step));
        known.extend(facts.may_be_poison.then(|| "perhaps poison".into()));
        if known.is_empty() { ", of which nothing more is known".into() } else { format!(", {}", known.join(", ")) }
    }
}

/// Copies a pattern with only the first of its demands. The next becomes the variable `probe`, and the others go.
struct Weakener<'p> {
    /// How many are still to be kept; `None` once the probe is placed.
    left: Option<usize>,
    probe: Slot,
    bound: Vec<Slot>,
    /// The part that the probe stands for.
    unmet: Option<&'p Pattern>,
}

impl<'p> Weakener<'p> {
    fn pattern(&mut self, pattern: &'p Pattern) -> Pattern {
        let is_demand = match pattern {
            Pattern::Any | Pattern::Named(..) | Pattern::List(_) => false,
            Pattern::Var(slot, sorts) => !sorts.is_empty() || self.bound.contains(slot),
            Pattern::Literal(_) | Pattern::Op(_) => true,
        };
        match self.left {
            None if is_demand => return Pattern::Any,
            Some(0) if is_demand => {
                (self.left, self.unmet) = (None, Some(pattern));
                return Pattern::Var(self.probe, Vec::new());
            }
            _ => self.left = self.left.map(|left| left - usize::from(is_demand)),
        }
        match pattern {
            Pattern::Var(slot, _) => {
                self.bound.push(*slot);
                pattern.clone()
            }
            Pattern::Any | Pattern::Literal(_) => pattern.clone(),
            Pattern::Named(name, inner) => {
                let inner = self.pattern(inner);
                Pattern::Named(Box::new(self.pattern(name)), Box::new(inner))
            }
            Pattern::List(items) => Pattern::List(self.sequence(items)),
            Pattern::Op(op) => {
                let keys = op.keys.iter().map(|(key, value)| (*key, self.pattern(value))).collect();
                Pattern::Op(Box::new(OpPattern { keys, args: self.sequence(&op.args), ..(**op).clone() }))
            }
        }
    }

    fn sequence(&mut self, sequence: &'p Sequence) -> Sequence {
        Sequence { first: sequence.first.iter().map(|item| self.pattern(item)).collect(), rest: sequence.rest }
    }
}
