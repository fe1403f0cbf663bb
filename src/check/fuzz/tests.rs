use super::*;
use crate::Target;

fn fuzz(optimizer: Optimizer, cases: u64) -> Report {
    Fuzzer::new(&optimizer.with_match_counts(), 0).run(0..cases, |_| {})
}

#[test]
fn the_properties_hold_on_every_target() {
    for name in Target::builtin_names() {
        let report = fuzz(Optimizer::new(Target::builtin(name).unwrap()), 150);
        assert!(report.failure.is_none(), "{name}: {:#?}", report.failure);
        assert!(report.changed > report.cases / 2 && report.discarded < report.cases / 10, "{name}: {report:?}");
    }
}

#[test]
fn a_seed_decides_everything() {
    let report = || format!("{:?}", fuzz(Optimizer::new(Target::builtin("tx81").unwrap()), 20));
    assert_eq!(report(), report());
}

/// Each test adds a wrong rule to the built-in ones. The fuzzer must blame it, and shrink the kernel.
macro_rules! exposes {
    ($($test:ident: $rule:literal)*) => {$(
        #[test]
        fn $test() {
            assert_exposed($rule);
        }
    )*};
}

#[track_caller]
fn assert_exposed(rule: &str) {
    let mut rules = RuleSet::builtin();
    rules.add("wrong.rules", &format!("(rule wrong {rule})")).unwrap_or_else(|error| panic!("{error}"));
    let report = fuzz(Optimizer::new(Target::builtin("ascend").unwrap()).with_rules(rules), 3000);
    let Failure { violation, culprits, .. } = report.failure.expect("no case failed");
    assert_eq!(violation.property, Property::KeepsResults, "{violation:#?}");
    assert!(culprits.contains(&"wrong".into()), "{culprits:?}");
    assert!(violation.input.lines().count() < 80, "{}", violation.input);
}

exposes! {
    subtraction_drops_its_second_operand: "(arith.subi ?x ?y) => ?x"
    a_range_start_is_ignored: "(tensor.extract (tt.make_range :start ?start) [?i]) => (cast ?i i32)"
    a_slice_stride_is_ignored:
        "(tensor.extract (tensor.extract_slice ?x [?at] :sizes [?n] :strides [?s]) [?i]) => (tensor.extract ?x [(arith.addi ?at ?i)])"
    adding_zero_to_a_float_is_dropped: "(arith.addf ?x 0.0) => ?x"
    a_float_times_zero_is_zero: "(arith.mulf ?x 0.0) => 0.0"
    a_signed_division_is_a_shift: "(arith.divsi ?x 2) => (arith.shrsi ?x 1)"
    a_product_never_wraps: "(arith.divsi (arith.muli ?x 2) 2) => ?x"
    float_addition_is_associative: "(arith.addf (arith.addf ?a ?b) ?c) => (arith.addf ?a (arith.addf ?b ?c))"
    a_dearer_form_mishandles_nan: "(arith.maxnumf ?a ?b) => (arith.select (arith.cmpf ogt ?a ?b) ?a ?b)"
    a_select_is_folded_into_a_load_with_another_mask:
        "(arith.select ?c (tt.load ?p ?mask ?other) ?b) => (tt.load ?p ?mask ?b)"
}
