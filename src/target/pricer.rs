//! The prices of single ops.

use rustc_hash::FxHashMap;

use super::labels::{Labels, Roles};
use super::machine::Lowering;
use super::{Covers, Role, Target};
use crate::facts::{Facts, OpView};
use crate::ir::{Function, OpKind, Value};

pub const LACKED: &str = "the target lacks this op";
pub const LACKED_ON_TENSORS: &str = "the target lacks this op on tensors";
pub const LACKED_ON_SCALARS: &str = "the target lacks this op on scalars";
pub const UNPRICED: &str = "the target file gives this declared op no command and no price for these types";

/// Far above any real price, and low enough that sums over loop nests stay finite.
const MOST_CYCLES: f64 = 1e18;

/// A target's grammar, for one function.
pub struct Pricer<'a> {
    pub(super) target: &'a Target,
    pub(super) lowering: Box<dyn Lowering + 'a>,
    /// Whether the compiler is a Triton that makes `arith.negf` itself, and so lowers it whatever the target file says.
    pub(super) has_negation: bool,
}

impl Pricer<'_> {
    pub fn covers(&self, view: &OpView, role: Role) -> Covers {
        let mut covers = self.lowering.covers(view, role);
        let is_vector = || view.ty.is_tensor() || view.operands.iter().any(|operand| operand.ty.is_tensor());
        let lack = match self.target.lacks[view.kind as usize] {
            _ if view.kind == OpKind::Declared => {
                let name = view.attrs.str("symbol").unwrap_or_default();
                (!self.target.file.has_declared(name)).then_some(UNPRICED)
            }
            [true, true] => Some(LACKED),
            [false, true] if is_vector() => Some(LACKED_ON_TENSORS),
            [true, false] if !is_vector() => Some(LACKED_ON_SCALARS),
            _ => None,
        };
        for cover in &mut covers {
            debug_assert_eq!(cover.operands.len(), view.operands.len(), "{:?}", view.kind);
            cover.cycles = cover.cycles.min(MOST_CYCLES);
            if lack.is_some() && !(view.kind == OpKind::Negf && self.has_negation) {
                (cover.forbidden, cover.is_hazard) = (lack, false);
            }
        }
        covers
    }

    /// The arguments of `scf.for` bodies that are carried as something else than data. Such an argument and the loop's
    /// result can be had in those roles, provided that its initial and yielded values are.
    pub fn carried_roles(&self, function: &Function, facts: &[Facts]) -> FxHashMap<Value, Roles> {
        Labels::new(self, function, facts).carried
    }

    /// The roles of a loop's result, given those of its argument.
    pub fn carried_out(&self, roles: Roles) -> Roles {
        roles.filter(|role| self.lowering.carries_out(role))
    }

    /// By value: whether it only spells the addresses or masks of transfers. Empty if the target has no transfers.
    pub fn addressing_values(&self, function: &Function, facts: &[Facts]) -> Vec<bool> {
        let roles = self.lowering.addressing_roles();
        if roles.is_empty() {
            return Vec::new();
        }
        let (Labels { nodes, labels, .. }, mut values) = (Labels::new(self, function, facts), vec![true; facts.len()]);
        for label in labels.iter().filter(|label| !roles.contains(&label.role)) {
            nodes[label.node].op.results.iter().for_each(|result| values[result.index()] = false);
        }
        values
    }

    /// What it adds to a loop's trip that `update` gives a value that the loop carries. `argument` is the place among
    /// its operands of that value from the trip before.
    pub fn carrying_cycles(&self, update: &OpView, argument: Option<usize>) -> f64 {
        self.lowering.carrying_cycles(update, argument)
    }

    /// Whether every value can be had in `role`, even a block argument.
    pub fn is_computed(&self, role: Role) -> bool {
        self.lowering.is_computed(role)
    }

    pub fn threads(&self) -> i64 {
        self.lowering.thread_count()
    }

    /// The trips of a loop whose bounds are known only at run time.
    pub fn trip_count(&self) -> f64 {
        self.target.trip_count
    }
}
