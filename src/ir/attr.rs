//! Attributes, under the names and encodings of MLIR's generic form.
//!
//! An attribute that holds its default (`fastmath<none>`, `isVolatile = false`) or that follows from the operands
//! (`operandSegmentSizes`) is never stored, so equal ops have equal attributes however they were written.

use std::sync::Arc;

use super::{Elem, Spelled, Text, Type};

/// Marks an `scf.if` whose else-arm is a fallback that is not expected to run.
pub const VERSIONED: &str = "tilesat.versioned";

/// Marks a function that is right only where one thread runs each program.
pub const SINGLE_THREADED: &str = "tilesat.single_threaded";

/// Marks a function in which a reduce may combine its elements in another order than the original did.
pub const REORDERED: &str = "tilesat.reordered";

/// On a guard, or on an assumption that still needs one: in how many launches of a hundred it is taken to hold.
pub const LIKELIHOOD: &str = "tilesat.percent";

/// On a loop whose bounds are known only at run time: how many trips the rule that made it expects.
pub const TRIPS: &str = "tilesat.trips";

/// On a parameter of an outlined function: the argument may be an unspecified value, so that no guard may test it.
pub const MAY_BE_UNSPECIFIED: &str = "tilesat.may_be_unspecified";

/// The same, if it may be poison.
pub const MAY_BE_POISON: &str = "tilesat.may_be_poison";

/// On an `llvm.intr.assume` that a rule made. It passes a fact on to later rules, and never reaches the output.
pub const INTERNAL: &str = "tilesat.internal";

/// What a `tt.atomic_rmw` can do. Its attribute counts them from one.
pub const UPDATES: [&str; 10] = ["and", "or", "xor", "add", "fadd", "max", "min", "umax", "umin", "exch"];

bitflags::bitflags! {
    /// MLIR's fast-math flags: the freedoms a rewrite may take with floats.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct FastMath: u8 {
        const REASSOC = 1;
        const NNAN = 1 << 1;
        const NINF = 1 << 2;
        const NSZ = 1 << 3;
        const ARCP = 1 << 4;
        const CONTRACT = 1 << 5;
        const AFN = 1 << 6;
    }

    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Overflow: u8 {
        const NSW = 1;
        const NUW = 1 << 1;
    }
}

impl FastMath {
    /// The flag that MLIR spells `word`; `fast` is all of them.
    pub fn from_word(word: &str) -> Option<Self> {
        match word {
            "fast" => Some(Self::all()),
            "none" => Some(Self::empty()),
            _ => Self::from_name(&word.to_ascii_uppercase()),
        }
    }

    pub fn words(self) -> Vec<String> {
        self.iter_names().map(|(name, _)| name.to_ascii_lowercase()).collect()
    }
}

macro_rules! predicates {
    ($name:ident: $($variant:ident $word:literal)*) => {
        /// In the order of MLIR's numbering, which the `predicate` attribute holds.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($variant),* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn word(self) -> &'static str {
                match self { $(Self::$variant => $word),* }
            }

            pub fn from_word(word: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|predicate| predicate.word() == word)
            }

            pub fn of(attrs: &Attrs) -> Option<Self> {
                Self::ALL.get(usize::try_from(attrs.int("predicate")?).ok()?).copied()
            }

            pub fn attrs(self) -> Attrs {
                Attrs::default().with("predicate", Attr::int(self as i64, Elem::I64))
            }
        }
    };
}

predicates!(IntPredicate: Eq "eq" Ne "ne" Slt "slt" Sle "sle" Sgt "sgt" Sge "sge" Ult "ult" Ule "ule" Ugt "ugt" Uge "uge");
predicates!(FloatPredicate: False "false" Oeq "oeq" Ogt "ogt" Oge "oge" Olt "olt" Ole "ole" One "one" Ord "ord"
    Ueq "ueq" Ugt "ugt" Uge "uge" Ult "ult" Ule "ule" Une "une" Uno "uno" True "true");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attr {
    Unit,
    /// A typed number; `true` and `false` are `i1`. As the `value` of a tensor constant, it is a splat.
    Number {
        bits: u64,
        elem: Elem,
    },
    /// The `value` of a tensor constant whose elements differ, in row-major order.
    Elements(Arc<[u64]>),
    /// What stands between the quotes, escapes included. A `callee` is held so too, without its `@`.
    Str(Text),
    /// `array<i32: 1, 0>`.
    Ints {
        elem: Elem,
        values: Arc<[i64]>,
    },
    Type(Type),
    /// The attribute `fastmath`.
    FastMath(FastMath),
    /// The attribute `overflowFlags`.
    Overflow(Overflow),
    List(Arc<[Attr]>),
    Dict(Attrs),
    Opaque(Spelled),
}

impl Attr {
    pub fn int(value: i64, elem: Elem) -> Attr {
        Self::Number { bits: elem.wrap(value), elem }
    }

    pub fn bool(value: bool) -> Attr {
        Self::int(value.into(), Elem::I1)
    }

    /// The `value` of a tensor constant with these elements, of which there is at least one.
    pub fn dense(elements: &[u64], elem: Elem) -> Attr {
        let is_splat = elements.iter().all(|&bits| bits == elements[0]);
        if is_splat { Self::Number { bits: elements[0], elem } } else { Self::Elements(elements.into()) }
    }

    pub fn ints(values: &[i64], elem: Elem) -> Attr {
        Self::Ints { elem, values: values.into() }
    }

    /// The attribute `function_type`: a list of the input types and a list of the result types.
    pub fn function_type(inputs: Vec<Type>, results: Vec<Type>) -> Attr {
        Self::List([inputs, results].map(|types| Self::List(types.into_iter().map(Self::Type).collect())).into())
    }

    /// An integer, signed, except that `true` is 1.
    pub fn as_int(&self) -> Option<i64> {
        match *self {
            Self::Number { bits, elem: Elem::I1 } => Some(bits as i64),
            Self::Number { bits, elem } if elem.is_int() => Some(elem.signed(bits)),
            _ => None,
        }
    }
}

/// Named attributes, sorted by name. Cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attrs(Option<Arc<[(Text, Attr)]>>);

impl Attrs {
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Attr)> {
        self.entries().iter().map(|(name, attr)| (&**name, attr))
    }

    fn entries(&self) -> &[(Text, Attr)] {
        self.0.as_deref().unwrap_or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn get(&self, name: &str) -> Option<&Attr> {
        self.iter().find_map(|(key, attr)| (key == name).then_some(attr))
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn int(&self, name: &str) -> Option<i64> {
        self.get(name)?.as_int()
    }

    /// Whether `name` is there as a unit attribute or as `true`.
    pub fn flag(&self, name: &str) -> bool {
        self.get(name).is_some_and(|attr| *attr == Attr::Unit || attr.as_int() == Some(1))
    }

    pub fn ints(&self, name: &str) -> Option<&[i64]> {
        match self.get(name)? {
            Attr::Ints { values, .. } => Some(values),
            _ => None,
        }
    }

    pub fn str(&self, name: &str) -> Option<&str> {
        match self.get(name)? {
            Attr::Str(text) => Some(text),
            _ => None,
        }
    }

    /// The input and result types of a function.
    pub fn function_type(&self) -> Option<(Vec<&Type>, Vec<&Type>)> {
        fn types(list: &Attr) -> Option<Vec<&Type>> {
            let Attr::List(items) = list else { return None };
            items.iter().map(|item| if let Attr::Type(ty) = item { Some(ty) } else { None }).collect()
        }
        let Attr::List(lists) = self.get("function_type")? else { return None };
        Some((types(lists.first()?)?, types(lists.get(1)?)?))
    }

    /// The bits of a scalar or splat constant.
    pub fn splat_value(&self) -> Option<u64> {
        match self.get("value")? {
            Attr::Number { bits, .. } => Some(*bits),
            _ => None,
        }
    }

    pub fn fast_math(&self) -> FastMath {
        match self.get("fastmath") {
            Some(Attr::FastMath(flags)) => *flags,
            _ => FastMath::empty(),
        }
    }

    pub fn overflow(&self) -> Overflow {
        match self.get("overflowFlags") {
            Some(Attr::Overflow(flags)) => *flags,
            _ => Overflow::empty(),
        }
    }

    #[must_use]
    pub fn with(&self, name: &str, attr: Attr) -> Attrs {
        let (before, rest) = self.entries().split_at(self.entries().partition_point(|(key, _)| &**key < name));
        let replaced = rest.first().filter(|(key, _)| &**key == name);
        let own = (replaced.map_or_else(|| name.into(), |(key, _)| key.clone()), attr);
        Self(Some(
            before
                .iter()
                .cloned()
                .chain([own])
                .chain(rest[usize::from(replaced.is_some())..].iter().cloned())
                .collect(),
        ))
    }

    #[must_use]
    pub fn filter(&self, keep: impl Fn(&str) -> bool) -> Attrs {
        if self.iter().all(|(name, _)| keep(name)) {
            return self.clone();
        }
        self.entries().iter().filter(|(name, _)| keep(name)).cloned().collect()
    }
}

impl FromIterator<(Text, Attr)> for Attrs {
    fn from_iter<I: IntoIterator<Item = (Text, Attr)>>(entries: I) -> Self {
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        Self((!entries.is_empty()).then(|| entries.into()))
    }
}
