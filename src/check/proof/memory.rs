//! Global memory as a function leaves it: what it held at first, and the writes since then.
//!
//! It is made of words as wide as the narrowest access, and an address names one word. Every access is aligned to its
//! size, so two words that have different addresses do not overlap.

use super::effects::Access;
use super::elementwise::Lane;
use super::terms::{Function, Source, Term, Terms};
use crate::egraph::Point;
use crate::ir::{Elem, OpKind};

pub struct Memory {
    word_bytes: u64,
    /// Each of one word, oldest first.
    writes: Vec<Access>,
}

impl Memory {
    pub fn new(word_bytes: u64) -> Self {
        Self { word_bytes, writes: Vec::new() }
    }

    /// The addresses of the words of an element, and their type. An element of one word keeps its own.
    fn words(&self, terms: &mut Terms, address: Term, elem: Elem) -> (Vec<Term>, Elem) {
        let offsets = (0..elem.bytes()).step_by(self.word_bytes as usize);
        let addresses = offsets.map(|offset| terms.with_int(OpKind::Addi, address, offset as i64)).collect();
        let word = Elem::Int(8 * self.word_bytes as u8);
        (addresses, if elem.bits() == word.bits() { elem } else { word })
    }

    pub fn read(&self, terms: &mut Terms, address: Term, elem: Elem) -> Lane {
        let (addresses, word) = self.words(terms, address, elem);
        let mut words = Vec::new();
        for address in addresses {
            let initial = Function::Input(Source::Memory(Point::ROOT, self.word_bytes));
            let initial = terms.apply(initial, &[address], Elem::Int(8 * self.word_bytes as u8));
            let mut lane = Lane::known(terms.cast(OpKind::ArithBitcast, initial, word));
            for (write, written) in self.writes.iter().filter_map(|write| Some((write, write.value?))) {
                let is_there = terms.same(write.address, address);
                let is_hit = terms.and([write.mask, is_there]);
                let written = Lane { value: terms.cast(OpKind::ArithBitcast, written.value, word), ..written };
                lane = terms.choose(is_hit, written, lane);
            }
            words.push(lane);
        }
        if word == elem {
            return words[0];
        }
        let whole = Elem::Int(8 * elem.bytes() as u8);
        let mut bits = terms.constant(0, whole);
        for (at, lane) in (0..).zip(&words) {
            let part = terms.resize(OpKind::Extui, lane.value, whole);
            let part = terms.with_int(OpKind::Shli, part, at * i64::from(word.bits()));
            bits = terms.op(OpKind::Ori, &[bits, part]);
        }
        let value = terms.cast(if elem == Elem::I1 { OpKind::Trunci } else { OpKind::ArithBitcast }, bits, elem);
        Lane { unspecified: terms.or(words.iter().map(|lane| lane.unspecified)), ..Lane::known(value) }
    }

    /// Poison that is stored becomes merely unspecified.
    pub fn write(&mut self, terms: &mut Terms, mask: Term, address: Term, lane: Lane) {
        let elem = terms[lane.value].elem;
        let (addresses, word) = self.words(terms, address, elem);
        for (at, address) in (0..).zip(addresses) {
            let mut value = lane.value;
            if word != elem {
                let bits = terms.raw(value);
                let shifted = terms.with_int(OpKind::Shrui, bits, at * i64::from(word.bits()));
                value = terms.resize(OpKind::Extui, shifted, word);
            }
            let value = Some(Lane { value, poison: Term::FALSE, ..lane });
            self.writes.push(Access { mask, address, bytes: self.word_bytes, value });
        }
    }
}
