// RUN: --target sm90
// USES: narrow-index-math
// CHECK: scf.if
// CHECK: arith.divui
// CHECK: } else {
// CHECK: arith.divsi
// CHECK: tilesat.versioned
// RUN: --target sm90 --disable narrow-index-math
// REPORT: status "unchanged"
tt.func public @split_by_a_size(%in: !tt.ptr<f16>, %out: !tt.ptr<f16>, %width: i64) {
  %lanes = tt.make_range {end = 1024 : i32, start = 0 : i32} : tensor<1024xi32>
  %index = arith.extsi %lanes : tensor<1024xi32> to tensor<1024xi64>
  %widths = tt.splat %width : i64 -> tensor<1024xi64>
  %row = arith.divsi %index, %widths : tensor<1024xi64>
  %ins = tt.splat %in : !tt.ptr<f16> -> tensor<1024x!tt.ptr<f16>>
  %from = tt.addptr %ins, %row : tensor<1024x!tt.ptr<f16>>, tensor<1024xi64>
  %values = tt.load %from : tensor<1024x!tt.ptr<f16>>
  %outs = tt.splat %out : !tt.ptr<f16> -> tensor<1024x!tt.ptr<f16>>
  %to = tt.addptr %outs, %lanes : tensor<1024x!tt.ptr<f16>>, tensor<1024xi32>
  tt.store %to, %values : tensor<1024x!tt.ptr<f16>>
  tt.return
}

// -----

// Narrowing saves little on each trip, so its long guard would pay only if the loop made many.
// RUN: --target sunrise --set trip_count=1000
// CHECK-NOT: scf.if
tt.func public @few_trips(%in: !tt.ptr<f16>, %out: !tt.ptr<f16>, %stride: i32 {tt.divisibility = 16 : i32}, %trips: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c128 = arith.constant 128 : i64
  %program = tt.get_program_id x : i32
  %programs = tt.get_num_programs x : i32
  %first = arith.extsi %program : i32 to i64
  %apart = arith.extsi %programs : i32 to i64
  %step = arith.extsi %stride : i32 to i64
  %steps = tt.splat %step : i64 -> tensor<128xi64>
  %range = tt.make_range {end = 128 : i32, start = 0 : i32} : tensor<128xi32>
  %lanes = arith.extsi %range : tensor<128xi32> to tensor<128xi64>
  %outs = tt.splat %out : !tt.ptr<f16> -> tensor<128x!tt.ptr<f16>>
  %zeros = arith.constant dense<0.0> : tensor<128xf16>
  scf.for %trip = %c0 to %trips step %c1 : i32 {
    %wide = arith.extsi %trip : i32 to i64
    %skipped = arith.muli %wide, %apart : i64
    %tile = arith.addi %first, %skipped : i64
    %start = arith.muli %tile, %c128 : i64
    %starts = tt.splat %start : i64 -> tensor<128xi64>
    %index = arith.addi %starts, %lanes : tensor<128xi64>
    %offsets = arith.muli %index, %steps : tensor<128xi64>
    %to = tt.addptr %outs, %offsets : tensor<128x!tt.ptr<f16>>, tensor<128xi64>
    tt.store %to, %zeros : tensor<128x!tt.ptr<f16>>
  }
  tt.return
}
