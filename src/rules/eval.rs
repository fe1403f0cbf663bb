//! Runs a rule's clauses on a match, and evaluates its result.

use smallvec::SmallVec;

use super::infer::Hint;
use super::matcher::{Bindings, destructure};
use super::{Assumption, Assumptions, Datum, Match};
use crate::egraph::{Cause, Graph, History, Id, Relation, Scope};
use crate::ir::FastMath;
use crate::pattern::{Builtin, Clause, Expr, Fact, Item, Pattern, Rule};

/// A rule that makes a longer list is stopped. Lists share their items, so `:let ?b [?a ?a]` doubles one at no cost.
const MAX_LIST_ITEMS: u64 = 1024;

/// The items of a list and of the lists in it, or `None` if they are too many.
fn count_items(items: &[Datum]) -> Option<u64> {
    items.iter().try_fold(0, |count, item| {
        Some(count + 1 + item.list().map_or(Some(0), count_items)?).filter(|&count| count <= MAX_LIST_ITEMS)
    })
}

/// What to do about the guards that ask the facts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guards {
    /// Those of `:assume` that do not follow from the facts are left to the caller, in [`Application::conditions`].
    Check,
    /// Take those of `:when` and `:assume` as true and note them, and skip `:only`. This is how a rule is proved.
    Assume,
}

#[derive(Clone, Debug)]
pub struct Application {
    pub result: Id,
    pub relation: Relation,
    pub assumptions: Vec<Assumption>,
    /// The `i1` values that must be true for it to be right, and that nothing has tested yet.
    pub conditions: Vec<Id>,
}

/// Why an expression has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Refusal {
    /// Its type depends on a neighbour that is still to be evaluated.
    NeedsType,
    /// The rule does not apply here.
    Misfit,
}

pub(super) type Evaluated<T = Datum> = Result<T, Refusal>;

pub(super) type Items = SmallVec<[Datum; 4]>;

pub(super) trait OrMisfit<T> {
    fn or_misfit(self) -> Evaluated<T>;
}

impl<T> OrMisfit<T> for Option<T> {
    fn or_misfit(self) -> Evaluated<T> {
        self.ok_or(Refusal::Misfit)
    }
}

pub(super) struct Evaluator<'a> {
    pub graph: &'a mut Graph,
    pub found: Match,
    /// Of the nodes that it adds.
    pub history: History,
    /// That of the match, and the counters of the loops that are being built.
    pub scope: Scope,
    pub assumptions: Option<Vec<Assumption>>,
    /// Whether its result is written into the function, and not merged with a class.
    pub is_structural: bool,
    /// Who decides on the spot whether a condition may be assumed. With none, conditions are collected.
    tester: Option<&'a mut Assumptions>,
    conditions: Vec<Id>,
    pub steps: &'a mut u64,
    /// If a trace is wanted, the furthest that the rule has got.
    furthest: Option<Stall>,
}

/// Where a rule gave up on a match.
#[derive(Default)]
pub(super) struct Stall {
    /// The clause that failed, or the number of clauses if the result could not be built.
    pub clause: usize,
    pub bindings: Bindings,
    /// What a failed fact was asked of, if that is more than a variable.
    pub subject: Option<(String, Datum)>,
}

/// The results of rule number `index` on one of its matches: several with `:for`, none if a guard fails. Their terms
/// are added to the graph, but nothing is merged.
pub fn apply(
    graph: &mut Graph,
    rule: &Rule,
    index: usize,
    found: Match,
    guards: Guards,
    steps: &mut u64,
) -> Vec<Application> {
    apply_with(graph, (rule, index), found, guards, None, steps)
}

/// [`apply`], in which `tester` is asked to adopt what a rule on values assumes, so that its later clauses and its
/// result are built with those facts.
pub(super) fn apply_with(
    graph: &mut Graph,
    (rule, index): (&Rule, usize),
    found: Match,
    guards: Guards,
    tester: Option<&mut Assumptions>,
    steps: &mut u64,
) -> Vec<Application> {
    let mut applications = Vec::new();
    let mut evaluator = Evaluator::new(graph, (rule, index), found, guards, steps);
    evaluator.tester = tester;
    _ = evaluator.run(rule, &rule.clauses, &mut applications);
    applications
}

/// A term outside any rule, with the shape of `like` where nothing else says.
pub(super) fn evaluate(graph: &mut Graph, term: &Expr, bindings: Vec<Option<Datum>>, like: Id) -> Option<Datum> {
    let (hint, scope) = (Hint { elem: None, like: Some(graph.ty(like).clone()) }, graph[like].scope);
    let mut evaluator = Evaluator {
        graph,
        found: Match { root: like, bindings, nodes: SmallVec::new(), drops_flags: false, result: None },
        history: History::default(),
        scope,
        assumptions: None,
        is_structural: false,
        tester: None,
        conditions: Vec::new(),
        furthest: None,
        steps: &mut 100_000,
    };
    evaluator.eval(term, &hint).ok()
}

/// The first result of [`apply`], or why there is none.
pub(super) fn trace(
    graph: &mut Graph,
    (rule, index): (&Rule, usize),
    found: Match,
    steps: &mut u64,
) -> Result<Application, Stall> {
    let mut applications = Vec::new();
    let mut evaluator = Evaluator::new(graph, (rule, index), found, Guards::Check, steps);
    evaluator.furthest = Some(Stall::default());
    _ = evaluator.run(rule, &rule.clauses, &mut applications);
    applications.into_iter().next().ok_or_else(|| {
        let mut stall = evaluator.furthest.take().unwrap_or_default();
        if let Some(Expr::Fact(_, args)) = rule.clauses.get(stall.clause).map(Clause::expr)
            && !matches!(args[0], Expr::Var(_))
        {
            evaluator.found.bindings.clone_from(&stall.bindings);
            stall.subject = evaluator.eval(&args[0], &Hint::NONE).ok().map(|datum| (rule.show_expr(&args[0]), datum));
        }
        stall
    })
}

impl<'a> Evaluator<'a> {
    fn new(
        graph: &'a mut Graph,
        (rule, index): (&Rule, usize),
        found: Match,
        guards: Guards,
        steps: &'a mut u64,
    ) -> Self {
        let made_by = Some(Cause { rule: index, root: found.root });
        Self {
            history: History { origin: graph.history(found.root).origin, made_by, ..History::default() },
            scope: graph[found.root].scope,
            assumptions: (guards == Guards::Assume).then(Vec::new),
            is_structural: rule.is_structural || graph.view(found.root).is_some(),
            tester: None,
            conditions: Vec::new(),
            furthest: None,
            graph,
            found,
            steps,
        }
    }

    /// Notes for a trace that so many of the rule's clauses have held.
    fn reach(&mut self, clause: usize) {
        if let Some(furthest) = self.furthest.as_mut().filter(|furthest| clause >= furthest.clause) {
            *furthest = Stall { clause, bindings: self.found.bindings.clone(), subject: None };
        }
    }

    fn run(&mut self, rule: &Rule, clauses: &[Clause], applications: &mut Vec<Application>) -> Evaluated<()> {
        for (index, clause) in clauses.iter().enumerate() {
            self.reach(rule.clauses.len() - clauses.len() + index);
            match clause {
                Clause::Assume(guard) if self.assumptions.is_none() => {
                    self.for_each(guard, |evaluator| evaluator.collect_condition(&guard.expr))?;
                    // The guards of one clause stand or fall together.
                    if !matches!(clauses.get(index + 1), Some(Clause::Assume(_))) && !self.is_structural {
                        self.settle_conditions(rule)?;
                    }
                }
                Clause::Only(_) if self.assumptions.is_some() => {}
                Clause::When(guard) | Clause::Assume(guard) => {
                    self.for_each(guard, |evaluator| evaluator.require(&guard.expr))?
                }
                Clause::Only(guard) => self.test(guard)?.then_some(()).or_misfit()?,
                Clause::Let(Pattern::Var(slot, sorts), value)
                    if sorts.is_empty() && self.found.bindings[*slot].is_none() =>
                {
                    self.found.bindings[*slot] = Some(self.eval(value, &Hint::NONE)?);
                }
                Clause::Let(pattern, value) => {
                    let value = self.eval(value, &Hint::NONE)?;
                    self.found = destructure(self.graph, pattern, &value, &self.found, self.steps).or_misfit()?;
                }
                Clause::For(slot, list) => {
                    let (found, assumptions) = (self.found.clone(), self.assumptions.clone());
                    let conditions = self.conditions.len();
                    for item in self.eval(list, &Hint::NONE)?.list().or_misfit()? {
                        self.found.bindings.clone_from(&found.bindings);
                        (self.found.nodes, self.found.drops_flags) = (found.nodes.clone(), found.drops_flags);
                        self.assumptions.clone_from(&assumptions);
                        self.conditions.truncate(conditions);
                        self.found.bindings[*slot] = Some(item.clone());
                        *self.steps = self.steps.checked_sub(1).or_misfit()?;
                        _ = self.run(rule, &clauses[index + 1..], applications);
                    }
                    return Ok(());
                }
            }
        }
        self.reach(rule.clauses.len());
        let result = if self.is_structural {
            self.replacement(&rule.result)?
        } else {
            let ty = self.graph.ty(self.found.root).clone();
            let result = self.eval(&rule.result, &Hint::of(&ty))?;
            self.coerce(&result, &ty)?
        };
        let changes_meaning = rule.refines || rule.needs != FastMath::empty() || self.found.drops_flags;
        let relation = if changes_meaning { Relation::Refines } else { Relation::Equal };
        let (assumptions, conditions) = (self.assumptions.clone().unwrap_or_default(), self.conditions.clone());
        applications.push(Application { result, relation, assumptions, conditions });
        Ok(())
    }

    /// Notes what a guard of `:assume` needs beyond the facts.
    fn collect_condition(&mut self, guard: &Expr) -> Evaluated<()> {
        let Expr::Fact(fact, args) = guard else { return self.require(guard) };
        let question = self.question(*fact, args)?;
        if !question.follows_from_facts(self.graph).or_misfit()? {
            let conditions = self.as_conditions(&question)?;
            self.conditions.extend(conditions);
        } else if let (Fact::Holds, Some(condition)) = (fact, question.args[0].term()) {
            self.tester.iter_mut().for_each(|tester| tester.note_use(self.graph, self.history, condition));
        }
        Ok(())
    }

    fn settle_conditions(&mut self, rule: &Rule) -> Evaluated<()> {
        let Some(tester) = self.tester.as_mut().filter(|_| !self.conditions.is_empty()) else { return Ok(()) };
        let conditions = std::mem::take(&mut self.conditions);
        tester.adopt(self.graph, self.history, rule, &conditions).then_some(()).or_misfit()
    }

    /// Checks a guard of `:when`, or assumes it.
    fn require(&mut self, guard: &Expr) -> Evaluated<()> {
        match guard {
            Expr::Fact(fact, args) if self.assumptions.is_some() => {
                let assumption = self.question(*fact, args)?;
                self.assumptions.get_or_insert_default().push(assumption);
                Ok(())
            }
            _ => self.test(guard)?.then_some(()).or_misfit(),
        }
    }

    pub fn test(&mut self, guard: &Expr) -> Evaluated<bool> {
        match self.eval(guard, &Hint::NONE)? {
            Datum::Bool(answer) => Ok(answer),
            _ => Err(Refusal::Misfit),
        }
    }

    /// A list takes a step for each item, since comparing or copying it takes that long.
    pub fn eval(&mut self, expr: &Expr, hint: &Hint) -> Evaluated {
        *self.steps = self.steps.checked_sub(1).or_misfit()?;
        let value = self.value_of(expr, hint);
        if let Ok(Datum::List(items)) = &value {
            *self.steps = count_items(items).map_or(0, |count| self.steps.saturating_sub(count));
            (*self.steps > 0).then_some(()).or_misfit()?;
        }
        value
    }

    fn value_of(&mut self, expr: &Expr, hint: &Hint) -> Evaluated {
        match expr {
            Expr::Var(slot) => self.found.bindings[*slot].clone().or_misfit(),
            Expr::Literal(literal) => Ok(literal.into()),
            Expr::List(items) => Ok(Datum::List(self.items(items, hint)?[..].into())),
            Expr::Op(op) => self.op(op, hint),
            Expr::Is(value, sort) => Ok(Datum::Bool(match self.eval(value, &Hint::NONE)? {
                Datum::Term(class) => sort.admits(self.graph.ty(class)),
                Datum::Elem(elem) => sort.admits(&elem.into()),
                _ => false,
            })),
            Expr::Fact(fact, args) => {
                let question = self.question(*fact, args)?;
                Ok(Datum::Bool(question.follows_from_facts(self.graph) == Some(true)))
            }
            Expr::Call(Builtin::If, items) => {
                let branch = if self.test(&items[0].expr)? { 1 } else { 2 };
                self.eval(&items[branch].expr, hint)
            }
            Expr::Call(builtin @ (Builtin::Let | Builtin::Map | Builtin::Fold), items) => {
                self.scoped(|evaluator| evaluator.binding(*builtin, items, hint))
            }
            Expr::Call(Builtin::Apply, items) => {
                let args = self.items(items, &Hint::NONE)?;
                self.apply_body(args.first().or_misfit()?, &args[1..])
            }
            // A guard that does not fit is false, so that `(not (= (step ?x 0) 1))` holds where there is no step.
            Expr::Call(Builtin::Not, items) => Ok(Datum::Bool(self.test(&items[0].expr) != Ok(true))),
            Expr::Call(builtin @ (Builtin::And | Builtin::Or), items) => {
                let decisive = *builtin == Builtin::Or;
                let mut decided = false;
                for item in items {
                    self.for_each(item, |evaluator| {
                        decided = decided || (evaluator.test(&item.expr) == Ok(true)) == decisive;
                        Ok(())
                    })?;
                }
                Ok(Datum::Bool(decided == decisive))
            }
            Expr::Call(builtin, items) => {
                let is_list_function = matches!(
                    builtin,
                    Builtin::With | Builtin::Inserted | Builtin::Without | Builtin::Permute | Builtin::Keep
                );
                let args = self.items(items, if is_list_function { hint } else { &Hint::NONE })?;
                self.call(*builtin, &args, hint).or_misfit()
            }
        }
    }

    /// `let`, `map` or `fold`, whose items are pairs of a variable and a value, and then a term.
    fn binding(&mut self, builtin: Builtin, items: &[Item], hint: &Hint) -> Evaluated {
        let (term, pairs) = items.split_last().or_misfit()?;
        let mut slots: SmallVec<[usize; 2]> = SmallVec::new();
        for pair in pairs.chunks(2) {
            let Expr::Var(slot) = pair[0].expr else { return Err(Refusal::Misfit) };
            self.found.bindings[slot] = Some(self.eval(&pair[1].expr, &Hint::NONE)?);
            slots.push(slot);
        }
        if builtin == Builtin::Let {
            return self.eval(&term.expr, hint);
        }
        let element = slots[slots.len() - 1];
        let (list, mut values) = (self.found.bindings[element].take().or_misfit()?, Vec::new());
        for item in list.list().or_misfit()? {
            self.found.bindings[element] = Some(item.clone());
            let value = self.eval(&term.expr, &Hint::NONE)?;
            match builtin {
                Builtin::Fold => self.found.bindings[slots[0]] = Some(value),
                _ => values.push(value),
            }
        }
        match builtin {
            Builtin::Fold => self.found.bindings[slots[0]].take().or_misfit(),
            _ => Ok(values.into_iter().collect()),
        }
    }

    pub fn items(&mut self, items: &[Item], hint: &Hint) -> Evaluated<Items> {
        let mut values = Items::new();
        for item in items {
            self.for_each(item, |evaluator| evaluator.eval(&item.expr, hint).map(|value| values.push(value)))?;
        }
        Ok(values)
    }

    /// Calls `visit` once, or for a repeated item once for each element of its sequence variables.
    pub fn for_each(&mut self, item: &Item, mut visit: impl FnMut(&mut Self) -> Evaluated<()>) -> Evaluated<()> {
        if item.repeats.is_empty() {
            return visit(self);
        }
        let list = |&slot: &usize| match &self.found.bindings[slot] {
            Some(Datum::List(list)) => Some((slot, list.clone())),
            _ => None,
        };
        let lists: SmallVec<[_; 4]> = item.repeats.iter().map(list).collect::<Option<_>>().or_misfit()?;
        let length = lists[0].1.len();
        lists.iter().all(|(_, list)| list.len() == length).then_some(()).or_misfit()?;
        let outcome = (0..length).try_for_each(|index| {
            lists.iter().for_each(|(slot, list)| self.found.bindings[*slot] = Some(list[index].clone()));
            visit(self)
        });
        lists.into_iter().for_each(|(slot, list)| self.found.bindings[slot] = Some(Datum::List(list)));
        outcome
    }
}
