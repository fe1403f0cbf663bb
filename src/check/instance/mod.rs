//! A rule's pattern as a small well-typed function, with what the real engine makes of it.
//!
//! Ops, element types and predicates are listed in full. Shapes, attributes and constants are drawn from a seed.

mod addresses;
mod fill;
#[cfg(test)]
mod near_misses;
mod shaping;
mod survey;
mod typing;
mod unknowns;
pub mod unroll;

use std::sync::atomic::{AtomicUsize, Ordering};

use rustc_hash::FxHashMap;

use crate::egraph::{self, Content, Graph, History, Id, LOOP_LEVELS, Skeleton, Symbol};
use crate::interp::Random;
use crate::ir::{Attr, Attrs, Block, Builder, Elem, Function, Op, OpKind, Type, Value, Values};
use crate::pattern::{Fact, Rule, Slot};
use crate::restructure::restructure;
use crate::rules::{self, Application, Datum, Guards, Match, Rewrite};
use fill::Filler;
use shaping::{Shaper, Written};
pub use survey::{Survey, Wants};
use typing::Typing;
pub use unknowns::unknown_function;
use unroll::{Runs, Unrolling};

/// The most elements of a tensor, or trips of a loop nest, of which each is looked at. One with more is *long*.
pub const MOST_LANES: u64 = 4096;

/// For matching and applying one rule once.
const MOST_STEPS: u64 = 100_000;
/// No more draws are made for a rule once so many have run out of steps.
const MOST_OVERRUNS: usize = 16;
/// How many draws are made for a rule before its guards are taken to be out of reach.
const MOST_DRAWS: usize = 6000;
/// A proof covers at least so many draws, however few typings there are.
const FEWEST_INSTANCES: usize = 96;
/// The same for a rule on statements, each of whose instances is run several times.
const FEWEST_UNROLLED_INSTANCES: usize = 24;
/// The first loop of a pattern makes each number of trips up to this: if the rule names one value that it carries, and if
/// it names its whole body, which it may then run several times in one trip.
const MOST_TRIPS: (usize, usize) = (3, 5);
/// The trips that a loop with unknown bounds is expected to make, as on the built-in targets.
const USUAL_TRIPS: f64 = 16.0;
/// How many long instances are wanted, and how many draws are made for them.
const LONG_INSTANCES: (usize, usize) = (8, 400);

/// The lengths of wide axes, each with how many instances are wanted. They pass what 8 bits can count, what `f16` can,
/// and what 16 bits can. The last is only for rules that have a reduce and no access.
const WIDE_AXES: [(i64, usize); 3] = [(512, 6), (4096, 2), (1 << 17, 1)];
/// The most lanes times trips that a wide instance may have, since each trip of a `build` is a case for each lane.
const MOST_WIDE_CASES: u64 = 1 << 17;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Purpose {
    /// Variables are parameters wherever possible, and facts about them are assumed.
    Proof,
    /// The same, with an axis as long as Triton allows.
    LongProof,
    /// The same, with an axis of this length along which every lane is spelled out.
    Wide(i64),
    /// Variables are computed so that the facts show the guards, and indices are in range.
    Run,
}

pub struct Instance {
    /// Instances with one number differ only in shapes and constants. The commonest types have the lowest.
    pub typing: usize,
    /// It returns the pattern's value, if that has one, and all else that its statements give.
    pub function: Function,
    pub graph: Graph,
    pub found: Match,
    /// At least one.
    pub applications: Vec<Application>,
    /// For a rule on statements: by application, the function before and after it with each number of trips. The
    /// lists that those watch are the application's assumptions, and then each variable.
    pub runs: Vec<Vec<Runs>>,
    /// Whether it is one of [`Instances::wide`].
    pub is_wide: bool,
}

impl Instance {
    /// Those of the pattern's values.
    fn types(&self) -> impl Iterator<Item = &Type> {
        let operands = self.found.nodes.iter().flat_map(|&(node, _)| &self.graph.node(node).children);
        let results = self.runs.iter().flatten().take(1).flat_map(|runs| &runs.before.results);
        operands.chain(results).chain([&self.found.root]).map(|&node| self.graph.ty(node))
    }

    pub fn rank(&self) -> usize {
        self.types().map(Type::rank).max().unwrap_or(0)
    }

    /// The most elements that any of its values has, and one more for each axis.
    pub fn size(&self) -> u64 {
        self.types().map(|ty| ty.lanes() + ty.rank() as u64).max().unwrap_or(0)
    }

    pub fn is_long(&self) -> bool {
        self.most_lanes().max(self.trips()) > MOST_LANES
    }

    fn most_lanes(&self) -> u64 {
        self.graph.ids().map(|node| self.graph.ty(node).lanes()).max().unwrap_or(0)
    }

    /// Of the loop nest that the rule made.
    fn trips(&self) -> u64 {
        let mut trips = [1; LOOP_LEVELS];
        for node in self.graph.ids() {
            if let Symbol::Counter { level, trips: own } = self.graph.operator(node).symbol {
                trips[usize::from(level)] = trips[usize::from(level)].max(own.into());
            }
        }
        trips.into_iter().fold(1, u64::saturating_mul)
    }

    /// The bits of its widest element type.
    pub fn width(&self) -> u32 {
        self.types().filter_map(Type::elem).map(|elem| elem.bits()).max().unwrap_or(0)
    }

    /// The element types of its free values, for a message.
    pub fn signature(&self) -> String {
        let elems = self.function.params().iter().filter_map(|&param| self.function.values.ty(param).elem());
        let mut names: Vec<String> = elems.map(|elem| format!("`{elem}`")).collect();
        names.sort_unstable();
        names.dedup();
        names.join(" and ")
    }
}

pub struct Instances<'r> {
    rule: &'r Rule,
    typings: Vec<Typing<'r>>,
    pub for_proof: Survey<'r>,
    for_run: Survey<'r>,
    /// False if the rule admits too many combinations of ops and types to list.
    pub has_all_typings: bool,
    overruns: AtomicUsize,
}

impl<'r> Instances<'r> {
    pub fn new(rule: &'r Rule) -> Self {
        let (for_proof, for_run) = (Survey::of(rule, true), Survey::of(rule, false));
        let (typings, has_all_typings) = typing::typings(&rule.pattern, &for_run);
        Self { rule, typings, for_proof, for_run, has_all_typings, overruns: AtomicUsize::new(0) }
    }

    pub fn is_over_budget(&self) -> bool {
        self.overruns.load(Ordering::Relaxed) >= MOST_OVERRUNS
    }

    /// A function in which the rule fires. Its parameters are numbers, tensors of numbers and scalar pointers.
    pub fn runnable(&self, seed: u64) -> Option<Function> {
        let mut random = Random::new(seed);
        let draw = |_| self.draw(random.below(self.typings.len()), random.bits(), Purpose::Run);
        (0..MOST_DRAWS).find_map(draw).map(|instance| instance.function)
    }

    /// Instances of every typing at which the rule was seen to apply, with its facts assumed.
    pub fn provable(&self) -> Vec<Instance> {
        if self.for_proof.names_statements {
            return self.of_every_typing(Purpose::Proof, (FEWEST_UNROLLED_INSTANCES, MOST_DRAWS));
        }
        let small = self.of_every_typing(Purpose::Proof, (FEWEST_INSTANCES, MOST_DRAWS));
        // A pattern may name sizes that no small instance has.
        let long =
            if small.is_empty() { self.of_every_typing(Purpose::LongProof, LONG_INSTANCES) } else { self.long(&small) };
        small.into_iter().chain(long).collect()
    }

    fn of_every_typing(&self, purpose: Purpose, (fewest, draws): (usize, usize)) -> Vec<Instance> {
        let (mut instances, mut good_seeds) = (Vec::new(), Vec::new());
        let mut counts = vec![0; self.typings.len()];
        let mut keep = |instances: &mut Vec<_>, typing: usize, seed: u64| {
            let instance = self.draw(typing, seed, purpose);
            counts[typing] += usize::from(instance.is_some());
            instances.extend(instance);
            counts[typing]
        };
        let wanted = fewest.max(self.typings.len());
        for (seed, typing) in (0..draws as u64).zip((0..self.typings.len()).cycle()) {
            let before = instances.len();
            keep(&mut instances, typing, seed);
            good_seeds.extend((instances.len() > before).then_some(seed));
            if instances.len() >= wanted {
                break;
            }
        }
        // A seed gives every typing much the same shapes, so what suited one is the best guess for the others.
        for typing in 0..self.typings.len() {
            let seeds = good_seeds.iter().cycle().skip(typing % good_seeds.len().max(1)).take(good_seeds.len().min(8));
            _ = seeds.copied().find(|&seed| keep(&mut instances, typing, seed) >= 2);
        }
        instances
    }

    /// Instances in which positions get large, at the typings of `found`.
    fn long(&self, found: &[Instance]) -> Vec<Instance> {
        let (survey, (wanted, draws)) = (&self.for_proof, LONG_INSTANCES);
        let reads_elements =
            survey.has_any_constant || survey.wants.iter().any(|wants| wants.intersects(Wants::SAMPLED));
        let typings = found.iter().map(|instance| instance.typing).filter(|_| survey.has_positions && !reads_elements);
        let drawn = typings
            .cycle()
            .zip(0..draws as u64)
            .filter_map(|(typing, seed)| self.draw(typing, seed, Purpose::LongProof));
        drawn.filter(Instance::is_long).take(wanted).collect()
    }

    /// Instances with hundreds of lanes or more along an axis, at the typings of `found`. They are for the ops that a long
    /// instance leaves out, because they mean nothing one lane at a time: reduces, dots, accesses and inserted slices.
    pub fn wide(&self, found: &[Instance]) -> Vec<Instance> {
        use OpKind::*;
        let has = |kinds: &[OpKind]| {
            let is_among = |graph: &Graph, node| graph.operator(node).kind().is_some_and(|kind| kinds.contains(&kind));
            found.iter().any(|Instance { graph, .. }| graph.ids().any(|node| is_among(graph, node)))
        };
        let survey = &self.for_proof;
        let reads_elements =
            survey.has_any_constant || survey.wants.iter().any(|wants| wants.contains(Wants::ELEMENTS));
        let lengths = match (has(&[Reduce]), has(&[Load, Store, Dot, InsertSlice, DsaInsertSlice])) {
            (false, false) => 0,
            _ if reads_elements || survey.names_statements => 0,
            (true, false) => 3,
            (_, true) => 2,
        };
        let of_length = |&(length, wanted): &(i64, usize)| {
            let draws = found.iter().map(|instance| instance.typing).cycle().zip(0..LONG_INSTANCES.1 as u64);
            let drawn = draws.filter_map(move |(typing, seed)| self.draw(typing, seed, Purpose::Wide(length)));
            let is_suitable = move |instance: &Instance| {
                let is_spanned = |&(node, _): &(Id, bool)| {
                    let (graph, operator) = (&instance.graph, instance.graph.operator(node));
                    let axis = operator.attrs.int("axis").filter(|_| operator.kind() == Some(Reduce));
                    axis.is_none_or(|axis| graph.ty(graph.node(node).children[0]).shape()[axis as usize] >= length)
                };
                let cases = instance.most_lanes().saturating_mul(instance.trips());
                instance.size() >= length as u64
                    && cases <= MOST_WIDE_CASES
                    && instance.found.nodes.iter().all(is_spanned)
            };
            drawn.filter(is_suitable).take(wanted)
        };
        WIDE_AXES[..lengths].iter().flat_map(of_length).collect()
    }

    fn draw(&self, typing: usize, seed: u64, purpose: Purpose) -> Option<Instance> {
        (!self.is_over_budget()).then_some(())?;
        let Drawn { function, unspecified, cells } = self.function(self.typings.get(typing)?, seed, purpose)?;
        let (mut graph, skeleton) = egraph::load(&function, USUAL_TRIPS)?;
        let mut steps = MOST_STEPS;
        // The first match is the one with no operands swapped, in which each variable has what was made for it.
        let mut match_at = |graph: &Graph, root| rules::matches(graph, self.rule, root, &mut steps).into_iter().next();
        let (origin, found) = if self.for_proof.names_statements || function.op.any(&|op| op.kind == OpKind::For) {
            graph.inputs.iter().enumerate().rev().find_map(|(origin, &root)| Some((origin, match_at(&graph, root)?)))?
        } else {
            let root = root(&mut graph, &skeleton, &unspecified)?;
            (0, match_at(&graph, root)?)
        };
        let guards = if purpose == Purpose::Run { Guards::Check } else { Guards::Assume };
        let mut applications = rules::apply(&mut graph, self.rule, 0, found.clone(), guards, &mut steps);
        self.overruns.fetch_add(usize::from(steps == 0), Ordering::Relaxed);
        let changes_something = |application: &Application| {
            let assumes = self.rule.only_assumes() || !application.conditions.is_empty();
            purpose != Purpose::Run || application.result != found.root || assumes
        };
        (applications.iter().any(changes_something) && function.verify().is_ok()).then_some(())?;
        let mut runs = Vec::new();
        if self.for_proof.names_statements {
            applications.retain_mut(|application| {
                let rewrite = Rewrite::new(&graph, (self.rule, 0), origin, (found.root, found.result), application);
                let after = restructure(&graph, &skeleton, &[(&rewrite, 1.0)]).filter(|after| after.verify().is_ok());
                let own = after.and_then(|after| match purpose {
                    Purpose::Run => Some(Vec::new()),
                    _ => self.unrolled(&mut graph, &skeleton, (&found, application), &after, &cells),
                });
                own.map(|own| runs.push(own)).is_some()
            });
        }
        drop(skeleton);
        let is_wide = matches!(purpose, Purpose::Wide(_));
        (!applications.is_empty()).then_some(Instance { typing, function, graph, found, applications, runs, is_wide })
    }

    /// The assumptions on loops and blocks are met by how the instance is made, and are taken out of `application`.
    fn unrolled(
        &self,
        graph: &mut Graph,
        skeleton: &Skeleton,
        (found, application): (&Match, &mut Application),
        after: &Function,
        cells: &[(Slot, Value)],
    ) -> Option<Vec<Runs>> {
        let is_structural = |fact| matches!(fact, Fact::Invariant | Fact::Independent);
        for assumption in application.assumptions.extract_if(.., |assumption| is_structural(assumption.fact)) {
            (assumption.fact == Fact::Independent || assumption.follows_from_facts(graph)?).then_some(())?;
        }
        let cell = |wanted: Slot| cells.iter().find(|&&(slot, _)| slot == wanted).map(|&(_, cell)| cell);
        let apart: Vec<[Value; 2]> =
            self.for_proof.independent.iter().filter_map(|&[a, b]| Some([cell(a)?, cell(b)?])).collect();
        let variables = found.bindings.iter().map(|datum| datum.iter().cloned().collect());
        let watched: Vec<Vec<Datum>> =
            application.assumptions.iter().map(|assumption| assumption.args.clone()).chain(variables).collect();
        let unrolling = Unrolling { skeleton, watched: &watched, apart: &apart, reorders: self.rule.any_order };
        let mut runs = vec![unrolling.runs(graph, after, 0)?];
        let most = if found.result.is_some() { MOST_TRIPS.0 } else { MOST_TRIPS.1 };
        for trips in (1..=most).take(if runs[0].choice.bounds.is_some() { most } else { 0 }) {
            runs.push(unrolling.runs(graph, after, trips)?);
        }
        Some(runs)
    }

    fn function(&self, typing: &Typing<'r>, seed: u64, purpose: Purpose) -> Option<Drawn> {
        let mut values = Values::default();
        let survey = if purpose == Purpose::Run { &self.for_run } else { &self.for_proof };
        let (builder, random) = (Builder::new(&mut values), Random::new(!seed));
        let mut shaper = Shaper::new(
            typing,
            Filler { builder, params: Vec::new(), unspecified: Vec::new(), survey, purpose, random },
            seed,
        );
        let Written { results, cells } = shaper.root()?;
        let Filler { builder: Builder { mut ops, .. }, params, unspecified, .. } = shaper.filler;
        ops.push(Op::new(OpKind::Return, &results, &[], Attrs::default()));
        let types = |list: &[_]| list.iter().map(|&value| values.ty(value).clone()).collect();
        let hint = |&param: &Value| match values[param].name.as_deref() {
            Some("aligned") => Attr::Dict(Attrs::default().with("tt.divisibility", Attr::int(16, Elem::I32))),
            _ => Attr::Dict(Attrs::default()),
        };
        let attrs = Attrs::default()
            .with("sym_name", Attr::Str("instance".into()))
            .with("function_type", Attr::function_type(types(&params), types(&results)))
            .with("arg_attrs", Attr::List(params.iter().map(hint).collect()));
        let op = Op { regions: vec![Block { args: params, ops }.into()], ..Op::new(OpKind::Func, &[], &[], attrs) };
        Some(Drawn { function: Function { op, values, module_attrs: Attrs::default() }, unspecified, cells })
    }
}

struct Drawn {
    function: Function,
    /// The loads that stand for `(unspecified)`.
    unspecified: Vec<Value>,
    /// See [`Written::cells`].
    cells: Vec<(Slot, Value)>,
}

/// The root of a pattern on values, with `(unspecified)` in place of the loads that stand for it.
fn root(graph: &mut Graph, skeleton: &Skeleton, unspecified: &[Value]) -> Option<Id> {
    let root = skeleton.statements.iter().find_map(|statement| match &statement.content {
        Content::Store(store) => Some(*store),
        Content::Op { uses, .. } if statement.op.kind == OpKind::Return => uses.first().copied(),
        _ => None,
    })?;
    let mut replaced = FxHashMap::default();
    for input in skeleton.inputs.iter().filter(|_| !unspecified.is_empty()) {
        let mut node = graph.node(input.node).clone();
        node.children.iter_mut().for_each(|child| *child = *replaced.get(child).unwrap_or(child));
        let is_marker = input.op.results.iter().any(|result| unspecified.contains(result));
        let replacement = if is_marker { node.children[2] } else { graph.add_node(node, History::default()) };
        replaced.insert(input.node, replacement);
    }
    Some(*replaced.get(&root).unwrap_or(&root))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::RuleSet;

    fn with_instances<T>(text: &str, read: impl FnOnce(Instances) -> T) -> T {
        let mut rules = RuleSet::empty();
        rules.add("test.rules", text).unwrap();
        read(Instances::new(rules.iter().next().unwrap().1))
    }

    #[test]
    fn every_integer_type_and_rank_is_covered() {
        let instances = with_instances("(rule r (arith.addi ?x 0) => ?x)", |all| all.provable());
        let types: Vec<_> = instances.iter().map(|instance| instance.graph.ty(instance.found.root)).collect();
        for elem in [Elem::I1, Elem::I8, Elem::I16, Elem::I32, Elem::I64, Elem::Index] {
            assert!(types.iter().any(|ty| ty.elem() == Some(elem)), "{elem}");
        }
        assert!((0..=3).all(|rank| types.iter().any(|ty| ty.rank() == rank)));
    }

    #[test]
    fn every_elementwise_op_is_covered() {
        let rule = "(rule r (tensor.extract (?op:elementwise ?args...) ?i) => (?op (tensor.extract ?args ?i)...))";
        let instances = with_instances(rule, |all| all.provable());
        for &kind in OpKind::ALL.iter().filter(|&&kind| kind.is_elementwise() && kind != OpKind::Declared) {
            assert!(instances.iter().any(|instance| instance.function.op.any(&|op| op.kind == kind)), "{kind:?}");
        }
    }

    #[test]
    fn a_runnable_instance_satisfies_its_guards_by_the_facts() {
        let rule = "(rule r (arith.divsi ?x ?c) => (arith.shrui ?x (log2 (value ?c)))
                      :when (power-of-two ?c) (in-range ?x 0 1000))";
        assert!(with_instances(rule, |all| (0..10).all(|seed| all.runnable(seed).is_some())));
        let never = "(rule r (arith.addi ?x ?y) => ?x :when (in-range ?y 5 4))";
        assert!(with_instances(never, |all| all.runnable(0).is_none()));
    }

    #[test]
    fn every_built_in_rule_has_a_runnable_instance() {
        let rules = RuleSet::builtin();
        let stuck = rules.iter().filter(|(_, rule)| Instances::new(rule).runnable(0).is_none());
        assert_eq!(stuck.map(|(_, rule)| &rule.name[..]).collect::<Vec<_>>(), [""; 0]);
    }
}
