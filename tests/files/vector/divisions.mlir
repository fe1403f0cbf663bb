// 41 / 41 would be 0 by way of a reciprocal.
// RUN: --target tx81
// USES: divide-naturals
// REPORT: hazards []
tt.func @quotient() -> tensor<256xi32> {
  %lane = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %divisor = arith.constant dense<41> : tensor<256xi32>
  %r = arith.divsi %lane, %divisor : tensor<256xi32>
  tt.return %r : tensor<256xi32>
}

// -----
// RUN: --target tx81
// USES: remainder-of-naturals
// REPORT: hazards []
tt.func @remainder() -> (tensor<256xi32>, tensor<256xi32>) {
  %lane = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %divisor = arith.constant dense<41> : tensor<256xi32>
  %q = arith.divsi %lane, %divisor : tensor<256xi32>
  %r = arith.remsi %lane, %divisor : tensor<256xi32>
  tt.return %q, %r : tensor<256xi32>, tensor<256xi32>
}

// -----
// RUN: --target tx81
// USES: remainder-by-bits
// REPORT: hazards []
tt.func @low_bits(%x: tensor<256xi32>) -> tensor<256xi32> {
  %most = arith.constant dense<0x7fffffff> : tensor<256xi32>
  %natural = arith.andi %x, %most : tensor<256xi32>
  %divisor = arith.constant dense<64> : tensor<256xi32>
  %r = arith.remsi %natural, %divisor : tensor<256xi32>
  tt.return %r : tensor<256xi32>
}

// -----
// A negative dividend keeps its signed division.
// RUN: --target tx81
// CHECK: arith.divsi
tt.func @signed(%x: tensor<256xi16>) -> tensor<256xi32> {
  %wide = arith.extsi %x : tensor<256xi16> to tensor<256xi32>
  %divisor = arith.constant dense<41> : tensor<256xi32>
  %r = arith.divsi %wide, %divisor : tensor<256xi32>
  tt.return %r : tensor<256xi32>
}
