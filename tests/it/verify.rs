//! `run`, `verify` and `fuzz`.

use std::fs;

use safetensors::SafeTensors;

use crate::common::{Folder, Run, repository, tilesat};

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
fn run_warns_of_a_race_if_asked_and_not_behind_a_barrier() {
    let read_back = |between| {
        SQUARE.replace("tt.return", &format!("{between} %all = tt.load %outs : tensor<8x!tt.ptr<f32>>\n tt.return"))
    };
    let with_races = [&RUN[..], &["--races"]].concat();
    let racing = pair("", "").with("a.ttir", read_back(""));
    racing
        .run(&with_races)
        .exits(0)
        .says("warning: unordered accesses: this op reads byte 4 of buffer `out`")
        .says("line 11 wrote");
    assert_eq!(racing.run(&RUN).exits(0).stderr, "");
    assert_eq!(pair("", "").with("a.ttir", read_back("gpu.barrier")).run(&with_races).exits(0).stderr, "");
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

fn verify(a: &str, b: &str) -> Run {
    Folder::new().with("a.ttir", a).with("b.ttir", b).run(&VERIFY)
}

#[test]
fn each_wrong_kernel_is_told_from_its_original_and_the_launch_shows_it_again() {
    let cases = [
        ("barrier_before_read_back", "unordered accesses"),
        ("flag_read_in_loop", "volatile or `cv` loads fetch byte"),
        ("index_above_int32", "error"),
        ("loaded_index_times_stride", "error"),
        ("other_is_compared", "is an unspecified value"),
    ];
    for (name, cause) in cases {
        let [right, wrong] = ["ttir", "wrong.ttir"].map(|ending| repository(&format!("tests/verify/{name}.{ending}")));
        let folder = Folder::new();
        folder.run(&["verify", &right, &right]).exits(0);
        let first = folder.run(&["verify", &right, &wrong, "--save-launch", "l.launch.json"]).exits(1).says(cause);
        assert_eq!(folder.run(&["verify", &right, &wrong, "--launch", "l.launch.json"]).exits(1).stderr, first.stderr);
    }
}

#[test]
fn a_launch_that_stores_nothing_shows_nothing() {
    let folder = pair("", "").with("a.launch.json", LAUNCH.replace("\"value\": 2", "\"value\": 0"));
    folder.run(&ON_LAUNCH).exits(2).says("cannot verify: the kernel stores nothing on this launch");
}

#[test]
fn the_reason_why_no_launch_ended_is_given() {
    let folder = pair("", "");
    folder.run(&[&VERIFY[..], &["--max-steps", "80"]].concat()).exits(2).says("stopped here").says("step budget");
}

#[test]
fn a_sparse_buffer_needs_a_fill_and_a_chosen_program_must_be_in_the_grid() {
    let changed = |old, new| pair("", "").with("a.launch.json", LAUNCH.replace(old, new));
    let sparse = changed("\"bytes\": 16", "\"bytes\": 99999999999, \"sparse\": true");
    sparse.run(&ON_LAUNCH).exits(0).prints("2 elements agree");
    sparse.run(&RUN).exits(2).says("buffer `out` is sparse");
    changed("\"fill\": {\"kind\": \"zeros\"}", "\"sparse\": true").run(&ON_LAUNCH).exits(2).says("needs a `fill`");
    changed("\"num_warps\": 4", "\"programs\": [[1, 0, 0]]").run(&ON_LAUNCH).exits(2).says("outside the grid");
}

/// Only the first column of `a` is loaded, so every element of the product is unspecified.
const MASKED_DOT: &str =
    "tt.func @k(%a: tensor<4x4x!tt.ptr<f32>>, %b: tensor<4x4xf32>, %out: tensor<4x4x!tt.ptr<f32>>) {
  %row = arith.constant dense<[[true, false, false, false]]> : tensor<1x4xi1>
  %mask = tt.broadcast %row : tensor<1x4xi1> -> tensor<4x4xi1>
  %x = tt.load %a, %mask : tensor<4x4x!tt.ptr<f32>>
  %zero = arith.constant dense<0.0> : tensor<4x4xf32>
  %product = tt.dot %x, %b, %zero : tensor<4x4xf32> * tensor<4x4xf32> -> tensor<4x4xf32>
  tt.store %out, %product : tensor<4x4x!tt.ptr<f32>>
  tt.return
}";

#[test]
fn a_kernel_that_counts_on_masked_lanes_being_zero_is_compared_so() {
    verify(MASKED_DOT, MASKED_DOT).exits(0);
    let folder = Folder::new().with("k.ttir", MASKED_DOT).with("dot.rules", "(rule bad-dot (tt.dot ?a ?b ?c) => ?c)");
    let run = folder.run(&["opt", "k.ttir", "-t", "sm90", "--rules", "dot.rules", "--verify"]);
    run.exits(1).says("with masked-off lanes read as zero").prints("tt.dot");
}

#[test]
fn a_flag_loosens_only_what_depends_on_its_op() {
    let kernel = |loose: &str, strict: &str| {
        format!(
            "func.func @k(%x: f32) -> (f32, f32) {{
              %third = arith.constant 0.333333343 : f32
              %three = arith.constant 3.0 : f32
              %loose = {loose} fastmath<arcp> : f32
              %strict = {strict} : f32
              return %loose, %strict : f32, f32
            }}"
        )
    };
    let (quotient, product) = ("arith.divf %x, %three", "arith.mulf %x, %third");
    verify(&kernel(quotient, quotient), &kernel(product, quotient)).exits(0);
    verify(&kernel(quotient, quotient), &kernel(quotient, product)).exits(1).says("of result 1");
}

#[test]
fn a_flagged_op_does_not_stand_in_for_a_plain_one() {
    let kernel = |flag: &str, mask: i32| {
        format!(
            "func.func @k(%x: tensor<16xi32>) -> tensor<16xi32> {{
              %mask = arith.constant dense<{mask}> : tensor<16xi32>
              %sum = arith.addi %x, %x {flag} : tensor<16xi32>
              %some = arith.andi %sum, %mask : tensor<16xi32>
              return %some : tensor<16xi32>
            }}"
        )
    };
    for mask in [-1, 0] {
        verify(&kernel("overflow<nsw>", mask), &kernel("", mask)).exits(0);
        verify(&kernel("", mask), &kernel("overflow<nsw>", mask)).exits(1).says("is poison");
    }
}

/// Stores `%n`, or `fast` behind a guard that random arguments would never meet.
fn guarded(fast: &str, also: &str) -> String {
    format!(
        "tt.func @k(%out: !tt.ptr<i64>, %n: i64, %rows: i64, %columns: i64, %stride: i64) {{
          %c0 = arith.constant 0 : i64
          %c1 = arith.constant 1 : i64
          %c16 = arith.constant 16 : i64
          %limit = arith.constant 0x7fffffff : i64
          %product = arith.muli %rows, %columns : i64
          %is_flat = arith.cmpi eq, %n, %product : i64
          %rest = arith.remsi %columns, %c16 : i64
          %is_whole = arith.cmpi eq, %rest, %c0 : i64
          %is_dense = arith.cmpi eq, %stride, %c1 : i64
          %is_small = arith.cmpi ule, %n, %limit : i64
          %is_other = arith.cmpi ne, %n, %product : i64
          %a = arith.andi %is_flat, %is_whole : i1
          %b = arith.andi %a, %is_dense : i1
          %guard = arith.andi %b, {also} : i1
          %low = arith.trunci %n : i64 to i32
          %narrowed = arith.extsi %low : i32 to i64
          scf.if %guard {{ tt.store %out, {fast} : !tt.ptr<i64> }} else {{ tt.store %out, %n : !tt.ptr<i64> }}
          tt.return
        }}"
    )
}

#[test]
fn generated_launches_reach_the_arm_behind_a_guard() {
    let plain = "tt.func @k(%out: !tt.ptr<i64>, %n: i64, %rows: i64, %columns: i64, %stride: i64) {
      tt.store %out, %n : !tt.ptr<i64>
      tt.return
    }";
    assert_eq!(verify(plain, &guarded("%narrowed", "%is_small")).exits(0).stderr, "");
    verify(plain, &guarded("%rows", "%is_small")).exits(1);
    verify(plain, &guarded("%narrowed", "%b")).exits(1);
    verify(plain, &guarded("%rows", "%is_other")).exits(0).says("b.ttir:18:11: warning").says("that arm never ran");
}

/// Reduces each row of `%x` with `body`, which combines `%a` and `%b` into `%c`.
fn reduced(attributes: &str, body: &str) -> String {
    format!(
        r#"func.func @k(%x: tensor<64x4xf32>) -> tensor<64xf32> attributes {{{attributes}}} {{
          %r = "tt.reduce"(%x) <{{axis = 1 : i32}}> ({{ ^bb0(%a: f32, %b: f32):
            {body}
            tt.reduce.return %c : f32
          }}) : (tensor<64x4xf32>) -> tensor<64xf32>
          return %r : tensor<64xf32>
        }}"#
    )
}

#[test]
fn a_reordered_maximum_may_give_the_other_zero_but_must_keep_a_nan() {
    let by_select = "%more = arith.cmpf ogt, %a, %b : f32
        %nan = arith.cmpf une, %a, %a : f32
        %first = arith.ori %more, %nan : i1
        %c = arith.select %first, %a, %b : f32";
    let (original, maximum) = (reduced("", by_select), "%c = arith.maximumf %a, %b : f32");
    verify(&original, &reduced("", maximum)).exits(1).says("should be -0.0");
    verify(&original, &reduced("tilesat.reordered", maximum)).exits(0).says("it is marked `tilesat.reordered`");
    verify(&original, &reduced("tilesat.reordered", &maximum.replace("maximumf", "maxnumf"))).exits(1).says("NaN");
}

#[test]
fn a_reordered_reduce_with_several_results_may_be_a_tree_of_slices() {
    let [original, tree] =
        ["", "_tree"].map(|form| fs::read_to_string(repository(&format!("tests/verify/welford{form}.mlir"))).unwrap());
    verify(&original, &tree).exits(0);
    verify(&original, &tree.replace("tilesat.reordered", "unmarked")).exits(1);
    verify(&original, &tree.replace("%m2_2[2]", "%m2_2[1]")).exits(1);
}

#[test]
fn a_function_that_used_an_any_order_rule_is_marked() {
    let rule = "(rule halves :any-order (tt.reduce ?x :axis 1 :with arith.addf)
        => (tt.reshape (arith.addf (tensor.extract_slice ?x [0 0] :sizes [64 1]) (arith.addf
             (tensor.extract_slice ?x [0 1] :sizes [64 1]) (arith.addf
             (tensor.extract_slice ?x [0 2] :sizes [64 1]) (tensor.extract_slice ?x [0 3] :sizes [64 1]))))))";
    let target = tilesat(&["targets", "show", "ascend", "--toml"]).stdout;
    let target = target.replace("[lacks]", "[lacks]\n\"tt.reduce\" = \"it has none\"");
    let folder = Folder::new().with("k.mlir", reduced("", "%c = arith.addf %a, %b : f32")).with("t.toml", target);
    let args = ["opt", "k.mlir", "-t", "t.toml", "--rules", "r.rules", "--verify"];
    let folder = folder.with("r.rules", rule);
    folder.run(&args).exits(0).prints("tilesat.reordered");
    folder.with("r.rules", rule.replace(":any-order", ":refines")).run(&args).exits(1).says("but should be");
}

#[test]
fn fuzz_does_not_blame_an_approximation_for_rounding_and_repeats_its_flags() {
    let rule = "(rule my-exp2 :needs afn (math.exp ?x) => (math.exp2 (arith.mulf ?x 1.4426950408889634)))";
    let args = ["fuzz", "-t", "sm90", "--cases=400", "--no-default-rules", "--rules=r.rules", "--fast-math=afn"];
    Folder::new().with("r.rules", rule).run(&args).exits(0).prints("1 of 1 rules fired");
    let folder = Folder::new().with("r.rules", rule.replace("1.4426950408889634", "2.0"));
    let run = folder.run(&args).exits(1).prints("--fast-math=afn");
    let (_, command) = run.stdout.split_once("tilesat ").unwrap();
    folder.run(&command.split_whitespace().collect::<Vec<_>>()).exits(1);
}

#[test]
fn fuzz_says_why_a_users_rule_never_ran() {
    let rules = "(rule elsewhere :on dma (arith.xori ?x ?x) => 0)
        (rule loose :needs nsz (arith.addf ?x 0.0) => ?x)
        (rule unmet (arith.addi ?x ?y) => ?x :when (in-range ?y 5 4))
        (rule circular (as ?both (arith.ori ?x ?y)) => (arith.andi ?both ?both))
        (rule fine (arith.subi ?x ?x) => 0)";
    let args = ["fuzz", "-t", "sunrise", "--no-default-rules", "--rules=r.rules", "--cases=60"];
    let run = (Folder::new().with("r.rules", rules).run(&args).exits(0))
        .says("rule `elsewhere` never ran: it is `:on dma`")
        .says("rule `loose` never ran: it needs `--fast-math=nsz`")
        .says("rule `unmet` never ran: in no case did it match")
        .says("rule `circular` ran, but no output");
    assert!(!run.stderr.contains("`fine`"), "{}", run.stderr);
}

#[test]
fn fuzz_shrinks_the_wrong_result_of_another_optimizer() {
    let folder = Folder::new();
    let fuzz = |command: &str| folder.run(&["fuzz", "-t", "ascend", "--cases=40", "-o", "out", "--command", command]);
    fuzz("cat").exits(0).prints("no failure in 40 cases; 0 changed").prints(" 0 refused");
    let run = fuzz("sed s/arith.xori/arith.ori/\\;s/arith.muli/arith.addi/")
        .exits(1)
        .prints("the output gives other results");
    let again = run.stdout.split_once("see it with:   tilesat ").unwrap().1.split_whitespace().collect::<Vec<_>>();
    folder.run(&again).exits(1);
    assert!(folder.read(again[1]).lines().count() < 30, "{}", folder.read(again[1]));
}

#[test]
fn fuzz_gives_another_optimizer_only_ops_that_the_target_has_and_counts_its_refusals() {
    let fuzz = |command: &str| tilesat(&["fuzz", "-t", "ascend", "--cases=60", "--command", command]);
    let refusing = |pattern: &str| format!("awk '/{pattern}/ {{ print \"error: no\" > \"/dev/stderr\"; exit 3 }} 1'");
    fuzz(&refusing("ttg|tle\\.|dsa\\.|unsplat")).exits(0).prints(" 0 refused");
    fuzz(&refusing("scf.for")).exits(0).says("the first refusal was of case").says("error: no (exit status: 3)");
    fuzz("no-such-optimizer").exits(2).says("the command gave no output that could be compared");
    fuzz("echo nonsense").exits(2).says("the command gave no output that could be compared");
}

#[test]
fn a_race_is_not_new_if_an_unspecified_mask_of_the_original_may_have_it() {
    let kernel = "tt.func public @k(%p: !tt.ptr<i32>) {
      %no = arith.constant false
      %zero = arith.constant 0 : i32
      %open = tt.load %p, %no : !tt.ptr<i32>
      %mask = arith.cmpi eq, %open, %zero : i32
      %x = tt.load %p, %mask cacheModifier = cv : !tt.ptr<i32>
      %ps = tt.splat %p : !tt.ptr<i32> -> tensor<2x!tt.ptr<i32>>
      %ones = arith.constant dense<1> : tensor<2xi32>
      tt.store %ps, %ones : tensor<2x!tt.ptr<i32>>
      tt.return
    }";
    let pair = |a: &str| Folder::new().with("a.ttir", a).with("b.ttir", kernel.replace("%p, %mask", "%p"));
    pair(kernel).run(&VERIFY).exits(0);
    pair(&kernel.replace("cmpi eq", "cmpi ne")).run(&VERIFY).exits(1).says("unordered accesses");
}
