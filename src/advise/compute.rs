//! Why an op that is no access is dear, and what to write instead.

use super::kernel::{Row, is_access};
use super::python::{dtype, function};
use super::{Diagnosis, Machine, Pair, access};
use crate::batch::grouped;
use crate::facts::{Step, combiner};
use crate::ir::{Elem, Op, OpKind, Signature};

/// An op of the input, and what the output has in its place.
struct Subject<'a> {
    pair: &'a Pair<'a>,
    op: &'a Op,
    rows: &'a [Row<'a>],
    floor: f64,
}

pub(super) fn diagnose(pair: &Pair, op: &Op, floor: f64) -> Diagnosis {
    let subject = Subject { pair, op, rows: pair.rows(op), floor };
    if let Some(diagnosis) = subject.as_index() {
        return diagnosis;
    }
    let Diagnosis { cause, fix } = subject.what();
    Diagnosis::new(format!("{cause}{}", subject.consequence()), fix)
}

/// If most of what stands in the place of a store is the loop that computes its value.
pub(super) fn in_stored_value(pair: &Pair, store: &Op) -> Option<Diagnosis> {
    let rows = pair.rows(store);
    let moving: f64 = rows.iter().filter(|row| is_access(row.op)).map(Row::cycles).sum();
    (store.kind == OpKind::Store && moving < 0.5 * pair.output.cycles_at(store.position)).then_some(())?;
    let subject = Subject { pair, op: store, rows, floor: f64::INFINITY };
    subject.on_chain().map(|Diagnosis { cause, fix }| Diagnosis::new(cause + &subject.consequence(), fix))
}

/// Whether the scalar core does the work of these ops, in a loop of the compiler's or of tilesat's.
pub fn runs_by_element(rows: &[Row]) -> bool {
    let by_element = |row: &&Row| row.line.has_scalar_loop() || matches!(row.op.kind, OpKind::Extract | OpKind::Insert);
    rows.iter().filter(by_element).map(Row::cycles).sum::<f64>() > 0.3 * rows.iter().map(Row::cycles).sum::<f64>()
}

impl Subject<'_> {
    fn lanes(&self) -> u64 {
        let values = self.op.operands.iter().chain(&self.op.results);
        values.map(|&value| self.pair.input.ty(value).lanes()).max().unwrap_or(1)
    }

    fn elems(&self) -> impl Iterator<Item = Elem> {
        self.op.operands.iter().chain(&self.op.results).filter_map(|&value| self.pair.input.ty(value).elem())
    }

    fn consequence(&self) -> String {
        let times = self.rows.iter().map(Row::cycles).sum::<f64>() / self.floor;
        let unit = if self.pair.machine == Machine::Scratchpad { "one command" } else { "an addition" };
        if self.pair.machine == Machine::Scratchpad && self.lanes() > 1 && runs_by_element(self.rows) {
            format!(", so the scalar core goes through {} elements one at a time", grouped(self.lanes()))
        } else if self.lanes() > 1 && times.is_finite() && times >= 1.5 {
            format!(", so it costs {times:.0} times as much as {unit}")
        } else {
            String::new()
        }
    }

    /// Arithmetic that only gives an address, a mask or the condition of an assert.
    fn as_index(&self) -> Option<Diagnosis> {
        let (input, lanes) = (&self.pair.input, grouped(self.lanes()));
        let user = input.serves(self.op).filter(|_| self.lanes() > 1)?;
        let line = input.line_name(user);
        if !is_access(user) {
            let cause = format!("it computes the condition of the assert at {line} for each of {lanes} elements");
            return Some(Diagnosis::new(cause, ASSERT));
        }
        if !self.op.kind.is_elementwise() && self.op.kind != OpKind::MakeRange && self.op.kind != OpKind::Broadcast {
            return None;
        }
        let cause = format!("it computes the address or the mask of the access at {line} for each of {lanes} elements");
        let own = (self.pair.machine == Machine::Simt).then(|| self.on_integers()).flatten();
        Some(match (own, access::first_obstacle(self.pair, user)) {
            (Some(own), _) => Diagnosis::new(format!("{cause}, and {}", own.cause), own.fix),
            (None, Some(obstacle)) => Diagnosis::new(format!("{cause}, since {}", obstacle.cause), obstacle.fix),
            (None, None) => Diagnosis::new(
                cause,
                "Add whatever is the same in all lanes to the pointer while that is a scalar, and scale each \
                 `tl.arange` before it is broadcast. In a loop, move only a scalar offset.",
            ),
        })
    }

    fn what(&self) -> Diagnosis {
        let found = self.on_statements().or_else(|| self.on_combining()).or_else(|| self.on_shapes());
        let found = found.or_else(|| self.on_integers()).or_else(|| self.on_chain()).or_else(|| self.on_floats());
        found.or_else(|| self.on_absorbed()).unwrap_or_else(|| self.on_anything())
    }

    fn on_statements(&self) -> Option<Diagnosis> {
        use OpKind::*;
        Some(match self.op.kind {
            Assert => Diagnosis::new("an assert tests each lane", ASSERT),
            Barrier => Diagnosis::new(
                "a barrier makes all work wait, and keeps a loop from being pipelined",
                "Keep values in tensors instead of passing them through memory, so that no barrier is needed.",
            ),
            Func | FuncFunc => Diagnosis::new(
                "tilesat's test of the sizes and strides runs in each program",
                "Make the sizes and strides that never change `tl.constexpr`, or give each program a larger block.",
            ),
            For | While | If | Yield | Condition => Diagnosis::new(
                "the loop or branch itself costs more than the work in it",
                "Use a larger block size, so that there are fewer trips.",
            ),
            Unknown | InlineAsm | Call | FuncCall | Print => Diagnosis::new(
                format!("tilesat cannot look into `{}`, and moves nothing across it", self.op.name()),
                "Write it with `tl` functions, or take it out if it is only for debugging.",
            ),
            _ => return None,
        })
    }

    fn on_combining(&self) -> Option<Diagnosis> {
        use OpKind::*;
        let (op, name) = (self.op, function(self.op));
        let source = self.pair.input.ty(*op.operands.first()?);
        let has_floats_only = self.pair.machine == Machine::Scratchpad && runs_by_element(self.rows);
        Some(match op.kind {
            Reduce if op.operands.len() > 1 => Diagnosis::new(
                format!("it reduces {} tensors together", op.operands.len()),
                "Reduce one tensor at a time: `tl.sum` of `x` and of `(x - mean) * (x - mean)` for a variance, and \
                 `tl.max` and then `tl.min(tl.where(x == best, index, n))` for an argmax.",
            ),
            Reduce if combiner(op).is_none() => Diagnosis::new(
                "the reduce has a function of its own",
                "Use `tl.sum`, `tl.max` or `tl.min`, and deal with special values before or after it.",
            ),
            Reduce if has_floats_only => Diagnosis::new(
                format!("no command reduces `{}` with `{name}`", dtype(source.elem()?)),
                "Convert to `tl.float32` before the reduce and back after it. Integers stay exact up to 2**24.",
            ),
            Reduce if source.rank() > 1 && source.shape().last().is_some_and(|&row| row < 4) => Diagnosis::new(
                format!("`{name}` works on a tile of {:?}, whose rows are very short", source.shape()),
                "Leave an axis of size one out, or order the axes so that the last is long.",
            ),
            Reduce if self.pair.input.executions(op) > 1.0 => Diagnosis::new(
                format!("`{name}` combines lanes on each trip of a loop"),
                "Accumulate a whole tile lane by lane in the loop, and reduce it once after the loop.",
            ),
            Reduce => Diagnosis::new(
                format!("`{name}` has a high fixed cost for a tile of {:?}", source.shape()),
                "Give each program several rows, and reduce them together along the last axis.",
            ),
            Scan | ExclusiveCumsum | DsaCumsum => Diagnosis::new(
                format!("each result of `{name}` waits for the one before"),
                "Write a sum as a `tl.dot` with a triangular matrix of ones, in blocks of 64, or scan many rows at once \
                 along the first axis. If only the total is needed, use a reduce.",
            ),
            Histogram => Diagnosis::new(
                "`tl.histogram` visits each element",
                "With few bins, sum `(x[:, None] == tl.arange(0, BINS)[None, :]).to(tl.float32)` along axis 0.",
            ),
            Dot => Diagnosis::new(
                format!("`tl.dot` multiplies tiles of {:?} and `{}`", source.shape(), dtype(source.elem()?)),
                "Use larger tiles, so that fewer dots each do more, and 16-bit inputs if their precision is enough.",
            ),
            _ => return None,
        })
    }

    fn on_shapes(&self) -> Option<Diagnosis> {
        use OpKind::*;
        let (op, input) = (self.op, &self.pair.input);
        Some(match op.kind {
            Broadcast => Diagnosis::new(
                format!(
                    "a broadcast from {:?} to {:?} writes out every copy",
                    input.ty(op.operands[0]).shape(),
                    input.ty(op.results[0]).shape()
                ),
                "Combine the values that vary along one axis before they meet the tile, so that one broadcast serves \
                 all, and keep it out of loops. With one row for each program, a value of the row is a scalar.",
            ),
            MakeRange => Diagnosis::new(
                "`tl.arange` is needed as data, and not only as an address or a mask",
                "Keep lane numbers out of the arithmetic. In the place of `tl.where(offsets < n, x, y)`, give the load \
                 an `other=`. If they are needed, load them from a `torch.arange` that is made once.",
            ),
            Splat | Constant if self.lanes() > 1 => Diagnosis::new(
                format!("one `{}` value is written to every lane", dtype(self.elems().last()?)),
                "Keep the value a scalar for as long as possible, and compute in `tl.float32` where a tile of it is needed.",
            ),
            Trans | Join | Split | Cat | Reshape | ConvertLayout | LocalAlloc | LocalLoad | LocalStore => {
                Diagnosis::new(
                    format!("`{}` moves elements to other lanes", function(op)),
                    "Load or store the tile in the order in which it is needed, or rearrange it once outside the loop.",
                )
            }
            Gather | Extract | Insert | ExtractSlice | InsertSlice | ExtractTile | InsertTile => Diagnosis::new(
                format!("`{}` picks its elements out of a whole tile", function(op)),
                "Load only the part that is needed, or pick whole rows along the first axis.",
            ),
            _ => return None,
        })
    }

    fn on_integers(&self) -> Option<Diagnosis> {
        use OpKind::*;
        let (op, python) = (self.op, self.pair.input.python());
        let is_division = matches!(op.kind, Divsi | Divui | Remsi | Remui | Floordivsi | Ceildivsi | Ceildivui);
        if is_division && self.pair.input.facts(op.operands[1]).constant.is_none() {
            let divisor = python.operand(op, 1);
            return Some(Diagnosis::new(
                format!("it divides integers by `{divisor}`, which is known only at run time"),
                format!(
                    "Take the quotient from `tl.program_id` and the remainder from `tl.arange`, so that only scalars are \
                     divided, or make `{divisor}` a `tl.constexpr`."
                ),
            ));
        }
        if self.lanes() == 1 {
            return None;
        }
        if self.elems().any(|elem| elem == Elem::I64) {
            return Some(wide("it works on a tensor of `tl.int64`".into()));
        }
        let has_floats_only = self.pair.machine == Machine::Scratchpad;
        match op.kind {
            _ if is_division => Some(Diagnosis::new(
                format!("it divides a tensor of integers by {}", python.operand(op, 1)),
                "Give the quotient and the remainder an axis each, so that nothing is divided, or pad to a power of two.",
            )),
            _ if self.is_in_generator() => Some(bits("it is a part of a random number generator".into())),
            Shli | Shrsi | Shrui | Mulhiui | Bitcast | ArithBitcast if has_floats_only => {
                Some(bits(format!("no command computes `{}`", python.op(op))))
            }
            _ if has_floats_only && op.kind.is_elementwise() && self.elems().last().is_some_and(Elem::is_int) => {
                let on_integers = self.elems().filter(|elem| elem.is_int() && *elem != Elem::I1).max()?;
                Some(Diagnosis::new(
                    format!("no single command computes `{}` on `{}`", python.op(op), dtype(on_integers)),
                    "Keep these values in `tl.float32`, in which integers are exact up to 2**24, and convert them once \
                     at the end.",
                ))
            }
            _ => None,
        }
    }

    /// Philox is the one common use of high products, and stays in integers from there on.
    fn is_in_generator(&self) -> bool {
        let input = &self.pair.input;
        let is_integer = |value| input.ty(value).elem().is_some_and(Elem::is_int);
        let behind = self.op.results.first().map(|&result| input.behind(result, is_integer)).unwrap_or_default();
        behind.into_iter().any(|value| input.definitions.op(value).is_some_and(|op| op.kind == OpKind::Mulhiui))
    }

    /// tilesat puts one loop round a chain of ops that each had their own, and that loop stands at the chain's last op.
    fn on_chain(&self) -> Option<Diagnosis> {
        use OpKind::*;
        let input = &self.pair.input;
        let result = self.op.results.first().or(self.op.operands.get(1));
        let result = *result.filter(|_| self.rows.iter().any(|row| row.op.kind == For))?;
        let is_elementwise = |value| input.definitions.op(value).is_some_and(|op| op.kind.is_elementwise());
        let chain = input.behind(result, is_elementwise).into_iter().filter(|&value| input.ty(value).lanes() > 1);
        chain.filter_map(|value| Some((input.definitions.op(value)?, input.ty(value)))).find_map(|(op, ty)| {
            let ends = |what: String| format!("it ends a chain of ops with {what} ({})", input.line_name(op));
            match op.kind {
                Shli | Shrsi | Shrui | Mulhiui => Some(bits(ends(format!("`{}`", input.python().op(op))))),
                _ => (ty.elem() == Some(Elem::I64)).then(|| wide(ends("a tensor of `tl.int64`".into()))),
            }
        })
    }

    fn on_floats(&self) -> Option<Diagnosis> {
        use OpKind::*;
        let (op, name) = (self.op, function(self.op));
        let (from, to) = (self.elems().next()?, self.elems().last()?);
        let is_function = is_function(op);
        Some(match op.kind {
            _ if self.elems().any(|elem| elem.is_float() && elem.bits() == 64) => Diagnosis::new(
                "it works on `tl.float64`",
                "Compute in `tl.float32`. A Python float that is passed or converted as a double widens all that it meets.",
            ),
            Maxnumf | Minnumf | Clampf if self.pair.machine == Machine::Scratchpad => Diagnosis::new(
                format!("`{name}` must skip a NaN"),
                "Pass `propagate_nan=tl.PropagateNan.ALL`, or optimize with `--fast-math=nnan`.",
            ),
            Divf | PreciseDivf | Remf => Diagnosis::new(
                "it divides each element",
                "Compute the reciprocal once, before it is broadcast and outside loops, and multiply by it, or optimize \
                 with `--fast-math=arcp`.",
            ),
            Select => Diagnosis::new(
                "`tl.where` needs its condition and both of its sides in every lane",
                "Give the load an `other=` instead, or use `tl.maximum` or a product where they say the same.",
            ),
            _ if is_function && (runs_by_element(self.rows) || self.is_library_routine()) => {
                let example = match name.rsplit('.').next() {
                    Some("pow" | "powf" | "powi") => "such as `x * x` for a square, or `tl.exp(y * tl.log(x))`",
                    Some("tan") => "as `tl.sin(x) / tl.cos(x)`",
                    Some("erf") => "such as the `tanh` form of a GELU",
                    Some("log1p" | "log10" | "expm1") => "such as `tl.log` or `tl.exp`, if their precision is enough",
                    _ => "or as a polynomial",
                };
                Diagnosis::new(
                    format!("no command computes `{name}`"),
                    format!("Write it with the functions that `tilesat targets show` lists as commands, {example}."),
                )
            }
            _ if is_function => Diagnosis::new(
                format!("`{name}` is a slow function"),
                "Apply it before values are broadcast and outside loops, and reuse its result. `--fast-math=afn` allows \
                 cheaper forms.",
            ),
            kind if matches!(kind.signature(), Some(Signature::Cast(..))) => Diagnosis::new(
                format!("it converts `{}` to `{}`", dtype(from), dtype(to)),
                "Keep the values in one type, or convert between signed 32-bit integers and `tl.float32`. For a \
                 condition, write `tl.where(condition, 1.0, 0.0)`.",
            ),
            _ => return None,
        })
    }

    /// The cost of a pattern stands at its last op, and that of a view at the op that reads it.
    fn on_absorbed(&self) -> Option<Diagnosis> {
        let (input, output) = (&self.pair.input, &self.pair.output);
        let result = *self.op.results.first().filter(|_| output.cycles_at(self.op.position) > 1.5 * self.floor)?;
        let absorbed =
            |value| input.definitions.op(value).filter(|op| output.cycles_at(op.position) < 0.1 * self.floor);
        let behind = input.behind(result, |value| value == result || absorbed(value).is_some());
        behind.into_iter().filter_map(absorbed).find_map(|op| {
            let inner = Subject { op, ..*self };
            let Diagnosis { cause, fix } = match op.kind {
                OpKind::Split | OpKind::Trans | OpKind::Gather | OpKind::Join => inner.on_shapes(),
                _ => inner.on_floats().filter(|_| is_function(op)),
            }?;
            Some(Diagnosis::new(format!("it takes in {}, where {cause}", input.line_name(op)), fix))
        })
    }

    /// A listing shows a routine of the run-time library as one command, but no real one is this dear.
    fn is_library_routine(&self) -> bool {
        self.pair.machine == Machine::Scratchpad && self.rows.iter().map(Row::cycles).sum::<f64>() > 20.0 * self.floor
    }

    fn on_anything(&self) -> Diagnosis {
        let (input, lanes) = (&self.pair.input, grouped(self.lanes()));
        let repeats = |&result| {
            let mut axes = input.facts(result).steps.iter().zip(input.ty(result).shape());
            axes.any(|(&step, &size)| step == Step::UNIFORM && size > 1)
        };
        if self.op.results.first().is_some_and(repeats) {
            return Diagnosis::new(
                format!("it computes {lanes} elements, of which many are copies of each other"),
                "Compute it before its operands are broadcast.",
            );
        }
        let executions = input.executions(self.op);
        let often = if executions > 1.0 { format!(", {} times", grouped(executions as u64)) } else { String::new() };
        Diagnosis::new(
            if self.lanes() == 1 {
                format!("it works on a scalar{often}")
            } else {
                format!("it works on only {lanes} elements at once{often}")
            },
            "Use a larger block size, so that each op does more and fewer programs or trips are needed.",
        )
    }
}

const ASSERT: &str = "Check the indices once on the host, and take the `tl.device_assert` out. Under `torch.compile`, set \
     `torch._inductor.config.assert_indirect_indexing = False`.";

fn is_function(op: &Op) -> bool {
    matches!(op.kind, OpKind::ExternElementwise | OpKind::Declared) || op.name().starts_with("math.")
}

fn wide(cause: String) -> Diagnosis {
    Diagnosis::new(
        cause,
        "Keep tensors of indices and counts in `tl.int32`, and pass them as `torch.int32`. Where an offset may exceed \
         2**31, widen only its scalar part and add that to the pointer first.",
    )
}

fn bits(cause: String) -> Diagnosis {
    Diagnosis::new(
        cause,
        "For random numbers, use all four results of `tl.rand4x`, fewer `n_rounds`, or a tensor that was filled \
         beforehand. For packed data, use `*` and `//` by powers of two, or unpack it once beforehand.",
    )
}
