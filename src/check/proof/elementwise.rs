//! One element of an elementwise op: its value, when it is unspecified, and when it is undefined.

use smallvec::SmallVec;

use super::terms::{Args, Function, Source, Term, Terms};
use crate::ir::declared::Expansion;
use crate::ir::{Attrs, Elem, FastMath, Float, FloatPredicate, IntPredicate, OpKind, Overflow, scalar};

/// The attributes that decide an op's value.
const DECISIVE: [&str; 5] = ["predicate", "symbol", "roundingmode", "rounding", "propagateNan"];

#[derive(Clone, Copy, Debug)]
pub struct Lane {
    pub value: Term,
    /// Where this holds, the element may be anything.
    pub unspecified: Term,
    /// Where this holds it is unspecified too, and so is whatever is computed from it.
    pub poison: Term,
}

impl Lane {
    pub fn known(value: Term) -> Self {
        Self { value, unspecified: Term::FALSE, poison: Term::FALSE }
    }
}

impl Terms {
    pub fn unspecified(&mut self, elem: Elem) -> Lane {
        Lane { unspecified: Term::TRUE, ..Lane::known(self.constant(0, elem)) }
    }

    pub fn choose(&mut self, condition: Term, a: Lane, b: Lane) -> Lane {
        let value = self.select(condition, a.value, b.value);
        let unspecified = self.select(condition, a.unspecified, b.unspecified);
        Lane { value, unspecified, poison: self.select(condition, a.poison, b.poison) }
    }

    /// `promises` are those that the rule's flags make, beside the op's own.
    pub fn elementwise(&mut self, kind: OpKind, attrs: &Attrs, args: &[Lane], to: Elem, promises: FastMath) -> Lane {
        let values: Args = args.iter().map(|arg| arg.value).collect();
        let value = self.value(kind, attrs, &values, to);
        let mut poisons: SmallVec<[Term; 4]> = match (kind, args) {
            (OpKind::Select, &[condition, a, b]) => {
                [condition, self.choose(condition.value, a, b)].map(|it| it.poison)[..].into()
            }
            _ => args.iter().map(|arg| arg.poison).collect(),
        };
        for promise in attrs.overflow() {
            poisons.push(self.breaks(kind, promise, &values, value));
        }
        if kind.is_shift() {
            poisons.push(self.compare_int(IntPredicate::Ugt, values[1], i64::from(to.bits()) - 1));
        }
        let promises = if kind == OpKind::Select { FastMath::empty() } else { promises | attrs.fast_math() };
        let floats: Vec<Term> =
            values.iter().copied().chain([value]).filter(|&term| self[term].elem.is_float()).collect();
        for float in floats {
            poisons.extend(promises.contains(FastMath::NNAN).then(|| self.is_nan(float)));
            poisons.extend(promises.contains(FastMath::NINF).then(|| self.is_infinite(float)));
        }
        let misses =
            matches!(kind, OpKind::Fptosi | OpKind::Fptoui).then(|| self.misses(values[0], to, kind == OpKind::Fptosi));
        let (inherited, poison) = (self.inherited_doubt(kind, args), self.or(poisons));
        Lane { value, unspecified: self.or([inherited, poison].into_iter().chain(misses)), poison }
    }

    /// A call of a function about which nothing is known. A doubt about any operand is one about its result.
    pub fn unknown(&mut self, number: u32, args: &[Lane], to: Elem) -> Lane {
        let values: Args = args.iter().map(|arg| arg.value).collect();
        Lane {
            value: self.apply(Function::Input(Source::Unknown(number)), &values, to),
            unspecified: self.or(args.iter().map(|arg| arg.unspecified)),
            poison: self.or(args.iter().map(|arg| arg.poison)),
        }
    }

    /// A declared op of `operands`.
    pub fn expanded(&mut self, expansion: &Expansion, operands: Vec<Lane>, promises: FastMath) -> Lane {
        let mut values = operands;
        for step in &expansion.steps {
            let args: Vec<Lane> = step.operands.iter().map(|&number| values[number]).collect();
            values.push(match step.attrs.splat_value().filter(|_| step.kind == OpKind::Constant) {
                Some(bits) => Lane::known(self.constant(bits, step.elem)),
                None => self.elementwise(step.kind, &step.attrs, &args, step.elem, promises),
            });
        }
        values[expansion.result]
    }

    /// Spellings of one function become one term.
    fn value(&mut self, kind: OpKind, attrs: &Attrs, args: &[Term], to: Elem) -> Term {
        use OpKind::*;
        let elems: SmallVec<[Elem; 3]> = args.iter().map(|&arg| self[arg].elem).collect();
        match kind {
            AddPtr => {
                let offset = self.widen(args[1]);
                let bytes = self.with_int(Muli, offset, to.pointee().map_or(1, Elem::bytes) as i64);
                self.op(Addi, &[args[0], bytes])
            }
            Bitcast | ArithBitcast | IntToPtr | PtrToInt => self.cast(ArithBitcast, args[0], to),
            IndexCast => self.resize(Extsi, args[0], to),
            IndexCastui => self.resize(Extui, args[0], to),
            PreciseDivf => self.op(Divf, args),
            PreciseSqrt => self.op(Sqrt, args),
            ExternElementwise if scalar::Operation::new(kind, attrs, &elems, to).is_ok() => {
                self.library_call(attrs, args, to)
            }
            _ => self.apply(Function::Op(kind, attrs.filter(|name| DECISIVE.contains(&name))), args, to),
        }
    }

    fn library_call(&mut self, attrs: &Attrs, args: &[Term], to: Elem) -> Term {
        let symbol = attrs.str("symbol").unwrap_or_default();
        if let Some(twin) = scalar::twin(symbol) {
            return self.op(twin, args);
        }
        let answer = match symbol {
            _ if symbol.contains("isnan") => self.is_nan(args[0]),
            _ if symbol.contains("isinf") && !symbol.contains("finite") => self.is_infinite(args[0]),
            _ if symbol.contains("finite") => {
                let either = [self.is_nan(args[0]), self.is_infinite(args[0])];
                let either = self.or(either);
                self.not(either)
            }
            _ if symbol.contains("signbit") => {
                let bits = self.raw(args[0]);
                self.compare_int(IntPredicate::Slt, bits, 0)
            }
            _ if symbol.contains("rcp_rn") => {
                let one = self.float(1.0, args[0]);
                return self.op(OpKind::Divf, &[one, args[0]]);
            }
            _ => {
                return self.apply(
                    Function::Op(OpKind::ExternElementwise, attrs.filter(|name| name == "symbol")),
                    args,
                    to,
                );
            }
        };
        self.resize(OpKind::Extui, answer, to)
    }

    /// As in the interpreter, an unspecified operand spreads unless the others decide the result alone.
    fn inherited_doubt(&mut self, kind: OpKind, args: &[Lane]) -> Term {
        let any = self.or(args.iter().map(|arg| arg.unspecified));
        let absorbing = match (kind, args) {
            _ if any == Term::FALSE => return any,
            (OpKind::Select, &[condition, a, b]) => {
                let chosen = self.choose(condition.value, a, b).unspecified;
                return self.or([condition.unspecified, chosen]);
            }
            (OpKind::Andi | OpKind::Muli | OpKind::Minui, _) => 0,
            (OpKind::Ori | OpKind::Maxui, _) => -1,
            _ => return any,
        };
        args.iter().fold(any, |doubt, arg| {
            let other = self.compare_int(IntPredicate::Ne, arg.value, absorbing);
            let undecided = self.or([arg.unspecified, other]);
            self.and([doubt, undecided])
        })
    }

    fn breaks(&mut self, kind: OpKind, promise: Overflow, args: &[Term], value: Term) -> Term {
        let is_signed = promise == Overflow::NSW;
        let undone = match kind {
            OpKind::Shli => self.op(if is_signed { OpKind::Shrsi } else { OpKind::Shrui }, &[value, args[1]]),
            OpKind::Trunci => {
                self.cast(if is_signed { OpKind::Extsi } else { OpKind::Extui }, value, self[args[0]].elem)
            }
            _ => return self.wraps(kind, promise, args[0], args[1]),
        };
        self.compare(IntPredicate::Ne, undone, args[0])
    }

    /// Whether the whole part of a float lies outside an integer type.
    fn misses(&mut self, float: Term, to: Elem, is_signed: bool) -> Term {
        let float = match self[float].elem.bits() {
            64 => self.cast(OpKind::Extf, float, Elem::Float(Float::F64)),
            _ => self.cast(OpKind::Extf, float, Elem::F32),
        };
        let count = 2f64.powi(to.bits() as i32);
        let least = if is_signed { -count / 2.0 } else { 0.0 };
        let (whole, least, end) =
            (self.op(OpKind::Trunc, &[float]), self.float(least, float), self.float(least + count, float));
        let outside = [
            self.compare_float(FloatPredicate::Ult, whole, least),
            self.compare_float(FloatPredicate::Oge, whole, end),
        ];
        self.or(outside)
    }

    /// When a division is defined. A shift always is.
    pub fn is_defined(&mut self, kind: OpKind, a: Lane, b: Lane) -> Term {
        use OpKind::*;
        if kind.is_shift() {
            return Term::TRUE;
        }
        let bits = self[b.value].elem.bits();
        let mut conditions = vec![self.not(b.unspecified), self.compare_int(IntPredicate::Ne, b.value, 0)];
        if matches!(kind, Divsi | Remsi | Ceildivsi | Floordivsi) {
            // As in LLVM, poison may be the least number.
            let is_above_least = [self.compare_int(IntPredicate::Ne, a.value, -1 << (bits - 1)), self.not(a.poison)];
            let fits = [self.and(is_above_least), self.compare_int(IntPredicate::Ne, b.value, -1)];
            conditions.push(self.or(fits));
        }
        self.and(conditions)
    }
}
