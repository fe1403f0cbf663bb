// Terms of a 64-bit offset that share a factor are added before they are multiplied.
// RUN: --target sm90 --set least_gain=0 --disable narrow-index-math
// USES: collect-index
tt.func public @collected(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %y: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %n: i64) {
  %c3_i64 = arith.constant 3 : i64
  %c8_i64 = arith.constant 8 : i64
  %c4_i64 = arith.constant 4 : i64
  %i = tt.make_range {end = 128 : i32, start = 0 : i32} : tensor<128xi32>
  %r = tt.get_program_id x : i32
  %r_0 = arith.extsi %r : i32 to i64
  %0 = tt.splat %y : !tt.ptr<f32> -> tensor<128x!tt.ptr<f32>>
  %1 = tt.addptr %0, %i : tensor<128x!tt.ptr<f32>>, tensor<128xi32>
  %2 = arith.extsi %i : tensor<128xi32> to tensor<128xi64>
  %3 = tt.splat %n : i64 -> tensor<128xi64>
  %4 = arith.muli %2, %3 : tensor<128xi64>
  %5 = arith.muli %r_0, %n : i64
  %6 = arith.muli %5, %c4_i64 : i64
  %7 = tt.splat %6 : i64 -> tensor<128xi64>
  %8 = arith.addi %4, %7 : tensor<128xi64>
  %9 = arith.muli %5, %c8_i64 : i64
  %10 = tt.splat %9 : i64 -> tensor<128xi64>
  %11 = arith.addi %8, %10 : tensor<128xi64>
  %12 = arith.muli %r_0, %c3_i64 : i64
  %13 = tt.splat %12 : i64 -> tensor<128xi64>
  %14 = arith.addi %11, %13 : tensor<128xi64>
  %15 = tt.splat %x : !tt.ptr<f32> -> tensor<128x!tt.ptr<f32>>
  %16 = tt.addptr %15, %14 : tensor<128x!tt.ptr<f32>>, tensor<128xi64>
  %17 = tt.load %16 : tensor<128x!tt.ptr<f32>>
  tt.store %1, %17 : tensor<128x!tt.ptr<f32>>
  tt.return
}

// -----
// Behind a guard, a 32-bit sum is widened term by term.
// RUN: --target sm90 --set least_gain=0 --set global_bytes_per_cycle=100
// USES: index-never-wraps
tt.func public @widened(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %y: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %n: i64) {
  %j = arith.constant dense<3> : tensor<1024xi32>
  %c1024_i32 = arith.constant 1024 : i32
  %i = tt.get_program_id x : i32
  %i_0 = arith.muli %i, %c1024_i32 : i32
  %i_1 = tt.make_range {end = 1024 : i32, start = 0 : i32} : tensor<1024xi32>
  %i_2 = tt.splat %i_0 : i32 -> tensor<1024xi32>
  %i_3 = arith.addi %i_2, %i_1 : tensor<1024xi32>
  %j_4 = arith.muli %i_3, %j : tensor<1024xi32>
  %0 = tt.splat %y : !tt.ptr<f32> -> tensor<1024x!tt.ptr<f32>>
  %1 = tt.addptr %0, %i_3 : tensor<1024x!tt.ptr<f32>>, tensor<1024xi32>
  %2 = arith.addi %i_3, %j_4 : tensor<1024xi32>
  %3 = arith.extsi %2 : tensor<1024xi32> to tensor<1024xi64>
  %4 = tt.splat %n : i64 -> tensor<1024xi64>
  %5 = arith.muli %3, %4 : tensor<1024xi64>
  %6 = arith.extsi %j_4 : tensor<1024xi32> to tensor<1024xi64>
  %7 = arith.muli %6, %4 : tensor<1024xi64>
  %8 = arith.subi %5, %7 : tensor<1024xi64>
  %9 = tt.splat %x : !tt.ptr<f32> -> tensor<1024x!tt.ptr<f32>>
  %10 = tt.addptr %9, %8 : tensor<1024x!tt.ptr<f32>>, tensor<1024xi64>
  %11 = tt.load %10 : tensor<1024x!tt.ptr<f32>>
  tt.store %1, %11 : tensor<1024x!tt.ptr<f32>>
  tt.return
}
