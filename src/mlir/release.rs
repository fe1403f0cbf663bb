//! The spellings that differ between releases of Triton. The reader turns each into the one form that the IR has and
//! notes in a [`Release`] which it saw. The printer turns it back, also for the ops that rules have made.

use std::borrow::Cow;

use super::cursor::{Cause, Cursor, Parsed, refuse};
use super::dialect::{self, CACHE, EVICTION};
use super::format::Keywords;
use super::location::Locations;
use super::parser::{Draft, Parser};
use super::printer::Printer;
use crate::ir::{Age, Attr, Attrs, Elem, Module, Op, OpKind, Release, Spelled, Type};

const OLD_DIALECT: &str = "triton_gpu.";
const TTG_BARRIER: &str = "ttg.barrier";
/// The `addrSpace` of a `ttg.barrier` that orders all memory.
const ALL_SPACES: i64 = 0b11111;
const POLICY_FIELDS: [(&str, &Keywords); 2] = [("cache_modifier", &CACHE), ("eviction_policy", &EVICTION)];

/// The known op that has this name in some release.
pub fn kind_named(name: &str) -> Option<OpKind> {
    match name.strip_prefix(OLD_DIALECT) {
        Some(rest) => OpKind::from_name(&format!("ttg.{rest}")),
        None if name == TTG_BARRIER => Some(OpKind::Barrier),
        None => OpKind::from_name(name),
    }
}

/// A token of a type or an attribute as the latest release spells it.
pub fn modern_token(token: &str) -> Cow<'_, str> {
    match token.strip_prefix('#').and_then(|name| name.strip_prefix(OLD_DIALECT)) {
        Some(rest) => format!("#ttg.{rest}").into(),
        None => token.into(),
    }
}

fn take(draft: &mut Draft, name: &str) -> Option<Attr> {
    let index = draft.attrs.iter().position(|(own, _)| &**own == name)?;
    Some(draft.attrs.remove(index).1)
}

/// The cache modifier and the eviction policy of a `#tt.cache_policy<...>`. A backend's own policy has more to it.
fn policy_fields(policy: &Attr) -> Option<[i64; 2]> {
    let Attr::Opaque(text) = policy else { return None };
    let fields = text.meaning.strip_prefix("#tt.cache_policy<")?.strip_suffix('>')?;
    let fields: Vec<_> = fields.split(',').map(|field| field.split_once('=')).collect::<Option<_>>()?;
    let [cache, evict] =
        POLICY_FIELDS.map(|(name, keywords)| keywords.value(fields.iter().find(|field| field.0 == name)?.1));
    Some([cache?, evict?]).filter(|_| fields.len() == POLICY_FIELDS.len())
}

impl Parser<'_> {
    /// What follows the name of a `ttg.barrier` in custom form.
    pub fn barrier_spaces(&mut self, name: &str, draft: &mut Draft) {
        if name == TTG_BARRIER && self.cursor.eat("all") {
            self.set(draft, "addrSpace", Attr::int(ALL_SPACES, Elem::I32));
        }
    }

    /// Gives a known op that was read under `name` the attributes that it has in the IR. `text` is at its name.
    pub fn modernize(&mut self, name: &str, draft: &mut Draft, text: Cursor) -> Parsed<()> {
        let is_generic = text.peek() == b'"';
        let has = |draft: &Draft, name: &str| draft.attrs.iter().any(|(own, _)| &**own == name);
        let mut is_triton_31 = None;
        self.release.has_triton_gpu |= name.starts_with(OLD_DIALECT);
        match draft.kind {
            OpKind::Barrier if name == TTG_BARRIER => {
                // A barrier for only some address spaces cannot stand in for another, so it stays an unknown op.
                if take(draft, "addrSpace").and_then(|spaces| spaces.as_int()) != Some(ALL_SPACES) {
                    return refuse(Cause::Unfamiliar, self.cursor.at, "expected `all`");
                }
                self.release.has_ttg_barrier = true;
            }
            OpKind::Load | OpKind::Store => {
                let policy = draft.attrs.iter().find(|(name, _)| &**name == "cachePolicy");
                if let Some(values) = policy.and_then(|(_, policy)| policy_fields(policy)) {
                    take(draft, "cachePolicy");
                    for ((_, keywords), value) in POLICY_FIELDS.into_iter().zip(values) {
                        self.set(draft, keywords.attr, Attr::int(value, keywords.elem));
                    }
                    self.release.has_cache_policy = true;
                }
            }
            OpKind::Reshape => {
                let stated = draft.attrs.iter().find(|(name, _)| &**name == "allow_reorder");
                let stated = stated.and_then(|(_, flag)| flag.as_int());
                let is_for_every_release = is_generic && text.text[text.at..self.cursor.at].contains("<{}>");
                is_triton_31 = (!is_for_every_release).then_some(stated.is_some());
                if stated.is_some() && take(draft, "allow_reorder").is_some() && stated != Some(0) {
                    self.set(draft, "allow_reorder", Attr::Unit);
                }
            }
            OpKind::Assert => is_triton_31 = Some(has(draft, "file")),
            OpKind::Assume if is_generic => is_triton_31 = (!has(draft, "op_bundle_sizes")).then_some(true),
            OpKind::Assume => is_triton_31 = Some(false),
            _ => {}
        }
        match is_triton_31 {
            Some(true) => self.release.age = Age::Triton31,
            Some(false) if self.release.age == Age::Unknown => self.release.age = Age::Later,
            _ => {}
        }
        Ok(())
    }
}

/// Adds to the marks that single ops have left those that only the whole module shows.
pub fn complete(mut release: Release, module: &Module) -> Release {
    let mut first = None;
    let top = module.ops.iter().flat_map(|op| [op].into_iter().chain(op.blocks().flat_map(|block| &block.ops)));
    for op in top {
        release.has_triton_gpu |= op.attrs.iter().any(|(name, _)| name.starts_with(OLD_DIALECT));
        first = first.or(Some(op).filter(|op| op.kind == OpKind::Func));
    }
    let place = first.and_then(|function| Locations::of(module).frames(function.loc.as_ref()?).into_iter().next());
    let column = place.filter(|place| place.file.ends_with(".py")).map(|place| place.column);
    let parameter = first.and_then(|function| module.values[*function.body(0)?.args.first()?].name.as_deref());
    release.counts_columns_from_one = column == Some(1);
    release.drops_python_names = column == Some(0) && parameter == Some("arg0");
    if release.age == Age::Unknown && (parameter != Some("arg0") || !release.minors().contains(&1)) {
        release.age = Age::Later;
    }
    release
}

/// `module`, with what its release cannot say put another way: Triton 3.1 asserts only on tensors.
pub fn lowered(module: &Module) -> Cow<'_, Module> {
    if module.release.age != Age::Triton31 {
        return Cow::Borrowed(module);
    }
    let mut lowered = module.clone();
    let Module { ops, values, .. } = &mut lowered;
    let mut splat_conditions = |owner: &mut Op| {
        for block in owner.blocks_mut() {
            for mut op in std::mem::take(&mut block.ops) {
                if op.kind == OpKind::Assert && values.ty(op.operands[0]).is_scalar() {
                    let conditions = values.add(Type::tensor(&[1], Elem::I1));
                    block.ops.push(Op::new(OpKind::Splat, &op.operands, &[conditions], Attrs::default()));
                    op.operands[0] = conditions;
                }
                block.ops.push(op);
            }
        }
    };
    ops.iter_mut().for_each(|op| op.walk_mut(&mut splat_conditions));
    Cow::Owned(lowered)
}

impl Printer<'_> {
    pub fn op_name(&mut self, op: &Op) {
        match op.name().strip_prefix("ttg.").filter(|_| self.release.has_triton_gpu) {
            Some(rest) => self.show(format_args!("{OLD_DIALECT}{rest}")),
            None if op.kind == OpKind::Barrier && self.release.has_ttg_barrier | self.release.has_cache_policy => {
                self.show(format_args!("{TTG_BARRIER} all"));
            }
            None => self.put(if op.kind == OpKind::Module { "module" } else { op.name() }),
        }
    }

    /// An op of the op table, from its name on.
    pub fn known_op(&mut self, op: &Op) {
        let (age, may_reorder) = (self.release.age, || op.attrs.flag("allow_reorder"));
        let attrs = match op.kind {
            OpKind::Reshape if age == Age::Triton31 => {
                let op = Op { attrs: op.attrs.with("allow_reorder", Attr::bool(may_reorder())), ..op.clone() };
                return self.formatted_op(dialect::CONVERSION, &op);
            }
            // Triton 3.1 needs the flag, and later releases refuse it. But beside a list of properties, even an empty
            // one, they drop it, so every release reads this form.
            OpKind::Reshape if age == Age::Unknown && !may_reorder() => {
                self.put("\"tt.reshape\"(");
                self.operands(&op.operands);
                self.put(") <{}> ");
                self.dict(op.attrs.with("allow_reorder", Attr::bool(false)).iter());
                self.put(" : ");
                return self.signature(&op.operands, &op.results);
            }
            OpKind::Declared => return self.generic_op(&op.undeclared()),
            OpKind::Assume if age == Age::Triton31 => return self.generic_op(op),
            // Triton 3.1 has only the generic form, and ignores the attribute that later releases need in it.
            OpKind::Assume if age == Age::Unknown => {
                let attrs = op.attrs.with("op_bundle_sizes", Attr::ints(&[], Elem::I32));
                return self.generic_op(&Op { attrs, ..op.clone() });
            }
            OpKind::Assert if age == Age::Triton31 && !op.attrs.has("file") => {
                let unknown = Attr::Str("unknown".into());
                op.attrs.with("file", unknown.clone()).with("func", unknown).with("line", Attr::int(0, Elem::I32))
            }
            OpKind::Load | OpKind::Store
                if self.release.has_cache_policy && (op.attrs.has("cache") || op.attrs.has("evict")) =>
            {
                let fields = POLICY_FIELDS
                    .map(|(name, keywords)| format!("{name} = {}", keywords.word(op).unwrap_or(keywords.words[0].0)));
                let policy = Attr::Opaque(Spelled::plain(&format!("#tt.cache_policy<{}>", fields.join(", "))));
                op.attrs.filter(|name| !matches!(name, "cache" | "evict")).with("cachePolicy", policy)
            }
            _ => return self.op_as_it_is(op),
        };
        self.op_as_it_is(&Op { attrs, ..op.clone() });
    }

    fn op_as_it_is(&mut self, op: &Op) {
        match dialect::format(op.kind) {
            Some(format) => self.formatted_op(format, op),
            None => self.generic_op(op),
        }
    }
}
