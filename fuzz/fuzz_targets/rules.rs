//! The rule reader refuses a text with a message, or gives rules that run without a panic. They may well be wrong.

#![no_main]

use std::sync::LazyLock;

use tilesat::{FastMath, Optimizer, RuleSet, Target};

static OPTIMIZER: LazyLock<Optimizer> =
    LazyLock::new(|| Optimizer::new(Target::builtin("tx81").unwrap()).with_fast_math(FastMath::all()));

const KERNELS: [&str; 2] = [include_str!("../../examples/gather.mlir"), include_str!("../../examples/softmax.ttir")];

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut rules = RuleSet::empty();
    match rules.add("input", text) {
        Ok(()) if rules.names().next().is_none() => {}
        Ok(()) => {
            let optimizer = OPTIMIZER.clone().with_rules(rules);
            KERNELS.iter().for_each(|kernel| _ = optimizer.optimize("kernel", kernel).unwrap());
        }
        Err(error) => assert!(error.to_string().starts_with("input:")),
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    tilesat_fuzz::mutate(data, size, max_size, seed)
});
