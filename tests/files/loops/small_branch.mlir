// Once the branch is a select, the rules on values see a minimum.
// RUN: --target sunrise
// USES: branch-as-select select-smaller
// CHECK-NOT: scf.if
tt.func public @k(%out: !tt.ptr<i32>, %a: i32, %b: i32) {
  %less = arith.cmpi slt, %a, %b : i32
  %chosen = scf.if %less -> i32 {
    scf.yield %a : i32
  } else {
    scf.yield %b : i32
  }
  tt.store %out, %chosen : !tt.ptr<i32>
  tt.return
}
