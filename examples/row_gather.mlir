// out[r, :] = table[index[r], :], as Ascend's pipeline leaves it just before bubble-up: a loop of row loads, each
// taking a slice out of a whole tile of offsets. Ascend cannot lower that slice, and only one row's arithmetic is needed.
//
//   tilesat opt examples/row_gather.mlir --target ascend --explain
module {
  tt.func public @gather(%table: !tt.ptr<f32>, %index: !tt.ptr<i32>, %out: !tt.ptr<f32>, %stride: i32) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %c16_i32 = arith.constant 16 : i32
    %pid = tt.get_program_id x : i32
    %first = arith.muli %pid, %c16_i32 : i32
    %tokens = tt.make_range {end = 16 : i32, start = 0 : i32} : tensor<16xi32>
    %firsts = tt.splat %first : i32 -> tensor<16xi32>
    %rows = arith.addi %firsts, %tokens : tensor<16xi32>
    %index_base = tt.splat %index : !tt.ptr<i32> -> tensor<16x!tt.ptr<i32>>
    %index_ptrs = tt.addptr %index_base, %rows : tensor<16x!tt.ptr<i32>>, tensor<16xi32>
    %picked = tt.load %index_ptrs : tensor<16x!tt.ptr<i32>>
    %picked_wide = arith.extsi %picked : tensor<16xi32> to tensor<16xi64>
    %stride_wide = arith.extsi %stride : i32 to i64
    %strides = tt.splat %stride_wide : i64 -> tensor<16xi64>
    %starts = arith.muli %picked_wide, %strides : tensor<16xi64>
    %lanes = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
    %columns = arith.extsi %lanes : tensor<256xi32> to tensor<256xi64>
    %starts_column = tt.expand_dims %starts {axis = 1 : i32} : tensor<16xi64> -> tensor<16x1xi64>
    %starts_tile = tt.broadcast %starts_column : tensor<16x1xi64> -> tensor<16x256xi64>
    %columns_row = tt.expand_dims %columns {axis = 0 : i32} : tensor<256xi64> -> tensor<1x256xi64>
    %columns_tile = tt.broadcast %columns_row : tensor<1x256xi64> -> tensor<16x256xi64>
    %offsets = arith.addi %starts_tile, %columns_tile : tensor<16x256xi64>
    %empty = tensor.empty() : tensor<16x256xf32>
    %tile = scf.for %r = %c0 to %c16 step %c1 iter_args(%so_far = %empty) -> (tensor<16x256xf32>) {
      %row_offsets = tensor.extract_slice %offsets[%r, 0] [1, 256] [1, 1] {DiscreteMemAccess} : tensor<16x256xi64> to tensor<1x256xi64>
      %table_base = tt.splat %table : !tt.ptr<f32> -> tensor<1x256x!tt.ptr<f32>>
      %row_ptrs = tt.addptr %table_base, %row_offsets : tensor<1x256x!tt.ptr<f32>>, tensor<1x256xi64>
      %row = tt.load %row_ptrs {DiscreteMemAccess} : tensor<1x256x!tt.ptr<f32>>
      %filled = tensor.insert_slice %row into %so_far[%r, 0] [1, 256] [1, 1] : tensor<1x256xf32> into tensor<16x256xf32>
      scf.yield {DiscreteMemAccess} %filled : tensor<16x256xf32>
    } {ExtractedLoadOrStore}
    %width = arith.constant dense<256> : tensor<16x1xi32>
    %rows_column = tt.expand_dims %rows {axis = 1 : i32} : tensor<16xi32> -> tensor<16x1xi32>
    %out_starts = arith.muli %rows_column, %width : tensor<16x1xi32>
    %out_starts_tile = tt.broadcast %out_starts : tensor<16x1xi32> -> tensor<16x256xi32>
    %lanes_row = tt.expand_dims %lanes {axis = 0 : i32} : tensor<256xi32> -> tensor<1x256xi32>
    %lanes_tile = tt.broadcast %lanes_row : tensor<1x256xi32> -> tensor<16x256xi32>
    %out_offsets = arith.addi %out_starts_tile, %lanes_tile : tensor<16x256xi32>
    %out_base = tt.splat %out : !tt.ptr<f32> -> tensor<16x256x!tt.ptr<f32>>
    %out_ptrs = tt.addptr %out_base, %out_offsets : tensor<16x256x!tt.ptr<f32>>, tensor<16x256xi32>
    tt.store %out_ptrs, %tile : tensor<16x256x!tt.ptr<f32>>
    tt.return
  }
}
