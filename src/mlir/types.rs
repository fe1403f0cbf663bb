//! Reading types, aliases, and the text that is kept as written.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::MAX_NESTING;
use super::cursor::{Cursor, LINE_ENDS, Parsed, invalid, too_deep};
use super::parser::Parser;
use super::release::modern_token;
use crate::ir::{Alias, Attr, DYNAMIC, Elem, MemDesc, Number, Shape, Shaped, Spelled, Text, Type};

pub struct Aliases<'a> {
    /// By name, with its sigil.
    defined: FxHashMap<&'a str, Aliased>,
    spelled: FxHashMap<&'a str, Spelled>,
    /// How many more bytes aliases may expand to. Each alias can double the one before it.
    allowance: usize,
}

struct Aliased {
    attr: Attr,
    /// `None` for a location, which is never compared.
    meaning: Option<Text>,
}

impl Aliases<'_> {
    pub fn new(text: &str) -> Self {
        Self { defined: FxHashMap::default(), spelled: FxHashMap::default(), allowance: (8 << 20) + 4 * text.len() }
    }

    pub fn get(&self, name: &str) -> Option<&Attr> {
        self.defined.get(name).map(|aliased| &aliased.attr)
    }
}

/// Whether the token that `after` has just passed names an alias, rather than a dialect's type or attribute.
pub fn is_alias(token: &str, after: &Cursor) -> bool {
    token.len() > 1 && token.starts_with(['#', '!']) && !token.contains('.') && after.peek() != b'<'
}

/// A builtin type without parameters.
fn is_plain_type(word: &str) -> bool {
    let is_number = |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    let is_integer = ["i", "si", "ui"].iter().any(|prefix| word.strip_prefix(prefix).is_some_and(is_number));
    let is_small_float = ["f4E", "f6E", "f8E"].iter().any(|prefix| word.starts_with(prefix));
    is_integer
        || is_small_float
        || matches!(word, "index" | "none" | "bf16" | "tf32" | "f16" | "f32" | "f64" | "f80" | "f128")
}

fn is_parametric_type(word: &str) -> bool {
    matches!(word, "tensor" | "memref" | "vector" | "complex" | "tuple")
}

impl Cursor<'_> {
    pub fn sees_type(&self) -> bool {
        matches!(self.peek(), b'!' | b'(') || { *self }
            .opt_word()
            .is_some_and(|word| is_plain_type(word) || is_parametric_type(word))
    }

    /// `4x?x`, and with `is_whole` a last size that no `x` follows.
    fn dimensions(&mut self, is_whole: bool) -> Parsed<Shape> {
        let mut shape = Shape::new();
        while self.peek().is_ascii_digit() || self.peek() == b'?' {
            let start = self.at;
            if shape.len() == MAX_NESTING {
                return invalid(start, format!("the shape has more axes than the limit of {MAX_NESTING}"));
            }
            if self.eat("?") {
                shape.push(DYNAMIC);
            } else if let Ok(size) = self.advance(self.run(0, |byte| byte.is_ascii_digit())).parse() {
                shape.push(size);
            } else {
                return invalid(start, "this size does not fit in 64 bits");
            }
            match self.peek() {
                b'x' => self.advance(1),
                _ if is_whole => break,
                _ => return invalid(self.at, "expected `x` and an element type after the size"),
            };
        }
        Ok(shape)
    }
}

impl<'a> Parser<'a> {
    pub fn alias(&mut self) -> Parsed<Alias> {
        let offset = self.cursor.at;
        let name = self.cursor.name()?;
        self.cursor.expect("=")?;
        let start = self.cursor.at;
        let (text, aliased) = if self.opt_location()?.is_some() {
            (self.one_line(start)?, Aliased { attr: Attr::Unit, meaning: None })
        } else {
            let attr = if name.starts_with('!') { Attr::Type(self.ty()?) } else { self.attr()? };
            let Spelled { spelling, meaning } = self.spelled(start)?;
            (spelling, Aliased { attr, meaning: Some(meaning) })
        };
        if self.aliases.defined.insert(name, aliased).is_some() {
            return invalid(offset, format!("`{name}` is defined twice"));
        }
        Ok(Alias { name: name.into(), text, trailing: false })
    }

    /// What has been read from `start` on, without line breaks and comments.
    pub fn one_line(&self, start: usize) -> Parsed<Text> {
        let text = self.cursor.since(start);
        Ok(if text.contains(LINE_ENDS) { self.cursor.replay(start).tidied()?.into() } else { text.into() })
    }

    /// What has been read from `start` on, as text to keep.
    pub fn spelled(&mut self, start: usize) -> Parsed<Spelled> {
        let text = self.cursor.since(start);
        if let Some(known) = self.aliases.spelled.get(text) {
            return Ok(known.clone());
        }
        let mut meaning = String::new();
        let mut tokens = self.cursor.replay(start);
        while !tokens.is_done() {
            let token = tokens.token()?;
            let aliased = if is_alias(token, &tokens) { self.aliases.defined.get(token) } else { None };
            match aliased.and_then(|aliased| aliased.meaning.as_ref()) {
                Some(expansion) if expansion.len() <= self.aliases.allowance.min(1 << 16) => {
                    self.aliases.allowance -= expansion.len();
                    meaning.push_str(expansion);
                }
                // An alias that is not expanded still equals itself.
                _ => meaning.push_str(&modern_token(token)),
            }
        }
        let spelled = Spelled { spelling: self.cursor.replay(start).tidied()?.into(), meaning: meaning.into() };
        self.aliases.spelled.insert(text, spelled.clone());
        Ok(spelled)
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == MAX_NESTING {
            return too_deep(self.cursor.at);
        }
        self.nesting += 1;
        let outcome = read(self);
        self.nesting -= 1;
        outcome
    }

    pub fn ty(&mut self) -> Parsed<Type> {
        let before = self.cursor;
        let head = match self.cursor.peek() {
            b'(' => {
                self.nested(Self::function_type)?;
                return self.opaque_type(before.at);
            }
            b'!' => self.cursor.name()?,
            _ => self.cursor.opt_word().unwrap_or_default(),
        };
        if let Some(elem) = Elem::from_name(head) {
            return Ok(elem.into());
        }
        if is_alias(head, &self.cursor) {
            return self.aliased_type(head, before.at);
        }
        if self.cursor.peek() == b'<' && (head.starts_with('!') || is_parametric_type(head)) {
            return self.parametric_type(head, before.at);
        }
        if head.starts_with('!') || is_plain_type(head) {
            return self.opaque_type(before.at);
        }
        before.expected("a type").or_else(|refusal| invalid(refusal.offset, refusal.message))
    }

    fn opaque_type(&mut self, start: usize) -> Parsed<Type> {
        Ok(Type::Opaque(Arc::new(self.spelled(start)?)))
    }

    fn aliased_type(&mut self, name: &str, start: usize) -> Parsed<Type> {
        match self.aliases.defined.get(name) {
            Some(Aliased { attr: Attr::Type(Type::Opaque(meant)), .. }) => {
                Ok(Type::Opaque(Arc::new(Spelled { spelling: name.into(), meaning: meant.meaning.clone() })))
            }
            Some(Aliased { attr: Attr::Type(ty), meaning: Some(meaning) }) => {
                // The printer writes the type out in full at each use.
                let Some(left) = self.aliases.allowance.checked_sub(meaning.len().saturating_sub(256)) else {
                    return invalid(start, "the input's aliases expand to more text than the limit allows");
                };
                self.aliases.allowance = left;
                Ok(ty.clone())
            }
            _ => invalid(start, format!("use of undefined type alias `{name}`")),
        }
    }

    fn parametric_type(&mut self, head: &str, start: usize) -> Parsed<Type> {
        let mut inside = self.cursor;
        self.cursor.bracketed()?;
        let (text, after) = (self.cursor.since(start), self.cursor);
        if let Some(known) = self.types.get(text) {
            return Ok(known.clone());
        }
        inside.advance(1);
        self.cursor = inside;
        let understood = self.nested(|parser| match head {
            "tensor" => Ok(parser.shaped(false)?.map(|shaped| Type::Tensor(Arc::new(shaped)))),
            "memref" => Ok(parser.shaped(true)?.map(|shaped| Type::MemRef(Arc::new(shaped)))),
            "!tt.ptr" => parser.pointer(),
            "!ttg.memdesc" | "!tt.memdesc" => parser.memdesc(head == "!tt.memdesc"),
            _ => Ok(None),
        })?;
        let is_complete = self.cursor.at + 1 == after.end;
        self.cursor = after;
        let ty = match understood {
            Some(ty) if is_complete => ty,
            _ => self.opaque_type(start)?,
        };
        self.types.insert(text, ty.clone());
        Ok(ty)
    }

    /// Sizes, an element type and an encoding, which with `takes_all` is all the attributes that follow.
    fn shaped(&mut self, takes_all: bool) -> Parsed<Option<Shaped>> {
        if self.cursor.peek() == b'*' {
            return Ok(None);
        }
        let shape = self.cursor.dimensions(false)?;
        let Type::Scalar(elem) = self.ty()? else { return Ok(None) };
        let mut encoding = None;
        if self.cursor.eat(",") {
            let start = self.cursor.at;
            self.attr()?;
            while takes_all && self.cursor.eat(",") {
                self.attr()?;
            }
            encoding = Some(self.spelled(start)?);
        }
        Ok(Some(Shaped { shape, elem, encoding }))
    }

    fn pointer(&mut self) -> Parsed<Option<Type>> {
        let to = match self.ty()? {
            Type::Scalar(Elem::Int(width)) => Number::Int(width),
            Type::Scalar(Elem::Float(float)) => Number::Float(float),
            _ => return Ok(None),
        };
        let space = if self.cursor.eat(",") {
            self.cursor.integer().ok().and_then(|space| space.try_into().ok())
        } else {
            Some(Elem::GLOBAL_SPACE)
        };
        Ok(space.map(|space| Elem::Ptr { to, space }.into()))
    }

    fn memdesc(&mut self, is_old: bool) -> Parsed<Option<Type>> {
        let Some(shaped) = self.shaped(false)? else { return Ok(None) };
        if !self.cursor.eat(",") || self.cursor.sees("mutable") {
            return Ok(None);
        }
        let start = self.cursor.at;
        self.attr()?;
        let mut buffer = MemDesc { shaped, space: self.spelled(start)?, mutable: false, alloc_shape: None };
        // The printer tells the name of the type from the spelling of its space.
        if is_old != buffer.space.spelling.starts_with("#triton_gpu.") {
            return Ok(None);
        }
        let mut has_more = self.cursor.eat(",");
        if has_more && self.cursor.eat("mutable") {
            buffer.mutable = true;
            has_more = self.cursor.eat(",");
        }
        if has_more {
            let whole = self.cursor.dimensions(true)?;
            if whole.is_empty() || whole.contains(&DYNAMIC) {
                return Ok(None);
            }
            buffer.alloc_shape = (whole != buffer.shaped.shape).then_some(whole);
        }
        Ok(Some(Type::MemDesc(Arc::new(buffer))))
    }

    /// `(a, b)`, or one type without parentheses.
    pub fn type_tuple(&mut self) -> Parsed<Vec<Type>> {
        if !self.cursor.eat("(") {
            return Ok(vec![self.ty()?]);
        }
        let mut types = Vec::new();
        self.list_until(")", |parser| parser.ty().map(|ty| types.push(ty)))?;
        Ok(types)
    }

    /// `(a, b) -> c`, as inputs and results.
    pub fn function_type(&mut self) -> Parsed<(Vec<Type>, Vec<Type>)> {
        if self.cursor.peek() != b'(' {
            return self.cursor.expected("a function type such as `(i32) -> i32`");
        }
        let inputs = self.type_tuple()?;
        self.cursor.expect("->")?;
        Ok((inputs, self.type_tuple()?))
    }
}
