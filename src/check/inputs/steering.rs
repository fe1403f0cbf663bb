//! Changes the integer arguments of a launch so that a branch goes one way.
//!
//! Random arguments almost never meet a guard such as `size == rows * columns && stride == 1`. But a guard is a few scalar
//! ops, which can be evaluated many thousands of times for the price of one run. So this is a local search, as in
//! search-based testing: it changes one argument at a time, and keeps the change that brings the conditions on the way to
//! an arm nearest to holding.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{divisibility, large, rounded_up};
use crate::interp::{Argument, Launch};
use crate::ir::scalar::Operation;
use crate::ir::{Block, Elem, IntPredicate, Module, Op, OpKind, Position, Value};

/// How many ops one search may evaluate.
const MOST_WORK: usize = 3_000_000;
/// A kernel with more branches than this is steered only into the first.
const MOST_ARMS: usize = 256;
/// Arguments beyond this need sparse buffers.
const LARGEST_DENSE: u64 = 1 << 12;

/// A branch or a loop, and whether its first arm. That of a loop is to make a trip.
pub type Arm = (Position, bool);

/// A node that is an `i1`, and the value that it should have.
type Condition = (usize, bool);

enum Node {
    /// An index into a [`Choice`].
    Variable(usize),
    NumPrograms(usize),
    Constant(u64),
    Op {
        kind: OpKind,
        operation: Operation,
        operands: SmallVec<[usize; 3]>,
        elem: Elem,
    },
    /// It depends on memory or on a tensor.
    Unknown,
}

/// The last program's id along each axis, and then the arguments.
type Choice = Vec<i64>;

#[derive(Clone, Copy, Default)]
struct State {
    bits: Option<u64>,
    /// How far an `i1` is from being false, and from being true. What is unknown may be either, and has 0 for both.
    distances: [f64; 2],
}

pub struct Steering<'a> {
    module: &'a Module,
    kernel: &'a Op,
    /// Each after its operands. The first is unknown.
    nodes: Vec<Node>,
    numbers: FxHashMap<Value, usize>,
    /// Each with its op's kind, and all that must hold for it to run.
    arms: Vec<(Arm, OpKind, Vec<Condition>)>,
}

impl<'a> Steering<'a> {
    pub fn new(module: &'a Module, kernel: &'a Op) -> Self {
        let mut steering =
            Self { module, kernel, nodes: vec![Node::Unknown], numbers: FxHashMap::default(), arms: Vec::new() };
        let blocks = &kernel.regions[0].blocks;
        blocks[0]
            .args
            .iter()
            .enumerate()
            .for_each(|(at, &parameter)| steering.define(parameter, Node::Variable(3 + at)));
        // A block that only one jump leads to runs under that jump's conditions, as after an early return.
        let mut paths: Vec<Option<Vec<Condition>>> = vec![None; blocks.len()];
        for (index, block) in blocks.iter().enumerate() {
            let path = paths[index].take().unwrap_or_default();
            steering.block(block, &path);
            for end in block.ops.last().into_iter() {
                for (at, successor) in end.successors.iter().enumerate() {
                    let own = (end.kind == OpKind::CondBr).then(|| (steering.node(end.operands[0]), at == 0));
                    let next = &mut paths[successor.block];
                    *next = Some(if next.is_none() { path.iter().copied().chain(own).collect() } else { Vec::new() });
                }
            }
        }
        steering
    }

    /// The arms whose own condition depends on the arguments or the grid.
    pub fn arms(&self) -> impl Iterator<Item = Arm> {
        self.arms.iter().map(|&(arm, ..)| arm)
    }

    /// The first arms of `scf.if`s among them.
    pub fn guards(&self) -> impl Iterator<Item = Arm> {
        self.arms.iter().filter(|&&((_, is_first), kind, _)| is_first && kind == OpKind::If).map(|&(arm, ..)| arm)
    }

    fn node(&self, value: Value) -> usize {
        self.numbers.get(&value).copied().unwrap_or(0)
    }

    fn define(&mut self, value: Value, node: Node) {
        self.numbers.insert(value, self.nodes.len());
        self.nodes.push(node);
    }

    fn op_node(&self, kind: OpKind, op: &Op, operands: &[Value], result: Elem) -> Option<Node> {
        let elem =
            |&value: &Value| self.module.values.ty(value).elem().filter(|_| self.module.values.ty(value).is_scalar());
        let elems: SmallVec<[Elem; 3]> = operands.iter().map(elem).collect::<Option<_>>()?;
        let attrs = if op.kind == OpKind::For { &IntPredicate::Slt.attrs() } else { &op.attrs };
        let operation = Operation::new(kind, attrs, &elems, result).ok()?;
        let operands: SmallVec<_> = operands.iter().map(|&operand| self.node(operand)).collect();
        operands.iter().any(|&operand| operand != 0).then_some(Node::Op { kind, operation, operands, elem: elems[0] })
    }

    fn block(&mut self, block: &Block, path: &[Condition]) {
        for op in &block.ops {
            let axis = op.attrs.int("axis").unwrap_or(0) as usize;
            let elem = op.results.first().and_then(|&result| self.module.values.ty(result).elem());
            let node = match op.kind {
                OpKind::If | OpKind::CondBr | OpKind::For => {
                    self.branch(op, path);
                    continue;
                }
                OpKind::ProgramId => Some(Node::Variable(axis)),
                OpKind::NumPrograms => Some(Node::NumPrograms(axis)),
                OpKind::Constant => op.attrs.splat_value().map(Node::Constant),
                kind => {
                    elem.filter(|_| kind.is_elementwise()).and_then(|elem| self.op_node(kind, op, &op.operands, elem))
                }
            };
            node.into_iter().for_each(|node| self.define(op.results[0], node));
            op.blocks().filter(|_| op.kind == OpKind::While).for_each(|block| self.block(block, path));
        }
    }

    fn branch(&mut self, op: &Op, path: &[Condition]) {
        let mut condition = self.node(op.operands[0]);
        if let (OpKind::For, Some(body)) = (op.kind, op.body(0)) {
            // A loop is steered on its first trip.
            let initial = op.operands[..1].iter().chain(&op.operands[3..]);
            body.args.iter().zip(initial).for_each(|(&arg, &value)| _ = self.numbers.insert(arg, self.node(value)));
            condition = self.nodes.len();
            self.nodes.push(self.op_node(OpKind::Cmpi, op, &op.operands[..2], Elem::I1).unwrap_or(Node::Unknown));
        }
        for (region, is_first) in [true, false].into_iter().enumerate().take(if op.kind == OpKind::For { 1 } else { 2 })
        {
            let path = [path, &[(condition, is_first)]].concat();
            if !matches!(self.nodes[condition], Node::Unknown) && self.arms.len() < MOST_ARMS {
                self.arms.push(((op.position, is_first), op.kind, path.clone()));
            }
            op.body(region).into_iter().for_each(|block| self.block(block, &path));
        }
        let yielded = |region: usize, at: usize| Some(op.body(region)?.ops.last()?.operands[at]);
        for (at, &result) in op.results.iter().enumerate().filter(|_| op.kind == OpKind::If) {
            let (arms, elem) = (yielded(0, at).zip(yielded(1, at)), self.module.values.ty(result).elem());
            let node = arms
                .zip(elem)
                .and_then(|((a, b), elem)| self.op_node(OpKind::Select, op, &[op.operands[0], a, b], elem));
            node.into_iter().for_each(|node| self.define(result, node));
        }
    }

    /// A launch near `launch` whose last program takes `arm`, as far as the arguments decide that.
    pub fn towards(&self, arm: Arm, mut launch: Launch) -> Option<Launch> {
        let (.., path) = self.arms.iter().find(|(other, ..)| *other == arm)?;
        let mut search = Search::new(self, path, &launch);
        let choice = search.run()?;
        let is_large = search.variables.iter().any(|&variable| choice[variable].unsigned_abs() > LARGEST_DENSE);
        for (argument, &value) in launch.arguments.iter_mut().zip(&choice[3..]) {
            if let Argument::Scalar(elem @ (Elem::Int(_) | Elem::Index), bits) = argument {
                *bits = elem.wrap(value);
            }
        }
        launch.grid = [0, 1, 2].map(|axis| choice[axis] as u32 + 1);
        launch.programs = programs_up_to(launch.grid);
        if is_large {
            large::make_sparse(&mut launch);
        }
        Some(launch)
    }
}

/// The programs to run of `grid`: all of a small one, and otherwise the first and the last two.
fn programs_up_to(grid: [u32; 3]) -> Option<Vec<[u32; 3]>> {
    const MOST_PROGRAMS: u128 = 27;
    let [last, before] = [1, 2].map(|back| grid.map(|size| size.saturating_sub(back)));
    (grid.map(u128::from).iter().product::<u128>() > MOST_PROGRAMS).then(|| vec![[0; 3], before, last])
}

struct Search<'a> {
    steering: &'a Steering<'a>,
    path: &'a [Condition],
    launch: &'a Launch,
    /// The nodes that the path depends on, in order, and the integer variables among them.
    slice: Vec<usize>,
    variables: Vec<usize>,
    states: Vec<State>,
    work: usize,
}

impl<'a> Search<'a> {
    fn new(steering: &'a Steering<'a>, path: &'a [Condition], launch: &'a Launch) -> Self {
        let (mut slice, mut pending) = (FxHashSet::default(), Vec::from_iter(path.iter().map(|&(node, _)| node)));
        while let Some(node) = pending.pop() {
            if let (true, Node::Op { operands, .. }) = (slice.insert(node), &steering.nodes[node]) {
                pending.extend(operands);
            }
        }
        let mut slice = Vec::from_iter(slice);
        slice.sort_unstable();
        let states = vec![State::default(); steering.nodes.len()];
        let mut search = Self { steering, path, launch, slice, variables: Vec::new(), states, work: 0 };
        let variables = search.slice.iter().filter_map(|&node| match steering.nodes[node] {
            Node::Variable(variable) | Node::NumPrograms(variable) => search.elem(variable).map(|_| variable),
            _ => None,
        });
        search.variables = variables.collect();
        search
    }

    /// `None` unless the variable is an integer.
    fn elem(&self, variable: usize) -> Option<Elem> {
        match variable.checked_sub(3).map(|at| self.launch.arguments.get(at)) {
            None => Some(Elem::I32),
            Some(Some(&Argument::Scalar(elem, _))) if elem.is_int() => Some(elem),
            Some(_) => None,
        }
    }

    /// The nearest value that the variable may have.
    fn admissible(&self, variable: usize, value: i64) -> i64 {
        let Some(parameter) = variable.checked_sub(3) else { return value.clamp(0, i64::from(i32::MAX) - 1) };
        let elem = self.elem(variable).unwrap_or(Elem::I64);
        elem.signed(elem.wrap(rounded_up(value, divisibility(self.steering.kernel, parameter))))
    }

    fn run(&mut self) -> Option<Choice> {
        let value =
            |argument: &Argument| if let Argument::Scalar(elem, bits) = *argument { elem.signed(bits) } else { 0 };
        let ids = self.launch.grid.map(|size| i64::from(size) - 1);
        let mut choice: Choice = ids.into_iter().chain(self.launch.arguments.iter().map(value)).collect();
        loop {
            let distance = self.distance(&choice);
            if distance == 0.0 {
                return Some(choice);
            }
            // Zero and negative sizes meet many guards, but leave the kernel nothing to do. They are the last resort.
            let (plain, degenerate): (Vec<_>, Vec<_>) = self
                .neighbours(&choice)
                .into_iter()
                .partition(|other| self.variables.iter().all(|&at| at < 3 || other[at] > 0 || other[at] == choice[at]));
            choice = [plain, degenerate].into_iter().find_map(|neighbours| {
                let scored = neighbours
                    .into_iter()
                    .map_while(|other| (self.work < MOST_WORK).then(|| (self.distance(&other), other)));
                scored.filter(|(other, _)| *other < distance).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, other)| other)
            })?;
        }
    }

    /// The choices that differ from `choice`, which was evaluated last, in one variable or by halving all large ones.
    fn neighbours(&self, choice: &Choice) -> Vec<Choice> {
        let (mut targets, mut gaps, mut units) = (Vec::new(), Vec::new(), Vec::new());
        for &node in &self.slice {
            let Node::Op { kind, operands, elem, .. } = &self.steering.nodes[node] else { continue };
            let number = |at: usize| Some(elem.signed(self.states[*operands.get(at)?].bits?));
            match (kind, number(0), number(1)) {
                (OpKind::Cmpi, Some(a), Some(b)) => {
                    targets.extend([a, b]);
                    gaps.extend([a.wrapping_sub(b), b.wrapping_sub(a)]);
                }
                (OpKind::Remsi | OpKind::Remui | OpKind::Divsi | OpKind::Divui, _, Some(unit @ 2..)) => {
                    units.push(unit)
                }
                (OpKind::Andi, _, Some(mask @ 1..0x1000_0000)) => units.push(mask + 1),
                _ => {}
            }
        }
        let changed = |changes: &mut dyn Iterator<Item = (usize, i64)>| {
            let mut other = choice.clone();
            changes.for_each(|(variable, value)| other[variable] = self.admissible(variable, value));
            other
        };
        let mut neighbours = Vec::new();
        for &variable in &self.variables {
            let own = choice[variable];
            let exact = targets.iter().copied().chain(gaps.iter().map(|gap| own.wrapping_add(*gap)));
            let mut values: Vec<i64> =
                exact.flat_map(|value| [value, value.wrapping_add(1), value.wrapping_sub(1)]).collect();
            values.extend(units.iter().flat_map(|&unit| [rounded_up(own.max(1), unit), own.wrapping_mul(unit)]));
            values.extend([
                own.wrapping_add(1),
                own.wrapping_mul(2),
                own.wrapping_mul(256),
                own - own / 8,
                own / 2,
                own / 256,
                1,
                0,
                -1,
            ]);
            // Of changes that do equally well, the smallest comes first.
            values.sort_unstable_by_key(|&value| (value.abs_diff(own), value));
            values.dedup();
            neighbours.extend(values.into_iter().map(|value| changed(&mut [(variable, value)].into_iter())));
        }
        let large = self.variables.iter().filter(|&&variable| choice[variable].unsigned_abs() > LARGEST_DENSE);
        neighbours.push(changed(&mut large.map(|&variable| (variable, choice[variable] / 2))));
        neighbours
    }

    /// How far the path's conditions are from holding: 0 if they all do, or may.
    fn distance(&mut self, choice: &Choice) -> f64 {
        self.work += self.slice.len();
        for &node in &self.slice {
            self.states[node] = self.evaluate(&self.steering.nodes[node], choice);
        }
        self.path.iter().map(|&(node, wanted)| self.states[node].distances[usize::from(wanted)]).sum()
    }

    fn evaluate(&self, node: &Node, choice: &Choice) -> State {
        let off_by = |bits: Option<u64>, far: f64| State {
            bits,
            distances: [0, 1].map(|wanted| if bits.is_none_or(|bits| bits == wanted) { 0.0 } else { far }),
        };
        let (kind, operation, operands, elem) = match *node {
            Node::Unknown => return State::default(),
            Node::Constant(bits) => return off_by(Some(bits), f64::from(u16::MAX)),
            Node::NumPrograms(axis) => return off_by(Some(choice[axis] as u64 + 1), 1.0),
            Node::Variable(variable) => {
                let bits = match variable.checked_sub(3).and_then(|at| self.launch.arguments.get(at)) {
                    Some(&Argument::Scalar(Elem::Float(_), bits)) => Some(bits),
                    _ => self.elem(variable).map(|elem| elem.wrap(choice[variable])),
                };
                return off_by(bits, 1.0);
            }
            Node::Op { kind, ref operation, ref operands, elem } => (kind, operation, operands, elem),
        };
        let state = |at: usize| operands.get(at).map_or(off_by(Some(0), 1.0), |&operand| self.states[operand]);
        let [a, b, c] = [0, 1, 2].map(state);
        let bits = a.bits.zip(b.bits).zip(c.bits).and_then(|((a, b), c)| operation.apply([a, b, c]).ok());
        let ([a_false, a_true], [b_false, b_true]) = (a.distances, b.distances);
        let distances = match (kind, elem) {
            (OpKind::Andi, Elem::I1) => [a_false.min(b_false), a_true + b_true],
            (OpKind::Ori, Elem::I1) => [a_false + b_false, a_true.min(b_true)],
            (OpKind::Xori, Elem::I1) => {
                [(a_false + b_false).min(a_true + b_true), (a_false + b_true).min(a_true + b_false)]
            }
            (OpKind::Select, _) => {
                [0, 1].map(|wanted| (a_true + b.distances[wanted]).min(a_false + c.distances[wanted]))
            }
            // Each comparison that fails counts for more than any gap, and a gap by its number of digits.
            (OpKind::Cmpi | OpKind::Cmpf, _) => {
                let number = |bits: Option<u64>| match elem {
                    Elem::Float(float) => float.to_f64(bits.unwrap_or(0)),
                    _ => elem.signed(bits.unwrap_or(0)) as f64,
                };
                return off_by(bits, 1.0 + ((number(a.bits) - number(b.bits)).abs().ln_1p() / 100.0).min(1.0));
            }
            _ => return off_by(bits, 1.0),
        };
        State { bits, distances }
    }
}
