// A stride that is most likely 1 is tested once.
// RUN: --target sm90 --set least_gain=0 --set global_bytes_per_cycle=100
// USES: unit-stride
tt.func public @strided(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %y: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %stride: i32) {
  %i = tt.make_range {end = 4096 : i32, start = 0 : i32} : tensor<4096xi32>
  %0 = tt.splat %y : !tt.ptr<f32> -> tensor<4096x!tt.ptr<f32>>
  %1 = tt.addptr %0, %i : tensor<4096x!tt.ptr<f32>>, tensor<4096xi32>
  %2 = tt.splat %stride : i32 -> tensor<4096xi32>
  %3 = arith.muli %i, %2 : tensor<4096xi32>
  %4 = tt.splat %x : !tt.ptr<f32> -> tensor<4096x!tt.ptr<f32>>
  %5 = tt.addptr %4, %3 : tensor<4096x!tt.ptr<f32>>, tensor<4096xi32>
  %6 = tt.load %5 : tensor<4096x!tt.ptr<f32>>
  tt.store %1, %6 : tensor<4096x!tt.ptr<f32>>
  tt.return
}
