module {
  tt.func public @k(%arg0: tensor<4x8xf32>, %arg1: tensor<4xi1>, %arg2: i1) {
    tt.assert %arg1, "bad", "k.py", "k", 3 : tensor<4xi1>
    %0 = tt.reshape %arg0 {allow_reorder = false} : tensor<4x8xf32> -> tensor<32xf32>
    %1 = tt.reshape %0 {allow_reorder = true, efficient_layout} : tensor<32xf32> -> tensor<8x4xf32>
    "llvm.intr.assume"(%arg2) : (i1) -> ()
    tt.return
  }
}
