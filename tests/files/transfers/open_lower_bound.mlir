// Two lower bounds on one axis become their maximum.
// RUN: --target tx81
// CHECK: arith.maxsi
tt.func @two_bounds(%p: !tt.ptr<f32>, %q: !tt.ptr<f32>, %size: f32, %m: i32, %k: i32) {
  %lanes = tt.make_range {end = 16 : i32, start = 0 : i32} : tensor<16xi32>
  %columns = tt.expand_dims %lanes {axis = 0 : i32} : tensor<16xi32> -> tensor<1x16xi32>
  %ns = tt.splat %k : i32 -> tensor<1x16xi32>
  %ms = tt.splat %m : i32 -> tensor<1x16xi32>
  %from_n = arith.cmpi sge, %columns, %ns : tensor<1x16xi32>
  %from_m = arith.cmpi sge, %columns, %ms : tensor<1x16xi32>
  %by_n = tt.broadcast %from_n : tensor<1x16xi1> -> tensor<8x16xi1>
  %by_m = tt.broadcast %from_m : tensor<1x16xi1> -> tensor<8x16xi1>
  %mask = arith.andi %by_n, %by_m : tensor<8x16xi1>
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<8x16x!tt.ptr<f32>>
  %ones = arith.constant dense<1.0> : tensor<8x16xf32>
  %loaded = tt.load %ps, %mask, %ones : tensor<8x16x!tt.ptr<f32>>
  %qs = tt.splat %q : !tt.ptr<f32> -> tensor<8x16x!tt.ptr<f32>>
  tt.store %qs, %loaded : tensor<8x16x!tt.ptr<f32>>
  tt.return
}

// -----
// If `size` fits no integer, the maximum is unspecified, although the lanes below `m` are sure to be off.
// RUN: --target tx81
// CHECK-NOT: arith.maxsi
tt.func @open_bound(%p: !tt.ptr<f32>, %q: !tt.ptr<f32>, %size: f32, %m: i32, %k: i32) {
  %n = arith.fptosi %size : f32 to i32
  %lanes = tt.make_range {end = 16 : i32, start = 0 : i32} : tensor<16xi32>
  %columns = tt.expand_dims %lanes {axis = 0 : i32} : tensor<16xi32> -> tensor<1x16xi32>
  %ns = tt.splat %n : i32 -> tensor<1x16xi32>
  %ms = tt.splat %m : i32 -> tensor<1x16xi32>
  %from_n = arith.cmpi sge, %columns, %ns : tensor<1x16xi32>
  %from_m = arith.cmpi sge, %columns, %ms : tensor<1x16xi32>
  %by_n = tt.broadcast %from_n : tensor<1x16xi1> -> tensor<8x16xi1>
  %by_m = tt.broadcast %from_m : tensor<1x16xi1> -> tensor<8x16xi1>
  %mask = arith.andi %by_n, %by_m : tensor<8x16xi1>
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<8x16x!tt.ptr<f32>>
  %ones = arith.constant dense<1.0> : tensor<8x16xf32>
  %loaded = tt.load %ps, %mask, %ones : tensor<8x16x!tt.ptr<f32>>
  %qs = tt.splat %q : !tt.ptr<f32> -> tensor<8x16x!tt.ptr<f32>>
  tt.store %qs, %loaded : tensor<8x16x!tt.ptr<f32>>
  tt.return
}
