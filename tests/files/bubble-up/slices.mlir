// A strided slice of a range, at a run-time offset, is a range again.
// RUN: --target ascend
// CHECK-NOT: tensor.extract_slice
// CHECK-NOT: tensor<256x
func.func @range(%n: i32, %scale: i32) -> tensor<4xi32> {
  %c63 = arith.constant 63 : i32
  %low = arith.andi %n, %c63 : i32
  %i = arith.index_cast %low : i32 to index
  %range = tt.make_range {end = 264 : i32, start = 8 : i32} : tensor<256xi32>
  %scales = tt.splat %scale : i32 -> tensor<256xi32>
  %product = arith.muli %range, %scales : tensor<256xi32>
  %part = tensor.extract_slice %product[%i] [4] [3] : tensor<256xi32> to tensor<4xi32>
  return %part : tensor<4xi32>
}

// -----
// A slice that drops an axis goes through a sum of broadcasts.
// RUN: --target ascend
// CHECK-NOT: tensor<16x32x
// CHECK: arith.addf
func.func @dropped_axis(%column: tensor<16xf32>, %row: tensor<32xf32>) -> tensor<8xf32> {
  %tall = tt.expand_dims %column {axis = 1 : i32} : tensor<16xf32> -> tensor<16x1xf32>
  %wide = tt.expand_dims %row {axis = 0 : i32} : tensor<32xf32> -> tensor<1x32xf32>
  %a = tt.broadcast %tall : tensor<16x1xf32> -> tensor<16x32xf32>
  %b = tt.broadcast %wide : tensor<1x32xf32> -> tensor<16x32xf32>
  %sum = arith.addf %a, %b : tensor<16x32xf32>
  %part = tensor.extract_slice %sum[5, 3] [1, 8] [1, 2] : tensor<16x32xf32> to tensor<8xf32>
  return %part : tensor<8xf32>
}

// -----
// Rows of a reshape, a transpose, and a slice of a slice.
// RUN: --target ascend
// CHECK: tensor.extract_slice %a[
// CHECK: math.exp
// CHECK-NOT: math.exp %a
// USES: slice-sliced slice-transposed slice-unflattened
func.func @shapes(%a: tensor<256xf32>) -> tensor<32x2xf32> {
  %exp = math.exp %a : tensor<256xf32>
  %rows = tt.reshape %exp : tensor<256xf32> -> tensor<8x32xf32>
  %turned = tt.trans %rows {order = array<i32: 1, 0>} : tensor<8x32xf32> -> tensor<32x8xf32>
  %half = tensor.extract_slice %turned[0, 4] [32, 4] [1, 1] : tensor<32x8xf32> to tensor<32x4xf32>
  %part = tensor.extract_slice %half[0, 1] [32, 2] [1, 1] : tensor<32x4xf32> to tensor<32x2xf32>
  return %part : tensor<32x2xf32>
}

// -----
// A slice of a masked load is a smaller load with a smaller mask.
// RUN: --target ascend
// CHECK: : tensor<16x!tt.ptr<f32>>
// CHECK-NOT: tensor<1024x
// RUN: --target tx81
// CHECK-NOT: tensor<1024x
tt.func @masked_load(%in: !tt.ptr<f32>, %n: i32) -> tensor<16xf32> {
  %ones = arith.constant dense<1.0> : tensor<1024xf32>
  %range = tt.make_range {end = 1024 : i32, start = 0 : i32} : tensor<1024xi32>
  %ends = tt.splat %n : i32 -> tensor<1024xi32>
  %mask = arith.cmpi slt, %range, %ends : tensor<1024xi32>
  %base = tt.splat %in : !tt.ptr<f32> -> tensor<1024x!tt.ptr<f32>>
  %pointers = tt.addptr %base, %range : tensor<1024x!tt.ptr<f32>>, tensor<1024xi32>
  %tile = tt.load %pointers, %mask, %ones : tensor<1024x!tt.ptr<f32>>
  %part = tensor.extract_slice %tile[8] [16] [1] : tensor<1024xf32> to tensor<16xf32>
  tt.return %part : tensor<16xf32>
}

// -----
// Stock Triton has no `tt.splat` of three elements.
// RUN: --target ascend
// CHECK-NOT: -> tensor<3xi32>
tt.func @odd_width(%x: i32, %out: tensor<8xi32>) -> tensor<8xi32> {
  %all = tt.splat %x : i32 -> tensor<64xi32>
  %part = tensor.extract_slice %all[1] [3] [1] : tensor<64xi32> to tensor<3xi32>
  %both = tensor.insert_slice %part into %out[0] [3] [1] : tensor<3xi32> into tensor<8xi32>
  tt.return %both : tensor<8xi32>
}

// -----
// The same rules serve a tile, and each target gets the spelling that it has.
// RUN: --target sunrise
// CHECK: tle.extract_tile %a[
// CHECK: arith.divf
// CHECK-NOT: tensor.
// RUN: --target ascend
// CHECK: tensor.extract_slice %a[
// CHECK-NOT: tle.
// REPORT: legal_after true
tt.func @tile(%a: tensor<64x64xf32>, %b: tensor<64x64xf32>, %n: i32) -> tensor<16x32xf32> {
  %c7 = arith.constant 7 : i32
  %tile = arith.andi %n, %c7 : i32
  %exp = math.exp %a : tensor<64x64xf32>
  %ratio = arith.divf %exp, %b : tensor<64x64xf32>
  %part = "tle.extract_tile"(%ratio, %tile) {tile_shape = array<i64: 16, 32>} : (tensor<64x64xf32>, i32) -> tensor<16x32xf32>
  tt.return %part : tensor<16x32xf32>
}

// -----

// The low bit is the same in each column, but only the first column breaks the promise of `nsw`.
// RUN: --target ascend
// CHECK-NOT: tt.broadcast %low
tt.func public @poison_in_one_column() -> tensor<2x64xi1> {
  %range = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
  %pair = tt.make_range {end = 2 : i32, start = 0 : i32} : tensor<2xi32>
  %columns = tt.expand_dims %range {axis = 0 : i32} : tensor<64xi32> -> tensor<1x64xi32>
  %rows = tt.expand_dims %pair {axis = 1 : i32} : tensor<2xi32> -> tensor<2x1xi32>
  %minus_two = arith.constant dense<-2> : tensor<1x64xi32>
  %steps = arith.muli %columns, %minus_two : tensor<1x64xi32>
  %across = tt.broadcast %steps : tensor<1x64xi32> -> tensor<2x64xi32>
  %down = tt.broadcast %rows : tensor<2x1xi32> -> tensor<2x64xi32>
  %sum = arith.addi %across, %down : tensor<2x64xi32>
  %low = arith.trunci %sum overflow<nsw> : tensor<2x64xi32> to tensor<2x64xi1>
  tt.return %low : tensor<2x64xi1>
}
