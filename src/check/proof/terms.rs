//! Formulas over single elements, as a shared DAG. A formula is a term of type `i1`.
//!
//! Each op means what [`scalar`] says, so a term can be run as well as handed to a solver.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::egraph::{Id, Point};
use crate::ir::scalar::{self, Operation};
use crate::ir::{Attr, Attrs, Elem, FloatPredicate, IntPredicate, OpKind, Overflow};

/// Operands are older than their users, and have smaller numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);

impl Term {
    pub const FALSE: Term = Term(0);
    pub const TRUE: Term = Term(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub type Args = SmallVec<[Term; 3]>;

/// A function about which nothing is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Source {
    /// The elements of a value, by their index.
    Value(Id),
    /// A scalar of type `index`.
    Index(Id),
    /// Whether the elements of a value are poison, by their index.
    Poison(Id),
    /// Words of so many bytes in one version of memory, by their address.
    Memory(Point, u64),
    /// What a block or a body that may be any gives, by its number.
    Unknown(u32),
    /// Whether the facts know a value to be a constant.
    IsConstant(Id),
    /// Picks the one element that stands for all those of a long tensor.
    Probe,
    /// Picks the number of programs along an axis of the grid.
    Programs(usize),
    /// Picks one of those programs.
    Program(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    Constant(u64),
    Input(Source),
    /// Where the op is undefined or unspecified, it gives anything.
    Op(OpKind, Attrs),
    /// Whether an `addi`, `subi` or `muli` breaks that promise.
    Wraps(OpKind, Overflow),
    /// Whether two floats have the same bits, or are both NaN.
    Same,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub function: Function,
    pub args: Args,
    /// Pointers and `index` are `i64` here.
    pub elem: Elem,
}

pub struct Terms {
    nodes: Vec<(Node, Option<Operation>)>,
    known: FxHashMap<Node, Term>,
}

pub fn plain(elem: Elem) -> Elem {
    if elem.is_ptr() || elem == Elem::Index { Elem::I64 } else { elem }
}

impl std::ops::Index<Term> for Terms {
    type Output = Node;

    fn index(&self, term: Term) -> &Node {
        &self.nodes[term.index()].0
    }
}

impl Terms {
    pub fn new() -> Self {
        let mut terms = Self { nodes: Vec::new(), known: FxHashMap::default() };
        for truth in [0, 1] {
            terms.constant(truth, Elem::I1);
        }
        terms
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn all(&self) -> impl Iterator<Item = Term> + use<> {
        (0..self.len() as u32).map(Term)
    }

    fn intern(&mut self, node: Node) -> Term {
        if let Some(&term) = self.known.get(&node) {
            return term;
        }
        let elems: SmallVec<[Elem; 3]> = node.args.iter().map(|&arg| self[arg].elem).collect();
        let operation = match &node.function {
            Function::Op(kind, attrs) => Operation::new(*kind, attrs, &elems, node.elem).ok(),
            Function::Wraps(kind, promise) => {
                let attrs = Attrs::default().with("overflowFlags", Attr::Overflow(*promise));
                Operation::new(*kind, &attrs, &elems, elems[0]).ok()
            }
            _ => None,
        };
        let term = Term(self.len() as u32);
        self.nodes.push((node.clone(), operation));
        self.known.insert(node, term);
        term
    }

    pub fn constant(&mut self, bits: u64, elem: Elem) -> Term {
        self.intern(Node { function: Function::Constant(bits), args: Args::new(), elem: plain(elem) })
    }

    pub fn int(&mut self, value: i64, elem: Elem) -> Term {
        self.constant(elem.wrap(value), elem)
    }

    /// A number of the type that `like` has.
    pub fn float(&mut self, value: f64, like: Term) -> Term {
        let elem = self[like].elem;
        self.constant(if let Elem::Float(float) = elem { float.from_f64(value) } else { 0 }, elem)
    }

    pub fn bits(&self, term: Term) -> Option<u64> {
        if let Function::Constant(bits) = self[term].function { Some(bits) } else { None }
    }

    pub fn kind(&self, term: Term) -> Option<OpKind> {
        if let Function::Op(kind, _) = self[term].function { Some(kind) } else { None }
    }

    /// The symbol of a library call that has no known meaning.
    pub fn unknown_symbol(&self, term: Term) -> Option<&str> {
        match &self.nodes[term.index()] {
            (Node { function: Function::Op(kind, attrs), .. }, None) => attrs.str("symbol").or(Some(kind.name())),
            _ => None,
        }
    }

    /// The name of an op that targets only approximate, such as `math.exp`.
    pub fn inexact_name(&self, term: Term) -> Option<&str> {
        let Function::Op(kind, attrs) = &self[term].function else { return None };
        (*kind != OpKind::FpToFp && !scalar::is_exact(*kind, attrs)).then(|| attrs.str("symbol").unwrap_or(kind.name()))
    }

    pub fn apply(&mut self, function: Function, args: &[Term], elem: Elem) -> Term {
        let mut node = Node { function, args: args.into(), elem: plain(elem) };
        let is_exact = match &node.function {
            Function::Op(kind, attrs) => scalar::is_exact(*kind, attrs),
            function => !matches!(function, Function::Input(_)),
        };
        if matches!(node.function, Function::Op(kind, _) if kind.is_commutative()) || node.function == Function::Same {
            node.args.sort_unstable_by_key(|&arg| (self.bits(arg).is_some(), arg));
        }
        if let Some(simpler) = self.simplified(&node) {
            return simpler;
        }
        if let Some((value, amount)) = self.as_shift(&node) {
            return self.op(OpKind::Shli, &[value, amount]);
        }
        let term = self.intern(node);
        match self[term].args.iter().map(|&arg| self.bits(arg)).collect::<Option<SmallVec<[u64; 3]>>>() {
            Some(args) if is_exact && self.unknown_symbol(term).is_none() => {
                self.constant(self.compute(term, &args), elem)
            }
            _ => term,
        }
    }

    /// Only what keeps formulas small; algebra is for the solver.
    fn simplified(&self, node: &Node) -> Option<Term> {
        use OpKind::*;
        let is = |term: Term, value: i64| self.bits(term) == Some(node.elem.wrap(value));
        match (&node.function, &node.args[..]) {
            (Function::Same, [a, b]) if a == b => Some(Term::TRUE),
            (Function::Op(Cmpi, attrs), [a, b]) if a == b && IntPredicate::of(attrs) == Some(IntPredicate::Eq) => {
                Some(Term::TRUE)
            }
            (Function::Op(Select, _), &[condition, a, b]) => match condition {
                _ if condition == Term::TRUE || a == b => Some(a),
                Term::FALSE => Some(b),
                _ => ((a, b) == (Term::TRUE, Term::FALSE)).then_some(condition),
            },
            (Function::Op(kind, _), &[a, b]) => match kind {
                Addi | Subi | Ori | Xori if is(b, 0) => Some(a),
                Muli if is(b, 1) => Some(a),
                Andi if is(b, -1) || a == b => Some(a),
                Andi | Muli if is(b, 0) => Some(b),
                Ori if is(b, -1) || a == b => Some(b),
                Xori if node.elem == Elem::I1 && a == b => Some(Term::FALSE),
                Ori if self.are_opposite(a, b) => Some(Term::TRUE),
                Andi if self.are_opposite(a, b) => Some(Term::FALSE),
                _ => None,
            },
            _ => None,
        }
    }

    /// `x * (1 << n)` as `x << n`, which spares the solver a multiplier.
    fn as_shift(&self, node: &Node) -> Option<(Term, Term)> {
        let (Function::Op(OpKind::Muli, _), &[a, b]) = (&node.function, &node.args[..]) else { return None };
        let is_power = |term| self.kind(term) == Some(OpKind::Shli) && self.bits(self[term].args[0]) == Some(1);
        [(a, b), (b, a)]
            .into_iter()
            .find(|&(_, power)| is_power(power))
            .map(|(value, power)| (value, self[power].args[1]))
    }

    fn are_opposite(&self, older: Term, newer: Term) -> bool {
        self.kind(newer) == Some(OpKind::Xori) && self[newer].args[..] == [older, Term::TRUE]
    }

    /// An op without attributes whose result has the type of its last operand.
    pub fn op(&mut self, kind: OpKind, args: &[Term]) -> Term {
        self.apply(Function::Op(kind, Attrs::default()), args, self[args[args.len() - 1]].elem)
    }

    pub fn with_int(&mut self, kind: OpKind, a: Term, b: i64) -> Term {
        let b = self.int(b, self[a].elem);
        self.op(kind, &[a, b])
    }

    pub fn cast(&mut self, kind: OpKind, term: Term, to: Elem) -> Term {
        match self[term].elem == plain(to) {
            true => term,
            false => self.apply(Function::Op(kind, Attrs::default()), &[term], to),
        }
    }

    /// An integer at another width, widened by `extension`.
    pub fn resize(&mut self, extension: OpKind, term: Term, to: Elem) -> Term {
        self.cast(if to.bits() > self[term].elem.bits() { extension } else { OpKind::Trunci }, term, to)
    }

    pub fn widen(&mut self, term: Term) -> Term {
        self.resize(OpKind::Extsi, term, Elem::I64)
    }

    /// The integer that has a term's bits.
    pub fn raw(&mut self, term: Term) -> Term {
        self.cast(OpKind::ArithBitcast, term, Elem::Int(self[term].elem.bits() as u8))
    }

    pub fn compare(&mut self, predicate: IntPredicate, a: Term, b: Term) -> Term {
        self.apply(Function::Op(OpKind::Cmpi, predicate.attrs()), &[a, b], Elem::I1)
    }

    pub fn compare_int(&mut self, predicate: IntPredicate, a: Term, b: i64) -> Term {
        let b = self.int(b, self[a].elem);
        self.compare(predicate, a, b)
    }

    pub fn compare_float(&mut self, predicate: FloatPredicate, a: Term, b: Term) -> Term {
        self.apply(Function::Op(OpKind::Cmpf, predicate.attrs()), &[a, b], Elem::I1)
    }

    pub fn is_nan(&mut self, term: Term) -> Term {
        self.compare_float(FloatPredicate::Uno, term, term)
    }

    pub fn is_infinite(&mut self, term: Term) -> Term {
        let Elem::Float(float) = self[term].elem else { return Term::FALSE };
        let (magnitude, largest) = (self.op(OpKind::Absf, &[term]), self.float(float.largest(), term));
        self.compare_float(FloatPredicate::Ogt, magnitude, largest)
    }

    pub fn wraps(&mut self, kind: OpKind, promise: Overflow, a: Term, b: Term) -> Term {
        self.apply(Function::Wraps(kind, promise), &[a, b], Elem::I1)
    }

    pub fn same(&mut self, a: Term, b: Term) -> Term {
        match self[a].elem.is_float() {
            true => self.apply(Function::Same, &[a, b], Elem::I1),
            false => self.compare(IntPredicate::Eq, a.min(b), a.max(b)),
        }
    }

    pub fn not(&mut self, formula: Term) -> Term {
        self.op(OpKind::Xori, &[formula, Term::TRUE])
    }

    pub fn and(&mut self, formulas: impl IntoIterator<Item = Term>) -> Term {
        formulas.into_iter().fold(Term::TRUE, |all, next| self.op(OpKind::Andi, &[all, next]))
    }

    pub fn or(&mut self, formulas: impl IntoIterator<Item = Term>) -> Term {
        formulas.into_iter().fold(Term::FALSE, |any, next| self.op(OpKind::Ori, &[any, next]))
    }

    pub fn select(&mut self, condition: Term, a: Term, b: Term) -> Term {
        self.op(OpKind::Select, &[condition, a, b])
    }

    /// `root` and all that it is made of, each once and after its operands, in an order that its form alone decides.
    pub fn parts(&self, root: Term) -> Vec<Term> {
        self.parts_until(root, |_| false)
    }

    /// The same, without looking into the terms that are taken `as_whole`.
    pub fn parts_until(&self, root: Term, as_whole: impl Fn(Term) -> bool) -> Vec<Term> {
        let (mut order, mut seen) = (Vec::new(), FxHashSet::default());
        let mut waiting = vec![(root, false)];
        while let Some((term, is_ready)) = waiting.pop() {
            if is_ready {
                order.push(term);
            } else if seen.insert(term) {
                waiting.push((term, true));
                waiting.extend(self[term].args.iter().rev().filter(|_| !as_whole(term)).map(|&arg| (arg, false)));
            }
        }
        order
    }

    /// The value of a term that is no input, from those of its operands.
    pub fn compute(&self, term: Term, args: &[u64]) -> u64 {
        let (node, operation) = &self.nodes[term.index()];
        let outcome = operation.map(|operation| operation.apply(std::array::from_fn(|at| *args.get(at).unwrap_or(&0))));
        match (&node.function, outcome) {
            (Function::Constant(bits), _) => *bits,
            (Function::Wraps(..), Some(outcome)) => outcome.is_err().into(),
            (Function::Same, _) => {
                let is_nan =
                    |bits| matches!(self[node.args[0]].elem, Elem::Float(float) if float.to_f64(bits).is_nan());
                (args[0] == args[1] || is_nan(args[0]) && is_nan(args[1])).into()
            }
            (_, Some(outcome)) => outcome.unwrap_or(0),
            (function, None) => node.elem.wrap(FxBuildHasher.hash_one((function, args)) as i64),
        }
    }

    /// The value of every term, by its index, when `input` gives those of the inputs.
    pub fn evaluate(&self, mut input: impl FnMut(Source, &[u64], Elem) -> u64) -> Vec<u64> {
        let mut values: Vec<u64> = Vec::with_capacity(self.len());
        for term in self.all() {
            let node = &self[term];
            let args: SmallVec<[u64; 3]> = node.args.iter().map(|arg| values[arg.index()]).collect();
            values.push(match node.function {
                Function::Input(source) => input(source, &args, node.elem),
                _ => self.compute(term, &args),
            });
        }
        values
    }
}
