//! The error that the library's entry points return.

use std::fmt::Display;

use crate::diagnostic::Diagnostic;
use crate::ir::Position;

/// Why an input was refused. It displays as diagnostics that are ready to show: place, cause and source line.
///
/// ```
/// let error = tilesat::Module::parse("f.mlir", "func.func @f() {\n  return %x : i32\n}").unwrap_err();
/// assert_eq!((error.path(), error.position().map(|at| at.line)), (Some("f.mlir"), Some(2)));
/// assert!(error.diagnostics()[0].message.contains("%x"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{rendered}")]
pub struct Error {
    rendered: String,
    path: Option<Box<str>>,
    diagnostics: Vec<Diagnostic>,
}

impl Error {
    /// The file that is at fault, by the name that it was given.
    pub fn path(&self) -> Option<&str> {
        self.path.as_deref()
    }

    /// Of the first cause that has a place in that file.
    pub fn position(&self) -> Option<Position> {
        self.diagnostics.iter().map(|diagnostic| diagnostic.position).find(|position| position.line > 0)
    }

    /// Each cause with its place; at least one. A rule file may have many.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// An error that belongs to no file.
    pub(crate) fn new(cause: impl Display) -> Self {
        let diagnostics = vec![Diagnostic::new(Position::default(), cause.to_string())];
        Self { rendered: format!("error: {cause}"), path: None, diagnostics }
    }

    /// An error about the file at `path` as a whole.
    pub(crate) fn in_file(path: impl Display, cause: impl Display) -> Self {
        Self::from_diagnostics(&path.to_string(), "", [Diagnostic::new(Position::default(), cause.to_string())])
    }

    /// Errors at places in the file at `path`, which holds `text`.
    pub(crate) fn from_diagnostics(path: &str, text: &str, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Self {
        let diagnostics: Vec<_> = diagnostics.into_iter().collect();
        let rendered: Vec<_> = diagnostics.iter().map(|diagnostic| diagnostic.error(path, text)).collect();
        Self { rendered: rendered.join("\n"), path: Some(path.into()), diagnostics }
    }
}
