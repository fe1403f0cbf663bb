// Runs of 24 are loaded one by one. The first block's index is negative, where runs end at a multiple of 24.
// RUN: --target tx81 --disable load-by-stretches
// USES: load-by-runs
// CHECK: scf.for
// CHECK-NOT: arith.divsi %index
tt.func @load_runs(%in: !tt.ptr<f32>, %out: !tt.ptr<f32>) {
  %program = tt.get_program_id x : i32
  %two = arith.constant 2 : i32
  %far = arith.muli %program, %two : i32
  %one = arith.constant 1 : i32
  %block = arith.subi %far, %one : i32
  %size = arith.constant 128 : i32
  %first = arith.muli %block, %size : i32
  %range = tt.make_range {end = 128 : i32, start = 0 : i32} : tensor<128xi32>
  %firsts = tt.splat %first : i32 -> tensor<128xi32>
  %index = arith.addi %firsts, %range : tensor<128xi32>
  %period = arith.constant dense<24> : tensor<128xi32>
  %stride = arith.constant dense<50> : tensor<128xi32>
  %quotient = arith.divsi %index, %period : tensor<128xi32>
  %remainder = arith.remsi %index, %period : tensor<128xi32>
  %start = arith.muli %quotient, %stride : tensor<128xi32>
  %scattered = arith.addi %start, %remainder : tensor<128xi32>
  %lift = arith.constant dense<400> : tensor<128xi32>
  %lifted = arith.addi %scattered, %lift : tensor<128xi32>
  %place = arith.addi %index, %lift : tensor<128xi32>
  %in_base = tt.splat %in : !tt.ptr<f32> -> tensor<128x!tt.ptr<f32>>
  %in_at = tt.addptr %in_base, %lifted : tensor<128x!tt.ptr<f32>>, tensor<128xi32>
  %out_base = tt.splat %out : !tt.ptr<f32> -> tensor<128x!tt.ptr<f32>>
  %out_at = tt.addptr %out_base, %place : tensor<128x!tt.ptr<f32>>, tensor<128xi32>
  %tile = tt.load %in_at : tensor<128x!tt.ptr<f32>>
  tt.store %out_at, %tile : tensor<128x!tt.ptr<f32>>
  tt.return
}

// -----
// The same for a masked store.
// RUN: --target tx81 --disable store-by-stretches
// USES: store-by-runs
// CHECK: scf.for
// CHECK-NOT: arith.divsi %index
tt.func @store_runs(%in: !tt.ptr<f32>, %out: !tt.ptr<f32>, %n: i32) {
  %program = tt.get_program_id x : i32
  %two = arith.constant 2 : i32
  %far = arith.muli %program, %two : i32
  %one = arith.constant 1 : i32
  %block = arith.subi %far, %one : i32
  %size = arith.constant 128 : i32
  %first = arith.muli %block, %size : i32
  %range = tt.make_range {end = 128 : i32, start = 0 : i32} : tensor<128xi32>
  %firsts = tt.splat %first : i32 -> tensor<128xi32>
  %index = arith.addi %firsts, %range : tensor<128xi32>
  %period = arith.constant dense<24> : tensor<128xi32>
  %stride = arith.constant dense<50> : tensor<128xi32>
  %quotient = arith.divsi %index, %period : tensor<128xi32>
  %remainder = arith.remsi %index, %period : tensor<128xi32>
  %start = arith.muli %quotient, %stride : tensor<128xi32>
  %scattered = arith.addi %start, %remainder : tensor<128xi32>
  %lift = arith.constant dense<400> : tensor<128xi32>
  %lifted = arith.addi %scattered, %lift : tensor<128xi32>
  %ends = tt.splat %n : i32 -> tensor<128xi32>
  %mask = arith.cmpi slt, %index, %ends : tensor<128xi32>
  %in_base = tt.splat %in : !tt.ptr<f32> -> tensor<128x!tt.ptr<f32>>
  %in_at = tt.addptr %in_base, %range : tensor<128x!tt.ptr<f32>>, tensor<128xi32>
  %out_base = tt.splat %out : !tt.ptr<f32> -> tensor<128x!tt.ptr<f32>>
  %out_at = tt.addptr %out_base, %lifted : tensor<128x!tt.ptr<f32>>, tensor<128xi32>
  %tile = tt.load %in_at : tensor<128x!tt.ptr<f32>>
  tt.store %out_at, %tile, %mask : tensor<128x!tt.ptr<f32>>
  tt.return
}

// -----
// An index that may cross zero within the tile has no regular runs.
// RUN: --target tx81
// CHECK-NOT: scf.for
tt.func @unaligned(%in: !tt.ptr<f32>, %out: !tt.ptr<f32>, %first: i32) {
  %range = tt.make_range {end = 128 : i32, start = 0 : i32} : tensor<128xi32>
  %firsts = tt.splat %first : i32 -> tensor<128xi32>
  %index = arith.addi %firsts, %range : tensor<128xi32>
  %period = arith.constant dense<24> : tensor<128xi32>
  %stride = arith.constant dense<50> : tensor<128xi32>
  %quotient = arith.divsi %index, %period : tensor<128xi32>
  %remainder = arith.remsi %index, %period : tensor<128xi32>
  %start = arith.muli %quotient, %stride : tensor<128xi32>
  %scattered = arith.addi %start, %remainder : tensor<128xi32>
  %in_base = tt.splat %in : !tt.ptr<f32> -> tensor<128x!tt.ptr<f32>>
  %in_at = tt.addptr %in_base, %scattered : tensor<128x!tt.ptr<f32>>, tensor<128xi32>
  %out_base = tt.splat %out : !tt.ptr<f32> -> tensor<128x!tt.ptr<f32>>
  %out_at = tt.addptr %out_base, %range : tensor<128x!tt.ptr<f32>>, tensor<128xi32>
  %tile = tt.load %in_at : tensor<128x!tt.ptr<f32>>
  tt.store %out_at, %tile : tensor<128x!tt.ptr<f32>>
  tt.return
}

// -----
// A triangular mask is a bound in each row.
// RUN: --target tx81
// USES: load-by-rows store-by-rows
// CHECK: scf.for
// CHECK: tensor<1x32x!tt.ptr<f32>>
tt.func @triangle(%in: !tt.ptr<f32>, %out: !tt.ptr<f32>) {
  %rows = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
  %columns = tt.make_range {end = 32 : i32, start = 0 : i32} : tensor<32xi32>
  %tall = tt.expand_dims %rows {axis = 1 : i32} : tensor<8xi32> -> tensor<8x1xi32>
  %wide = tt.expand_dims %columns {axis = 0 : i32} : tensor<32xi32> -> tensor<1x32xi32>
  %row = tt.broadcast %tall : tensor<8x1xi32> -> tensor<8x32xi32>
  %column = tt.broadcast %wide : tensor<1x32xi32> -> tensor<8x32xi32>
  %width = arith.constant dense<32> : tensor<8x32xi32>
  %row_start = arith.muli %row, %width : tensor<8x32xi32>
  %dense = arith.addi %row_start, %column : tensor<8x32xi32>
  %lower = arith.cmpi sle, %column, %row : tensor<8x32xi32>
  %upper = arith.cmpi slt, %column, %row_start : tensor<8x32xi32>
  %ones = arith.constant dense<1.0> : tensor<8x32xf32>
  %in_base = tt.splat %in : !tt.ptr<f32> -> tensor<8x32x!tt.ptr<f32>>
  %in_at = tt.addptr %in_base, %dense : tensor<8x32x!tt.ptr<f32>>, tensor<8x32xi32>
  %out_base = tt.splat %out : !tt.ptr<f32> -> tensor<8x32x!tt.ptr<f32>>
  %out_at = tt.addptr %out_base, %dense : tensor<8x32x!tt.ptr<f32>>, tensor<8x32xi32>
  %tile = tt.load %in_at, %lower, %ones : tensor<8x32x!tt.ptr<f32>>
  tt.store %out_at, %tile, %upper : tensor<8x32x!tt.ptr<f32>>
  tt.return
}

// -----
// A loop carries a scalar, so that the strided pointers can be respelled.
// RUN: --target tx81
// USES: carry-scalar-offset load-element-rows
// CHECK: -> (tensor<64xf32>, i64)
tt.func @carried(%in: !tt.ptr<f32>, %out: !tt.ptr<f32>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : tensor<64xf32>
  %range = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
  %three = arith.constant dense<3> : tensor<64xi32>
  %offset = arith.muli %range, %three : tensor<64xi32>
  %in_base = tt.splat %in : !tt.ptr<f32> -> tensor<64x!tt.ptr<f32>>
  %in_at = tt.addptr %in_base, %offset : tensor<64x!tt.ptr<f32>>, tensor<64xi32>
  %end, %total = scf.for %i = %c0 to %n step %c1 iter_args(%at = %in_at, %sum = %zeros) -> (tensor<64x!tt.ptr<f32>>, tensor<64xf32>) : i32 {
    %tile = tt.load %at : tensor<64x!tt.ptr<f32>>
    %more = arith.addf %sum, %tile : tensor<64xf32>
    %next = tt.addptr %at, %three : tensor<64x!tt.ptr<f32>>, tensor<64xi32>
    scf.yield %next, %more : tensor<64x!tt.ptr<f32>>, tensor<64xf32>
  }
  %last = tt.load %end : tensor<64x!tt.ptr<f32>>
  %all = arith.addf %total, %last : tensor<64xf32>
  %out_base = tt.splat %out : !tt.ptr<f32> -> tensor<64x!tt.ptr<f32>>
  %out_at = tt.addptr %out_base, %range : tensor<64x!tt.ptr<f32>>, tensor<64xi32>
  tt.store %out_at, %all : tensor<64x!tt.ptr<f32>>
  tt.return
}

// -----
// Both axes are split by a division.
// RUN: --target tx81
// USES: load-by-rows-of-runs load-by-runs
// CHECK-COUNT-2: scf.for
tt.func @rows_of_runs(%in: !tt.ptr<f32>) -> tensor<4x128xf32> {
  %three = arith.constant dense<3> : tensor<4xi32>
  %period = arith.constant dense<50> : tensor<128xi32>
  %gap = arith.constant dense<70> : tensor<128xi32>
  %rows = tt.make_range {end = 4 : i32, start = 0 : i32} : tensor<4xi32>
  %columns = tt.make_range {end = 128 : i32, start = 0 : i32} : tensor<128xi32>
  %group = arith.divsi %rows, %three : tensor<4xi32>
  %run = arith.divsi %columns, %period : tensor<128xi32>
  %skipped = arith.muli %run, %gap : tensor<128xi32>
  %place = arith.addi %columns, %skipped : tensor<128xi32>
  %tall = tt.expand_dims %group {axis = 1 : i32} : tensor<4xi32> -> tensor<4x1xi32>
  %wide = tt.expand_dims %place {axis = 0 : i32} : tensor<128xi32> -> tensor<1x128xi32>
  %row = tt.broadcast %tall : tensor<4x1xi32> -> tensor<4x128xi32>
  %column = tt.broadcast %wide : tensor<1x128xi32> -> tensor<4x128xi32>
  %offset = arith.addi %row, %column : tensor<4x128xi32>
  %base = tt.splat %in : !tt.ptr<f32> -> tensor<4x128x!tt.ptr<f32>>
  %pointers = tt.addptr %base, %offset : tensor<4x128x!tt.ptr<f32>>, tensor<4x128xi32>
  %tile = tt.load %pointers : tensor<4x128x!tt.ptr<f32>>
  tt.return %tile : tensor<4x128xf32>
}

// -----

// The slice starts in the middle of a run, so its runs are not those of the whole index.
// RUN: --target tx81
// REPORT: status "improved"
tt.func public @slice_of_runs(%in: !tt.ptr<f32>, %out: !tt.ptr<f32>) {
  %lanes = tt.make_range {end = 128 : i32, start = 0 : i32} : tensor<128xi32>
  %period = arith.constant dense<48> : tensor<128xi32>
  %column = arith.remsi %lanes, %period : tensor<128xi32>
  %base = tt.splat %in : !tt.ptr<f32> -> tensor<128x!tt.ptr<f32>>
  %from = tt.addptr %base, %column : tensor<128x!tt.ptr<f32>>, tensor<128xi32>
  %whole = tt.load %from : tensor<128x!tt.ptr<f32>>
  %half = tensor.extract_slice %whole[64] [64] [1] : tensor<128xf32> to tensor<64xf32>
  %range = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
  %target = tt.splat %out : !tt.ptr<f32> -> tensor<64x!tt.ptr<f32>>
  %to = tt.addptr %target, %range : tensor<64x!tt.ptr<f32>>, tensor<64xi32>
  tt.store %to, %half : tensor<64x!tt.ptr<f32>>
  tt.return
}
