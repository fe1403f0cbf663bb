//! `tilesat opt`, as a command.

use crate::common::{Folder, tilesat};

const KERNEL: &str = "tt.func @copy(%p: !tt.ptr<f32>, %x: f32) {\n  tt.store %p, %x : !tt.ptr<f32>\n  tt.return\n}\n";

#[test]
fn reads_standard_input_and_labels_the_cost_as_modelled() {
    Folder::new().pipe(&["opt", "--target", "tx81"], KERNEL).exits(0).prints("tt.store").says("modelled cost on tx81");
}

#[test]
fn a_missing_file_is_bad_input() {
    tilesat(&["opt", "absent.ttir", "--target", "tx81"]).exits(2).says("absent.ttir: error: cannot read");
}
