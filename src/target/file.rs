//! Target files: their keys, and how a machine kind reads its numbers from them.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use super::Quirks;
use crate::diagnostic::{Diagnostic, suggestion};
use crate::facts::OpView;
use crate::ir::OpKind;
use crate::ir::declared::is_declarable;

pub const FORMAT: i64 = 1;

/// The options that every target has, with their defaults.
pub const COMMON_OPTIONS: [(&str, u32); 3] = [("trip_count", 16), ("num_warps", 4), ("num_stages", 3)];

/// The numbers that every target may have, with their defaults. They turn cycles into time, which only a fit needs.
pub const TIMING_NUMBERS: [(&str, f64); 3] =
    [("cycles_per_microsecond", 1000.0), ("parallel_programs", 1.0), ("launch_microseconds", 0.0)];

/// Keeps products of numbers, sizes and trip counts finite.
pub const LARGEST_NUMBER: f64 = 1e15;

pub type Table<T> = BTreeMap<Spanned<String>, T>;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TargetFile {
    pub format: Spanned<i64>,
    pub name: String,
    #[serde(default)]
    pub description: String,
    pub machine: Spanned<String>,
    #[serde(default)]
    pub features: Vec<String>,
    /// See [`Quirks::read`] for a file that leaves it out.
    pub quirks: Option<Vec<Spanned<String>>>,
    #[serde(default)]
    pub options: Table<u32>,
    #[serde(default)]
    pub numbers: Table<Number>,
    /// Numbers by op name.
    #[serde(default)]
    pub ops: Table<Number>,
    /// Why, by op name or `dialect.*`.
    #[serde(default)]
    pub lacks: Table<Lack>,
    #[serde(default)]
    pub primitives: Vec<Primitive>,
    /// What the names of commands start with in a listing.
    #[serde(default)]
    pub command_prefix: String,
    /// The command that an op becomes, by the op's name.
    #[serde(default)]
    pub commands: Table<Command>,
    /// The op that a library call becomes, by the function's name.
    #[serde(default)]
    pub calls: Table<Spanned<String>>,
    #[serde(default)]
    pub fused: Vec<Fused>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "expected a command's name, or names by element type, such as `{ i32 = \"vadd\" }`")]
pub enum Command {
    ForAll(String),
    ByType(BTreeMap<String, String>),
}

/// Why the compiler refuses an op.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "expected a reason, or `{ vector = \"why\" }`, or `{ scalar = \"why\" }`")]
pub enum Lack {
    Always(String),
    Vector { vector: String, scalar: Option<String> },
    Scalar { scalar: String },
}

/// The forms of some ops that a target lacks.
pub struct Lacking<'a> {
    /// An op's name, or `dialect.*`.
    pub ops: &'a Spanned<String>,
    /// Why they are refused where they take or give a tensor.
    pub vector: Option<&'a str>,
    pub scalar: Option<&'a str>,
}

/// A tree of ops that becomes one command.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fused {
    pub command: String,
    pub pattern: Spanned<String>,
    /// If the run-time library makes it of several full-rate commands, how many.
    pub commands: Option<u32>,
    /// If the run-time library makes it a loop on the scalar core, the ops for each element.
    pub scalar_ops: Option<u32>,
}

/// A row of the whitelist of language primitives.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Primitive {
    pub name: String,
    pub status: Support,
    /// The ops that only this primitive makes. The target lacks them if it is unsupported.
    #[serde(default)]
    pub ops: Vec<Spanned<String>>,
    #[serde(default)]
    pub limits: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Support {
    Supported,
    Partial,
    Unsupported,
}

impl Support {
    pub fn word(self) -> &'static str {
        match self {
            Self::Supported => "supported",
            Self::Partial => "partial",
            Self::Unsupported => "unsupported",
        }
    }
}

/// A number that says where it comes from.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "WrittenNumber")]
pub struct Number {
    pub value: f64,
    /// `sourced`, `measured` or `estimated`; `set` once it is overridden.
    pub basis: String,
    pub note: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a number with its basis, such as `{ estimated = 200 }`")]
struct WrittenNumber {
    sourced: Option<f64>,
    measured: Option<f64>,
    estimated: Option<f64>,
    #[serde(default)]
    note: String,
}

impl TryFrom<WrittenNumber> for Number {
    type Error = String;

    fn try_from(written: WrittenNumber) -> Result<Self, String> {
        let bases = [("sourced", written.sourced), ("measured", written.measured), ("estimated", written.estimated)];
        let mut given = bases.into_iter().filter_map(|(basis, value)| Some((basis, value?)));
        match (given.next(), given.next()) {
            (Some((basis, value)), None) => Number::new(value, basis, written.note),
            _ => Err("a number needs exactly one of `sourced`, `measured` and `estimated`".into()),
        }
    }
}

impl Number {
    pub fn new(value: f64, basis: &str, note: String) -> Result<Self, String> {
        if !(0.0..=LARGEST_NUMBER).contains(&value) {
            return Err(format!("a number must lie between 0 and {LARGEST_NUMBER:e}"));
        }
        Ok(Self { value, basis: basis.into(), note })
    }
}

/// What is wrong with a target file, and at which byte.
#[derive(Debug)]
pub struct Mistake {
    pub offset: usize,
    pub message: String,
}

impl Mistake {
    pub fn at<T>(place: &Spanned<T>, message: String) -> Self {
        Self { offset: place.span().start, message }
    }

    /// Whatever went wrong on a line of `text` that names an op without quotes, that is the cause.
    pub fn in_text(self, text: &str) -> Diagnostic {
        let unquoted = unquoted_op(text, self.offset).map(|op| format!("an op's name needs quotes: `\"{op}\"`"));
        Diagnostic::at_offset(text, self.offset, unquoted.unwrap_or(self.message))
    }
}

impl TargetFile {
    pub fn parse(text: &str) -> Result<Self, Mistake> {
        #[derive(Deserialize)]
        struct Header {
            format: Spanned<i64>,
        }
        let mistake = |error: toml::de::Error| {
            let offset = error.span().map_or(0, |span| span.start);
            let message = error.message().replace(" field `", " key `").replace("u32", "a whole number, from 0 on");
            Mistake { offset, message }
        };
        // A file of another format may have other keys, so its version is the better complaint.
        let check = |format: &Spanned<i64>| match *format.get_ref() {
            FORMAT => Ok(()),
            other => Err(Mistake::at(format, format!("this tilesat reads target format {FORMAT}, not {other}"))),
        };
        match toml::from_str::<Self>(text) {
            Ok(file) => check(&file.format).map(|()| file),
            Err(error) => {
                toml::from_str::<Header>(text).map_or(Ok(()), |header| check(&header.format))?;
                Err(mistake(error))
            }
        }
    }

    /// The entries of `[lacks]`, and the ops of unsupported primitives.
    pub fn lacking(&self) -> impl Iterator<Item = Lacking<'_>> {
        let listed = self.lacks.iter().map(|(ops, lack)| match lack {
            Lack::Always(why) => Lacking { ops, vector: Some(why), scalar: Some(why) },
            Lack::Vector { vector, scalar } => Lacking { ops, vector: Some(vector), scalar: scalar.as_deref() },
            Lack::Scalar { scalar } => Lacking { ops, vector: None, scalar: Some(scalar) },
        });
        let unsupported = self.primitives.iter().filter(|primitive| primitive.status == Support::Unsupported);
        listed.chain(unsupported.flat_map(|Primitive { ops, limits, .. }| {
            ops.iter().map(|ops| Lacking { ops, vector: Some(limits), scalar: Some(limits) })
        }))
    }

    /// Whether it gives a price or a command to the declared op of this name.
    pub fn has_declared(&self, name: &str) -> bool {
        (self.ops.contains_key(name) || self.commands.contains_key(name)) && is_declarable(name)
    }

    pub fn why_lacking(&self, kind: OpKind, is_vector: bool) -> Option<&str> {
        let mut entries = self.lacking().filter(|lacking| names_op(lacking.ops.get_ref(), kind.name()));
        entries.find_map(|lacking| if is_vector { lacking.vector } else { lacking.scalar })
    }
}

/// The key of the line around `offset`, if it names ops. Without quotes, TOML reads the dot as the start of a table.
fn unquoted_op(text: &str, offset: usize) -> Option<&str> {
    let line = &text[text.get(..offset)?.rfind('\n').map_or(0, |newline| newline + 1)..];
    let key = line.split(['=', '\n']).next()?.trim();
    let is_key = |table: &str| text[..offset].rfind("\n[").is_some_and(|at| text[at + 1..].starts_with(table));
    let is_declared = is_declarable(key) && (is_key("[ops]") || is_key("[commands]"));
    (is_declared || OpKind::ALL.iter().any(|kind| names_op(key, kind.name()))).then_some(key)
}

/// Whether `pattern`, an op's name or `dialect.*`, names the op `name`.
pub fn names_op(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |dialect| dialect.ends_with('.') && name.starts_with(dialect))
}

/// The ops that an op's name or `dialect.*` stands for; at least one.
pub fn ops_named(pattern: &Spanned<String>) -> Result<Vec<OpKind>, Mistake> {
    let kinds: Vec<_> = OpKind::ALL.iter().copied().filter(|kind| names_op(pattern.get_ref(), kind.name())).collect();
    if kinds.is_empty() {
        let nearest = suggestion(pattern.get_ref(), OpKind::ALL.iter().map(|kind| kind.name()));
        return Err(Mistake::at(pattern, format!("unknown op `{pattern}`{nearest}")));
    }
    Ok(kinds)
}

#[derive(Debug)]
pub struct DeclaredPrices(BTreeMap<String, f64>);

impl DeclaredPrices {
    /// `None` for an op of the op table too.
    pub fn of(&self, view: &OpView) -> Option<f64> {
        (view.kind == OpKind::Declared).then_some(())?;
        self.0.get(view.attrs.str("symbol")?).copied()
    }
}

/// A machine kind's view of a target file. The keys that it asks for are the keys that the file may have.
///
/// Reading never fails: the first mistake is kept for [`Settings::finish`].
pub struct Settings<'a> {
    pub file: &'a TargetFile,
    pub quirks: Quirks,
    numbers: Vec<&'static str>,
    /// Each with the value in force.
    options: BTreeMap<&'static str, u32>,
    has_commands: bool,
    mistake: Option<Mistake>,
}

impl<'a> Settings<'a> {
    pub fn new(file: &'a TargetFile, quirks: Quirks) -> Self {
        let mut settings =
            Self { file, quirks, numbers: Vec::new(), options: BTreeMap::new(), has_commands: false, mistake: None };
        for (key, default) in COMMON_OPTIONS {
            settings.option(key, default, 1..=u32::MAX);
        }
        for (key, default) in TIMING_NUMBERS {
            let is_divided_by = default > 0.0 && file.numbers.contains_key(key);
            _ = if is_divided_by { settings.rate(key) } else { settings.number_or(key, default) };
        }
        settings
    }

    pub fn complain(&mut self, mistake: Mistake) {
        self.mistake.get_or_insert(mistake);
    }

    /// The file, for a kind that reads `command_prefix`, `[commands]`, `[calls]` and `[[fused]]` from it.
    pub fn file_with_commands(&mut self) -> &'a TargetFile {
        self.has_commands = true;
        self.file
    }

    /// An entry of `[numbers]`, which must be there.
    pub fn number(&mut self, key: &'static str) -> f64 {
        self.numbers.push(key);
        self.file.numbers.get(key).map(|number| number.value).unwrap_or_else(|| {
            let machine = &self.file.machine;
            self.complain(Mistake::at(machine, format!("a `{machine}` machine needs `{key}` in `[numbers]`")));
            1.0
        })
    }

    /// An entry of `[numbers]` that the first target files did not have, and that may therefore be left out.
    pub fn number_or(&mut self, key: &'static str, default: f64) -> f64 {
        self.numbers.push(key);
        self.file.numbers.get(key).map_or(default, |number| number.value)
    }

    /// An entry of `[numbers]` that is zero if it is left out.
    pub fn optional(&mut self, key: &'static str) -> f64 {
        self.number_or(key, 0.0)
    }

    /// An entry of `[numbers]` that is divided by.
    pub fn rate(&mut self, key: &'static str) -> f64 {
        if let Some((place, _)) = self.file.numbers.get_key_value(key).filter(|(_, number)| number.value == 0.0) {
            self.complain(Mistake::at(place, format!("`{key}` must be above 0")));
        }
        self.number(key)
    }

    /// An entry of `[options]`, which may be left out.
    pub fn option(&mut self, key: &'static str, default: u32, allowed: std::ops::RangeInclusive<u32>) -> u32 {
        let given = self.file.options.get_key_value(key);
        if let Some((place, _)) = given.filter(|(_, value)| !allowed.contains(value)) {
            let message = format!("`{key}` must lie between {} and {}", allowed.start(), allowed.end());
            self.complain(Mistake::at(place, message));
        }
        let value = given.map_or(default, |(_, &value)| value);
        self.options.insert(key, value);
        value
    }

    /// The value of one of [`COMMON_OPTIONS`].
    pub fn common_option(&self, key: &str) -> u32 {
        self.options[key]
    }

    /// The table `[ops]`, by `OpKind as usize`. An op's own entry overrides its dialect's.
    pub fn per_op(&mut self) -> Vec<Option<f64>> {
        let mut table = vec![None; OpKind::ALL.len()];
        // `*` sorts before every letter.
        for (pattern, number) in self.file.ops.iter().filter(|(pattern, _)| !is_declarable(pattern.get_ref())) {
            match ops_named(pattern) {
                Ok(kinds) => kinds.into_iter().for_each(|kind| table[kind as usize] = Some(number.value)),
                Err(mistake) => self.complain(mistake),
            }
        }
        table
    }

    /// The entries of `[ops]` that are for declared ops.
    pub fn per_declared_op(&self) -> DeclaredPrices {
        let entries = self.file.ops.iter().filter(|(name, _)| is_declarable(name.get_ref()));
        DeclaredPrices(entries.map(|(name, number)| (name.get_ref().clone(), number.value)).collect())
    }

    /// The options in force. A key that nobody asked for is reported first, since it explains a missing one.
    pub fn finish(self) -> Result<BTreeMap<&'static str, u32>, Mistake> {
        reject_others(&self.file.numbers, "numbers", &self.numbers)?;
        reject_others(&self.file.options, "options", &self.options.keys().copied().collect::<Vec<_>>())?;
        let TargetFile { machine, command_prefix, commands, calls, fused, .. } = self.file;
        let lengths = [command_prefix.len(), commands.len(), calls.len(), fused.len()];
        let mut keys = ["command_prefix", "[commands]", "[calls]", "[[fused]]"].into_iter().zip(lengths);
        if let Some((key, _)) = keys.find(|&(_, length)| length > 0 && !self.has_commands) {
            return Err(Mistake::at(machine, format!("a `{machine}` machine has no `{key}`")));
        }
        self.mistake.map_or(Ok(self.options), Err)
    }
}

fn reject_others<T>(table: &Table<T>, title: &str, known: &[&str]) -> Result<(), Mistake> {
    table.keys().find(|key| !known.contains(&key.get_ref().as_str())).map_or(Ok(()), |key| {
        let nearest = suggestion(key.get_ref(), known.iter().copied());
        Err(Mistake::at(key, format!("unknown key `{key}` in `[{title}]`{nearest}")))
    })
}
