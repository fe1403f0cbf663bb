//! The IR reader refuses a text with a message, or prints it in a form that it reads back unchanged.

#![no_main]

use tilesat::Module;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match Module::parse("input", text) {
        Ok(module) => {
            let printed = module.to_string();
            assert_eq!(Module::parse("printed", &printed).map(|module| module.to_string()).as_ref(), Ok(&printed));
        }
        Err(error) => assert!(error.to_string().starts_with("input:")),
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    tilesat_fuzz::mutate(data, size, max_size, seed)
});
