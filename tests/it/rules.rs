//! Writing rules: errors in rule files, `rules check`, and a user's rules at work.

use std::collections::BTreeMap;

use crate::common::{Folder, Solver, repository, snapshot, tilesat};
use crate::opt::{PLAIN, WASTEFUL};

/// What `rules check` says of each rule of a file in `tests/rules/`.
fn verdicts(file: &str, solver: Solver, code: i32) -> BTreeMap<String, String> {
    let path = repository(&format!("tests/rules/{file}"));
    let run = Folder::new().run_with(solver, &["rules", "check", &path]).exits(code);
    let verdict = |line: &str| {
        let mut words = line.split_whitespace().map(str::to_owned);
        words.next().zip(words.next())
    };
    let verdicts: BTreeMap<_, _> =
        run.stdout.lines().filter(|line| !line.starts_with(' ')).filter_map(verdict).collect();
    assert_eq!(verdicts.len(), std::fs::read_to_string(path).unwrap().matches("\n(rule ").count());
    verdicts
}

fn check_the_three_files(solver: Solver) {
    let right = verdicts("right.rules", solver, 0).into_iter().filter(|(_, verdict)| verdict != solver.best_verdict());
    let is_missed = |name: &str| solver == Solver::Absent && name.starts_with("rare-");
    let wrong = verdicts("wrong.rules", solver, 1).into_iter();
    let wrong = wrong.filter(|(name, verdict)| verdict != if is_missed(name) { "tested" } else { "refuted" });
    let open = verdicts("open.rules", solver, 0).into_iter().filter(|(name, verdict)| !name.starts_with(verdict));
    assert_eq!(right.chain(wrong).chain(open).collect::<Vec<_>>(), []);
}

#[test]
fn right_rules_are_tested_and_wrong_ones_refuted_without_a_solver() {
    check_the_three_files(Solver::Absent);
}

#[test]
#[ignore = "needs z3"]
fn right_rules_are_proved_and_wrong_ones_refuted_with_z3() {
    check_the_three_files(Solver::Z3);
}

#[test]
fn a_verdict_short_of_a_proof_says_why() {
    let rules = "(rule right (arith.addi ?x 0) => ?x)
        (rule untyped (arith.addi ?x ?y) => (arith.trunci (arith.addi (arith.extsi ?x) (arith.extsi ?y))))
        (rule too-wide (arith.addi ?x ?y) => ?x :when (> (bits ?x) 64))
        (rule no-such-axis (tt.get_program_id :axis 3) => 0)";
    (Folder::new().with("r.rules", rules).run_with(Solver::Absent, &["rules", "check", "r.rules"]).exits(0))
        .prints("right         tested   there is no `z3` on the PATH")
        .prints("untyped       unchecked  it never applies: its result never has a type that fits")
        .prints("too-wide      unchecked  it never applies: no instance was found for which its clauses hold")
        .prints("no-such-axis  unchecked  it never applies: no well-typed instance of its pattern");
}

#[test]
fn all_of_a_files_errors_are_given_at_once() {
    let folder = Folder::new().with("errors.rules", include_str!("../rules/errors.rules"));
    let errors = folder.run(&["rules", "check", "errors.rules"]).exits(2).says("2 | (rule unknown-op ").stderr;
    let headlines: Vec<&str> = errors.lines().filter(|line| line.starts_with("errors.rules:")).collect();
    snapshot("tests/rules/errors.expected", &(headlines.join("\n") + "\n"));
}

#[test]
fn a_file_reads_the_same_however_an_editor_saved_it() {
    let text = "; Sums.\n(rule sum\n  (arith.addi ?x 0) => ?x)\n";
    let saved = |text: &str| {
        [text.replace('\n', "\r\n"), format!("\u{feff}{text}"), text.replace("  ", "\t\t"), text.trim_end().into()]
    };
    let list = |text: String| Folder::new().with("r.rules", text).run(&["rules", "list", "r.rules"]);
    for text in saved(text) {
        assert_eq!(list(text).exits(0).stdout, "sum  r.rules:2  Sums.\n");
    }
    for text in saved(&text.replace("addi", "add")) {
        list(text).exits(2).says("r.rules:3:4: error: unknown op `arith.add`");
    }
}

#[test]
fn limits_are_named() {
    let nested = |depth| format!("(rule deep {}?x{} => ?x)", "(arith.negf ".repeat(depth), ")".repeat(depth));
    let check =
        |text: String| Folder::new().with("r.rules", text).run_with(Solver::Absent, &["rules", "check", "r.rules"]);
    check(nested(254)).exits(0).prints("tested");
    check(nested(255)).exits(1).prints("refuted");
    check(nested(100_000)).exits(2).says("deeper than the limit of 256 levels");
    check("(rule\n".repeat(100_000)).exits(2).says("99900 more errors are not shown");
}

#[test]
fn a_users_rule_and_target_change_a_kernel_until_the_rule_is_disabled() {
    let target =
        tilesat(&["targets", "show", "sunrise", "--toml"]).stdout.replace("features = [", "features = [\"mine\", ");
    let rules = "(rule undo :on mine (arith.xori (arith.xori ?x ?y) ?y) => ?x)
        (rule elsewhere :on !mine (arith.xori ?x ?y) => 0)";
    let folder = Folder::new().with("k.ttir", WASTEFUL).with("mine.toml", target).with("mine.rules", rules);
    let args = ["opt", "k.ttir", "-t", "mine.toml", "--no-default-rules", "--rules", "mine.rules", "--explain"];
    folder.run(&args).exits(0).prints("tt.store %p, %x").says("line 3: `arith.xori` by undo: saves 8 modelled cycles");
    assert_eq!(folder.run(&[&args[..], &["--disable", "undo"]].concat()).exits(0).says("no changes").stdout, WASTEFUL);
    folder.run(&[&args[..], &["--disable", "udno"]].concat()).exits(2).says("did you mean `undo`?");
}

#[test]
fn a_users_rule_replaces_a_built_in_one_of_its_name_but_not_another_of_the_users() {
    let rule = "(rule xor-cancels (arith.xori (arith.xori ?x:i8 ?y) ?y) => ?x)";
    let folder = Folder::new().with("k.ttir", WASTEFUL).with("a.rules", rule).with("b.rules", rule);
    let args = ["opt", "k.ttir", "-t", "sunrise", "--rules", "a.rules", "--rules", "b.rules"];
    folder.run(&args[..4]).exits(0).prints("tt.store %p, %x");
    assert_eq!(folder.run(&args[..6]).exits(0).stdout, WASTEFUL);
    folder
        .run(&args)
        .exits(2)
        .says("b.rules:1:1: error: duplicate rule name `xor-cancels`: it is also defined at a.rules");
}

/// A store of the sum of so many parameters and one more.
fn long_sum(count: usize) -> String {
    let params: String = (0..count).map(|at| format!(", %x{at}: i32")).collect();
    let sums: String = (0..count).map(|at| format!("  %s{} = arith.addi %s{at}, %x{at} : i32\n", at + 1)).collect();
    format!(
        "tt.func @sum(%p: !tt.ptr<i32>, %s0: i32{params}) {{\n{sums}  tt.store %p, %s{count} : !tt.ptr<i32>\n  tt.return\n}}\n"
    )
}

#[test]
fn a_rule_that_grows_without_end_is_stopped_and_named() {
    let cases = [
        ("(arith.addi ?x ?y) => (arith.addi (arith.addi ?x 1) (arith.subi ?y 1))", long_sum(1)),
        ("(arith.addi (arith.addi ?a ?b) ?c) => (arith.addi ?a (arith.addi ?b ?c))", long_sum(24)),
    ];
    for ((rule, kernel), others) in cases.iter().flat_map(|case| [(case, "--no-default-rules"), (case, "--quiet")]) {
        let folder = Folder::new().with("k.ttir", kernel).with("r.rules", format!("(rule grow {rule})"));
        let args =
            ["opt", "k.ttir", "-t", "sunrise", "--rules=r.rules", others, "--verify", "--explain", "--report=r.json"];
        folder.run(&args).exits(0).says("stopped at its budget");
        let report = &folder.json("r.json")["kernels"][0];
        assert_eq!((&report["stop"], &report["verified"]), (&"budget".into(), &"passed".into()), "{rule}");
        assert!(report["stopped_rules"].as_array().unwrap().contains(&"grow".into()), "{report}");
    }
}

/// These add few nodes or none, so only the count of their steps can stop them.
#[test]
fn a_rule_whose_clauses_take_exponential_time_is_stopped_and_named() {
    let chain = |clause: &dyn Fn(usize, usize) -> String| (0..60).map(|at| clause(at, at + 1)).collect::<String>();
    let cases = [
        chain(&|old, new| format!(" :let ?l{new} [?l{old} ?l{old}]")) + " :when (= ?l60 ?l60)",
        chain(&|old, new| format!(" :let [?e{old}...] ?l{old} ?l{new} [?e{old}... ?e{old}...]")),
        chain(&|old, new| format!(" :let ?l{new} (repeat ?l{old} 64)")) + " :when (= ?l60 ?l60)",
        chain(&|old, _| format!(" :for ?e{old} ?l0")) + " :when (= 0 1)",
    ];
    for clauses in cases {
        let rule = format!("(rule slow (arith.addi ?x ?y) => (arith.addi ?y ?x) :let ?l0 [1 1]{clauses})");
        let folder = Folder::new().with("k.ttir", long_sum(1)).with("r.rules", rule);
        folder
            .run(&["opt", "k.ttir", "-t", "tx81", "--rules=r.rules"])
            .exits(0)
            .says("`slow` was stopped at its budget");
        assert!(folder.run(&["rules", "check", "r.rules"]).stdout.contains("stopped at its budget"), "{clauses}");
    }
}

/// An e-graph holds `x + 0`, `x + 0 + 0` and so on in one node.
#[test]
fn a_rule_that_only_goes_round_in_a_circle_needs_no_budget() {
    let folder = Folder::new().with("k.ttir", PLAIN).with("r.rules", "(rule grow ?x => (arith.addi ?x 0))");
    let run = folder.run(&["opt", "k.ttir", "-t", "sunrise", "--rules=r.rules", "--explain", "--report=r.json"]);
    assert_eq!(run.exits(0).says("\n  grow ").stdout, PLAIN);
    assert_eq!(folder.json("r.json")["kernels"][0]["stop"], "saturated");
}

/// The rules that the result used, of `rules` alone.
fn rules_used(kernel: &str, rules: &str) -> Vec<String> {
    let folder = Folder::new().with("k.mlir", kernel).with("r.rules", rules);
    folder.run(&["opt", "k.mlir", "-t", "ascend", "--no-default-rules", "--rules=r.rules", "--report=r.json"]).exits(0);
    folder.json("r.json")["kernels"][0]["rules"].as_object().unwrap().keys().cloned().collect()
}

#[test]
fn every_rule_on_the_way_to_the_result_is_named_and_no_other() {
    let chain = "(rule a-regroup (arith.xori (arith.xori ?x ?y) ?y) => (arith.xori ?x (arith.subi ?y ?y)))
        (rule b-cancel (arith.subi ?x ?x) => (arith.andi ?x 0))
        (rule c-drop (arith.xori ?x (arith.andi _ 0)) => ?x)
        (rule dead-end (arith.xori ?x ?y) => (arith.subi (arith.ori ?x ?y) (arith.andi ?x ?y)))";
    assert_eq!(rules_used(WASTEFUL, chain), ["a-regroup", "b-cancel", "c-drop"]);

    // The splat's scalar is available before the index is, so its class forwards and does not merge.
    let gather = "func.func @f(%x: i32, %t: tensor<8xi32>) -> i32 {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %splat = tt.splat %x : i32 -> tensor<8xi32>
          %product = arith.muli %splat, %t : tensor<8xi32>
          %last = scf.for %i = %c0 to %c1 step %c1 iter_args(%before = %x) -> (i32) {
            %element = tensor.extract %product[%i] : tensor<8xi32>
            scf.yield %element : i32
          }
          return %last : i32
        }";
    let bubble = "(rule product (tensor.extract (arith.muli ?a ?b) ?i) => (arith.muli (tensor.extract ?a ?i) (tensor.extract ?b ?i)))
        (rule splat (tensor.extract (tt.splat ?x) _) => ?x)";
    assert_eq!(rules_used(gather, bubble), ["product", "splat"]);
}

#[test]
fn the_explanation_gives_the_source_line_and_why_a_cheaper_form_was_refused() {
    let kernel = r#"tt.func @k(%p: tensor<128x!tt.ptr<f32>>, %x: tensor<128xf32>) {
          %one = arith.constant dense<1.0> : tensor<128xf32>
          %minus = arith.constant dense<-1.0> : tensor<128xf32>
          %negated = arith.divf %x, %minus : tensor<128xf32> loc("k.py":7:12)
          %scaled = arith.mulf %negated, %one : tensor<128xf32> loc("k.py":8:12)
          tt.store %p, %scaled : tensor<128x!tt.ptr<f32>>
          tt.return
        }"#;
    let rules = "(rule negate (arith.divf ?x -1.0) => (arith.negf ?x)) (rule unit (arith.mulf ?x 1.0) => ?x)";
    let folder = Folder::new().with("k.ttir", kernel).with("r.rules", rules);
    (folder.run(&["opt", "k.ttir", "-t", "sunrise", "--no-default-rules", "--rules=r.rules", "--explain"]).exits(0))
        .prints("arith.divf")
        .says("line 5 (k.py:8:12): `arith.mulf` by unit: saves 4 modelled cycles")
        .says("line 4 (k.py:7:12): `arith.divf`: a cheaper form by negate was refused for its `arith.negf`");
}
