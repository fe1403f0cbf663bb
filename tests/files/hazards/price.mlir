// A product that `f32` may round stays, since the scalar core would cost far more.
// RUN: --target tx81
// CHECK-NOT: scf.for
tt.func @kept(%a: tensor<256xi32>, %b: tensor<256xi32>) -> tensor<256xi32> {
  %product = arith.muli %a, %b : tensor<256xi32>
  tt.return %product : tensor<256xi32>
}

// -----
// RUN: --target tx81 --set remove_hazards=1
// USES: exact-by-element
// CHECK: scf.for
tt.func @removed(%a: tensor<256xi32>, %b: tensor<256xi32>) -> tensor<256xi32> {
  %product = arith.muli %a, %b : tensor<256xi32>
  tt.return %product : tensor<256xi32>
}

// -----
// The mask of a scalar store becomes a branch.
// RUN: --target tx81
// CHECK: scf.if
tt.func @scalar_mask(%p: !tt.ptr<f32>, %x: f32, %is_on: i1) {
  tt.store %p, %x, %is_on : !tt.ptr<f32>
  tt.return
}
