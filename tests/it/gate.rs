//! `tilesat batch` as a step of a CI job: `--baseline`, `--deny`, and reports of a size that can be posted.

use serde_json::json;

use crate::common::{Folder, Run, repository};
use crate::opt::{PLAIN, WASTEFUL};

/// A kernel that shows one quirk of the Tx81 compiler.
fn quirk(name: &str) -> String {
    std::fs::read_to_string(repository(&format!("targets/quirks/{name}.ttir"))).unwrap()
}

/// With no rules, so that each kernel stays as good or as bad as it is.
fn batch(folder: &Folder, args: &[&str]) -> Run {
    folder.run(&[&["batch", "in", "--target", "tx81", "--no-default-rules"], args].concat())
}

fn with_baseline() -> Folder {
    let folder = Folder::new().with("in/a.ttir", PLAIN).with("in/b.ttir", WASTEFUL);
    let folder = folder.with("in/old.ttir", quirk("mask-splat")).with("in/refused.ttir", quirk("reduce-body"));
    batch(&folder, &["--report", "old.json"]).exits(0);
    folder
}

#[test]
fn without_a_baseline_every_finding_of_a_denied_kind_fails() {
    let folder = with_baseline();
    let run = batch(&folder, &["--deny", "hazard"]).exits(1).says("old.ttir: error: hazardous: line ");
    assert!(!run.stderr.contains("refused.ttir"), "{run:?}");
    batch(&folder, &["--deny", "illegal", "--quiet"]).exits(1).says("refused.ttir: error: illegal");
    folder.run(&["batch", "in/a.ttir", "--target", "tx81", "--deny", "illegal,hazard,unverified"]).exits(0);
    batch(&folder, &["--deny", "dearer"]).exits(2).says("needs a `--baseline`");
    batch(&folder, &["--deny", "cheaper"]).exits(2);
    batch(&folder, &[]).exits(2).says("--output");
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 2, "nothing is written but the report");
}

#[test]
fn with_a_baseline_only_what_is_new_fails() {
    let gate = ["--baseline", "old.json", "--deny", "dearer,illegal,hazard"];
    let folder = with_baseline().with("in/old.ttir", format!("\n\n{}", quirk("mask-splat")));
    batch(&folder, &gate).exits(0).prints("against old.json: no change");

    let folder = folder.with("in/a.ttir", WASTEFUL).with("in/b.ttir", PLAIN).with("in/new.ttir", quirk("scalar-mask"));
    batch(&folder, &["--baseline", "old.json"]).exits(0).prints("a.ttir: dearer: ").prints("b.ttir: cheaper: ");
    batch(&folder, &["--baseline", "old.json", "--deny", "illegal"]).exits(0);
    batch(&folder, &[&gate[..], &["--report", "new.json", "--report", "new.md"]].concat())
        .exits(1)
        .says("a.ttir: error: dearer")
        .prints("1 hazardous, 1 dearer, 1 cheaper, 1 new");
    let changes = folder.json("new.json")["gate"]["changes"].clone();
    let changes: Vec<_> =
        changes.as_array().unwrap().iter().map(|it| json!([it["path"], it["kind"], it["denied"]])).collect();
    assert_eq!(
        json!(changes),
        json!([["new.ttir", "hazard", true], ["a.ttir", "dearer", true], ["b.ttir", "cheaper", false]])
    );
    assert!(folder.read("new.md").contains("| dearer (denied) | `a.ttir` |"));
}

#[test]
fn a_kernel_that_gains_a_hazard_of_another_cause_fails() {
    let folder = with_baseline().with("in/old.ttir", quirk("scalar-mask"));
    batch(&folder, &["--baseline", "old.json", "--deny", "hazard"]).exits(1).says("mask of a scalar");
}

#[test]
fn denying_the_unverified_verifies_and_only_a_verified_baseline_excuses() {
    let folder = Folder::new().with("in/a.ttir", PLAIN.replace("  tt.return", "  acme.launch %x : i32\n  tt.return"));
    batch(&folder, &["--report", "unchecked.json"]).exits(0);
    batch(&folder, &["--deny", "unverified", "--report", "checked.json"]).exits(1).says("a.ttir: error: unverified");
    batch(&folder, &["--deny", "unverified", "--baseline", "unchecked.json"]).exits(1);
    batch(&folder, &["--deny", "unverified", "--baseline", "checked.json"]).exits(0);
}

#[test]
fn a_baseline_that_cannot_serve_is_refused() {
    let folder = with_baseline().with("other.json", "{\"kernels\": 1}");
    batch(&folder, &["--baseline", "other.json"]).exits(2).says("other.json: error: not a JSON report");
    batch(&folder, &["--baseline", "absent.json"]).exits(2).says("cannot read");
    batch(&folder, &["--baseline", "old.json", "--report", "old.json"]).exits(2).says("would overwrite the baseline");
    folder.run(&["batch", "in", "--target", "sm90", "--baseline", "old.json"]).exits(2).says("is for target `tx81`");
    let folder = folder.with("far/z.ttir", PLAIN);
    folder.run(&["batch", "far", "--target", "tx81", "--baseline", "old.json"]).exits(0).says("none of these files");
}

#[test]
fn hazards_are_grouped_by_cause_with_the_serious_ones_first() {
    let folder = (0..5).fold(Folder::new(), |folder, n| folder.with(format!("in/{n}.ttir"), quirk("integers-in-f32")));
    let folder = folder.with("in/z.ttir", quirk("scalar-mask"));
    batch(&folder, &["--report", "r.md", "--report", "r.html"]).exits(0);
    let markdown = folder.read("r.md");
    let rows: Vec<_> =
        markdown.split_once("## Hazards").unwrap().1.lines().filter(|line| line.contains("(quirk")).collect();
    assert!(rows[0].starts_with("| serious |") && rows[0].contains("`z.ttir:"), "{rows:#?}");
    assert!(
        rows[1].starts_with("| minor |") && rows[1].contains("| 5 |") && rows[1].contains("and 2 more"),
        "{rows:#?}"
    );
    assert_eq!(rows.len(), 2);
    assert!(folder.read("r.html").split("<h2>").nth(1).unwrap().starts_with("What to do next"));
}

#[test]
fn the_reports_of_a_large_batch_stay_small() {
    let (deep, wide) = (vec!["<&>".repeat(60); 3].join("/"), format!("acme.{}", "x".repeat(5_000)));
    let kernels = [WASTEFUL.replace("wasteful", &wide), format!("{wide} ]"), quirk("mask-splat")];
    let folder =
        (0..3_000).fold(Folder::new(), |folder, n| folder.with(format!("in/{deep}/{n}.ttir"), &kernels[n % 3]));
    batch(&folder, &["--deny", "hazard", "--report", "r.md", "--report", "r.html"]).exits(1);
    let (markdown, html) = (folder.read("r.md"), folder.read("r.html"));
    assert!(markdown.len() < 65_536 && html.len() < 10_000_000, "{} and {} bytes", markdown.len(), html.len());
    for part in ["3,000 files", "more rows are left out", "Hazards", "Version and settings", "Kernels"] {
        assert!(markdown.contains(part) && html.contains(part), "{part}");
    }
}

#[test]
fn cost_takes_folders() {
    let folder = with_baseline();
    let run = folder.run(&["cost", "in", "--target", "tx81"]).exits(0);
    assert!(run.stdout.find("b.ttir").unwrap() < run.stdout.find("a.ttir").unwrap(), "the dearest is first");
    let folder = folder.with("in/cut.ttir", &PLAIN[..60]);
    let json = |run: Run| serde_json::from_str::<serde_json::Value>(&run.stdout).unwrap();
    let all = json(folder.run(&["cost", "in", "--target", "tx81", "--json"]).exits(1).says("cut.ttir:2:"));
    let one = json(folder.run(&["cost", "in/b.ttir", "--target", "tx81", "--json"]).exits(0));
    assert_eq!((&all["kernels"][1]["path"], &all["kernels"][1]["cost"]), (&json!("b.ttir"), &one["cost"]));
    assert!(all["kernels"][2]["error"].is_string() && all["kernels"][4]["legal"] == false);
}
