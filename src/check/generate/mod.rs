//! Random well-typed kernels, with launches on which they are nearly always defined.
//!
//! A [`Recipe`] is a list of steps, each of which adds a few ops that use the values of earlier steps. Any list is a
//! valid recipe, so proptest shrinks a kernel by leaving steps out.

mod addresses;
mod arithmetic;
mod buffers;
mod control;
mod draft;
mod parameters;
mod parts;
mod plant;
mod races;
mod shapes;

use proptest::prelude::{Strategy, any};
use proptest::{collection, sample};

use crate::Target;
use crate::interp::{self, Launch};
use crate::ir::{Module, Op, OpKind, Values};
use crate::target::is_triton_size;
use draft::Draft;
use parameters::Parameter;
pub use plant::{Seedbed, seedbed};

const MOST_STEPS: usize = 10;
const REDRAWS: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Action {
    Load,
    Store,
    Atomic,
    /// A store, and another access to what it stored.
    ReadBack,
    Index,
    Elementwise,
    Reshape,
    Combine,
    Dot,
    Part,
    For,
    While,
    If,
    /// Closes the innermost loop or branch.
    End,
    StagingLoop,
    Buffer,
    Barrier,
    /// An instance of a rule's pattern.
    Plant,
}

const WEIGHTS: [(Action, usize); 18] = {
    use Action::*;
    [
        (Load, 6),
        (Store, 4),
        (Atomic, 1),
        (ReadBack, 2),
        (Index, 3),
        (Elementwise, 16),
        (Reshape, 5),
        (Combine, 2),
        (Dot, 1),
        (Part, 9),
        (For, 3),
        (While, 1),
        (If, 2),
        (End, 4),
        (StagingLoop, 2),
        (Buffer, 2),
        (Barrier, 1),
        (Plant, 8),
    ]
};

#[derive(Clone, Copy, Debug)]
struct Step {
    action: Action,
    seed: u64,
}

#[derive(Clone, Debug)]
pub struct Recipe {
    steps: Vec<Step>,
    /// The longest axis has two to this power of elements.
    scale: u32,
    /// For what is decided once for a kernel.
    seed: u64,
}

pub fn recipes() -> impl Strategy<Value = Recipe> {
    let actions: Vec<_> = WEIGHTS.iter().flat_map(|&(action, weight)| std::iter::repeat_n(action, weight)).collect();
    let step = (sample::select(actions), any::<u64>()).prop_map(|(action, seed)| Step { action, seed }).no_shrink();
    (collection::vec(step, 1..=MOST_STEPS), 2..=5u32, any::<u64>().no_shrink())
        .prop_map(|(steps, scale, seed)| Recipe { steps, scale, seed })
}

/// What the kernels are made for.
pub struct Wishes<'a> {
    pub seedbed: Seedbed<'a>,
    /// Ops of the `tensor` and `dsa` dialects are rare without this.
    pub tensor_ops: bool,
    /// Float arithmetic may be rounded differently, so its results go only where a small change stays small.
    pub inexact_floats: bool,
    /// The kernels must be legal on this target.
    pub target: Option<&'a Target>,
}

#[derive(Clone)]
pub struct Kernel {
    pub module: Module,
    parameters: Vec<Parameter>,
    has_tame_floats: bool,
    seed: u64,
}

impl Recipe {
    /// For a target, each step that would make the kernel illegal there is drawn anew a few times, and then left out.
    pub fn build(&self, wishes: &Wishes) -> Kernel {
        let Some(target) = wishes.target else { return self.build_as_it_is(wishes) };
        let is_legal = |recipe: &Recipe| {
            let module = recipe.build_as_it_is(wishes).module;
            let is_odd =
                |op: &Op| op.uses().chain(op.results.clone()).any(|value| !is_triton_size(module.values.ty(value)));
            target.cost_module(&module).legal && !module.ops[0].any(&|op| op.name().starts_with("tt.") && is_odd(op))
        };
        let mut recipe = Recipe { steps: Vec::new(), ..*self };
        // What is decided once for a kernel may give it a buffer before any step.
        let seeds = (0..REDRAWS).map(|more| self.seed.wrapping_add(more));
        recipe.seed =
            seeds.into_iter().find(|&seed| is_legal(&Recipe { steps: Vec::new(), seed, ..*self })).unwrap_or(self.seed);
        for &Step { action, seed } in &self.steps {
            _ = (0..REDRAWS).any(|more| {
                recipe.steps.push(Step { action, seed: seed.wrapping_add(more) });
                is_legal(&recipe) || recipe.steps.pop().is_none()
            });
        }
        recipe.build_as_it_is(wishes)
    }

    fn build_as_it_is(&self, wishes: &Wishes) -> Kernel {
        let mut values = Values::default();
        let (function, parameters) = Draft::new(&mut values, self, wishes).function();
        let mut module = Module { ops: vec![function], values, ..Module::default() };
        if wishes.target.is_none_or(|target| !target.lacks(OpKind::ConvertLayout)) {
            buffers::assign_layouts(&mut module, self.seed);
        }
        Kernel { module, parameters, has_tame_floats: wishes.inexact_floats, seed: self.seed }
    }

    pub fn seed(&self) -> u64 {
        self.seed
    }
}

impl Kernel {
    /// So many launches differ. The last has only small positive numbers, on which nearly every op is defined.
    pub const LAUNCHES: u64 = 3;

    /// One of its launches on which it runs to the end and stores nothing unspecified. `first` is tried first.
    pub fn defined_launch(&self, first: u64) -> Option<Launch> {
        (0..Self::LAUNCHES).find_map(|more| {
            let mut launch = self.launch((first % Self::LAUNCHES + more) % Self::LAUNCHES, true);
            let run = interp::run(&self.module, &launch, interp::Settings::default()).ok()?;
            launch.settle(&run);
            run.buffers.iter().all(|buffer| buffer.unspecified_bytes() == 0).then_some(launch)
        })
    }

    /// Unless `keeps_apart`, the pointers to data of one type all point into one buffer.
    pub fn launch(&self, number: u64, keeps_apart: bool) -> Launch {
        let is_tame = number + 1 == Self::LAUNCHES;
        parameters::launch(
            &self.parameters,
            self.seed.wrapping_add(number),
            [is_tame, self.has_tame_floats],
            keeps_apart,
        )
    }
}
