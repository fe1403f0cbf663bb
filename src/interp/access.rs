//! Ops that touch memory, through pointers or through whole buffers.

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::elementwise::Elementwise;
use super::machine::{Data, Machine};
use super::memory::{address, nearest};
use super::threads::TileAccess;
use super::value::{count, same_shapes};
use super::{Datum, Lane, Step, unsupported};
use crate::ir::{Elem, Op, OpKind, Type};

/// The operands of a masked access.
#[derive(Clone, Copy)]
pub struct Access<'d> {
    pub elem: Elem,
    pub pointers: &'d Datum,
    pub mask: Option<&'d Datum>,
}

impl<'d> Access<'d> {
    pub fn whole(elem: Elem, pointers: &'d Datum) -> Self {
        Self { elem, pointers, mask: None }
    }

    /// The pointer and the mask of one lane.
    fn lane(self, at: usize) -> (Lane, Lane) {
        (self.pointers.lanes()[at], self.mask.map_or(Lane::known(1), |mask| mask.lanes()[at]))
    }
}

/// Whether stored values look like a flag that another program may wait for: one element, or one integer in all lanes.
/// An unspecified lane may hold that integer too.
fn is_flag(elem: Elem, stored: &Datum) -> bool {
    let mut known = stored.lanes().iter().filter(|lane| !lane.unspecified).map(|lane| lane.bits);
    stored.lanes().len() == 1 || elem.is_int() && known.next().is_none_or(|first| known.all(|bits| bits == first))
}

/// What `tt.atomic_rmw` does, by the number in `atomic_rmw_op`. The next number exchanges.
const UPDATES: [OpKind; 9] = {
    use OpKind::*;
    [Andi, Ori, Xori, Addi, Addf, Maxsi, Minsi, Maxui, Minui]
};

impl<'a> Machine<'a, '_> {
    /// Notes the lanes that an access is about to touch, for the checks that go beyond values. `stored` is `None` for a
    /// read.
    fn watch(&mut self, op: &'a Op, access: Access, stored: Option<&Datum>) -> Step<()> {
        let is_atomic = matches!(op.kind, OpKind::AtomicRmw | OpKind::AtomicCas);
        let lanes = (0..access.pointers.lanes().len()).map(|at| (at as u32, access.lane(at)));
        let active = lanes.filter(|(_, (pointer, mask))| mask.bits != 0 && !mask.unspecified && !pointer.unspecified);
        let active = active.map(|(lane, (pointer, _))| (lane, pointer.bits));
        if op.refetches() {
            active
                .clone()
                .for_each(|(_, address)| self.fetches.entry(nearest(address)).or_insert((0, op.position)).0 += 1);
        }
        if let Some(polled) = self.polled.as_mut().filter(|_| is_atomic || op.refetches()) {
            polled.extend(active.clone().map(|(_, address)| (address, access.elem)));
        }
        if self.threads.is_none() {
            return Ok(());
        }
        // An element of a wider type than its buffer's counts as each of those that it covers.
        let (size, mut elements) = (access.elem.bytes(), Vec::with_capacity(access.pointers.lanes().len()));
        for (lane, address) in active {
            let part = self.memory.element_size(address).map_or(size, |own| own.min(size));
            elements.extend((0..size / part).map(|index| (lane, address.wrapping_add(index * part), part as u8)));
        }
        let layout = op.results.iter().chain(&op.operands).map(|&value| self.ty(value)).find(|ty| ty.is_tensor());
        let tile = (access.pointers.shape(), layout.and_then(Type::encoding));
        let is_signal = stored.is_some_and(|stored| is_atomic || op.writes_through() || is_flag(access.elem, stored));
        let access = TileAccess { op, tile, writes: stored.is_some(), is_signal, elements: &elements };
        self.threads.as_mut().map_or(Ok(()), |threads| threads.access(access))
    }

    /// What a masked-off lane gives where there is no `other`.
    fn masked_off(&self) -> Lane {
        Lane::known(0).unspecified_if(!self.settings.as_on_gpu)
    }

    /// The address that lane `at` writes to, unless it is masked off. It is unspecified only where memory is lenient.
    #[inline]
    fn target(&self, access: Access, at: usize) -> Step<Option<Lane>> {
        let (pointer, mask) = access.lane(at);
        if !self.settings.lenient_memory && mask.decisive("the mask of a write")? != 0 {
            pointer.decisive("the address of a write")?;
        }
        Ok((mask.bits != 0).then_some(pointer.unspecified_if(mask.unspecified)))
    }

    /// An unspecified mask or address gives an unspecified lane. Binary searches over padded tiles rely on that.
    pub fn load(&mut self, op: &'a Op, access: Access, other: Option<&Datum>) -> Step<Datum> {
        self.watch(op, access, None)?;
        let mut loaded = access.pointers.map_indices(|at| {
            let (pointer, mask) = access.lane(at);
            let is_open = mask.unspecified || mask.bits != 0 && pointer.unspecified;
            if is_open {
                self.note_hazard(op, "its mask or its address is unspecified");
            }
            Ok(match mask.bits {
                0 => other.map_or_else(|| self.masked_off(), |other| other.lanes()[at]),
                _ if is_open => self.memory.read(pointer.bits, access.elem).unwrap_or(Lane::UNSPECIFIED),
                _ => self.memory.read(pointer.bits, access.elem)?,
            }
            .unspecified_if(is_open))
        })?;
        if access.elem == Elem::I1 {
            self.numbering.choices(&mut loaded, Elem::I1);
        }
        Ok(loaded)
    }

    /// Lanes that write different values to one address leave it unspecified.
    pub fn store(&mut self, op: &'a Op, access: Access, values: &Datum) -> Step<()> {
        self.watch(op, access, Some(values))?;
        self.spend(values.lanes().len() as u64)?;
        let (mut next_free, mut may_collide, mut is_writer) = (0, false, false);
        for (at, &value) in values.lanes().iter().enumerate() {
            if let Some(pointer) = self.target(access, at)? {
                may_collide |= pointer.bits < next_free;
                next_free = pointer.bits.wrapping_add(access.elem.bytes());
                is_writer |= self.write(op, pointer, access.elem, value)?;
            }
        }
        // Values that may come out otherwise need not agree with each other when they do.
        let is_loose = may_collide && values.lanes().iter().any(|lane| !lane.taint.is_empty());
        let mut loose_at = FxHashMap::default();
        for (at, &value) in values.lanes().iter().enumerate().filter(|_| may_collide) {
            if let Some(pointer) = self.target(access, at)? {
                let earlier = is_loose.then(|| loose_at.insert(pointer.bits, !value.taint.is_empty())).flatten();
                let is_open = earlier.is_some_and(|was_loose| was_loose || !value.taint.is_empty());
                self.memory.contest(pointer.bits, access.elem, value.unspecified_if(is_open))?;
            }
        }
        self.writers.extend(is_writer.then_some(op.position));
        Ok(())
    }

    /// Whether that put a specified value into global memory.
    #[inline]
    fn write(&mut self, op: &Op, pointer: Lane, elem: Elem, value: Lane) -> Step<bool> {
        let value = value.unspecified_if(pointer.unspecified);
        self.memory.write(pointer.bits, elem, value)?;
        if self
            .settings
            .watched
            .is_some_and(|(buffer, byte)| address(buffer, byte).wrapping_sub(pointer.bits) < elem.bytes())
        {
            self.last_writer = Some(op.position);
        }
        Ok(!value.unspecified && self.memory.is_global(pointer.bits))
    }

    pub fn access(&mut self, op: &'a Op, operands: &[Datum]) -> Step<Data> {
        same_shapes(operands)?;
        let Some(elem) = self.elem(op.operands[0]).pointee() else { return unsupported("an access without a pointer") };
        let masked_by = |at| Access { elem, pointers: &operands[0], mask: operands.get(at) };
        let result = match op.kind {
            OpKind::Load => self.load(op, masked_by(1), operands.get(2))?,
            OpKind::Store => return self.store(op, masked_by(2), &operands[1]).map(|()| Data::new()),
            OpKind::AtomicCas => self.update(op, masked_by(3), |at, old| {
                let (expected, new) = (operands[1].lanes()[at], operands[2].lanes()[at]);
                Ok(if old.bits == expected.bits { new } else { old }
                    .unspecified_if(old.unspecified | expected.unspecified))
            })?,
            _ => {
                let kind = UPDATES.get(op.attrs.int("atomic_rmw_op").unwrap_or(1) as usize - 1);
                let operation = kind.map(|&kind| Elementwise::binary(kind, elem)).transpose()?;
                self.update(op, masked_by(2), |at, old| {
                    let value = operands[1].lanes()[at];
                    operation.map_or(Ok(value), |operation| operation.of_two(old, value))
                })?
            }
        };
        Ok(smallvec![result])
    }

    /// Replaces one element after another, and gives the old ones.
    fn update(&mut self, op: &'a Op, access: Access, new: impl Fn(usize, Lane) -> Step<Lane>) -> Step<Datum> {
        self.watch(op, access, Some(access.pointers))?;
        access.pointers.map_indices(|at| {
            let Some(pointer) = self.target(access, at)? else { return Ok(self.masked_off()) };
            let old = self.memory.read(pointer.bits, access.elem)?;
            if self.write(op, pointer, access.elem, new(at, old)?)? {
                self.writers.insert(op.position);
            }
            Ok(old.unspecified_if(pointer.unspecified))
        })
    }

    pub fn buffer_op(&mut self, op: &'a Op, operands: &[Datum]) -> Step<Data> {
        use OpKind::*;
        let elem = self.elem(*op.results.first().unwrap_or_else(|| &op.operands[0]));
        let whole = |buffer| Access::whole(elem, buffer);
        match (op.kind, operands) {
            (LocalAlloc | DsaAlloc, initial) => {
                let shape = self.ty(op.results[0]).shape();
                let (lanes, size) = (count(shape)? as u64, elem.bytes());
                let base = self.memory.allocate((lanes * size) as usize)?;
                let buffer = Datum::new(shape, (0..lanes).map(|at| Lane::known(base + at * size)).collect());
                initial.iter().try_for_each(|initial| self.store(op, Access::whole(elem, &buffer), initial))?;
                return Ok(smallvec![buffer]);
            }
            (LocalDealloc, [buffer]) => self.memory.free(buffer.scalar().bits),
            (LocalLoad | DsaToTensor, [buffer, ..]) => return Ok(smallvec![self.load(op, whole(buffer), None)?]),
            (LocalStore | DsaToBuffer, [values, buffer]) => self.store(op, whole(buffer), values)?,
            (DsaCopy, [from, to]) => {
                let [source, destination] = [0, 1].map(|at| match self.ty(op.operands[at]) {
                    Type::MemRef(buffer) => Some(buffer.elem),
                    pointers => pointers.elem()?.pointee(),
                });
                let Some(elem) = source.filter(|_| source == destination && from.shape() == to.shape()) else {
                    return unsupported("`dsa.copy` between places of different shapes or element types");
                };
                let values = self.load(op, Access::whole(elem, from), None)?;
                self.store(op, Access::whole(elem, to), &values)?;
            }
            (_, [a, b, into]) => {
                let kind = match op.kind {
                    DsaAdd => Addf,
                    DsaSub => Subf,
                    DsaMul => Mulf,
                    DsaDiv => Divf,
                    DsaMaximum => Maximumf,
                    _ => Minimumf,
                };
                let operation = Elementwise::binary(kind, elem)?;
                let (a, b) = (self.load(op, whole(a), None)?, self.load(op, whole(b), None)?);
                self.store(op, whole(into), &a.map_indices(|at| operation.of_two(a.lanes()[at], b.lanes()[at]))?)?;
            }
            _ => return unsupported(format_args!("`{}`", op.name())),
        }
        Ok(Data::new())
    }
}
