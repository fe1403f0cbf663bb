// The first bound wraps at lane 3, which may be before the second one starts. No lane is stored then.
// RUN: --target tx81
// USES: store-from-lower-bound
tt.func @k(%out: !tt.ptr<f32>, %x: tensor<256xf32>, %is_far: i1, %near: i32, %from: i32) {
  %far = arith.constant 0x7ffffffd : i32
  %zeros = arith.constant dense<0> : tensor<256xi32>
  %lanes = tt.make_range {start = 0 : i32, end = 256 : i32} : tensor<256xi32>
  %offset = arith.select %is_far, %far, %near : i32
  %offsets = tt.splat %offset : i32 -> tensor<256xi32>
  %shifted = arith.addi %lanes, %offsets : tensor<256xi32>
  %is_natural = arith.cmpi sge, %shifted, %zeros : tensor<256xi32>
  %froms = tt.splat %from : i32 -> tensor<256xi32>
  %is_late = arith.cmpi sge, %lanes, %froms : tensor<256xi32>
  %mask = arith.andi %is_natural, %is_late : tensor<256xi1>
  %outs = tt.splat %out : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %to = tt.addptr %outs, %lanes : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  tt.store %to, %x, %mask : tensor<256x!tt.ptr<f32>>
  tt.return
}
