//! `--why`: what keeps one rule from changing a module.
//!
//! The module is optimized once more. After each pass, the rule is tried again at every op to see how far it gets. Where
//! it has applied, extraction is made to take its result, and the whole function is priced.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::candidate::{Candidate, Log, Site};
use super::explain::place;
use super::{Optimizer, Outcome, has_feature};
use crate::diagnostic::suggestion;
use crate::egraph::{Graph, Skeleton};
use crate::extract::{Choice, Problem, changes, emit};
use crate::ir::Module;
use crate::mlir::Locations;
use crate::pattern::Rule;
use crate::rules::{Attempt, Inquiry, Native, Progress, RuleSet, Stop};
use crate::target::{Cost, Pricer};
use crate::{Error, batch::grouped};

/// So many places are shown, and priced in one pass.
const MOST_PLACES: usize = 5;

/// How far the rule has got at each op, in any pass.
#[derive(Default)]
pub struct Findings(BTreeMap<Site, (Progress, String)>);

impl Findings {
    /// Keeps the first of those that got furthest. One that says nothing gives way to one that does.
    pub(super) fn note(&mut self, site: Site, progress: Progress, detail: String) {
        let known = self.0.entry(site).or_insert((progress, String::new()));
        if (progress, !detail.is_empty()) > (known.0, !known.1.is_empty()) {
            *known = (progress, detail);
        }
    }

    fn is_priced(&self, site: &Site) -> bool {
        self.0.get(site).is_some_and(|(progress, detail)| *progress == Progress::Applied && !detail.is_empty())
    }
}

fn is_called(rule: &Rule, name: &str) -> bool {
    rule.name == name || rule.family() == Some(name)
}

/// What a function with a rule's result costs beside the one that was taken instead.
pub(super) fn loss(with: &Cost, without: &Cost, input: &Cost) -> String {
    let [new, old] = [with.cycles, without.cycles].map(grouped);
    match (with.introduced(input), with.cycles.checked_sub(without.cycles)) {
        (Some(finding), _) => format!("its result is refused for its `{}`: {}", finding.name, finding.reason),
        (None, Some(0)) => format!("its result costs the same, {new} modelled cycles, so there is nothing to gain"),
        (None, Some(more)) => {
            format!("its result costs {} modelled cycles more: {new} for the function, against {old}", grouped(more))
        }
        (None, None) => {
            format!("its result costs {new} modelled cycles against {old}, which is too little gain to be taken")
        }
    }
}

impl Optimizer {
    /// Says why the rule `name`, which must be among `rules`, changes nothing in `modules`, or where it does.
    pub(crate) fn why(&self, rules: &RuleSet, name: &str, modules: &[Module]) -> Result<String, Error> {
        let say = |text: String| Ok(format!("rule `{name}` {text}"));
        let cases: Vec<(&Rule, bool)> = rules.all().filter(|(rule, _)| is_called(rule, name)).collect();
        let native = Native::ALL.into_iter().find(|native| native.name() == name);
        if cases.is_empty() && native.is_none() {
            let builtin = RuleSet::builtin();
            if builtin.names().any(|known| known == name) {
                return say("is off: `--no-default-rules` leaves it out".into());
            }
            let nearest = suggestion(name, rules.all().map(|(rule, _)| rule.name.as_str()));
            return Err(Error::new(format_args!("there is no rule `{}`{nearest}", name.escape_debug())));
        }
        if !cases.iter().any(|&(_, is_enabled)| is_enabled) && !native.is_some_and(|it| self.schedule.has(it)) {
            return say("is off: it is disabled".into());
        }
        if let Some((rule, _)) = cases.first().filter(|_| !self.schedule.rules.iter().any(|it| is_called(it, name))) {
            return say(self.off_by_features(rule));
        }
        let inquirer = Self { asked: Some(name.into()), explains: true, counts_matches: true, ..self.clone() };
        let inquire = |module: &Module| {
            let (outcome, log) = inquirer.optimize_logged(&mut module.clone());
            format!("rule `{name}` {}", inquirer.verdict(name, module, &outcome, &log))
        };
        Ok(modules.iter().map(inquire).collect())
    }

    fn off_by_features(&self, rule: &Rule) -> String {
        let target = self.target.name();
        let unmet = rule.features.iter().filter(|feature| !has_feature(&self.target, feature));
        let reason = |feature: &String| match feature.strip_prefix('!') {
            Some(lacked) => format!("has the feature `{lacked}`"),
            None => format!("lacks the feature `{}`", feature.replace('|', "` and `")),
        };
        let reasons = unmet.map(reason).collect::<Vec<_>>().join(", and ");
        format!("is off by `:on {}`: target `{target}` {reasons}", rule.features.join(" "))
    }

    fn verdict(&self, name: &str, module: &Module, outcome: &Outcome, log: &Log) -> String {
        let (locations, is_it) = (Locations::of(module), |used: &str| self.is_asked(used));
        let mut uses: Vec<_> =
            outcome.edits.iter().filter(|edit| edit.rules.iter().any(|(used, _)| is_it(used))).collect();
        uses.sort_by_key(|edit| edit.site.position);
        if !uses.is_empty() {
            return listing("is used", uses.iter().map(|edit| place(&locations, &edit.site)).collect());
        }
        let Some(rule) = self.schedule.rules.iter().find(|rule| is_called(rule, name)) else {
            return "found nothing to do\n".into();
        };
        let furthest = log.findings.0.values().map(|&(progress, _)| progress).max();
        let lacking = rule.needs.difference(self.fast_math).words().join(",");
        let headline = match furthest {
            _ if !lacking.is_empty() && furthest <= Some(Progress::Ungranted) => {
                let needs = rule.needs.words().join(" ");
                return format!("is off by `:needs {needs}`: grant that with `--fast-math={lacking}`\n");
            }
            None => {
                let wanted = rule.show_pattern(&rule.pattern);
                return format!("has no match: no op of the kernel is the one at the top of `{wanted}`\n");
            }
            Some(Progress::Missed(_)) => "has no match; the nearest miss is",
            Some(Progress::Protected | Progress::Ungranted) => "may not touch the op that it fits",
            Some(Progress::Stalled(_)) => "was stopped by a guard that failed",
            Some(Progress::Misfit) => "applies, but its result does not fit",
            Some(Progress::Conditional) => "needs a test at run time, and none was found that is possible and pays",
            Some(Progress::Redundant) => "adds nothing: its result is the op itself, or another rule made it first",
            Some(Progress::Applied) => "applied, but lost on cost",
        };
        // A place where it nearly matched is of no interest beside one where it did.
        let is_shown = |progress: Progress| Some(progress) == furthest || progress > Progress::Ungranted;
        let mut found: Vec<_> = log.findings.0.iter().filter(|(_, (progress, _))| is_shown(*progress)).collect();
        found.sort_by_key(|(_, (progress, _))| std::cmp::Reverse(*progress));
        let line = |(site, (_, detail)): (&Site, &(Progress, String))| {
            let colon = if detail.is_empty() { "" } else { ": " };
            format!("{}{colon}{}", place(&locations, site), detail.replace('\n', "\n  "))
        };
        let mut text = listing(headline, found.into_iter().map(line).collect());
        if furthest >= Some(Progress::Conditional) && rule.assumes() {
            let on_guards = log.remarks.iter().filter(|(_, remark)| remark.contains("guard")).take(MOST_PLACES);
            on_guards.for_each(|(_, remark)| _ = writeln!(text, "  {remark}"));
        }
        if matches!(&outcome.stop, Stop::Budget(stopped) if stopped.iter().any(|stopped| is_it(stopped))) {
            text += "  it was stopped at its budget, so it has not been tried everywhere\n";
        }
        text
    }

    /// Whether `--why` asks about this rule.
    pub(super) fn is_asked(&self, rule: &str) -> bool {
        self.asked.as_deref().is_some_and(|name| rule == name || rule.split_once('/').is_some_and(|it| it.0 == name))
    }

    /// Notes how far the rule gets in a pass that went from `start` to `best`.
    pub(super) fn inquire(
        &self,
        (graph, skeleton, pricer): (&mut Graph, &Skeleton, &Pricer),
        [start, best]: [&Candidate; 2],
        input: &Cost,
        log: &mut Log,
    ) {
        for (index, rule) in self.schedule.rules.iter().enumerate().filter(|(_, rule)| self.is_asked(&rule.name)) {
            let applied = graph.links.iter().filter(|link| link.rule == Some(index));
            let mut origins: Vec<usize> = applied.filter_map(|link| graph.history(link.from).origin).collect();
            origins.sort_unstable();
            origins.dedup();
            origins.retain(|&origin| !log.findings.is_priced(&Site::of(skeleton.inputs[origin].op)));
            for origin in origins.into_iter().take(MOST_PLACES) {
                let problem = Problem::new(graph, skeleton, pricer, &start.cost);
                let detail = self.insisting(problem, (index, origin), best, input, log.is_trial);
                log.findings.note(Site::of(skeleton.inputs[origin].op), Progress::Applied, detail);
            }
            let mut inquiry =
                Inquiry { graph, skeleton, rule, index, fast_math: self.fast_math, seeks_misses: !log.is_trial };
            for Attempt { origin, progress, detail } in inquiry.run() {
                log.findings.note(Site::of(skeleton.inputs[origin].op), progress, detail);
            }
        }
    }

    /// What comes of taking the result of a rule at one op, whatever it costs.
    fn insisting(
        &self,
        mut problem: Problem,
        (rule, origin): (usize, usize),
        best: &Candidate,
        input: &Cost,
        is_trial: bool,
    ) -> String {
        let site = Site::of(problem.skeleton.inputs[origin].op);
        let mut edits = best.edits.iter().filter(|edit| edit.site == site).flat_map(|edit| &edit.rules);
        if edits.clone().any(|(used, _)| used == self.rule_name(rule)) {
            let (new, old) = (grouped(best.cost.cycles), grouped(input.cycles));
            return match best.cost.introduced(input) {
                Some(_) => loss(&best.cost, input, input),
                None if is_trial => {
                    format!("it is used only in a version that was not taken, which costs {new} modelled cycles")
                }
                None if self.accepts(&best.cost, input) => {
                    format!(
                        "with it the function costs {new} modelled cycles, but a version without it is cheaper still"
                    )
                }
                None if best.cost.cycles >= input.cycles => loss(&best.cost, input, input),
                None => {
                    format!("it gives {new} modelled cycles against {old}, which is below the target's `least_gain`")
                }
            };
        }
        let rival = edits.next().map_or_else(String::new, |(rival, _)| format!("; `{rival}` is used there"));
        problem.insist_on(rule, origin);
        let loaded = Choice::of_input(&problem);
        let [choice, _] = loaded.search();
        let is_used = changes(&loaded, &choice).values().any(|change| change.rules.contains_key(&rule));
        let function = emit(&choice, self.schedule.has(Native::HoistInvariants)).filter(|_| is_used);
        match function.and_then(|(function, _)| self.with_own_buffers(function, Vec::new()).ok()) {
            Some(forced) => loss(&forced.cost, &best.cost, input) + &rival,
            None => format!("its result is of no use in the form in which that op's users need it{rival}"),
        }
    }
}

fn listing(headline: &str, places: Vec<String>) -> String {
    let mut text = format!("{headline}:\n");
    places.iter().take(MOST_PLACES).for_each(|place| _ = writeln!(text, "  {place}"));
    if let more @ 1.. = places.len().saturating_sub(MOST_PLACES) {
        _ = writeln!(text, "  and at {more} more places");
    }
    text
}
