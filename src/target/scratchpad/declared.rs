//! The ops that a rule file declares. `[commands]` gives one a vector command, and `[ops]` a price on the scalar core.

use super::bill::{Offers, size_of};
use crate::target::pricer::UNPRICED;

pub fn offer(offers: &mut Offers) {
    let (machine, view) = (offers.machine, offers.view);
    let command = machine.commands.of(view.kind, view).filter(|_| view.ty.is_tensor());
    offers.offer(&[], |bill| {
        match (command, machine.declared.of(view)) {
            (Some(command), _) => {
                let sizes = view.operands.iter().map(|operand| size_of(operand.ty));
                bill.command(command, sizes.fold(size_of(view.ty), u64::max));
            }
            (None, Some(cycles)) => {
                if view.ty.is_tensor() {
                    bill.lane_loop(view.ty.lanes(), view.operands.len() + 1, None);
                }
                bill.spend(cycles * view.ty.lanes() as f64);
            }
            (None, None) => bill.cover.forbidden = Some(UNPRICED),
        }
        bill.holds(view.ty);
    });
}
