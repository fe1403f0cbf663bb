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

// -----
// What an `scf.while` carries must stay in its buffer, and a sum is made in that of its first operand.
// RUN: --target tx81
// USES: copy-into-own-buffer
// REPORT: legal_before false
// REPORT: legal_after true
tt.func @carried(%p: !tt.ptr<f32>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  %trips = arith.andi %n, %c3 : i32
  %zeros = arith.constant dense<0.0> : tensor<64xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %range = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
  %base = tt.splat %p : !tt.ptr<f32> -> tensor<64x!tt.ptr<f32>>
  %at = tt.addptr %base, %range : tensor<64x!tt.ptr<f32>>, tensor<64xi32>
  %result:3 = scf.while (%i = %c0, %sum = %zeros, %count = %zero)
      : (i32, tensor<64xf32>, tensor<1xf32>) -> (i32, tensor<64xf32>, tensor<1xf32>) {
    %goes_on = arith.cmpi slt, %i, %trips : i32
    scf.condition(%goes_on) %i, %sum, %count : i32, tensor<64xf32>, tensor<1xf32>
  } do {
  ^bb0(%i: i32, %sum: tensor<64xf32>, %count: tensor<1xf32>):
    %loaded = tt.load %at : tensor<64x!tt.ptr<f32>>
    %more = arith.addf %loaded, %sum : tensor<64xf32>
    %grown = math.exp %count : tensor<1xf32>
    %ratio = arith.divf %count, %grown : tensor<1xf32>
    %next = arith.addi %i, %c1 : i32
    scf.yield %next, %more, %ratio : i32, tensor<64xf32>, tensor<1xf32>
  }
  %counts = tt.broadcast %result#2 : tensor<1xf32> -> tensor<64xf32>
  %total = arith.addf %result#1, %counts : tensor<64xf32>
  tt.store %at, %total : tensor<64x!tt.ptr<f32>>
  tt.return
}

// -----
// A loop that hands one argument on as another, or divides one, needs a copy of it.
// RUN: --target tx81
// REPORT: legal_before false
// REPORT: legal_after true
tt.func @handed_on(%p: !tt.ptr<f32>) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c5 = arith.constant 5 : i32
  %ones = arith.constant dense<1.0> : tensor<64xf32>
  %range = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
  %base = tt.splat %p : !tt.ptr<f32> -> tensor<64x!tt.ptr<f32>>
  %at = tt.addptr %base, %range : tensor<64x!tt.ptr<f32>>, tensor<64xi32>
  %loaded = tt.load %at : tensor<64x!tt.ptr<f32>>
  %result:2 = scf.for %i = %c0 to %c5 step %c1 iter_args(%a = %loaded, %b = %ones) -> (tensor<64xf32>, tensor<64xf32>) : i32 {
    %quotient = arith.divf %a, %b : tensor<64xf32>
    scf.yield %b, %quotient : tensor<64xf32>, tensor<64xf32>
  }
  tt.store %at, %result#1 : tensor<64x!tt.ptr<f32>>
  tt.return
}

// -----
// A strided load becomes a view of rows of one element, which a dot cannot take as its accumulator.
// RUN: --target tx81
// USES: load-element-rows copy-into-own-buffer
// REPORT: legal_after true
tt.func @accumulator(%p: !tt.ptr<f32>, %a: tensor<1x16xf16>, %b: tensor<16x64xf16>) -> tensor<1x64xf32> {
  %two = arith.constant dense<2> : tensor<1x64xi32>
  %range = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
  %row = tt.expand_dims %range {axis = 0 : i32} : tensor<64xi32> -> tensor<1x64xi32>
  %offsets = arith.muli %row, %two : tensor<1x64xi32>
  %base = tt.splat %p : !tt.ptr<f32> -> tensor<1x64x!tt.ptr<f32>>
  %at = tt.addptr %base, %offsets : tensor<1x64x!tt.ptr<f32>>, tensor<1x64xi32>
  %bias = tt.load %at : tensor<1x64x!tt.ptr<f32>>
  %product = tt.dot %a, %b, %bias : tensor<1x16xf16> * tensor<16x64xf16> -> tensor<1x64xf32>
  tt.return %product : tensor<1x64xf32>
}

// -----
// The halves of a split lie in every other element, and a vector command would ignore that.
// The range gets cheaper, which pays for the copies.
// RUN: --target tx81
// USES: copy-into-own-buffer
// REPORT: hazards []
tt.func @halves(%pairs: tensor<64x2xf32>) -> (tensor<64xf32>, tensor<1024xi32>) {
  %real, %imaginary = tt.split %pairs : tensor<64x2xf32> -> tensor<64xf32>
  %larger = arith.maxnumf %real, %imaginary : tensor<64xf32>
  %lane = tt.make_range {end = 1024 : i32, start = 0 : i32} : tensor<1024xi32>
  tt.return %larger, %lane : tensor<64xf32>, tensor<1024xi32>
}

// -----
// RUN: --target tx81
// USES: reshape-through-flat
// REPORT: legal_before false
// REPORT: legal_after true
tt.func @regrouped(%x: tensor<4x16xf32>) -> tensor<2x32xf32> {
  %r = tt.reshape %x : tensor<4x16xf32> -> tensor<2x32xf32>
  tt.return %r : tensor<2x32xf32>
}
