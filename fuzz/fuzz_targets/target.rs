//! The target reader refuses a text with a message, or gives a target that kernels can be optimized for.

#![no_main]

use tilesat::{Optimizer, Target};

const KERNELS: [&str; 2] = [include_str!("../../examples/softmax.ttir"), include_str!("../../examples/staging.ttgir")];

libfuzzer_sys::fuzz_target!(|text: &str| {
    match Target::from_toml("input", text) {
        Ok(target) => {
            let optimizer = Optimizer::new(target);
            for kernel in KERNELS {
                assert_eq!(optimizer.optimize("kernel", kernel).unwrap().outcome.error, None);
            }
        }
        Err(error) => assert!(error.to_string().starts_with("input:")),
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    tilesat_fuzz::mutate(data, size, max_size, seed)
});
