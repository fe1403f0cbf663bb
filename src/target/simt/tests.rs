//! Rankings that the Sunrise model must reproduce, from the vendor's guide and from Triton's pipeliner.

use crate::target::{Cost, Target};

const PRELUDE: &str = "
    #shared = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
    !buffer = !ttg.memdesc<1024xf32, #shared, #ttg.shared_memory, mutable>
    !values = tensor<1024xf32>
    !ints = tensor<1024xi32>
    !global = tensor<1024x!tt.ptr<f32>>
    !local = tensor<1024x!tt.ptr<f32, 3>>
    tt.func @kernel(%base: !tt.ptr<f32>, %n: i32, %x: !values, %k: !ints) {
      %c0 = arith.constant 0 : i32
      %c1 = arith.constant 1 : i32
      %range = tt.make_range {start = 0 : i32, end = 1024 : i32} : !ints
      %bases = tt.splat %base : !tt.ptr<f32> -> !global
      %row = tt.addptr %bases, %range : !global, !ints
      %buffer = ttg.local_alloc : () -> !buffer
      %view = \"tle.local_pointers\"(%buffer) : (!buffer) -> !local";

fn cost_on(target: &str, body: &str) -> Cost {
    let module = crate::mlir::parse(&format!("{PRELUDE}\n{body}\ntt.return\n}}")).unwrap();
    Target::builtin(target).unwrap().cost_module(&module)
}

fn cost(body: &str) -> Cost {
    cost_on("sunrise", body)
}

/// The model works out layouts only for a kernel that states none.
fn cost_without_buffer(target: &Target, body: &str) -> u64 {
    let prelude = &PRELUDE[..PRELUDE.find("%buffer").unwrap()];
    target.cost_module(&crate::mlir::parse(&format!("{prelude}\n{body}\ntt.return\n}}")).unwrap()).cycles
}

#[track_caller]
fn assert_ascending(bodies: &[String]) {
    let cycles: Vec<u64> = bodies.iter().map(|body| cost(body).cycles).collect();
    assert!(cycles.is_sorted_by(|a, b| a < b), "{cycles:?}");
}

#[test]
fn lanes_within_a_cache_line_share_a_transaction() {
    let cycles = |rows_apart: u32| {
        let body = format!(
            "%program = tt.get_program_id x : i32
             %own = tt.addptr %base, %program : !tt.ptr<f32>, i32
             %lanes = tt.make_range {{start = 0 : i32, end = 32 : i32}} : tensor<32xi32>
             %rows = tt.expand_dims %lanes {{axis = 1 : i32}} : tensor<32xi32> -> tensor<32x1xi32>
             %columns = tt.expand_dims %lanes {{axis = 0 : i32}} : tensor<32xi32> -> tensor<1x32xi32>
             %apart = arith.constant dense<{rows_apart}> : tensor<32x1xi32>
             %two = arith.constant dense<2> : tensor<1x32xi32>
             %starts = arith.muli %rows, %apart : tensor<32x1xi32>
             %halves = arith.divsi %columns, %two : tensor<1x32xi32>
             %down = tt.broadcast %starts : tensor<32x1xi32> -> tensor<32x32xi32>
             %across = tt.broadcast %halves : tensor<1x32xi32> -> tensor<32x32xi32>
             %offsets = arith.addi %down, %across : tensor<32x32xi32>
             %owns = tt.splat %own : !tt.ptr<f32> -> tensor<32x32x!tt.ptr<f32>>
             %from = tt.addptr %owns, %offsets : tensor<32x32x!tt.ptr<f32>>, tensor<32x32xi32>
             %loaded = tt.load %from : tensor<32x32x!tt.ptr<f32>>
             %flat = tt.reshape %loaded : tensor<32x32xf32> -> !values
             tt.store %row, %flat : !global"
        );
        cost_on("sm90", &body).cycles
    };
    assert!(cycles(16) < cycles(32));
    assert_eq!(cycles(32), cycles(64));
}

fn tile_round_trip(size: u32, index: &str) -> String {
    format!(
        "%t = tle.extract_tile %x[{index}] {{tile_shape = array<i64: {size}>}} : !values, i32 -> tensor<{size}xf32>
         %y = tle.insert_tile %x[%c0] = %t {{tile_shape = array<i64: {size}>}} : !values, i32, tensor<{size}xf32> -> !values
         tt.store %row, %y : !global"
    )
}

#[test]
fn a_constant_aligned_tile_is_free_and_any_other_is_not() {
    assert_eq!(cost(&tile_round_trip(256, "%c1")).cycles, cost("tt.store %row, %x : !global").cycles);
    assert_ascending(&[tile_round_trip(256, "%c1"), tile_round_trip(256, "%n")]);
    assert_ascending(&[tile_round_trip(256, "%c1"), tile_round_trip(32, "%c1")]);
}

#[test]
fn scattering_through_shared_memory_beats_a_scattered_global_store() {
    assert_ascending(&[
        "%slots = \"tle.local_pointers\"(%buffer, %k) : (!buffer, !ints) -> !local
         tt.store %slots, %x : !local
         gpu.barrier
         %y = tt.load %view : !local
         tt.store %row, %y : !global"
            .into(),
        "%slots = tt.addptr %bases, %k : !global, !ints
         tt.store %slots, %x : !global"
            .into(),
    ]);
}

#[test]
fn a_run_time_stride_costs_its_arithmetic_and_no_more_transactions() {
    let strided = "%stride = tt.splat %n : i32 -> !ints
                   %offsets = arith.muli %range, %stride : !ints
                   %slots = tt.addptr %bases, %offsets : !global, !ints
                   tt.store %slots, %x : !global";
    // One multiply of two cycles for each of 32 warp instructions.
    assert_eq!(cost(strided).cycles, cost("tt.store %row, %x : !global").cycles + 64);
}

#[test]
fn reading_shared_memory_again_beats_reading_global_memory_again() {
    let reread = |first: &str, source: &str| {
        format!(
            "{first}\nscf.for %i = %c0 to %n step %c1 : i32 {{\n%y = tt.load {source}\ntt.store %row, %y : !global\n}}"
        )
    };
    let fill = "%z = tt.load %row : !global\ntt.store %view, %z : !local\ngpu.barrier";
    assert_ascending(&[reread(fill, "%view : !local"), reread("", "%row : !global")]);
}

fn accumulation(staging: &str, stages: u32) -> String {
    format!(
        "%sum = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %x) -> (!values) : i32 {{
           %v = tt.load %row : !global
           {staging}
           %next = arith.addf %acc, %read : !values
           scf.yield %next : !values
         }} {{tt.num_stages = {stages} : i32}}
         tt.store %row, %sum : !global"
    )
}

const STORE: &str = "ttg.local_store %v, %buffer : !values -> !buffer\n";
const READ: &str = "%read = ttg.local_load %buffer : !buffer -> !values";
const PROMOTED: &str =
    "%stage = ttg.local_alloc %v : (!values) -> !buffer\n%read = ttg.local_load %stage : !buffer -> !values";

#[test]
fn a_promoted_loop_beats_a_staged_one_mostly_by_losing_its_barrier() {
    let forms = [PROMOTED.into(), format!("{STORE}{READ}"), format!("{STORE}gpu.barrier\n{READ}")];
    let [promoted, stored, fenced] = forms.map(|form: String| cost(&accumulation(&form, 3)).cycles);
    assert!(promoted < stored && stored - promoted < fenced - stored, "{promoted} {stored} {fenced}");
    assert_ascending(&[accumulation(PROMOTED, 3), accumulation(PROMOTED, 2), accumulation(PROMOTED, 1)]);
}

#[test]
fn a_pipelined_load_holds_one_buffer_less_than_its_stages() {
    let buffers = |staging: &str, stages| cost(&accumulation(staging, stages)).local_bytes / 4096;
    assert_eq!(buffers(&format!("{STORE}gpu.barrier\n{READ}"), 3), 1);
    assert_eq!(buffers(&format!("{STORE}{READ}"), 3), 3);
    assert_eq!(buffers(PROMOTED, 3), 2);
    assert!(cost(&accumulation(PROMOTED, 33)).legal);
    assert!(!cost(&accumulation(PROMOTED, 34)).legal);
}

#[test]
fn division_is_dearer_by_a_variable_and_in_64_bits() {
    let divided = |ty: &str, divisor: &str| {
        format!(
            "%a = arith.fptosi %x : !values to tensor<1024x{ty}>
             %c8 = arith.constant dense<8> : tensor<1024x{ty}>
             %c7 = arith.constant dense<7> : tensor<1024x{ty}>
             %q = arith.divsi %a, {divisor} : tensor<1024x{ty}>
             %y = arith.sitofp %q : tensor<1024x{ty}> to !values
             tt.store %row, %y : !global"
        )
    };
    assert_ascending(&[divided("i32", "%c8"), divided("i32", "%c7"), divided("i32", "%a"), divided("i64", "%a")]);
}

#[test]
fn what_triton_cannot_lower_is_illegal() {
    let negated = "%y = arith.negf %x : !values\ntt.store %row, %y : !global";
    assert!(!cost(negated).legal);
    assert!(cost(&tile_round_trip(256, "%c1")).legal);
    assert!(!cost_on("sm90", &tile_round_trip(256, "%c1")).legal);
}

#[test]
fn a_stride_that_is_computed_from_sizes_scatters_the_lanes() {
    let cycles = |stride: &str| {
        let body = format!(
            "%plane = arith.muli %n, %n : i32
             %strides = tt.splat {stride} : i32 -> !ints
             %offsets = arith.muli %range, %strides : !ints
             %at = tt.addptr %bases, %offsets : !global, !ints
             tt.store %at, %x : !global"
        );
        cost_without_buffer(&Target::builtin("sm90").unwrap(), &body)
    };
    assert!(cycles("%plane") > 5 * cycles("%n"));
}

#[test]
fn more_live_values_expose_more_of_each_wait() {
    let cycles = |registers_per_word: &str| {
        let mut target = Target::builtin("sm90").unwrap();
        target.set("global_bytes_per_cycle", "1000").unwrap();
        target.set("registers_per_word", registers_per_word).unwrap();
        cost_without_buffer(&target, "%loaded = tt.load %row : !global\ntt.store %row, %loaded : !global")
    };
    assert!(cycles("20") > cycles("0"));
}

#[test]
fn a_quotient_by_a_multiplier_gathers_as_one_by_a_division_does() {
    let cycles = |op: &str, is_accessed: bool| {
        let store = if is_accessed { "tt.store %at, %x : !global" } else { "tt.store %row, %x : !global" };
        let body = format!(
            "%ns = tt.splat %n : i32 -> !ints
             %offsets = {op} %range, %ns : !ints
             %at = tt.addptr %bases, %offsets : !global, !ints
             {store}"
        );
        cost_without_buffer(&Target::builtin("sunrise").unwrap(), &body) as i64
    };
    let [multiplied, divided] = ["tt.mulhiui", "arith.divui"].map(|op| cycles(op, true) - cycles(op, false));
    assert!(multiplied <= divided, "{multiplied} against {divided}");
}
