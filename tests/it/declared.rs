//! Ops that a rule file declares: in rules, on targets, and in each of the checks.

use crate::common::{Folder, Solver, tilesat};

const SILU: &str = "; The sigmoid linear unit.
(op mk.silu (?x:float) (arith.divf ?x (arith.addf 1.0 (math.exp (arith.subf 0.0 ?x)))))
(rule use-silu (arith.divf ?x (arith.addf 1.0 (math.exp (arith.subf 0.0 ?x)))) => (mk.silu ?x))
";

/// A kernel that loads `%x`, and stores the `%y` that `body` makes of it.
fn kernel(elem: &str, body: &str) -> String {
    let text = format!(
        "tt.func @k(%in: !tt.ptr<E>, %out: !tt.ptr<E>) {{
  %lanes = tt.make_range {{start = 0 : i32, end = 256 : i32}} : tensor<256xi32>
  %ins = tt.splat %in : !tt.ptr<E> -> tensor<256x!tt.ptr<E>>
  %from = tt.addptr %ins, %lanes : tensor<256x!tt.ptr<E>>, tensor<256xi32>
  %x = tt.load %from : tensor<256x!tt.ptr<E>>
  {body}
  %outs = tt.splat %out : !tt.ptr<E> -> tensor<256x!tt.ptr<E>>
  %to = tt.addptr %outs, %lanes : tensor<256x!tt.ptr<E>>, tensor<256xi32>
  tt.store %to, %y : tensor<256x!tt.ptr<E>>
  tt.return
}}
"
    );
    text.replace("TY", "tensor<256xE>").replace('E', elem)
}

const SPELLED_OUT: &str = "%zero = arith.constant dense<0.0> : TY
  %one = arith.constant dense<1.0> : TY
  %negated = arith.subf %zero, %x : TY
  %power = math.exp %negated : TY
  %sum = arith.addf %power, %one : TY
  %y = arith.divf %x, %sum : TY";
const CALLED: &str = r#"%y = "mk.silu"(%x) : (TY) -> TY"#;

fn folder() -> Folder {
    let tx81 = tilesat(&["targets", "show", "tx81", "--toml"]).stdout;
    Folder::new()
        .with("silu.rules", SILU)
        .with("long.ttir", kernel("f32", SPELLED_OUT))
        .with("short.ttir", kernel("f32", CALLED))
        .with("dsp.toml", tx81.replace("\n[commands]\n", "\n[commands]\n\"mk.silu\" = { f32 = \"vsilu\" }\n"))
}

#[test]
fn a_declared_op_is_used_only_where_the_target_gives_it_a_command_or_a_price() {
    let folder = folder().with("half.ttir", kernel("f16", SPELLED_OUT));
    let uses_it = |args: &[&str]| {
        let run = folder.run(&[&["opt", "--rules=silu.rules", "--verify", "--report=r.json"], args].concat()).exits(0);
        assert_eq!(folder.json("r.json")["kernels"][0]["verified"], "passed", "{args:?}");
        run.stdout.contains(r#""mk.silu"(%x) : (tensor<256xf"#)
    };
    assert!(uses_it(&["long.ttir", "-t", "dsp.toml"]));
    assert!(!uses_it(&["half.ttir", "-t", "dsp.toml"]));
    assert!(!uses_it(&["long.ttir", "-t", "dsp.toml", "--disable=use-silu"]));
    for target in ["tx81", "ascend", "sunrise"] {
        assert!(!uses_it(&["long.ttir", "-t", target]), "{target}");
    }
    for target in ["ascend", "sunrise"] {
        assert!(uses_it(&["long.ttir", "-t", target, "--set=ops.mk.silu=1"]), "{target}");
        assert!(!uses_it(&["long.ttir", "-t", target, "--set=ops.mk.silu=10000"]), "{target}");
    }
}

#[test]
fn a_target_prices_its_op_without_the_rule_file() {
    folder().run(&["cost", "short.ttir", "-t", "dsp.toml", "--listing"]).exits(0).prints("tx.vsilu");
}

#[test]
fn rules_see_a_declared_op_of_the_input() {
    let lower = "(rule lower (mk.silu ?x) => (arith.divf ?x (arith.addf 1.0 (math.exp (arith.subf 0.0 ?x)))))";
    let args = ["opt", "short.ttir", "-t", "sunrise", "--rules=silu.rules", "--rules=lower.rules", "--verify"];
    let output = folder().with("lower.rules", lower).run(&args).exits(0).prints("math.exp").stdout;
    assert!(!output.contains("mk.silu"), "{output}");

    let first = r#"func.func @f(%x: tensor<64xf32>, %i: index) -> f32 {
      %y = "mk.silu"(%x) : (tensor<64xf32>) -> tensor<64xf32>
      %element = tensor.extract %y[%i] : tensor<64xf32>
      return %element : f32
    }"#;
    let args = ["opt", "first.mlir", "-t", "ascend", "--set=ops.mk.silu=1", "--rules=silu.rules"];
    folder().with("first.mlir", first).run(&args).exits(0).prints(": (f32) -> f32");
}

#[test]
fn verify_and_run_know_a_declared_op_by_its_rule_file() {
    let launch = r#"{"kernel": "k", "grid": [1, 1, 1],
      "args": [{"type": "ptr", "buffer": "a", "offset": 0}, {"type": "ptr", "buffer": "b", "offset": 0}],
      "buffers": {"a": {"dtype": "f32", "bytes": 1024, "fill": {"kind": "normal"}},
                  "b": {"dtype": "f32", "bytes": 1024, "fill": {"kind": "zeros"}}}}"#;
    let folder = folder().with("other.rules", "(op mk.silu (?x) (math.exp ?x))").with("k.launch.json", launch);
    folder.run(&["verify", "long.ttir", "short.ttir"]).exits(2).says("give that with `--rules`");
    folder.run(&["verify", "long.ttir", "short.ttir", "--rules=silu.rules"]).exits(0);
    folder.run(&["verify", "long.ttir", "short.ttir", "--rules=other.rules"]).exits(1);
    let [long, short] = ["long.ttir", "short.ttir"].map(|kernel| {
        folder.run(&["run", kernel, "--launch=k.launch.json", "--rules=silu.rules", "-o", "out"]).exits(0);
        std::fs::read(folder.path("out")).unwrap()
    });
    assert_eq!(long, short);
}

const INTEGERS: &str = "(op mk.mac (?a:int ?b ?sum) (arith.addi ?sum (arith.muli ?a ?b)))
(op mk.square_add (?x ?sum) (mk.mac ?x ?x ?sum))
(op mk.widen_add (?a:i8 ?b:i32) (arith.addi (arith.extsi ?a :to i32) ?b))
(op mk.shift_or (?x ?by ?low) (arith.ori (arith.shli ?x ?by) ?low))
(rule right-mac (arith.addi (arith.muli ?a ?b) ?c) => (mk.mac ?b ?a ?c))
(rule right-nested (mk.mac ?x ?x ?c) => (mk.square_add ?x ?c))
(rule right-number (arith.addi (arith.extsi ?a:i8 :to i32) 5) => (mk.widen_add ?a 5))
(rule wrong-order (arith.addi (arith.muli ?a ?b) ?c) => (mk.mac ?c ?a ?b))
(rule wrong-sign (arith.addi (arith.extui ?a:i8 :to i32) ?b) => (mk.widen_add ?a ?b))
(rule wrong-poison (arith.andi ?x (arith.ori ?x ?by)) => (mk.shift_or 0 ?by ?x))
";

fn check_integer_rules(solver: Solver) {
    let run = Folder::new().with("r.rules", INTEGERS).run_with(solver, &["rules", "check", "r.rules"]).exits(1);
    for line in run.stdout.lines().filter(|line| !line.starts_with(' ')) {
        let wanted = if line.starts_with("right") { solver.best_verdict() } else { "refuted" };
        assert_eq!(line.split_whitespace().nth(1), Some(wanted), "{line}");
    }
    run.says(&format!("3 {}, 3 refuted", solver.best_verdict()));
}

#[test]
fn rules_on_declared_ops_are_checked_by_what_those_equal() {
    check_integer_rules(Solver::Absent);
}

#[test]
#[ignore = "needs z3"]
fn rules_on_declared_ops_are_proved_with_z3() {
    check_integer_rules(Solver::Z3);
}

#[test]
fn fuzz_runs_declared_ops() {
    let wrong = SILU.replace("=> (mk.silu ?x)", "=> (mk.silu (arith.addf ?x ?x))");
    let folder = folder().with("wrong.rules", wrong);
    let args = ["fuzz", "-t", "ascend", "--set=ops.mk.silu=1", "--no-default-rules", "--cases=60"];
    let run = folder.run(&[&args[..], &["--rules=silu.rules"]].concat()).exits(0);
    let counts: Vec<&str> =
        run.stdout.lines().find(|line| line.starts_with("use-silu")).unwrap().split_whitespace().collect();
    assert_ne!(counts[2], "0", "{}", run.stdout);
    folder.run(&[&args[..], &["--rules=wrong.rules"]].concat()).exits(1).prints("needs rules:   use-silu");
}

#[test]
fn a_wrong_declaration_is_refused_with_its_cause() {
    let cases = [
        ("(op silu (?x) ?x)", "1:5: error: expected a name such as `mk.silu`"),
        ("(op arith.silu (?x) ?x)", "in a dialect of which tilesat knows no op"),
        ("(op mk.a (?x) ?x) (op mk.a (?x) ?x)", "the op `mk.a` is declared twice"),
        ("(op mk.a () 1)", "takes 1 to 4 operands"),
        ("(op mk.a (?x ?x) ?x)", "not named yet"),
        ("(op mk.a (?x:tensor) ?x)", "works lane by lane"),
        ("(op mk.a (?x) (mk.a ?x))", "declare it first"),
        ("(op mk.a (?x:int) (math.exp ?x))", "`math.exp` does not take an integer"),
        ("(op mk.a (?x ?y) (arith.divsi ?x ?y))", "divide integers only by constants"),
        ("(op mk.a (?x) (tt.reduce ?x :axis 0 :with arith.addf))", "must be made of elementwise ops"),
        ("(op mk.a (?x) ?x) (rule r ?x => (mk.a ?x ?x))", "`mk.a` takes 1 operand, not 2"),
    ];
    for (text, cause) in cases {
        Folder::new().with("r.rules", text).run(&["rules", "list", "r.rules"]).exits(2).says(cause);
    }
    folder().run(&["rules", "list", "silu.rules"]).exits(0).prints("[declared op] The sigmoid linear unit.");
}
