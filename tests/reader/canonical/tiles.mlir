tt.func public @slices(%x: tensor<8x16xf32>, %i: index, %k: i32) {
  %lane = tensor.extract %x[%i, %i] {DiscreteMemAccess} : tensor<8x16xf32>
  %blank = tensor.empty() : tensor<8x16xf32>
  %dotted = tensor.insert %lane into %blank[%i, %i] : tensor<8x16xf32>
  %row = tensor.extract_slice %x[%i, 1] [1, 8] [1, 2] : tensor<8x16xf32> to tensor<8xf32>
  %some = tensor.extract_slice %row[0] [%i] [1] : tensor<8xf32> to tensor<?xf32>
  %back = tensor.insert_slice %row into %dotted[0, %i] [8, 1] [1, 1] : tensor<8xf32> into tensor<8x16xf32>
  %tile = tle.extract_tile %x[%k] {tile_shape = array<i64: 4, 4>} : tensor<8x16xf32>, i32 -> tensor<4x4xf32>
  %tiled = tle.insert_tile %back[%k] = %tile {tile_shape = array<i64: 4, 4>} : tensor<8x16xf32>, i32, tensor<4x4xf32> -> tensor<8x16xf32>
  %sums, %total = tle.exclusive_cumsum %row {axis = 0 : i32, reverse = false} : tensor<8xf32> -> tensor<8xf32>, f32
  %buffer = dsa.alloc [8] : memref<8xf32>
  dsa.to_buffer %sums, %buffer : tensor<8xf32>, memref<8xf32>
  dsa.add %buffer, %buffer, %buffer : memref<8xf32>, memref<8xf32>, memref<8xf32>
  %doubled = dsa.to_tensor %buffer {writable = true} : memref<8xf32> -> tensor<8xf32>
  %halves = dsa.bitcast %doubled : tensor<8xf32> -> tensor<16xi16>
  %part = "dsa.extract_slice"(%halves) <{sizes = array<i64: 4>, static_offsets = array<i64: 5>, strides = array<i64: 2>}> : (tensor<16xi16>) -> tensor<4xi16>
  tt.return
}
