//! The names that values are printed with: the ones they had, as far as those are valid and unique in their scope.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::cursor::is_name_byte;
use crate::ir::{Value, Values};

pub struct Names<'a> {
    values: &'a Values,
    /// By value; empty until it has one.
    given: Vec<Cow<'a, str>>,
    taken: FxHashSet<Cow<'a, str>>,
    /// The names in `taken`, oldest first, and where each open scope begins among them.
    in_scope: Vec<Cow<'a, str>>,
    scopes: Vec<usize>,
    /// Above every number that a value wishes for, so that new values rename no old one.
    next_number: Option<u64>,
    next_suffix: u64,
}

fn is_valid(name: &str) -> bool {
    match name.as_bytes() {
        [] => false,
        bytes @ [b'0'..=b'9', ..] => bytes.iter().all(u8::is_ascii_digit),
        bytes => bytes.iter().copied().all(is_name_byte),
    }
}

/// `x` for `x#1`.
pub fn stem(name: &str) -> &str {
    name.split_once('#').map_or(name, |(stem, _)| stem)
}

impl<'a> Names<'a> {
    pub fn new(values: &'a Values) -> Self {
        let (taken, in_scope, scopes) = Default::default();
        Self {
            values,
            given: vec![Cow::Borrowed(""); values.len()],
            taken,
            in_scope,
            scopes,
            next_number: None,
            next_suffix: 0,
        }
    }

    pub fn open_scope(&mut self) {
        self.scopes.push(self.in_scope.len());
    }

    pub fn close_scope(&mut self) {
        for name in self.in_scope.drain(self.scopes.pop().unwrap_or(0)..) {
            self.taken.remove(&name);
        }
    }

    pub fn of(&mut self, value: Value) -> &str {
        if self.given[value.index()].is_empty() {
            let name = self.choose(self.wish(value));
            self.given[value.index()] = self.take(name);
        }
        &self.given[value.index()]
    }

    /// Chooses the names of an op's results. They are taken only by [`Names::reserve`], after the op's regions.
    pub fn choose_results(&mut self, results: &[Value]) {
        let Some(&first) = results.first().filter(|first| self.given[first.index()].is_empty()) else { return };
        let group = self.wish(first).map(stem);
        let is_member = |(index, &value): (usize, &Value)| match self.wish(value) {
            Some(wish) => {
                wish.split_once('#').is_some_and(|(stem, number)| Some(stem) == group && number.parse() == Ok(index))
            }
            None => group.is_none(),
        };
        if results.len() == 1 {
            self.given[first.index()] = self.choose(self.wish(first));
        } else if results.iter().enumerate().all(is_member) {
            let group = self.choose(group);
            for (index, value) in results.iter().enumerate() {
                self.given[value.index()] = format!("{group}#{index}").into();
            }
        } else {
            // They must differ from each other too.
            self.open_scope();
            results.iter().for_each(|&value| _ = self.of(value));
            self.close_scope();
        }
    }

    pub fn reserve(&mut self, results: &[Value]) {
        for value in results {
            let name = match &self.given[value.index()] {
                Cow::Borrowed(name) => Cow::Borrowed(*name),
                Cow::Owned(name) => Cow::Owned(stem(name).to_owned()),
            };
            self.take(name);
        }
    }

    fn wish(&self, value: Value) -> Option<&'a str> {
        self.values[value].name.as_deref()
    }

    fn take(&mut self, name: Cow<'a, str>) -> Cow<'a, str> {
        if self.taken.insert(name.clone()) {
            self.in_scope.push(name.clone());
        }
        name
    }

    fn choose(&mut self, wish: Option<&'a str>) -> Cow<'a, str> {
        if let Some(wish) = wish.filter(|wish| is_valid(wish) && !self.taken.contains(*wish)) {
            return wish.into();
        }
        let word = wish.filter(|wish| wish.starts_with(|first: char| !first.is_ascii_digit()));
        let word = word.map(|word| word.replace(|letter| !u8::try_from(letter).is_ok_and(is_name_byte), "_"));
        let mut name = word.clone().unwrap_or_default();
        while name.is_empty() || self.taken.contains(&*name) {
            name = match &word {
                Some(word) => {
                    self.next_suffix += 1;
                    format!("{word}_{}", self.next_suffix)
                }
                None => self.fresh_number().to_string(),
            };
        }
        name.into()
    }

    fn fresh_number(&mut self) -> u64 {
        let wished = self.values.iter().filter_map(|info| stem(info.name.as_ref()?).parse::<u32>().ok());
        let number = self.next_number.unwrap_or_else(|| wished.max().map_or(0, |highest| u64::from(highest) + 1));
        self.next_number = Some(number + 1);
        number
    }
}
