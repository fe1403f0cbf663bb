//! The prices of single ops.

use rustc_hash::FxHashMap;

use super::labels::Labels;
use super::machine::Lowering;
use super::{Covers, Role, Target};
use crate::facts::{Facts, OpView};
use crate::ir::{Function, Value};

pub const LACKED: &str = "the target lacks this op";

/// Far above any real price, and low enough that sums over loop nests stay finite.
const MOST_CYCLES: f64 = 1e18;

/// A target's grammar, for one function.
pub struct Pricer<'a> {
    pub(super) target: &'a Target,
    pub(super) lowering: Box<dyn Lowering + 'a>,
}

impl Pricer<'_> {
    pub fn covers(&self, view: &OpView, role: Role) -> Covers {
        let mut covers = self.lowering.covers(view, role);
        for cover in &mut covers {
            debug_assert_eq!(cover.operands.len(), view.operands.len(), "{:?}", view.kind);
            cover.cycles = cover.cycles.min(MOST_CYCLES);
            if self.target.lacks(view.kind) {
                (cover.forbidden, cover.is_hazard) = (Some(LACKED), false);
            }
        }
        covers
    }

    /// The arguments of `scf.for` bodies that are carried as something else than data. Such an argument and the loop's
    /// result can be had in that role, provided that its initial and yielded values are.
    pub fn carried_roles(&self, function: &Function, facts: &[Facts]) -> FxHashMap<Value, Role> {
        Labels::new(self, function, facts).carried
    }

    /// Whether every value can be had in `role`, even a block argument.
    pub fn is_computed(&self, role: Role) -> bool {
        self.lowering.is_computed(role)
    }

    /// The trips of a loop whose bounds are known only at run time.
    pub fn trip_count(&self) -> f64 {
        self.target.trip_count
    }
}
