//! What the names of values and blocks stand for while a file is read.

use std::mem;

use rustc_hash::FxHashMap;

use super::cursor::{Parsed, invalid};
use super::parser::Parser;
use crate::ir::{Block, OpKind, Type, Value, ValueInfo};

/// `%x#1` is `("x", 1)`, and `%x` is `("x", 0)`.
pub type Key<'a> = (&'a str, usize);

/// A mention of a value, and where it stands.
#[derive(Clone, Copy)]
pub struct Use {
    pub value: Value,
    pub offset: usize,
}

#[derive(Default)]
pub struct Scopes<'a> {
    visible: FxHashMap<Key<'a>, Value>,
    /// Each definition with what it hid, to be undone where its region ends.
    defined: Vec<(Key<'a>, Option<Value>)>,
    /// Values used ahead of their definition, which the order of blocks allows.
    awaited: FxHashMap<Key<'a>, Use>,
    /// Values numbered below this lie outside the function, and cannot be named.
    first_reachable: usize,
    /// Values numbered below this lie outside an unknown op, whose regions may reuse their names.
    first_protected: usize,
}

/// What to restore where a region ends.
pub struct Outer<'a> {
    defined: usize,
    awaited: Option<FxHashMap<Key<'a>, Use>>,
    first_reachable: usize,
    first_protected: usize,
}

fn spelled((name, index): Key) -> String {
    if index == 0 { format!("%{name}") } else { format!("%{name}#{index}") }
}

impl<'a> Scopes<'a> {
    pub fn get(&self, key: Key<'a>) -> Option<Value> {
        self.visible.get(&key).copied().filter(|value| value.index() >= self.first_reachable)
    }

    pub fn enter(&mut self, owner: OpKind, next_value: usize) -> Outer<'a> {
        let is_isolated = owner.is_function() || owner == OpKind::Module;
        let outer = Outer {
            defined: self.defined.len(),
            awaited: is_isolated.then(|| mem::take(&mut self.awaited)),
            first_reachable: self.first_reachable,
            first_protected: self.first_protected,
        };
        if is_isolated {
            self.first_reachable = next_value;
        }
        if is_isolated || owner == OpKind::Unknown {
            self.first_protected = next_value;
        }
        outer
    }

    pub fn leave(&mut self, outer: Outer<'a>) -> Parsed<()> {
        if let Some(awaited) = outer.awaited {
            self.check_resolved()?;
            self.awaited = awaited;
        }
        for (key, hidden) in self.defined.drain(outer.defined..).rev() {
            match hidden {
                Some(value) => self.visible.insert(key, value),
                None => self.visible.remove(&key),
            };
        }
        (self.first_reachable, self.first_protected) = (outer.first_reachable, outer.first_protected);
        Ok(())
    }

    pub fn check_resolved(&self) -> Parsed<()> {
        match self.awaited.iter().min_by_key(|(_, first)| first.offset) {
            Some((&key, first)) => invalid(first.offset, format!("use of undefined value `{}`", spelled(key))),
            None => Ok(()),
        }
    }
}

/// The block labels of one region, numbered as they are first mentioned.
#[derive(Default)]
pub struct Labels<'a> {
    numbers: FxHashMap<&'a str, usize>,
    labels: Vec<Label<'a>>,
}

struct Label<'a> {
    name: &'a str,
    offset: usize,
    block: Option<usize>,
}

impl Labels<'_> {
    pub fn len(&self) -> usize {
        self.labels.len()
    }

    /// Turns the successors in `blocks` from label numbers into block numbers.
    pub fn resolve(&self, blocks: &mut [Block]) -> Parsed<()> {
        let block_of = |label: &Label| match label.block {
            Some(block) => Ok(block),
            None => invalid(label.offset, format!("use of undefined block `{}`", label.name)),
        };
        let numbers = self.labels.iter().map(block_of).collect::<Parsed<Vec<_>>>()?;
        for successor in blocks.iter_mut().flat_map(|block| &mut block.ops).flat_map(|op| &mut op.successors) {
            successor.block = numbers[successor.block];
        }
        Ok(())
    }
}

impl<'a> Parser<'a> {
    /// `%name`, as the name.
    pub fn value_name(&mut self) -> Parsed<&'a str> {
        if self.cursor.peek() != b'%' {
            return self.cursor.expected("a value such as `%x`");
        }
        Ok(&self.cursor.name()?[1..])
    }

    pub fn value_key(&mut self) -> Parsed<Key<'a>> {
        let name = self.value_name()?;
        if self.cursor.peek() == b'#' && self.cursor.byte(self.cursor.at + 1).is_ascii_digit() {
            self.cursor.advance(1);
            return Ok((name, self.cursor.integer()? as usize));
        }
        Ok((name, 0))
    }

    pub fn operand(&mut self) -> Parsed<Use> {
        let offset = self.cursor.at;
        let key = self.value_key()?;
        Ok(self.mention(key, offset))
    }

    pub fn mention(&mut self, key: Key<'a>, offset: usize) -> Use {
        let value = self.scopes.get(key).unwrap_or_else(|| {
            let ahead = || Use { value: self.values.add(Type::Unstated), offset };
            self.scopes.awaited.entry(key).or_insert_with(ahead).value
        });
        Use { value, offset }
    }

    pub fn define(&mut self, key: Key<'a>, offset: usize, info: ValueInfo) -> Parsed<Value> {
        let first_protected = self.scopes.first_protected;
        let awaited = if self.scopes.awaited.is_empty() { None } else { self.scopes.awaited.remove(&key) };
        let value = match awaited {
            Some(first) => {
                let stated = mem::replace(&mut self.values[first.value], info).ty;
                self.state(first, &stated)?;
                first.value
            }
            None => self.values.push(info),
        };
        let hidden = self.scopes.visible.insert(key, value);
        if hidden.is_some_and(|hidden| hidden.index() >= first_protected) {
            return invalid(offset, format!("`%{}` is defined twice", key.0));
        }
        self.scopes.defined.push((key, hidden));
        Ok(value)
    }

    /// Takes note that the text gives `operand` the type `ty`.
    pub fn state(&mut self, operand: Use, ty: &Type) -> Parsed<()> {
        let known = &mut self.values[operand.value].ty;
        if *known == Type::Unstated {
            *known = ty.clone();
        } else if known != ty && *ty != Type::Unstated {
            let name = super::cursor::Cursor { at: operand.offset, ..self.cursor }.name()?;
            return invalid(operand.offset, format!("`{name}` has type `{known}`, but is used here as `{ty}`"));
        }
        Ok(())
    }

    /// `^name`, as a number for [`Labels::resolve`].
    pub fn label(&mut self) -> Parsed<usize> {
        let offset = self.cursor.at;
        if self.cursor.peek() != b'^' {
            return self.cursor.expected("a block such as `^bb1`");
        }
        let name = self.cursor.name()?;
        let Labels { numbers, labels } = &mut self.labels;
        Ok(*numbers.entry(name).or_insert_with(|| {
            labels.push(Label { name, offset, block: None });
            labels.len() - 1
        }))
    }

    pub fn define_label(&mut self, block: usize) -> Parsed<()> {
        let offset = self.cursor.at;
        let number = self.label()?;
        let label = &mut self.labels.labels[number];
        match label.block.replace(block) {
            Some(_) => invalid(offset, format!("`{}` is defined twice", label.name)),
            None => Ok(()),
        }
    }
}
