//! MLIR text: the reader and the printer. `docs/ir.md` says what is read, kept and refused.

mod attrs;
mod constant;
mod cursor;
mod dialect;
mod foreign;
mod format;
mod generic;
mod location;
mod names;
mod parser;
mod pasted;
mod printer;
mod release;
mod scope;
mod split;
#[cfg(test)]
mod tests;
mod types;

pub use location::{Frame, Locations};
pub use printer::print;
pub use split::{Part, SEPARATOR, split};

use crate::Error;
use crate::diagnostic::Diagnostic;
use crate::ir::Module;

pub const MAX_BYTES: usize = 64 << 20;
const MAX_OPS: usize = 1_000_000;
/// Of regions, and of types and attributes. It bounds every recursion over the IR.
const MAX_NESTING: usize = 256;

/// Reads and verifies a file.
pub fn parse(text: &str) -> Result<Module, Diagnostic> {
    Part::whole(text).parse()
}

impl Module {
    /// Reads and verifies MLIR text. `path` only names it in errors.
    pub fn parse(path: &str, text: &str) -> Result<Self, Error> {
        let text = text.trim_start_matches('\u{feff}');
        parse(text).map_err(|diagnostic| Error::from_diagnostics(path, text, [diagnostic]))
    }
}

impl std::fmt::Display for Module {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&print(self))
    }
}
