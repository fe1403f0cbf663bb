//! Running a claim on concrete values.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::claim::Claim;
use super::terms::{Function, Source, Terms};
use crate::check::instance::Survey;
use crate::interp::{Distribution, Random};
use crate::ir::Elem;
use crate::rules::Datum;

/// A source, and the index at which it is read.
type Input = (Source, SmallVec<[u64; 3]>);

/// The values of inputs. Any other is zero.
#[derive(Clone, Default)]
pub struct Model(pub BTreeMap<Input, (u64, Elem)>);

impl Model {
    pub fn evaluate(&self, terms: &Terms) -> Vec<u64> {
        terms.evaluate(|source, index, _| self.0.get(&(source, index.into())).map_or(0, |&(bits, _)| bits))
    }

    /// Makes the values as plain as it can while the claim still fails.
    pub fn simplify(&mut self, claim: &Claim) {
        const MOST_INPUTS: usize = 64;
        for (input, (bits, elem)) in self.0.clone().into_iter().take(MOST_INPUTS) {
            let plain = [0, 1, 2, 3, -1].into_iter().filter_map(|value| Datum::Int(value).bits(elem));
            for candidate in plain.chain([bits]) {
                self.0.insert(input.clone(), (candidate, elem));
                if claim.fault(&self.evaluate(&claim.meaning.terms)).is_some() {
                    break;
                }
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Style {
    Small,
    Ordinary,
    Edges,
    /// Near a number that the rule names.
    Named,
    Anything,
}

fn sample(style: Style, elem: Elem, survey: &Survey, random: &mut Random) -> u64 {
    match (style, elem) {
        (Style::Small, _) => Distribution::Randint { lo: 0, hi: random.pick(&[1, 2, 4, 9]) }.sample(elem, random),
        (Style::Ordinary, _) => Distribution::Edges { one_in: 16 }.sample(elem, random),
        (Style::Edges, _) => Distribution::Edges { one_in: 1 }.sample(elem, random),
        (Style::Named, Elem::Float(float)) => float.from_f64(*random.choose(&survey.floats).unwrap_or(&1.0)),
        (Style::Named, _) => elem.wrap(random.choose(&survey.ints).unwrap_or(&0).wrapping_add(random.between(-1, 2))),
        (Style::Anything, _) => elem.wrap(random.bits() as i64),
    }
}

/// A float at which an approximation should be good: near one, or near a number that the rule names.
fn moderate(style: Style, has_signs: bool, survey: &Survey, random: &mut Random) -> f64 {
    let named = random.choose(&survey.floats).filter(|named| matches!(style, Style::Named) && named.is_normal());
    let magnitude = named.unwrap_or(&2.0) * random.between(1, 33) as f64 / 16.0;
    if has_signs && random.one_in(2) { -magnitude } else { magnitude }
}

fn draw(claim: &Claim, survey: &Survey, random: &mut Random) -> (Model, Vec<u64>) {
    use Style::*;
    // Guards are about every element, and are met far more often when all are equal.
    let (is_uniform, seed) = (random.one_in(3), random.bits());
    let (mut model, mut styles) = (Model::default(), BTreeMap::new());
    let aims = !random.one_in(4);
    let mut input = |model: &mut Model, source: Source, index: &[u64], elem: Elem| {
        let mut fresh = || {
            let count = styles.len() as u64;
            let (style, own_seed) = *styles.entry(source).or_insert_with(|| {
                let style = match source {
                    Source::Index(_) if !random.one_in(8) => Small,
                    _ => random.pick(&[Small, Small, Ordinary, Ordinary, Edges, Edges, Edges, Named, Anything]),
                };
                (style, seed ^ count)
            });
            let mut repeated = Random::new(own_seed);
            match (source, elem) {
                (Source::Poison(_), _) => u64::from(own_seed & 2 == 0 && random.one_in(2)),
                (Source::IsConstant(_), _) => u64::from(!random.one_in(8)),
                (_, Elem::Float(float)) if claim.is_approximate => {
                    float.from_f64(moderate(style, own_seed % 4 == 0, survey, random))
                }
                _ => sample(style, elem, survey, if is_uniform { &mut repeated } else { &mut *random }),
            }
        };
        model.0.entry((source, index.into())).or_insert_with(|| (fresh(), elem)).0
    };
    let mut values = claim.meaning.terms.evaluate(|source, index, elem| input(&mut model, source, index, elem));
    if let Some((bound, value)) = aimed_bound(claim, &values, seed).filter(|_| aims) {
        model.0.insert(bound, value);
        values = claim.meaning.terms.evaluate(|source, index, elem| input(&mut model, source, index, elem));
    }
    (model, values)
}

/// An upper bound with which the first loop makes the claim's number of trips, as a random one seldom does.
fn aimed_bound(claim: &Claim, values: &[u64], seed: u64) -> Option<(Input, (u64, Elem))> {
    let (trips, [from, to, step]) = (claim.runs?.choice.trips as u64, claim.bounds?);
    let (bound, step) = (&claim.meaning.terms[to], values[step.index()].max(1));
    let Function::Input(source) = bound.function else { return None };
    let beyond_last = if seed.is_multiple_of(2) { step } else { 1 + (seed >> 1) % step };
    let last = values[from.index()].wrapping_add(step.wrapping_mul(trips.wrapping_sub(1)));
    Some(((source, SmallVec::new()), (bound.elem.wrap(last.wrapping_add(beyond_last) as i64), bound.elem)))
}

/// How many of `count` random trials met the assumptions, or one that shows a fault.
pub fn run(claim: &mut Claim, survey: &Survey, count: usize, random: &mut Random) -> Result<usize, Model> {
    let mut admitted = 0;
    for _ in 0..count {
        let (model, values) = draw(claim, survey, random);
        if !claim.is_admitted(&values) {
            continue;
        }
        if claim.fault(&values).is_some() && claim.unknown_symbol().is_none() {
            return Err(model);
        }
        admitted += 1;
        for goal in claim.goals.iter_mut().filter(|goal| values[goal.excuses[0].index()] == 0) {
            goal.excuses.iter().zip(&mut goal.uses).for_each(|(excuse, uses)| *uses += values[excuse.index()] as u32);
        }
    }
    Ok(admitted)
}
