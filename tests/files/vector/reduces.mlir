// Inductor's maximum compiles as the plain one.
// RUN: --target tx81
// USES: reduce-as-maximum
// CHECK: tilesat.reordered
// CHECK: arith.maximumf
tt.func @maximum(%x: tensor<4x64xf32>) -> tensor<4xf32> {
  %total = "tt.reduce"(%x) <{axis = 1 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %is_more = arith.cmpf ogt, %a, %b : f32
    %is_nan = arith.cmpf une, %a, %a : f32
    %is_kept = arith.ori %is_more, %is_nan : i1
    %next = arith.select %is_kept, %a, %b : f32
    tt.reduce.return %next : f32
  }) : (tensor<4x64xf32>) -> tensor<4xf32>
  tt.return %total : tensor<4xf32>
}

// -----
// Where the body compiles, the order stays.
// RUN: --target tx81 --set quirks=-reduce-body
// CHECK-NOT: tilesat.reordered
tt.func @sound_compiler(%x: tensor<4x64xf32>) -> tensor<4xf32> {
  %total = "tt.reduce"(%x) <{axis = 1 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %is_more = arith.cmpf ogt, %a, %b : f32
    %is_nan = arith.cmpf une, %a, %a : f32
    %is_kept = arith.ori %is_more, %is_nan : i1
    %next = arith.select %is_kept, %a, %b : f32
    tt.reduce.return %next : f32
  }) : (tensor<4x64xf32>) -> tensor<4xf32>
  tt.return %total : tensor<4xf32>
}

// -----
// Any other body is applied to neighbours.
// RUN: --target tx81
// USES: reduce-as-tree
// CHECK-NOT: tt.reduce
tt.func @either(%x: tensor<4x64xf32>) -> tensor<4xf32> {
  %total = "tt.reduce"(%x) <{axis = 1 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %b : f32
    %both = arith.mulf %a, %b : f32
    %next = arith.subf %sum, %both : f32
    tt.reduce.return %next : f32
  }) : (tensor<4x64xf32>) -> tensor<4xf32>
  tt.return %total : tensor<4xf32>
}
