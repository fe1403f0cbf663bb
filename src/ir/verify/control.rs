//! Regions and control flow: what each block takes, how it ends, and what it hands on.

use super::{Checked, ensure};
use crate::ir::{Block, Effect, Elem, Op, OpKind, Region, Type, Value, Values};

fn types<'a>(values: &'a Values, of: &'a [Value]) -> impl Iterator<Item = &'a Type> + Clone {
    of.iter().map(|&value| values.ty(value))
}

/// Checks that the types of `what` are the expected ones.
fn agree<'a>(
    what: &str,
    found: impl Iterator<Item = &'a Type> + Clone,
    expected: impl Iterator<Item = &'a Type> + Clone,
) -> Checked {
    fn listed<'a>(types: impl Iterator<Item = &'a Type>) -> String {
        types.map(Type::to_string).collect::<Vec<_>>().join(", ")
    }
    let fits = |(a, b): (&Type, &Type)| a == b || *a == Type::Unstated || *b == Type::Unstated;
    let agrees = found.clone().count() == expected.clone().count() && found.clone().zip(expected.clone()).all(fits);
    ensure!(agrees, "has {what} of types ({}), but needs ({})", listed(found), listed(expected));
    Ok(())
}

/// The one block of a region, which ends with `terminator`.
fn only_block(op: &Op, region: usize, terminator: OpKind) -> Result<&Block, String> {
    let [block] = &op.regions[region].blocks[..] else { return Err("needs exactly one block in each region".into()) };
    ensure!(
        block.ops.last().is_some_and(|last| last.kind == terminator),
        "needs `{}` at the end of its region",
        terminator.name()
    );
    Ok(block)
}

pub fn check(op: &Op, parent: Option<&Op>, values: &Values) -> Checked {
    let types = |of| types(values, of);
    let is_condition = |value| matches!(values.ty(value), Type::Scalar(Elem::I1) | Type::Unstated);
    if matches!(op.kind, OpKind::If | OpKind::Condition | OpKind::CondBr) {
        ensure!(is_condition(op.operands[0]), "needs a condition of type `i1`, not `{}`", values.ty(op.operands[0]));
    }
    match op.kind {
        OpKind::Module => {
            ensure!(
                matches!(&op.regions[0].blocks[..], [only] if only.args.is_empty()),
                "needs one block without arguments"
            );
        }
        OpKind::Func | OpKind::FuncFunc => function(op, values)?,
        OpKind::For => {
            let counter = values.ty(op.operands[0]);
            ensure!(matches!(counter, Type::Scalar(elem) if elem.is_int()), "cannot count in `{counter}`");
            agree("bounds and a step", types(&op.operands[..3]), [counter; 3].into_iter())?;
            agree("initial values", types(&op.operands[3..]), types(&op.results))?;
            agree("block arguments", types(&only_block(op, 0, OpKind::Yield)?.args), types(&op.operands[2..]))?;
        }
        OpKind::If => {
            let has_else = !op.regions[1].blocks.is_empty();
            ensure!(has_else || op.results.is_empty(), "has results, so it needs an `else` region");
            for arm in 0..=usize::from(has_else) {
                ensure!(only_block(op, arm, OpKind::Yield)?.args.is_empty(), "cannot have block arguments");
            }
        }
        OpKind::While => {
            agree("block arguments", types(&only_block(op, 0, OpKind::Condition)?.args), types(&op.operands))?;
            agree("block arguments", types(&only_block(op, 1, OpKind::Yield)?.args), types(&op.results))?;
        }
        OpKind::Reduce | OpKind::Scan => combiner(op, values)?,
        kind if kind.effect() == Effect::Terminator => terminator(op, parent, values)?,
        _ => {}
    }
    Ok(())
}

fn function(op: &Op, values: &Values) -> Checked {
    if let (Some(entry), Some((inputs, _))) = (op.body(0), op.attrs.function_type()) {
        agree("block arguments", types(values, &entry.args), inputs.into_iter())?;
    }
    let may_end = |last: &Op| last.kind == OpKind::Unknown || last.kind.effect() == Effect::Terminator;
    ensure!(
        op.blocks().all(|block| block.ops.last().is_some_and(may_end)),
        "has a block that ends with no return or branch"
    );
    Ok(())
}

fn combiner(op: &Op, values: &Values) -> Checked {
    let terminator = if op.kind == OpKind::Reduce { OpKind::ReduceReturn } else { OpKind::ScanReturn };
    let block = only_block(op, 0, terminator)?;
    ensure!(op.results.len() == op.operands.len(), "needs one result for each operand");
    let elements: Vec<_> = types(values, &op.operands).map(|ty| ty.elem().map_or(Type::Unstated, Type::from)).collect();
    agree("block arguments", types(values, &block.args), elements.iter().chain(&elements))
}

fn terminator(op: &Op, parent: Option<&Op>, values: &Values) -> Checked {
    use OpKind::*;
    let Some(parent) = parent else { return Err("cannot stand at the top level".into()) };
    let found = types(values, &op.operands);
    match (op.kind, parent.kind) {
        (_, Unknown) | (Br | CondBr, Func | FuncFunc) => Ok(()),
        (Return | FuncReturn, Func | FuncFunc) => {
            agree("operands", found, parent.attrs.function_type().unwrap_or_default().1.into_iter())
        }
        (Yield, For | If) => agree("operands", found, types(values, &parent.results)),
        (Yield, While) => agree("operands", found, types(values, &parent.operands)),
        (Condition, While) => agree("forwarded values", found.skip(1), types(values, &parent.results)),
        (ReduceReturn, Reduce) | (ScanReturn, Scan) => {
            agree("operands", found, types(values, &parent.regions[0].blocks[0].args[..parent.operands.len()]))
        }
        _ => Err(format!("cannot end a block of `{}`", parent.name())),
    }
}

pub fn check_successors(op: &Op, region: &Region, values: &Values) -> Checked {
    for successor in &op.successors {
        ensure!((1..region.blocks.len()).contains(&successor.block), "cannot branch to the entry block");
        // An unknown op does not say which of its operands it passes on.
        if op.kind != OpKind::Unknown {
            agree(
                "branch arguments",
                types(values, &successor.args),
                types(values, &region.blocks[successor.block].args),
            )?;
        }
    }
    Ok(())
}

pub fn check_call(op: &Op, callee: &Op, values: &Values) -> Checked {
    let Some((inputs, results)) = callee.attrs.function_type() else { return Ok(()) };
    agree("operands", types(values, &op.operands), inputs.into_iter())?;
    agree("results", types(values, &op.results), results.into_iter())
}
