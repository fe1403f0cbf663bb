//! Running blocks: control flow, calls, the budget, and handing each other op to its file.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::elementwise::Elementwise;
use super::memory::Memory;
use super::numbering::Numbering;
use super::threads::Threads;
use super::value::count;
use super::{
    Cause, Datum, Fetches, Lane, Launch, MAX_LANES, Observer, Run, Settings, Step, halt, undefined, unsupported,
};
use crate::diagnostic::Diagnostic;
use crate::ir::{Block, DYNAMIC, Elem, Module, Op, OpKind, Position, Type, Value};

/// What starting an op costs, beside one step for each element.
const STEPS_PER_OP: u64 = 8;
/// The most elements that all values together may hold.
const MAX_HELD_LANES: usize = 1 << 26;
/// Of regions and calls together.
const MAX_DEPTH: usize = 512;

/// What that other program writes, one after another, until the wait ends.
const RELEASES: [i64; 5] = [1, 0, 2, 3, -1];

pub type Data = SmallVec<[Datum; 4]>;

/// In which the programs run.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Forward,
    Backward,
    /// Forward, with some other program that changes the memory on which one waits.
    Helped,
}

#[derive(Clone)]
struct Slot {
    datum: Datum,
    /// Its only use is in the block that defines it, and so may consume it.
    is_used_once: bool,
    /// Its type has known elements and a fixed shape within the limit.
    is_plain: bool,
}

pub struct Machine<'a, 'launch> {
    pub module: &'a Module,
    functions: FxHashMap<&'a str, &'a Op>,
    callers: Vec<&'a str>,
    slots: Vec<Slot>,
    held_lanes: usize,
    depth: usize,
    steps: u64,
    work: u64,
    grid: [u32; 3],
    program: [u32; 3],
    observer: Option<Observer<'a>>,
    pub settings: Settings,
    pub memory: Memory<'launch>,
    /// By the [`Value::index`] of the result.
    pub operations: Vec<Option<Elementwise>>,
    pub numbering: Numbering,
    hazard: Option<Diagnostic>,
    pub writers: FxHashSet<Position>,
    pub last_writer: Option<Position>,
    arms: FxHashSet<(Position, bool)>,
    pub fetches: Fetches,
    pub threads: Option<Threads<'a>>,
    /// Under [`Order::Helped`], what atomics and volatile loads have read on this trip of a loop.
    pub polled: Option<Vec<(u64, Elem)>>,
}

pub fn run<'a>(
    module: &'a Module,
    launch: &Launch,
    settings: Settings,
    order: Order,
    observer: Option<Observer<'a>>,
) -> Step<Run> {
    let (kernel, arguments) = launch.bind(module)?;
    let mut machine = Machine {
        module,
        functions: super::launch::definitions(module).into_iter().map(|op| (super::launch::name(op), op)).collect(),
        callers: Vec::new(),
        slots: slots(module),
        held_lanes: 0,
        depth: 0,
        steps: 0,
        work: 0,
        grid: launch.grid,
        program: [0; 3],
        observer,
        settings,
        memory: Memory::new(&launch.buffers, settings.lenient_memory),
        operations: vec![None; module.values.len()],
        numbering: Numbering::default(),
        hazard: None,
        writers: FxHashSet::default(),
        last_writer: None,
        arms: FxHashSet::default(),
        fetches: Fetches::default(),
        threads: settings.tracks_threads.then(|| Threads::new(launch.buffers.len())),
        polled: (order == Order::Helped).then(Vec::new),
    };
    let (mut results, mut programs) = (Vec::new(), launch.program_ids());
    while let Some(program) = if order == Order::Backward { programs.next_back() } else { programs.next() } {
        machine.program = program;
        machine.threads.iter_mut().for_each(|threads| threads.start_program(program));
        let (end, returned) = machine.call(kernel, arguments.clone()).map_err(|mut halt| {
            if matches!(halt.cause, Cause::Undefined | Cause::Indeterminate) && launch.grid != [1; 3] {
                halt.diagnostic.message += &format!(", in program {program:?}");
            }
            halt
        })?;
        results = end.operands.iter().map(|&value| machine.elem(value)).zip(returned).collect();
        machine.memory.end_program();
    }
    let Machine { memory, hazard, writers, last_writer, arms, fetches, threads, steps, work, .. } = machine;
    let mut writers = Vec::from_iter(writers);
    writers.sort();
    let ordering = threads.map(|threads| threads.found).unwrap_or_default();
    Ok(Run {
        buffers: memory.into_globals(),
        results,
        hazard,
        writers,
        last_writer,
        arms,
        fetches,
        ordering,
        steps,
        work,
    })
}

fn slots(module: &Module) -> Vec<Slot> {
    // Of each value: its uses, and those of them that are in its own block.
    let mut uses = vec![(0u32, 0u32); module.values.len()];
    let mut homes = vec![0; module.values.len()];
    let mut blocks = 0;
    for top in &module.ops {
        top.walk(&mut |op| {
            for block in op.blocks() {
                blocks += 1;
                block.args.iter().for_each(|arg| homes[arg.index()] = blocks);
                for op in &block.ops {
                    for value in op.uses().map(Value::index) {
                        uses[value] = (uses[value].0 + 1, uses[value].1 + u32::from(homes[value] == blocks));
                    }
                    op.results.iter().for_each(|result| homes[result.index()] = blocks);
                }
            }
        });
    }
    let is_plain = |ty: &Type| ty.elem().is_some() && ty.is_static() && ty.lanes() <= MAX_LANES;
    let slot = |(ty, uses)| Slot { datum: Datum::NOTHING, is_used_once: uses == (1, 1), is_plain: is_plain(ty) };
    module.values.types().zip(uses).map(slot).collect()
}

impl<'a> Machine<'a, '_> {
    pub fn ty(&self, value: Value) -> &'a Type {
        self.module.values.ty(value)
    }

    /// Values of opaque types, such as tokens, count as integers.
    pub fn elem(&self, value: Value) -> Elem {
        self.ty(value).elem().unwrap_or(Elem::I64)
    }

    pub fn spend(&mut self, steps: u64) -> Step<()> {
        self.steps = self.steps.saturating_add(steps);
        let limit = self.settings.max_steps;
        if self.steps > limit {
            return halt(Cause::Limit, format!("the run exceeds the interpreter's step budget of {limit} steps"));
        }
        Ok(())
    }

    /// Notes which way a branch goes, or whether a loop makes a trip.
    fn take_arm(&mut self, op: &Op, is_first: bool) -> bool {
        self.arms.insert((op.position, is_first));
        is_first
    }

    /// For a trip of a loop that changed nothing. `releases` are the values that no other program has tried yet.
    fn wait(&mut self, releases: &mut impl Iterator<Item = i64>) -> Step<()> {
        let polled = self.polled.as_mut().map(std::mem::take).unwrap_or_default();
        let Some(release) = releases.next().filter(|_| !polled.is_empty()) else {
            return halt(Cause::Stuck, "the loop would never end, unless another program ran at the same time");
        };
        polled.into_iter().try_for_each(|(address, elem)| {
            let bits = if let Elem::Float(float) = elem { float.from_f64(release as f64) } else { elem.wrap(release) };
            self.memory.write(address, elem, Lane::known(bits))
        })
    }

    pub fn note_hazard(&mut self, op: &Op, why: &str) {
        let describe = || Diagnostic::new(op.position, format!("`{}` may be undefined, since {why}", op.name()));
        self.hazard.get_or_insert_with(describe);
    }

    fn get(&mut self, values: &[Value]) -> Data {
        let get = |value: &Value| {
            let slot = &mut self.slots[value.index()];
            if !slot.is_used_once {
                return slot.datum.clone();
            }
            self.held_lanes -= slot.datum.lanes().len().saturating_sub(1);
            std::mem::replace(&mut slot.datum, Datum::NOTHING)
        };
        values.iter().map(get).collect()
    }

    fn set(&mut self, values: &[Value], data: Data) -> Step<()> {
        for (&value, datum) in values.iter().zip(data) {
            let (ty, shape) = (self.ty(value), datum.shape());
            // The verifier cannot vouch for what unknown ops give.
            let fits = |(&stated, &size): (&i64, &i64)| stated == size || stated == DYNAMIC;
            if ty.elem().is_some() && !(ty.rank() == shape.len() && ty.shape().iter().zip(shape).all(fits)) {
                return unsupported(format_args!("a value of type `{ty}` that has the shape {shape:?}"));
            }
            if let Some(observer) = &mut self.observer {
                observer(value, &datum);
            }
            let held = &mut self.slots[value.index()].datum;
            self.held_lanes += datum.lanes().len().saturating_sub(1);
            self.held_lanes -= held.lanes().len().saturating_sub(1);
            *held = datum;
        }
        if self.held_lanes > MAX_HELD_LANES {
            return halt(Cause::Limit, "the live tensors have more than the interpreter's limit of 2^26 elements");
        }
        Ok(())
    }

    /// Runs a block, and gives its terminator with that op's operands.
    pub fn block(&mut self, block: &'a Block, arguments: Data) -> Step<(&'a Op, Data)> {
        let Some((end, body)) = block.ops.split_last() else { return unsupported("an empty block") };
        if self.depth == MAX_DEPTH {
            return halt(Cause::Limit, format!("calls and regions nest deeper than the limit of {MAX_DEPTH}"));
        }
        self.depth += 1;
        self.set(&block.args, arguments)?;
        for op in body {
            at(op, self.op(op))?;
        }
        self.depth -= 1;
        at(end, self.spend(STEPS_PER_OP))?;
        Ok((end, self.get(&end.operands)))
    }

    fn call(&mut self, function: &'a Op, mut arguments: Data) -> Step<(&'a Op, Data)> {
        let name = super::launch::name(function);
        if self.callers.contains(&name) {
            return unsupported(format_args!("the recursive call of `{name}`"));
        }
        self.callers.push(name);
        let (mut current, mut last_trip, mut releases) = (0, None, RELEASES.into_iter());
        loop {
            let (end, operands) = at(function, self.block(&function.regions[0].blocks[current], arguments))?;
            let successor = match end.kind {
                OpKind::Br => &end.successors[0],
                OpKind::CondBr => &end.successors[usize::from(!self.take_arm(end, at(end, is_true(&operands[0]))?))],
                OpKind::Return | OpKind::FuncReturn => {
                    self.callers.pop();
                    return Ok((end, operands));
                }
                _ => return at(end, unsupported(format_args!("`{}`", end.name()))),
            };
            arguments = self.get(&successor.args);
            if successor.block <= current {
                let trip = Some((successor.block, self.memory.changes(), arguments.clone()));
                if trip == last_trip {
                    at(end, self.wait(&mut releases))?;
                }
                self.polled.iter_mut().for_each(Vec::clear);
                last_trip = trip;
            }
            current = successor.block;
        }
    }

    fn op(&mut self, op: &'a Op) -> Step<()> {
        if !op.operands.iter().chain(&op.results).all(|value| self.slots[value.index()].is_plain) {
            self.check_types(op)?;
        }
        let operands = self.get(&op.operands);
        let mut results = self.results(op, operands)?;
        let mut lanes = 0;
        // An insert works in place, so it takes no time for the elements that it leaves.
        if !matches!(op.kind, OpKind::Insert | OpKind::InsertSlice) {
            for (datum, &result) in results.iter_mut().zip(&op.results) {
                lanes += datum.lanes().len() as u64;
                if !self.settings.is_reference {
                    let elem = self.elem(result);
                    self.numbering.rest(datum, elem);
                }
            }
        }
        self.spend(STEPS_PER_OP + lanes)?;
        self.set(&op.results, results)
    }

    fn check_types(&self, op: &Op) -> Step<()> {
        use OpKind::*;
        let passes_values_on = matches!(op.kind, Unknown | For | If | While | Call | FuncCall | Poison | Print);
        let takes_any_size = op.kind.is_elementwise()
            || matches!(op.kind, Load | Store | Empty | Extract | Insert | ExtractSlice | InsertSlice);
        // A local load may wait for a token.
        let operands = if op.kind == LocalLoad { &op.operands[..1] } else { &op.operands };
        for ty in operands.iter().chain(&op.results).map(|&value| self.ty(value)) {
            if ty.is_static() {
                count(ty.shape())?;
            }
            if !passes_values_on && (ty.elem().is_none() || !(ty.is_static() || takes_any_size)) {
                return unsupported(format_args!("`{}` with the type `{ty}`", op.name()));
            }
        }
        Ok(())
    }

    fn results(&mut self, op: &'a Op, operands: Data) -> Step<Data> {
        use OpKind::*;
        let along_axis = |sizes: [u32; 3]| Lane::known(sizes[op.attrs.int("axis").unwrap_or(0) as usize].into());
        let result = match op.kind {
            kind if kind.is_elementwise() => {
                let result = self.elementwise(op, &operands)?;
                self.work += result.lanes().len() as u64;
                result
            }
            ProgramId => Datum::Scalar(along_axis(self.program)),
            NumPrograms => Datum::Scalar(along_axis(self.grid)),
            For => return self.count_up(op, operands),
            If => {
                return match op.body(usize::from(!self.take_arm(op, is_true(&operands[0])?))) {
                    Some(arm) => Ok(self.block(arm, Data::new())?.1),
                    None => Ok(Data::new()),
                };
            }
            While => return self.repeat(op, operands),
            Call | FuncCall => {
                let name = op.attrs.str("callee").unwrap_or_default();
                return match self.functions.get(name) {
                    Some(callee) => Ok(self.call(callee, operands)?.1),
                    None => unsupported(format_args!("a call of `{name}`, which has no body")),
                };
            }
            Barrier => {
                self.threads.iter_mut().for_each(Threads::barrier);
                return Ok(Data::new());
            }
            Print => return Ok(Data::new()),
            Assert if operands[0].lanes().contains(&Lane::known(0)) => {
                let message = op.attrs.str("message").unwrap_or_default();
                return undefined(format_args!("the assertion \"{message}\" fails"));
            }
            Assume if operands[0].scalar() == Lane::known(0) => return undefined("an assumption does not hold"),
            Assert | Assume => return Ok(Data::new()),
            Reduce | Scan => return self.fold(op, &operands),
            ExclusiveCumsum | DsaCumsum => return self.exclusive_sums(op, &operands[0]),
            Dot => self.dot([0, 1, 2].map(|at| (self.elem(op.operands[at]), &operands[at])))?,
            Histogram => self.histogram(op, &operands)?,
            Extract | Insert | ExtractSlice | InsertSlice | DsaExtractSlice | DsaInsertSlice | ExtractTile
            | InsertTile | Gather | LocalPointers | DsaLocalPointers | MemdescIndex | MemdescSubslice => {
                self.part(op, operands)?
            }
            Load | Store | AtomicRmw | AtomicCas => return self.access(op, &operands),
            LocalAlloc | LocalDealloc | LocalLoad | LocalStore | DsaAlloc | DsaCopy | DsaAdd | DsaSub | DsaMul
            | DsaDiv | DsaMaximum | DsaMinimum | DsaToTensor | DsaToBuffer => return self.buffer_op(op, &operands),
            Unknown => return self.foreign(op, operands),
            _ => return self.shape_op(op, operands),
        };
        Ok(smallvec![result])
    }

    fn repeat(&mut self, op: &'a Op, mut carried: Data) -> Step<Data> {
        let mut releases = RELEASES.into_iter();
        loop {
            self.polled.iter_mut().for_each(Vec::clear);
            let before = (self.memory.changes(), carried.clone());
            let (end, mut forwarded) = self.block(&op.regions[0].blocks[0], carried)?;
            if !at(end, is_true(&forwarded.remove(0)))? {
                return Ok(forwarded);
            }
            carried = self.block(&op.regions[1].blocks[0], forwarded)?.1;
            if before.0 == self.memory.changes() && before.1 == carried {
                self.wait(&mut releases)?;
            }
        }
    }

    fn count_up(&mut self, op: &'a Op, operands: Data) -> Step<Data> {
        let elem = self.elem(op.operands[0]);
        let number = |at: usize| -> Step<i128> {
            let bits = operands[at].scalar().decisive("a loop's bound or step")?;
            Ok(if op.attrs.flag("unsignedCmp") { bits.into() } else { elem.signed(bits).into() })
        };
        let (mut counter, upper, step) = (number(0)?, number(1)?, number(2)?);
        if step <= 0 && counter < upper {
            return undefined(format_args!("a loop has the step {step}"));
        }
        self.take_arm(op, counter < upper);
        let mut carried: Data = operands.into_iter().skip(3).collect();
        while counter < upper {
            carried.insert(0, Datum::Scalar(Lane::known(elem.wrap(counter as i64))));
            carried = self.block(&op.regions[0].blocks[0], carried)?.1;
            counter += step;
        }
        Ok(carried)
    }
}

fn is_true(condition: &Datum) -> Step<bool> {
    Ok(condition.scalar().decisive("the condition of a branch")? != 0)
}

/// Blames `op` for a halt that no op inside it was blamed for.
fn at<T>(op: &Op, step: Step<T>) -> Step<T> {
    step.map_err(|mut halt| {
        if halt.diagnostic.position == Position::default() {
            halt.diagnostic.position = op.position;
        }
        halt
    })
}
