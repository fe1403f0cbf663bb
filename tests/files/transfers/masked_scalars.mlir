// The compiler drops the mask of a scalar access, so a branch takes its place.
// RUN: --target tx81
// USES: load-if store-if-masked
// REPORT: hazards []
tt.func public @masked_scalars(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %y: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %n: i32) {
  %cst = arith.constant 0.000000e+00 : f32
  %c1_i32 = arith.constant 1 : i32
  %i = tt.get_program_id x : i32
  %0 = tt.addptr %y, %i : !tt.ptr<f32>, i32
  %1 = tt.addptr %x, %i : !tt.ptr<f32>, i32
  %2 = arith.addi %i, %c1_i32 : i32
  %3 = arith.cmpi slt, %2, %n : i32
  %4 = tt.load %1, %3, %cst : !tt.ptr<f32>
  %5 = arith.cmpi slt, %i, %n : i32
  tt.store %0, %4, %5 : !tt.ptr<f32>
  tt.return
}

// -----
// A tile of one lane is a scalar in all but its type.
// RUN: --target tx81
// USES: load-if
// CHECK: scf.if
tt.func @one_lane(%p: !tt.ptr<f32>, %q: !tt.ptr<f32>, %on: i1, %scale: f32) {
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<1x!tt.ptr<f32>>
  %mask = tt.splat %on : i1 -> tensor<1xi1>
  %ones = arith.constant dense<1.0> : tensor<1xf32>
  %loaded = tt.load %ps, %mask, %ones : tensor<1x!tt.ptr<f32>>
  %first = arith.constant 0 : index
  %x = tensor.extract %loaded[%first] : tensor<1xf32>
  %y = arith.mulf %x, %scale : f32
  tt.store %q, %y : !tt.ptr<f32>
  tt.return
}
