//! Which buffer a tensor ends up in. Many ops compute in place, so this is no property of one op.

use rustc_hash::FxHashMap;

use super::bill::{Bill, Offers, SCALAR_LOOP, size_of, stored};
use super::reduce::{native_command, reblock};
use super::shape::{lanes_of, merges};
use super::slices::{self, is_slice};
use super::{Scratchpad, elementwise};
use crate::facts::{self, Facts, OpView};
use crate::ir::{Attrs, Definitions, Function, Op, OpKind, Signature, Type, Value};
use crate::target::Role;

/// Its place among the operands of a dot.
const ACCUMULATOR: usize = 2;

/// What each iteration of a loop adds to the price of its ops.
pub fn carrying_cycles(machine: &Scratchpad, op: &Op, function: &Function, facts: &[Facts]) -> f64 {
    let Some((body, end)) = op.body(0).and_then(|body| Some((body, body.ops.last()?))) else { return 0.0 };
    let updates: FxHashMap<Value, &Op> =
        body.ops.iter().flat_map(|op| op.results.iter().map(move |&result| (result, op))).collect();
    let carried = |(&argument, &yielded): (&Value, &Value)| match updates.get(&yielded) {
        _ if argument == yielded => 0.0,
        Some(update) if update.kind == OpKind::For => 0.0,
        Some(update) if update.results.len() == 1 => {
            let place = update.operands.iter().position(|&operand| operand == argument);
            facts::with_view(update, function, facts, |view| update_cycles(machine, view, place))
        }
        _ => copy_back(machine, function.values.ty(argument)),
    };
    body.args[1..].iter().zip(&end.operands).map(carried).sum()
}

/// A tensor that is not updated in place is copied back into its buffer, and an accumulator stays in channel blocks.
pub fn update_cycles(machine: &Scratchpad, update: &OpView, argument: Option<usize>) -> f64 {
    let first = update.operands.first().map(|operand| operand.ty);
    match argument {
        _ if !is_floats(update.ty) => 0.0,
        Some(ACCUMULATOR) if update.kind == OpKind::Dot => {
            -2.0 * Bill::cycles_of(machine, |bill| reblock(bill, update.ty))
        }
        Some(_) if argument == in_place_operand(machine, update.kind, update.attrs, update.ty, first) => 0.0,
        _ => copy_back(machine, update.ty),
    }
}

fn is_floats(ty: &Type) -> bool {
    ty.is_tensor() && ty.elem().is_some_and(|elem| elem.is_float())
}

fn copy_back(machine: &Scratchpad, ty: &Type) -> f64 {
    if is_floats(ty) { Bill::cycles_of(machine, |bill| bill.copy(size_of(ty), 1)) } else { 0.0 }
}

/// The operand in whose buffer the result of `op` may lie.
pub fn in_place_of(machine: &Scratchpad, op: &Op, function: &Function) -> Option<Value> {
    let (ty, first) = (function.values.ty(*op.results.first()?), op.operands.first().map(|&it| function.values.ty(it)));
    op.operands.get(in_place_operand(machine, op.kind, &op.attrs, ty, first)?).copied()
}

/// The same by its place, for an op whose result has type `ty` and whose first operand has type `first`.
fn in_place_operand(
    machine: &Scratchpad,
    kind: OpKind,
    attrs: &Attrs,
    ty: &Type,
    first: Option<&Type>,
) -> Option<usize> {
    use OpKind::*;
    let symbol = attrs.str("symbol").filter(|_| kind == ExternElementwise);
    let kind = symbol.and_then(|symbol| machine.calls.get(symbol).copied()).unwrap_or(kind);
    match (kind, kind.signature()) {
        (ExpandDims | Reshape | InsertTile | DsaInsertSlice, _) => Some(0),
        (Insert | InsertSlice, _) => Some(1),
        (Divf | PreciseDivf | Remf | Powf | Maxnumf | Minnumf, _) => None,
        (_, Some(Signature::Same(..) | Signature::Call)) => {
            let is_converted =
                ty.elem()?.is_int() && matches!(kind, Addi | Subi | Muli | Divsi | Remsi | Maxsi | Minsi | Absi);
            (!is_converted && first == Some(ty)).then_some(0)
        }
        _ => None,
    }
}

/// The operands of dots and reduces that lie in a part of a buffer, or in one whose axes were merged.
pub fn unaligned_operands<'a>(machine: &Scratchpad, function: &'a Function) -> Vec<(&'a Op, usize)> {
    let mut read_in_place = Vec::new();
    function.op.walk(&mut |op| {
        let operands = match op.kind {
            OpKind::Dot => 3,
            OpKind::Reduce
                if native_command(facts::combiner(op), stored(function.values.ty(op.operands[0]))).is_some() =>
            {
                1
            }
            _ => 0,
        };
        for (place, &operand) in op.operands.iter().enumerate().take(operands) {
            let shape = function.values.ty(operand).shape();
            let after_axis = op.attrs.int("axis").and_then(|axis| shape.get(axis as usize + 1..));
            let row = after_axis.filter(|rest| !rest.is_empty()).unwrap_or(&shape[shape.len().saturating_sub(1)..]);
            // Any other operand is copied into channel blocks.
            if (4..=machine.numbers.block_lanes).contains(&lanes_of(row)) {
                read_in_place.push((op, place, operand));
            }
        }
    });
    if read_in_place.is_empty() {
        return Vec::new();
    }
    let origins = Origins::of(machine, function);
    read_in_place.retain(|&(_, place, operand)| match origins.homes[operand.index()] {
        Home::Own => false,
        Home::Product => place != ACCUMULATOR,
        Home::View => true,
    });
    read_in_place.into_iter().map(|(op, place, _)| (op, place)).collect()
}

/// The operands of vector commands that lie in a view whose elements are not side by side.
pub fn strided_operands<'a>(machine: &Scratchpad, function: &'a Function) -> Vec<(&'a Op, usize)> {
    if !function.op.any(&|op| op.kind == OpKind::Split || is_slice(op.kind)) {
        return Vec::new();
    }
    // Only types and attributes decide this, and a size that is known only at run time may be any.
    let facts: Vec<_> = function.values.types().map(Facts::unknown).collect();
    let (mut is_strided, mut operands) = (vec![false; facts.len()], Vec::new());
    function.op.walk(&mut |op| {
        let Some(&result) = op.results.first() else { return };
        let has_strides = |value: &Value| is_strided[value.index()] && function.values.ty(*value).lanes() > 1;
        let places: Vec<_> = (0..op.operands.len()).filter(|&place| has_strides(&op.operands[place])).collect();
        match op.kind {
            OpKind::Split => op.results.iter().for_each(|half| is_strided[half.index()] = true),
            kind if is_slice(kind) => {
                is_strided[result.index()] =
                    !places.is_empty() || facts::with_view(op, function, &facts, slices::is_strided);
            }
            _ if places.is_empty() => {}
            OpKind::For => {
                for place in places.into_iter().filter_map(|place| place.checked_sub(3)) {
                    is_strided[op.results[place].index()] = true;
                    op.body(0).into_iter().for_each(|body| is_strided[body.args[place + 1].index()] = true);
                }
            }
            _ if facts::with_view(op, function, &facts, |view| reads_as_vector(machine, view)) => {
                operands.extend(places.into_iter().map(|place| (op, place)));
            }
            _ => is_strided[result.index()] = in_place_of(machine, op, function).is_some_and(|it| has_strides(&it)),
        }
    });
    operands
}

/// Whether the op hands its operands to a command that takes only an address and a count.
fn reads_as_vector(machine: &Scratchpad, view: &OpView) -> bool {
    let mut is_vector = matches!(view.kind, OpKind::Reduce | OpKind::Dot | OpKind::AtomicRmw | OpKind::Histogram);
    if view.kind.is_elementwise() {
        let mut emit = |name: &str, _| is_vector |= name != SCALAR_LOOP;
        let as_data = vec![Role::DATA; view.operands.len()];
        elementwise::offer(&mut Offers::new(machine, view, Some((&as_data, &mut emit))));
    }
    is_vector
}

/// The commutative ops, by their results, that would give an unaligned operand a buffer of its own if they computed over
/// their other operand.
pub fn aligning_swaps(machine: &Scratchpad, function: &Function) -> Vec<Value> {
    let (origins, mut seen) = (Origins::of(machine, function), vec![false; function.values.len()]);
    let is_own = |value: Value| {
        let is_filled = |op: &Op| matches!(op.kind, OpKind::Splat | OpKind::Constant);
        matches!(origins.homes[value.index()], Home::Own)
            && origins.definitions.op(value).is_some_and(|op| !is_filled(op))
    };
    let swap_for = |(op, place): (&Op, usize)| {
        let mut value = op.operands[place];
        loop {
            let op = origins.definitions.op(value).filter(|_| !std::mem::replace(&mut seen[value.index()], true))?;
            let source = in_place_of(machine, op, function)?;
            // A loop's argument must stay first, or the result would have to be copied back into it.
            if op.kind.is_commutative() && origins.definitions.op(source).is_some() && is_own(op.operands[1]) {
                return Some(value);
            }
            value = source;
        }
    };
    unaligned_operands(machine, function).into_iter().filter_map(swap_for).collect()
}

/// Where a tensor may lie.
#[derive(Clone, Copy)]
enum Home {
    Own,
    /// In the one channel block of a product, with that axis merged away. Only an accumulator gets the axis back.
    Product,
    View,
}

struct Origins<'a> {
    machine: &'a Scratchpad,
    function: &'a Function,
    definitions: Definitions<'a>,
    /// By value.
    homes: Vec<Home>,
}

impl<'a> Origins<'a> {
    fn of(machine: &'a Scratchpad, function: &'a Function) -> Self {
        let homes = vec![Home::Own; function.values.len()];
        let mut origins = Self { machine, function, definitions: function.definitions(), homes };
        function.op.walk(&mut |op| origins.follow(op));
        origins
    }

    fn follow(&mut self, op: &Op) {
        let values = &self.function.values;
        let Some(&result) = op.results.first() else { return };
        let source = |place: usize| self.definitions.op(op.operands[place]);
        let is_wide = |width: &i64| *width as u64 > self.machine.numbers.block_lanes;
        self.homes[result.index()] = match op.kind {
            OpKind::For => {
                let arguments = op.body(0).map_or(&[][..], |body| &body.args[1..]);
                for ((initial, argument), result) in op.operands[3..].iter().zip(arguments).zip(&op.results) {
                    self.homes[argument.index()] = self.homes[initial.index()];
                    self.homes[result.index()] = self.homes[initial.index()];
                }
                return;
            }
            // The compiler looks for the allocation of an operand, and does not look into a branch.
            OpKind::If => return op.results.iter().for_each(|result| self.homes[result.index()] = Home::View),
            OpKind::Dot if values.ty(result).shape().last().is_none_or(is_wide) => Home::Own,
            OpKind::Dot if source(ACCUMULATOR).is_some_and(|op| op.attrs.splat_value() == Some(0)) => Home::Product,
            OpKind::Dot => self.homes[op.operands[ACCUMULATOR].index()],
            OpKind::ExtractSlice | OpKind::DsaExtractSlice | OpKind::ExtractTile | OpKind::Split => Home::View,
            OpKind::Reshape if merges(values.ty(op.operands[0]).shape(), values.ty(result).shape()) => {
                if source(0).is_some_and(|op| op.kind == OpKind::Splat) { Home::Own } else { Home::View }
            }
            _ => in_place_of(self.machine, op, self.function).map_or(Home::Own, |source| self.homes[source.index()]),
        };
    }
}
