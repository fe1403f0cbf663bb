//! The parameters that a random kernel may have, and their values in a launch.

use crate::interp::{Argument, Buffer, Distribution, Fill, Growth, Launch, Random};
use crate::ir::{Elem, Number, Type};

pub const KERNEL_NAME: &str = "fuzzed";
/// Elements before each pointer to data, so that offsets may be negative.
const LEAD: usize = 128;
/// Loaded indices are below this.
const INDEX_LIMIT: i64 = 8;

/// The numbers tell apart parameters of one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// All pointers to data of one type are into one buffer, often near each other.
    Data(Elem, u8),
    /// Points to data of its own, and has the hint that it is aligned.
    Aligned(Elem),
    /// Points to small `i32`s that are never written.
    Indices,
    /// Points to memory that is never read.
    Output(Elem),
    /// Points to memory of its own, for flags and for what threads hand to each other.
    Scratch(Elem),
    /// A small `i32` that is often zero.
    Size(u8),
    /// A small positive `i32`.
    Stride(u8),
    Number(Elem, u8),
}

/// A pointer to `elem`. Only numbers are stored, and an `index` as an `i64`.
pub fn pointer(elem: Elem, space: u8) -> Elem {
    let to = match elem {
        Elem::Float(float) => Number::Float(float),
        _ => Number::Int(elem.bits() as u8),
    };
    Elem::Ptr { to, space }
}

impl Parameter {
    pub fn ty(self) -> Type {
        Type::Scalar(match self {
            Self::Data(elem, _) | Self::Aligned(elem) | Self::Output(elem) | Self::Scratch(elem) => {
                pointer(elem, Elem::GLOBAL_SPACE)
            }
            Self::Indices => pointer(Elem::I32, Elem::GLOBAL_SPACE),
            Self::Size(_) | Self::Stride(_) => Elem::I32,
            Self::Number(elem, _) => elem,
        })
    }

    pub fn name(self) -> String {
        match self {
            Self::Data(elem, number) => format!("data{number}_{elem}"),
            Self::Aligned(elem) => format!("aligned_{elem}"),
            Self::Indices => "indices".into(),
            Self::Output(elem) => format!("out_{elem}"),
            Self::Scratch(elem) => format!("scratch_{elem}"),
            Self::Size(number) => format!("size{number}"),
            Self::Stride(number) => format!("stride{number}"),
            Self::Number(elem, number) => format!("x{number}_{elem}"),
        }
    }
}

/// A parameter's value does not depend on which others there are, so it stays the same while a kernel shrinks.
pub fn launch(parameters: &[Parameter], seed: u64, [is_tame, has_tame_floats]: [bool; 2], keeps_apart: bool) -> Launch {
    let random =
        |name: &str| Random::new(name.bytes().fold(seed, |hash, byte| Random::new(hash ^ u64::from(byte)).bits()));
    let numbers = |elem: Elem| match elem {
        Elem::Float(_) if is_tame || has_tame_floats => Distribution::Uniform { lo: 0.5, hi: 4.0 },
        Elem::I1 => Distribution::Randint { lo: 0, hi: 2 },
        _ if is_tame => Distribution::Randint { lo: 1, hi: 8 },
        _ => Distribution::Edges { one_in: 3 },
    };
    let mut buffers: Vec<Buffer> = Vec::new();
    let mut argument = |parameter: Parameter| {
        let mut own = random(&parameter.name());
        let (name, elem, distribution, start) = match parameter {
            Parameter::Data(elem, _) => (
                if keeps_apart { parameter.name() } else { format!("data_{elem}") },
                elem,
                numbers(elem),
                LEAD + own.pick(&[0, 0, 1, 3, 200]),
            ),
            Parameter::Aligned(elem) => (parameter.name(), elem, numbers(elem), LEAD),
            Parameter::Indices => (parameter.name(), Elem::I32, Distribution::Randint { lo: 0, hi: INDEX_LIMIT }, 0),
            Parameter::Output(elem) => (parameter.name(), elem, Distribution::Normal, 0),
            Parameter::Scratch(elem) => (parameter.name(), elem, numbers(elem), 0),
            Parameter::Size(_) => {
                return Argument::Scalar(Elem::I32, own.pick(&[0, 0, 1, 2, 3, 3, 5, 6, 7, 11, 13, 16, 37]));
            }
            Parameter::Stride(_) => return Argument::Scalar(Elem::I32, own.pick(&[1, 1, 2, 3, 4, 5, 8, 17])),
            Parameter::Number(elem, _) => return Argument::Scalar(elem, numbers(elem).sample(elem, &mut own)),
        };
        let offset = start * elem.bytes() as usize;
        let buffer = buffers.iter().position(|buffer| buffer.name == name).unwrap_or_else(|| {
            let growth = Some(Growth::Dense(Fill { distribution, seed: random(&name).bits() }));
            buffers.push(Buffer { name, elem, bytes: Vec::new(), growth });
            buffers.len() - 1
        });
        buffers[buffer].grow(offset);
        Argument::Pointer { buffer, offset }
    };
    let arguments = parameters.iter().map(|&parameter| argument(parameter)).collect();
    Launch {
        kernel: KERNEL_NAME.into(),
        programs: None,
        grid: [random("grid").pick(&[1, 2, 2, 3]), 1, 1],
        arguments,
        buffers,
    }
}
