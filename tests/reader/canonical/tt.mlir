module {
  tt.func private @twice(%x: f32) -> f32 attributes {noinline = true} {
    %sum = arith.addf %x, %x : f32
    tt.return %sum : f32
  }
  tt.func public @memory(%p: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %q: !tt.ptr<i32>, %n: i32) {
    %zeros = arith.constant dense<0.000000e+00> : tensor<8xf32>
    %pid = tt.get_program_id y : i32
    %count = tt.get_num_programs z : i32
    %lanes = tt.make_range {end = 12 : i32, start = 4 : i32} : tensor<8xi32>
    %bound = tt.splat %n : i32 -> tensor<8xi32>
    %mask = arith.cmpi slt, %lanes, %bound : tensor<8xi32>
    %base = tt.splat %p : !tt.ptr<f32> -> tensor<8x!tt.ptr<f32>>
    %ptrs = tt.addptr %base, %lanes : tensor<8x!tt.ptr<f32>>, tensor<8xi32>
    %x = tt.load %ptrs, %mask, %zeros cacheModifier = cg evictionPolicy = evict_last : tensor<8x!tt.ptr<f32>>
    %flag = tt.load %q {isVolatile = true} : !tt.ptr<i32>
    %old = tt.atomic_rmw fadd, acq_rel, gpu, %ptrs, %x, %mask : (tensor<8x!tt.ptr<f32>>, tensor<8xf32>, tensor<8xi1>) -> tensor<8xf32>
    %seen = tt.atomic_cas relaxed, sys, %q, %pid, %count : (!tt.ptr<i32>, i32, i32) -> i32
    %address = tt.ptr_to_int %p : !tt.ptr<f32> -> i64
    %again = tt.int_to_ptr %address : i64 -> !tt.ptr<f32>
    tt.assert %mask, "a \22quoted\22 message" : tensor<8xi1>
    tt.print " x: " {hex = false, isSigned = array<i32: 0>} : %x : tensor<8xf32>
    %positive = arith.cmpi sgt, %n, %pid : i32
    llvm.intr.assume %positive : i1
    %halves:2 = tt.elementwise_inline_asm "split $0, $1, $2;" {constraints = "=r,=r,r", packed_element = 1 : i32, pure = true} %x : tensor<8xf32> -> tensor<8xf16>, tensor<8xf16>
    %clock = tt.elementwise_inline_asm "mov.u32 $0, %clock;" {constraints = "=r", packed_element = 1 : i32, pure = false} -> i32
    gpu.barrier
    tt.store %ptrs, %old, %mask cacheModifier = wt : tensor<8x!tt.ptr<f32>>
    tt.return
  }
  tt.func public @shapes(%x: tensor<16xf16>, %at: tensor<16xi32>, %acc: tensor<16x16xf32>, %s: f32) {
    %column = tt.expand_dims %x {axis = 1 : i32} : tensor<16xf16> -> tensor<16x1xf16>
    %square = tt.broadcast %column : tensor<16x1xf16> -> tensor<16x16xf16>
    %turned = tt.trans %square {order = array<i32: 1, 0>} : tensor<16x16xf16> -> tensor<16x16xf16>
    %flat = tt.reshape %turned allow_reorder : tensor<16x16xf16> -> tensor<256xf16>
    %pairs = tt.join %x, %x : tensor<16xf16> -> tensor<16x2xf16>
    %left, %right = tt.split %pairs : tensor<16x2xf16> -> tensor<16xf16>
    %picked = tt.gather %x[%at] {axis = 0 : i32} : (tensor<16xf16>, tensor<16xi32>) -> tensor<16xf16>
    %bins = tt.histogram %at : tensor<16xi32> -> tensor<4xi32>
    %product = tt.dot %square, %turned, %acc, inputPrecision = tf32 : tensor<16x16xf16> * tensor<16x16xf16> -> tensor<16x16xf32>
    %small = tt.fp_to_fp %x, rounding = rtne : tensor<16xf16> -> tensor<16xf8E5M2>
    %bits = tt.bitcast %x : tensor<16xf16> -> tensor<16xi16>
    %held = tt.clampf %x, %left, %right, propagateNan = all : tensor<16xf16>
    %called = tt.call @twice(%s) : (f32) -> f32
    %bent = tt.extern_elementwise %s {libname = "", libpath = "", pure = true, symbol = "__nv_tanhf"} : (f32) -> f32
    %best:2 = "tt.reduce"(%x, %at) <{axis = 0 : i32}> ({
    ^bb0(%a: f16, %i: i32, %b: f16, %j: i32):
      %first = arith.cmpf ogt, %a, %b : f16
      %value = arith.select %first, %a, %b : f16
      %index = arith.select %first, %i, %j : i32
      tt.reduce.return %value, %index : f16, i32
    }) : (tensor<16xf16>, tensor<16xi32>) -> (f16, i32)
    %sums = "tt.scan"(%at) <{axis = 0 : i32, reverse = true}> ({
    ^bb0(%a: i32, %b: i32):
      %sum = arith.addi %a, %b : i32
      tt.scan.return %sum : i32
    }) : (tensor<16xi32>) -> tensor<16xi32>
    %square_of_best = arith.muli %best#1, %best#1 : i32
    tt.return
  }
}
