//! `run`, `verify` and `fuzz`.

use std::fs;

use safetensors::SafeTensors;

use crate::common::Folder;

/// `out[i] = x[i] * x[i]` for `i < n`.
const SQUARE: &str = "tt.func public @square(%x: !tt.ptr<f32>, %out: !tt.ptr<f32>, %n: i32) {
  %i = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %ns = tt.splat %n : i32 -> tensor<8xi32>
  %mask = arith.cmpi slt, %i, %ns : tensor<8xi32>
  %xs = tt.splat %x : !tt.ptr<f32> -> tensor<8x!tt.ptr<f32>>
  %from = tt.addptr %xs, %i : tensor<8x!tt.ptr<f32>>, tensor<8xi32>
  %v = tt.load %from, %mask : tensor<8x!tt.ptr<f32>>
  %w = arith.mulf %v, %v : tensor<8xf32>
  %outs = tt.splat %out : !tt.ptr<f32> -> tensor<8x!tt.ptr<f32>>
  %to = tt.addptr %outs, %i : tensor<8x!tt.ptr<f32>>, tensor<8xi32>
  tt.store %to, %w, %mask : tensor<8x!tt.ptr<f32>>
  tt.return
}";

/// Every element of `x` is 3.
const LAUNCH: &str = r#"{"kernel": "square", "grid": [1, 1, 1], "num_warps": 4,
  "args": [{"type": "ptr", "buffer": "x"}, {"type": "ptr", "buffer": "out", "offset": 4}, {"type": "i32", "value": 2}],
  "buffers": {"x": {"dtype": "f32", "bytes": 32, "fill": {"kind": "uniform", "lo": 3, "hi": 3}},
              "out": {"dtype": "f32", "bytes": 16, "fill": {"kind": "zeros"}}}}"#;

const RUN: [&str; 6] = ["run", "a.ttir", "--launch", "a.launch.json", "-o", "out.safetensors"];
const VERIFY: [&str; 3] = ["verify", "a.ttir", "b.ttir"];
const ON_LAUNCH: [&str; 5] = ["verify", "a.ttir", "b.ttir", "--launch", "a.launch.json"];

/// `b.ttir` is `a.ttir` with one replacement.
fn pair(old: &str, new: &str) -> Folder {
    assert!(SQUARE.contains(old));
    Folder::new().with("a.ttir", SQUARE).with("b.ttir", SQUARE.replace(old, new)).with("a.launch.json", LAUNCH)
}

#[test]
fn run_writes_every_buffer() {
    let folder = pair("", "");
    folder.run(&RUN).exits(0);
    let bytes = fs::read(folder.path("out.safetensors")).unwrap();
    let tensors = SafeTensors::deserialize(&bytes).unwrap();
    assert_eq!(tensors.tensor("out").unwrap().data(), [0f32, 9.0, 9.0, 0.0].map(f32::to_le_bytes).concat());
    assert_eq!(tensors.tensor("x").unwrap().shape(), [8]);
}

#[test]
fn run_points_at_undefined_behaviour_and_writes_nothing() {
    let folder = pair("", "").with("a.launch.json", LAUNCH.replace("\"value\": 2", "\"value\": 5"));
    folder.run(&RUN).exits(2).says("a.ttir:11:3: error: undefined behaviour: out-of-bounds write").says("tt.store");
    assert!(!folder.path("out.safetensors").exists());
    folder.run(&[&RUN[..], &["--lenient-memory"]].concat()).exits(0);
}

#[test]
fn a_bad_launch_is_refused_with_its_cause() {
    let changes = [
        ("\"square\"", "\"squares\"", "did you mean `square`?"),
        ("\"i32\"", "\"i64\"", "argument 2 of the launch is not of type `i32`"),
        ("\"value\": 2", "\"value\": 1e3", "is no value of type `i32`"),
        ("\"value\": 2", "\"value\": 4294967296", "is no value of type `i32`"),
        (", {\"type\": \"i32\", \"value\": 2}", "", "3 parameter(s)"),
        ("\"buffer\": \"x\"", "\"buffer\": \"y\"", "there is no buffer `y`"),
        ("\"bytes\": 16", "\"bytes\": 99999999999", "limit of 512 MiB"),
        ("[1, 1, 1]", "[1, -1, 1]", "a.launch.json:1:35: error"),
        ("[1, 1, 1]", "[2000000000, 2000000000, 2000000000]", "step budget"),
        (", \"fill\": {\"kind\": \"zeros\"}", "", "a.safetensors: error: cannot read"),
    ];
    for (old, new, cause) in changes {
        let folder = pair("", "").with("a.launch.json", LAUNCH.replace(old, new));
        folder.run(&[&RUN[..], &["--max-steps", "9999"]].concat()).exits(2).says(cause);
    }
}

#[test]
fn verify_shows_the_first_difference_at_the_store() {
    let folder = pair("arith.mulf", "arith.addf");
    let message = "b.ttir:11:3: error: element 1 of buffer `out` is 6.0 (0x40c00000), but should be 9.0 (0x41100000)";
    folder.run(&ON_LAUNCH).exits(1).says(message).prints("square[1, 1, 1](x, out+4, 2)");
    folder.run(&["verify", "a.ttir", "a.ttir", "--launch", "a.launch.json"]).exits(0).prints("2 elements agree");
}

#[test]
fn a_generated_launch_that_fails_can_be_saved_and_run_again() {
    let folder = pair("arith.mulf", "arith.subf");
    let first = folder.run(&[&VERIFY[..], &["--save-launch", "a.launch.json"]].concat()).exits(1);
    assert_eq!(folder.run(&ON_LAUNCH).exits(1).stderr, first.stderr);
}

#[test]
fn generated_inputs_reach_masked_lanes_and_special_floats() {
    pair("%w, %mask", "%w").run(&VERIFY).exits(1);
    pair("cmpi slt", "cmpi sle").run(&VERIFY).exits(1);
    let plus_zero = "%zero = arith.constant dense<0.0> : tensor<8xf32>\n%w = arith.addf %v, %zero";
    let folder = pair("%w = arith.mulf %v, %v", plus_zero).with("a.ttir", SQUARE.replace("%to, %w", "%to, %v"));
    folder.run(&VERIFY).exits(1).says("should be -0.0");
    folder.run(&[&VERIFY[..], &["--fast-math=nsz"]].concat()).exits(0);
}

#[test]
fn unspecified_lanes_of_the_original_match_anything_but_not_the_reverse() {
    let open = SQUARE.replace("%w, %mask", "%w");
    let filled = open.replace(
        "%v = tt.load %from, %mask",
        "%o = arith.constant dense<0.0> : tensor<8xf32>\n%v = tt.load %from, %mask, %o",
    );
    let folder = Folder::new().with("a.ttir", open).with("b.ttir", filled);
    folder.run(&VERIFY).exits(0);
    folder.run(&["verify", "b.ttir", "a.ttir"]).exits(1).says("is an unspecified value");
}

#[test]
fn an_unspecified_operand_that_cannot_matter_is_no_difference() {
    let kernel = |result: &str| {
        format!(
            "tt.func @k(%p: !tt.ptr<i32>, %x: i32) {{
              %false = arith.constant false
              %open = tt.load %p, %false : !tt.ptr<i32>
              %none = arith.subi %open, %open : i32
              %same = arith.addi %x, %none : i32
              %other = arith.addi %x, %open : i32
              tt.store %p, {result} : !tt.ptr<i32>
              tt.return
            }}"
        )
    };
    Folder::new().with("a.ttir", kernel("%x")).with("b.ttir", kernel("%same")).run(&VERIFY).exits(0);
    Folder::new().with("a.ttir", kernel("%x")).with("b.ttir", kernel("%other")).run(&VERIFY).exits(1);
}

#[test]
fn a_candidate_is_not_blamed_for_a_value_that_the_original_may_have() {
    let kernel = |other: &str| {
        format!(
            "tt.func @k(%p: !tt.ptr<i1>) {{
              %false = arith.constant false
              %true = arith.constant true
              %open = tt.load %p, %false{other} : !tt.ptr<i1>
              %unused = arith.divui %true, %open : i1
              tt.store %p, %true : !tt.ptr<i1>
              tt.return
            }}"
        )
    };
    let folder = Folder::new().with("a.ttir", kernel("")).with("b.ttir", kernel(", %false"));
    folder.run(&VERIFY).exits(2).says("cannot verify");
}

#[test]
fn same_reads_refuses_a_wider_load() {
    let folder = pair("%from, %mask", "%from");
    folder.run(&ON_LAUNCH).exits(0);
    folder.run(&[&ON_LAUNCH[..], &["--same-reads"]].concat()).exits(1).says("byte 8 of buffer `x` is read");
}

#[test]
fn nothing_is_passed_that_was_not_compared() {
    let never = SQUARE.replace("slt, %i, %ns", "slt, %i, %i");
    Folder::new().with("a.ttir", &never).with("b.ttir", &never).run(&VERIFY).exits(2).says("cannot verify");
    let folder = pair("arith.mulf", "vendor.mul");
    folder.run(&VERIFY).exits(2).says("b.ttir:8:3: error: cannot verify: cannot interpret `vendor.mul`");
    folder.run(&["verify", "b.ttir", "a.ttir"]).exits(2).says("b.ttir:8:3");
}

#[test]
fn fuzz_reports_each_rule() {
    let folder = Folder::new().with("mine.rules", "(rule double (arith.mulf ?x 2.0) => (arith.addf ?x ?x))");
    let run = folder.run(&["fuzz", "--target=sunrise", "--cases=40", "--no-default-rules", "--rules=mine.rules"]);
    run.exits(0).prints("double").prints("no failure in 40 cases").prints("1 of 1 rules fired");
}

#[test]
fn fuzz_writes_a_failure_that_verify_confirms() {
    let folder = Folder::new().with("mine.rules", "(rule drop (arith.subi ?x ?y) => ?x)");
    let run = folder
        .run(&["fuzz", "--no-default-rules", "--rules=mine.rules", "-o=found"])
        .exits(1)
        .prints("needs rules:   drop");
    let (_, command) = run.stdout.split_once("tilesat ").unwrap();
    folder.run(&command.split_whitespace().collect::<Vec<_>>()).exits(1).says("but should be");
}
