// Rows that a mask cuts short are two blocks of columns.
// RUN: --target tx81
// USES: load-by-columns store-by-columns
tt.func @cut_columns(%p: !tt.ptr<f32>, %q: !tt.ptr<f32>, %n: i32) {
  %lanes = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
  %rows = tt.expand_dims %lanes {axis = 1 : i32} : tensor<64xi32> -> tensor<64x1xi32>
  %columns = tt.expand_dims %lanes {axis = 0 : i32} : tensor<64xi32> -> tensor<1x64xi32>
  %stride = arith.constant dense<100> : tensor<64x1xi32>
  %skipped = arith.muli %rows, %stride : tensor<64x1xi32>
  %down = tt.broadcast %skipped : tensor<64x1xi32> -> tensor<64x64xi32>
  %along = tt.broadcast %columns : tensor<1x64xi32> -> tensor<64x64xi32>
  %offset = arith.addi %down, %along : tensor<64x64xi32>
  %ns = tt.splat %n : i32 -> tensor<1x64xi32>
  %is_inside = arith.cmpi slt, %columns, %ns : tensor<1x64xi32>
  %mask = tt.broadcast %is_inside : tensor<1x64xi1> -> tensor<64x64xi1>
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<64x64x!tt.ptr<f32>>
  %from = tt.addptr %ps, %offset : tensor<64x64x!tt.ptr<f32>>, tensor<64x64xi32>
  %qs = tt.splat %q : !tt.ptr<f32> -> tensor<64x64x!tt.ptr<f32>>
  %to = tt.addptr %qs, %offset : tensor<64x64x!tt.ptr<f32>>, tensor<64x64xi32>
  %zeros = arith.constant dense<0.0> : tensor<64x64xf32>
  %loaded = tt.load %from, %mask, %zeros : tensor<64x64x!tt.ptr<f32>>
  %exp = math.exp %loaded : tensor<64x64xf32>
  tt.store %to, %exp, %mask : tensor<64x64x!tt.ptr<f32>>
  tt.return
}

// -----
// Whole rows are one transfer as they are.
// RUN: --target tx81
// CHECK-NOT: scf.if
tt.func @cut_rows(%p: !tt.ptr<f32>, %q: !tt.ptr<f32>, %n: i32) {
  %lanes = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
  %rows = tt.expand_dims %lanes {axis = 1 : i32} : tensor<64xi32> -> tensor<64x1xi32>
  %columns = tt.expand_dims %lanes {axis = 0 : i32} : tensor<64xi32> -> tensor<1x64xi32>
  %stride = arith.constant dense<100> : tensor<64x1xi32>
  %skipped = arith.muli %rows, %stride : tensor<64x1xi32>
  %down = tt.broadcast %skipped : tensor<64x1xi32> -> tensor<64x64xi32>
  %along = tt.broadcast %columns : tensor<1x64xi32> -> tensor<64x64xi32>
  %offset = arith.addi %down, %along : tensor<64x64xi32>
  %ns = tt.splat %n : i32 -> tensor<64x1xi32>
  %is_inside = arith.cmpi slt, %rows, %ns : tensor<64x1xi32>
  %mask = tt.broadcast %is_inside : tensor<64x1xi1> -> tensor<64x64xi1>
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<64x64x!tt.ptr<f32>>
  %from = tt.addptr %ps, %offset : tensor<64x64x!tt.ptr<f32>>, tensor<64x64xi32>
  %qs = tt.splat %q : !tt.ptr<f32> -> tensor<64x64x!tt.ptr<f32>>
  %to = tt.addptr %qs, %offset : tensor<64x64x!tt.ptr<f32>>, tensor<64x64xi32>
  %zeros = arith.constant dense<0.0> : tensor<64x64xf32>
  %loaded = tt.load %from, %mask, %zeros : tensor<64x64x!tt.ptr<f32>>
  %exp = math.exp %loaded : tensor<64x64xf32>
  tt.store %to, %exp, %mask : tensor<64x64x!tt.ptr<f32>>
  tt.return
}

// -----
// RUN: --target tx81
// USES: atomic-in-pieces
tt.func @bounded_atomic(%p: !tt.ptr<f32>, %a: tensor<256xf32>, %n: i32) {
  %program = tt.get_program_id x : i32
  %size = arith.constant 256 : i32
  %start = arith.muli %program, %size : i32
  %starts = tt.splat %start : i32 -> tensor<256xi32>
  %lanes = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %x = arith.addi %starts, %lanes : tensor<256xi32>
  %ns = tt.splat %n : i32 -> tensor<256xi32>
  %mask = arith.cmpi slt, %x, %ns : tensor<256xi32>
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %at = tt.addptr %ps, %x : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %old = tt.atomic_rmw fadd, acq_rel, gpu, %at, %a, %mask : (tensor<256x!tt.ptr<f32>>, tensor<256xf32>, tensor<256xi1>) -> tensor<256xf32>
  tt.return
}

// -----
// The lanes that are on are no prefix.
// RUN: --target tx81
// CHECK-NOT: tensor<128x
tt.func @scattered_atomic(%p: !tt.ptr<f32>, %a: tensor<256xf32>, %n: i32) {
  %program = tt.get_program_id x : i32
  %size = arith.constant 256 : i32
  %start = arith.muli %program, %size : i32
  %starts = tt.splat %start : i32 -> tensor<256xi32>
  %lanes = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %x = arith.addi %starts, %lanes : tensor<256xi32>
  %ns = tt.splat %n : i32 -> tensor<256xi32>
  %mask = arith.cmpi ne, %x, %ns : tensor<256xi32>
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %at = tt.addptr %ps, %x : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %old = tt.atomic_rmw fadd, acq_rel, gpu, %at, %a, %mask : (tensor<256x!tt.ptr<f32>>, tensor<256xf32>, tensor<256xi1>) -> tensor<256xf32>
  tt.return
}

// -----
// The old values are needed.
// RUN: --target tx81
// CHECK-NOT: tensor<128x
tt.func @used_atomic(%p: !tt.ptr<f32>, %a: tensor<256xf32>, %n: i32) -> tensor<256xf32> {
  %program = tt.get_program_id x : i32
  %size = arith.constant 256 : i32
  %start = arith.muli %program, %size : i32
  %starts = tt.splat %start : i32 -> tensor<256xi32>
  %lanes = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %x = arith.addi %starts, %lanes : tensor<256xi32>
  %ns = tt.splat %n : i32 -> tensor<256xi32>
  %mask = arith.cmpi slt, %x, %ns : tensor<256xi32>
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %at = tt.addptr %ps, %x : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %old = tt.atomic_rmw fadd, acq_rel, gpu, %at, %a, %mask : (tensor<256x!tt.ptr<f32>>, tensor<256xf32>, tensor<256xi1>) -> tensor<256xf32>
  tt.return %old : tensor<256xf32>
}

// -----
// If `size` fits no integer and there are no rows, the number of columns is unspecified, although the mask is not.
// RUN: --target tx81
// CHECK-NOT: tensor<64x2x
tt.func @open_bound(%p: !tt.ptr<f32>, %q: !tt.ptr<f32>, %size: f32, %m: i32) {
  %n = arith.fptosi %size : f32 to i32
  %lanes = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
  %rows = tt.expand_dims %lanes {axis = 1 : i32} : tensor<64xi32> -> tensor<64x1xi32>
  %columns = tt.expand_dims %lanes {axis = 0 : i32} : tensor<64xi32> -> tensor<1x64xi32>
  %stride = arith.constant dense<100> : tensor<64x1xi32>
  %skipped = arith.muli %rows, %stride : tensor<64x1xi32>
  %down = tt.broadcast %skipped : tensor<64x1xi32> -> tensor<64x64xi32>
  %along = tt.broadcast %columns : tensor<1x64xi32> -> tensor<64x64xi32>
  %offset = arith.addi %down, %along : tensor<64x64xi32>
  %ns = tt.splat %n : i32 -> tensor<1x64xi32>
  %is_inside = arith.cmpi slt, %columns, %ns : tensor<1x64xi32>
  %ms = tt.splat %m : i32 -> tensor<64x1xi32>
  %is_row = arith.cmpi slt, %rows, %ms : tensor<64x1xi32>
  %by_column = tt.broadcast %is_inside : tensor<1x64xi1> -> tensor<64x64xi1>
  %by_row = tt.broadcast %is_row : tensor<64x1xi1> -> tensor<64x64xi1>
  %mask = arith.andi %by_row, %by_column : tensor<64x64xi1>
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<64x64x!tt.ptr<f32>>
  %from = tt.addptr %ps, %offset : tensor<64x64x!tt.ptr<f32>>, tensor<64x64xi32>
  %qs = tt.splat %q : !tt.ptr<f32> -> tensor<64x64x!tt.ptr<f32>>
  %to = tt.addptr %qs, %offset : tensor<64x64x!tt.ptr<f32>>, tensor<64x64xi32>
  %zeros = arith.constant dense<0.0> : tensor<64x64xf32>
  %loaded = tt.load %from, %mask, %zeros : tensor<64x64x!tt.ptr<f32>>
  %exp = math.exp %loaded : tensor<64x64xf32>
  tt.store %to, %exp, %mask : tensor<64x64x!tt.ptr<f32>>
  tt.return
}
