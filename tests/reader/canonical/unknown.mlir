#map = affine_map<(d0) -> (d0 + 1)>
tt.func public @vendor(%x: tensor<4xf32>, %queue: !acme.queue<4, "fifo">, %n: i32) attributes {acme.tuning = #acme.knobs<depth = [1, 2]>} {
  %token = acme.push %x into %queue priority(%n) {map = #map} : tensor<4xf32> -> !acme.token
  %pair:2 = "acme.pop"(%queue, %token) <{mode = "eager"}> {note} : (!acme.queue<4, "fifo">, !acme.token) -> (tensor<4xf32>, i32)
  %total = acme.repeat %i = %n times {
    %sum = arith.addf %x, %pair#0 {acme.fused} : tensor<4xf32>
    acme.next %sum, %i
  }
  "acme.guarded"() ({
  ^bb0(%inner: vector<4xi8>):
    "acme.done"(%inner) : (vector<4xi8>) -> ()
  }) : () -> ()
  tt.return
}
