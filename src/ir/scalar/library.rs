//! The `__nv_*` functions of libdevice.

use rustc_apfloat::Round;

use super::float::{FloatOp, Function};
use super::{Meaning, Operation};
use crate::ir::{Attrs, Elem, OpKind};

/// The op that computes what `symbol` does. Rules respell one as the other, so they share one definition.
pub fn twin(symbol: &str) -> Option<OpKind> {
    use OpKind::*;
    let by_name = |name: &str| {
        Some(match name {
            "abs" | "llabs" => Absi,
            "max" | "llmax" => Maxsi,
            "min" | "llmin" => Minsi,
            "umax" | "ullmax" => Maxui,
            "umin" | "ullmin" => Minui,
            "umulhi" | "umul64hi" => Mulhiui,
            "fadd_rn" | "dadd_rn" => Addf,
            "fsub_rn" | "dsub_rn" => Subf,
            "fmul_rn" | "dmul_rn" => Mulf,
            "fdiv_rn" | "ddiv_rn" | "fdivide" => Divf,
            "fma" | "fma_rn" | "fmaf_rn" => Fma,
            "sqrt" | "fsqrt_rn" | "dsqrt_rn" => Sqrt,
            "rsqrt" | "frsqrt_rn" => Rsqrt,
            "fabs" => Absf,
            "fmod" => Remf,
            "fmax" => Maxnumf,
            "fmin" => Minnumf,
            "pow" => Powf,
            "rint" | "nearbyint" => Roundeven,
            "ceil" => Ceil,
            "floor" => Floor,
            "round" => Round,
            "trunc" => Trunc,
            "copysign" => Copysign,
            "exp" => Exp,
            "exp2" => Exp2,
            "expm1" => Expm1,
            "log" => Log,
            "log2" => Log2,
            "log10" => Log10,
            "log1p" => Log1p,
            "sin" => Sin,
            "cos" => Cos,
            "tan" => Tan,
            "tanh" => Tanh,
            "erf" => Erf,
            _ => return None,
        })
    };
    names(symbol).find_map(by_name)
}

fn own_function(name: &str) -> Option<Function> {
    use Function::{Binary, Divide, Scaled, Test, Unary};
    Some(match name {
        "acos" => Unary(libm::acos),
        "asin" => Unary(libm::asin),
        "atan" => Unary(libm::atan),
        "acosh" => Unary(libm::acosh),
        "asinh" => Unary(libm::asinh),
        "atanh" => Unary(libm::atanh),
        "cosh" => Unary(libm::cosh),
        "sinh" => Unary(libm::sinh),
        "cbrt" => Unary(libm::cbrt),
        "erfc" => Unary(libm::erfc),
        "exp10" => Unary(libm::exp10),
        "lgamma" => Unary(libm::lgamma),
        "tgamma" => Unary(libm::tgamma),
        "j0" => Unary(libm::j0),
        "j1" => Unary(libm::j1),
        "y0" => Unary(libm::y0),
        "y1" => Unary(libm::y1),
        "frcp_rn" | "drcp_rn" => Unary(f64::recip),
        "atan2" => Binary(libm::atan2),
        "hypot" => Binary(libm::hypot),
        "fdim" => Binary(libm::fdim),
        "remainder" => Binary(libm::remainder),
        "fdiv_rz" => Divide(Round::TowardZero),
        "fdiv_rd" => Divide(Round::TowardNegative),
        "fdiv_ru" => Divide(Round::TowardPositive),
        "powi" => Scaled(|base, exponent| libm::pow(base, exponent.into())),
        "ldexp" | "scalbn" => Scaled(libm::scalbn),
        "isnan" | "isnand" => Test(f64::is_nan),
        "isinf" | "isinfd" => Test(f64::is_infinite),
        "finite" | "isfinited" => Test(f64::is_finite),
        "signbit" | "signbitd" => Test(f64::is_sign_negative),
        _ => return None,
    })
}

/// The names that `symbol` may stand for: as it is, and without the `f` of single precision.
fn names(symbol: &str) -> impl Iterator<Item = &str> {
    let name = symbol.strip_prefix("__nv_").map(|name| name.strip_prefix("fast_").unwrap_or(name));
    name.into_iter().chain(name.and_then(|name| name.strip_suffix('f')))
}

pub fn meaning(symbol: &str, operands: &[Elem], result: Elem) -> Option<Meaning> {
    if let Some(kind) = twin(symbol) {
        return Operation::meaning(kind, &Attrs::default(), operands, result);
    }
    let function = names(symbol).find_map(own_function)?;
    let fits = match function {
        Function::Unary(_) => operands == [result],
        Function::Binary(_) => operands == [result, result],
        Function::Divide(_) => operands == [Elem::F32; 2] && result == Elem::F32,
        Function::Scaled(_) => operands == [result, Elem::I32],
        _ => operands.len() == 1 && result.is_int(),
    };
    FloatOp::of(function, operands, result).filter(|_| fits).map(Meaning::Float)
}

pub fn is_exact(symbol: &str) -> bool {
    match twin(symbol) {
        _ if symbol.starts_with("__nv_fast_") => false,
        Some(kind) => super::is_exact(kind, &Attrs::default()),
        None => matches!(names(symbol).find_map(own_function), Some(Function::Test(_) | Function::Divide(_))),
    }
}
