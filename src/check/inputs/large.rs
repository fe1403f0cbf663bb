//! Launches on which indices pass the limits of `f32` and of 32-bit integers.
//!
//! They take no longer than ordinary ones: their buffers are sparse, only the first and the last program run, and the
//! arguments that bound a loop mostly stay small.

use super::{Inputs, Uses, divisibility, rounded_up};
use crate::interp::{Argument, Distribution, Fill, Growth, Launch, MAX_SPARSE_BYTES, Random};
use crate::ir::Elem;

/// What is large in a launch.
#[derive(Clone, Copy, PartialEq)]
enum Theme {
    /// The ids of the programs, with bounds that admit them.
    Programs,
    Strides,
    /// The integers in memory, and the strides that they are multiplied by.
    LoadedIndices,
    /// Any half of the arguments.
    Arguments,
}

impl Inputs<'_> {
    /// `launch`, an ordinary one, with some of its numbers made large.
    pub fn enlarged(&self, mut launch: Launch, attempt: u64) -> Launch {
        use Theme::*;
        let random = &mut Random::new(!attempt);
        let theme = [Programs, Arguments, Strides, Programs, LoadedIndices, Arguments][attempt as usize % 6];
        let limit = 1i64 << [31, 31, 32, 24, 31][attempt as usize % 5];
        let axes: Vec<usize> = (0..3).filter(|&axis| self.has_axis[axis]).collect();
        let theme = if theme == Programs && axes.is_empty() { Arguments } else { theme };

        // The last program starts near the limit, if it takes one tile or one row of a few hundred elements.
        let tile = random.pick(&self.tiles);
        let unit = random.pick(&[tile, tile, tile, 64]);
        let last = (limit / unit + random.between(-1, 2)).clamp(1, i64::from(i32::MAX) - 1);
        if let Some(&axis) = random.choose(&axes).filter(|_| theme == Programs) {
            launch.grid[axis] = last as u32 + 1;
        }
        let ends = vec![[0; 3], launch.grid.map(|size| size - 1)];
        launch.programs = (launch.grid != [1; 3]).then_some(ends);
        let frees_loops = attempt % 4 == 3;
        let parameters = self.kernel.regions[0].blocks[0].args.iter();
        for (at, (parameter, argument)) in parameters.zip(&mut launch.arguments).enumerate() {
            let uses = self.uses[parameter.index()];
            let Argument::Scalar(elem @ (Elem::I32 | Elem::I64 | Elem::Index), bits) = argument else { continue };
            let (is_bound, is_divisor) = (uses.contains(Uses::BOUND), uses.contains(Uses::DIVISOR));
            let value = match theme {
                _ if uses.contains(Uses::TRIPS) && !frees_loops => continue,
                Programs if is_bound && !(is_divisor && random.one_in(2)) => {
                    let edge = last * unit + random.between(1, tile + 1);
                    random.pick(&[edge, edge, 4 * limit])
                }
                Strides if !is_bound && !is_divisor && !random.one_in(3) => {
                    (limit >> random.below(4)) + random.between(1, 99)
                }
                LoadedIndices if is_bound && random.one_in(2) => 4 * limit,
                LoadedIndices if !is_bound && !is_divisor => random.between(1 << 13, 1 << 16),
                Arguments if random.one_in(2) => {
                    let near = limit + random.between(-2 * tile, 2 * tile);
                    random.pick(&[near, near, 3 * near, near >> 8, near >> 15])
                }
                _ => continue,
            };
            let multiple = divisibility(self.kernel, at);
            let largest = (i64::MAX >> (64 - elem.bits())) / multiple * multiple;
            *bits = elem.wrap(rounded_up(value, multiple).min(largest));
        }
        make_sparse(&mut launch);
        for buffer in launch.buffers.iter_mut().filter(|buffer| theme == LoadedIndices && buffer.elem.is_int()) {
            if let Some(Growth::Sparse { fill, .. }) = buffer.growth.as_mut().filter(|_| buffer.elem.bits() >= 32) {
                let hi = if buffer.elem.bits() == 64 && random.one_in(2) { 2 * limit } else { 1 << 19 };
                fill.distribution = Distribution::Randint { lo: 0, hi };
            }
        }
        launch
    }
}

/// Puts each pointer in the middle of a sparse buffer, so that an offset that has wrapped to a negative one is inside it.
pub fn make_sparse(launch: &mut Launch) {
    let mut fills: Vec<Option<Fill>> = vec![None; launch.buffers.len()];
    for argument in &mut launch.arguments {
        if let Argument::Pointer { buffer, offset } = argument
            && let Some(Growth::Dense(fill)) = launch.buffers[*buffer].growth
        {
            (fills[*buffer], *offset) = (Some(fill), MAX_SPARSE_BYTES / 2);
        }
    }
    for (buffer, fill) in launch.buffers.iter_mut().zip(fills) {
        if let Some(fill) = fill {
            (buffer.bytes, buffer.growth) = (Vec::new(), Some(Growth::Sparse { fill, size: MAX_SPARSE_BYTES }));
        }
    }
}
