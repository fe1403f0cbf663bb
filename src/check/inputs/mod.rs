//! Launches for a kernel that comes without one.
//!
//! Its buffers grow to hold whatever it touches, so no sizes have to be worked out. What is left is to give each integer
//! a value that suits its use, and to vary that from one attempt to the next.

mod large;
mod steering;

pub use steering::Steering;

use crate::diagnostic::Diagnostic;
use crate::interp::{Argument, Buffer, Distribution, Fill, Growth, Launch, Random};
use crate::ir::{Attr, Elem, Module, Op, OpKind, Type, Value};

/// So many attempts in a row are all of different styles.
pub const STYLES: u64 = 6;
const MAX_ARGUMENT_LANES: u64 = 1 << 20;
/// Room before a pointer, for kernels that step backwards from it.
const LEAD_BYTES: usize = 16 << 10;

bitflags::bitflags! {
    /// What an integer flows into.
    #[derive(Clone, Copy)]
    struct Uses: u8 {
        /// A comparison or a loop's bounds.
        const BOUND = 1;
        const DIVISOR = 1 << 1;
        const ADDRESS = 1 << 2;
        /// The number of trips of a loop, by whatever way.
        const TRIPS = 1 << 3;
    }
}

pub struct Inputs<'a> {
    module: &'a Module,
    kernel: &'a Op,
    /// By [`Value::index`].
    uses: Vec<Uses>,
    /// The lengths of its ranges.
    tiles: Vec<i64>,
    /// Its small integer constants.
    constants: Vec<i64>,
    has_axis: [bool; 3],
    /// Whether it has a loop that is written with blocks.
    has_cycle: bool,
    /// Whether NaNs, infinities and the other edges of float types may occur.
    has_special_floats: bool,
}

impl<'a> Inputs<'a> {
    pub fn new(module: &'a Module, kernel: &'a Op, has_special_floats: bool) -> Self {
        let uses = vec![Uses::empty(); module.values.len()];
        let mut inputs = Self {
            module,
            kernel,
            uses,
            tiles: Vec::new(),
            constants: vec![0],
            has_axis: [false; 3],
            has_cycle: kernel.regions[0].jumps_back(),
            has_special_floats,
        };
        let mut ops = Vec::new();
        module.ops.iter().for_each(|op| op.walk(&mut |op| ops.push(op)));
        ops.into_iter().rev().for_each(|op| inputs.note(op));
        if inputs.tiles.is_empty() {
            inputs.tiles.push(8);
        }
        inputs
    }

    fn note(&mut self, op: &Op) {
        use OpKind::*;
        let onward: Uses = op.results.iter().map(|result| self.uses[result.index()]).collect();
        for (at, operand) in op.operands.iter().enumerate() {
            self.uses[operand.index()] |= match (op.kind, at) {
                (Load | AtomicRmw | AtomicCas, _) => Uses::empty(),
                (Cmpi | Minsi | Maxsi | Call | FuncCall | While | Yield | Unknown, _) | (For, 0..=2) => Uses::BOUND,
                (Divsi | Divui | Remsi | Remui | Ceildivsi | Floordivsi | Shli | Shrsi | Shrui, 1) => Uses::DIVISOR,
                (Extract | Insert | ExtractSlice | InsertSlice | DsaExtractSlice | DsaInsertSlice, 1..) => {
                    Uses::DIVISOR
                }
                (ExtractTile | InsertTile | MemdescIndex | Gather, 1..) => Uses::DIVISOR,
                (AddPtr | For, _) => Uses::ADDRESS,
                _ => onward,
            };
            let bounds_loop = matches!((op.kind, at), (For, 1) | (Condition | CondBr, 0) | (While, _));
            if bounds_loop && (op.kind != CondBr || self.has_cycle) || onward.contains(Uses::TRIPS) && op.kind != Load {
                self.uses[operand.index()] |= Uses::TRIPS;
            }
        }
        match (op.kind, op.attrs.get("value")) {
            (ProgramId, _) => self.has_axis[op.attrs.int("axis").unwrap_or(0) as usize] = true,
            (MakeRange, _) => self.tiles.push(self.module.values.ty(op.results[0]).lanes().clamp(1, 1 << 14) as i64),
            (Constant, Some(value)) => {
                self.constants.extend(value.as_int().filter(|value| (-128..=4096).contains(value)))
            }
            _ => {}
        }
    }

    /// The launch of attempt number `attempt`.
    pub fn launch(&self, attempt: u64) -> Result<Launch, Diagnostic> {
        let mut random = Random::new(attempt);
        let grid = self
            .has_axis
            .map(|is_used| if is_used { random.between(1 + i64::from(attempt == 0), 4) as u32 } else { 1 });
        let kernel = self.kernel.attrs.str("sym_name").unwrap_or_default().into();
        let mut launch = Launch { kernel, grid, programs: None, arguments: Vec::new(), buffers: Vec::new() };
        for (at, &parameter) in self.kernel.regions[0].blocks[0].args.iter().enumerate() {
            let ty = self.module.values.ty(parameter);
            let argument = match *ty {
                Type::Scalar(Elem::Ptr { to, .. }) => {
                    let offset = if attempt % 2 == 1 { LEAD_BYTES } else { 0 };
                    let buffer = self.add_buffer(&mut launch, to.into(), offset, attempt, &mut random);
                    Argument::Pointer { buffer, offset }
                }
                Type::Scalar(elem @ Elem::Float(_)) => Argument::Scalar(elem, self.float(elem, attempt, &mut random)),
                Type::Scalar(Elem::I1) => Argument::Scalar(Elem::I1, random.bits() & 1),
                Type::Scalar(elem) => {
                    let value = self.integer(parameter, elem, attempt, &mut random);
                    Argument::Scalar(elem, elem.wrap(rounded_up(value, divisibility(self.kernel, at))))
                }
                Type::Tensor(ref tensor) if ty.is_static() && ty.lanes() <= MAX_ARGUMENT_LANES => {
                    let (elem, pointee) = (tensor.elem, tensor.elem.pointee());
                    let buffer = pointee.map(|pointee| self.add_buffer(&mut launch, pointee, 0, attempt, &mut random));
                    let contents = self.contents(elem, attempt, &mut random);
                    let lane = |at| pointee.map_or_else(|| contents.sample(elem, &mut random), |to| at * to.bytes());
                    Argument::Tensor { lanes: (0..ty.lanes()).map(lane).collect(), buffer }
                }
                _ => {
                    return Err(Diagnostic::new(
                        self.kernel.position,
                        format!("cannot make an argument of type `{ty}`"),
                    ));
                }
            };
            launch.arguments.push(argument);
        }
        Ok(launch)
    }

    fn add_buffer(&self, launch: &mut Launch, elem: Elem, size: usize, attempt: u64, random: &mut Random) -> usize {
        let (fill, mut bytes) =
            (Fill { distribution: self.contents(elem, attempt, random), seed: random.bits() }, Vec::new());
        fill.extend(&mut bytes, elem, size);
        launch.buffers.push(Buffer {
            name: format!("b{}", launch.buffers.len()),
            elem,
            bytes,
            growth: Some(Growth::Dense(fill)),
        });
        launch.buffers.len() - 1
    }

    /// Integers in memory are mostly indices, lengths or flags, so they are mostly small.
    fn contents(&self, elem: Elem, attempt: u64, random: &mut Random) -> Distribution {
        match (elem.is_float(), attempt % STYLES) {
            (true, 1 | 4) => Distribution::Uniform { lo: 0.05, hi: 0.95 },
            (true, 2) if self.has_special_floats => Distribution::Edges { one_in: random.pick(&[4, 16, 200]) },
            (true, 5) if self.has_special_floats && attempt >= STYLES => Distribution::Edges { one_in: 1 },
            (true, _) => Distribution::Normal,
            (false, _) if elem.bits() <= 8 && random.one_in(2) => Distribution::Randint { lo: 0, hi: 2 },
            (false, 5) => Distribution::Edges { one_in: 4 },
            (false, 4) => Distribution::Randint { lo: 1, hi: 12 },
            (false, _) => Distribution::Randint { lo: 0, hi: random.pick(&[2, 4, 8, 40]) },
        }
    }

    fn float(&self, elem: Elem, attempt: u64, random: &mut Random) -> u64 {
        match attempt % STYLES {
            0 => Distribution::Uniform { lo: 0.05, hi: 0.95 },
            _ => self.contents(elem, attempt, random),
        }
        .sample(elem, random)
    }

    fn integer(&self, parameter: Value, elem: Elem, attempt: u64, random: &mut Random) -> i64 {
        let (uses, style) = (self.uses[parameter.index()] - Uses::TRIPS, attempt % STYLES);
        let (tile, constant) = (random.pick(&self.tiles), random.pick(&self.constants));
        if uses.is_empty() {
            return elem.signed(Distribution::Edges { one_in: 3 }.sample(elem, random));
        }
        if !uses.intersects(Uses::BOUND | Uses::DIVISOR) {
            // Strides that are large and unlike each other keep the lanes of a store apart.
            return if style % 2 == 1 && random.one_in(2) { 1 } else { random.between(41, 300) };
        }
        match style {
            _ if attempt >= STYLES && uses.contains(Uses::DIVISOR) && random.one_in(2) => random.between(1, 3),
            0 => random.between(3, 14),
            3 if random.one_in(2) => constant + random.between(-1, 2),
            4 => random.between(0, 4).max(uses.contains(Uses::DIVISOR).into()),
            _ if uses.contains(Uses::DIVISOR) => random.between(2, 8),
            2 => random.between(tile / 2 + 1, tile + 1),
            _ => random.between(tile + 1, 3 * tile + 1),
        }
    }
}

/// What a parameter is promised to be a multiple of.
fn divisibility(kernel: &Op, parameter: usize) -> i64 {
    let Some(Attr::List(all)) = kernel.attrs.get("arg_attrs") else { return 1 };
    let Some(Attr::Dict(hints)) = all.get(parameter) else { return 1 };
    hints.int("tt.divisibility").unwrap_or(1).max(1)
}

fn rounded_up(value: i64, multiple: i64) -> i64 {
    value.wrapping_add(value.wrapping_neg().rem_euclid(multiple))
}
