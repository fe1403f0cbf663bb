//! A launch: which kernel runs on what grid, with which arguments and memory.

use rustc_hash::FxHashMap;

use super::machine::Data;
use super::memory::{MAX_SPARSE_BYTES, address};
use super::{Cause, Datum, Fill, Halt, Lane, Run, Step, halt};
use crate::diagnostic::{Diagnostic, suggestion};
use crate::ir::{Elem, Module, Op, OpKind, Type};

#[derive(Clone, Debug)]
pub struct Launch {
    pub kernel: String,
    pub grid: [u32; 3],
    /// The programs that run, if not all of the grid do.
    pub programs: Option<Vec<[u32; 3]>>,
    pub arguments: Vec<Argument>,
    pub buffers: Vec<Buffer>,
}

#[derive(Clone, Debug)]
pub enum Argument {
    Scalar(Elem, u64),
    /// An index into [`Launch::buffers`], and an offset in bytes.
    Pointer {
        buffer: usize,
        offset: usize,
    },
    /// Only generated launches have these. An element of a tensor of pointers is an offset into `buffer`.
    Tensor {
        lanes: Vec<u64>,
        buffer: Option<usize>,
    },
}

#[derive(Clone, Debug)]
pub struct Buffer {
    pub name: String,
    pub elem: Elem,
    pub bytes: Vec<u8>,
    pub growth: Option<Growth>,
}

/// How a buffer gets contents beyond its `bytes`.
#[derive(Clone, Copy, Debug)]
pub enum Growth {
    /// An access past the end is no fault: the buffer grows, by some megabytes at most.
    Dense(Fill),
    /// It has `size` bytes, which may be terabytes, and none of them in `bytes`.
    Sparse { fill: Fill, size: usize },
}

/// The functions that have a body, in order.
pub(super) fn definitions(module: &Module) -> Vec<&Op> {
    let (mut found, mut pending) = (Vec::new(), Vec::from_iter(module.ops.iter().rev()));
    while let Some(op) = pending.pop() {
        if op.kind == OpKind::Module {
            pending.extend(op.blocks().flat_map(|block| block.ops.iter().rev()));
        } else if op.kind.is_function() && op.body(0).is_some() {
            found.push(op);
        }
    }
    found
}

pub(super) fn name(function: &Op) -> &str {
    function.attrs.str("sym_name").unwrap_or_default()
}

/// The functions that can be launched: the public ones, or all if none is public.
pub fn kernels(module: &Module) -> Vec<&Op> {
    let (private, public): (Vec<_>, _) =
        definitions(module).into_iter().partition(|op| op.attrs.str("sym_visibility") == Some("private"));
    if public.is_empty() { private } else { public }
}

/// The function called `kernel`, if there is one, and then those that it calls, directly or not.
pub fn reachable<'a>(module: &'a Module, kernel: &str) -> Vec<&'a Op> {
    let mut unseen: FxHashMap<&str, &Op> = definitions(module).into_iter().rev().map(|op| (name(op), op)).collect();
    let mut found = Vec::from_iter(unseen.remove(kernel));
    let mut next = 0;
    while let Some(&function) = found.get(next) {
        function.walk(&mut |op| found.extend(op.attrs.str("callee").and_then(|callee| unseen.remove(callee))));
        next += 1;
    }
    found
}

impl Buffer {
    /// Makes a buffer that can grow at least `length` bytes long.
    pub fn grow(&mut self, length: usize) {
        if let Some(Growth::Dense(fill)) = self.growth {
            fill.extend(&mut self.bytes, self.elem, length);
        }
    }

    pub fn size(&self) -> usize {
        if let Some(Growth::Sparse { size, .. }) = self.growth { size } else { self.bytes.len() }
    }

    pub fn is_sparse(&self) -> bool {
        matches!(self.growth, Some(Growth::Sparse { .. }))
    }
}

impl Launch {
    /// Gives each buffer without a size of its own the size that it reached in `run`, for good.
    pub fn settle(&mut self, run: &Run) {
        for (index, (buffer, after)) in self.buffers.iter_mut().zip(&run.buffers).enumerate() {
            buffer.grow(after.bytes.len());
            match &mut buffer.growth {
                Some(Growth::Sparse { size: size @ MAX_SPARSE_BYTES, .. }) => {
                    let starts = self.arguments.iter().filter_map(|argument| match *argument {
                        Argument::Pointer { buffer, offset } if buffer == index => Some(offset),
                        _ => None,
                    });
                    *size = starts.fold(after.reach, usize::max);
                }
                Some(Growth::Sparse { .. }) => {}
                growth => *growth = None,
            }
        }
    }

    /// The programs that run, with the x axis counting fastest.
    pub(super) fn program_ids(&self) -> Box<dyn DoubleEndedIterator<Item = [u32; 3]> + '_> {
        let [width, height, layers] = self.grid.map(u128::from);
        let ids =
            move |number: u128| [number % width, number / width % height, number / width / height].map(|id| id as u32);
        match &self.programs {
            Some(chosen) => Box::new(chosen.iter().copied()),
            None => Box::new((0..width * height * layers).map(ids)),
        }
    }

    /// The kernel, and the values of its parameters.
    pub(super) fn bind<'a>(&self, module: &'a Module) -> Step<(&'a Op, Data)> {
        let functions = definitions(module);
        let Some(&kernel) = functions.iter().find(|op| name(op) == self.kernel) else {
            let hint = suggestion(&self.kernel, functions.iter().map(|op| name(op)));
            return halt(
                Cause::Misfit,
                format!("there is no function `{}` to launch{hint}", self.kernel.escape_debug()),
            );
        };
        let misfit =
            |message| Box::new(Halt { cause: Cause::Misfit, diagnostic: Diagnostic::new(kernel.position, message) });
        let parameters = &kernel.regions[0].blocks[0].args;
        if parameters.len() != self.arguments.len() {
            let (wanted, given) = (parameters.len(), self.arguments.len());
            return Err(misfit(format!(
                "the kernel has {wanted} parameter(s), but the launch has {given} argument(s)"
            )));
        }
        let arguments = parameters.iter().zip(&self.arguments).enumerate().map(|(at, (&parameter, argument))| {
            let ty = module.values.ty(parameter);
            argument.datum(ty).ok_or_else(|| misfit(format!("argument {at} of the launch is not of type `{ty}`")))
        });
        Ok((kernel, arguments.collect::<Step<_>>()?))
    }
}

impl Argument {
    fn datum(&self, ty: &Type) -> Option<Datum> {
        match (self, ty) {
            (&Self::Scalar(given, bits), &Type::Scalar(elem)) if given == elem => {
                Some(Datum::Scalar(Lane::known(bits)))
            }
            (&Self::Pointer { buffer, offset }, Type::Scalar(Elem::Ptr { .. })) => {
                Some(Datum::Scalar(Lane::known(address(buffer, offset))))
            }
            (Self::Tensor { lanes, buffer }, Type::Tensor(_)) if ty.is_static() && ty.lanes() == lanes.len() as u64 => {
                let base = buffer.map_or(0, |buffer| address(buffer, 0));
                Some(Datum::new(ty.shape(), lanes.iter().map(|bits| Lane::known(base + bits)).collect()))
            }
            _ => None,
        }
    }
}

/// As a call: `add[2, 1, 1](b0, b1+64, 1535)`.
impl std::fmt::Display for Launch {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let shown = |argument: &Argument| match *argument {
            Argument::Scalar(elem, bits) => super::show(elem, Lane::known(bits)),
            Argument::Pointer { buffer, offset: 0 } => self.buffers[buffer].name.escape_debug().to_string(),
            Argument::Pointer { buffer, offset } => format!("{}+{offset}", self.buffers[buffer].name.escape_debug()),
            Argument::Tensor { .. } => "a tensor".into(),
        };
        let arguments: Vec<_> = self.arguments.iter().map(shown).collect();
        write!(f, "{}{:?}({})", self.kernel.escape_debug(), self.grid, arguments.join(", "))?;
        self.programs.iter().try_for_each(|programs| write!(f, ", in the programs {programs:?}"))
    }
}
