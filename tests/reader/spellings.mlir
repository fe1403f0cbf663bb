// Each part spells something as the printer would not. spellings.expected holds what it prints.

// The generic form, with the attributes that the custom form implies.
"builtin.module"() ({
  "tt.func"() <{function_type = (!tt.ptr<f32>, i1) -> (), sym_name = "generic", sym_visibility = "public"}> ({
  ^bb0(%p: !tt.ptr<f32>, %c: i1):
    %one = "arith.constant"() <{value = 1.0 : f32}> : () -> f32
    %x = "tt.load"(%p, %c, %one) <{boundaryCheck = array<i32>, cache = 1 : i32, evict = 2 : i32, isVolatile = false, operandSegmentSizes = array<i32: 1, 1, 1>}> : (!tt.ptr<f32>, i1, f32) -> f32
    %less = "arith.cmpf"(%x, %one) <{fastmath = #arith.fastmath<none>, predicate = 4 : i64}> : (f32, f32) -> i1
    "cf.cond_br"(%less, %x, %one)[^bb1, ^bb1] <{operandSegmentSizes = array<i32: 1, 1, 1>}> : (i1, f32, f32) -> ()
  ^bb1(%y: f32):
    "tt.store"(%p, %y) <{cache = 1 : i32, evict = 1 : i32}> : (!tt.ptr<f32>, f32) -> ()
    "tt.return"() : () -> ()
  }) : () -> ()
}) : () -> ()

// -----

// Literals.
func.func @literals() {
  %unsigned = arith.constant 255 : i8
  %hex = arith.constant 0x10 : i32
  %short = arith.constant 2.5 : f16
  %by_bits = arith.constant 0x3F800000 : f32
  %exact = arith.constant 0.333333343 : f32
  %same = arith.constant dense<[7, 7]> : tensor<2xi32>
  %raw = arith.constant dense<"0x0100000002000000"> : tensor<2xi32>
  return
}

// -----

// White space, comments, type aliases, named blocks and clauses in another order.
!row = tensor<4 x !tt.ptr<f32, 1>>
tt.func @loose( %p : !row ){ cf.br ^next // on we go
^next :
  %x=tt.load %p evictionPolicy=evict_first
       // between the clauses
       cacheModifier=ca:!row  tt.return }
