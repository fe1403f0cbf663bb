// Kernels on which rules could go round in circles, or make a form for every set of axes.

// RUN: --target tx81
// REPORT: stop "saturated"
tt.func public @many_short_axes(%in: tensor<2x2x2x2x2x2x2x2x2x2xi32>, %flip: tensor<1x1x1x1x1x1x1x1x2x2xi1>) -> tensor<2x2x2x2x2x2x2x2x2x2xi1> {
  %bits = arith.extui %flip : tensor<1x1x1x1x1x1x1x1x2x2xi1> to tensor<1x1x1x1x1x1x1x1x2x2xi32>
  %wide = tt.broadcast %bits : tensor<1x1x1x1x1x1x1x1x2x2xi32> -> tensor<2x2x2x2x2x2x2x2x2x2xi32>
  %differ = arith.cmpi ne, %in, %wide : tensor<2x2x2x2x2x2x2x2x2x2xi32>
  tt.return %differ : tensor<2x2x2x2x2x2x2x2x2x2xi1>
}

// -----

// Each of the two shapes is a reshape of the other.
// RUN: --target ascend
// REPORT: stop "saturated"
// CHECK-NOT: tt.reshape
// CHECK: tensor.extract %x[%i, %j]
tt.func public @there_and_back(%x: tensor<4x16xf32>, %i: index, %j: index) -> f32 {
  %there = tt.reshape %x : tensor<4x16xf32> -> tensor<8x8xf32>
  %back = tt.reshape %there : tensor<8x8xf32> -> tensor<4x16xf32>
  %lane = tensor.extract %back[%i, %j] : tensor<4x16xf32>
  tt.return %lane : f32
}

// -----

// Every element of the slice is known, but a constant cannot have a size that is known only at run time.
// RUN: --target ascend
// CHECK: tensor.extract_slice
tt.func public @constant_of_unknown_size(%into: tensor<8xf32>, %wanted: index) -> tensor<8xf32> {
  %ones = arith.constant dense<1.0> : tensor<8xf32>
  %c8 = arith.constant 8 : index
  %count = arith.minui %wanted, %c8 : index
  %some = tensor.extract_slice %ones[0] [%count] [1] : tensor<8xf32> to tensor<?xf32>
  %result = tensor.insert_slice %some into %into[0] [%count] [1] : tensor<?xf32> into tensor<8xf32>
  tt.return %result : tensor<8xf32>
}
