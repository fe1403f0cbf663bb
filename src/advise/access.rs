//! Why a load, a store or an atomic is dear, and what to write instead.

use super::kernel::{Kernel, Row, is_access, mask_of};
use super::obstacles::{self, Obstacle};
use super::python::dtype;
use super::{Diagnosis, Machine, Pair, compute, listed};
use crate::batch::grouped;
use crate::facts::Step;
use crate::ir::{Op, OpKind};
use crate::target::Access;

/// An access that runs so many times as often as in the input has been split into pieces.
const SPLIT: f64 = 2.5;
/// Of the obstacles of one access, so many are named.
const MOST_OBSTACLES: usize = 3;
pub const ONE_DMA: &str = "one DMA";
const HAS: &str = "the address has ";

/// How the ops in the place of one access reach memory.
pub struct Transfers<'a> {
    dearest: Option<&'a Row<'a>>,
    /// For one execution of the access.
    count: f64,
}

impl<'a> Transfers<'a> {
    /// `kernel` is the input or the output, and `access` an op of the input.
    pub fn of(pair: &Pair, kernel: &'a Kernel<'a>, access: &Op) -> Self {
        let rows = || kernel.rows_at(access.position).iter().filter(|row| is_access(row.op));
        let count = rows().map(|row| row.line.executions).sum::<f64>() / pair.input.executions(access).max(1e-9);
        Self { dearest: rows().max_by(|a, b| a.cycles().total_cmp(&b.cycles())), count }
    }

    /// Atomics are not counted as either kind of access, but only one that goes by elements has a loop.
    fn is_by_element(&self) -> bool {
        self.dearest.is_some_and(|row| {
            row.line.access == Some(Access::Unstructured) || row.line.access.is_none() && row.line.has_scalar_loop()
        })
    }

    /// Whether a whole transfer has a loop beside it, which fills what its mask leaves out.
    fn is_filled(&self) -> bool {
        self.dearest.is_some_and(|row| row.line.access == Some(Access::Structured) && row.line.has_scalar_loop())
    }

    fn is_split(&self) -> bool {
        self.count >= SPLIT
    }

    /// As in "this is ...", on a machine with a DMA engine.
    pub fn described(&self, kernel: &Kernel) -> String {
        let strides = self.dearest.and_then(|row| {
            let rows_of_one = kernel.ty(row.op.operands[0]).shape().last() == Some(&1);
            obstacles::in_strides(kernel, row.op).filter(|_| !rows_of_one)
        });
        match strides {
            _ if self.is_by_element() => "a DMA for each element".into(),
            _ if self.is_split() => format!("{} DMAs", grouped(self.count.round() as u64)),
            Some(Obstacle::Stride(Step::Runtime, _)) => "a DMA for each element whenever that stride is not 1".into(),
            Some(_) => "a DMA for each element".into(),
            None if self.dearest.is_none() => "no access of its own".into(),
            None => ONE_DMA.into(),
        }
    }
}

pub(super) fn diagnose(pair: &Pair, access: &Op, floor: f64) -> Diagnosis {
    let transfers = Transfers::of(pair, &pair.output, access);
    if let Some(diagnosis) = compute::in_stored_value(pair, access).filter(|_| !transfers.is_by_element()) {
        return diagnosis;
    }
    let found = obstacles_of(pair, access, &transfers);
    if found.is_empty() {
        return without_obstacle(pair, access, &transfers);
    }
    let times = pair.output.cycles_at(access.position) / floor.max(1.0);
    let is_refused = pair.output.cost.problems.iter().any(|problem| problem.position == access.position);
    let consequence = match (pair.machine, found[0].1) {
        (Machine::Scratchpad, Obstacle::CutRows) => "this is a DMA for each row wherever it does".into(),
        (Machine::Scratchpad, Obstacle::Filled(_)) => {
            "the scalar core writes the whole tile one element at a time".into()
        }
        (Machine::Scratchpad, Obstacle::Remainder(_)) if is_refused && !transfers.is_by_element() => {
            "this does not compile, and would at best be a DMA for each element".into()
        }
        (Machine::Scratchpad, _) => match transfers.described(&pair.output) {
            one if one == ONE_DMA => format!("this costs {times:.1} times as much as a dense DMA"),
            several => format!("this is {several}"),
        },
        (Machine::Simt, _) => {
            format!("threads do not share their transactions, and this costs {times:.1} times a coalesced access")
        }
        (Machine::Lanewise, _) => "each element is moved by itself".into(),
    };
    let said: Vec<Diagnosis> = found.iter().map(|&(kernel, it)| say(pair.machine, kernel, access, it)).collect();
    let fixes: Vec<&str> = said.iter().map(|it| it.fix.as_str()).collect();
    // The obstacles in the address come first, and share their first words.
    let cause =
        |(place, it): (usize, &Diagnosis)| it.cause.strip_prefix(HAS).filter(|_| place > 0).unwrap_or(&it.cause).into();
    Diagnosis::new(format!("{}, so {consequence}", listed(said.iter().enumerate().map(cause))), fixes.join(" "))
}

/// Why the indices of an access are computed for each element, and not taken as a base and strides.
pub(super) fn first_obstacle(pair: &Pair, access: &Op) -> Option<Diagnosis> {
    let input = &pair.input;
    let in_address = obstacles::in_address(input, access).into_iter().next();
    let found =
        in_address.or_else(|| obstacles::in_mask(input, access).filter(|_| pair.machine == Machine::Scratchpad));
    found.map(|obstacle| say(pair.machine, input, access, obstacle))
}

/// Each with the kernel whose ops it names.
fn obstacles_of<'a>(pair: &'a Pair, access: &Op, transfers: &Transfers<'a>) -> Vec<(&'a Kernel<'a>, Obstacle<'a>)> {
    let (input, output, has_dma) = (&pair.input, &pair.output, pair.machine == Machine::Scratchpad);
    // If tilesat has made one transfer of it, the obstacles in the input's address and mask are gone.
    if has_dma
        && !transfers.is_by_element()
        && !transfers.is_split()
        && let Some(row) = transfers.dearest
    {
        let of_mask =
            if transfers.is_filled() { Some(Obstacle::Filled(row.op)) } else { obstacles::cut_rows(output, row.op) };
        let left = obstacles::in_strides(output, row.op).into_iter().chain(of_mask);
        let left: Vec<_> = left.map(|obstacle| (output, obstacle)).collect();
        if !left.is_empty() {
            return left;
        }
    }
    let mut found = obstacles::in_address(input, access);
    found.extend(obstacles::in_mask(input, access).filter(|_| has_dma));
    // Threads can be laid along any axis.
    found.extend(obstacles::in_strides(input, access).filter(|it| has_dma || !matches!(it, Obstacle::Transposed(_))));
    if found.is_empty() && has_dma {
        let spelling = obstacles::in_spelling(input, access).filter(|_| transfers.is_by_element());
        found.extend(spelling.or_else(|| obstacles::cut_rows(input, access)));
    }
    // On a GPU, an atomic costs the same wherever its lanes go.
    found.retain(|_| pair.machine != Machine::Simt || matches!(access.kind, OpKind::Load | OpKind::Store));
    found.into_iter().take(MOST_OBSTACLES).map(|obstacle| (input, obstacle)).collect()
}

fn say(machine: Machine, kernel: &Kernel, access: &Op, obstacle: Obstacle) -> Diagnosis {
    let python = kernel.python();
    let has = |op: &Op| format!("{HAS}`{}` ({})", python.op(op), kernel.line_name(op));
    match obstacle {
        Obstacle::Loaded(load) => loaded(machine, kernel, access, load),
        Obstacle::Remainder(op) => {
            let (index, size) = (python.atom(op, 0), python.atom(op, 1));
            let mut fix = format!(
                "Do not split a flat index. Give the coordinate `{index} % {size}` an axis of its own, as \
                 `tl.arange(0, BLOCK)` with the mask `< {size}`, and take the outer coordinates from `tl.program_id` \
                 or a loop, where `//` and `%` work on scalars."
            );
            if !has_quotient_beside(kernel, op) {
                fix = format!(
                    "If `% {size}` only keeps lanes in bounds, drop it and mask with `{index} < {size}`. If it \
                     repeats or rotates a row, give that row an axis of its own, or move each of its parts by itself."
                );
            }
            // A mask on an inner axis would make a DMA of each row.
            if machine == Machine::Scratchpad
                && kernel.facts(op.operands[1]).int().is_some_and(|size| size.count_ones() > 1)
            {
                fix += &format!(" In a tile of several rows, move {size} as unmasked parts that are powers of two.");
            }
            Diagnosis::new(has(op), fix)
        }
        Obstacle::Quotient(op) => Diagnosis::new(
            has(op),
            format!(
                "Neighbouring lanes share the value of `{}`. Give it an axis of its own or take it from \
                 `tl.program_id`, move each distinct element once, and repeat it by broadcasting.",
                python.op(op)
            ),
        ),
        Obstacle::Clamped(op) => Diagnosis::new(
            has(op),
            "Do not clamp or choose indices lane by lane. Use the plain index and a mask for the lanes that are in \
             bounds. If there are two cases, load each with its own mask and choose between the values with `tl.where`.",
        ),
        Obstacle::Computed(op) => Diagnosis::new(
            has(op),
            "Write the address as `base + tl.arange(0, BLOCK) * stride` along each axis, with scalars for the rest. If \
             only some axes are irregular, loop over those and keep the contiguous one in the tile.",
        ),
        Obstacle::Opaque(value) => Diagnosis::new(
            format!("nothing shows the steps of `{}`", python.name(value).unwrap_or_else(|| "its pointers".into())),
            "Keep only a scalar offset in a parameter, a loop or a branch, and add `tl.arange(0, BLOCK)` to it at the access.",
        ),
        Obstacle::Mask(op) => {
            let cause = format!("the mask has the condition `{}` ({})", python.op(op), kernel.line_name(op));
            let fix = if access.kind == OpKind::Load {
                "Keep only bounds such as `offsets < n` in the mask, and apply the rest to the loaded value with \
                 `tl.where`, if the other lanes are safe to read. For a lower bound, move the start of the tile instead."
            } else {
                "Keep only bounds such as `offsets < n` in the mask. Move the start of the tile for a lower bound. For \
                 any other condition, write `tl.where(condition, new, old)`, if no other program writes those lanes."
            };
            Diagnosis::new(cause, fix)
        }
        Obstacle::Spelling(op) => Diagnosis::new(
            format!("{}, which the compiler does not read as a base and strides", has(op)),
            "Compute everything that is the same in all lanes on scalars, add it to the pointer first, and then add \
             `tl.arange(0, BLOCK) * stride` for each axis.",
        ),
        Obstacle::Stride(step, factor) => stride(step, factor.map(|(product, place)| python.operand(product, place))),
        Obstacle::Transposed(axis) => Diagnosis::new(
            format!("neighbours in memory lie along axis {axis} of the tile and not along its last"),
            "Unless the kernel is there to transpose, swap the axes of its tiles, so that the index that steps by one is \
             the `[None, :]` one, or store the tensor transposed.",
        ),
        Obstacle::CutRows => Diagnosis::new(
            "the mask may cut the rows of the tile short",
            "Leave the mask off the last axis: pad the tensor, mask only the last tile, or move a constant width as \
             parts that are powers of two, such as 8 + 4 for 12. Otherwise use fewer and longer rows.",
        ),
        Obstacle::Filled(load) => {
            let elem = load.results.first().and_then(|&result| kernel.ty(result).elem());
            Diagnosis::new(
                format!("no command fills the masked-off lanes of a `{}` tile", elem.map_or_else(String::new, dtype)),
                "Load whole tiles with no mask, and mask only the last one. Or keep the tensor in a type of 16 or 32 bits.",
            )
        }
    }
}

/// Whether `remainder` is one coordinate of a flat index, and not only a wrap.
fn has_quotient_beside(kernel: &Kernel, remainder: &Op) -> bool {
    let is_quotient = |op: &Op| matches!(op.kind, OpKind::Divsi | OpKind::Divui | OpKind::Floordivsi);
    let dividend = remainder.operands[0];
    kernel.definitions.op(dividend).is_some_and(is_quotient)
        || kernel.function.op.any(&|op| is_quotient(op) && op.operands[0] == dividend)
}

fn loaded(machine: Machine, kernel: &Kernel, access: &Op, load: &Op) -> Diagnosis {
    let name = kernel.python().name(load.results[0]).map_or_else(String::new, |name| format!(" `{name}`"));
    let cause = format!("{HAS}the indices{name} that {} loads", kernel.line_name(load));
    let pointers = access.operands[0];
    let (shape, steps) = (kernel.ty(pointers).shape(), &kernel.facts(pointers).steps);
    let has_dense_rows = shape.last() > Some(&1) && steps.last().is_some_and(|&step| step != Step::Irregular);
    let fix = match (has_dense_rows, access.kind) {
        (true, _) => {
            "Each index picks a row, so make the rows long and few: a larger block along the last axis, and a \
             smaller one along the indices."
                .into()
        }
        (false, OpKind::Load) => format!(
            "If an index picks a whole row, load it as a scalar, and then the row as `base + index * stride + \
             tl.arange(0, BLOCK)`. If the indices pick single elements of a table that fits {}, load the whole table \
             and use `tl.gather`.",
            if machine == Machine::Simt { "in a tile" } else { "in local memory" }
        ),
        (false, _) => {
            "If an index picks a whole row, load it as a scalar, and write the row at `base + index * stride + \
             tl.arange(0, BLOCK)`. Otherwise turn the scatter round: let each program own a dense range of the output, \
             and collect what belongs there."
                .into()
        }
    };
    Diagnosis { cause, fix }
}

fn stride(step: Step, factor: Option<String>) -> Diagnosis {
    let named = factor.map_or_else(|| "of a stride".into(), |factor| format!("`{factor}`"));
    match step.nominal() {
        None => Diagnosis::new(
            format!("the last axis steps by the run-time value {named}"),
            "If that stride is 1, make it a `tl.constexpr`, or call `.contiguous()` on the tensor and leave it out. If \
             it is not, add the axis that is contiguous in memory to the tile as its last.",
        ),
        Some(0) => Diagnosis::new(
            "all lanes of the last axis have one address",
            "Leave that axis out of the address, and broadcast the loaded value instead.",
        ),
        Some(-1) => Diagnosis::new(
            "the last axis runs backwards through memory",
            "Move the tile in ascending order, and reverse its values with `tl.flip`.",
        ),
        Some(step @ 2..=8) => Diagnosis::new(
            format!("the last axis steps by {step} elements"),
            format!(
                "Move all {step} interleaved parts at once as one dense tile of shape `[BLOCK, {step}]`, and separate or \
                 combine them with `tl.split` and `tl.join`."
            ),
        ),
        Some(step) => Diagnosis::new(
            format!("the last axis steps by {step} elements"),
            "Add the axis that is contiguous in memory to the tile as its last, so that one program handles several \
             neighbouring columns, or store the tensor transposed.",
        ),
    }
}

/// An access whose address and mask are as they should be.
fn without_obstacle(pair: &Pair, access: &Op, transfers: &Transfers) -> Diagnosis {
    let ty = pair.input.ty(*access.results.first().unwrap_or_else(|| &access.operands[1]));
    let (executions, bytes) = (pair.input.executions(access), grouped(ty.bytes()));
    let often = if executions > 1.0 { format!(", {} times", grouped(executions as u64)) } else { String::new() };
    if !matches!(access.kind, OpKind::Load | OpKind::Store) {
        let is_masked = mask_of(access).is_some() && pair.machine == Machine::Scratchpad;
        let cause = match ty.lanes() {
            1 => format!("an atomic reads, updates and writes one element under a lock{often}"),
            _ if is_masked && transfers.is_by_element() => "a masked atomic updates one element at a time".into(),
            lanes => format!("an atomic updates each of its {} elements under a lock{often}", grouped(lanes)),
        };
        let unmasked =
            if is_masked { " Or pad the buffer, add zeros in the spare lanes, and drop the mask." } else { "" };
        let fix =
            "Accumulate in the program, and store its partial result to a slot of its own for a second kernel to sum.";
        return Diagnosis::new(cause, format!("{fix}{unmasked}"));
    }
    match ty.shape() {
        _ if ty.lanes() == 1 => Diagnosis::new(
            format!("it moves a single element{often}, and starting a transfer costs far more than its bytes"),
            "Move the elements of many trips or programs as one tensor, or pass the value as an argument of the kernel.",
        ),
        _ if pair.machine == Machine::Scratchpad && (transfers.is_by_element() || transfers.is_split()) => {
            Diagnosis::new(
                format!(
                    "the compiler does not take its address and mask as one tile, so this is {}",
                    transfers.described(&pair.output)
                ),
                "Write the address at the access as a scalar base plus `tl.arange(0, BLOCK) * stride` for each axis, and the \
             mask as `offsets < n` for each axis.",
            )
        }
        [.., rows, row] if *rows > 1 => Diagnosis::new(
            format!("it moves {} rows of only {row} elements{often}", grouped(ty.lanes() / (*row).max(1) as u64)),
            "Make the tile longer along the axis that is contiguous in memory, and shorter along the others.",
        ),
        _ => Diagnosis::new(
            format!("it moves only {bytes} bytes{often}, so starting the transfer is much of its cost"),
            "Use a larger block size, so that fewer programs or trips each move more.",
        ),
    }
}
