// One small side is enough for a compare of floats.
// RUN: --target tx81
// USES: compare-as-floats
tt.func @small_bound(%a: tensor<256xi32>) -> tensor<256xi1> {
  %wide = arith.extsi %a : tensor<256xi32> to tensor<256xi64>
  %c1000 = arith.constant dense<1000> : tensor<256xi64>
  %test = arith.cmpi slt, %wide, %c1000 : tensor<256xi64>
  tt.return %test : tensor<256xi1>
}

// -----
// It may be either side.
// RUN: --target tx81
// USES: compare-small-as-floats
tt.func @small_value(%a: tensor<256xi8>, %b: tensor<256xi32>) -> tensor<256xi1> {
  %wide = arith.extsi %a : tensor<256xi8> to tensor<256xi32>
  %test = arith.cmpi sge, %wide, %b : tensor<256xi32>
  tt.return %test : tensor<256xi1>
}

// -----
// Two large numbers could round to one.
// RUN: --target tx81
// REPORT: status "unchanged"
tt.func @large(%a: tensor<256xi32>, %b: tensor<256xi32>) -> tensor<256xi1> {
  %test = arith.cmpi eq, %a, %b : tensor<256xi32>
  tt.return %test : tensor<256xi1>
}

// -----
// Natural numbers compare as signed ones.
// RUN: --target tx81
// USES: compare-naturals-as-signed
tt.func @naturals(%a: tensor<256xi32>) -> tensor<256xi1> {
  %c65535 = arith.constant dense<65535> : tensor<256xi32>
  %masked = arith.andi %a, %c65535 : tensor<256xi32>
  %c1000 = arith.constant dense<1000> : tensor<256xi32>
  %test = arith.cmpi ult, %masked, %c1000 : tensor<256xi32>
  tt.return %test : tensor<256xi1>
}

// -----
// Any others do not.
// RUN: --target tx81
// REPORT: status "unchanged"
tt.func @unsigned(%a: tensor<256xi32>) -> tensor<256xi1> {
  %c1000 = arith.constant dense<1000> : tensor<256xi32>
  %test = arith.cmpi ult, %a, %c1000 : tensor<256xi32>
  tt.return %test : tensor<256xi1>
}

// -----
// Widened numbers compare as they were.
// RUN: --target tx81
// USES: compare-narrowed
tt.func @narrowed(%a: tensor<256xi32>, %b: tensor<256xi32>) -> tensor<256xi1> {
  %wide = arith.extsi %a : tensor<256xi32> to tensor<256xi64>
  %wide2 = arith.extsi %b : tensor<256xi32> to tensor<256xi64>
  %test = arith.cmpi ult, %wide, %wide2 : tensor<256xi64>
  tt.return %test : tensor<256xi1>
}

// -----
// The low half of logic is that of the low halves.
// RUN: --target tx81
// USES: narrow-wrapping narrow-moved
tt.func @low_half(%a: tensor<256xi32>, %b: tensor<32x1xi32>) -> tensor<256xi32> {
  %wide = arith.extsi %a : tensor<256xi32> to tensor<256xi64>
  %wide2 = arith.extsi %b : tensor<32x1xi32> to tensor<32x1xi64>
  %spread = tt.broadcast %wide2 : tensor<32x1xi64> -> tensor<32x8xi64>
  %spread2 = tt.reshape %spread : tensor<32x8xi64> -> tensor<256xi64>
  %mixed = arith.xori %wide, %spread2 : tensor<256xi64>
  %low = arith.trunci %mixed : tensor<256xi64> to tensor<256xi32>
  tt.return %low : tensor<256xi32>
}

// -----
// The same for a select.
// RUN: --target tx81
// USES: narrow-selected
tt.func @low_select(%c: tensor<256xi1>, %a: tensor<256xi16>, %b: tensor<256xi32>) -> tensor<256xi32> {
  %wide = arith.extsi %a : tensor<256xi16> to tensor<256xi64>
  %wide2 = arith.extui %b : tensor<256xi32> to tensor<256xi64>
  %chosen = arith.select %c, %wide, %wide2 : tensor<256xi1>, tensor<256xi64>
  %low = arith.trunci %chosen : tensor<256xi64> to tensor<256xi32>
  tt.return %low : tensor<256xi32>
}

// -----
// The same for a sum.
// RUN: --target tx81
// USES: narrow-total
tt.func @low_total(%a: tensor<256xi32>) -> i32 {
  %wide = arith.extsi %a : tensor<256xi32> to tensor<256xi64>
  %reduced = "tt.reduce"(%wide) <{axis = 0 : i32}> ({
  ^bb0(%left: i64, %right: i64):
    %both = arith.addi %left, %right : i64
    tt.reduce.return %both : i64
  }) : (tensor<256xi64>) -> i64
  %low = arith.trunci %reduced : i64 to i32
  tt.return %low : i32
}

// -----
// A quotient of numbers that fit is one of 32 bits.
// RUN: --target tx81
// USES: narrow-fitting
tt.func @fitting(%a: tensor<256xi16>) -> tensor<256xi32> {
  %wide = arith.extsi %a : tensor<256xi16> to tensor<256xi64>
  %c4 = arith.constant dense<4> : tensor<256xi64>
  %quotient = arith.divsi %wide, %c4 : tensor<256xi64>
  %low = arith.trunci %quotient : tensor<256xi64> to tensor<256xi32>
  tt.return %low : tensor<256xi32>
}

// -----
// A quotient of any others needs their high halves.
// RUN: --target tx81
// CHECK: arith.divsi %a
tt.func @unfitting(%a: tensor<256xi64>) -> tensor<256xi32> {
  %c4 = arith.constant dense<4> : tensor<256xi64>
  %quotient = arith.divsi %a, %c4 : tensor<256xi64>
  %low = arith.trunci %quotient : tensor<256xi64> to tensor<256xi32>
  tt.return %low : tensor<256xi32>
}

// -----
// A select of numbers that fit is widened last.
// RUN: --target tx81
// USES: compute-narrow
tt.func @narrow_logic(%a: tensor<256xi32>, %b: tensor<256xi32>) -> tensor<256xi64> {
  %c5 = arith.constant dense<5> : tensor<256xi32>
  %test = arith.cmpi slt, %a, %c5 : tensor<256xi32>
  %wide = arith.extsi %a : tensor<256xi32> to tensor<256xi64>
  %wide2 = arith.extsi %b : tensor<256xi32> to tensor<256xi64>
  %chosen = arith.select %test, %wide, %wide2 : tensor<256xi1>, tensor<256xi64>
  tt.return %chosen : tensor<256xi64>
}

// -----
// An offset that fits is not widened at all.
// RUN: --target tx81
// USES: offset-narrowed
tt.func @narrow_offset(%p: !tt.ptr<f32>, %a: tensor<256xi32>, %b: tensor<256xi32>) -> tensor<256xf32> {
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %c63 = arith.constant dense<63> : tensor<256xi32>
  %masked = arith.andi %a, %c63 : tensor<256xi32>
  %wide = arith.extsi %masked : tensor<256xi32> to tensor<256xi64>
  %c7 = arith.constant dense<7> : tensor<256xi32>
  %masked2 = arith.andi %b, %c7 : tensor<256xi32>
  %wide2 = arith.extsi %masked2 : tensor<256xi32> to tensor<256xi64>
  %sum = arith.addi %wide, %wide2 : tensor<256xi64>
  %at = tt.addptr %ps, %sum : tensor<256x!tt.ptr<f32>>, tensor<256xi64>
  %loaded = tt.load %at : tensor<256x!tt.ptr<f32>>
  tt.return %loaded : tensor<256xf32>
}

// -----
// A chain of 64-bit ops is one loop, which is also exact.
// RUN: --target tx81
// USES: store-by-element
// CHECK: tensor.insert
// REPORT: hazards []
tt.func @stored(%p: !tt.ptr<i64>, %a: tensor<256xi64>, %n: i64) {
  %ps = tt.splat %p : !tt.ptr<i64> -> tensor<256x!tt.ptr<i64>>
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %at = tt.addptr %ps, %range : tensor<256x!tt.ptr<i64>>, tensor<256xi32>
  %ns = tt.splat %n : i64 -> tensor<256xi64>
  %sum = arith.addi %a, %ns : tensor<256xi64>
  %mixed = arith.xori %sum, %a : tensor<256xi64>
  %product = arith.muli %mixed, %ns : tensor<256xi64>
  tt.store %at, %product : tensor<256x!tt.ptr<i64>>
  tt.return
}

// -----
// The same before a conversion.
// RUN: --target tx81
// USES: convert-by-element
// CHECK: tensor.insert
tt.func @converted(%a: tensor<256xi32>, %b: tensor<256xi32>) -> tensor<256xf32> {
  %high = tt.mulhiui %a, %b : tensor<256xi32>
  %mixed = arith.xori %high, %a : tensor<256xi32>
  %high2 = tt.mulhiui %mixed, %b : tensor<256xi32>
  %mixed2 = arith.xori %high2, %a : tensor<256xi32>
  %float = arith.sitofp %mixed2 : tensor<256xi32> to tensor<256xf32>
  tt.return %float : tensor<256xf32>
}

// -----
// The same for offsets, which here divide by a number known only at run time.
// RUN: --target tx81 --disable load-by-stretches
// USES: offsets-by-element
// REPORT: hazards []
tt.func @offsets(%p: !tt.ptr<f32>, %n: i64) -> tensor<256xf32> {
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %c7 = arith.constant 7 : i64
  %masked = arith.andi %n, %c7 : i64
  %c1 = arith.constant 1 : i64
  %sum = arith.addi %masked, %c1 : i64
  %sums = tt.splat %sum : i64 -> tensor<256xi64>
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %wide = arith.extsi %range : tensor<256xi32> to tensor<256xi64>
  %ns = tt.splat %n : i64 -> tensor<256xi64>
  %sum2 = arith.addi %wide, %ns : tensor<256xi64>
  %quotient = arith.divsi %sum2, %sums : tensor<256xi64>
  %remainder = arith.remsi %sum2, %sums : tensor<256xi64>
  %sum3 = arith.addi %quotient, %remainder : tensor<256xi64>
  %at = tt.addptr %ps, %sum3 : tensor<256x!tt.ptr<f32>>, tensor<256xi64>
  %loaded = tt.load %at : tensor<256x!tt.ptr<f32>>
  tt.return %loaded : tensor<256xf32>
}

// -----
// One op is one loop already.
// RUN: --target tx81
// REPORT: status "unchanged"
tt.func @single(%a: tensor<256xi32>, %b: tensor<256xi32>) -> tensor<256xf32> {
  %high = tt.mulhiui %a, %b : tensor<256xi32>
  %float = arith.sitofp %high : tensor<256xi32> to tensor<256xf32>
  tt.return %float : tensor<256xf32>
}
