//! Checks that need thousands of parses, which is too many to run the binary for.

use super::{parse, print};

macro_rules! samples {
    ($($name:literal)*) => { [$(include_str!(concat!("../../tests/reader/canonical/", $name, ".mlir"))),*] };
}

const SAMPLES: &[&str] =
    &samples!("arith" "control" "layouts" "tiles" "triton_3_1" "triton_3_2" "triton_3_9" "tt" "unknown");

#[test]
fn a_file_cut_off_inside_a_function_is_refused() {
    for text in SAMPLES {
        for cut in text.char_indices().map(|(offset, _)| &text[..offset]) {
            let is_inside = cut.matches('{').count() > cut.matches('}').count();
            match parse(cut) {
                Ok(_) => assert!(!is_inside, "accepted:\n{cut}"),
                Err(diagnostic) => {
                    assert!(diagnostic.error("cut", cut).contains(" | "), "no line is shown for:\n{cut}")
                }
            }
        }
    }
}

#[test]
fn without_any_one_word_a_file_is_refused_or_prints_stably() {
    for text in SAMPLES {
        for word in text.split_whitespace() {
            let start = word.as_ptr().addr() - text.as_ptr().addr();
            let damaged = [&text[..start], &text[start + word.len()..]].concat();
            if let Ok(module) = parse(&damaged) {
                let printed = print(&module);
                assert_eq!(parse(&printed).map(|module| print(&module)).as_ref(), Ok(&printed), "from:\n{damaged}");
            }
        }
    }
}
