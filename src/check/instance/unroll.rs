//! Runs a function on symbols, so that a rule on statements can be proved like one on values.
//!
//! Loops are unrolled, and both arms of a branch run, each under its *path* condition. Values become e-nodes without any
//! control flow, and all else that the function does becomes a list of events. The first loop of a pattern makes a chosen
//! number of trips, which keeps its formulas free of cases; an instance is run once for each such number.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::egraph::{Construct, Graph, History, Id, Operator, Point, Skeleton, Symbol};
use crate::facts;
use crate::interp::Grouping;
use crate::ir::{Attrs, Block, Effect, Elem, Function, IntPredicate, Op, OpKind, Type, Value};
use crate::rules::Datum;

/// The most trips of a loop that is not the first, or that stands in another statement.
const MOST_OTHER_TRIPS: usize = 3;
const MOST_CONSTANT_TRIPS: usize = 64;
const MOST_EVENTS: usize = 20_000;

/// Something that happens if the `i1` scalar `path` is true.
pub struct Event {
    pub path: Id,
    pub action: Action,
}

/// A `leaf` is a node that has no meaning but the one that its event gives it.
pub enum Action {
    /// An op runs, which some operands may make undefined.
    Compute(Id),
    Load {
        leaf: Id,
        pointers: Id,
        mask: Id,
        other: Id,
    },
    Store {
        pointers: Id,
        value: Id,
        mask: Id,
    },
    /// An atomic, with its operands spelled out.
    Update {
        leaf: Id,
        kind: OpKind,
        attrs: Attrs,
        operands: [Id; 3],
    },
    /// A tensor is made of these scalars, in row-major order.
    Assemble {
        leaf: Id,
        elements: Vec<Id>,
    },
    /// Control flow depends on a scalar, which therefore must be specified.
    Branch(Id),
    /// Undefined unless true. The text says what it then does.
    Require(Id, &'static str),
    Assert(Id),
    /// A loop would go on, but is not unrolled further.
    Overrun,
    /// The terms of one of [`Unrolling::watched`] have these values.
    Watch(usize, Vec<Datum>),
}

#[derive(Default)]
pub struct Trace {
    pub events: Vec<Event>,
    pub results: Vec<Id>,
    /// The operands and the axis of the last reduce with a body.
    pub reduced: Option<(Vec<Id>, usize)>,
}

/// A function before and after a rule, for one number of trips.
pub struct Runs {
    pub before: Trace,
    pub after: Trace,
    /// The results of the function before, with its reduces in other orders.
    pub reordered: Vec<Trace>,
    pub choice: Choice,
    /// How many lists were watched.
    pub watched: usize,
}

/// How many trips the first loop makes.
#[derive(Default)]
pub struct Choice {
    pub trips: usize,
    /// Its lower bound, its upper bound and its step. `None` if there is no loop whose trips can be chosen.
    pub bounds: Option<[Id; 3]>,
    /// The conditions on which it goes on, with what they must then be.
    pub decided: Vec<(Id, bool)>,
    /// The most trips that any loop of the pattern makes.
    pub longest: usize,
}

/// What is the same for all runs of one application of a rule.
pub struct Unrolling<'a> {
    pub skeleton: &'a Skeleton<'a>,
    /// Lists of terms of the pattern, whose values are noted wherever they exist: on each trip, for those in a loop.
    pub watched: &'a [Vec<Datum>],
    /// Pairs of pointers that are taken to differ.
    pub apart: &'a [[Value; 2]],
    pub reorders: bool,
}

impl Unrolling<'_> {
    /// `None` if either function has an op that cannot be run so, or is too long.
    pub fn runs(&self, graph: &mut Graph, after: &Function, trips: usize) -> Option<Runs> {
        let mut choice = Choice { trips, ..Choice::default() };
        let mut trace = |graph: &mut Graph, function, is_pattern, grouping| {
            let path = graph.add_constant(1, Elem::I1.into(), History::default())?;
            let (values, buffers, trace) = Default::default();
            let choice = &mut choice;
            Unroller { plan: self, graph, function, is_pattern, grouping, choice, values, buffers, path, trace }.run()
        };
        let before = trace(graph, self.skeleton.function, true, Grouping::INDEX_ORDER)?;
        let after = trace(graph, after, false, Grouping::INDEX_ORDER)?;
        let length =
            before.reduced.as_ref().map_or(0, |(operands, axis)| graph.ty(operands[0]).shape()[*axis] as usize);
        let others = Grouping::others(length).filter(|_| self.reorders && before.reduced.is_some());
        let reordered =
            others.map(|grouping| trace(graph, self.skeleton.function, false, grouping)).collect::<Option<_>>()?;
        Some(Runs { before, after, reordered, choice, watched: self.watched.len() })
    }
}

#[derive(Clone)]
enum Held {
    Node(Id),
    /// A local buffer or the pointers to all of it, by its number, and the transposes through which it is seen.
    Buffer(usize, Vec<Attrs>),
}

struct Unroller<'a> {
    plan: &'a Unrolling<'a>,
    graph: &'a mut Graph,
    function: &'a Function,
    is_pattern: bool,
    grouping: Grouping,
    choice: &'a mut Choice,
    values: FxHashMap<Value, Held>,
    /// What each local buffer holds. None escapes, so they are values and not memory.
    buffers: Vec<Id>,
    path: Id,
    trace: Trace,
}

impl<'a> Unroller<'a> {
    fn run(mut self) -> Option<Trace> {
        let skeleton = self.plan.skeleton;
        let class = |value: &Value| skeleton.classes[value.index()];
        for pair in if self.is_pattern { self.plan.apart } else { &[] } {
            let address = |pointer| Some(self.plain(OpKind::PtrToInt, &[class(pointer)?], Elem::I64.into()));
            let [a, b] = pair.each_ref().map(address);
            let differ = self.compare(IntPredicate::Ne, a?, b?);
            self.note(Action::Require(differ, "has blocks that share their memory"));
        }
        let arguments: Vec<Id> = skeleton.function.params().iter().map(class).collect::<Option<_>>()?;
        self.trace.results = self.block(self.function.entry(), &arguments)?;
        Some(self.trace)
    }

    fn note(&mut self, action: Action) {
        self.trace.events.push(Event { path: self.path, action });
    }

    fn add(&mut self, operator: Operator, children: &[Id]) -> Id {
        self.graph.add(operator, Point::ROOT, children, History::default())
    }

    fn plain(&mut self, kind: OpKind, children: &[Id], ty: Type) -> Id {
        self.add(Operator::op(kind, Attrs::default(), ty), children)
    }

    /// An op whose result has the type of its last operand.
    fn like_last(&mut self, kind: OpKind, children: &[Id]) -> Id {
        self.plain(kind, children, self.graph.ty(children[children.len() - 1]).clone())
    }

    fn compare(&mut self, predicate: IntPredicate, a: Id, b: Id) -> Id {
        self.add(Operator::op(OpKind::Cmpi, predicate.attrs(), Elem::I1.into()), &[a, b])
    }

    fn leaf(&mut self, ty: &Type) -> Id {
        self.add(Operator::new(Symbol::New(Construct::Variable(self.graph.len() as u32)), ty.clone()), &[])
    }

    fn known(&self, condition: Id) -> Option<bool> {
        let decided = self.choice.decided.iter().find(|(decided, _)| *decided == condition);
        decided.map(|&(_, truth)| truth).or(self.graph[condition].facts.constant.map(|bits| bits != 0))
    }

    fn and(&mut self, a: Id, b: Id) -> Id {
        match (self.known(a), self.known(b)) {
            (_, Some(true)) => a,
            (Some(true), _) => b,
            _ => self.like_last(OpKind::Andi, &[a, b]),
        }
    }

    fn select(&mut self, condition: Id, a: Id, b: Id) -> Id {
        if self.known(condition) == Some(true) { a } else { self.like_last(OpKind::Select, &[condition, a, b]) }
    }

    /// Runs `visit` only where `condition` is true as well.
    fn under<T>(&mut self, condition: Id, visit: impl FnOnce(&mut Self) -> T) -> T {
        let (outer, narrower) = (self.path, self.and(self.path, condition));
        self.path = narrower;
        let visited = visit(self);
        self.path = outer;
        visited
    }

    fn node(&self, value: Value) -> Option<Id> {
        if let Held::Node(node) = self.values.get(&value)? { Some(*node) } else { None }
    }

    fn nodes(&self, values: &[Value]) -> Option<SmallVec<[Id; 4]>> {
        values.iter().map(|&value| self.node(value)).collect()
    }

    /// Returns the operands of its terminator.
    fn block(&mut self, block: &'a Block, arguments: &[Id]) -> Option<Vec<Id>> {
        let (end, ops) = block.ops.split_last()?;
        self.values.extend(block.args.iter().copied().zip(arguments.iter().copied().map(Held::Node)));
        for op in ops {
            let results = self.op(op).filter(|_| self.trace.events.len() < MOST_EVENTS)?;
            self.values.extend(op.results.iter().copied().zip(results));
        }
        let own: Vec<Value> = block.args.iter().chain(ops.iter().flat_map(|op| &op.results)).copied().collect();
        let watched = if self.is_pattern { self.plan.watched } else { &[] };
        for (number, terms) in watched.iter().enumerate() {
            let mut is_own = end.kind == OpKind::Return;
            let values: Option<Vec<Datum>> = terms.iter().map(|term| self.here(term, &own, &mut is_own)).collect();
            values.filter(|_| is_own).into_iter().for_each(|values| self.note(Action::Watch(number, values)));
        }
        let given = self.nodes(&end.operands)?.to_vec();
        own.iter().for_each(|value| _ = self.values.remove(value));
        Some(given)
    }

    /// What a term of the pattern's e-graph is at this place. `is_own` is set if it depends on one of `own`.
    fn here(&mut self, term: &Datum, own: &[Value], is_own: &mut bool) -> Option<Datum> {
        let node = match term {
            Datum::List(items) => return items.iter().map(|item| self.here(item, own, is_own)).collect(),
            Datum::Term(node) => *node,
            other => return Some(other.clone()),
        };
        let operator = self.graph.operator(node).clone();
        let value = match operator.symbol {
            Symbol::Leaf(value) => value,
            Symbol::Op(OpKind::Load) => {
                self.plan.skeleton.inputs.iter().find(|input| input.node == node)?.op.results[0]
            }
            Symbol::Op(_) | Symbol::Unspecified if operator.ty != Type::Unstated => {
                let children = self.graph.node(node).children.clone();
                let children = children.iter().map(|&child| self.here(&Datum::Term(child), own, is_own)?.term());
                let children: Vec<Id> = children.collect::<Option<_>>()?;
                return Some(Datum::Term(self.add(operator, &children)));
            }
            _ => return None,
        };
        *is_own |= own.contains(&value);
        self.node(value).map(Datum::Term)
    }

    fn op(&mut self, op: &'a Op) -> Option<Vec<Held>> {
        let is_local = op.operands.iter().any(|operand| matches!(self.values.get(operand), Some(Held::Buffer(..))));
        if is_local || op.effect() == Effect::Allocate {
            return self.buffer_op(op).map(Vec::from_iter);
        }
        let mut operands = self.nodes(&op.operands)?;
        let ty = op.results.first().map_or(Type::Unstated, |&result| self.function.values.ty(result).clone());
        let combiner = facts::combiner(op).filter(|_| op.body(0).is_some_and(|body| body.ops[0].attrs.is_empty()));
        let mut operator = Operator { combiner, ..Operator::op(op.kind, op.attrs.clone(), ty.clone()) };
        self.graph.spell_out(&mut operator, &mut operands, History::default())?;
        let mut effect = |action: &dyn Fn(Id) -> Action| {
            let leaf = self.leaf(&ty);
            self.note(action(leaf));
            vec![leaf]
        };
        let results = match (op.kind, &operands[..]) {
            (OpKind::Load, &[pointers, mask, other]) => effect(&|leaf| Action::Load { leaf, pointers, mask, other }),
            (OpKind::Store, &[pointers, value, mask]) => effect(&|_| Action::Store { pointers, value, mask }),
            (kind @ (OpKind::AtomicRmw | OpKind::AtomicCas), &[a, b, c]) => {
                effect(&|leaf| Action::Update { leaf, kind, attrs: op.attrs.clone(), operands: [a, b, c] })
            }
            (OpKind::Assume, &[condition]) => effect(&|_| Action::Require(condition, "assumes what is not true")),
            (OpKind::Assert, &[condition]) => effect(&|_| Action::Assert(condition)),
            (OpKind::Barrier, _) => Vec::new(),
            (OpKind::For, _) => self.for_loop(op.body(0)?, &operands)?,
            (OpKind::If, &[condition]) => self.branch(op, condition)?,
            (OpKind::Split, &[whole]) => self.split(whole, &ty)?,
            (OpKind::Reduce | OpKind::Scan, _) if combiner.is_none() => self.combine(op, &operands)?,
            _ if op.effect() == Effect::Pure && op.results.len() == 1 => {
                let node = self.add(operator, &operands);
                self.note(Action::Compute(node));
                vec![node]
            }
            _ => return None,
        };
        Some(results.into_iter().map(Held::Node).collect())
    }

    fn branch(&mut self, op: &'a Op, condition: Id) -> Option<Vec<Id>> {
        self.note(Action::Branch(condition));
        let truth = self.graph.add_constant(1, Elem::I1.into(), History::default())?;
        let conditions = [condition, self.like_last(OpKind::Xori, &[condition, truth])];
        let [a, b] = [0, 1].map(|arm| match op.body(arm) {
            Some(block) => self.under(conditions[arm], |unroller| unroller.block(block, &[])),
            None => Some(Vec::new()),
        });
        Some(a?.into_iter().zip(b?).map(|(a, b)| self.select(condition, a, b)).collect())
    }

    /// As in the interpreter, the counter never wraps: a loop goes on if more than one step is left to its bound.
    fn for_loop(&mut self, body: &'a Block, operands: &[Id]) -> Option<Vec<Id>> {
        let (&bounds @ [mut counter, to, step], first) = operands.split_first_chunk()?;
        bounds.iter().for_each(|&bound| self.note(Action::Branch(bound)));
        let zero = self.graph.add_constant(0, self.graph.ty(step).clone(), History::default())?;
        let (mut goes_on, ascends) =
            (self.compare(IntPredicate::Slt, counter, to), self.compare(IntPredicate::Sgt, step, zero));
        self.under(goes_on, |unroller| {
            unroller.note(Action::Require(ascends, "has a loop whose step is not positive"))
        });
        let is_chosen = self.is_pattern && self.choice.bounds.is_none() && self.known(self.path) == Some(true);
        let most = if self.is_pattern { MOST_OTHER_TRIPS } else { self.choice.longest + 1 };
        let (mut running, mut carried, mut open) = (goes_on, first.to_vec(), 0);
        for trip in 0..=MOST_CONSTANT_TRIPS {
            if is_chosen && self.known(goes_on).is_none() {
                self.choice.bounds = Some(bounds);
                self.choice.decided.push((goes_on, trip < self.choice.trips));
            }
            running = if trip == 0 { goes_on } else { self.and(running, goes_on) };
            open += usize::from(self.known(running).is_none());
            if self.known(goes_on) == Some(false) || open > most {
                if open > most {
                    self.under(running, |unroller| unroller.note(Action::Overrun));
                }
                self.choice.longest = self.choice.longest.max(if self.is_pattern { trip } else { 0 });
                return Some(carried);
            }
            let next = self.under(running, |unroller| unroller.block(body, &[&[counter], &carried[..]].concat()))?;
            carried = next.into_iter().zip(carried).map(|(next, old)| self.select(running, next, old)).collect();
            let left = self.like_last(OpKind::Subi, &[to, counter]);
            (goes_on, counter) =
                (self.compare(IntPredicate::Ugt, left, step), self.like_last(OpKind::Addi, &[counter, step]));
        }
        None
    }

    /// The scalars of a tensor, in row-major order.
    fn elements(&mut self, tensor: Id) -> Option<Vec<Id>> {
        let ty = self.graph.ty(tensor).clone();
        let flat = self.plain(OpKind::Reshape, &[tensor], Type::tensor(&[ty.lanes() as i64], ty.elem()?));
        let element = |place: u64| {
            let index = self.graph.add_constant(place, Elem::Index.into(), History::default())?;
            Some(self.plain(OpKind::Extract, &[flat, index], ty.elem()?.into()))
        };
        (0..ty.lanes()).map(element).collect()
    }

    fn assembled(&mut self, elements: Vec<Id>, ty: &Type) -> Id {
        let leaf = self.leaf(ty);
        self.note(Action::Assemble { leaf, elements });
        leaf
    }

    fn split(&mut self, whole: Id, ty: &Type) -> Option<Vec<Id>> {
        let elements = self.elements(whole)?;
        Some((0..2).map(|half| self.assembled(elements.iter().copied().skip(half).step_by(2).collect(), ty)).collect())
    }

    fn combine(&mut self, op: &'a Op, operands: &[Id]) -> Option<Vec<Id>> {
        let (body, axis) = (op.body(0)?, usize::try_from(op.attrs.int("axis")?).ok()?);
        let shape = self.graph.ty(operands[0]).shape();
        let (length, step) = (shape[axis] as usize, shape[axis + 1..].iter().product::<i64>() as usize);
        let elements: Vec<Vec<Id>> = operands.iter().map(|&operand| self.elements(operand)).collect::<Option<_>>()?;
        let tuple = |place: usize| elements.iter().map(|operand| operand[place]).collect::<Vec<Id>>();
        let (grouping, mut totals) = (self.grouping, Vec::new());
        let mut combine = |a: Vec<Id>, b: Vec<Id>| self.block(body, &[a, b].concat()).ok_or(());
        for row in 0..elements[0].len() / length {
            let mut places: Vec<usize> = (0..length).map(|at| (row / step * length + at) * step + row % step).collect();
            if op.kind == OpKind::Reduce {
                totals.push((row, grouping.reduce(places.into_iter().map(tuple).collect(), &mut combine).ok()??));
                continue;
            }
            if op.attrs.flag("reverse") {
                places.reverse();
            }
            totals.push((places[0], tuple(places[0])));
            for &place in &places[1..] {
                totals.push((place, combine(totals.last()?.1.clone(), tuple(place)).ok()?));
            }
        }
        totals.sort_unstable();
        if op.kind == OpKind::Reduce {
            self.trace.reduced = Some((operands.into(), axis));
        }
        let result = |(at, &result): (usize, &Value)| {
            self.assembled(totals.iter().map(|(_, total)| total[at]).collect(), self.function.values.ty(result))
        };
        Some(op.results.iter().enumerate().map(result).collect())
    }

    /// The outer `None` is for an op that cannot be run, and the inner one for an op with no result.
    fn buffer_op(&mut self, op: &Op) -> Option<Option<Held>> {
        use OpKind::*;
        let ty = op.results.first().map(|&result| self.function.values.ty(result));
        if op.effect() == Effect::Allocate {
            let empty = self.add(Operator::new(Symbol::Unspecified, Type::tensor(ty?.shape(), ty?.elem()?)), &[]);
            self.buffers.push(op.operands.first().map_or(Some(empty), |&value| self.node(value))?);
            return Some(Some(Held::Buffer(self.buffers.len() - 1, Vec::new())));
        }
        let place = usize::from(matches!(op.kind, LocalStore | DsaToBuffer));
        let Held::Buffer(buffer, views) = self.values.get(&op.operands[place])?.clone() else { return None };
        let others: Vec<Value> = op.operands.iter().copied().filter(|&other| other != op.operands[place]).collect();
        let (others, old) = (self.nodes(&others)?, self.buffers[buffer]);
        Some(match (op.kind, &others[..]) {
            (LocalPointers, []) => Some(Held::Buffer(buffer, views)),
            (MemdescTrans, []) => Some(Held::Buffer(buffer, [views, vec![op.attrs.clone()]].concat())),
            (LocalStore | DsaToBuffer | Store, [value, mask @ ..]) if views.is_empty() => {
                let new = mask.first().map_or(*value, |&mask| self.select(mask, *value, old));
                self.buffers[buffer] = self.select(self.path, new, old);
                None
            }
            (LocalLoad | DsaToTensor | Load, masking) => {
                let mut read = old;
                for attrs in views {
                    let shape = self.graph.ty(read).shape();
                    let shape: Vec<i64> = attrs.ints("order")?.iter().map(|&axis| shape[axis as usize]).collect();
                    read = self.add(Operator::op(Trans, attrs, Type::tensor(&shape, ty?.elem()?)), &[read]);
                }
                let nothing = self.add(Operator::new(Symbol::Unspecified, ty?.clone()), &[]);
                let other = masking.get(1).copied().unwrap_or(nothing);
                Some(Held::Node(masking.first().map_or(read, |&mask| self.select(mask, read, other))))
            }
            _ => return None,
        })
    }
}
