// Triton cannot see that `column / 2` keeps neighbours together, and up to 3.6 lays a warp's lanes down the rows.
// RUN: --target sm90 --set lane_order=1
// USES: load-along-near-axis
// CHECK: tt.trans
// CHECK-NOT: tt.reshape
// From 3.7 on it lays them along the columns by itself.
// RUN: --target sm90 --set lane_order=2
// REPORT: status "unchanged"
// Where the order is not known, one axis leaves it no choice.
// RUN: --target sm90
// USES: load-flat-along-near-axis
// CHECK: tt.load
// CHECK: tensor<1024x!tt.ptr<f16>>
// CHECK-NOT: tt.trans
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

// -----
// A minimum that is spelled with products keeps neighbours together too.
// RUN: --target sm90 --set lane_order=1
// USES: load-along-near-axis
tt.func public @clamped_columns(%in: !tt.ptr<f16>, %out: !tt.ptr<f16>) {
  %c2 = arith.constant dense<2> : tensor<1x32xi32>
  %c32 = arith.constant dense<32> : tensor<32x1xi32>
  %c512 = arith.constant dense<512> : tensor<32x1xi32>
  %range = tt.make_range {end = 32 : i32, start = 0 : i32} : tensor<32xi32>
  %rows = tt.expand_dims %range {axis = 1 : i32} : tensor<32xi32> -> tensor<32x1xi32>
  %columns = tt.expand_dims %range {axis = 0 : i32} : tensor<32xi32> -> tensor<1x32xi32>
  %c9 = arith.constant dense<9> : tensor<1x32xi32>
  %half = arith.divsi %columns, %c2 : tensor<1x32xi32>
  %is_low = arith.cmpi slt, %half, %c9 : tensor<1x32xi32>
  %is_high = arith.cmpi sge, %half, %c9 : tensor<1x32xi32>
  %low = arith.extui %is_low : tensor<1x32xi1> to tensor<1x32xi32>
  %high = arith.extui %is_high : tensor<1x32xi1> to tensor<1x32xi32>
  %if_low = arith.muli %half, %low : tensor<1x32xi32>
  %if_high = arith.muli %high, %c9 : tensor<1x32xi32>
  %halves = arith.addi %if_low, %if_high : tensor<1x32xi32>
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

// -----
// The mirror image needs help only from 3.7 on.
// RUN: --target sm90 --set lane_order=2
// USES: load-along-near-axis
// RUN: --target sm90 --set lane_order=1
// REPORT: status "unchanged"
// RUN: --target sm90
// REPORT: status "unchanged"
tt.func public @halved_rows(%in: !tt.ptr<f16>, %out: !tt.ptr<f16>) {
  %c2 = arith.constant dense<2> : tensor<32x1xi32>
  %c32 = arith.constant dense<32> : tensor<32x1xi32>
  %c512 = arith.constant dense<512> : tensor<1x32xi32>
  %range = tt.make_range {end = 32 : i32, start = 0 : i32} : tensor<32xi32>
  %rows = tt.expand_dims %range {axis = 1 : i32} : tensor<32xi32> -> tensor<32x1xi32>
  %columns = tt.expand_dims %range {axis = 0 : i32} : tensor<32xi32> -> tensor<1x32xi32>
  %halves = arith.divsi %rows, %c2 : tensor<32x1xi32>
  %starts = arith.muli %columns, %c512 : tensor<1x32xi32>
  %down = tt.broadcast %halves : tensor<32x1xi32> -> tensor<32x32xi32>
  %across = tt.broadcast %starts : tensor<1x32xi32> -> tensor<32x32xi32>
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

// -----
// RUN: --target sm90 --set lane_order=1
// USES: store-along-near-axis
// RUN: --target sm90 --set lane_order=2
// REPORT: status "unchanged"
// RUN: --target sm90
// USES: store-flat-along-near-axis
tt.func public @spaced_columns(%in: !tt.ptr<f16>, %out: !tt.ptr<f16>) {
  %c2 = arith.constant dense<2> : tensor<1x32xi32>
  %c32 = arith.constant dense<32> : tensor<32x1xi32>
  %c512 = arith.constant dense<512> : tensor<32x1xi32>
  %range = tt.make_range {end = 32 : i32, start = 0 : i32} : tensor<32xi32>
  %rows = tt.expand_dims %range {axis = 1 : i32} : tensor<32xi32> -> tensor<32x1xi32>
  %columns = tt.expand_dims %range {axis = 0 : i32} : tensor<32xi32> -> tensor<1x32xi32>
  %halves = arith.muli %columns, %c2 : tensor<1x32xi32>
  %starts = arith.muli %rows, %c512 : tensor<32x1xi32>
  %down = tt.broadcast %starts : tensor<32x1xi32> -> tensor<32x32xi32>
  %across = tt.broadcast %halves : tensor<1x32xi32> -> tensor<32x32xi32>
  %offsets = arith.addi %down, %across : tensor<32x32xi32>
  %dense = arith.muli %rows, %c32 : tensor<32x1xi32>
  %dense_down = tt.broadcast %dense : tensor<32x1xi32> -> tensor<32x32xi32>
  %dense_across = tt.broadcast %columns : tensor<1x32xi32> -> tensor<32x32xi32>
  %places = arith.addi %dense_down, %dense_across : tensor<32x32xi32>
  %ins = tt.splat %in : !tt.ptr<f16> -> tensor<32x32x!tt.ptr<f16>>
  %from = tt.addptr %ins, %places : tensor<32x32x!tt.ptr<f16>>, tensor<32x32xi32>
  %values = tt.load %from : tensor<32x32x!tt.ptr<f16>>
  %outs = tt.splat %out : !tt.ptr<f16> -> tensor<32x32x!tt.ptr<f16>>
  %to = tt.addptr %outs, %offsets : tensor<32x32x!tt.ptr<f16>>, tensor<32x32xi32>
  tt.store %to, %values : tensor<32x32x!tt.ptr<f16>>
  tt.return
}

// -----
// The column of the function shows Triton 3.8 or later.
// RUN: --target sm90
// REPORT: status "unchanged"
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
} loc("k.py":3:1)

// -----
// Numbered parameters from a Python file show Triton 3.4 or earlier.
// RUN: --target sm90
// USES: load-along-near-axis
tt.func public @halved_columns(%arg0: !tt.ptr<f16>, %out: !tt.ptr<f16>) {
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
  %ins = tt.splat %arg0 : !tt.ptr<f16> -> tensor<32x32x!tt.ptr<f16>>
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
} loc("k.py":3:0)

// -----
// With no location it may be any release. A transpose harms 3.7, and a reshape harms 3.1.
// RUN: --target sm90
// REPORT: status "unchanged"
tt.func public @halved_columns(%arg0: !tt.ptr<f16>, %out: !tt.ptr<f16>) {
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
  %ins = tt.splat %arg0 : !tt.ptr<f16> -> tensor<32x32x!tt.ptr<f16>>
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
