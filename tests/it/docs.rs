//! The examples of the manual, run as they stand.
//!
//! A fenced block with a name after its language is saved as that file. In a `console` block each `$ tilesat` line is
//! run, and must print the lines below it, where `...` stands for any lines or for the rest of one. Any other `lisp`
//! block holds rules that must be right.

use std::fs;
use std::path::Path;

use crate::common::{Folder, Solver, repository};

fn follow(page: &str, solver: Solver) {
    let text = fs::read_to_string(repository(page)).unwrap();
    let examples = fs::read_dir(repository("examples")).unwrap().map(Result::unwrap);
    let mut folder = examples.fold(Folder::new(), |folder, file| {
        folder.with(Path::new("examples").join(file.file_name()), fs::read(file.path()).unwrap())
    });
    let mut commands = 0;
    for block in text.split("\n```").skip(1).step_by(2) {
        let (info, body) = block.split_once('\n').unwrap_or((block, ""));
        match info.split_once(' ') {
            Some((_, name)) => folder = folder.with(name, body),
            None if info == "console" => {
                commands += body.split("$ tilesat ").skip(1).map(|it| run(&folder, it, solver)).count()
            }
            None if info == "lisp" => check(body, solver),
            None => {}
        }
    }
    assert!(commands > 0, "{page} has no commands");
}

fn run(folder: &Folder, transcript: &str, solver: Solver) {
    let (command, expected) = transcript.split_once('\n').unwrap_or((transcript, ""));
    let expected = expected.replace("proved", solver.best_verdict());
    let run = folder.run_with(solver, &command.split(' ').collect::<Vec<_>>());
    let printed = run.stdout + &run.stderr;
    let [wanted, lines] = [&expected, &printed].map(|text| text.lines().collect::<Vec<_>>());
    assert!(fits(&wanted, &lines), "`tilesat {command}` printed:\n{printed}\nand not:\n{expected}");
}

fn fits(wanted: &[&str], lines: &[&str]) -> bool {
    match (wanted, lines) {
        (["...", rest @ ..], _) => (0..=lines.len()).any(|skipped| fits(rest, &lines[skipped..])),
        ([first, rest @ ..], [line, others @ ..]) => {
            first.strip_suffix("...").map_or(first == line, |start| line.starts_with(start)) && fits(rest, others)
        }
        _ => wanted.is_empty() && lines.is_empty(),
    }
}

fn check(rules: &str, solver: Solver) {
    let (folder, count) = (Folder::new().with("shown.rules", rules), rules.matches("(rule ").count());
    let run = folder.run_with(solver, &["rules", "check", "shown.rules"]).exits(0);
    assert_eq!(run.stderr, format!("{count} {}\n", solver.best_verdict()), "{}", run.stdout);
}

#[test]
fn the_page_on_rules_is_true() {
    follow("docs/rules.md", Solver::Absent);
}

#[test]
#[ignore = "needs z3"]
fn the_page_on_rules_is_true_with_z3() {
    follow("docs/rules.md", Solver::Z3);
}

#[test]
fn the_page_on_targets_is_true() {
    follow("docs/targets.md", Solver::Absent);
}

#[test]
fn the_guide_to_a_new_chip_is_true() {
    follow("docs/new-chip.md", Solver::Absent);
}

#[test]
#[ignore = "needs z3"]
fn the_guide_to_a_new_chip_is_true_with_z3() {
    follow("docs/new-chip.md", Solver::Z3);
}

#[test]
fn the_pages_on_advice_and_the_command_line_are_true() {
    follow("docs/advice.md", Solver::Absent);
    follow("docs/cli.md", Solver::Absent);
}

#[test]
fn the_page_on_targets_has_every_key_and_feature_of_the_built_in_ones() {
    let page = fs::read_to_string(repository("docs/targets.md")).unwrap();
    for name in tilesat::Target::builtin_names() {
        let file: toml::Table = tilesat::Target::builtin_text(name).unwrap().parse().unwrap();
        let inner = ["numbers", "options"].into_iter().flat_map(|table| file[table].as_table().unwrap().keys());
        let features = file["features"].as_array().unwrap().iter().map(|feature| feature.as_str().unwrap());
        for word in file.keys().chain(inner).map(String::as_str).chain(features) {
            let is_there = page.contains(&format!("`{word}`")) || page.contains(&format!("[{word}]"));
            assert!(is_there, "docs/targets.md lacks `{word}`, which {name} has");
        }
    }
}
