//! Locations. They are kept as text, and looked into only to name a source line.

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

/// The first `file:line:column` that `loc` leads to. Of a call site, that is the place in the callee.
pub fn source_location(module: &Module, loc: &str) -> Option<String> {
    let mut pending = vec![Cursor::new(loc)];
    // Aliases may be circular, or double at each step.
    let mut expansions = 0..MAX_NESTING;
    while let Some(tokens) = pending.last_mut() {
        if tokens.is_done() {
            pending.pop();
            continue;
        }
        let token = tokens.token().ok()?;
        if token.starts_with('"') && tokens.eat(":") {
            let (file, line) = (&token[1..token.len() - 1], tokens.integer().ok()?);
            let column = if tokens.eat(":") { tokens.integer().ok()? } else { 0 };
            return Some(format!("{file}:{line}:{column}"));
        }
        if is_alias(token, tokens) {
            expansions.next()?;
            pending.extend(
                module.aliases.iter().find(|alias| &*alias.name == token).map(|alias| Cursor::new(&alias.text)),
            );
        }
    }
    None
}
