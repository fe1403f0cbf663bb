// A tile lies wholly in one part of a concatenation, and loads only that part.
// RUN: --target sm90 --set least_gain=0 --disable whole-tile --set global_bytes_per_cycle=100
// USES: compare-aligned-tile select-as-branch
// CHECK: scf.if
tt.func public @concatenate(%a: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %b: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %y: !tt.ptr<f32> {tt.divisibility = 16 : i32}) {
  %cst = arith.constant dense<0.000000e+00> : tensor<256xf32>
  %cst_0 = arith.constant dense<512> : tensor<256xi32>
  %c256_i32 = arith.constant 256 : i32
  %c3_i32 = arith.constant 3 : i32
  %i = tt.get_program_id x : i32
  %i_1 = arith.andi %i, %c3_i32 : i32
  %i_2 = arith.muli %i_1, %c256_i32 : i32
  %i_3 = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %i_4 = tt.splat %i_2 : i32 -> tensor<256xi32>
  %i_5 = arith.addi %i_4, %i_3 : tensor<256xi32>
  %left = arith.cmpi slt, %i_5, %cst_0 : tensor<256xi32>
  %0 = tt.splat %y : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %1 = tt.addptr %0, %i_5 : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %2 = tt.splat %a : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %3 = tt.addptr %2, %i_5 : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %4 = tt.load %3, %left, %cst : tensor<256x!tt.ptr<f32>>
  %5 = tt.extern_elementwise %4 {libname = "", libpath = "", pure = true, symbol = "__nv_tanhf"} : (tensor<256xf32>) -> tensor<256xf32>
  %6 = tt.splat %b : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %7 = tt.addptr %6, %i_5 : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %8 = arith.cmpi sge, %i_5, %cst_0 : tensor<256xi32>
  %9 = tt.load %7, %8, %cst : tensor<256x!tt.ptr<f32>>
  %10 = tt.extern_elementwise %9 {libname = "", libpath = "", pure = true, symbol = "__nv_erff"} : (tensor<256xf32>) -> tensor<256xf32>
  %11 = arith.select %left, %5, %10 : tensor<256xi1>, tensor<256xf32>
  tt.store %1, %11 : tensor<256x!tt.ptr<f32>>
  tt.return
}

// -----
// Bytes wrap round in the middle of a tile of 256, so the first lane does not speak for the others.
// RUN: --target sm90 --set least_gain=0
// CHECK: arith.cmpi slt
tt.func public @wrapped(%y: !tt.ptr<i8> {tt.divisibility = 16 : i32}) {
  %cst = arith.constant dense<0> : tensor<256xi32>
  %c256_i32 = arith.constant 256 : i32
  %i = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %0 = tt.splat %y : !tt.ptr<i8> -> tensor<256x!tt.ptr<i8>>
  %1 = tt.addptr %0, %i : tensor<256x!tt.ptr<i8>>, tensor<256xi32>
  %2 = tt.get_program_id x : i32
  %3 = arith.muli %2, %c256_i32 : i32
  %4 = tt.splat %3 : i32 -> tensor<256xi32>
  %5 = arith.addi %4, %i : tensor<256xi32>
  %6 = arith.trunci %5 : tensor<256xi32> to tensor<256xi8>
  %7 = arith.extsi %6 : tensor<256xi8> to tensor<256xi32>
  %8 = arith.cmpi slt, %7, %cst : tensor<256xi32>
  %9 = arith.extui %8 : tensor<256xi1> to tensor<256xi8>
  tt.store %1, %9 : tensor<256x!tt.ptr<i8>>
  tt.return
}

// -----
// All lanes of a tile within one row read one weight.
// RUN: --target sm90 --set least_gain=0 --set global_bytes_per_cycle=100
// USES: load-once
tt.func public @one_weight(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %w: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %n: i32) {
  %c512_i32 = arith.constant 512 : i32
  %i = tt.get_program_id x : i32
  %i_0 = arith.muli %i, %c512_i32 : i32
  %i_1 = tt.make_range {end = 512 : i32, start = 0 : i32} : tensor<512xi32>
  %i_2 = tt.splat %i_0 : i32 -> tensor<512xi32>
  %i_3 = arith.addi %i_2, %i_1 : tensor<512xi32>
  %0 = tt.splat %x : !tt.ptr<f32> -> tensor<512x!tt.ptr<f32>>
  %1 = tt.addptr %0, %i_3 : tensor<512x!tt.ptr<f32>>, tensor<512xi32>
  %2 = tt.load %1 : tensor<512x!tt.ptr<f32>>
  %3 = tt.splat %n : i32 -> tensor<512xi32>
  %4 = arith.divsi %i_3, %3 : tensor<512xi32>
  %5 = tt.splat %w : !tt.ptr<f32> -> tensor<512x!tt.ptr<f32>>
  %6 = tt.addptr %5, %4 : tensor<512x!tt.ptr<f32>>, tensor<512xi32>
  %7 = tt.load %6 : tensor<512x!tt.ptr<f32>>
  %8 = arith.mulf %2, %7 : tensor<512xf32>
  tt.store %1, %8 : tensor<512x!tt.ptr<f32>>
  tt.return
}
