//! What people paste in place of IR, or along with it, so that a refusal can name the real cause.

/// Whether `line` is the banner that MLIR or Triton's pipeliner puts before each module of a dump, as under `MLIR_ENABLE_DUMP`.
pub fn is_banner(line: &str) -> bool {
    line.trim_start().starts_with("// -----//") && line.contains("IR Dump")
}

/// Whether `text` starts with a compiler's or Python's message. `kernel.py:7:0: error: ...` would pass for an op.
pub fn starts_with_message(text: &str) -> bool {
    let mut words = text.split_ascii_whitespace();
    let (first, second) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
    let is_severity = |word| matches!(word, "error:" | "warning:" | "note:" | "remark:");
    is_severity(first)
        || (first.ends_with(':') && is_severity(second))
        || ["Error:", "Exception:", "Warning:"].iter().any(|ending| first.ends_with(ending))
        || (first, second) == ("Traceback", "(most")
}

pub const NOT_IR: &str = "this line is a message from a log, and not IR; remove it and any others like it";

/// Whether some line of `text` is spelled as only Triton 2 spells it.
pub fn is_triton_2(text: &str) -> bool {
    let is_old = |line: &str| {
        let line = line.split("//").next().unwrap_or_default();
        let op = line.split_once(" = tt.").map(|(_, op)| op).or(line.trim_start().strip_prefix("tt."));
        let Some((name, rest)) = op.and_then(|op| op.split_once(' ')) else { return false };
        match name {
            "splat" | "broadcast" | "expand_dims" | "view" | "trans" => rest.contains(" : ("),
            "get_program_id" | "get_num_programs" => rest.starts_with("{axis"),
            // It gives the type of the values, where Triton 3 gives that of the pointers.
            "load" | "store" => rest.contains("cache = ") && !rest.contains("!tt.ptr"),
            _ => false,
        }
    };
    text.lines().any(is_old)
}

pub const TRITON_2: &str = "this is the syntax of Triton 2, and tilesat reads that of Triton 3.1 and later; \
    compile the kernel with one of those";
