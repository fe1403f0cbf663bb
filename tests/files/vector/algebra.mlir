// One product in place of two.
// RUN: --target tx81 --fast-math
// USES: factor-out-of-sum
tt.func public @factor(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %y: !tt.ptr<f32> {tt.divisibility = 16 : i32}) {
  %c256_i32 = arith.constant 256 : i32
  %i = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %s = tt.splat %x : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %s_0 = tt.addptr %s, %i : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %s_1 = tt.load %s_0 : tensor<256x!tt.ptr<f32>>
  %0 = tt.splat %y : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %1 = tt.addptr %0, %i : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %2 = tt.load %1 : tensor<256x!tt.ptr<f32>>
  %3 = arith.mulf %2, %s_1 : tensor<256xf32>
  %4 = tt.addptr %y, %c256_i32 : !tt.ptr<f32>, i32
  %5 = tt.splat %4 : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %6 = tt.addptr %5, %i : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %7 = tt.load %6 : tensor<256x!tt.ptr<f32>>
  %8 = arith.mulf %7, %s_1 : tensor<256xf32>
  %9 = arith.addf %3, %8 : tensor<256xf32>
  tt.store %1, %9 : tensor<256x!tt.ptr<f32>>
  tt.return
}

// -----
// A division by a root is a product with its reciprocal.
// RUN: --target tx81 --fast-math
// USES: divide-by-root
tt.func public @root(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %y: !tt.ptr<f32> {tt.divisibility = 16 : i32}) {
  %i = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %0 = tt.splat %y : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %1 = tt.addptr %0, %i : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %2 = tt.load %1 : tensor<256x!tt.ptr<f32>>
  %3 = tt.splat %x : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %4 = tt.addptr %3, %i : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %5 = tt.load %4 : tensor<256x!tt.ptr<f32>>
  %6 = math.sqrt %5 : tensor<256xf32>
  %7 = arith.divf %2, %6 : tensor<256xf32>
  tt.store %1, %7 : tensor<256x!tt.ptr<f32>>
  tt.return
}

// -----
// Two scalar factors are multiplied first.
// RUN: --target tx81 --fast-math
// USES: gather-scalars
tt.func public @scalars(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %a: f32, %b: f32) {
  %i = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %0 = tt.splat %x : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %1 = tt.addptr %0, %i : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %2 = tt.load %1 : tensor<256x!tt.ptr<f32>>
  %3 = tt.splat %a : f32 -> tensor<256xf32>
  %4 = arith.mulf %2, %3 : tensor<256xf32>
  %5 = tt.splat %b : f32 -> tensor<256xf32>
  %6 = arith.mulf %4, %5 : tensor<256xf32>
  tt.store %1, %6 : tensor<256x!tt.ptr<f32>>
  tt.return
}

// -----
// So are two factors that are the same for each row.
// RUN: --target tx81 --fast-math
// USES: gather-broadcasts
tt.func public @rows(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %w: !tt.ptr<f32> {tt.divisibility = 16 : i32}) {
  %p = arith.constant dense<64> : tensor<64x1xi32>
  %c64_i32 = arith.constant 64 : i32
  %j = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
  %j_0 = tt.expand_dims %j {axis = 0 : i32} : tensor<64xi32> -> tensor<1x64xi32>
  %p_1 = tt.expand_dims %j {axis = 1 : i32} : tensor<64xi32> -> tensor<64x1xi32>
  %p_2 = arith.muli %p_1, %p : tensor<64x1xi32>
  %p_3 = tt.splat %x : !tt.ptr<f32> -> tensor<64x1x!tt.ptr<f32>>
  %p_4 = tt.addptr %p_3, %p_2 : tensor<64x1x!tt.ptr<f32>>, tensor<64x1xi32>
  %p_5 = tt.broadcast %p_4 : tensor<64x1x!tt.ptr<f32>> -> tensor<64x64x!tt.ptr<f32>>
  %p_6 = tt.broadcast %j_0 : tensor<1x64xi32> -> tensor<64x64xi32>
  %p_7 = tt.addptr %p_5, %p_6 : tensor<64x64x!tt.ptr<f32>>, tensor<64x64xi32>
  %0 = tt.load %p_7 : tensor<64x64x!tt.ptr<f32>>
  %1 = tt.splat %w : !tt.ptr<f32> -> tensor<1x64x!tt.ptr<f32>>
  %2 = tt.addptr %1, %j_0 : tensor<1x64x!tt.ptr<f32>>, tensor<1x64xi32>
  %3 = tt.load %2 : tensor<1x64x!tt.ptr<f32>>
  %4 = tt.broadcast %3 : tensor<1x64xf32> -> tensor<64x64xf32>
  %5 = arith.mulf %0, %4 : tensor<64x64xf32>
  %6 = tt.addptr %w, %c64_i32 : !tt.ptr<f32>, i32
  %7 = tt.splat %6 : !tt.ptr<f32> -> tensor<1x64x!tt.ptr<f32>>
  %8 = tt.addptr %7, %j_0 : tensor<1x64x!tt.ptr<f32>>, tensor<1x64xi32>
  %9 = tt.load %8 : tensor<1x64x!tt.ptr<f32>>
  %10 = tt.broadcast %9 : tensor<1x64xf32> -> tensor<64x64xf32>
  %11 = arith.mulf %5, %10 : tensor<64x64xf32>
  tt.store %p_7, %11 : tensor<64x64x!tt.ptr<f32>>
  tt.return
}

// -----
// One reduce in place of two.
// RUN: --target tx81 --fast-math
// USES: total-of-sum
tt.func public @totals(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %y: !tt.ptr<f32> {tt.divisibility = 16 : i32}) {
  %c256_i32 = arith.constant 256 : i32
  %i = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %0 = tt.splat %x : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %1 = tt.addptr %0, %i : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %2 = tt.load %1 : tensor<256x!tt.ptr<f32>>
  %3 = tt.reshape %2 allow_reorder : tensor<256xf32> -> tensor<256xf32>
  %4 = "tt.reduce"(%3) <{axis = 0 : i32}> ({
  ^bb0(%arg2: f32, %arg3: f32):
    %12 = arith.addf %arg2, %arg3 : f32
    tt.reduce.return %12 : f32
  }) : (tensor<256xf32>) -> f32
  %5 = tt.addptr %x, %c256_i32 : !tt.ptr<f32>, i32
  %6 = tt.splat %5 : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %7 = tt.addptr %6, %i : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %8 = tt.load %7 : tensor<256x!tt.ptr<f32>>
  %9 = tt.reshape %8 allow_reorder : tensor<256xf32> -> tensor<256xf32>
  %10 = "tt.reduce"(%9) <{axis = 0 : i32}> ({
  ^bb0(%arg2: f32, %arg3: f32):
    %12 = arith.addf %arg2, %arg3 : f32
    tt.reduce.return %12 : f32
  }) : (tensor<256xf32>) -> f32
  %11 = arith.addf %4, %10 : f32
  tt.store %y, %11 : !tt.ptr<f32>
  tt.return
}
