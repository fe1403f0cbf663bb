// Work that a loop does not change moves before it; a division stays, since the loop may not run.
// RUN: --target sunrise --disable narrow-index-math
// USES: hoist-invariants
// CHECK: %square = arith.muli
// CHECK: scf.for
// CHECK: %quotient = arith.divsi
// RUN: --target sunrise --no-default-rules
// REPORT: status "unchanged"
tt.func @invariant(%out: !tt.ptr<i32>, %n: i32, %a: i32, %b: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  scf.for %i = %c0 to %n step %c1 : i32 {
    %square = arith.muli %a, %a : i32
    %quotient = arith.divsi %square, %b : i32
    %p = tt.addptr %out, %i : !tt.ptr<i32>, i32
    tt.store %p, %quotient : !tt.ptr<i32>
  }
  tt.return
}

// -----
// Poison divided by -1 is undefined whatever its range, so that division stays in a loop that may not run.
// RUN: --target sunrise --disable narrow-index-math
// CHECK: scf.for
// CHECK: %quotient = arith.divsi
tt.func @poison_dividend(%out: !tt.ptr<i32>, %n: i32, %a: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  %minus_one = arith.constant -1 : i32
  scf.for %i = %c0 to %n step %c1 : i32 {
    %twice = arith.addi %a, %a overflow<nuw> : i32
    %low = arith.andi %twice, %c3 : i32
    %quotient = arith.divsi %low, %minus_one : i32
    %p = tt.addptr %out, %i : !tt.ptr<i32>, i32
    tt.store %p, %quotient : !tt.ptr<i32>
  }
  tt.return
}

// -----
// A division leaves a loop that is proved to run.
// RUN: --target sunrise --disable narrow-index-math
// CHECK: %quotient = arith.divsi
// CHECK: scf.for
tt.func @sure_to_run(%out: !tt.ptr<i32>, %a: i32, %b: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c8 = arith.constant 8 : i32
  scf.for %i = %c0 to %c8 step %c1 : i32 {
    %quotient = arith.divsi %a, %b : i32
    %p = tt.addptr %out, %i : !tt.ptr<i32>, i32
    tt.store %p, %quotient : !tt.ptr<i32>
  }
  tt.return
}

// -----
// Two loads of one address merge, but not across a store: any two pointers may alias.
// RUN: --target sunrise --no-default-rules
// CHECK-COUNT-2: tt.load
// CHECK: tt.load
// CHECK: tt.store
// CHECK: tt.load
tt.func @memory_versions(%in: !tt.ptr<i32>, %out: !tt.ptr<i32>) {
  %a = tt.load %in : !tt.ptr<i32>
  %b = tt.load %in : !tt.ptr<i32>
  %sum = arith.addi %a, %b : i32
  tt.store %out, %sum : !tt.ptr<i32>
  %c = tt.load %in : !tt.ptr<i32>
  %total = arith.addi %sum, %c : i32
  tt.store %out, %total : !tt.ptr<i32>
  tt.return
}

// -----
// A division in two branches is not hoisted above them, where its divisor may be zero.
// RUN: --target sunrise
// CHECK-COUNT-2: arith.divsi
// CHECK-NOT: arith.muli
tt.func @branches(%out: !tt.ptr<i32>, %a: i32, %b: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %positive = arith.cmpi sgt, %b, %c0 : i32
  %negative = arith.cmpi slt, %b, %c0 : i32
  %same = arith.muli %a, %c1 : i32
  scf.if %positive {
    %quotient = arith.divsi %same, %b : i32
    tt.store %out, %quotient : !tt.ptr<i32>
  }
  scf.if %negative {
    %quotient = arith.divsi %same, %b : i32
    tt.store %out, %quotient : !tt.ptr<i32>
  }
  tt.return
}

// -----

// The divisor is never zero, but it is poison if the float is out of range, and then the loop must not have run.
// RUN: --target ascend
// CHECK: scf.for
// CHECK: arith.divui
tt.func public @divisor_may_be_poison(%out: !tt.ptr<i32>, %x: i32, %scale: f32, %trips: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c15 = arith.constant 15 : i32
  scf.for %i = %c0 to %trips step %c1 : i32 {
    %whole = arith.fptosi %scale : f32 to i32
    %low = arith.andi %whole, %c15 : i32
    %divisor = arith.addi %low, %c1 : i32
    %quotient = arith.divui %x, %divisor : i32
    %to = tt.addptr %out, %i : !tt.ptr<i32>, i32
    tt.store %to, %quotient : !tt.ptr<i32>
  }
  tt.return
}
