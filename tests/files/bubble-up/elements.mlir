// The marker passes to the new extracts, flags stay on the op, and a hint about the tensor does not.
// RUN: --target ascend
// CHECK-COUNT-2: {DiscreteMemAccess}
// CHECK: overflow<nsw> : i32
// CHECK-NOT: tt.divisibility
// USES: extract-elementwise
// RUN: --target ascend --no-default-rules
// REPORT: status "unchanged"
func.func @markers(%a: tensor<16xi32>, %b: tensor<16xi32>) -> i32 {
  %c3 = arith.constant 3 : index
  %sum = arith.addi %a, %b overflow<nsw> {tt.divisibility = dense<1> : tensor<1xi32>} : tensor<16xi32>
  %e = tensor.extract %sum[%c3] {DiscreteMemAccess} : tensor<16xi32>
  return %e : i32
}

// -----
// A range's start counts.
// RUN: --target ascend
// CHECK: arith.constant 11 : i32
func.func @range() -> i32 {
  %c3 = arith.constant 3 : index
  %range = tt.make_range {end = 24 : i32, start = 8 : i32} : tensor<16xi32>
  %e = tensor.extract %range[%c3] : tensor<16xi32>
  return %e : i32
}

// -----
// One element passes every shape op.
// RUN: --target ascend
// CHECK: tensor.extract %a[
// CHECK: arith.mulf
// CHECK-NOT: tt.
// USES: extract-reshaped extract-transposed extract-joined extract-broadcast extract-expanded
func.func @shapes(%a: tensor<8xf32>, %b: tensor<4x8xf32>, %n: i32) -> f32 {
  %c63 = arith.constant 63 : i32
  %low = arith.andi %n, %c63 : i32
  %i = arith.index_cast %low : i32 to index
  %row = tt.expand_dims %a {axis = 0 : i32} : tensor<8xf32> -> tensor<1x8xf32>
  %rows = tt.broadcast %row : tensor<1x8xf32> -> tensor<4x8xf32>
  %product = arith.mulf %rows, %b : tensor<4x8xf32>
  %pairs = tt.join %product, %b : tensor<4x8xf32> -> tensor<4x8x2xf32>
  %turned = tt.trans %pairs {order = array<i32: 1, 2, 0>} : tensor<4x8x2xf32> -> tensor<8x2x4xf32>
  %flat = tt.reshape %turned : tensor<8x2x4xf32> -> tensor<64xf32>
  %square = arith.mulf %flat, %flat : tensor<64xf32>
  %e = tensor.extract %square[%i] : tensor<64xf32>
  return %e : f32
}

// -----
// A sum that is needed whole is not computed again, but a value with only extracts for users loses its tile.
// RUN: --target ascend
// CHECK: tensor.extract %whole[
// CHECK-NOT: arith.muli %a, %b : tensor
func.func @sharing(%a: tensor<64xi32>, %b: tensor<64xi32>) -> (tensor<64xi32>, i32, i32, i32) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %whole = arith.addi %a, %b : tensor<64xi32>
  %parts = arith.muli %a, %b : tensor<64xi32>
  %x = tensor.extract %whole[%c1] : tensor<64xi32>
  %y = tensor.extract %parts[%c1] : tensor<64xi32>
  %z = tensor.extract %parts[%c2] : tensor<64xi32>
  return %whole, %x, %y, %z : tensor<64xi32>, i32, i32, i32
}

// -----
// Whether an element lies in a strided insert is decided at run time.
// RUN: --target ascend
// CHECK: arith.select
// CHECK-NOT: tensor.insert_slice
func.func @inserted(%a: tensor<64xi32>, %b: tensor<16xi32>, %n: i32) -> i32 {
  %c63 = arith.constant 63 : i32
  %low = arith.andi %n, %c63 : i32
  %i = arith.index_cast %low : i32 to index
  %square = arith.muli %a, %a : tensor<64xi32>
  %both = tensor.insert_slice %b into %square[5] [16] [3] : tensor<16xi32> into tensor<64xi32>
  %e = tensor.extract %both[%i] : tensor<64xi32>
  return %e : i32
}

// -----
// The narrower load stands before the store, which may overwrite what it reads.
// RUN: --target ascend
// CHECK: tt.load
// CHECK: tt.store
// CHECK: tt.store
// CHECK-NOT: tensor<
tt.func @load_before_store(%in: !tt.ptr<i32>, %out: !tt.ptr<i32>) {
  %c0 = arith.constant 0 : index
  %seven = arith.constant 7 : i32
  %range = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
  %base = tt.splat %in : !tt.ptr<i32> -> tensor<64x!tt.ptr<i32>>
  %pointers = tt.addptr %base, %range : tensor<64x!tt.ptr<i32>>, tensor<64xi32>
  %tile = tt.load %pointers : tensor<64x!tt.ptr<i32>>
  tt.store %in, %seven : !tt.ptr<i32>
  %e = tensor.extract %tile[%c0] : tensor<64xi32>
  tt.store %out, %e : !tt.ptr<i32>
  tt.return
}
