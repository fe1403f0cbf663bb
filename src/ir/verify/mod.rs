//! The verifier. Of IR that passes, the rest of tilesat takes these for granted: each known op has the operands, results,
//! regions, terminators and attributes of its definition, and each value is defined once, before all its uses.
//!
//! Types are checked as far as they are known: an op with an opaque or unstated type is checked only for its outline.

mod control;
mod outline;
mod types;

use rustc_hash::FxHashMap;

use super::dominance::immediate_dominators;
use super::{Block, Effect, Function, Module, Op, OpKind, Position, Region, Value, Values};
use crate::diagnostic::Diagnostic;

/// What is wrong with an op, worded to follow its name.
type Checked = Result<(), String>;

macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}
use ensure;

impl Module {
    pub(crate) fn verify(&self) -> Result<(), Diagnostic> {
        let mut verifier = Verifier::new(&self.values);
        verifier.ops(&self.ops, None)?;
        verify_symbols(&self.ops, &self.values)
    }
}

impl Function {
    pub fn verify(&self) -> Result<(), Diagnostic> {
        Verifier::new(&self.values).op(&self.op, None)
    }
}

fn blame(op: &Op, parent: Option<&Op>, cause: &str) -> Diagnostic {
    let position = parent.filter(|_| op.position == Position::default()).unwrap_or(op).position;
    Diagnostic::new(position, format!("`{}` {cause}", op.name()))
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Undefined,
    Visible,
    /// Defined, but in a place that does not dominate this one.
    Hidden,
}

struct Verifier<'a> {
    values: &'a Values,
    states: Vec<State>,
}

impl<'a> Verifier<'a> {
    fn new(values: &'a Values) -> Self {
        Self { values, states: vec![State::Undefined; values.len()] }
    }

    fn describe(&self, value: Value) -> String {
        self.values[value].name.as_ref().map_or_else(|| "a value".into(), |name| format!("`%{name}`"))
    }

    fn define(&mut self, values: &[Value]) -> Checked {
        for &value in values {
            ensure!(self.states[value.index()] == State::Undefined, "defines {} a second time", self.describe(value));
            self.states[value.index()] = State::Visible;
        }
        Ok(())
    }

    fn set_states(&mut self, block: &Block, state: State) {
        for value in block.args.iter().chain(block.ops.iter().flat_map(|op| &op.results)) {
            self.states[value.index()] = state;
        }
    }

    fn ops(&mut self, ops: &[Op], parent: Option<&Op>) -> Result<(), Diagnostic> {
        for (index, op) in ops.iter().enumerate() {
            if index + 1 < ops.len() && (op.kind.effect() == Effect::Terminator || !op.successors.is_empty()) {
                return Err(blame(op, parent, "must be the last op of its block"));
            }
            self.op(op, parent)?;
        }
        Ok(())
    }

    fn op(&mut self, op: &Op, parent: Option<&Op>) -> Result<(), Diagnostic> {
        let blame = |cause: String| blame(op, parent, &cause);
        self.op_itself(op, parent).map_err(blame)?;
        op.regions.iter().try_for_each(|region| self.region(region, op))?;
        self.define(&op.results).map_err(blame)
    }

    fn op_itself(&self, op: &Op, parent: Option<&Op>) -> Checked {
        if let Some(value) = op.uses().find(|value| self.states[value.index()] != State::Visible) {
            return Err(format!("uses {} where its definition does not dominate the use", self.describe(value)));
        }
        ensure!(op.foreign.is_some() == (op.kind == OpKind::Unknown), "is neither a known op nor a named unknown one");
        if op.kind == OpKind::Unknown {
            return Ok(());
        }
        outline::check(op)?;
        control::check(op, parent, self.values)?;
        types::check(op, self.values)
    }

    fn block(&mut self, block: &Block, owner: &Op) -> Result<(), Diagnostic> {
        self.define(&block.args).map_err(|cause| blame(owner, None, &cause))?;
        self.ops(&block.ops, Some(owner))
    }

    fn region(&mut self, region: &Region, owner: &Op) -> Result<(), Diagnostic> {
        for op in region.blocks.iter().flat_map(|block| &block.ops).filter(|op| !op.successors.is_empty()) {
            control::check_successors(op, region, self.values).map_err(|cause| blame(op, Some(owner), &cause))?;
        }
        match &region.blocks[..] {
            [] => {}
            [only] => self.block(only, owner)?,
            _ => self.graph(region, owner)?,
        }
        region.blocks.iter().for_each(|block| self.set_states(block, State::Hidden));
        Ok(())
    }

    /// Walks the dominator tree, without recursion since it can be as deep as the region is long.
    fn graph(&mut self, region: &Region, owner: &Op) -> Result<(), Diagnostic> {
        let dominators = immediate_dominators(region);
        let mut children = vec![Vec::new(); dominators.len()];
        for (block, dominator) in dominators.iter().enumerate().rev() {
            dominator.iter().for_each(|&dominator| children[dominator].push(block));
        }
        let mut pending = vec![(0, false)];
        while let Some((block, is_done)) = pending.pop() {
            if is_done {
                self.set_states(&region.blocks[block], State::Hidden);
            } else {
                self.block(&region.blocks[block], owner)?;
                pending.push((block, true));
                pending.extend(children[block].iter().map(|&child| (child, false)));
            }
        }
        // No path leads to the other blocks, so every reachable block dominates them.
        let (reachable, unreachable): (Vec<_>, Vec<_>) =
            (0..dominators.len()).partition(|&block| block == 0 || dominators[block].is_some());
        reachable.into_iter().for_each(|block| self.set_states(&region.blocks[block], State::Visible));
        unreachable.into_iter().try_for_each(|block| self.block(&region.blocks[block], owner))
    }
}

/// Checks that the functions among `ops` have distinct names, and that calls fit them.
fn verify_symbols(ops: &[Op], values: &Values) -> Result<(), Diagnostic> {
    let mut functions = FxHashMap::default();
    for op in ops {
        match op.attrs.str("sym_name") {
            _ if op.kind == OpKind::Module => op.blocks().try_for_each(|block| verify_symbols(&block.ops, values))?,
            Some(name) if op.kind.is_function() && functions.insert(name, op).is_some() => {
                return Err(blame(op, None, &format!("defines `@{name}` a second time")));
            }
            _ => {}
        }
    }
    // An unknown op may define any symbol.
    let is_complete = ops.iter().all(|op| op.kind != OpKind::Unknown);
    let mut outcome = Ok(());
    for function in ops.iter().filter(|op| op.kind.is_function()) {
        function.walk(&mut |op| {
            let (OpKind::Call | OpKind::FuncCall, Some(name), Ok(())) = (op.kind, op.attrs.str("callee"), &outcome)
            else {
                return;
            };
            let checked = match functions.get(name) {
                Some(callee) => control::check_call(op, callee, values),
                None if is_complete => Err(format!("calls `@{name}`, which is not defined")),
                None => Ok(()),
            };
            outcome = checked.map_err(|cause| blame(op, None, &cause));
        });
    }
    outcome
}
