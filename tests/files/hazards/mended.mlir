// The splat is hoisted out of the loop. A branch that then only chose between two tensors would not compile.
// RUN: --target tx81
// USES: copy-into-own-buffer
// REPORT: legal_after true
tt.func @hoisted(%c: i1, %s: f32, %a: tensor<4096xf32>) -> tensor<4096xf32> {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c9 = arith.constant 9 : i32
  %nines = arith.constant dense<9.0> : tensor<4096xf32>
  %result = scf.for %i = %c0 to %c9 step %c1 iter_args(%x = %a) -> (tensor<4096xf32>) : i32 {
    %divisor = scf.if %c -> (tensor<4096xf32>) {
      %given = tt.splat %s : f32 -> tensor<4096xf32>
      %odd = math.erf %a : tensor<4096xf32>
      %sum = arith.addf %odd, %given : tensor<4096xf32>
      scf.yield %sum : tensor<4096xf32>
    } else {
      scf.yield %nines : tensor<4096xf32>
    }
    %quotient = arith.divf %x, %divisor : tensor<4096xf32>
    scf.yield %quotient : tensor<4096xf32>
  }
  tt.return %result : tensor<4096xf32>
}

// -----
// A hazard that the input has is reported, and goes if that costs nothing: these lanes are never negative.
// RUN: --target tx81
// REPORT: hazards []
// CHECK-NOT: arith.cmpi
tt.func @needless_bound(%p: !tt.ptr<f32>) -> tensor<64xf32> {
  %zeros = arith.constant dense<0> : tensor<64xi32>
  %range = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
  %natural = arith.cmpi sge, %range, %zeros : tensor<64xi32>
  %base = tt.splat %p : !tt.ptr<f32> -> tensor<64x!tt.ptr<f32>>
  %at = tt.addptr %base, %range : tensor<64x!tt.ptr<f32>>, tensor<64xi32>
  %loaded = tt.load %at, %natural : tensor<64x!tt.ptr<f32>>
  tt.return %loaded : tensor<64xf32>
}
