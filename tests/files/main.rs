//! Every IR file in this folder is a test for `tilesat rules test`, whose help gives the format.

use std::path::Path;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    let mut trials = Vec::new();
    for entry in walkdir::WalkDir::new(&root).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|ending| ["mlir", "ttir", "ttgir"].iter().any(|known| ending == *known)) {
            let name = path.strip_prefix(&root).unwrap().display().to_string();
            trials.push(Trial::test(name, move || test(&path)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn test(path: &Path) -> Result<(), Failed> {
    let run = Command::new(env!("CARGO_BIN_EXE_tilesat")).args(["rules", "test"]).arg(path).output()?;
    run.status.success().then_some(()).ok_or_else(|| String::from_utf8_lossy(&run.stderr).into())
}
