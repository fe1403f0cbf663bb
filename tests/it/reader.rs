//! The reader and the printer, through `tilesat print`. The inputs are in `tests/reader/`.

use std::fs;

use crate::common::{Folder, Run, assert_same, repository, snapshot, tilesat};

fn print(text: &str) -> Run {
    Folder::new().with("in.mlir", text).run(&["print", "in.mlir"])
}

fn canonical_texts() -> impl Iterator<Item = String> {
    let files = fs::read_dir(repository("tests/reader/canonical")).unwrap();
    files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap())
}

#[test]
fn canonical_text_prints_as_it_is() {
    canonical_texts().for_each(|text| assert_same(&text, &print(&text).exits(0).stdout));
}

#[test]
fn the_way_a_file_was_saved_makes_no_difference() {
    for text in canonical_texts() {
        let saved = [
            text.replace('\n', "\r\n"),
            format!("// a comment\n{text}").replace('\n', "\r"),
            format!("\u{feff}{text}"),
            text.replace("\n  ", "\n\t"),
            text.replace('\n', "  // a comment with \", {, %x and é\n\n"),
            text.trim_end().to_owned(),
        ];
        saved.iter().for_each(|saved| assert_same(&text, &print(saved).exits(0).stdout));
    }
}

#[test]
fn other_spellings_print_in_the_canonical_form() {
    let printed = tilesat(&["print", "--split-input-file", &repository("tests/reader/spellings.mlir")]).exits(0).stdout;
    snapshot("tests/reader/spellings.expected", &printed);
    assert_same(&printed, &Folder::new().pipe(&["print", "--split-input-file"], &printed).exits(0).stdout);
}

#[test]
fn errors_show_the_place_the_cause_and_the_line() {
    let mistakes = fs::read_to_string(repository("tests/reader/errors.mlir")).unwrap();
    let messages: Vec<_> = mistakes.split("// -----\n").map(|mistake| print(mistake).exits(2).stderr).collect();
    snapshot("tests/reader/errors.expected", &messages.join("\n"));
}

#[test]
fn lines_of_a_split_file_are_counted_from_its_start() {
    let text = "tt.func @f() {\n  tt.return\n}\n// -----\ntt.func @f() {\n  tt.return %x : i32\n}\n";
    for text in [text, &text.replace('\n', "\r\n")] {
        Folder::new().pipe(&["print", "--split-input-file"], text).exits(2).says("<stdin>:6:13: error");
    }
}

#[test]
fn what_is_not_text_is_named() {
    let folder = Folder::new().with("a.mlirbc", b"ML\xefR\x0dMLIR").with("b.mlir", b"// fine\n// caf\xe9\n");
    folder.run(&["print", "a.mlirbc"]).exits(2).says("MLIR bytecode");
    folder.run(&["print", "b.mlir"]).exits(2).says("b.mlir:2:7: error: the file is not UTF-8");
}

#[test]
fn a_refused_input_leaves_the_output_as_it_was() {
    let folder = Folder::new().with("in.mlir", "tt.func @f(").with("out.mlir", "old");
    folder.run(&["print", "in.mlir", "-o", "out.mlir"]).exits(2);
    assert_eq!(folder.read("out.mlir"), "old");
}

fn nested(open: &str, middle: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), middle, &close.repeat(depth)].concat()
}

fn nested_branches(depth: usize) -> String {
    let body = nested("scf.if %c {\n", "tt.store %p, %c : !tt.ptr<i1>\n", "}\n", depth);
    format!("tt.func @f(%c: i1, %p: !tt.ptr<i1>) {{\n{body}tt.return\n}}")
}

#[test]
fn nesting_past_the_limit_is_refused() {
    const DEPTH: usize = 100_000;
    let attribute = |attr: String| format!("\"a.b\"() {{x = {attr}}} : () -> ()");
    let too_deep = [
        nested_branches(256),
        nested_branches(DEPTH),
        nested("module {", "", "}", DEPTH),
        nested("\"a.b\"() ({", "", "}) : () -> ()", DEPTH),
        nested("a.b {\n", "a.c\n", "}\n", DEPTH),
        attribute(nested("[", "", "]", DEPTH)),
        attribute(nested("{x = ", "1", "}", DEPTH)),
        attribute(nested("(", "i1", ") -> i1", DEPTH)),
        attribute(nested("tuple<", "i1", ">", DEPTH)),
        attribute(nested("!tt.ptr<", "i1", ">", DEPTH)),
        format!("%x = arith.constant dense<{}> : tensor<1xi32>", nested("[", "1", "]", DEPTH)),
        format!("a.b loc({})", nested("fused[", "unknown", "]", DEPTH)),
    ];
    for text in too_deep {
        print(&text).exits(2).says("limit of 256");
    }
}

#[test]
fn nesting_up_to_the_limit_is_optimized() {
    let folder = Folder::new().with("in/deep.mlir", nested_branches(255));
    folder.run(&["opt", "in/deep.mlir", "--target", "sunrise"]).exits(0).prints("tt.store");
    folder.run(&["batch", "in", "--target", "tx81", "-o", "out", "--report", "r.html"]).exits(0);
}

#[test]
fn a_file_past_the_size_limit_is_refused() {
    let folder = Folder::new();
    fs::File::create(folder.path("huge.mlir")).unwrap().set_len((64 << 20) + 1).unwrap();
    folder.run(&["print", "huge.mlir"]).exits(2).says("limit of 64 MiB");
}

#[test]
fn more_ops_than_the_limit_are_refused() {
    print(&"gpu.barrier\n".repeat(1_000_001)).exits(2).says("in.mlir:1000001:1").says("limit of 1,000,000");
}

#[test]
fn aliases_that_double_at_each_step_stay_small() {
    let aliases: String = (1..100).map(|n| format!("#a{n} = [#a{0}, #a{0}]\n", n - 1)).collect();
    let text = format!("#a0 = [1 : i32]\n{aliases}\"a.b\"() {{x = #a99}} : () -> ()\n");
    assert_same(&text, &print(&text).exits(0).stdout);
}

#[test]
fn an_op_that_is_cut_short_before_a_bare_return_is_refused() {
    let text = "func.func @f(%x: tensor<4xi32>, %i: index) -> i32 {\n%e = tensor.extract %x[%i]\nreturn %e : i32\n}";
    print(text).exits(2).says(":3:1: error: expected `:`");
}

fn pasted(name: &str) -> String {
    fs::read_to_string(repository(&format!("tests/reader/pasted/{name}.mlir"))).unwrap()
}

#[test]
fn a_dump_log_is_split_at_its_banners() {
    let log =
        pasted("dump_log").replacen("// IR Dump Before Can", "// SoftwarePipeliner internal IR Dump After: Can", 1);
    let banners =
        |text: &str| text.lines().filter(|line| line.contains("IR Dump")).map(String::from).collect::<Vec<_>>();
    let printed = print(&log).exits(0).stdout;
    assert_eq!((banners(&printed), printed.matches("tt.func public").count()), (banners(&log), 3));
    for text in [&printed, &log.replace('\n', "\r\n"), &format!("// From a bug report.\n\n{log}")] {
        assert_same(&printed, &print(text).exits(0).stdout);
    }
    let folder = Folder::new().with("log.mlir", &log);
    assert_same(&printed, &folder.run(&["print", "log.mlir", "--split-input-file"]).exits(0).stdout);
    folder.run(&["opt", "log.mlir", "--target", "tx81", "--report", "r.json"]).exits(0);
    assert_eq!(folder.json("r.json")["kernels"][0]["functions"].as_array().unwrap().len(), 3);
    folder.run(&["cost", "log.mlir", "--target", "tx81"]).exits(2).says("this is a log of 3 dumps");
    print(&format!("{log}tt.return %x : i32")).exits(2).says("in.mlir:195:11: error");
}

#[test]
fn the_lines_of_a_log_are_not_taken_for_ops() {
    let text = pasted("reproducer_then_error_lines");
    let line = text.lines().position(|line| line.starts_with("kernel.py")).unwrap() + 1;
    print(&text).exits(2).says(&format!("in.mlir:{line}:1: error: this line is a message from a log"));
    let reproducer = text.split_once("kernel.py").unwrap().0;
    print(reproducer).exits(0).prints("mlir_reproducer");
    print(&format!("{reproducer}e.g. on an H100")).exits(2).says("remove what follows it");
    for message in
        ["/src/k.py:7:0: error: no", "triton.errors.CompilationError: at 1", "Traceback (most recent call last):"]
    {
        print(&format!("module {{\n}}\n{message}")).exits(2).says("in.mlir:3:1: error: this line is a message");
    }
    print("\x1b[32mmodule {}\x1b[0m").exits(2).says("colour codes");
    print("module {\n  k.py:7:0: note: here\n}").exits(2).says("in.mlir:2:3: error: this line is a message");
}

#[test]
fn the_syntax_of_triton_2_is_named() {
    let text = pasted("triton_2_syntax");
    print(&text).exits(2).says("in.mlir:9:").says("this is the syntax of Triton 2");
    let load = "tt.func @k(%p: !tt.ptr<f32>) {\n%x = tt.load %p {cache = 1 : i32, evict = 1 : i32} : f32\ntt.return\n}";
    print(load).exits(2).says("Triton 2");
    assert!(!print("tt.func @k() {\n%x = tt.splat %y : i32 -> tensor<4xi32>\n}").exits(2).stderr.contains("Triton 2"));
}

#[test]
fn the_spellings_of_each_release_are_understood() {
    for (release, unknown) in [("3_1", &[][..]), ("3_2", &["tt.trans"]), ("3_9", &["ttg.barrier"])] {
        let (folder, path) = (Folder::new(), repository(&format!("tests/reader/canonical/triton_{release}.mlir")));
        folder.run(&["opt", &path, "--target", "sunrise", "--report", "r.json"]).exits(0);
        assert_eq!(folder.json("r.json")["kernels"][0]["unknown_ops"], serde_json::json!(unknown));
    }
}

#[test]
fn the_forms_that_every_release_reads_show_none() {
    let text = r#"tt.func @k(%arg0: tensor<2x2xi1>, %arg1: i1) {
  %0 = "tt.reshape"(%arg0) <{}> {allow_reorder = false} : (tensor<2x2xi1>) -> tensor<4xi1>
  "llvm.intr.assume"(%arg1) {op_bundle_sizes = array<i32>} : (i1) -> ()
  tt.return
}
"#;
    assert_same(text, &print(text).exits(0).stdout);
    print(&text.replace("%arg0", "%x")).exits(0).prints("= tt.reshape %x :").prints("  llvm.intr.assume %arg1 : i1");
}
