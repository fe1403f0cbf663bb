// A remainder of less than its divisor, and what follows from its range.
// RUN: --target sm90 --set least_gain=0
// USES: remainder-of-less known-extreme
// CHECK-NOT: arith.rem
// CHECK-NOT: arith.maxsi
// CHECK-NOT: arith.cmpi
tt.func public @ranges(%x: !tt.ptr<i32> {tt.divisibility = 16 : i32}) {
  %cst = arith.constant dense<7> : tensor<128xi32>
  %cst_0 = arith.constant dense<-3> : tensor<128xi32>
  %cst_1 = arith.constant dense<24> : tensor<128xi32>
  %cst_2 = arith.constant dense<100> : tensor<128xi32>
  %low = arith.constant dense<15> : tensor<128xi32>
  %p = tt.make_range {end = 128 : i32, start = 0 : i32} : tensor<128xi32>
  %p_3 = tt.splat %x : !tt.ptr<i32> -> tensor<128x!tt.ptr<i32>>
  %p_4 = tt.addptr %p_3, %p : tensor<128x!tt.ptr<i32>>, tensor<128xi32>
  %low_5 = tt.load %p_4 : tensor<128x!tt.ptr<i32>>
  %low_6 = arith.andi %low_5, %low : tensor<128xi32>
  %0 = arith.cmpi slt, %low_6, %cst_2 : tensor<128xi32>
  %1 = arith.remsi %low_6, %cst_1 : tensor<128xi32>
  %2 = arith.maxsi %1, %cst_0 : tensor<128xi32>
  %3 = arith.select %0, %2, %cst : tensor<128xi1>, tensor<128xi32>
  tt.store %p_4, %3 : tensor<128x!tt.ptr<i32>>
  tt.return
}

// -----
// Products with a condition and with its opposite are a select.
// RUN: --target sm90 --set least_gain=0
// USES: products-as-select
tt.func public @clamp(%x: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %n: i32) {
  %p = tt.make_range {end = 128 : i32, start = 0 : i32} : tensor<128xi32>
  %p_0 = tt.splat %x : !tt.ptr<i32> -> tensor<128x!tt.ptr<i32>>
  %p_1 = tt.addptr %p_0, %p : tensor<128x!tt.ptr<i32>>, tensor<128xi32>
  %a = tt.load %p_1 : tensor<128x!tt.ptr<i32>>
  %0 = tt.splat %n : i32 -> tensor<128xi32>
  %1 = arith.cmpi slt, %a, %0 : tensor<128xi32>
  %2 = arith.extui %1 : tensor<128xi1> to tensor<128xi32>
  %3 = arith.muli %a, %2 : tensor<128xi32>
  %4 = arith.cmpi sge, %a, %0 : tensor<128xi32>
  %5 = arith.extui %4 : tensor<128xi1> to tensor<128xi32>
  %6 = arith.muli %0, %5 : tensor<128xi32>
  %7 = arith.addi %3, %6 : tensor<128xi32>
  tt.store %p_1, %7 : tensor<128x!tt.ptr<i32>>
  tt.return
}

// -----
// The first trip of an online softmax needs no exponential.
// RUN: --target sm90 --set least_gain=0
// USES: exp-of-no-difference exp-of-minus-infinity
// CHECK-NOT: math.exp
tt.func public @first_trip(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}) {
  %least = arith.constant dense<0xFF800000> : tensor<128xf32>
  %p = tt.make_range {end = 128 : i32, start = 0 : i32} : tensor<128xi32>
  %p_0 = tt.splat %x : !tt.ptr<f32> -> tensor<128x!tt.ptr<f32>>
  %p_1 = tt.addptr %p_0, %p : tensor<128x!tt.ptr<f32>>, tensor<128xi32>
  %a = tt.load %p_1 : tensor<128x!tt.ptr<f32>>
  %most = arith.cmpf ogt, %least, %a : tensor<128xf32>
  %most_2 = arith.select %most, %least, %a : tensor<128xi1>, tensor<128xf32>
  %0 = arith.subf %least, %most_2 : tensor<128xf32>
  %1 = math.exp %0 : tensor<128xf32>
  %2 = arith.subf %a, %most_2 : tensor<128xf32>
  %3 = math.exp %2 : tensor<128xf32>
  %4 = arith.addf %1, %3 : tensor<128xf32>
  tt.store %p_1, %4 : tensor<128x!tt.ptr<f32>>
  tt.return
}

// -----
// On later trips, one exponential serves both the old maximum and the new value.
// RUN: --target sm90 --set least_gain=0
// USES: share-exponential
// CHECK-COUNT-1: __nv_expf
tt.func public @later_trip(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %y: !tt.ptr<f32> {tt.divisibility = 16 : i32}) {
  %i = tt.make_range {end = 128 : i32, start = 0 : i32} : tensor<128xi32>
  %a = tt.splat %x : !tt.ptr<f32> -> tensor<128x!tt.ptr<f32>>
  %a_0 = tt.addptr %a, %i : tensor<128x!tt.ptr<f32>>, tensor<128xi32>
  %a_1 = tt.load %a_0 : tensor<128x!tt.ptr<f32>>
  %b = tt.splat %y : !tt.ptr<f32> -> tensor<128x!tt.ptr<f32>>
  %b_2 = tt.addptr %b, %i : tensor<128x!tt.ptr<f32>>, tensor<128xi32>
  %b_3 = tt.load %b_2 : tensor<128x!tt.ptr<f32>>
  %most = arith.cmpf ogt, %a_1, %b_3 : tensor<128xf32>
  %most_4 = arith.select %most, %a_1, %b_3 : tensor<128xi1>, tensor<128xf32>
  %0 = arith.subf %a_1, %most_4 : tensor<128xf32>
  %1 = tt.extern_elementwise %0 {libname = "", libpath = "", pure = true, symbol = "__nv_expf"} : (tensor<128xf32>) -> tensor<128xf32>
  %2 = arith.mulf %1, %b_3 : tensor<128xf32>
  %3 = arith.subf %b_3, %most_4 : tensor<128xf32>
  %4 = tt.extern_elementwise %3 {libname = "", libpath = "", pure = true, symbol = "__nv_expf"} : (tensor<128xf32>) -> tensor<128xf32>
  %5 = arith.addf %2, %4 : tensor<128xf32>
  tt.store %a_0, %5 : tensor<128x!tt.ptr<f32>>
  tt.return
}
