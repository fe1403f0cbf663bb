//! What to change in the ops that the target's compiler refuses or miscompiles.

use std::collections::BTreeSet;

use super::{Advice, Diagnosis, Pair};
use crate::Target;
use crate::ir::OpKind;
use crate::target::{Finding, Quirk};

/// One for each line and reason.
pub(super) fn advice(pair: &Pair, target: &Target, total: f64) -> Vec<Advice> {
    let cost = &pair.output.cost;
    let refused = cost.problems.iter().map(|finding| ("does not compile", finding));
    let mut seen = BTreeSet::new();
    let advise = |(verdict, finding): (&str, &Finding)| {
        let op = pair.origin(finding.position);
        seen.insert((pair.input.line_of(op), finding.reason)).then_some(())?;
        let why = target.why_lacking(finding).map_or_else(String::new, |why| format!(" ({why})"));
        let diagnosis = Diagnosis::new(format!("{verdict}: {}{why}", finding.reason), fix(finding));
        Some(pair.advice(op, pair.output.cycles_at(finding.position) / total, diagnosis))
    };
    refused.chain(cost.warnings.iter().map(|finding| ("may give wrong results", finding))).filter_map(advise).collect()
}

fn fix(finding: &Finding) -> String {
    use Quirk::*;
    let Some(quirk) = finding.quirk.and_then(Quirk::named) else {
        return match finding.kind {
            OpKind::Func | OpKind::FuncFunc => "Use smaller block sizes, or fewer stages.",
            OpKind::Load | OpKind::Store | OpKind::AtomicRmw if finding.reason.contains("mask") => {
                "Keep only bounds such as `offsets < n` in the mask, and put a scalar condition in an `if`."
            }
            _ => "Write it with other ops, or give tilesat a rule that does.",
        }
        .into();
    };
    match quirk {
        MaskSplat | ScalarMask => {
            "Put the access under an `if` on the scalar condition, and take that out of the mask."
        }
        MaskLowerBound => {
            "Move the start of the tile with a scalar `max(start, 0)`, so that only an upper bound is left."
        }
        MaskUnsigned | MaskBoundFirst => "Write the mask as `offsets < n`, with signed integers and a scalar `n`.",
        WrappedLoad | WrappedStore | WrappedVector => {
            "Drop the `%` from the address, and mask the lanes beyond the end."
        }
        IntegersInF32 => {
            "Add the large part of an offset to the pointer as a scalar, so that tensors hold only small numbers."
        }
        QuotientByReciprocal => {
            "Divide scalars and not tensors: give each coordinate an axis or a program id of its own."
        }
        LostTruncation => "Use `tl.floor` in the place of a conversion to integers and back.",
        SelectAsExtreme | SelectPredicate => {
            "Use `tl.maximum` or `tl.minimum`, and say with `propagate_nan` what a NaN gives."
        }
        TensorOther => "Load with a constant `other=`, and choose the other value with `tl.where`.",
        MaskedAtomic => "Pad the buffer, add zeros in the spare lanes, and drop the mask.",
        BooleanTransfer | BooleanSlice => "Keep flags as `tl.int8`.",
        MissingConversion | Fp8Arithmetic => "Convert through `tl.float16` or `tl.float32`, and compute there.",
        F64Command => "Compute in `tl.float32`.",
        GatheredPointerCast | PointerCastOffset => {
            "Pass the tensor with the element type that is read, or cast the pointer before any offset is added."
        }
        UnlistedCall => "Use the `tl` function of the same meaning, or write the function out.",
        ReduceBody => "Use `tl.sum`, `tl.max`, `tl.min`, `tl.argmax` or `tl.argmin`, on one tensor at a time.",
        MixedScan => "Scan each tensor by itself, or convert them to one type.",
        LongReduce => "Reduce shorter blocks in a loop.",
        ArgmaxAxis | ReduceMiddleAxis => "Order the axes of the tile so that the reduce runs along the last.",
        ArgmaxPosition => "Take the argmax within the tile, and add the tile's start to it afterwards.",
        RangeStart => "Write `start + tl.arange(0, n)`.",
        WhilePointer | BranchPointer | CarriedParameter | NestedIntegers | CarriedDividend => {
            "Let the loop or branch change only a scalar offset, and compute pointers and indices from that."
        }
        SecondAssert => "Join the conditions into one `tl.device_assert`, or check them on the host.",
        TensorDescriptor => "Load and store through pointers.",
        OddTensorSize | OddTritonOp => "Round the block size up to a power of two, and mask the spare lanes.",
        NegativeQuotient => "Add a multiple of the divisor first, so that no lane is negative.",
        _ => {
            let name = quirk.name();
            return format!("Avoid the form that `tilesat targets show TARGET --quirk {name}` prints.");
        }
    }
    .into()
}
