//! Files that hold several inputs: between `// -----` lines, or each under the banner of a dump.

use super::cursor::{Cursor, LINE_ENDS};
use super::parser::Parser;
use super::{MAX_BYTES, pasted};
use crate::diagnostic::Diagnostic;
use crate::ir::{Module, Position};

pub const SEPARATOR: &str = "// -----";

/// A stretch of whole lines. Positions in what it parses to are those of the file.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    text: &'a str,
    first_line: u32,
    banner: Option<&'a str>,
}

impl<'a> Part<'a> {
    pub fn whole(text: &'a str) -> Self {
        Self { text: text.trim_start_matches('\u{feff}'), first_line: 1, banner: None }
    }

    pub fn parse(self) -> Result<Module, Diagnostic> {
        if self.text.len() > MAX_BYTES {
            let message = format!("the input is larger than the limit of {} MiB", MAX_BYTES >> 20);
            return Err(Diagnostic::new(Position::default(), message));
        }
        let module = self.read().map_err(|diagnostic| self.with_cause(diagnostic))?;
        Ok(Module { banner: self.banner.map(Into::into), ..module })
    }

    fn read(self) -> Result<Module, Diagnostic> {
        let module = Parser::new(self.text, self.first_line).file().map_err(|refusal| {
            let mut diagnostic = Diagnostic::at_offset(self.text, refusal.offset, refusal.message);
            diagnostic.position.line += self.first_line - 1;
            diagnostic
        })?;
        module.verify()?;
        Ok(module)
    }

    /// Names what is wrong with the text as a whole, where `diagnostic` is only a symptom of it.
    fn with_cause(self, diagnostic: Diagnostic) -> Diagnostic {
        let dumps = self.text.split(LINE_ENDS).filter(|line| pasted::is_banner(line)).count();
        let cause = match dumps {
            2.. => format!("this is a log of {dumps} dumps, and only one is wanted here; `opt` and `print` take all"),
            _ if self.text.contains("\x1b[") => "the text has the colour codes of a terminal; remove them".into(),
            _ if pasted::is_triton_2(self.text) => pasted::TRITON_2.into(),
            _ => return diagnostic,
        };
        Diagnostic::new(diagnostic.position, format!("{cause} ({})", diagnostic.message))
    }
}

/// Splits `text` at the banners of a dump, and with `at_separators` also at `// -----` lines.
pub fn split(text: &str, at_separators: bool) -> Vec<Part<'_>> {
    let mut part = Part::whole(text);
    let text = part.text;
    let mut parts = Vec::new();
    let (mut start, mut offset, mut number) = (0, 0, 1);
    for line in text.split_inclusive(LINE_ENDS) {
        number += u32::from(line.ends_with('\n'));
        let banner = pasted::is_banner(line).then(|| line.trim());
        if banner.is_some() || (at_separators && line.trim() == SEPARATOR) {
            part.text = &text[start..offset];
            // A banner heads a part, where a separator stands between two.
            let is_nothing = banner.is_some() && part.banner.is_none() && Cursor::new(part.text).is_done();
            parts.extend((!is_nothing).then_some(part));
            (start, part.first_line, part.banner) = (offset + line.len(), number, banner);
        }
        offset += line.len();
    }
    parts.push(Part { text: &text[start..], ..part });
    parts
}
