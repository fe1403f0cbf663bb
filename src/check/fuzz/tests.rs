use super::*;
use crate::check::{Criteria, Threads};
use crate::ir::Module;
use crate::{Target, mlir};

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

#[test]
fn a_value_less_itself_has_one_spelling_on_both_sides_whatever_is_chosen() {
    let text = "tt.func @k(%p: !tt.ptr<i64>, %out: !tt.ptr<i64>) {
      %i = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
      %zero = arith.constant dense<0> : tensor<64xi32>
      %mask = arith.cmpi ne, %i, %zero : tensor<64xi32>
      %from = tt.splat %p : !tt.ptr<i64> -> tensor<64x!tt.ptr<i64>>
      %x = tt.load %from, %mask : tensor<64x!tt.ptr<i64>>
      %three = arith.constant dense<3> : tensor<64xi64>
      %low = arith.andi %x, %three : tensor<64xi64>
      %none = arith.subi %low, %low : tensor<64xi64>
      %to = tt.splat %out : !tt.ptr<i64> -> tensor<64x!tt.ptr<i64>>
      tt.store %to, %none : tensor<64x!tt.ptr<i64>>
      tt.return
    }";
    let optimizer = Optimizer::new(Target::builtin("tx81").unwrap()).without_rule("cancel-itself");
    for seed in 0..100 {
        let mut output = mlir::parse(text).unwrap();
        optimizer.clone().with_random_choices(seed).optimize_module(&mut output);
        let is_split = |op: &Op| {
            op.kind == OpKind::Subi && output.values.ty(op.results[0]).is_tensor() && op.operands[0] != op.operands[1]
        };
        assert!(!output.ops[0].any(&is_split), "{}", mlir::print(&output));
    }
}

#[test]
fn a_load_of_nothing_stays_for_none_of_its_users_whatever_is_chosen() {
    let text = "tt.func @k(%p: tensor<4x!tt.ptr<i32>>) -> (tensor<4xi32>, tensor<1x4xi32>) {
      %off = arith.constant dense<false> : tensor<4xi1>
      %x = tt.load %p, %off : tensor<4x!tt.ptr<i32>>
      %row = tt.reshape %x : tensor<4xi32> -> tensor<1x4xi32>
      tt.return %x, %row : tensor<4xi32>, tensor<1x4xi32>
    }";
    let optimizer = Optimizer::new(Target::builtin("sm90").unwrap());
    for seed in 0..100 {
        let mut output = mlir::parse(text).unwrap();
        optimizer.clone().with_random_choices(seed).optimize_module(&mut output);
        assert!(!output.ops[0].any(&|op| op.kind == OpKind::Load), "{}", mlir::print(&output));
    }
}

/// Passes if the fuzzer's comparison says `complaint` of what `spoil` makes of one of the first kernels for `sm90`.
#[track_caller]
fn assert_noticed(complaint: &[&str], spoil: impl Fn(&Optimizer, &mut Module)) {
    let optimizer = Optimizer::new(Target::builtin("sm90").unwrap());
    let fuzzer = Fuzzer::new(&optimizer, 0);
    let is_noticed = |case| {
        let kernel = fuzzer.kernel(case);
        let mut output = mlir::parse(&mlir::print(&kernel.module)).unwrap();
        spoil(&optimizer.clone().with_random_choices(case), &mut output);
        let (fast_math, settings) = (FastMath::empty(), Default::default());
        let criteria = Criteria { fast_math, same_reads: true, threads: Threads::Many, settings };
        let verdict = properties::compare(&kernel, &output, criteria);
        verdict.is_err_and(|(why, _)| complaint.iter().all(|part| why.message.contains(part)))
    };
    assert!((0..5000).any(is_noticed));
}

fn drop_barriers(module: &mut Module) {
    module.ops[0]
        .walk_mut(&mut |op| op.blocks_mut().for_each(|block| block.ops.retain(|op| op.kind != OpKind::Barrier)));
}

#[test]
fn some_kernels_need_a_barrier_between_the_stores_of_two_trips() {
    assert_noticed(&["this op writes", "`scratch_f32`", "wrote from another lane"], |_, module| drop_barriers(module));
}

#[test]
fn some_kernels_need_a_barrier_before_a_flag() {
    assert_noticed(&["another program may wait"], |_, module| drop_barriers(module));
}

#[test]
fn some_kernels_need_a_barrier_once_a_store_is_transposed() {
    assert_noticed(&["this op reads", "wrote from another lane"], |optimizer, module| {
        if !module.ops[0].any(&|op| op.kind == OpKind::Barrier) {
            optimizer.optimize_module(module);
            drop_barriers(module);
        }
    });
}

#[test]
fn some_kernels_show_a_flagged_op_that_stands_in_for_a_plain_one() {
    assert_noticed(&["but should be"], |_, module| {
        let mut flagged: Vec<Op> = Vec::new();
        module.ops[0].walk_mut(&mut |op| {
            if op.attrs.has("fastmath") || op.attrs.has("overflowFlags") {
                flagged.push(op.clone());
            } else if let Some(same) = flagged.iter().find(|it| it.kind == op.kind && it.operands == op.operands) {
                op.attrs = if op.attrs.is_empty() { same.attrs.clone() } else { op.attrs.clone() };
            }
        });
    });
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
