//! Which files a batch reads, and where each result goes.

use std::fs;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use walkdir::{DirEntry, WalkDir};

use crate::Error;
use crate::files::{self, Source, display};

const ENDINGS: [&str; 3] = ["ttir", "ttgir", "mlir"];

pub struct Input {
    pub path: PathBuf,
    /// Its path under the folder it was found in, which is its result's path under the output folder.
    pub relative: PathBuf,
    /// What is already known to keep it from being read.
    pub unreadable: Option<Error>,
}

impl Input {
    pub fn read(&self) -> Result<Source, Error> {
        self.unreadable.clone().map_or_else(|| Source::read(&self.path), Err)
    }

    /// What reports call it.
    pub fn name(&self) -> String {
        self.relative.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
    }
}

pub enum Destination {
    Folder(PathBuf),
    InPlace,
    /// Only the reports are wanted.
    Nowhere,
}

impl Destination {
    pub fn of(&self, input: &Input) -> Option<PathBuf> {
        match self {
            Self::Folder(folder) => Some(folder.join(&input.relative)),
            Self::InPlace => Some(input.path.clone()),
            Self::Nowhere => None,
        }
    }
}

/// The IR files under `paths`, sorted by name. It is an error if their results would overwrite an input or each other.
pub fn find_inputs(paths: &[PathBuf], destination: &Destination) -> Result<Vec<Input>, Error> {
    let existing_output = match destination {
        Destination::Folder(folder) => fs::canonicalize(folder).ok(),
        Destination::InPlace | Destination::Nowhere => None,
    };
    let mut inputs = Vec::new();
    for path in paths {
        add_inputs(path, existing_output.as_deref(), &mut inputs)?;
    }
    if inputs.iter().all(|input| input.unreadable.is_some()) {
        let nothing = || Error::new("found no `.ttir`, `.ttgir` or `.mlir` file");
        return Err(inputs.into_iter().find_map(|input| input.unreadable).unwrap_or_else(nothing));
    }
    let mut uses = FxHashMap::<PathBuf, usize>::default();
    inputs.iter().for_each(|input| *uses.entry(input.relative.clone()).or_default() += 1);
    for input in &mut inputs {
        // Names under different folders may clash, which does harm only in an output folder.
        if matches!((destination, uses[&input.relative]), (Destination::InPlace, _) | (Destination::Nowhere, 2..)) {
            input.relative.clone_from(&input.path);
        }
    }
    inputs.sort_by(|a, b| a.relative.as_os_str().cmp(b.relative.as_os_str()));
    if let Some([a, b]) = inputs.windows(2).find(|pair| pair[0].relative == pair[1].relative) {
        let fate = |output: PathBuf| format!("be written to `{}`", display(&output));
        let fate = destination.of(a).map_or_else(|| "have one name in the report".into(), fate);
        return Err(Error::new(format_args!("`{}` and `{}` would both {fate}", display(&a.path), display(&b.path))));
    }
    if existing_output.is_some() {
        refuse_overwriting(&inputs, destination)?;
    }
    Ok(inputs)
}

fn is_ir(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ENDINGS.iter().any(|known| ending == *known))
}

fn add_inputs(root: &Path, output: Option<&Path>, inputs: &mut Vec<Input>) -> Result<(), Error> {
    let mut add = |path: &Path, unreadable| {
        let under_root = path.strip_prefix(root).ok().filter(|relative| *relative != "");
        let relative = under_root.or(path.file_name().map(Path::new)).unwrap_or(path).into();
        inputs.push(Input { path: path.into(), relative, unreadable });
    };
    let is_output = |entry: &DirEntry| {
        let is_inner_folder = entry.depth() > 0 && entry.file_type().is_dir();
        is_inner_folder && output.is_some_and(|output| fs::canonicalize(entry.path()).is_ok_and(|path| path == output))
    };
    for entry in WalkDir::new(root).follow_links(true).into_iter().filter_entry(|entry| !is_output(entry)) {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) if entry.depth() == 0 => add(entry.path(), None),
            Ok(entry) if is_ir(entry.path()) => {
                // Reading a pipe could wait forever.
                let special = || Error::in_file(display(entry.path()), "cannot read: it is not a regular file");
                add(entry.path(), (!entry.file_type().is_file()).then(special));
            }
            Ok(_) => {}
            // Everything behind a link to a folder above is found without it.
            Err(failure) if failure.loop_ancestor().is_some() => {}
            Err(failure) => match failure.path().unwrap_or(root) {
                path if path == root && !is_ir(root) => return Err(files::unreadable(root, &failure)),
                path if is_ir(path) || path.is_dir() => add(path, Some(files::unreadable(root, &failure))),
                _ => {}
            },
        }
    }
    Ok(())
}

fn refuse_overwriting(inputs: &[Input], destination: &Destination) -> Result<(), Error> {
    let by_real_path: FxHashMap<PathBuf, &Input> =
        inputs.iter().filter_map(|input| Some((fs::canonicalize(&input.path).ok()?, input))).collect();
    match inputs.iter().find_map(|input| by_real_path.get(&fs::canonicalize(destination.of(input)?).ok()?)) {
        Some(input) => Err(Error::in_file(
            display(&input.path),
            "a result would overwrite this input; choose another output folder, or ask for it with `--in-place`",
        )),
        None => Ok(()),
    }
}
