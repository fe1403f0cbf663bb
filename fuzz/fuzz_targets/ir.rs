//! The IR reader refuses a text with a message, or prints it in a form that it reads back unchanged.

#![no_main]

use tilesat::fuzzing::{parse, print};

libfuzzer_sys::fuzz_target!(|text: &str| {
    match parse(text) {
        Ok(module) => {
            let printed = print(&module);
            assert_eq!(parse(&printed).map(|module| print(&module)).as_ref(), Ok(&printed));
        }
        Err(diagnostic) => assert!(diagnostic.error("input", text).starts_with("input:")),
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    tilesat_fuzz::mutate(data, size, max_size, seed)
});
