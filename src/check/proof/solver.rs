//! A `z3` process, spoken to in SMT-LIB.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use super::smt::Query;

const END: &str = "end of answer";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Unsatisfiable,
    /// With the values of the query's inputs, as far as they could be read.
    Satisfiable(Vec<u64>),
    Unknown,
}

pub struct Solver {
    process: Child,
    commands: Sender<String>,
    lines: Receiver<String>,
    /// Only a backstop. Work is bounded by Z3's own count of it, so that verdicts do not depend on the machine.
    patience: Duration,
}

impl Solver {
    /// The error says, for a user, why there is no solver.
    pub fn start(patience: Duration) -> Result<Self, String> {
        let spawned =
            Command::new("z3").arg("-in").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut process = spawned.map_err(|cause| match cause.kind() {
            std::io::ErrorKind::NotFound => "there is no `z3` on the PATH".to_owned(),
            _ => format!("`z3` cannot be started: {cause}"),
        })?;
        let ((commands, to_write), (read, lines)) = (mpsc::channel::<String>(), mpsc::channel());
        if let Some((mut stdin, stdout)) = process.stdin.take().zip(process.stdout.take()) {
            std::thread::spawn(move || to_write.iter().try_for_each(|text| stdin.write_all(text.as_bytes())));
            std::thread::spawn(move || {
                BufReader::new(stdout).lines().map_while(Result::ok).try_for_each(|line| read.send(line))
            });
        }
        let solver = Self { process, commands, lines, patience };
        solver.ask(&format!("(set-option :timeout {})", patience.as_millis().min(u32::MAX.into())))?;
        Ok(solver)
    }

    fn ask(&self, commands: &str) -> Result<String, String> {
        // If the process is gone, reading finds that out.
        _ = self.commands.send(format!("{commands}\n(echo \"{END}\")\n"));
        let mut answer = String::new();
        loop {
            match self.lines.recv_timeout(2 * self.patience) {
                Ok(line) if line.contains(END) => return Ok(answer),
                Ok(line) => answer += &(line + "\n"),
                Err(_) => return Err("`z3` stopped answering".into()),
            }
        }
    }

    /// `work` is in Z3's resource units, a few million of which take a second.
    pub fn check(&self, query: &Query, work: u32) -> Result<Answer, String> {
        let Query { text, tactic, inputs } = query;
        let verdict = self.ask(&format!(
            "(push)\n{text}(set-option :rlimit {work})\n(check-sat-using {tactic})\n(set-option :rlimit 0)"
        ))?;
        let answer = match verdict.trim() {
            "unsat" => Answer::Unsatisfiable,
            "sat" => {
                let requests: String =
                    (0..inputs.len()).map(|number| format!("(eval v{number} :completion true)\n")).collect();
                Answer::Satisfiable(self.ask(&requests)?.lines().map_while(number).collect())
            }
            other if other.contains("unknown\n") || other.ends_with("unknown") && !other.contains("(error") => {
                Answer::Unknown
            }
            other if other.contains("resource limit") || other.contains("canceled") => Answer::Unknown,
            other => return Err(format!("`z3` answered `{}`", other.lines().next().unwrap_or_default())),
        };
        self.ask("(pop)").map(|_| answer)
    }
}

impl Drop for Solver {
    fn drop(&mut self) {
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// The bits of `#x1f`, `#b101`, `12` or `(- 12)`.
fn number(text: &str) -> Option<u64> {
    match text.trim().split_at_checked(2) {
        Some(("#x", digits)) => u64::from_str_radix(digits, 16).ok(),
        Some(("#b", digits)) => u64::from_str_radix(digits, 2).ok(),
        Some(("(-", digits)) => digits.trim_matches([' ', ')']).parse().ok().map(u64::wrapping_neg),
        _ => text.trim().parse().ok(),
    }
}
