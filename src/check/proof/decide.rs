//! Puts a claim to the solver, in the smallest questions that may settle it.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::claim::{Claim, Goal};
use super::hints::with_hints;
use super::smt::{self, Encoding};
use super::solver::{Answer, Solver};
use super::terms::{Function, Term, Terms};
use super::trials::Model;

/// So many lanes are asked about at once.
const LANES_PER_QUERY: usize = 16;
/// Encodings count their work in thousands.
const FULL_SCALE: u32 = 1000;

pub enum Decision {
    Holds,
    Fails(Model),
    Open,
}

pub struct Prover {
    solver: Solver,
    /// Multiplies the work that each encoding asks for.
    scale: u32,
    /// Questions whose answer was "unsatisfiable". Most lanes, shapes and types of a rule ask the same ones.
    settled: FxHashSet<String>,
    /// By question and work. Where ops are left uninterpreted, all the ops of a class ask the same.
    answers: FxHashMap<(String, u32), Answer>,
}

fn inputs(terms: &Terms, formula: Term) -> FxHashSet<Term> {
    terms.parts(formula).into_iter().filter(|&term| matches!(terms[term].function, Function::Input(_))).collect()
}

/// The first excuse, which for an access is that it is masked off, and the one that held most often in the trials.
fn likely_excuses(goal: &Goal) -> Vec<Term> {
    let likeliest = (1..goal.excuses.len()).rev().max_by_key(|&index| goal.uses[index]);
    [0].into_iter().chain(likeliest).filter_map(|index| goal.excuses.get(index).copied()).collect()
}

impl Prover {
    pub fn new(solver: Solver, effort: u32) -> Self {
        Self { solver, scale: effort * FULL_SCALE, settled: FxHashSet::default(), answers: FxHashMap::default() }
    }

    /// Spends less from now on. A fault is found sooner than a proof, or not at all.
    pub fn seek_only_faults(&mut self) {
        self.scale /= 8;
    }

    /// The error says how the solver broke down.
    pub fn decide(&mut self, claim: &mut Claim) -> Result<Decision, String> {
        // First each goal with only the assumptions that are about its own inputs, which makes lanes look alike.
        let terms = &mut claim.meaning.terms;
        let about: Vec<_> =
            claim.assumptions.iter().map(|&assumption| (assumption, inputs(terms, assumption))).collect();
        let is_shared = |input: &Term, terms: &Terms| terms[*input].args.is_empty();
        let (mut open, mut texts) = (Vec::new(), FxHashSet::default());
        for (index, goal) in claim.goals.iter().enumerate() {
            let is_excused = terms.or(likely_excuses(goal));
            let (is_wrong, own) = (terms.not(is_excused), inputs(terms, is_excused));
            let is_near =
                |inputs: &FxHashSet<Term>| inputs.iter().all(|input| own.contains(input) || is_shared(input, terms));
            let near: Vec<Term> =
                about.iter().filter(|(_, inputs)| is_near(inputs)).map(|&(assumption, _)| assumption).collect();
            let premise = terms.and(near);
            let formula = terms.and([premise, is_wrong]);
            let text = smt::query(terms, formula, Encoding::Exact).text;
            if !self.settled.contains(&text) {
                let is_new = texts.insert(text.clone());
                open.push((index, if is_new { with_hints(terms, formula) } else { formula }, is_new.then_some(text)));
            }
        }
        let distinct: Vec<_> = open.iter().filter_map(|(_, formula, text)| Some((*formula, text.as_ref()?))).collect();
        for lanes in distinct.chunks(LANES_PER_QUERY) {
            let formula = claim.meaning.terms.or(lanes.iter().map(|&(formula, _)| formula));
            match self.solve(claim, formula, true)? {
                Some(Decision::Holds) => self.settled.extend(lanes.iter().map(|&(_, text)| text.clone())),
                Some(decision) => return Ok(decision),
                None => return self.decide_in_full(claim, open.iter().map(|&(index, ..)| index)),
            }
        }
        Ok(Decision::Holds)
    }

    fn decide_in_full(&mut self, claim: &mut Claim, goals: impl Iterator<Item = usize>) -> Result<Decision, String> {
        let terms = &mut claim.meaning.terms;
        let excused: Vec<Term> = goals.map(|goal| terms.or(claim.goals[goal].excuses.iter().copied())).collect();
        let is_right = terms.and(excused);
        let is_wrong = terms.not(is_right);
        let formula = terms.and(claim.assumptions.iter().copied().chain([is_wrong]));
        let text = smt::query(terms, formula, Encoding::Exact).text;
        if self.settled.contains(&text) {
            return Ok(Decision::Holds);
        }
        let formula = with_hints(terms, formula);
        let decision = self.solve(claim, formula, false)?.unwrap_or(Decision::Open);
        self.settled.extend(matches!(decision, Decision::Holds).then_some(text));
        Ok(decision)
    }

    /// `None` if the formula can be satisfied, but that shows no fault. With `is_partial`, it lacks some assumptions.
    fn solve(&mut self, claim: &Claim, formula: Term, is_partial: bool) -> Result<Option<Decision>, String> {
        let terms = &claim.meaning.terms;
        let suited = Encoding::suited_to(terms, formula);
        for &attempt in &suited[..if claim.is_approximate { 1 } else { suited.len() }] {
            match self.model(terms, formula, attempt)? {
                Err(Answer::Unsatisfiable) => return Ok(Some(Decision::Holds)),
                Ok(model) => {
                    let values = model.evaluate(terms);
                    if claim.fault(&values).is_some() && !claim.is_approximate && claim.unknown_symbol().is_none() {
                        return Ok(Some(Decision::Fails(model)));
                    }
                    if is_partial && (values[formula.index()] == 1 || attempt.0.is_exact()) {
                        return Ok(None);
                    }
                }
                Err(_) => {}
            }
        }
        Ok(Some(Decision::Open))
    }

    /// Whether the assumptions can all hold; `None` if the solver cannot tell.
    pub fn admits(&mut self, claim: &mut Claim) -> Result<Option<bool>, String> {
        let formula = claim.meaning.terms.and(claim.assumptions.iter().copied());
        let terms = &claim.meaning.terms;
        let text = smt::query(terms, formula, Encoding::Exact).text;
        if self.settled.contains(&text) {
            return Ok(Some(false));
        }
        for &attempt in Encoding::suited_to(terms, formula) {
            match self.model(terms, formula, attempt)? {
                Ok(model) if claim.is_admitted(&model.evaluate(terms)) => return Ok(Some(true)),
                Err(Answer::Unsatisfiable) => {
                    self.settled.insert(text);
                    return Ok(Some(false));
                }
                _ => {}
            }
        }
        Ok(None)
    }

    fn model(
        &mut self,
        terms: &Terms,
        formula: Term,
        (encoding, work): (Encoding, u32),
    ) -> Result<Result<Model, Answer>, String> {
        let query = smt::query(terms, formula, encoding);
        let answer = match self.answers.entry((query.text.clone(), work)) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new.insert(self.solver.check(&query, self.scale.saturating_mul(work))?).clone(),
        };
        let Answer::Satisfiable(numbers) = answer else { return Ok(Err(answer)) };
        let given: FxHashMap<Term, u64> = query.inputs.into_iter().zip(numbers).collect();
        let (mut model, mut values) = (Model::default(), FxHashMap::<Term, u64>::default());
        for term in terms.parts(formula) {
            let node = &terms[term];
            let args: Vec<u64> = node.args.iter().map(|arg| values[arg]).collect();
            let value = match node.function {
                Function::Input(source) => {
                    let bits = node.elem.wrap(*given.get(&term).unwrap_or(&0) as i64);
                    model.0.entry((source, args.into())).or_insert((bits, node.elem)).0
                }
                _ => terms.compute(term, &args),
            };
            values.insert(term, value);
        }
        Ok(Ok(model))
    }
}
