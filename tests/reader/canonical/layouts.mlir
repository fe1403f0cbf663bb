#blocked = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#loc = loc("stage.py":3:0)
#shared = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
#smem = #ttg.shared_memory
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "cuda:90", "ttg.threads-per-warp" = 32 : i32} {
  tt.func public @stage(%x: tensor<128xf32, #blocked> loc("x"(#loc)), %slot: i32 loc("slot"(#loc))) {
    %ring = ttg.local_alloc : () -> !ttg.memdesc<2x128xf32, #shared, #smem, mutable> loc(#loc1)
    %one = ttg.memdesc_index %ring[%slot] : !ttg.memdesc<2x128xf32, #shared, #smem, mutable> -> !ttg.memdesc<128xf32, #shared, #smem, mutable> loc(#loc2)
    ttg.local_store %x, %one : tensor<128xf32, #blocked> -> !ttg.memdesc<128xf32, #shared, #smem, mutable> loc(#loc3)
    %fixed = ttg.local_alloc %x : (tensor<128xf32, #blocked>) -> !ttg.memdesc<128xf32, #shared, #smem> loc(fused[#loc, "stage.py":9:2])
    %y = ttg.local_load %fixed : !ttg.memdesc<128xf32, #shared, #smem> -> tensor<128xf32, #blocked> loc(unknown)
    %z = ttg.convert_layout %y : tensor<128xf32, #blocked> -> tensor<128xf32, #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>> loc(#loc1)
    ttg.local_dealloc %ring : !ttg.memdesc<2x128xf32, #shared, #smem, mutable> loc(#loc1)
    tt.return loc(#loc)
  } loc(#loc)
} loc(#loc)
#loc1 = loc("stage.py":4:11)
#loc2 = loc("größe"(#loc1))
#loc3 = loc(callsite(#loc1 at #loc2))
