// RUN: --target ascend
// %e2 = |x[i]| uses no flagged op, so it must be NaN where x[i] is.
func.func @k(%x: tensor<64xf32>, %i: index, %j: index) -> (tensor<64xf32>, f32, f32, f32) {
  %n = arith.negf %x fastmath<nnan> : tensor<64xf32>
  %a1 = math.absf %n : tensor<64xf32>
  %a2 = math.absf %x : tensor<64xf32>
  %en = tensor.extract %n[%i] : tensor<64xf32>
  %e1 = tensor.extract %a1[%j] : tensor<64xf32>
  %e2 = tensor.extract %a2[%i] : tensor<64xf32>
  return %n, %en, %e1, %e2 : tensor<64xf32>, f32, f32, f32
}
