//! Reading and printing attributes.

use super::cursor::{Parsed, invalid, is_word};
use super::parser::Parser;
use super::printer::Printer;
use super::types::is_alias;
use crate::ir::{Attr, Attrs, Elem, FastMath, OpKind, Overflow, Text, Type};

pub type Entries = Vec<(Text, Attr)>;

/// Whether the op's definition implies this attribute, so that it is not stored.
fn is_implied(kind: OpKind, name: &str, attr: &Attr) -> bool {
    let is_empty_dict = |attr: &Attr| matches!(attr, Attr::Dict(entries) if entries.is_empty());
    match (name, attr) {
        ("operandSegmentSizes" | "operand_segment_sizes", _) => kind != OpKind::Unknown,
        ("value", Attr::Opaque(text)) => kind == OpKind::Poison && &*text.meaning == "#ub.poison",
        ("op_bundle_sizes", Attr::Ints { values, .. }) => kind == OpKind::Assume && values.is_empty(),
        _ if !kind.own_attrs().contains(&name) => false,
        (_, Attr::FastMath(flags)) => flags.is_empty(),
        (_, Attr::Overflow(flags)) => flags.is_empty(),
        ("arg_attrs" | "res_attrs", Attr::List(dicts)) => dicts.iter().all(is_empty_dict),
        ("boundaryCheck", Attr::Ints { values, .. }) => values.is_empty(),
        ("isVolatile" | "maxNumImpreciseAcc", _) => attr.as_int() == Some(0),
        ("cache" | "evict", _) => attr.as_int() == Some(1),
        ("inputPrecision", _) => attr.as_int() == Some(2),
        _ => false,
    }
}

/// The attributes of the op at `offset` as the IR holds them.
pub fn normalize(kind: OpKind, entries: Entries, offset: usize) -> Parsed<Attrs> {
    if entries.is_empty() {
        return Ok(Attrs::default());
    }
    let attrs: Attrs = entries.into_iter().filter(|(name, attr)| !is_implied(kind, name, attr)).collect();
    let names = || attrs.iter().map(|(name, _)| name);
    match names().zip(names().skip(1)).find(|(a, b)| a == b) {
        Some((name, _)) => invalid(offset, format!("the attribute `{name}` is given twice")),
        None => Ok(attrs.clone()),
    }
}

impl Parser<'_> {
    /// `{name = value, ...}` if it comes next, among the attributes of an op of this kind.
    pub fn opt_dict(&mut self, kind: OpKind, entries: &mut Entries) -> Parsed<()> {
        if self.cursor.peek() == b'{' { self.dict(kind, entries) } else { Ok(()) }
    }

    pub fn dict(&mut self, kind: OpKind, entries: &mut Entries) -> Parsed<()> {
        self.cursor.expect("{")?;
        self.list_until("}", |parser| {
            let name = match parser.cursor.opt_word() {
                Some(word) => word,
                None if parser.cursor.peek() == b'"' => parser.cursor.string()?,
                None => return parser.cursor.expected("the name of an attribute"),
            };
            let attr = if parser.cursor.eat("=") { parser.named_attr(kind, name)? } else { Attr::Unit };
            entries.push((parser.intern(name), attr));
            Ok(())
        })
    }

    /// A dictionary that belongs to no op's definition, or an empty one if none comes next.
    pub fn free_dict(&mut self) -> Parsed<Attrs> {
        let (start, mut entries) = (self.cursor.at, Vec::new());
        self.opt_dict(OpKind::Unknown, &mut entries)?;
        normalize(OpKind::Unknown, entries, start)
    }

    fn named_attr(&mut self, kind: OpKind, name: &str) -> Parsed<Attr> {
        match name {
            "value" if kind == OpKind::Constant => {
                // The op's type comes later, and must agree.
                let (value, ty) = self.constant()?;
                Ok(Attr::List([value, Attr::Type(ty)].into()))
            }
            "callee" if kind.own_attrs().contains(&name) => Ok(Attr::Str(self.cursor.symbol()?.into())),
            "function_type" if kind.is_function() => {
                let (inputs, results) = self.function_type()?;
                Ok(Attr::function_type(inputs, results))
            }
            _ => self.attr(),
        }
    }

    pub fn attr(&mut self) -> Parsed<Attr> {
        let start = self.cursor.at;
        match self.cursor.peek() {
            b'{' => return Ok(Attr::Dict(self.nested(Self::free_dict)?)),
            b'[' => {
                self.cursor.advance(1);
                let mut items = Vec::new();
                self.nested(|parser| parser.list_until("]", |parser| parser.attr().map(|attr| items.push(attr))))?;
                return Ok(Attr::List(items.into()));
            }
            b'"' => {
                let text = self.cursor.string()?;
                if self.cursor.peek() != b':' {
                    return Ok(Attr::Str(self.intern(text)));
                }
            }
            b'-' | b'0'..=b'9' => return self.number_attr(),
            b'@' => while self.cursor.symbol().map(|_| self.cursor.eat("::"))? {},
            b'#' => match self.cursor.name()? {
                "#arith.fastmath" => return self.fast_math(),
                "#arith.overflow" => return self.overflow(),
                name if is_alias(name, &self.cursor) => match self.aliases.get(name) {
                    Some(number @ Attr::Number { .. }) => return Ok(number.clone()),
                    Some(_) => {}
                    None => return invalid(start, format!("use of undefined attribute alias `{name}`")),
                },
                _ if self.cursor.peek() == b'<' => _ = self.cursor.bracketed()?,
                _ => {}
            },
            _ if self.cursor.sees_type() => return Ok(Attr::Type(self.ty()?)),
            _ => {
                if let Some(attr) = self.keyword_attr()? {
                    return Ok(attr);
                }
            }
        }
        if self.cursor.eat(":") {
            self.ty()?;
        }
        Ok(Attr::Opaque(self.spelled(start)?))
    }

    fn number_attr(&mut self) -> Parsed<Attr> {
        let start = self.cursor.at;
        let numeral = self.cursor.numeral()?;
        match self.number_type(numeral)? {
            Type::Scalar(elem) => Ok(Attr::Number { bits: super::constant::bits(numeral, elem, start)?, elem }),
            _ => Ok(Attr::Opaque(self.spelled(start)?)),
        }
    }

    /// An attribute that starts with a word. `None` once past one that is kept as text.
    fn keyword_attr(&mut self) -> Parsed<Option<Attr>> {
        let before = self.cursor;
        match self.cursor.opt_word() {
            Some("true") => return Ok(Some(Attr::bool(true))),
            Some("false") => return Ok(Some(Attr::bool(false))),
            Some("unit") => return Ok(Some(Attr::Unit)),
            Some("array") => {
                let bracket = self.cursor;
                if let Ok(ints) = self.int_array() {
                    return Ok(Some(ints));
                }
                self.cursor = bracket;
            }
            Some("distinct") if self.cursor.peek() == b'[' => _ = self.cursor.bracketed()?,
            Some(_) => {}
            None => return before.expected("an attribute"),
        }
        if !matches!(self.cursor.peek(), b'<' | b'(') {
            return before.expected("an attribute").or_else(|refusal| invalid(refusal.offset, refusal.message));
        }
        self.cursor.bracketed()?;
        Ok(None)
    }

    /// `<i32: 1, 0>`.
    fn int_array(&mut self) -> Parsed<Attr> {
        self.cursor.expect("<")?;
        let Some(elem @ Elem::Int(2..)) = self.cursor.opt_word().and_then(Elem::from_name) else {
            return self.cursor.expected("an integer type");
        };
        self.cursor.eat(":");
        Ok(Attr::Ints { elem, values: self.integers(">")?.into() })
    }

    pub fn integers(&mut self, close: &str) -> Parsed<Vec<i64>> {
        let mut values = Vec::new();
        self.list_until(close, |parser| parser.cursor.integer().map(|value| values.push(value)))?;
        Ok(values)
    }

    fn flags<F: bitflags::Flags>(&mut self, from_word: impl Fn(&str) -> Option<F>) -> Parsed<F> {
        let mut flags = F::empty();
        self.cursor.expect("<")?;
        self.list_until(">", |parser| {
            let start = parser.cursor.at;
            let Some(word) = parser.cursor.opt_word() else { return parser.cursor.expected("a flag") };
            match from_word(word) {
                Some(flag) => flags.insert(flag),
                None => return invalid(start, format!("unknown flag `{word}`")),
            }
            Ok(())
        })?;
        Ok(flags)
    }

    pub fn fast_math(&mut self) -> Parsed<Attr> {
        self.flags(FastMath::from_word).map(Attr::FastMath)
    }

    pub fn overflow(&mut self) -> Parsed<Attr> {
        let from_word = |word: &str| match word {
            "none" => Some(Overflow::empty()),
            _ => Overflow::from_name(&word.to_ascii_uppercase()),
        };
        self.flags(from_word).map(Attr::Overflow)
    }
}

impl Printer<'_> {
    pub fn attr(&mut self, attr: &Attr) {
        match attr {
            Attr::Unit => self.put("unit"),
            Attr::Number { bits, elem } => self.typed_number(*bits, *elem),
            Attr::Elements(_) => unreachable!("only a constant's value lists elements"),
            Attr::Str(text) => self.string(text),
            Attr::Ints { elem, values } => {
                self.show(format_args!("array<{elem}{}", if values.is_empty() { "" } else { ": " }));
                self.list(values.iter(), Self::show);
                self.put(">");
            }
            Attr::Type(ty) => self.ty(ty),
            Attr::FastMath(_) | Attr::Overflow(_) => {
                self.put("#arith.");
                self.flags(attr);
            }
            Attr::List(items) => {
                self.put("[");
                self.list(items.iter(), Self::attr);
                self.put("]");
            }
            Attr::Dict(entries) => self.dict(entries.iter()),
            Attr::Opaque(text) => self.put(&text.spelling),
        }
    }

    /// `fastmath<nnan,ninf>` or `overflow<nsw>`.
    pub fn flags(&mut self, attr: &Attr) {
        let (keyword, words) = match attr {
            Attr::FastMath(flags) if flags.is_all() => ("fastmath", "fast".into()),
            Attr::FastMath(flags) => ("fastmath", flags.words().join(",")),
            Attr::Overflow(flags) => {
                ("overflow", flags.iter_names().map(|(name, _)| name.to_lowercase()).collect::<Vec<_>>().join(", "))
            }
            _ => return,
        };
        self.show(format_args!("{keyword}<{}>", if words.is_empty() { "none" } else { &words }));
    }

    pub fn string(&mut self, text: &str) {
        self.show(format_args!("\"{text}\""));
    }

    pub fn word_or_string(&mut self, name: &str) {
        if is_word(name) { self.put(name) } else { self.string(name) }
    }

    pub fn dict<'e>(&mut self, entries: impl Iterator<Item = (&'e str, &'e Attr)>) {
        self.put("{");
        self.list(entries, |printer, (name, attr)| {
            printer.word_or_string(name);
            if *attr != Attr::Unit {
                printer.put(" = ");
                printer.attr(attr);
            }
        });
        self.put("}");
    }

    /// `prefix` and the attributes that `keep` lets through, unless there are none.
    pub fn opt_dict(&mut self, prefix: &str, attrs: &Attrs, keep: impl Fn(&str) -> bool) {
        let mut entries = attrs.iter().filter(|(name, _)| keep(name)).peekable();
        if entries.peek().is_some() {
            self.put(prefix);
            self.dict(entries);
        }
    }
}
