//! The custom form of an op, declared once for the reader and the printer.

use super::cursor::{Cause, Parsed, refuse};
use super::parser::{Draft, Parser};
use super::printer::Printer;
use super::scope::Use;
use crate::ir::{Attr, Elem, Op, Type};

pub type Format = &'static [Item];

/// One step of what follows the op's name.
pub enum Item {
    /// Printed as it stands. The reader takes its tokens with any white space between them.
    Text(&'static str),
    /// The operand with this index.
    Operand(usize),
    /// The operands from this index on, perhaps none, between commas.
    Operands(usize),
    /// The operands from this index on, as `[%i, %j]`, each an `index`.
    Indices(usize),
    /// An attribute as a keyword.
    Keyword(&'static Keywords),
    /// The same after some text, unless the attribute is absent.
    OptKeyword(&'static str, &'static Keywords),
    /// A unit attribute as its name.
    Unit(&'static str),
    /// A string attribute.
    Quoted(&'static str),
    /// An array attribute, as `[1, 2]`.
    Integers(&'static str, Elem),
    /// `fastmath<...>` or `overflow<...>`, if the op has such flags.
    Flags,
    /// The attributes that no other item shows.
    Dict,
    /// Names attributes that a [`Item::Special`] shows.
    Shown(&'static [&'static str]),
    OperandType(usize),
    /// The types of the operands from this index on.
    OperandTypes(usize),
    /// The operands from this index on as ` %a, %b : i32, f32`, after some text, unless there are none.
    OptTypedOperands(&'static str, usize),
    ResultType(usize),
    /// The types of all results, between commas.
    ResultTypes,
    /// The one type of the result and all operands.
    SharedType,
    /// `(operand types) -> result types`.
    Signature,
    /// Reads nothing and prints nothing: works out the types that the text leaves unsaid.
    Infer(fn(&mut Parser, &mut Draft) -> Parsed<()>),
    Special(fn(&mut Parser, &mut Draft) -> Parsed<()>, fn(&mut Printer, &Op)),
}

/// An integer attribute that the custom form spells as a word.
pub struct Keywords {
    pub attr: &'static str,
    pub elem: Elem,
    pub words: &'static [(&'static str, i64)],
}

impl Keywords {
    pub fn value(&self, word: &str) -> Option<i64> {
        self.words.iter().find(|entry| entry.0 == word).map(|entry| entry.1)
    }

    pub fn word(&self, op: &Op) -> Option<&'static str> {
        let value = op.attrs.int(self.attr)?;
        self.words.iter().find(|entry| entry.1 == value).map(|entry| entry.0)
    }
}

impl Item {
    fn shows(&self, op: &Op, name: &str) -> bool {
        match *self {
            Self::Keyword(keywords) | Self::OptKeyword(_, keywords) => {
                keywords.attr == name && keywords.word(op).is_some()
            }
            Self::Unit(attr) => attr == name && op.attrs.get(name) == Some(&Attr::Unit),
            Self::Quoted(attr) | Self::Integers(attr, _) => attr == name,
            Self::Flags => matches!(name, "fastmath" | "overflowFlags") && op.kind.own_attrs().contains(&name),
            Self::Shown(names) => names.contains(&name),
            _ => false,
        }
    }
}

impl Parser<'_> {
    pub fn formatted_op(&mut self, format: Format, draft: &mut Draft) -> Parsed<()> {
        // Clauses such as `cacheModifier = ca` may come in any order.
        let is_clause = |item: &Item| matches!(item, Item::OptKeyword(..));
        for run in format.chunk_by(|a, b| is_clause(a) && is_clause(b)) {
            for _ in run {
                run.iter().try_for_each(|item| self.item(item, draft))?;
            }
        }
        Ok(())
    }

    fn item(&mut self, item: &Item, draft: &mut Draft) -> Parsed<()> {
        match *item {
            Item::Text(text) => text.split_ascii_whitespace().try_for_each(|token| self.cursor.expect(token))?,
            Item::Operand(index) => {
                let operand = self.operand()?;
                draft.operands.insert(index.min(draft.operands.len()), operand);
            }
            Item::Operands(_) => self.opt_operands(draft)?,
            Item::Indices(first) => {
                self.cursor.expect("[")?;
                self.operands_until("]", draft)?;
                self.imply(&draft.operands[first..], &Elem::Index.into())?;
            }
            Item::Keyword(keywords) => self.keyword(keywords, draft)?,
            Item::OptKeyword(text, keywords) => {
                let mut ahead = self.cursor;
                let is_there = text.split_ascii_whitespace().all(|token| ahead.eat(token));
                if is_there && (text != " " || keywords.words.iter().any(|(word, _)| ahead.sees(word))) {
                    self.cursor = ahead;
                    self.keyword(keywords, draft)?;
                }
            }
            Item::Unit(name) if self.cursor.eat(name) => self.set(draft, name, Attr::Unit),
            Item::Quoted(name) => {
                let text = self.cursor.string()?;
                self.set(draft, name, Attr::Str(text.into()));
            }
            Item::Integers(name, elem) => {
                self.cursor.expect("[")?;
                let values = self.integers("]")?;
                self.set(draft, name, Attr::ints(&values, elem));
            }
            Item::Flags => self.opt_flags(draft)?,
            Item::Dict => self.opt_dict(draft.kind, &mut draft.attrs)?,
            Item::OperandType(index) => match draft.operands.get(index) {
                Some(&operand) => self.operand_types(&[operand])?,
                None => return self.cursor.expected("an operand before the types"),
            },
            Item::OperandTypes(first) => self.operand_types(&draft.operands[first..])?,
            Item::OptTypedOperands(text, first) => {
                let mut ahead = self.cursor;
                if text.split_ascii_whitespace().all(|token| ahead.eat(token))
                    && ahead.peek() == b'%'
                    && !ahead.sees_op()
                {
                    self.cursor = ahead;
                    self.opt_operands(draft)?;
                    self.cursor.expect(":")?;
                    self.operand_types(&draft.operands[first..])?;
                }
            }
            Item::ResultType(_) => draft.results.push(self.ty()?),
            Item::ResultTypes => {
                while draft.results.is_empty() || self.cursor.eat(",") {
                    draft.results.push(self.ty()?);
                }
            }
            Item::SharedType => {
                let ty = self.ty()?;
                self.imply(&draft.operands, &ty)?;
                draft.results.push(ty);
            }
            Item::Signature => self.signature(draft)?,
            Item::Infer(read) | Item::Special(read, _) => read(self, draft)?,
            Item::Unit(_) | Item::Shown(_) => {}
        }
        Ok(())
    }

    pub fn set(&mut self, draft: &mut Draft, name: &'static str, attr: Attr) {
        draft.attrs.push((self.intern(name), attr));
    }

    /// The type of an operand that has been read.
    pub fn operand_type(&self, draft: &Draft, index: usize) -> Type {
        draft.operands.get(index).map_or(Type::Unstated, |operand| self.values.ty(operand.value).clone())
    }

    /// Takes note that the op's syntax gives all of `operands` the type `ty`.
    pub fn imply<'u>(&mut self, operands: impl IntoIterator<Item = &'u Use>, ty: &Type) -> Parsed<()> {
        operands.into_iter().try_for_each(|&operand| self.state(operand, ty))
    }

    pub fn operands_until(&mut self, close: &str, draft: &mut Draft) -> Parsed<()> {
        self.list_until(close, |parser| parser.operand().map(|operand| draft.operands.push(operand)))
    }

    /// Leaves a comma that no value follows to the next item.
    fn opt_operands(&mut self, draft: &mut Draft) -> Parsed<()> {
        while self.cursor.peek() == b'%' {
            draft.operands.push(self.operand()?);
            let mut ahead = self.cursor;
            if !ahead.eat(",") || ahead.peek() != b'%' {
                break;
            }
            self.cursor = ahead;
        }
        Ok(())
    }

    pub fn operand_types(&mut self, operands: &[Use]) -> Parsed<()> {
        for (index, &operand) in operands.iter().enumerate() {
            if index > 0 {
                self.cursor.expect(",")?;
            }
            let ty = self.ty()?;
            self.state(operand, &ty)?;
        }
        Ok(())
    }

    fn keyword(&mut self, keywords: &Keywords, draft: &mut Draft) -> Parsed<()> {
        let start = self.cursor.at;
        let choices = || keywords.words.iter().map(|(word, _)| format!("`{word}`")).collect::<Vec<_>>().join(", ");
        let word = if self.cursor.peek() == b'"' { Some(self.cursor.string()?) } else { self.cursor.opt_word() };
        let Some(word) = word else { return self.cursor.expected(&format!("one of {}", choices())) };
        let Some(value) = keywords.value(word) else {
            // Forks add cache hints and precisions, but no comparison and no fourth axis.
            let is_closed = matches!(keywords.attr, "predicate" | "axis");
            let cause = if is_closed { Cause::Invalid } else { Cause::Unfamiliar };
            return refuse(cause, start, format!("expected one of {}, found `{word}`", choices()));
        };
        self.set(draft, keywords.attr, Attr::int(value, keywords.elem));
        Ok(())
    }

    fn opt_flags(&mut self, draft: &mut Draft) -> Parsed<()> {
        let has = |name| draft.kind.own_attrs().contains(&name);
        if self.cursor.sees("fastmath") && has("fastmath") {
            self.cursor.eat("fastmath");
            let flags = self.fast_math()?;
            self.set(draft, "fastmath", flags);
        } else if self.cursor.sees("overflow") && has("overflowFlags") {
            self.cursor.eat("overflow");
            let flags = self.overflow()?;
            self.set(draft, "overflowFlags", flags);
        }
        Ok(())
    }
}

impl Printer<'_> {
    pub fn formatted_op(&mut self, format: Format, op: &Op) {
        self.op_name(op);
        for item in format {
            self.item(item, format, op);
        }
    }

    fn item(&mut self, item: &Item, format: Format, op: &Op) {
        match *item {
            Item::Text(text) => self.put(text),
            Item::Operand(index) => self.value(op.operands[index]),
            Item::Operands(first) => self.operands(&op.operands[first..]),
            Item::Indices(first) => {
                self.put("[");
                self.operands(&op.operands[first..]);
                self.put("]");
            }
            Item::Keyword(keywords) => self.put(keywords.word(op).unwrap_or_default()),
            Item::OptKeyword(text, keywords) => {
                if let Some(word) = keywords.word(op) {
                    self.put(text);
                    self.put(word);
                }
            }
            Item::Unit(name) if item.shows(op, name) => self.show(format_args!(" {name}")),
            Item::Quoted(name) => self.string(op.attrs.str(name).unwrap_or_default()),
            Item::Integers(name, _) => {
                self.put("[");
                self.list(op.attrs.ints(name).unwrap_or_default(), Self::show);
                self.put("]");
            }
            Item::Flags => {
                for (_, flags) in op.attrs.iter().filter(|(name, _)| item.shows(op, name)) {
                    self.put(" ");
                    self.flags(flags);
                }
            }
            Item::Dict => self.opt_dict(" ", &op.attrs, |name| !format.iter().any(|item| item.shows(op, name))),
            Item::OperandType(index) => self.type_of(op.operands[index]),
            Item::OperandTypes(first) => self.types_of(&op.operands[first..]),
            Item::OptTypedOperands(text, first) if op.operands.len() > first => {
                self.put(text);
                self.typed_operands(&op.operands[first..]);
            }
            Item::ResultType(index) => self.type_of(op.results[index]),
            Item::ResultTypes => self.types_of(&op.results),
            Item::SharedType => self.type_of(op.results[0]),
            Item::Signature => self.signature(&op.operands, &op.results),
            Item::Special(_, print) => print(self, op),
            Item::Unit(_) | Item::OptTypedOperands(..) | Item::Shown(_) | Item::Infer(_) => {}
        }
    }
}
