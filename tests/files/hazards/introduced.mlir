// A lower bound of zero is never left in the mask of a transfer, where it would be dropped.
// RUN: --target tx81 --disable load-by-stretches
// USES: load-from-lower-bound
// CHECK-NOT: arith.cmpi sge
// REPORT: hazards []
tt.func @lower_bound(%p: !tt.ptr<f32>, %n: i32) -> tensor<256xf32> {
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %c63 = arith.constant 63 : i32
  %masked = arith.andi %n, %c63 : i32
  %maskeds = tt.splat %masked : i32 -> tensor<256xi32>
  %difference = arith.subi %range, %maskeds : tensor<256xi32>
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %at = tt.addptr %ps, %difference : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %c0 = arith.constant dense<0> : tensor<256xi32>
  %test = arith.cmpi sge, %difference, %c0 : tensor<256xi32>
  %c0_ = arith.constant dense<0.0> : tensor<256xf32>
  %loaded = tt.load %at, %test, %c0_ : tensor<256x!tt.ptr<f32>>
  tt.return %loaded : tensor<256xf32>
}

// -----
// A scalar condition goes into a bound, since a splat of it would be dropped.
// RUN: --target tx81
// CHECK-NOT: tt.splat %test
// REPORT: hazards []
tt.func @condition(%p: !tt.ptr<f32>, %n: i32) -> tensor<256xf32> {
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %c1 = arith.constant dense<1> : tensor<256xi32>
  %shifted = arith.shli %range, %c1 : tensor<256xi32>
  %at = tt.addptr %ps, %shifted : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %c5 = arith.constant 5 : i32
  %test = arith.cmpi slt, %n, %c5 : i32
  %tests = tt.splat %test : i1 -> tensor<256xi1>
  %c0 = arith.constant dense<0.0> : tensor<256xf32>
  %loaded = tt.load %at, %tests, %c0 : tensor<256x!tt.ptr<f32>>
  tt.return %loaded : tensor<256xf32>
}

// -----
// The same mends a store that has such a splat, since it costs nothing.
// RUN: --target tx81
// USES: condition-as-bound
// REPORT: hazards []
tt.func @mended(%p: !tt.ptr<f32>, %n: i32, %a: tensor<256xf32>) {
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %at = tt.addptr %ps, %range : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %c5 = arith.constant 5 : i32
  %test = arith.cmpi slt, %n, %c5 : i32
  %tests = tt.splat %test : i1 -> tensor<256xi1>
  tt.store %at, %a, %tests : tensor<256x!tt.ptr<f32>>
  tt.return
}

// -----
// A load would have to fill its buffer, so it keeps its hazard, and stays legal.
// RUN: --target tx81
// REPORT: status "unchanged"
// REPORT: legal_after true
tt.func @kept(%p: !tt.ptr<f32>, %n: i32) -> tensor<256xf32> {
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %at = tt.addptr %ps, %range : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %c5 = arith.constant 5 : i32
  %test = arith.cmpi slt, %n, %c5 : i32
  %tests = tt.splat %test : i1 -> tensor<256xi1>
  %c0 = arith.constant dense<0.0> : tensor<256xf32>
  %loaded = tt.load %at, %tests, %c0 : tensor<256x!tt.ptr<f32>>
  tt.return %loaded : tensor<256xf32>
}

// -----
// A broadcast drops a compare of one element in the same way.
// RUN: --target tx81
// CHECK-NOT: tt.broadcast
// REPORT: hazards []
tt.func @broadcast_condition(%p: !tt.ptr<f32>, %a: tensor<1xi32>, %b: tensor<256xf32>) {
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %at = tt.addptr %ps, %range : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %c5 = arith.constant dense<5> : tensor<1xi32>
  %test = arith.cmpi slt, %a, %c5 : tensor<1xi32>
  %spread = tt.broadcast %test : tensor<1xi1> -> tensor<256xi1>
  tt.store %at, %b, %spread : tensor<256x!tt.ptr<f32>>
  tt.return
}

// -----
// One access drops the condition already. That is no licence for a second, which honours it.
// RUN: --target tx81
// CHECK: arith.cmpi slt, %range
// CHECK-NOT: tt.load %at2, %tests
// REPORT: hazards []
tt.func @shared_condition(%p: !tt.ptr<f32>, %q: !tt.ptr<f32>, %n: i32) -> tensor<256xf32> {
  %c5 = arith.constant 5 : i32
  %test = arith.cmpi slt, %n, %c5 : i32
  %tests = tt.splat %test : i1 -> tensor<256xi1>
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %at = tt.addptr %ps, %range : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %c0 = arith.constant dense<0.0> : tensor<256xf32>
  %loaded = tt.load %at, %tests, %c0 : tensor<256x!tt.ptr<f32>>
  %qs = tt.splat %q : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %ns = tt.splat %n : i32 -> tensor<256xi32>
  %sum = arith.addi %range, %ns : tensor<256xi32>
  %difference = arith.subi %sum, %ns : tensor<256xi32>
  %at2 = tt.addptr %qs, %difference : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %loaded2 = tt.load %at2, %tests, %c0 : tensor<256x!tt.ptr<f32>>
  %sum2 = arith.addf %loaded, %loaded2 : tensor<256xf32>
  tt.return %sum2 : tensor<256xf32>
}

// -----
// A masked load of one element does not become a scalar load, whose mask would be dropped.
// RUN: --target tx81
// REPORT: hazards []
tt.func @masked_element(%p: !tt.ptr<f32>, %n: i32) -> tensor<1xf32> {
  %at = tt.addptr %p, %n : !tt.ptr<f32>, i32
  %ats = tt.splat %at : !tt.ptr<f32> -> tensor<1x!tt.ptr<f32>>
  %c5 = arith.constant 5 : i32
  %test = arith.cmpi slt, %n, %c5 : i32
  %tests = tt.splat %test : i1 -> tensor<1xi1>
  %c0 = arith.constant dense<0.0> : tensor<1xf32>
  %loaded = tt.load %ats, %tests, %c0 : tensor<1x!tt.ptr<f32>>
  tt.return %loaded : tensor<1xf32>
}

// -----
// An unsigned bound that may have its top bit set is not left to a signed compare.
// RUN: --target tx81
// CHECK-NOT: arith.cmpi ult, %range
// REPORT: hazards []
tt.func @unsigned_bound(%p: !tt.ptr<f32>, %n: i32) -> tensor<256xf32> {
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %c1 = arith.constant dense<1> : tensor<256xi32>
  %shifted = arith.shli %range, %c1 : tensor<256xi32>
  %at = tt.addptr %ps, %shifted : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %ns = tt.splat %n : i32 -> tensor<256xi32>
  %test = arith.cmpi ult, %range, %ns : tensor<256xi32>
  %c0 = arith.constant dense<0.0> : tensor<256xf32>
  %loaded = tt.load %at, %test, %c0 : tensor<256x!tt.ptr<f32>>
  tt.return %loaded : tensor<256xf32>
}

// -----
// Exact 64-bit sums are not narrowed to 32 bits, where they would be rounded.
// RUN: --target tx81 --set precision_mode=1
// REPORT: hazards []
tt.func @exact_sum(%a: tensor<256xi32>, %b: tensor<256xi32>) -> tensor<256xi32> {
  %wide = arith.extsi %a : tensor<256xi32> to tensor<256xi64>
  %wide2 = arith.extsi %b : tensor<256xi32> to tensor<256xi64>
  %sum = arith.addi %wide, %wide2 : tensor<256xi64>
  %low = arith.trunci %sum : tensor<256xi64> to tensor<256xi32>
  tt.return %low : tensor<256xi32>
}

// -----
// A shift is exact, and does not become a product that may pass 2^24.
// RUN: --target tx81
// CHECK: arith.shli
// REPORT: hazards []
tt.func @large_shift(%a: tensor<256xi32>) -> tensor<256xi32> {
  %c3 = arith.constant dense<3> : tensor<256xi32>
  %shifted = arith.shli %a, %c3 : tensor<256xi32>
  tt.return %shifted : tensor<256xi32>
}

// -----
// An exact quotient does not become a product with a rounded reciprocal.
// RUN: --target tx81 --set precision_mode=1
// REPORT: hazards []
tt.func @exact_quotient(%a: tensor<256xi16>) -> tensor<256xi64> {
  %wide = arith.extsi %a : tensor<256xi16> to tensor<256xi64>
  %c41 = arith.constant dense<41> : tensor<256xi64>
  %quotient = arith.divsi %wide, %c41 : tensor<256xi64>
  tt.return %quotient : tensor<256xi64>
}

// -----
// A scalar store of a constant does not compile, so this stays a tensor.
// RUN: --target tx81
// REPORT: status "unchanged"
tt.func @constant_element(%p: !tt.ptr<f32>) {
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<1x!tt.ptr<f32>>
  %c1 = arith.constant dense<1.0> : tensor<1xf32>
  tt.store %ps, %c1 : tensor<1x!tt.ptr<f32>>
  tt.return
}

// -----
// And this becomes one.
// RUN: --target tx81
// USES: store-scalar-as-tensor
// REPORT: legal_before false
// REPORT: legal_after true
tt.func @constant_scalar(%p: !tt.ptr<f32>) {
  %c1 = arith.constant 1.0 : f32
  tt.store %p, %c1 : !tt.ptr<f32>
  tt.return
}

// -----
// The compiler folds a loop of no trip, so a scalar store of its result would be one of a constant.
// RUN: --target tx81
// CHECK-NOT: tt.store %p,
tt.func @no_trip(%p: !tt.ptr<i32>, %q: !tt.ptr<i32>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %first = arith.constant dense<7> : tensor<1xi32>
  %last = scf.for %i = %c0 to %c0 step %c1 iter_args(%sum = %first) -> (tensor<1xi32>) : i32 {
    tt.store %q, %n : !tt.ptr<i32>
    %next = arith.addi %sum, %first : tensor<1xi32>
    scf.yield %next : tensor<1xi32>
  }
  %ps = tt.splat %p : !tt.ptr<i32> -> tensor<1x!tt.ptr<i32>>
  tt.store %ps, %last : tensor<1x!tt.ptr<i32>>
  tt.return
}

// -----
// The compiler folds a loop of one trip, so a scalar store of its result would be one of a constant.
// RUN: --target tx81
// CHECK-NOT: tt.store %p,
tt.func @one_trip(%p: !tt.ptr<i32>, %q: !tt.ptr<i32>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %first = arith.constant dense<7> : tensor<1xi32>
  %last = scf.for %i = %c0 to %c1 step %c1 iter_args(%sum = %first) -> (tensor<1xi32>) : i32 {
    tt.store %q, %n : !tt.ptr<i32>
    %next = arith.addi %sum, %first : tensor<1xi32>
    scf.yield %next : tensor<1xi32>
  }
  %ps = tt.splat %p : !tt.ptr<i32> -> tensor<1x!tt.ptr<i32>>
  tt.store %ps, %last : tensor<1x!tt.ptr<i32>>
  tt.return
}

// -----
// Two reshapes are not left to be joined into one that regroups axes.
// RUN: --target tx81
// REPORT: legal_after true
// CHECK: tensor.insert_slice
tt.func @reshapes(%p: !tt.ptr<f32>, %q: !tt.ptr<f32>) {
  %qs = tt.splat %q : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %c32 = arith.constant dense<32> : tensor<256xi32>
  %quotient = arith.divsi %range, %c32 : tensor<256xi32>
  %c50 = arith.constant dense<50> : tensor<256xi32>
  %product = arith.muli %quotient, %c50 : tensor<256xi32>
  %remainder = arith.remsi %range, %c32 : tensor<256xi32>
  %sum = arith.addi %product, %remainder : tensor<256xi32>
  %at = tt.addptr %qs, %sum : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %c3 = arith.constant dense<3> : tensor<256xi32>
  %product2 = arith.muli %range, %c3 : tensor<256xi32>
  %at2 = tt.addptr %ps, %product2 : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %loaded = tt.load %at2 : tensor<256x!tt.ptr<f32>>
  tt.store %at, %loaded : tensor<256x!tt.ptr<f32>>
  tt.return
}

// -----
// An atomic cannot be shortened, so its mask is computed.
// RUN: --target tx81
// REPORT: legal_before false
// REPORT: legal_after true
tt.func @atomic(%p: !tt.ptr<f32>, %n: i32, %a: tensor<256xf32>) {
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %range = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
  %at = tt.addptr %ps, %range : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
  %ns = tt.splat %n : i32 -> tensor<256xi32>
  %test = arith.cmpi slt, %range, %ns : tensor<256xi32>
  %old = tt.atomic_rmw fadd, relaxed, gpu, %at, %a, %test : (tensor<256x!tt.ptr<f32>>, tensor<256xf32>, tensor<256xi1>) -> tensor<256xf32>
  tt.return
}
