//! The facts that guards rely on, held to what the interpreter computes.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::generate::{Kernel, Wishes, recipes};
use crate::facts::{self, Facts, FloatFacts, OpView, Operand, Step};
use crate::interp::{self, Datum, Distribution, Random};
use crate::ir::scalar::{self, Fault};
use crate::ir::{Attr, Attrs, Elem, Float, Module, OpKind, Overflow, Signature, Type};
use crate::mlir;

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, failure_persistence: None, rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default() }
}

/// The fact that an element with these bits contradicts.
fn contradicted(facts: &Facts, elem: Elem, bits: u64) -> Option<&'static str> {
    let has = |fact| facts.float.contains(fact);
    match elem {
        Elem::Float(float) => match float.to_f64(bits) {
            value
                if facts
                    .constant
                    .is_some_and(|other| other != bits && !(value.is_nan() && float.to_f64(other).is_nan())) =>
            {
                Some("constant")
            }
            value if facts.whole.is_some_and(|bits| value.fract() != 0.0 || value.abs() > 2f64.powi(bits.into())) => {
                Some("whole")
            }
            value if value.is_nan() && has(FloatFacts::NEVER_NAN) => Some("never NaN"),
            value if value.is_infinite() && has(FloatFacts::NEVER_INFINITE) => Some("never infinite"),
            value if value < 0.0 && has(FloatFacts::NEVER_NEGATIVE) => Some("never negative"),
            value if value == 0.0 && has(FloatFacts::NEVER_ZERO) => Some("never zero"),
            _ => (bits == float.sign_bit() && has(FloatFacts::NEVER_NEGATIVE_ZERO)).then_some("never negative zero"),
        },
        _ if facts.constant.is_some_and(|constant| constant != bits) => Some("constant"),
        _ if !facts.range.contains(elem.signed(bits)) => Some("range"),
        _ => (bits.trailing_zeros() < facts.trailing_zeros.into()).then_some("trailing zeros"),
    }
}

/// The fact that the specified elements of a whole value contradict.
fn contradicted_by_value(facts: &Facts, elem: Elem, datum: &Datum) -> Option<&'static str> {
    let bits = |at: usize| datum.lanes().get(at).filter(|lane| !lane.unspecified).map(|lane| lane.bits);
    if elem.is_int() && bits(0).is_some_and(|first| first.trailing_zeros() < facts.first_trailing_zeros.into()) {
        return Some("trailing zeros of the first element");
    }
    let (shape, unit) = (datum.shape(), elem.pointee().map_or(1, Elem::bytes));
    let breaks_step = |at: usize, axis: usize| {
        let (Step::Exact(step), distance) = (facts.steps[axis], shape[axis + 1..].iter().product::<i64>() as usize)
        else {
            return false;
        };
        let neighbours =
            bits(at).zip(bits(at + distance)).filter(|_| !(at / distance + 1).is_multiple_of(shape[axis] as usize));
        neighbours
            .is_some_and(|(a, b)| elem.wrap(b.wrapping_sub(a) as i64) != elem.wrap(step.wrapping_mul(unit as i64)))
    };
    (0..datum.lanes().len()).find_map(|at| {
        let step = (0..shape.len()).any(|axis| breaks_step(at, axis)).then_some("step");
        step.or(bits(at).and_then(|bits| contradicted(facts, elem, bits)))
    })
}

/// The most that can be known of a scalar that is one of `values`.
fn facts_of(values: &[u64], ty: &Type) -> Facts {
    let (flag, either) = (Type::from(Elem::I1), Facts::unknown(&Elem::I1.into()));
    let join = |a: Facts, b: Facts| {
        let operands = &[Operand { ty: &flag, facts: &either }, Operand { ty, facts: &a }, Operand { ty, facts: &b }];
        facts::transfer(&OpView { kind: OpKind::Select, attrs: &Attrs::default(), ty, operands, combiner: None })
    };
    values.iter().map(|&bits| Facts::of_constant(bits, ty)).reduce(join).unwrap()
}

/// Element types for the operands and the result of an op, if these draws fit it.
fn typing(signature: Signature, random: &mut Random) -> Option<(Vec<Elem>, Elem)> {
    let integers = [Elem::I1, Elem::Int(3), Elem::I8, Elem::I32, Elem::I64, Elem::Index];
    let elems: Vec<_> = integers.into_iter().chain(Float::ALL.map(Elem::Float)).collect();
    (0..50).find_map(|_| {
        let (elem, other) = (random.pick(&elems), random.pick(&elems));
        let (operands, result) = match signature {
            Signature::Compare(_) => (vec![elem; 2], Elem::I1),
            Signature::Cast(..) => (vec![elem], other),
            Signature::Select => (vec![Elem::I1, elem, elem], elem),
            _ => (vec![elem; signature.arity()?], elem),
        };
        signature.admits(&operands, result).then_some((operands, result))
    })
}

fn check_op(kind: OpKind, random: &mut Random) -> Result<(), TestCaseError> {
    let Some((elems, result)) = kind.signature().and_then(|signature| typing(signature, random)) else { return Ok(()) };
    let drawn = [
        ("predicate", random.between(0, if kind == OpKind::Cmpi { 10 } else { 16 })),
        ("roundingmode", random.between(0, 5)),
    ];
    let own = drawn.into_iter().filter(|(name, _)| kind.own_attrs().contains(name));
    let attrs = &own.fold(Attrs::default(), |attrs, (name, value)| attrs.with(name, Attr::int(value, Elem::I64)));
    let draw = |&elem: &Elem| {
        (0..random.between(1, 4)).map(|_| Distribution::Edges { one_in: 2 }.sample(elem, random)).collect()
    };
    let sets: Vec<Vec<u64>> = elems.iter().map(draw).collect();
    let known: Vec<_> =
        elems.iter().zip(&sets).map(|(&elem, set)| (Type::from(elem), facts_of(set, &elem.into()))).collect();
    let operands: Vec<_> = known.iter().map(|(ty, facts)| Operand { ty, facts }).collect();
    let view = OpView { kind, attrs, ty: &result.into(), operands: &operands, combiner: None };
    let facts = facts::transfer(&view);
    for _ in 0..8 {
        let values: Vec<_> = elems.iter().zip(&sets).map(|(&elem, set)| (elem, random.pick(set))).collect();
        let broken = match scalar::eval(kind, attrs, &values, result) {
            Ok(bits) => contradicted(&facts, result, bits),
            Err(Fault::Undefined(_)) => facts::is_defined(&view).then_some("defined"),
            Err(_) => None,
        };
        prop_assert_eq!(broken, None, "{} {:?} of {:x?} to {}, among {:x?}", kind.name(), attrs, values, result, sets);
        if matches!(kind, OpKind::Addi | OpKind::Subi | OpKind::Muli) && facts::never_wraps(&view) {
            let unwrapped = attrs.with("overflowFlags", Attr::Overflow(Overflow::NSW));
            prop_assert!(
                scalar::eval(kind, &unwrapped, &values, result).is_ok(),
                "{} of {:x?} wraps",
                kind.name(),
                values
            );
        }
    }
    Ok(())
}

fn check_kernel(kernel: &Kernel) -> Result<(), TestCaseError> {
    let function = kernel.module.functions().remove(0);
    let facts = facts::analyze(&function);
    let module = Module { ops: vec![function.op], values: function.values, ..Module::default() };
    let mut broken = None;
    // What was computed before a run turns out to be undefined counts too.
    _ = interp::observe(&module, &kernel.launch(0, false), &mut |value, datum| {
        let (ty, facts) = (module.values.ty(value), &facts[value.index()]);
        let elem = ty.elem().filter(|_| broken.is_none() && (ty.is_scalar() || ty.is_tensor()));
        if let Some(fact) = elem.and_then(|elem| contradicted_by_value(facts, elem, datum)) {
            broken = Some(format!("{fact}: {facts:?} of {ty} is {datum:x?}"));
        }
    });
    prop_assert_eq!(broken, None, "in\n{}", mlir::print(&module));
    Ok(())
}

#[test]
fn of_each_elementwise_op_on_operands_from_small_sets() {
    proptest!(config(1500), |(seed in any::<u64>().no_shrink())| {
        let mut random = Random::new(seed);
        OpKind::ALL.iter().try_for_each(|&kind| check_op(kind, &mut random))?;
    });
}

#[test]
fn of_every_value_of_random_kernels() {
    let wishes = Wishes { seedbed: Box::new(|_| None), tensor_ops: true, inexact_floats: false, target: None };
    proptest!(config(1000), |(recipe in recipes())| check_kernel(&recipe.build(&wishes))?);
}
