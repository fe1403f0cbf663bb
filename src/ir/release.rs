//! What the text of a module shows of the Triton that printed it.

use std::ops::RangeInclusive;

/// The IR is the same whichever release it came from. These marks let the printer answer in the input's spelling.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Release {
    pub age: Age,
    /// Up to 3.2, the dialect `ttg` is called `triton_gpu`.
    pub has_triton_gpu: bool,
    /// Up to 3.4, a parameter that comes from a Python file is `%arg0`, whatever its name there.
    pub drops_python_names: bool,
    /// From 3.7 on, `gpu.barrier` is `ttg.barrier all`.
    pub has_ttg_barrier: bool,
    /// From 3.9 on, the attributes `cache` and `evict` are one `cachePolicy`.
    pub has_cache_policy: bool,
    /// From 3.8 on, a Python function stands at column 1, and not 0.
    pub counts_columns_from_one: bool,
}

/// Triton 3.1 spells reshapes, asserts and assumptions in a way of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Age {
    Triton31,
    /// The text could have come from 3.1 as well as from a later release.
    Unknown,
    #[default]
    Later,
}

impl Release {
    /// The releases of Triton 3 that could have printed the text, by their minor numbers.
    pub fn minors(self) -> RangeInclusive<i64> {
        let since = [
            (self.has_cache_policy, 9),
            (self.counts_columns_from_one, 8),
            (self.has_ttg_barrier, 7),
            (self.age == Age::Later, 2),
        ];
        let until = [(self.age == Age::Triton31, 1), (self.has_triton_gpu, 2), (self.drops_python_names, 4)];
        let first_shown = |marks: &[(bool, i64)]| marks.iter().find(|mark| mark.0).map(|mark| mark.1);
        first_shown(&since).unwrap_or(1)..=first_shown(&until).unwrap_or(i64::MAX)
    }
}
