//! Whatever the reader accepts is optimized, for every target, to valid IR that is no worse.

#![no_main]

use std::sync::LazyLock;

use tilesat::{Module, Optimized, Optimizer, Target};

static OPTIMIZERS: LazyLock<Vec<Optimizer>> = LazyLock::new(|| {
    Target::builtin_names().map(|name| Optimizer::new(Target::builtin(name).unwrap()).with_explanations()).collect()
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    if Module::parse("input", text).is_err() {
        return;
    }
    for optimizer in &*OPTIMIZERS {
        let Optimized { text, outcome, .. } = optimizer.optimize("input", text).unwrap();
        assert_eq!(outcome.error, None);
        assert_eq!(Module::parse("output", &text).err(), None, "{text}");
        assert!(!outcome.before.legal || outcome.after.legal && outcome.after.cycles <= outcome.before.cycles);
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    tilesat_fuzz::mutate(data, size, max_size, seed)
});
