//! Files that hold several inputs, between `// -----` lines.

use super::MAX_BYTES;
use super::cursor::LINE_ENDS;
use super::parser::Parser;
use crate::diagnostic::Diagnostic;
use crate::ir::{Module, Position};

pub const SEPARATOR: &str = "// -----";

/// A stretch of whole lines. Positions in what it parses to are those of the file.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    text: &'a str,
    first_line: u32,
}

impl<'a> Part<'a> {
    pub fn whole(text: &'a str) -> Self {
        Self { text: text.trim_start_matches('\u{feff}'), first_line: 1 }
    }

    pub fn parse(self) -> Result<Module, Diagnostic> {
        if self.text.len() > MAX_BYTES {
            let message = format!("the input is larger than the limit of {} MiB", MAX_BYTES >> 20);
            return Err(Diagnostic::new(Position::default(), message));
        }
        let module = Parser::new(self.text, self.first_line).file().map_err(|refusal| {
            let mut diagnostic = Diagnostic::at_offset(self.text, refusal.offset, refusal.message);
            diagnostic.position.line += self.first_line - 1;
            diagnostic
        })?;
        module.verify()?;
        Ok(module)
    }
}

pub fn split(text: &str) -> Vec<Part<'_>> {
    let text = Part::whole(text).text;
    let mut parts = Vec::new();
    let (mut start, mut offset, mut first_line) = (0, 0, 1);
    let mut number = 1;
    for line in text.split_inclusive(LINE_ENDS) {
        number += u32::from(line.ends_with('\n'));
        if line.trim() == SEPARATOR {
            parts.push(Part { text: &text[start..offset], first_line });
            (start, first_line) = (offset + line.len(), number);
        }
        offset += line.len();
    }
    parts.push(Part { text: &text[start..], first_line });
    parts
}
