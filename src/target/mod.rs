//! Targets: what a chip's compiler accepts, and what it makes of each op.

mod cost;
mod cover;
mod estimates;
mod expected;
mod file;
mod floor;
mod folding;
mod labels;
mod lanewise;
mod machine;
mod pricer;
mod quirk;
mod scratchpad;
mod simt;
mod total;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use toml::Spanned;

pub use cost::{Accesses, Cost, Finding, HazardPrice, Line};
pub use cover::{Access, Cover, Covers, Role};
pub use estimates::{Estimate, FITTED};
pub use file::{Command, Lacking, Number, Primitive, TIMING_NUMBERS};
pub use labels::Roles;
pub use pricer::Pricer;
pub use quirk::{Quirk, Quirks};

use crate::Error;
use crate::diagnostic::suggestion;
use crate::ir::declared::is_declarable;
use crate::ir::{Attr, Attrs, Function, Module, OpKind, Type, Value};
use file::{Mistake, Settings, TargetFile};
use machine::Machine;

const BUILTIN: &[(&str, &str)] = &[
    ("sunrise", include_str!("../../targets/sunrise.toml")),
    ("sm90", include_str!("../../targets/sm90.toml")),
    ("tx81", include_str!("../../targets/tx81.toml")),
    ("ascend", include_str!("../../targets/ascend.toml")),
];

/// Whether Triton's verifier takes a value of this type: a tensor must have a power of two of elements, up to 2^20.
pub(crate) fn is_triton_size(ty: &Type) -> bool {
    !ty.is_tensor() || ty.is_static() && ty.lanes().is_power_of_two() && ty.lanes() <= 1 << 20
}

/// A chip and its compiler, as a target file describes them.
#[derive(Clone, Debug)]
pub struct Target {
    file: Arc<TargetFile>,
    machine: Arc<dyn Machine>,
    options: BTreeMap<&'static str, u32>,
    quirks: Quirks,
    /// By `OpKind as usize`: whether it is lacking on scalars, and on tensors.
    lacks: Vec<[bool; 2]>,
    trip_count: f64,
}

impl Target {
    /// The names of the targets that are compiled in.
    pub fn builtin_names() -> impl Iterator<Item = &'static str> {
        BUILTIN.iter().map(|&(name, _)| name)
    }

    /// The target file of a built-in target.
    pub fn builtin_text(name: &str) -> Option<&'static str> {
        BUILTIN.iter().find(|&&(builtin, _)| builtin == name).map(|&(_, text)| text)
    }

    pub fn builtin(name: &str) -> Result<Self, Error> {
        Self::from_toml(name, Self::builtin_text(name).ok_or_else(|| Self::unknown(name))?)
    }

    pub(crate) fn unknown(name: &str) -> Error {
        let names = Self::builtin_names().collect::<Vec<_>>().join(", ");
        Error::new(format!("unknown target `{name}` (built in: {names}){}", suggestion(name, Self::builtin_names())))
    }

    /// Reads a target file. `path` only names it in errors.
    pub fn from_toml(path: &str, text: &str) -> Result<Self, Error> {
        let text = text.trim_start_matches('\u{feff}');
        let target = TargetFile::parse(text).and_then(Self::new);
        target.map_err(|mistake| Error::from_diagnostics(path, text, [mistake.in_text(text)]))
    }

    fn new(file: TargetFile) -> Result<Self, Mistake> {
        let kind = machine::KINDS.iter().find(|(kind, _)| kind == file.machine.get_ref());
        let (_, construct) = kind.ok_or_else(|| {
            let kinds = machine::KINDS.iter().map(|&(kind, _)| kind).collect::<Vec<_>>().join(", ");
            Mistake::at(&file.machine, format!("unknown machine kind `{}` (there are: {kinds})", file.machine))
        })?;
        let quirks = Quirks::read(file.quirks.as_deref(), file.machine.get_ref())?;
        let mut settings = Settings::new(&file, quirks);
        let machine = construct(&mut settings);
        let trip_count = settings.common_option("trip_count").into();
        let options = settings.finish()?;

        let known_ops = file.ops.keys().filter(|name| !is_declarable(name.get_ref()));
        for pattern in known_ops.chain(file.primitives.iter().flat_map(|primitive| &primitive.ops)) {
            file::ops_named(pattern)?;
        }
        let mut lacks = vec![[false; 2]; OpKind::ALL.len()];
        for lacking in file.lacking() {
            for kind in file::ops_named(lacking.ops)? {
                let [scalar, vector] = &mut lacks[kind as usize];
                (*scalar, *vector) = (*scalar || lacking.scalar.is_some(), *vector || lacking.vector.is_some());
            }
        }
        lacks[OpKind::StagedRead as usize] = [true; 2];
        Ok(Self { file: Arc::new(file), machine, options, quirks, lacks, trip_count })
    }

    /// Overrides an option, a number or an entry of `[ops]`, named with or without its table; or `features` or
    /// `quirks`, with a list separated by commas. `quirks=-a,+b` switches one off and one on, and keeps the others.
    /// `lacks` takes such changes to the entries of `[lacks]`.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), Error> {
        let error = |cause: String| Error::new(format!("cannot set `{key}` to `{value}`: {cause}"));
        let tables = ["options.", "numbers.", "ops."];
        let name = tables.iter().find_map(|table| key.strip_prefix(table)).unwrap_or(key);
        let entry = Spanned::new(0..0, name.to_owned());
        let number = || {
            let value = value.parse().map_err(|_| "expected a number".to_owned());
            value.and_then(|value| Number::new(value, "set", String::new())).map_err(error)
        };
        let mut file = TargetFile::clone(&self.file);
        if self.options.contains_key(name) {
            file.options.insert(entry, value.parse().map_err(|_| error("expected a whole number".into()))?);
        } else if file.numbers.contains_key(name) || TIMING_NUMBERS.iter().any(|it| it.0 == name) {
            file.numbers.insert(entry, number()?);
        } else if file.ops.contains_key(name) || OpKind::from_name(name).is_some() || key != name && is_declarable(name)
        {
            file.ops.insert(entry, number()?);
        } else if key == "features" {
            file.features = value.split(',').filter(|feature| !feature.is_empty()).map(str::to_owned).collect();
        } else if key == "quirks" {
            let quirks = self.quirks.changed(value, self.machine_kind()).map_err(error)?;
            file.quirks = Some(quirks.iter().map(|quirk| Spanned::new(0..0, quirk.name().to_owned())).collect());
        } else if key == "lacks" {
            for change in value.split(',').map(str::trim).filter(|change| !change.is_empty()) {
                let pattern = Spanned::new(0..0, change.trim_start_matches(['+', '-']).to_owned());
                file::ops_named(&pattern).map_err(|mistake| error(mistake.message))?;
                match change.as_bytes()[0] {
                    b'+' => _ = file.lacks.entry(pattern).or_insert_with(|| file::Lack::Always("it was set so".into())),
                    b'-' => _ = file.lacks.remove(&pattern),
                    _ => return Err(error("each name needs a `+` or a `-` before it".into())),
                }
            }
        } else {
            let keys = self.options().map(|(key, _)| key).chain(self.numbers().map(|(key, _)| key));
            let keys = keys.chain(["features", "quirks", "lacks"]);
            return Err(error(format!("target `{}` has no such key{}", self.name(), suggestion(name, keys))));
        }
        *self = Self::new(file).map_err(|mistake| error(mistake.message))?;
        Ok(())
    }

    pub fn name(&self) -> &str {
        &self.file.name
    }

    pub fn description(&self) -> &str {
        &self.file.description
    }

    /// Whether rules that say `:on feature` run for this target. Each of its quirks counts as a feature, and so does
    /// the option `remove_hazards`.
    pub fn has_feature(&self, feature: &str) -> bool {
        self.file.features.iter().any(|own| own == feature)
            || self.quirks.iter().any(|own| own.name() == feature)
            || feature == "remove-hazards" && self.machine.hazard_price() == HazardPrice::Any
    }

    pub(crate) fn quirks(&self) -> Quirks {
        self.quirks
    }

    /// Whether many threads share the work of one program.
    pub(crate) fn has_threads(&self) -> bool {
        self.machine_kind() == "simt"
    }

    pub(crate) fn machine_kind(&self) -> &str {
        self.file.machine.get_ref()
    }

    pub(crate) fn features(&self) -> &[String] {
        &self.file.features
    }

    pub(crate) fn options(&self) -> impl Iterator<Item = (&str, u32)> {
        self.options.iter().map(|(&key, &value)| (key, value))
    }

    /// The entries of `[numbers]`, then those of `[ops]`.
    pub(crate) fn numbers(&self) -> impl Iterator<Item = (&str, &Number)> {
        self.file.numbers.iter().chain(&self.file.ops).map(|(key, number)| (key.get_ref().as_str(), number))
    }

    pub(crate) fn primitives(&self) -> &[Primitive] {
        &self.file.primitives
    }

    pub(crate) fn lacking(&self) -> impl Iterator<Item = Lacking<'_>> {
        self.file.lacking()
    }

    /// Whether it lacks an op on scalars and on tensors alike.
    pub(crate) fn lacks(&self, kind: OpKind) -> bool {
        self.lacks[kind as usize] == [true; 2]
    }

    /// The target file's own words on an op that it lacks.
    pub(crate) fn why_lacking(&self, finding: &Finding) -> Option<&str> {
        let why = |is_vector| self.file.why_lacking(finding.kind, is_vector);
        match finding.reason {
            pricer::LACKED | pricer::LACKED_ON_TENSORS => why(true),
            pricer::LACKED_ON_SCALARS => why(false),
            _ => None,
        }
    }

    /// The entries of `[commands]`.
    pub(crate) fn commands(&self) -> impl Iterator<Item = (&str, &Command)> {
        self.file.commands.iter().map(|(ops, command)| (ops.get_ref().as_str(), command))
    }

    /// Each fused command with its pattern.
    pub(crate) fn fused(&self) -> impl Iterator<Item = (&str, &str)> {
        self.file.fused.iter().map(|fused| (fused.command.as_str(), fused.pattern.get_ref().as_str()))
    }

    /// Prices the ops of `function`, or of any function that is made from it.
    pub(crate) fn pricer(&self, function: &Function) -> Pricer<'_> {
        let has_negation = *function.triton_minors().start() >= 8 && self.has_feature("stock-triton");
        Pricer { target: self, lowering: self.machine.lowering(function), has_negation }
    }

    /// Whether the only merit of `cost` is a gain too small for the model to be sure of.
    pub(crate) fn is_negligible(&self, cost: &Cost, input: &Cost) -> bool {
        let is_as_sound = cost.legal == input.legal && cost.warnings.len() == input.warnings.len();
        is_as_sound && self.is_negligible_share(cost.cycles, input.cycles)
    }

    pub(crate) fn is_negligible_share(&self, new: u64, old: u64) -> bool {
        new as f64 > old as f64 * (1.0 - self.machine.least_gain())
    }

    /// Whether this op must not stand in both arms of a guard.
    ///
    /// Triton gives the buffers of each arm their own shared memory, and takes more registers for two pipelined loops
    /// than for one. An unknown op may be anything of the kind.
    pub(crate) fn forbids_a_copy(&self, op: &crate::ir::Op) -> bool {
        let is_pipelined = op.kind == OpKind::Dot || op.attrs.int("tt.num_stages").is_some_and(|stages| stages > 1);
        matches!(op.kind, OpKind::Unknown | OpKind::LocalAlloc | OpKind::DsaAlloc)
            || op.kind == OpKind::InlineAsm && op.effect() != crate::ir::Effect::Pure
            || is_pipelined && self.has_threads()
    }

    /// The operands that need a buffer of their own and lack it, each as its op's first result and its place.
    pub(crate) fn misplaced_operands(&self, function: &Function) -> Vec<(Value, usize)> {
        self.machine.lowering(function).misplaced_operands(function)
    }

    /// The commutative ops, by their results, whose operands can be swapped so that fewer operands are misplaced.
    pub(crate) fn aligning_swaps(&self, function: &Function) -> Vec<Value> {
        self.machine.lowering(function).aligning_swaps(function)
    }

    pub(crate) fn cost(&self, function: &Function) -> Cost {
        total::cost(&self.pricer(function), &self.with_own_ops(function), false)
    }

    /// `function`, in which the unknown ops that this target prices are declared ones. A price needs no meaning.
    fn with_own_ops<'f>(&self, function: &'f Function) -> Cow<'f, Function> {
        let is_own = |op: &crate::ir::Op, values: &crate::ir::Values| {
            op.kind == OpKind::Unknown && self.file.has_declared(op.name()) && op.may_be_declared(values)
        };
        if !function.op.any(&|op| is_own(op, &function.values)) {
            return Cow::Borrowed(function);
        }
        let mut function = function.clone();
        function.op.walk_mut(&mut |op| {
            if is_own(op, &function.values) {
                op.declare(Attrs::default().with("symbol", Attr::Str(op.name().into())));
            }
        });
        Cow::Owned(function)
    }

    pub(crate) fn itemize(&self, function: &Function) -> Cost {
        total::cost(&self.pricer(function), &self.with_own_ops(function), true)
    }

    pub(crate) fn registers(&self, function: &Function) -> machine::Registers {
        let registers = || self.machine.lowering(function).registers(function, &crate::facts::analyze(function));
        self.has_threads().then(registers).flatten().unwrap_or_default()
    }

    /// The cycles if each loop whose bounds are known only at run time makes a single trip.
    pub(crate) fn cycles_of_short_run(&self, function: &Function) -> u64 {
        Self { trip_count: 1.0, ..self.clone() }.cost(function).cycles
    }

    /// The modelled cost of one instance of each function of `module`.
    pub fn cost_module(&self, module: &Module) -> Cost {
        module.functions().iter().map(|function| self.cost(function)).sum()
    }

    /// [`Target::cost_module`], with [`Cost::instructions`] and [`Cost::listing`] filled in.
    ///
    /// ```
    /// use tilesat::{Module, Target};
    ///
    /// let kernel = "func.func @f(%x: tensor<8xf32>) -> tensor<8xf32> {
    ///     %y = math.tanh %x : tensor<8xf32>
    ///     return %y : tensor<8xf32>
    ///   }";
    /// let cost = Target::builtin("sm90")?.itemize_module(&Module::parse("f.mlir", kernel)?);
    /// assert_eq!((cost.problems[0].name.as_str(), cost.problems[0].position.line), ("math.tanh", 2));
    /// assert!(cost.listing.iter().any(|line| line.position.line == 2 && line.cycles > 0.0));
    /// # Ok::<(), tilesat::Error>(())
    /// ```
    pub fn itemize_module(&self, module: &Module) -> Cost {
        module.functions().iter().map(|function| self.itemize(function)).sum()
    }
}
