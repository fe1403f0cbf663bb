//! What would go wrong if the lanes of each tile ran on different threads, found without any.
//!
//! Two accesses to one address, one of them a write, are *unordered* if no barrier stands between them and they use
//! different lanes, or tiles of different shapes or layouts. Triton may then give them to different threads. A barrier
//! also *publishes* the writes before it: a flag that is raised after it tells another program that they are done.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::memory::nearest;
use super::{Cause, Step, halt};
use crate::ir::{Op, OpKind, Position, Shape, Spelled};

/// How many addresses and findings are remembered at once.
const MOST_ENTRIES: usize = 1 << 24;

/// Which kinds of access are unordered, the earlier first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Pair {
    WriteThenRead,
    ReadThenWrite,
    WriteThenWrite,
    /// Two lanes of one store.
    WritesAtOnce,
}

/// An address as one program saw it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Spot {
    pub program: [u32; 3],
    /// An index into the launch's buffers. Local buffers have none, since two kernels need not allocate the same ones.
    pub buffer: Option<usize>,
    pub byte: i64,
}

/// The state of a program's writes when it wrote something that another program may wait for.
#[derive(Clone, Copy, Debug)]
struct Signal {
    position: Position,
    /// How many bytes that other ops wrote were behind a barrier.
    published: u64,
    /// Another op that had written since the last barrier.
    unpublished: Option<Position>,
}

/// What a run showed about its threads.
#[derive(Clone, Debug, Default)]
pub struct Ordering {
    /// With the first two ops that made each pair.
    unordered: FxHashMap<(Spot, Pair), [Position; 2]>,
    /// By the lowest address that it wrote, each signal in turn.
    signals: FxHashMap<Spot, Vec<Signal>>,
}

/// A way in which one run is less safe on threads than another. Its ops are the earlier and the later.
#[derive(Clone, Copy, Debug)]
pub enum Race {
    Unordered(Spot, Pair, [Position; 2]),
    /// The later op writes a flag at that spot too soon after the earlier one's write.
    Unpublished(Spot, [Position; 2]),
}

impl Ordering {
    /// The unordered pair at the lowest address. Two lanes of one store do not count: where they disagree, the element is
    /// unspecified already.
    pub fn first_unordered(&self) -> Option<(Spot, Pair, [Position; 2])> {
        let pairs = self.unordered.iter().filter(|((_, pair), _)| *pair != Pair::WritesAtOnce);
        pairs.map(|(&(spot, pair), &ops)| (spot, pair, ops)).min()
    }

    /// The first race that this run has and `reference` lacks.
    pub fn new_race(&self, reference: &Self) -> Option<Race> {
        let is_known = |spot, pair| reference.unordered.contains_key(&(spot, pair));
        let is_new = |&(spot, pair): &(Spot, Pair)| {
            !is_known(spot, pair) && (pair != Pair::WritesAtOnce || !is_known(spot, Pair::WriteThenWrite))
        };
        let unordered = self.unordered.iter().filter(|(key, _)| is_new(key)).min();
        let too_soon = self.signals.iter().filter_map(|(&spot, signals)| {
            let mut pairs = signals.iter().zip(reference.signals.get(&spot)?);
            pairs.find_map(|(new, old)| {
                Some((spot, [new.unpublished.filter(|_| new.published < old.published)?, new.position]))
            })
        });
        let unordered = unordered.map(|(&(spot, pair), &ops)| Race::Unordered(spot, pair, ops));
        unordered.or_else(|| too_soon.min().map(|(spot, ops)| Race::Unpublished(spot, ops)))
    }
}

/// One op with the tile that it had.
struct Site<'a> {
    op: &'a Op,
    /// Equal for tiles of one shape and layout.
    tile: usize,
    /// How many bytes of global memory it was the first in this program to write, before the last barrier and since.
    published: u64,
    unpublished: u64,
}

#[derive(Clone, Copy)]
struct Visit {
    site: u32,
    lane: u32,
}

/// The accesses to one address since the last barrier. Of reads and of writes it keeps two that different threads may
/// have made, which is enough: any third access differs from one of them.
#[derive(Default)]
struct Cell {
    epoch: u32,
    was_written: bool,
    reads: [Option<Visit>; 2],
    writes: [Option<Visit>; 2],
}

/// One op's accesses, as [`Threads::access`] takes them.
pub struct TileAccess<'a, 't> {
    pub op: &'a Op,
    pub tile: (&'t [i64], Option<&'a Spelled>),
    pub writes: bool,
    /// Whether another program may wait for it.
    pub is_signal: bool,
    /// A lane, and the address and size of an element that it touches.
    pub elements: &'t [(u32, u64, u8)],
}

#[derive(Default)]
pub struct Threads<'a> {
    /// How many allocations are buffers of the launch.
    globals: usize,
    program: [u32; 3],
    /// How many barriers the program has passed, for global and for local memory.
    epochs: [u32; 2],
    cells: FxHashMap<u64, Cell>,
    tiles: FxHashMap<(Shape, Option<&'a Spelled>), usize>,
    site_numbers: FxHashMap<(*const Op, usize), u32>,
    sites: Vec<Site<'a>>,
    /// The sum over all sites.
    published: u64,
    /// The sites that have unpublished bytes.
    writers: Vec<u32>,
    pub found: Ordering,
}

impl<'a> Threads<'a> {
    pub fn new(globals: usize) -> Self {
        Self { globals, ..Self::default() }
    }

    pub fn start_program(&mut self, program: [u32; 3]) {
        (self.program, self.published) = (program, 0);
        self.cells.clear();
        self.site_numbers.clear();
        self.sites.clear();
        self.writers.clear();
    }

    pub fn local_barrier(&mut self) {
        self.epochs[1] += 1;
    }

    pub fn barrier(&mut self) {
        self.epochs = self.epochs.map(|epoch| epoch + 1);
        for writer in self.writers.drain(..) {
            let site = &mut self.sites[writer as usize];
            self.published += site.unpublished;
            site.published += std::mem::take(&mut site.unpublished);
        }
    }

    pub fn access(&mut self, access: TileAccess<'a, '_>) -> Step<()> {
        let site = self.site(access.op, access.tile);
        if access.is_signal {
            self.signal(site, access.elements);
        }
        // All lanes are checked before any is noted, to tell a pair of ops from two lanes of one.
        for &(lane, address, _) in access.elements.iter().filter(|_| access.writes) {
            let visit = Visit { site, lane };
            let cell = self.cell(address);
            let earlier = [(cell.reads, Pair::ReadThenWrite), (cell.writes, Pair::WriteThenWrite)];
            earlier.into_iter().for_each(|(visits, pair)| self.check(visits, visit, address, pair));
        }
        for &(lane, address, size) in access.elements {
            let pair = if access.writes { Pair::WritesAtOnce } else { Pair::WriteThenRead };
            let writes = self.note(Visit { site, lane }, address, access.writes.then_some(size));
            self.check(writes, Visit { site, lane }, address, pair);
        }
        if self.cells.len() + self.found.unordered.len() > MOST_ENTRIES {
            return halt(Cause::Limit, "the order of accesses cannot be tracked for more than 2^24 addresses");
        }
        Ok(())
    }

    fn site(&mut self, op: &'a Op, (shape, layout): (&[i64], Option<&'a Spelled>)) -> u32 {
        let tiles = self.tiles.len();
        let tile = *self.tiles.entry((Shape::from_slice(shape), layout)).or_insert(tiles);
        *self.site_numbers.entry((op, tile)).or_insert_with(|| {
            self.sites.push(Site { op, tile, published: 0, unpublished: 0 });
            self.sites.len() as u32 - 1
        })
    }

    fn spot(&self, address: u64) -> Spot {
        let (allocation, byte) = nearest(address);
        Spot { program: self.program, buffer: Some(allocation).filter(|&index| index < self.globals), byte }
    }

    fn cell(&mut self, address: u64) -> &mut Cell {
        let epoch = self.epochs[usize::from(nearest(address).0 >= self.globals)];
        let cell = self.cells.entry(address).or_default();
        if cell.epoch != epoch {
            *cell = Cell { epoch, was_written: cell.was_written, ..Cell::default() };
        }
        cell
    }

    /// Notes a read, or a write of so many bytes, and gives the writes that came before it.
    fn note(&mut self, visit: Visit, address: u64, written: Option<u8>) -> [Option<Visit>; 2] {
        let (sites, is_global) = (std::mem::take(&mut self.sites), nearest(address).0 < self.globals);
        let cell = self.cell(address);
        let (earlier, is_first_write) = (cell.writes, !cell.was_written);
        cell.was_written |= written.is_some();
        match if written.is_some() { &mut cell.writes } else { &mut cell.reads } {
            [first @ None, _] => *first = Some(visit),
            [Some(first), second] if !is_same_thread(&sites, *first, visit) => *second = Some(visit),
            _ => {}
        }
        self.sites = sites;
        if let Some(size) = written.filter(|_| is_first_write && is_global) {
            let site = &mut self.sites[visit.site as usize];
            self.writers.extend((site.unpublished == 0).then_some(visit.site));
            site.unpublished += u64::from(size);
        }
        earlier
    }

    #[inline]
    fn check(&mut self, earlier: [Option<Visit>; 2], visit: Visit, address: u64, pair: Pair) {
        let op = |visit: Visit| self.sites[visit.site as usize].op;
        // Triton itself puts a barrier between the birth of a buffer and a load from it.
        let is_fenced = |other: Visit| (op(other).kind, op(visit).kind) == (OpKind::LocalAlloc, OpKind::LocalLoad);
        let is_unordered = |&other: &Visit| !is_same_thread(&self.sites, other, visit) && !is_fenced(other);
        if let Some(other) = earlier.into_iter().flatten().find(is_unordered) {
            let (ops, spot) = ([op(other).position, op(visit).position], self.spot(address));
            if let Entry::Vacant(entry) = self.found.unordered.entry((spot, pair)) {
                entry.insert(ops);
            }
        }
    }

    /// An op's own writes on earlier trips do not count, or no loop that stores could do without a barrier.
    fn signal(&mut self, site: u32, elements: &[(u32, u64, u8)]) {
        let lowest = elements.iter().map(|&(_, address, _)| address).min();
        let Some(spot) = lowest.map(|address| self.spot(address)).filter(|spot| spot.buffer.is_some()) else { return };
        let (own, other) = (&self.sites[site as usize], self.writers.iter().find(|&&writer| writer != site));
        let unpublished = other.map(|&writer| self.sites[writer as usize].op.position);
        let signal = Signal { position: own.op.position, published: self.published - own.published, unpublished };
        self.found.signals.entry(spot).or_default().push(signal);
    }
}

fn is_same_thread(sites: &[Site], a: Visit, b: Visit) -> bool {
    a.lane == b.lane && sites[a.site as usize].tile == sites[b.site as usize].tile
}
