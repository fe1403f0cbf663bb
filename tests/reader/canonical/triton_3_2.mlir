#blocked = #triton_gpu.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1], order = [1, 0]}>
#shared = #triton_gpu.shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0], hasLeadingOffset = false}>
#turned = #triton_gpu.shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0, 1], hasLeadingOffset = false}>
module attributes {"triton_gpu.num-warps" = 4 : i32} {
  tt.func public @k(%arg0: tensor<4x32xf32, #blocked>) {
    %0 = triton_gpu.local_alloc %arg0 : (tensor<4x32xf32, #blocked>) -> !tt.memdesc<4x32xf32, #shared, #triton_gpu.shared_memory>
    %1 = tt.trans %0 {order = array<i32: 1, 0>} : !tt.memdesc<4x32xf32, #shared, #triton_gpu.shared_memory> -> !tt.memdesc<32x4xf32, #turned, #triton_gpu.shared_memory>
    %2 = triton_gpu.local_load %1 : !tt.memdesc<32x4xf32, #turned, #triton_gpu.shared_memory> -> tensor<32x4xf32, #blocked>
    gpu.barrier
    tt.return
  }
}
