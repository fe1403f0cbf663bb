// A factor of a whole row leaves its sum.
// RUN: --target tx81 --fast-math
// USES: factor-out-of-total
tt.func @of_row(%y: tensor<4x1024xf32>, %s: tensor<4x1xf32>) -> tensor<4xf32> {
  %factors = tt.broadcast %s : tensor<4x1xf32> -> tensor<4x1024xf32>
  %x = arith.mulf %y, %factors : tensor<4x1024xf32>
  %total = "tt.reduce"(%x) <{axis = 1 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %next = arith.addf %a, %b : f32
    tt.reduce.return %next : f32
  }) : (tensor<4x1024xf32>) -> tensor<4xf32>
  tt.return %total : tensor<4xf32>
}

// -----
// RUN: --target tx81
// CHECK: "tt.reduce"(%x)
tt.func @exact(%y: tensor<4x1024xf32>, %s: tensor<4x1xf32>) -> tensor<4xf32> {
  %factors = tt.broadcast %s : tensor<4x1xf32> -> tensor<4x1024xf32>
  %x = arith.mulf %y, %factors : tensor<4x1024xf32>
  %total = "tt.reduce"(%x) <{axis = 1 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %next = arith.addf %a, %b : f32
    tt.reduce.return %next : f32
  }) : (tensor<4x1024xf32>) -> tensor<4xf32>
  tt.return %total : tensor<4xf32>
}

// -----
// RUN: --target tx81 --fast-math
// CHECK: "tt.reduce"(%x)
tt.func @of_column(%y: tensor<4x1024xf32>, %s: tensor<1x1024xf32>) -> tensor<4xf32> {
  %factors = tt.broadcast %s : tensor<1x1024xf32> -> tensor<4x1024xf32>
  %x = arith.mulf %y, %factors : tensor<4x1024xf32>
  %total = "tt.reduce"(%x) <{axis = 1 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %next = arith.addf %a, %b : f32
    tt.reduce.return %next : f32
  }) : (tensor<4x1024xf32>) -> tensor<4xf32>
  tt.return %total : tensor<4xf32>
}
