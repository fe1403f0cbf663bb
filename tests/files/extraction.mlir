// The hint keeps the remainder, so the rows are loaded by a loop over a single run. That loop's counter is the constant
// zero, which the loop below it must not be given in place of its own.
// RUN: --target tx81
// USES: load-by-runs
tt.func @single_run(%in: !tt.ptr<f32>, %out: !tt.ptr<f32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %period = arith.constant dense<100> : tensor<64xi32>
  %range = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
  %index = arith.remsi %range, %period {tt.contiguity = dense<64> : tensor<1xi32>} : tensor<64xi32>
  %in_base = tt.splat %in : !tt.ptr<f32> -> tensor<64x!tt.ptr<f32>>
  %in_at = tt.addptr %in_base, %index : tensor<64x!tt.ptr<f32>>, tensor<64xi32>
  %tile = tt.load %in_at : tensor<64x!tt.ptr<f32>>
  %power = scf.for %trip = %zero to %three step %one iter_args(%so_far = %tile) -> (tensor<64xf32>) : i32 {
    %next = arith.mulf %so_far, %so_far : tensor<64xf32>
    scf.yield %next : tensor<64xf32>
  }
  %out_base = tt.splat %out : !tt.ptr<f32> -> tensor<64x!tt.ptr<f32>>
  %out_at = tt.addptr %out_base, %range : tensor<64x!tt.ptr<f32>>, tensor<64xi32>
  tt.store %out_at, %power : tensor<64x!tt.ptr<f32>>
  tt.return
}

// -----

// A command computes over its first operand, so with the sum second it would be copied back on each trip.
// RUN: --target tx81
// USES: carried-first
// CHECK: arith.addf %sum, %square
func.func @sum_second(%start: tensor<256xf32>) -> tensor<256xf32> {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %four = arith.constant 4 : i32
  %total = scf.for %trip = %zero to %four step %one iter_args(%sum = %start) -> (tensor<256xf32>) : i32 {
    %square = math.absf %sum : tensor<256xf32>
    %next = arith.addf %square, %sum : tensor<256xf32>
    scf.yield %next : tensor<256xf32>
  }
  return %total : tensor<256xf32>
}

// -----

// The product would lie in the slice, where a reduce cannot take it. Computed over the other factor, it needs no copy.
// RUN: --target tx81
// USES: copy-into-own-buffer
// CHECK: arith.mulf %magnitude, %part
// CHECK-NOT: tensor.insert_slice
tt.func @product_in_a_view(%wide: tensor<64xf32>, %x: tensor<32xf32>, %out: !tt.ptr<f32>) {
  %part = tensor.extract_slice %wide[8] [32] [1] : tensor<64xf32> to tensor<32xf32>
  %magnitude = math.absf %x : tensor<32xf32>
  %product = arith.mulf %part, %magnitude : tensor<32xf32>
  %total = "tt.reduce"(%product) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %b : f32
    tt.reduce.return %sum : f32
  }) : (tensor<32xf32>) -> f32
  tt.store %out, %total : !tt.ptr<f32>
  tt.return
}

// -----

// The row numbers come out of a branch, so nothing says that they step evenly, and each row is stored by itself.
// RUN: --target tx81
// USES: store-by-rows
tt.func @rows_from_a_branch(%out: !tt.ptr<f32>, %tile: tensor<8x64xf32>, %is_sparse: i1) {
  %range = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %rows = scf.if %is_sparse -> (tensor<8xi32>) {
    %doubled = arith.addi %range, %range : tensor<8xi32>
    tt.print "sparse" {hex = false, isSigned = array<i32>}
    scf.yield %doubled : tensor<8xi32>
  } else {
    scf.yield %range : tensor<8xi32>
  }
  %width = arith.constant dense<64> : tensor<8x1xi32>
  %column = tt.expand_dims %rows {axis = 1 : i32} : tensor<8xi32> -> tensor<8x1xi32>
  %starts = arith.muli %column, %width : tensor<8x1xi32>
  %all_starts = tt.broadcast %starts : tensor<8x1xi32> -> tensor<8x64xi32>
  %lanes = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
  %row = tt.expand_dims %lanes {axis = 0 : i32} : tensor<64xi32> -> tensor<1x64xi32>
  %all_lanes = tt.broadcast %row : tensor<1x64xi32> -> tensor<8x64xi32>
  %offsets = arith.addi %all_starts, %all_lanes : tensor<8x64xi32>
  %base = tt.splat %out : !tt.ptr<f32> -> tensor<8x64x!tt.ptr<f32>>
  %at = tt.addptr %base, %offsets : tensor<8x64x!tt.ptr<f32>>, tensor<8x64xi32>
  tt.store %at, %tile : tensor<8x64x!tt.ptr<f32>>
  tt.return
}

// -----

// The load becomes the transpose of a load by rows, and that cancels with the transpose that follows it.
// RUN: --target tx81
// USES: load-transposed transpose-twice
// CHECK-NOT: tt.trans
tt.func @transposed_back(%in: !tt.ptr<f32>) -> tensor<16x32xf32> {
  %rows = tt.make_range {end = 32 : i32, start = 0 : i32} : tensor<32xi32>
  %column = tt.expand_dims %rows {axis = 1 : i32} : tensor<32xi32> -> tensor<32x1xi32>
  %all_rows = tt.broadcast %column : tensor<32x1xi32> -> tensor<32x16xi32>
  %columns = tt.make_range {end = 16 : i32, start = 0 : i32} : tensor<16xi32>
  %row = tt.expand_dims %columns {axis = 0 : i32} : tensor<16xi32> -> tensor<1x16xi32>
  %stride = arith.constant dense<40> : tensor<1x16xi32>
  %starts = arith.muli %row, %stride : tensor<1x16xi32>
  %all_starts = tt.broadcast %starts : tensor<1x16xi32> -> tensor<32x16xi32>
  %offsets = arith.addi %all_rows, %all_starts : tensor<32x16xi32>
  %base = tt.splat %in : !tt.ptr<f32> -> tensor<32x16x!tt.ptr<f32>>
  %at = tt.addptr %base, %offsets : tensor<32x16x!tt.ptr<f32>>, tensor<32x16xi32>
  %tile = tt.load %at : tensor<32x16x!tt.ptr<f32>>
  %turned = tt.trans %tile {order = array<i32: 1, 0>} : tensor<32x16xf32> -> tensor<16x32xf32>
  tt.return %turned : tensor<16x32xf32>
}

// -----

// The divisor is filled into a buffer anyway, but the compiler still takes the product's first factor as a scalar.
// RUN: --target tx81
// USES: scalar-second
// CHECK: arith.mulf %quotient, %scales
func.func @scalar_first(%x: tensor<1024xf32>, %scale: f32) -> tensor<1024xf32> {
  %scales = tt.splat %scale : f32 -> tensor<1024xf32>
  %quotient = arith.divf %x, %scales : tensor<1024xf32>
  %product = arith.mulf %scales, %quotient : tensor<1024xf32>
  return %product : tensor<1024xf32>
}
