//! Global and local memory. Each allocation has a range of addresses of its own, far from any other.

use rustc_hash::FxHashMap;

use super::value::is_zero;
use super::{Buffer, Cause, Growth, Lane, Step, Taint, halt, undefined};
use crate::ir::Elem;

/// An address is an allocation's number, from 1, above an offset of this many bits.
const OFFSET_BITS: u32 = 44;
/// What an allocation counts for beside its bytes. It keeps their numbers within an address.
const ALLOCATION_BYTES: usize = 512;
const MAX_LOCAL_BYTES: usize = 256 << 20;
/// Of a buffer that grows to hold what the kernel touches.
const MAX_GROWN_BYTES: usize = 4 << 20;
/// The size of a sparse buffer.
pub const MAX_SPARSE_BYTES: usize = 1 << (OFFSET_BITS - 1);
/// A sparse buffer holds only the pages that were touched, and at most so many. With a long stride, that is a page for
/// each element, so they are small.
const MAX_PAGES: usize = 1 << 20;
const PAGE_BYTES: usize = 64;

bitflags::bitflags! {
    /// What is known of one byte.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Marks: u8 {
        const UNSPECIFIED = 1;
        const READ = 1 << 1;
        const WRITTEN = 1 << 2;
        /// It was stored as part of a NaN, whatever the type of its buffer.
        const NAN = 1 << 3;
        /// The bits of its [`Taint`].
        const TAINT = 0xf0;
    }
}

#[derive(Clone, Debug, Default)]
pub struct Allocation {
    /// Of a sparse buffer, its pages one after another.
    pub bytes: Vec<u8>,
    pub(super) marks: Vec<Marks>,
    /// The offset in the buffer of each of those pages, and where in `bytes` the page at each offset starts.
    pages: Vec<usize>,
    starts: FxHashMap<usize, usize>,
    /// The end of the furthest access to a sparse buffer.
    pub(super) reach: usize,
}

impl Allocation {
    fn new(bytes: Vec<u8>, marks: Marks) -> Self {
        Self { marks: vec![marks; bytes.len()], bytes, ..Self::default() }
    }

    /// Where the page at this offset of a sparse buffer starts in `bytes`. It is filled when it is first asked for.
    fn page(&mut self, offset: usize, buffer: &Buffer) -> usize {
        *self.starts.entry(offset).or_insert_with(|| {
            if let Some(Growth::Sparse { fill, .. }) = buffer.growth {
                fill.append(&mut self.bytes, buffer.elem, offset..offset + PAGE_BYTES);
            }
            self.marks.resize(self.bytes.len(), Marks::empty());
            self.pages.push(offset);
            self.bytes.len() - PAGE_BYTES
        })
    }

    /// Gives two runs' copies of a sparse buffer the same pages in the same order, so that they compare byte by byte.
    pub(super) fn align(mut copies: [&mut Self; 2], buffer: &Buffer) {
        if copies[0].pages == copies[1].pages {
            return;
        }
        let mut pages = [&copies[0].pages[..], &copies[1].pages].concat();
        pages.sort_unstable();
        pages.dedup();
        for copy in &mut copies {
            let mut aligned = Self { pages: pages.clone(), reach: copy.reach, ..Self::default() };
            for &page in &pages {
                let start = copy.page(page, buffer);
                aligned.starts.insert(page, aligned.bytes.len());
                aligned.bytes.extend_from_slice(&copy.bytes[start..][..PAGE_BYTES]);
                aligned.marks.extend_from_slice(&copy.marks[start..][..PAGE_BYTES]);
            }
            **copy = aligned;
        }
    }

    /// The offset in the buffer of `bytes[index]`.
    pub(super) fn offset(&self, index: usize) -> usize {
        self.pages.get(index / PAGE_BYTES).map_or(index, |page| page + index % PAGE_BYTES)
    }

    pub(super) fn lane(&self, offset: usize, size: usize) -> Lane {
        let bits = self.bytes[offset..offset + size].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let marks = self.marks(offset, size);
        Lane {
            unspecified: marks.contains(Marks::UNSPECIFIED),
            taint: Taint::from_bits_retain(marks.bits() >> 4),
            ..Lane::known(bits)
        }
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
pub(super) fn nearest(address: u64) -> (usize, i64) {
    let number = address.wrapping_add(1 << (OFFSET_BITS - 1)) >> OFFSET_BITS;
    ((number as usize).wrapping_sub(1), address.wrapping_sub(number << OFFSET_BITS) as i64)
}

impl<'a> Memory<'a> {
    pub fn new(globals: &'a [Buffer], lenient: bool) -> Self {
        let allocation = |buffer: &Buffer| Allocation::new(buffer.bytes.clone(), Marks::empty());
        Self { allocations: globals.iter().map(allocation).collect(), globals, local_bytes: 0, lenient, changes: 0 }
    }

    /// How many writes have changed a byte.
    pub fn changes(&self) -> u64 {
        self.changes
    }

    pub fn is_global(&self, address: u64) -> bool {
        nearest(address).0 < self.globals.len()
    }

    /// The size of the elements that the launch gave the buffer at `address`, if it is global.
    pub fn element_size(&self, address: u64) -> Option<u64> {
        self.globals.get(nearest(address).0).map(|buffer| buffer.elem.bytes())
    }

    /// The address of so many new, unspecified bytes.
    pub fn allocate(&mut self, size: usize) -> Step<u64> {
        self.local_bytes += size + ALLOCATION_BYTES;
        if self.local_bytes > MAX_LOCAL_BYTES {
            return halt(Cause::Limit, "a program allocates more than the interpreter's limit of 256 MiB");
        }
        self.allocations.push(Allocation::new(vec![0; size], Marks::UNSPECIFIED));
        Ok(address(self.allocations.len() - 1, 0))
    }

    /// Any later access to this local buffer is outside it.
    pub fn free(&mut self, address: u64) {
        if !self.is_global(address)
            && let Some(allocation) = self.allocations.get_mut(nearest(address).0)
        {
            self.local_bytes -= allocation.bytes.len();
            *allocation = Allocation::default();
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
        let is_inside = |allocation: &Allocation| {
            offset >= 0 && offset as usize + size <= allocation.bytes.len() && allocation.pages.is_empty()
        };
        let place = match self.allocations.get(index).is_some_and(is_inside) {
            true => Some(offset as usize),
            false => self.make_room(index, offset, size, verb)?,
        };
        Ok(place.map(|place| (&mut self.allocations[index], place)))
    }

    /// Where in its allocation's bytes an access lies, once a buffer that can grow has done so.
    fn make_room(&mut self, index: usize, offset: i64, size: usize, verb: &str) -> Step<Option<usize>> {
        let global = self.globals.get(index);
        let fits = |limit: usize| offset >= 0 && offset as usize + size <= limit;
        let (start, mut length) =
            (offset as usize, self.allocations.get(index).map(|allocation| allocation.bytes.len()));
        match global.and_then(|buffer| Some((buffer, buffer.growth?))) {
            Some((buffer, Growth::Dense(fill))) if fits(MAX_GROWN_BYTES) => {
                let allocation = &mut self.allocations[index];
                fill.extend(&mut allocation.bytes, buffer.elem, start + size);
                allocation.marks.resize(allocation.bytes.len(), Marks::empty());
                return Ok(Some(start));
            }
            Some((buffer, Growth::Sparse { size: limit, .. })) if fits(limit) => {
                let (allocation, within) = (&mut self.allocations[index], start % PAGE_BYTES);
                if within + size > PAGE_BYTES {
                    return undefined(format_args!("a misaligned {verb} of {size} bytes"));
                } else if allocation.pages.len() == MAX_PAGES {
                    return halt(Cause::Limit, "a sparse buffer is touched in more than the limit of 2^20 places");
                }
                allocation.reach = allocation.reach.max(start + size);
                return Ok(Some(allocation.page(start - within, buffer) + within));
            }
            Some((_, Growth::Sparse { size, .. })) => length = Some(size),
            _ => {}
        }
        let name = global.map_or("a local buffer".into(), |buffer| format!("buffer `{}`", buffer.name.escape_debug()));
        match length {
            _ if self.lenient && (global.is_some() || length.is_none()) => Ok(None),
            Some(length) => undefined(format_args!(
                "out-of-bounds {verb} of {size} byte(s) at offset {offset} of {name}, which has {length} bytes"
            )),
            None => undefined(format_args!("out-of-bounds {verb} at an address that belongs to no buffer")),
        }
    }

    #[inline]
    pub fn read(&mut self, address: u64, elem: Elem) -> Step<Lane> {
        let size = elem.bytes() as usize;
        let Some((allocation, offset)) = self.locate(address, size, "read")? else { return Ok(Lane::known(0)) };
        allocation.marks[offset..offset + size].iter_mut().for_each(|marks| marks.insert(Marks::READ));
        let mut lane = allocation.lane(offset, size);
        // Read as another type, the sign of a zero is a bit like any other.
        lane.unspecified |= lane.taint.contains(Taint::EITHER_ZERO) && !is_zero(elem, lane.bits);
        Ok(Lane {
            bits: if elem == Elem::I1 { u64::from(lane.bits != 0) } else { elem.wrap(lane.bits as i64) },
            ..lane
        })
    }

    /// Global memory holds only bits, so poison becomes an unspecified value there.
    #[inline]
    pub fn write(&mut self, address: u64, elem: Elem, mut lane: Lane) -> Step<()> {
        let size = elem.bytes() as usize;
        if self.is_global(address) {
            lane.taint.remove(Taint::POISON);
        }
        let Some((allocation, offset)) = self.locate(address, size, "write")? else { return Ok(()) };
        let mut new = Marks::WRITTEN | Marks::from_bits_retain(lane.taint.bits() << 4);
        new.set(Marks::UNSPECIFIED, lane.unspecified);
        new.set(Marks::NAN, is_nan(elem, lane.bits));
        let is_change = allocation.lane(offset, size) != lane.with_bits(lane.bits);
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
