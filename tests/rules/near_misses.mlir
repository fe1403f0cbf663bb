// MUST NOT FIRE: fold-constant
tt.func @sum(%x: i32, %y: i32) -> i32 {
  %sum = arith.addi %x, %y : i32
  tt.return %sum : i32
}
// -----
// MUST NOT FIRE: divide-by-one
tt.func @instance(%0: i1) -> i1 {
  %1 = arith.constant true
  %2 = arith.ceildivsi %0, %1 : i1
  tt.return %2 : i1
}
// -----
// MUST NOT FIRE: divide-product
tt.func @instance(%0: i8) -> i8 {
  %1 = arith.constant -1 : i8
  %2 = arith.constant 3 : i8
  %3 = arith.andi %0, %2 : i8
  %4 = arith.constant 16 : i8
  %5 = arith.addi %3, %4 : i8
  %6 = arith.muli %1, %5 : i8
  %7 = arith.divsi %6, %5 : i8
  tt.return %7 : i8
}
// -----
// MUST NOT FIRE: remainder-of-less
tt.func @instance(%0: i8, %1: i8) -> i8 {
  %2 = arith.remsi %0, %1 : i8
  tt.return %2 : i8
}
// -----
// MUST NOT FIRE: remainder-of-less/run-time
tt.func @instance() -> tensor<1xindex> {
  %0 = arith.constant dense<-4> : tensor<1xindex>
  %1 = arith.constant dense<4> : tensor<1xindex>
  %2 = arith.remui %0, %1 : tensor<1xindex>
  tt.return %2 : tensor<1xindex>
}
// -----
// MUST NOT FIRE: known-order
tt.func @instance(%0: i1, %1: i1) -> i1 {
  %2 = arith.cmpi eq, %0, %1 : i1
  tt.return %2 : i1
}
// -----
// MUST NOT FIRE: known-extreme
tt.func @instance(%0: i8, %1: i8) -> i8 {
  %2 = arith.maxsi %0, %1 : i8
  tt.return %2 : i8
}
// -----
// MUST NOT FIRE: products-as-select
tt.func @instance(%0: i8, %1: i1, %2: i1, %3: i8) -> i8 {
  %4 = arith.cmpi eq, %1, %2 : i1
  %5 = arith.extui %4 : i1 to i8
  %6 = arith.muli %0, %5 : i8
  %7 = arith.cmpi sgt, %1, %2 : i1
  %8 = arith.extui %7 : i1 to i8
  %9 = arith.muli %3, %8 : i8
  %10 = arith.addi %6, %9 : i8
  tt.return %10 : i8
}
// -----
// MUST NOT FIRE: products-as-select/swapped
tt.func @instance(%0: i8, %1: i1, %2: i1, %3: i8) -> i8 {
  %4 = arith.cmpi eq, %1, %2 : i1
  %5 = arith.extui %4 : i1 to i8
  %6 = arith.muli %0, %5 : i8
  %7 = arith.cmpi sgt, %2, %1 : i1
  %8 = arith.extui %7 : i1 to i8
  %9 = arith.muli %3, %8 : i8
  %10 = arith.addi %6, %9 : i8
  tt.return %10 : i8
}
// -----
// MUST NOT FIRE: products-as-select/one
tt.func @instance(%0: i8, %1: i1, %2: i1) -> i8 {
  %3 = arith.cmpi eq, %1, %2 : i1
  %4 = arith.extui %3 : i1 to i8
  %5 = arith.muli %0, %4 : i8
  %6 = arith.cmpi sgt, %1, %2 : i1
  %7 = arith.extui %6 : i1 to i8
  %8 = arith.addi %5, %7 : i8
  tt.return %8 : i8
}
// -----
// MUST NOT FIRE: products-as-select/one-swapped
tt.func @instance(%0: i8, %1: i1, %2: i1) -> i8 {
  %3 = arith.cmpi eq, %1, %2 : i1
  %4 = arith.extui %3 : i1 to i8
  %5 = arith.muli %0, %4 : i8
  %6 = arith.cmpi sgt, %2, %1 : i1
  %7 = arith.extui %6 : i1 to i8
  %8 = arith.addi %5, %7 : i8
  tt.return %8 : i8
}
// -----
// MUST NOT FIRE: narrow-widened
tt.func @instance(%0: i8) -> i32 {
  %1 = arith.extui %0 : i8 to i64
  %2 = arith.trunci %1 : i64 to i32
  tt.return %2 : i32
}
// -----
// MUST NOT FIRE: bitcast-back
tt.func @instance(%0: f64) -> i64 {
  %1 = arith.bitcast %0 : f64 to f64
  %2 = tt.bitcast %1 : f64 -> i64
  tt.return %2 : i64
}
// -----
// MUST NOT FIRE: gather-constant-offsets
tt.func @instance(%data: !tt.ptr<f16>, %0: i64, %1: i64) -> !tt.ptr<f16> {
  %2 = tt.addptr %data, %0 : !tt.ptr<f16>, i64
  %3 = tt.addptr %2, %1 : !tt.ptr<f16>, i64
  tt.return %3 : !tt.ptr<f16>
}
// -----
// MUST NOT FIRE: add-zero-to-no-negative-zero
tt.func @instance(%0: f64) -> f64 {
  %1 = arith.constant 0.000000e+00 : f64
  %2 = arith.addf %0, %1 : f64
  tt.return %2 : f64
}
// -----
// MUST NOT FIRE: divide-by-power-of-two
tt.func @instance(%0: f64, %1: f64) -> f64 {
  %2 = arith.divf %0, %1 : f64
  tt.return %2 : f64
}
// -----
// MUST NOT FIRE: narrow-widened-float
tt.func @instance(%0: f8E5M2) -> f32 {
  %1 = arith.extf %0 : f8E5M2 to f64
  %2 = arith.truncf %1 : f64 to f32
  tt.return %2 : f32
}
// -----
// MUST NOT FIRE: divide-unsigned
tt.func @instance(%0: i8) -> i8 {
  %1 = arith.constant 2 : i8
  %2 = arith.floordivsi %0, %1 : i8
  tt.return %2 : i8
}
// -----
// MUST NOT FIRE: remainder-unsigned
tt.func @instance(%0: i8) -> i8 {
  %1 = arith.constant 2 : i8
  %2 = arith.remsi %0, %1 : i8
  tt.return %2 : i8
}
// -----
// MUST NOT FIRE: remainder-twice
tt.func @instance(%0: i8, %1: i1) -> i8 {
  %2 = arith.constant 0 : i8
  %3 = arith.remui %0, %2 : i8
  %4 = arith.constant 4 : i8
  %5 = arith.select %1, %4, %4 : i8
  %6 = arith.remui %3, %5 : i8
  tt.return %6 : i8
}
// -----
// MUST NOT FIRE: divide-twice
tt.func @instance(%0: tensor<4x4x16xi8>) -> tensor<4x4x16xi8> {
  %1 = arith.constant dense<32> : tensor<4x4x16xi8>
  %2 = arith.divui %0, %1 : tensor<4x4x16xi8>
  %3 = arith.constant dense<8> : tensor<4x4x16xi8>
  %4 = arith.divui %2, %3 : tensor<4x4x16xi8>
  tt.return %4 : tensor<4x4x16xi8>
}
// -----
// MUST NOT FIRE: divide-by-multiplier
tt.func @instance(%0: tensor<4xi32>) -> tensor<4xi32> {
  %1 = tt.make_range {end = 4 : i32, start = 0 : i32} : tensor<4xi32>
  %2 = arith.divui %0, %1 : tensor<4xi32>
  tt.return %2 : tensor<4xi32>
}
// -----
// MUST NOT FIRE: divide-by-multiplier/remainder
tt.func @instance(%0: tensor<4xi32>) -> tensor<4xi32> {
  %1 = tt.make_range {end = 4 : i32, start = 0 : i32} : tensor<4xi32>
  %2 = arith.remui %0, %1 : tensor<4xi32>
  tt.return %2 : tensor<4xi32>
}
// -----
// MUST NOT FIRE: load-once
tt.func @instance(%data: !tt.ptr<i64>, %0: i1, %1: i64) -> tensor<8xi64> {
  %2 = tt.splat %data : !tt.ptr<i64> -> tensor<8x!tt.ptr<i64>>
  %3 = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %4 = tt.addptr %2, %3 : tensor<8x!tt.ptr<i64>>, tensor<8xi32>
  %5 = arith.constant true
  %6 = arith.andi %0, %5 : i1
  %7 = arith.constant false
  %8 = arith.subi %6, %7 : i1
  %9 = tt.splat %8 : i1 -> tensor<8xi1>
  %10 = tt.splat %1 : i64 -> tensor<8xi64>
  %11 = tt.load %4, %9, %10 : tensor<8x!tt.ptr<i64>>
  tt.return %11 : tensor<8xi64>
}
// -----
// MUST NOT FIRE: load-once/no-other
tt.func @instance(%data: !tt.ptr<i64>, %0: i1) -> tensor<8xi64> {
  %1 = tt.splat %data : !tt.ptr<i64> -> tensor<8x!tt.ptr<i64>>
  %2 = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %3 = tt.addptr %1, %2 : tensor<8x!tt.ptr<i64>>, tensor<8xi32>
  %4 = arith.constant true
  %5 = arith.andi %0, %4 : i1
  %6 = arith.constant false
  %7 = arith.subi %5, %6 : i1
  %8 = tt.splat %7 : i1 -> tensor<8xi1>
  %9 = tt.load %3, %8 : tensor<8x!tt.ptr<i64>>
  tt.return %9 : tensor<8xi64>
}
// -----
// MUST NOT FIRE: load-once/masked
tt.func @instance(%data: !tt.ptr<i16>, %0: tensor<4x1xi32>, %1: i1, %2: tensor<4x1xi16>) -> tensor<4x1xi16> {
  %3 = tt.splat %data : !tt.ptr<i16> -> tensor<4x1x!tt.ptr<i16>>
  %4 = arith.constant dense<3> : tensor<4x1xi32>
  %5 = arith.andi %0, %4 : tensor<4x1xi32>
  %6 = tt.addptr %3, %5 : tensor<4x1x!tt.ptr<i16>>, tensor<4x1xi32>
  %7 = arith.constant true
  %8 = arith.andi %1, %7 : i1
  %9 = tt.splat %8 : i1 -> tensor<4x1xi1>
  %10 = tt.load %6, %9, %2 : tensor<4x1x!tt.ptr<i16>>
  tt.return %10 : tensor<4x1xi16>
}
// -----
// MUST NOT FIRE: compare-aligned-tile
tt.func @instance(%0: i64) -> tensor<4xi1> {
  %1 = arith.constant dense<-4> : tensor<4xi64>
  %2 = arith.constant 15 : i64
  %3 = arith.andi %0, %2 : i64
  %4 = arith.constant 4 : i64
  %5 = arith.muli %3, %4 : i64
  %6 = tt.splat %5 : i64 -> tensor<4xi64>
  %7 = arith.cmpi slt, %1, %6 : tensor<4xi64>
  tt.return %7 : tensor<4xi1>
}
// -----
// MUST NOT FIRE: select-smaller
tt.func @instance(%0: i8, %1: i8) -> i8 {
  %2 = arith.cmpi sgt, %0, %1 : i8
  %3 = arith.select %2, %0, %1 : i8
  tt.return %3 : i8
}
// -----
// MUST NOT FIRE: select-larger
tt.func @instance(%0: i8, %1: i8) -> i8 {
  %2 = arith.cmpi sle, %0, %1 : i8
  %3 = arith.select %2, %0, %1 : i8
  tt.return %3 : i8
}
// -----
// MUST NOT FIRE: select-other-if-smaller
tt.func @instance(%0: i8, %1: i8) -> i8 {
  %2 = arith.cmpi sgt, %0, %1 : i8
  %3 = arith.select %2, %1, %0 : i8
  tt.return %3 : i8
}
// -----
// MUST NOT FIRE: select-other-if-larger
tt.func @instance(%0: i8, %1: i8) -> i8 {
  %2 = arith.cmpi sle, %0, %1 : i8
  %3 = arith.select %2, %1, %0 : i8
  tt.return %3 : i8
}
// -----
// MUST NOT FIRE: same-shape
tt.func @instance(%0: tensor<1xf16, #ttg.blocked<{sizePerThread=[1],threadsPerWarp=[32],warpsPerCTA=[4],order=[0]}>>) -> tensor<8xf16, #ttg.blocked<{sizePerThread=[1],threadsPerWarp=[32],warpsPerCTA=[4],order=[0]}>> {
  %1 = tt.broadcast %0 : tensor<1xf16, #ttg.blocked<{sizePerThread=[1],threadsPerWarp=[32],warpsPerCTA=[4],order=[0]}>> -> tensor<8xf16, #ttg.blocked<{sizePerThread=[1],threadsPerWarp=[32],warpsPerCTA=[4],order=[0]}>>
  tt.return %1 : tensor<8xf16, #ttg.blocked<{sizePerThread=[1],threadsPerWarp=[32],warpsPerCTA=[4],order=[0]}>>
}
// -----
// MUST NOT FIRE: transpose-nothing
tt.func @instance(%0: tensor<1x4xi8>) -> tensor<4x1xi8> {
  %1 = tt.trans %0 {order = array<i32: 1, 0>} : tensor<1x4xi8> -> tensor<4x1xi8>
  tt.return %1 : tensor<4x1xi8>
}
// -----
// MUST NOT FIRE: uniform-as-splat
tt.func @instance(%0: tensor<256xf64>) -> tensor<256xf64> {
  %1 = math.trunc %0 : tensor<256xf64>
  tt.return %1 : tensor<256xf64>
}
// -----
// MUST NOT FIRE: uniform-as-broadcast
tt.func @instance(%0: tensor<2xf16>) -> tensor<2xf16> {
  %1 = tt.precise_sqrt %0 : tensor<2xf16>
  tt.return %1 : tensor<2xf16>
}
// -----
// MUST NOT FIRE: squeeze-broadcast
tt.func @instance(%0: tensor<1x1xf64>) -> tensor<4xf64> {
  %1 = tt.broadcast %0 : tensor<1x1xf64> -> tensor<2x2xf64>
  %2 = tt.reshape %1 : tensor<2x2xf64> -> tensor<4xf64>
  tt.return %2 : tensor<4xf64>
}
// -----
// MUST NOT FIRE: slice-as-tile
tt.func @instance(%0: tensor<128xf64>) -> tensor<32xf64> {
  %1 = arith.constant 70 : index
  %2 = tensor.extract_slice %0[%1] [32] [1] : tensor<128xf64> to tensor<32xf64>
  tt.return %2 : tensor<32xf64>
}
// -----
// MUST NOT FIRE: inserted-slice-as-tile
tt.func @instance(%0: tensor<4xi1>, %1: tensor<8xi1>) -> tensor<8xi1> {
  %2 = arith.constant 1 : index
  %3 = tensor.insert_slice %0 into %1[%2] [4] [1] : tensor<4xi1> into tensor<8xi1>
  tt.return %3 : tensor<8xi1>
}
// -----
// MUST NOT FIRE: slice-everything
tt.func @instance(%0: tensor<2xf32>) -> tensor<1xf32> {
  %1 = arith.constant 0 : index
  %2 = tensor.extract_slice %0[%1] [1] [1] : tensor<2xf32> to tensor<1xf32>
  tt.return %2 : tensor<1xf32>
}
// -----
// MUST NOT FIRE: slice-of-one-element
tt.func @instance(%0: tensor<256xf64>) -> tensor<32xf64> {
  %1 = arith.constant 118 : index
  %2 = tensor.extract_slice %0[%1] [32] [3] : tensor<256xf64> to tensor<32xf64>
  tt.return %2 : tensor<32xf64>
}
// -----
// MUST NOT FIRE: slice-dropping-axes
tt.func @instance(%0: tensor<1xf32>) -> tensor<1xf32> {
  %1 = arith.constant 0 : index
  %2 = tensor.extract_slice %0[%1] [1] [1] : tensor<1xf32> to tensor<1xf32>
  tt.return %2 : tensor<1xf32>
}
// -----
// MUST NOT FIRE: slice-unflattened
tt.func @instance(%0: tensor<8xf32>) -> tensor<2x2xf32> {
  %1 = tt.reshape %0 : tensor<8xf32> -> tensor<2x4xf32>
  %2 = arith.constant 0 : index
  %3 = arith.constant 0 : index
  %4 = tensor.extract_slice %1[%2, %3] [2, 2] [1, 1] : tensor<2x4xf32> to tensor<2x2xf32>
  tt.return %4 : tensor<2x2xf32>
}
// -----
// MUST NOT FIRE: slice-rows-of-reshaped
tt.func @instance(%0: tensor<4x8x8xi8>, %1: i32) -> tensor<64xi8> {
  %2 = tt.reshape %0 : tensor<4x8x8xi8> -> tensor<256xi8>
  %3 = arith.constant 193 : i32
  %4 = arith.remui %1, %3 : i32
  %5 = arith.index_cast %4 : i32 to index
  %6 = tensor.extract_slice %2[%5] [64] [1] : tensor<256xi8> to tensor<64xi8>
  tt.return %6 : tensor<64xi8>
}
// -----
// MUST NOT FIRE: slice-within-row-of-flattened
tt.func @instance(%0: tensor<1x8xf16>, %1: i32) -> tensor<4xf16> {
  %2 = tt.reshape %0 : tensor<1x8xf16> -> tensor<8xf16>
  %3 = arith.constant 5 : i32
  %4 = arith.remui %1, %3 : i32
  %5 = arith.index_cast %4 : i32 to index
  %6 = tensor.extract_slice %2[%5] [4] [1] : tensor<8xf16> to tensor<4xf16>
  tt.return %6 : tensor<4xf16>
}
// -----
// MUST NOT FIRE: slice-squeezed
tt.func @instance(%0: tensor<2x2xf64>) -> tensor<1xf64> {
  %1 = tt.reshape %0 : tensor<2x2xf64> -> tensor<4xf64>
  %2 = arith.constant 3 : index
  %3 = tensor.extract_slice %1[%2] [1] [2] : tensor<4xf64> to tensor<1xf64>
  tt.return %3 : tensor<1xf64>
}
// -----
// MUST NOT FIRE: slice-unsqueezed
tt.func @instance(%0: tensor<32xi1>) -> tensor<8x1xi1> {
  %1 = tt.reshape %0 : tensor<32xi1> -> tensor<16x2xi1>
  %2 = arith.constant 0 : index
  %3 = arith.constant 0 : index
  %4 = tensor.extract_slice %1[%2, %3] [8, 1] [2, 2] : tensor<16x2xi1> to tensor<8x1xi1>
  tt.return %4 : tensor<8x1xi1>
}
// -----
// MUST NOT FIRE: slice-of-inserted-part
tt.func @instance(%0: tensor<1xi8>, %1: tensor<4xi8>) -> tensor<2xi8> {
  %2 = arith.constant 1 : index
  %3 = tensor.insert_slice %0 into %1[%2] [1] [3] : tensor<1xi8> into tensor<4xi8>
  %4 = tensor.extract_slice %3[%2] [2] [3] : tensor<4xi8> to tensor<2xi8>
  tt.return %4 : tensor<2xi8>
}
// -----
// MUST NOT FIRE: slice-within-inserted
tt.func @instance(%0: tensor<32xi16>, %1: tensor<64xi16>) -> tensor<32xi16> {
  %2 = arith.constant 31 : index
  %3 = tensor.insert_slice %0 into %1[%2] [32] [1] : tensor<32xi16> into tensor<64xi16>
  %4 = arith.constant 21 : index
  %5 = tensor.extract_slice %3[%4] [32] [1] : tensor<64xi16> to tensor<32xi16>
  tt.return %5 : tensor<32xi16>
}
// -----
// MUST NOT FIRE: slice-beside-inserted
tt.func @instance(%0: tensor<1xi8>, %1: tensor<4xi8>) -> tensor<2xi8> {
  %2 = arith.constant 1 : index
  %3 = tensor.insert_slice %0 into %1[%2] [1] [2] : tensor<1xi8> into tensor<4xi8>
  %4 = arith.constant 0 : index
  %5 = tensor.extract_slice %3[%4] [2] [3] : tensor<4xi8> to tensor<2xi8>
  tt.return %5 : tensor<2xi8>
}
// -----
// MUST NOT FIRE: slice-around-inserted-element
tt.func @instance(%0: i8, %1: tensor<4xi8>) -> tensor<2xi8> {
  %2 = arith.constant 1 : index
  %3 = tensor.insert %0 into %1[%2] : tensor<4xi8>
  %4 = arith.constant 2 : index
  %5 = tensor.extract_slice %3[%4] [2] [1] : tensor<4xi8> to tensor<2xi8>
  tt.return %5 : tensor<2xi8>
}
// -----
// MUST NOT FIRE: slice-beside-inserted-element
tt.func @instance(%0: i8, %1: tensor<4xi8>) -> tensor<2xi8> {
  %2 = arith.constant 1 : index
  %3 = tensor.insert %0 into %1[%2] : tensor<4xi8>
  %4 = arith.constant 0 : index
  %5 = tensor.extract_slice %3[%4] [2] [3] : tensor<4xi8> to tensor<2xi8>
  tt.return %5 : tensor<2xi8>
}
// -----
// MUST NOT FIRE: bitcast-of-offset
tt.func @instance(%data: !tt.ptr<f32>, %0: i64) -> !tt.ptr<i8> {
  %1 = tt.addptr %data, %0 : !tt.ptr<f32>, i64
  %2 = tt.bitcast %1 : !tt.ptr<f32> -> !tt.ptr<i8>
  tt.return %2 : !tt.ptr<i8>
}
// -----
// MUST NOT FIRE: load-one-element
tt.func @instance(%data: !tt.ptr<i64>) -> tensor<8xi64> {
  %0 = tt.splat %data : !tt.ptr<i64> -> tensor<8x!tt.ptr<i64>>
  %1 = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %2 = tt.addptr %0, %1 : tensor<8x!tt.ptr<i64>>, tensor<8xi32>
  %3 = tt.load %2 : tensor<8x!tt.ptr<i64>>
  tt.return %3 : tensor<8xi64>
}
// -----
// MUST NOT FIRE: store-one-element
tt.func @instance(%data: !tt.ptr<i64>, %0: tensor<8xi64>) {
  %1 = tt.splat %data : !tt.ptr<i64> -> tensor<8x!tt.ptr<i64>>
  %2 = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %3 = tt.addptr %1, %2 : tensor<8x!tt.ptr<i64>>, tensor<8xi32>
  tt.store %3, %0 : tensor<8x!tt.ptr<i64>>
  tt.return
}
// -----
// MUST NOT FIRE: load-once-and-broadcast
tt.func @instance(%data: !tt.ptr<i64>, %0: tensor<16xi32>, %stride: i32) -> tensor<16xi64> {
  %1 = tt.splat %data : !tt.ptr<i64> -> tensor<16x!tt.ptr<i64>>
  %2 = arith.constant dense<1> : tensor<16xi32>
  %3 = arith.andi %0, %2 : tensor<16xi32>
  %4 = tt.addptr %1, %3 : tensor<16x!tt.ptr<i64>>, tensor<16xi32>
  %5 = arith.constant dense<false> : tensor<16xi1>
  %6 = arith.extsi %stride : i32 to i64
  %7 = tt.splat %6 : i64 -> tensor<16xi64>
  %8 = tt.load %4, %5, %7 : tensor<16x!tt.ptr<i64>>
  tt.return %8 : tensor<16xi64>
}
// -----
// MUST NOT FIRE: load-by-runs
tt.func @instance(%aligned: !tt.ptr<f8E4M3FN> {tt.divisibility = 16 : i32}, %stride: i32, %0: f8E4M3FN) -> tensor<16xf8E4M3FN> {
  %1 = ub.poison : i32
  %2 = tt.splat %aligned : !tt.ptr<f8E4M3FN> -> tensor<16x!tt.ptr<f8E4M3FN>>
  %3 = tt.make_range {end = 16 : i32, start = 0 : i32} : tensor<16xi32>
  %4 = arith.constant dense<3> : tensor<16xi32>
  %5 = arith.divsi %3, %4 : tensor<16xi32>
  %6 = arith.constant dense<3> : tensor<16xi32>
  %7 = arith.remsi %3, %6 : tensor<16xi32>
  %8 = arith.constant dense<6> : tensor<16xi32>
  %9 = arith.muli %5, %8 : tensor<16xi32>
  %10 = arith.addi %9, %7 : tensor<16xi32>
  %11 = tt.addptr %2, %10 : tensor<16x!tt.ptr<f8E4M3FN>>, tensor<16xi32>
  %12 = tt.make_range {end = 16 : i32, start = 0 : i32} : tensor<16xi32>
  %13 = tt.splat %1 : i32 -> tensor<16xi32>
  %14 = arith.cmpi slt, %12, %13 : tensor<16xi32>
  %15 = tt.splat %0 : f8E4M3FN -> tensor<16xf8E4M3FN>
  %16 = tt.load %11, %14, %15 : tensor<16x!tt.ptr<f8E4M3FN>>
  tt.return %16 : tensor<16xf8E4M3FN>
}
// -----
// MUST NOT FIRE: store-by-runs
tt.func @instance(%aligned: !tt.ptr<f8E5M2> {tt.divisibility = 16 : i32}, %0: tensor<256xf8E5M2>, %1: i1) {
  %2 = ub.poison : i1
  %3 = tt.splat %aligned : !tt.ptr<f8E5M2> -> tensor<256x!tt.ptr<f8E5M2>>
  %4 = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %5 = arith.constant dense<4> : tensor<256xi32>
  %6 = arith.divsi %4, %5 : tensor<256xi32>
  %7 = arith.constant dense<4> : tensor<256xi32>
  %8 = arith.remsi %4, %7 : tensor<256xi32>
  %9 = arith.constant dense<8> : tensor<256xi32>
  %10 = arith.muli %6, %9 : tensor<256xi32>
  %11 = arith.addi %10, %8 : tensor<256xi32>
  %12 = tt.addptr %3, %11 : tensor<256x!tt.ptr<f8E5M2>>, tensor<256xi32>
  %13 = tt.splat %2 : i1 -> tensor<256xi1>
  tt.store %12, %0, %13 : tensor<256x!tt.ptr<f8E5M2>>
  tt.return
}
// -----
// MUST NOT FIRE: load-by-stretches
tt.func @instance(%data: !tt.ptr<i16>, %0: i32, %stride: i32, %1: i16) -> tensor<8xi16> {
  %2 = ub.poison : i32
  %3 = tt.splat %data : !tt.ptr<i16> -> tensor<8x!tt.ptr<i16>>
  %4 = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %5 = arith.constant 3 : i32
  %6 = arith.andi %0, %5 : i32
  %7 = arith.constant 1 : i32
  %8 = arith.addi %6, %7 : i32
  %9 = tt.splat %8 : i32 -> tensor<8xi32>
  %10 = arith.addi %4, %9 : tensor<8xi32>
  %11 = tt.splat %2 : i32 -> tensor<8xi32>
  %12 = arith.cmpi sge, %10, %11 : tensor<8xi32>
  %13 = arith.constant 7 : i16
  %14 = arith.andi %1, %13 : i16
  %15 = arith.constant 1 : i16
  %16 = arith.addi %14, %15 : i16
  %17 = tt.splat %16 : i16 -> tensor<8xi16>
  %18 = tt.load %3, %12, %17 : tensor<8x!tt.ptr<i16>>
  tt.return %18 : tensor<8xi16>
}
// -----
// MUST NOT FIRE: store-by-stretches
tt.func @instance(%data: !tt.ptr<bf16>, %0: tensor<4xbf16>, %1: i32) {
  %2 = ub.poison : i32
  %3 = tt.splat %data : !tt.ptr<bf16> -> tensor<4x!tt.ptr<bf16>>
  %4 = tt.make_range {end = 4 : i32, start = 0 : i32} : tensor<4xi32>
  %5 = arith.constant 3 : i32
  %6 = arith.andi %2, %5 : i32
  %7 = arith.constant 4 : i32
  %8 = arith.muli %6, %7 : i32
  %9 = arith.constant 4 : i32
  %10 = arith.muli %8, %9 : i32
  %11 = tt.splat %10 : i32 -> tensor<4xi32>
  %12 = arith.cmpi sge, %4, %11 : tensor<4xi32>
  tt.store %3, %0, %12 : tensor<4x!tt.ptr<bf16>>
  tt.return
}
// -----
// MUST NOT FIRE: load-by-phases
tt.func @instance(%data: !tt.ptr<i16>, %0: i32, %stride: i32, %1: i16) -> tensor<8xi16> {
  %2 = tt.splat %data : !tt.ptr<i16> -> tensor<8x!tt.ptr<i16>>
  %3 = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %4 = arith.constant 3 : i32
  %5 = arith.andi %0, %4 : i32
  %6 = arith.constant 1 : i32
  %7 = arith.addi %5, %6 : i32
  %8 = tt.splat %7 : i32 -> tensor<8xi32>
  %9 = arith.addi %3, %8 : tensor<8xi32>
  %10 = tt.splat %stride : i32 -> tensor<8xi32>
  %11 = arith.cmpi sge, %9, %10 : tensor<8xi32>
  %12 = arith.constant 7 : i16
  %13 = arith.andi %1, %12 : i16
  %14 = arith.constant 1 : i16
  %15 = arith.addi %13, %14 : i16
  %16 = tt.splat %15 : i16 -> tensor<8xi16>
  %17 = tt.load %2, %11, %16 : tensor<8x!tt.ptr<i16>>
  tt.return %17 : tensor<8xi16>
}
// -----
// MUST NOT FIRE: store-by-phases
tt.func @instance(%data: !tt.ptr<bf16>, %0: tensor<4xbf16>, %1: i32) {
  %2 = tt.splat %data : !tt.ptr<bf16> -> tensor<4x!tt.ptr<bf16>>
  %3 = tt.make_range {end = 4 : i32, start = 0 : i32} : tensor<4xi32>
  %4 = arith.constant 3 : i32
  %5 = arith.andi %1, %4 : i32
  %6 = arith.constant 4 : i32
  %7 = arith.muli %5, %6 : i32
  %8 = arith.constant 4 : i32
  %9 = arith.muli %7, %8 : i32
  %10 = tt.splat %9 : i32 -> tensor<4xi32>
  %11 = arith.cmpi sge, %3, %10 : tensor<4xi32>
  tt.store %2, %0, %11 : tensor<4x!tt.ptr<bf16>>
  tt.return
}
// -----
// MUST NOT FIRE: load-by-columns
tt.func @instance(%aligned: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %0: i1, %1: f32) -> tensor<32x1xf32> {
  %2 = ub.poison : i1
  %3 = tt.splat %aligned : !tt.ptr<f32> -> tensor<32x1x!tt.ptr<f32>>
  %4 = tt.splat %2 : i1 -> tensor<32x1xi1>
  %5 = tt.splat %1 : f32 -> tensor<32x1xf32>
  %6 = tt.load %3, %4, %5 : tensor<32x1x!tt.ptr<f32>>
  tt.return %6 : tensor<32x1xf32>
}
// -----
// MUST NOT FIRE: store-by-columns
tt.func @instance(%data: !tt.ptr<i16>, %0: tensor<64xi16>, %1: i1) {
  %2 = ub.poison : i1
  %3 = tt.splat %data : !tt.ptr<i16> -> tensor<64x!tt.ptr<i16>>
  %4 = tt.splat %2 : i1 -> tensor<64xi1>
  tt.store %3, %0, %4 : tensor<64x!tt.ptr<i16>>
  tt.return
}
// -----
// MUST NOT FIRE: load-by-columns/planes
tt.func @instance(%aligned: !tt.ptr<bf16> {tt.divisibility = 16 : i32}, %0: i1) -> tensor<16x8xbf16> {
  %1 = ub.poison : !tt.ptr<bf16>
  %2 = tt.splat %1 : !tt.ptr<bf16> -> tensor<16x8x!tt.ptr<bf16>>
  %3 = arith.constant dense<true> : tensor<16x8xi1>
  %4 = arith.constant dense<5.000000e-01> : tensor<16x8xbf16>
  %5 = arith.select %0, %4, %4 : tensor<16x8xbf16>
  %6 = tt.load %2, %3, %5 : tensor<16x8x!tt.ptr<bf16>>
  tt.return %6 : tensor<16x8xbf16>
}
// -----
// MUST NOT FIRE: store-by-columns/planes
tt.func @instance(%data: !tt.ptr<i1>, %0: tensor<8x2x2xi1>) {
  %1 = ub.poison : !tt.ptr<i1>
  %2 = tt.splat %1 : !tt.ptr<i1> -> tensor<8x2x2x!tt.ptr<i1>>
  %3 = arith.constant dense<false> : tensor<8x2x2xi1>
  tt.store %2, %0, %3 : tensor<8x2x2x!tt.ptr<i1>>
  tt.return
}
// -----
// MUST NOT FIRE: atomic-in-pieces
tt.func @instance(%data: !tt.ptr<i16>, %0: tensor<49xi16>, %1: i32) -> tensor<49xi16> {
  %2 = tt.splat %data : !tt.ptr<i16> -> tensor<49x!tt.ptr<i16>>
  %3 = tt.make_range {end = 49 : i32, start = 0 : i32} : tensor<49xi32>
  %4 = arith.extsi %3 : tensor<49xi32> to tensor<49xi64>
  %5 = tt.addptr %2, %4 : tensor<49x!tt.ptr<i16>>, tensor<49xi64>
  %6 = tt.make_range {end = 49 : i32, start = 0 : i32} : tensor<49xi32>
  %7 = arith.constant 15 : i32
  %8 = arith.andi %1, %7 : i32
  %9 = arith.constant 4 : i32
  %10 = arith.subi %8, %9 : i32
  %11 = tt.splat %10 : i32 -> tensor<49xi32>
  %12 = arith.cmpi sge, %6, %11 : tensor<49xi32>
  %13 = tt.atomic_rmw xor, relaxed, gpu, %5, %0, %12 : (tensor<49x!tt.ptr<i16>>, tensor<49xi16>, tensor<49xi1>) -> tensor<49xi16>
  tt.return %0 : tensor<49xi16>
}
// -----
// MUST NOT FIRE: atomic-in-pieces/rows
tt.func @instance(%aligned: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %0: tensor<64x32x1xi32>, %stride: i32, %1: i32) -> tensor<64x32x1xi32> {
  %2 = tt.splat %aligned : !tt.ptr<i32> -> tensor<64x32x1x!tt.ptr<i32>>
  %3 = tt.make_range {end = 32 : i32, start = 0 : i32} : tensor<32xi32>
  %4 = tt.expand_dims %3 {axis = 0 : i32} : tensor<32xi32> -> tensor<1x32xi32>
  %5 = tt.expand_dims %4 {axis = 2 : i32} : tensor<1x32xi32> -> tensor<1x32x1xi32>
  %6 = tt.splat %stride : i32 -> tensor<1x32x1xi32>
  %7 = arith.addi %5, %6 : tensor<1x32x1xi32>
  %8 = arith.constant 3 : i32
  %9 = arith.andi %1, %8 : i32
  %10 = arith.constant 4 : i32
  %11 = arith.muli %9, %10 : i32
  %12 = tt.splat %11 : i32 -> tensor<1x32x1xi32>
  %13 = arith.cmpi eq, %7, %12 : tensor<1x32x1xi32>
  %14 = tt.broadcast %13 : tensor<1x32x1xi1> -> tensor<64x32x1xi1>
  %15 = tt.atomic_rmw exch, relaxed, gpu, %2, %0, %14 : (tensor<64x32x1x!tt.ptr<i32>>, tensor<64x32x1xi32>, tensor<64x32x1xi1>) -> tensor<64x32x1xi32>
  tt.return %0 : tensor<64x32x1xi32>
}
// -----
// MUST NOT FIRE: atomic-in-pieces/one
tt.func @instance(%data: !tt.ptr<i32>, %0: tensor<8xi32>, %1: tensor<8xi1>) -> tensor<8xi32> {
  %2 = tt.splat %data : !tt.ptr<i32> -> tensor<8x!tt.ptr<i32>>
  %3 = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %4 = tt.addptr %2, %3 : tensor<8x!tt.ptr<i32>>, tensor<8xi32>
  %5 = tt.atomic_rmw umin, relaxed, gpu, %4, %0, %1 : (tensor<8x!tt.ptr<i32>>, tensor<8xi32>, tensor<8xi1>) -> tensor<8xi32>
  tt.return %0 : tensor<8xi32>
}
// -----
// MUST NOT FIRE: load-if/one-lane
tt.func @instance(%data: !tt.ptr<i64>, %0: tensor<8xi1>, %1: tensor<8xi64>) -> tensor<8xi64> {
  %2 = tt.splat %data : !tt.ptr<i64> -> tensor<8x!tt.ptr<i64>>
  %3 = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %4 = tt.addptr %2, %3 : tensor<8x!tt.ptr<i64>>, tensor<8xi32>
  %5 = tt.load %4, %0, %1 : tensor<8x!tt.ptr<i64>>
  tt.return %5 : tensor<8xi64>
}
// -----
// MUST NOT FIRE: load-span
tt.func @instance(%aligned: !tt.ptr<i1> {tt.divisibility = 16 : i32}, %0: tensor<99xi8>) -> tensor<99xi1> {
  %1 = tt.splat %aligned : !tt.ptr<i1> -> tensor<99x!tt.ptr<i1>>
  %2 = tt.make_range {end = 99 : i32, start = 0 : i32} : tensor<99xi32>
  %3 = tt.addptr %1, %2 : tensor<99x!tt.ptr<i1>>, tensor<99xi32>
  %4 = tt.addptr %3, %0 : tensor<99x!tt.ptr<i1>>, tensor<99xi8>
  %5 = arith.constant dense<false> : tensor<99xi1>
  %6 = arith.constant dense<true> : tensor<99xi1>
  %7 = tt.load %4, %5, %6 : tensor<99x!tt.ptr<i1>>
  tt.return %7 : tensor<99xi1>
}
// -----
// MUST NOT FIRE: gather-by-element
tt.func @instance(%data: !tt.ptr<i64>, %0: tensor<100xi1>, %1: i1) -> tensor<100xi64> {
  %2 = ub.poison : tensor<100xi1>
  %3 = tt.splat %data : !tt.ptr<i64> -> tensor<100x!tt.ptr<i64>>
  %4 = tt.make_range {end = 100 : i32, start = 0 : i32} : tensor<100xi32>
  %5 = tt.addptr %3, %4 : tensor<100x!tt.ptr<i64>>, tensor<100xi32>
  %6 = arith.constant dense<-1> : tensor<100xi64>
  %7 = arith.select %1, %6, %6 : tensor<100xi64>
  %8 = tt.load %5, %2, %7 : tensor<100x!tt.ptr<i64>>
  tt.return %8 : tensor<100xi64>
}
// -----
// MUST NOT FIRE: through-float
tt.func @instance(%0: tensor<4x8xi32>, %1: tensor<4x8xi32>) -> tensor<4x8xi32> {
  %2 = arith.shli %0, %1 : tensor<4x8xi32>
  tt.return %2 : tensor<4x8xi32>
}
// -----
// MUST NOT FIRE: arithmetic-through-float
tt.func @instance(%0: tensor<2xf64>, %1: tensor<2xi64>) -> tensor<2xi64> {
  %2 = tt.bitcast %0 : tensor<2xf64> -> tensor<2xi64>
  %3 = arith.muli %2, %1 overflow<nuw> : tensor<2xi64>
  tt.return %3 : tensor<2xi64>
}
// -----
// MUST NOT FIRE: repeat-as-float
tt.func @instance(%0: i1) -> tensor<1xi1> {
  %1 = tt.splat %0 : i1 -> tensor<1xi1>
  tt.return %1 : tensor<1xi1>
}
// -----
// MUST NOT FIRE: reduce-through-float
tt.func @instance(%0: tensor<8xi64>) -> i64 {
  %1 = "tt.reduce"(%0) <{axis = 0 : i32}> ({
  ^bb0(%2: i64, %3: i64):
    %4 = arith.addi %2, %3 : i64
    tt.reduce.return %4 : i64
  }) : (tensor<8xi64>) -> i64
  tt.return %1 : i64
}
// -----
// MUST NOT FIRE: narrow-float-through-f32
tt.func @instance(%0: tensor<1xi32>) -> tensor<1xf16> {
  %1 = arith.sitofp %0 : tensor<1xi32> to tensor<1xf16>
  tt.return %1 : tensor<1xf16>
}
// -----
// MUST NOT FIRE: float-of-truncated
tt.func @instance(%0: i32) -> f64 {
  %1 = arith.trunci %0 : i32 to i8
  %2 = arith.sitofp %1 : i8 to f64
  tt.return %2 : f64
}
// -----
// MUST NOT FIRE: float-of-narrowed
tt.func @instance(%0: i64) -> f64 {
  %1 = arith.sitofp %0 : i64 to f64
  tt.return %1 : f64
}
// -----
// MUST NOT FIRE: float-of-sum
tt.func @instance(%0: tensor<16x8x1xi8>, %1: tensor<16x8x1xi8>) -> tensor<16x8x1xf32> {
  %2 = arith.constant dense<15> : tensor<16x8x1xi8>
  %3 = arith.andi %0, %2 : tensor<16x8x1xi8>
  %4 = arith.constant dense<16> : tensor<16x8x1xi8>
  %5 = arith.addi %3, %4 : tensor<16x8x1xi8>
  %6 = arith.constant dense<15> : tensor<16x8x1xi8>
  %7 = arith.andi %1, %6 : tensor<16x8x1xi8>
  %8 = arith.constant dense<16> : tensor<16x8x1xi8>
  %9 = arith.muli %7, %8 : tensor<16x8x1xi8>
  %10 = arith.addi %5, %9 : tensor<16x8x1xi8>
  %11 = arith.sitofp %10 : tensor<16x8x1xi8> to tensor<16x8x1xf32>
  tt.return %11 : tensor<16x8x1xf32>
}
// -----
// MUST NOT FIRE: float-of-difference
tt.func @instance(%0: tensor<1x4x4xi1>, %1: tensor<1x4x4xi1>) -> tensor<1x4x4xf32> {
  %2 = arith.constant dense<true> : tensor<1x4x4xi1>
  %3 = arith.andi %0, %2 : tensor<1x4x4xi1>
  %4 = arith.constant dense<false> : tensor<1x4x4xi1>
  %5 = arith.muli %3, %4 : tensor<1x4x4xi1>
  %6 = arith.constant dense<true> : tensor<1x4x4xi1>
  %7 = arith.andi %1, %6 : tensor<1x4x4xi1>
  %8 = arith.constant dense<false> : tensor<1x4x4xi1>
  %9 = arith.addi %7, %8 : tensor<1x4x4xi1>
  %10 = arith.subi %5, %9 : tensor<1x4x4xi1>
  %11 = arith.sitofp %10 : tensor<1x4x4xi1> to tensor<1x4x4xf32>
  tt.return %11 : tensor<1x4x4xf32>
}
// -----
// MUST NOT FIRE: float-of-product
tt.func @instance(%stride: i32, %0: i1) -> tensor<8xf32> {
  %1 = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %2 = tt.splat %stride : i32 -> tensor<8xi32>
  %3 = arith.addi %1, %2 : tensor<8xi32>
  %4 = arith.trunci %3 : tensor<8xi32> to tensor<8xi8>
  %5 = arith.constant dense<0> : tensor<8xi8>
  %6 = arith.select %0, %5, %5 : tensor<8xi8>
  %7 = arith.muli %4, %6 : tensor<8xi8>
  %8 = arith.sitofp %7 : tensor<8xi8> to tensor<8xf32>
  tt.return %8 : tensor<8xf32>
}
// -----
// MUST NOT FIRE: float-of-total
tt.func @instance(%0: tensor<4xi64>) -> f32 {
  %1 = "tt.reduce"(%0) <{axis = 0 : i32}> ({
  ^bb0(%2: i64, %3: i64):
    %4 = arith.addi %2, %3 : i64
    tt.reduce.return %4 : i64
  }) : (tensor<4xi64>) -> i64
  %5 = arith.sitofp %1 : i64 to f32
  tt.return %5 : f32
}
// -----
// MUST NOT FIRE: float-of-shifted-right
tt.func @instance(%0: tensor<256xi32>) -> tensor<256xf32> {
  %1 = arith.constant dense<0> : tensor<256xi32>
  %2 = arith.shrsi %0, %1 : tensor<256xi32>
  %3 = arith.sitofp %2 : tensor<256xi32> to tensor<256xf32>
  tt.return %3 : tensor<256xf32>
}
// -----
// MUST NOT FIRE: shift-unsigned-as-signed
tt.func @instance(%0: tensor<256xi32>) -> tensor<256xi32> {
  %1 = arith.constant dense<0> : tensor<256xi32>
  %2 = arith.shrui %0, %1 : tensor<256xi32>
  tt.return %2 : tensor<256xi32>
}
// -----
// MUST NOT FIRE: zero-extend-natural
tt.func @instance(%0: tensor<8xi8>) -> tensor<8xi16> {
  %1 = arith.extui %0 : tensor<8xi8> to tensor<8xi16>
  tt.return %1 : tensor<8xi16>
}
// -----
// MUST NOT FIRE: float-of-natural
tt.func @instance(%0: tensor<2xi1>) -> tensor<2xf16> {
  %1 = arith.uitofp %0 : tensor<2xi1> to tensor<2xf16>
  tt.return %1 : tensor<2xf16>
}
// -----
// MUST NOT FIRE: float-of-unsigned
tt.func @instance(%0: tensor<8xi64>) -> tensor<8xf16> {
  %1 = arith.uitofp %0 : tensor<8xi64> to tensor<8xf16>
  tt.return %1 : tensor<8xf16>
}
// -----
// MUST NOT FIRE: compare-as-floats
tt.func @instance(%0: tensor<1xi64>, %1: tensor<1xi64>) -> tensor<1xi1> {
  %2 = arith.cmpi sgt, %0, %1 : tensor<1xi64>
  tt.return %2 : tensor<1xi1>
}
// -----
// MUST NOT FIRE: compare-small-as-floats
tt.func @instance(%0: tensor<1xi64>, %1: tensor<1xi64>) -> tensor<1xi1> {
  %2 = arith.cmpi sgt, %0, %1 : tensor<1xi64>
  tt.return %2 : tensor<1xi1>
}
// -----
// MUST NOT FIRE: compare-naturals-as-signed
tt.func @instance(%0: tensor<2xi64>) -> tensor<2xi1> {
  %1 = arith.constant dense<1> : tensor<2xi64>
  %2 = arith.cmpi ugt, %0, %1 : tensor<2xi64>
  tt.return %2 : tensor<2xi1>
}
// -----
// MUST NOT FIRE: compare-narrowed
tt.func @instance(%0: i64) -> i1 {
  %1 = arith.constant 1 : i64
  %2 = arith.cmpi sle, %0, %1 : i64
  tt.return %2 : i1
}
// -----
// MUST NOT FIRE: select-or-zero
tt.func @instance(%0: tensor<1xi1>, %1: tensor<1xi16>) -> tensor<1xi16> {
  %2 = ub.poison : tensor<1xi16>
  %3 = arith.constant dense<0> : tensor<1xi16>
  %4 = arith.select %0, %2, %3 : tensor<1xi1>, tensor<1xi16>
  tt.return %4 : tensor<1xi16>
}
// -----
// MUST NOT FIRE: select-by-bits
tt.func @instance(%0: tensor<1xi1>, %1: tensor<1xi16>, %2: tensor<1xi16>) -> tensor<1xi16> {
  %3 = ub.poison : tensor<1xi16>
  %4 = arith.select %0, %3, %2 : tensor<1xi1>, tensor<1xi16>
  tt.return %4 : tensor<1xi16>
}
// -----
// MUST NOT FIRE: select-boolean-or-false
tt.func @instance(%0: tensor<1xi1>, %1: tensor<1xi1>) -> tensor<1xi1> {
  %2 = ub.poison : tensor<1xi1>
  %3 = arith.constant dense<false> : tensor<1xi1>
  %4 = arith.select %0, %2, %3 : tensor<1xi1>, tensor<1xi1>
  tt.return %4 : tensor<1xi1>
}
// -----
// MUST NOT FIRE: select-true-or-boolean
tt.func @instance(%0: tensor<1xi1>, %1: tensor<1xi1>) -> tensor<1xi1> {
  %2 = ub.poison : tensor<1xi1>
  %3 = arith.constant dense<true> : tensor<1xi1>
  %4 = arith.select %0, %3, %2 : tensor<1xi1>, tensor<1xi1>
  tt.return %4 : tensor<1xi1>
}
// -----
// MUST NOT FIRE: select-extreme
tt.func @instance(%0: i1, %1: i1) -> i1 {
  %2 = arith.cmpi ult, %0, %1 : i1
  %3 = arith.select %2, %0, %1 : i1
  tt.return %3 : i1
}
// -----
// MUST NOT FIRE: narrow-zero-extended
tt.func @instance(%0: i8) -> i8 {
  %1 = arith.extui %0 : i8 to i64
  %2 = arith.trunci %1 : i64 to i8
  tt.return %2 : i8
}
// -----
// MUST NOT FIRE: narrow-fitting
tt.func @instance(%0: i64) -> i32 {
  %1 = arith.constant 1 : i64
  %2 = arith.remsi %0, %1 : i64
  %3 = arith.trunci %2 : i64 to i32
  tt.return %3 : i32
}
// -----
// MUST NOT FIRE: compute-narrow
tt.func @instance(%0: i64, %1: i64) -> i64 {
  %2 = arith.ori %0, %1 : i64
  tt.return %2 : i64
}
// -----
// MUST NOT FIRE: offset-narrowed
tt.func @instance(%data: !tt.ptr<f32>, %0: tensor<8xi64>) -> tensor<8x!tt.ptr<f32>> {
  %1 = tt.splat %data : !tt.ptr<f32> -> tensor<8x!tt.ptr<f32>>
  %2 = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %3 = tt.addptr %1, %2 : tensor<8x!tt.ptr<f32>>, tensor<8xi32>
  %4 = tt.addptr %3, %0 : tensor<8x!tt.ptr<f32>>, tensor<8xi64>
  tt.return %4 : tensor<8x!tt.ptr<f32>>
}
// -----
// MUST NOT FIRE: divide-naturals
tt.func @instance(%0: tensor<8xi16>) -> tensor<8xi16> {
  %1 = arith.constant dense<4> : tensor<8xi16>
  %2 = arith.divsi %0, %1 : tensor<8xi16>
  tt.return %2 : tensor<8xi16>
}
// -----
// MUST NOT FIRE: remainder-of-naturals
tt.func @instance(%0: tensor<8xi16>) -> tensor<8xi16> {
  %1 = arith.constant dense<4> : tensor<8xi16>
  %2 = arith.remsi %0, %1 : tensor<8xi16>
  tt.return %2 : tensor<8xi16>
}
// -----
// MUST NOT FIRE: remainder-by-bits
tt.func @instance(%0: tensor<8x2x2xi8>) -> tensor<8x2x2xi8> {
  %1 = arith.constant dense<64> : tensor<8x2x2xi8>
  %2 = arith.remsi %1, %0 : tensor<8x2x2xi8>
  tt.return %2 : tensor<8x2x2xi8>
}
// -----
// MUST NOT FIRE: range-from-square
tt.func @instance() -> tensor<2xf32> {
  %0 = tt.make_range {end = 2 : i32, start = 0 : i32} : tensor<2xi32>
  %1 = arith.sitofp %0 : tensor<2xi32> to tensor<2xf32>
  tt.return %1 : tensor<2xf32>
}
// -----
// MUST NOT FIRE: range-through-float
tt.func @instance() -> tensor<2xi32> {
  %0 = tt.make_range {end = 2 : i32, start = 0 : i32} : tensor<2xi32>
  tt.return %0 : tensor<2xi32>
}
// -----
// MUST NOT FIRE: bound-second
tt.func @instance(%0: tensor<8xi1>, %1: tensor<8xi1>) -> tensor<8xi1> {
  %2 = arith.cmpi ule, %0, %1 : tensor<8xi1>
  tt.return %2 : tensor<8xi1>
}
// -----
// MUST NOT FIRE: narrow-bound
tt.func @instance(%0: tensor<8xi64>) -> tensor<8xi1> {
  %1 = arith.constant dense<8> : tensor<8xi32>
  %2 = arith.extsi %1 : tensor<8xi32> to tensor<8xi64>
  %3 = arith.cmpi slt, %2, %0 : tensor<8xi64>
  tt.return %3 : tensor<8xi1>
}
// -----
// MUST NOT FIRE: narrow-bound/equal
tt.func @instance(%0: tensor<1x4x4xi64>) -> tensor<1x4x4xi1> {
  %1 = arith.constant dense<4> : tensor<1x4x4xi32>
  %2 = arith.extsi %1 : tensor<1x4x4xi32> to tensor<1x4x4xi64>
  %3 = arith.cmpi eq, %2, %0 : tensor<1x4x4xi64>
  tt.return %3 : tensor<1x4x4xi1>
}
// -----
// MUST NOT FIRE: compare-before-expanding
tt.func @instance(%0: tensor<4xi8>, %1: tensor<1x4xi8>) -> tensor<1x4xi1> {
  %2 = tt.expand_dims %0 {axis = 0 : i32} : tensor<4xi8> -> tensor<1x4xi8>
  %3 = arith.cmpi eq, %2, %1 : tensor<1x4xi8>
  tt.return %3 : tensor<1x4xi1>
}
// -----
// MUST NOT FIRE: offset-into-bound
tt.func @instance(%0: tensor<16x16xi1>, %1: i1) -> tensor<16x16xi1> {
  %2 = arith.constant dense<false> : tensor<16x16xi1>
  %3 = arith.constant dense<true> : tensor<16x16xi1>
  %4 = arith.andi %0, %3 : tensor<16x16xi1>
  %5 = arith.addi %2, %4 : tensor<16x16xi1>
  %6 = arith.constant true
  %7 = arith.andi %1, %6 : i1
  %8 = tt.splat %7 : i1 -> tensor<16x16xi1>
  %9 = arith.cmpi sle, %5, %8 : tensor<16x16xi1>
  tt.return %9 : tensor<16x16xi1>
}
// -----
// MUST NOT FIRE: condition-into-bound
tt.func @instance(%0: tensor<8xi32>, %1: tensor<8xi32>, %2: i1) -> tensor<8xi1> {
  %3 = arith.cmpi slt, %0, %1 : tensor<8xi32>
  %4 = tt.splat %2 : i1 -> tensor<8xi1>
  %5 = arith.andi %3, %4 : tensor<8xi1>
  tt.return %5 : tensor<8xi1>
}
// -----
// MUST NOT FIRE: prefix-as-window
tt.func @instance(%0: tensor<32xi32>) -> tensor<32xi1> {
  %1 = tt.make_range {end = 32 : i32, start = 0 : i32} : tensor<32xi32>
  %2 = arith.cmpi slt, %1, %0 : tensor<32xi32>
  tt.return %2 : tensor<32xi1>
}
// -----
// MUST NOT FIRE: select-up-to-bound
tt.func @instance(%0: tensor<8xi32>, %1: tensor<8xi32>) -> tensor<8xi32> {
  %2 = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %3 = arith.cmpi slt, %2, %0 : tensor<8xi32>
  %4 = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %5 = arith.select %3, %1, %4 : tensor<8xi1>, tensor<8xi32>
  tt.return %5 : tensor<8xi32>
}
// -----
// MUST NOT FIRE: select-prefix
tt.func @instance(%0: tensor<16xi16>, %1: tensor<16xi16>) -> tensor<16xi16> {
  %2 = arith.constant dense<0> : tensor<16xi64>
  %3 = arith.constant dense<2> : tensor<16xi64>
  %4 = arith.cmpi slt, %2, %3 : tensor<16xi64>
  %5 = arith.select %4, %0, %1 : tensor<16xi1>, tensor<16xi16>
  tt.return %5 : tensor<16xi16>
}
// -----
// MUST NOT FIRE: select-broadcast-prefix
tt.func @instance(%0: tensor<8x1xf16>, %1: tensor<8x1xf16>) -> tensor<8x1xf16> {
  %2 = arith.constant dense<4> : tensor<8x1xi8>
  %3 = arith.constant dense<2> : tensor<8x1xi8>
  %4 = arith.cmpi slt, %2, %3 : tensor<8x1xi8>
  %5 = tt.broadcast %4 : tensor<8x1xi1> -> tensor<8x1xi1>
  %6 = arith.select %5, %0, %1 : tensor<8x1xi1>, tensor<8x1xf16>
  tt.return %6 : tensor<8x1xf16>
}
// -----
// MUST NOT FIRE: select-before-widening
tt.func @instance(%0: tensor<8xi1>, %1: tensor<8xf16>, %2: tensor<8xf64>) -> tensor<8xf64> {
  %3 = arith.extf %1 : tensor<8xf16> to tensor<8xf64>
  %4 = arith.select %0, %3, %2 : tensor<8xi1>, tensor<8xf64>
  tt.return %4 : tensor<8xf64>
}
// -----
// MUST NOT FIRE: select-factors
tt.func @instance(%0: tensor<2xi1>, %1: tensor<2xf16>, %2: tensor<2xf16>, %3: tensor<2xf16>) -> tensor<2xf16> {
  %4 = arith.mulf %1, %2 : tensor<2xf16>
  %5 = arith.select %0, %4, %3 : tensor<2xi1>, tensor<2xf16>
  tt.return %5 : tensor<2xf16>
}
// -----
// MUST NOT FIRE: select-terms
tt.func @instance(%0: tensor<2xi1>, %1: tensor<2xf16>, %2: tensor<2xf16>, %3: tensor<2xf16>) -> tensor<2xf16> {
  %4 = arith.addf %1, %2 : tensor<2xf16>
  %5 = arith.select %0, %4, %3 : tensor<2xi1>, tensor<2xf16>
  tt.return %5 : tensor<2xf16>
}
// -----
// MUST NOT FIRE: broadcast-transposed
tt.func @instance(%0: tensor<1x1xi8>) -> tensor<2x1xi8> {
  %1 = tt.broadcast %0 : tensor<1x1xi8> -> tensor<2x1xi8>
  tt.return %1 : tensor<2x1xi8>
}
// -----
// MUST NOT FIRE: broadcast-as-matrix
tt.func @instance(%0: tensor<1x2x8xi1>) -> tensor<8x2x8xi1> {
  %1 = tt.broadcast %0 : tensor<1x2x8xi1> -> tensor<8x2x8xi1>
  tt.return %1 : tensor<8x2x8xi1>
}
// -----
// MUST NOT FIRE: broadcast-in-two-steps
tt.func @instance(%0: tensor<32x1x1xf32>) -> tensor<32x32x1xf32> {
  %1 = tt.broadcast %0 : tensor<32x1x1xf32> -> tensor<32x32x1xf32>
  tt.return %1 : tensor<32x32x1xf32>
}
// -----
// MUST NOT FIRE: broadcast-before-compare
tt.func @instance(%0: tensor<4x1xf32>, %1: tensor<4x1xf32>) -> tensor<4x1xi1> {
  %2 = arith.cmpf ole, %0, %1 : tensor<4x1xf32>
  %3 = tt.broadcast %2 : tensor<4x1xi1> -> tensor<4x1xi1>
  tt.return %3 : tensor<4x1xi1>
}
// -----
// MUST NOT FIRE: call-as-fma
tt.func @instance(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tt.extern_elementwise %x, %x, %x {libname = "", libpath = "", pure = true, symbol = "__nv_fmaf_rz"} : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  tt.return %0 : tensor<4xf32>
}
// -----
// MUST NOT FIRE: cube
tt.func @instance(%0: f32) -> f32 {
  %1 = arith.constant 3.000000e+00 : f32
  %2 = tt.extern_elementwise %0, %1 {libname = "", libpath = "", pure = true, symbol = "__nv_atan2f"} : (f32, f32) -> f32
  tt.return %2 : f32
}
// -----
// MUST NOT FIRE: maximum-without-nan
tt.func @instance(%0: f64) -> f64 {
  %1 = arith.constant 3.000000e+00 : f64
  %2 = arith.maxnumf %0, %1 : f64
  tt.return %2 : f64
}
// -----
// MUST NOT FIRE: minimum-without-nan
tt.func @instance(%0: f64) -> f64 {
  %1 = arith.constant 3.000000e+00 : f64
  %2 = arith.minnumf %0, %1 : f64
  tt.return %2 : f64
}
// -----
// MUST NOT FIRE: maximum-with-number
tt.func @instance(%0: tensor<1xbf16>) -> tensor<1xbf16> {
  %1 = arith.constant dense<0.000000e+00> : tensor<1xbf16>
  %2 = arith.maxnumf %0, %1 : tensor<1xbf16>
  tt.return %2 : tensor<1xbf16>
}
// -----
// MUST NOT FIRE: minimum-with-number
tt.func @instance(%0: tensor<1xbf16>) -> tensor<1xbf16> {
  %1 = arith.constant dense<0.000000e+00> : tensor<1xbf16>
  %2 = arith.minnumf %0, %1 : tensor<1xbf16>
  tt.return %2 : tensor<1xbf16>
}
// -----
// MUST NOT FIRE: selected-maximum-without-tie
tt.func @instance(%0: f64, %1: f64) -> f64 {
  %2 = arith.cmpf ogt, %0, %1 : f64
  %3 = arith.cmpf une, %0, %0 : f64
  %4 = arith.ori %2, %3 : i1
  %5 = arith.select %4, %0, %1 : f64
  tt.return %5 : f64
}
// -----
// MUST NOT FIRE: selected-minimum-without-tie
tt.func @instance(%0: f64, %1: f64) -> f64 {
  %2 = arith.cmpf olt, %0, %1 : f64
  %3 = arith.cmpf une, %0, %0 : f64
  %4 = arith.ori %2, %3 : i1
  %5 = arith.select %4, %0, %1 : f64
  tt.return %5 : f64
}
// -----
// MUST NOT FIRE: number-equals-itself
tt.func @instance(%0: f64) -> i1 {
  %1 = arith.cmpf une, %0, %0 : f64
  tt.return %1 : i1
}
// -----
// MUST NOT FIRE: reduce-as-tree
tt.func @instance(%x: tensor<6xi32>) -> i32 {
  %0 = "tt.reduce"(%x) <{axis = 0 : i32}> ({
  ^bb0(%a: i32, %b: i32):
    %product = arith.muli %a, %b : i32
    %sum = arith.addi %a, %b : i32
    %both = arith.addi %sum, %product : i32
    tt.reduce.return %both : i32
  }) : (tensor<6xi32>) -> i32
  tt.return %0 : i32
}
// -----
// MUST NOT FIRE: factor-out-of-total
tt.func @instance(%0: tensor<2xf64>, %1: tensor<2xf64>) -> f64 {
  %2 = arith.mulf %0, %1 : tensor<2xf64>
  %3 = "tt.reduce"(%2) <{axis = 0 : i32}> ({
  ^bb0(%4: f64, %5: f64):
    %6 = arith.addf %4, %5 : f64
    tt.reduce.return %6 : f64
  }) : (tensor<2xf64>) -> f64
  tt.return %3 : f64
}
// -----
// MUST NOT FIRE: factor-out-of-total/divisor
tt.func @instance(%0: tensor<2xf64>, %1: tensor<2xf64>) -> f64 {
  %2 = arith.divf %0, %1 : tensor<2xf64>
  %3 = "tt.reduce"(%2) <{axis = 0 : i32}> ({
  ^bb0(%4: f64, %5: f64):
    %6 = arith.addf %4, %5 : f64
    tt.reduce.return %6 : f64
  }) : (tensor<2xf64>) -> f64
  tt.return %3 : f64
}
// -----
// MUST NOT FIRE: total-of-sum
tt.func @instance(%0: tensor<2xf64>, %1: tensor<4xf64>) -> f64 {
  %2 = "tt.reduce"(%0) <{axis = 0 : i32}> ({
  ^bb0(%3: f64, %4: f64):
    %5 = arith.addf %3, %4 : f64
    tt.reduce.return %5 : f64
  }) : (tensor<2xf64>) -> f64
  %6 = "tt.reduce"(%1) <{axis = 0 : i32}> ({
  ^bb0(%7: f64, %8: f64):
    %9 = arith.addf %7, %8 : f64
    tt.reduce.return %9 : f64
  }) : (tensor<4xf64>) -> f64
  %10 = arith.addf %2, %6 : f64
  tt.return %10 : f64
}
// -----
// MUST NOT FIRE: gather-scalars
tt.func @instance(%0: tensor<32xbf16>, %1: tensor<32xbf16>, %2: bf16) -> tensor<32xbf16> {
  %3 = arith.mulf %0, %1 : tensor<32xbf16>
  %4 = tt.splat %2 : bf16 -> tensor<32xbf16>
  %5 = arith.mulf %3, %4 : tensor<32xbf16>
  tt.return %5 : tensor<32xbf16>
}
// -----
// MUST NOT FIRE: gather-scalars/sum
tt.func @instance(%0: tensor<32xf64>, %1: tensor<32xf64>, %2: f64) -> tensor<32xf64> {
  %3 = arith.addf %0, %1 : tensor<32xf64>
  %4 = tt.splat %2 : f64 -> tensor<32xf64>
  %5 = arith.addf %3, %4 : tensor<32xf64>
  tt.return %5 : tensor<32xf64>
}
// -----
// MUST NOT FIRE: gather-broadcasts
tt.func @instance(%0: tensor<4x2xf64>, %1: tensor<4x2xf64>, %2: tensor<1x1xf64>) -> tensor<4x2xf64> {
  %3 = tt.broadcast %1 : tensor<4x2xf64> -> tensor<4x2xf64>
  %4 = arith.mulf %0, %3 : tensor<4x2xf64>
  %5 = tt.broadcast %2 : tensor<1x1xf64> -> tensor<4x2xf64>
  %6 = arith.mulf %4, %5 : tensor<4x2xf64>
  tt.return %6 : tensor<4x2xf64>
}
// -----
// MUST NOT FIRE: gather-broadcasts/sum
tt.func @instance(%0: tensor<2x8xf64>, %1: tensor<1x1xf64>, %2: tensor<2x1xf64>) -> tensor<2x8xf64> {
  %3 = tt.broadcast %1 : tensor<1x1xf64> -> tensor<2x8xf64>
  %4 = arith.addf %0, %3 : tensor<2x8xf64>
  %5 = tt.broadcast %2 : tensor<2x1xf64> -> tensor<2x8xf64>
  %6 = arith.addf %4, %5 : tensor<2x8xf64>
  tt.return %6 : tensor<2x8xf64>
}
// -----
// MUST NOT FIRE: tile-overwritten
tt.func @instance(%0: tensor<8xi1>, %1: tensor<2xi1>, %2: tensor<4xi1>) -> tensor<8xi1> {
  %3 = arith.constant 1 : i32
  %4 = tle.insert_tile %0[%3] = %1 {tile_shape = array<i64: 2>} : tensor<8xi1>, i32, tensor<2xi1> -> tensor<8xi1>
  %5 = tle.insert_tile %4[%3] = %2 {tile_shape = array<i64: 4>} : tensor<8xi1>, i32, tensor<4xi1> -> tensor<8xi1>
  tt.return %5 : tensor<8xi1>
}
// -----
// MUST NOT FIRE: tile-overwritten-later
tt.func @instance(%0: tensor<8xi1>, %1: tensor<2xi1>, %2: tensor<2xi1>, %3: tensor<4xi1>) -> tensor<8xi1> {
  %4 = arith.constant 1 : i32
  %5 = arith.constant 1 : i32
  %6 = tle.insert_tile %0[%4] = %1 {tile_shape = array<i64: 2>} : tensor<8xi1>, i32, tensor<2xi1> -> tensor<8xi1>
  %7 = tle.insert_tile %6[%5] = %2 {tile_shape = array<i64: 2>} : tensor<8xi1>, i32, tensor<2xi1> -> tensor<8xi1>
  %8 = tle.insert_tile %7[%4] = %3 {tile_shape = array<i64: 4>} : tensor<8xi1>, i32, tensor<4xi1> -> tensor<8xi1>
  tt.return %8 : tensor<8xi1>
}
// -----
// MUST NOT FIRE: tile-is-whole
tt.func @instance(%0: tensor<8xi1>, %1: tensor<4xi1>) -> tensor<8xi1> {
  %2 = arith.constant 1 : i32
  %3 = tle.insert_tile %0[%2] = %1 {tile_shape = array<i64: 4>} : tensor<8xi1>, i32, tensor<4xi1> -> tensor<8xi1>
  tt.return %3 : tensor<8xi1>
}
// -----
// MUST NOT FIRE: slice-overwritten
tt.func @instance(%0: tensor<1xi8>, %1: tensor<2xi8>, %2: tensor<2xi8>) -> tensor<2xi8> {
  %3 = arith.constant 0 : index
  %4 = tensor.insert_slice %1 into %2[%3] [2] [1] : tensor<2xi8> into tensor<2xi8>
  %5 = tensor.insert_slice %0 into %4[%3] [1] [1] : tensor<1xi8> into tensor<2xi8>
  tt.return %5 : tensor<2xi8>
}
// -----
// MUST NOT FIRE: slice-is-whole
tt.func @instance(%0: tensor<4xi1>, %1: tensor<8xi1>) -> tensor<8xi1> {
  %2 = arith.constant 1 : index
  %3 = tensor.insert_slice %0 into %1[%2] [4] [1] : tensor<4xi1> into tensor<8xi1>
  tt.return %3 : tensor<8xi1>
}
// -----
// MUST NOT FIRE: regroup-to-same
tt.func @instance(%0: tensor<1xf16>) -> tensor<1xi16> {
  %1 = dsa.bitcast %0 : tensor<1xf16> -> tensor<1xi16>
  tt.return %1 : tensor<1xi16>
}
// -----
// MUST NOT FIRE: slice-of-regrouped
tt.func @instance(%0: tensor<4xbf16>) -> tensor<1xi32> {
  %1 = dsa.bitcast %0 : tensor<4xbf16> -> tensor<2xi32>
  %2 = arith.constant 0 : index
  %3 = tensor.extract_slice %1[%2] [1] [1] : tensor<2xi32> to tensor<1xi32>
  tt.return %3 : tensor<1xi32>
}
// -----
// MUST NOT FIRE: run-of-regrouped
tt.func @instance(%0: tensor<16xf64>) -> tensor<32xi8> {
  %1 = dsa.bitcast %0 : tensor<16xf64> -> tensor<128xi8>
  %2 = arith.constant 27 : index
  %3 = tensor.extract_slice %1[%2] [32] [1] : tensor<128xi8> to tensor<32xi8>
  tt.return %3 : tensor<32xi8>
}
// -----
// MUST NOT FIRE: forward-staging/pointers
tt.func @instance(%data: !tt.ptr<i1>, %0: i1, %1: i1, %2: i1) -> i1 {
  tt.store %data, %0, %1 : !tt.ptr<i1>
  %3 = tt.load %data, %1, %2 : !tt.ptr<i1>
  tt.return %3 : i1
}
// -----
// MUST NOT FIRE: loop-once
tt.func @instance(%0: tensor<8xi32>, %1: !tt.ptr<i32>) {
  %2 = arith.constant 1 : i32
  %3 = arith.constant 1 : i32
  %4 = arith.constant 8 : i32
  %5 = scf.for %6 = %3 to %2 step %4 iter_args(%7 = %0) -> (tensor<8xi32>) : i32 {
    %8 = tt.splat %6 : i32 -> tensor<8xi32>
    %9 = tt.splat %2 : i32 -> tensor<8xi32>
    %10 = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
    %11 = arith.addi %8, %10 : tensor<8xi32>
    %12 = arith.cmpi slt, %11, %9 : tensor<8xi32>
    %13 = arith.constant dense<63> : tensor<8xi32>
    %14 = arith.andi %11, %13 : tensor<8xi32>
    %15 = tt.splat %1 : !tt.ptr<i32> -> tensor<8x!tt.ptr<i32>>
    %16 = tt.addptr %15, %14 : tensor<8x!tt.ptr<i32>>, tensor<8xi32>
    %17 = arith.constant dense<0> : tensor<8xi32>
    %18 = tt.load %16, %12, %17 : tensor<8x!tt.ptr<i32>>
    %19 = arith.constant dense<3> : tensor<8xi32>
    %20 = arith.muli %7, %19 : tensor<8xi32>
    %21 = arith.addi %20, %18 : tensor<8xi32>
    scf.yield %21 : tensor<8xi32>
  }
  tt.return
}
// -----
// MUST NOT FIRE: loop-once/small-bound
tt.func @instance(%any: i32, %0: tensor<8xi32>, %1: !tt.ptr<i32>) {
  %2 = arith.constant 15 : i32
  %3 = arith.andi %any, %2 : i32
  %4 = arith.constant 0 : i32
  %5 = arith.constant 1 : i32
  %6 = scf.for %7 = %4 to %3 step %5 iter_args(%8 = %0) -> (tensor<8xi32>) : i32 {
    %9 = tt.splat %7 : i32 -> tensor<8xi32>
    %10 = tt.splat %3 : i32 -> tensor<8xi32>
    %11 = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
    %12 = arith.addi %9, %11 : tensor<8xi32>
    %13 = arith.cmpi slt, %12, %10 : tensor<8xi32>
    %14 = arith.constant dense<63> : tensor<8xi32>
    %15 = arith.andi %12, %14 : tensor<8xi32>
    %16 = tt.splat %1 : !tt.ptr<i32> -> tensor<8x!tt.ptr<i32>>
    %17 = tt.addptr %16, %15 : tensor<8x!tt.ptr<i32>>, tensor<8xi32>
    %18 = arith.constant dense<0> : tensor<8xi32>
    %19 = tt.load %17, %13, %18 : tensor<8x!tt.ptr<i32>>
    %20 = arith.constant dense<3> : tensor<8xi32>
    %21 = arith.muli %8, %20 : tensor<8xi32>
    %22 = arith.addi %21, %19 : tensor<8xi32>
    scf.yield %22 : tensor<8xi32>
  }
  tt.return
}
// -----
// MUST NOT FIRE: carry-scalar-offset
tt.func @instance(%any: i32, %data: !tt.ptr<i64>, %0: tensor<16x2xi64>, %1: tensor<16x2xi8>) -> tensor<16x2x!tt.ptr<i64>> {
  %2 = arith.constant 2047 : i32
  %3 = arith.andi %any, %2 : i32
  %4 = arith.constant 0 : i32
  %5 = arith.constant 128 : i32
  %6 = tt.splat %data : !tt.ptr<i64> -> tensor<16x2x!tt.ptr<i64>>
  %7 = arith.constant dense<3> : tensor<16x2xi64>
  %8 = arith.andi %0, %7 : tensor<16x2xi64>
  %9 = tt.addptr %6, %8 : tensor<16x2x!tt.ptr<i64>>, tensor<16x2xi64>
  %10 = scf.for %11 = %4 to %3 step %5 iter_args(%12 = %9) -> (tensor<16x2x!tt.ptr<i64>>) : i32 {
    %13 = tt.addptr %12, %1 : tensor<16x2x!tt.ptr<i64>>, tensor<16x2xi8>
    scf.yield %13 : tensor<16x2x!tt.ptr<i64>>
  }
  tt.return %10 : tensor<16x2x!tt.ptr<i64>>
}
// -----
// MUST NOT FIRE: carry-scalar-offset/twice
tt.func @instance(%any: i32, %aligned: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %0: tensor<4xi32>, %1: tensor<4xi32>, %2: i64) -> tensor<4x!tt.ptr<f32>> {
  %3 = arith.constant 127 : i32
  %4 = arith.andi %any, %3 : i32
  %5 = arith.constant 0 : i32
  %6 = arith.constant 8 : i32
  %7 = tt.splat %aligned : !tt.ptr<f32> -> tensor<4x!tt.ptr<f32>>
  %8 = arith.constant dense<15> : tensor<4xi32>
  %9 = arith.andi %0, %8 : tensor<4xi32>
  %10 = tt.addptr %7, %9 : tensor<4x!tt.ptr<f32>>, tensor<4xi32>
  %11 = tt.splat %2 : i64 -> tensor<4xi64>
  %12 = scf.for %13 = %5 to %4 step %6 iter_args(%14 = %10) -> (tensor<4x!tt.ptr<f32>>) : i32 {
    %15 = tt.addptr %14, %1 : tensor<4x!tt.ptr<f32>>, tensor<4xi32>
    %16 = arith.constant 3 : i32
    %17 = arith.andi %13, %16 : i32
    %18 = tt.splat %17 : i32 -> tensor<4xi32>
    %19 = arith.extsi %18 : tensor<4xi32> to tensor<4xi64>
    %20 = arith.addi %11, %19 : tensor<4xi64>
    %21 = tt.addptr %15, %20 : tensor<4x!tt.ptr<f32>>, tensor<4xi64>
    scf.yield %21 : tensor<4x!tt.ptr<f32>>
  }
  tt.return %12 : tensor<4x!tt.ptr<f32>>
}
// -----
// MUST NOT FIRE: carry-scalar-offset/integers
tt.func @instance(%0: tensor<16x64xi32>, %1: tensor<16x64xi32>) -> tensor<16x64xi32> {
  %2 = arith.constant 1 : i32
  %3 = arith.constant 0 : i32
  %4 = arith.constant 1 : i32
  %5 = scf.for %6 = %3 to %2 step %4 iter_args(%7 = %0) -> (tensor<16x64xi32>) : i32 {
    %8 = arith.addi %7, %1 : tensor<16x64xi32>
    scf.yield %8 : tensor<16x64xi32>
  }
  tt.return %5 : tensor<16x64xi32>
}
// -----
// MUST NOT FIRE: scale-after-loop
tt.func @loop(%in: !tt.ptr<f32>, %n: i32) -> f32 {
  %c0 = arith.constant 0 : i32
  %c8 = arith.constant 8 : i32
  %zero = arith.constant 0.0 : f32
  %total = scf.for %i = %c0 to %n step %c8 iter_args(%sum = %zero) -> (f32) : i32 {
    %from = tt.addptr %in, %i : !tt.ptr<f32>, i32
    %x = tt.load %from : !tt.ptr<f32>
    %square = arith.mulf %x, %x : f32
    %next = arith.addf %sum, %square : f32
    scf.yield %next : f32
  }
  tt.return %total : f32
}
// -----
// MUST NOT FIRE: fuse-loops
tt.func @instance(%0: tensor<8xi32>, %1: !tt.ptr<i32>, %2: tensor<8xi32>, %3: !tt.ptr<i32>) -> (tensor<8xi32>, tensor<8xi32>) {
  %4 = arith.constant 1 : i32
  %5 = arith.constant 0 : i32
  %6 = arith.constant 128 : i32
  %7 = scf.for %8 = %5 to %4 step %6 iter_args(%9 = %0) -> (tensor<8xi32>) : i32 {
    %10 = tt.splat %8 : i32 -> tensor<8xi32>
    %11 = tt.splat %4 : i32 -> tensor<8xi32>
    %12 = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
    %13 = arith.addi %10, %12 : tensor<8xi32>
    %14 = arith.cmpi slt, %13, %11 : tensor<8xi32>
    %15 = arith.constant dense<63> : tensor<8xi32>
    %16 = arith.andi %13, %15 : tensor<8xi32>
    %17 = tt.splat %1 : !tt.ptr<i32> -> tensor<8x!tt.ptr<i32>>
    %18 = tt.addptr %17, %16 : tensor<8x!tt.ptr<i32>>, tensor<8xi32>
    %19 = arith.constant dense<0> : tensor<8xi32>
    %20 = tt.load %18, %14, %19 : tensor<8x!tt.ptr<i32>>
    %21 = arith.constant dense<3> : tensor<8xi32>
    %22 = arith.muli %9, %21 : tensor<8xi32>
    %23 = arith.addi %22, %20 : tensor<8xi32>
    scf.yield %23 : tensor<8xi32>
  }
  %24 = arith.constant 72 : i32
  %25 = arith.constant -4 : i32
  %26 = arith.constant 8 : i32
  %27 = scf.for %28 = %5 to %4 step %6 iter_args(%29 = %2) -> (tensor<8xi32>) : i32 {
    %30 = tt.splat %28 : i32 -> tensor<8xi32>
    %31 = tt.splat %4 : i32 -> tensor<8xi32>
    %32 = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
    %33 = arith.addi %30, %32 : tensor<8xi32>
    %34 = arith.cmpi slt, %33, %31 : tensor<8xi32>
    %35 = arith.constant dense<63> : tensor<8xi32>
    %36 = arith.andi %33, %35 : tensor<8xi32>
    %37 = tt.splat %3 : !tt.ptr<i32> -> tensor<8x!tt.ptr<i32>>
    %38 = tt.addptr %37, %36 : tensor<8x!tt.ptr<i32>>, tensor<8xi32>
    %39 = arith.constant dense<0> : tensor<8xi32>
    %40 = tt.load %38, %34, %39 : tensor<8x!tt.ptr<i32>>
    %41 = arith.constant dense<3> : tensor<8xi32>
    %42 = arith.muli %29, %41 : tensor<8xi32>
    %43 = arith.addi %42, %40 : tensor<8xi32>
    tt.store %38, %43, %34 : tensor<8x!tt.ptr<i32>>
    scf.yield %43 : tensor<8xi32>
  }
  tt.return %7, %27 : tensor<8xi32>, tensor<8xi32>
}
// -----
// MUST NOT FIRE: peel-last-trip
tt.func @loop(%in: !tt.ptr<f32>, %n: i32, %step: i32) -> f32 {
  %c0 = arith.constant 0 : i32
  %c8 = arith.constant 8 : i32
  %zero = arith.constant 0.0 : f32
  %total = scf.for %i = %c0 to %n step %step iter_args(%sum = %zero) -> (f32) : i32 {
    %from = tt.addptr %in, %i : !tt.ptr<f32>, i32
    %x = tt.load %from : !tt.ptr<f32>
    %square = arith.mulf %x, %x : f32
    %next = arith.addf %sum, %square : f32
    scf.yield %next : f32
  }
  tt.return %total : f32
}
// -----
// MUST NOT FIRE: unroll-loop
tt.func @loop(%in: !tt.ptr<f32>, %n: i32, %step: i32) -> f32 {
  %c0 = arith.constant 0 : i32
  %c8 = arith.constant 8 : i32
  %zero = arith.constant 0.0 : f32
  %total = scf.for %i = %c0 to %n step %step iter_args(%sum = %zero) -> (f32) : i32 {
    %from = tt.addptr %in, %i : !tt.ptr<f32>, i32
    %x = tt.load %from : !tt.ptr<f32>
    %square = arith.mulf %x, %x : f32
    %next = arith.addf %sum, %square : f32
    scf.yield %next : f32
  }
  tt.return %total : f32
}
// -----
// MUST NOT FIRE: select-as-branch
tt.func @instance(%0: i32, %1: i32, %2: tensor<1xf32>, %3: tensor<1xf32>) -> tensor<1xf32> {
  %4 = ub.poison : i32
  %5 = arith.cmpi sgt, %4, %1 : i32
  %6 = tt.splat %5 : i1 -> tensor<1xi1>
  %7 = arith.select %6, %2, %3 : tensor<1xi1>, tensor<1xf32>
  tt.return %7 : tensor<1xf32>
}
// -----
// MUST NOT FIRE: load-stored
tt.func @instance(%data: !tt.ptr<i1>, %0: i1, %1: i1, %2: i1) -> i1 {
  %3 = ub.poison : i1
  tt.store %data, %3, %1 : !tt.ptr<i1>
  %4 = tt.load %data, %1, %2 : !tt.ptr<i1>
  tt.return %4 : i1
}
// -----
// MUST NOT FIRE: load-stored/unmasked
tt.func @instance(%data: !tt.ptr<i1>, %0: i1, %1: i1, %2: i1) -> i1 {
  %3 = ub.poison : i1
  tt.store %data, %3 : !tt.ptr<i1>
  %4 = tt.load %data, %1, %2 : !tt.ptr<i1>
  tt.return %4 : i1
}
// -----
// MUST NOT FIRE: narrow-index-math
tt.func @instance(%0: i64) -> i64 {
  %1 = arith.constant 1 : i64
  %2 = arith.floordivsi %0, %1 : i64
  tt.return %2 : i64
}
// -----
// MUST NOT FIRE: narrow-index-math/remainder
tt.func @instance(%0: i64) -> i64 {
  %1 = arith.constant 1 : i64
  %2 = arith.remsi %0, %1 : i64
  tt.return %2 : i64
}
// -----
// MUST NOT FIRE: narrow-index-math/unsigned
tt.func @instance(%0: i32) -> i32 {
  %1 = arith.constant 1 : i32
  %2 = arith.divsi %0, %1 : i32
  tt.return %2 : i32
}
// -----
// MUST NOT FIRE: narrow-index-math/unsigned-remainder
tt.func @instance(%0: i32) -> i32 {
  %1 = arith.constant 1 : i32
  %2 = arith.remsi %0, %1 : i32
  tt.return %2 : i32
}
// -----
// MUST NOT FIRE: narrow-index-math/signed
tt.func @instance(%0: i64) -> i64 {
  %1 = arith.constant 1 : i64
  %2 = arith.divsi %0, %1 : i64
  tt.return %2 : i64
}
// -----
// MUST NOT FIRE: narrow-index-math/compare
tt.func @instance(%0: i64) -> i1 {
  %1 = arith.constant 1 : i64
  %2 = arith.cmpi sle, %0, %1 : i64
  tt.return %2 : i1
}
// -----
// MUST NOT FIRE: narrow-index-math/extreme
tt.func @instance(%0: i64) -> i64 {
  %1 = arith.constant 1 : i64
  %2 = arith.minsi %0, %1 : i64
  tt.return %2 : i64
}
// -----
// MUST NOT FIRE: narrow-index-math/shift
tt.func @instance(%0: i64, %1: i64) -> i64 {
  %2 = arith.constant 1 : i64
  %3 = arith.andi %0, %2 : i64
  %4 = arith.shrsi %3, %1 : i64
  tt.return %4 : i64
}
// -----
// MUST NOT FIRE: narrow-index-math/to-float
tt.func @instance(%0: i64) -> f64 {
  %1 = arith.sitofp %0 : i64 to f64
  tt.return %1 : f64
}
// -----
// MUST NOT FIRE: narrow-index-math/from-float
tt.func @instance(%0: tensor<2xf16>) -> tensor<2xi64> {
  %1 = arith.fptosi %0 : tensor<2xf16> to tensor<2xi64>
  tt.return %1 : tensor<2xi64>
}
// -----
// MUST NOT FIRE: narrow-index-math/offset
tt.func @instance(%data: !tt.ptr<i64>, %0: tensor<1xi32>, %1: tensor<1xi64>) -> tensor<1x!tt.ptr<i64>> {
  %2 = tt.splat %data : !tt.ptr<i64> -> tensor<1x!tt.ptr<i64>>
  %3 = arith.constant dense<1> : tensor<1xi32>
  %4 = arith.andi %0, %3 : tensor<1xi32>
  %5 = tt.addptr %2, %4 : tensor<1x!tt.ptr<i64>>, tensor<1xi32>
  %6 = tt.addptr %5, %1 : tensor<1x!tt.ptr<i64>>, tensor<1xi64>
  tt.return %6 : tensor<1x!tt.ptr<i64>>
}
// -----
// MUST NOT FIRE: narrow-index-math/factors
tt.func @instance(%0: i64) -> i64 {
  %1 = arith.constant 1 : i64
  %2 = arith.muli %0, %1 : i64
  tt.return %2 : i64
}
// -----
// MUST NOT FIRE: narrow-index-math/shifted
tt.func @instance(%0: i64, %1: i64) -> i32 {
  %2 = arith.shli %0, %1 : i64
  %3 = arith.trunci %2 : i64 to i32
  tt.return %3 : i32
}
// -----
// MUST NOT FIRE: narrow-index-math/extended
tt.func @instance(%0: i32) -> i32 {
  %1 = arith.extui %0 : i32 to i64
  %2 = arith.trunci %1 : i64 to i32
  tt.return %2 : i32
}
// -----
// MUST NOT FIRE: positive-size
tt.func @instance(%0: i1) -> i1 {
  %1 = arith.constant true
  %2 = arith.maxsi %0, %1 : i1
  tt.return %2 : i1
}
// -----
// MUST NOT FIRE: positive-size/no-sign
tt.func @instance(%0: i1, %1: f32, %2: f32) -> f32 {
  %3 = arith.constant false
  %4 = arith.cmpi slt, %0, %3 : i1
  %5 = arith.select %4, %1, %2 : f32
  tt.return %5 : f32
}
// -----
// MUST NOT FIRE: index-never-wraps
tt.func @instance(%0: i32, %1: i32) -> i64 {
  %2 = arith.addi %0, %1 : i32
  %3 = arith.extsi %2 : i32 to i64
  tt.return %3 : i64
}
// -----
// MUST NOT FIRE: index-never-wraps/scaled
tt.func @instance(%0: i32, %1: i32) -> i64 {
  %2 = arith.muli %0, %1 : i32
  %3 = arith.extsi %2 : i32 to i64
  tt.return %3 : i64
}
// -----
// MUST NOT FIRE: rejoin-index
tt.func @instance(%data: !tt.ptr<i8>, %0: i32) -> !tt.ptr<i8> {
  %1 = tt.addptr %data, %0 : !tt.ptr<i8>, i32
  tt.return %1 : !tt.ptr<i8>
}
// -----
// MUST NOT FIRE: whole-tile
tt.func @instance(%0: tensor<8xi1>, %1: tensor<8xi1>) -> tensor<8xi1> {
  %2 = arith.cmpi slt, %0, %1 : tensor<8xi1>
  tt.return %2 : tensor<8xi1>
}
// -----
// MUST NOT FIRE: whole-tile/one-row
tt.func @instance(%0: i32) -> i1 {
  %1 = tt.get_program_id z : i32
  %2 = arith.cmpi slt, %1, %0 : i32
  tt.return %2 : i1
}
// -----
// MUST NOT FIRE: tile-in-one-row
tt.func @instance(%0: tensor<4xi32>, %1: i32) -> tensor<4xi32> {
  %2 = arith.constant dense<3> : tensor<4xi32>
  %3 = arith.andi %0, %2 : tensor<4xi32>
  %4 = arith.constant 3 : i32
  %5 = arith.andi %1, %4 : i32
  %6 = tt.splat %5 : i32 -> tensor<4xi32>
  %7 = arith.divui %3, %6 : tensor<4xi32>
  tt.return %7 : tensor<4xi32>
}
// -----
// MUST NOT FIRE: tile-in-one-row/remainder
tt.func @instance(%stride: i32) -> tensor<2x1xi32> {
  %0 = tt.make_range {end = 2 : i32, start = 0 : i32} : tensor<2xi32>
  %1 = tt.expand_dims %0 {axis = 1 : i32} : tensor<2xi32> -> tensor<2x1xi32>
  %2 = arith.constant dense<0> : tensor<2x1xi32>
  %3 = arith.muli %1, %2 : tensor<2x1xi32>
  %4 = tt.make_range {end = 1 : i32, start = 0 : i32} : tensor<1xi32>
  %5 = tt.expand_dims %4 {axis = 0 : i32} : tensor<1xi32> -> tensor<1x1xi32>
  %6 = arith.constant dense<-1> : tensor<1x1xi32>
  %7 = arith.muli %5, %6 : tensor<1x1xi32>
  %8 = tt.broadcast %7 : tensor<1x1xi32> -> tensor<2x1xi32>
  %9 = arith.addi %3, %8 : tensor<2x1xi32>
  %10 = tt.make_range {end = 2 : i32, start = 0 : i32} : tensor<2xi32>
  %11 = tt.expand_dims %10 {axis = 1 : i32} : tensor<2xi32> -> tensor<2x1xi32>
  %12 = tt.make_range {end = 1 : i32, start = 0 : i32} : tensor<1xi32>
  %13 = tt.expand_dims %12 {axis = 0 : i32} : tensor<1xi32> -> tensor<1x1xi32>
  %14 = tt.splat %stride : i32 -> tensor<1x1xi32>
  %15 = arith.addi %13, %14 : tensor<1x1xi32>
  %16 = tt.broadcast %15 : tensor<1x1xi32> -> tensor<2x1xi32>
  %17 = arith.addi %11, %16 : tensor<2x1xi32>
  %18 = arith.remui %9, %17 : tensor<2x1xi32>
  tt.return %18 : tensor<2x1xi32>
}
// -----
// MUST NOT FIRE: remainder-under-mask
tt.func @instance(%data: !tt.ptr<i16>, %0: tensor<8xi32>, %stride: i32, %1: tensor<8xi16>) -> tensor<8xi16> {
  %2 = tt.splat %data : !tt.ptr<i16> -> tensor<8x!tt.ptr<i16>>
  %3 = arith.constant dense<15> : tensor<8xi32>
  %4 = arith.andi %0, %3 : tensor<8xi32>
  %5 = tt.addptr %2, %4 : tensor<8x!tt.ptr<i16>>, tensor<8xi32>
  %6 = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %7 = arith.constant dense<9> : tensor<8xi32>
  %8 = arith.divsi %6, %7 : tensor<8xi32>
  %9 = arith.constant dense<9> : tensor<8xi32>
  %10 = arith.remsi %6, %9 : tensor<8xi32>
  %11 = arith.constant dense<18> : tensor<8xi32>
  %12 = arith.muli %8, %11 : tensor<8xi32>
  %13 = arith.addi %12, %10 : tensor<8xi32>
  %14 = tt.addptr %5, %13 : tensor<8x!tt.ptr<i16>>, tensor<8xi32>
  %15 = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %16 = arith.extsi %15 : tensor<8xi32> to tensor<8xi64>
  %17 = arith.extsi %stride : i32 to i64
  %18 = tt.splat %17 : i64 -> tensor<8xi64>
  %19 = arith.cmpi slt, %16, %18 : tensor<8xi64>
  %20 = tt.load %14, %19, %1 : tensor<8x!tt.ptr<i16>>
  tt.return %20 : tensor<8xi16>
}
// -----
// MUST NOT FIRE: unit-stride
tt.func @instance(%data: !tt.ptr<i64>, %0: tensor<8xi1>, %1: tensor<8xi64>) -> tensor<8xi64> {
  %2 = tt.splat %data : !tt.ptr<i64> -> tensor<8x!tt.ptr<i64>>
  %3 = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %4 = tt.addptr %2, %3 : tensor<8x!tt.ptr<i64>>, tensor<8xi32>
  %5 = tt.load %4, %0, %1 : tensor<8x!tt.ptr<i64>>
  tt.return %5 : tensor<8xi64>
}
// -----
// MUST NOT FIRE: unit-stride/store
tt.func @instance(%data: !tt.ptr<i64>, %0: tensor<8xi64>, %1: tensor<8xi1>) {
  %2 = tt.splat %data : !tt.ptr<i64> -> tensor<8x!tt.ptr<i64>>
  %3 = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %4 = tt.addptr %2, %3 : tensor<8x!tt.ptr<i64>>, tensor<8xi32>
  tt.store %4, %0, %1 : tensor<8x!tt.ptr<i64>>
  tt.return
}
// -----
// MUST NOT FIRE: aligned-sizes
tt.func @instance(%data: !tt.ptr<f16>, %stride: i32, %0: tensor<2xf16>) -> tensor<2xf16> {
  %1 = tt.splat %data : !tt.ptr<f16> -> tensor<2x!tt.ptr<f16>>
  %2 = tt.make_range {end = 2 : i32, start = 0 : i32} : tensor<2xi32>
  %3 = arith.extsi %2 : tensor<2xi32> to tensor<2xi64>
  %4 = arith.extsi %stride : i32 to i64
  %5 = tt.splat %4 : i64 -> tensor<2xi64>
  %6 = arith.cmpi slt, %3, %5 : tensor<2xi64>
  %7 = tt.load %1, %6, %0 : tensor<2x!tt.ptr<f16>>
  tt.return %7 : tensor<2xf16>
}
// -----
// MUST NOT FIRE: aligned-sizes/store
tt.func @instance(%aligned: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %0: tensor<32x1xf32>, %stride: i32) {
  %1 = tt.splat %aligned : !tt.ptr<f32> -> tensor<32x1x!tt.ptr<f32>>
  %2 = tt.make_range {end = 32 : i32, start = 0 : i32} : tensor<32xi32>
  %3 = tt.expand_dims %2 {axis = 1 : i32} : tensor<32xi32> -> tensor<32x1xi32>
  %4 = arith.extsi %3 : tensor<32x1xi32> to tensor<32x1xi64>
  %5 = arith.extsi %stride : i32 to i64
  %6 = tt.splat %5 : i64 -> tensor<32x1xi64>
  %7 = arith.cmpi slt, %4, %6 : tensor<32x1xi64>
  tt.store %1, %0, %7 : tensor<32x1x!tt.ptr<f32>>
  tt.return
}
