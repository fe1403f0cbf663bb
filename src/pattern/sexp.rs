//! S-expressions with positions, `[lists]`, `;` comments and a postfix `...`.

use std::borrow::Cow;
use std::iter::Peekable;
use std::str::CharIndices;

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
    text: &'a str,
    chars: Peekable<CharIndices<'a>>,
    position: Position,
}

/// The top-level forms of `text`, and its errors. After an error, reading goes on at the next rule.
pub fn read(text: &str) -> (Vec<Sexp<'_>>, Vec<Diagnostic>) {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut reader = Reader { text, chars: text.char_indices().peekable(), position: Position { line: 1, column: 1 } };
    let (mut forms, mut errors) = (Vec::new(), Vec::new());
    while let Err(error) = reader.items(&mut forms, None, 0) {
        errors.push(error);
        while reader.peek().is_some() && !reader.is_at_rule() {
            reader.advance();
        }
    }
    (forms, errors)
}

impl<'a> Reader<'a> {
    /// The next character that is neither blank nor in a comment, with its offset.
    fn peek(&mut self) -> Option<(usize, char)> {
        loop {
            self.skip_while(char::is_whitespace);
            match *self.chars.peek()? {
                (_, ';') => self.skip_while(|next| !matches!(next, '\n' | '\r')),
                next => return Some(next),
            };
        }
    }

    fn is_at_rule(&mut self) -> bool {
        let Some((start, '(')) = self.peek() else { return false };
        let rest = ["(rule", "(define"].iter().find_map(|head| self.text[start..].strip_prefix(head));
        rest.is_some_and(|rest| rest.starts_with(char::is_whitespace))
    }

    fn skip_while(&mut self, keep_going: impl Fn(char) -> bool) -> usize {
        while self.chars.peek().is_some_and(|&(_, next)| keep_going(next)) {
            self.advance();
        }
        self.chars.peek().map_or(self.text.len(), |&(offset, _)| offset)
    }

    fn advance(&mut self) {
        match self.chars.next() {
            Some((_, '\n')) => self.position = Position { line: self.position.line + 1, column: 1 },
            _ => self.position.column += 1,
        }
    }

    /// Reads up to and including the bracket that closes `open`.
    fn items(
        &mut self,
        items: &mut Vec<Sexp<'a>>,
        open: Option<(char, Position)>,
        depth: usize,
    ) -> Result<(), Diagnostic> {
        loop {
            // No rule stands inside another, so one that starts here shows a bracket to be missing.
            let (ahead, position) = (self.peek().filter(|_| open.is_none() || !self.is_at_rule()), self.position);
            let Some((start, next)) = ahead else {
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
                    let mut inner = Vec::new();
                    self.items(&mut inner, Some((next, position)), depth + 1)?;
                    let body = if next == '(' { Body::Round(inner) } else { Body::Square(inner) };
                    items.push(Sexp { body, position, repeated: false });
                }
                _ => {
                    let end =
                        self.skip_while(|next| !next.is_whitespace() && !matches!(next, '(' | ')' | '[' | ']' | ';'));
                    let word = &self.text[start..end];
                    match (word.strip_suffix("..."), items.last_mut()) {
                        (Some(""), Some(last)) => last.repeated = true,
                        (Some(""), None) => return Err(Diagnostic::new(position, "`...` must follow what it repeats")),
                        (stem, _) => items.push(Sexp {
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
