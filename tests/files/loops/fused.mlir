// Two sums over one range share a loop, and what both load is loaded once.
// RUN: --target ascend
// USES: fuse-loops
// CHECK-COUNT-1: scf.for
// CHECK-COUNT-1: tt.load
tt.func @two_sums(%in: !tt.ptr<i32>, %out: !tt.ptr<i32>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%so_far = %c0) -> (i32) : i32 {
    %from = tt.addptr %in, %i : !tt.ptr<i32>, i32
    %x = tt.load %from : !tt.ptr<i32>
    %next = arith.addi %so_far, %x : i32
    scf.yield %next : i32
  }
  %bits = scf.for %i = %c0 to %n step %c1 iter_args(%so_far = %c0) -> (i32) : i32 {
    %from = tt.addptr %in, %i : !tt.ptr<i32>, i32
    %x = tt.load %from : !tt.ptr<i32>
    %next = arith.xori %so_far, %x : i32
    scf.yield %next : i32
  }
  %both = arith.subi %sum, %bits : i32
  tt.store %out, %both : !tt.ptr<i32>
  tt.return
}
