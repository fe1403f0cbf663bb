//! How each op is written in a rule: its arguments and its `:keys`.

use crate::ir::{Effect, OpKind, Signature};

/// What can head a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Op(OpKind),
    /// `(unspecified)`: the `other` of a load that has none.
    Unspecified,
    /// `(build ?i COUNT PART OFFSETS)`: a tensor made by a loop that inserts one part on each trip.
    Build,
    /// `(each ?i COUNT STORE)`: a store made on each trip of a loop.
    Each,
    /// `(prefix LENGTH INSIDE OUTSIDE :axis A)`: `INSIDE` for the first `LENGTH` positions of an axis, then `OUTSIDE`.
    Prefix,
    /// `(do STATEMENT...)`: one after another.
    Do,
    /// `(lambda [?a ?b] VALUE)`: the body of a reduce or a scan.
    Lambda,
    /// What a variable that holds a block means in a result: one run of it. For the body of a loop, the second
    /// argument is the counter. It has no spelling of its own.
    Run,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arg {
    Value,
    /// A `[list]` of scalar integers, one for each axis.
    Indices,
}

macro_rules! keys {
    ($($(#[$doc:meta])* $key:ident $name:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Key { $($(#[$doc])* $key),* }

        impl Key {
            /// In a rule, and for an attribute also in MLIR.
            pub fn name(self) -> &'static str {
                match self { $(Self::$key => $name),* }
            }
        }
    };
}

keys! {
    /// The result's shape.
    Shape "shape"
    /// The result's element type.
    To "to"
    /// A value whose shape and layout the result takes.
    Like "like"
    /// The op with which a reduce combines.
    With "with"
    Predicate "predicate"
    Axis "axis"
    Start "start"
    End "end"
    Order "order"
    Sizes "sizes"
    Strides "strides"
    Symbol "symbol"
    PropagateNan "propagateNan"
    Buffer "buffer"
    /// The whole body of a reduce or a scan.
    Body "body"
    /// One of several results.
    Result "result"
    Reverse "reverse"
    /// What an atomic does.
    Update "update"
    /// The views through which a buffer is read.
    View "view"
    /// How many trips a loop is expected to make.
    Trips "trips"
    /// How far the counter of a `build` or an `each` moves after a trip.
    By "by"
    /// How often the condition of a new branch is expected to hold.
    Percent "percent"
}

impl Form {
    const OWN: [(&str, Form); 6] = [
        ("unspecified", Self::Unspecified),
        ("build", Self::Build),
        ("each", Self::Each),
        ("prefix", Self::Prefix),
        ("do", Self::Do),
        ("lambda", Self::Lambda),
    ];

    pub fn from_name(name: &str) -> Option<Form> {
        let own = Self::OWN.iter().find(|(known, _)| *known == name).map(|&(_, form)| form);
        own.or_else(|| OpKind::from_name(name).map(Self::Op))
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        let ops = OpKind::ALL.iter().filter(|&&kind| kind != OpKind::Declared && Self::Op(kind).args().is_some());
        let ops = ops.map(|kind| kind.name());
        ops.chain(Self::OWN.iter().map(|&(name, _)| name))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Op(kind) => kind.name(),
            _ => Self::OWN.iter().find(|&&(_, form)| form == self).map_or("", |&(name, _)| name),
        }
    }

    /// Its arguments, of which a load and a store may leave out the last ones. A library call takes any number of
    /// values. `None` for the ops that rules cannot see.
    pub fn args(self) -> Option<&'static [Arg]> {
        use Arg::{Indices, Value};
        use OpKind::*;
        let values = |count: usize| &[Value; 3][..count];
        Some(match self {
            Self::Unspecified | Self::Do | Self::Lambda | Self::Run => &[],
            Self::Build => &[Value, Indices],
            Self::Each => &[Value],
            Self::Prefix => values(3),
            Self::Op(kind) => match kind {
                Constant | ProgramId | NumPrograms | MakeRange | Poison | Empty => &[],
                Splat | Unsplat | Broadcast | ExpandDims | Reshape | Trans | Reduce | ConvertLayout => values(1),
                DsaBitcast | StagedRead | LocalAlloc | LocalLoad | DsaToTensor | Scan | Split | Assert | Assume => {
                    values(1)
                }
                Join | Gather | ExtractTile | LocalStore | DsaToBuffer => values(2),
                Load | Store | Dot | InsertTile | AtomicRmw | AtomicCas | If => values(3),
                For => &[],
                Extract | ExtractSlice | DsaExtractSlice => &[Value, Indices],
                Insert | InsertSlice | DsaInsertSlice => &[Value, Value, Indices],
                _ if kind.effect() == Effect::Pure => values(kind.signature()?.arity().unwrap_or(1)),
                _ => return None,
            },
        })
    }

    /// Whether it is always a statement, which has a place in program order and is no value of an e-class.
    pub fn is_statement(self) -> bool {
        use OpKind::*;
        matches!(
            self,
            Self::Do
                | Self::Run
                | Self::Lambda
                | Self::Op(For | If | Split | AtomicRmw | AtomicCas | Assert | Assume)
                | Self::Op(LocalAlloc | LocalStore | LocalLoad | StagedRead | DsaToBuffer | DsaToTensor)
        )
    }

    /// The fewest and the most arguments it takes.
    pub fn arity(self) -> (usize, usize) {
        let count = self.args().map_or(0, <[Arg]>::len);
        match self {
            Self::Op(OpKind::Load) => (1, count),
            Self::Op(OpKind::Store | OpKind::AtomicRmw | OpKind::If) => (2, count),
            Self::Op(OpKind::ExternElementwise | OpKind::Reduce | OpKind::Scan) => (1, usize::MAX),
            Self::Do => (0, usize::MAX),
            _ => (count, count),
        }
    }

    /// Its keys besides those for the result's type, and how many of the first ones a result must give.
    pub fn keys(self) -> (&'static [Key], usize) {
        use OpKind::*;
        match self {
            Self::Prefix | Self::Op(ExpandDims | Gather | ProgramId | NumPrograms) => (&[Key::Axis], 1),
            Self::Build | Self::Each => (&[Key::By, Key::Trips], 0),
            Self::Op(If) => (&[Key::Percent], 0),
            Self::Op(Cmpi | Cmpf) => (&[Key::Predicate], 1),
            Self::Op(MakeRange) => (&[Key::Start, Key::End], 0),
            Self::Op(Trans) => (&[Key::Order], 1),
            Self::Op(Reduce) => (&[Key::Axis, Key::With, Key::Body, Key::Result], 1),
            Self::Op(Scan) => (&[Key::Axis, Key::With, Key::Body, Key::Result, Key::Reverse], 1),
            Self::Op(Split) => (&[Key::Result], 0),
            Self::Op(AtomicRmw) => (&[Key::Update], 1),
            Self::Op(LocalLoad) => (&[Key::View], 0),
            Self::Op(ExtractSlice | DsaExtractSlice) => (&[Key::Sizes, Key::Strides], 1),
            Self::Op(InsertSlice | DsaInsertSlice) => (&[Key::Strides], 0),
            Self::Op(ExternElementwise) => (&[Key::Symbol], 1),
            Self::Op(Clampf) => (&[Key::PropagateNan], 1),
            Self::Op(StagedRead) => (&[Key::Buffer], 1),
            Self::Op(LocalAlloc) => (&[Key::Buffer], 0),
            _ => (&[], 0),
        }
    }
}

/// The names that may follow `?op:`, besides op names joined by `|`.
pub const OP_CLASSES: [&str; 5] = ["elementwise", "unary", "binary", "cast", "shape"];

pub fn op_class(name: &str) -> Option<Vec<OpKind>> {
    let has_arity = |kind: OpKind, arity| {
        kind.signature().is_some_and(|signature| signature.arity().is_none_or(|own| own == arity))
    };
    let member = |&kind: &OpKind| match name {
        "unary" => has_arity(kind, 1),
        "binary" => has_arity(kind, 2),
        "cast" => matches!(kind.signature(), Some(Signature::Cast(..))),
        "shape" => {
            matches!(kind, OpKind::Splat | OpKind::Broadcast | OpKind::ExpandDims | OpKind::Reshape | OpKind::Trans)
        }
        _ => kind.is_elementwise(),
    };
    OP_CLASSES.contains(&name).then(|| OpKind::ALL.iter().copied().filter(member).collect())
}
