//! The `[commands]` of a target file: the ops that the vector engine does at once, by element type.

use std::collections::BTreeMap;

use crate::diagnostic::suggestion;
use crate::facts::OpView;
use crate::ir::declared::is_declarable;
use crate::ir::{Class, Elem, OpKind, Signature};
use crate::target::file::{Command, Mistake, Settings, ops_named};

/// A command with no element type serves every type of up to 32 bits, but 8-bit floats.
type ByType = Vec<(Option<Elem>, String)>;

#[derive(Debug)]
pub struct Commands {
    /// By `OpKind as usize`.
    table: Vec<ByType>,
    declared: BTreeMap<String, ByType>,
}

impl Commands {
    pub fn new(settings: &mut Settings) -> Self {
        let file = settings.file_with_commands();
        let (mut table, mut declared) = (vec![Vec::new(); OpKind::ALL.len()], BTreeMap::new());
        // `*` sorts before every letter, so an op's own entry comes after its dialect's, and overrides it.
        for (pattern, command) in &file.commands {
            let is_declared = is_declarable(pattern.get_ref());
            let kinds = if is_declared { Ok(vec![OpKind::Declared]) } else { ops_named(pattern) };
            let read = kinds.and_then(|mut kinds| {
                kinds.retain(|&kind| file.why_lacking(kind, true).is_none());
                entries(&kinds, command).map_err(|why| {
                    Mistake::at(pattern, format!("the command for `{pattern}` would have no effect: {why}"))
                })
            });
            match read {
                Ok(entries) if is_declared => {
                    declared.insert(pattern.get_ref().clone(), entries.into_iter().map(|(_, entry)| entry).collect());
                }
                Ok(entries) => entries.into_iter().for_each(|(kind, entry)| table[kind as usize].push(entry)),
                Err(mistake) => settings.complain(mistake),
            }
        }
        Self { table, declared }
    }

    /// The command that does `kind` on the types of `view`.
    pub fn of(&self, kind: OpKind, view: &OpView) -> Option<&str> {
        let entries = match kind {
            OpKind::Declared => self.declared.get(view.attrs.str("symbol")?)?,
            _ => Some(&self.table[kind as usize]).filter(|entries| !entries.is_empty())?,
        };
        // Pointers are computed as their offsets.
        let elems = || view.operands.iter().map(|it| it.ty).chain([view.ty]).filter_map(|ty| ty.elem());
        let numbers = || elems().filter(|elem| !elem.is_ptr());
        let subject = if kind == OpKind::Select { view.ty.elem() } else { numbers().next() }?;
        let is_ordinary = || numbers().all(|elem| elem.bits() <= 32 && !(elem.is_float() && elem.bits() == 8));
        let found = entries.iter().rfind(|(elem, _)| elem.map_or_else(is_ordinary, |elem| elem == subject));
        found.map(|(_, name)| name.as_str())
    }
}

/// What an op that can have a command works on: the operand of a compare or a cast, and otherwise the result.
fn subject_class(kind: OpKind) -> Option<Class> {
    match (kind, kind.signature()) {
        (OpKind::MakeRange, _) => Some(Class::Int),
        (OpKind::Reduce | OpKind::Declared, _) | (_, Some(Signature::Select)) => Some(Class::Any),
        (OpKind::IntToPtr | OpKind::PtrToInt | OpKind::IndexCast | OpKind::IndexCastui, _) => None,
        (_, Some(Signature::Same(_, class) | Signature::Compare(class) | Signature::Cast(class, ..))) => Some(class),
        _ => None,
    }
}

type Entry = (OpKind, (Option<Elem>, String));

/// `kinds` are those of the entry's ops that the target does not lack.
fn entries(kinds: &[OpKind], command: &Command) -> Result<Vec<Entry>, String> {
    if kinds.is_empty() {
        return Err("the target lacks that op".into());
    }
    if kinds.iter().all(|&kind| subject_class(kind).is_none()) {
        return Err("only an elementwise op on numbers, `tt.make_range` or `tt.reduce` can have one".into());
    }
    let named: Vec<(Option<&str>, &String)> = match command {
        Command::ForAll(name) => vec![(None, name)],
        Command::ByType(names) if names.is_empty() => return Err("it names no element type".into()),
        Command::ByType(names) => names.iter().map(|(elem, name)| (Some(elem.as_str()), name)).collect(),
    };
    let mut entries = Vec::new();
    for (word, name) in named {
        let unknown = |word| format!("`{word}` is no element type{}", suggestion(word, ["i8", "i32", "f32", "bf16"]));
        let elem = word.map(|word| Elem::from_name(word).ok_or_else(|| unknown(word))).transpose()?;
        let takes = |&&kind: &&OpKind| {
            let fits = |class: Class, elem| class.admits(elem) && (kind != OpKind::MakeRange || elem == Elem::I32);
            subject_class(kind).is_some_and(|class| elem.is_none_or(|elem| fits(class, elem)))
        };
        let before = entries.len();
        entries.extend(kinds.iter().filter(takes).map(|&kind| (kind, (elem, name.clone()))));
        if entries.len() == before {
            return Err(format!("it does not work on `{}`", word.unwrap_or_default()));
        }
    }
    Ok(entries)
}
