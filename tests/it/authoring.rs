//! What a rule's author has beside the prover: `opt --why`, `rules test`, and the credit for a change.

use crate::common::{Folder, Run, repository};

const KERNEL: &str = "tt.func @f(%out: tensor<64x!tt.ptr<i32>>, %x: tensor<64xi32>, %y: tensor<64xi32>) {
  %low = arith.constant dense<1023> : tensor<64xi32>
  %three = arith.constant dense<3> : tensor<64xi32>
  %small = arith.andi %x, %low : tensor<64xi32>
  %triple = arith.muli %small, %three : tensor<64xi32>
  %sum = arith.addi %triple, %y : tensor<64xi32>
  tt.store %out, %sum : tensor<64x!tt.ptr<i32>>
  tt.return
}
";

const BY_ADDING: &str = "(arith.muli ?x 3) => (arith.addi (arith.addi ?x ?x) ?x)";

fn why(rule: &str, options: &[&str]) -> Run {
    let folder = Folder::new().with("k.ttir", KERNEL).with("mine.rules", format!("(rule mine {rule})"));
    let run = |more: &[&str]| {
        folder.run(&[&["opt", "k.ttir", "-q", "--target", "ascend", "--rules", "mine.rules"], options, more].concat())
    };
    let asked = run(&["--why", "mine"]).exits(0);
    assert_eq!(asked.stdout, run(&[]).stdout, "asking changes the output");
    asked
}

#[test]
fn why_names_the_switch_that_is_off() {
    why(&format!(":needs nsz arcp {BY_ADDING}"), &["--fast-math=nsz"]).says("off by `:needs").says("--fast-math=arcp`");
    why(&format!(":on slow-multiply {BY_ADDING}"), &[]).says("off by `:on slow-multiply`: target `ascend` lacks");
    why(&format!(":on !tensor-ops {BY_ADDING}"), &[]).says("has the feature `tensor-ops`");
    why(BY_ADDING, &["--disable", "mine"]).says("is off: it is disabled");
}

#[test]
fn why_finds_the_nearest_miss() {
    why("(arith.subi ?x ?x) => 0", &[])
        .says("no match: no op of the kernel is the one at the top of `(arith.subi ?x ?x)`");
    why("(arith.addi (arith.muli ?x 5) ?y) => ?y", &[])
        .says("nearest miss")
        .says("line 6: `arith.addi`: in the place of `5` stands the `arith.constant` of line 3")
        .says("that is 3");
    why("(arith.addi (arith.muli ?x 3) ?x) => ?x", &[]).says("in the place of `?x` stands %y").says("?x is already");
    why("(arith.andi ?x:i64 1023) => ?x", &[]).says("in the place of `?x:i64` stands %x, a `tensor<64xi32>`");
}

#[test]
fn why_gives_the_guard_that_failed_with_its_facts() {
    why("(arith.muli ?x 3) => ?x :when (in-range ?x 0 2000) (in-range ?x 0 0)", &[])
        .says("a guard that failed")
        .says("line 5: `arith.muli`: `:when (in-range ?x 0 0)` does not follow from the facts")
        .says("?x is the `arith.andi` of line 4, a `tensor<64xi32>`, in the range 0 to 1023");
    why(&format!("{BY_ADDING} :only (> (lanes ?x) 64)"), &[]).says("`:only (> (lanes ?x) 64)` is false");
}

#[test]
fn why_prices_a_result_that_lost() {
    // Two additions of 64 lanes at 16 cycles, against one product and a constant of 65 cycles.
    why(BY_ADDING, &[]).says("lost on cost").says("line 5: `arith.muli`: its result costs 959 modelled cycles more");
    why(BY_ADDING, &["--set", "arith.muli=100", "--set", "lacks=+arith.shli"]).says("is used:\n  line 5: `arith.muli`");
    why(
        "(arith.muli ?x 3) => (arith.subi (arith.shli ?x 2) ?x)",
        &["--set", "arith.muli=100", "--set", "lacks=+arith.subi"],
    )
    .says("refused for its `arith.subi`: the target lacks this op");
}

#[test]
fn why_refuses_a_name_that_no_rule_has() {
    let run = Folder::new().with("k.ttir", KERNEL).run(&["opt", "k.ttir", "-t", "tx81", "--why", "multiply-by-on"]);
    assert!(run.exits(2).says("did you mean `multiply-by-one`?").stdout.is_empty());
}

#[test]
fn a_change_is_credited_to_the_rule_that_decided_it() {
    let kernel = "func.func @f(%a: tensor<64xf32>, %s: f32, %i: index) -> f32 {
      %all = tt.splat %s : f32 -> tensor<64xf32>
      %sum = arith.addf %a, %all : tensor<64xf32>
      %element = tensor.extract %sum[%i] : tensor<64xf32>
      return %element : f32
    }";
    let optimizer = tilesat::Optimizer::new(tilesat::Target::builtin("ascend").unwrap()).with_explanations();
    let outcome = optimizer.optimize("k.mlir", kernel).unwrap().outcome;
    assert!(outcome.explanation.unwrap().contains("by extract-elementwise, extract-splat"));
    assert_eq!((outcome.rules["extract-splat"], outcome.savings["extract-splat"]), (1, 0));
    assert_eq!(outcome.savings["extract-elementwise"], outcome.before.cycles - outcome.after.cycles);
}

fn test(comments: &str) -> Run {
    let rules = format!("(rule mine {BY_ADDING})\n(rule wrong :on wrong (arith.muli ?x 3) => ?x)");
    let folder = Folder::new().with("tests/k.ttir", format!("{comments}\n{KERNEL}")).with("mine.rules", rules);
    folder.run(&["rules", "test", "tests", "--rules", "mine.rules"])
}

#[test]
fn a_test_passes_only_if_each_expectation_holds() {
    let run = "// RUN: --target ascend --set arith.muli=100\n";
    let right = "// USES: mine\r\n//CHECK:\tarith.andi\n// CHECK: arith.addi\n// CHECK-COUNT-3: arith.addi\n// TODO: more\n\
                 // CHECK-NOT: arith.muli\n// REPORT: status \"improved\"";
    test(&format!("\u{feff}{run}{right}")).exits(0).prints("1 passed, 0 failed");
    for (expectation, complaint) in [
        ("// CHECK: arith.muli", "k.ttir:2:4: error: the output has no `arith.muli`"),
        ("// CHECK: arith.addi\n// CHECK: arith.andi", "k.ttir:3:4: error: the output has no `arith.andi` after"),
        ("// CHECK-NOT: arith.addi", "the output has `arith.addi`"),
        ("// CHECK-COUNT-2: arith.addi", "3 time(s)"),
        ("// USES: mine wrong", "not made with `wrong`"),
        ("// REPORT: legal_after false", "`legal_after` is true"),
        ("// CHEK: arith.addi", "did you mean `CHECK`?"),
        ("// CHECK-NEXT: arith.addi", "unknown expectation"),
    ] {
        test(&format!("{run}{expectation}")).exits(1).says(complaint).prints("0 passed, 1 failed");
    }
}

#[test]
fn a_test_fails_on_a_wrong_result_and_without_a_run() {
    test("// RUN: --target ascend --set features=wrong").exits(1).says("this run fails").says("the result used wrong");
    test("// CHECK: arith.addi").exits(1).says("stands before any `RUN`");
    test("").exits(1).says("no `// RUN:` line");
    test("// RUN: --target ascend --no-such-option").exits(1).says("k.ttir:1:4").says("--no-such-option");
}

#[test]
fn each_part_is_a_test_and_paths_count_from_its_folder() {
    let part = |check: &str| format!("// RUN: --target 'my chip.toml'\n// CHECK: {check}\n{KERNEL}");
    let folder = Folder::new()
        .with("tests/my chip.toml", std::fs::read(repository("examples/dsp.toml")).unwrap())
        .with("tests/k.ttir", format!("{}// -----\n{}", part("tt.store"), part("tt.load")));
    folder.run(&["rules", "test", "tests/k.ttir"]).exits(1).says("k.ttir:14:4").prints("1 passed, 1 failed");
}

#[test]
fn the_extracts_that_a_loop_needs_are_credited_to_the_rule_that_made_the_loop() {
    let kernel = "tt.func @f(%out: !tt.ptr<i64>, %x: tensor<128xi64>, %n: i64) {
      %lanes = tt.make_range {end = 128 : i32, start = 0 : i32} : tensor<128xi32>
      %wide = arith.extsi %lanes : tensor<128xi32> to tensor<128xi64>
      %ns = tt.splat %n : i64 -> tensor<128xi64>
      %sum = arith.addi %wide, %ns : tensor<128xi64>
      %is_less = arith.cmpi ult, %sum, %x : tensor<128xi64>
      %shifted = arith.shrui %x, %ns : tensor<128xi64>
      %chosen = arith.select %is_less, %shifted, %ns : tensor<128xi1>, tensor<128xi64>
      %outs = tt.splat %out : !tt.ptr<i64> -> tensor<128x!tt.ptr<i64>>
      %places = tt.addptr %outs, %lanes : tensor<128x!tt.ptr<i64>>, tensor<128xi32>
      tt.store %places, %chosen : tensor<128x!tt.ptr<i64>>
      tt.return
    }";
    let optimizer = tilesat::Optimizer::new(tilesat::Target::builtin("tx81").unwrap());
    let outcome = optimizer.optimize("k.ttir", kernel).unwrap().outcome;
    assert!(
        outcome.rules.contains_key("extract-elementwise") && outcome.savings["store-by-element"] > 0,
        "{outcome:?}"
    );
    assert!(outcome.savings.iter().all(|(rule, &saved)| saved == 0 || rule == "store-by-element"), "{outcome:?}");
}
