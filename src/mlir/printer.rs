//! Printing the structure of a file: aliases, ops, regions and blocks.

use std::fmt::{Display, Write};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::names::{Names, stem};
use super::release;
use crate::ir::{Block, Module, Op, OpKind, Region, Release, Shaped, Text, Type, Value, Values};

/// The text of a verified module.
pub fn print(module: &Module) -> String {
    let module = &*release::lowered(module);
    let (values, release) = (&module.values, module.release);
    let out = String::with_capacity(96 * values.len());
    let mut printer =
        Printer { out, values, release, names: Names::new(values), tensors: FxHashMap::default(), depth: 0 };
    module.banner.iter().for_each(|banner| printer.show(format_args!("{banner}\n")));
    printer.aliases(module, false);
    module.ops.iter().for_each(|op| printer.op(op));
    printer.aliases(module, true);
    module.resources.iter().for_each(|resources| printer.show(format_args!("{resources}\n")));
    printer.out
}

pub struct Printer<'a> {
    out: String,
    pub values: &'a Values,
    pub release: Release,
    names: Names<'a>,
    /// Where each tensor type of the module was first written, by its address.
    tensors: FxHashMap<*const Shaped, std::ops::Range<usize>>,
    depth: usize,
}

impl Printer<'_> {
    pub fn put(&mut self, text: &str) {
        self.out.push_str(text);
    }

    pub fn show(&mut self, item: impl Display) {
        write!(self.out, "{item}").expect("a string takes any text");
    }

    pub fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut print: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.put(", ");
            }
            print(self, item);
        }
    }

    pub fn ty(&mut self, ty: &Type) {
        self.show(ty);
    }

    pub fn type_of(&mut self, value: Value) {
        let ty = self.values.ty(value);
        let Type::Tensor(tensor) = ty else { return self.ty(ty) };
        if let Some(written) = self.tensors.get(&Arc::as_ptr(tensor)) {
            return self.out.extend_from_within(written.clone());
        }
        let start = self.out.len();
        self.ty(ty);
        self.tensors.insert(Arc::as_ptr(tensor), start..self.out.len());
    }

    pub fn types_of(&mut self, values: &[Value]) {
        self.list(values.iter().copied(), Self::type_of);
    }

    /// `(operand types) -> result types`.
    pub fn signature(&mut self, operands: &[Value], results: &[Value]) {
        self.put("(");
        self.types_of(operands);
        self.put(") -> ");
        if matches!(results, [only] if !is_function_type(self.values.ty(*only))) {
            return self.types_of(results);
        }
        self.put("(");
        self.types_of(results);
        self.put(")");
    }

    pub fn value(&mut self, value: Value) {
        self.out.push('%');
        self.out.push_str(self.names.of(value));
    }

    pub fn operands(&mut self, values: &[Value]) {
        self.list(values.iter().copied(), Self::value);
    }

    /// `%a, %b : i32, f32`.
    pub fn typed_operands(&mut self, values: &[Value]) {
        self.operands(values);
        self.put(" : ");
        self.types_of(values);
    }

    pub fn label(&mut self, block: usize) {
        self.show(format_args!("^bb{block}"));
    }

    pub fn location(&mut self, loc: Option<&Text>) {
        if let Some(loc) = loc {
            self.out.extend([" loc(", loc, ")"]);
        }
    }

    fn indent(&mut self, depth: usize) {
        self.out.extend(std::iter::repeat_n("  ", depth));
    }

    fn aliases(&mut self, module: &Module, trailing: bool) {
        for alias in module.aliases.iter().filter(|alias| alias.trailing == trailing) {
            self.out.extend([&*alias.name, " = ", &alias.text, "\n"]);
        }
    }

    fn op(&mut self, op: &Op) {
        self.indent(self.depth);
        self.results(&op.results);
        match op.foreign.as_ref().map(|foreign| &foreign.custom) {
            Some(Some(pieces)) => self.foreign_op(op, pieces),
            Some(None) => self.generic_op(op),
            None => self.known_op(op),
        }
        self.names.reserve(&op.results);
        self.location(op.loc.as_ref());
        self.put("\n");
    }

    fn results(&mut self, results: &[Value]) {
        let Some(&first) = results.first() else { return };
        self.names.choose_results(results);
        let name = self.names.of(first);
        if results.len() > 1 && name.contains('#') {
            let group = format!("%{}:{}", stem(name), results.len());
            self.put(&group);
        } else {
            self.operands(results);
        }
        self.put(" = ");
    }

    /// Begins the scope of a region, so that its op can print the entry block's arguments.
    pub fn open_region(&mut self, region: &Region) {
        self.names.open_scope();
        // A block may use a value of a later one, whose name no region in between may then take.
        let is_graph = region.blocks.len() > 1;
        for block in &region.blocks {
            block.args.iter().for_each(|&arg| _ = self.names.of(arg));
            for op in block.ops.iter().filter(|_| is_graph) {
                self.names.choose_results(&op.results);
                self.names.reserve(&op.results);
            }
        }
    }

    /// Prints a region that has been opened, without a label on its entry block.
    pub fn close_region(&mut self, region: &Region, omits_bare_yield: bool) {
        self.blocks(region, false, omits_bare_yield);
    }

    /// A region whose entry block lists its own arguments.
    pub fn labelled_region(&mut self, region: &Region) {
        self.open_region(region);
        let needs_label = region.blocks.first().is_some_and(|entry| !entry.args.is_empty() || entry.ops.is_empty());
        self.blocks(region, needs_label, false);
    }

    fn blocks(&mut self, region: &Region, labels_entry: bool, omits_bare_yield: bool) {
        let is_bare_yield =
            |op: &Op| op.kind == OpKind::Yield && op.operands.is_empty() && op.attrs.is_empty() && op.loc.is_none();
        self.put("{\n");
        for (index, block) in region.blocks.iter().enumerate() {
            if index > 0 || labels_entry {
                self.block_header(index, block);
            }
            self.depth += 1;
            block.ops.iter().filter(|op| !(omits_bare_yield && is_bare_yield(op))).for_each(|op| self.op(op));
            self.depth -= 1;
        }
        self.indent(self.depth);
        self.put("}");
        self.names.close_scope();
    }

    fn block_header(&mut self, index: usize, block: &Block) {
        self.indent(self.depth);
        self.label(index);
        if !block.args.is_empty() {
            self.put("(");
            self.list(&block.args, |printer, &arg| printer.argument(arg, |_| {}));
            self.put(")");
        }
        self.put(":\n");
    }

    /// `%name: type`, with what `attrs` prints and a location.
    pub fn argument(&mut self, arg: Value, attrs: impl FnOnce(&mut Self)) {
        self.value(arg);
        self.put(": ");
        self.type_of(arg);
        attrs(self);
        self.location(self.values[arg].loc.as_ref());
    }
}

/// Such a type needs parentheses as a result.
pub fn is_function_type(ty: &Type) -> bool {
    matches!(ty, Type::Opaque(text) if text.spelling.starts_with('('))
}
