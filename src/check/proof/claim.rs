//! What must be shown of one application of a rule, and what may be assumed.
//!
//! Wherever the pattern is defined and the guards hold, the result must be defined, read no other memory, and give the
//! same elements or make the same writes. A rule that does not refine must also leave the same elements unspecified.

use super::effects::{Access, Effects};
use super::elementwise::Lane;
use super::freedoms::Freedoms;
use super::lanes::Meaning;
use super::terms::{Function, Source, Term};
use super::{guards, numbers};
use crate::check::instance::Instance;
use crate::egraph::{Id, Relation, Symbol};
use crate::ir::{Elem, FastMath, FloatPredicate, IntPredicate, OpKind, scalar};
use crate::rules::Application;

/// A way in which a rule can be wrong.
#[derive(Clone, Copy)]
pub enum Fault {
    /// At this place in row-major order.
    Differs(usize),
    Undefined(Id),
    Reads(Access),
    Writes(Access),
    Omits(Access),
}

pub struct Goal {
    pub fault: Fault,
    /// The fault is absent if any of these holds. There is at least one.
    pub excuses: Vec<Term>,
    /// How many trials each excuse has held in, of those in which the first did not.
    pub uses: Vec<u32>,
    /// The fault is beyond doubt if this holds. Where flags allow approximation, it takes more than a lack of excuses.
    pub evidence: Term,
}

pub struct Claim<'i> {
    pub instance: &'i Instance,
    pub result: Id,
    pub meaning: Meaning<'i>,
    pub assumptions: Vec<Term>,
    /// Those that are not true by their very form.
    pub goals: Vec<Goal>,
    /// Whether its flags allow more than the normal forms capture, so that only a gross difference counts.
    pub is_approximate: bool,
    freedoms: Freedoms,
    refines: bool,
}

/// Whether what it means is spelled out lane by lane, or trip by trip.
fn needs_every_lane(symbol: Symbol) -> bool {
    use OpKind::*;
    matches!(
        symbol,
        Symbol::Build | Symbol::Each | Symbol::Op(Load | Store | Reduce | Dot | InsertSlice | DsaInsertSlice)
    )
}

impl<'i> Claim<'i> {
    /// `None` if a guard asks something that makes no sense here, or the instance is too long to judge.
    pub fn new(instance: &'i Instance, application: &Application, flags: FastMath) -> Option<Self> {
        let (root, result) = (instance.found.root, application.result);
        let operators = || instance.graph.ids().map(|node| instance.graph.operator(node));
        if instance.is_long() && operators().any(|operator| needs_every_lane(operator.symbol)) {
            return None;
        }
        let mut meaning = Meaning::new(&instance.graph);
        meaning.promises = (flags, instance.found.nodes.iter().map(|&(node, _)| node).collect());
        meaning.uniform_axes =
            application.assumptions.iter().flat_map(|fact| meaning.axes_held_uniform(fact)).collect();
        meaning.powers = application.assumptions.iter().filter_map(guards::power_in).collect();
        let mut before = Effects::default();
        meaning.run(root, &mut before);
        let mut assumptions: Vec<Term> = before.conditions.iter().map(|&(_, condition)| condition).collect();
        for assumption in &application.assumptions {
            // A fact holds of a term only where that is defined.
            let mut asked = before.followed();
            assumption.args.iter().filter_map(|arg| arg.term()).for_each(|term| meaning.run(term, &mut asked));
            let is_defined = meaning.terms.and(asked.conditions.iter().map(|&(_, condition)| condition));
            let is_undefined = meaning.terms.not(is_defined);
            for formula in meaning.assume(assumption)? {
                assumptions.push(meaning.terms.or([is_undefined, formula]));
            }
            assumptions.extend(asked.fits);
        }
        let mut after = before.followed();
        meaning.run(result, &mut after);
        assumptions.extend(&after.fits);
        assumptions.retain(|&assumption| assumption != Term::TRUE);
        assumptions.sort_unstable();
        assumptions.dedup();

        // Of a long tensor, this would be assumed for one element only, and a fault might lie in breaking it elsewhere.
        let is_probe = |term: &Term| meaning.terms[*term].function == Function::Input(Source::Probe);
        if instance.is_long()
            && assumptions.iter().any(|&assumption| meaning.terms.parts(assumption).iter().any(is_probe))
        {
            return None;
        }

        let divides = operators().any(|operator| matches!(operator.kind(), Some(OpKind::Divf | OpKind::PreciseDivf)));
        let calls_library = operators().any(|operator| {
            let is_curved = |kind: OpKind| kind == OpKind::Sqrt || !scalar::is_exact(kind, &operator.attrs);
            operator.kind().is_some_and(|kind| kind.is_elementwise() && is_curved(kind))
                && numbers::marker(operator).is_none()
        });
        let is_approximate = divides && flags.contains(FastMath::REASSOC | FastMath::ARCP)
            || calls_library && flags.intersects(FastMath::REASSOC | FastMath::AFN);
        let (freedoms, refines) = (Freedoms::new(flags), application.relation == Relation::Refines);
        let goals = Vec::new();
        let mut claim = Self { instance, result, meaning, assumptions, goals, is_approximate, freedoms, refines };
        claim.state_goals(&before, &after);
        (!claim.assumptions.contains(&Term::FALSE)).then_some(claim)
    }

    fn state_goals(&mut self, before: &Effects, after: &Effects) {
        for &(node, condition) in &after.conditions {
            self.goal(Fault::Undefined(node), vec![condition], Term::TRUE);
        }
        let (root, meaning) = (self.instance.found.root, &mut self.meaning);
        let old = if before.writes.is_empty() { meaning.lanes(root) } else { Vec::new() };
        let reads = [meaning.searched_reads(before), before.reads.clone()].concat();
        for read in after.reads.iter().enumerate() {
            let excuses = self.counterparts(read, &reads, |_, _| Term::TRUE);
            self.goal(Fault::Reads(*read.1), excuses, Term::TRUE);
        }
        let is_exact = if self.is_approximate { Term::FALSE } else { Term::TRUE };
        for write in after.writes.iter().enumerate() {
            let excuses =
                self.counterparts(write, &before.writes, |claim, old| claim.stands_for(write.1.value, old.value));
            self.goal(Fault::Writes(*write.1), excuses, is_exact);
        }
        for write in before.writes.iter().enumerate() {
            let excuses =
                self.counterparts(write, &after.writes, |claim, new| claim.stands_for(new.value, write.1.value));
            self.goal(Fault::Omits(*write.1), excuses, is_exact);
        }
        if before.writes.is_empty() {
            let new = self.meaning.lanes(self.result);
            for (place, (old, new)) in old.into_iter().zip(new).enumerate() {
                let agrees = self.stands_for(Some(new), Some(old));
                let is_clear = if self.is_approximate { self.is_gross(old.value, new.value) } else { Term::TRUE };
                self.goal(Fault::Differs(place), vec![agrees], is_clear);
            }
        }
    }

    fn goal(&mut self, fault: Fault, mut excuses: Vec<Term>, is_clear: Term) {
        excuses.dedup();
        let terms = &mut self.meaning.terms;
        let is_excused = terms.or(excuses.iter().copied());
        if is_excused != Term::TRUE && !self.assumptions.contains(&is_excused) {
            let is_wrong = terms.not(is_excused);
            let evidence = terms.and([is_wrong, is_clear]);
            self.goals.push(Goal { fault, uses: vec![0; excuses.len()], excuses, evidence });
        }
    }

    /// The ways in which `access` is masked off, or is also one of `others`.
    fn counterparts(
        &mut self,
        (place, &access): (usize, &Access),
        others: &[Access],
        agrees: impl Fn(&mut Self, Access) -> Term,
    ) -> Vec<Term> {
        let mut excuses = vec![self.meaning.terms.not(access.mask)];
        let is_twin = |other: &&Access| (other.address, other.mask) == (access.address, access.mask);
        let is_wide_enough =
            |other: &&Access| other.bytes == access.bytes || other.bytes > access.bytes && access.value.is_none();
        if others.iter().filter(is_wide_enough).filter(is_twin).any(|&twin| agrees(self, twin) == Term::TRUE) {
            return vec![Term::TRUE];
        }
        // Of excuses that hold equally often the first is tried first, so the most alike come first.
        let mut others: Vec<(usize, &Access)> =
            others.iter().enumerate().filter(|(_, other)| is_wide_enough(other)).collect();
        others.sort_by_key(|&(at, other)| (other.address != access.address, at != place));
        for (_, &other) in others {
            let (has_value, terms) = (agrees(self, other), &mut self.meaning.terms);
            let is_there = if other.bytes == access.bytes {
                terms.same(access.address, other.address)
            } else {
                let distance = terms.op(OpKind::Subi, &[access.address, other.address]);
                terms.compare_int(IntPredicate::Ule, distance, (other.bytes - access.bytes) as i64)
            };
            excuses.push(terms.and([other.mask, is_there, has_value]));
        }
        excuses
    }

    fn stands_for(&mut self, new: Option<Lane>, old: Option<Lane>) -> Term {
        let Some((new, old)) = new.zip(old) else { return Term::TRUE };
        let terms = &mut self.meaning.terms;
        let [a, b] = match terms[old.value].elem == terms[new.value].elem {
            true => [old.value, new.value],
            false => [old.value, new.value].map(|value| {
                let bits = terms.raw(value);
                terms.resize(OpKind::Extui, bits, Elem::I64)
            }),
        };
        let agreement = [terms.not(new.unspecified), self.freedoms.same(terms, a, b)];
        let agrees = terms.and(agreement);
        let is_free = if self.refines { old.unspecified } else { terms.and([old.unspecified, new.unspecified]) };
        let agrees = if self.refines { agrees } else { terms.select(old.unspecified, Term::FALSE, agrees) };
        terms.or([is_free, agrees])
    }

    /// Whether two floats differ by more than rounding or a fair approximation could explain on moderate inputs.
    fn is_gross(&mut self, old: Term, new: Term) -> Term {
        let terms = &mut self.meaning.terms;
        let precision = |term| if let Elem::Float(float) = terms[term].elem { Some(float.precision()) } else { None };
        let tolerance = match terms.all().filter_map(precision).min() {
            _ if !terms[old].elem.is_float() => return Term::FALSE,
            Some(24..) => 0.01,
            Some(11..) => 0.25,
            _ => return Term::FALSE,
        };
        let (error, size) = (terms.op(OpKind::Subf, &[old, new]), terms.op(OpKind::Absf, &[old]));
        let (error, one) = (terms.op(OpKind::Absf, &[error]), terms.float(1.0, old));
        let scale = [terms.op(OpKind::Maxnumf, &[size, one]), terms.float(tolerance, old)];
        let (allowed, is_pole) = (terms.op(OpKind::Mulf, &scale), terms.is_infinite(old));
        let conditions = [terms.compare_float(FloatPredicate::Ugt, error, allowed), terms.not(is_pole)];
        terms.and(conditions)
    }

    pub fn is_admitted(&self, values: &[u64]) -> bool {
        self.assumptions.iter().all(|assumption| values[assumption.index()] == 1)
    }

    /// The fault that these values of all terms show.
    pub fn fault(&self, values: &[u64]) -> Option<Fault> {
        let goal = self.goals.iter().find(|goal| values[goal.evidence.index()] == 1)?;
        self.is_admitted(values).then_some(goal.fault)
    }

    /// A library function in it whose meaning is not known, so that no run shows anything.
    pub fn unknown_symbol(&self) -> Option<&str> {
        self.meaning.terms.all().find_map(|term| self.meaning.terms.unknown_symbol(term))
    }
}
