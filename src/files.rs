//! Reading inputs within the size limit, and writing outputs whole or not at all.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

use crate::Error;
use crate::diagnostic::Diagnostic;
use crate::ir::Module;
use crate::mlir::{self, MAX_BYTES};

const BYTECODE_MAGIC: &[u8] = b"ML\xefR";

/// A text file, and the name that messages give it.
pub struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    /// Reads a file; `-` is standard input.
    pub fn read(path: &Path) -> Result<Self, Error> {
        if path == "-" {
            return Self::from_reader("<stdin>".into(), io::stdin().lock(), 0);
        }
        let name = display(path);
        let file = File::open(path).map_err(|cause| cannot_read(&name, &cause))?;
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        Self::from_reader(name, file, size)
    }

    fn from_reader(name: String, reader: impl Read, size: u64) -> Result<Self, Error> {
        let refuse = |cause: &str| Err(Error::in_file(&name, cause));
        let mut bytes = Vec::new();
        if size <= MAX_BYTES as u64 {
            bytes.reserve(size as usize + 1);
            if let Err(cause) = reader.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes) {
                return refuse(&format!("cannot read: {cause}"));
            }
        }
        if size.max(bytes.len() as u64) > MAX_BYTES as u64 {
            return refuse(&format!("the file is larger than the limit of {} MiB", MAX_BYTES >> 20));
        }
        if bytes.starts_with(BYTECODE_MAGIC) {
            return refuse(
                "this is MLIR bytecode, and tilesat reads only text; convert it with `triton-opt` or `mlir-opt`",
            );
        }
        match String::from_utf8(bytes) {
            Ok(text) if text.starts_with('\u{feff}') => Ok(Self { name, text: text['\u{feff}'.len_utf8()..].into() }),
            Ok(text) => Ok(Self { name, text }),
            Err(cause) => {
                let text = String::from_utf8_lossy(cause.as_bytes());
                let place =
                    Diagnostic::at_offset(&text, cause.utf8_error().valid_up_to(), "the file is not UTF-8 text");
                Err(Error::from_diagnostics(&name, &text, [place]))
            }
        }
    }

    pub fn error(&self, diagnostic: Diagnostic) -> Error {
        Error::from_diagnostics(&self.name, &self.text, [diagnostic])
    }

    pub fn parse(&self) -> Result<Module, Error> {
        mlir::parse(&self.text).map_err(|diagnostic| self.error(diagnostic))
    }

    /// One module for each dump of a log, and with `split` for each part between `// -----` lines.
    pub fn parse_parts(&self, split: bool) -> Result<Vec<Module>, Error> {
        let parts = mlir::split(&self.text, split);
        parts.into_iter().map(|part| part.parse().map_err(|diagnostic| self.error(diagnostic))).collect()
    }
}

/// The text of the modules that [`Source::parse_parts`] gave.
pub fn print_parts(modules: &[Module]) -> String {
    let Some((first, rest)) = modules.split_first() else { return String::new() };
    rest.iter().fold(mlir::print(first), |text, module| {
        let separator = if module.banner.is_some() { "\n".into() } else { format!("\n{}\n\n", mlir::SEPARATOR) };
        text + &separator + &mlir::print(module)
    })
}

/// What a file is to a command, such as "the input", and its path.
pub type Use<'a> = (&'static str, &'a Path);

/// Refuses to write a file twice, or to write one that is `spared`, under whatever names they go.
pub fn refuse_clashes<'a>(written: &[Use], spared: impl IntoIterator<Item = Use<'a>>) -> Result<(), Error> {
    let written: Vec<_> = written.iter().filter_map(|&(role, path)| Some((role, path, identity(path)?))).collect();
    let check = |among: &[(&str, &Path, PathBuf)], other: &str, place: &Path| {
        among.iter().find(|entry| entry.2 == place).map_or(Ok(()), |(role, path, _)| {
            Err(Error::in_file(display(path), format_args!("{role} would overwrite {other}; give it another path")))
        })
    };
    for (index, (role, _, place)) in written.iter().enumerate() {
        check(&written[index + 1..], role, place)?;
    }
    let mut spared = spared.into_iter().filter(|_| !written.is_empty());
    spared.try_for_each(|(role, path)| identity(path).map_or(Ok(()), |place| check(&written, role, &place)))
}

/// The one name of the file that `path` leads to, or would once its folders were made. A stream has none.
fn identity(path: &Path) -> Option<PathBuf> {
    if path == "-" || is_stream(path) {
        return None;
    }
    let mut place = PathBuf::new();
    for part in std::path::absolute(path).ok()?.components() {
        if part == Component::ParentDir {
            place.pop();
        } else {
            place.push(part);
            place = fs::canonicalize(&place).unwrap_or(place);
        }
    }
    Some(place)
}

/// A device, a pipe or an open stream must be written to and not replaced.
fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|stream| path.starts_with(stream))
        || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
}

pub fn cannot_read(name: &str, cause: &io::Error) -> Error {
    Error::in_file(name, format_args!("cannot read: {cause}"))
}

/// The error for what stopped a walk of the folder `root`.
pub fn unreadable(root: &Path, failure: &walkdir::Error) -> Error {
    let cause = failure.io_error().map_or_else(|| "it links to a folder above it".into(), io::Error::to_string);
    Error::in_file(display(failure.path().unwrap_or(root)), format_args!("cannot read: {cause}"))
}

pub fn unwritable(path: &Path, cause: &io::Error) -> Error {
    Error::in_file(display(path), format_args!("cannot write: {cause}"))
}

/// A path for a message: on one line, and with nothing in it that a terminal would obey.
pub fn display(path: &Path) -> String {
    visible(&path.to_string_lossy())
}

/// `text` with its control characters written as escapes.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        if letter.is_control() { shown.extend(letter.escape_default()) } else { shown.push(letter) }
    }
    shown
}

/// Replaces the file at `path` in one step, so that an interrupted run leaves the old file or the new one.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    replace(path, |file| file.write_all(contents.as_ref()))
}

/// Like [`write`], for contents that are produced piece by piece.
pub fn replace(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<(), Error> {
    let attempt = || {
        if is_stream(path) {
            return fill(&mut File::options().append(true).open(path)?);
        }
        let existing = fs::metadata(path).ok();
        let path = if existing.is_some() { fs::canonicalize(path)? } else { path.into() };
        let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
        let mut temporary =
            tempfile::Builder::new().prefix(".tilesat").make_in(folder, |path| File::create_new(path))?;
        if let Some(metadata) = existing {
            temporary.as_file().set_permissions(metadata.permissions())?;
        }
        fill(temporary.as_file_mut())?;
        temporary.persist(&path).map(drop).map_err(|failure| failure.error)
    };
    attempt().map_err(|cause| unwritable(path, &cause))
}
