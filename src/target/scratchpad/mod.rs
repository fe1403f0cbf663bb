//! Machines with one scalar core that issues commands to DMA and vector engines, which work in a scratchpad.
//!
//! Each file offers the covers of some ops. A cover's price and its listing come from one [`Bill`].

mod address;
mod aliasing;
mod bill;
mod casts;
mod commands;
mod declared;
mod elementwise;
mod exactness;
mod fused;
mod integer;
mod mask;
mod memory;
mod misplaced;
mod numbers;
mod reduce;
mod roles;
mod shape;
mod slices;
mod spellings;
mod statements;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashMap;

use super::file::{DeclaredPrices, Mistake, Settings};
use super::machine::{Iteration, Lowering, Machine};
use super::{Cover, Covers, Finding, HazardPrice, Quirk, Quirks, Role};
use crate::facts::{Facts, OpView};
use crate::ir::{Function, Op, OpKind, Value};
pub use bill::SCALAR_LOOP;
use bill::{Bill, Offers};
use commands::Commands;
use fused::Patterns;
use numbers::Numbers;

/// What `[calls]` says of a library function that has no op of its own.
const SCALAR_CALL: &str = "scalar";

#[derive(Debug)]
pub struct Scratchpad {
    numbers: Numbers,
    quirks: Quirks,
    /// Cycles on the scalar core, by `OpKind as usize`.
    scalar_ops: Vec<Option<f64>>,
    declared: DeclaredPrices,
    commands: Commands,
    /// The op that each library function becomes.
    calls: FxHashMap<String, OpKind>,
    fused: Patterns,
    /// What the names of its commands start with.
    prefix: String,
}

impl Scratchpad {
    pub fn new(settings: &mut Settings) -> Self {
        let file = settings.file_with_commands();
        let mut calls = FxHashMap::default();
        for (symbol, op) in &file.calls {
            let as_op = OpKind::from_name(op.get_ref()).filter(|kind| kind.is_elementwise());
            match as_op.or((op.get_ref() == SCALAR_CALL).then_some(OpKind::ExternElementwise)) {
                Some(kind) => _ = calls.insert(symbol.get_ref().clone(), kind),
                None => settings.complain(Mistake::at(op, format!("expected an elementwise op or `{SCALAR_CALL}`"))),
            }
        }
        Self {
            numbers: Numbers::new(settings),
            quirks: settings.quirks,
            scalar_ops: settings.per_op(),
            declared: settings.per_declared_op(),
            fused: Patterns::new(settings, &calls),
            commands: Commands::new(settings),
            calls,
            prefix: file.command_prefix.clone(),
        }
    }

    /// The op that the compiler sees: for a library call, what it becomes. `None` if it lacks the function.
    fn meaning(&self, view: &OpView) -> Option<OpKind> {
        if view.kind != OpKind::ExternElementwise {
            return Some(view.kind).filter(|&kind| kind != OpKind::Declared);
        }
        let kind = *self.calls.get(view.attrs.str("symbol")?)?;
        let fits = kind.signature()?.arity().is_none_or(|arity| arity == view.operands.len());
        (fits && view.attrs.flag("pure")).then_some(kind)
    }

    fn scalar_cycles(&self, kind: OpKind) -> f64 {
        self.scalar_ops[kind as usize].unwrap_or(self.numbers.scalar_op)
    }
}

impl Machine for Scratchpad {
    fn lowering(&self, _: &Function) -> Box<dyn Lowering + '_> {
        Box::new(self)
    }

    fn hazard_price(&self) -> HazardPrice {
        self.numbers.hazard_price
    }

    fn capacity(&self) -> u64 {
        self.numbers.local_bytes
    }
}

fn offer_covers(offers: &mut Offers, role: Role) {
    match role {
        Role::DATA => offer_as_data(offers),
        roles::SPLAT | roles::BOUND | roles::SCALAR => elementwise::offer_uniform(offers, role),
        roles::RAMP | roles::MASK | roles::FIXED_MASK | roles::LEAKY_MASK | roles::FATAL_MASK => {
            mask::offer(offers, role)
        }
        roles::WIDE | roles::TRUNCATED => integer::offer_as_float(offers, role),
        roles::VIEW | roles::SPARSE_VIEW => slices::offer_view(offers, role),
        _ if role >= roles::FIRST_FUSED => fused::offer(offers, role),
        _ => address::offer(offers, role),
    }
}

fn offer_as_data(offers: &mut Offers) {
    use OpKind::*;
    let view = offers.view;
    match view.kind {
        Load | Store | AtomicRmw | AtomicCas => memory::offer_access(offers),
        DsaAlloc | DsaCopy | DsaToBuffer | DsaToTensor | DsaLocalPointers | DsaRandgen => memory::offer_buffer(offers),
        DsaAdd | DsaSub | DsaMul | DsaDiv | DsaMaximum | DsaMinimum => memory::offer_buffer(offers),
        Reduce | Scan | Dot | ExclusiveCumsum | DsaCumsum | Histogram | Assert => reduce::offer(offers),
        Extract | Insert | ExtractSlice | InsertSlice => slices::offer(offers),
        ExtractTile | InsertTile | DsaExtractSlice | DsaInsertSlice => slices::offer(offers),
        Constant | Splat | MakeRange | Broadcast | ExpandDims | Reshape | Trans | Empty => shape::offer(offers),
        Join | Split | Cat | Gather | DsaBitcast => shape::offer(offers),
        kind if kind.is_elementwise() => elementwise::offer(offers),
        _ => offers.offer(&[], |bill| control(bill, view)),
    }
}

/// Ops that take no engine's time.
fn control(bill: &mut Bill, view: &OpView) {
    let types = || view.operands.iter().map(|operand| operand.ty).chain([view.ty]);
    match view.kind {
        OpKind::Barrier => bill.command("barrier", 0),
        OpKind::While if types().any(|ty| ty.elem().is_some_and(|elem| elem.is_ptr())) => {
            bill.quirk(Quirk::WhilePointer);
        }
        OpKind::Poison if view.ty.is_tensor() => bill.quirk(Quirk::PoisonTensor),
        OpKind::Func | OpKind::FuncFunc | OpKind::Return | OpKind::FuncReturn | OpKind::Yield => {}
        kind => bill.scalar(kind, 1),
    }
}

impl Lowering for &Scratchpad {
    fn covers(&self, view: &OpView, role: Role) -> Covers {
        let mut offers = Offers::new(self, view, None);
        offer_covers(&mut offers, role);
        offers.covers
    }

    fn instructions(&self, view: &OpView, role: Role, cover: &Cover, emit: &mut dyn FnMut(&str, u64)) {
        offer_covers(&mut Offers::new(self, view, Some((&cover.operands, emit))), role);
    }

    fn role_name(&self, role: Role) -> &str {
        self.fused.command_of(role).unwrap_or_else(|| roles::name(role))
    }

    fn addressing_roles(&self) -> &'static [Role] {
        &roles::ADDRESSING
    }

    fn carries(&self, role: Role) -> bool {
        matches!(role, roles::ADDRESS | roles::WRAPPED_ADDRESS | roles::OFFSET | roles::ADDEND | roles::RAMP)
    }

    /// Mask analysis reads the argument of a loop, but not its result.
    fn carries_out(&self, role: Role) -> bool {
        role != roles::RAMP
    }

    fn inspect_regions(&self, op: &Op, _: &Function, cover: &mut Cover) {
        if reduce::has_unknown_body(op) {
            self.quirks.forbid(cover, Quirk::ReduceBody);
        }
    }

    fn combiner_runs(&self, view: &OpView) -> f64 {
        // A body of one op is in the price of its reduce or scan.
        if view.combiner.is_some() { 0.0 } else { 1.0 }
    }

    fn aligning_swaps(&self, function: &Function) -> Vec<Value> {
        aliasing::aligning_swaps(self, function)
    }

    fn carrying_cycles(&self, update: &OpView, argument: Option<usize>) -> f64 {
        aliasing::update_cycles(self, update, argument)
    }

    fn overlap(&self, op: &Op, function: &Function, facts: &[Facts], iteration: &mut Iteration) {
        iteration.cycles = (iteration.cycles + aliasing::carrying_cycles(self, op, function, facts)).max(0.0);
    }

    fn audit(&self, function: &Function, facts: &[Facts], report: &mut dyn FnMut(&Op, Quirk)) {
        spellings::audit(function, facts, report);
        statements::audit(function, facts, report);
        misplaced::operands(self, function).into_iter().for_each(|(op, _, quirk)| report(op, quirk));
    }

    fn take_remote(&self, function: &Function, facts: &[Facts], hazards: &mut Vec<Finding>) -> Vec<Finding> {
        exactness::take_remote(function, facts, hazards)
    }

    fn misplaced_operands(&self, function: &Function) -> Vec<(Value, usize)> {
        misplaced::operands(self, function).into_iter().map(|(op, place, _)| (op.results[0], place)).collect()
    }
}
