//! `tilesat targets fit`, on times that come from the model itself, so that the right numbers are known.

use std::fmt::Write;

use tilesat::{Module, Target};

use crate::common::Folder;

/// Loads a tile on each of `%trips` trips, applies `op` so many times, and stores it.
fn kernel(lanes: u32, op: &str, times: usize) -> String {
    let (ty, pointers) = (format!("tensor<{lanes}xf32>"), format!("tensor<{lanes}x!tt.ptr<f32>>"));
    let step = |at: usize| format!("    %x{} = {} : {ty}\n", at + 1, op.replace('?', &format!("%x{at}")));
    format!(
        "tt.func @k(%p: !tt.ptr<f32>, %trips: i32) {{
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %lanes = tt.make_range {{end = {lanes} : i32, start = 0 : i32}} : tensor<{lanes}xi32>
  %base = tt.splat %p : !tt.ptr<f32> -> {pointers}
  %all = tt.addptr %base, %lanes : {pointers}, tensor<{lanes}xi32>
  scf.for %i = %zero to %trips step %one : i32 {{
    %x0 = tt.load %all : {pointers}
{}    tt.store %all, %x{times} : {pointers}
  }}
  tt.return
}}",
        (0..times).map(step).collect::<String>()
    )
}

/// With `has_launches`, the kernels take their trips from an argument, and run on different grids of a chip with 16 tiles.
fn timed(has_launches: bool) -> Folder {
    let (mut folder, mut csv) = (Folder::new(), String::from("path,microseconds\n"));
    let shapes = [16, 256, 2048, 32768].into_iter().flat_map(|lanes| [1, 6, 40].map(|times| (lanes, times)));
    let kernels =
        shapes.flat_map(|(lanes, times)| ["arith.addf ?, ?", "math.exp ?"].map(|op| kernel(lanes, op, times)));
    for (number, text) in kernels.enumerate() {
        let (trips, grid) = (2 + number % 5 * 7, if has_launches { 1 << (number * 7 % 9) } else { 1 });
        let constant = format!("%count = arith.constant {trips} : i32\n  scf.for %i = %zero to %count");
        let text = if has_launches { text } else { text.replace("scf.for %i = %zero to %trips", &constant) };
        let mut truth = Target::builtin("tx81").unwrap();
        for (key, value) in TRUTH.into_iter().chain([("trip_count", trips as f64)]) {
            truth.set(key, &value.to_string()).unwrap();
        }
        let cycles = truth.cost_module(&Module::parse("k", &text).unwrap()).cycles as f64;
        _ = writeln!(csv, "k/{number}.ttir,{}", cycles / 1000.0 * (f64::from(grid) / 16.0).max(1.0));
        folder = folder.with(format!("data/k/{number}.ttir"), text);
        if has_launches {
            let args = format!(r#"[{{"type": "ptr", "buffer": "b"}}, {{"type": "i32", "value": {trips}}}]"#);
            let launch = format!(r#"{{"kernel": "k", "grid": [{grid}], "args": {args}}}"#);
            folder = folder.with(format!("data/k/{number}.launch.json"), launch);
        }
    }
    folder.with("data/times.csv", csv)
}

const TRUTH: [(&str, f64); 5] = [
    ("issue", 200.0),
    ("dma_issue", 500.0),
    ("vector_bytes_per_cycle", 256.0),
    ("slow_bytes_per_cycle", 64.0),
    ("dma_bytes_per_cycle", 8.0),
];

fn recovers_the_numbers(has_launches: bool) {
    let folder = timed(has_launches);
    let wrong =
        TRUTH.iter().zip([10.0, 0.1, 10.0, 0.1, 10.0]).map(|((key, value), by)| format!("--set={key}={}", value * by));
    let wrong: Vec<String> = wrong.chain(["--set=parallel_programs=160".into()]).collect();
    let command = ["targets", "fit", "data/times.csv", "--target", "tx81", "-o", "new.toml", "--json"];
    let run = folder.run(&command.into_iter().chain(wrong.iter().map(String::as_str)).collect::<Vec<_>>()).exits(0);
    let report: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
    let error = |when: &str, which: &str| report["error"][when][which].as_f64().unwrap();
    assert!(error("before", "median") > 1.0 && error("after", "worst") < 0.1, "{report:#}");

    let text = folder.read("new.toml");
    let numbers = &text.parse::<toml::Table>().unwrap()["numbers"];
    for (key, truth) in TRUTH.into_iter().chain(has_launches.then_some(("parallel_programs", 16.0))) {
        let measured = numbers[key].get("measured").unwrap_or_else(|| panic!("{key} is not measured:\n{text}"));
        let measured = measured.as_float().unwrap_or_else(|| measured.as_integer().unwrap() as f64);
        assert!((measured / truth - 1.0).abs() < 0.05, "{key} is {measured}");
    }
    // No kernel has a dot, and nothing else in the file may change.
    let original = Target::builtin_text("tx81").unwrap();
    let is_kept = |line: &&str| line.starts_with('#') || line.starts_with("macs_per_cycle") || line.contains("sourced");
    assert!(original.lines().filter(is_kept).all(|line| text.contains(line)), "{text}");
    let dots = report["numbers"].as_array().unwrap().iter().find(|it| it["name"] == "macs_per_cycle").unwrap();
    assert_eq!(dots["determined"], false);
    folder.run(&["cost", "data/k/0.ttir", "--target", "new.toml"]).exits(0);
}

#[test]
fn numbers_that_are_ten_times_off_are_recovered() {
    recovers_the_numbers(false);
}

#[test]
fn a_launch_gives_the_grid_and_the_trips() {
    recovers_the_numbers(true);
}

fn fit(csv: &str) -> crate::common::Run {
    let folder =
        Folder::new().with("a.ttir", kernel(64, "math.exp ?", 1)).with("b c.ttir", kernel(4096, "math.exp ?", 2));
    folder.with("t.csv", csv).run(&["targets", "fit", "t.csv", "--target", "tx81", "-o", "new.toml"])
}

#[test]
fn two_timings_do_not_determine_five_numbers() {
    let run = fit("path,microseconds\na.ttir,21.5\nb c.ttir,99\n").exits(0).prints("not determined");
    assert!(!run.stdout.contains("measured"), "{}", run.stdout);
    fit("path,microseconds\na.ttir,21.5\na.ttir,22\n").exits(0).prints("no kernel could be left out");
}

#[test]
fn timings_may_come_from_a_spreadsheet() {
    let plain = fit("path,microseconds\na.ttir,21.5\nb c.ttir,99\n").exits(0).stdout;
    for csv in [
        "\u{feff}Path, Microseconds\r\n\r\n# a comment\r\na.ttir, 21.5\r\n\"b c.ttir\",99\r\n,\r\n",
        "Timings, cold\nmicroseconds;note;path\n21,5;cold;a.ttir\n99;;b c.ttir",
    ] {
        assert_eq!(fit(csv).exits(0).stdout, plain);
    }
}

#[test]
fn a_bad_timing_is_an_error_at_its_line() {
    for (csv, message) in [
        ("", "expected the header"),
        ("path,time\na.ttir,1", "t.csv:1:1: error: the header has no column `microseconds`"),
        ("path,microseconds\na.ttir,1\n\n# next\na.ttir,-1", "t.csv:5:1: error: expected a time above 0"),
        ("path,microseconds\na.ttir,nan", "t.csv:2:1: error: expected a time above 0"),
        ("path,microseconds\na.ttir,1,5", "t.csv:2:1: error: this row has 3 cells"),
        ("path,microseconds\nc.ttir,1", "t.csv:2:1: error: there is no file `c.ttir`"),
    ] {
        fit(csv).exits(2).says(message);
    }
    let command = ["targets", "fit", "data/times.csv", "--target", "tx81", "-o", "data/times.csv"];
    timed(false).run(&command).exits(2).says("would overwrite the timings");
}
