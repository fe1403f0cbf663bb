//! The accesses of an instance with hundreds of lanes, compared on the values of one trial.
//!
//! A formula would pair each lane of the result with each lane of the pattern, and there are too many such pairs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::claim::Fault;
use super::effects::{Access, Effects};
use super::terms::Terms;
use crate::ir::Elem;

/// How the accesses `after` differ from those `before`, when the terms have these values.
pub fn difference([before, after]: &[Effects; 2], terms: &Terms, values: &[u64]) -> Option<Fault> {
    let is_made = |access: &&Access| values[access.mask.index()] == 1;
    let address = |access: &Access| values[access.address.index()];
    let bytes = |access: &Access| (0..access.bytes).map(|byte| address(access).wrapping_add(byte)).collect::<Vec<_>>();
    let read: FxHashSet<u64> = before.reads.iter().filter(is_made).flat_map(bytes).collect();
    if let Some(&extra) =
        after.reads.iter().filter(is_made).find(|access| bytes(access).iter().any(|byte| !read.contains(byte)))
    {
        return Some(Fault::Reads(extra));
    }

    // `None` is an unspecified value, and all NaNs count as one.
    let stored = |access: &Access| {
        let lane = access.value.filter(|lane| values[lane.unspecified.index()] == 0)?;
        let bits = values[lane.value.index()];
        Some(if matches!(terms[lane.value].elem, Elem::Float(float) if float.to_f64(bits).is_nan()) {
            u64::MAX
        } else {
            bits
        })
    };
    let [old, new] = [before, after].map(|effects| {
        let mut writes = FxHashMap::<_, FxHashSet<_>>::default();
        for write in effects.writes.iter().filter(is_made) {
            writes.entry((address(write), write.bytes)).or_default().insert(stored(write));
        }
        writes
    });
    let is_extra = |write: &&Access| {
        old.get(&(address(write), write.bytes)).is_none_or(|old| !old.contains(&None) && !old.contains(&stored(write)))
    };
    let is_omitted = |write: &&Access| {
        new.get(&(address(write), write.bytes))
            .is_none_or(|new| stored(write).is_some() && !new.contains(&stored(write)))
    };
    let extra = after.writes.iter().filter(is_made).find(is_extra).copied().map(Fault::Writes);
    extra.or_else(|| before.writes.iter().filter(is_made).find(is_omitted).copied().map(Fault::Omits))
}
