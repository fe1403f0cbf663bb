// The compiler drops the mask of a scalar access, so a branch takes its place.
// RUN: --target tx81
// USES: load-if store-if-masked
// REPORT: hazards []
tt.func public @masked_scalars(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %y: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %n: i32) {
  %cst = arith.constant 0.000000e+00 : f32
  %c1_i32 = arith.constant 1 : i32
  %i = tt.get_program_id x : i32
  %0 = tt.addptr %y, %i : !tt.ptr<f32>, i32
  %1 = tt.addptr %x, %i : !tt.ptr<f32>, i32
  %2 = arith.addi %i, %c1_i32 : i32
  %3 = arith.cmpi slt, %2, %n : i32
  %4 = tt.load %1, %3, %cst : !tt.ptr<f32>
  %5 = arith.cmpi slt, %i, %n : i32
  tt.store %0, %4, %5 : !tt.ptr<f32>
  tt.return
}
