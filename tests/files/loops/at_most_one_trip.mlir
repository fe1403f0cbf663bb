// RUN: --target sm90
// The counter can only be 0, and it is below %end. That says nothing of %end where the loop makes no trip.
// CHECK: scf.for
tt.func public @k(%out: !tt.ptr<i32>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c4 = arith.constant 4 : i32
  %end = arith.andi %n, %c4 : i32
  scf.for %i = %c0 to %end step %c4 : i32 {
    %at = tt.addptr %out, %i : !tt.ptr<i32>, i32
    tt.store %at, %n : !tt.ptr<i32>
  }
  tt.return
}
