//! What Triton's axis analysis believes of integers and pointers, and the two ways in which it is wrong.
//!
//! It finds runs of consecutive or equal elements, and how the first of each run is aligned. Triton then computes one
//! element for a whole run, and accesses a run as one vector.
//!
//! - It takes `[8 9 10 11] / 4` to be constant, and the remainders to be consecutive. But `[-8 -7 -6 -5] / 4` is
//!   `[-2 -1 -1 -1]`, since a signed division rounds towards zero.
//! - It keeps the alignment of a run's first element when an op breaks the run up. So `range + range` is taken to be a
//!   multiple of 16 in every lane, and a row that starts there is accessed as an aligned vector.

use smallvec::{SmallVec, smallvec};

use crate::facts::{Facts, OpView};
use crate::ir::{Attr, Elem, Function, IntPredicate, Op, OpKind, Type, Value};
use crate::target::Quirk;

/// The logarithm that stands for the divisibility of zero.
const MOST: u8 = 62;

/// Base-two logarithms, along one axis. Pointers are aligned in bytes.
#[derive(Clone, Copy, Default)]
pub struct Axis {
    pub consecutive: u8,
    pub equal: u8,
    /// Of the first element of each run of consecutive ones, as Triton has it.
    pub aligned: u8,
    /// The same, without Triton's mistake.
    truly_aligned: u8,
}

type Axes = SmallVec<[Axis; 2]>;

impl Axis {
    fn aligned_to(self, log: u8) -> Self {
        Self { aligned: log.min(MOST), truly_aligned: log.min(MOST), ..self }
    }

    /// Both alignments of the first elements, once the runs are cut to this length.
    fn in_runs_of(self, consecutive: u8) -> [u8; 2] {
        let most = if consecutive < self.consecutive { consecutive } else { MOST };
        [self.aligned.min(most), self.truly_aligned.min(most)]
    }

    fn with_alignments(self, [aligned, truly_aligned]: [u8; 2]) -> Self {
        Self { aligned: aligned.min(MOST), truly_aligned: truly_aligned.min(MOST), ..self }
    }

    /// Of a value that is one or the other, in runs that are at most so long.
    fn either(self, other: Self, most: u8) -> Self {
        let consecutive = self.consecutive.min(other.consecutive).min(most);
        let (a, b) = (self.in_runs_of(consecutive), other.in_runs_of(consecutive));
        Self { consecutive, equal: self.equal.min(other.equal).min(most), ..self }
            .with_alignments([a[0].min(b[0]), a[1].min(b[1])])
    }
}

fn log(number: i64) -> u8 {
    (number.trailing_zeros() as u8).min(MOST)
}

fn unit_bytes(ty: &Type) -> u8 {
    ty.elem().and_then(Elem::pointee).map_or(0, |pointee| log(pointee.bytes().max(1) as i64))
}

/// Whether, by its facts alone, the op could be a division that Triton gets wrong. Extraction steers by this, since
/// the exact answer needs the whole function and its hints.
pub fn may_divide_wrongly(view: &OpView) -> bool {
    let (OpKind::Divsi | OpKind::Remsi, [dividend, divisor]) = (view.kind, view.operands) else { return false };
    let counts_up = dividend.facts.steps.iter().any(|step| step.nominal() == Some(1));
    counts_up && dividend.facts.range.lo < 0 && divisor.facts.trailing_zeros > 0
}

/// `widest` is the most bytes that a thread accesses at once.
pub fn audit(function: &Function, facts: &[Facts], widest: u64, report: &mut dyn FnMut(&Op, Quirk)) {
    let analysis = Analysis::new(function, facts);
    function.op.walk(&mut |op| {
        let axes = |place: usize| analysis.values[op.operands[place].index()].iter().enumerate();
        match op.kind {
            OpKind::Divsi | OpKind::Remsi if facts[op.operands[0].index()].range.lo < 0 => {
                let is_in_runs = axes(0).any(|(axis, _)| analysis.run_of_quotient(op, axis) > 0);
                if is_in_runs {
                    report(op, Quirk::NegativeQuotient);
                }
            }
            OpKind::Load | OpKind::Store | OpKind::AtomicRmw => {
                let unit = unit_bytes(function.values.ty(op.operands[0]));
                let vector = |it: &Axis| it.aligned.min(it.consecutive + unit).min(widest.max(1).ilog2() as u8);
                if axes(0).any(|(_, it)| vector(it) > it.truly_aligned.max(unit)) {
                    report(op, Quirk::FalseAlignment);
                }
            }
            _ => {}
        }
    });
}

pub struct Analysis<'a> {
    function: &'a Function,
    facts: &'a [Facts],
    /// By value. A scalar has one axis.
    values: Vec<Axes>,
}

impl<'a> Analysis<'a> {
    pub fn new(function: &'a Function, facts: &'a [Facts]) -> Self {
        let unknown = |ty: &Type| smallvec![Axis::default(); ty.rank().max(1)];
        let mut analysis = Self { function, facts, values: function.values.types().map(unknown).collect() };
        for (place, &parameter) in function.params().iter().enumerate() {
            let aligned = Axis::default().aligned_to(log(function.divisibility(place)));
            analysis.values[parameter.index()].fill(aligned);
        }
        function.op.walk(&mut |op| analysis.visit(op));
        analysis
    }

    pub fn of(&self, value: Value, axis: usize) -> Axis {
        self.values[value.index()].get(axis).copied().unwrap_or_default()
    }

    fn length(&self, value: Value, axis: usize) -> u8 {
        self.function.values.ty(value).shape().get(axis).map_or(0, |&size| log(size))
    }

    fn visit(&mut self, op: &Op) {
        if let (OpKind::For, Some(body)) = (op.kind, op.body(0)) {
            let counter = self.of(op.operands[0], 0).either(self.of(op.operands[2], 0), 0);
            self.values[body.args[0].index()].fill(counter);
            // Triton also looks at what is yielded, so it believes no more than this.
            for ((initial, argument), result) in op.operands[3..].iter().zip(&body.args[1..]).zip(&op.results) {
                self.values[argument.index()] = self.values[initial.index()].clone();
                self.values[result.index()] = self.values[initial.index()].clone();
            }
        } else if let &[result] = &op.results[..] {
            let axes = 0..self.values[result.index()].len();
            self.values[result.index()] = axes.map(|axis| hinted(op, axis, self.along(op, result, axis))).collect();
        }
    }

    /// The length of the runs in which Triton takes a quotient to be constant, and a remainder to be consecutive.
    fn run_of_quotient(&self, op: &Op, axis: usize) -> u8 {
        let (dividend, divisor) = (self.of(op.operands[0], axis), self.of(op.operands[1], axis));
        let length = self.length(op.operands[0], axis);
        let is_whole = dividend.consecutive == length && divisor.equal == length;
        if is_whole { length.min(dividend.aligned).min(divisor.aligned) } else { 0 }
    }

    fn along(&self, op: &Op, result: Value, axis: usize) -> Axis {
        use OpKind::*;
        let operand = |place: usize| op.operands.get(place).map_or_else(Axis::default, |&it| self.of(it, axis));
        let (a, b, length) = (operand(0), operand(1), self.length(result, axis));
        let constant = |place: usize| self.facts[op.operands[place].index()].int();
        let plain = Axis { equal: a.equal.min(b.equal), ..Axis::default() };
        if let Some(value) = self.facts[result.index()].int() {
            return Axis { equal: length, ..Axis::default() }.aligned_to(log(value));
        }
        match op.kind {
            MakeRange => Axis { consecutive: length, ..plain }.aligned_to(log(op.attrs.int("start").unwrap_or(1))),
            Splat => Axis { consecutive: 0, equal: length, ..self.of(op.operands[0], 0) },
            Broadcast if self.length(op.operands[0], axis) == 0 => Axis { consecutive: 0, equal: length, ..a },
            Broadcast | Extsi | Extui | Trunci | Bitcast | ConvertLayout => a,
            Trans => {
                let from = op.attrs.ints("order").and_then(|order| order.get(axis));
                from.map_or(plain, |&from| self.of(op.operands[0], from as usize))
            }
            ExpandDims => match op.attrs.int("axis").unwrap_or(0) as usize {
                added if added != axis => self.of(op.operands[0], axis - usize::from(added < axis)),
                _ => self.values[op.operands[0].index()]
                    .iter()
                    .fold(plain.aligned_to(MOST), |all, &it| all.either(it, 0)),
            },
            Addi | Subi | AddPtr => {
                let shifted = if op.kind == Subi { 0 } else { a.equal.min(b.consecutive) };
                let consecutive = a.consecutive.min(b.equal).max(shifted);
                let unit = unit_bytes(self.function.values.ty(result));
                let cut = if consecutive < a.consecutive { consecutive + unit } else { MOST };
                let truly = a.truly_aligned.min(cut).min(b.in_runs_of(consecutive)[1] + unit);
                Axis { consecutive, ..plain }.with_alignments([a.aligned.min(b.aligned + unit), truly])
            }
            Muli | Divsi | Divui if constant(1) == Some(1) => a,
            Muli if constant(0) == Some(1) => b,
            Muli => plain.with_alignments([0, 1].map(|it| a.in_runs_of(0)[it] + b.in_runs_of(0)[it])),
            Shli | Shrsi | Shrui | Divsi | Divui => {
                let by = match (op.kind, constant(1)) {
                    (Shli, by) => by.unwrap_or(0).clamp(0, MOST.into()),
                    (Shrsi | Shrui, Some(by)) => -by.clamp(0, MOST.into()),
                    (_, Some(divisor)) if divisor.unsigned_abs().is_power_of_two() => -i64::from(log(divisor)),
                    _ => -i64::from(MOST),
                };
                let runs = if matches!(op.kind, Divsi | Divui) { self.run_of_quotient(op, axis) } else { 0 };
                let alignments = a.in_runs_of(0).map(|it| it.saturating_add_signed(by as i8));
                Axis { equal: plain.equal.max(runs), ..plain }.with_alignments(alignments)
            }
            Remsi | Remui if b.equal > 0 || length == 0 => {
                let consecutive = self.run_of_quotient(op, axis);
                let truly = a.in_runs_of(consecutive)[1].min(b.in_runs_of(0)[1]);
                Axis { consecutive, ..plain }.with_alignments([a.aligned.min(b.aligned), truly])
            }
            Maxsi | Maxui | Minsi | Minui => a.either(b, MOST),
            Select if !self.function.values.ty(op.operands[0]).is_tensor() => b.either(operand(2), MOST),
            Select => b.either(operand(2), a.equal),
            Load => Axis { equal: if op.operands.len() > 1 { plain.equal } else { a.equal }, ..plain },
            // `[8 9 10 11] < 12` is the same in all four lanes, and so it is for any other multiple of four.
            Cmpi => {
                let (run, bound) = match IntPredicate::of(&op.attrs) {
                    Some(IntPredicate::Slt | IntPredicate::Sge | IntPredicate::Ult | IntPredicate::Uge) => (a, b),
                    Some(IntPredicate::Sgt | IntPredicate::Sle | IntPredicate::Ugt | IntPredicate::Ule) => (b, a),
                    _ => return plain,
                };
                let alike = if bound.equal == length { run.consecutive.min(run.aligned).min(bound.aligned) } else { 0 };
                Axis { equal: plain.equal.max(alike), ..plain }
            }
            Remsi | Remui | Andi | Ori | Xori => plain,
            _ => Axis::default(),
        }
    }
}

/// What `tl.multiple_of` and its kin promise takes the place of what was found. A hint reads `dense<[1, 16]> : ...`.
fn hinted(op: &Op, axis: usize, found: Axis) -> Axis {
    let hint = |name: &str| {
        let Attr::Opaque(hint) = op.attrs.get(name)? else { return op.attrs.int(name).map(log) };
        let list = hint.meaning.strip_prefix("dense<")?.split('>').next()?.trim_matches(['[', ']']);
        list.split(',').nth(axis).unwrap_or(list).trim().parse().ok().map(log)
    };
    Axis {
        consecutive: hint("tt.contiguity").unwrap_or(found.consecutive),
        equal: hint("tt.constancy").unwrap_or(found.equal),
        ..hint("tt.divisibility").map_or(found, |aligned| found.aligned_to(aligned))
    }
}
