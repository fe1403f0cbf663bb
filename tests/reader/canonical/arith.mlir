func.func @numbers(%i: i32, %x: tensor<2xf32>, %c: i1) -> (i64, tensor<2xf32>) {
  %true = arith.constant true
  %least = arith.constant -9223372036854775808 : i64
  %byte = arith.constant -1 : i8
  %minus_zero = arith.constant -0.000000e+00 : f32
  %tenth = arith.constant 1.000000e-01 : f64
  %nan = arith.constant 0x7FC00000 : f32
  %infinity = arith.constant dense<0xFC00> : tensor<2xf16>
  %grid = arith.constant dense<[[1, 2], [3, -4]]> : tensor<2x2xi32>
  %flags = arith.constant dense<[true, false]> : tensor<2xi1>
  %sum = arith.addi %i, %i overflow<nsw, nuw> : i32
  %wide = arith.extsi %sum : i32 to i64
  %place = arith.index_cast %i : i32 to index
  %product = arith.mulf %x, %x fastmath<nnan,ninf> : tensor<2xf32>
  %fused = math.fma %x, %x, %product fastmath<fast> : tensor<2xf32>
  %half = arith.truncf %fused : tensor<2xf32> to tensor<2xbf16>
  %below = arith.cmpf ult, %x, %product : tensor<2xf32>
  %each = arith.select %below, %x, %fused : tensor<2xi1>, tensor<2xf32>
  %whole = arith.select %c, %each, %x : tensor<2xf32>
  %nothing = ub.poison : i32
  func.return %wide, %whole : i64, tensor<2xf32>
}
func.func private @declared(i32) -> i32
