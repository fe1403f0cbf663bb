// Two interleaved rows are two transfers.
// RUN: --target tx81 --disable store-unflattened,store-by-runs,store-by-stretches
// USES: store-by-phases
tt.func public @interleave(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %y: !tt.ptr<f32> {tt.divisibility = 16 : i32}) {
  %cst = arith.constant dense<1000> : tensor<256xi32>
  %cst_0 = arith.constant dense<2> : tensor<256xi32>
  %i = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %0 = arith.remsi %i, %cst_0 : tensor<256xi32>
  %1 = arith.muli %0, %cst : tensor<256xi32>
  %2 = tt.splat %y : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %3 = tt.addptr %2, %1 : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %4 = arith.divsi %i, %cst_0 : tensor<256xi32>
  %5 = tt.addptr %3, %4 : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %6 = tt.splat %x : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %7 = tt.addptr %6, %i : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %8 = tt.load %7 : tensor<256x!tt.ptr<f32>>
  tt.store %5, %8 : tensor<256x!tt.ptr<f32>>
  tt.return
}
