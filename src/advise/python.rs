//! Ops as the Python expressions that they came from.
//!
//! Triton gives every op of `offsets = pid * BLOCK + lanes` the name `offsets`. So an operand with the name of its user
//! is a part of the same expression and is written out, and one with another name is written as that name.

use super::kernel::Kernel;
use crate::facts::combiner;
use crate::ir::{Definition, Elem, Float, FloatPredicate, IntPredicate, Op, OpKind, UPDATES, Value};

/// How many operators deep an expression is written out. What lies below is `...`.
const DEPTH: usize = 3;
/// How many splats, broadcasts and other ops that Python does not show are looked through in a row.
const MOST_HIDDEN: usize = 8;

/// Python's precedences, from the loosest on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Compare,
    Or,
    Xor,
    And,
    Shift,
    Sum,
    Product,
    Unary,
    Atom,
}

pub struct Python<'a> {
    kernel: &'a Kernel<'a>,
}

pub fn dtype(elem: Elem) -> String {
    match elem {
        Elem::Float(Float::BF16) => "tl.bfloat16".into(),
        Elem::Float(Float::F8E4M3FN) => "tl.float8e4nv".into(),
        Elem::Float(Float::F8E5M2) => "tl.float8e5".into(),
        Elem::Float(float) => format!("tl.float{}", float.bits()),
        Elem::Ptr { .. } => "tl.pointer_type(...)".into(),
        _ => format!("tl.int{}", elem.bits()),
    }
}

/// The operator that stands between an op's two operands.
fn infix(op: &Op) -> Option<(&'static str, Binding)> {
    use OpKind::*;
    let relation = |word: &str| {
        let relations = [("eq", "=="), ("ne", "!="), ("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">=")];
        let (_, sign) = relations.into_iter().find(|(ending, _)| word.ends_with(ending))?;
        Some((sign, Binding::Compare))
    };
    Some(match op.kind {
        Addi | Addf | AddPtr => ("+", Binding::Sum),
        Subi | Subf => ("-", Binding::Sum),
        Muli | Mulf => ("*", Binding::Product),
        Divf => ("/", Binding::Product),
        Divsi | Divui | Floordivsi => ("//", Binding::Product),
        Remsi | Remui | Remf => ("%", Binding::Product),
        Shli => ("<<", Binding::Shift),
        Shrsi | Shrui => (">>", Binding::Shift),
        Andi => ("&", Binding::And),
        Xori => ("^", Binding::Xor),
        Ori => ("|", Binding::Or),
        Cmpi => relation(IntPredicate::of(&op.attrs)?.word())?,
        Cmpf => relation(FloatPredicate::of(&op.attrs)?.word())?,
        _ => return None,
    })
}

/// The function that Python calls for an op.
pub fn function(op: &Op) -> String {
    use OpKind::*;
    let name = match op.kind {
        Maxsi | Maxui | Maximumf | Maxnumf => "maximum",
        Minsi | Minui | Minimumf | Minnumf => "minimum",
        Absi | Absf => "abs",
        Select => "where",
        Clampf => "clamp",
        Mulhiui => "umulhi",
        PreciseSqrt => "sqrt_rn",
        PreciseDivf => "div_rn",
        Ceildivsi | Ceildivui => "cdiv",
        Assert => "device_assert",
        Print => "device_print",
        Barrier => "debug_barrier",
        Broadcast | Splat => "broadcast_to",
        InlineAsm => "inline_asm_elementwise",
        Reduce => match combiner(op) {
            Some(Addi | Addf) => "sum",
            Some(Maxsi | Maxui | Maximumf | Maxnumf) => "max",
            Some(Minsi | Minui | Minimumf | Minnumf) => "min",
            _ => "reduce",
        },
        Scan if matches!(combiner(op), Some(Addi | Addf)) => "cumsum",
        Scan => "associative_scan",
        AtomicRmw => {
            let update = op.attrs.int("atomic_rmw_op").and_then(|it| UPDATES.get(usize::try_from(it - 1).ok()?));
            return format!("tl.atomic_{}", update.map_or("rmw", |update| update.trim_start_matches(['f', 'u'])));
        }
        ExternElementwise => {
            return format!("libdevice.{}", library_name(op.attrs.str("symbol").unwrap_or_default()));
        }
        _ if op.name().starts_with("math.") || op.name().starts_with("tt.") => {
            op.name().split_once('.').map_or("", |(_, name)| name)
        }
        _ => return op.name().into(),
    };
    format!("tl.{name}")
}

/// `tanh` for `__nv_tanhf`. The last letter of `erf` and `isinf` is their own.
fn library_name(symbol: &str) -> &str {
    let Some(name) = symbol.strip_prefix("__nv_") else { return symbol };
    name.strip_suffix('f').filter(|_| !["erf", "isinf", "modf"].contains(&name)).unwrap_or(name)
}

impl<'a> Python<'a> {
    pub fn new(kernel: &'a Kernel<'a>) -> Self {
        Self { kernel }
    }

    /// What an op computes or does, written out.
    pub fn op(&self, op: &Op) -> String {
        self.written(op, DEPTH).0
    }

    /// An operand of `user`: its name if it has one of its own, and else written out.
    pub fn operand(&self, user: &Op, place: usize) -> String {
        self.part(user, place, DEPTH, Binding::Compare)
    }

    /// [`Python::operand`], in brackets unless it can stand beside any operator.
    pub fn atom(&self, user: &Op, place: usize) -> String {
        self.part(user, place, DEPTH, Binding::Atom)
    }

    /// The Python variable that holds a value. IR that was written by hand has only names of its own.
    pub fn name(&self, value: Value) -> Option<String> {
        let (info, op) = (&self.kernel.function.values[value], self.kernel.definitions.op(value));
        let loc = op.map_or(info.loc.as_deref(), |op| op.loc.as_deref());
        let own = info.name.as_deref().filter(|name| !name.starts_with(|first: char| first.is_ascii_digit()));
        let own = own.filter(|_| op.is_none() || loc.is_none()).map(String::from);
        self.kernel.frame(loc).and_then(|frame| frame.name).or(own)
    }

    fn part(&self, user: &Op, place: usize, depth: usize, least: Binding) -> String {
        let Some(&value) = user.operands.get(place) else { return "...".into() };
        let (text, binding) = self.value(value, user, depth);
        if binding < least { format!("({text})") } else { text }
    }

    fn value(&self, mut value: Value, user: &Op, depth: usize) -> (String, Binding) {
        let (kernel, users_name) = (self.kernel, user.results.first().and_then(|&result| self.name(result)));
        for _ in 0..MOST_HIDDEN {
            let op = match kernel.definitions.get(value) {
                Some(Definition::Result { op, .. }) if !op.kind.is_loop() && op.kind != OpKind::If => op,
                _ => break,
            };
            let is_hidden = matches!(op.kind, OpKind::Splat | OpKind::Broadcast | OpKind::ConvertLayout)
                || matches!(op.kind, OpKind::Extsi | OpKind::IndexCast) && op.loc.is_some()
                || op.kind == OpKind::Bitcast && kernel.ty(value).elem().is_some_and(Elem::is_ptr);
            if is_hidden {
                value = op.operands[0];
                continue;
            }
            let is_inline = op.kind == OpKind::Constant || op.position == user.position;
            return match self.name(value).filter(|name| !is_inline && Some(name) != users_name.as_ref()) {
                Some(name) => (name, Binding::Atom),
                None => self.written(op, if op.kind == OpKind::Load { depth.min(DEPTH - 1) } else { depth }),
            };
        }
        (self.name(value).unwrap_or_else(|| "...".into()), Binding::Atom)
    }

    fn written(&self, op: &Op, depth: usize) -> (String, Binding) {
        use OpKind::*;
        let int = |name: &str| op.attrs.int(name).unwrap_or_default();
        let ty = op.results.first().map(|&result| self.kernel.ty(result));
        let part = |place: usize, least: Binding| self.part(op, place, depth - 1, least);
        let argument = |place: usize| part(place, Binding::Compare);
        let text = match (op.kind, infix(op)) {
            (Constant, _) => self.constant(op),
            (ProgramId, _) => format!("tl.program_id({})", int("axis")),
            (NumPrograms, _) => format!("tl.num_programs({})", int("axis")),
            (MakeRange, _) => format!("tl.arange({}, {})", int("start"), int("end")),
            (Func | FuncFunc, _) => format!("def {}(...)", self.kernel.function.name()),
            _ if depth == 0 => "...".into(),
            (Xori, _) if self.kernel.facts(op.operands[1]).int() == Some(-1) => {
                return (format!("~{}", part(0, Binding::Unary)), Binding::Unary);
            }
            (_, Some((sign, binding))) => {
                let tighter = if binding == Binding::Sum { Binding::Product } else { Binding::Unary };
                let left = if binding < Binding::Sum { Binding::Sum } else { binding };
                let right = if binding < Binding::Sum { Binding::Sum } else { tighter };
                return (format!("{} {sign} {}", part(0, left), part(1, right)), binding);
            }
            (Negf, _) => return (format!("-{}", part(0, Binding::Unary)), Binding::Unary),
            (For, _) => format!("for ... in range({}, {}, {})", argument(0), argument(1), argument(2)),
            (If, _) => format!("if {}", argument(0)),
            (While, _) => "while ...".into(),
            (ExpandDims, _) => {
                let axes =
                    (0..ty.map_or(0, |ty| ty.rank()) as i64).map(|it| if it == int("axis") { "None" } else { ":" });
                format!("{}[{}]", part(0, Binding::Atom), axes.collect::<Vec<_>>().join(", "))
            }
            (Splat | Broadcast | Reshape, _) => {
                format!("{}({}, {:?})", function(op), argument(0), ty.map_or(&[][..], |ty| ty.shape()))
            }
            (Extract | ExtractSlice | ExtractTile | DsaExtractSlice, _) => format!("{}[...]", part(0, Binding::Atom)),
            (Reduce | Scan, _) => format!("{}({}, {})", function(op), argument(0), int("axis")),
            // The address is what there is to see of a load, so at the top it loses no depth.
            (Load, _) if depth == DEPTH => format!("tl.load({})", self.part(op, 0, depth, Binding::Compare)),
            (Load, _) => format!("tl.load({})", argument(0)),
            (Store | AtomicRmw, _) => format!("{}({}, {})", function(op), argument(0), argument(1)),
            (kind, _) if matches!(kind.signature(), Some(crate::ir::Signature::Cast(..))) => {
                let reinterprets = if matches!(kind, Bitcast | ArithBitcast) { ", bitcast=True" } else { "" };
                let to = ty.and_then(|ty| ty.elem()).map_or_else(String::new, dtype);
                format!("{}.to({to}{reinterprets})", part(0, Binding::Atom))
            }
            _ => {
                let arguments: Vec<String> = (0..op.operands.len().min(3)).map(argument).collect();
                format!("{}({})", function(op), arguments.join(", "))
            }
        };
        (text, Binding::Atom)
    }

    fn constant(&self, op: &Op) -> String {
        match (op.attrs.splat_value(), self.kernel.ty(op.results[0]).elem()) {
            (Some(bits), Some(Elem::I1)) => if bits == 0 { "False" } else { "True" }.into(),
            (Some(bits), Some(Elem::Float(Float::F64))) => format!("{:?}", f64::from_bits(bits)),
            (Some(bits), Some(Elem::Float(float))) => format!("{:?}", float.to_f64(bits) as f32),
            (Some(bits), Some(elem)) => elem.signed(bits).to_string(),
            _ => "[...]".into(),
        }
    }
}
