//! Groups of options that several subcommands share.

use std::path::{Path, PathBuf};

use super::features;
use crate::files::Source;
use crate::interp::Launch;
use crate::{Error, FastMath, Optimizer, RuleSet, Target};

#[derive(clap::Args)]
pub struct TargetOptions {
    /// A built-in target (see `tilesat targets list`), or the path of a target file
    #[arg(short, long, value_name = "T")]
    pub target: String,
    #[command(flatten)]
    pub overrides: Overrides,
}

impl TargetOptions {
    pub fn load(&self) -> Result<Target, Error> {
        self.overrides.load_alone(&self.target)
    }

    /// Whether the launch beside a kernel says how many warps it has on `target`, which these options have loaded.
    pub fn follows_launch(&self, target: &Target) -> bool {
        target.has_threads() && !self.overrides.assignments.iter().any(|(key, _)| key.ends_with("num_warps"))
    }

    /// The warps of the kernel at `path`, if they are not those of `target`.
    pub fn warps_for(&self, target: &Target, path: &Path) -> Option<u32> {
        self.follows_launch(target).then(|| Launch::warps_beside(path)).flatten()
    }
}

#[derive(clap::Args)]
pub struct Overrides {
    /// Override a value of the target file, such as `num_warps`, `num_stages` or `trip_count`; repeatable
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = assignment)]
    pub assignments: Vec<(String, String)>,
}

impl Overrides {
    /// [`Overrides::load`], for a command that has no rules.
    pub fn load_alone(&self, name: &str) -> Result<Target, Error> {
        self.load(name).inspect(|target| features::warn(Some(target), None))
    }

    /// The built-in target or target file `name`, with these values set.
    pub fn load(&self, name: &str) -> Result<Target, Error> {
        let source = target_source(name)?;
        let mut target = Target::from_toml(&source.name, &source.text)?;
        for (key, value) in &self.assignments {
            target.set(key, value)?;
        }
        Ok(target)
    }
}

/// The file of a built-in target, or the target file `name`.
pub fn target_source(name: &str) -> Result<Source, Error> {
    let path = Path::new(name);
    match Target::builtin_text(name) {
        Some(text) => Ok(Source { name: name.into(), text: text.into() }),
        None if path.is_file() || name.contains(['.', '/', '\\']) => Source::read(path),
        None => Err(Target::unknown(name)),
    }
}

fn assignment(text: &str) -> Result<(String, String), String> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
    Ok((key.trim().into(), value.trim().into()))
}

#[derive(clap::Args)]
pub struct RuleOptions {
    /// Add the rules of a file, or of each `.rules` file under a folder; repeatable
    #[arg(id = "rules", long = "rules", value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Leave out the built-in rules
    #[arg(long)]
    pub no_default_rules: bool,
    /// Switch a rule off; repeatable
    #[arg(long = "disable", value_name = "RULE", value_delimiter = ',')]
    pub disabled: Vec<String>,
}

impl RuleOptions {
    pub fn load(&self) -> Result<RuleSet, Error> {
        let mut rules = if self.no_default_rules { RuleSet::empty() } else { RuleSet::builtin() };
        add_rule_files(&mut rules, &self.paths)?;
        self.disabled.iter().try_for_each(|name| rules.disable(name))?;
        Ok(rules)
    }
}

/// `path` if it is a file, and else the `.rules` files under it.
fn rule_files(path: &Path) -> impl Iterator<Item = Result<PathBuf, Error>> {
    let is_wanted = |entry: &walkdir::DirEntry| {
        !entry.file_type().is_dir()
            && (entry.depth() == 0 || entry.path().extension().is_some_and(|ending| ending == "rules"))
    };
    let entries = walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    entries.filter(move |entry| entry.as_ref().map_or(true, is_wanted)).map(move |entry| {
        entry.map(walkdir::DirEntry::into_path).map_err(|cause| crate::files::unreadable(path, &cause))
    })
}

/// Adds each path that is a file, and the `.rules` files under each that is a folder.
pub fn add_rule_files(rules: &mut RuleSet, paths: &[PathBuf]) -> Result<(), Error> {
    for path in paths {
        let mut found = false;
        for file in rule_files(path) {
            let source = Source::read(&file?)?;
            rules.add(&source.name, &source.text)?;
            found = true;
        }
        if !found {
            return Err(Error::in_file(crate::files::display(path), "the folder holds no `.rules` file"));
        }
    }
    Ok(())
}

#[derive(clap::Args)]
pub struct FastMathOption {
    /// Grant MLIR's fast-math flags: all, or those listed (reassoc,nnan,ninf,nsz,arcp,contract,afn)
    #[arg(long, value_name = "FLAGS", num_args = 0..=1, require_equals = true, default_missing_value = "fast")]
    #[arg(value_parser = fast_math_flags)]
    fast_math: Vec<FastMath>,
}

impl FastMathOption {
    pub fn flags(&self) -> FastMath {
        self.fast_math.iter().copied().collect()
    }
}

fn fast_math_flags(list: &str) -> Result<FastMath, String> {
    let flag = |word: &str| {
        FastMath::from_word(word.trim())
            .ok_or_else(|| format!("`{word}` is not one of {}", FastMath::all().words().join(", ")))
    };
    list.split(',').map(flag).collect()
}

/// Everything that decides what the optimizer does.
#[derive(clap::Args)]
pub struct OptimizerOptions {
    #[command(flatten)]
    pub target: TargetOptions,
    #[command(flatten)]
    pub rules: RuleOptions,
    #[command(flatten)]
    pub fast_math: FastMathOption,
}

impl OptimizerOptions {
    pub fn load(&self) -> Result<Optimizer, Error> {
        let TargetOptions { target: name, overrides } = &self.target;
        let target = overrides.load(name)?;
        let RuleOptions { paths, no_default_rules, disabled } = &self.rules;
        let is_default = paths.is_empty() && !no_default_rules && disabled.is_empty();
        let rules = if is_default { None } else { Some(self.rules.load()?) };
        // The check reads every built-in target, which takes as long as optimizing a small kernel.
        let sets_features = overrides.assignments.iter().any(|(key, _)| key == "features");
        if sets_features || !paths.is_empty() || Target::builtin_text(name).is_none() {
            features::warn(Some(&target), rules.as_ref());
        }
        let optimizer = Optimizer::new(target).with_fast_math(self.fast_math.flags());
        Ok(rules.into_iter().fold(optimizer, Optimizer::with_rules))
    }

    /// Takes its files from `folder`, those that are there.
    pub fn look_in(&mut self, folder: &Path) {
        let found = |path: &Path| Some(folder.join(path)).filter(|beside| beside.exists());
        self.rules.paths.iter_mut().for_each(|path| *path = found(path).unwrap_or_else(|| path.clone()));
        let target = &mut self.target.target;
        if let Some(file) = found(Path::new(target)).filter(|_| Target::builtin_text(target).is_none()) {
            *target = file.to_string_lossy().into();
        }
    }

    /// The rule files and the target file that it names.
    pub fn files(&self) -> Vec<PathBuf> {
        let rule_files = self.rules.paths.iter().flat_map(|path| rule_files(path).flatten());
        let target_file = Some(&self.target.target).filter(|name| Target::builtin_text(name).is_none());
        rule_files.chain(target_file.map(PathBuf::from)).collect()
    }
}
