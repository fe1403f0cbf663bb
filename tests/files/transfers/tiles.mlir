// A difference, a shift and a bound on the left are respelled.
// RUN: --target tx81
// USES: load-as-tile
// CHECK-NOT: arith.shli %
// CHECK-NOT: sgt
tt.func @respelled(%in: !tt.ptr<f32>, %out: !tt.ptr<f32>, %n: i32) {
  %rows = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %columns = tt.make_range {end = 32 : i32, start = 0 : i32} : tensor<32xi32>
  %tall = tt.expand_dims %rows {axis = 1 : i32} : tensor<8xi32> -> tensor<8x1xi32>
  %wide = tt.expand_dims %columns {axis = 0 : i32} : tensor<32xi32> -> tensor<1x32xi32>
  %row = tt.broadcast %tall : tensor<8x1xi32> -> tensor<8x32xi32>
  %column = tt.broadcast %wide : tensor<1x32xi32> -> tensor<8x32xi32>
  %width = arith.constant dense<32> : tensor<8x32xi32>
  %row_start = arith.muli %row, %width : tensor<8x32xi32>
  %dense = arith.addi %row_start, %column : tensor<8x32xi32>
  %six = arith.constant dense<6> : tensor<8x32xi32>
  %far = arith.shli %row, %six : tensor<8x32xi32>
  %back = arith.constant dense<-3> : tensor<8x32xi32>
  %near = arith.subi %column, %back : tensor<8x32xi32>
  %offset = arith.addi %far, %near : tensor<8x32xi32>
  %ends = tt.splat %n : i32 -> tensor<8x32xi32>
  %mask = arith.cmpi sgt, %ends, %column : tensor<8x32xi32>
  %ones = arith.constant dense<1.0> : tensor<8x32xf32>
  %in_base = tt.splat %in : !tt.ptr<f32> -> tensor<8x32x!tt.ptr<f32>>
  %in_at = tt.addptr %in_base, %offset : tensor<8x32x!tt.ptr<f32>>, tensor<8x32xi32>
  %out_base = tt.splat %out : !tt.ptr<f32> -> tensor<8x32x!tt.ptr<f32>>
  %out_at = tt.addptr %out_base, %dense : tensor<8x32x!tt.ptr<f32>>, tensor<8x32xi32>
  %tile = tt.load %in_at, %mask, %ones : tensor<8x32x!tt.ptr<f32>>
  tt.store %out_at, %tile : tensor<8x32x!tt.ptr<f32>>
  tt.return
}

// -----
// A scalar condition goes into the bound: the compiler would drop a splat of it.
// RUN: --target tx81
// USES: load-as-tile
// CHECK: arith.select %wanted
// CHECK-NOT: tt.splat %wanted
tt.func @condition(%in: !tt.ptr<f32>, %out: !tt.ptr<f32>, %n: i32) {
  %five = arith.constant 5 : i32
  %wanted = arith.cmpi sgt, %n, %five : i32
  %all = tt.splat %wanted : i1 -> tensor<256xi1>
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %ends = tt.splat %n : i32 -> tensor<256xi32>
  %within = arith.cmpi sle, %range, %ends : tensor<256xi32>
  %mask = arith.andi %all, %within : tensor<256xi1>
  %ones = arith.constant dense<1.0> : tensor<256xf32>
  %in_base = tt.splat %in : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %in_at = tt.addptr %in_base, %range : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %out_base = tt.splat %out : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %out_at = tt.addptr %out_base, %range : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %tile = tt.load %in_at, %mask, %ones : tensor<256x!tt.ptr<f32>>
  tt.store %out_at, %tile : tensor<256x!tt.ptr<f32>>
  tt.return
}

// -----
// A stride that only the launch knows is kept off the last axis.
// RUN: --target tx81
// USES: load-element-rows
// CHECK: tensor<256x1x!tt.ptr<f32>>
tt.func @strided(%in: !tt.ptr<f32>, %out: !tt.ptr<f32>, %stride: i32) {
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %strides = tt.splat %stride : i32 -> tensor<256xi32>
  %offset = arith.muli %range, %strides : tensor<256xi32>
  %in_base = tt.splat %in : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %in_at = tt.addptr %in_base, %offset : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %out_base = tt.splat %out : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %out_at = tt.addptr %out_base, %range : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %tile = tt.load %in_at : tensor<256x!tt.ptr<f32>>
  tt.store %out_at, %tile : tensor<256x!tt.ptr<f32>>
  tt.return
}

// -----
// A flat index that is split by a power of two is one tile.
// RUN: --target tx81
// USES: load-unflattened
// CHECK: tensor<16x16x!tt.ptr<f32>>
// CHECK-NOT: scf.for
tt.func @unflattened(%in: !tt.ptr<f32>, %out: !tt.ptr<f32>) {
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %period = arith.constant dense<16> : tensor<256xi32>
  %stride = arith.constant dense<40> : tensor<256xi32>
  %quotient = arith.divsi %range, %period : tensor<256xi32>
  %remainder = arith.remsi %range, %period : tensor<256xi32>
  %start = arith.muli %quotient, %stride : tensor<256xi32>
  %scattered = arith.addi %start, %remainder : tensor<256xi32>
  %in_base = tt.splat %in : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %in_at = tt.addptr %in_base, %scattered : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %out_base = tt.splat %out : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %out_at = tt.addptr %out_base, %range : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %tile = tt.load %in_at : tensor<256x!tt.ptr<f32>>
  tt.store %out_at, %tile : tensor<256x!tt.ptr<f32>>
  tt.return
}

// -----
// The lanes between two bounds are loaded and stored as a tile of their own.
// RUN: --target tx81 --disable load-by-stretches
// USES: load-from-lower-bound store-from-lower-bound
// CHECK-NOT: arith.cmpi sge, %range
tt.func @window(%in: !tt.ptr<f32>, %out: !tt.ptr<f32>, %low: i32, %high: i32) {
  %range = tt.make_range {end = 128 : i32, start = 0 : i32} : tensor<128xi32>
  %lows = tt.splat %low : i32 -> tensor<128xi32>
  %highs = tt.splat %high : i32 -> tensor<128xi32>
  %above = arith.cmpi sge, %range, %lows : tensor<128xi32>
  %below = arith.cmpi sle, %range, %highs : tensor<128xi32>
  %mask = arith.andi %above, %below : tensor<128xi1>
  %ones = arith.constant dense<1.0> : tensor<128xf32>
  %in_base = tt.splat %in : !tt.ptr<f32> -> tensor<128x!tt.ptr<f32>>
  %in_at = tt.addptr %in_base, %range : tensor<128x!tt.ptr<f32>>, tensor<128xi32>
  %out_base = tt.splat %out : !tt.ptr<f32> -> tensor<128x!tt.ptr<f32>>
  %out_at = tt.addptr %out_base, %range : tensor<128x!tt.ptr<f32>>, tensor<128xi32>
  %tile = tt.load %in_at, %mask, %ones : tensor<128x!tt.ptr<f32>>
  tt.store %out_at, %tile, %above : tensor<128x!tt.ptr<f32>>
  tt.return
}
