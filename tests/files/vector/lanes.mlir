// A long range is made from a short one.
// RUN: --target tx81
// USES: range-from-square range-through-float
// CHECK: tt.make_range {end = 32
tt.func @range() -> tensor<1024xi32> {
  %range = tt.make_range {end = 1024 : i32, start = 0 : i32} : tensor<1024xi32>
  tt.return %range : tensor<1024xi32>
}

// -----
// That does not pay for a short one.
// RUN: --target tx81
// REPORT: status "unchanged"
tt.func @short_range() -> tensor<64xi32> {
  %range = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
  tt.return %range : tensor<64xi32>
}

// -----
// A mask of the first lanes is a window onto ones and zeros.
// RUN: --target tx81
// USES: offset-into-bound prefix-as-window
// CHECK-NOT: tt.make_range
tt.func @window(%n: i32) -> tensor<256xi1> {
  %program = tt.get_program_id x : i32
  %c256 = arith.constant 256 : i32
  %product = arith.muli %program, %c256 : i32
  %products = tt.splat %product : i32 -> tensor<256xi32>
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %sum = arith.addi %products, %range : tensor<256xi32>
  %ns = tt.splat %n : i32 -> tensor<256xi32>
  %test = arith.cmpi slt, %sum, %ns : tensor<256xi32>
  tt.return %test : tensor<256xi1>
}

// -----
// The bound may stand first, and have 64 bits.
// RUN: --target tx81
// USES: bound-second narrow-bound offset-into-bound
// CHECK-NOT: xi64>
tt.func @mirrored(%n: i64) -> tensor<256xi1> {
  %ns = tt.splat %n : i64 -> tensor<256xi64>
  %program = tt.get_program_id x : i32
  %c1048575 = arith.constant 1048575 : i32
  %masked = arith.andi %program, %c1048575 : i32
  %c256 = arith.constant 256 : i32
  %product = arith.muli %masked, %c256 : i32
  %products = tt.splat %product : i32 -> tensor<256xi32>
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %sum = arith.addi %products, %range : tensor<256xi32>
  %wide = arith.extsi %sum : tensor<256xi32> to tensor<256xi64>
  %test = arith.cmpi eq, %ns, %wide : tensor<256xi64>
  tt.return %test : tensor<256xi1>
}

// -----
// An index that may wrap within the tile is no prefix.
// RUN: --target tx81
// CHECK: arith.addi
// CHECK-NOT: tensor.extract_slice %
tt.func @wrapping(%first: i32, %n: i32) -> tensor<256xi1> {
  %firsts = tt.splat %first : i32 -> tensor<256xi32>
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %sum = arith.addi %firsts, %range : tensor<256xi32>
  %ns = tt.splat %n : i32 -> tensor<256xi32>
  %test = arith.cmpi slt, %sum, %ns : tensor<256xi32>
  tt.return %test : tensor<256xi1>
}

// -----
// The same mask as a column.
// RUN: --target tx81
// USES: compare-before-expanding
tt.func @column(%n: i32) -> tensor<256x1xi1> {
  %program = tt.get_program_id x : i32
  %c256 = arith.constant 256 : i32
  %product = arith.muli %program, %c256 : i32
  %products = tt.splat %product : i32 -> tensor<256xi32>
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %sum = arith.addi %products, %range : tensor<256xi32>
  %column = tt.expand_dims %sum {axis = 1 : i32} : tensor<256xi32> -> tensor<256x1xi32>
  %ns = tt.splat %n : i32 -> tensor<256x1xi32>
  %test = arith.cmpi slt, %column, %ns : tensor<256x1xi32>
  tt.return %test : tensor<256x1xi1>
}

// -----
// A scalar condition goes into the bound.
// RUN: --target tx81
// USES: condition-into-bound
// CHECK-NOT: arith.andi
tt.func @condition(%n: i32, %c: i1) -> tensor<256xi1> {
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %ns = tt.splat %n : i32 -> tensor<256xi32>
  %test = arith.cmpi slt, %range, %ns : tensor<256xi32>
  %cs = tt.splat %c : i1 -> tensor<256xi1>
  %masked = arith.andi %test, %cs : tensor<256xi1>
  tt.return %masked : tensor<256xi1>
}

// -----
// A select up to a bound is two copies.
// RUN: --target tx81
// USES: select-up-to-bound
// CHECK-NOT: arith.select
tt.func @up_to(%n: i32, %a: tensor<256xf32>) -> tensor<256xf32> {
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %ns = tt.splat %n : i32 -> tensor<256xi32>
  %test = arith.cmpi slt, %range, %ns : tensor<256xi32>
  %c1 = arith.constant dense<1.0> : tensor<256xf32>
  %chosen = arith.select %test, %a, %c1 : tensor<256xi1>, tensor<256xf32>
  tt.return %chosen : tensor<256xf32>
}

// -----
// The other side need not be one value.
// RUN: --target tx81
// USES: select-up-to-bound
// CHECK-NOT: arith.select
tt.func @up_to_tensor(%n: i32, %a: tensor<256xf32>, %b: tensor<256xf32>) -> tensor<256xf32> {
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %ns = tt.splat %n : i32 -> tensor<256xi32>
  %test = arith.cmpi slt, %range, %ns : tensor<256xi32>
  %chosen = arith.select %test, %a, %b : tensor<256xi1>, tensor<256xf32>
  tt.return %chosen : tensor<256xf32>
}

// -----
// Lanes that step by two are no prefix.
// RUN: --target tx81
// CHECK: arith.select
tt.func @strided(%n: i32, %a: tensor<256xf32>) -> tensor<256xf32> {
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %c2 = arith.constant dense<2> : tensor<256xi32>
  %product = arith.muli %range, %c2 : tensor<256xi32>
  %ns = tt.splat %n : i32 -> tensor<256xi32>
  %test = arith.cmpi slt, %product, %ns : tensor<256xi32>
  %c1 = arith.constant dense<1.0> : tensor<256xf32>
  %chosen = arith.select %test, %a, %c1 : tensor<256xi1>, tensor<256xf32>
  tt.return %chosen : tensor<256xf32>
}

// -----
// Beyond a constant bound, lanes are overwritten.
// RUN: --target tx81
// USES: select-prefix
// CHECK-NOT: arith.select
tt.func @constant_bound(%a: tensor<256xf32>, %b: tensor<256xf32>) -> tensor<256xf32> {
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %c100 = arith.constant dense<100> : tensor<256xi32>
  %test = arith.cmpi slt, %range, %c100 : tensor<256xi32>
  %chosen = arith.select %test, %a, %b : tensor<256xi1>, tensor<256xf32>
  tt.return %chosen : tensor<256xf32>
}

// -----
// The same in each row, beside another condition.
// RUN: --target tx81
// USES: select-broadcast-prefix select-by-each
tt.func @rows(%c: tensor<16x64xi1>, %a: tensor<16x64xf32>) -> tensor<16x64xf32> {
  %range = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
  %row = tt.expand_dims %range {axis = 0 : i32} : tensor<64xi32> -> tensor<1x64xi32>
  %c39 = arith.constant dense<39> : tensor<1x64xi32>
  %test = arith.cmpi slt, %row, %c39 : tensor<1x64xi32>
  %spread = tt.broadcast %test : tensor<1x64xi1> -> tensor<16x64xi1>
  %masked = arith.andi %spread, %c : tensor<16x64xi1>
  %c0 = arith.constant dense<0.0> : tensor<16x64xf32>
  %chosen = arith.select %masked, %a, %c0 : tensor<16x64xi1>, tensor<16x64xf32>
  tt.return %chosen : tensor<16x64xf32>
}

// -----
// Lanes that a load left zero need no select, even after a widening, a product or a sum.
// RUN: --target tx81
// USES: select-before-widening select-factors select-terms
// CHECK-NOT: arith.select
// CHECK-NOT: tensor.insert_slice
tt.func @zeros(%p: !tt.ptr<f16>, %q: !tt.ptr<f32>, %n: i32) -> tensor<256xf32> {
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %ns = tt.splat %n : i32 -> tensor<256xi32>
  %test = arith.cmpi slt, %range, %ns : tensor<256xi32>
  %qs = tt.splat %q : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %at = tt.addptr %qs, %range : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %c0 = arith.constant dense<0.0> : tensor<256xf32>
  %loaded = tt.load %at, %test, %c0 : tensor<256x!tt.ptr<f32>>
  %ps = tt.splat %p : !tt.ptr<f16> -> tensor<256x!tt.ptr<f16>>
  %at2 = tt.addptr %ps, %range : tensor<256x!tt.ptr<f16>>, tensor<256xi32>
  %c0_ = arith.constant dense<0.0> : tensor<256xf16>
  %loaded2 = tt.load %at2, %test, %c0_ : tensor<256x!tt.ptr<f16>>
  %wide = arith.extf %loaded2 : tensor<256xf16> to tensor<256xf32>
  %product = arith.mulf %wide, %loaded : tensor<256xf32>
  %sum = arith.addf %product, %loaded : tensor<256xf32>
  %chosen = arith.select %test, %sum, %c0 : tensor<256xi1>, tensor<256xf32>
  tt.return %chosen : tensor<256xf32>
}

// -----
// A factor that was not loaded may be infinite there.
// RUN: --target tx81
// CHECK: arith.select
tt.func @any_factor(%p: !tt.ptr<f32>, %c: tensor<256xi1>, %a: tensor<256xf32>) -> tensor<256xf32> {
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %at = tt.addptr %ps, %range : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %c0 = arith.constant dense<0.0> : tensor<256xf32>
  %loaded = tt.load %at, %c, %c0 : tensor<256x!tt.ptr<f32>>
  %product = arith.mulf %loaded, %a : tensor<256xf32>
  %chosen = arith.select %c, %product, %c0 : tensor<256xi1>, tensor<256xf32>
  tt.return %chosen : tensor<256xf32>
}

// -----
// No f16 holds this `other`.
// RUN: --target tx81
// CHECK: arith.select
tt.func @inexact_other(%p: !tt.ptr<f16>, %c: tensor<256xi1>) -> tensor<256xf32> {
  %ps = tt.splat %p : !tt.ptr<f16> -> tensor<256x!tt.ptr<f16>>
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %at = tt.addptr %ps, %range : tensor<256x!tt.ptr<f16>>, tensor<256xi32>
  %loaded = tt.load %at, %c : tensor<256x!tt.ptr<f16>>
  %wide = arith.extf %loaded : tensor<256xf16> to tensor<256xf32>
  %c0_1 = arith.constant dense<0.1> : tensor<256xf32>
  %chosen = arith.select %c, %wide, %c0_1 : tensor<256xi1>, tensor<256xf32>
  tt.return %chosen : tensor<256xf32>
}

// -----
// A sum takes -0.0 from the lanes that are off, which keeps the sign of its own zeros.
// RUN: --target tx81
// USES: select-addend
// CHECK: dense<-0.0
// CHECK-NOT: tensor.insert_slice
tt.func @addend(%p: !tt.ptr<f32>, %n: i32, %a: tensor<256xf32>) -> tensor<256xf32> {
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %ns = tt.splat %n : i32 -> tensor<256xi32>
  %test = arith.cmpi slt, %range, %ns : tensor<256xi32>
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %at = tt.addptr %ps, %range : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %c0 = arith.constant dense<0.0> : tensor<256xf32>
  %loaded = tt.load %at, %test, %c0 : tensor<256x!tt.ptr<f32>>
  %sum = arith.addf %a, %loaded : tensor<256xf32>
  %chosen = arith.select %test, %sum, %a : tensor<256xi1>, tensor<256xf32>
  tt.return %chosen : tensor<256xf32>
}

// -----
// A column is broadcast as a row, and turned.
// RUN: --target tx81
// USES: broadcast-transposed
tt.func @broadcast(%a: tensor<64x1xf32>) -> tensor<64x32xf32> {
  %spread = tt.broadcast %a : tensor<64x1xf32> -> tensor<64x32xf32>
  tt.return %spread : tensor<64x32xf32>
}

// -----
// The same with three axes.
// RUN: --target tx81
// USES: broadcast-as-matrix
tt.func @planes(%a: tensor<4x32x1xf32>) -> tensor<4x32x64xf32> {
  %spread = tt.broadcast %a : tensor<4x32x1xf32> -> tensor<4x32x64xf32>
  tt.return %spread : tensor<4x32x64xf32>
}

// -----
// The same for a compare, whose booleans cannot be turned.
// RUN: --target tx81
// USES: broadcast-before-compare
tt.func @compared(%a: tensor<64x1xf32>) -> tensor<64x32xi1> {
  %c3 = arith.constant dense<3.0> : tensor<64x1xf32>
  %test = arith.cmpf olt, %a, %c3 : tensor<64x1xf32>
  %spread = tt.broadcast %test : tensor<64x1xi1> -> tensor<64x32xi1>
  tt.return %spread : tensor<64x32xi1>
}

// -----
// A few rows are filled one by one.
// RUN: --target tx81
// REPORT: status "unchanged"
tt.func @few_rows(%a: tensor<4x1xf32>) -> tensor<4x256xf32> {
  %spread = tt.broadcast %a : tensor<4x1xf32> -> tensor<4x256xf32>
  tt.return %spread : tensor<4x256xf32>
}

// -----
// RUN: --target tx81
// USES: broadcast-in-two-steps
tt.func @along_two_axes(%x: tensor<8x16x32xf32>, %bias: tensor<1x16x1xf32>) -> tensor<8x16x32xf32> {
  %all = tt.broadcast %bias : tensor<1x16x1xf32> -> tensor<8x16x32xf32>
  %sum = arith.addf %x, %all : tensor<8x16x32xf32>
  tt.return %sum : tensor<8x16x32xf32>
}

// -----
// A float may fit no integer. The select does not mind, but a slice must not start at an unspecified place.
// RUN: --target tx81
// CHECK-NOT: tensor<512x
tt.func @open_bound(%a: tensor<256xf32>, %b: tensor<256xf32>, %size: f32) -> tensor<256xf32> {
  %n = arith.fptosi %size : f32 to i32
  %ns = tt.splat %n : i32 -> tensor<256xi32>
  %lanes = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %is_inside = arith.cmpi slt, %lanes, %ns : tensor<256xi32>
  %chosen = arith.select %is_inside, %a, %b : tensor<256xi1>, tensor<256xf32>
  tt.return %chosen : tensor<256xf32>
}
