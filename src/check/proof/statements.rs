//! What must be shown of a rule on statements, by comparing a function before and after it.
//!
//! Wherever the one before is defined, the one after must be too. It must give the same values, leave the same memory,
//! touch no other, keep each update atomic, and fail an assert exactly if the one before does.

use super::claim::{Claim, Fault, meaning_of};
use super::effects::{Access, Effects};
use super::elementwise::Lane;
use super::lanes::Meaning;
use super::memory::Memory;
use super::terms::{Args, Function, Source, Term, Terms};
use crate::check::instance::Instance;
use crate::check::instance::unroll::{Action, Runs, Trace};
use crate::egraph::Id;
use crate::ir::{Attrs, Elem, OpKind};
use crate::pattern::Rule;
use crate::rules::{Application, Assumption};

/// What `tt.atomic_rmw` does, by the number in `atomic_rmw_op` less one. The next number exchanges.
const UPDATES: [OpKind; 9] = {
    use OpKind::*;
    [Andi, Ori, Xori, Addi, Addf, Maxsi, Minsi, Maxui, Minui]
};

/// A trace as formulas.
struct Outcome {
    /// All must hold, or it is undefined in that way.
    conditions: Vec<(Fault, Term)>,
    /// What the rule's guards and numbers say.
    assumptions: Vec<Term>,
    fails: Term,
    overruns: Term,
    reads: Vec<Access>,
    writes: Vec<Access>,
    /// The writes of atomics, each with whether it leaves memory as it was.
    updates: Vec<(Access, Term)>,
    memory: Memory,
}

/// The facts that a trace has met, each with its path condition.
fn facts<'a>(trace: &'a Trace, application: &'a Application) -> impl Iterator<Item = (Id, Assumption)> + 'a {
    trace.events.iter().filter_map(|event| {
        let Action::Watch(number, args) = &event.action else { return None };
        Some((event.path, Assumption { fact: application.assumptions.get(*number)?.fact, args: args.clone() }))
    })
}

impl Meaning<'_> {
    fn perform(&mut self, trace: &Trace, word_bytes: u64) -> Outcome {
        let mut outcome = Outcome {
            conditions: Vec::new(),
            assumptions: Vec::new(),
            fails: Term::FALSE,
            overruns: Term::FALSE,
            reads: Vec::new(),
            writes: Vec::new(),
            updates: Vec::new(),
            memory: Memory::new(word_bytes),
        };
        for event in &trace.events {
            let path = self.lane(event.path, &[]).value;
            let (is_skipped, earlier) = (self.terms.not(path), outcome.conditions.len());
            self.act(&event.action, path, &mut outcome);
            for (_, condition) in &mut outcome.conditions[earlier..] {
                *condition = self.terms.or([is_skipped, *condition]);
            }
        }
        outcome
    }

    fn act(&mut self, action: &Action, path: Term, outcome: &mut Outcome) {
        match *action {
            Action::Compute(node) => {
                let mut effects = Effects::default();
                self.run_alone(node, &mut effects);
                outcome
                    .conditions
                    .extend(effects.conditions.iter().map(|&(node, holds)| (Fault::Undefined(node), holds)));
                outcome.assumptions.extend(effects.fits);
            }
            Action::Load { leaf, pointers, mask, other } => {
                let (elem, accesses) = (self.elem(leaf), self.accesses(pointers, mask, path, outcome));
                let (masks, others) = (self.lanes(mask), self.lanes(other));
                let loaded = |((access, mask), other): ((&Access, Lane), Lane)| {
                    let read = outcome.memory.read(&mut self.terms, access.address, elem);
                    self.terms.choose(mask.value, read, other)
                };
                let lanes = accesses.iter().zip(masks).zip(others).map(loaded).collect();
                self.given.insert(leaf, lanes);
                outcome.reads.extend(accesses);
            }
            Action::Store { pointers, value, mask } => self.store(pointers, value, mask, path, outcome),
            Action::Update { leaf, kind, ref attrs, operands } => {
                self.update(leaf, (kind, attrs), operands, path, outcome)
            }
            Action::Assemble { leaf, ref elements } => {
                let lanes = elements.iter().map(|&element| self.lane(element, &[])).collect();
                self.given.insert(leaf, lanes);
            }
            Action::Branch(scalar) => self.specified(scalar, outcome),
            Action::Require(condition, fault) => {
                outcome.conditions.push((Fault::Behaves(fault), self.lane(condition, &[]).value));
            }
            Action::Assert(condition) => {
                self.specified(condition, outcome);
                let lanes = self.lanes(condition);
                let holds = self.terms.and(lanes.iter().map(|lane| lane.value));
                let fails = self.terms.select(holds, Term::FALSE, path);
                outcome.fails = self.terms.or([outcome.fails, fails]);
            }
            Action::Overrun => outcome.overruns = self.terms.or([outcome.overruns, path]),
            Action::Watch(..) => {}
        }
    }

    fn specified(&mut self, value: Id, outcome: &mut Outcome) {
        let fault = Fault::Behaves("lets an unspecified value decide what runs, or what memory is touched");
        outcome.conditions.extend(self.lanes(value).iter().map(|lane| (fault, self.terms.not(lane.unspecified))));
    }

    /// The lanes of an access, with no values.
    fn accesses(&mut self, pointers: Id, mask: Id, path: Term, outcome: &mut Outcome) -> Vec<Access> {
        let (bytes, earlier) = (self.elem(pointers).pointee().map_or(1, Elem::bytes), outcome.conditions.len());
        self.specified(pointers, outcome);
        let masks = self.lanes(mask);
        for ((_, is_specified), mask) in outcome.conditions[earlier..].iter_mut().zip(&masks) {
            *is_specified = self.terms.select(mask.value, *is_specified, Term::TRUE);
        }
        self.specified(mask, outcome);
        let addresses = self.lanes(pointers);
        let access = |(pointer, mask): (&Lane, &Lane)| Access {
            mask: self.terms.and([path, mask.value]),
            address: pointer.value,
            bytes,
            value: None,
        };
        addresses.iter().zip(&masks).map(access).collect()
    }

    /// Lanes that write different values to one address leave it unspecified.
    fn store(&mut self, pointers: Id, value: Id, mask: Id, path: Term, outcome: &mut Outcome) {
        let (accesses, lanes) = (self.accesses(pointers, mask, path, outcome), self.lanes(value));
        let terms = &mut self.terms;
        for (place, (&access, &lane)) in accesses.iter().zip(&lanes).enumerate() {
            let mut unspecified = lane.unspecified;
            for (rival, other) in accesses[..place].iter().zip(&lanes) {
                let (is_there, agrees) =
                    (terms.same(rival.address, access.address), terms.same(other.value, lane.value));
                let disagrees = terms.select(agrees, other.unspecified, Term::TRUE);
                let clashes = terms.and([rival.mask, is_there, disagrees]);
                unspecified = terms.or([unspecified, clashes]);
            }
            outcome.memory.write(terms, access.mask, access.address, Lane { unspecified, ..lane });
            outcome.writes.push(Access { value: Some(lane), ..access });
        }
    }

    /// One lane after another, as in the interpreter.
    fn update(
        &mut self,
        leaf: Id,
        (kind, attrs): (OpKind, &Attrs),
        operands: [Id; 3],
        path: Term,
        outcome: &mut Outcome,
    ) {
        let (elem, [pointers, given, last]) = (self.elem(leaf), operands.map(|operand| self.lanes(operand)));
        let accesses = match kind {
            OpKind::AtomicRmw => self.accesses(operands[0], operands[2], path, outcome),
            _ => {
                self.specified(operands[0], outcome);
                let access =
                    |pointer: &Lane| Access { mask: path, address: pointer.value, bytes: elem.bytes(), value: None };
                pointers.iter().map(access).collect()
            }
        };
        let mut olds = Vec::new();
        for ((access, given), last) in accesses.into_iter().zip(given).zip(last) {
            let old = outcome.memory.read(&mut self.terms, access.address, elem);
            let new = match UPDATES.get(attrs.int("atomic_rmw_op").unwrap_or(1) as usize - 1) {
                _ if kind == OpKind::AtomicCas => {
                    let is_expected = self.terms.same(old.value, given.value);
                    let new = self.terms.choose(is_expected, last, old);
                    Lane { unspecified: self.terms.or([new.unspecified, old.unspecified, given.unspecified]), ..new }
                }
                Some(&update) => self.binary(update, old, given, elem),
                None => given,
            };
            outcome.memory.write(&mut self.terms, access.mask, access.address, new);
            let write = Access { value: Some(new), ..access };
            outcome.reads.push(access);
            outcome.writes.push(write);
            outcome.updates.push((write, self.terms.same(old.value, new.value)));
            let nothing = self.terms.unspecified(elem);
            olds.push(self.terms.choose(access.mask, old, nothing));
        }
        self.given.insert(leaf, olds);
    }

    /// For each element of the results of a reduce, the elements of its row, each as one term for each operand.
    fn rows(&mut self, (operands, axis): &(Vec<Id>, usize)) -> Vec<Vec<Args>> {
        let shape = self.graph.ty(operands[0]).shape();
        let (length, step) = (shape[*axis] as usize, shape[axis + 1..].iter().product::<i64>() as usize);
        let lanes: Vec<Vec<Lane>> = operands.iter().map(|&operand| self.lanes(operand)).collect();
        let tuple = |place: usize| lanes.iter().map(|operand| operand[place].value).collect();
        let row = |row: usize| (0..length).map(|at| tuple((row / step * length + at) * step + row % step)).collect();
        (0..lanes[0].len() / length).map(row).collect()
    }
}

/// What `tuple` combines, if it is a tree of calls of the unknown body whose functions are `body`.
fn combined(terms: &Terms, body: &[Function], tuple: &[Term], found: &mut Vec<Args>) {
    let args = &terms[tuple[0]].args;
    if tuple.iter().zip(body).all(|(&term, function)| terms[term].function == *function && terms[term].args == *args) {
        args.chunks(body.len()).for_each(|half| combined(terms, body, half, found));
    } else {
        found.push(tuple.into());
    }
}

impl<'i> Claim<'i> {
    /// `None` if a guard asks something that makes no sense here, or cannot hold with these trips.
    pub fn of_runs(
        instance: &'i Instance,
        application: &Application,
        runs: &'i Runs,
        rule: &Rule,
        has_poison: bool,
    ) -> Option<Self> {
        let mut meaning = meaning_of(instance, rule, has_poison);
        let computed = |action: &Action| if let Action::Compute(node) = action { Some(*node) } else { None };
        meaning.promises.1 = runs.before.events.iter().filter_map(|event| computed(&event.action)).collect();
        meaning.anticipate(&facts(&runs.before, application).map(|(_, fact)| fact).collect::<Vec<_>>());
        let bytes = |action: &Action| match *action {
            Action::Load { pointers, .. }
            | Action::Store { pointers, .. }
            | Action::Update { operands: [pointers, ..], .. } => meaning.elem(pointers).pointee().map(Elem::bytes),
            _ => None,
        };
        let events = runs.before.events.iter().chain(&runs.after.events);
        let word_bytes = events.filter_map(|event| bytes(&event.action)).min().unwrap_or(1);

        let truth = |truth: bool| if truth { Term::TRUE } else { Term::FALSE };
        meaning.given.extend(runs.choice.decided.iter().map(|&(node, is)| (node, vec![Lane::known(truth(is))])));
        let before = meaning.perform(&runs.before, word_bytes);
        let mut assumptions: Vec<Term> = before.conditions.iter().map(|&(_, condition)| condition).collect();
        for &(node, is) in &runs.choice.decided {
            let given = meaning.given.remove(&node)?;
            let condition = meaning.lane(node, &[]).value;
            assumptions.push(if is { condition } else { meaning.terms.not(condition) });
            meaning.given.insert(node, given);
        }
        for (path, fact) in facts(&runs.before, application) {
            let path = meaning.lane(path, &[]).value;
            let is_skipped = meaning.terms.not(path);
            let formulas = meaning.assume_where_defined(&fact, Effects::default())?;
            assumptions.extend(formulas.into_iter().map(|formula| meaning.terms.or([is_skipped, formula])));
        }
        let after = meaning.perform(&runs.after, word_bytes);
        runs.reordered.iter().for_each(|trace| _ = meaning.perform(trace, word_bytes));
        assumptions.push(meaning.terms.not(before.overruns));
        assumptions.extend(before.assumptions.iter().chain(&after.assumptions));

        let mut claim = Self::without_goals(instance, application, rule, meaning, assumptions);
        claim.runs = Some(runs);
        claim.bounds = runs.choice.bounds.map(|bounds| bounds.map(|bound| claim.meaning.lane(bound, &[]).value));
        let rounds = |node: Id| matches!(instance.graph.operator(node).kind(), Some(OpKind::Addf | OpKind::Mulf));
        claim.is_approximate |= !runs.reordered.is_empty() && instance.graph.ids().any(rounds);
        // If the result makes more trips than are unrolled, that shows no fault, but nothing is proved either.
        let ends = claim.meaning.terms.not(after.overruns);
        claim.goal(Fault::Behaves("makes more trips"), vec![ends], Term::FALSE);
        let agrees = claim.meaning.terms.same(before.fails, after.fails);
        let agrees = claim.meaning.terms.or([after.overruns, agrees]);
        claim.goal(
            Fault::Behaves("fails an assert that the pattern passes, or the other way round"),
            vec![agrees],
            Term::TRUE,
        );
        let is_excused = claim.meaning.terms.or([before.fails, after.overruns]);
        claim.state_effects(&before, &after, is_excused);
        claim.state_results(runs, rule.any_order, is_excused);
        (!claim.assumptions.contains(&Term::FALSE)).then_some(claim)
    }

    fn state_effects(&mut self, before: &Outcome, after: &Outcome, is_excused: Term) {
        for &(fault, condition) in &after.conditions {
            let holds = self.meaning.terms.or([is_excused, condition]);
            self.goal(fault, vec![holds], Term::TRUE);
        }
        let mut among = |fault: Fault, access: (usize, &Access), others: &[Access], is_needless: Term| {
            let mut excuses = self.counterparts(access, others, |_, _| Term::TRUE);
            excuses[0] = self.meaning.terms.or([is_excused, is_needless, excuses[0]]);
            self.goal(fault, excuses, Term::TRUE);
        };
        after.reads.iter().enumerate().for_each(|read| among(Fault::Reads(*read.1), read, &before.reads, Term::FALSE));
        for write in after.writes.iter().enumerate() {
            among(Fault::Writes(*write.1), write, &before.writes, Term::FALSE);
        }
        let atomics: Vec<Access> = after.updates.iter().map(|&(update, _)| update).collect();
        for (place, (update, changes_nothing)) in before.updates.iter().enumerate() {
            let fault =
                Fault::Behaves("lacks an atomic update of the pattern, which another program could come between");
            among(fault, (place, update), &atomics, *changes_nothing);
        }
        for write in &before.writes {
            let terms = &mut self.meaning.terms;
            let Some(elem) = write.value.map(|lane| terms[lane.value].elem) else { continue };
            let [old, new] = [before, after].map(|outcome| outcome.memory.read(terms, write.address, elem));
            let is_off = terms.not(write.mask);
            let is_excused = terms.or([is_excused, is_off]);
            self.state_element(Fault::Leaves(Access { value: Some(old), ..*write }, new), &[old], new, is_excused);
        }
    }

    fn state_results(&mut self, runs: &Runs, any_order: bool, is_excused: Term) {
        let mut lanes =
            |trace: &Trace| trace.results.iter().map(|&result| self.meaning.lanes(result)).collect::<Vec<_>>();
        let (old, new) = (lanes(&runs.before), lanes(&runs.after));
        let mut reordered: Vec<Vec<Vec<Lane>>> = runs.reordered.iter().map(lanes).collect();
        for (result, &node) in runs.before.results.iter().enumerate().filter(|_| any_order) {
            for lanes in self.meaning.lanes_in_other_orders(node) {
                reordered.push(old.clone());
                reordered.last_mut().into_iter().for_each(|results| results[result] = lanes.clone());
            }
        }
        let rows = runs.before.reduced.as_ref().filter(|_| any_order).map(|reduced| self.meaning.rows(reduced));
        for result in 0..old.len() {
            for place in 0..old[result].len() {
                let row = rows.as_ref().and_then(|rows| rows.get(place));
                if !row.is_some_and(|row| self.only_regroups(row, place, &old, &new)) {
                    let orders = [&old].into_iter().chain(&reordered);
                    let allowed: Vec<Lane> = orders.map(|results| results[result][place]).collect();
                    self.state_element(Fault::Gives(result), &allowed, new[result][place], is_excused);
                }
            }
        }
    }

    /// Whether the `old` results are those of a reduce with an unknown body, and the `new` ones at `place` combine just
    /// the elements of `row` with that body, in whatever tree.
    fn only_regroups(&self, row: &[Args], place: usize, old: &[Vec<Lane>], new: &[Vec<Lane>]) -> bool {
        let terms = &self.meaning.terms;
        let tuple =
            |results: &[Vec<Lane>]| results.iter().map(|lanes| Some(lanes.get(place)?.value)).collect::<Option<Args>>();
        let (Some(old), Some(new)) = (tuple(old), tuple(new)) else { return false };
        let body: Vec<Function> = old.iter().map(|&term| terms[term].function.clone()).collect();
        if body.len() != row[0].len() || !body.iter().all(|it| matches!(it, Function::Input(Source::Unknown(_)))) {
            return false;
        }
        let (mut found, mut wanted) = (Vec::new(), row.to_vec());
        combined(terms, &body, &new, &mut found);
        found.sort_unstable();
        wanted.sort_unstable();
        found == wanted
    }
}
