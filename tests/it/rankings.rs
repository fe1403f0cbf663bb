//! Pairs that the Tx81 model must rank as the vendor's kernels and compiler do. Sunrise's stand beside its model.

use crate::common::Folder;

/// The modelled cycles of a kernel whose `body` computes `%y` from the loaded `%x` and `%k`, or from `%in`.
fn cycles(body: &str) -> u64 {
    let kernel = format!(
        "!floats = tensor<4096xf32>
         !ints = tensor<4096xi32>
         !pointers = tensor<4096x!tt.ptr<f32>>
         tt.func public @kernel(%base: !tt.ptr<f32>, %numbers: !tt.ptr<i32>, %out: !tt.ptr<f32>, %n: i32) {{
           %zero = arith.constant dense<0.0> : !floats
           %one = arith.constant dense<1.0> : !floats
           %range = tt.make_range {{start = 0 : i32, end = 4096 : i32}} : !ints
           %in = tt.splat %base : !tt.ptr<f32> -> !pointers
           %x_at = tt.addptr %in, %range : !pointers, !ints
           %x = tt.load %x_at : !pointers
           %ks = tt.splat %numbers : !tt.ptr<i32> -> tensor<4096x!tt.ptr<i32>>
           %k_at = tt.addptr %ks, %range : tensor<4096x!tt.ptr<i32>>, !ints
           %k = tt.load %k_at : tensor<4096x!tt.ptr<i32>>
           {body}
           %outs = tt.splat %out : !tt.ptr<f32> -> !pointers
           %y_at = tt.addptr %outs, %range : !pointers, !ints
           tt.store %y_at, %y : !pointers
           tt.return
         }}"
    );
    let run = Folder::new().with("in.ttir", kernel).run(&["cost", "in.ttir", "--target", "tx81", "--json"]).exits(0);
    serde_json::from_str::<serde_json::Value>(&run.stdout).unwrap()["cost"].as_u64().unwrap()
}

#[track_caller]
fn assert_cheaper(cheap: &str, dear: &str) {
    let (cheap, dear) = (cycles(cheap), cycles(dear));
    assert!(cheap < dear, "{cheap} is not below {dear}");
}

#[test]
fn a_product_with_a_sigmoid_beats_a_quotient() {
    let denominator = "%e = math.exp %minus : !floats\n%d = arith.addf %e, %one : !floats";
    assert_cheaper(
        &format!(
            "%minus = arith.subf %zero, %x : !floats\n{denominator}
             %s = arith.divf %one, %d : !floats
             %y = arith.mulf %x, %s : !floats"
        ),
        &format!("%minus = arith.subf %zero, %x : !floats\n{denominator}\n%y = arith.divf %x, %d : !floats"),
    );
}

fn load_at(offsets: &str) -> String {
    format!("{offsets}\n%at = tt.addptr %in, %offsets : !pointers, !ints\n%y = tt.load %at : !pointers")
}

#[test]
fn each_division_in_an_index_costs_more() {
    let split = |from: &str, to: &str| {
        format!(
            "%{to}_q = arith.divsi {from}, %size : !ints
             %{to}_r = arith.remsi {from}, %size : !ints
             %{to}_s = arith.muli %{to}_r, %size : !ints
             %{to} = arith.addi %{to}_q, %{to}_s : !ints\n"
        )
    };
    let size = "%size = tt.splat %n : i32 -> !ints\n";
    let flat = load_at(&format!("{size}%offsets = arith.addi %range, %size : !ints"));
    let once = load_at(&format!("{size}{}", split("%range", "offsets")));
    let twice = load_at(&format!("{size}{}{}", split("%range", "inner"), split("%inner", "offsets")));
    assert_cheaper(&flat, &once);
    assert_cheaper(&once, &twice);
}

#[test]
fn masking_a_mantissa_beats_converting_an_integer() {
    assert_cheaper(
        "%mantissa = arith.constant dense<8388607> : !ints
         %exponent = arith.constant dense<1065353216> : !ints
         %low = arith.andi %k, %mantissa : !ints
         %bits = arith.ori %low, %exponent : !ints
         %f = tt.bitcast %bits : !ints -> !floats
         %y = arith.subf %f, %one : !floats",
        "%none = arith.constant dense<0> : !ints
         %scale = arith.constant dense<4.656612e-10> : !floats
         %negative = arith.cmpi slt, %k, %none : !ints
         %flipped = arith.subi %none, %k : !ints
         %size = arith.select %negative, %flipped, %k : tensor<4096xi1>, !ints
         %f = arith.sitofp %size : !ints to !floats
         %y = arith.mulf %f, %scale : !floats",
    );
}

#[test]
fn a_contiguous_transfer_beats_a_strided_or_gathered_one() {
    let by = |step: u32| {
        load_at(&format!("%step = arith.constant dense<{step}> : !ints\n%offsets = arith.muli %range, %step : !ints"))
    };
    assert_cheaper(&by(1), &by(2));
    assert_cheaper(&by(1), &load_at("%offsets = arith.addi %range, %k : !ints"));
}

#[test]
fn maximumf_beats_maxnumf() {
    assert_cheaper("%y = arith.maximumf %x, %one : !floats", "%y = arith.maxnumf %x, %one : !floats");
}

#[test]
fn a_broadcast_is_cheaper_along_the_leading_axis() {
    let along = |narrow: &str, wide: &str| {
        format!(
            "%part = tensor.extract_slice %x[0] [1024] [1] : !floats to tensor<1024xf32>
             %narrow = tt.reshape %part : tensor<1024xf32> -> tensor<{narrow}xf32>
             %wide = tt.broadcast %narrow : tensor<{narrow}xf32> -> tensor<{wide}xf32>
             %y = tt.reshape %wide : tensor<{wide}xf32> -> !floats"
        )
    };
    assert_cheaper(&along("1x1024", "4x1024"), &along("1024x1", "1024x4"));
}

#[test]
fn i32_beats_i64() {
    let squared = |ty: &str| {
        format!(
            "%at = tt.bitcast %numbers : !tt.ptr<i32> -> !tt.ptr<{ty}>
             %ats = tt.splat %at : !tt.ptr<{ty}> -> tensor<4096x!tt.ptr<{ty}>>
             %i_at = tt.addptr %ats, %range : tensor<4096x!tt.ptr<{ty}>>, !ints
             %i = tt.load %i_at : tensor<4096x!tt.ptr<{ty}>>
             %square = arith.muli %i, %i : tensor<4096x{ty}>
             %y = arith.sitofp %square : tensor<4096x{ty}> to !floats"
        )
    };
    assert_cheaper(&squared("i32"), &squared("i64"));
}

#[test]
fn a_cumsum_beats_a_scan_of_a_long_vector() {
    assert_cheaper(
        "%y, %total = tle.exclusive_cumsum %x {axis = 0 : i32, reverse = false} : !floats -> !floats, f32",
        "%y = \"tt.scan\"(%x) <{axis = 0 : i32, reverse = false}> ({
         ^bb0(%a: f32, %b: f32):
           %sum = arith.addf %a, %b : f32
           tt.scan.return %sum : f32
         }) : (!floats) -> !floats",
    );
}
