tt.func public @structured(%n: i32, %c: i1, %p: !tt.ptr<i32>) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %pair:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %c0, %b = %c1) -> (i32, i32) : i32 {
    %sum = arith.addi %a, %b : i32
    scf.yield %b, %sum : i32, i32
  } {tt.num_stages = 2 : i32}
  %chosen = scf.if %c -> (i32) {
    scf.yield %pair#0 : i32
  } else {
    scf.yield %pair#1 : i32
  }
  scf.if %c {
    tt.store %p, %chosen : !tt.ptr<i32>
  }
  %last = scf.while (%k = %n) : (i32) -> i32 {
    %more = arith.cmpi sgt, %k, %c0 : i32
    scf.condition(%more) %k : i32
  } do {
  ^bb0(%k: i32):
    %less = arith.subi %k, %c1 : i32
    scf.yield %less : i32
  }
  tt.return
}
tt.func public @unstructured(%n: i32, %c: i1, %p: !tt.ptr<i32>) {
  cf.br ^bb2(%n : i32)
^bb1:
  tt.store %p, %later : !tt.ptr<i32>
  tt.return
^bb2(%k: i32):
  %later = arith.addi %k, %n : i32
  cf.cond_br %c, ^bb1, ^bb2(%later : i32)
}
