//! The functions with which rules respell an access as a tile: a base, a stride for each axis, and a box for a mask.
//!
//! They do what free reassociation would. [`Reader`] finds how an index expression moves from lane to lane, and
//! writes it anew from its first lane. That lane is a `tensor.extract`, which the bubble-up rules make scalar.

mod columns;
mod linear;
mod mask;
mod runs;
mod spelling;
mod stretches;
mod terms;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Datum;
use super::eval::Evaluator;
use crate::egraph::{Id, Protection, Symbol};
use crate::ir::{Elem, OpKind, Shape, Type};
use crate::pattern::Builtin;
use linear::Linear;
use runs::Runs;
use spelling::spelling;
use stretches::Stretch;

const MOST_AXES: usize = 4;
/// An index expression is given up after this many classes.
const MOST_VISITS: u32 = 400;
const MOST_DEPTH: usize = 48;
/// How many spellings of a class are tried.
const MOST_MEMBERS: usize = 4;

/// Which index, along one axis of some tensor, each lane of the tile stands for.
#[derive(Clone, PartialEq)]
struct Place {
    /// For the first lane: a number or an `i32` scalar.
    start: Datum,
    /// For one lane further along each axis of the tile.
    strides: [i64; MOST_AXES],
}

impl Place {
    const ZERO: Place = Place { start: Datum::Int(0), strides: [0; MOST_AXES] };
}

type Places = SmallVec<[Place; 2]>;

struct Reader<'e, 'a> {
    evaluator: &'e mut Evaluator<'a>,
    /// Of the tile.
    sizes: Shape,
    /// If set, only the lanes of one run need be right.
    runs: Option<Runs>,
    /// If set, only the lanes up to some end need be right, and reading finds that end.
    stretch: Option<Stretch>,
    /// What has been read of each class.
    known: FxHashMap<Id, Vec<Linear>>,
    path: Vec<Id>,
    visits: u32,
}

impl Evaluator<'_> {
    /// Rules branch, loop and slice by the scalars that they find here, so none may be unspecified. A bound of a mask
    /// can be so although the mask is not: `false & (lanes < unspecified)` is false.
    pub(super) fn on_tiles(&mut self, builtin: Builtin, args: &[Datum]) -> Option<Datum> {
        let found = self.read_tile(builtin, args)?;
        let is_open = |class: Id| self.graph.ty(class).is_scalar() && !self.graph[class].facts.is_specified;
        let parts = found.list().unwrap_or(std::slice::from_ref(&found));
        (!parts.iter().filter_map(Datum::term).any(is_open)).then_some(found)
    }

    fn read_tile(&mut self, builtin: Builtin, args: &[Datum]) -> Option<Datum> {
        let subject = args.first()?.term()?;
        let shape = Shape::from_slice(self.graph.ty(subject).shape());
        let mask = || args[1].term();
        let axis = |at: usize| usize::try_from(args[at].int()?).ok().filter(|&axis| shape.get(axis) > Some(&1));
        let zeros = vec![Datum::Int(0); shape.len()];
        let term = match builtin {
            Builtin::Spelling => {
                let access = [subject, mask()?];
                let known = self.graph.last_spelling.filter(|&(last, _)| last == access);
                let answer = known.unwrap_or_else(|| (access, spelling(self.graph, subject, access[1])));
                return Some(Datum::Word(self.graph.last_spelling.insert(answer).1.into()));
            }
            Builtin::IsTile => {
                let (mut reader, places) = Reader::new(self, &zeros, &shape)?;
                let is_tile = reader.linear(subject, &places).is_some() && reader.bounds(mask()?, &places).is_some();
                return Some(Datum::Bool(is_tile));
            }
            Builtin::Stride => {
                let along = axis(1)?;
                let line: Shape = (0..shape.len()).map(|other| if other == along { shape[along] } else { 1 }).collect();
                let (mut reader, places) = Reader::new(self, &zeros, &line)?;
                return reader.stride(subject, &places, along);
            }
            Builtin::Resized => self.resized(subject, &args[1].ints()?),
            Builtin::TileOf => {
                let starts = args[1].list().filter(|starts| starts.len() == shape.len())?;
                let (mut reader, places) = Reader::new(self, starts, &args[2].ints()?)?;
                reader.tile(subject, &places, None)
            }
            Builtin::BoxStart => {
                let (mut reader, places) = Reader::new(self, &zeros, &shape)?;
                reader.box_start(subject, &places, axis(1)?)
            }
            Builtin::Shifted => Reader::new(self, &zeros, &shape)?.0.shifted(subject, axis(1)?, &args[2]),
            Builtin::Runs => return Reader::new(self, &zeros, &shape)?.0.find_runs(subject, mask()?, axis(2)?),
            Builtin::Stretches => {
                return Reader::new(self, &zeros, &shape)?.0.count_stretches(subject, mask()?, axis(2)?);
            }
            Builtin::Stretch => {
                let (along, mut starts, mut sizes) = (axis(2)?, zeros, shape.clone());
                (starts[along], sizes[along]) = (args[3].clone(), args[4].int().filter(|&width| width > 1)?);
                let (mut reader, places) = Reader::new(self, &starts, &sizes)?;
                return reader.stretch(subject, mask()?, &places, along, shape[along]);
            }
            Builtin::BoxEnd => {
                let (mut reader, places) = Reader::new(self, &zeros, &shape)?;
                return reader.box_end(subject, &places, axis(1)?);
            }
            Builtin::OffFrom => {
                let (mut reader, places) = Reader::new(self, &zeros, &shape)?;
                reader.off_from(subject, &places, axis(1)?)
            }
            Builtin::Columns => {
                let (along, width) = (axis(2)?, args[3].int()?);
                return Reader::new(self, &zeros, &shape)?.0.columns([subject, mask()?], along, width, args.get(4));
            }
            Builtin::RunStart => return Reader::new(self, &zeros, &shape)?.0.run_start(&args[1], &args[2]),
            Builtin::RunOf => Reader::new(self, &zeros, &shape)?.0.run_of(subject, &args[1], &args[2]),
            _ => None,
        };
        term.map(Datum::Term)
    }

    fn is_unspecified(&self, class: Id) -> bool {
        self.graph[class].members.iter().any(|&node| self.graph.operator(node).symbol == Symbol::Unspecified)
    }

    fn resized(&mut self, class: Id, shape: &[i64]) -> Option<Id> {
        let ty = Type::tensor(shape.iter().all(|&size| size > 0).then_some(shape)?, self.graph.ty(class).elem()?);
        if self.is_unspecified(class) {
            return self.add(crate::egraph::Operator::new(Symbol::Unspecified, ty), &[]).ok();
        }
        self.graph[class].facts.is_uniform().then_some(())?;
        let places = Places::from_elem(Place::ZERO, self.graph.ty(class).rank());
        let first = Reader::new(self, &[], &[])?.0.first(class, &places)?;
        self.coerce(&first, &ty).ok()
    }
}

impl<'e, 'a> Reader<'e, 'a> {
    /// For the tile of these sizes that starts at `starts` in a tensor of the same rank.
    fn new(evaluator: &'e mut Evaluator<'a>, starts: &[Datum], sizes: &[i64]) -> Option<(Self, Places)> {
        (sizes.len() <= MOST_AXES && starts.len() == sizes.len() && sizes.iter().all(|&size| size > 0)).then_some(())?;
        let (known, path) = Default::default();
        let reader = Self { evaluator, sizes: sizes.into(), runs: None, stretch: None, known, path, visits: 0 };
        let places = reader.places(starts);
        Some((reader, places))
    }

    fn places(&self, starts: &[Datum]) -> Places {
        let place = |(axis, start): (usize, &Datum)| Place {
            start: start.clone(),
            strides: std::array::from_fn(|along| i64::from(along == axis && self.sizes[axis] > 1)),
        };
        starts.iter().enumerate().map(place).collect()
    }

    /// The places of a tile that starts at `start` along `axis`, or at the last of `lanes` if that is beyond them.
    fn places_from(&mut self, axis: usize, start: &Datum, lanes: i64) -> Option<Places> {
        let mut starts = vec![Datum::Int(0); self.sizes.len()];
        starts[axis] = self.binary(OpKind::Minsi, start, &Datum::Int(lanes - 1), Elem::I32)?;
        Some(self.places(&starts))
    }

    /// Pointers or a mask, written anew. `limit` switches a mask off after so many lanes of an axis.
    fn tile(&mut self, class: Id, places: &Places, limit: Option<(usize, Datum)>) -> Option<Id> {
        if self.elem(class)? == Elem::I1 {
            let mut bounds = self.bounds(class, places)?;
            bounds.ends.extend(limit);
            return self.write_mask(bounds);
        }
        let linear = self.linear(class, places)?;
        let written = self.write(&linear)?;
        self.spread(written, &self.sizes.clone())
    }

    /// The lanes from `start` on, moved to the front. A mask loses its lower bound there, and ends where it did.
    fn shifted(&mut self, class: Id, axis: usize, start: &Datum) -> Option<Id> {
        let places = self.places_from(axis, start, self.sizes[axis])?;
        if self.elem(class)? != Elem::I1 {
            return self.tile(class, &places, None);
        }
        let mut bounds = self.bounds(class, &places)?;
        self.drop_starts(&mut bounds, axis)?;
        bounds.ends.push((axis, self.binary(OpKind::Subi, &Datum::Int(self.sizes[axis]), start, Elem::I32)?));
        self.write_mask(bounds)
    }

    fn elem(&self, class: Id) -> Option<Elem> {
        self.evaluator.graph.ty(class).elem()
    }

    /// What `read` makes of the first node of `class` that it can make something of.
    fn any_member<T>(
        &mut self,
        class: Id,
        mut read: impl FnMut(&mut Self, OpKind, Id, &[Id]) -> Option<T>,
    ) -> Option<T> {
        self.visits += 1;
        (self.visits < MOST_VISITS && self.path.len() < MOST_DEPTH && !self.path.contains(&class)).then_some(())?;
        let graph = &*self.evaluator.graph;
        // With an overflow flag, the first lane may be poison where the others are not.
        let is_readable = |&node: &Id| {
            graph.protection(node) != Protection::Opaque
                && !graph.is_stale(node)
                && graph.operator(node).attrs.overflow().is_empty()
        };
        let members: SmallVec<[Id; MOST_MEMBERS]> =
            graph[class].members.iter().copied().filter(is_readable).take(MOST_MEMBERS).collect();
        self.path.push(class);
        let found = members.into_iter().find_map(|node| {
            let graph = &*self.evaluator.graph;
            let mut operands = SmallVec::<[Id; 4]>::from_slice(&graph.node(node).children);
            operands.iter_mut().for_each(|child| *child = graph.resolve(*child));
            read(self, graph.operator(node).kind()?, node, &operands)
        });
        self.path.pop();
        found
    }

    /// The places in the operand of an op that only moves elements about.
    fn places_in_operand(&mut self, node: Id, operand: Id, places: &Places) -> Option<Places> {
        let graph = &*self.evaluator.graph;
        if graph.operator(node).kind() == Some(OpKind::ExtractSlice) {
            return self.places_in_sliced(node, places);
        }
        let (operator, from) = (graph.operator(node), graph.ty(operand).shape());
        let long = || places.iter().zip(operator.ty.shape()).filter(|&(_, &size)| size > 1).map(|(place, _)| place);
        match operator.kind()? {
            OpKind::Broadcast => Some(
                places
                    .iter()
                    .zip(from)
                    .map(|(place, &size)| if size == 1 { Place::ZERO } else { place.clone() })
                    .collect(),
            ),
            OpKind::Trans => {
                let order = operator.attrs.ints("order")?;
                (0..order.len() as i64)
                    .map(|axis| Some(places[order.iter().position(|&at| at == axis)?].clone()))
                    .collect()
            }
            OpKind::ExpandDims | OpKind::Reshape
                if from.iter().filter(|&&size| size > 1).eq(operator.ty.shape().iter().filter(|&&size| size > 1)) =>
            {
                let mut long = long();
                from.iter().map(|&size| if size == 1 { Some(Place::ZERO) } else { long.next().cloned() }).collect()
            }
            OpKind::Reshape if from.len() == 1 && places.iter().all(|place| place.start == Datum::Int(0)) => {
                let row_major = |strides: [i64; MOST_AXES], (place, &size): (&Place, &i64)| {
                    std::array::from_fn(|axis| strides[axis] * size + place.strides[axis])
                };
                let strides = places.iter().zip(operator.ty.shape()).fold([0; MOST_AXES], row_major);
                Some(Places::from_elem(Place { strides, ..Place::ZERO }, 1))
            }
            _ => None,
        }
    }

    fn places_in_sliced(&mut self, slice: Id, places: &Places) -> Option<Places> {
        let graph = &*self.evaluator.graph;
        let strides = Shape::from_slice(graph.operator(slice).attrs.ints("static_strides")?);
        let offsets: SmallVec<[Id; 4]> = graph.node(slice).children[1..].iter().map(|&at| graph.resolve(at)).collect();
        (offsets.len() == places.len()).then_some(())?;
        let place = |((place, offset), stride): ((&Place, Id), i64)| {
            let offset = self.first(offset, &Places::new())?;
            let (offset, inner) = (
                self.cast(&offset, Elem::I32)?,
                self.binary(OpKind::Muli, &place.start, &Datum::Int(stride), Elem::I32)?,
            );
            Some(Place {
                start: self.binary(OpKind::Addi, &offset, &inner, Elem::I32)?,
                strides: place.strides.map(|along| along * stride),
            })
        };
        places.iter().zip(offsets).zip(strides).map(place).collect()
    }
}
