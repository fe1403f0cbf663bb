//! Ops that a rule file declares by what they equal, such as a chip's own `mk.silu`.
//!
//! In text such an op has the generic form, and is read as an unknown one. Whoever knows its name, a rule set or a
//! target, turns it into [`OpKind::Declared`], which is elementwise and pure like any other.

use std::sync::Arc;

use super::{Attr, Attrs, Builder, Elem, Foreign, Op, OpKind, Type, Value, Values};

/// Whether `name` is one that a rule file may declare: `dialect.op`, in a dialect of which tilesat knows no op.
///
/// That keeps `arith.adf` in a target file a misspelling.
pub fn is_declarable(name: &str) -> bool {
    let is_word = |word: &str| {
        word.starts_with(|first: char| first.is_ascii_alphabetic())
            && word.chars().all(|next| next.is_ascii_alphanumeric() || next == '_')
    };
    let Some((dialect, _)) = name.split_once('.').filter(|_| name.split('.').all(is_word)) else { return false };
    OpKind::ALL.iter().all(|kind| kind.name().split('.').next() != Some(dialect))
}

/// What a declared op computes from one element of each operand, for one choice of element types.
#[derive(Debug)]
pub struct Expansion {
    /// Its values are numbered from the operands on, and then one for each step.
    pub steps: Vec<Step>,
    pub result: usize,
    pub elem: Elem,
    /// Whether it can give poison although no operand is, as by too long a shift.
    pub makes_poison: bool,
}

/// A constant or an elementwise op of the op table.
#[derive(Clone, Debug)]
pub struct Step {
    pub kind: OpKind,
    pub attrs: Attrs,
    pub operands: Vec<usize>,
    pub elem: Elem,
}

impl Expansion {
    /// The attributes of the op `name` that has this meaning.
    pub fn attrs(&self, name: &str) -> Attrs {
        let attrs = Attrs::default().with("symbol", Attr::Str(name.into()));
        if self.makes_poison { attrs.with("makes_poison", Attr::Unit) } else { attrs }
    }

    /// Appends its steps in the shape of `operands`, and returns their result.
    pub fn write(&self, builder: &mut Builder, operands: &[Value]) -> Value {
        let (like, mut values) = (builder.values.ty(operands[0]).clone(), operands.to_vec());
        for step in &self.steps {
            let operands: Vec<Value> = step.operands.iter().map(|&number| values[number]).collect();
            values.push(builder.op(step.kind, &operands, step.attrs.clone(), like.with_elem(step.elem)));
        }
        values[self.result]
    }
}

impl Op {
    /// Whether it is a declared op, or an unknown one that could be: in generic form, with no attribute or region, and
    /// with one result and some operands of one shape.
    pub fn may_be_declared(&self, values: &Values) -> bool {
        let is_bare = |foreign: &Foreign| foreign.custom.is_none() && foreign.properties.is_empty();
        let ([result], [_, ..], Some(foreign)) = (&self.results[..], &self.operands[..], &self.foreign) else {
            return self.kind == OpKind::Declared;
        };
        let like = values.ty(*result);
        let fits =
            |ty: &Type| (ty.is_scalar() || ty.is_tensor()) && ty.elem().is_some_and(|elem| *ty == like.with_elem(elem));
        is_bare(foreign)
            && self.attrs.is_empty()
            && self.regions.is_empty()
            && self.successors.is_empty()
            && self.operands.iter().chain([result]).all(|&value| fits(values.ty(value)))
    }

    /// Makes an op that [may be declared](Op::may_be_declared) a declared one.
    pub fn declare(&mut self, attrs: Attrs) {
        (self.kind, self.attrs, self.foreign) = (OpKind::Declared, attrs, None);
    }

    /// A declared op as the unknown one that its text is.
    pub fn undeclared(&self) -> Op {
        let foreign = Foreign { name: self.name().into(), properties: Attrs::default(), custom: None };
        Op { kind: OpKind::Unknown, attrs: Attrs::default(), foreign: Some(Arc::new(foreign)), ..self.clone() }
    }
}
