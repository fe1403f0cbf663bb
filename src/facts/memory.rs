//! Which memory a pointer or buffer refers to, and which memory an op touches.

use smallvec::SmallVec;

use crate::ir::{Effect, Elem, Function, Op, OpKind, Type, Value};

/// The memory that a pointer, a tensor of pointers or a view leads into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    /// What this argument of the function points to.
    Argument(Value),
    /// The buffer that this result of an allocation names.
    Buffer(Value),
    /// Any of them.
    Unknown,
}

/// One op's use of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// The pointer or buffer used. `None` stands for all memory.
    pub through: Option<Value>,
    pub writes: bool,
}

/// What `op` itself reads and writes, leaving aside the ops in its regions.
pub fn accesses(op: &Op) -> SmallVec<[Access; 2]> {
    let access = |value: &Value, writes| Access { through: Some(*value), writes };
    let only = |value: Option<&Value>, writes| value.iter().map(|value| access(value, writes)).collect();
    match op.kind {
        OpKind::Load | OpKind::LocalLoad | OpKind::DsaToTensor => only(op.operands.first(), false),
        OpKind::Store | OpKind::AtomicRmw | OpKind::AtomicCas | OpKind::LocalDealloc => only(op.operands.first(), true),
        OpKind::LocalStore | OpKind::DsaToBuffer => only(op.operands.get(1), true),
        OpKind::LocalAlloc if !op.operands.is_empty() => only(op.results.first(), true),
        OpKind::Barrier | OpKind::Assert | OpKind::Assume | OpKind::Print => SmallVec::new(),
        _ => match op.effect() {
            // The `dsa` buffer ops write their last operand.
            Effect::Write => (1..).zip(&op.operands).map(|(n, value)| access(value, n == op.operands.len())).collect(),
            Effect::Any => [Access { through: None, writes: true }].into_iter().collect(),
            _ => SmallVec::new(),
        },
    }
}

fn refers_to_memory(ty: &Type) -> bool {
    matches!(ty, Type::MemDesc(_) | Type::MemRef(_)) || ty.elem().is_some_and(Elem::is_ptr)
}

/// The base of every value of a function.
pub struct Bases(Vec<Option<Base>>);

impl Bases {
    pub fn of(function: &Function) -> Self {
        let mut flows = Flows { function, sources: Vec::new(), edges: Vec::new() };
        flows.sources.extend(function.params().iter().map(|&param| (param, Base::Argument(param))));
        function.op.walk(&mut |op| flows.visit(op));
        let Flows { sources: mut pending, mut edges, .. } = flows;
        edges.sort_unstable();

        // A value changes at most twice: to one base, then to unknown.
        let mut bases = vec![None; function.values.len()];
        while let Some((value, base)) = pending.pop() {
            let known = &mut bases[value.index()];
            let joined = if known.is_none_or(|known| known == base) { base } else { Base::Unknown };
            if known.replace(joined) != Some(joined) {
                let from_here = &edges[edges.partition_point(|&(from, _)| from < value)..];
                pending.extend(from_here.iter().take_while(|&&(from, _)| from == value).map(|&(_, to)| (to, joined)));
            }
        }
        Self(bases)
    }

    pub fn get(&self, value: Value) -> Base {
        self.0[value.index()].unwrap_or(Base::Unknown)
    }
}

/// Where references to memory start, and which values they are passed on to.
struct Flows<'a> {
    function: &'a Function,
    sources: Vec<(Value, Base)>,
    edges: Vec<(Value, Value)>,
}

impl Flows<'_> {
    fn pass(&mut self, from: &[Value], to: &[Value]) {
        let pairs = from.iter().copied().zip(to.iter().copied());
        self.edges.extend(pairs.filter(|&(from, _)| refers_to_memory(self.function.values.ty(from))));
    }

    fn lose_track(&mut self, values: &[Value]) {
        let references = values.iter().filter(|&&value| refers_to_memory(self.function.values.ty(value)));
        self.sources.extend(references.map(|&value| (value, Base::Unknown)));
    }

    fn visit(&mut self, op: &Op) {
        for region in &op.regions {
            let terminators = region.blocks.iter().filter_map(|block| block.ops.last());
            for successor in terminators.flat_map(|terminator| &terminator.successors) {
                self.pass(&successor.args, &region.blocks[successor.block].args);
            }
        }
        let args = |region| op.body(region).map_or(&[][..], |block| &block.args);
        let yielded = |region| op.body(region).and_then(|block| block.ops.last()).map_or(&[][..], |end| &end.operands);
        match op.kind {
            OpKind::Func | OpKind::FuncFunc => {}
            OpKind::For => {
                for from in [&op.operands[3..], yielded(0)] {
                    self.pass(from, &args(0)[1..]);
                    self.pass(from, &op.results);
                }
            }
            OpKind::If => (0..2).for_each(|arm| self.pass(yielded(arm), &op.results)),
            OpKind::While => {
                let forwarded = yielded(0).get(1..).unwrap_or_default();
                self.pass(&op.operands, args(0));
                self.pass(yielded(1), args(0));
                self.pass(forwarded, args(1));
                self.pass(forwarded, &op.results);
            }
            _ if op.effect() == Effect::Allocate => {
                self.sources.extend(op.results.iter().map(|&buffer| (buffer, Base::Buffer(buffer))));
            }
            _ if self.passes_references_on(op) => {
                for (&from, &to) in op.operands.iter().flat_map(|from| op.results.iter().map(move |to| (from, to))) {
                    self.pass(&[from], &[to]);
                }
            }
            _ => {
                self.lose_track(&op.results);
                op.blocks().for_each(|block| self.lose_track(&block.args));
            }
        }
    }

    fn passes_references_on(&self, op: &Op) -> bool {
        let any_reference =
            |values: &[Value]| values.iter().any(|&value| refers_to_memory(self.function.values.ty(value)));
        op.effect() == Effect::Pure
            && op.regions.is_empty()
            && !matches!(op.kind, OpKind::ExternElementwise | OpKind::InlineAsm)
            && any_reference(&op.operands)
            && any_reference(&op.results)
    }
}
