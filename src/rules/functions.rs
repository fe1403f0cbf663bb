//! The functions that rules compute with.

use std::cmp::Ordering;

use super::Datum;
use super::eval::Evaluator;
use super::infer::Hint;
use super::passes::scalar_passes;
use super::{alignment, origins};
use crate::egraph::{Operator, Point, StatementView};
use crate::facts::{Spread, Step};
use crate::ir::{Attr, Attrs, Elem, OpKind, Type};
use crate::pattern::Builtin;

/// The longest list that `repeat` makes; lists stand for axes.
const MOST_REPEATS: usize = 64;
/// How far back `recurs` looks.
const MOST_CAUSES: usize = 32;

impl Evaluator<'_> {
    /// `None` where the arguments do not fit, and then the rule does not apply.
    pub(super) fn call(&mut self, builtin: Builtin, args: &[Datum], hint: &Hint) -> Option<Datum> {
        if !builtin.arity().contains(&args.len()) {
            return None;
        }
        let class = args.first().and_then(Datum::term);
        let ty = class.map(|class| self.graph.ty(class));
        let elem = match args.first() {
            Some(&Datum::Elem(elem)) => Some(elem),
            _ => ty.and_then(Type::elem),
        };
        let step = || self.graph[class?].facts.steps.get(usize::try_from(args[1].int()?).ok()?).copied();
        Some(match builtin {
            Builtin::Shape => Datum::of_ints(ty?.shape()),
            Builtin::Rank => Datum::Int(ty?.rank() as i64),
            Builtin::Axes => (0..ty?.rank() as i64).map(Datum::Int).collect(),
            Builtin::Lanes => Datum::Int(ty?.lanes().try_into().ok()?),
            Builtin::Elem => Datum::Elem(elem?),
            Builtin::Bits => Datum::Int(elem?.bits().into()),
            Builtin::Precision => match elem? {
                Elem::Float(float) => Datum::Int(float.precision().into()),
                _ => return None,
            },
            Builtin::SameType => Datum::Bool(ty? == self.graph.ty(args[1].term()?)),
            Builtin::Value => Datum::Int(
                args[0].int().or_else(|| self.graph[class?].facts.int().filter(|_| elem.is_some_and(Elem::is_int)))?,
            ),
            Builtin::Folded => match self.graph[class?].facts.constant {
                Some(bits) => Datum::Term(self.graph.add_constant(bits, ty?.clone(), self.history)?),
                None => args[0].clone(),
            },
            Builtin::Step => Datum::Int(step()?.nominal()?),
            Builtin::Affine => Datum::Bool(step()? != Step::Irregular),
            Builtin::Nearer => {
                let spread = |axis: &Datum| Some(self.graph[class?].facts.spread(axis.int()?.try_into().ok()?));
                let (near, far) = (spread(&args[1])?, spread(&args[2])?);
                Datum::Bool(near <= Spread::NEAR && near != Spread::CONSECUTIVE && far > Spread::NEAR)
            }
            Builtin::Marked => {
                Datum::Bool(self.found.nodes.iter().any(|&(node, _)| !self.graph.operator(node).markers().is_empty()))
            }
            Builtin::Recurs => {
                let mut causes =
                    std::iter::successors(self.history.made_by, |cause| self.graph.history(cause.root).made_by);
                let rule = causes.next()?.rule;
                Datum::Bool(causes.take(MOST_CAUSES).any(|cause| cause.rule == rule))
            }
            Builtin::Computed => Datum::Bool(self.graph.is_computed(self.history.origin)),
            Builtin::Carried => Datum::Bool(self.graph.is_loop_argument(class?)),
            Builtin::ScalarPasses => Datum::Int(scalar_passes(self.graph, class?) as i64),
            Builtin::StrideBytes => Datum::Int(elem?.pointee()?.bytes() as i64),
            Builtin::LeadingAxis => Datum::Int(ty?.shape().iter().position(|&size| size > 1)? as i64),
            Builtin::Spelling
            | Builtin::IsTile
            | Builtin::Stride
            | Builtin::TileOf
            | Builtin::Resized
            | Builtin::BoxStart
            | Builtin::Shifted
            | Builtin::Runs
            | Builtin::Stretches
            | Builtin::Stretch
            | Builtin::BoxEnd
            | Builtin::OffFrom
            | Builtin::Columns
            | Builtin::RunStart
            | Builtin::RunOf => self.on_tiles(builtin, args)?,
            Builtin::Local => Datum::Bool(elem?.is_ptr() && self.graph.view(self.found.root).is_some()),
            Builtin::Ops => Datum::Int(self.matched_statements().map(|view| view.ops as i64).sum()),
            Builtin::Trips => Datum::Int(self.graph.view(self.matched(OpKind::For)?)?.trips as i64),
            Builtin::Contains => {
                let Datum::Kind(kind) = args[0] else { return None };
                Datum::Bool(self.matched_statements().any(|view| view.kinds.contains(&kind)))
            }
            Builtin::MasksBy => Datum::Bool(origins::masks_by(self.graph, class?, args[1].term()?)),
            Builtin::IsSplit => Datum::Bool(origins::is_split(self.graph, class?)),
            Builtin::Argument => Datum::Term(origins::argument(self.graph, class?)?),
            Builtin::Hinted => Datum::Int(origins::hint(self.graph, class?)),
            Builtin::VariesWith => {
                let Datum::Word(source) = &args[1] else { return None };
                Datum::Bool(origins::varies_with(self.graph, class?, source)?)
            }
            Builtin::Collected => self.collected(class?)?,
            Builtin::Unwrapped => self.unwrapped(class?, args[1].term()?)?,
            Builtin::Unaligned => {
                let sizes = alignment::unaligned(self.graph, class?, args[1].term()?, args[2].int()?)?;
                sizes.into_iter().map(Datum::Term).collect()
            }
            Builtin::Threads => Datum::Int(self.graph.threads.max(1)),
            Builtin::Rejoins => Datum::Bool(self.rejoins(class?)?),
            Builtin::IsPrefix => Datum::Bool(super::index::is_prefix(self.graph, class?, 6)),
            Builtin::Cancelling => self.cancelling(class?)?,
            Builtin::Pick => self.pick(args, hint)?,
            Builtin::Cast => self.cast(&args[0], &args[1])?,
            Builtin::Equal => Datum::Bool(args[0] == args[1]),
            Builtin::NotEqual => Datum::Bool(args[0] != args[1]),
            _ => arithmetic(builtin, args).or_else(|| on_lists(builtin, args))?,
        })
    }

    fn matched_statements(&self) -> impl Iterator<Item = &StatementView> {
        let nodes = &self.found.nodes;
        let distinct = nodes.iter().enumerate().filter(|&(index, node)| !nodes[..index].contains(node));
        distinct.filter_map(|(_, &(node, _))| self.graph.view(node))
    }

    pub(super) fn cast(&mut self, value: &Datum, to: &Datum) -> Option<Datum> {
        let (Some(class), &Datum::Elem(to)) = (value.term(), to) else { return value.int().map(Datum::Int) };
        let ty = self.graph.ty(class);
        let from = ty.elem()?;
        let kind = match from.bits().cmp(&to.bits()) {
            _ if from == to => return Some(value.clone()),
            _ if from == Elem::Index || to == Elem::Index => OpKind::IndexCast,
            Ordering::Less => OpKind::Extsi,
            _ => OpKind::Trunci,
        };
        kind.signature().filter(|signature| signature.admits(&[from], to))?;
        self.add(Operator::op(kind, Attrs::default(), ty.with_elem(to)), &[class]).ok().map(Datum::Term)
    }

    fn pick(&mut self, args: &[Datum], hint: &Hint) -> Option<Datum> {
        let source = args[0].term()?;
        let values =
            self.graph[source].members.iter().find_map(|&node| match self.graph.operator(node).attrs.get("value") {
                Some(Attr::Elements(values)) => Some(values.clone()),
                _ => None,
            })?;
        let offset = |offset: &Datum| offset.int().or_else(|| self.graph[offset.term()?].facts.int());
        let offsets: Vec<i64> = args[1].list()?.iter().map(offset).collect::<Option<_>>()?;
        let (sizes, strides, ty) = (args[2].ints()?, args[3].ints()?, self.graph.ty(source));
        let mut positions = vec![0];
        for (axis, &extent) in ty.shape().iter().enumerate() {
            let (offset, size, stride) = (*offsets.get(axis)?, *sizes.get(axis)?, *strides.get(axis)?);
            let inside = |at: i64| at.checked_mul(stride)?.checked_add(offset).filter(|at| (0..extent).contains(at));
            let along: Vec<i64> = (0..size.min(extent + 1)).map(inside).collect::<Option<_>>()?;
            (positions.len() * along.len() <= values.len()).then_some(())?;
            positions = positions.iter().flat_map(|outer| along.iter().map(move |at| outer * extent + at)).collect();
        }
        let picked: Vec<u64> = positions.iter().map(|&position| values[position as usize]).collect();
        let ty = hint.like.as_ref().filter(|like| like.lanes() == picked.len() as u64)?.with_elem(ty.elem()?);
        let attrs = Attrs::default().with("value", Attr::dense(&picked, ty.elem()?));
        let constant = self.graph.add(Operator::op(OpKind::Constant, attrs, ty), Point::ROOT, &[], self.history);
        Some(Datum::Term(constant))
    }
}

fn arithmetic(builtin: Builtin, args: &[Datum]) -> Option<Datum> {
    let mut all = args.iter().map(Datum::int);
    let int = |index: usize| args[index].int();
    Some(match builtin {
        Builtin::Add => Datum::Int(all.try_fold(0i64, |sum, value| sum.checked_add(value?))?),
        Builtin::Multiply => Datum::Int(all.try_fold(1i64, |product, value| product.checked_mul(value?))?),
        Builtin::Min => Datum::Int(all.try_fold(i64::MAX, |least, value| Some(least.min(value?)))?),
        Builtin::Max => Datum::Int(all.try_fold(i64::MIN, |most, value| Some(most.max(value?)))?),
        Builtin::Subtract => Datum::Int(int(0)?.checked_sub(int(1)?)?),
        Builtin::Divide => Datum::Int(int(0)?.checked_div_euclid(int(1).filter(|&divisor| divisor > 0)?)?),
        Builtin::Remainder => Datum::Int(int(0)?.checked_rem_euclid(int(1).filter(|&divisor| divisor > 0)?)?),
        Builtin::NextPowerOfTwo => {
            Datum::Int(u64::try_from(int(0)?).ok()?.checked_next_power_of_two()?.try_into().ok()?)
        }
        Builtin::Log2 => Datum::Int(int(0)?.checked_ilog2()?.into()),
        Builtin::Exp2 => Datum::Int(2i64.checked_pow(int(0)?.try_into().ok()?)?),
        Builtin::Less => Datum::Bool(int(0)? < int(1)?),
        Builtin::AtMost => Datum::Bool(int(0)? <= int(1)?),
        Builtin::Greater => Datum::Bool(int(0)? > int(1)?),
        Builtin::AtLeast => Datum::Bool(int(0)? >= int(1)?),
        _ => return None,
    })
}

fn on_lists(builtin: Builtin, args: &[Datum]) -> Option<Datum> {
    let index = |datum: &Datum| usize::try_from(datum.int()?).ok();
    if builtin == Builtin::Range {
        return Some((0..args[0].int().filter(|&count| count <= MOST_REPEATS as i64)?).map(Datum::Int).collect());
    }
    if builtin == Builtin::Repeat {
        return Some(
            std::iter::repeat_n(args[0].clone(), index(&args[1]).filter(|&count| count <= MOST_REPEATS)?).collect(),
        );
    }
    let list = args.first()?.list()?;
    let spliced = |removed: usize| {
        let (before, after) = list.split_at_checked(index(&args[1])?)?;
        Some(before.iter().chain(args.get(2)).chain(after.get(removed..)?).cloned().collect())
    };
    match builtin {
        Builtin::Length => Some(Datum::Int(list.len() as i64)),
        Builtin::At => list.get(index(&args[1])?).cloned(),
        Builtin::With | Builtin::Without => spliced(1),
        Builtin::Inserted => spliced(0),
        Builtin::Permute => args[1].list()?.iter().map(|from| list.get(index(from)?).cloned()).collect(),
        Builtin::Inverse => (0..list.len())
            .map(|axis| Some(Datum::Int(list.iter().position(|at| index(at) == Some(axis))? as i64)))
            .collect(),
        Builtin::RowMajor => (1..=list.len()).map(|inner| arithmetic(Builtin::Multiply, &list[inner..])).collect(),
        Builtin::Keep => {
            let flags = args[1].list().filter(|flags| flags.len() == list.len())?;
            Some(
                list.iter()
                    .zip(flags)
                    .filter(|(_, flag)| **flag == Datum::Bool(true))
                    .map(|(item, _)| item.clone())
                    .collect(),
            )
        }
        _ => None,
    }
}
