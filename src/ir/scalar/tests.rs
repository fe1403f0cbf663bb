use super::*;
use crate::ir::{Attr, FastMath, Float, Overflow};

fn int(kind: OpKind, attrs: &Attrs, a: i64, b: i64) -> Result<i64, Fault> {
    let operands = [a, b].map(|value| (Elem::I8, Elem::I8.wrap(value)));
    eval(kind, attrs, &operands, Elem::I8).map(|bits| Elem::I8.signed(bits))
}

fn float(kind: OpKind, attrs: &Attrs, operands: &[f32]) -> Result<u32, Fault> {
    let operands: Vec<_> = operands.iter().map(|value| (Elem::F32, value.to_bits().into())).collect();
    eval(kind, attrs, &operands, Elem::F32).map(|bits| bits as u32)
}

#[test]
fn divisions_round_as_named() {
    let kinds = [OpKind::Divsi, OpKind::Floordivsi, OpKind::Ceildivsi, OpKind::Remsi, OpKind::Divui];
    assert_eq!(kinds.map(|kind| int(kind, &Attrs::default(), -7, 2).unwrap()), [-3, -4, -3, -1, 124]);
    for (kind, a, b) in [(OpKind::Remui, 1, 0), (OpKind::Divsi, -128, -1)] {
        assert!(matches!(int(kind, &Attrs::default(), a, b), Err(Fault::Undefined(_))));
    }
}

#[test]
fn a_broken_promise_or_too_long_a_shift_gives_poison() {
    assert_eq!(int(OpKind::Shli, &Attrs::default(), 1, 8), Err(Fault::Poison));
    let promising = |flags| Attrs::default().with("overflowFlags", Attr::Overflow(flags));
    assert_eq!(int(OpKind::Addi, &promising(Overflow::NSW), 127, 1), Err(Fault::Poison));
    assert_eq!(int(OpKind::Addi, &promising(Overflow::NUW), 127, 1), Ok(-128));
    assert_eq!(int(OpKind::Subi, &promising(Overflow::NUW), 0, 1), Err(Fault::Poison));
    let finite = Attrs::default().with("fastmath", Attr::FastMath(FastMath::NINF));
    assert_eq!(float(OpKind::Divf, &finite, &[1.0, 0.0]), Err(Fault::Poison));
}

#[test]
fn extrema_order_the_zeros() {
    let none = Attrs::default();
    assert_eq!(float(OpKind::Maxnumf, &none, &[-0.0, 0.0]), Ok(0));
    assert_eq!(float(OpKind::Minimumf, &none, &[0.0, -0.0]), Ok(1 << 31));
    assert_eq!(float(OpKind::Minnumf, &none, &[f32::NAN, 2.0]), Ok(2f32.to_bits()));
    assert_eq!(float(OpKind::Maximumf, &none, &[f32::NAN, 2.0]), Ok(0x7FC0_0000));
}

#[test]
fn nothing_is_rounded_twice() {
    let none = Attrs::default();
    assert_eq!(Float::F16.from_f64(1.0 + 2f64.powi(-11) + 2f64.powi(-40)), 0x3C01);
    let above_tie = (1 << 62) + (1 << 38) + 1;
    assert_eq!(eval(OpKind::Sitofp, &none, &[(Elem::I64, above_tie)], Elem::F32), Ok(0x5E80_0001));
    let factor = 1.0 + 2f32.powi(-12);
    assert_eq!(float(OpKind::Fma, &none, &[factor, factor, 1e-30]), Ok(factor.mul_add(factor, 1e-30).to_bits()));
}

#[test]
fn every_narrow_float_survives_a_round_trip() {
    for float in [Float::F8E4M3FN, Float::F8E5M2, Float::F16, Float::BF16] {
        for bits in (0..1 << float.bits()).filter(|&bits| !float.to_f64(bits).is_nan()) {
            assert_eq!(float.from_f64(float.to_f64(bits)), bits);
        }
    }
    assert_eq!([Float::F8E4M3FN, Float::F8E5M2, Float::F16].map(Float::largest), [448.0, 57344.0, 65504.0]);
}

#[test]
fn library_calls_match_their_twins() {
    let call = |symbol: &str| Attrs::default().with("symbol", Attr::Str(symbol.into()));
    for (symbol, twin) in [("__nv_erff", OpKind::Erf), ("__nv_expf", OpKind::Exp), ("__nv_rintf", OpKind::Roundeven)] {
        assert_eq!(float(OpKind::ExternElementwise, &call(symbol), &[2.5]), float(twin, &Attrs::default(), &[2.5]));
    }
    assert_eq!(float(OpKind::ExternElementwise, &call("__nv_fdiv_rz"), &[1.0, 3.0]), Ok(0x3EAA_AAAA));
    assert_eq!(float(OpKind::ExternElementwise, &call("__nv_nothing"), &[1.0]), Err(Fault::Unsupported));
}
