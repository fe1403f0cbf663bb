// Library functions that the compiler lacks have ops.
// RUN: --target tx81
// USES: call-as-log2 call-as-expm1 call-as-round call-as-copysign call-as-maximum call-as-minimum
// USES: call-as-fma call-as-division call-as-root round-by-adding
// REPORT: legal_after true
tt.func @calls(%a: tensor<256xf32>, %b: tensor<256xf32>) -> tensor<256xf32> {
  %called = tt.extern_elementwise %a {libname = "", libpath = "", pure = true, symbol = "__nv_log2f"}
    : (tensor<256xf32>) -> tensor<256xf32>
  %called2 = tt.extern_elementwise %called {libname = "", libpath = "", pure = true, symbol = "__nv_expm1f"}
    : (tensor<256xf32>) -> tensor<256xf32>
  %called3 = tt.extern_elementwise %called2 {libname = "", libpath = "", pure = true, symbol = "__nv_roundf"}
    : (tensor<256xf32>) -> tensor<256xf32>
  %called4 = tt.extern_elementwise %a, %b {libname = "", libpath = "", pure = true, symbol = "__nv_fmaxf"}
    : (tensor<256xf32>, tensor<256xf32>) -> tensor<256xf32>
  %called5 = tt.extern_elementwise %a, %b {libname = "", libpath = "", pure = true, symbol = "__nv_fminf"}
    : (tensor<256xf32>, tensor<256xf32>) -> tensor<256xf32>
  %called6 = tt.extern_elementwise %called4, %called5, %a {libname = "", libpath = "", pure = true, symbol = "__nv_fmaf"}
    : (tensor<256xf32>, tensor<256xf32>, tensor<256xf32>) -> tensor<256xf32>
  %called7 = tt.extern_elementwise %called6, %b {libname = "", libpath = "", pure = true, symbol = "__nv_fdiv_rn"}
    : (tensor<256xf32>, tensor<256xf32>) -> tensor<256xf32>
  %called8 = tt.extern_elementwise %called7 {libname = "", libpath = "", pure = true, symbol = "__nv_fsqrt_rn"}
    : (tensor<256xf32>) -> tensor<256xf32>
  %called9 = tt.extern_elementwise %called3, %called8 {libname = "", libpath = "", pure = true, symbol = "__nv_copysignf"}
    : (tensor<256xf32>, tensor<256xf32>) -> tensor<256xf32>
  tt.return %called9 : tensor<256xf32>
}

// -----
// So do the fast ones.
// RUN: --target tx81
// USES: fast-call-as-exp fast-call-as-log fast-call-as-division
tt.func @fast_calls(%a: tensor<256xf32>, %b: tensor<256xf32>) -> tensor<256xf32> {
  %called = tt.extern_elementwise %a {libname = "", libpath = "", pure = true, symbol = "__nv_fast_expf"}
    : (tensor<256xf32>) -> tensor<256xf32>
  %called2 = tt.extern_elementwise %b {libname = "", libpath = "", pure = true, symbol = "__nv_fast_logf"}
    : (tensor<256xf32>) -> tensor<256xf32>
  %called3 = tt.extern_elementwise %called, %called2 {libname = "", libpath = "", pure = true, symbol = "__nv_fast_fdividef"}
    : (tensor<256xf32>, tensor<256xf32>) -> tensor<256xf32>
  tt.return %called3 : tensor<256xf32>
}

// -----
// A division that rounds down is not `arith.divf`.
// RUN: --target tx81
// REPORT: legal_after false
tt.func @rounds_down(%a: tensor<256xf32>, %b: tensor<256xf32>) -> tensor<256xf32> {
  %called = tt.extern_elementwise %a, %b {libname = "", libpath = "", pure = true, symbol = "__nv_fdiv_rd"}
    : (tensor<256xf32>, tensor<256xf32>) -> tensor<256xf32>
  tt.return %called : tensor<256xf32>
}

// -----
// Classes of floats are found by compares.
// RUN: --target tx81
// USES: call-as-nan-test call-as-infinity-test call-as-finite-test
tt.func @classes(%a: tensor<256xf32>, %b: tensor<256xf32>) -> tensor<256xi32> {
  %called = tt.extern_elementwise %a {libname = "", libpath = "", pure = true, symbol = "__nv_isnanf"}
    : (tensor<256xf32>) -> tensor<256xi32>
  %called2 = tt.extern_elementwise %a {libname = "", libpath = "", pure = true, symbol = "__nv_isinff"}
    : (tensor<256xf32>) -> tensor<256xi32>
  %called3 = tt.extern_elementwise %b {libname = "", libpath = "", pure = true, symbol = "__nv_finitef"}
    : (tensor<256xf32>) -> tensor<256xi32>
  %masked = arith.andi %called2, %called3 : tensor<256xi32>
  %mixed = arith.xori %called, %masked : tensor<256xi32>
  tt.return %mixed : tensor<256xi32>
}

// -----
// A square is a product.
// RUN: --target tx81
// USES: integer-square called-square square
tt.func @squares(%a: tensor<256xf32>) -> tensor<256xf32> {
  %c2 = arith.constant dense<2> : tensor<256xi32>
  %called = tt.extern_elementwise %a, %c2 {libname = "", libpath = "", pure = true, symbol = "__nv_powif"}
    : (tensor<256xf32>, tensor<256xi32>) -> tensor<256xf32>
  %c2_ = arith.constant dense<2.0> : tensor<256xf32>
  %called2 = tt.extern_elementwise %called, %c2_ {libname = "", libpath = "", pure = true, symbol = "__nv_powf"}
    : (tensor<256xf32>, tensor<256xf32>) -> tensor<256xf32>
  %powf = math.powf %called2, %c2_ : tensor<256xf32>
  tt.return %powf : tensor<256xf32>
}

// -----
// A cube as two products rounds twice.
// RUN: --target tx81
// REPORT: status "unchanged"
// RUN: --target tx81 --fast-math
// USES: cube
tt.func @cube(%a: tensor<256xf32>) -> tensor<256xf32> {
  %c3 = arith.constant dense<3> : tensor<256xi32>
  %called = tt.extern_elementwise %a, %c3 {libname = "", libpath = "", pure = true, symbol = "__nv_powif"}
    : (tensor<256xf32>, tensor<256xi32>) -> tensor<256xf32>
  tt.return %called : tensor<256xf32>
}

// -----
// Integers are never NaN.
// RUN: --target tx81
// USES: maximum-without-nan minimum-without-nan
tt.func @numbers(%a: tensor<256xi32>, %b: tensor<256xi32>) -> tensor<256xf32> {
  %float = arith.sitofp %a : tensor<256xi32> to tensor<256xf32>
  %float2 = arith.sitofp %b : tensor<256xi32> to tensor<256xf32>
  %larger = arith.maxnumf %float, %float2 : tensor<256xf32>
  %c7 = arith.constant dense<7.0> : tensor<256xf32>
  %smaller = arith.minnumf %larger, %c7 : tensor<256xf32>
  tt.return %smaller : tensor<256xf32>
}

// -----
// Other floats may be, unless a flag says so.
// RUN: --target tx81
// REPORT: status "unchanged"
// RUN: --target tx81 --fast-math=nnan
// USES: maximum-assuming-no-nan minimum-assuming-no-nan
tt.func @floats(%a: tensor<256xf32>, %b: tensor<256xf32>) -> tensor<256xf32> {
  %larger = arith.maxnumf %a, %b : tensor<256xf32>
  %negated = arith.negf %b : tensor<256xf32>
  %smaller = arith.minnumf %larger, %negated : tensor<256xf32>
  tt.return %smaller : tensor<256xf32>
}

// -----
// Against a constant, a compare sorts out the NaN.
// RUN: --target tx81
// USES: maximum-with-number minimum-with-number maximum-with-zero
tt.func @bounds(%a: tensor<256xf32>, %b: tensor<256xf32>) -> tensor<256xf32> {
  %c2 = arith.constant dense<2.0> : tensor<256xf32>
  %larger = arith.maxnumf %a, %c2 : tensor<256xf32>
  %c6 = arith.constant dense<6.0> : tensor<256xf32>
  %smaller = arith.minnumf %b, %c6 : tensor<256xf32>
  %sum = arith.addf %larger, %smaller : tensor<256xf32>
  %c0 = arith.constant dense<0.0> : tensor<256xf32>
  %larger2 = arith.maxnumf %b, %c0 : tensor<256xf32>
  %sum2 = arith.addf %sum, %larger2 : tensor<256xf32>
  tt.return %sum2 : tensor<256xf32>
}

// -----
// The same for a clamp.
// RUN: --target tx81
// USES: clamp-as-bounds
tt.func @clamp(%a: tensor<256xf32>) -> tensor<256xf32> {
  %cm1 = arith.constant dense<-1.0> : tensor<256xf32>
  %c1 = arith.constant dense<1.0> : tensor<256xf32>
  %clamped = tt.clampf %a, %cm1, %c1, propagateNan = none : tensor<256xf32>
  tt.return %clamped : tensor<256xf32>
}

// -----
// A select that lets NaN win differs from the op only between two zeros.
// RUN: --target tx81
// REPORT: status "unchanged"
// RUN: --target tx81 --fast-math=nsz
// USES: selected-maximum selected-minimum
tt.func @selected(%a: tensor<256xf32>, %b: tensor<256xf32>) -> tensor<256xf32> {
  %test = arith.cmpf une, %a, %a : tensor<256xf32>
  %test2 = arith.cmpf ogt, %a, %b : tensor<256xf32>
  %either = arith.ori %test2, %test : tensor<256xi1>
  %chosen = arith.select %either, %a, %b : tensor<256xi1>, tensor<256xf32>
  %test3 = arith.cmpf olt, %a, %b : tensor<256xf32>
  %either2 = arith.ori %test3, %test : tensor<256xi1>
  %chosen2 = arith.select %either2, %a, %b : tensor<256xi1>, tensor<256xf32>
  %difference = arith.subf %chosen, %chosen2 : tensor<256xf32>
  tt.return %difference : tensor<256xf32>
}

// -----
// A constant can rule that tie out.
// RUN: --target tx81
// USES: selected-maximum-without-tie selected-minimum-without-tie
tt.func @no_tie(%a: tensor<256xf32>) -> tensor<256xf32> {
  %test = arith.cmpf une, %a, %a : tensor<256xf32>
  %c0 = arith.constant dense<0.0> : tensor<256xf32>
  %test2 = arith.cmpf ogt, %a, %c0 : tensor<256xf32>
  %either = arith.ori %test2, %test : tensor<256xi1>
  %chosen = arith.select %either, %a, %c0 : tensor<256xi1>, tensor<256xf32>
  %c6 = arith.constant dense<6.0> : tensor<256xf32>
  %test3 = arith.cmpf olt, %a, %c6 : tensor<256xf32>
  %either2 = arith.ori %test3, %test : tensor<256xi1>
  %chosen2 = arith.select %either2, %a, %c6 : tensor<256xi1>, tensor<256xf32>
  %difference = arith.subf %chosen, %chosen2 : tensor<256xf32>
  tt.return %difference : tensor<256xf32>
}

// -----
// A converted integer equals itself.
// RUN: --target tx81
// USES: number-equals-itself
tt.func @itself(%a: tensor<256xi32>) -> tensor<256xi1> {
  %float = arith.sitofp %a : tensor<256xi32> to tensor<256xf32>
  %test = arith.cmpf une, %float, %float : tensor<256xf32>
  tt.return %test : tensor<256xi1>
}

// -----
// A scalar is the second operand of a command.
// RUN: --target tx81
// USES: scalar-second subtract-from-scalar
tt.func @scalars(%s: f32, %a: tensor<256xf32>) -> tensor<256xf32> {
  %ss = tt.splat %s : f32 -> tensor<256xf32>
  %product = arith.mulf %ss, %a : tensor<256xf32>
  %difference = arith.subf %ss, %product : tensor<256xf32>
  tt.return %difference : tensor<256xf32>
}

// -----
// A product with the reciprocal rounds twice.
// RUN: --target tx81
// REPORT: status "unchanged"
// RUN: --target tx81 --fast-math=arcp
// USES: multiply-by-reciprocal
tt.func @reciprocal(%a: tensor<256xf32>) -> tensor<256xf32> {
  %c3 = arith.constant dense<3.0> : tensor<256xf32>
  %quotient = arith.divf %a, %c3 : tensor<256xf32>
  tt.return %quotient : tensor<256xf32>
}

// -----
// The sigmoid is one command, in one spelling.
// RUN: --target tx81
// USES: times-minus-one exp-of-negated
tt.func @sigmoid(%a: tensor<256xf32>) -> tensor<256xf32> {
  %cm1 = arith.constant dense<-1.0> : tensor<256xf32>
  %product = arith.mulf %a, %cm1 : tensor<256xf32>
  %exp = math.exp %product : tensor<256xf32>
  %c1 = arith.constant dense<1.0> : tensor<256xf32>
  %sum = arith.addf %exp, %c1 : tensor<256xf32>
  %quotient = arith.divf %c1, %sum : tensor<256xf32>
  tt.return %quotient : tensor<256xf32>
}

// -----
// The same with a library call.
// RUN: --target tx81
// USES: called-exp-of-negated
tt.func @called_sigmoid(%a: tensor<256xf32>) -> tensor<256xf32> {
  %negated = arith.negf %a : tensor<256xf32>
  %called = tt.extern_elementwise %negated {libname = "", libpath = "", pure = true, symbol = "__nv_expf"}
    : (tensor<256xf32>) -> tensor<256xf32>
  %c1 = arith.constant dense<1.0> : tensor<256xf32>
  %sum = arith.addf %called, %c1 : tensor<256xf32>
  %quotient = arith.divf %c1, %sum : tensor<256xf32>
  tt.return %quotient : tensor<256xf32>
}

// -----
// GELU halves its input first, which is a reassociation.
// RUN: --target tx81
// REPORT: status "unchanged"
// RUN: --target tx81 --fast-math
// USES: halve-input
tt.func @gelu(%a: tensor<256xf32>) -> tensor<256xf32> {
  %c0_707106769 = arith.constant dense<0.707106769> : tensor<256xf32>
  %product = arith.mulf %a, %c0_707106769 : tensor<256xf32>
  %erf = math.erf %product : tensor<256xf32>
  %c1 = arith.constant dense<1.0> : tensor<256xf32>
  %sum = arith.addf %erf, %c1 : tensor<256xf32>
  %c0_5 = arith.constant dense<0.5> : tensor<256xf32>
  %product2 = arith.mulf %sum, %c0_5 : tensor<256xf32>
  %product3 = arith.mulf %a, %product2 : tensor<256xf32>
  tt.return %product3 : tensor<256xf32>
}

// -----
// The same where the half comes last.
// RUN: --target tx81 --fast-math
// USES: halve-input-first
tt.func @gelu_halved_last(%a: tensor<256xf32>) -> tensor<256xf32> {
  %c0_707106769 = arith.constant dense<0.707106769> : tensor<256xf32>
  %product = arith.mulf %a, %c0_707106769 : tensor<256xf32>
  %erf = math.erf %product : tensor<256xf32>
  %c1 = arith.constant dense<1.0> : tensor<256xf32>
  %sum = arith.addf %erf, %c1 : tensor<256xf32>
  %product2 = arith.mulf %a, %sum : tensor<256xf32>
  %c0_5 = arith.constant dense<0.5> : tensor<256xf32>
  %product3 = arith.mulf %product2, %c0_5 : tensor<256xf32>
  tt.return %product3 : tensor<256xf32>
}
