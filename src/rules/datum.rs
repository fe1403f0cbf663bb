//! What a rule's variables hold.

use std::rc::Rc;

use crate::egraph::{Id, Operator};
use crate::ir::{Attr, Elem, FloatPredicate, IntPredicate, OpKind, Text, Type, UPDATES};
use crate::pattern::{Key, Literal};

#[derive(Clone, Debug, PartialEq)]
pub enum Datum {
    /// A value of the kernel: an e-class.
    Term(Id),
    /// The op of this node, with its attributes.
    Op(Id),
    Int(i64),
    Float(f64),
    Bool(bool),
    List(Rc<[Datum]>),
    Elem(Elem),
    Type(Type),
    Word(Text),
    Kind(OpKind),
}

impl From<&Literal> for Datum {
    fn from(literal: &Literal) -> Self {
        match literal {
            Literal::Int(value) => Self::Int(*value),
            Literal::Float(value) => Self::Float(*value),
            Literal::Elem(elem) => Self::Elem(*elem),
            Literal::Word(word) => Self::Word(word.clone()),
            Literal::Op(kind) => Self::Kind(*kind),
        }
    }
}

impl FromIterator<Datum> for Datum {
    fn from_iter<I: IntoIterator<Item = Datum>>(items: I) -> Self {
        Self::List(items.into_iter().collect())
    }
}

impl Datum {
    pub fn of_ints(values: &[i64]) -> Self {
        values.iter().copied().map(Self::Int).collect()
    }

    pub fn term(&self) -> Option<Id> {
        match self {
            Self::Term(class) => Some(*class),
            _ => None,
        }
    }

    pub fn int(&self) -> Option<i64> {
        match self {
            Self::Int(value) => Some(*value),
            _ => None,
        }
    }

    pub fn list(&self) -> Option<&[Datum]> {
        match self {
            Self::List(items) => Some(items),
            _ => None,
        }
    }

    pub fn ints(&self) -> Option<Vec<i64>> {
        self.list()?.iter().map(Self::int).collect()
    }

    /// The bits of a number as a value of `elem`, if it fits. An integer may be read as signed or as unsigned, and
    /// must be exact as a float. A float is rounded, but not to zero or infinity.
    pub fn bits(&self, elem: Elem) -> Option<u64> {
        match (self, elem) {
            (&Self::Int(value), Elem::Int(_) | Elem::Index) => {
                let bits = elem.wrap(value);
                (elem.signed(bits) == value || bits == value as u64).then_some(bits)
            }
            (&Self::Int(value), Elem::Float(float)) => {
                Some(float.from_f64(value as f64)).filter(|&bits| float.to_f64(bits) as i128 == i128::from(value))
            }
            (&Self::Float(value), Elem::Float(float)) => Some(float.from_f64(value)).filter(|&bits| {
                let rounded = float.to_f64(bits);
                !rounded.is_nan() && (rounded == 0.0) == (value == 0.0) && rounded.is_finite() == value.is_finite()
            }),
            _ => None,
        }
    }

    /// What `:key` holds for an op.
    pub fn of_key(operator: &Operator, key: Key) -> Option<Self> {
        let kind = operator.kind()?;
        Some(match key {
            Key::Shape => Self::of_ints(operator.ty.shape()),
            Key::To => Self::Elem(operator.ty.elem()?),
            Key::With => Self::Kind(operator.combiner?),
            Key::Predicate if kind == OpKind::Cmpi => Self::Word(IntPredicate::of(&operator.attrs)?.word().into()),
            Key::Predicate => Self::Word(FloatPredicate::of(&operator.attrs)?.word().into()),
            Key::Reverse => Self::Int(operator.attrs.flag("reverse").into()),
            Key::Update => {
                Self::Word((*UPDATES.get(usize::try_from(operator.attrs.int(attr_name(kind, key))? - 1).ok()?)?).into())
            }
            Key::PropagateNan => {
                Self::Word(if operator.attrs.int(key.name()).unwrap_or(0) == 0 { "none" } else { "all" }.into())
            }
            _ => match operator.attrs.get(attr_name(kind, key))? {
                Attr::Ints { values, .. } => Self::of_ints(values),
                Attr::Str(text) => Self::Word(text.clone()),
                Attr::Type(ty) => Self::Type(ty.clone()),
                other => Self::Int(other.as_int()?),
            },
        })
    }

    /// The attribute that this is as the value of `:key`.
    pub fn to_attr(&self, kind: OpKind, key: Key) -> Option<Attr> {
        const PROPAGATE_ALL: i64 = 0xFFFF;
        Some(match (key, self) {
            (Key::Predicate, Self::Word(word)) if kind == OpKind::Cmpi => {
                Attr::int(IntPredicate::from_word(word)? as i64, Elem::I64)
            }
            (Key::Predicate, Self::Word(word)) => Attr::int(FloatPredicate::from_word(word)? as i64, Elem::I64),
            (Key::PropagateNan, Self::Word(word)) => {
                Attr::int(if &**word == "none" { 0 } else { PROPAGATE_ALL }, Elem::I32)
            }
            (Key::Axis | Key::Start | Key::End, &Self::Int(value)) => {
                Attr::int(i32::try_from(value).ok()?.into(), Elem::I32)
            }
            (Key::Reverse, &Self::Int(value)) => Attr::bool(value != 0),
            (Key::Update, Self::Word(word)) => {
                Attr::int(UPDATES.iter().position(|update| update == &&**word)? as i64 + 1, Elem::I32)
            }
            (Key::Order, _) => Attr::ints(&self.ints()?, Elem::I32),
            (Key::Sizes | Key::Strides, _) => Attr::ints(&self.ints()?, Elem::I64),
            (Key::Symbol, Self::Word(word)) => Attr::Str(word.clone()),
            (Key::Buffer, Self::Type(ty)) => Attr::Type(ty.clone()),
            _ => return None,
        })
    }
}

/// MLIR's name for the attribute behind `key`; the `tensor` and `dsa` slices spell theirs differently.
pub fn attr_name(kind: OpKind, key: Key) -> &'static str {
    match key {
        Key::Update => "atomic_rmw_op",
        Key::Sizes => kind.own_attrs()[1],
        Key::Strides => kind.own_attrs()[2],
        _ => key.name(),
    }
}
