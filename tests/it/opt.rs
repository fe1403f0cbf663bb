//! `tilesat opt`, and what all commands have in common.

use std::process::Stdio;

use crate::common::{Folder, Run, repository, tilesat};

/// Nothing makes this cheaper.
pub const PLAIN: &str = "\
tt.func @plain(%p: !tt.ptr<i32>, %x: i32) {
  tt.store %p, %x : !tt.ptr<i32>
  tt.return
}
";

/// [`RULE`] makes this cheaper.
pub const WASTEFUL: &str = "\
tt.func @wasteful(%p: !tt.ptr<i32>, %x: i32, %y: i32) {
  %once = arith.xori %x, %y : i32
  %twice = arith.xori %once, %y : i32
  tt.store %p, %twice : !tt.ptr<i32>
  tt.return
}
";

/// Saved with a byte-order mark and a bare carriage return, neither of which may hide the rule.
const RULE: &str = "\u{feff}; The same xor twice.\r(rule undo (arith.xori (arith.xori ?x ?y) ?y) => ?x)";

/// Runs a command for Sunrise with [`RULE`] alone, so that these tests do not change with the built-in rules.
pub fn optimize(folder: &Folder, args: &[&str]) -> Run {
    std::fs::write(folder.path("undo.rules"), RULE).unwrap();
    folder.run(&[args, &["--target", "sunrise", "--no-default-rules", "--rules", "undo.rules"]].concat())
}

#[test]
fn the_result_goes_to_standard_output_and_the_cost_to_standard_error() {
    let folder = Folder::new().with("k.ttir", WASTEFUL);
    let run = optimize(&folder, &["opt", "k.ttir"]).exits(0).prints("tt.store %p, %x").says("k.ttir: modelled cost");
    assert!(!run.stdout.contains("xori") && !run.stderr.contains('\x1b'), "{run:?}");
    assert_eq!(optimize(&folder, &["opt", "k.ttir", "--quiet"]).stderr, "");
}

#[test]
fn standard_input_is_the_default() {
    let run = Folder::new().pipe(&["opt", "--target", "tx81"], PLAIN).exits(0).says("(unchanged)");
    assert_eq!(run.stdout, PLAIN);
}

#[test]
fn an_input_with_nothing_to_optimize_gets_a_warning() {
    Folder::new().pipe(&["opt", "--target", "tx81"], "").exits(0).says("warning: the input holds no function");
}

#[test]
fn the_explanation_the_graph_and_the_report_name_the_change() {
    let folder = Folder::new().with("k.ttir", WASTEFUL);
    optimize(&folder, &["opt", "k.ttir", "-o", "out.ttir", "--explain", "--dot", "g.dot", "--report", "r.json"])
        .exits(0)
        .says("undo");
    assert!(!folder.read("out.ttir").contains("xori"));
    assert!(folder.read("g.dot").starts_with("digraph \"wasteful\""));
    let kernel = &folder.json("r.json")["kernels"][0];
    assert_eq!((&kernel["path"], &kernel["rules"]["undo"]), (&"out.ttir".into(), &1.into()));
}

#[test]
fn parts_of_a_split_file_are_optimized_apart() {
    let folder = Folder::new().with("k.mlir", format!("{WASTEFUL}// -----\n{WASTEFUL}"));
    let run = optimize(&folder, &["opt", "k.mlir", "--split-input-file", "--report", "r.json"]).exits(0);
    assert_eq!(run.stdout.matches("tt.store %p, %x").count(), 2);
    assert_eq!(folder.json("r.json")["kernels"][0]["rules"]["undo"], 2);
}

#[test]
fn verifying_keeps_the_input_when_a_rule_is_wrong() {
    let wrong = "(rule careless (arith.xori ?x ?y) => 0)";
    let folder = Folder::new().with("k.ttir", WASTEFUL).with("wrong.rules", wrong);
    optimize(&folder, &["opt", "k.ttir", "--verify"]).exits(0).says(", verified)");
    let args =
        ["opt", "k.ttir", "-t", "sunrise", "--no-default-rules", "--rules=wrong.rules", "--verify", "--report=r.json"];
    assert_eq!(folder.run(&args).exits(1).says("the result used careless").stdout, WASTEFUL);
    let kernel = &folder.json("r.json")["kernels"][0];
    assert_eq!((&kernel["status"], &kernel["verified"]), (&"failed".into(), &"failed".into()));
    assert_eq!(kernel["cost_after"], kernel["cost_before"]);
}

#[test]
fn verifying_uses_the_launch_beside_the_input() {
    let launch = r#"{"kernel": "plain", "grid": [1], "buffers": {"b0": {"dtype": "i32", "bytes": 4, "fill": {"kind": "zeros"}}},
        "args": [{"type": "ptr", "buffer": "b0", "offset": 4}, {"type": "i32", "value": 7}]}"#;
    let folder = Folder::new().with("k.ttir", PLAIN).with("k.launch.json", launch);
    optimize(&folder, &["opt", "k.ttir", "--verify", "--report=r.json"])
        .exits(0)
        .says("k.ttir:2:3: warning: cannot verify");
    assert_eq!(folder.json("r.json")["kernels"][0]["verified"], "skipped");
}

#[test]
fn an_op_that_the_target_lacks_is_a_warning_at_its_line() {
    let folder = Folder::new();
    optimize(&folder, &["opt", &repository("examples/gather.mlir")])
        .exits(0)
        .says("warning: `tensor.extract`")
        .says("| ")
        .says("not legal");
}

#[test]
fn bad_usage_and_bad_input_exit_with_2() {
    let folder = Folder::new().with("k.ttir", PLAIN).with("cut.ttir", &PLAIN[..60]);
    optimize(&folder, &["opt", "absent.ttir"]).exits(2).says("absent.ttir: error: cannot read");
    optimize(&folder, &["opt", "cut.ttir"]).exits(2).says("cut.ttir:2:");
    optimize(&folder, &["opt", "k.ttir", "--report", "r.txt"]).exits(2).says("`.json`, `.md` or `.html`");
    optimize(&folder, &["opt", "k.ttir", "-o", "absent/k.ttir"]).exits(2).says("absent/k.ttir: error: cannot write");
    folder.run(&["opt", "k.ttir", "--target", "tx18"]).exits(2).says("did you mean `tx81`");
}

#[cfg(unix)]
#[test]
fn a_stream_that_leads_to_a_file_is_not_replaced() {
    let folder = Folder::new().with("k.ttir", PLAIN).with("log", "earlier\n");
    let log = std::fs::File::options().append(true).open(folder.path("log")).unwrap();
    Run::of(folder.command(&["print", "k.ttir", "-o", "/dev/stdout"]).stdout(log)).exits(0);
    assert_eq!(folder.read("log"), format!("earlier\n{PLAIN}"));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::new().with("k.ttir", PLAIN);
    for args in [&["opt", "k.ttir", "--target", "tx81", "--quiet"][..], &["completions", "bash"], &["--help"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(Run::of(folder.command(args).stdout(Stdio::from(writer))).exits(0).stderr, "");
    }
}

#[test]
fn every_command_has_examples_in_its_help_and_is_completed() {
    let help = tilesat(&["--help"]).exits(0).prints("Examples:").stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands: Vec<_> =
        listed.map_while(|line| line.split_whitespace().next()).filter(|&name| name != "help").collect();
    assert!(commands.contains(&"batch"), "{help}");
    let completions = tilesat(&["completions", "fish"]).exits(0).stdout;
    for command in commands {
        let help = tilesat(&[command, "--help"]).exits(0).stdout;
        assert!(help.contains(&format!("  tilesat {command}")) || help.contains("Commands:"), "{help}");
        assert!(completions.contains(&format!("-a \"{command}\"")), "{command}");
    }
}

#[test]
fn a_part_of_a_tensor_of_unknown_elements_is_priced() {
    let kernel = "tt.func @k(%x: tensor<8x8x!acme.word>, %i: i32) -> (tensor<4x4xf32>, tensor<4x4xf32>) {
      %slice = tensor.extract_slice %x[0, 4] [4, 4] [1, 1] : tensor<8x8x!acme.word> to tensor<4x4xf32>
      %tile = tle.extract_tile %x[%i] {tile_shape = array<i64: 4, 4>} : tensor<8x8x!acme.word>, i32 -> tensor<4x4xf32>
      %turned = tt.trans %x {order = array<i32: 1, 0>} : tensor<8x8x!acme.word> -> tensor<4x4xf32>
      %sum = arith.addf %tile, %turned : tensor<4x4xf32>
      tt.return %slice, %sum : tensor<4x4xf32>, tensor<4x4xf32>
    }";
    for target in ["tx81", "sunrise", "ascend"] {
        Folder::new().pipe(&["opt", "--target", target], kernel).exits(0).prints("tensor.extract_slice");
    }
}

#[test]
fn no_file_that_is_written_may_be_another_file_of_the_run() {
    let folder = Folder::new().with("k.json", WASTEFUL).with("k.ttir", WASTEFUL).with("k.launch.json", "{}");
    let refusals: [(&[&str], &str); 8] = [
        (&["opt", "k.ttir", "--dot", "k.ttir"], "the e-graph would overwrite an input"),
        (&["opt", "k.ttir", "--dot", "undo.rules"], "would overwrite a rule or target file"),
        (&["opt", "k.ttir", "-o", "undo.rules"], "would overwrite a rule or target file"),
        (&["opt", "k.ttir", "-o", "o.json", "--report", "new/../o.json"], "a report would overwrite the output"),
        (&["opt", "k.ttir", "--dot", "g.md", "--report", "./g.md"], "a report would overwrite the e-graph"),
        (&["opt", "k.ttir", "--report", "k.launch.json"], "would overwrite an input's launch"),
        (&["batch", "k.json", "--report", "k.json"], "a report would overwrite an input"),
        (&["batch", "k.json", "-o", "out", "--report", "out/k.json"], "a report would overwrite a result"),
    ];
    for (args, refusal) in refusals {
        optimize(&folder, args).exits(2).says(refusal);
    }
    assert_eq!([folder.read("k.ttir"), folder.read("k.json")], [WASTEFUL; 2]);
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 4, "nothing was written");
    optimize(&folder, &["opt", "k.ttir", "-o", "k.ttir"]).exits(0);
    assert!(!folder.read("k.ttir").contains("xori"));
}

#[test]
fn a_misspelt_feature_gets_a_warning_with_the_nearest_name() {
    let rule = |feature: &str| format!("(rule mine :on {feature} (arith.xori ?x ?x) => 0)");
    let target = tilesat::Target::builtin_text("sm90").unwrap().replace("[\"simt\"", "[\"smit\", \"my-own\"");
    let folder = Folder::new().with("k.ttir", PLAIN).with("t.toml", target).with("own.rules", rule("my-own"));
    let folder = folder.with("slip.rules", rule("!float-vector")).with("own_slip.rules", rule("my-onw"));
    let opt = |args: &[&str]| folder.run(&[&["opt", "k.ttir", "--quiet", "--target"], args].concat()).exits(0);
    opt(&["tx81", "--rules", "slip.rules"]).says("slip.rules:1:").says("did you mean `float-vectors`?");
    opt(&["t.toml"]).says("warning: no rule is `:on` the feature `smit`").says("did you mean `simt`?");
    opt(&["t.toml", "--rules", "own_slip.rules"]).says("did you mean `my-own`?");
    opt(&["tx81", "--set", "features=dam"]).says("did you mean `dma`?");
    folder.run(&["rules", "list", "slip.rules"]).exits(0).says("did you mean `float-vectors`?");
    folder.run(&["targets", "show", "t.toml"]).exits(0).says("did you mean `simt`?");
    assert_eq!(opt(&["tx81", "--rules", "own.rules"]).stderr, "");
    assert_eq!(opt(&["tx81", "--rules", &repository("rules")]).stderr, "");
}
