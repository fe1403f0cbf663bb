//! What an op would cost at best: one dense transfer for an access, and one plain command for anything else.
//!
//! The target's own grammar gives both prices, so a machine kind needs no code for this.

use super::{Pricer, Role};
use crate::facts::{Facts, OpView, Operand, Step};
use crate::ir::{Attrs, Elem, OpKind, Type};

impl Pricer<'_> {
    /// Infinite for the ops that have no cheaper kin, such as a dot or an op on scalars.
    pub fn floor(&self, view: &OpView) -> f64 {
        use OpKind::*;
        let largest = view.operands.iter().map(|operand| operand.ty).chain([view.ty]).max_by_key(|ty| ty.lanes());
        match (view.kind, largest.filter(|ty| ty.is_tensor())) {
            (Load | Store | AtomicRmw | AtomicCas, _) => {
                let ty = view.operands[0].ty;
                self.cheapest(Load, view.ty, &[Operand { ty, facts: &dense(ty) }])
            }
            (Dot, _) | (_, None) => f64::INFINITY,
            (_, Some(ty)) => {
                let ty = Type::tensor(ty.shape(), Elem::F32);
                self.cheapest(Addf, &ty, &[Operand { ty: &ty, facts: &Facts::unknown(&ty) }; 2])
            }
        }
    }

    fn cheapest(&self, kind: OpKind, ty: &Type, operands: &[Operand]) -> f64 {
        let view = OpView { kind, attrs: &Attrs::default(), ty, operands, combiner: None };
        self.covers(&view, Role::DATA).iter().map(|cover| cover.cycles).fold(f64::INFINITY, f64::min)
    }
}

/// The facts of pointers that run through memory in row-major order.
fn dense(ty: &Type) -> Facts {
    let (mut facts, mut stride) = (Facts::unknown(ty), 1i64);
    for (step, &size) in facts.steps.iter_mut().zip(ty.shape()).rev().filter(|&(_, &size)| size > 1) {
        *step = Step::Exact(stride);
        stride = stride.saturating_mul(size);
    }
    facts
}
