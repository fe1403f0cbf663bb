// The mean of eight numbers, and the sum of their squared deviations, by Welford's method.
func.func @welford(%mean_1: tensor<8xf32>) -> (f32, f32) {
  %m2_1 = arith.constant dense<0.0> : tensor<8xf32>
  %weight_1 = arith.constant dense<1.0> : tensor<8xf32>
  %r:3 = "tt.reduce"(%mean_1, %m2_1, %weight_1) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %a_m2: f32, %a_weight: f32, %b: f32, %b_m2: f32, %b_weight: f32):
    %delta = arith.subf %b, %a : f32
    %weight = arith.addf %a_weight, %b_weight : f32
    %share = arith.divf %b_weight, %weight : f32
    %shift = arith.mulf %delta, %share : f32
    %mean = arith.addf %a, %shift : f32
    %square = arith.mulf %delta, %shift : f32
    %between = arith.mulf %square, %a_weight : f32
    %within = arith.addf %a_m2, %b_m2 : f32
    %m2 = arith.addf %within, %between : f32
    tt.reduce.return %mean, %m2, %weight : f32, f32, f32
  }) : (tensor<8xf32>, tensor<8xf32>, tensor<8xf32>) -> (f32, f32, f32)
  return %r#0, %r#1 : f32, f32
}
