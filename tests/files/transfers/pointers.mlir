// Booleans are loaded through a cast of their pointers, which moves to the base.
// RUN: --target tx81
// USES: bitcast-of-offset
// CHECK: tt.bitcast %p :
// REPORT: legal_after true
tt.func @cast(%p: !tt.ptr<i1>, %a: tensor<64xi32>) -> tensor<64xi8> {
  %low = arith.constant dense<63> : tensor<64xi32>
  %offsets = arith.andi %a, %low : tensor<64xi32>
  %base = tt.splat %p : !tt.ptr<i1> -> tensor<64x!tt.ptr<i1>>
  %at = tt.addptr %base, %offsets : tensor<64x!tt.ptr<i1>>, tensor<64xi32>
  %bytes = tt.bitcast %at : tensor<64x!tt.ptr<i1>> -> tensor<64x!tt.ptr<i8>>
  %loaded = tt.load %bytes : tensor<64x!tt.ptr<i8>>
  tt.return %loaded : tensor<64xi8>
}

// -----
// A cast to a wider element changes what an offset means.
// RUN: --target tx81
// CHECK: tt.bitcast %at
tt.func @widening_cast(%p: !tt.ptr<i16>) -> tensor<64xi32> {
  %two = arith.constant dense<2> : tensor<64xi32>
  %range = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
  %offsets = arith.muli %range, %two : tensor<64xi32>
  %base = tt.splat %p : !tt.ptr<i16> -> tensor<64x!tt.ptr<i16>>
  %at = tt.addptr %base, %offsets : tensor<64x!tt.ptr<i16>>, tensor<64xi32>
  %words = tt.bitcast %at : tensor<64x!tt.ptr<i16>> -> tensor<64x!tt.ptr<i32>>
  %loaded = tt.load %words : tensor<64x!tt.ptr<i32>>
  tt.return %loaded : tensor<64xi32>
}

// -----
// A loop carries strided pointers and the index of their mask. Both become scalars, so that the tile can be turned.
// RUN: --target tx81
// USES: carry-scalar-offset load-transposed
tt.func @carried_with_mask(%p: !tt.ptr<f32>, %n: i32, %a: tensor<64x32xf32>) -> tensor<64x32xf32> {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  %stride = arith.constant dense<64> : tensor<1x32xi32>
  %step = arith.constant dense<32> : tensor<1x32xi32>
  %advance = arith.constant dense<2048> : tensor<64x32xi32>
  %zeros = arith.constant dense<0.0> : tensor<64x32xf32>
  %down = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
  %across = tt.make_range {end = 32 : i32, start = 0 : i32} : tensor<32xi32>
  %column = tt.expand_dims %down {axis = 1 : i32} : tensor<64xi32> -> tensor<64x1xi32>
  %row = tt.expand_dims %across {axis = 0 : i32} : tensor<32xi32> -> tensor<1x32xi32>
  %starts = arith.muli %row, %stride : tensor<1x32xi32>
  %columns = tt.broadcast %column : tensor<64x1xi32> -> tensor<64x32xi32>
  %rows = tt.broadcast %starts : tensor<1x32xi32> -> tensor<64x32xi32>
  %offsets = arith.addi %columns, %rows : tensor<64x32xi32>
  %base = tt.splat %p : !tt.ptr<f32> -> tensor<64x32x!tt.ptr<f32>>
  %first = tt.addptr %base, %offsets : tensor<64x32x!tt.ptr<f32>>, tensor<64x32xi32>
  %end = tt.splat %n : i32 -> tensor<1x32xi32>
  %result:3 = scf.for %i = %c0 to %c3 step %c1 iter_args(%at = %first, %k = %row, %sum = %a)
      -> (tensor<64x32x!tt.ptr<f32>>, tensor<1x32xi32>, tensor<64x32xf32>) : i32 {
    %inside = arith.cmpi slt, %k, %end : tensor<1x32xi32>
    %mask = tt.broadcast %inside : tensor<1x32xi1> -> tensor<64x32xi1>
    %loaded = tt.load %at, %mask, %zeros : tensor<64x32x!tt.ptr<f32>>
    %more = arith.addf %sum, %loaded : tensor<64x32xf32>
    %next_at = tt.addptr %at, %advance : tensor<64x32x!tt.ptr<f32>>, tensor<64x32xi32>
    %next_k = arith.addi %k, %step : tensor<1x32xi32>
    scf.yield %next_at, %next_k, %more : tensor<64x32x!tt.ptr<f32>>, tensor<1x32xi32>, tensor<64x32xf32>
  }
  tt.return %result#2 : tensor<64x32xf32>
}
