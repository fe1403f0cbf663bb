//! Which writes each read of a local buffer may see: SSA form for the buffers' contents.

use rustc_hash::{FxHashMap, FxHashSet};

use super::places::{Place, Places};
use crate::facts::{Facts, memory};
use crate::ir::{Block, Effect, Function, Op, OpKind, Value};

/// One op's read or write of a buffer that does not escape.
pub struct BufferUse<'a> {
    pub op: &'a Op,
    /// The op's place in program order.
    pub number: usize,
    pub place: Place,
    /// Unless it is known to be true.
    pub mask: Option<Value>,
    /// The contents that it finds.
    before: Version,
}

type Version = usize;

enum Contents {
    Undefined,
    /// What this write leaves.
    Written(usize),
    /// One of these, depending on the path taken.
    Joined(Vec<Version>),
}

const UNDEFINED: Version = 0;

pub struct History<'a> {
    pub reads: Vec<BufferUse<'a>>,
    pub writes: Vec<BufferUse<'a>>,
    versions: Vec<Contents>,
}

impl<'a> History<'a> {
    pub fn of(function: &'a Function, facts: &[Facts], places: &Places) -> Self {
        let history = Self { reads: Vec::new(), writes: Vec::new(), versions: vec![Contents::Undefined] };
        let current = FxHashMap::default();
        let mut recorder = Recorder { history, facts, places, current, number: 0 };
        let (entry, rest) = function.op.regions[0].blocks.split_at(1);
        recorder.block(&entry[0]);
        recorder.repeated(&rest.iter().collect::<Vec<_>>());
        recorder.history
    }

    /// The write that gave `read` all of its elements, whatever the path. It dominates the read.
    pub fn source(&self, read: &BufferUse) -> Option<usize> {
        let mut version = read.before;
        while let Contents::Written(index) = self.versions[version] {
            let write = &self.writes[index];
            if !write.place.is_apart_from(&read.place) {
                return covers(write, read).then_some(index);
            }
            version = write.before;
        }
        None
    }

    /// For each write, whether one of `reads` may see it.
    pub fn seen_by<'r>(&'r self, reads: impl Iterator<Item = &'r BufferUse<'a>>) -> Vec<bool> {
        let mut is_seen = vec![false; self.writes.len()];
        // Reads of one place share their search.
        let mut places = Vec::<&Place>::new();
        let mut visited = FxHashSet::default();
        for read in reads {
            let place = places.iter().position(|&place| *place == read.place).unwrap_or_else(|| {
                places.push(&read.place);
                places.len() - 1
            });
            let mut pending = vec![read.before];
            while let Some(version) = pending.pop() {
                match &self.versions[version] {
                    _ if !visited.insert((place, version)) => {}
                    Contents::Undefined => {}
                    Contents::Joined(versions) => pending.extend(versions),
                    &Contents::Written(index) => {
                        let write = &self.writes[index];
                        is_seen[index] |= !write.place.is_apart_from(&read.place);
                        // An index or a mask may have had another value on the trip that wrote.
                        if !(write.place.contains(&read.place) && write.place.is_fixed() && write.mask.is_none()) {
                            pending.push(write.before);
                        }
                    }
                }
            }
        }
        is_seen
    }
}

fn covers(write: &BufferUse, read: &BufferUse) -> bool {
    write.place.contains(&read.place)
        && write.mask.is_none_or(|mask| write.place == read.place && read.mask == Some(mask))
}

struct Recorder<'a, 'b> {
    history: History<'a>,
    facts: &'b [Facts],
    places: &'b Places<'b>,
    /// By buffer.
    current: FxHashMap<Value, Version>,
    number: usize,
}

impl<'a> Recorder<'a, '_> {
    fn version(&self, buffer: Value) -> Version {
        self.current.get(&buffer).copied().unwrap_or(UNDEFINED)
    }

    fn set(&mut self, buffer: Value, contents: Contents) -> Version {
        self.current.insert(buffer, self.history.versions.len());
        self.history.versions.push(contents);
        self.history.versions.len() - 1
    }

    fn block(&mut self, block: &'a Block) {
        for op in &block.ops {
            self.number += 1;
            self.record(op);
            let blocks: Vec<&Block> = op.blocks().collect();
            if op.kind == OpKind::If && op.regions.iter().all(|region| region.blocks.len() <= 1) {
                self.branches(&blocks);
            } else {
                self.repeated(&blocks);
            }
        }
    }

    fn record(&mut self, op: &'a Op) {
        if op.effect() == Effect::Allocate {
            op.results.iter().for_each(|&buffer| _ = self.current.insert(buffer, UNDEFINED));
        }
        let mask = match op.kind {
            OpKind::Load => op.operands.get(1),
            OpKind::Store | OpKind::AtomicRmw => op.operands.get(2),
            _ => None,
        };
        let mask = mask.copied().filter(|mask| self.facts[mask.index()].constant != Some(1));
        for used in memory::accesses(op).into_iter().filter(|_| op.kind != OpKind::LocalDealloc) {
            let Some(place) = used.through.and_then(|through| self.places.get(through)) else { continue };
            let (number, before) = (self.number, self.version(place.buffer));
            let access = || BufferUse { op, number, place: place.clone(), mask, before };
            if !used.writes || matches!(op.kind, OpKind::AtomicRmw | OpKind::AtomicCas) {
                self.history.reads.push(access());
            }
            if used.writes {
                self.history.writes.push(access());
                self.set(place.buffer, Contents::Written(self.history.writes.len() - 1));
            }
        }
    }

    /// The buffers that `blocks` write or allocate, each with its version now.
    fn changed_by(&self, blocks: &[&Block]) -> Vec<(Value, Version)> {
        let mut buffers = Vec::new();
        for op in blocks.iter().flat_map(|block| &block.ops) {
            op.walk(&mut |op| {
                let written =
                    memory::accesses(op).into_iter().filter(|used| used.writes).filter_map(|used| used.through);
                let allocated = op.results.iter().copied().filter(|_| op.effect() == Effect::Allocate);
                buffers.extend(written.chain(allocated).filter_map(|value| Some(self.places.get(value)?.buffer)));
            });
        }
        buffers.sort_unstable();
        buffers.dedup();
        buffers.into_iter().map(|buffer| (buffer, self.version(buffer))).collect()
    }

    /// The arms of an `scf.if`, of which the second may be missing.
    fn branches(&mut self, arms: &[&'a Block]) {
        let changed = self.changed_by(arms);
        let mut ends: Vec<Vec<Version>> =
            changed.iter().map(|&(_, start)| if arms.len() < 2 { vec![start] } else { Vec::new() }).collect();
        for arm in arms {
            self.current.extend(changed.iter().copied());
            self.block(arm);
            changed.iter().zip(&mut ends).for_each(|(&(buffer, _), ends)| ends.push(self.version(buffer)));
        }
        changed.into_iter().zip(ends).for_each(|((buffer, _), ends)| _ = self.set(buffer, Contents::Joined(ends)));
    }

    /// Blocks that may each run any number of times, in any order.
    fn repeated(&mut self, blocks: &[&'a Block]) {
        let mut headers = self.changed_by(blocks);
        for (buffer, version) in &mut headers {
            *version = self.set(*buffer, Contents::Joined(vec![*version]));
        }
        for block in blocks {
            self.block(block);
            for &(buffer, header) in &headers {
                let end = self.current.insert(buffer, header);
                if let Contents::Joined(versions) = &mut self.history.versions[header] {
                    versions.extend(end);
                }
            }
        }
    }
}
