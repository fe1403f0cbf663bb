// RUN: --target sunrise
// USES: remainder-by-subtraction
// CHECK-NOT: arith.muli
tt.func public @left_over(%x: tensor<1024xi32>, %d: tensor<1024xi32>) -> tensor<1024xi32> {
  %quotient = arith.divsi %x, %d : tensor<1024xi32>
  %whole = arith.muli %quotient, %d : tensor<1024xi32>
  %rest = arith.subi %x, %whole : tensor<1024xi32>
  tt.return %rest : tensor<1024xi32>
}

// -----

// Four divides twelve, but five does not.
// RUN: --target sunrise
// USES: remainder-twice
// CHECK: arith.remsi %x, %c4
// CHECK: arith.remsi %twelfths, %c5
tt.func public @remainders(%x: tensor<1024xi32>) -> (tensor<1024xi32>, tensor<1024xi32>) {
  %c4 = arith.constant dense<4> : tensor<1024xi32>
  %c5 = arith.constant dense<5> : tensor<1024xi32>
  %c12 = arith.constant dense<12> : tensor<1024xi32>
  %c24 = arith.constant dense<24> : tensor<1024xi32>
  %first = arith.remsi %x, %c24 : tensor<1024xi32>
  %fourths = arith.remsi %first, %c4 : tensor<1024xi32>
  %twelfths = arith.remsi %x, %c12 : tensor<1024xi32>
  %fifths = arith.remsi %twelfths, %c5 : tensor<1024xi32>
  tt.return %fourths, %fifths : tensor<1024xi32>, tensor<1024xi32>
}

// -----

// RUN: --target sunrise
// USES: divide-twice
// CHECK: dense<63>
// CHECK-COUNT-1: arith.divsi
tt.func public @quotients(%x: tensor<1024xi8>) -> tensor<1024xi8> {
  %c7 = arith.constant dense<7> : tensor<1024xi8>
  %c9 = arith.constant dense<9> : tensor<1024xi8>
  %x1 = arith.divsi %x, %c7 : tensor<1024xi8>
  %x2 = arith.divsi %x1, %c9 : tensor<1024xi8>
  tt.return %x2 : tensor<1024xi8>
}

// -----

// RUN: --target sunrise
// USES: recombine-after-offset
// CHECK-NOT: arith.divsi
// CHECK-NOT: arith.remsi
tt.func public @put_together(%offset: tensor<1024xi32>, %x: tensor<1024xi32>, %d: tensor<1024xi32>) -> tensor<1024xi32> {
  %row = arith.divsi %x, %d : tensor<1024xi32>
  %column = arith.remsi %x, %d : tensor<1024xi32>
  %start = arith.muli %row, %d : tensor<1024xi32>
  %shifted = arith.addi %offset, %start : tensor<1024xi32>
  %place = arith.addi %shifted, %column : tensor<1024xi32>
  tt.return %place : tensor<1024xi32>
}

// -----

// An unsigned comparison selects no signed minimum.
// RUN: --target sunrise
// CHECK: arith.minsi %a, %b
// CHECK: arith.maxsi %a, %b
// CHECK: arith.cmpi ult
tt.func public @extremes(%a: tensor<1024xi32>, %b: tensor<1024xi32>) -> (tensor<1024xi32>, tensor<1024xi32>, tensor<1024xi32>) {
  %less = arith.cmpi slt, %a, %b : tensor<1024xi32>
  %least = arith.select %less, %a, %b : tensor<1024xi1>, tensor<1024xi32>
  %most = arith.select %less, %b, %a : tensor<1024xi1>, tensor<1024xi32>
  %below = arith.cmpi ult, %a, %b : tensor<1024xi32>
  %lowest = arith.select %below, %a, %b : tensor<1024xi1>, tensor<1024xi32>
  tt.return %least, %most, %lowest : tensor<1024xi32>, tensor<1024xi32>, tensor<1024xi32>
}
