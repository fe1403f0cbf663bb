//! `tilesat advise`.

use tilesat::{Advised, Optimizer, RuleSet, Target};

use crate::common::{Folder, repository, tilesat};

/// Copies 256 floats from `%from + %offsets`, under `%mask`. `body` computes those two from `%lanes`.
fn copy(body: &str) -> String {
    let text = format!(
        "tt.func @copy(%from: !tt.ptr<f32>, %to: !tt.ptr<f32>, %table: !tt.ptr<i32>, %n: i32) {{
  %lanes = tt.make_range {{end = 256 : i32, start = 0 : i32}} : INTS
  %ns = tt.splat %n : i32 -> INTS
  %tables = tt.splat %table : !tt.ptr<i32> -> tensor<256x!tt.ptr<i32>>
  %entries = tt.addptr %tables, %lanes : tensor<256x!tt.ptr<i32>>, INTS
  %picks = tt.load %entries : tensor<256x!tt.ptr<i32>>
  {body}
  %froms = tt.splat %from : !tt.ptr<f32> -> POINTERS
  %sources = tt.addptr %froms, %offsets : POINTERS, INTS
  %x = tt.load %sources, %mask : POINTERS
  %tos = tt.splat %to : !tt.ptr<f32> -> POINTERS
  %places = tt.addptr %tos, %lanes : POINTERS, INTS
  tt.store %places, %x : POINTERS
  tt.return
}}"
    );
    text.replace("INTS", "tensor<256xi32>").replace("POINTERS", "tensor<256x!tt.ptr<f32>>")
}

const BOUND: &str = "%mask = arith.cmpi slt, %lanes, %ns : INTS";

/// With no rules, so that what is dear stays so however good they become.
fn advised(target: &str, kernel: &str) -> Advised {
    Optimizer::new(Target::builtin(target).unwrap()).with_rules(RuleSet::empty()).advise("k.ttir", kernel).unwrap()
}

#[test]
fn each_obstacle_of_an_access_has_its_own_cause_and_fix() {
    for (offsets, mask, cause, fix) in [
        ("arith.remui %lanes, %ns", BOUND, "the address has `lanes % n` (line 7)", "mask with `lanes < n`"),
        ("arith.divsi %lanes, %ns", BOUND, "the address has `lanes // n`", "repeat it by broadcasting"),
        ("arith.minsi %lanes, %ns", BOUND, "the address has `tl.minimum(lanes, n)`", "Do not clamp"),
        ("arith.remui %picks, %ns", BOUND, "the indices `picks` that line 6 loads", "tl.gather"),
        ("arith.muli %lanes, %lanes", BOUND, "the address has `lanes * lanes`", "tl.arange(0, BLOCK) * stride"),
        ("arith.muli %lanes, %ns", BOUND, "steps by the run-time value `n`", "tl.constexpr"),
        ("arith.addi %lanes, %lanes", BOUND, "steps by 2 elements", "tl.split"),
        ("arith.subi %ns, %lanes", BOUND, "runs backwards", "tl.flip"),
        (
            "arith.addi %lanes, %ns",
            "%mask = arith.cmpi ne, %picks, %ns : INTS",
            "the mask has the condition `picks != n`",
            "tl.where",
        ),
    ] {
        let advised = advised("tx81", &copy(&format!("%offsets = {offsets} : INTS\n  {mask}")));
        let first = &advised.advice[0];
        assert!(first.cause.contains(cause) && first.cause.contains("a DMA for each element"), "{first:?}");
        assert!(first.fix.contains(fix) && first.place.line == 11 && first.share > 0.5, "{first:?}");
        assert!(advised.advice.is_sorted_by(|a, b| a.share >= b.share));
    }
}

#[test]
fn a_kernel_at_its_floor_gets_no_advice() {
    let kernel =
        copy("%offsets = arith.addi %lanes, %ns : INTS\n  %mask = arith.constant dense<true> : tensor<256xi1>");
    let advised = advised("tx81", &kernel);
    assert!(advised.advice.is_empty() && advised.problems.is_empty() && advised.changes.is_empty(), "{advised:?}");
    assert!(advised.floor <= advised.cost_after && advised.cost_after < advised.floor + 20, "{advised:?}");
}

#[test]
fn every_kind_of_machine_is_told_of_a_division() {
    let kernel = copy(&format!("%offsets = arith.remui %lanes, %ns : INTS\n  {BOUND}"));
    for (target, cause) in [("sunrise", "divides integers by `n`"), ("ascend", "since the address has `lanes % n`")] {
        let mut target = Target::builtin(target).unwrap();
        _ = target.set("global_latency", "1");
        let advised = Optimizer::new(target).with_rules(RuleSet::empty()).advise("k.ttir", &kernel).unwrap();
        assert!(advised.advice.iter().any(|it| it.place.line == 7 && it.cause.contains(cause)), "{advised:?}");
    }
}

#[test]
fn fewer_warps_are_advised_only_for_a_small_tile() {
    let kernel = std::fs::read_to_string(repository("examples/softmax.ttir")).unwrap();
    let fixes = |warps: &str| {
        let mut target = Target::builtin("sunrise").unwrap();
        target.set("num_warps", warps).unwrap();
        let advice = Optimizer::new(target).advise("k.ttir", &kernel).unwrap().advice;
        advice.into_iter().filter(|it| it.fix.contains("num_warps=")).count()
    };
    assert_eq!((fixes("32"), fixes("1")), (1, 0));
}

#[test]
fn json_and_text_give_the_python_line() {
    let run = tilesat(&["advise", &repository("examples/wrapped.ttir"), "--target", "tx81", "--json"]).exits(0);
    let first = &serde_json::from_str::<serde_json::Value>(&run.stdout).unwrap()["advice"][0];
    assert_eq!(
        (&first["line"], &first["source"], &first["source_line"]),
        (&27.into(), &"bias.py:10:11".into(), &10.into())
    );
    assert!(
        first["share"].as_f64().unwrap() > 0.5 && first["cause"].as_str().unwrap().contains("`offsets % n` (line 10)")
    );

    let python = format!("{}    bias = the tenth line\n", "\n".repeat(9));
    let command = ["advise", &repository("examples/wrapped.ttir"), "--target", "tx81"];
    Folder::new().with("bias.py", python).run(&command).exits(0).prints("%  bias.py:10:11: bias = the tenth line\n");
    tilesat(&command).exits(0).prints("bias.py:10:11: tl.load(bias_ptr + offsets % n)\n");
}

#[test]
fn it_says_what_tilesat_changed_and_what_does_not_compile() {
    tilesat(&["advise", &repository("examples/transpose.ttir"), "--target", "tx81"])
        .exits(0)
        .prints("What tilesat changed")
        .prints("was a DMA for each element");
    let advised = advised("tx81", &copy(&format!("%offsets = arith.remsi %lanes, %ns : INTS\n  {BOUND}")));
    assert!(advised.problems[0].cause.starts_with("does not compile: a remainder"), "{advised:?}");
    assert!(advised.problems[0].fix.contains("Drop the `%`"));
    assert!(advised.advice[0].cause.contains("`lanes % n` (line 7), so this does not compile"), "{advised:?}");
}

#[test]
fn a_masked_load_of_bytes_is_blamed_on_its_fill() {
    let kernel = copy(&format!("%offsets = arith.addi %lanes, %ns : INTS\n  {BOUND}")).replace("f32", "i8");
    let first = &advised("tx81", &kernel).advice[0];
    assert!(first.cause.contains("masked-off lanes of a `tl.int8` tile") && first.place.line == 11, "{first:?}");
}

#[test]
fn a_change_is_written_as_python() {
    let kernel = "func.func @f(%y: tensor<256xf32>) -> tensor<256xf32> {
      %two = arith.constant dense<2.0> : tensor<256xf32>
      %half = arith.divf %y, %two : tensor<256xf32>
      return %half : tensor<256xf32>
    }";
    let changes = Optimizer::new(Target::builtin("tx81").unwrap()).advise("k.mlir", kernel).unwrap().changes;
    let halving = changes.iter().find(|change| change.place.line == 3).unwrap();
    assert_eq!((&*halving.place.expression, &*halving.change), ("y / 2.0", "is computed as `y * 0.5`"));
}

#[test]
fn a_loop_over_single_elements_is_told_to_move_a_tile() {
    let kernel = "tt.func @f(%from: !tt.ptr<f32>, %to: !tt.ptr<f32>, %first: i32, %n: i32, %step: i32) {
      scf.for %i = %first to %n step %step : i32 {
        %source = tt.addptr %from, %i : !tt.ptr<f32>, i32
        %x = tt.load %source : !tt.ptr<f32>
        %place = tt.addptr %to, %i : !tt.ptr<f32>, i32
        tt.store %place, %x : !tt.ptr<f32>
      }
      tt.return
    }";
    let advice = advised("tx81", kernel).advice;
    assert!(advice.len() == 2 && advice.iter().all(|it| it.cause.contains("a single element, 16 times")), "{advice:?}");
}
