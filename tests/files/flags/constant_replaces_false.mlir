// The truncation is poison, and so may stand neither for `false` nor for anything else that is not.
// RUN: --target tx81
// CHECK-NOT: overflow<nsw>
tt.func @fuzzed(%out_i64: !tt.ptr<i64>, %out_i1: !tt.ptr<i1>) {
  %0 = arith.constant -9223372036854775808 : i64
  %1 = arith.constant 3 : i64
  %2 = arith.divui %0, %1 : i64
  %3 = arith.muli %2, %1 : i64
  %4 = arith.remui %0, %1 : i64
  %5 = arith.addi %3, %4 : i64
  %6 = arith.constant 0 : i32
  %7 = arith.trunci %5 overflow<nsw> : i64 to i1
  %8 = arith.constant false
  %9 = arith.muli %8, %7 : i1
  %10 = tt.addptr %out_i1, %6 : !tt.ptr<i1>, i32
  tt.store %10, %9 : !tt.ptr<i1>
  tt.return
}
