// A resize reads each element of a short span about twice, so one transfer of the span will do.
// RUN: --target tx81
// USES: load-span
tt.func public @resize(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %y: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %scale: f32, %n: i32) {
  %at = arith.constant dense<3.700000e-01> : tensor<1024xf32>
  %c1024_i32 = arith.constant 1024 : i32
  %i = tt.get_program_id x : i32
  %i_0 = arith.muli %i, %c1024_i32 : i32
  %i_1 = tt.make_range {end = 1024 : i32, start = 0 : i32} : tensor<1024xi32>
  %i_2 = tt.splat %i_0 : i32 -> tensor<1024xi32>
  %i_3 = arith.addi %i_2, %i_1 : tensor<1024xi32>
  %at_4 = arith.sitofp %i_3 : tensor<1024xi32> to tensor<1024xf32>
  %at_5 = arith.mulf %at_4, %at : tensor<1024xf32>
  %at_6 = arith.fptosi %at_5 : tensor<1024xf32> to tensor<1024xi32>
  %0 = tt.splat %y : !tt.ptr<f32> -> tensor<1024x!tt.ptr<f32>>
  %1 = tt.addptr %0, %i_3 : tensor<1024x!tt.ptr<f32>>, tensor<1024xi32>
  %2 = tt.splat %x : !tt.ptr<f32> -> tensor<1024x!tt.ptr<f32>>
  %3 = tt.addptr %2, %at_6 : tensor<1024x!tt.ptr<f32>>, tensor<1024xi32>
  %4 = tt.splat %n : i32 -> tensor<1024xi32>
  %5 = arith.cmpi slt, %i_3, %4 : tensor<1024xi32>
  %6 = tt.load %3, %5 : tensor<1024x!tt.ptr<f32>>
  tt.store %1, %6, %5 : tensor<1024x!tt.ptr<f32>>
  tt.return
}

// -----
// Loaded indices may leave gaps, which are read only if the user allows it.
// RUN: --target tx81
// USES: gather-by-element
tt.func public @lookup(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %indices: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %y: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %n: i32) {
  %cst = arith.constant dense<3> : tensor<256xi32>
  %at = arith.constant dense<1023> : tensor<256xi32>
  %at_0 = arith.constant dense<0> : tensor<256xi32>
  %i = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %at_1 = tt.splat %indices : !tt.ptr<i32> -> tensor<256x!tt.ptr<i32>>
  %at_2 = tt.addptr %at_1, %i : tensor<256x!tt.ptr<i32>>, tensor<256xi32>
  %at_3 = tt.splat %n : i32 -> tensor<256xi32>
  %at_4 = arith.cmpi slt, %i, %at_3 : tensor<256xi32>
  %at_5 = tt.load %at_2, %at_4, %at_0 : tensor<256x!tt.ptr<i32>>
  %at_6 = arith.andi %at_5, %at : tensor<256xi32>
  %0 = tt.splat %y : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %1 = tt.addptr %0, %i : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %2 = arith.muli %at_6, %cst : tensor<256xi32>
  %3 = arith.addi %2, %at_3 : tensor<256xi32>
  %4 = tt.splat %x : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %5 = tt.addptr %4, %3 : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %6 = tt.load %5, %at_4 : tensor<256x!tt.ptr<f32>>
  tt.store %1, %6, %at_4 : tensor<256x!tt.ptr<f32>>
  tt.return
}

// -----
// A scatter stops at the last lane that is on.
// RUN: --target tx81
// USES: scatter-by-element
tt.func public @scatter(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %indices: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %y: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %n: i32) {
  %at = arith.constant dense<3> : tensor<256xi32>
  %at_0 = arith.constant dense<0> : tensor<256xi32>
  %i = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %at_1 = tt.splat %indices : !tt.ptr<i32> -> tensor<256x!tt.ptr<i32>>
  %at_2 = tt.addptr %at_1, %i : tensor<256x!tt.ptr<i32>>, tensor<256xi32>
  %at_3 = tt.splat %n : i32 -> tensor<256xi32>
  %at_4 = arith.cmpi slt, %i, %at_3 : tensor<256xi32>
  %at_5 = tt.load %at_2, %at_4, %at_0 : tensor<256x!tt.ptr<i32>>
  %at_6 = arith.muli %at_5, %at : tensor<256xi32>
  %at_7 = arith.addi %at_6, %at_3 : tensor<256xi32>
  %0 = tt.splat %y : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %1 = tt.addptr %0, %at_7 : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %2 = tt.splat %x : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %3 = tt.addptr %2, %i : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %4 = tt.load %3, %at_4 : tensor<256x!tt.ptr<f32>>
  tt.store %1, %4, %at_4 : tensor<256x!tt.ptr<f32>>
  tt.return
}

// -----
// A masked atomic that is not made in pieces lowers lane by lane.
// RUN: --target tx81 --disable atomic-in-pieces
// USES: atomic-by-element
// REPORT: legal_after true
tt.func public @histogram(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %counts: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %n: i32) {
  %cst = arith.constant dense<2> : tensor<16xi32>
  %i = tt.make_range {end = 16 : i32, start = 0 : i32} : tensor<16xi32>
  %0 = tt.get_program_id x : i32
  %1 = arith.muli %0, %n : i32
  %2 = tt.addptr %counts, %1 : !tt.ptr<f32>, i32
  %3 = arith.muli %i, %cst : tensor<16xi32>
  %4 = tt.splat %2 : !tt.ptr<f32> -> tensor<16x!tt.ptr<f32>>
  %5 = tt.addptr %4, %3 : tensor<16x!tt.ptr<f32>>, tensor<16xi32>
  %6 = tt.splat %x : !tt.ptr<f32> -> tensor<16x!tt.ptr<f32>>
  %7 = tt.addptr %6, %i : tensor<16x!tt.ptr<f32>>, tensor<16xi32>
  %8 = tt.load %7 : tensor<16x!tt.ptr<f32>>
  %9 = tt.splat %n : i32 -> tensor<16xi32>
  %10 = arith.cmpi slt, %i, %9 : tensor<16xi32>
  %11 = tt.atomic_rmw fadd, acq_rel, gpu, %5, %8, %10 : (tensor<16x!tt.ptr<f32>>, tensor<16xf32>, tensor<16xi1>) -> tensor<16xf32>
  tt.return
}

// -----
// Each gather becomes a loop, and the two loops one.
// RUN: --target tx81
// USES: gather-by-element fuse-loops
// CHECK-COUNT-1: scf.for
tt.func public @two_lookups(%x: !tt.ptr<f32>, %y: !tt.ptr<f32>, %at: tensor<256xi32>) -> tensor<256xf32> {
  %xs = tt.splat %x : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %ys = tt.splat %y : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %step = arith.constant dense<7> : tensor<256xi32>
  %offset = arith.remsi %at, %step : tensor<256xi32>
  %from_x = tt.addptr %xs, %offset : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %from_y = tt.addptr %ys, %offset : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %a = tt.load %from_x : tensor<256x!tt.ptr<f32>>
  %b = tt.load %from_y : tensor<256x!tt.ptr<f32>>
  %sum = arith.addf %a, %b : tensor<256xf32>
  tt.return %sum : tensor<256xf32>
}
