//! A proof is only as good as its formulas, so the solver's reading of each op is held to the interpreter's.

use super::PATIENCE;
use super::elementwise::Lane;
use super::hints::with_hints;
use super::smt::{self, Encoding};
use super::solver::{Answer, Solver};
use super::terms::{Function, Source, Term, Terms};
use crate::egraph::Id;
use crate::interp::{Distribution, Random};
use crate::ir::{Attr, Attrs, Elem, FastMath, Float, FloatPredicate, IntPredicate, OpKind, Overflow, Signature};

const SAMPLES: usize = 24;

fn variants(kind: OpKind) -> Vec<Attrs> {
    let with = |name: &str, value: i64| Attrs::default().with(name, Attr::int(value, Elem::I32));
    let promising = |promise| Attrs::default().with("overflowFlags", Attr::Overflow(promise));
    match kind {
        OpKind::Cmpi => IntPredicate::ALL.iter().map(|predicate| predicate.attrs()).collect(),
        OpKind::Cmpf => FloatPredicate::ALL.iter().map(|predicate| predicate.attrs()).collect(),
        OpKind::Clampf => vec![with("propagateNan", 0), with("propagateNan", 0xFFFF)],
        OpKind::Truncf => (0..5).map(|mode| with("roundingmode", mode)).collect(),
        OpKind::FpToFp => vec![with("rounding", 0), with("rounding", 1)],
        _ if kind.own_attrs().contains(&"overflowFlags") => Overflow::all().iter().map(promising).collect(),
        _ => vec![Attrs::default()],
    }
}

/// The types of its operands and of its result.
fn typings(signature: Signature) -> Vec<(Vec<Elem>, Elem)> {
    let elems = || [Elem::I1, Elem::I8, Elem::I32, Elem::I64].into_iter().chain(Float::ALL.map(Elem::Float));
    let operands = |from| match signature {
        Signature::Select => vec![Elem::I1, from, from],
        _ => vec![from; signature.arity().unwrap_or(0)],
    };
    let all = elems().flat_map(|from| elems().map(move |to| (operands(from), to)));
    all.filter(|(operands, to)| !operands.is_empty() && signature.admits(operands, *to)).collect()
}

/// Says that at some edge value, the op gives something else than it does in the interpreter.
fn disagreement(terms: &mut Terms, kind: OpKind, attrs: &Attrs, (operands, to): &(Vec<Elem>, Elem)) -> Term {
    let (mut inputs, mut results) = (Vec::new(), Vec::new());
    for _ in 0..SAMPLES {
        let mut input = |&elem: &Elem| {
            inputs.push(terms.apply(Function::Input(Source::Value(Id::from(inputs.len()))), &[], elem));
            Lane::known(inputs[inputs.len() - 1])
        };
        let args: Vec<Lane> = operands.iter().map(&mut input).collect();
        let is_defined = if kind.is_partial() { terms.is_defined(kind, args[0], args[1]) } else { Term::TRUE };
        results.push((is_defined, terms.elementwise(kind, attrs, &args, *to, FastMath::empty())));
    }
    let mut random = Random::new(kind as u64);
    let values = terms.evaluate(|_, _, elem| Distribution::Edges { one_in: 2 }.sample(elem, &mut random));
    let mut as_run = |term: Term| {
        let run = terms.constant(values[term.index()], terms[term].elem);
        let (bits, run_bits) = (terms.raw(term), terms.raw(run));
        if inputs.contains(&term) { terms.same(bits, run_bits) } else { terms.same(term, run) }
    };
    let given: Vec<Term> = inputs.iter().map(|&input| as_run(input)).collect();
    let mut agreements = Vec::new();
    for (is_defined, lane) in results {
        // Each of the three means something only where those before it allow.
        let runs = values[is_defined.index()] == 1;
        let has_value = runs && values[lane.unspecified.index()] == 0;
        let meaningful = [Some(is_defined), runs.then_some(lane.unspecified), has_value.then_some(lane.value)];
        agreements.extend(meaningful.into_iter().flatten().map(&mut as_run));
    }
    let agrees = terms.and(agreements);
    let disagrees = terms.not(agrees);
    terms.and(given.into_iter().chain([disagrees]))
}

#[test]
#[ignore = "needs z3"]
fn every_op_means_what_it_does_in_the_interpreter_with_z3() {
    let (solver, mut asked, mut wrong) = (Solver::start(PATIENCE).unwrap(), 0, Vec::new());
    for (kind, signature) in OpKind::ALL.iter().filter_map(|&kind| Some((kind, kind.signature()?))) {
        for (attrs, typing) in
            variants(kind).iter().flat_map(|it| typings(signature).into_iter().map(move |ty| (it, ty)))
        {
            let mut terms = Terms::new();
            let formula = disagreement(&mut terms, kind, attrs, &typing);
            for encoding in [Encoding::Exact, Encoding::Integers] {
                let query = smt::query(&terms, formula, encoding);
                // An op that is left uninterpreted may give anything.
                if !query.text.contains("declare-fun") {
                    asked += 1;
                    let answer = solver.check(&query, 10_000_000).unwrap();
                    wrong.extend(
                        (answer != Answer::Unsatisfiable)
                            .then(|| format!("{kind:?} {attrs:?} {typing:?} {encoding:?}")),
                    );
                }
            }
        }
    }
    assert!(wrong.is_empty() && asked > 500, "of {asked}:\n{}", wrong.join("\n"));
}

fn inputs<const N: usize>(terms: &mut Terms, elems: [Elem; N]) -> [Term; N] {
    std::array::from_fn(|at| terms.apply(Function::Input(Source::Value(Id::from(at))), &[], elems[at]))
}

/// The reading of whole floats may leave a result open, but must never rule out the true one.
#[test]
#[ignore = "needs z3"]
fn whole_floats_admit_what_the_interpreter_computes_with_z3() {
    use OpKind::*;
    let solver = Solver::start(PATIENCE).unwrap();
    let numbers = [0, -3, 3, 1 << 24, (1 << 24) + 1, (1 << 24) + 3, i32::MIN.into()];
    let pairs = numbers.iter().flat_map(|&a| numbers.map(|b| [a, b]));
    for (kind, pair) in pairs.flat_map(|pair| [Addf, Subf, Mulf, Maximumf, Minimumf].map(|kind| (kind, pair))) {
        let terms = &mut Terms::new();
        let ints = inputs(terms, [Elem::I32; 2]);
        let [a, b] = ints.map(|int| terms.cast(Sitofp, int, Elem::F32));
        // The product brings in minus zero.
        let product = terms.op(Mulf, &[a, b]);
        let result = terms.op(kind, &[product, b]);
        let mut given = pair.into_iter();
        let values = terms.evaluate(|_, _, elem| elem.wrap(given.next().unwrap()));
        let [first, second, agrees] = [ints[0], ints[1], result].map(|term| {
            let run = terms.constant(values[term.index()], terms[term].elem);
            terms.same(term, run)
        });
        let differs = terms.not(agrees);
        let [is_right, is_wrong] = [agrees, differs].map(|claim| {
            let formula = terms.and([first, second, claim]);
            solver.check(&smt::query(terms, formula, Encoding::Integers), 1_000_000).unwrap()
        });
        assert!(matches!(is_right, Answer::Satisfiable(_)), "{kind:?} {pair:?}");
        assert!(is_wrong == Answer::Unsatisfiable || pair.iter().any(|it| it.abs() > 3), "{kind:?} {pair:?}");
    }
}

#[test]
fn hints_change_the_truth_of_no_formula() {
    use OpKind::*;
    let terms = &mut Terms::new();
    let [x, y, choice, float, tiny] =
        inputs(terms, [Elem::I32, Elem::I32, Elem::I1, Elem::F32, Elem::Float(Float::F8E5M2)]);
    let shift = [terms.int(1, Elem::I32), terms.with_int(Remui, y, 32)];
    let (power, zero) = (terms.op(Shli, &shift), terms.float(0.0, float));
    let chosen = terms.select(choice, float, zero);
    let sides = [
        [terms.op(Remsi, &[x, y]), terms.op(Divui, &[x, y])],
        [terms.op(Remsi, &[x, power]), x],
        [terms.op(Mulf, &[chosen, float]), zero],
        [terms.op(Mulf, &[tiny, tiny]), tiny],
    ];
    let mut random = Random::new(0);
    for [a, b] in sides {
        let plain = terms.same(a, b);
        let hinted = with_hints(terms, plain);
        assert_ne!(plain, hinted);
        for _ in 0..300 {
            let values = terms.evaluate(|_, _, elem| Distribution::Edges { one_in: 2 }.sample(elem, &mut random));
            assert_eq!(values[plain.index()], values[hinted.index()]);
        }
    }
}
