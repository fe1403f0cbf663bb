//! What the vendor's compiler miscompiles or refuses, and the rankings that the Tx81 model must reproduce.

use crate::target::{Cost, Target};

const PRELUDE: &str = "
    !floats = tensor<256xf32>
    !ints = tensor<256xi32>
    !longs = tensor<256xi64>
    !flags = tensor<256xi1>
    !pointers = tensor<256x!tt.ptr<f32>>
    !matrix = tensor<64x64xf32>
    tt.func @kernel(%base: !tt.ptr<f32>, %n: i32, %c: i1, %x: !floats, %k: !ints, %l: !longs, %m: !matrix, %on: !flags) {
      %zeros = arith.constant dense<0> : !ints
      %ones = arith.constant dense<1.0> : !floats
      %ns = tt.splat %n : i32 -> !ints
      %range = tt.make_range {start = 0 : i32, end = 256 : i32} : !ints
      %index = arith.addi %ns, %range : !ints
      %bases = tt.splat %base : !tt.ptr<f32> -> !pointers
      %row = tt.addptr %bases, %range : !pointers, !ints";

/// Of lines that define `%r`, which has type `ty` and is kept alive.
fn cost_in_mode(mode: u32, lines: &str, ty: &str) -> Cost {
    let text = format!("{PRELUDE}\n{lines}\n\"test.use\"(%r) : ({ty}) -> ()\ntt.return\n}}");
    let mut target = Target::builtin("tx81").unwrap();
    target.set("precision_mode", &mode.to_string()).unwrap();
    target.cost_module(&crate::mlir::parse(&text).unwrap())
}

fn cost(lines: &str, ty: &str) -> Cost {
    cost_in_mode(0, lines, ty)
}

/// The kernel stays legal, and has a warning with these words at the first of the lines.
#[track_caller]
fn assert_hazard(words: &str, lines: &str, ty: &str) {
    let cost = cost(lines, ty);
    let warning = cost.warnings.iter().find(|warning| warning.reason.contains(words));
    assert_eq!(warning.map(|warning| warning.position.line as usize), Some(PRELUDE.lines().count() + 1));
    assert!(cost.legal);
}

#[track_caller]
fn assert_safe(lines: &str, ty: &str) {
    let cost = cost(lines, ty);
    assert!(cost.legal && cost.warnings.is_empty(), "{:?} {:?}", cost.problems, cost.warnings);
}

#[track_caller]
fn assert_illegal(words: &str, lines: &str, ty: &str) {
    let problems = cost(lines, ty).problems;
    assert!(problems.iter().any(|problem| problem.reason.contains(words)), "{problems:?}");
}

#[track_caller]
fn assert_cheaper(cheap: (&str, &str), dear: (&str, &str)) {
    let [cheap, dear] = [cheap, dear].map(|(lines, ty)| cost(lines, ty).cycles);
    assert!(cheap < dear, "{cheap} against {dear}");
}

fn masked_load(mask: &str) -> String {
    format!("{mask}\n%r = tt.load %row, %mask : !pointers")
}

#[test]
fn a_lower_bound_of_zero_is_dropped() {
    assert_hazard("x >= 0", &masked_load("%mask = arith.cmpi sge, %index, %zeros : !ints"), "!floats");
    assert_safe(&masked_load("%mask = arith.cmpi slt, %index, %ns : !ints"), "!floats");
}

#[test]
fn a_splat_condition_is_dropped_alone_or_under_andi() {
    assert_hazard("splat", &masked_load("%mask = tt.splat %c : i1 -> !flags"), "!floats");
    let both = "%all = tt.splat %c : i1 -> !flags
                %below = arith.cmpi slt, %range, %ns : !ints
                %mask = arith.andi %below, %all : !flags";
    assert_hazard("splat", &masked_load(both), "!floats");
    let one = "%a = tt.splat %n : i32 -> tensor<1xi32> %b = arith.constant dense<5> : tensor<1xi32> \
               %test = arith.cmpi slt, %a, %b : tensor<1xi32> %mask = tt.broadcast %test : tensor<1xi1> -> !flags";
    assert_hazard("splat", &masked_load(one), "!floats");
}

#[test]
fn each_access_that_drops_a_shared_mask_has_a_hazard() {
    let once = masked_load("%mask = tt.splat %c : i1 -> !flags");
    let twice = format!("{once}\ntt.store %row, %x, %mask : !pointers");
    assert!(cost(&twice, "!floats").introduced(&cost(&once, "!floats")).is_some());
}

#[test]
fn a_gather_honours_any_mask() {
    let gather = "%mask = tt.splat %c : i1 -> !flags
                  %at = tt.addptr %bases, %k : !pointers, !ints
                  %r = tt.load %at, %mask : !pointers";
    assert_safe(gather, "!floats");
}

#[test]
fn an_unsigned_bound_is_read_as_signed() {
    assert_hazard("unsigned", &masked_load("%mask = arith.cmpi ult, %range, %ns : !ints"), "!floats");
}

#[test]
fn a_scalar_access_drops_its_mask() {
    assert_hazard("scalar load", "%r = tt.load %base, %c : !tt.ptr<f32>", "f32");
}

#[test]
fn a_scalar_that_the_compiler_folds_is_a_constant_to_store() {
    let stored = "%zero = arith.constant 0.0 : f32 %r = math.cos %zero : f32 tt.store %base, %r : !tt.ptr<f32>";
    assert_illegal("scalar store of a constant", stored, "f32");
    assert_safe("%f = arith.sitofp %n : i32 to f32 %r = math.cos %f : f32 tt.store %base, %r : !tt.ptr<f32>", "f32");
}

#[test]
fn vector_commands_ignore_strides() {
    let exp_of = |sizes: &str, ty: &str| {
        format!("%part = tensor.extract_slice %m[0, 0] [{sizes}] [1, 1] : !matrix to {ty} %r = math.exp %part : {ty}")
    };
    assert_hazard("strides", &exp_of("64, 8", "tensor<64x8xf32>"), "tensor<64x8xf32>");
    assert_safe(&exp_of("8, 64", "tensor<8x64xf32>"), "tensor<8x64xf32>");
}

#[test]
fn a_scalar_access_keeps_its_offset_through_a_cast() {
    let load = |elem: &str| {
        format!(
            "%at = tt.addptr %base, %n : !tt.ptr<f32>, i32 %cast = tt.bitcast %at : !tt.ptr<f32> -> !tt.ptr<{elem}>
             %r = tt.load %cast : !tt.ptr<{elem}>"
        )
    };
    assert_safe(&load("i32"), "i32");
    assert_hazard("cast of pointers", &load("i16"), "i16");
}

#[test]
fn a_hazard_that_goes_buys_none_elsewhere() {
    let rounded = "%r = arith.addi %k, %k : !ints";
    let (first, second) = (cost(rounded, "!ints"), cost(&format!("\n{rounded}"), "!ints"));
    assert_eq!(first.warnings.len(), second.warnings.len());
    assert!(second.introduced(&first).is_some() && first.introduced(&first).is_none());
}

#[test]
fn a_grid_is_taken_to_end_where_the_stores_do() {
    let warnings = |bound: &str| {
        let lines = format!(
            "%id = tt.get_program_id x : i32 %size = arith.constant 256 : i32 %first = arith.muli %id, %size : i32
             %firsts = tt.splat %first : i32 -> !ints %lanes = arith.addi %firsts, %range : !ints
             %bound = arith.constant dense<{bound}> : !ints %inside = arith.cmpi slt, %lanes, %bound : !ints
             %r = arith.sitofp %lanes : !ints to !floats %at = tt.addptr %bases, %lanes : !pointers, !ints
             tt.store %at, %r, %inside : !pointers"
        );
        let cost = cost(&lines, "!floats");
        (cost.warnings.len(), cost.remote.len())
    };
    assert_eq!(["1000000", "100000000"].map(warnings), [(0, 1), (1, 0)]);
}

#[test]
fn a_mask_on_the_last_axis_makes_a_transfer_of_each_row() {
    let tile = |axis: usize| {
        let side = ["tensor<1x256xi1>", "tensor<256x1xi1>"][axis];
        format!(
            "%fits = arith.cmpi slt, %range, %ns : !ints
             %side = tt.expand_dims %fits {{axis = {axis} : i32}} : !flags -> {side}
             %mask = tt.broadcast %side : {side} -> tensor<256x256xi1>
             %first = tt.expand_dims %range {{axis = 0 : i32}} : !ints -> tensor<1x256xi32>
             %offsets = tt.broadcast %first : tensor<1x256xi32> -> tensor<256x256xi32>
             %all = tt.splat %base : !tt.ptr<f32> -> tensor<256x256x!tt.ptr<f32>>
             %at = tt.addptr %all, %offsets : tensor<256x256x!tt.ptr<f32>>, tensor<256x256xi32>
             %r = tt.load %at, %mask : tensor<256x256x!tt.ptr<f32>>"
        )
    };
    assert_cheaper((&tile(1), "tensor<256x256xf32>"), (&tile(0), "tensor<256x256xf32>"));
}

#[test]
fn integers_are_rounded_unless_they_are_small_or_the_mode_keeps_them() {
    let (narrow, wide) = ("%r = arith.addi %k, %k : !ints", "%r = arith.addi %l, %l : !longs");
    assert_hazard("2^24", narrow, "!ints");
    assert_safe("%r = arith.muli %range, %range : !ints", "!ints");
    let is_exact =
        |mode| [(narrow, "!ints"), (wide, "!longs")].map(|(op, ty)| cost_in_mode(mode, op, ty).warnings.is_empty());
    assert_eq!([0, 1, 2].map(is_exact), [[false, false], [false, true], [true, true]]);
}

#[test]
fn the_offsets_of_a_gather_are_rounded_too() {
    let gather = "%offsets = arith.muli %k, %ns : !ints
                  %at = tt.addptr %bases, %offsets : !pointers, !ints
                  %r = tt.load %at : !pointers";
    assert_hazard("2^24", gather, "!floats");
}

#[test]
fn a_quotient_is_inexact_if_the_reciprocal_rounds_down_too_far() {
    let by = |divisor| format!("%d = arith.constant dense<{divisor}> : !ints %r = arith.divsi %range, %d : !ints");
    assert_hazard("41 / 41", &by(41), "!ints");
    assert_safe(&by(32), "!ints");
    assert_safe(&by(3), "!ints");
}

#[test]
fn a_round_trip_through_integers_loses_its_truncation() {
    let round_trip = "%whole = arith.fptosi %x : !floats to !ints
                      %r = arith.sitofp %whole : !ints to !floats";
    assert_hazard("truncation", round_trip, "!floats");
    let of_whole = round_trip.replace("%x", "%lanes");
    assert_safe(&format!("%lanes = arith.sitofp %range : !ints to !floats\n{of_whole}"), "!floats");
}

#[test]
fn a_slice_of_booleans_starts_on_a_byte() {
    let from = |start| format!("%r = tensor.extract_slice %on[{start}] [64] [1] : !flags to tensor<64xi1>");
    assert_illegal("multiple of 8", &from(4), "tensor<64xi1>");
    assert_safe(&from(8), "tensor<64xi1>");
}

#[test]
fn an_address_with_a_remainder_is_a_hazard_and_a_column_of_them_is_sparse() {
    let column = "%wrapped = arith.remsi %index, %ns : !ints
                  %offsets = tt.expand_dims %wrapped {axis = 1 : i32} : !ints -> tensor<256x1xi32>
                  %first = tt.splat %base : !tt.ptr<f32> -> tensor<256x1x!tt.ptr<f32>>
                  %at = tt.addptr %first, %offsets : tensor<256x1x!tt.ptr<f32>>, tensor<256x1xi32>
                  %r = tt.load %at : tensor<256x1x!tt.ptr<f32>>";
    let (column, ty) = (column.replace('\n', " "), "tensor<256x1xf32>");
    assert_hazard("remainder", &column, ty);
    assert!(cost(&column, ty).cycles > 256 * 500);
}

#[test]
fn a_select_between_the_sides_of_its_compare_is_taken_for_an_extreme() {
    let larger = "%test = arith.cmpf ogt, %x, %ones : !floats %r = arith.select %test, %x, %ones : !flags, !floats";
    assert_hazard("NaN", larger, "!floats");
    assert_safe(&larger.replace("ogt, %x, %ones", "olt, %ones, %x"), "!floats");
    assert_illegal("predicate", &larger.replace("ogt", "ugt"), "!floats");
    let scalar =
        "%one = arith.constant 1 : i32 %test = arith.cmpi sge, %n, %one : i32 %r = arith.select %test, %n, %one : i32";
    assert_illegal("predicate", scalar, "i32");
    assert_safe(&format!("{scalar} \"test.use\"(%test) : (i1) -> ()"), "i32");
}

#[test]
fn some_spellings_do_not_compile() {
    assert_illegal("constant", "%r = arith.constant 1.0 : f32 tt.store %base, %r : !tt.ptr<f32>", "f32");
    assert_illegal("scalar condition", "%r = arith.select %c, %x, %ones : !floats", "!floats");
    assert_illegal("other", "%r = tt.load %row, %on, %x : !pointers", "!floats");
    let branch = "%r = scf.if %c -> (!floats) { scf.yield %x : !floats } else { scf.yield %ones : !floats }";
    assert_illegal("branch", branch, "!floats");
    let reshapes = "%flat = tt.reshape %m : !matrix -> tensor<4096xf32>
                    %r = tt.reshape %flat : tensor<4096xf32> -> tensor<32x128xf32>";
    assert_illegal("reshape", reshapes, "tensor<32x128xf32>");
}

#[test]
fn the_fused_sigmoid_beats_a_division() {
    let silu = |negate: &str, finish: &str| {
        format!(
            "%none = arith.constant dense<0.0> : !floats
             %negated = {negate} : !floats
             %exp = math.exp %negated : !floats
             %sum = arith.addf %ones, %exp : !floats
             {finish} : !floats"
        )
    };
    let fused = silu("arith.subf %none, %x", "%gate = arith.divf %ones, %sum : !floats %r = arith.mulf %x, %gate");
    assert_cheaper((&fused, "!floats"), (&silu("arith.negf %x", "%r = arith.divf %x, %sum"), "!floats"));
}

#[test]
fn a_contiguous_transfer_beats_strides_gathers_and_split_indices() {
    let load = |offsets: &str| {
        format!("{offsets} : !ints %at = tt.addptr %bases, %o : !pointers, !ints %r = tt.load %at : !pointers")
    };
    let contiguous = load("%o = arith.addi %range, %ns");
    for dear in ["%o = arith.muli %range, %ns", "%o = arith.addi %k, %ns", "%o = arith.divsi %range, %ns"] {
        assert_cheaper((&contiguous, "!floats"), (&load(dear), "!floats"));
    }
}

#[test]
fn the_vector_engine_beats_the_scalar_core() {
    assert_cheaper(
        ("%r = arith.maximumf %x, %x : !floats", "!floats"),
        ("%r = arith.maxnumf %x, %x : !floats", "!floats"),
    );
    assert_cheaper(("%r = arith.addi %k, %k : !ints", "!ints"), ("%r = arith.addi %l, %l : !longs", "!longs"));
    let select = "%test = arith.cmpi slt, %k, %zeros : !ints %r = arith.select %test, %k, %ns : !flags, !ints";
    assert_cheaper(("%low = arith.andi %k, %ns : !ints %r = arith.ori %low, %k : !ints", "!ints"), (select, "!ints"));
}

#[test]
fn a_broadcast_is_cheaper_along_the_first_axis() {
    let broadcast = |axis: u32, shape: &str| {
        format!(
            "%line = tt.expand_dims %x {{axis = {axis} : i32}} : !floats -> tensor<{shape}xf32>
             %r = tt.broadcast %line : tensor<{shape}xf32> -> tensor<256x256xf32>"
        )
    };
    let square = "tensor<256x256xf32>";
    assert_cheaper((&broadcast(0, "1x256"), square), (&broadcast(1, "256x1"), square));
}

#[test]
fn a_cumulative_sum_beats_a_scan() {
    let cumsum =
        "%r, %total = \"tle.exclusive_cumsum\"(%x) {axis = 0 : i32, reverse = false} : (!floats) -> (!floats, f32)";
    let scan = "%r = \"tt.scan\"(%x) <{axis = 0 : i32, reverse = false}> ({
                ^bb0(%a: f32, %b: f32):
                  %sum = arith.addf %a, %b : f32
                  tt.scan.return %sum : f32
                }) : (!floats) -> !floats";
    assert_cheaper((cumsum, "!floats"), (scan, "!floats"));
}
