//! Machines with one scalar core that issues commands to DMA and vector engines, which work in a scratchpad.

use smallvec::smallvec;

use super::file::Settings;
use super::machine::{Lowering, Machine};
use super::{Cover, Covers, Role};
use crate::facts::OpView;
use crate::ir::Function;

#[derive(Debug)]
pub struct Scratchpad {
    capacity: u64,
}

impl Scratchpad {
    pub fn new(settings: &mut Settings) -> Self {
        Self { capacity: settings.number("local_bytes") as u64 }
    }
}

impl Machine for Scratchpad {
    fn lowering(&self, _: &Function) -> Box<dyn Lowering + '_> {
        Box::new(self)
    }

    fn capacity(&self) -> u64 {
        self.capacity
    }
}

impl Lowering for &Scratchpad {
    fn covers(&self, view: &OpView, _: Role) -> Covers {
        smallvec![Cover::of_data(view.ty.lanes() as f64, view)]
    }

    fn instructions(&self, view: &OpView, _: Role, _: &Cover, emit: &mut dyn FnMut(&str, u64)) {
        emit(view.kind.name(), 1);
    }
}
