// A division by a number that is known only at run time makes a loop whose trips are too.
// RUN: --target tx81
// USES: load-by-stretches
// CHECK: scf.while
tt.func @gather_rows(%p: !tt.ptr<f32>, %q: !tt.ptr<f32>, %width: i32, %stride: i32) {
  %program = tt.get_program_id x : i32
  %size = arith.constant 256 : i32
  %start = arith.muli %program, %size : i32
  %starts = tt.splat %start : i32 -> tensor<256xi32>
  %lanes = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %x = arith.addi %starts, %lanes : tensor<256xi32>
  %widths = tt.splat %width : i32 -> tensor<256xi32>
  %strides = tt.splat %stride : i32 -> tensor<256xi32>
  %row = arith.divsi %x, %widths : tensor<256xi32>
  %column = arith.remsi %x, %widths : tensor<256xi32>
  %skipped = arith.muli %row, %strides : tensor<256xi32>
  %offset = arith.addi %skipped, %column : tensor<256xi32>
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %from = tt.addptr %ps, %offset : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %qs = tt.splat %q : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %to = tt.addptr %qs, %x : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %loaded = tt.load %from : tensor<256x!tt.ptr<f32>>
  tt.store %to, %loaded : tensor<256x!tt.ptr<f32>>
  tt.return
}

// -----
// RUN: --target tx81
// USES: store-by-stretches
// CHECK: scf.while
tt.func @scatter_rows(%p: !tt.ptr<f32>, %q: !tt.ptr<f32>, %width: i32, %stride: i32) {
  %program = tt.get_program_id x : i32
  %size = arith.constant 256 : i32
  %start = arith.muli %program, %size : i32
  %starts = tt.splat %start : i32 -> tensor<256xi32>
  %lanes = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %x = arith.addi %starts, %lanes : tensor<256xi32>
  %widths = tt.splat %width : i32 -> tensor<256xi32>
  %strides = tt.splat %stride : i32 -> tensor<256xi32>
  %row = arith.divsi %x, %widths : tensor<256xi32>
  %column = arith.remsi %x, %widths : tensor<256xi32>
  %skipped = arith.muli %row, %strides : tensor<256xi32>
  %offset = arith.addi %skipped, %column : tensor<256xi32>
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %from = tt.addptr %ps, %x : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %qs = tt.splat %q : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %to = tt.addptr %qs, %offset : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %loaded = tt.load %from : tensor<256x!tt.ptr<f32>>
  tt.store %to, %loaded : tensor<256x!tt.ptr<f32>>
  tt.return
}

// -----
// A square has no stretches.
// RUN: --target tx81
// CHECK-NOT: scf.while
tt.func @squares(%p: !tt.ptr<f32>, %q: !tt.ptr<f32>) {
  %program = tt.get_program_id x : i32
  %size = arith.constant 256 : i32
  %start = arith.muli %program, %size : i32
  %starts = tt.splat %start : i32 -> tensor<256xi32>
  %lanes = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %x = arith.addi %starts, %lanes : tensor<256xi32>
  %offset = arith.muli %x, %x : tensor<256xi32>
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %from = tt.addptr %ps, %offset : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %qs = tt.splat %q : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %to = tt.addptr %qs, %x : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %loaded = tt.load %from : tensor<256x!tt.ptr<f32>>
  tt.store %to, %loaded : tensor<256x!tt.ptr<f32>>
  tt.return
}

// -----
// Runs of two lanes are two transfers with a stride.
// RUN: --target tx81
// USES: load-by-phases
tt.func @pairs(%p: !tt.ptr<f32>, %q: !tt.ptr<f32>) {
  %program = tt.get_program_id x : i32
  %size = arith.constant 256 : i32
  %start = arith.muli %program, %size : i32
  %starts = tt.splat %start : i32 -> tensor<256xi32>
  %lanes = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %x = arith.addi %starts, %lanes : tensor<256xi32>
  %two = arith.constant dense<2> : tensor<256xi32>
  %far = arith.constant dense<1000> : tensor<256xi32>
  %pair = arith.divsi %x, %two : tensor<256xi32>
  %half = arith.remsi %x, %two : tensor<256xi32>
  %skipped = arith.muli %half, %far : tensor<256xi32>
  %offset = arith.addi %skipped, %pair : tensor<256xi32>
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %from = tt.addptr %ps, %offset : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %qs = tt.splat %q : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %to = tt.addptr %qs, %x : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %loaded = tt.load %from : tensor<256x!tt.ptr<f32>>
  tt.store %to, %loaded : tensor<256x!tt.ptr<f32>>
  tt.return
}
