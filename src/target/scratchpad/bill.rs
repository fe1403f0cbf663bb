//! Collects the covers of one op, and adds up the instructions behind each.

use super::Scratchpad;
use crate::facts::OpView;
use crate::ir::{Elem, OpKind, Type};
use crate::target::{Cover, Covers, Quirk, Role, is_triton_size};

/// The names that a listing gives to work on the scalar core.
pub const SCALAR_LOOP: &str = "scalar.loop";
const SCALAR_ACCESS: &str = "scalar.access";

type Emit<'a> = &'a mut dyn FnMut(&str, u64);

/// The bytes of so many elements. Booleans are packed.
pub fn bytes(elem: Elem, lanes: u64) -> u64 {
    lanes.saturating_mul(elem.bits().into()).div_ceil(8)
}

/// What a value is made of as data. Pointers are computed as 32-bit offsets.
pub fn stored(ty: &Type) -> Elem {
    ty.elem().filter(|elem| !elem.is_ptr()).unwrap_or(Elem::I32)
}

pub fn size_of(ty: &Type) -> u64 {
    bytes(stored(ty), ty.lanes())
}

pub struct Offers<'a> {
    pub machine: &'a Scratchpad,
    pub view: &'a OpView<'a>,
    pub covers: Covers,
    /// The operand roles of the cover whose instructions are asked for.
    listing: Option<(&'a [Role], Emit<'a>)>,
}

impl<'a> Offers<'a> {
    pub fn new(machine: &'a Scratchpad, view: &'a OpView<'a>, listing: Option<(&'a [Role], Emit<'a>)>) -> Self {
        Self { machine, view, covers: Covers::new(), listing }
    }

    /// Adds a cover. Operands beyond `roles` are data; roles beyond the operands are ignored.
    pub fn offer(&mut self, roles: &[Role], lower: impl FnOnce(&mut Bill)) {
        let mut cover = Cover::new(0.0, &[]);
        (0..self.view.operands.len())
            .for_each(|place| cover.operands.push(roles.get(place).copied().unwrap_or(Role::DATA)));
        if self.covers.iter().any(|earlier| earlier.operands == cover.operands) {
            return;
        }
        let emit = match &mut self.listing {
            Some((listed, emit)) if **listed == cover.operands[..] => Some(&mut **emit as Emit),
            _ => None,
        };
        let mut bill = Bill { machine: self.machine, cover, emit, times: 1 };
        lower(&mut bill);
        if !is_triton_size(self.view.ty) && self.view.kind.name().starts_with("tt.") {
            bill.quirk(Quirk::OddTritonOp);
        }
        self.covers.push(bill.cover);
    }

    /// Adds a cover that leaves nothing to do at run time.
    pub fn free(&mut self, roles: &[Role]) {
        self.offer(roles, |_| {});
    }

    /// Adds a cover that leaves only the op's scalar twin.
    pub fn scalar(&mut self, roles: &[Role]) {
        let kind = self.view.kind;
        self.offer(roles, |bill| bill.scalar(kind, 1));
    }

    pub fn has(&self, quirk: Quirk) -> bool {
        self.machine.quirks.has(quirk)
    }

    pub fn is_uniform(&self, operand: usize) -> bool {
        self.view.operands[operand].facts.is_uniform()
    }
}

pub struct Bill<'a> {
    pub machine: &'a Scratchpad,
    pub cover: Cover,
    emit: Option<Emit<'a>>,
    /// The trips of the loops that the compiler has put around what is billed now.
    times: u64,
}

impl<'a> Bill<'a> {
    /// The cycles of some instructions.
    pub fn cycles_of(machine: &'a Scratchpad, lower: impl FnOnce(&mut Self)) -> f64 {
        let mut bill = Self { machine, cover: Cover::new(0.0, &[]), emit: None, times: 1 };
        lower(&mut bill);
        bill.cover.cycles
    }

    /// Forbids the cover, if the compiler has that quirk.
    pub fn quirk(&mut self, quirk: Quirk) {
        self.machine.quirks.forbid(&mut self.cover, quirk);
    }

    /// The result takes a buffer of its own.
    pub fn holds(&mut self, ty: &Type) {
        self.cover.local_bytes = if ty.is_scalar() { 0 } else { size_of(ty) };
    }

    /// The result is computed in an operand's buffer, which is copied first if it is still needed.
    pub fn overwrites(&mut self, operand: usize, bytes: u64) {
        self.cover.overwrites = Some((operand, Bill::cycles_of(self.machine, |bill| bill.copy(bytes, 1))));
    }

    pub fn repeat(&mut self, trips: u64, lower: impl FnOnce(&mut Self)) {
        let outer = self.times;
        self.times = outer.saturating_mul(trips);
        lower(self);
        self.times = outer;
    }

    pub fn spend(&mut self, cycles: f64) {
        self.cover.cycles += cycles * self.times as f64;
    }

    fn name(&mut self, name: &str) {
        if let Some(emit) = &mut self.emit {
            emit(name, 1);
        }
    }

    /// Issues a command whose name is made of `parts`.
    pub fn issue(&mut self, parts: &[&str], cycles: f64) {
        self.spend(cycles);
        if self.emit.is_some() && self.times > 0 {
            self.name(&(self.machine.prefix.clone() + &parts.concat()));
        }
    }

    pub fn command_at(&mut self, parts: &[&str], bytes: u64, bytes_per_cycle: f64) {
        self.issue(parts, self.machine.numbers.issue + bytes as f64 / bytes_per_cycle);
    }

    /// A full-rate command, with the size of its largest buffer.
    pub fn command(&mut self, name: &str, bytes: u64) {
        self.command_at(&[name], bytes, self.machine.numbers.vector_bytes_per_cycle);
    }

    pub fn commands(&mut self, names: &[&str], bytes: u64) {
        names.iter().for_each(|name| self.command(name, bytes));
    }

    pub fn slow_command(&mut self, name: &str, bytes: u64) {
        self.command_at(&[name], bytes, self.machine.numbers.slow_bytes_per_cycle);
    }

    /// A copy within the scratchpad, in so many contiguous runs.
    pub fn copy(&mut self, bytes: u64, runs: u64) {
        let numbers = &self.machine.numbers;
        let moving = (bytes as f64 / numbers.vector_bytes_per_cycle).max(runs as f64 * numbers.copy_run);
        self.issue(&["gatherscatter"], numbers.issue + moving);
    }

    /// A copy of elements, which the scalar core makes unless each run is whole bytes.
    pub fn copy_lanes(&mut self, elem: Elem, lanes: u64, run: u64) {
        if run.saturating_mul(elem.bits().into()).is_multiple_of(8) {
            self.copy(bytes(elem, lanes), lanes / run.max(1));
        } else {
            self.lane_loop(lanes, 2, None);
        }
    }

    pub fn fill(&mut self, elem: Elem, lanes: u64) {
        if matches!(elem.bits(), 16 | 32) || elem == Elem::I1 && lanes >= 16 {
            self.command("memset", bytes(elem, lanes));
        } else {
            self.lane_loop(lanes, 1, None);
        }
    }

    pub fn scalar(&mut self, kind: OpKind, count: u64) {
        self.spend(self.machine.scalar_cycles(kind) * count as f64);
    }

    /// Reads and writes of the scratchpad by the scalar core, outside any loop.
    pub fn scalar_accesses(&mut self, count: u64) {
        self.spend(self.machine.numbers.barrier + self.machine.numbers.scalar_access * count as f64);
        self.name(SCALAR_ACCESS);
    }

    /// A loop on the scalar core that reads and writes the scratchpad so often for each lane.
    pub fn lane_loop(&mut self, lanes: u64, accesses: usize, op: Option<OpKind>) {
        let numbers = &self.machine.numbers;
        let lane = numbers.scalar_access * accesses as f64 + op.map_or(0.0, |op| self.machine.scalar_cycles(op));
        self.spend(numbers.barrier + lane * lanes as f64);
        self.name(SCALAR_LOOP);
    }
}
