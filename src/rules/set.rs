//! The rules in use, and where each came from.

use std::sync::{Arc, OnceLock};

use super::{Declarations, Native, declared};
use crate::Error;
use crate::diagnostic::{Diagnostic, suggestion};
use crate::ir::{Elem, Float};
use crate::pattern::{Declaration, Rule, read_rules};

macro_rules! builtin_files {
    ($($name:literal)*) => { [$((concat!("rules/", $name, ".rules"), include_str!(concat!("../../rules/", $name, ".rules")))),*] };
}

const BUILTIN_FILES: &[(&str, &str)] = &builtin_files!(
    "integer"
    "pointer"
    "float"
    "index"
    "shape"
    "spellings"
    "bubble-up"
    "transfers"
    "pieces"
    "gathers"
    "vector"
    "lanes"
    "elements"
    "functions"
    "reduces"
    "factors"
    "tiles"
    "staging"
    "loops"
    "narrow"
    "sizes"
);

const MAX_FILE_BYTES: usize = 64 << 20;

/// Rewrite rules, built in or read from rule files.
///
/// ```
/// let mut rules = tilesat::RuleSet::builtin();
/// rules.add("mine.rules", "(rule double (arith.mulf ?x 2.0) => (arith.addf ?x ?x))")?;
/// rules.disable("multiply-by-one")?;
/// assert!(rules.names().any(|name| name == "double"));
/// # Ok::<(), tilesat::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct RuleSet {
    entries: Vec<Entry>,
    /// Those that are switched on.
    natives: Vec<Native>,
    declarations: Declarations,
    /// The file of each declaration.
    declared_in: Vec<Arc<str>>,
}

#[derive(Clone, Debug)]
struct Entry {
    rule: Arc<Rule>,
    path: Arc<str>,
    enabled: bool,
    is_builtin: bool,
}

impl Default for RuleSet {
    fn default() -> Self {
        Self::empty()
    }
}

impl RuleSet {
    /// No rules at all.
    pub fn empty() -> Self {
        // A barrier is only ever added for a rule, and without it that rule's result would have to be refused.
        let natives = vec![Native::BarrierForNewLayout];
        Self { entries: Vec::new(), natives, declarations: Declarations::default(), declared_in: Vec::new() }
    }

    /// The rules that come with tilesat.
    pub fn builtin() -> Self {
        Self::builtin_for(|_| true)
    }

    /// Leaves out the files in which every rule is `:on` a feature that is lacking, since reading them takes longer
    /// than optimizing a small kernel.
    pub(crate) fn builtin_for(has_feature: impl Fn(&str) -> bool) -> Self {
        static FILES: [OnceLock<Vec<Entry>>; BUILTIN_FILES.len()] = [const { OnceLock::new() }; BUILTIN_FILES.len()];
        let may_run = |heading: &str| {
            let feature = heading.split(' ').skip_while(|&word| word != ":on").nth(1);
            feature.is_none_or(|feature| feature.starts_with('!') || feature.split('|').any(&has_feature))
        };
        let is_needed = |text: &str| text.split("\n(rule ").skip(1).filter_map(|rule| rule.lines().next()).any(may_run);
        let needed = BUILTIN_FILES.iter().zip(&FILES).filter(|((_, text), _)| is_needed(text));
        let entries = needed.flat_map(|(&(path, text), file)| file.get_or_init(|| read_builtin(path, text)));
        Self { entries: entries.cloned().collect(), natives: Native::ALL.into(), ..Self::empty() }
    }

    /// Adds the rules in `text`, or none of them if it has errors. `path` is only for messages.
    ///
    /// A rule with the name of a built-in one takes its place.
    pub fn add(&mut self, path: &str, text: &str) -> Result<(), Error> {
        if text.len() > MAX_FILE_BYTES {
            return Err(Error::in_file(path, "the file is larger than the limit of 64 MiB"));
        }
        let path = Arc::<str>::from(path);
        let mut taken = self
            .entries
            .iter()
            .filter(|entry| !entry.is_builtin)
            .map(|entry| (entry.rule.name.clone(), (entry.path.clone(), entry.rule.position)))
            .collect();
        let mut declarations = self.declarations.0.clone();
        let rules = read_rules(text, &path, &mut taken, &mut declarations, true).and_then(|rules| {
            let errors: Vec<_> =
                declarations[self.declared_in.len()..].iter().filter_map(|it| meaningless(it)).collect();
            if errors.is_empty() { Ok(rules) } else { Err(errors) }
        });
        let rules = rules.map_err(|errors| Error::from_diagnostics(&path, text, errors))?;
        self.declared_in.resize(declarations.len(), path.clone());
        self.declarations = Declarations(declarations);
        // A rule's further cases go with it.
        let is_replaced =
            |entry: &Entry| entry.is_builtin && rules.iter().any(|rule| entry.rule.family() == Some(&rule.name));
        self.entries.retain(|entry| !is_replaced(entry));
        let earlier = self.entries.len();
        for rule in rules {
            let added = Entry { rule: Arc::new(rule), path: path.clone(), enabled: true, is_builtin: false };
            match self.entries[..earlier]
                .iter_mut()
                .find(|entry| entry.is_builtin && entry.rule.name == added.rule.name)
            {
                Some(replaced) => *replaced = added,
                None => self.entries.push(added),
            }
        }
        Ok(())
    }

    /// Switches a rule off, with its further cases. It is an error if no rule has that name.
    pub fn disable(&mut self, name: &str) -> Result<(), Error> {
        let is_native = Native::ALL.iter().any(|native| native.name() == name);
        if !is_native && self.entries.iter().all(|entry| entry.rule.name != name) {
            let names = self.names().chain(self.natives.iter().map(|native| native.name()));
            return Err(Error::new(format!("there is no rule `{name}` to disable{}", suggestion(name, names))));
        }
        self.natives.retain(|native| native.name() != name);
        for Entry { rule, enabled, is_builtin, .. } in &mut self.entries {
            // This name is the one switch for all of the built-in guards.
            let is_guard = name == "narrow-index-math" && *is_builtin && rule.assumes();
            *enabled &= !(rule.name == name || rule.family() == Some(name) || is_guard);
        }
        Ok(())
    }

    pub(crate) fn natives(&self) -> &[Native] {
        &self.natives
    }

    pub(crate) fn declarations(&self) -> &Declarations {
        &self.declarations
    }

    /// The declared ops, each with the path of its file.
    pub(crate) fn declared_ops(&self) -> impl Iterator<Item = (&str, &Declaration)> {
        self.declared_in.iter().zip(self.declarations.0.iter()).map(|(path, declaration)| (&**path, &**declaration))
    }

    /// The names of the rules that are switched on, in the order in which they were added.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|(_, rule)| rule.name.as_str())
    }

    /// Every rule, and whether it is switched on.
    pub(crate) fn all(&self) -> impl Iterator<Item = (&Rule, bool)> {
        self.entries.iter().map(|entry| (&*entry.rule, entry.enabled))
    }

    /// Those that are switched on and not built in.
    pub(crate) fn added(&self) -> impl Iterator<Item = &Rule> {
        self.entries.iter().filter(|entry| entry.enabled && !entry.is_builtin).map(|entry| &*entry.rule)
    }

    /// The rules that are switched on, each with the path of its file.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &Arc<Rule>)> {
        self.entries.iter().filter(|entry| entry.enabled).map(|entry| (&*entry.path, &entry.rule))
    }
}

/// The error for a declared op that has a meaning for no types at all.
fn meaningless(declaration: &Declaration) -> Option<Diagnostic> {
    let ints = [Elem::I32, Elem::I64, Elem::I16, Elem::I8, Elem::I1];
    let elems: Vec<Elem> = Float::ALL.map(Elem::Float).into_iter().chain(ints).collect();
    declared::signatures(declaration, &elems).next().is_none().then(|| {
        let cause = "its term must be made of elementwise ops on numbers, divide integers only by constants, and give \
                     `:to` for each cast";
        Diagnostic::new(declaration.position, format!("`{}` has no meaning for any type: {cause}", declaration.name))
    })
}

/// Their types are checked by a test, and not at every start.
fn read_builtin(path: &str, text: &str) -> Vec<Entry> {
    let path = Arc::<str>::from(path);
    let rules =
        read_rules(text, &path, &mut Default::default(), &mut Arc::default(), false).expect("built-in rules are valid");
    let entry = |rule| Entry { rule: Arc::new(rule), path: path.clone(), enabled: true, is_builtin: true };
    rules.into_iter().map(entry).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Optimizer, Target};

    #[test]
    fn the_built_in_rules_pass_the_checks_that_users_rules_do() {
        let mut rules = RuleSet::empty();
        for (path, text) in BUILTIN_FILES {
            rules.add(path, text).unwrap_or_else(|error| panic!("{error}"));
        }
        assert!(rules.names().eq(RuleSet::builtin().names()));
    }

    #[test]
    fn no_file_is_skipped_that_has_a_rule_for_the_target() {
        for name in Target::builtin_names() {
            let optimizer = Optimizer::new(Target::builtin(name).unwrap()).with_fast_math(crate::FastMath::all());
            let with_all = optimizer.clone().with_rules(RuleSet::builtin());
            assert!(optimizer.rules().map(|rule| &rule.name).eq(with_all.rules().map(|rule| &rule.name)), "{name}");
        }
    }
}
