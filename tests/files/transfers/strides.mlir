// A store with a stride is one of rows of one element.
// RUN: --target tx81
// USES: store-element-rows
tt.func @strided(%p: !tt.ptr<f32>, %a: tensor<256xf32>) {
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %c3 = arith.constant dense<3> : tensor<256xi32>
  %product = arith.muli %range, %c3 : tensor<256xi32>
  %at = tt.addptr %ps, %product : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  tt.store %at, %a : tensor<256x!tt.ptr<f32>>
  tt.return
}

// -----
// Columns that are contiguous are moved as rows.
// RUN: --target tx81
// USES: load-transposed store-transposed
tt.func @columns(%p: !tt.ptr<f32>, %q: !tt.ptr<f32>) {
  %range = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
  %column = tt.expand_dims %range {axis = 1 : i32} : tensor<64xi32> -> tensor<64x1xi32>
  %spread = tt.broadcast %column : tensor<64x1xi32> -> tensor<64x32xi32>
  %range2 = tt.make_range {end = 32 : i32, start = 0 : i32} : tensor<32xi32>
  %row = tt.expand_dims %range2 {axis = 0 : i32} : tensor<32xi32> -> tensor<1x32xi32>
  %c100 = arith.constant dense<100> : tensor<1x32xi32>
  %product = arith.muli %row, %c100 : tensor<1x32xi32>
  %spread2 = tt.broadcast %product : tensor<1x32xi32> -> tensor<64x32xi32>
  %sum = arith.addi %spread, %spread2 : tensor<64x32xi32>
  %qs = tt.splat %q : !tt.ptr<f32> -> tensor<64x32x!tt.ptr<f32>>
  %at = tt.addptr %qs, %sum : tensor<64x32x!tt.ptr<f32>>, tensor<64x32xi32>
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<64x32x!tt.ptr<f32>>
  %at2 = tt.addptr %ps, %sum : tensor<64x32x!tt.ptr<f32>>, tensor<64x32xi32>
  %loaded = tt.load %at2 : tensor<64x32x!tt.ptr<f32>>
  %exp = math.exp %loaded : tensor<64x32xf32>
  tt.store %at, %exp : tensor<64x32x!tt.ptr<f32>>
  tt.return
}

// -----
// A column that is loaded again for each lane of a row is loaded once.
// RUN: --target tx81
// USES: load-once-and-broadcast
tt.func @repeated(%p: !tt.ptr<f32>) -> tensor<4x1024xf32> {
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<4x1024x!tt.ptr<f32>>
  %range = tt.make_range {end = 4 : i32, start = 0 : i32} : tensor<4xi32>
  %column = tt.expand_dims %range {axis = 1 : i32} : tensor<4xi32> -> tensor<4x1xi32>
  %c5 = arith.constant dense<5> : tensor<4x1xi32>
  %product = arith.muli %column, %c5 : tensor<4x1xi32>
  %spread = tt.broadcast %product : tensor<4x1xi32> -> tensor<4x1024xi32>
  %at = tt.addptr %ps, %spread : tensor<4x1024x!tt.ptr<f32>>, tensor<4x1024xi32>
  %loaded = tt.load %at : tensor<4x1024x!tt.ptr<f32>>
  tt.return %loaded : tensor<4x1024xf32>
}

// -----
// So is one element.
// RUN: --target tx81
// USES: load-one-element
tt.func @one_element(%p: !tt.ptr<f32>) -> tensor<256xf32> {
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %loaded = tt.load %ps : tensor<256x!tt.ptr<f32>>
  tt.return %loaded : tensor<256xf32>
}

// -----
// One element is stored as a scalar.
// RUN: --target tx81
// USES: store-one-element
tt.func @store_one(%p: !tt.ptr<f32>, %s: f32) {
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<1x!tt.ptr<f32>>
  %ss = tt.splat %s : f32 -> tensor<1xf32>
  tt.store %ps, %ss : tensor<1x!tt.ptr<f32>>
  tt.return
}

// -----
// A store with runs that are all alike is one of a tile.
// RUN: --target tx81
// USES: store-unflattened
tt.func @unflattened(%p: !tt.ptr<f32>, %a: tensor<256xf32>) {
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %c32 = arith.constant dense<32> : tensor<256xi32>
  %quotient = arith.divsi %range, %c32 : tensor<256xi32>
  %c50 = arith.constant dense<50> : tensor<256xi32>
  %product = arith.muli %quotient, %c50 : tensor<256xi32>
  %remainder = arith.remsi %range, %c32 : tensor<256xi32>
  %sum = arith.addi %product, %remainder : tensor<256xi32>
  %at = tt.addptr %ps, %sum : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  tt.store %at, %a : tensor<256x!tt.ptr<f32>>
  tt.return
}

// -----
// An `other` that is not one value is selected afterwards.
// RUN: --target tx81
// USES: other-as-select
// REPORT: legal_after true
tt.func @other(%p: !tt.ptr<f32>, %n: i32, %a: tensor<256xf32>) -> tensor<256xf32> {
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %at = tt.addptr %ps, %range : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %ns = tt.splat %n : i32 -> tensor<256xi32>
  %test = arith.cmpi slt, %range, %ns : tensor<256xi32>
  %loaded = tt.load %at, %test, %a : tensor<256x!tt.ptr<f32>>
  tt.return %loaded : tensor<256xf32>
}

// -----
// Runs along the last axis are moved to the first.
// RUN: --target tx81
// USES: load-with-runs-first store-with-runs-first
tt.func @runs_last(%p: !tt.ptr<f32>, %q: !tt.ptr<f32>) {
  %range = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
  %row = tt.expand_dims %range {axis = 0 : i32} : tensor<64xi32> -> tensor<1x64xi32>
  %range2 = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %column = tt.expand_dims %range2 {axis = 1 : i32} : tensor<8xi32> -> tensor<8x1xi32>
  %c200 = arith.constant dense<200> : tensor<8x1xi32>
  %product = arith.muli %column, %c200 : tensor<8x1xi32>
  %spread = tt.broadcast %product : tensor<8x1xi32> -> tensor<8x64xi32>
  %c24 = arith.constant dense<24> : tensor<1x64xi32>
  %quotient = arith.divsi %row, %c24 : tensor<1x64xi32>
  %c30 = arith.constant dense<30> : tensor<1x64xi32>
  %product2 = arith.muli %quotient, %c30 : tensor<1x64xi32>
  %remainder = arith.remsi %row, %c24 : tensor<1x64xi32>
  %sum = arith.addi %product2, %remainder : tensor<1x64xi32>
  %spread2 = tt.broadcast %sum : tensor<1x64xi32> -> tensor<8x64xi32>
  %sum2 = arith.addi %spread, %spread2 : tensor<8x64xi32>
  %qs = tt.splat %q : !tt.ptr<f32> -> tensor<8x64x!tt.ptr<f32>>
  %at = tt.addptr %qs, %sum2 : tensor<8x64x!tt.ptr<f32>>, tensor<8x64xi32>
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<8x64x!tt.ptr<f32>>
  %at2 = tt.addptr %ps, %sum2 : tensor<8x64x!tt.ptr<f32>>, tensor<8x64xi32>
  %loaded = tt.load %at2 : tensor<8x64x!tt.ptr<f32>>
  tt.store %at, %loaded : tensor<8x64x!tt.ptr<f32>>
  tt.return
}

// -----
// Both axes of a store are split.
// RUN: --target tx81
// USES: store-by-rows-of-runs
tt.func @both_split(%p: !tt.ptr<f32>, %a: tensor<8x128xf32>) {
  %range = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %column = tt.expand_dims %range {axis = 1 : i32} : tensor<8xi32> -> tensor<8x1xi32>
  %range2 = tt.make_range {end = 128 : i32, start = 0 : i32} : tensor<128xi32>
  %row = tt.expand_dims %range2 {axis = 0 : i32} : tensor<128xi32> -> tensor<1x128xi32>
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<8x128x!tt.ptr<f32>>
  %c3 = arith.constant dense<3> : tensor<8x1xi32>
  %quotient = arith.divsi %column, %c3 : tensor<8x1xi32>
  %c700 = arith.constant dense<700> : tensor<8x1xi32>
  %product = arith.muli %quotient, %c700 : tensor<8x1xi32>
  %remainder = arith.remsi %column, %c3 : tensor<8x1xi32>
  %c200 = arith.constant dense<200> : tensor<8x1xi32>
  %product2 = arith.muli %remainder, %c200 : tensor<8x1xi32>
  %sum = arith.addi %product, %product2 : tensor<8x1xi32>
  %spread = tt.broadcast %sum : tensor<8x1xi32> -> tensor<8x128xi32>
  %c48 = arith.constant dense<48> : tensor<1x128xi32>
  %quotient2 = arith.divsi %row, %c48 : tensor<1x128xi32>
  %c50 = arith.constant dense<50> : tensor<1x128xi32>
  %product3 = arith.muli %quotient2, %c50 : tensor<1x128xi32>
  %remainder2 = arith.remsi %row, %c48 : tensor<1x128xi32>
  %sum2 = arith.addi %product3, %remainder2 : tensor<1x128xi32>
  %spread2 = tt.broadcast %sum2 : tensor<1x128xi32> -> tensor<8x128xi32>
  %sum3 = arith.addi %spread, %spread2 : tensor<8x128xi32>
  %at = tt.addptr %ps, %sum3 : tensor<8x128x!tt.ptr<f32>>, tensor<8x128xi32>
  tt.store %at, %a : tensor<8x128x!tt.ptr<f32>>
  tt.return
}

// -----
// A true gather stays.
// RUN: --target tx81
// REPORT: status "unchanged"
tt.func @gather(%p: !tt.ptr<f32>, %a: tensor<256xi32>) -> tensor<256xf32> {
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %c63 = arith.constant dense<63> : tensor<256xi32>
  %masked = arith.andi %a, %c63 : tensor<256xi32>
  %at = tt.addptr %ps, %masked : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %loaded = tt.load %at : tensor<256x!tt.ptr<f32>>
  tt.return %loaded : tensor<256xf32>
}

// -----
// A matrix that is read by columns, modulo their number, is read one column at a time.
// RUN: --target tx81 --disable load-by-stretches
// USES: load-by-rows
// REPORT: hazards []
tt.func @wrapped_columns(%p: !tt.ptr<f32>, %n: i32) -> tensor<64x16xf32> {
  %c31 = arith.constant 31 : i32
  %masked = arith.andi %n, %c31 : i32
  %c1 = arith.constant 1 : i32
  %sum = arith.addi %masked, %c1 : i32
  %sums = tt.splat %sum : i32 -> tensor<16xi32>
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<64x16x!tt.ptr<f32>>
  %range = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
  %column = tt.expand_dims %range {axis = 1 : i32} : tensor<64xi32> -> tensor<64x1xi32>
  %spread = tt.broadcast %column : tensor<64x1xi32> -> tensor<64x16xi32>
  %range2 = tt.make_range {end = 16 : i32, start = 0 : i32} : tensor<16xi32>
  %remainder = arith.remsi %range2, %sums : tensor<16xi32>
  %row = tt.expand_dims %remainder {axis = 0 : i32} : tensor<16xi32> -> tensor<1x16xi32>
  %c64 = arith.constant dense<64> : tensor<1x16xi32>
  %product = arith.muli %row, %c64 : tensor<1x16xi32>
  %spread2 = tt.broadcast %product : tensor<1x16xi32> -> tensor<64x16xi32>
  %sum2 = arith.addi %spread, %spread2 : tensor<64x16xi32>
  %at = tt.addptr %ps, %sum2 : tensor<64x16x!tt.ptr<f32>>, tensor<64x16xi32>
  %loaded = tt.load %at : tensor<64x16x!tt.ptr<f32>>
  tt.return %loaded : tensor<64x16xf32>
}
