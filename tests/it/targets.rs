//! Target files, as a user writes them.

use crate::common::{Folder, Run, tilesat};

const TARGET: &str = r#"format = 1
name = "mine"
machine = "lanewise"

[options]
trip_count = 16

[numbers]
local_bytes = { sourced = 4096 }
arithmetic_lane = { measured = 1 }
moved_lane = { measured = 1 }
view = { estimated = 1 }
access = { estimated = 100 }

[ops]
"arith.muli" = { measured = 8 }

[lacks]
"math.*" = "no library"
"#;

const DSP: &str = include_str!("../../examples/dsp.toml");

fn show(text: &str) -> Run {
    Folder::new().with("t.toml", text).run(&["targets", "show", "t.toml"])
}

#[test]
fn a_mistake_is_named_at_its_line() {
    let mistakes = [
        ("format = 1", "format = 2", "1:10: error: this tilesat reads target format 1, not 2"),
        ("name =", "nmae =", "2:1: error: unknown key `nmae`"),
        ("lanewise", "vliw", "3:11: error: unknown machine kind `vliw`"),
        ("= 16", "= -1", "6:14: error: invalid value: integer `-1`, expected a whole number"),
        ("view =", "veiw =", "12:1: error: unknown key `veiw` in `[numbers]`; did you mean `view`?"),
        ("view =", "# view =", "3:11: error: a `lanewise` machine needs `view`"),
        ("{ estimated = 100 }", "100", "13:10: error: invalid type: integer `100`, expected a number with its basis"),
        ("= 100", "= nan", "13:10: error: a number must lie between 0 and"),
        ("arith.muli", "arith.mull", "16:1: error: unknown op `arith.mull`; did you mean"),
        ("\"arith.muli\"", "arith.muli", "16:7: error: an op's name needs quotes: `\"arith.muli\"`"),
        ("\"math.*\"", "math.*", "19:6: error: an op's name needs quotes: `\"math.*\"`"),
        ("[options]", "quirks = ['sliced-adress']\n[options]", "5:11: error: unknown quirk `sliced-adress`; did you"),
        ("[options]", "quirks = ['mask-splat']\n[options]", "5:11: error: a `lanewise` machine cannot have the quirk"),
        ("[lacks]", "[commands]", "3:11: error: a `lanewise` machine has no `[commands]`"),
    ];
    for (right, wrong, message) in mistakes {
        show(&TARGET.replace(right, wrong)).exits(2).says(&format!("t.toml:{message}"));
    }
}

#[test]
fn a_file_reads_the_same_however_an_editor_saved_it() {
    let shown = show(TARGET).exits(0).prints("no library").stdout;
    for text in [TARGET.replace('\n', "\r\n"), format!("\u{feff}{TARGET}"), TARGET.replace(" = ", "\t=\t")] {
        assert_eq!(show(&text).exits(0).stdout, shown);
    }
}

#[test]
fn a_built_in_targets_file_is_that_target() {
    for name in tilesat::Target::builtin_names() {
        let file = tilesat(&["targets", "show", name, "--toml"]).exits(0).stdout;
        assert_eq!(show(&file).exits(0).stdout, tilesat(&["targets", "show", name]).stdout);
    }
    tilesat(&["targets", "show", "t.toml", "--toml"]).exits(2).says("`--toml` takes a built-in target");
}

#[test]
fn a_file_that_names_no_quirks_has_those_of_its_time() {
    let kernel = tilesat(&["targets", "show", "ascend", "--quirk", "sliced-address"]).exits(0).stdout;
    let folder = Folder::new().with("k.mlir", &kernel).with("old.toml", TARGET);
    let folder = folder.with("sane.toml", TARGET.replace("[options]", "quirks = []\n[options]"));
    folder.run(&["cost", "k.mlir", "-t", "old.toml", "--json"]).exits(0).prints(r#""quirk": "sliced-address""#);
    folder.run(&["cost", "k.mlir", "-t", "old.toml", "--json", "--set", "quirks="]).prints(r#""legal": true"#);
    folder.run(&["cost", "k.mlir", "-t", "sane.toml", "--json"]).prints(r#""legal": true"#);
    let mixed = ["cost", "k.mlir", "-t", "tx81", "--set", "quirks=mask-splat,-scalar-mask"];
    folder.run(&mixed).exits(2).says("either every name has a `+` or a `-`");
}

#[test]
fn a_rule_can_ask_for_a_quirk() {
    let kernel = "func.func @f(%x: i32) -> i32 { %y = arith.subi %x, %x : i32 return %y : i32 }";
    let rules = "(rule cancel :on sliced-address (arith.subi ?x ?x) => 0)";
    let folder = Folder::new().with("k.mlir", kernel).with("r.rules", rules);
    let optimize = |quirks| {
        folder.run(&["opt", "k.mlir", "-t", "ascend", "--no-default-rules", "--rules", "r.rules", "--set", quirks])
    };
    optimize("quirks=sliced-address").exits(0).prints("arith.constant 0");
    optimize("quirks=").exits(0).prints("arith.subi");
}

fn listing(target: &str, op: &str, ty: &str) -> Run {
    let kernel = format!("func.func @f(%x: {ty}, %y: {ty}) -> {ty} {{ %r = {op} %x, %y : {ty} return %r : {ty} }}");
    Folder::new().with("t.toml", target).with("k.mlir", kernel).run(&["cost", "k.mlir", "-t", "t.toml", "--listing"])
}

#[test]
fn a_command_goes_by_op_and_element_type() {
    for (elem, becomes) in [("i16", "dsp.vmul.h"), ("i32", "dsp.vmul.w"), ("i8", "scalar.loop"), ("i64", "scalar.loop")]
    {
        listing(DSP, "arith.muli", &format!("tensor<64x{elem}>")).exits(0).prints(becomes).prints("hazards       0");
    }
    listing(DSP, "arith.addi", "tensor<64xi8>").prints("dsp.vadd");
}

#[test]
fn a_command_that_could_never_apply_is_a_mistake() {
    let entries = [
        (r#""tt.load" = "vld""#, "only an elementwise op"),
        (r#""math.powf" = "vpow""#, "the target lacks that op"),
        (r#""arith.andi" = { f32 = "vand" }"#, "it does not work on `f32`"),
        (r#""arith.andi" = { i33x = "vand" }"#, "`i33x` is no element type"),
    ];
    for (entry, why) in entries {
        show(&DSP.replace("[commands]", &format!("[commands]\n{entry}")))
            .exits(2)
            .says("would have no effect")
            .says(why);
    }
}

#[test]
fn an_op_can_be_lacking_on_vectors_alone() {
    listing(DSP, "math.powf", "tensor<64xf32>").prints("legal         no").says("only a scalar `pow`");
    listing(DSP, "math.powf", "f32").prints("legal         yes");
    let reversed = DSP.replace("{ vector =", "{ scalar =");
    listing(&reversed, "math.powf", "tensor<64xf32>").prints("legal         yes");
    listing(&reversed, "math.powf", "f32").prints("legal         no");
}
