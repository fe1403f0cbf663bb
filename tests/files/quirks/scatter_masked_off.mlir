// The mask of the second scatter is false in every lane. Ascend's next pass aborts on a scalar store under `false`.
// RUN: --target ascend
// CHECK-COUNT-1: tt.store
// REPORT: legal_after true
module {
  tt.func public @scatter_masked_off(%arg0: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %arg1: !tt.ptr<i32> {tt.divisibility = 16 : i32}) attributes {noinline = false} {
    %cst = arith.constant dense<64> : tensor<64xi64>
    %c64 = arith.constant 64 : index
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %cst_0 = arith.constant dense<5> : tensor<64xi32>
    %cst_1 = arith.constant dense<4> : tensor<64xi32>
    %0 = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
    %1 = tt.splat %arg0 : !tt.ptr<i32> -> tensor<64x!tt.ptr<i32>>
    %2 = tt.addptr %1, %0 : tensor<64x!tt.ptr<i32>>, tensor<64xi32>
    %3 = tt.load %2 : tensor<64x!tt.ptr<i32>>
    %4 = arith.extsi %3 : tensor<64xi32> to tensor<64xi64>
    scf.for %arg2 = %c0 to %c64 step %c1 {
      %extracted = tensor.extract %4[%arg2] {DiscreteMemAccess} : tensor<64xi64>
      %8 = tt.addptr %arg1, %extracted : !tt.ptr<i32>, i64
      %extracted_2 = tensor.extract %0[%arg2] {DiscreteMemAccess} : tensor<64xi32>
      tt.store %8, %extracted_2 {DiscreteMemAccess} : !tt.ptr<i32>
    } {ExtractedLoadOrStore}
    %5 = arith.addi %4, %cst : tensor<64xi64>
    %6 = arith.remsi %0, %cst_1 : tensor<64xi32>
    %7 = arith.cmpi sgt, %6, %cst_0 : tensor<64xi32>
    scf.for %arg2 = %c0 to %c64 step %c1 {
      %extracted = tensor.extract %5[%arg2] {DiscreteMemAccess} : tensor<64xi64>
      %8 = tt.addptr %arg1, %extracted : !tt.ptr<i32>, i64
      %extracted_2 = tensor.extract %3[%arg2] {DiscreteMemAccess} : tensor<64xi32>
      %extracted_3 = tensor.extract %7[%arg2] {DiscreteMemAccess} : tensor<64xi1>
      tt.store %8, %extracted_2, %extracted_3 {DiscreteMemAccess} : !tt.ptr<i32>
    } {ExtractedLoadOrStore}
    tt.return
  }
}
