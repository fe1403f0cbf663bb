//! What `verify` sees of threads: unordered accesses, flags that come too soon, and volatile loads.

use std::fs;

use crate::common::{Folder, Run, repository};

fn case(name: &str) -> String {
    fs::read_to_string(repository(&format!("tests/files/threads/{name}"))).unwrap()
}

fn verify(a: &str, b: &str) -> Run {
    Folder::new().with("a.ttir", a).with("b.ttir", b).run(&["verify", "a.ttir", "b.ttir"])
}

fn without_barriers(text: &str) -> String {
    text.replace("gpu.barrier", "")
}

fn optimized(text: &str, target: &str) -> String {
    Folder::new().pipe(&["opt", "--target", target], text).exits(0).stdout
}

#[test]
fn each_barrier_that_stays_is_one_that_verify_misses() {
    for name in ["cf_loop", "invariant_scatter", "one_address_masked", "shl_step", "two_trips_apart"] {
        let text = case(&format!("barrier_{name}.ttgir"));
        verify(&text, &without_barriers(&optimized(&text, "sunrise"))).exits(1).says("wrote from another lane");
    }
    for name in ["flag", "release"] {
        let text = case(&format!("barrier_before_{name}.ttgir"));
        verify(&text, &without_barriers(&text)).exits(1).says("another program may wait for this write");
    }
}

#[test]
fn a_barrier_between_lanes_of_a_local_buffer_counts_too() {
    let text = fs::read_to_string(repository("tests/files/staging/ttir_reversed_read.ttir")).unwrap();
    verify(&text, &without_barriers(&text)).exits(1).says("of a local buffer");
}

#[test]
fn a_store_that_is_transposed_alone_needs_its_barriers() {
    for name in ["state_updated_in_loop.ttir", "store_then_atomic.ttir"] {
        let text = case(name);
        let output = Folder::new().pipe(&["opt", "--target", "sm90", "--set", "lane_order=1"], &text).exits(0).stdout;
        verify(&text, &without_barriers(&output)).exits(1).says("unordered accesses");
    }
}

#[test]
fn an_output_for_one_thread_is_marked_and_verify_says_so() {
    let text = case("store_then_atomic.ttir");
    let output = optimized(&text, "tx81");
    assert!(!output.contains("gpu.barrier"));
    verify(&text, &output).exits(0).says("`tilesat.single_threaded`, so verify did not look for unordered pairs");
    verify(&text, &output.replace("tilesat.single_threaded", "unmarked")).exits(1).says("unordered accesses");
}

#[test]
fn a_loop_that_waits_for_a_flag_must_go_on_loading_it() {
    let text = case("polling_load.ttir");
    verify(&text, &text).exits(0);
    let hoisted =
        text.replace("%f1 = tt.load %flag cacheModifier = cv : !tt.ptr<i32>", "").replace("yield %f1", "yield %f0");
    verify(&text, &hoisted).exits(1).says("the loop would never end");
}
