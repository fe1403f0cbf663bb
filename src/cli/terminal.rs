//! Standard output and standard error. Unlike `println!`, these do not panic on a closed pipe.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use clap::builder::styling::AnsiColor;
use indicatif::{ProgressBar, ProgressStyle};

use crate::{Error, files};

/// Writes to standard output. A reader that has left, as `head` does, is no error.
pub fn print(text: impl AsRef<[u8]>) -> Result<(), Error> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_ref()).and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(Error::in_file("<stdout>", cause)),
        _ => Ok(()),
    }
}

/// What `--json` prints.
pub fn json(value: &impl serde::Serialize) -> Result<String, Error> {
    Ok(serde_json::to_string_pretty(value).map_err(Error::new)? + "\n")
}

/// Writes to the file that `-o` names; none, or `-`, is standard output.
pub fn output(path: Option<&Path>, text: &str) -> Result<(), Error> {
    match path.filter(|path| *path != "-") {
        Some(path) => files::write(path, text),
        None => print(text),
    }
}

/// Writes lines to standard error, with `error:` and `warning:` in colour on a terminal.
pub fn diagnose(message: impl Display) {
    let mut stderr = anstream::stderr().lock();
    for line in message.to_string().lines() {
        let severities = [("error:", AnsiColor::Red), ("warning:", AnsiColor::Yellow)];
        let marked = severities.into_iter().find_map(|(word, colour)| {
            let (place, cause) =
                line.split_once(word).filter(|(place, _)| place.is_empty() || place.ends_with(": "))?;
            let style = colour.on_default().bold();
            Some(format!("{place}{style}{word}{style:#}{cause}"))
        });
        // There is nowhere left to report a failure to.
        _ = writeln!(stderr, "{}", marked.as_deref().unwrap_or(line));
    }
}

/// A bar that counts up to `length` of `things`. It shows only on a terminal.
pub fn progress_bar(length: u64, things: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} {msg}, {eta} left");
    ProgressBar::new(length).with_style(style.expect("the template is valid")).with_message(things)
}
