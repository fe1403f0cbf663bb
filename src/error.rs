//! The error that the library's entry points return.

use std::fmt::Display;

use crate::diagnostic::Diagnostic;

/// Why an input was refused. It displays as diagnostics that are ready to show: place, cause and source line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{rendered}")]
pub struct Error {
    rendered: String,
}

impl Error {
    /// An error that belongs to no file.
    pub(crate) fn new(cause: impl Display) -> Self {
        Self { rendered: format!("error: {cause}") }
    }

    /// An error about the file at `path` as a whole.
    pub(crate) fn in_file(path: impl Display, cause: impl Display) -> Self {
        Self { rendered: format!("{path}: error: {cause}") }
    }

    /// Errors at places in the file at `path`, which holds `text`.
    pub(crate) fn from_diagnostics(path: &str, text: &str, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Self {
        let rendered: Vec<_> = diagnostics.into_iter().map(|diagnostic| diagnostic.error(path, text)).collect();
        Self { rendered: rendered.join("\n") }
    }
}
