// Small integers are selected, added and bounded as floats.
// RUN: --target tx81
// USES: float-of-selected float-of-widened float-of-sum float-of-difference float-of-maximum float-of-minimum
// CHECK-NOT: xi32>
tt.func @small(%c: tensor<256xi1>, %a: tensor<256xi8>, %b: tensor<256xi8>) -> tensor<256xf32> {
  %wide = arith.extsi %a : tensor<256xi8> to tensor<256xi32>
  %wide2 = arith.extsi %b : tensor<256xi8> to tensor<256xi32>
  %chosen = arith.select %c, %wide, %wide2 : tensor<256xi1>, tensor<256xi32>
  %difference = arith.subi %wide, %wide2 : tensor<256xi32>
  %sum = arith.addi %chosen, %difference : tensor<256xi32>
  %cm3 = arith.constant dense<-3> : tensor<256xi32>
  %larger = arith.maxsi %sum, %cm3 : tensor<256xi32>
  %c90 = arith.constant dense<90> : tensor<256xi32>
  %smaller = arith.minsi %larger, %c90 : tensor<256xi32>
  %float = arith.sitofp %smaller : tensor<256xi32> to tensor<256xf32>
  tt.return %float : tensor<256xf32>
}

// -----
// Beyond 2^24, each operand would be rounded by itself.
// RUN: --target tx81
// CHECK: arith.addi
// CHECK: arith.muli
// CHECK: arith.subi
tt.func @large(%a: tensor<256xi32>, %b: tensor<256xi32>) -> tensor<256xf32> {
  %sum = arith.addi %a, %b : tensor<256xi32>
  %product = arith.muli %a, %b : tensor<256xi32>
  %difference = arith.subi %sum, %product : tensor<256xi32>
  %float = arith.sitofp %difference : tensor<256xi32> to tensor<256xf32>
  tt.return %float : tensor<256xf32>
}

// -----
// A product of natural numbers is one of floats.
// RUN: --target tx81
// USES: float-of-product
tt.func @product(%a: tensor<256xi32>, %b: tensor<256xi32>) -> tensor<256xf32> {
  %c1023 = arith.constant dense<1023> : tensor<256xi32>
  %masked = arith.andi %a, %c1023 : tensor<256xi32>
  %masked2 = arith.andi %b, %c1023 : tensor<256xi32>
  %product = arith.muli %masked, %masked2 : tensor<256xi32>
  %float = arith.sitofp %product : tensor<256xi32> to tensor<256xf32>
  tt.return %float : tensor<256xf32>
}

// -----
// Zero times a negative number is not -0.0.
// RUN: --target tx81
// CHECK-NOT: arith.mulf
tt.func @signed_product(%a: tensor<256xi8>, %b: tensor<256xi8>) -> tensor<256xf32> {
  %wide = arith.extsi %a : tensor<256xi8> to tensor<256xi32>
  %wide2 = arith.extsi %b : tensor<256xi8> to tensor<256xi32>
  %product = arith.muli %wide, %wide2 : tensor<256xi32>
  %float = arith.sitofp %product : tensor<256xi32> to tensor<256xf32>
  tt.return %float : tensor<256xf32>
}

// -----
// A small integer result goes through floats.
// RUN: --target tx81
// USES: arithmetic-through-float
tt.func @through(%c: tensor<256xi1>, %a: tensor<256xi16>, %b: tensor<256xi16>) -> tensor<256xi32> {
  %wide = arith.extsi %a : tensor<256xi16> to tensor<256xi32>
  %wide2 = arith.extsi %b : tensor<256xi16> to tensor<256xi32>
  %chosen = arith.select %c, %wide, %wide2 : tensor<256xi1>, tensor<256xi32>
  %c7 = arith.constant dense<7> : tensor<256xi32>
  %sum = arith.addi %chosen, %c7 : tensor<256xi32>
  tt.return %sum : tensor<256xi32>
}

// -----
// So does a widening.
// RUN: --target tx81
// USES: through-float
tt.func @widen(%a: tensor<256xi16>) -> tensor<256xi32> {
  %wide = arith.extsi %a : tensor<256xi16> to tensor<256xi32>
  tt.return %wide : tensor<256xi32>
}

// -----
// A widening of any 32 bits does not.
// RUN: --target tx81
// REPORT: status "unchanged"
tt.func @widen_large(%a: tensor<256xi32>) -> tensor<256xi64> {
  %wide = arith.extsi %a : tensor<256xi32> to tensor<256xi64>
  tt.return %wide : tensor<256xi64>
}

// -----
// No command fills in bytes.
// RUN: --target tx81
// USES: repeat-as-float
tt.func @bytes(%a: i8) -> tensor<256xi8> {
  %as = tt.splat %a : i8 -> tensor<256xi8>
  tt.return %as : tensor<256xi8>
}

// -----
// A conversion passes a transpose.
// RUN: --target tx81
// USES: float-of-moved
tt.func @moved(%a: tensor<16x16xi16>) -> tensor<16x16xf32> {
  %wide = arith.extsi %a : tensor<16x16xi16> to tensor<16x16xi64>
  %turned = tt.trans %wide {order = array<i32: 1, 0>} : tensor<16x16xi64> -> tensor<16x16xi64>
  %float = arith.sitofp %turned : tensor<16x16xi64> to tensor<16x16xf32>
  tt.return %float : tensor<16x16xf32>
}

// -----
// No command converts integers to bf16.
// RUN: --target tx81
// USES: narrow-float-through-f32
// REPORT: legal_after true
tt.func @half(%a: tensor<256xi16>) -> tensor<256xbf16> {
  %float = arith.sitofp %a : tensor<256xi16> to tensor<256xbf16>
  tt.return %float : tensor<256xbf16>
}

// -----
// Two roundings could differ from one.
// RUN: --target tx81
// REPORT: legal_after false
tt.func @half_of_large(%a: tensor<256xi32>) -> tensor<256xbf16> {
  %float = arith.sitofp %a : tensor<256xi32> to tensor<256xbf16>
  tt.return %float : tensor<256xbf16>
}

// -----
// A truncation that drops nothing is skipped.
// RUN: --target tx81
// USES: float-of-truncated
tt.func @truncated(%a: tensor<256xi32>) -> tensor<256xf32> {
  %c127 = arith.constant dense<127> : tensor<256xi32>
  %masked = arith.andi %a, %c127 : tensor<256xi32>
  %low = arith.trunci %masked : tensor<256xi32> to tensor<256xi8>
  %float = arith.sitofp %low : tensor<256xi8> to tensor<256xf32>
  tt.return %float : tensor<256xf32>
}

// -----
// One that drops the sign bit is not.
// RUN: --target tx81
// CHECK: arith.trunci
tt.func @truncated_sign(%a: tensor<256xi32>) -> tensor<256xf32> {
  %c255 = arith.constant dense<255> : tensor<256xi32>
  %masked = arith.andi %a, %c255 : tensor<256xi32>
  %low = arith.trunci %masked : tensor<256xi32> to tensor<256xi8>
  %float = arith.sitofp %low : tensor<256xi8> to tensor<256xf32>
  tt.return %float : tensor<256xf32>
}

// -----
// A count of booleans is a sum of floats.
// RUN: --target tx81
// USES: reduce-through-float float-of-total
tt.func @count(%c: tensor<256xi1>) -> i32 {
  %wide = arith.extui %c : tensor<256xi1> to tensor<256xi32>
  %reduced = "tt.reduce"(%wide) <{axis = 0 : i32}> ({
  ^bb0(%left: i32, %right: i32):
    %both = arith.addi %left, %right : i32
    tt.reduce.return %both : i32
  }) : (tensor<256xi32>) -> i32
  tt.return %reduced : i32
}

// -----
// A sum that may pass 2^24 stays one of integers.
// RUN: --target tx81
// REPORT: status "unchanged"
tt.func @large_sum(%a: tensor<256xi32>) -> i32 {
  %c131071 = arith.constant dense<131071> : tensor<256xi32>
  %masked = arith.andi %a, %c131071 : tensor<256xi32>
  %reduced = "tt.reduce"(%masked) <{axis = 0 : i32}> ({
  ^bb0(%left: i32, %right: i32):
    %both = arith.addi %left, %right : i32
    tt.reduce.return %both : i32
  }) : (tensor<256xi32>) -> i32
  tt.return %reduced : i32
}

// -----
// Rounding keeps the order.
// RUN: --target tx81
// USES: float-of-greatest
tt.func @greatest(%a: tensor<256xi32>) -> f32 {
  %reduced = "tt.reduce"(%a) <{axis = 0 : i32}> ({
  ^bb0(%left: i32, %right: i32):
    %both = arith.maxsi %left, %right : i32
    tt.reduce.return %both : i32
  }) : (tensor<256xi32>) -> i32
  %float = arith.sitofp %reduced : i32 to f32
  tt.return %float : f32
}

// -----
// The same for the least.
// RUN: --target tx81
// USES: float-of-least
tt.func @least(%a: tensor<256xi32>) -> f32 {
  %reduced = "tt.reduce"(%a) <{axis = 0 : i32}> ({
  ^bb0(%left: i32, %right: i32):
    %both = arith.minsi %left, %right : i32
    tt.reduce.return %both : i32
  }) : (tensor<256xi32>) -> i32
  %float = arith.sitofp %reduced : i32 to f32
  tt.return %float : f32
}

// -----
// A right shift is a mask and a product.
// RUN: --target tx81
// USES: shift-unsigned-as-signed float-of-shifted-right
tt.func @shift(%a: tensor<256xi32>) -> tensor<256xf32> {
  %c9 = arith.constant dense<9> : tensor<256xi32>
  %shifted = arith.shrui %a, %c9 : tensor<256xi32>
  %float = arith.sitofp %shifted : tensor<256xi32> to tensor<256xf32>
  tt.return %float : tensor<256xf32>
}

// -----
// A shift by an unknown amount is none.
// RUN: --target tx81
// CHECK: arith.shrui
tt.func @unknown_shift(%a: tensor<256xi32>, %b: tensor<256xi32>) -> tensor<256xf32> {
  %c7 = arith.constant dense<7> : tensor<256xi32>
  %masked = arith.andi %b, %c7 : tensor<256xi32>
  %shifted = arith.shrui %a, %masked : tensor<256xi32>
  %float = arith.sitofp %shifted : tensor<256xi32> to tensor<256xf32>
  tt.return %float : tensor<256xf32>
}

// -----
// A left shift is a product.
// RUN: --target tx81
// USES: shift-as-product
tt.func @left_shift(%a: tensor<256xi32>) -> tensor<256xi32> {
  %c255 = arith.constant dense<255> : tensor<256xi32>
  %masked = arith.andi %a, %c255 : tensor<256xi32>
  %c3 = arith.constant dense<3> : tensor<256xi32>
  %shifted = arith.shli %masked, %c3 : tensor<256xi32>
  tt.return %shifted : tensor<256xi32>
}
