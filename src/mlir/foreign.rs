//! Unknown ops in custom form. Their text is kept, with holes for the values, blocks and regions in it.
//!
//! Nothing says where such an op ends, so it runs until something starts that can only come after an op.

use rustc_hash::FxHashMap;

use super::cursor::{Cursor, Parsed, invalid};
use super::parser::{Argument, Draft, Parser, qualified};
use super::printer::Printer;
use super::scope::Key;
use crate::ir::{Attrs, Foreign, Op, OpKind, Piece, Successor, Type};

impl Cursor<'_> {
    /// Whether an op starts here: perhaps the names of results, then the name of an op.
    pub fn sees_op(&self) -> bool {
        let mut ahead = *self;
        while ahead.peek() == b'%' {
            if ahead.name().is_err() || (ahead.eat(":") && ahead.integer().is_err()) {
                return false;
            }
            if ahead.eat("=") {
                break;
            }
            if !ahead.eat(",") || ahead.peek() != b'%' {
                return false;
            }
        }
        if ahead.peek() == b'"' {
            return ahead.string().is_ok() && ahead.peek() == b'(';
        }
        // `call` and the like are also plausible as keywords, so they count only where an op is likely.
        let may_be_short = ahead.at > self.at || self.starts_line();
        ahead.opt_word().is_some_and(|word| if may_be_short { qualified(word) } else { word }.contains('.'))
    }

    /// Whether what comes next cannot belong to the op before it.
    pub fn sees_end_of_op(&self) -> bool {
        let mut ahead = *self;
        match self.peek() {
            b'}' => true,
            b'^' => {
                self.starts_line()
                    && ahead.name().is_ok()
                    && (ahead.peek() != b'(' || ahead.bracketed().is_ok())
                    && ahead.peek() == b':'
            }
            b'#' | b'!' => self.starts_line() && ahead.name().is_ok() && ahead.peek() == b'=',
            _ => self.is_done() || self.sees("{-#") || (ahead.eat("loc") && ahead.peek() == b'(') || self.sees_op(),
        }
    }

    /// Whether the `{` here opens a region with something in it, rather than a dictionary.
    fn sees_region(&self) -> bool {
        let mut ahead = *self;
        ahead.advance(1);
        if matches!(ahead.peek(), b'%' | b'^') {
            return true;
        }
        let is_spaced = ahead.at > ahead.end;
        let is_named = ahead.sees_op() || ahead.sees("return");
        is_named && ahead.token().is_ok() && !matches!(ahead.peek(), b'=' | b',') && (is_spaced || ahead.peek() != b'}')
    }
}

/// A value that the text names and that is not in scope: an argument of the next region if one follows.
struct Stranger<'a> {
    key: Key<'a>,
    offset: usize,
    piece: usize,
}

#[derive(Default)]
struct Template<'a> {
    pieces: Vec<Piece>,
    text: String,
    strangers: Vec<Stranger<'a>>,
}

impl Template<'_> {
    fn flush(&mut self) {
        if !self.text.is_empty() {
            self.pieces.push(Piece::Text(self.text.as_str().into()));
            self.text.clear();
        }
    }

    fn push(&mut self, piece: Piece) {
        self.flush();
        self.pieces.push(piece);
    }
}

impl<'a> Parser<'a> {
    pub fn foreign_op(&mut self, draft: &mut Draft, name: &str, results: usize) -> Parsed<()> {
        let mut template = Template::default();
        let mut closers = Vec::new();
        let mut previous = "";
        // Parameters, unlike operands, may have the name of a value outside.
        let mut in_parameters = false;
        loop {
            let must_go_on = !closers.is_empty() || matches!(previous, "," | ":" | "=" | "->" | "<");
            if !must_go_on && self.cursor.sees_end_of_op() {
                break;
            }
            if self.cursor.at > self.cursor.end {
                template.text.push(' ');
            }
            let start = self.cursor.at;
            match self.cursor.peek() {
                b'%' => {
                    self.foreign_value(&mut template, draft, in_parameters)?;
                    previous = "%";
                }
                b'^' => {
                    template.push(Piece::Successor(draft.successors.len()));
                    draft.successors.push(Successor { block: self.label()?, args: Vec::new() });
                    previous = "^";
                }
                b'{' => {
                    self.foreign_braces(&mut template, draft)?;
                    previous = "}";
                }
                _ => {
                    let token = self.cursor.token()?;
                    match token {
                        "(" => closers.push(")"),
                        "[" => closers.push("]"),
                        ")" | "]" | "}" if closers.pop() != Some(token) => {
                            return invalid(start, format!("unexpected `{token}` in `{name}`"));
                        }
                        _ => {}
                    }
                    let opens_parameters = token == "("
                        && (previous.starts_with("partition") || (previous.starts_with('@') && name.ends_with("func")));
                    in_parameters = opens_parameters || (in_parameters && !closers.is_empty());
                    template.text.push_str(token);
                    previous = token;
                }
            }
        }
        template.flush();
        self.await_strangers(&mut template, draft);
        draft.results.extend(std::iter::repeat_n(Type::Unstated, results));
        draft.foreign =
            Some(Foreign { name: name.into(), properties: Attrs::default(), custom: Some(template.pieces) });
        Ok(())
    }

    fn foreign_value(&mut self, template: &mut Template<'a>, draft: &mut Draft, in_parameters: bool) -> Parsed<()> {
        let offset = self.cursor.at;
        let key = self.value_key()?;
        template.push(Piece::Operand(draft.operands.len()));
        if self.scopes.get(key).is_none() || (in_parameters && self.cursor.peek() == b':') {
            template.strangers.push(Stranger { key, offset, piece: template.pieces.len() - 1 });
        } else {
            draft.operands.push(self.mention(key, offset));
        }
        Ok(())
    }

    /// Makes operands of the strangers, which must then be defined further on.
    fn await_strangers(&mut self, template: &mut Template<'a>, draft: &mut Draft) {
        for Stranger { key, offset, piece } in template.strangers.drain(..) {
            template.pieces[piece] = Piece::Operand(draft.operands.len());
            draft.operands.push(self.mention(key, offset));
        }
    }

    fn foreign_braces(&mut self, template: &mut Template<'a>, draft: &mut Draft) -> Parsed<()> {
        let mut inside = self.cursor;
        inside.advance(1);
        if !self.cursor.sees_region() && (inside.peek() != b'}' || template.strangers.is_empty()) {
            let start = self.cursor.at;
            self.cursor.bracketed()?;
            let mut tokens = self.cursor.replay(start);
            // The few ops that put values in braces use them as operands.
            while !tokens.is_done() {
                if tokens.at > tokens.end {
                    template.text.push(' ');
                }
                if tokens.peek() == b'%' {
                    std::mem::swap(&mut self.cursor, &mut tokens);
                    let outcome = self.foreign_value(template, draft, false);
                    std::mem::swap(&mut self.cursor, &mut tokens);
                    outcome?;
                } else {
                    template.text.push_str(tokens.token()?);
                }
            }
            return Ok(());
        }
        if inside.peek() == b'^' {
            self.await_strangers(template, draft);
        }
        let region = draft.regions.len();
        let mut arguments = Vec::new();
        let mut indices = FxHashMap::default();
        for Stranger { key, offset, piece } in template.strangers.drain(..) {
            let index = *indices.entry(key.0).or_insert_with(|| {
                arguments.push(Argument { name: key.0, offset, ty: Type::Unstated, loc: None });
                arguments.len() - 1
            });
            template.pieces[piece] = Piece::Argument { region, index };
        }
        template.push(Piece::Region(region));
        draft.regions.push(self.region(OpKind::Unknown, arguments)?);
        Ok(())
    }
}

impl Printer<'_> {
    pub fn foreign_op(&mut self, op: &Op, pieces: &[Piece]) {
        self.put(op.name());
        // The region whose arguments the text has begun to name.
        let mut opened = None;
        for piece in pieces {
            match *piece {
                Piece::Text(ref text) => self.put(text),
                Piece::Operand(index) => self.value(op.operands[index]),
                Piece::Successor(index) => self.label(op.successors[index].block),
                Piece::Argument { region, index } => {
                    if opened.replace(region).is_none() {
                        self.open_region(&op.regions[region]);
                    }
                    self.value(op.regions[region].blocks[0].args[index]);
                }
                Piece::Region(index) if opened.take().is_some() => self.close_region(&op.regions[index], false),
                Piece::Region(index) => self.labelled_region(&op.regions[index]),
            }
        }
    }
}
