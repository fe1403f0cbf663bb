//! The structure of a file: aliases, ops, regions and blocks.

use std::mem;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::attrs::{Entries, normalize};
use super::cursor::{Cause, Cursor, Parsed, Refusal, invalid, is_word_start, too_deep};
use super::scope::{Labels, Scopes, Use};
use super::types::Aliases;
use super::{MAX_NESTING, MAX_OPS, dialect, pasted, release};
use crate::ir::{Age, Block, Foreign, Module, Op, OpKind, Position, Region, Release};
use crate::ir::{Successor, Text, Type, ValueInfo, Values};

pub struct Parser<'a> {
    pub cursor: Cursor<'a>,
    pub values: Values,
    pub scopes: Scopes<'a>,
    pub labels: Labels<'a>,
    pub aliases: Aliases<'a>,
    /// Types by their text. A kernel spells a few types thousands of times.
    pub types: FxHashMap<&'a str, Type>,
    /// Locations by their text, each with the offset where it first stands.
    pub locations: FxHashMap<&'a str, (Text, usize)>,
    /// How many types and attributes enclose the cursor.
    pub nesting: usize,
    pub release: Release,
    texts: FxHashMap<&'a str, Text>,
    regions: usize,
    ops: usize,
    /// The last offset whose position was asked for, so that lines are counted once.
    counted: (usize, Position),
}

/// An op as far as it has been read.
pub struct Draft {
    pub kind: OpKind,
    pub operands: SmallVec<[Use; 4]>,
    pub results: SmallVec<[Type; 2]>,
    pub attrs: Entries,
    pub regions: Vec<Region>,
    pub successors: Vec<Successor>,
    pub foreign: Option<Foreign>,
}

impl Draft {
    pub fn new(kind: OpKind) -> Self {
        let (operands, results) = Default::default();
        Self { kind, operands, results, attrs: Vec::new(), regions: Vec::new(), successors: Vec::new(), foreign: None }
    }
}

/// A block argument that is named before its region opens.
pub struct Argument<'a> {
    pub name: &'a str,
    pub offset: usize,
    pub ty: Type,
    pub loc: Option<Text>,
}

/// `%name` or `%name:count`, left of an op's `=`.
struct Binding<'a> {
    name: &'a str,
    offset: usize,
    count: usize,
}

/// The name in full of an op that may be written without its dialect.
pub fn qualified(name: &str) -> &str {
    match name {
        "module" => "builtin.module",
        "return" => "func.return",
        "call" => "func.call",
        "call_indirect" => "func.call_indirect",
        "unrealized_conversion_cast" => "builtin.unrealized_conversion_cast",
        _ => name,
    }
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, first_line: u32) -> Self {
        Self {
            cursor: Cursor::new(text),
            values: Values::default(),
            scopes: Scopes::default(),
            labels: Labels::default(),
            aliases: Aliases::new(text),
            types: FxHashMap::default(),
            locations: FxHashMap::default(),
            nesting: 0,
            release: Release { age: Age::Unknown, ..Release::default() },
            texts: FxHashMap::default(),
            regions: 0,
            ops: 0,
            counted: (0, Position { line: first_line, column: 1 }),
        }
    }

    pub fn file(mut self) -> Parsed<Module> {
        let mut module = Module::default();
        let mut leading = 0;
        while !self.cursor.is_done() {
            if matches!(self.cursor.peek(), b'#' | b'!') {
                module.aliases.push(self.alias()?);
            } else if self.cursor.sees("{-#") {
                let start = self.cursor.at;
                self.cursor.bracketed()?;
                module.resources.push(self.cursor.replay(start).tidied()?.into());
            } else if pasted::starts_with_message(&self.cursor.text[self.cursor.at..]) {
                return invalid(self.cursor.at, pasted::NOT_IR);
            } else if !module.resources.is_empty() && !module.ops.is_empty() && !self.cursor.sees("module") {
                // MLIR prints that section last, and almost any text would pass for an unknown op.
                return invalid(self.cursor.at, "the IR ends with its `{-# ... #-}` section; remove what follows it");
            } else {
                module.ops.push(self.op()?);
                leading = module.aliases.len();
            }
        }
        if !module.ops.is_empty() {
            module.aliases[leading..].iter_mut().for_each(|alias| alias.trailing = true);
        }
        self.scopes.check_resolved()?;
        self.labels.resolve(&mut [])?;
        self.check_locations()?;
        module.values = self.values;
        Ok(Module { release: release::complete(self.release, &module), ..module })
    }

    pub fn intern(&mut self, text: &'a str) -> Text {
        self.texts.entry(text).or_insert_with(|| text.into()).clone()
    }

    /// Items with commas between them, up to and including `close`.
    pub fn list_until(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        if self.cursor.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.cursor.eat(",") {
                return if self.cursor.eat(close) {
                    Ok(())
                } else {
                    self.cursor.expected(&format!("`,` or `{close}`"))
                };
            }
        }
    }

    fn position(&mut self) -> Position {
        let (offset, position) = &mut self.counted;
        let mut passed = &self.cursor.text[*offset..self.cursor.at];
        if let Some(newline) = passed.rfind('\n') {
            position.line += passed.bytes().filter(|&byte| byte == b'\n').count() as u32;
            position.column = 1;
            passed = &passed[newline + 1..];
        }
        position.column += passed.chars().count() as u32;
        *offset = self.cursor.at;
        *position
    }

    fn op(&mut self) -> Parsed<Op> {
        let start = self.cursor.at;
        self.ops += 1;
        if self.ops > MAX_OPS {
            return invalid(start, "the input has more ops than the limit of 1,000,000");
        }
        let position = self.position();
        let bindings = self.bindings()?;
        let bound: usize = bindings.iter().map(|binding| binding.count).sum();
        // An unknown op has as many results as it claims, so `%x:4000000000` must not be believed.
        if self.values.len() + bound > self.cursor.text.len() + 256 {
            return invalid(start, "more results are named here than the input could use");
        }
        let mut draft = self.named_op(bound)?;
        if bound != 0 && bound != draft.results.len() {
            return invalid(start, format!("the op has {} result(s), but {bound} are named", draft.results.len()));
        }
        let mut types = mem::take(&mut draft.results).into_iter();
        let mut results = SmallVec::new();
        for Binding { name, offset, count } in bindings {
            for (index, ty) in types.by_ref().take(count).enumerate() {
                let wish = if count == 1 { name.into() } else { format!("{name}#{index}").into() };
                results.push(self.define((name, index), offset, ValueInfo { ty, name: Some(wish), loc: None })?);
            }
        }
        results.extend(types.map(|ty| self.values.add(ty)));
        Ok(Op {
            kind: draft.kind,
            operands: draft.operands.iter().map(|operand| operand.value).collect(),
            results,
            attrs: normalize(draft.kind, draft.attrs, start)?,
            regions: draft.regions,
            successors: draft.successors,
            loc: self.opt_location()?,
            position,
            foreign: draft.foreign.map(Arc::new),
        })
    }

    fn bindings(&mut self) -> Parsed<SmallVec<[Binding<'a>; 2]>> {
        let mut bindings = SmallVec::new();
        if self.cursor.peek() == b'%' {
            self.list_until("=", |parser| {
                let offset = parser.cursor.at;
                let name = parser.value_name()?;
                let count = if parser.cursor.eat(":") { parser.cursor.integer()? } else { 1 };
                if !(1..=u32::MAX.into()).contains(&count) {
                    return invalid(offset, format!("an op cannot have {count} results"));
                }
                bindings.push(Binding { name, offset, count: count as usize });
                Ok(())
            })?;
        }
        Ok(bindings)
    }

    /// An op from its name on. One that is spelled in a way we do not know is read again as an unknown op.
    fn named_op(&mut self, bound: usize) -> Parsed<Draft> {
        let before = self.cursor;
        let is_generic = self.cursor.peek() == b'"';
        let name = if is_generic { self.cursor.string()? } else { self.cursor.opt_word().unwrap_or_default() };
        if name.is_empty() || !(is_generic || qualified(name).contains('.')) {
            return before.expected(if self.regions == 0 || bound > 0 { "an op" } else { "an op or `}`" });
        }
        let after_name = self.cursor;
        let kind = release::kind_named(if is_generic { name } else { qualified(name) }).unwrap_or(OpKind::Unknown);
        if kind != OpKind::Unknown {
            let (ops, labels) = (self.ops, self.labels.len());
            let mut draft = Draft::new(kind);
            let outcome = match dialect::format(kind) {
                _ if is_generic => self.generic_op(&mut draft, name),
                Some(format) => {
                    self.barrier_spaces(name, &mut draft);
                    self.formatted_op(format, &mut draft)
                }
                None => self.cursor.expected("the generic form of this op"),
            };
            let outcome = outcome.and_then(|()| dialect::check_familiar(self, &draft));
            match outcome.and_then(|()| self.modernize(name, &mut draft, before)) {
                Ok(()) => return Ok(draft),
                // Reading regions twice would take time exponential in their depth.
                Err(refusal) if (ops, labels) == (self.ops, self.labels.len()) && self.is_fork(kind, &refusal) => {
                    (self.cursor, self.nesting) = (after_name, 0);
                }
                Err(refusal) => return Err(refusal),
            }
        }
        let mut draft = Draft::new(OpKind::Unknown);
        if is_generic {
            self.generic_op(&mut draft, name)?
        } else if pasted::starts_with_message(&before.text[before.at..]) {
            return invalid(before.at, pasted::NOT_IR);
        } else {
            self.foreign_op(&mut draft, name, bound)?
        }
        Ok(draft)
    }

    /// Whether a known op that could not be read looks like another version's spelling rather than a mistake.
    fn is_fork(&self, kind: OpKind, refusal: &Refusal) -> bool {
        if refusal.cause != Cause::Syntax {
            return refusal.cause == Cause::Unfamiliar;
        }
        if dialect::has_regions(kind) {
            return false;
        }
        let mut there = Cursor { at: refusal.offset, end: refusal.offset, ..self.cursor };
        there.eat(",");
        // `return` and the like are ops without their dialect, so the op before them is cut short.
        let is_short_op = { there }.opt_word().is_some_and(|word| qualified(word) != word);
        let is_op = is_short_op || there.sees_op();
        let is_keyword = is_word_start(there.peek()) && !there.sees("loc") && !is_op && !there.sees_type();
        is_keyword || dialect::is_unsettled(kind)
    }

    /// `%name: type`, with the attributes that `attrs` reads and a location.
    pub fn argument(&mut self, attrs: impl FnOnce(&mut Self) -> Parsed<()>) -> Parsed<Argument<'a>> {
        let offset = self.cursor.at;
        let name = self.value_name()?;
        self.cursor.expect(":")?;
        let ty = self.ty()?;
        attrs(self)?;
        Ok(Argument { name, offset, ty, loc: self.opt_location()? })
    }

    /// A region of an op of kind `owner`, whose entry block has `arguments` unless its label lists them.
    pub fn region(&mut self, owner: OpKind, arguments: Vec<Argument<'a>>) -> Parsed<Region> {
        if self.regions == MAX_NESTING {
            return too_deep(self.cursor.at);
        }
        self.cursor.expect("{")?;
        self.regions += 1;
        let outer_scope = self.scopes.enter(owner, self.values.len());
        let outer_labels = mem::take(&mut self.labels);
        let mut blocks = Vec::new();
        if !arguments.is_empty() || !matches!(self.cursor.peek(), b'^' | b'}') {
            blocks.push(self.block(arguments)?);
        }
        while self.cursor.peek() == b'^' {
            self.define_label(blocks.len())?;
            let mut arguments = Vec::new();
            if self.cursor.eat("(") {
                self.list_until(")", |parser| parser.argument(|_| Ok(())).map(|argument| arguments.push(argument)))?;
            }
            self.cursor.expect(":")?;
            blocks.push(self.block(arguments)?);
        }
        self.cursor.expect("}")?;
        mem::replace(&mut self.labels, outer_labels).resolve(&mut blocks)?;
        self.scopes.leave(outer_scope)?;
        self.regions -= 1;
        Ok(Region { blocks })
    }

    fn block(&mut self, arguments: Vec<Argument<'a>>) -> Parsed<Block> {
        let mut block = Block::default();
        for Argument { name, offset, ty, loc } in arguments {
            block.args.push(self.define((name, 0), offset, ValueInfo { ty, name: Some(name.into()), loc })?);
        }
        while !matches!(self.cursor.peek(), b'^' | b'}') {
            block.ops.push(self.op()?);
        }
        Ok(block)
    }
}
