//! Another optimizer as the subject: a shell command that reads IR on standard input and writes IR.

use std::io::{self, Read, Seek, Write};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use crate::mlir::MAX_BYTES;

const PATIENCE: Duration = Duration::from_secs(60);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);
/// How much of its standard error a complaint quotes.
const MOST_QUOTED: usize = 200;

/// Its output, or why it gave none.
pub fn run(command: &str, input: &str) -> Result<String, String> {
    let (status, [output, errors]) = execute(command, input).map_err(|cause| format!("it cannot be run: {cause}"))?;
    let status = status.ok_or_else(|| format!("it took longer than the limit of {} seconds", PATIENCE.as_secs()))?;
    if status.success() {
        return Ok(output);
    }
    let mut lines = errors.lines().map(str::trim).filter(|line| !line.is_empty());
    let line = lines.clone().find(|line| line.contains("error")).or_else(|| lines.next());
    let quoted: String = line.unwrap_or("it gave no message").chars().take(MOST_QUOTED).collect();
    Err(format!("{quoted} ({status})"))
}

/// Its streams are files, so that neither side can block on a full pipe. There is no status if it had to be killed.
fn execute(command: &str, input: &str) -> io::Result<(Option<ExitStatus>, [String; 2])> {
    let (mut stdin, stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input.as_bytes()).and_then(|()| stdin.rewind())?;
    let mut shell = Command::new("sh");
    let mut child =
        shell.args(["-c", command]).stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    let start = Instant::now();
    let status = loop {
        match child.try_wait()? {
            None if start.elapsed() < PATIENCE => std::thread::sleep((start.elapsed() / 8).min(LONGEST_PAUSE)),
            None => break child.kill().and_then(|()| child.wait()).map(|_| None)?,
            ended => break ended,
        }
    };
    let text = |mut file: std::fs::File| {
        let mut bytes = Vec::new();
        file.rewind().and_then(|()| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))?;
        Ok::<_, io::Error>(String::from_utf8_lossy(&bytes).into_owned())
    };
    Ok((status, [text(stdout)?, text(stderr)?]))
}
