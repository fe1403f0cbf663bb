//! The functions and guards that a rule can call.

macro_rules! functions {
    ($(#[$about:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident $word:literal $arity:expr;)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($(#[$doc])* $variant),* }

        impl $name {
            pub const NAMES: &[&str] = &[$($word),*];

            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($word => Some(Self::$variant),)*
                    _ => None,
                }
            }

            pub fn arity(self) -> std::ops::RangeInclusive<usize> {
                match self { $(Self::$variant => $arity),* }
            }
        }
    };
}

const MANY: usize = usize::MAX;

functions! {
    /// Computed while a rule is applied, from types, attributes and lists.
    Builtin {
        Add "+" 0..=MANY;
        Subtract "-" 2..=2;
        Multiply "*" 0..=MANY;
        /// Rounds down.
        Divide "/" 2..=2;
        Remainder "%" 2..=2;
        Min "min" 1..=MANY;
        Max "max" 1..=MANY;
        /// The smallest power of two that is not below its argument.
        NextPowerOfTwo "next-power-of-two" 1..=1;
        Log2 "log2" 1..=1;
        Exp2 "exp2" 1..=1;
        Equal "=" 2..=2;
        NotEqual "!=" 2..=2;
        Less "<" 2..=2;
        AtMost "<=" 2..=2;
        Greater ">" 2..=2;
        AtLeast ">=" 2..=2;
        Not "not" 1..=1;
        And "and" 0..=MANY;
        Or "or" 0..=MANY;
        If "if" 3..=3;
        /// `(let ?name VALUE... TERM)`.
        Let "let" 3..=MANY;
        /// `(map ?x LIST TERM)`: the term for each element.
        Map "map" 3..=3;
        /// `(fold ?sum FIRST ?x LIST TERM)`: the term for each element in turn, with `?sum` as the one before.
        Fold "fold" 5..=5;
        /// `(apply BODY VALUE...)`: the body of a reduce or a scan, lane by lane.
        Apply "apply" 1..=MANY;

        Shape "shape" 1..=1;
        Rank "rank" 1..=1;
        /// `[0 1 ...]`, up to the rank.
        Axes "axes" 1..=1;
        Lanes "lanes" 1..=1;
        Elem "elem" 1..=1;
        Bits "bits" 1..=1;
        /// Of a float type: integers up to two to this power are exact in it.
        Precision "precision" 1..=1;
        /// Whether two values have one type, layout included.
        SameType "same-type" 2..=2;

        Length "length" 1..=1;
        /// `[0 1 ...]`, up to a number.
        Range "range" 1..=1;
        At "at" 2..=2;
        /// `(with LIST I X)`: the list with element `I` replaced.
        With "with" 3..=3;
        Without "without" 2..=2;
        Inserted "inserted" 3..=3;
        /// `(permute LIST ORDER)`: element `i` is `LIST[ORDER[i]]`.
        Permute "permute" 2..=2;
        /// The permutation that undoes another.
        Inverse "inverse" 1..=1;
        /// `(repeat X N)`: a list of `N` times `X`.
        Repeat "repeat" 2..=2;
        /// The row-major strides of a shape.
        RowMajor "row-major" 1..=1;
        /// `(keep LIST FLAGS)`: the elements whose flag is true.
        Keep "keep" 2..=2;

        /// The number that an integer constant holds.
        Value "value" 1..=1;
        /// A constant with the value that the facts give a term.
        Folded "folded" 1..=1;
        /// `(pick CONSTANT OFFSETS SIZES STRIDES)`: those elements of a constant tensor.
        Pick "pick" 4..=4;
        /// `(cast X TYPE)`: a signed integer in another width, by whichever op that takes.
        Cast "cast" 2..=2;
        /// `(step X AXIS)`: the nominal step along an axis; it fails unless that is a constant. For `:only`.
        Step "step" 2..=2;
        /// `(affine X AXIS)`: whether `X` nominally has one step along an axis. For `:only`.
        Affine "affine" 2..=2;
        /// `(nearer P A B)`: whether neighbouring addresses seem to share cache lines along axis `A` but not along `B`,
        /// and are not plainly consecutive. For `:only`.
        Nearer "nearer" 3..=3;
        /// Whether a matched extract has a vendor's marker, such as `DiscreteMemAccess`. For `:only`.
        Marked "marked" 0..=0;
        /// Whether this same rule had a part in making the matched op. For `:only`.
        Recurs "recurs" 0..=0;
        /// Whether the matched op stands for one that the target computes: no access, and not only a part of a
        /// transfer's address or mask. For `:only`.
        Computed "computed" 0..=0;
        /// Whether a value is an argument of a loop's body. For `:only`.
        Carried "carried" 1..=1;
        /// About how many of the input's elementwise ops behind a tensor are loops on a scalar core. For `:only`.
        ScalarPasses "scalar-passes" 1..=1;
        /// How many ops stand inside the matched statements. For `:only`.
        Ops "ops" 0..=0;
        /// Whether such an op stands inside the matched statements. For `:only`.
        Contains "contains" 1..=1;
        /// How many trips the matched loop is expected to make. For `:only` and `:trips`.
        Trips "trips" 0..=0;
        /// `(masks-by COUNTER BOUND)`: whether a loop compares a tensor of indices that it moves with this bound. For
        /// `:only`.
        MasksBy "masks-by" 2..=2;
        /// `(collected X)`: an index multiplied out and with like terms gathered.
        Collected "collected" 1..=1;
        /// Whether `(collected X)` has fewer divisions than `X`. For `:only`.
        Rejoins "rejoins" 1..=1;
        /// `(cancelling X)`: pairs of scalars whose equality would cancel a quotient in `(collected X)`.
        Cancelling "cancelling" 1..=1;
        /// `(unwrapped X MASK)`: `[BOUND PERIOD INDEX]` for each remainder that `X` does without where `MASK` is true,
        /// provided that its `BOUND` is at most `PERIOD`.
        Unwrapped "unwrapped" 2..=2;
        /// `(unaligned P MASK N)`: the sizes that must be multiples of `N` for an access to move `N` elements at once.
        Unaligned "unaligned" 3..=3;
        /// Whether the first lane of a mask is on whenever any is.
        IsPrefix "is-prefix" 1..=1;
        /// How many threads run one program. For `:only` and `:assume`.
        Threads "threads" 0..=0;
        /// Whether a value is divided by a number that is known only at run time. For `:only`.
        IsSplit "is-split" 1..=1;
        /// `(stride X AXIS)`: the scalar by which pointers or integers nominally move along an axis.
        Stride "stride" 2..=2;
        /// `(argument X)`: the argument of the function that every element of `X` is, or is a cast of.
        Argument "argument" 1..=1;
        /// `(hinted X)`: the `tt.divisibility` of an argument, or 1. For `:only`.
        Hinted "hinted" 1..=1;
        /// `(varies-with X WHAT)`: whether `X` is computed from a `program` id, a loop's `counter` or from `memory`.
        /// For `:only`.
        VariesWith "varies-with" 2..=2;
        /// Whether the pointers of the matched load lead into a local buffer.
        Local "local" 1..=1;
        /// How many bytes a pointer moves for an offset of one.
        StrideBytes "stride-bytes" 1..=1;
        /// The first axis of a value that is longer than one.
        LeadingAxis "leading-axis" 1..=1;

        /// `(spelling POINTERS MASK)`: `tile` if an access is written as base, strides and upper bounds, `window` if
        /// it has a lower bound too, or `other`. For `:only`.
        Spelling "spelling" 2..=2;
        /// `(is-tile POINTERS MASK)`: whether `tile-of` can spell the whole of both.
        IsTile "is-tile" 2..=2;
        /// `(tile-of X STARTS SIZES)`: a slice of pointers as a base and strides, or of a mask as bounds on ranges.
        TileOf "tile-of" 3..=3;
        /// `(resized X SHAPE)`: a uniform or unspecified tensor in another shape.
        Resized "resized" 2..=2;
        /// `(box-start MASK AXIS)`: how many lanes a lower bound switches off; it fails if there is none.
        BoxStart "box-start" 2..=2;
        /// `(shifted X AXIS START)`: pointers or a mask from that `box-start` on, moved to the front.
        Shifted "shifted" 3..=3;
        /// `(runs POINTERS MASK AXIS)`: `[COUNT WIDTH PERIOD RUNS]`, if divisions by constants cut the axis into at
        /// most `COUNT` runs that are tiles.
        Runs "runs" 3..=3;
        /// `(run-start POINTERS RUNS I)`: the first lane of a run.
        RunStart "run-start" 3..=3;
        /// `(run-of X RUNS I)`: the pointers or the mask of a run, `WIDTH` long.
        RunOf "run-of" 3..=3;
        /// `(stretches POINTERS MASK AXIS)`: `[COUNT LONGEST]`, if the axis falls into stretches that are tiles. `COUNT`
        /// is a guess.
        Stretches "stretches" 3..=3;
        /// `(stretch POINTERS MASK AXIS START WIDTH)`: `[POINTERS MASK LENGTH]` of the stretch that starts at that lane.
        Stretch "stretch" 5..=5;
        /// `(box-end MASK AXIS)`: `[IS-PREFIX COUNT]`. If the first is true, just the first `COUNT` lanes of the axis are on.
        BoxEnd "box-end" 2..=2;
        /// `(off-from MASK AXIS)`: a lane of the axis from which on all are off, if a factor of the mask gives one.
        OffFrom "off-from" 2..=2;
        /// `(columns POINTERS MASK AXIS WIDTH DISTANCE)`: `[POINTERS MASK]` for the first `WIDTH` lanes of the axis, and
        /// for as many that lie `DISTANCE` further on, if that is given.
        Columns "columns" 4..=5;
    }
}

functions! {
    /// Answered by the facts. True only if it is sure to hold of every element, so false proves nothing.
    Fact {
        Constant "constant" 1..=1;
        /// An `i1` is true.
        Holds "holds" 1..=1;
        /// `(in-range X LO HI)`, signed, with both bounds included.
        InRange "in-range" 3..=3;
        /// `(multiple-of X N)`.
        MultipleOf "multiple-of" 2..=2;
        /// A positive integer constant with one bit set.
        PowerOfTwo "power-of-two" 1..=1;
        /// `(never-wraps (arith.addi A B))`: that op gives its mathematical, signed result. Also `subi` and `muli`.
        NeverWraps "never-wraps" 1..=1;
        /// `(uniform X)` or `(uniform X AXIS)`: all elements are equal, or are along that axis.
        Uniform "uniform" 1..=2;
        /// `(steps-by X AXIS N)`: along the axis, each element is the one before plus `N`.
        StepsBy "steps-by" 3..=3;
        /// It has one value on all trips of the matched loop.
        Invariant "invariant" 1..=1;
        /// `(independent A B)`: of two blocks, neither uses what the other computes or writes.
        Independent "independent" 2..=2;
        NeverNan "never-nan" 1..=1;
        NeverInfinite "never-infinite" 1..=1;
        NeverNegativeZero "never-negative-zero" 1..=1;
        /// A float is not below zero.
        NeverNegative "never-negative" 1..=1;
        NeverZero "never-zero" 1..=1;
        NeverPoison "never-poison" 1..=1;
        /// No element is poison or unspecified.
        Definite "definite" 1..=1;
        /// A float constant that is a power of two, of either sign, and normal, as is its reciprocal.
        ExactReciprocal "exact-reciprocal" 1..=1;
    }
}

impl Fact {
    /// How often it is taken to be true when it is assumed; `None` if no scalar code can test it.
    ///
    /// Of the launches in the corpus, all have indices that fit 32 bits, and about half have inner strides of one.
    pub fn likelihood(self) -> Option<f64> {
        match self {
            Self::InRange | Self::NeverWraps => Some(1.0),
            Self::MultipleOf => Some(0.7),
            Self::Holds => Some(0.5),
            _ => None,
        }
    }
}

impl Builtin {
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// Whether it computes with numbers alone, or compares them.
    pub fn is_arithmetic(self) -> bool {
        use Builtin::*;
        matches!(self, Add | Subtract | Multiply | Divide | Remainder | Min | Max | NextPowerOfTwo | Log2 | Exp2)
            || matches!(self, Equal | NotEqual | Less | AtMost | Greater | AtLeast)
    }
}

#[test]
fn the_manual_has_every_function_and_guard() {
    let page = include_str!("../../docs/rules.md");
    for name in Builtin::NAMES.iter().chain(Fact::NAMES) {
        assert!(page.contains(&format!("`({name} ")) || page.contains(&format!("`({name})`")), "`{name}` is missing");
    }
}
