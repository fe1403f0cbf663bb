//! Errors and warnings that point into a file: IR, rules or a target.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::ir::Position;

/// The longest stretch of a source line that a message quotes on either side of the place.
const QUOTED_CHARS: usize = 200;

/// A cause, and the place that it concerns.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    pub position: Position,
    pub message: String,
}

impl Diagnostic {
    pub(crate) fn new(position: Position, message: impl Into<String>) -> Self {
        Self { position, message: message.into() }
    }

    /// A diagnostic at a byte offset of `text`.
    pub(crate) fn at_offset(text: &str, offset: usize, message: impl Into<String>) -> Self {
        let before = &text.as_bytes()[..offset.min(text.len())];
        let line_start = before.iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1);
        let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
        let column = String::from_utf8_lossy(&before[line_start..]).chars().count() + 1;
        Self::new(Position { line: line as u32, column: column as u32 }, message)
    }

    /// `path:line:column: error: cause`, then the source line with a mark under the place.
    pub(crate) fn error(&self, path: &str, text: &str) -> String {
        self.render("error", path, text)
    }

    pub(crate) fn warning(&self, path: &str, text: &str) -> String {
        self.render("warning", path, text)
    }

    fn render(&self, severity: &str, path: &str, text: &str) -> String {
        let Position { line, column } = self.position;
        if line == 0 {
            return format!("{path}: {severity}: {}", self.message);
        }
        let source = text.lines().nth(line as usize - 1).unwrap_or_default();
        let before = (column as usize).saturating_sub(1);
        let skipped = before.saturating_sub(QUOTED_CHARS);
        let quoted: String = source.chars().skip(skipped).take(2 * QUOTED_CHARS).collect();
        let at = quoted.char_indices().nth(before - skipped).map_or(quoted.len(), |(offset, _)| offset);
        let snippet =
            Snippet::source(&quoted).line_start(line as usize).annotation(AnnotationKind::Primary.span(at..at));
        let excerpt = Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]);
        format!("{path}:{line}:{column}: {severity}: {}\n{excerpt}", self.message)
    }
}

/// "; did you mean `x`?" for the candidate nearest to `word`, or nothing if none is near.
pub fn suggestion<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    candidates
        .into_iter()
        .map(|candidate| (strsim::damerau_levenshtein(word, candidate), candidate))
        .filter(|&(distance, _)| distance <= word.len().div_ceil(3).min(4))
        .min()
        .map_or_else(String::new, |(_, nearest)| format!("; did you mean `{nearest}`?"))
}
