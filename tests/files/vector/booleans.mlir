// Unsigned bytes are widened by a mask.
// RUN: --target tx81
// USES: float-of-unsigned zero-extend-by-mask
tt.func @unsigned_bytes(%a: tensor<256xi8>) -> tensor<256xf32> {
  %float = arith.uitofp %a : tensor<256xi8> to tensor<256xf32>
  tt.return %float : tensor<256xf32>
}

// -----
// A natural number converts as a signed one.
// RUN: --target tx81
// USES: float-of-natural
tt.func @natural(%a: tensor<256xi32>) -> tensor<256xf32> {
  %c2147483647 = arith.constant dense<2147483647> : tensor<256xi32>
  %masked = arith.andi %a, %c2147483647 : tensor<256xi32>
  %float = arith.uitofp %masked : tensor<256xi32> to tensor<256xf32>
  tt.return %float : tensor<256xf32>
}

// -----
// Any other does not.
// RUN: --target tx81
// REPORT: status "unchanged"
tt.func @unsigned(%a: tensor<256xi32>) -> tensor<256xf32> {
  %float = arith.uitofp %a : tensor<256xi32> to tensor<256xf32>
  tt.return %float : tensor<256xf32>
}

// -----
// A natural number widens as a signed one.
// RUN: --target tx81
// USES: zero-extend-natural
tt.func @widen_natural(%a: tensor<256xi16>) -> tensor<256xi32> {
  %c32767 = arith.constant dense<32767> : tensor<256xi16>
  %masked = arith.andi %a, %c32767 : tensor<256xi16>
  %wide = arith.extui %masked : tensor<256xi16> to tensor<256xi32>
  tt.return %wide : tensor<256xi32>
}

// -----
// Bytes need not pass through 64 bits.
// RUN: --target tx81
// USES: float-of-narrowed narrow-zero-extended
tt.func @widen_far(%a: tensor<256xi8>) -> tensor<256xf32> {
  %wide = arith.extui %a : tensor<256xi8> to tensor<256xi64>
  %float = arith.sitofp %wide : tensor<256xi64> to tensor<256xf32>
  tt.return %float : tensor<256xf32>
}

// -----
// A boolean is one or zero.
// RUN: --target tx81
// USES: float-of-boolean
tt.func @flag(%c: tensor<256xi1>) -> tensor<256xbf16> {
  %float = arith.uitofp %c : tensor<256xi1> to tensor<256xbf16>
  tt.return %float : tensor<256xbf16>
}

// -----
// Read as signed, it is minus one.
// RUN: --target tx81
// USES: float-of-signed-boolean
tt.func @signed_flag(%c: tensor<256xi1>) -> tensor<256xf32> {
  %float = arith.sitofp %c : tensor<256xi1> to tensor<256xf32>
  tt.return %float : tensor<256xf32>
}

// -----
// A widened boolean need not be tested.
// RUN: --target tx81
// USES: boolean-of-widened negation-of-widened
tt.func @retested(%c: tensor<256xi1>, %d: tensor<256xi1>) -> tensor<256xi1> {
  %wide = arith.extui %c : tensor<256xi1> to tensor<256xi32>
  %c0 = arith.constant dense<0> : tensor<256xi32>
  %test = arith.cmpi ne, %wide, %c0 : tensor<256xi32>
  %wide2 = arith.extui %d : tensor<256xi1> to tensor<256xi32>
  %test2 = arith.cmpi eq, %wide2, %c0 : tensor<256xi32>
  %masked = arith.andi %test, %test2 : tensor<256xi1>
  tt.return %masked : tensor<256xi1>
}

// -----
// Booleans are compared by logic.
// RUN: --target tx81
// USES: booleans-differ booleans-agree
tt.func @compared(%c: tensor<256xi1>, %d: tensor<256xi1>, %e: tensor<256xi1>) -> tensor<256xi1> {
  %test = arith.cmpi ne, %c, %d : tensor<256xi1>
  %test2 = arith.cmpi eq, %test, %e : tensor<256xi1>
  tt.return %test2 : tensor<256xi1>
}

// -----
// Any of many booleans is their maximum.
// RUN: --target tx81
// USES: any-as-maximum
tt.func @any(%c: tensor<8x64xi1>) -> tensor<8xi1> {
  %reduced = "tt.reduce"(%c) <{axis = 1 : i32}> ({
  ^bb0(%left: i1, %right: i1):
    %both = arith.ori %left, %right : i1
    tt.reduce.return %both : i1
  }) : (tensor<8x64xi1>) -> tensor<8xi1>
  tt.return %reduced : tensor<8xi1>
}

// -----
// All of them is their minimum.
// RUN: --target tx81
// USES: all-as-minimum
tt.func @all(%c: tensor<8x64xi1>) -> tensor<8xi1> {
  %reduced = "tt.reduce"(%c) <{axis = 1 : i32}> ({
  ^bb0(%left: i1, %right: i1):
    %both = arith.andi %left, %right : i1
    tt.reduce.return %both : i1
  }) : (tensor<8x64xi1>) -> tensor<8xi1>
  tt.return %reduced : tensor<8xi1>
}

// -----
// Their parity is neither.
// RUN: --target tx81
// REPORT: status "unchanged"
tt.func @parity(%c: tensor<8x64xi1>) -> tensor<8xi1> {
  %reduced = "tt.reduce"(%c) <{axis = 1 : i32}> ({
  ^bb0(%left: i1, %right: i1):
    %both = arith.xori %left, %right : i1
    tt.reduce.return %both : i1
  }) : (tensor<8x64xi1>) -> tensor<8xi1>
  tt.return %reduced : tensor<8xi1>
}

// -----
// A select of booleans is logic.
// RUN: --target tx81
// USES: select-boolean-or-false select-true-or-boolean
tt.func @logic(%c: tensor<256xi1>, %d: tensor<256xi1>, %e: tensor<256xi1>) -> tensor<256xi1> {
  %false = arith.constant dense<false> : tensor<256xi1>
  %chosen = arith.select %c, %d, %false : tensor<256xi1>, tensor<256xi1>
  %true = arith.constant dense<true> : tensor<256xi1>
  %chosen2 = arith.select %e, %true, %chosen : tensor<256xi1>, tensor<256xi1>
  tt.return %chosen2 : tensor<256xi1>
}

// -----
// Large integers are selected by masks.
// RUN: --target tx81
// USES: select-by-bits
tt.func @bits(%c: tensor<256xi1>, %a: tensor<256xi32>, %b: tensor<256xi32>) -> tensor<256xi32> {
  %chosen = arith.select %c, %a, %b : tensor<256xi1>, tensor<256xi32>
  tt.return %chosen : tensor<256xi32>
}

// -----
// With zero on one side, one mask is enough.
// RUN: --target tx81
// USES: select-or-zero
tt.func @or_zero(%c: tensor<256xi1>, %a: tensor<256xi32>) -> tensor<256xi32> {
  %c0 = arith.constant dense<0> : tensor<256xi32>
  %chosen = arith.select %c, %a, %c0 : tensor<256xi1>, tensor<256xi32>
  tt.return %chosen : tensor<256xi32>
}

// -----
// There are no commands for 64 bits.
// RUN: --target tx81
// REPORT: status "unchanged"
tt.func @wide_select(%c: tensor<256xi1>, %a: tensor<256xi64>, %b: tensor<256xi64>) -> tensor<256xi64> {
  %chosen = arith.select %c, %a, %b : tensor<256xi1>, tensor<256xi64>
  tt.return %chosen : tensor<256xi64>
}

// -----
// A select by a scalar does not compile.
// RUN: --target tx81
// USES: select-by-splat
// REPORT: legal_after true
tt.func @scalar_condition(%c: i1, %a: tensor<256xf32>, %b: tensor<256xf32>) -> tensor<256xf32> {
  %chosen = arith.select %c, %a, %b : tensor<256xf32>
  tt.return %chosen : tensor<256xf32>
}

// -----
// The larger of two is a maximum.
// RUN: --target tx81
// USES: select-extreme
tt.func @extreme(%a: tensor<256xi16>, %b: tensor<256xi16>) -> tensor<256xi16> {
  %test = arith.cmpi sgt, %a, %b : tensor<256xi16>
  %chosen = arith.select %test, %a, %b : tensor<256xi1>, tensor<256xi16>
  tt.return %chosen : tensor<256xi16>
}
