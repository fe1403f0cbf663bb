// Both phases store the same values to the same places. A value that is the same on every trip leaves a loop that a
// rule made, but a store must not.
// RUN: --target tx81 --disable store-unflattened --disable store-by-runs --disable store-by-stretches
// USES: store-by-phases
// CHECK: tt.store
tt.func @fill_twice(%p: !tt.ptr<f32>) {
  %lanes = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %two = arith.constant dense<2> : tensor<256xi32>
  %halves = arith.divsi %lanes, %two : tensor<256xi32>
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %at = tt.addptr %ps, %halves : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %ones = arith.constant dense<1.0> : tensor<256xf32>
  tt.store %at, %ones : tensor<256x!tt.ptr<f32>>
  tt.return
}
