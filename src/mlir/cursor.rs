//! Tokens, read straight from the text. MLIR's are too dependent on their place (`4x8xf32`) to be listed up front.

use super::MAX_NESTING;

/// As in MLIR, a carriage return alone also ends a comment.
pub const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// Why reading stopped.
#[derive(Debug)]
pub struct Refusal {
    pub offset: usize,
    pub message: String,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// Wrong in any dialect of MLIR.
    Invalid,
    /// Not the token that the op's syntax has here.
    Syntax,
    /// Well-formed, but with a keyword or a literal that another version or a fork may define.
    Unfamiliar,
}

pub type Parsed<T> = Result<T, Box<Refusal>>;

pub fn refuse<T>(cause: Cause, offset: usize, message: impl Into<String>) -> Parsed<T> {
    Err(Box::new(Refusal { offset, message: message.into(), cause }))
}

pub fn invalid<T>(offset: usize, message: impl Into<String>) -> Parsed<T> {
    refuse(Cause::Invalid, offset, message)
}

pub fn too_deep<T>(offset: usize) -> Parsed<T> {
    invalid(offset, format!("nesting is deeper than the limit of {MAX_NESTING} levels"))
}

pub fn is_word_start(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$')
}

pub fn is_word(text: &str) -> bool {
    text.bytes().next().is_some_and(is_word_start) && text.bytes().all(is_word_byte)
}

/// Of what follows `%`, `^`, `#` or `!`.
pub fn is_name_byte(byte: u8) -> bool {
    is_word_byte(byte) || byte == b'-'
}

/// A place in the text. It always stands at a token or at the end; copy it to look ahead.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub text: &'a str,
    pub at: usize,
    /// Where the previous token ended.
    pub end: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut cursor = Self { text, at: 0, end: 0 };
        cursor.advance(0);
        cursor
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// The byte at `offset`, or 0 past the end.
    pub fn byte(&self, offset: usize) -> u8 {
        self.text.as_bytes().get(offset).copied().unwrap_or(0)
    }

    pub fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    pub fn is_done(&self) -> bool {
        self.at == self.text.len()
    }

    pub fn starts_line(&self) -> bool {
        self.text[self.end..self.at].contains(LINE_ENDS)
    }

    /// The text from `start` to the end of the previous token.
    pub fn since(&self, start: usize) -> &'a str {
        &self.text[start..self.end.max(start)]
    }

    /// Takes `length` bytes as a token, then skips white space and comments.
    pub fn advance(&mut self, length: usize) -> &'a str {
        let token = &self.text[self.at..self.at + length];
        self.end = self.at + length;
        self.at = self.end;
        loop {
            match self.peek() {
                b' ' | b'\n' | b'\t' | b'\r' => self.at += 1,
                b'/' if self.byte(self.at + 1) == b'/' => self.at = self.line_end(self.at),
                _ => return token,
            }
        }
    }

    fn line_end(&self, start: usize) -> usize {
        self.text[start..].find(LINE_ENDS).map_or(self.text.len(), |length| start + length)
    }

    /// The length of the token whose bytes after the first `skip` all pass `test`.
    pub fn run(&self, skip: usize, test: impl Fn(u8) -> bool) -> usize {
        skip + self.rest()[skip..].iter().take_while(|&&byte| test(byte)).count()
    }

    /// Whether the punctuation or the whole word `token` comes next.
    pub fn sees(&self, token: &str) -> bool {
        self.rest().starts_with(token.as_bytes())
            && !(is_word_start(token.as_bytes()[0]) && is_word_byte(self.byte(self.at + token.len())))
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let seen = self.sees(token);
        if seen {
            self.advance(token.len());
        }
        seen
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { self.expected(&format!("`{token}`")) }
    }

    #[cold]
    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        if self.is_done() {
            return invalid(self.end, format!("expected {what}, but the input ends here"));
        }
        let first = self.text[self.at..].chars().next().map_or(0, char::len_utf8);
        let length = if b"%^#!@".contains(&self.peek()) || is_word_byte(self.peek()) {
            self.run(1, is_word_byte).min(40)
        } else {
            first
        };
        let found = self.text[self.at..self.at + length].escape_debug().to_string().replace("\\\"", "\"");
        refuse(Cause::Syntax, self.at, format!("expected {what}, found `{found}`"))
    }

    pub fn opt_word(&mut self) -> Option<&'a str> {
        is_word_start(self.peek()).then(|| self.advance(self.run(1, is_word_byte)))
    }

    /// A name with the sigil that the cursor stands at.
    pub fn name(&mut self) -> Parsed<&'a str> {
        let mut length = self.run(1, is_name_byte);
        if self.byte(self.at + length - 1) == b'-' && self.byte(self.at + length) == b'>' {
            length -= 1;
        }
        if length == 1 {
            return invalid(self.at, format!("expected a name after `{}`", self.peek() as char));
        }
        Ok(self.advance(length))
    }

    /// The offset just past the string that opens at `start`.
    fn string_end(&self, start: usize) -> Parsed<usize> {
        let mut at = start + 1;
        loop {
            match self.text.as_bytes().get(at) {
                Some(b'"') => return Ok(at + 1),
                Some(b'\\') if self.byte(at + 1) != b'\n' => at += 2,
                Some(b'\n') | None => return invalid(start, "this string is not closed"),
                Some(_) => at += 1,
            }
        }
    }

    /// What stands between the quotes.
    pub fn string(&mut self) -> Parsed<&'a str> {
        if self.peek() != b'"' {
            return self.expected("a string");
        }
        let quoted = self.advance(self.string_end(self.at)? - self.at);
        Ok(&quoted[1..quoted.len() - 1])
    }

    /// `@name` or `@"name"`, as the name.
    pub fn symbol(&mut self) -> Parsed<&'a str> {
        match (self.peek(), self.byte(self.at + 1)) {
            (b'@', b'"') => {
                self.advance(1);
                self.string()
            }
            (b'@', _) => Ok(&self.name()?[1..]),
            _ => self.expected("a symbol such as `@kernel`"),
        }
    }

    /// A decimal, hexadecimal or floating-point literal, with its sign.
    pub fn numeral(&mut self) -> Parsed<&'a str> {
        let sign = usize::from(self.peek() == b'-');
        let byte = |length| self.byte(self.at + length);
        if !byte(sign).is_ascii_digit() {
            return self.expected("a number");
        }
        if byte(sign) == b'0' && byte(sign + 1) == b'x' && byte(sign + 2).is_ascii_hexdigit() {
            return Ok(self.advance(self.run(sign + 2, |byte| byte.is_ascii_hexdigit())));
        }
        let digits = |skip| self.run(skip, |byte| byte.is_ascii_digit());
        let mut length = digits(sign);
        if byte(length) == b'.' {
            length = digits(length + 1);
            let exponent = length + 1 + usize::from(matches!(byte(length + 1), b'+' | b'-'));
            if matches!(byte(length), b'e' | b'E') && byte(exponent).is_ascii_digit() {
                length = digits(exponent);
            }
        }
        Ok(self.advance(length))
    }

    pub fn integer(&mut self) -> Parsed<i64> {
        let start = self.at;
        match integer_value(self.numeral()?).and_then(|value| value.try_into().ok()) {
            Some(value) => Ok(value),
            None => invalid(start, "expected an integer that fits in 64 bits"),
        }
    }

    /// From the bracket that the cursor stands at to its partner, both included.
    pub fn bracketed(&mut self) -> Parsed<&'a str> {
        let bytes = self.text.as_bytes();
        let mut open = smallvec::SmallVec::<[u8; 16]>::new();
        let mut at = self.at;
        while let Some(&byte) = bytes.get(at) {
            match byte {
                b'(' | b'[' | b'{' | b'<' if open.len() == MAX_NESTING => return too_deep(at),
                // An affine set compares with `<=` and `>=`, always inside parentheses.
                b'<' | b'>' if self.byte(at + 1) == b'=' && open.last() == Some(&b')') => {}
                b'(' => open.push(b')'),
                b'[' => open.push(b']'),
                b'{' => open.push(b'}'),
                b'<' => open.push(b'>'),
                b'-' if self.byte(at + 1) == b'>' => at += 1,
                b')' | b']' | b'}' | b'>' => match open.pop() {
                    Some(closer) if closer != byte => {
                        return invalid(at, format!("expected `{}`, found `{}`", closer as char, byte as char));
                    }
                    _ if open.is_empty() => return Ok(self.advance(at + 1 - self.at)),
                    _ => {}
                },
                b'"' => at = self.string_end(at)? - 1,
                b'/' if self.byte(at + 1) == b'/' => at = self.line_end(at),
                _ => {}
            }
            at += 1;
        }
        invalid(self.at, format!("this `{}` is not closed before the input ends", self.peek() as char))
    }

    /// A cursor over the text from `start` to the end of the previous token.
    pub fn replay(&self, start: usize) -> Self {
        Self { text: &self.text[..self.end.max(start)], at: start, end: start }
    }

    /// The rest of the text on one line: without comments, and with one space for each run of white space.
    pub fn tidied(mut self) -> Parsed<String> {
        let mut line = String::with_capacity(self.rest().len());
        while !self.is_done() {
            if self.at > self.end {
                line.push(' ');
            }
            line.push_str(self.token()?);
        }
        Ok(line)
    }

    /// Any one token: a string, a name, a word or number, `->`, or a character.
    pub fn token(&mut self) -> Parsed<&'a str> {
        let length = match (self.peek(), self.byte(self.at + 1)) {
            _ if self.is_done() => return self.expected("more"),
            (b'"', _) => self.string_end(self.at)? - self.at,
            (b'#' | b'!' | b'@', next) if is_word_byte(next) => return self.name(),
            (b'-', b'>') => 2,
            (first, _) if is_word_byte(first) => self.run(1, is_word_byte),
            (first, _) if first.is_ascii_graphic() => 1,
            _ => return self.expected("a token"),
        };
        Ok(self.advance(length))
    }
}

/// The value of a decimal or hexadecimal numeral.
pub fn integer_value(numeral: &str) -> Option<i128> {
    let digits = numeral.trim_start_matches('-');
    let magnitude =
        digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16)).ok()?;
    Some(if numeral.starts_with('-') { -i128::from(magnitude) } else { magnitude.into() })
}
