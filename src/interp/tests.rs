use super::*;
use crate::ir::Float;
use crate::mlir;

/// Runs `body` with `%p`, which points to the `i32`s 10, 11, ..., 17. `%r` is the range 0..4, and `%ps` is `%p + %r`.
fn attempt(body: &str, programs: u32, settings: Settings) -> Result<Run, Halt> {
    let returned = body.rsplit_once("return").and_then(|(_, end)| end.split_once(':')).map_or("", |(_, types)| types);
    let text = format!(
        "tt.func @k(%p: !tt.ptr<i32>) -> ({returned}) {{
           %r = tt.make_range {{start = 0 : i32, end = 4 : i32}} : tensor<4xi32>
           %base = tt.splat %p : !tt.ptr<i32> -> tensor<4x!tt.ptr<i32>>
           %ps = tt.addptr %base, %r : tensor<4x!tt.ptr<i32>>, tensor<4xi32>
           %half = arith.constant dense<[true, true, false, false]> : tensor<4xi1>
           %zeros = arith.constant dense<0> : tensor<4xi32>
           %c0 = arith.constant 0 : i32  %c1 = arith.constant 1 : i32  %c4 = arith.constant 4 : i32
           {body}
         }}"
    );
    let module = mlir::parse(&text).unwrap_or_else(|fault| panic!("{}", fault.error("test", &text)));
    let buffer = Buffer {
        name: "b0".into(),
        elem: Elem::I32,
        bytes: (10..18).flat_map(i32::to_le_bytes).collect(),
        growth: None,
    };
    let arguments = vec![Argument::Pointer { buffer: 0, offset: 0 }];
    run(
        &module,
        &Launch { kernel: "k".into(), programs: None, grid: [programs, 1, 1], arguments, buffers: vec![buffer] },
        settings,
    )
}

/// `?` is an unspecified element.
fn listed(elem: Elem, lanes: impl Iterator<Item = Lane>) -> String {
    let shown = |lane: Lane| match elem {
        _ if lane.unspecified => "?".into(),
        Elem::Float(float) => float.to_f64(lane.bits).to_string(),
        _ => show(elem, lane),
    };
    lanes.map(shown).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn returns(body: &str, expected: &str) {
    let results = attempt(body, 1, Settings::default()).unwrap().results;
    let results: Vec<_> = results.iter().map(|(elem, datum)| listed(*elem, datum.lanes().iter().copied())).collect();
    assert_eq!(results.join("; "), expected);
}

fn memory(run: &Run) -> String {
    listed(Elem::I32, (0..8).map(|at| run.buffers[0].lane(4 * at, 4)))
}

#[track_caller]
fn leaves(body: &str, programs: u32, expected: &str) {
    assert_eq!(memory(&attempt(&format!("{body} tt.return"), programs, Settings::default()).unwrap()), expected);
}

/// The halt is blamed on the last line of `body`.
#[track_caller]
fn halts(body: &str, cause: Cause, message: &str) {
    let halt =
        attempt(&format!("{body}\ntt.return"), 1, Settings { max_steps: 10_000, ..Settings::default() }).unwrap_err();
    assert!(halt.diagnostic.message.contains(message), "{halt:?}");
    assert_eq!((halt.cause, halt.diagnostic.position.line as usize), (cause, 7 + body.lines().count()));
}

#[test]
fn an_unspecified_lane_spreads_only_where_it_matters() {
    returns(
        "%x = tt.load %ps, %half : tensor<4x!tt.ptr<i32>>
         %sum = arith.addi %x, %r : tensor<4xi32>
         %chosen = arith.select %half, %x, %r : tensor<4xi1>, tensor<4xi32>
         %cleared = arith.andi %x, %zeros : tensor<4xi32>
         tt.return %sum, %chosen, %cleared : tensor<4xi32>, tensor<4xi32>, tensor<4xi32>",
        "10 12 ? ?; 10 11 2 3; 0 0 0 0",
    );
}

#[test]
fn an_unspecified_condition_is_followed_through_both_its_values() {
    returns(
        "%x = tt.load %ps, %half : tensor<4x!tt.ptr<i32>>
         %c = arith.cmpi ne, %x, %zeros : tensor<4xi32>
         %one = arith.extui %c : tensor<4xi1> to tensor<4xi32>
         %at_least_two = arith.maxsi %one, %r : tensor<4xi32>
         %bits = arith.extsi %c : tensor<4xi1> to tensor<4xi32>
         %cancelled = arith.addi %bits, %one : tensor<4xi32>
         %open = arith.andi %bits, %r : tensor<4xi32>
         tt.return %at_least_two, %cancelled, %open : tensor<4xi32>, tensor<4xi32>, tensor<4xi32>",
        "1 1 2 3; 0 0 0 0; 0 1 ? ?",
    );
}

#[test]
fn the_uses_of_an_unspecified_boolean_from_a_load_go_together() {
    returns(
        "%flags = tt.bitcast %p : !tt.ptr<i32> -> !tt.ptr<i1>
         %no = arith.constant false
         %c = tt.load %flags, %no : !tt.ptr<i1>
         %a = arith.select %c, %c1, %c4 : i32
         %b = arith.select %c, %c4, %c1 : i32
         %sum = arith.addi %a, %b : i32
         tt.return %a, %sum : i32, i32",
        "?; 5",
    );
}

#[test]
fn no_unspecified_integer_passes_an_extreme() {
    returns(
        "%x = tt.load %ps, %half : tensor<4x!tt.ptr<i32>>
         %bounds = arith.constant dense<[0, 0, 2147483647, -2147483648]> : tensor<4xi32>
         %most = arith.maxsi %x, %bounds : tensor<4xi32>
         %least = arith.minsi %x, %bounds : tensor<4xi32>
         tt.return %most, %least : tensor<4xi32>, tensor<4xi32>",
        "10 11 2147483647 ?; 0 0 ? -2147483648",
    );
}

#[test]
fn an_unspecified_integer_keeps_its_range_as_a_float() {
    returns(
        "%x = tensor.empty() : tensor<4xi8>
         %floats = arith.sitofp %x : tensor<4xi8> to tensor<4xf32>
         %bounds = arith.constant dense<[127.0, 126.5, -127.0, -128.0]> : tensor<4xf32>
         %most = arith.maximumf %floats, %bounds : tensor<4xf32>
         %least = arith.minimumf %floats, %bounds : tensor<4xf32>
         %equal = arith.cmpf oeq, %floats, %bounds : tensor<4xf32>
         tt.return %most, %least, %equal : tensor<4xf32>, tensor<4xf32>, tensor<4xi1>",
        "127 ? ? ?; ? ? ? -128; ? 0 ? ?",
    );
}

#[test]
fn a_range_outlasts_rounding_only_as_a_float() {
    returns(
        "%x = tensor.empty() : tensor<2xi32>
         %floats = arith.sitofp %x : tensor<2xi32> to tensor<2xf32>
         %bounds = arith.constant dense<[-2147483648.0, -2147483520.0]> : tensor<2xf32>
         %least = arith.minimumf %floats, %bounds : tensor<2xf32>
         %back = arith.fptosi %floats : tensor<2xf32> to tensor<2xi64>
         %top = arith.constant dense<2147483647> : tensor<2xi64>
         %fits = arith.cmpi sle, %back, %top : tensor<2xi64>
         tt.return %least, %fits : tensor<2xf32>, tensor<2xi1>",
        "-2147483648 ?; ? ?",
    );
}

#[test]
fn a_float_that_fits_no_boolean_converts_alike_each_time() {
    returns(
        "%x = arith.constant dense<[5.0, 5.0]> : tensor<2xf32>
         %y = arith.constant dense<[5.0, 6.0]> : tensor<2xf32>
         %a = arith.fptoui %x : tensor<2xf32> to tensor<2xi1>
         %b = arith.fptoui %y : tensor<2xf32> to tensor<2xi1>
         %differ = arith.xori %a, %b : tensor<2xi1>
         tt.return %a, %differ : tensor<2xi1>, tensor<2xi1>",
        "? ?; 0 ?",
    );
}

#[test]
fn ops_repeated_on_one_unspecified_tensor_agree_and_on_another_need_not() {
    let low = |name: &str, of: &str| {
        format!(
            "%{name}_sum = arith.addi {of}, %r : tensor<4xi32>
             %{name} = arith.cmpi slt, %{name}_sum, %zeros : tensor<4xi32>"
        )
    };
    let [first, again, other] = [low("first", "%x"), low("again", "%x"), low("other", "%y")];
    returns(
        &format!(
            "%x = tt.load %ps, %half : tensor<4x!tt.ptr<i32>>
             %y = tt.load %ps, %half : tensor<4x!tt.ptr<i32>>
             {first} {again} {other}
             %never = arith.xori %first, %again : tensor<4xi1>
             %maybe = arith.xori %first, %other : tensor<4xi1>
             tt.return %never, %maybe : tensor<4xi1>, tensor<4xi1>"
        ),
        "0 0 0 0; 0 0 ? ?",
    );
}

#[test]
fn an_op_on_a_slice_agrees_with_that_slice_of_the_op_and_not_with_another() {
    let slice = |of: &str, from: u8, elem: &str| {
        format!("tensor.extract_slice {of}[{from}] [1] [1] : tensor<4x{elem}> to tensor<1x{elem}>")
    };
    let [part, same, next] = [slice("%x", 2, "i32"), slice("%squares", 2, "i32"), slice("%squares", 3, "i32")];
    returns(
        &format!(
            "%x = tt.load %ps, %half : tensor<4x!tt.ptr<i32>>
             %squares = arith.muli %x, %x : tensor<4xi32>
             %part = {part}
             %same = {same}
             %next = {next}
             %square = arith.muli %part, %part : tensor<1xi32>
             %never = arith.subi %square, %same : tensor<1xi32>
             %maybe = arith.subi %square, %next : tensor<1xi32>
             %other = arith.subi %square, %part : tensor<1xi32>
             tt.return %never, %maybe, %other : tensor<1xi32>, tensor<1xi32>, tensor<1xi32>"
        ),
        "0; ?; ?",
    );
}

#[test]
fn a_remainder_by_one_or_minus_one_is_zero_for_any_dividend() {
    returns(
        "%x = tt.load %ps, %half : tensor<4x!tt.ptr<i32>>
         %by = arith.constant dense<[1, 1, -1, 1]> : tensor<4xi32>
         %signed = arith.remsi %x, %by : tensor<4xi32>
         %unsigned = arith.remui %x, %by : tensor<4xi32>
         tt.return %signed, %unsigned : tensor<4xi32>, tensor<4xi32>",
        "0 0 0 0; 0 0 ? 0",
    );
}

#[test]
fn zero_times_a_converted_integer_converts_back_to_zero() {
    returns(
        "%x = tt.load %ps, %half : tensor<4x!tt.ptr<i32>>
         %whole = arith.sitofp %x : tensor<4xi32> to tensor<4xf32>
         %any = tt.bitcast %x : tensor<4xi32> -> tensor<4xf32>
         %zero = arith.constant dense<0.0> : tensor<4xf32>
         %a = arith.mulf %whole, %zero : tensor<4xf32>
         %b = arith.mulf %any, %zero : tensor<4xf32>
         %known = arith.fptosi %a : tensor<4xf32> to tensor<4xi32>
         %open = arith.fptosi %b : tensor<4xf32> to tensor<4xi32>
         tt.return %known, %open : tensor<4xi32>, tensor<4xi32>",
        "0 0 0 0; 0 0 ? ?",
    );
}

#[test]
fn poison_divided_by_minus_one_is_a_hazard() {
    for (divisor, is_hazard) in [(-1, true), (2, false)] {
        let body = format!(
            "%x = ub.poison : i32  %by = arith.constant {divisor} : i32  %y = arith.remsi %x, %by : i32  tt.return %y : i32"
        );
        assert_eq!(attempt(&body, 1, Settings::default()).unwrap().hazard.is_some(), is_hazard);
    }
}

#[test]
fn poison_is_a_hazard_alike_with_and_without_an_op_that_passes_it_on() {
    for (dividend, as_on_gpu) in [("%x", false), ("%same", false), ("%x", true), ("%same", true)] {
        let body = format!(
            "%by = arith.constant -1 : i32
             %x = arith.addi %by, %by overflow<nuw> : i32
             %same = arith.addi %x, %c0 : i32
             %y = arith.divsi {dividend}, %by : i32
             tt.return %y : i32"
        );
        let run = attempt(&body, 1, Settings { as_on_gpu, ..Settings::default() }).unwrap();
        assert!(run.hazard.is_some(), "{dividend}");
    }
}

#[test]
fn an_unspecified_integer_divided_by_minus_one_is_a_hazard_only_if_it_may_be_the_least() {
    for (dividend, is_hazard) in [("%x", true), ("%low", false), ("%rest", false), ("%sum", true)] {
        let body = format!(
            "%off = arith.constant false
             %by = arith.constant -1 : i32
             %x = tt.load %p, %off : !tt.ptr<i32>
             %low = arith.andi %x, %c4 : i32
             %rest = arith.remsi %x, %c4 : i32
             %sum = arith.addi %x, %rest : i32
             %y = arith.divsi {dividend}, %by : i32
             tt.return %y : i32"
        );
        assert_eq!(attempt(&body, 1, Settings::default()).unwrap().hazard.is_some(), is_hazard, "{dividend}");
    }
}

#[test]
fn an_unspecified_float_less_itself_is_zero_only_if_it_is_finite() {
    returns(
        "%x = tt.load %ps, %half : tensor<4x!tt.ptr<i32>>
         %whole = arith.sitofp %x : tensor<4xi32> to tensor<4xf32>
         %short = arith.sitofp %x : tensor<4xi32> to tensor<4xf16>
         %a = arith.subf %whole, %whole : tensor<4xf32>
         %b = arith.subf %short, %short : tensor<4xf16>
         tt.return %a, %b : tensor<4xf32>, tensor<4xf16>",
        "0 0 0 0; 0 0 ? ?",
    );
}

#[test]
fn zero_times_an_unspecified_float_is_zero_only_if_that_is_natural() {
    returns(
        "%x = tt.load %ps, %half : tensor<4x!tt.ptr<i32>>
         %low = arith.andi %x, %r : tensor<4xi32>
         %natural = arith.sitofp %low : tensor<4xi32> to tensor<4xf32>
         %any = arith.sitofp %x : tensor<4xi32> to tensor<4xf32>
         %zero = arith.constant dense<0.0> : tensor<4xf32>
         %a = arith.mulf %natural, %zero : tensor<4xf32>
         %b = arith.mulf %any, %zero : tensor<4xf32>
         tt.return %natural, %a, %b : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>",
        "0 1 ? ?; 0 0 0 0; 0 0 ? ?",
    );
}

#[test]
fn a_broken_promise_gives_an_unspecified_lane() {
    returns(
        "%most = arith.constant dense<2147483646> : tensor<4xi32>
         %sum = arith.addi %most, %r overflow<nsw> : tensor<4xi32>
         tt.return %sum : tensor<4xi32>",
        "2147483646 2147483647 ? ?",
    );
}

#[test]
fn an_unspecified_divisor_or_load_address_is_a_hazard() {
    for op in ["arith.divsi %r, %x : tensor<4xi32>", "tt.load %q : tensor<4x!tt.ptr<i32>>"] {
        let body = format!(
            "%high = arith.constant dense<[false, false, true, true]> : tensor<4xi1>
             %nothing = tensor.empty() : tensor<4xi32>
             %x = arith.select %high, %r, %nothing : tensor<4xi1>, tensor<4xi32>
             %q = tt.addptr %base, %x : tensor<4x!tt.ptr<i32>>, tensor<4xi32>
             %y = {op}
             tt.return %y : tensor<4xi32>"
        );
        let run = attempt(&body, 1, Settings::default()).unwrap();
        assert_eq!(run.hazard.unwrap().position.line, 12);
        assert!(listed(Elem::I32, run.results[0].1.lanes().iter().copied()).starts_with("? ? 1"));
    }
}

#[test]
fn lanes_that_disagree_leave_their_address_unspecified() {
    let store = |values: &str| {
        format!(
            "%at = arith.constant dense<[0, 1, 0, 1]> : tensor<4xi32>
         %values = arith.constant dense<{values}> : tensor<4xi32>
         %q = tt.addptr %base, %at : tensor<4x!tt.ptr<i32>>, tensor<4xi32>
         tt.store %q, %values : tensor<4x!tt.ptr<i32>>"
        )
    };
    leaves(&store("[5, 6, 5, 7]"), 1, "5 ? 12 13 14 15 16 17");
}

#[test]
fn atomics_go_lane_by_lane_and_program_by_program() {
    let body =
        "%old = tt.atomic_rmw add, relaxed, gpu, %base, %r : (tensor<4x!tt.ptr<i32>>, tensor<4xi32>) -> tensor<4xi32>";
    leaves(body, 3, "28 11 12 13 14 15 16 17");
    returns(&format!("{body} tt.return %old : tensor<4xi32>"), "10 10 11 13");
}

#[test]
fn a_program_may_wait_for_a_later_one() {
    leaves(
        "%id = tt.get_program_id x : i32
         %first = arith.cmpi eq, %id, %c0 : i32
         scf.if %first {
           scf.while : () -> () {
             %seen = tt.atomic_cas acq_rel, gpu, %p, %c1, %c4 : (!tt.ptr<i32>, i32, i32) -> i32
             %waits = arith.cmpi ne, %seen, %c1 : i32
             scf.condition(%waits)
           } do { scf.yield }
         } else { tt.store %p, %c1 : !tt.ptr<i32> }",
        2,
        "4 11 12 13 14 15 16 17",
    );
}

#[test]
fn reduces_and_scans_combine_in_index_order() {
    returns(
        r#"%x = arith.constant dense<[[9, 1, 2], [8, 3, 4]]> : tensor<2x3xi32>
           %rows = "tt.reduce"(%x) <{axis = 1 : i32}> ({ ^bb0(%a: i32, %b: i32):
             %d = arith.subi %a, %b : i32  tt.reduce.return %d : i32
           }) : (tensor<2x3xi32>) -> tensor<2xi32>
           %back = "tt.scan"(%x) <{axis = 0 : i32, reverse = true}> ({ ^bb0(%a: i32, %b: i32):
             %e = arith.muli %a, %c4 : i32  %d = arith.addi %e, %b : i32  tt.scan.return %d : i32
           }) : (tensor<2x3xi32>) -> tensor<2x3xi32>
           tt.return %rows, %back : tensor<2xi32>, tensor<2x3xi32>"#,
        "6 1; 41 13 18 8 3 4",
    );
}

#[test]
fn a_dot_is_unspecified_in_the_rows_and_columns_of_unspecified_factors() {
    returns(
        "%x = tt.load %ps, %half : tensor<4x!tt.ptr<i32>>
         %a = tt.reshape %x : tensor<4xi32> -> tensor<2x2xi32>
         %b = tt.reshape %r : tensor<4xi32> -> tensor<2x2xi32>
         %t = tt.trans %a {order = array<i32: 1, 0>} : tensor<2x2xi32> -> tensor<2x2xi32>
         %ab = tt.dot %a, %b, %b : tensor<2x2xi32> * tensor<2x2xi32> -> tensor<2x2xi32>
         %bt = tt.dot %b, %t, %b : tensor<2x2xi32> * tensor<2x2xi32> -> tensor<2x2xi32>
         tt.return %ab, %bt : tensor<2x2xi32>, tensor<2x2xi32>",
        "22 44 ? ?; 11 ? 55 ?",
    );
}

#[test]
fn slices_have_strides_dynamic_sizes_and_dropped_axes() {
    returns(
        "%x = arith.constant dense<[[0, 1, 2, 3], [4, 5, 6, 7]]> : tensor<2x4xi32>
         %none = arith.constant 0 : index  %two = arith.constant 2 : index
         %odd = tensor.extract_slice %x[1, 1] [1, %two] [1, 2] : tensor<2x4xi32> to tensor<?xi32>
         %put = tensor.insert_slice %odd into %r[%none] [%two] [3] : tensor<?xi32> into tensor<4xi32>
         %empty = tensor.extract_slice %r[4] [%none] [1] : tensor<4xi32> to tensor<?xi32>
         %same = tensor.insert_slice %empty into %r[4] [%none] [1] : tensor<?xi32> into tensor<4xi32>
         tt.return %put, %same : tensor<4xi32>, tensor<4xi32>",
        "5 1 2 7; 0 1 2 3",
    );
}

#[test]
fn an_insert_does_not_change_a_tensor_that_is_used_again() {
    returns(
        "%last = scf.for %i = %c0 to %c4 step %c1 iter_args(%t = %zeros) -> (tensor<4xi32>) : i32 {
           %at = arith.index_cast %i : i32 to index
           %put = tensor.insert %c4 into %r[%at] : tensor<4xi32>
           scf.yield %put : tensor<4xi32>
         }
         tt.return %last, %zeros : tensor<4xi32>, tensor<4xi32>",
        "0 1 2 4; 0 0 0 0",
    );
}

#[test]
fn gathers_histograms_and_bitcasts() {
    returns(
        "%at = arith.constant dense<[3, 0, 3, 1]> : tensor<4xi32>
         %x = tt.load %ps : tensor<4x!tt.ptr<i32>>
         %picked = tt.gather %x[%at] {axis = 0 : i32} : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
         %counts = tt.histogram %at : tensor<4xi32> -> tensor<4xi32>
         %pairs = dsa.bitcast %r : tensor<4xi32> -> tensor<2xi64>
         %halves = dsa.bitcast %pairs : tensor<2xi64> -> tensor<8xi16>
         tt.return %picked, %counts, %pairs, %halves : tensor<4xi32>, tensor<4xi32>, tensor<2xi64>, tensor<8xi16>",
        "13 10 13 11; 1 1 0 2; 4294967296 12884901890; 0 0 1 0 2 0 3 0",
    );
}

#[test]
fn a_view_shares_its_buffer() {
    returns(
        "%all = ttg.local_alloc : () -> !ttg.memdesc<2x4xi32, #x.s, #x.m, mutable>
         %row = ttg.memdesc_index %all[%c1] : !ttg.memdesc<2x4xi32, #x.s, #x.m, mutable> -> !ttg.memdesc<4xi32, #x.s, #x.m, mutable>
         ttg.local_store %r, %row : tensor<4xi32> -> !ttg.memdesc<4xi32, #x.s, #x.m, mutable>
         %read = ttg.local_load %all : !ttg.memdesc<2x4xi32, #x.s, #x.m, mutable> -> tensor<2x4xi32>
         tt.return %read : tensor<2x4xi32>",
        "? ? ? ? 0 1 2 3",
    );
}

#[test]
fn a_descriptor_pads_with_zeros() {
    returns(
        "%stride = arith.constant 1 : i64
         %d = tt.make_tensor_descriptor %p, [%c4], [%stride] : <i32>, <tensor<4xi32>>
         %x = tt.descriptor_load %d[%c1] : !tt.tensordesc<tensor<4xi32>> -> tensor<4xi32>
         tt.return %x : tensor<4xi32>",
        "11 12 13 0",
    );
}

#[test]
fn undefined_behaviour_is_reported_at_its_line() {
    let undefined = |body, message| halts(body, Cause::Undefined, message);
    undefined("%x = arith.divsi %r, %r : tensor<4xi32>", "division by zero");
    undefined("%i = arith.constant 4 : index\n%x = tensor.extract %r[%i] : tensor<4xi32>", "index 4 is out of range");
    undefined(
        "%i = arith.constant 2 : index\n%x = tensor.extract_slice %r[%i] [2] [2] : tensor<4xi32> to tensor<2xi32>",
        "index 4",
    );
    undefined(
        "%x = tle.extract_tile %r[%c4] {tile_shape = array<i64: 2>} : tensor<4xi32>, i32 -> tensor<2xi32>",
        "tile 4",
    );
    undefined(
        "%i = arith.constant -1 : i32\n%q = tt.addptr %p, %i : !tt.ptr<i32>, i32\n%x = tt.load %q : !tt.ptr<i32>",
        "offset -4 of buffer `b0`",
    );
    halts("%c = ub.poison : i1\nscf.if %c { }", Cause::Indeterminate, "the condition of a branch is poison");
    halts(
        "%q = ub.poison : !tt.ptr<i32>\ntt.store %q, %c0 : !tt.ptr<i32>",
        Cause::Indeterminate,
        "the address of a write",
    );
    undefined("scf.for %i = %c0 to %c4 step %c0 : i32 { }", "the step 0");
    undefined("%no = arith.cmpi eq, %c0, %c1 : i32\nllvm.intr.assume %no : i1", "an assumption does not hold");
    undefined("tt.assert %half, \"all\" : tensor<4xi1>", "the assertion \"all\" fails");
}

#[test]
fn lenient_memory_reads_zeros_and_drops_writes() {
    let body = "%six = arith.constant dense<6> : tensor<4xi32>
        %q = tt.addptr %ps, %six : tensor<4x!tt.ptr<i32>>, tensor<4xi32>
        %x = tt.load %q : tensor<4x!tt.ptr<i32>>
        tt.store %ps, %x : tensor<4x!tt.ptr<i32>>
        tt.store %q, %r : tensor<4x!tt.ptr<i32>>
        tt.return";
    assert_eq!(
        memory(&attempt(body, 1, Settings { lenient_memory: true, ..Settings::default() }).unwrap()),
        "16 17 0 0 14 15 0 1"
    );
}

#[test]
fn what_is_not_known_is_named() {
    halts("%x = vendor.magic %r : tensor<4xi32>", Cause::Unsupported, "`vendor.magic`");
    halts(
        r#"%x = tt.extern_elementwise %c1 {libname = "", libpath = "", pure = true, symbol = "__magic"} : (i32) -> i32"#,
        Cause::Unsupported,
        "`__magic`",
    );
    halts("tt.call @k(%p) : (!tt.ptr<i32>) -> ()", Cause::Unsupported, "recursive");
}

#[test]
fn limits_end_a_run() {
    halts("%x = arith.constant dense<0> : tensor<4097x4096xi8>", Cause::Limit, "2^24 elements");
    halts("%n = arith.constant 99999 : i32\nscf.for %i = %c0 to %n step %c1 : i32 { }", Cause::Limit, "10000 steps");
    halts(
        "%t = arith.constant true\nscf.while : () -> () { scf.condition(%t) } do { scf.yield }",
        Cause::Stuck,
        "never end",
    );
}

#[test]
fn floats_are_compared_by_bits_unless_a_flag_says_otherwise() {
    let accepts = |expected: f64, found: f64, flags| {
        let run = |value| Run {
            results: vec![(Elem::F32, Datum::Scalar(Lane::known(Float::F32.from_f64(value))))],
            ..attempt("tt.return", 1, Settings::default()).unwrap()
        };
        let launch =
            Launch { kernel: String::new(), programs: None, grid: [1; 3], arguments: Vec::new(), buffers: Vec::new() };
        compare(&launch, &run(expected), &run(found), Tolerance(flags)).is_ok()
    };
    let (none, all) = (FastMath::empty(), FastMath::all());
    assert!(!accepts(0.0, -0.0, none) && accepts(0.0, -0.0, FastMath::NSZ));
    assert!(!accepts(1.0, 1.000001, FastMath::NSZ) && accepts(1.0, 1.000001, FastMath::REASSOC));
    assert!(!accepts(f64::NAN, 1.0, FastMath::REASSOC) && accepts(f64::NAN, 1.0, FastMath::NNAN));
    assert!(!accepts(1.0, 1.01, all) && !accepts(1.0, f64::NAN, all) && !accepts(1.0, f64::INFINITY, all));
}
