//! Every IR file in this folder is a test, or one for each of its parts between `// -----` lines.
//!
//! A part is optimized once for each of its `// RUN: OPTIONS` lines. The output must give the input's results in the
//! interpreter, read no other memory, and meet the expectations that follow that line:
//!
//! | Line | The output |
//! |---|---|
//! | `// CHECK: TEXT` | has `TEXT`, after the text of the `CHECK` before it |
//! | `// CHECK-NOT: TEXT` | has `TEXT` nowhere |
//! | `// CHECK-COUNT-N: TEXT` | has `TEXT` exactly `N` times |
//! | `// USES: RULE...` | was made with these rules |
//! | `// REPORT: KEY VALUE` | has this value, in JSON, in its report: `status "unchanged"`, `legal_after true` |

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    let mut trials = Vec::new();
    for entry in walkdir::WalkDir::new(&root).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|ending| ["mlir", "ttir", "ttgir"].iter().any(|known| ending == *known)) {
            let file = path.strip_prefix(&root).unwrap().display().to_string();
            let mut line = 1;
            for part in fs::read_to_string(&path).unwrap().split("// -----").map(str::to_owned) {
                let name = format!("{file}:{line}");
                line += part.matches('\n').count();
                trials.push(Trial::test(name, move || test(&part)));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

struct Output {
    text: String,
    report: serde_json::Value,
    /// Where the last `CHECK` ended.
    checked: usize,
}

fn test(input: &str) -> Result<(), Failed> {
    let mut output = None;
    for (word, text) in input.lines().filter_map(|line| line.trim().strip_prefix("// ")?.split_once(": ")) {
        if word == "RUN" {
            output = Some(optimize(input, text)?);
        } else if word.chars().all(|letter| matches!(letter, 'A'..='Z' | '0'..='9' | '-')) {
            let output = output.as_mut().ok_or("an expectation stands before `RUN`")?;
            if !output.meets(word, text)? {
                return Err(format!("{word}: {text}\nfails for:\n{}\n{}", output.text, output.report).into());
            }
        }
    }
    output.map(drop).ok_or_else(|| "there is no `RUN` line".into())
}

fn optimize(input: &str, options: &str) -> Result<Output, Failed> {
    let folder = tempfile::tempdir()?;
    let read = |name: &str| fs::read_to_string(folder.path().join(name));
    let tilesat = |line: String| -> Result<(), Failed> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tilesat"));
        let run = command.args(line.split_whitespace()).current_dir(folder.path()).output()?;
        let [stdout, stderr] = [&run.stdout, &run.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let failure = || format!("tilesat {line}\n{}{stdout}{stderr}", read("out.mlir").unwrap_or_default()).into();
        run.status.success().then_some(()).ok_or_else(failure)
    };
    fs::write(folder.path().join("in.mlir"), input)?;
    tilesat(format!("opt in.mlir -o out.mlir --report report.json {options}"))?;
    let fast_math = options.split_whitespace().find(|option| option.starts_with("--fast-math")).unwrap_or_default();
    tilesat(format!("verify in.mlir out.mlir --same-reads {fast_math}"))?;
    let mut report: serde_json::Value = serde_json::from_str(&read("report.json")?)?;
    Ok(Output { text: read("out.mlir")?, report: report["kernels"][0].take(), checked: 0 })
}

impl Output {
    fn meets(&mut self, word: &str, text: &str) -> Result<bool, Failed> {
        Ok(match word {
            "CHECK" => self.text[self.checked..].find(text).map(|at| self.checked += at + text.len()).is_some(),
            "CHECK-NOT" => !self.text.contains(text),
            "USES" => text.split_whitespace().all(|rule| self.report["rules"].get(rule).is_some()),
            "REPORT" => {
                let (key, value) = text.split_once(' ').ok_or("expected `REPORT: KEY VALUE`")?;
                self.report[key] == serde_json::from_str::<serde_json::Value>(value)?
            }
            _ => {
                let count = word.strip_prefix("CHECK-COUNT-").ok_or(format!("unknown expectation `{word}`"))?;
                self.text.matches(text).count() == count.parse::<usize>()?
            }
        })
    }
}
