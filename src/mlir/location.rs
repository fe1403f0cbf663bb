//! Locations. They are kept as text, and looked into only to name a source line.

use rustc_hash::FxHashMap;

use super::MAX_NESTING;
use super::cursor::{Cursor, LINE_ENDS, Parsed, invalid};
use super::parser::Parser;
use super::types::is_alias;
use crate::ir::{Module, Text};

impl Parser<'_> {
    /// `loc(...)`, as what stands inside.
    pub fn opt_location(&mut self) -> Parsed<Option<Text>> {
        if !self.cursor.eat("loc") {
            return Ok(None);
        }
        if self.cursor.peek() != b'(' {
            return self.cursor.expected("`(`");
        }
        let start = self.cursor.at;
        let text = self.cursor.bracketed()?;
        if let Some((known, _)) = self.locations.get(text) {
            return Ok(Some(known.clone()));
        }
        let inside = text[1..text.len() - 1].trim();
        let location: Text = if text.contains(LINE_ENDS) {
            let line = self.one_line(start)?;
            line[1..line.len() - 1].trim().into()
        } else {
            inside.into()
        };
        if location.is_empty() {
            return invalid(start, "the location is empty");
        }
        self.locations.insert(text, (location.clone(), start));
        Ok(Some(location))
    }

    /// The aliases in locations may be defined after their use, so they are checked last.
    pub fn check_locations(&self) -> Parsed<()> {
        let undefined = self.locations.iter().filter_map(|(text, (_, start))| {
            let mut tokens = Cursor::new(text);
            loop {
                let offset = start + tokens.at;
                let token = (!tokens.is_done()).then(|| tokens.token())?.ok()?;
                if is_alias(token, &tokens) && self.aliases.get(token).is_none() {
                    return Some((offset, token));
                }
            }
        });
        match undefined.min() {
            Some((offset, name)) => invalid(offset, format!("use of undefined location alias `{name}`")),
            None => Ok(()),
        }
    }
}

/// A place in a source file.
pub struct Frame {
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// The variable that is assigned there.
    pub name: Option<String>,
}

impl std::fmt::Display for Frame {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// The aliases that the locations of one module may use.
pub struct Locations<'a>(FxHashMap<&'a str, &'a str>);

impl<'a> Locations<'a> {
    pub fn of(module: &'a Module) -> Self {
        Self(module.aliases.iter().map(|alias| (&*alias.name, &*alias.text)).collect())
    }

    /// The places that `loc` leads to. Of a call site, the one in the callee comes before that of the call.
    pub fn frames(&self, loc: &str) -> Vec<Frame> {
        let (mut frames, mut name, mut pending) = (Vec::new(), None, vec![Cursor::new(loc)]);
        // Aliases may be circular, or double at each step.
        let mut expansions = 0..MAX_NESTING;
        while let Some(tokens) = pending.last_mut() {
            let Some(token) = (!tokens.is_done()).then(|| tokens.token().ok()).flatten() else {
                pending.pop();
                continue;
            };
            if token.starts_with('"') && tokens.eat(":") {
                let number = |tokens: &mut Cursor| tokens.integer().ok().and_then(|it| it.try_into().ok()).unwrap_or(0);
                let (line, column) = (number(tokens), if tokens.eat(":") { number(tokens) } else { 0 });
                frames.push(Frame { file: unquoted(token), line, column, name: name.take() });
            } else if token.starts_with('"') {
                name.get_or_insert_with(|| unquoted(token));
            } else if is_alias(token, tokens) && expansions.next().is_some() {
                pending.extend(self.0.get(token).map(|text| Cursor::new(text)));
            }
        }
        frames
    }
}

/// MLIR writes a backslash twice, and any byte that is not plain ASCII as a backslash and two hexadecimal digits.
fn unquoted(string: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), &string[1..string.len() - 1]);
    while let Some((before, after)) = rest.split_once('\\') {
        let byte = after.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.extend(before.bytes().chain([byte.unwrap_or(b'\\')]));
        rest = if byte.is_some() { &after[2..] } else { after.strip_prefix('\\').unwrap_or(after) };
    }
    crate::files::visible(&String::from_utf8_lossy(&[&bytes, rest.as_bytes()].concat()))
}
