//! `tilesat batch`: which files it reads and writes, and its reports.

use serde_json::{Value, json};

use crate::common::{Folder, repository};
use crate::opt::{PLAIN, WASTEFUL, optimize};

fn corpus() -> Folder {
    Folder::new().with("in/b/wasteful.ttir", WASTEFUL).with("in/a.ttgir", PLAIN).with("in/notes.txt", "not IR")
}

fn column(report: &Value, key: &str) -> Value {
    report["kernels"].as_array().unwrap().iter().map(|kernel| kernel[key].clone()).collect()
}

#[test]
fn results_mirror_the_inputs_and_a_bad_file_stops_no_other() {
    let folder = corpus().with("in/a/cut.mlir", &PLAIN[..60]).with("elsewhere/one.txt", PLAIN);
    optimize(&folder, &["batch", "in", "elsewhere/one.txt", "absent.ttir", "-o", "out", "--report", "out/r.json"])
        .exits(1)
        .prints("5 files: 1 improved, 2 unchanged, 2 failed")
        .says("in/a/cut.mlir:2:")
        .says("absent.ttir: error: cannot read");
    let report = folder.json("out/r.json");
    assert_eq!(column(&report, "path"), json!(["a.ttgir", "a/cut.mlir", "absent.ttir", "b/wasteful.ttir", "one.txt"]));
    assert_eq!(column(&report, "status"), json!(["unchanged", "failed", "failed", "improved", "unchanged"]));
    assert_eq!(folder.read("out/a.ttgir"), PLAIN);
    assert!(!folder.read("out/b/wasteful.ttir").contains("xori"));
    assert!(!folder.path("out/a/cut.mlir").exists() && !folder.path("out/notes.txt").exists());
}

#[test]
fn the_json_report_has_the_documented_keys() {
    let folder = corpus();
    optimize(&folder, &["batch", "in/b", "-o", "out", "--report", "new/r.json", "--set", "num_warps=8"]).exits(0);
    let mut report = folder.json("new/r.json");
    assert_eq!((&report["schema"], &report["target"]), (&json!(1), &json!("sunrise")));
    assert_eq!(report["settings"]["options"]["num_warps"], 8);
    let kernel = report["kernels"][0].as_object_mut().unwrap();
    let mut take = |key| kernel.remove(key).unwrap().as_f64().unwrap();
    assert!(take("cost_after") < take("cost_before") && take("millis") > 0.0);
    let rest = json!({
        "path": "wasteful.ttir", "status": "improved", "legal_before": true, "legal_after": true, "verified": "skipped",
        "rules": {"undo": 1}, "stop": "saturated", "stopped_rules": [], "error": null, "functions": ["wasteful"],
        "unknown_ops": [], "unverified": null, "illegal": [], "hazards": [],
    });
    assert_eq!(report["kernels"][0], rest);
}

#[test]
fn the_output_does_not_depend_on_the_number_of_threads() {
    let folder = Folder::new();
    let examples = repository("examples");
    let reports = ["1", "4"].map(|jobs| {
        folder.run(&["batch", &examples, "--target", "tx81", "-j", jobs, "-o", jobs, "--report", "r.md"]).exits(0);
        folder.read("r.md")
    });
    assert_eq!(reports[0], reports[1]);
    for entry in std::fs::read_dir(folder.path("1")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert_eq!(folder.read(&format!("1/{name}")), folder.read(&format!("4/{name}")));
    }
}

#[test]
fn its_own_output_folder_is_not_read() {
    let folder = corpus();
    for _ in 0..2 {
        optimize(&folder, &["batch", "in", "-o", "in/b/../out"]).exits(0).prints("2 files:");
    }
}

#[test]
fn inputs_are_overwritten_only_on_request() {
    let folder = corpus();
    for (input, output) in [("in", "in"), ("in", "./in/b/.."), ("in/b/wasteful.ttir", "in/b")] {
        optimize(&folder, &["batch", input, "-o", output]).exits(2).says("--in-place");
        assert_eq!(folder.read("in/b/wasteful.ttir"), WASTEFUL);
    }
    optimize(&folder, &["batch", "in", "--in-place"]).exits(0);
    assert!(!folder.read("in/b/wasteful.ttir").contains("xori"));
}

#[test]
fn mistakes_in_the_paths_are_refused_before_any_work() {
    let folder = corpus().with("more/a.ttgir", PLAIN).with("empty/notes.txt", "");
    optimize(&folder, &["batch", "in", "more", "-o", "out"]).exits(2).says("would both be written to `out/a.ttgir`");
    optimize(&folder, &["batch", "in", "absent", "-o", "out"]).exits(2).says("absent: error: cannot read");
    optimize(&folder, &["batch", "empty", "-o", "out"]).exits(2).says("found no `.ttir`");
    assert!(!folder.path("out").exists());
}

#[cfg(unix)]
#[test]
fn links_are_followed_but_not_in_circles() {
    let folder = corpus().with("far/c.ttir", PLAIN);
    for (link, target) in [("in/far", "../far"), ("in/b/up", ".."), ("in/dangling.ttir", "gone"), ("alias", "in")] {
        std::os::unix::fs::symlink(target, folder.path(link)).unwrap();
    }
    optimize(&folder, &["batch", "in", "-o", "out", "--report", "r.json"]).exits(1).says("dangling.ttir");
    let paths = column(&folder.json("r.json"), "path");
    assert_eq!(paths, json!(["a.ttgir", "b/wasteful.ttir", "dangling.ttir", "far/c.ttir"]));
    optimize(&folder, &["batch", "in", "-o", "alias"]).exits(2).says("--in-place");
}

#[test]
fn reports_for_people_show_gains_rules_failures_and_settings() {
    let folder = corpus().with("in/cut.mlir", &PLAIN[..60]);
    let gather = repository("examples/gather.mlir");
    optimize(&folder, &["batch", "in", &gather, "-o", "out", "--report", "r.md", "--report", "r.html"]).exits(1);
    let (markdown, html) = (folder.read("r.md"), folder.read("r.html"));
    let shared = ["Modelled gain", "b/wasteful.ttir", "undo", "in/cut.mlir:2:", "Illegal ops", "tensor.extract"];
    for part in shared.into_iter().chain(["What is still expensive", "primitives", env!("CARGO_PKG_VERSION")]) {
        assert!(markdown.contains(part) && html.contains(part), "{part}");
    }
    assert!(html.contains("<del>-  %once = arith.xori %x, %y : i32</del>") && html.contains("<svg"));
    assert!(!html.contains("src=") && !html.contains("href="), "the page loads nothing else");
}

#[cfg(unix)]
#[test]
fn hostile_names_stay_text_in_every_report() {
    const SCRIPT: &str = "<script>alert(1)</script>";
    let names = [format!("{SCRIPT}.ttir"), "a|b.ttir".into(), "two\nlines\x1b[2J.ttir".into()];
    let kernel = WASTEFUL.replace("@wasteful", &format!("@\"{SCRIPT}|\""));
    let folder = names.iter().fold(Folder::new(), |folder, name| folder.with(format!("in/{name}"), &kernel));
    let folder = folder.with("in/z\n<img>.ttir", format!("{SCRIPT} | \x1b[2J"));
    let run = optimize(&folder, &["batch", "in", "-o", "out", "--report=r.json", "--report=r.md", "--report=r.html"]);
    assert!(!run.exits(1).stderr.contains('\x1b'));

    assert_eq!(column(&folder.json("r.json"), "path").as_array().unwrap()[..3], names.map(Value::from));
    let (markdown, html) = (folder.read("r.md"), folder.read("r.html"));
    for report in [&markdown, &html] {
        assert!(!report.contains("<script>alert") && !report.contains("<img") && !report.contains('\x1b'));
        assert!(report.contains("&lt;script&gt;alert(1)&lt;/script&gt;.ttir") && report.contains("nlines"));
    }
    let (_, table) = markdown.split_once("## Kernels\n\n").unwrap();
    let bars = |row: &str| row.replace("\\\\", "").replace("\\|", "").matches('|').count();
    assert_eq!(table.lines().map(bars).collect::<Vec<_>>(), [7; 6]);
}
