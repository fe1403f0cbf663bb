//! Numbers and `dense` literals, bit for bit.

use super::cursor::{Cause, Cursor, Parsed, integer_value, invalid, refuse};
use super::parser::Parser;
use super::printer::Printer;
use crate::ir::{Attr, Elem, Float, Type};

/// The bits of the literal at `offset` as an `elem`.
pub fn bits(literal: &str, elem: Elem, offset: usize) -> Parsed<u64> {
    let fits = |value: &i128| (-(1 << (elem.bits() - 1))..1 << elem.bits()).contains(value);
    let integer = || integer_value(literal).filter(fits).map(|value| elem.wrap(value as i64));
    let bits = match (elem, literal) {
        (Elem::I1, "true") => Some(1),
        (Elem::I1, "false") => Some(0),
        (Elem::Int(_) | Elem::Index, _) => integer(),
        (Elem::Float(_), _) if literal.starts_with("0x") => integer(),
        // Like MLIR, round to a double first.
        (Elem::Float(float), _) if literal.contains('.') => literal.parse().ok().map(|value| float.from_f64(value)),
        _ => None,
    };
    bits.map_or_else(|| invalid(offset, format!("`{literal:.40}` is not a value of type `{elem}`")), Ok)
}

impl Cursor<'_> {
    fn element(&mut self, elem: Elem) -> Parsed<u64> {
        let start = self.at;
        let literal = self.opt_word().map_or_else(|| self.numeral(), Ok)?;
        bits(literal, elem, start)
    }

    /// Nested lists of exactly this shape.
    fn elements(&mut self, shape: &[i64], elem: Elem, elements: &mut Vec<u64>) -> Parsed<()> {
        let Some((&size, inner)) = shape.split_first() else {
            return self.element(elem).map(|bits| elements.push(bits));
        };
        let start = self.at;
        self.expect("[")?;
        let mut count = 0;
        while count == 0 || self.eat(",") {
            self.elements(inner, elem, elements)?;
            count += 1;
        }
        if count != size {
            return invalid(start, format!("the list has {count} element(s), but the type says {size}"));
        }
        self.expect("]")
    }

    /// `"0x..."`: one element or all of them, little-endian.
    fn blob(&mut self, lanes: u64, elem: Elem) -> Parsed<Vec<u64>> {
        let start = self.at;
        let digit = |byte: u8| char::from(byte).to_digit(16).map(u64::from);
        let byte = |pair: &[u8]| Some(digit(pair[0])? << 4 | digit(*pair.get(1)?)?);
        let digits = self.string()?.strip_prefix("0x");
        let Some(bytes) = digits
            .and_then(|hex| hex.as_bytes().chunks(2).map(|pair| Some(byte(pair)? as u8)).collect::<Option<Vec<_>>>())
        else {
            return invalid(start, "expected pairs of hexadecimal digits after `0x`");
        };
        let (length, width) = (bytes.len() as u64, elem.bytes());
        if elem == Elem::I1 && matches!(bytes[..], [0 | 0xFF]) {
            return Ok(vec![u64::from(bytes[0] & 1)]);
        }
        if elem == Elem::I1 && length == lanes.div_ceil(8) {
            return Ok((0..lanes as usize).map(|lane| u64::from(bytes[lane / 8] >> (lane % 8) & 1)).collect());
        }
        if length != width && length != lanes.saturating_mul(width) {
            return invalid(start, format!("{length} byte(s) are not {lanes} element(s) of type `{elem}`"));
        }
        let element = |bytes: &[u8]| elem.wrap(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | i64::from(byte)));
        Ok(bytes.chunks(width as usize).map(element).collect())
    }
}

impl Parser<'_> {
    /// The `: type` after a numeral, or the type that it has without one.
    pub fn number_type(&mut self, numeral: &str) -> Parsed<Type> {
        if self.cursor.eat(":") {
            return self.ty();
        }
        Ok(if numeral.contains('.') { Elem::Float(Float::F64) } else { Elem::I64 }.into())
    }

    /// The value of an `arith.constant`, and its type.
    pub fn constant(&mut self) -> Parsed<(Attr, Type)> {
        let start = self.cursor.at;
        let unfamiliar = || refuse(Cause::Unfamiliar, start, "this kind of constant is not supported");
        if self.cursor.sees("true") || self.cursor.sees("false") {
            return Ok((self.attr()?, Elem::I1.into()));
        }
        if matches!(self.cursor.peek(), b'-' | b'0'..=b'9') {
            let numeral = self.cursor.numeral()?;
            let Type::Scalar(elem) = self.number_type(numeral)? else { return unfamiliar() };
            return Ok((Attr::Number { bits: bits(numeral, elem, start)?, elem }, elem.into()));
        }
        if !self.cursor.eat("dense") || self.cursor.peek() != b'<' {
            self.cursor.at = start;
            self.attr()?;
            return unfamiliar();
        }
        let mut inside = self.cursor;
        self.cursor.bracketed()?;
        self.cursor.expect(":")?;
        let ty = self.ty()?;
        let elem = match &ty {
            Type::Tensor(tensor) if ty.is_static() && ty.lanes() > 0 => tensor.elem,
            Type::Scalar(_) => return invalid(start, format!("a `dense` value cannot have type `{ty}`")),
            _ => return unfamiliar(),
        };
        inside.advance(1);
        let mut elements = Vec::new();
        match inside.peek() {
            b'"' => elements = inside.blob(ty.lanes(), elem)?,
            b'[' => inside.elements(ty.shape(), elem, &mut elements)?,
            _ => elements.push(inside.element(elem)?),
        }
        inside.expect(">")?;
        Ok((Attr::dense(&elements, elem), ty))
    }
}

/// A decimal that reads back as `bits`: MLIR's six places, or as few more as it takes.
fn decimal(float: Float, bits: u64) -> Option<String> {
    let value = Some(float.to_f64(bits)).filter(|value| value.is_finite())?;
    let reads_back = |text: &String| text.parse().is_ok_and(|value| float.from_f64(value) == bits);
    let text = (6..=16).map(|places| format!("{value:.places$e}")).find(reads_back)?;
    let (digits, exponent) = text.split_once('e')?;
    Some(format!("{digits}e{:+03}", exponent.parse::<i32>().ok()?))
}

impl Printer<'_> {
    fn number(&mut self, bits: u64, elem: Elem) {
        match elem {
            Elem::I1 => self.show(bits != 0),
            Elem::Float(float) => match decimal(float, bits) {
                Some(text) => self.put(&text),
                None => self.show(format_args!("0x{bits:00$X}", float.bits() as usize / 4)),
            },
            _ => self.show(elem.signed(bits)),
        }
    }

    pub fn typed_number(&mut self, bits: u64, elem: Elem) {
        self.number(bits, elem);
        if elem != Elem::I1 {
            self.show(format_args!(" : {elem}"));
        }
    }

    pub fn constant(&mut self, value: &Attr, ty: &Type) {
        let Type::Tensor(tensor) = ty else { return self.attr(value) };
        self.put("dense<");
        match value {
            Attr::Number { bits, elem } => self.number(*bits, *elem),
            Attr::Elements(elements) => self.elements(elements, &tensor.shape, tensor.elem),
            other => self.attr(other),
        }
        self.put("> : ");
        self.ty(ty);
    }

    fn elements(&mut self, elements: &[u64], shape: &[i64], elem: Elem) {
        let Some((&size, inner)) = shape.split_first() else { return self.number(elements[0], elem) };
        self.put("[");
        self.list(elements.chunks(elements.len() / size as usize), |printer, row| printer.elements(row, inner, elem));
        self.put("]");
    }
}
