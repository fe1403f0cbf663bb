// An assumption writes nothing, so the second load is the first.
// RUN: --target tx81
// CHECK-COUNT-1: tt.load
// CHECK: llvm.intr.assume
tt.func @k(%p: !tt.ptr<i32>, %q: !tt.ptr<i32>) {
  %a = tt.load %p : !tt.ptr<i32>
  %same = arith.cmpi eq, %a, %a : i32
  llvm.intr.assume %same : i1
  %b = tt.load %p : !tt.ptr<i32>
  %sum = arith.addi %a, %b : i32
  tt.store %q, %sum : !tt.ptr<i32>
  tt.return
}
