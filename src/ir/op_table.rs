//! The op table: what tilesat knows of each op, declared once.

use super::Elem;

/// A set of element types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Integers and `index`.
    Int,
    Float,
    Ptr,
    Any,
}

impl Class {
    pub fn admits(self, elem: Elem) -> bool {
        match self {
            Self::Int => elem.is_int(),
            Self::Float => elem.is_float(),
            Self::Ptr => elem.is_ptr(),
            Self::Any => true,
        }
    }
}

/// How the result of a cast relates to its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Wider,
    Narrower,
    Equal,
    /// Exactly one side is `index`. No other cast takes or makes one.
    Index,
    Free,
}

/// The types of an elementwise op. Operands and result have one shape and encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
    /// So many operands, all of the result's type.
    Same(usize, Class),
    /// Two operands of one type, a `predicate`, and an `i1` result.
    Compare(Class),
    Cast(Class, Class, Width),
    /// An `i1` condition, which may be a scalar beside tensors, and two operands of the result's type.
    Select,
    /// A pointer of the result's type and an integer.
    AddPtr,
    /// A library call: any operands and any result.
    Call,
}

impl Signature {
    pub fn arity(self) -> Option<usize> {
        match self {
            Self::Same(arity, _) => Some(arity),
            Self::Cast(..) => Some(1),
            Self::Compare(_) | Self::AddPtr => Some(2),
            Self::Select => Some(3),
            Self::Call => None,
        }
    }

    /// Whether operands with these element types can give that result.
    pub fn admits(self, operands: &[Elem], result: Elem) -> bool {
        match (self, operands) {
            (Self::Same(arity, class), _) => {
                operands.len() == arity && class.admits(result) && operands.iter().all(|&elem| elem == result)
            }
            (Self::Compare(class), &[a, b]) => a == b && class.admits(a) && result == Elem::I1,
            (Self::Cast(from, to, width), &[operand]) => {
                let indices = usize::from(operand == Elem::Index) + usize::from(result == Elem::Index);
                let fits = match width {
                    Width::Wider => operand.bits() < result.bits(),
                    Width::Narrower => operand.bits() > result.bits(),
                    Width::Equal => operand.bits() == result.bits(),
                    Width::Index | Width::Free => true,
                };
                from.admits(operand) && to.admits(result) && fits && indices == usize::from(width == Width::Index)
            }
            (Self::Select, &[condition, a, b]) => condition == Elem::I1 && a == result && b == result,
            (Self::AddPtr, &[pointer, Elem::Int(_)]) => pointer.is_ptr() && pointer == result,
            (Self::Call, _) => true,
            _ => false,
        }
    }
}

/// What an op does besides giving results. The ops in its regions count apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Pure,
    /// Makes a buffer that is distinct from every other.
    Allocate,
    Read,
    /// Writes, and may read, the memory that its operands point to.
    Write,
    /// May read and write anything, or orders those who do.
    Any,
    /// Ends a block.
    Terminator,
}

struct Row {
    name: &'static str,
    effect: Effect,
    signature: Option<Signature>,
    commutative: bool,
    partial: bool,
    attrs: &'static [&'static str],
}

const fn effect(effect: Effect) -> Row {
    Row { name: "", effect, signature: None, commutative: false, partial: false, attrs: &[] }
}

const fn pure() -> Row {
    effect(Effect::Pure)
}

const fn elementwise(signature: Signature) -> Row {
    Row { signature: Some(signature), ..pure() }
}

const fn int(arity: usize) -> Row {
    elementwise(Signature::Same(arity, Class::Int))
}

const fn float(arity: usize) -> Row {
    elementwise(Signature::Same(arity, Class::Float)).attrs(&["fastmath"])
}

const fn cast(from: Class, to: Class, width: Width) -> Row {
    elementwise(Signature::Cast(from, to, width))
}

impl Row {
    const fn commutative(self) -> Row {
        Row { commutative: true, ..self }
    }

    const fn partial(self) -> Row {
        Row { partial: true, ..self }
    }

    const fn attrs(self, attrs: &'static [&'static str]) -> Row {
        Row { attrs, ..self }
    }
}

macro_rules! op_table {
    ($($(#[$doc:meta])* $kind:ident $name:literal $row:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum OpKind { $($(#[$doc])* $kind),* }

        static ROWS: &[Row] = {
            use Class::{Float, Int, Ptr};
            use Effect::{Allocate, Any, Read, Terminator, Write};
            use Width::{Equal, Free, Narrower, Wider};
            &[$(Row { name: $name, ..$row }),*]
        };

        impl OpKind {
            pub const ALL: &[OpKind] = &[$(Self::$kind),*];

            pub fn from_name(name: &str) -> Option<OpKind> {
                match name {
                    _ if name.starts_with('<') => None,
                    $($name => Some(Self::$kind),)*
                    _ => None,
                }
            }
        }
    };
}

const WRAPS: &[&str] = &["overflowFlags"];
const SLICE: &[&str] = &["static_offsets", "static_sizes", "static_strides"];
const DSA_SLICE: &[&str] = &["static_offsets", "sizes", "strides"];
const FUNCTION: &[&str] = &["sym_name", "sym_visibility", "function_type", "arg_attrs", "res_attrs"];

op_table! {
    /// Any op that is not listed here.
    Unknown "<unknown>" effect(Any);
    Module "builtin.module" effect(Any).attrs(&["sym_name"]);
    FuncFunc "func.func" effect(Any).attrs(FUNCTION);
    FuncCall "func.call" effect(Any).attrs(&["callee"]);
    FuncReturn "func.return" effect(Terminator);

    Constant "arith.constant" pure().attrs(&["value"]);
    Addi "arith.addi" int(2).commutative().attrs(WRAPS);
    Subi "arith.subi" int(2).attrs(WRAPS);
    Muli "arith.muli" int(2).commutative().attrs(WRAPS);
    Divsi "arith.divsi" int(2).partial();
    Divui "arith.divui" int(2).partial();
    Ceildivsi "arith.ceildivsi" int(2).partial();
    Ceildivui "arith.ceildivui" int(2).partial();
    Floordivsi "arith.floordivsi" int(2).partial();
    Remsi "arith.remsi" int(2).partial();
    Remui "arith.remui" int(2).partial();
    Andi "arith.andi" int(2).commutative();
    Ori "arith.ori" int(2).commutative();
    Xori "arith.xori" int(2).commutative();
    Shli "arith.shli" int(2).partial().attrs(WRAPS);
    Shrsi "arith.shrsi" int(2).partial();
    Shrui "arith.shrui" int(2).partial();
    Maxsi "arith.maxsi" int(2).commutative();
    Maxui "arith.maxui" int(2).commutative();
    Minsi "arith.minsi" int(2).commutative();
    Minui "arith.minui" int(2).commutative();
    Addf "arith.addf" float(2).commutative();
    Subf "arith.subf" float(2);
    Mulf "arith.mulf" float(2).commutative();
    Divf "arith.divf" float(2);
    Remf "arith.remf" float(2);
    Negf "arith.negf" float(1);
    Maximumf "arith.maximumf" float(2).commutative();
    Minimumf "arith.minimumf" float(2).commutative();
    Maxnumf "arith.maxnumf" float(2).commutative();
    Minnumf "arith.minnumf" float(2).commutative();
    Cmpi "arith.cmpi" elementwise(Signature::Compare(Int)).attrs(&["predicate"]);
    Cmpf "arith.cmpf" elementwise(Signature::Compare(Float)).attrs(&["predicate", "fastmath"]);
    Select "arith.select" elementwise(Signature::Select);
    Extsi "arith.extsi" cast(Int, Int, Wider);
    Extui "arith.extui" cast(Int, Int, Wider);
    Trunci "arith.trunci" cast(Int, Int, Narrower).attrs(WRAPS);
    Extf "arith.extf" cast(Float, Float, Wider).attrs(&["fastmath"]);
    Truncf "arith.truncf" cast(Float, Float, Narrower).attrs(&["roundingmode", "fastmath"]);
    Sitofp "arith.sitofp" cast(Int, Float, Free);
    Uitofp "arith.uitofp" cast(Int, Float, Free);
    Fptosi "arith.fptosi" cast(Float, Int, Free);
    Fptoui "arith.fptoui" cast(Float, Int, Free);
    IndexCast "arith.index_cast" cast(Int, Int, Width::Index);
    IndexCastui "arith.index_castui" cast(Int, Int, Width::Index);
    ArithBitcast "arith.bitcast" cast(Class::Any, Class::Any, Equal);

    Absi "math.absi" int(1);
    Absf "math.absf" float(1);
    Ceil "math.ceil" float(1);
    Floor "math.floor" float(1);
    Round "math.round" float(1);
    Roundeven "math.roundeven" float(1);
    Trunc "math.trunc" float(1);
    Sqrt "math.sqrt" float(1);
    Rsqrt "math.rsqrt" float(1);
    Exp "math.exp" float(1);
    Exp2 "math.exp2" float(1);
    Expm1 "math.expm1" float(1);
    Log "math.log" float(1);
    Log2 "math.log2" float(1);
    Log10 "math.log10" float(1);
    Log1p "math.log1p" float(1);
    Sin "math.sin" float(1);
    Cos "math.cos" float(1);
    Tan "math.tan" float(1);
    Tanh "math.tanh" float(1);
    Erf "math.erf" float(1);
    Powf "math.powf" float(2);
    Copysign "math.copysign" float(2);
    Fma "math.fma" float(3);

    Func "tt.func" effect(Any).attrs(FUNCTION);
    Call "tt.call" effect(Any).attrs(&["callee"]);
    Return "tt.return" effect(Terminator);
    ProgramId "tt.get_program_id" pure().attrs(&["axis"]);
    NumPrograms "tt.get_num_programs" pure().attrs(&["axis"]);
    MakeRange "tt.make_range" pure().attrs(&["start", "end"]);
    Splat "tt.splat" pure();
    Unsplat "tt.unsplat" pure();
    Broadcast "tt.broadcast" pure();
    ExpandDims "tt.expand_dims" pure().attrs(&["axis"]);
    Reshape "tt.reshape" pure().attrs(&["allow_reorder", "efficient_layout"]);
    Trans "tt.trans" pure().attrs(&["order"]);
    Join "tt.join" pure();
    Split "tt.split" pure();
    Cat "tt.cat" pure();
    Gather "tt.gather" pure().partial().attrs(&["axis", "efficient_layout"]);
    Histogram "tt.histogram" pure();
    AddPtr "tt.addptr" elementwise(Signature::AddPtr);
    Bitcast "tt.bitcast" cast(Class::Any, Class::Any, Equal);
    IntToPtr "tt.int_to_ptr" cast(Int, Ptr, Equal);
    PtrToInt "tt.ptr_to_int" cast(Ptr, Int, Equal);
    FpToFp "tt.fp_to_fp" cast(Float, Float, Free).attrs(&["rounding"]);
    Clampf "tt.clampf" float(3).attrs(&["propagateNan"]);
    PreciseSqrt "tt.precise_sqrt" float(1).attrs(&[]);
    PreciseDivf "tt.precise_divf" float(2).attrs(&[]);
    Mulhiui "tt.mulhiui" int(2).commutative();
    ExternElementwise "tt.extern_elementwise" elementwise(Signature::Call).attrs(&["libname", "libpath", "symbol", "pure"]);
    /// Not elementwise for us, since it may take several elements at once or read the number of its thread. It may also
    /// read through an operand, so it does not run where the input would not have run it.
    InlineAsm "tt.elementwise_inline_asm" pure().partial().attrs(&["asm_string", "constraints", "packed_element", "pure"]);
    Dot "tt.dot" pure().attrs(&["inputPrecision", "maxNumImpreciseAcc"]);
    Reduce "tt.reduce" pure().attrs(&["axis"]);
    ReduceReturn "tt.reduce.return" effect(Terminator);
    Scan "tt.scan" pure().attrs(&["axis", "reverse"]);
    ScanReturn "tt.scan.return" effect(Terminator);
    Load "tt.load" effect(Read).partial().attrs(&["boundaryCheck", "padding", "cache", "evict", "isVolatile"]);
    Store "tt.store" effect(Write).partial().attrs(&["boundaryCheck", "cache", "evict"]);
    AtomicRmw "tt.atomic_rmw" effect(Any).partial().attrs(&["atomic_rmw_op", "sem", "scope"]);
    AtomicCas "tt.atomic_cas" effect(Any).partial().attrs(&["sem", "scope"]);
    /// Only Triton 3.1 gives it a place in the source.
    Assert "tt.assert" effect(Any).attrs(&["message", "file", "func", "line"]);
    Print "tt.print" effect(Any).attrs(&["prefix", "hex", "isSigned"]);

    ConvertLayout "ttg.convert_layout" pure();
    LocalAlloc "ttg.local_alloc" effect(Allocate).attrs(&["alignment"]);
    LocalDealloc "ttg.local_dealloc" effect(Write);
    LocalLoad "ttg.local_load" effect(Read);
    LocalStore "ttg.local_store" effect(Write);
    MemdescIndex "ttg.memdesc_index" pure();
    MemdescSubslice "ttg.memdesc_subslice" pure().attrs(&["offsets"]);
    MemdescTrans "ttg.memdesc_trans" pure().attrs(&["order"]);

    For "scf.for" pure().attrs(&["unsignedCmp"]);
    If "scf.if" pure();
    /// Not pure even with a pure body, since it may never end.
    While "scf.while" effect(Read);
    Condition "scf.condition" effect(Terminator);
    Yield "scf.yield" effect(Terminator);
    Br "cf.br" effect(Terminator);
    CondBr "cf.cond_br" effect(Terminator);
    Barrier "gpu.barrier" effect(Any);
    /// Undefined if its operand is false. It touches no memory, but has an effect so that it stays where it is.
    Assume "llvm.intr.assume" effect(Any).partial();
    Poison "ub.poison" pure();

    Empty "tensor.empty" pure();
    Extract "tensor.extract" pure().partial();
    Insert "tensor.insert" pure().partial();
    ExtractSlice "tensor.extract_slice" pure().partial().attrs(SLICE);
    InsertSlice "tensor.insert_slice" pure().partial().attrs(SLICE);

    ExtractTile "tle.extract_tile" pure().partial().attrs(&["tile_shape"]);
    InsertTile "tle.insert_tile" pure().partial().attrs(&["tile_shape"]);
    ExclusiveCumsum "tle.exclusive_cumsum" pure().attrs(&["axis", "reverse"]);
    LocalPointers "tle.local_pointers" pure();

    DsaAlloc "dsa.alloc" effect(Allocate).attrs(&["shape"]);
    DsaCopy "dsa.copy" effect(Write);
    DsaAdd "dsa.add" effect(Write);
    DsaSub "dsa.sub" effect(Write);
    DsaMul "dsa.mul" effect(Write);
    DsaDiv "dsa.div" effect(Write);
    DsaMaximum "dsa.maximum" effect(Write);
    DsaMinimum "dsa.minimum" effect(Write);
    /// Upstream declares it pure, but it reads its buffer.
    DsaToTensor "dsa.to_tensor" effect(Read).attrs(&["writable"]);
    DsaToBuffer "dsa.to_buffer" effect(Write);
    DsaLocalPointers "dsa.local_pointers" pure();
    DsaExtractSlice "dsa.extract_slice" pure().partial().attrs(DSA_SLICE);
    DsaInsertSlice "dsa.insert_slice" pure().partial().attrs(DSA_SLICE);
    DsaCumsum "dsa.cumsum" pure().attrs(&["axis", "pad", "reverse", "shape"]);
    DsaRandgen "dsa.randgen" effect(Any).attrs(&["byte_count", "fmt"]);
    DsaBitcast "dsa.bitcast" pure();

    /// A read of its operand back from a local buffer, whose type is `buffer`. It stands only between the staging
    /// analysis and the rules that say what it equals, and no target has it.
    StagedRead "tilesat.staged_read" pure().attrs(&["buffer"]);
    /// An op that a rule file [declares](super::declared). Its name is its `symbol`.
    Declared "<declared>" elementwise(Signature::Call).attrs(&["symbol", "makes_poison"]);
}

impl OpKind {
    fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// See [`Op::effect`](super::Op::effect) for the ops whose attributes change it.
    pub fn effect(self) -> Effect {
        self.row().effect
    }

    /// `Some` for the ops that compute each element from the same element of their operands.
    pub fn signature(self) -> Option<Signature> {
        self.row().signature
    }

    pub fn is_elementwise(self) -> bool {
        self.signature().is_some()
    }

    pub fn is_commutative(self) -> bool {
        self.row().commutative
    }

    /// Whether some operands make it undefined, so that it must not run where the input would not have run it. Shifts
    /// count too, although too long a shift only gives poison.
    pub fn is_partial(self) -> bool {
        self.row().partial
    }

    /// The attributes that belong to its definition. Any other is a hint or a vendor's marker.
    pub fn own_attrs(self) -> &'static [&'static str] {
        self.row().attrs
    }

    pub fn is_function(self) -> bool {
        matches!(self, Self::Func | Self::FuncFunc)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shli | Self::Shrsi | Self::Shrui)
    }

    pub fn is_loop(self) -> bool {
        matches!(self, Self::For | Self::While)
    }
}
