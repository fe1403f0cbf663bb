// Bits that are regrouped and regrouped back.
// RUN: --target tx81
// CHECK-NOT: dsa.bitcast
tt.func @there_and_back(%x: tensor<32xi64>) -> tensor<32xi64> {
  %halves = dsa.bitcast %x : tensor<32xi64> -> tensor<64xi32>
  %y = dsa.bitcast %halves : tensor<64xi32> -> tensor<32xi64>
  tt.return %y : tensor<32xi64>
}

// -----
// A run that cuts no source element narrows the load.
// RUN: --target tx81
// USES: run-of-regrouped
// CHECK: tensor<16xi64> -> tensor<32xi32>
tt.func @whole_elements(%in: !tt.ptr<i64>) -> tensor<32xi32> {
  %range = tt.make_range {start = 0 : i32, end = 1024 : i32} : tensor<1024xi32>
  %base = tt.splat %in : !tt.ptr<i64> -> tensor<1024x!tt.ptr<i64>>
  %pointers = tt.addptr %base, %range : tensor<1024x!tt.ptr<i64>>, tensor<1024xi32>
  %x = tt.load %pointers : tensor<1024x!tt.ptr<i64>>
  %halves = dsa.bitcast %x : tensor<1024xi64> -> tensor<2048xi32>
  %run = "dsa.extract_slice"(%halves) <{sizes = array<i64: 32>, static_offsets = array<i64: 6>, strides = array<i64: 1>}> : (tensor<2048xi32>) -> tensor<32xi32>
  tt.return %run : tensor<32xi32>
}

// -----
// A value that only passes through buffers needs none.
// RUN: --target tx81
// USES: forward-staging
// CHECK-NOT: dsa.
tt.func @through_buffers(%x: tensor<64xf32>) -> tensor<64xf32> {
  %a = dsa.alloc [64] : memref<64xf32>
  %b = dsa.alloc [64] : memref<64xf32>
  dsa.to_buffer %x, %a : tensor<64xf32>, memref<64xf32>
  dsa.copy %a, %b : memref<64xf32>, memref<64xf32>
  %y = dsa.to_tensor %b {writable = true} : memref<64xf32> -> tensor<64xf32>
  tt.return %y : tensor<64xf32>
}

// -----
// A copy keeps what its source held then.
// RUN: --target tx81
// CHECK: tt.return %x, %y
tt.func @copied_before_write(%x: tensor<64xf32>, %y: tensor<64xf32>) -> (tensor<64xf32>, tensor<64xf32>) {
  %a = dsa.alloc [64] : memref<64xf32>
  %b = dsa.alloc [64] : memref<64xf32>
  dsa.to_buffer %x, %a : tensor<64xf32>, memref<64xf32>
  dsa.copy %a, %b : memref<64xf32>, memref<64xf32>
  dsa.to_buffer %y, %a : tensor<64xf32>, memref<64xf32>
  %old = dsa.to_tensor %b {writable = true} : memref<64xf32> -> tensor<64xf32>
  %new = dsa.to_tensor %a {writable = true} : memref<64xf32> -> tensor<64xf32>
  tt.return %old, %new : tensor<64xf32>, tensor<64xf32>
}

// -----
// Equal cumsums are one.
// RUN: --target sunrise
// CHECK-COUNT-1: tle.exclusive_cumsum
// RUN: --target tx81
// CHECK-COUNT-1: tle.exclusive_cumsum
tt.func @twice(%x: tensor<64xf32>) -> (tensor<64xf32>, f32) {
  %sums, %unused_total = tle.exclusive_cumsum %x {axis = 0 : i32, reverse = false} : tensor<64xf32> -> tensor<64xf32>, f32
  %unused_sums, %total = tle.exclusive_cumsum %x {axis = 0 : i32, reverse = false} : tensor<64xf32> -> tensor<64xf32>, f32
  tt.return %sums, %total : tensor<64xf32>, f32
}
