//! Every change is the work of a rule that has a name, and the files of the first release still serve.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::Value;

use crate::common::{Folder, repository, tilesat};

const TARGETS: [&str; 4] = ["sunrise", "sm90", "tx81", "ascend"];

/// The output and the report of one kernel.
fn optimize(folder: &Folder, kernel: &str, options: &[&str]) -> (String, Value) {
    let run = folder.run(&[&["opt", &repository(kernel), "--report=r.json"], options].concat()).exits(0);
    (run.stdout, folder.json("r.json")["kernels"][0].take())
}

fn credited(report: &Value) -> Vec<&str> {
    report["rules"].as_object().unwrap().keys().map(String::as_str).collect()
}

fn examples() -> Vec<String> {
    let names =
        fs::read_dir(repository("examples")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.ends_with("ir")).map(|name| format!("examples/{name}")).collect()
}

#[test]
fn nothing_is_promoted_by_a_rule_whose_guard_is_never_true() {
    let rule = "(rule promote-staging :on staging
        (tilesat.staged_read ?x :buffer ?buffer) => (ttg.local_load (ttg.local_alloc ?x :buffer ?buffer))
        :when (= (rank ?x) 99))";
    let (folder, kernel) = (Folder::new().with("never.rules", rule), "tests/rules/staged_through_view.ttgir");
    assert!(credited(&optimize(&folder, kernel, &["-t", "sunrise"]).1).contains(&"promote-staging"));
    let (text, report) = optimize(&folder, kernel, &["-t", "sunrise", "--rules=never.rules"]);
    assert!(text.contains("ttg.local_store") && !credited(&report).contains(&"promote-staging"), "{text}{report}");
}

#[test]
fn a_rule_that_does_nothing_is_credited_with_nothing() {
    let folder =
        Folder::new().with("idle.rules", "(rule does-nothing :on versioning (arith.negf (arith.negf ?x)) => ?x)");
    let options = ["-t", "sm90", "--rules=idle.rules", "--no-default-rules"];
    let (text, report) = optimize(&folder, "examples/upsample.ttir", &options);
    assert!(credited(&report).is_empty() && !text.contains("scf.if"), "{text}{report}");
    let (_, report) = optimize(&folder, "examples/upsample.ttir", &options[..3]);
    assert!(report["status"] == "improved" && !credited(&report).contains(&"does-nothing"), "{report}");
}

/// How often each op stands at each depth.
fn ops(text: &str) -> BTreeMap<(usize, &str), usize> {
    let mut counts = BTreeMap::new();
    for line in text.lines().filter(|line| line.starts_with(' ')) {
        let op = line.trim_start();
        let name = op.strip_prefix('%').and_then(|rest| rest.split_once(" = ")).map_or(op, |(_, op)| op);
        *counts.entry((line.len() - op.len(), name.split([' ', '(']).next().unwrap())).or_default() += 1;
    }
    counts
}

#[test]
fn without_rules_only_dead_code_and_duplicates_go() {
    let wasteful = "tt.func @k(%p: tensor<64x!tt.ptr<i32>>, %x: tensor<64xi32>, %n: i32) {
          %c0 = arith.constant 0 : i32
          %c1 = arith.constant 1 : i32
          %zero = arith.constant dense<0> : tensor<64xi32>
          %dead = arith.divsi %x, %x : tensor<64xi32>
          scf.for %i = %c0 to %n step %c1 : i32 {
            %square = arith.muli %x, %x : tensor<64xi32>
            %again = arith.muli %x, %x : tensor<64xi32>
            %sum = arith.addi %square, %zero : tensor<64xi32>
            %both = arith.xori %sum, %again : tensor<64xi32>
            tt.store %p, %both : tensor<64x!tt.ptr<i32>>
          }
          tt.return
        }";
    let folder = Folder::new().with("k.ttir", wasteful);
    let output = folder.run(&["opt", "k.ttir", "-t", "ascend", "--no-default-rules"]).exits(0).stdout;
    let arithmetic: Vec<_> = ops(&output).into_iter().filter(|((_, name), _)| name.ends_with('i')).collect();
    assert_eq!(arithmetic, [((4, "arith.addi"), 1), ((4, "arith.muli"), 1), ((4, "arith.xori"), 1)], "{output}");

    for (kernel, target) in examples().iter().flat_map(|kernel| TARGETS.map(|target| (kernel, target))) {
        let input = tilesat(&["print", &repository(kernel)]).exits(0).stdout;
        let (output, report) = optimize(&folder, kernel, &["-t", target, "--no-default-rules"]);
        assert!(credited(&report).is_empty(), "{kernel} on {target}: {report}");
        let (before, after) = (ops(&input), ops(&output));
        assert!(after.iter().all(|(op, count)| before.get(op) >= Some(count)), "{kernel} on {target}:\n{output}");
    }
}

#[test]
fn every_name_in_a_report_is_listed_and_can_be_disabled() {
    let (list, folder) = (tilesat(&["rules", "list"]).exits(0).stdout, Folder::new());
    let listed: BTreeSet<&str> = list.lines().filter_map(|line| line.split(' ').next()).collect();
    let mut seen = BTreeSet::new();
    let kernels = examples().into_iter().chain(["tests/files/threads/state_updated_in_loop.ttir".into()]);
    for (kernel, target) in kernels.flat_map(|kernel| TARGETS.map(|target| (kernel.clone(), target))) {
        let (_, report) = optimize(&folder, &kernel, &["-t", target]);
        for name in credited(&report).into_iter().filter(|&name| seen.insert(name.to_owned())) {
            assert!(listed.contains(name), "{name}");
            let (_, without) = optimize(&folder, &kernel, &["-t", target, "--disable", name]);
            assert!(!credited(&without).contains(&name), "{kernel} on {target} without {name}: {without}");
        }
    }
    assert!(seen.len() > 20, "{seen:?}");
}

/// With the rules and the target as they were released, and nothing else.
fn as_released(kernel: &str, target: &str, more: &[&str]) -> Value {
    let [rules, target] =
        ["rules", &format!("targets/{target}.toml")].map(|path| repository(&format!("tests/released/{path}")));
    let options = [&["-t", &target, "--no-default-rules", "--rules", &rules], more].concat();
    let (_, report) = optimize(&Folder::new(), kernel, &options);
    assert!(
        report["status"] == "improved" && (report["verified"] == "passed") == more.contains(&"--verify"),
        "{kernel}: {report}"
    );
    report
}

#[test]
fn the_released_rules_and_targets_still_optimize() {
    as_released("examples/gather.mlir", "ascend", &["--verify"]);
    as_released("examples/transpose.ttir", "tx81", &["--verify"]);
    as_released("tests/rules/rejoined.ttir", "sm90", &["--verify"]);
    as_released("examples/softmax.ttir", "tx81", &["--verify"]);
}

#[test]
fn the_released_rules_on_staged_reads_still_forward_and_promote() {
    assert!(credited(&as_released("examples/staging.ttgir", "sunrise", &[])).contains(&"forward-staging"));
    let promoted = as_released("examples/staging.ttgir", "sunrise", &["--disable=forward-staging"]);
    assert!(credited(&promoted).contains(&"promote-staging"));
}

#[test]
fn a_rule_may_still_build_a_prefix() {
    let rule = "(rule padded
        (arith.select (arith.cmpi slt (tt.make_range :start 0) (tt.splat ?n)) ?inside ?outside)
        => (prefix (cast (arith.minsi (arith.maxsi ?n 0) (lanes ?inside)) index) ?inside ?outside :axis 0))";
    let folder = Folder::new().with("r.rules", rule);
    let options = ["-t", "ascend", "--no-default-rules", "--rules=r.rules", "--verify"];
    let (text, report) = optimize(&folder, "tests/rules/select_prefix.ttir", &options);
    assert!(credited(&report) == ["padded"] && report["verified"] == "passed", "{report}");
    assert!(text.contains("tensor.insert_slice") && !text.contains("arith.select"), "{text}");
}

#[test]
fn the_type_of_a_value_that_is_gone_does_not_change_the_cost() {
    let folder = Folder::new();
    let (text, report) = optimize(&folder, "tests/rules/only_layout_is_a_buffers.ttgir", &["-t", "sm90"]);
    folder
        .pipe(&["cost", "-t", "sm90", "--json"], &text)
        .exits(0)
        .prints(&format!("\"cost\": {},", report["cost_after"]));
}

#[test]
fn a_second_run_gains_next_to_nothing_and_adds_no_guard() {
    let kernels = ["tests/files/loops/one_load_a_trip.ttir", "tests/files/loops/masked_last_trip.ttir"];
    for (kernel, target) in
        examples().iter().map(String::as_str).chain(kernels).flat_map(|it| TARGETS.map(|to| (it, to)))
    {
        let (once, _) = optimize(&Folder::new(), kernel, &["--target", target]);
        let folder = Folder::new().with("once.mlir", &once);
        let twice = folder.run(&["opt", "once.mlir", "--target", target, "--report=r.json"]).exits(0).stdout;
        let [before, after] =
            ["cost_before", "cost_after"].map(|key| folder.json("r.json")["kernels"][0][key].as_f64().unwrap());
        let guards = |text: &str| text.matches("tilesat.versioned").count();
        assert!(before <= 1.05 * after && guards(&once) == guards(&twice), "{kernel} for {target}");
    }
}

#[test]
fn a_last_rule_leaves_a_huge_function_alone() {
    let rule = "(rule store-nothing :last (tt.store ?p 0 ?mask) => (do))";
    let is_used = |steps: usize| {
        let chain: String = (1..=steps).map(|n| format!("%v{n} = arith.addi %v{}, %v0 : i32\n", n - 1)).collect();
        let kernel = format!(
            "tt.func @k(%p: !tt.ptr<i32>, %v0: i32) -> i32 {{
               {chain}
               %zero = arith.constant 0 : i32
               tt.store %p, %zero : !tt.ptr<i32>
               tt.return %v{steps} : i32
             }}"
        );
        let folder = Folder::new().with("k.ttir", kernel).with("last.rules", rule);
        let run = folder.run(&["opt", "k.ttir", "-t", "tx81", "--rules=last.rules", "--no-default-rules"]).exits(0);
        !run.stdout.contains("tt.store")
    };
    assert!(is_used(10) && !is_used(100_000));
}
