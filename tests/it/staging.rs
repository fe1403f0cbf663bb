//! Variations on the staging loop. Each is optimized for Sunrise and checked with the interpreter.

use crate::common::{Folder, Run};

const PRELUDE: &str = r#"
#rows = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>
#columns = #ttg.blocked<{sizePerThread = [4, 1], threadsPerWarp = [8, 4], warpsPerCTA = [1, 4], order = [0, 1]}>
#shared = #ttg.swizzled_shared<{vec = 4, perPhase = 1, maxPhase = 8, order = [1, 0]}>
#turned = #ttg.swizzled_shared<{vec = 4, perPhase = 1, maxPhase = 8, order = [0, 1]}>
#row = #ttg.slice<{dim = 1, parent = #rows}>
#column = #ttg.slice<{dim = 0, parent = #rows}>
!tile = tensor<32x32xf32, #rows>
!other = tensor<32x32xf32, #columns>
!ints = tensor<32x32xi32, #rows>
!mask = tensor<32x32xi1, #rows>
!global = tensor<32x32x!tt.ptr<f32>, #rows>
!local = tensor<32x32x!tt.ptr<f32, 3>, #rows>
!buffer = !ttg.memdesc<32x32xf32, #shared, #ttg.shared_memory, mutable>
!turned = !ttg.memdesc<32x32xf32, #turned, #ttg.shared_memory, mutable>
!ring = !ttg.memdesc<2x32x32xf32, #shared, #ttg.shared_memory, mutable>
module attributes {"ttg.num-warps" = 4 : i32} {
tt.func public @kernel(%in: !tt.ptr<f32>, %tmp: !tt.ptr<f32>, %out: !tt.ptr<f32>, %flag: !tt.ptr<i32>) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i32
  %c1024 = arith.constant 1024 : i32
  %zero = arith.constant dense<0.0> : !tile
  %seven = arith.constant dense<7.0> : !tile
  %width = arith.constant dense<32> : !ints
  %limit = arith.constant dense<1000> : !ints
  %r0 = tt.make_range {start = 0 : i32, end = 32 : i32} : tensor<32xi32, #row>
  %r1 = tt.expand_dims %r0 {axis = 1 : i32} : tensor<32xi32, #row> -> tensor<32x1xi32, #rows>
  %r = tt.broadcast %r1 : tensor<32x1xi32, #rows> -> !ints
  %k0 = tt.make_range {start = 0 : i32, end = 32 : i32} : tensor<32xi32, #column>
  %k1 = tt.expand_dims %k0 {axis = 0 : i32} : tensor<32xi32, #column> -> tensor<1x32xi32, #rows>
  %k = tt.broadcast %k1 : tensor<1x32xi32, #rows> -> !ints
  %starts = arith.muli %r, %width : !ints
  %offsets = arith.addi %starts, %k : !ints
  %some = arith.cmpi slt, %offsets, %limit : !ints
  %ins = tt.splat %in : !tt.ptr<f32> -> !global
  %tmps = tt.splat %tmp : !tt.ptr<f32> -> !global
  %scratch = tt.addptr %tmps, %offsets : !global, !ints
  %outs = tt.splat %out : !tt.ptr<f32> -> !global
  %results = tt.addptr %outs, %offsets : !global, !ints
  %buffer = ttg.local_alloc : () -> !buffer
  %ring = ttg.local_alloc : () -> !ring
  %view = "tle.local_pointers"(%buffer) : (!buffer) -> !local"#;

const STORE: &str = "ttg.local_store %x, %buffer : !tile -> !buffer";
const READ: &str = "%read = ttg.local_load %buffer : !buffer -> !tile";
const BARRIER: &str = "gpu.barrier";

/// A loop that loads `%x` at `%at`, runs `body`, and accumulates its `%read`.
#[derive(Default)]
struct Kernel<'a> {
    before: &'a [&'a str],
    body: &'a [&'a str],
    after: &'a [&'a str],
    options: &'a [&'a str],
}

impl Kernel<'_> {
    fn text(&self) -> String {
        let [before, body, after] = [self.before, self.body, self.after].map(|lines| lines.join("\n"));
        format!(
            "{PRELUDE}\n{before}
             %sum = scf.for %i = %c0 to %c4 step %c1 iter_args(%acc = %zero) -> (!tile) : i32 {{
               %start = arith.muli %i, %c1024 : i32
               %shift = tt.splat %start : i32 -> !ints
               %at = arith.addi %shift, %offsets : !ints
               %sources = tt.addptr %ins, %at : !global, !ints
               %x = tt.load %sources : !global
               %odd = arith.trunci %i : i32 to i1
               {body}
               %twice = arith.addf %acc, %acc : !tile
               %next = arith.addf %twice, %read : !tile
               scf.yield %next : !tile
             }} {{tt.num_stages = 3 : i32}}
             {after}
             tt.store %results, %sum : !global
             tt.return\n}}\n}}\n"
        )
    }

    /// Checks how many stores to local memory and how many barriers are left.
    #[track_caller]
    fn leaves(&self, stores: usize, barriers: usize) -> Run {
        let folder = Folder::new().with("in.ttgir", self.text());
        let run =
            folder.run(&[&["opt", "in.ttgir", "--target", "sunrise", "--explain"], self.options].concat()).exits(0);
        let count = |is_match: fn(&str) -> bool| run.stdout.lines().filter(|line| is_match(line.trim_start())).count();
        let is_store = |line: &str| {
            line.starts_with("ttg.local_store") || line.starts_with("tt.store") && line.contains("f32, 3>")
        };
        assert_eq!(
            (count(is_store), count(|line| line == BARRIER)),
            (stores, barriers),
            "{}{}",
            run.stdout,
            run.stderr
        );
        folder.with("out.ttgir", &run.stdout).run(&["verify", "in.ttgir", "out.ttgir"]).exits(0);
        run
    }
}

fn body<'a>(body: &'a [&'a str]) -> Kernel<'a> {
    Kernel { body, ..Kernel::default() }
}

const STAGED: &[&str] = &[STORE, BARRIER, READ];

#[test]
fn the_rules_decide_which_ways_are_open() {
    let with = |options| Kernel { options, ..body(STAGED) };
    assert!(
        !with(&[])
            .leaves(0, 0)
            .says("by forward-staging")
            .says("promote-staging would cost")
            .stdout
            .contains("local_alloc")
    );
    with(&["--disable", "forward-staging"]).leaves(0, 0).prints("ttg.local_alloc %x").says("by promote-staging");
    with(&["--disable", "forward-staging", "--disable", "promote-staging"]).leaves(1, 1);
    with(&["--no-default-rules"]).leaves(1, 1);
}

#[test]
fn staging_stays_where_the_pipeline_would_not_fit() {
    let with = |options| Kernel { options, ..body(STAGED) };
    with(&["--set", "shared_bytes=8191"]).leaves(1, 1).says("forward-staging was refused: more local memory");
    with(&["--set", "shared_bytes=8192"]).leaves(0, 0);
}

#[test]
fn a_read_in_another_layout_or_through_a_view_is_promoted() {
    let turn = "%turned = ttg.memdesc_trans %buffer {order = array<i32: 1, 0>} : !buffer -> !turned";
    let read = "%read = ttg.local_load %turned : !turned -> !tile";
    Kernel { before: &[turn], ..body(&[STORE, BARRIER, read]) }.leaves(0, 0).prints("ttg.local_alloc %x");
    let read = ["%y = ttg.local_load %buffer : !buffer -> !other", "%read = ttg.convert_layout %y : !other -> !tile"];
    body(&[STORE, BARRIER, read[0], read[1]]).leaves(0, 0);
}

#[test]
fn a_promoted_buffer_loses_its_barrier_too() {
    let promoted = ["%own = ttg.local_alloc %x : (!tile) -> !buffer", "%read = ttg.local_load %own : !buffer -> !tile"];
    body(&[promoted[0], BARRIER, promoted[1]]).leaves(0, 0);
}

#[test]
fn rows_of_one_allocation_are_told_apart() {
    let slots = [
        "%a = ttg.memdesc_index %ring[%c0] : !ring -> !buffer",
        "%b = ttg.memdesc_index %ring[%c1] : !ring -> !buffer",
    ];
    let stores = "ttg.local_store %x, %a : !tile -> !buffer\nttg.local_store %acc, %b : !tile -> !buffer";
    let reads = "%p = ttg.local_load %a : !buffer -> !tile
                 %q = ttg.local_load %b : !buffer -> !tile
                 %read = arith.subf %p, %q : !tile";
    Kernel { before: &slots, ..body(&[stores, BARRIER, reads]) }.leaves(0, 0);
}

#[test]
fn a_slot_chosen_at_run_time_goes_unless_another_trip_reads_it() {
    let store = "%n = arith.andi %i, %c1 : i32
                 %slot = ttg.memdesc_index %ring[%n] : !ring -> !buffer
                 ttg.local_store %x, %slot : !tile -> !buffer";
    body(&[store, BARRIER, "%read = ttg.local_load %slot : !buffer -> !tile"]).leaves(0, 0);
    let first = "%first = ttg.memdesc_index %ring[%c0] : !ring -> !buffer";
    Kernel { before: &[first], ..body(&[store, BARRIER, "%read = ttg.local_load %first : !buffer -> !tile"]) }
        .leaves(1, 1);
}

#[test]
fn pointers_count_if_they_name_the_same_distinct_elements() {
    let read = "%read = tt.load %view : !local";
    let through =
        |indices: &str| format!("%p = \"tle.local_pointers\"(%buffer, {indices}) : (!buffer, !ints, !ints) -> !local");
    let (store, reread) = ("tt.store %p, %x : !local", "%read = tt.load %p : !local");
    body(&[&through("%r, %k"), store, BARRIER, read]).leaves(0, 0);
    body(&[&through("%k, %r"), store, BARRIER, reread]).leaves(0, 0);
    body(&[&through("%k, %r"), store, BARRIER, read]).leaves(1, 1).says("%buffer stays");
    body(&[STORE, BARRIER, &through("%r, %r"), reread]).leaves(1, 1).says("reads other elements");
}

#[test]
fn a_masked_store_serves_only_reads_with_its_mask() {
    let (store, read) = ("tt.store %view, %x, %some : !local", "%read = tt.load %view, %some, %seven : !local");
    body(&[store, BARRIER, read]).leaves(0, 0);
    body(&[STORE, BARRIER, read]).leaves(0, 0);
    Kernel { before: &["ttg.local_store %seven, %buffer : !tile -> !buffer"], ..body(&[store, BARRIER, READ]) }
        .leaves(2, 1);
}

#[test]
fn a_store_in_a_branch_serves_only_reads_in_that_branch() {
    let inside = "%read = scf.if %odd -> (!tile) {
                    ttg.local_store %x, %buffer : !tile -> !buffer
                    gpu.barrier
                    %y = ttg.local_load %buffer : !buffer -> !tile
                    scf.yield %y : !tile
                  } else {
                    scf.yield %seven : !tile
                  }";
    body(&[inside]).leaves(0, 0);
    let overwrite = "scf.if %odd {\nttg.local_store %seven, %buffer : !tile -> !buffer\n}";
    body(&[STORE, overwrite, BARRIER, READ]).leaves(2, 1).says("may see more than one store");
}

#[test]
fn a_buffer_may_have_another_life_after_the_loop() {
    let after = "ttg.local_store %sum, %buffer : !tile -> !buffer
                 gpu.barrier
                 %p = \"tle.local_pointers\"(%buffer, %k, %r) : (!buffer, !ints, !ints) -> !local
                 %y = tt.load %p : !local
                 tt.store %scratch, %y : !global";
    Kernel { after: &[after], ..body(STAGED) }.leaves(1, 1);
}

#[test]
fn a_buffer_that_escapes_stays() {
    let either = "%second = ttg.local_alloc %seven : (!tile) -> !buffer
                  %either = scf.if %odd -> (!buffer) { scf.yield %buffer : !buffer } else { scf.yield %second : !buffer }";
    let overwrite = "ttg.local_store %acc, %either : !tile -> !buffer";
    body(&[either, STORE, overwrite, BARRIER, READ]).leaves(2, 1).says("lets the buffer escape");
}

#[test]
fn a_barrier_stays_if_it_alone_orders_global_accesses() {
    let (write, reread) = ("tt.store %scratch, %seven : !global", "%y = tt.load %scratch : !global");
    let body_lines =
        [STORE, BARRIER, "%z = ttg.local_load %buffer : !buffer -> !tile", reread, "%read = arith.addf %y, %z : !tile"];
    Kernel { before: &[write], ..body(&body_lines) }.leaves(0, 1).says("it also orders the accesses at lines");
    // The barrier that is left is the one before the loop.
    let run = Kernel { before: &[write, BARRIER], ..body(&body_lines) }.leaves(0, 1);
    assert!(run.stdout.find(BARRIER) < run.stdout.find("scf.for"));
    // Across the back edge: this trip's write, and the next trip's read.
    let rewrite = "tt.store %scratch, %read : !global";
    body(&[&body_lines[..], &[rewrite]].concat()).leaves(0, 1);
}

#[test]
fn a_barrier_stays_between_trips_whose_stores_overlap() {
    let moved = |by: &str| {
        format!(
            "%by = arith.muli %i, {by} : i32
             %bys = tt.splat %by : i32 -> !ints
             %targets = tt.addptr %scratch, %bys : !global, !ints
             tt.store %targets, %read : !global"
        )
    };
    body(&[STORE, BARRIER, READ, &moved("%c1024")]).leaves(0, 0);
    body(&[STORE, BARRIER, READ, &moved("%c0")]).leaves(0, 0);
    body(&[STORE, BARRIER, READ, &moved("%c4")]).leaves(0, 1);
}

#[test]
fn a_barrier_stays_where_a_tile_moves_by_a_distance_that_is_not_known() {
    let moved = "%stride = tt.load %flag : !tt.ptr<i32>
                 %by = arith.muli %i, %stride : i32
                 %bys = tt.splat %by : i32 -> !ints
                 %targets = tt.addptr %scratch, %bys : !global, !ints
                 tt.store %targets, %read : !global";
    body(&[STORE, BARRIER, READ, moved]).leaves(0, 1).says("it also orders the accesses");
}

#[test]
fn a_barrier_stays_after_a_wait() {
    let wait = "%seen = tt.load %flag {isVolatile = true} : !tt.ptr<i32>";
    Kernel { before: &[wait], ..body(STAGED) }.leaves(0, 1).says("until what may be a wait");
}

#[test]
fn a_barrier_stays_before_a_flag_but_not_before_an_accumulation() {
    let write = "tt.store %scratch, %seven : !global";
    let signal = "%old = tt.atomic_rmw add, release, gpu, %flag, %c1 : (!tt.ptr<i32>, i32) -> i32";
    Kernel { before: &[write], after: &[signal], ..body(STAGED) }.leaves(0, 1);
    let accumulate = "%old = tt.atomic_rmw fadd, acq_rel, gpu, %scratch, %sum : (!global, !tile) -> !tile";
    Kernel { after: &[accumulate], ..body(STAGED) }.leaves(0, 0);
}

#[test]
fn a_barrier_that_ordered_no_staging_stays() {
    Kernel { before: &[BARRIER], after: &[BARRIER], ..body(STAGED) }.leaves(0, 2);
}

#[test]
fn random_numbers_are_never_merged_moved_or_dropped() {
    let draw = |name: &str| {
        format!(
            "%{name}:3 = dsa.randgen %s, %t {{byte_count = 256 : i32, fmt = 11 : i16}}
               : !state, !state -> tensor<32xi64>, !state, !state"
        )
    };
    let kernel = format!(
        "!state = tensor<16xi64>
         tt.func @draws(%s: !state, %t: !state, %out: tensor<32x!tt.ptr<i64>>) {{
           %c0 = arith.constant 0 : i32
           %c1 = arith.constant 1 : i32
           %c4 = arith.constant 4 : i32
           scf.for %i = %c0 to %c4 step %c1 : i32 {{
             {}\n{}\n{}
             %both = arith.xori %a#0, %b#0 : tensor<32xi64>
             tt.store %out, %both : tensor<32x!tt.ptr<i64>>
           }}
           tt.return
         }}",
        draw("a"),
        draw("b"),
        draw("unused")
    );
    let output = Folder::new().pipe(&["opt", "--target", "tx81"], &kernel).exits(0).stdout;
    assert_eq!(output.split_once("scf.for").unwrap().1.matches("dsa.randgen").count(), 3, "{output}");
}
