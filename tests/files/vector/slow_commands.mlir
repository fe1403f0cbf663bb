// No command fills bytes, so a few are copied until they fill the tile.
// RUN: --target tx81 --disable repeat-as-float
// USES: fill-by-doubling
tt.func public @fill(%x: !tt.ptr<i8> {tt.divisibility = 16 : i32}, %byte: i8) {
  %0 = tt.make_range {end = 1024 : i32, start = 0 : i32} : tensor<1024xi32>
  %1 = tt.splat %x : !tt.ptr<i8> -> tensor<1024x!tt.ptr<i8>>
  %2 = tt.addptr %1, %0 : tensor<1024x!tt.ptr<i8>>, tensor<1024xi32>
  %3 = tt.splat %byte : i8 -> tensor<1024xi8>
  tt.store %2, %3 : tensor<1024x!tt.ptr<i8>>
  tt.return
}

// -----
// A 64-bit bound is clamped to 32 bits, so that the lanes need not be widened.
// RUN: --target tx81 --disable compare-small-as-floats
// USES: narrow-bound
tt.func public @bound(%x: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %y: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %n: i64) {
  %cst = arith.constant dense<2.000000e+00> : tensor<256xf32>
  %cst_0 = arith.constant dense<65535> : tensor<256xi32>
  %i = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %0 = tt.splat %y : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %1 = tt.addptr %0, %i : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %2 = tt.splat %x : !tt.ptr<i32> -> tensor<256x!tt.ptr<i32>>
  %3 = tt.addptr %2, %i : tensor<256x!tt.ptr<i32>>, tensor<256xi32>
  %4 = tt.load %3 : tensor<256x!tt.ptr<i32>>
  %5 = arith.andi %4, %cst_0 : tensor<256xi32>
  %6 = arith.extsi %5 : tensor<256xi32> to tensor<256xi64>
  %7 = tt.splat %n : i64 -> tensor<256xi64>
  %8 = arith.cmpi slt, %6, %7 : tensor<256xi64>
  %9 = tt.load %1 : tensor<256x!tt.ptr<f32>>
  %10 = arith.select %8, %9, %cst : tensor<256xi1>, tensor<256xf32>
  tt.store %1, %10 : tensor<256x!tt.ptr<f32>>
  tt.return
}

// -----
// A long column is reduced as a row.
// RUN: --target tx81
// USES: reduce-column-as-row
tt.func public @column(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %y: !tt.ptr<f32> {tt.divisibility = 16 : i32}) {
  %0 = tt.splat %y : !tt.ptr<f32> -> tensor<1x!tt.ptr<f32>>
  %1 = tt.make_range {end = 1024 : i32, start = 0 : i32} : tensor<1024xi32>
  %2 = tt.expand_dims %1 {axis = 1 : i32} : tensor<1024xi32> -> tensor<1024x1xi32>
  %3 = tt.splat %x : !tt.ptr<f32> -> tensor<1024x1x!tt.ptr<f32>>
  %4 = tt.addptr %3, %2 : tensor<1024x1x!tt.ptr<f32>>, tensor<1024x1xi32>
  %5 = tt.load %4 : tensor<1024x1x!tt.ptr<f32>>
  %6 = "tt.reduce"(%5) <{axis = 0 : i32}> ({
  ^bb0(%arg2: f32, %arg3: f32):
    %7 = arith.addf %arg2, %arg3 : f32
    tt.reduce.return %7 : f32
  }) : (tensor<1024x1xf32>) -> tensor<1xf32>
  tt.store %0, %6 : tensor<1x!tt.ptr<f32>>
  tt.return
}

// -----
// A minimum with zero is a compare and a select.
// RUN: --target tx81
// USES: minimum-with-zero
tt.func public @negative_part(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}) {
  %cst = arith.constant dense<0.000000e+00> : tensor<256xf32>
  %p = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %p_0 = tt.splat %x : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %p_1 = tt.addptr %p_0, %p : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %0 = tt.load %p_1 : tensor<256x!tt.ptr<f32>>
  %1 = arith.minnumf %0, %cst : tensor<256xf32>
  tt.store %p_1, %1 : tensor<256x!tt.ptr<f32>>
  tt.return
}

// -----
// A count is carried as a scalar, since no command adds 64-bit lanes.
// RUN: --target tx81
// USES: reduce-on-each-trip
tt.func public @count(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %y: !tt.ptr<i64> {tt.divisibility = 16 : i32}, %n: i32) {
  %c1_i32 = arith.constant 1 : i32
  %c0_i32 = arith.constant 0 : i32
  %cst = arith.constant dense<0.000000e+00> : tensor<256xf32>
  %c256_i32 = arith.constant 256 : i32
  %c3_i32 = arith.constant 3 : i32
  %seen = arith.constant dense<0> : tensor<256xi64>
  %0 = arith.andi %n, %c3_i32 : i32
  %seen_0 = scf.for %k = %c0_i32 to %0 step %c1_i32 iter_args(%seen_1 = %seen) -> (tensor<256xi64>)  : i32 {
    %seen_2 = arith.muli %k, %c256_i32 : i32
    %seen_3 = tt.addptr %x, %seen_2 : !tt.ptr<f32>, i32
    %seen_4 = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
    %seen_5 = tt.splat %seen_3 : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
    %seen_6 = tt.addptr %seen_5, %seen_4 : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
    %seen_7 = tt.load %seen_6 : tensor<256x!tt.ptr<f32>>
    %seen_8 = arith.cmpf ogt, %seen_7, %cst : tensor<256xf32>
    %seen_9 = arith.extui %seen_8 : tensor<256xi1> to tensor<256xi64>
    %seen_10 = arith.addi %seen_1, %seen_9 : tensor<256xi64>
    scf.yield %seen_10 : tensor<256xi64>
  }
  %1 = "tt.reduce"(%seen_0) <{axis = 0 : i32}> ({
  ^bb0(%arg3: i64, %arg4: i64):
    %2 = arith.addi %arg3, %arg4 : i64
    tt.reduce.return %2 : i64
  }) : (tensor<256xi64>) -> i64
  tt.store %y, %1 : !tt.ptr<i64>
  tt.return
}

// -----
// Where each lane is needed, a loop adds them.
// RUN: --target tx81
// USES: carry-by-element
tt.func public @sums(%x: !tt.ptr<i64> {tt.divisibility = 16 : i32}, %y: !tt.ptr<i64> {tt.divisibility = 16 : i32}, %n: i32) {
  %total = arith.constant dense<0> : tensor<16xi64>
  %c1_i32 = arith.constant 1 : i32
  %c0_i32 = arith.constant 0 : i32
  %c16_i32 = arith.constant 16 : i32
  %c3_i32 = arith.constant 3 : i32
  %i = tt.make_range {end = 16 : i32, start = 0 : i32} : tensor<16xi32>
  %0 = arith.andi %n, %c3_i32 : i32
  %total_0 = scf.for %k = %c0_i32 to %0 step %c1_i32 iter_args(%total_1 = %total) -> (tensor<16xi64>)  : i32 {
    %total_2 = arith.muli %k, %c16_i32 : i32
    %total_3 = tt.addptr %x, %total_2 : !tt.ptr<i64>, i32
    %total_4 = tt.splat %total_3 : !tt.ptr<i64> -> tensor<16x!tt.ptr<i64>>
    %total_5 = tt.addptr %total_4, %i : tensor<16x!tt.ptr<i64>>, tensor<16xi32>
    %total_6 = tt.load %total_5 : tensor<16x!tt.ptr<i64>>
    %total_7 = arith.addi %total_1, %total_6 : tensor<16xi64>
    scf.yield %total_7 : tensor<16xi64>
  }
  %1 = tt.splat %y : !tt.ptr<i64> -> tensor<16x!tt.ptr<i64>>
  %2 = tt.addptr %1, %i : tensor<16x!tt.ptr<i64>>, tensor<16xi32>
  tt.store %2, %total_0 : tensor<16x!tt.ptr<i64>>
  tt.return
}
