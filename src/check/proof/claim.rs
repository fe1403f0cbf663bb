//! What must be shown of one application of a rule, and what may be assumed.
//!
//! Wherever the pattern is defined and the guards hold, the result must be defined, read no other memory, and give the
//! same elements or make the same writes. A rule that does not refine must also leave the same elements unspecified,
//! but for poison, which the engine never lets stand for anything else.

use super::effects::{Access, Effects};
use super::elementwise::Lane;
use super::freedoms::Freedoms;
use super::lanes::Meaning;
use super::terms::{Function, Source, Term};
use super::{numbers, wide};
use crate::check::instance::unroll::Runs;
use crate::check::instance::{Instance, unknown_function};
use crate::egraph::{Id, Relation, Symbol};
use crate::ir::{Elem, FastMath, FloatPredicate, IntPredicate, OpKind, scalar};
use crate::pattern::Rule;
use crate::rules::{Application, Declarations};

/// A way in which a rule can be wrong.
#[derive(Clone, Copy)]
pub enum Fault {
    /// At this place in row-major order.
    Differs(usize),
    Undefined(Id),
    Reads(Access),
    Writes(Access),
    Omits(Access),
    /// One of the values that the statements give, by its number.
    Gives(usize),
    /// What the pattern leaves at an address, and what the result does.
    Leaves(Access, Lane),
    /// What the result does.
    Behaves(&'static str),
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
    /// For a rule on statements, the two functions that are compared.
    pub runs: Option<&'i Runs>,
    /// The bounds and the step of the loop whose trips they fix.
    pub bounds: Option<[Term; 3]>,
    pub meaning: Meaning<'i>,
    pub assumptions: Vec<Term>,
    /// Those that are not true by their very form.
    pub goals: Vec<Goal>,
    /// Whether its flags allow more than the normal forms capture, so that only a gross difference counts.
    pub is_approximate: bool,
    freedoms: Freedoms,
    refines: bool,
    /// Whether the engine knows that the match may be poison, so that the result only ever replaces it.
    fills_poison: bool,
    /// Of a wide instance, the accesses of the pattern and of the result. They have no goals.
    accesses: Option<[Effects; 2]>,
}

/// Whether what it means is spelled out lane by lane, or trip by trip.
fn needs_every_lane(symbol: Symbol) -> bool {
    use OpKind::*;
    matches!(
        symbol,
        Symbol::Build | Symbol::Each | Symbol::Op(Load | Store | Reduce | Scan | Dot | InsertSlice | DsaInsertSlice)
    )
}

/// It has the rule's promises, but does not know yet which nodes make them.
pub(super) fn meaning_of<'i>(instance: &'i Instance, rule: &Rule, has_poison: bool) -> Meaning<'i> {
    let mut meaning = Meaning::new(&instance.graph);
    (meaning.has_poison, meaning.promises.0) = (has_poison, rule.needs);
    meaning.declarations = Declarations(rule.declarations().into());
    meaning
}

impl<'i> Claim<'i> {
    /// `None` if a guard asks something that makes no sense here, or the instance is too long to judge. With `has_poison`,
    /// the pattern's variables may hold poison.
    pub fn new(instance: &'i Instance, application: &Application, rule: &Rule, has_poison: bool) -> Option<Self> {
        let (root, result, flags) = (instance.found.root, application.result, rule.needs);
        let operators = || instance.graph.ids().map(|node| instance.graph.operator(node));
        let is_spelled_out =
            |symbol| needs_every_lane(symbol) && !(instance.is_wide && symbol == Symbol::Op(OpKind::Reduce));
        if instance.is_long() && operators().any(|operator| is_spelled_out(operator.symbol)) {
            return None;
        }
        // Along a wide axis, two orders of a float sum differ by more than any tolerance.
        let has_floats = operators().any(|operator| operator.ty.elem().is_some_and(Elem::is_float));
        if instance.is_wide && has_floats && (rule.any_order || !(flags - FastMath::NNAN - FastMath::NINF).is_empty()) {
            return None;
        }
        let mut meaning = meaning_of(instance, rule, has_poison);
        meaning.promises.1 = instance.found.nodes.iter().map(|&(node, _)| node).collect();
        meaning.anticipate(&application.assumptions);
        let mut before = Effects::default();
        meaning.run(root, &mut before);
        let mut assumptions: Vec<Term> = before.conditions.iter().map(|&(_, condition)| condition).collect();
        for assumption in &application.assumptions {
            assumptions.extend(meaning.assume_where_defined(assumption, before.followed())?);
        }
        let mut after = before.followed();
        meaning.run(result, &mut after);
        assumptions.extend(&after.fits);

        // Of a long tensor, this would be assumed for one element only, and a fault might lie in breaking it elsewhere.
        let is_probe = |term: &Term| meaning.terms[*term].function == Function::Input(Source::Probe);
        if instance.is_long()
            && assumptions.iter().any(|&assumption| meaning.terms.parts(assumption).iter().any(is_probe))
        {
            return None;
        }

        let mut claim = Self::without_goals(instance, application, rule, meaning, assumptions);
        for &(node, condition) in &after.conditions {
            claim.goal(Fault::Undefined(node), vec![condition], Term::TRUE);
        }
        let old = if before.writes.is_empty() { claim.meaning.lanes(root) } else { Vec::new() };
        if instance.is_wide {
            claim.accesses = Some([before, after]);
        } else {
            claim.state_accesses(&before, &after);
        }
        claim.state_elements(old, rule.any_order);
        (!claim.assumptions.contains(&Term::FALSE)).then_some(claim)
    }

    pub(super) fn without_goals(
        instance: &'i Instance,
        application: &Application,
        rule: &Rule,
        meaning: Meaning<'i>,
        mut assumptions: Vec<Term>,
    ) -> Self {
        assumptions.retain(|&assumption| assumption != Term::TRUE);
        assumptions.sort_unstable();
        assumptions.dedup();
        // Nothing ever takes the place of a statement's result again.
        let is_one_way = meaning.has_poison || rule.is_structural || instance.graph.view(instance.found.root).is_some();
        let (flags, operators) = (rule.needs, || instance.graph.ids().map(|node| instance.graph.operator(node)));
        let is_declared = |&node: &Id| instance.graph.operator(node).kind() == Some(OpKind::Declared);
        let declared = instance.graph.ids().filter(is_declared);
        let expansions: Vec<_> =
            declared.filter_map(|node| meaning.declarations.of_node(&instance.graph, node)).collect();
        let ops = || {
            let own = operators()
                .filter(|operator| numbers::marker(operator).is_none() && unknown_function(&operator.attrs).is_none());
            let own = own.filter_map(|operator| Some((operator.kind()?, &operator.attrs)));
            let steps = expansions.iter().flat_map(|expansion| &expansion.steps).map(|step| (step.kind, &step.attrs));
            own.filter(|&(kind, _)| kind != OpKind::Declared).chain(steps)
        };
        let divides = ops().any(|(kind, _)| matches!(kind, OpKind::Divf | OpKind::PreciseDivf));
        let calls_library = ops()
            .any(|(kind, attrs)| kind.is_elementwise() && (kind == OpKind::Sqrt || !scalar::is_exact(kind, attrs)));
        let rounds_in_reduce =
            operators().any(|operator| matches!(operator.combiner, Some(OpKind::Addf | OpKind::Mulf)));
        let is_approximate = divides && flags.contains(FastMath::REASSOC | FastMath::ARCP)
            || calls_library && flags.intersects(FastMath::REASSOC | FastMath::AFN)
            || rounds_in_reduce && rule.any_order;
        Self {
            instance,
            result: application.result,
            runs: None,
            bounds: None,
            meaning,
            assumptions,
            goals: Vec::new(),
            is_approximate,
            freedoms: Freedoms::new(flags),
            refines: is_one_way || application.relation == Relation::Refines,
            fills_poison: is_one_way || instance.graph[instance.found.root].facts.may_be_poison,
            accesses: None,
        }
    }

    fn state_accesses(&mut self, before: &Effects, after: &Effects) {
        let reads = [self.meaning.searched_reads(before), before.reads.clone()].concat();
        for read in after.reads.iter().enumerate() {
            let excuses = self.counterparts(read, &reads, |_, _| Term::TRUE);
            self.goal(Fault::Reads(*read.1), excuses, Term::TRUE);
        }
        let is_exact = if self.is_approximate { Term::FALSE } else { Term::TRUE };
        for write in after.writes.iter().enumerate() {
            let excuses = self
                .counterparts(write, &before.writes, |claim, old| claim.stands_for(write.1.value, old.value, false));
            self.goal(Fault::Writes(*write.1), excuses, is_exact);
        }
        for write in before.writes.iter().enumerate() {
            let excuses =
                self.counterparts(write, &after.writes, |claim, new| claim.stands_for(new.value, write.1.value, false));
            self.goal(Fault::Omits(*write.1), excuses, is_exact);
        }
    }

    /// With `any_order`, an element is right if it is what the pattern gives in some order of its reduces.
    fn state_elements(&mut self, old: Vec<Lane>, any_order: bool) {
        let new = if old.is_empty() { Vec::new() } else { self.meaning.lanes(self.result) };
        let reorders = any_order && !old.is_empty();
        let reordered =
            if reorders { self.meaning.lanes_in_other_orders(self.instance.found.root) } else { Vec::new() };
        for (place, (old, new)) in old.into_iter().zip(new).enumerate() {
            let allowed = [old].into_iter().chain(reordered.iter().map(|lanes| lanes[place]));
            self.state_element(Fault::Differs(place), &allowed.collect::<Vec<_>>(), new, Term::FALSE);
        }
    }

    /// Unless it `is_excused`, `new` must stand for one of `allowed`, of which the first is the usual one.
    pub(super) fn state_element(&mut self, fault: Fault, allowed: &[Lane], new: Lane, is_excused: Term) {
        let excuse = |&old: &Lane| {
            let stands = self.stands_for(Some(new), Some(old), true);
            self.meaning.terms.or([is_excused, stands])
        };
        let (excuses, old) = (allowed.iter().map(excuse).collect(), allowed[0]);
        let is_clear = if self.is_approximate { self.is_gross(old.value, new.value) } else { Term::TRUE };
        let is_poisoned = [new.poison, self.meaning.terms.not(old.poison)];
        let is_poisoned = if self.meaning.has_poison { self.meaning.terms.and(is_poisoned) } else { Term::FALSE };
        let is_clear = self.meaning.terms.or([is_clear, is_poisoned]);
        self.goal(fault, excuses, is_clear);
    }

    pub(super) fn goal(&mut self, fault: Fault, mut excuses: Vec<Term>, is_clear: Term) {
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
    pub(super) fn counterparts(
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

    /// A value `keeps_poison`. Memory does not, so there poison is no worse than any unspecified element.
    fn stands_for(&mut self, new: Option<Lane>, old: Option<Lane>, keeps_poison: bool) -> Term {
        let Some((new, old)) = new.zip(old) else { return Term::TRUE };
        let terms = &mut self.meaning.terms;
        if (new.value, new.unspecified, new.poison) == (old.value, old.unspecified, old.poison) {
            return Term::TRUE;
        }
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
        let is_no_worse = if keeps_poison { [old.poison, terms.not(new.poison)] } else { [Term::TRUE; 2] };
        let is_no_worse = terms.or(is_no_worse);
        let is_free = [terms.and([is_free, is_no_worse]), if self.fills_poison { old.poison } else { Term::FALSE }];
        let is_free = terms.or(is_free);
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
        let of_goal = self.goals.iter().find(|goal| values[goal.evidence.index()] == 1).map(|goal| goal.fault);
        let fault = of_goal.or_else(|| wide::difference(self.accesses.as_ref()?, &self.meaning.terms, values))?;
        self.is_admitted(values).then_some(fault)
    }

    /// A library function in it whose meaning is not known, so that no run shows anything.
    pub fn unknown_symbol(&self) -> Option<&str> {
        self.meaning.terms.all().find_map(|term| self.meaning.terms.unknown_symbol(term))
    }
}
