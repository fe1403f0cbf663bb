// An insert is overwritten even if another comes in between.
// RUN: --target sunrise
// USES: tile-overwritten-later
// CHECK-COUNT-2: tle.insert_tile
tt.func @overwritten_later(%x: tensor<512xf32>, %a: tensor<128xf32>, %b: tensor<128xf32>, %c: tensor<128xf32>, %m: i32, %n: i32) -> tensor<512xf32> {
  %c3 = arith.constant 3 : i32
  %i = arith.andi %m, %c3 : i32
  %j = arith.andi %n, %c3 : i32
  %0 = tle.insert_tile %x[%i] = %a : tensor<512xf32>, i32, tensor<128xf32> -> tensor<512xf32>
  %1 = tle.insert_tile %0[%j] = %b : tensor<512xf32>, i32, tensor<128xf32> -> tensor<512xf32>
  %2 = tle.insert_tile %1[%i] = %c : tensor<512xf32>, i32, tensor<128xf32> -> tensor<512xf32>
  tt.return %2 : tensor<512xf32>
}

// -----
// With another tile shape, the same number names other elements.
// RUN: --target sunrise
// CHECK-COUNT-2: tle.insert_tile
tt.func @other_shape(%x: tensor<64xf32>, %a: tensor<16xf32>, %b: tensor<32xf32>) -> tensor<64xf32> {
  %c1 = arith.constant 1 : i32
  %0 = tle.insert_tile %x[%c1] = %a : tensor<64xf32>, i32, tensor<16xf32> -> tensor<64xf32>
  %1 = tle.insert_tile %0[%c1] = %b : tensor<64xf32>, i32, tensor<32xf32> -> tensor<64xf32>
  tt.return %1 : tensor<64xf32>
}

// -----
// A tile that is put back where it came from.
// RUN: --target sunrise
// CHECK-NOT: _tile
// RUN: --target tx81
// CHECK-NOT: .insert_
tt.func @put_back(%x: tensor<32x32xf32>, %n: i32) -> tensor<32x32xf32> {
  %c3 = arith.constant 3 : i32
  %i = arith.andi %n, %c3 : i32
  %t = tle.extract_tile %x[%i] {tile_shape = array<i64: 16, 16>} : tensor<32x32xf32>, i32 -> tensor<16x16xf32>
  %y = tle.insert_tile %x[%i] = %t : tensor<32x32xf32>, i32, tensor<16x16xf32> -> tensor<32x32xf32>
  tt.return %y : tensor<32x32xf32>
}

// -----
// A strided slice that is overwritten.
// RUN: --target tx81
// USES: slice-overwritten
// CHECK-COUNT-1: insert_slice
tt.func @slice_overwritten(%x: tensor<64xf32>, %a: tensor<16xf32>, %b: tensor<16xf32>, %n: i32) -> tensor<64xf32> {
  %c7 = arith.constant 7 : i32
  %i = arith.andi %n, %c7 : i32
  %0 = "dsa.insert_slice"(%x, %a, %i) <{sizes = array<i64: 16>, static_offsets = array<i64: -9223372036854775808>, strides = array<i64: 2>}> : (tensor<64xf32>, tensor<16xf32>, i32) -> tensor<64xf32>
  %1 = "dsa.insert_slice"(%0, %b, %i) <{sizes = array<i64: 16>, static_offsets = array<i64: -9223372036854775808>, strides = array<i64: 2>}> : (tensor<64xf32>, tensor<16xf32>, i32) -> tensor<64xf32>
  tt.return %1 : tensor<64xf32>
}

// -----
// With another stride, part of the first insert is left.
// RUN: --target tx81
// CHECK-COUNT-2: insert_slice
tt.func @other_stride(%x: tensor<64xf32>, %a: tensor<16xf32>, %b: tensor<16xf32>) -> tensor<64xf32> {
  %0 = "dsa.insert_slice"(%x, %a) <{sizes = array<i64: 16>, static_offsets = array<i64: 4>, strides = array<i64: 2>}> : (tensor<64xf32>, tensor<16xf32>) -> tensor<64xf32>
  %1 = "dsa.insert_slice"(%0, %b) <{sizes = array<i64: 16>, static_offsets = array<i64: 4>, strides = array<i64: 1>}> : (tensor<64xf32>, tensor<16xf32>) -> tensor<64xf32>
  tt.return %1 : tensor<64xf32>
}

// -----
// A slice that is put back where it came from.
// RUN: --target tx81
// CHECK-NOT: _slice
tt.func @returned(%x: tensor<8x16xf32>) -> tensor<8x16xf32> {
  %t = "dsa.extract_slice"(%x) <{sizes = array<i64: 4, 4>, static_offsets = array<i64: 2, 1>, strides = array<i64: 1, 3>}> : (tensor<8x16xf32>) -> tensor<4x4xf32>
  %y = "dsa.insert_slice"(%x, %t) <{sizes = array<i64: 4, 4>, static_offsets = array<i64: 2, 1>, strides = array<i64: 1, 3>}> : (tensor<8x16xf32>, tensor<4x4xf32>) -> tensor<8x16xf32>
  tt.return %y : tensor<8x16xf32>
}
