// Triton cannot see that `column / 2` keeps neighbours together, and would lay a warp's lanes down the rows.
// RUN: --target sm90
// USES: load-along-near-axis
// CHECK: tt.trans
tt.func public @halved_columns(%in: !tt.ptr<f16>, %out: !tt.ptr<f16>) {
  %c2 = arith.constant dense<2> : tensor<1x32xi32>
  %c32 = arith.constant dense<32> : tensor<32x1xi32>
  %c512 = arith.constant dense<512> : tensor<32x1xi32>
  %range = tt.make_range {end = 32 : i32, start = 0 : i32} : tensor<32xi32>
  %rows = tt.expand_dims %range {axis = 1 : i32} : tensor<32xi32> -> tensor<32x1xi32>
  %columns = tt.expand_dims %range {axis = 0 : i32} : tensor<32xi32> -> tensor<1x32xi32>
  %halves = arith.divsi %columns, %c2 : tensor<1x32xi32>
  %starts = arith.muli %rows, %c512 : tensor<32x1xi32>
  %down = tt.broadcast %starts : tensor<32x1xi32> -> tensor<32x32xi32>
  %across = tt.broadcast %halves : tensor<1x32xi32> -> tensor<32x32xi32>
  %offsets = arith.addi %down, %across : tensor<32x32xi32>
  %ins = tt.splat %in : !tt.ptr<f16> -> tensor<32x32x!tt.ptr<f16>>
  %from = tt.addptr %ins, %offsets : tensor<32x32x!tt.ptr<f16>>, tensor<32x32xi32>
  %values = tt.load %from : tensor<32x32x!tt.ptr<f16>>
  %dense = arith.muli %rows, %c32 : tensor<32x1xi32>
  %dense_down = tt.broadcast %dense : tensor<32x1xi32> -> tensor<32x32xi32>
  %dense_across = tt.broadcast %columns : tensor<1x32xi32> -> tensor<32x32xi32>
  %places = arith.addi %dense_down, %dense_across : tensor<32x32xi32>
  %outs = tt.splat %out : !tt.ptr<f16> -> tensor<32x32x!tt.ptr<f16>>
  %to = tt.addptr %outs, %places : tensor<32x32x!tt.ptr<f16>>, tensor<32x32xi32>
  tt.store %to, %values : tensor<32x32x!tt.ptr<f16>>
  tt.return
}
