//! Versions are run beside their originals in the interpreter, on arguments that take either arm.

use std::fmt::Write;

use super::{Plan, Reach, Versioner};
use crate::interp::{self, Argument, Buffer, Datum, Launch, Random, Settings, Tolerance};
use crate::ir::{Elem, Module, OpKind, VERSIONED};
use crate::mlir;

const PROGRAMS: u32 = 3;
const MAX: i64 = i32::MAX as i64;

/// A kernel that stores `%result` for its `%index`, which is `%start + 8 * pid + lane`.
fn kernel(body: &str) -> Module {
    let text = format!(
        "tt.func public @k(%out: !tt.ptr<i64>, %start: i64, %a: i64, %b: i64, %c: i32, %scale: f32) {{
          %pid = tt.get_program_id x : i32
          %eight = arith.constant 8 : i32
          %first = arith.muli %pid, %eight : i32
          %firsts = tt.splat %first : i32 -> tensor<8xi32>
          %lanes = tt.make_range {{start = 0 : i32, end = 8 : i32}} : tensor<8xi32>
          %place = arith.addi %firsts, %lanes : tensor<8xi32>
          %wide = arith.extsi %place : tensor<8xi32> to W
          %starts = tt.splat %start : i64 -> W
          %index = arith.addi %starts, %wide : W
          %as = tt.splat %a : i64 -> W
          %bs = tt.splat %b : i64 -> W
          %narrow_cs = tt.splat %c : i32 -> tensor<8xi32>
          %cs = arith.extsi %narrow_cs : tensor<8xi32> to W
          %scales = tt.splat %scale : f32 -> F
          %outs = tt.splat %out : !tt.ptr<i64> -> P
          {body}
          %to = tt.addptr %outs, %place : P, tensor<8xi32>
          tt.store %to, %result : P
          tt.return
        }}"
    );
    let text = text.replace('W', "tensor<8xi64>").replace('F', "tensor<8xf32>").replace('P', "tensor<8x!tt.ptr<i64>>");
    mlir::parse(&text).unwrap_or_else(|error| panic!("{error:?}\n{text}"))
}

fn versioned(original: &Module, plan: Plan) -> Option<Module> {
    let function = Versioner::new(&original.functions()[0])?.version(plan)?;
    function.verify().unwrap();
    let mut module = original.clone();
    module.replace_functions([Some(function)]);
    Some(mlir::parse(&mlir::print(&module)).unwrap())
}

fn reaching(reach: Reach) -> Plan {
    Plan { reach, ..Plan::UNGUARDED }
}

/// Checks that both give the same memory, and says which programs took the fast arm. `None` if the original is
/// undefined for these arguments.
fn fast_programs(original: &Module, version: &Module, [start, a, b, c]: [i64; 4], scale: f32) -> Option<Vec<bool>> {
    let int = |value: i64, elem: Elem| Argument::Scalar(elem, elem.wrap(value));
    let mut arguments = vec![Argument::Pointer { buffer: 0, offset: 0 }];
    arguments.extend([int(start, Elem::I64), int(a, Elem::I64), int(b, Elem::I64), int(c, Elem::I32)]);
    arguments.push(Argument::Scalar(Elem::F32, scale.to_bits().into()));
    let bytes = (0..1024).map(|byte| (byte / 8) as u8).collect();
    let buffers = vec![Buffer { name: "out".into(), elem: Elem::I64, bytes, growth: None }];
    let launch = Launch { kernel: "k".into(), grid: [PROGRAMS, 1, 1], arguments, buffers };
    let expected = interp::run(original, &launch, Settings::default()).ok().filter(|run| run.hazard.is_none())?;

    let mut condition = None;
    version.ops[0].walk(&mut |op| condition = condition.or(op.attrs.has(VERSIONED).then(|| op.operands[0])));
    let mut taken = Vec::new();
    let actual = interp::observe(version, &launch, &mut |value, datum: &Datum| {
        taken.extend((Some(value) == condition).then(|| datum.lanes()[0].bits == 1));
    });
    let context = || format!("{launch}\n{}", mlir::print(version));
    let actual = actual.unwrap_or_else(|halt| panic!("{halt:?} on {}", context()));
    assert!(interp::compare(&launch, &expected, &actual, Tolerance::default()).is_ok(), "differs on {}", context());
    Some(taken)
}

fn arms(body: &str, plan: Plan, integers: [i64; 4], scale: f32) -> Vec<bool> {
    let original = kernel(body);
    fast_programs(&original, &versioned(&original, plan).unwrap(), integers, scale).unwrap()
}

/// The types of the results of all ops of `kind` in the fast arm.
fn in_fast_arm(version: &Module, kind: OpKind) -> Vec<String> {
    let mut types = Vec::new();
    version.ops[0].walk(&mut |op| {
        for inner in op.body(0).filter(|_| op.attrs.has(VERSIONED)).iter().flat_map(|arm| &arm.ops) {
            inner.walk(&mut |op| types.extend((op.kind == kind).then(|| version.values.ty(op.results[0]).to_string())));
        }
    });
    types
}

const FAST: [bool; 3] = [true; 3];
const SLOW: [bool; 3] = [false; 3];

const SPLIT: &str = "%row = arith.divsi %index, %as : W
    %column = arith.remsi %index, %as : W
    %moved = arith.muli %row, %bs : W
    %sum = arith.addi %moved, %column : W
    %result = arith.minsi %sum, %cs : W";

#[test]
fn divisions_become_unsigned_and_narrow() {
    let version = versioned(&kernel(SPLIT), reaching(Reach::Divisions)).unwrap();
    assert_eq!(in_fast_arm(&version, OpKind::Divui), ["tensor<8xi32>"]);
    assert_eq!(in_fast_arm(&version, OpKind::Remui), ["tensor<8xi32>"]);
    assert_eq!(in_fast_arm(&version, OpKind::Muli), ["i32", "tensor<8xi64>"]);
    assert!(Versioner::new(&version.functions()[0]).is_none());
}

#[test]
fn huge_and_negative_arguments_take_the_original_arm() {
    let run = |integers| arms(SPLIT, reaching(Reach::Arithmetic), integers, 1.0);
    assert_eq!(run([100, 7, 1000, MAX]), FAST);
    for slow in [[1 << 40, 7, 9, 5], [-100, 7, 9, 5], [100, -7, 9, 5], [100, 1 << 32, 9, 5], [100, 7, -9, 5]] {
        assert_eq!(run(slow), SLOW, "{slow:?}");
    }
    assert_eq!(run([i64::MIN, i64::MAX, i64::MIN, -MAX - 1]), SLOW);
}

#[test]
fn a_product_of_small_numbers_that_overflows_takes_the_original_arm() {
    let run = |integers| arms(SPLIT, reaching(Reach::Arithmetic), integers, 1.0);
    assert_eq!(run([1 << 20, 1 << 10, 1 << 20, MAX]), FAST);
    assert_eq!(run([1 << 21, 1 << 10, 1 << 20, MAX]), SLOW);
}

#[test]
fn each_program_chooses_its_own_arm() {
    assert_eq!(arms(SPLIT, reaching(Reach::Divisions), [MAX - 15, 7, 1, 0], 1.0), [true, true, false]);
}

#[test]
fn the_guard_does_not_divide_by_zero_where_the_kernel_does_not() {
    let body = "%zero = arith.constant 0 : i64
        %divides = arith.cmpi ne, %a, %zero : i64
        %result = scf.if %divides -> W {
          %row = arith.divsi %index, %as : W
          %moved = arith.muli %row, %bs : W
          %least = arith.minsi %moved, %cs : W
          scf.yield %least : W
        } else { scf.yield %index : W }";
    assert_eq!(arms(body, reaching(Reach::Arithmetic), [5, 0, 3, 99], 1.0), SLOW);
    assert_eq!(arms(body, reaching(Reach::Arithmetic), [5, 2, 3, 99], 1.0), FAST);
}

#[test]
fn a_value_with_no_bound_stays_wide() {
    let body = "%from = tt.addptr %outs, %place : P, tensor<8xi32>
        %loaded = tt.load %from : P
        %row = arith.divsi %index, %as : W
        %result = arith.divsi %loaded, %row : W";
    let version = versioned(&kernel(body), reaching(Reach::Addresses)).unwrap();
    assert_eq!(in_fast_arm(&version, OpKind::Divsi), ["tensor<8xi64>"]);
    assert_eq!(arms(body, reaching(Reach::Addresses), [50, 2, 0, 0], 1.0), FAST);
}

#[test]
fn indices_are_followed_through_floats() {
    let body = "%float = arith.sitofp %index : W to F
        %scaled = arith.mulf %float, %scales : F
        %result = arith.fptosi %scaled : F to W";
    let plan = reaching(Reach::Arithmetic);
    assert_eq!(in_fast_arm(&versioned(&kernel(body), plan).unwrap(), OpKind::Fptosi), ["tensor<8xi32>"]);
    assert_eq!(arms(body, plan, [1000, 0, 0, 0], -2.5), FAST);
    assert_eq!(arms(body, plan, [1 << 20, 0, 0, 0], 4096.0), SLOW);
    assert_eq!(arms(body, plan, [1, 0, 0, 0], 1e12), SLOW);
}

#[test]
fn a_loop_counter_is_bounded_by_the_end_of_its_loop() {
    let body = "%one = arith.constant 1 : i64
        %result = scf.for %i = %start to %b step %one iter_args(%sum = %cs) -> (W) : i64 {
          %is = tt.splat %i : i64 -> W
          %shifted = arith.addi %is, %wide : W
          %part = arith.remsi %shifted, %as : W
          %next = arith.addi %sum, %part : W
          scf.yield %next : W
        }";
    let run = |integers| arms(body, reaching(Reach::Divisions), integers, 1.0);
    assert_eq!(run([3, 5, 9, 1]), FAST);
    assert_eq!(run([-3, 5, 2, 1]), SLOW);
    assert_eq!(run([MAX - 2, 5, MAX + 2, 1]), SLOW);
}

#[test]
fn only_whole_tiles_drop_their_mask() {
    let body = "%mask = arith.cmpi slt, %place, %narrow_cs : tensor<8xi32>
        %result = arith.select %mask, %as, %bs : tensor<8xi1>, W";
    let plan = Plan { whole_tiles: true, ..Plan::UNGUARDED };
    assert!(in_fast_arm(&versioned(&kernel(body), plan).unwrap(), OpKind::Cmpi).is_empty());
    assert_eq!(arms(body, plan, [0, 1, 2, 16], 1.0), [true, true, false]);
    assert_eq!(arms(body, plan, [0, 1, 2, 15], 1.0), [true, false, false]);
    assert_eq!(arms(body, plan, [0, 1, 2, -1], 1.0), SLOW);
}

#[test]
fn a_stride_is_dropped_where_it_is_one() {
    let body = "%offsets = arith.muli %wide, %as : W
        %from = tt.addptr %outs, %offsets : P, W
        %result = tt.load %from : P";
    let plan = Plan { unit_strides: true, ..Plan::UNGUARDED };
    assert_eq!(in_fast_arm(&versioned(&kernel(body), plan).unwrap(), OpKind::Muli), ["i32"]);
    assert_eq!(arms(body, plan, [0, 1, 0, 0], 1.0), FAST);
    assert_eq!(arms(body, plan, [0, 3, 0, 0], 1.0), SLOW);
}

#[test]
fn the_block_after_an_early_return_is_versioned() {
    let body = format!(
        "%skips = arith.cmpi eq, %pid, %c : i32
        cf.cond_br %skips, ^done, ^work
        ^done: tt.return
        ^work: {SPLIT}"
    );
    assert_eq!(arms(&body, reaching(Reach::Divisions), [10, 3, 4, 1], 1.0), [true, true]);
    assert_eq!(arms(&body, reaching(Reach::Divisions), [-10, 3, 4, 1], 1.0), [false, false]);
}

#[test]
fn a_kernel_with_a_dot_gets_no_second_body() {
    let body = format!(
        "%tile = tt.splat %scale : f32 -> tensor<16x16xf32>
        %product = tt.dot %tile, %tile, %tile : tensor<16x16xf32> * tensor<16x16xf32> -> tensor<16x16xf32>
        {SPLIT}"
    );
    assert!(versioned(&kernel(&body), reaching(Reach::Divisions)).is_none());
}

/// Random index math, with a result that depends on all of it.
fn random_body(random: &mut Random) -> String {
    const BINARY: &[&str] = &[
        "addi",
        "addi",
        "subi",
        "muli",
        "muli",
        "divsi",
        "divsi",
        "remsi",
        "remsi",
        "divui",
        "remui",
        "floordivsi",
        "minsi",
        "maxsi",
        "minui",
        "maxui",
        "andi",
        "ori",
        "xori",
    ];
    let mut values: Vec<String> = ["%index", "%index", "%wide", "%as", "%bs", "%cs"].map(String::from).into();
    let mut body = String::from("%sum0 = arith.constant dense<0> : W\n");
    let count = 2 + random.below(6);
    for step in 0..count {
        let [x, y] = [0, 1].map(|_| values[random.below(values.len())].clone());
        let (v, op) = (format!("%v{step}"), random.pick(BINARY));
        let constant = random.pick(&[1, 2, 3, 16, 1000, 65537, -1, -7, MAX, 1 << 33]);
        let lines = match random.below(12) {
            0 => format!("{v}c = arith.constant dense<{constant}> : W\n{v} = arith.{op} {x}, {v}c : W"),
            1 => {
                let (shift, amount) = (random.pick(&["shli", "shrsi", "shrui"]), random.pick(&[0, 1, 5, 30, 31, 40]));
                format!("{v}c = arith.constant dense<{amount}> : W\n{v} = arith.{shift} {x}, {v}c : W")
            }
            2 => {
                let predicate = random.pick(&["slt", "sge", "ult", "ugt", "eq"]);
                format!(
                    "{v}c = arith.cmpi {predicate}, {x}, {y} : W\n{v} = arith.select {v}c, {y}, %index : tensor<8xi1>, W"
                )
            }
            3 => format!(
                "{v}x = arith.trunci {x} : W to tensor<8xi32>\n{v}y = arith.trunci {y} : W to tensor<8xi32>
                {v}z = arith.{op} {v}x, {v}y : tensor<8xi32>\n{v} = arith.{} {v}z : tensor<8xi32> to W",
                random.pick(&["extsi", "extui"])
            ),
            4 => format!(
                "{v}x = arith.{} {x} : W to F\n{v}y = arith.{} {v}x, %scales : F
                {v}z = math.{} {v}y : F\n{v} = arith.fptosi {v}z : F to W",
                random.pick(&["sitofp", "uitofp"]),
                random.pick(&["mulf", "addf", "subf", "maxnumf"]),
                random.pick(&["floor", "ceil", "absf"])
            ),
            5 => format!(
                "{v}q = arith.divsi {x}, {y} : W\n{v}p = arith.muli {v}q, {y} : W\n{v} = arith.subi {x}, {v}p : W"
            ),
            6 => format!("{v} = math.absi {x} : W"),
            _ => format!("{v} = arith.{op} {x}, {y} : W"),
        };
        let next = step + 1;
        // The comparison makes the guard cover the value, and the sum shows all of its bits.
        _ = writeln!(body, "{lines}\n{v}m = arith.maxsi {v}, %wide : W\n{v}s = arith.addi {v}m, {v} : W");
        _ = writeln!(body, "%sum{next} = arith.xori %sum{step}, {v}s : W");
        values.extend([v.clone(), v]);
    }
    body + &format!("%result = arith.addi %sum{count}, %wide : W")
}

#[test]
fn random_index_math_keeps_its_bits_in_both_arms() {
    const ORDINARY: &[i64] = &[1, 2, 3, 7, 24, 100, 1000, 30000, 46341, 65536, 1 << 20, 1 << 29];
    const EDGES: &[i64] = &[0, -1, -5, MAX - 23, MAX - 8, MAX, MAX + 1, -MAX - 1, 1 << 32, i64::MAX, i64::MIN];
    let mut random = Random::new(7);
    let mut programs = [0, 0];
    for _ in 0..200 {
        let original = kernel(&random_body(&mut random));
        let Some(version) = versioned(&original, reaching(random.pick(&Reach::ALL))) else { continue };
        for _ in 0..16 {
            let integers = [0; 4].map(|_| if random.one_in(6) { random.pick(EDGES) } else { random.pick(ORDINARY) });
            let scale = random.pick(&[0.5, 1.0, -3.0, 0.999, 1000.0, 3e6, f32::NAN]);
            for is_fast in fast_programs(&original, &version, integers, scale).into_iter().flatten() {
                programs[usize::from(is_fast)] += 1;
            }
        }
    }
    assert!(programs.iter().all(|&count| count > 500), "slow and fast programs: {programs:?}");
}

#[test]
fn a_stride_is_not_guessed_behind_a_mask_that_may_end_anywhere() {
    let body = "%offsets = arith.muli %wide, %as : W
        %from = tt.addptr %outs, %offsets : P, W
        %inside = arith.cmpi slt, %wide, %cs : W
        %result = tt.load %from, %inside, %bs : P";
    let plan = Plan { unit_strides: true, ..Plan::UNGUARDED };
    assert!(versioned(&kernel(body), plan).is_none_or(|version| !mlir::print(&version).contains(VERSIONED)));
}
