//! Ops in the theory of IEEE floats. A float term has two names: `t1` for its bits and `f1` for its value.

use super::{Printer, bits};
use crate::check::proof::terms::{Function, Term};
use crate::ir::{Elem, Float, FloatPredicate, OpKind};

/// Bits of the exponent and of the significand.
#[derive(Clone, Copy)]
struct Format(u32, u32);

/// A float that an op has computed and is still to be put into the op's type.
pub struct Computed {
    text: String,
    format: Format,
}

impl Format {
    /// Z3 cannot compute in the 8-bit formats. They take one that is so much wider that rounding twice does no harm.
    fn of(float: Float) -> Self {
        if float.bits() == 8 { Self(8, 12) } else { Self::stored(float) }
    }

    /// For `f8E4M3FN`, the IEEE format that agrees with it below its highest exponent.
    fn stored(float: Float) -> Self {
        Self(float.bits() - float.precision(), float.precision())
    }

    fn convert(self, arguments: &str) -> String {
        format!("((_ to_fp {} {}) {arguments})", self.0, self.1)
    }

    fn number(self, value: f64) -> String {
        self.convert(&format!("RNE {}", Self::of(Float::F64).convert(&bits::literal(value.to_bits(), 64))))
    }
}

fn decoded(float: Float, bits: &str) -> String {
    let format = Format::of(float);
    let read = |bits: &str| format.convert(&format!("RNE {}", Format::stored(float).convert(bits)));
    match float {
        Float::F8E4M3FN => {}
        Float::F8E5M2 => return read(bits),
        _ => return format.convert(bits),
    }
    let doubled = format!("(fp.mul RNE {} {})", format.number(2.0), read(&format!("(bvsub {bits} #x08)")));
    let finite = format!("(ite (= ((_ extract 6 3) {bits}) #xf) {doubled} {})", read(bits));
    format!("(ite (= ((_ extract 6 0) {bits}) #b1111111) (_ NaN {} {}) {finite})", format.0, format.1)
}

/// Halving brings a number with the highest exponent down into the IEEE format.
fn encoded_e4m3(value: &str, format: Format) -> String {
    let stored = Format::stored(Float::F8E4M3FN);
    let rounded = |text: &str| stored.convert(&format!("RNE {text}"));
    let half = rounded(&format!("(fp.mul RNE {value} {})", format.number(0.5)));
    let overflow = format!("(ite (fp.isNegative {value}) #xff #x7f)");
    let large = format!(
        "(ite (fp.leq (fp.abs {half}) {}) (bvadd (fp.to_ieee_bv {half}) #x08) {overflow})",
        stored.number(224.0)
    );
    format!("(ite (fp.lt (fp.abs {value}) {}) (fp.to_ieee_bv {}) {large})", format.number(128.0), rounded(value))
}

/// `a` or `b`, whichever comes `first` in the order that has -0 below +0. A NaN wins if it `propagates`.
fn extreme(a: &str, b: &str, is_greatest: bool, propagates: bool) -> String {
    let (low, high) = if is_greatest { (b, a) } else { (a, b) };
    let a_wins = format!("(or (fp.lt {low} {high}) (and (fp.isNegative {low}) (fp.isPositive {high})))");
    format!("(ite (or (fp.isNaN {}) {a_wins}) {a} {b})", if propagates { a } else { b })
}

impl Printer<'_> {
    fn float_type(&self, term: Term) -> Option<Float> {
        if let Elem::Float(float) = self.terms[term].elem { Some(float) } else { None }
    }

    fn value(&self, term: Term) -> String {
        match (self.numbers.get(&term), self.float_type(term)) {
            (Some(number), Some(_)) => format!("f{number}"),
            (None, Some(float)) => decoded(float, &self.name(term)),
            (_, None) => self.name(term),
        }
    }

    /// Names the value of a float whose bits are named.
    pub(super) fn view_as_float(&mut self, term: Term) {
        let Some(float) = self.float_type(term) else { return };
        let args: Vec<String> = self.terms[term].args.iter().map(|&arg| self.value(arg)).collect();
        let value = match self.terms.kind(term) {
            Some(OpKind::Negf) => format!("(fp.neg {})", args[0]),
            Some(OpKind::Absf) => format!("(fp.abs {})", args[0]),
            Some(OpKind::Select) => format!("(ite {} {} {})", self.holds(self.terms[term].args[0]), args[1], args[2]),
            _ => decoded(float, &self.name(term)),
        };
        self.bind(&self.value(term), &value);
    }

    /// For `math.exp`, its `bits` but for the results that IEEE 754 fixes: at zero, at minus infinity and at NaN.
    pub(super) fn with_exact_points(&self, term: Term, bits: &str) -> Option<String> {
        (self.encoding.is_exact() && self.terms.kind(term) == Some(OpKind::Exp)).then_some(())?;
        let (float, x) = (self.float_type(term)?, self.value(self.terms[term].args[0]));
        let [one, zero, nan] = [1.0, 0.0, f64::NAN].map(|value| bits::literal(float.from_f64(value), float.bits()));
        let is_least = format!("(and (fp.isInfinite {x}) (fp.isNegative {x}))");
        Some(format!("(ite (fp.isZero {x}) {one} (ite {is_least} {zero} (ite (fp.isNaN {x}) {nan} {bits})))"))
    }

    pub(super) fn define_float(&mut self, term: Term, computed: &Computed) {
        let Some(float) = self.float_type(term) else { return };
        let (value, name) = (self.value(term), self.name(term));
        self.bind(&value, &computed.text);
        if float == Float::F8E4M3FN {
            self.bind(&name, &encoded_e4m3(&value, computed.format));
        } else {
            if float == Float::F8E5M2 {
                self.bind(&value, &Format::stored(float).convert(&format!("RNE {value}")));
            }
            let nan = bits::literal(float.from_f64(f64::NAN), float.bits());
            self.bind(&name, &format!("(ite (fp.isNaN {value}) {nan} (fp.to_ieee_bv {value}))"));
        }
        if float.bits() == 8 {
            self.bind(&value, &decoded(float, &name));
        }
    }

    /// The ops that compute a float's value rather than its bits.
    pub(super) fn float(&self, term: Term) -> Option<Computed> {
        use OpKind::*;
        let (node, float) = (&self.terms[term], self.float_type(term)?);
        let Function::Op(kind, attrs) = &node.function else { return None };
        let (format, args): (_, Vec<String>) =
            (Format::of(float), node.args.iter().map(|&arg| self.value(arg)).collect());
        let applied = |function: &str| format!("(fp.{function} {})", args.join(" "));
        let text = match kind {
            Addf => applied("add RNE"),
            // A subtractor would hide from the solver that this is a negation but for zeros.
            Subf if self.terms.bits(node.args[0]) == Some(0) => {
                format!("(ite (fp.isZero {0}) {1} (fp.neg {0}))", args[1], args[0])
            }
            Subf => applied("sub RNE"),
            Mulf => applied("mul RNE"),
            Divf => applied("div RNE"),
            Sqrt => applied("sqrt RNE"),
            Fma if float.bits() > 8 => applied("fma RNE"),
            Fma => {
                // Wide enough to hold the sum exactly.
                let exact = Format(8, 68);
                let args: Vec<String> = args.iter().map(|arg| exact.convert(&format!("RNE {arg}"))).collect();
                let product = format!("(fp.mul RNE {} {})", args[0], args[1]);
                return Some(Computed { text: format!("(fp.add RNE {product} {})", args[2]), format: exact });
            }
            Ceil => applied("roundToIntegral RTP"),
            Floor => applied("roundToIntegral RTN"),
            Round => applied("roundToIntegral RNA"),
            Roundeven => applied("roundToIntegral RNE"),
            Trunc => applied("roundToIntegral RTZ"),
            Maximumf | Minimumf | Maxnumf | Minnumf => {
                extreme(&args[0], &args[1], matches!(kind, Maximumf | Maxnumf), matches!(kind, Maximumf | Minimumf))
            }
            Clampf => {
                let propagates = attrs.int("propagateNan").is_some_and(|mode| mode != 0);
                let raised = extreme(&args[0], &args[1], true, propagates);
                format!("(let ((raised {raised})) {})", extreme("raised", &args[2], false, propagates))
            }
            Sitofp => format.convert(&format!("RNE {}", args[0])),
            Uitofp => format.convert(&format!("RNE ((_ zero_extend 1) {})", args[0])),
            Extf | Truncf | FpToFp => return self.converted(term, &args[0]),
            _ => return None,
        };
        Some(Computed { text, format })
    }

    fn converted(&self, term: Term, source: &str) -> Option<Computed> {
        let (node, to) = (&self.terms[term], self.float_type(term)?);
        let Function::Op(kind, attrs) = &node.function else { return None };
        let mode = match attrs.int("rounding") {
            Some(mode) => ["RTZ", "RNE"].get(mode as usize)?,
            None => ["RNE", "RTN", "RTP", "RTZ", "RNA"].get(attrs.int("roundingmode").unwrap_or(0) as usize)?,
        };
        let (mut source, mut format) = (source.to_owned(), Format::of(self.float_type(node.args[0])?));
        if *kind == OpKind::FpToFp && to.bits() == 8 {
            format = Format::of(Float::F64);
            let [least, most] = [-to.largest(), to.largest()].map(|limit| format.number(limit));
            let wide = format.convert(&format!("RNE {source}"));
            source = format!("(ite (fp.lt {wide} {least}) {least} (ite (fp.gt {wide} {most}) {most} {wide}))");
        }
        match to {
            Float::F8E4M3FN => (*mode == "RNE").then_some(Computed { text: source, format }),
            _ => Some(Computed {
                text: Format::stored(to).convert(&format!("{mode} {source}")),
                format: Format::stored(to),
            }),
        }
    }

    /// The ops from floats to integers.
    pub(super) fn test_of_floats(&self, term: Term) -> Option<String> {
        use FloatPredicate::*;
        let node = &self.terms[term];
        let (a, b, width) = (self.value(*node.args.first()?), self.value(*node.args.last()?), node.elem.bits());
        let predicate = match &node.function {
            Function::Same => return Some(self.flag(&format!("(= {a} {b})"))),
            Function::Op(OpKind::Fptosi | OpKind::Fptoui, _) => {
                return Some(format!("((_ extract {} 0) ((_ fp.to_sbv {}) RTZ {a}))", width - 1, width + 1));
            }
            Function::Op(OpKind::Cmpf, attrs) => FloatPredicate::of(attrs)?,
            _ => return None,
        };
        let unordered = format!("(or (fp.isNaN {a}) (fp.isNaN {b}))");
        let ordered = match predicate {
            False | Uno => "false".into(),
            True | Ord => format!("(not {unordered})"),
            Oeq | Ueq => format!("(fp.eq {a} {b})"),
            One | Une => format!("(or (fp.lt {a} {b}) (fp.gt {a} {b}))"),
            Ogt | Ugt => format!("(fp.gt {a} {b})"),
            Oge | Uge => format!("(fp.geq {a} {b})"),
            Olt | Ult => format!("(fp.lt {a} {b})"),
            Ole | Ule => format!("(fp.leq {a} {b})"),
        };
        let takes_nan = predicate == True || predicate.word().starts_with('u');
        Some(self.flag(&if takes_nan { format!("(or {unordered} {ordered})") } else { ordered }))
    }
}
