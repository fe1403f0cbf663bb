// Each part has one mistake. errors.expected holds the messages.

// An undefined value.
tt.func @f(%x: i32) {
  %y = arith.addi %x, %missing : i32
  tt.return
}
// -----
// A value defined twice.
tt.func @f(%x: i32) {
  %x = arith.constant 1 : i32
  tt.return
}
// -----
// A use before the definition.
tt.func @f(%x: i32) {
  %y = arith.addi %x, %z : i32
  %z = arith.addi %x, %x : i32
  tt.return
}
// -----
// A value from another branch.
tt.func @f(%c: i1) {
  cf.cond_br %c, ^a, ^b
^a:
  %x = arith.constant 1 : i32
  tt.return
^b:
  %y = arith.addi %x, %x : i32
  tt.return
}
// -----
// A value that has left its region.
tt.func @f(%c: i1) {
  scf.if %c {
    %x = arith.constant 1 : i32
  }
  %y = arith.addi %x, %x : i32
  tt.return
}
// -----
// An undefined block.
tt.func @f() {
  cf.br ^nowhere
}
// -----
// An operand of another type.
tt.func @f(%x: i32, %y: i64) {
  %z = arith.addi %x, %y : i32
  tt.return
}
// -----
// A float op on integers.
tt.func @f(%x: i32) {
  %y = arith.addf %x, %x : i32
  tt.return
}
// -----
// An extension that narrows.
tt.func @f(%x: i64) {
  %y = arith.extsi %x : i64 to i32
  tt.return
}
// -----
// A range that does not fill its tensor.
tt.func @f() {
  %r = tt.make_range {end = 9 : i32, start = 0 : i32} : tensor<8xi32>
  tt.return
}
// -----
// A broadcast along an axis that is not 1.
tt.func @f(%x: tensor<2xi32>) {
  %y = tt.broadcast %x : tensor<2xi32> -> tensor<4xi32>
  tt.return
}
// -----
// A loop that yields another type.
tt.func @f(%n: i32, %x: f32) {
  %r = scf.for %i = %n to %n step %n iter_args(%a = %n) -> (i32) : i32 {
    scf.yield %x : f32
  }
  tt.return
}
// -----
// A missing terminator.
tt.func @f() {
  %x = arith.constant 1 : i32
}
// -----
// A result that the function does not declare.
tt.func @f(%x: i32) {
  tt.return %x : i32
}
// -----
// Too many names.
tt.func @f() {
  %x, %y = arith.constant 1 : i32
  tt.return
}
// -----
// A constant out of range.
tt.func @f() {
  %x = arith.constant 256 : i8
  tt.return
}
// -----
// An unknown predicate.
tt.func @f(%x: i32) {
  %y = arith.cmpi less, %x, %x : i32
  tt.return
}
// -----
// A missing comma.
tt.func @f(%x: i32) {
  %y = arith.addi %x %x : i32
  tt.return
}
// -----
// An undefined layout.
tt.func @f(%x: tensor<4xi32, #blocked>) {
  tt.return
}
// -----
// An undefined location.
tt.func @f() {
  tt.return loc(#loc7)
}
// -----
// A string that is not closed.
tt.func @f(%c: i1) {
  tt.assert %c, "größe : i1
  tt.return
}
// -----
// Not MLIR at all.
import triton
