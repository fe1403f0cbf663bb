//! Where barriers are inserted. A rewritten kernel has each access on the line of the one that it replaces.

use super::{keeps_order, restore_order};
use crate::ir::{Function, OpKind};
use crate::mlir;

/// `%p` and `%q` are square tiles of two arguments, and `%pt` and `%qt` are the same transposed, with no `tt.trans`.
fn kernel(lines: &[&str]) -> Function {
    let text = format!(
        "!p = tensor<4x4x!tt.ptr<f32>>
         !half = tensor<2x4x!tt.ptr<f32>>
         tt.func @k(%a: !tt.ptr<f32>, %b: !tt.ptr<f32>, %stride: i32, %c: i1, %x: tensor<4x4xf32>, %h: !half) {{
           %r = tt.make_range {{start = 0 : i32, end = 4 : i32}} : tensor<4xi32>
           %i0 = tt.expand_dims %r {{axis = 1 : i32}} : tensor<4xi32> -> tensor<4x1xi32>
           %j0 = tt.expand_dims %r {{axis = 0 : i32}} : tensor<4xi32> -> tensor<1x4xi32>
           %i = tt.broadcast %i0 : tensor<4x1xi32> -> tensor<4x4xi32>
           %j = tt.broadcast %j0 : tensor<1x4xi32> -> tensor<4x4xi32>
           %s = tt.splat %stride : i32 -> tensor<4x4xi32>
           %is = arith.muli %i, %s : tensor<4x4xi32>  %at = arith.addi %is, %j : tensor<4x4xi32>
           %js = arith.muli %j, %s : tensor<4x4xi32>  %ta = arith.addi %js, %i : tensor<4x4xi32>
           %as = tt.splat %a : !tt.ptr<f32> -> !p  %bs = tt.splat %b : !tt.ptr<f32> -> !p
           %p = tt.addptr %as, %at : !p, tensor<4x4xi32>  %pt = tt.addptr %as, %ta : !p, tensor<4x4xi32>
           %q = tt.addptr %bs, %at : !p, tensor<4x4xi32>  %qt = tt.addptr %bs, %ta : !p, tensor<4x4xi32>
           {}
           tt.return
         }}",
        lines.join("\n")
    );
    let module = mlir::parse(&text).unwrap_or_else(|fault| panic!("{}", fault.error("test", &text)));
    let mut function = module.functions().remove(0);
    function.op.walk_mut(&mut |op| op.position.column = 1);
    function
}

/// The accesses, loops, branches and barriers of the result, in order.
#[track_caller]
fn restores(input: &[&str], rewritten: &[&str], expected: &str) {
    let (input, mut rewritten) = (kernel(input), kernel(rewritten));
    let was_kept = keeps_order(&input, &rewritten);
    assert_eq!(restore_order(&input, &mut rewritten).unwrap().is_empty(), was_kept);
    let mut names = Vec::new();
    rewritten.op.walk(&mut |op| {
        use OpKind::*;
        names
            .extend(matches!(op.kind, Load | Store | For | If | Barrier).then(|| op.name().split_once('.').unwrap().1));
    });
    assert_eq!(names.join(" "), expected);
}

const STORE: &str = "tt.store %p, %x : !p";
const TURNED_STORE: &str = "tt.store %pt, %x : !p";
const LOAD: &str = "%y = tt.load %p : !p";
const TURNED_LOAD: &str = "%y = tt.load %pt : !p";
const LOOP: &str = "scf.for %k = %stride to %stride step %stride : i32 {";

#[test]
fn accesses_that_keep_one_layout_need_none() {
    restores(&[STORE, LOAD], &[STORE, LOAD], "store load");
    restores(&[STORE, LOAD], &[TURNED_STORE, TURNED_LOAD], "store load");
    restores(&[STORE, LOAD], &[TURNED_STORE, ""], "store");
}

#[test]
fn an_access_that_is_transposed_alone_gets_one() {
    restores(&[STORE, LOAD], &[TURNED_STORE, LOAD], "store barrier load");
    restores(&[LOAD, STORE], &[TURNED_LOAD, STORE], "load barrier store");
    restores(&[STORE, "gpu.barrier", LOAD], &[TURNED_STORE, "gpu.barrier", LOAD], "store barrier load");
}

#[test]
fn two_arguments_may_be_one_buffer_unless_the_input_would_race_too() {
    restores(&[STORE, "%y = tt.load %q : !p"], &[STORE, "%y = tt.load %qt : !p"], "store barrier load");
    let other_tile = "%y = tt.load %h : !half";
    restores(&[STORE, other_tile], &[TURNED_STORE, other_tile], "store load");
}

#[test]
fn a_loop_gets_one_before_it_if_that_is_enough() {
    restores(&[STORE, LOOP, LOAD, "}"], &[TURNED_STORE, LOOP, LOAD, "}"], "store barrier for load");
    restores(&[LOOP, LOAD, STORE, "}"], &[LOOP, LOAD, TURNED_STORE, "}"], "for barrier load barrier store");
}

#[test]
fn an_access_may_be_copied_into_arms_or_split() {
    let both = format!("scf.if %c {{ {LOAD} }} else {{ {TURNED_LOAD} }}");
    restores(&[STORE, LOAD], &[STORE, &both], "store if load barrier load");
    let peeled = format!("{LOOP} {STORE} }} {STORE}");
    restores(&[&format!("{LOOP} {STORE} }}"), LOAD], &[&peeled, LOAD], "for store store load");
    let halves = "%top = tt.load %h : !half  %bottom = tt.load %h : !half";
    restores(&[STORE, LOAD], &[STORE, halves], "store barrier load load");
}

#[test]
fn a_function_is_refused_where_no_barrier_can_stand() {
    let sealed = |store| ["\"vendor.region\"() ({", store, LOAD, "\"vendor.end\"() : () -> () }) : () -> ()"];
    assert!(restore_order(&kernel(&sealed(STORE)), &mut kernel(&sealed(TURNED_STORE))).is_none());
}

#[test]
fn an_access_that_has_become_a_loop_keeps_no_lanes_whatever_its_shape() {
    let in_pieces = |access: &str| format!("{LOOP} {access} }}");
    assert!(!keeps_order(&kernel(&[STORE]), &kernel(&[&in_pieces(TURNED_STORE)])));
    restores(&[STORE, LOAD], &[STORE, &in_pieces(LOAD)], "store barrier for load");
}
