//! Global and local memory. Each allocation has a range of addresses of its own, far from any other.

use super::{Buffer, Cause, Lane, Step, halt, undefined};
use crate::ir::Elem;

/// An address is an allocation's number, from 1, above an offset of this many bits.
const OFFSET_BITS: u32 = 42;
const MAX_LOCAL_BYTES: usize = 256 << 20;
/// Of a buffer that grows to hold what the kernel touches.
const MAX_GROWN_BYTES: usize = 4 << 20;

bitflags::bitflags! {
    /// What is known of one byte.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Marks: u8 {
        const UNSPECIFIED = 1;
        const READ = 1 << 1;
        const WRITTEN = 1 << 2;
        /// It was stored as part of a NaN, whatever the type of its buffer.
        const NAN = 1 << 3;
    }
}

#[derive(Clone, Debug)]
pub struct Allocation {
    pub bytes: Vec<u8>,
    pub(super) marks: Vec<Marks>,
}

impl Allocation {
    pub(super) fn lane(&self, offset: usize, size: usize) -> Lane {
        let bits = self.bytes[offset..offset + size].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Lane { bits, unspecified: self.marks(offset, size).contains(Marks::UNSPECIFIED) }
    }

    /// The marks that any of these bytes has.
    pub(super) fn marks(&self, offset: usize, size: usize) -> Marks {
        self.marks[offset..offset + size].iter().copied().collect()
    }

    pub fn unspecified_bytes(&self) -> usize {
        self.marks.iter().filter(|marks| marks.contains(Marks::UNSPECIFIED)).count()
    }
}

pub struct Memory<'a> {
    /// The launch's buffers, then the local ones of the running program.
    allocations: Vec<Allocation>,
    globals: &'a [Buffer],
    local_bytes: usize,
    lenient: bool,
    changes: u64,
}

pub fn address(allocation: usize, offset: usize) -> u64 {
    ((allocation as u64 + 1) << OFFSET_BITS).wrapping_add(offset as u64)
}

/// The allocation that is nearest to an address, and the offset from its start.
fn nearest(address: u64) -> (usize, i64) {
    let number = address.wrapping_add(1 << (OFFSET_BITS - 1)) >> OFFSET_BITS;
    ((number as usize).wrapping_sub(1), address.wrapping_sub(number << OFFSET_BITS) as i64)
}

impl<'a> Memory<'a> {
    pub fn new(globals: &'a [Buffer], lenient: bool) -> Self {
        let allocation = |buffer: &Buffer| Allocation {
            bytes: buffer.bytes.clone(),
            marks: vec![Marks::empty(); buffer.bytes.len()],
        };
        Self { allocations: globals.iter().map(allocation).collect(), globals, local_bytes: 0, lenient, changes: 0 }
    }

    /// How many writes have changed a byte.
    pub fn changes(&self) -> u64 {
        self.changes
    }

    pub fn is_global(&self, address: u64) -> bool {
        nearest(address).0 < self.globals.len()
    }

    /// The address of so many new, unspecified bytes.
    pub fn allocate(&mut self, size: usize) -> Step<u64> {
        self.local_bytes += size + size_of::<Allocation>() * 2;
        if self.local_bytes > MAX_LOCAL_BYTES {
            return halt(Cause::Limit, "a program allocates more than the interpreter's limit of 256 MiB");
        }
        self.allocations.push(Allocation { bytes: vec![0; size], marks: vec![Marks::UNSPECIFIED; size] });
        Ok(address(self.allocations.len() - 1, 0))
    }

    /// Any later access to this local buffer is outside it.
    pub fn free(&mut self, address: u64) {
        if !self.is_global(address)
            && let Some(allocation) = self.allocations.get_mut(nearest(address).0)
        {
            self.local_bytes -= allocation.bytes.len();
            *allocation = Allocation { bytes: Vec::new(), marks: Vec::new() };
        }
    }

    pub fn end_program(&mut self) {
        self.allocations.truncate(self.globals.len());
        self.local_bytes = 0;
    }

    pub fn into_globals(self) -> Vec<Allocation> {
        self.allocations
    }

    /// `None` for an access outside every buffer that is tolerated.
    #[inline]
    fn locate(&mut self, address: u64, size: usize, verb: &str) -> Step<Option<(&mut Allocation, usize)>> {
        let (index, offset) = nearest(address);
        let is_inside = |allocation: &Allocation| offset >= 0 && offset as usize + size <= allocation.bytes.len();
        if self.allocations.get(index).is_some_and(is_inside) || self.make_room(index, offset, size, verb)? {
            return Ok(Some((&mut self.allocations[index], offset as usize)));
        }
        Ok(None)
    }

    #[cold]
    fn make_room(&mut self, index: usize, offset: i64, size: usize, verb: &str) -> Step<bool> {
        let global = self.globals.get(index);
        if let Some((buffer, fill)) = global.and_then(|buffer| Some((buffer, buffer.growth.as_ref()?)))
            && (0..=(MAX_GROWN_BYTES - size) as i64).contains(&offset)
        {
            let allocation = &mut self.allocations[index];
            fill.extend(&mut allocation.bytes, buffer.elem, offset as usize + size);
            allocation.marks.resize(allocation.bytes.len(), Marks::empty());
            return Ok(true);
        }
        let name = global.map_or("a local buffer".into(), |buffer| format!("buffer `{}`", buffer.name.escape_debug()));
        match self.allocations.get(index) {
            _ if self.lenient && (global.is_some() || index >= self.allocations.len()) => Ok(false),
            Some(allocation) => undefined(format_args!(
                "out-of-bounds {verb} of {size} byte(s) at offset {offset} of {name}, which has {} bytes",
                allocation.bytes.len()
            )),
            None => undefined(format_args!("out-of-bounds {verb} at an address that belongs to no buffer")),
        }
    }

    #[inline]
    pub fn read(&mut self, address: u64, elem: Elem) -> Step<Lane> {
        let size = elem.bytes() as usize;
        let Some((allocation, offset)) = self.locate(address, size, "read")? else { return Ok(Lane::known(0)) };
        allocation.marks[offset..offset + size].iter_mut().for_each(|marks| marks.insert(Marks::READ));
        let lane = allocation.lane(offset, size);
        Ok(Lane {
            bits: if elem == Elem::I1 { u64::from(lane.bits != 0) } else { elem.wrap(lane.bits as i64) },
            ..lane
        })
    }

    #[inline]
    pub fn write(&mut self, address: u64, elem: Elem, lane: Lane) -> Step<()> {
        let size = elem.bytes() as usize;
        let Some((allocation, offset)) = self.locate(address, size, "write")? else { return Ok(()) };
        let mut new = Marks::WRITTEN;
        new.set(Marks::UNSPECIFIED, lane.unspecified);
        new.set(Marks::NAN, is_nan(elem, lane.bits));
        let is_change = allocation.lane(offset, size) != lane;
        allocation.bytes[offset..offset + size].copy_from_slice(&lane.bits.to_le_bytes()[..size]);
        allocation.marks[offset..offset + size].iter_mut().for_each(|marks| *marks = *marks & Marks::READ | new);
        self.changes += u64::from(is_change);
        Ok(())
    }

    /// Makes the element unspecified unless it is sure to hold `lane`.
    pub fn contest(&mut self, address: u64, elem: Elem, lane: Lane) -> Step<()> {
        let size = elem.bytes() as usize;
        let Some((allocation, offset)) = self.locate(address, size, "write")? else { return Ok(()) };
        let held = allocation.lane(offset, size).bits;
        if lane.unspecified || held != lane.bits && !(is_nan(elem, held) && is_nan(elem, lane.bits)) {
            allocation.marks[offset..offset + size].iter_mut().for_each(|marks| marks.insert(Marks::UNSPECIFIED));
        }
        Ok(())
    }
}

pub fn is_nan(elem: Elem, bits: u64) -> bool {
    matches!(elem, Elem::Float(float) if float.to_f64(bits).is_nan())
}
