// Kernels on which rules could go round in circles, or make a form for every set of axes.

// RUN: --target tx81
// REPORT: stop "saturated"
tt.func public @many_short_axes(%in: tensor<2x2x2x2x2x2x2x2x2x2xi32>, %flip: tensor<1x1x1x1x1x1x1x1x2x2xi1>) -> tensor<2x2x2x2x2x2x2x2x2x2xi1> {
  %bits = arith.extui %flip : tensor<1x1x1x1x1x1x1x1x2x2xi1> to tensor<1x1x1x1x1x1x1x1x2x2xi32>
  %wide = tt.broadcast %bits : tensor<1x1x1x1x1x1x1x1x2x2xi32> -> tensor<2x2x2x2x2x2x2x2x2x2xi32>
  %differ = arith.cmpi ne, %in, %wide : tensor<2x2x2x2x2x2x2x2x2x2xi32>
  tt.return %differ : tensor<2x2x2x2x2x2x2x2x2x2xi1>
}

// -----

// Each of the two shapes is a reshape of the other.
// RUN: --target ascend
// REPORT: stop "saturated"
// CHECK-NOT: tt.reshape
// CHECK: tensor.extract %x[%i, %j]
tt.func public @there_and_back(%x: tensor<4x16xf32>, %i: index, %j: index) -> f32 {
  %there = tt.reshape %x : tensor<4x16xf32> -> tensor<8x8xf32>
  %back = tt.reshape %there : tensor<8x8xf32> -> tensor<4x16xf32>
  %lane = tensor.extract %back[%i, %j] : tensor<4x16xf32>
  tt.return %lane : f32
}

// -----

// Every element of the slice is known, but a constant cannot have a size that is known only at run time.
// RUN: --target ascend
// CHECK: tensor.extract_slice
tt.func public @constant_of_unknown_size(%into: tensor<8xf32>, %wanted: index) -> tensor<8xf32> {
  %ones = arith.constant dense<1.0> : tensor<8xf32>
  %c8 = arith.constant 8 : index
  %count = arith.minui %wanted, %c8 : index
  %some = tensor.extract_slice %ones[0] [%count] [1] : tensor<8xf32> to tensor<?xf32>
  %result = tensor.insert_slice %some into %into[0] [%count] [1] : tensor<?xf32> into tensor<8xf32>
  tt.return %result : tensor<8xf32>
}

// -----
// A class comes to be equal to the one that it forwards to, which must not make a circle.
// RUN: --target sunrise
// CHECK-COUNT-2: tt.store
tt.func @forwarded_in_a_circle(%data0_i32: !tt.ptr<i32>, %size0: i32, %size1: i32, %data1_i16: !tt.ptr<i16>, %indices: !tt.ptr<i32>, %stride0: i32, %x0_i32: i32, %out_i16: !tt.ptr<i16>) {
  %10 = tt.addptr %data0_i32, %size0 : !tt.ptr<i32>, i32
  %11 = arith.extsi %size1 : i32 to i64
  %12 = arith.trunci %11 : i64 to i32
  %13 = tt.atomic_rmw add, relaxed, gpu, %10, %12 : (!tt.ptr<i32>, i32) -> i32
  %14 = arith.ori %13, %13 : i32
  %15 = tt.load %indices : !tt.ptr<i32>
  %16 = tt.addptr %data1_i16, %15 : !tt.ptr<i16>, i32
  %17 = tt.make_range {end = 17 : i32, start = 1 : i32} : tensor<16xi32>
  %18 = arith.constant dense<5> : tensor<16xi32>
  %19 = arith.muli %17, %18 : tensor<16xi32>
  %20 = tt.expand_dims %19 {axis = 1 : i32} : tensor<16xi32> -> tensor<16x1xi32>
  %21 = tt.broadcast %20 : tensor<16x1xi32> -> tensor<16x64xi32>
  %22 = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
  %23 = tt.splat %indices : !tt.ptr<i32> -> tensor<64x!tt.ptr<i32>>
  %24 = tt.addptr %23, %22 : tensor<64x!tt.ptr<i32>>, tensor<64xi32>
  %25 = tt.load %24 : tensor<64x!tt.ptr<i32>>
  %26 = arith.constant dense<4> : tensor<64xi32>
  %27 = arith.divsi %25, %26 : tensor<64xi32>
  %28 = tt.splat %stride0 : i32 -> tensor<64xi32>
  %29 = arith.muli %27, %28 : tensor<64xi32>
  %30 = arith.remsi %25, %26 : tensor<64xi32>
  %31 = arith.constant dense<8> : tensor<64xi32>
  %32 = arith.muli %30, %31 : tensor<64xi32>
  %33 = arith.addi %29, %32 : tensor<64xi32>
  %34 = tt.expand_dims %33 {axis = 0 : i32} : tensor<64xi32> -> tensor<1x64xi32>
  %35 = tt.broadcast %34 : tensor<1x64xi32> -> tensor<16x64xi32>
  %36 = arith.addi %21, %35 : tensor<16x64xi32>
  %37 = tt.splat %16 : !tt.ptr<i16> -> tensor<16x64x!tt.ptr<i16>>
  %38 = tt.addptr %37, %36 : tensor<16x64x!tt.ptr<i16>>, tensor<16x64xi32>
  %39 = tt.load %38 : tensor<16x64x!tt.ptr<i16>>
  %40 = arith.addi %39, %39 overflow<nuw> : tensor<16x64xi16>
  %41 = arith.constant 0 : index
  %42 = arith.constant 0 : index
  %43 = tensor.extract_slice %40[%41, %42] [16, 32] [1, 2] : tensor<16x64xi16> to tensor<16x32xi16>
  %44 = arith.constant 16 : i32
  %45 = arith.remui %x0_i32, %44 : i32
  %46 = arith.index_cast %45 : i32 to index
  %47 = arith.constant 32 : i32
  %48 = arith.remui %14, %47 : i32
  %49 = arith.index_cast %48 : i32 to index
  %50 = tensor.extract %43[%46, %49] : tensor<16x32xi16>
  %51 = arith.constant 0 : i32
  %52 = tt.addptr %out_i16, %51 : !tt.ptr<i16>, i32
  tt.store %52, %50 : !tt.ptr<i16>
  %53 = arith.constant 0 : index
  %54 = arith.constant 0 : index
  %55 = tensor.extract_slice %39[%53, %54] [16, 32] [1, 2] : tensor<16x64xi16> to tensor<16x32xi16>
  %56 = arith.constant 16 : i32
  %57 = arith.remui %x0_i32, %56 : i32
  %58 = arith.index_cast %57 : i32 to index
  %59 = arith.constant 32 : i32
  %60 = arith.remui %14, %59 : i32
  %61 = arith.index_cast %60 : i32 to index
  %62 = tensor.extract %55[%58, %61] : tensor<16x32xi16>
  %63 = arith.constant 1 : i32
  %64 = tt.addptr %out_i16, %63 : !tt.ptr<i16>, i32
  tt.store %64, %62 : !tt.ptr<i16>
  tt.return
}
