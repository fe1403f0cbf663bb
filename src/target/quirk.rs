//! Quirks: what one compiler refuses or miscompiles. A target file switches each on by its name.
//!
//! To add one, write a row here and a kernel in `targets/quirks/`, report it from the machine kind, and name it in the
//! target files that have it. With a quirk off, the machine kind must price what a sound compiler would do instead.

use toml::Spanned;

use super::Cover;
use super::file::Mistake;
use crate::diagnostic::suggestion;

struct Row {
    name: &'static str,
    is_hazard: bool,
    /// The machine kinds that can have it.
    machines: &'static [&'static str],
    effect: &'static str,
    kernel: &'static str,
}

const REFUSAL: bool = false;
const HAZARD: bool = true;

const SIMT: &[&str] = &["simt"];
const SCRATCHPAD: &[&str] = &["scratchpad"];
const LANEWISE: &[&str] = &["lanewise"];

macro_rules! quirks {
    ($($quirk:ident $name:literal $is_hazard:ident $machines:expr, $effect:literal;)*) => {
        /// One way in which a compiler refuses a valid kernel, or makes a wrong program of it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Quirk { $($quirk),* }

        static ROWS: &[Row] = &[$(Row {
            name: $name,
            is_hazard: $is_hazard,
            machines: $machines,
            effect: $effect,
            kernel: include_str!(concat!("../../targets/quirks/", $name, ".ttir")),
        }),*];

        impl Quirk {
            pub const ALL: &[Quirk] = &[$(Self::$quirk),*];
        }
    };
}

quirks! {
    OddTensorSize "odd-tensor-size" REFUSAL SIMT, "a tensor must have a power of two of elements, and at most 2^20";
    DenseConstant "dense-constant" REFUSAL &["simt", "scratchpad"], "a tensor constant must be a splat";
    SlicedAddress "sliced-address" REFUSAL LANEWISE,
        "pointer analysis cannot read a slice in the address or mask of an access";

    MaskLowerBound "mask-lower-bound" HAZARD SCRATCHPAD, "a mask `x >= 0` is taken to be always true";
    MaskSplat "mask-splat" HAZARD SCRATCHPAD, "a splat of a scalar condition in a mask is taken to be always true";
    MaskUnsigned "mask-unsigned" HAZARD SCRATCHPAD, "an unsigned compare in a mask is compiled as a signed one";
    ScalarMask "scalar-mask" HAZARD SCRATCHPAD, "the mask of a scalar load or store is dropped";
    WrappedLoad "wrapped-load" HAZARD SCRATCHPAD,
        "an address with a remainder is compiled right only if it wraps once at most, in aligned rows";
    SliceStrides "slice-strides" HAZARD SCRATCHPAD,
        "vector commands ignore the strides of a slice that is not contiguous";
    IntegersInF32 "integers-in-f32" HAZARD SCRATCHPAD,
        "integer tensors are computed in f32, and this one may exceed 2^24";
    QuotientByReciprocal "quotient-by-reciprocal" HAZARD SCRATCHPAD,
        "an integer division is a product with a rounded reciprocal, so 41 / 41 can give 0";
    LostTruncation "lost-truncation" HAZARD SCRATCHPAD,
        "a conversion to integers and straight back is dropped, and the truncation with it";
    SelectAsExtreme "select-as-extreme" HAZARD SCRATCHPAD,
        "a select between the two sides of its compare becomes a maximum or minimum, which keeps a NaN";

    MaskBoundFirst "mask-bound-first" REFUSAL SCRATCHPAD, "mask analysis crashes on `x < y` unless `y` is a scalar";
    WrappedStore "wrapped-store" REFUSAL SCRATCHPAD, "a write through an address with a remainder cannot be lowered";
    WrappedVector "wrapped-vector" REFUSAL SCRATCHPAD, "a remainder in a one-dimensional address crashes the compiler";
    ScalarConstantStore "scalar-constant-store" REFUSAL SCRATCHPAD, "a scalar store of a constant cannot be lowered";
    TensorOther "tensor-other" REFUSAL SCRATCHPAD, "the `other` of a load must be a splat";
    MaskedAtomic "masked-atomic" REFUSAL SCRATCHPAD, "an atomic cannot be shortened by a mask at run time";
    BooleanTransfer "boolean-transfer" REFUSAL SCRATCHPAD, "a DMA cannot move `i1` elements";
    BooleanSlice "boolean-slice" REFUSAL SCRATCHPAD, "a slice of `i1` must start on a multiple of 8 elements";
    SplatDividend "splat-dividend" REFUSAL SCRATCHPAD, "a splat divided by an integer tensor cannot be lowered";
    MissingConversion "missing-conversion" REFUSAL SCRATCHPAD, "there is no command for this conversion";
    GatheredPointerCast "gathered-pointer-cast" REFUSAL SCRATCHPAD,
        "a tensor of pointers can be cast only where it is a structured address";
    UnlistedCall "unlisted-call" REFUSAL SCRATCHPAD, "the target's compiler does not know this library function";
    ScalarCondition "scalar-condition" REFUSAL SCRATCHPAD,
        "a select of tensors by a scalar condition cannot be given a buffer";
    MissingPredicate "missing-predicate" REFUSAL SCRATCHPAD, "there is no command for this predicate";
    Fp8Arithmetic "fp8-arithmetic" REFUSAL SCRATCHPAD, "there is no arithmetic on 8-bit floats";
    SelectPredicate "select-predicate" REFUSAL SCRATCHPAD,
        "a select between the two sides of its compare crashes the compiler with this predicate";
    ReduceBody "reduce-body" REFUSAL SCRATCHPAD,
        "a reduce must be one add, multiply, maximum, minimum or logic op, or an argmax or argmin";
    MixedScan "mixed-scan" REFUSAL SCRATCHPAD, "the tensors of a scan must have one element type";
    LongReduce "long-reduce" REFUSAL SCRATCHPAD, "only the first axis of a reduce can be this long";
    ArgmaxAxis "argmax-axis" REFUSAL SCRATCHPAD, "an argmax or argmin must run along the last axis";
    DotShape "dot-shape" REFUSAL SCRATCHPAD,
        "a dot must be two-dimensional, with rows of at least 4 elements, and not of 8-bit floats";
    CumsumForm "cumsum-form" REFUSAL SCRATCHPAD, "a cumulative sum must be of floats, and forward";
    RegroupingReshape "regrouping-reshape" REFUSAL SCRATCHPAD,
        "a reshape may merge neighbouring axes or split them, but not both";
    RearrangedPointers "rearranged-pointers" REFUSAL SCRATCHPAD,
        "a tensor of pointers can only be splatted, broadcast, expanded or added to";
    UnalignedOperand "unaligned-operand" REFUSAL SCRATCHPAD,
        "an operand lies in a view of a buffer, which cannot be aligned";
    ChoosingBranch "choosing-branch" REFUSAL SCRATCHPAD,
        "a branch that only chooses between two tensors becomes a select of buffers";
    SwappedArguments "swapped-arguments" REFUSAL SCRATCHPAD, "an `scf.for` cannot yield another argument as it is";
    CarriedDividend "carried-dividend" REFUSAL SCRATCHPAD, "a dividend cannot be the argument of a loop";
    WhileBuffer "while-buffer" REFUSAL SCRATCHPAD, "an `scf.while` must update a tensor in place";
    WhilePointer "while-pointer" REFUSAL SCRATCHPAD, "pointer analysis fails on a pointer that an `scf.while` carries";
    PoisonTensor "poison-tensor" REFUSAL SCRATCHPAD, "a poison tensor cannot be given a buffer";
    SecondAssert "second-assert" REFUSAL SCRATCHPAD, "a second assert on a tensor crashes the compiler";
    TensorDescriptor "tensor-descriptor" REFUSAL SCRATCHPAD, "the target lacks tensor descriptors";

    // A file with no `quirks` key has the rows above, so new rows go below.
    NegativeQuotient "negative-quotient" HAZARD SIMT,
        "consecutive lanes are taken to share their quotient by an even number, which negative ones do not";
    FalseAlignment "false-alignment" HAZARD SIMT,
        "an offset such as `range + range` is taken to be aligned in every lane, so a vector access may be misaligned";
    DeadBranch "dead-branch" REFUSAL LANEWISE,
        "use analysis crashes on a branch that a constant rules out, and on a scalar store under `false`";

    PointerCastOffset "pointer-cast-offset" HAZARD SCRATCHPAD,
        "an offset that is added before a cast of pointers is lost, or counted in the wrong elements";
    RangeStart "range-start" HAZARD SCRATCHPAD, "a range that is used as data counts from 0, whatever its start";
    ReduceMiddleAxis "reduce-middle-axis" HAZARD SCRATCHPAD,
        "a float reduce over a middle axis leaves its result permuted if 128 elements follow that axis";
    ReduceKeepsNan "reduce-keeps-nan" HAZARD SCRATCHPAD, "a reduce with `maxnumf` or `minnumf` does not skip a NaN";
    ArgmaxPosition "argmax-position" HAZARD SCRATCHPAD,
        "an argmax or argmin gives the position along its axis, whatever indices it is given";
    CompareOrder "compare-order" HAZARD SCRATCHPAD,
        "a compare with a NaN is true only for `!=`, whether its predicate is ordered or not";
    RoundingInI32 "rounding-in-i32" HAZARD SCRATCHPAD,
        "rounding goes through i32, so it is right only for f32 below 2^31, and `round` takes ties to even";
    RemainderByReciprocal "remainder-by-reciprocal" HAZARD SCRATCHPAD,
        "a float remainder comes from a rounded quotient, so it can be off by the divisor";
    DividendOfSplat "dividend-of-splat" HAZARD SCRATCHPAD,
        "a dividend that is computed from a splat loses that op, or is divided as an integer";
    FmaInPlace "fma-in-place" HAZARD SCRATCHPAD, "`fma(x, y, x)` overwrites `x` with the product before it adds it";
    SecondBooleanReduce "second-boolean-reduce" REFUSAL SCRATCHPAD,
        "a second reduce of a vector of more than 64 booleans crashes the compiler";
    ScanCapture "scan-capture" REFUSAL SCRATCHPAD, "the body of a scan cannot use a value from outside, even a constant";
    BranchPointer "branch-pointer" REFUSAL SCRATCHPAD, "pointer analysis fails on a pointer that an `scf.if` yields";
    CarriedParameter "carried-parameter" REFUSAL SCRATCHPAD,
        "an `scf.for` cannot carry a scalar pointer that starts as a parameter";
    NestedIntegers "nested-integers" REFUSAL SCRATCHPAD,
        "two nested loops cannot carry a tensor of integers or pointers, unless it has a base and strides";
    F64Command "f64-command" REFUSAL SCRATCHPAD,
        "a division of `f64` tensors, or their sum or product with a splat, crashes the compiler";
    PointerToInt "pointer-to-int" REFUSAL SCRATCHPAD, "only a scalar pointer with no offset can be cast to an integer";
    OddTritonOp "odd-triton-op" REFUSAL SCRATCHPAD, "a `tt` op must have a power of two of elements, and at most 2^20";
    LoopResultPointer "loop-result-pointer" REFUSAL SCRATCHPAD,
        "the pointers that come out of an `scf.for` must go through `tt.addptr` before an access";
    DeadAccess "dead-access" REFUSAL SIMT, "coalescing crashes on an access in a branch that a constant rules out";
    SpinWait "spin-wait" HAZARD SCRATCHPAD, "a tile runs its programs in turn, so a wait for a later one never ends";
}

/// The last of the quirks that each machine kind had built in, before target files could name them.
const LAST_BUILT_IN: Quirk = Quirk::TensorDescriptor;

impl Quirk {
    fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|quirk| quirk.name() == name)
    }

    /// The quirk behind the reason that a cover or a finding gives.
    pub fn with_effect(reason: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|quirk| quirk.effect() == reason)
    }

    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// Whether the compiler accepts the form and makes something else of it. If not, it refuses the form.
    pub fn is_hazard(self) -> bool {
        self.row().is_hazard
    }

    /// Whether it is a hazard that spoils ordinary launches. The others need large numbers, NaNs or rare roundings.
    pub fn is_serious(self) -> bool {
        use Quirk::*;
        self.is_hazard() && !matches!(self, IntegersInF32 | QuotientByReciprocal | SelectAsExtreme | MaskUnsigned)
    }

    pub fn effect(self) -> &'static str {
        self.row().effect
    }

    /// A small kernel that has the form, with a comment on what it must give.
    pub fn kernel(self) -> &'static str {
        self.row().kernel
    }

    /// Those that a machine of this kind can have.
    pub fn of_machine(machine: &str) -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(move |quirk| quirk.row().machines.contains(&machine))
    }

    /// The quirk of this name, or why a machine of this kind has none.
    pub fn find(name: &str, machine: &str) -> Result<Self, String> {
        Self::of_machine(machine).find(|quirk| quirk.name() == name).ok_or_else(|| match Self::named(name) {
            Some(_) => format!("a `{machine}` machine cannot have the quirk `{name}`"),
            None => format!("unknown quirk `{name}`{}", suggestion(name, Self::of_machine(machine).map(Self::name))),
        })
    }
}

/// The quirks of one compiler.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quirks(u128);

const _: () = assert!(Quirk::ALL.len() <= u128::BITS as usize);

impl Quirks {
    /// From the `quirks` key of a target file, if it has one.
    pub fn read(names: Option<&[Spanned<String>]>, machine: &str) -> Result<Self, Mistake> {
        let Some(names) = names else {
            return Ok(Quirk::of_machine(machine).filter(|&quirk| quirk <= LAST_BUILT_IN).collect());
        };
        names.iter().map(|name| Quirk::find(name.get_ref(), machine).map_err(|why| Mistake::at(name, why))).collect()
    }

    /// From the value of `--set quirks=`: either all the names, or changes such as `-a,+b`.
    pub fn changed(self, list: &str, machine: &str) -> Result<Self, String> {
        let words = || list.split(',').map(str::trim).filter(|word| !word.is_empty());
        let changes = words().filter(|word| word.starts_with(['+', '-'])).count();
        if changes != 0 && changes != words().count() {
            return Err("either every name has a `+` or a `-` before it, or none has".into());
        }
        words().try_fold(if changes == 0 { Self::default() } else { self }, |Self(set), word| {
            let bit = 1 << Quirk::find(word.strip_prefix(['+', '-']).unwrap_or(word), machine)? as u32;
            Ok(Self(if word.starts_with('-') { set & !bit } else { set | bit }))
        })
    }

    pub fn has(self, quirk: Quirk) -> bool {
        self.0 >> quirk as u32 & 1 == 1
    }

    pub fn iter(self) -> impl Iterator<Item = Quirk> {
        Quirk::ALL.iter().copied().filter(move |&quirk| self.has(quirk))
    }

    /// Forbids `cover` if the compiler has `quirk`. A cover has one reason, and a refusal outranks a hazard.
    pub fn forbid(self, cover: &mut Cover, quirk: Quirk) {
        if self.has(quirk) && (!quirk.is_hazard() || cover.forbidden.is_none()) {
            (cover.forbidden, cover.is_hazard) = (Some(quirk.effect()), quirk.is_hazard());
        }
    }
}

impl FromIterator<Quirk> for Quirks {
    fn from_iter<I: IntoIterator<Item = Quirk>>(quirks: I) -> Self {
        Self(quirks.into_iter().fold(0, |set, quirk| set | 1 << quirk as u32))
    }
}

#[cfg(test)]
mod tests {
    use super::Quirk;
    use crate::target::{Cost, Target};

    fn cost(target: &Target, quirks: &str, kernel: &str) -> Cost {
        let mut target = target.clone();
        target.set("quirks", quirks).unwrap();
        target.cost_module(&crate::mlir::parse(kernel).unwrap())
    }

    #[test]
    fn each_kernel_shows_its_quirk_and_nothing_once_that_is_off() {
        let targets: Vec<_> = Target::builtin_names().map(|name| Target::builtin(name).unwrap()).collect();
        for &quirk in Quirk::ALL {
            let name = quirk.name();
            assert_eq!(Quirk::with_effect(quirk.effect()), Some(quirk));
            let affected: Vec<_> = targets.iter().filter(|target| target.has_feature(name)).collect();
            assert!(!affected.is_empty(), "no built-in target has `{name}`");
            for target in affected {
                let on = cost(target, &format!("+{name}"), quirk.kernel());
                let findings =
                    if quirk.is_hazard() { [&on.warnings[..], &on.remote].concat() } else { on.problems.clone() };
                assert!(findings.iter().any(|finding| finding.quirk == Some(name)), "{name}: {on:?}");
                assert_eq!(on.legal, quirk.is_hazard(), "{name}: {on:?}");
                for quirks in [format!("-{name}"), String::new()] {
                    let off = cost(target, &quirks, quirk.kernel());
                    assert!(off.legal && off.warnings.is_empty(), "{name} with `quirks={quirks}`: {off:?}");
                }
            }
        }
    }
}
