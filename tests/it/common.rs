//! Running the binary as a user would, in a folder of its own.

use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

/// A file of this repository, as an argument for the binary.
pub fn repository(relative: &str) -> String {
    format!("{}/{relative}", env!("CARGO_MANIFEST_DIR"))
}

/// Runs the binary in an empty folder.
pub fn tilesat(args: &[&str]) -> Run {
    Folder::new().run(args)
}

/// A temporary working directory.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Adds a file, and the folders above it.
    pub fn with(self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tilesat"));
        command.args(args).current_dir(self.0.path()).env_remove("CLICOLOR_FORCE");
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(&mut self.command(args))
    }

    pub fn run_with(&self, solver: Solver, args: &[&str]) -> Run {
        match solver {
            Solver::Absent => Run::of(self.command(args).env("PATH", self.0.path())),
            Solver::Z3 => self.run(args),
        }
    }

    /// Runs with `input` on standard input.
    pub fn pipe(&self, args: &[&str], input: &str) -> Run {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_bytes()).and_then(|()| file.rewind()).unwrap();
        Run::of(self.command(args).stdin(file))
    }
}

/// Tests that need Z3 are ignored by default, and their names end in `with_z3`.
#[derive(Clone, Copy, PartialEq)]
pub enum Solver {
    Absent,
    Z3,
}

impl Solver {
    /// What `rules check` says of a right rule.
    pub fn best_verdict(self) -> &'static str {
        if self == Self::Z3 { "proved" } else { "tested" }
    }
}

#[derive(Debug)]
pub struct Run {
    /// None if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, part: &str) -> Self {
        assert!(self.stdout.contains(part), "stdout lacks `{part}`:\n{}", self.stdout);
        self
    }

    #[track_caller]
    pub fn says(self, part: &str) -> Self {
        assert!(self.stderr.contains(part), "stderr lacks `{part}`:\n{}", self.stderr);
        self
    }
}

/// Compares with a file of the repository. `UPDATE_SNAPSHOTS=1 cargo test` rewrites the file instead.
#[track_caller]
pub fn snapshot(relative: &str, actual: &str) {
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        return fs::write(repository(relative), actual).unwrap();
    }
    assert_same(&fs::read_to_string(repository(relative)).unwrap(), actual);
}

/// Like `assert_eq!`, with a diff for its message.
#[track_caller]
pub fn assert_same(expected: &str, actual: &str) {
    assert!(expected == actual, "\n{}", similar::TextDiff::from_lines(expected, actual).unified_diff());
}
