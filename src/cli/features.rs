//! Warnings of misspelt features. A feature is any word, so a slip is no error: it only keeps rules from running.

use super::terminal;
use crate::diagnostic::suggestion;
use crate::files::visible;
use crate::target::Quirk;
use crate::{RuleSet, Target};

/// Warns of each feature of `target` and of `rules` that nothing else names. Either is `None` if the command has none.
pub fn warn(target: Option<&Target>, rules: Option<&RuleSet>) {
    let given: Vec<&str> = target.iter().flat_map(|target| target.features()).map(String::as_str).collect();
    let mut wanted = Vec::new();
    for (path, rule) in rules.iter().flat_map(|rules| rules.iter()) {
        wanted.extend(rule.features.iter().map(|feature| (feature.trim_start_matches('!'), path, rule)));
    }
    let builtin: Vec<_> = Target::builtin_names().filter_map(|name| Target::builtin(name).ok()).collect();
    let features = builtin.iter().flat_map(Target::features).map(String::as_str);
    let known: Vec<&str> =
        features.chain(Quirk::ALL.iter().map(|quirk| quirk.name())).chain(["remove-hazards"]).collect();

    let asked = || wanted.iter().map(|entry| entry.0);
    for &feature in given.iter().filter(|&feature| !known.contains(feature) && !asked().any(|it| it == *feature)) {
        let nearest = suggestion(feature, known.iter().copied().chain(asked()));
        // The rules that need it may be left out on purpose, or be no concern of this command.
        if !nearest.is_empty() {
            let name = target.map_or("", Target::name);
            say(format!("warning: no rule is `:on` the feature `{feature}` of target `{name}`{nearest}"));
        }
    }
    for (feature, path, rule) in wanted.iter().filter(|entry| !known.contains(&entry.0) && !given.contains(&entry.0)) {
        let nearest = suggestion(feature, known.iter().chain(&given).copied());
        // A word that is like no other is the feature of some target that we were not shown.
        if !nearest.is_empty() {
            let (line, column, name) = (rule.position.line, rule.position.column, &rule.name);
            say(format!(
                "{path}:{line}:{column}: warning: rule `{name}` is `:on` the unknown feature `{feature}`{nearest}"
            ));
        }
    }
}

fn say(warning: String) {
    terminal::diagnose(visible(&warning));
}
