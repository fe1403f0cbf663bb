//! S-expressions with positions, `[lists]`, `;` comments and a postfix `...`.

use std::borrow::Cow;

use crate::diagnostic::Diagnostic;
use crate::ir::Position;

pub const MAX_DEPTH: usize = 256;

#[derive(Clone, Debug)]
pub struct Sexp<'a> {
    pub body: Body<'a>,
    pub position: Position,
    /// Whether `...` follows it.
    pub repeated: bool,
}

#[derive(Clone, Debug)]
pub enum Body<'a> {
    Atom(Cow<'a, str>),
    Round(Vec<Sexp<'a>>),
    Square(Vec<Sexp<'a>>),
}

impl<'a> Sexp<'a> {
    pub fn atom(&self) -> Option<&str> {
        match &self.body {
            Body::Atom(atom) => Some(atom),
            _ => None,
        }
    }

    /// The first word of `(WORD ...)`, and what follows it.
    pub fn call(&self) -> Option<(&str, &[Sexp<'a>])> {
        let Body::Round(items) = &self.body else { return None };
        Some((items.first()?.atom()?, &items[1..]))
    }

    /// The name of a `:keyword`, without its colon.
    pub fn keyword(&self) -> Option<&str> {
        self.atom()?.strip_prefix(':')
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.position, message)
    }
}

struct Reader<'a> {
    rest: &'a str,
    position: Position,
    /// The items of the lists that are still open, outermost first.
    items: Vec<Sexp<'a>>,
}

/// The top-level forms of `text`, and its errors. After an error, reading goes on at the next rule.
pub fn read(text: &str) -> (Vec<Sexp<'_>>, Vec<Diagnostic>) {
    let rest = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut reader = Reader { rest, position: Position { line: 1, column: 1 }, items: Vec::new() };
    let mut errors = Vec::new();
    while let Err(error) = reader.items(None, 0) {
        errors.push(error);
        while reader.peek().is_some() && !reader.is_at_rule() {
            reader.advance();
        }
    }
    (reader.items, errors)
}

impl<'a> Reader<'a> {
    /// Skips blanks and comments, and returns the character after them.
    fn peek(&mut self) -> Option<char> {
        loop {
            match self.rest.chars().next()? {
                ';' => self
                    .skip(self.rest.bytes().position(|next| matches!(next, b'\n' | b'\r')).unwrap_or(self.rest.len())),
                next if next.is_whitespace() => self.advance(),
                next => return Some(next),
            }
        }
    }

    fn is_at_rule(&self) -> bool {
        let rest = ["(rule", "(define", "(op"].iter().find_map(|start| self.rest.strip_prefix(start));
        rest.is_some_and(|rest| rest.starts_with(char::is_whitespace))
    }

    /// Skips so many bytes of one line.
    fn skip(&mut self, bytes: usize) {
        let (skipped, rest) = self.rest.split_at(bytes);
        self.position.column += if skipped.is_ascii() { bytes } else { skipped.chars().count() } as u32;
        self.rest = rest;
    }

    fn advance(&mut self) {
        let mut chars = self.rest.chars();
        match chars.next() {
            Some('\n') => self.position = Position { line: self.position.line + 1, column: 1 },
            _ => self.position.column += 1,
        }
        self.rest = chars.as_str();
    }

    fn word(&mut self) -> &'a str {
        // Nearly every byte is one of these, which is quicker to see than that a character does not end the word.
        let plain =
            self.rest.bytes().take_while(|next| matches!(next, b'*'..=b':' | b'<'..=b'Z' | b'^'..=b'~')).count();
        let end =
            self.rest[plain..].find(|next: char| next.is_whitespace() || matches!(next, '(' | ')' | '[' | ']' | ';'));
        let word = &self.rest[..end.map_or(self.rest.len(), |end| plain + end)];
        self.skip(word.len());
        word
    }

    /// Reads up to and including the bracket that closes `open`.
    fn items(&mut self, open: Option<(char, Position)>, depth: usize) -> Result<(), Diagnostic> {
        let first = self.items.len();
        loop {
            // No rule stands inside another, so one that starts here shows a bracket to be missing.
            let (ahead, position) = (self.peek().filter(|_| open.is_none() || !self.is_at_rule()), self.position);
            let Some(next) = ahead else {
                return open.map_or(Ok(()), |(bracket, at)| {
                    Err(Diagnostic::new(at, format!("this `{bracket}` is never closed")))
                });
            };
            match (next, open) {
                (')', Some(('(', _))) | (']', Some(('[', _))) => {
                    self.advance();
                    return Ok(());
                }
                (')' | ']', Some((bracket, at))) => {
                    let message = format!("this `{next}` does not match the `{bracket}` at {}:{}", at.line, at.column);
                    return Err(Diagnostic::new(position, message));
                }
                (')' | ']', None) => return Err(Diagnostic::new(position, format!("this `{next}` closes nothing"))),
                ('(' | '[', _) if depth == MAX_DEPTH => {
                    return Err(Diagnostic::new(
                        position,
                        format!("terms are nested deeper than the limit of {MAX_DEPTH} levels"),
                    ));
                }
                ('(' | '[', _) => {
                    self.advance();
                    let start = self.items.len();
                    let outcome = self.items(Some((next, position)), depth + 1);
                    let inner = self.items.drain(start..).collect();
                    outcome?;
                    let body = if next == '(' { Body::Round(inner) } else { Body::Square(inner) };
                    self.items.push(Sexp { body, position, repeated: false });
                }
                _ => {
                    let word = self.word();
                    match (word.strip_suffix("..."), self.items[first..].last_mut()) {
                        (Some(""), Some(last)) => last.repeated = true,
                        (Some(""), None) => return Err(Diagnostic::new(position, "`...` must follow what it repeats")),
                        (stem, _) => self.items.push(Sexp {
                            body: Body::Atom(stem.unwrap_or(word).into()),
                            position,
                            repeated: stem.is_some(),
                        }),
                    }
                }
            }
        }
    }
}
