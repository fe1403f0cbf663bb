//! Reads a class as a polynomial.
//!
//! Sums and products may wrap, so the polynomial is only congruent to the value, modulo the size of the index's type.
//! Below a widening or a division that is not enough. There an op is read only if the facts show that it never wraps,
//! and the polynomial is *exact*.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::sum::{AtomId, Sum};
use crate::egraph::{Graph, Id, Protection};
use crate::facts;
use crate::ir::{Elem, IntPredicate, OpKind};

const MOST_VISITS: usize = 600;
const MOST_DEPTH: usize = 48;

/// For each axis of a value, the axis of the whole index along which it lies.
pub type Axes = SmallVec<[usize; 4]>;

#[derive(Clone, Debug)]
pub struct Atom {
    /// Its value or, with `divisor`, the dividend.
    pub class: Id,
    pub divisor: Option<Id>,
    pub axes: Axes,
    /// Of a quotient of natural numbers, the exact dividend and divisor. `x / a / b` has those of `x / (a * b)`.
    pub quotient: Option<(Sum, Sum)>,
}

pub struct Reader<'g> {
    graph: &'g Graph,
    elem: Elem,
    /// Whether a remainder is read as a difference, and not as an atom.
    expands_remainders: bool,
    pub atoms: Vec<Atom>,
    known: FxHashMap<(Id, Axes, bool), Sum>,
    path: Vec<Id>,
    /// The classes on the path that were come to again.
    cycles: Vec<Id>,
    visits: usize,
}

impl<'g> Reader<'g> {
    pub fn new(graph: &'g Graph, elem: Elem, expands_remainders: bool) -> Self {
        Self {
            graph,
            elem,
            expands_remainders,
            atoms: Vec::new(),
            known: FxHashMap::default(),
            path: Vec::new(),
            cycles: Vec::new(),
            visits: 0,
        }
    }

    pub fn whole(&mut self, class: Id) -> Option<Sum> {
        self.read(class, &(0..self.graph.ty(class).rank()).collect(), false)
    }

    /// Each index that `mask` holds below a uniform bound, with that bound.
    pub fn bounds(&mut self, mask: Id, axes: &Axes, depth: usize) -> Vec<(Sum, Id)> {
        let graph = self.graph;
        let of_op = |(node, kind, operands): (Id, OpKind, SmallVec<[Id; 4]>)| match (kind, &operands[..]) {
            (OpKind::Andi | OpKind::Broadcast, parts) => {
                Some(parts.iter().flat_map(|&part| self.bounds(part, axes, depth - 1)).collect())
            }
            (OpKind::ExpandDims, &[source]) => Some(self.bounds(source, &without_added(graph, node, axes)?, depth - 1)),
            (OpKind::Cmpi, &[index, bound]) if graph[bound].facts.is_uniform() => {
                (IntPredicate::of(&graph.operator(node).attrs)? == IntPredicate::Slt).then_some(())?;
                Some(vec![(self.read(index, axes, true)?, bound)])
            }
            _ => None,
        };
        graph.ops(graph.resolve(mask)).filter(|_| depth > 0).find_map(of_op).unwrap_or_default()
    }

    fn read(&mut self, class: Id, axes: &Axes, is_exact: bool) -> Option<Sum> {
        let graph = self.graph;
        let (class, bits) = (graph.resolve(class), graph.ty(class).elem()?.bits());
        let is_exact = is_exact || bits < self.elem.bits();
        if let Some(number) = graph[class].facts.int() {
            return Some(Sum::constant(number));
        }
        if let Some(known) = self.known.get(&(class, axes.clone(), is_exact)) {
            return Some(known.clone());
        }
        self.visits += 1;
        (self.visits <= MOST_VISITS && self.path.len() <= MOST_DEPTH).then_some(())?;
        if self.path.contains(&class) {
            self.cycles.push(class);
            return None;
        }
        let earlier_cycles = self.cycles.len();
        // With a flag an op may be poison, and with a hint a replacement would lose that.
        let is_plain =
            |node: Id| graph.protection(node) == Protection::None && graph.operator(node).attrs.overflow().is_empty();
        let mut ops: SmallVec<[_; 4]> =
            graph.ops(class).filter(|op| is_plain(op.0) && preference(op.1).is_some()).collect();
        // Inductor's sums of products that stand for a minimum are no polynomial worth having.
        if graph.ops(class).any(|op| matches!(op.1, OpKind::Maxsi | OpKind::Minsi)) {
            ops.retain(|op| op.1 != OpKind::Addi);
        }
        ops.sort_by_key(|op| (op.1 != OpKind::Splat, preference(op.1)));
        self.path.push(class);
        let mut sum = None;
        for (node, kind, operands) in &ops {
            let Some(found) = self.op(*node, *kind, operands, axes, is_exact) else { continue };
            // A narrow sum that may wrap is an atom, but a wide one beside it can be read.
            let is_opaque = *kind == OpKind::Extsi && self.is_sum_as_atom(&found);
            sum = Some(found).filter(|_| !is_opaque || sum.is_none()).or(sum);
            if !is_opaque {
                break;
            }
        }
        self.path.pop();
        // A class can hold an op that is computed from itself. What lies between the two is no atom, but a dead end.
        let mut cycles = self.cycles.split_off(earlier_cycles);
        cycles.retain(|&start| start != class && sum.is_none());
        if !cycles.is_empty() {
            self.cycles.extend(cycles);
            return None;
        }
        let whole = Atom { class, divisor: None, axes: axes.clone(), quotient: None };
        let sum = sum.unwrap_or_else(|| self.intern(whole));
        self.known.insert((class, axes.clone(), is_exact), sum.clone());
        Some(sum)
    }

    fn is_sum_as_atom(&self, sum: &Sum) -> bool {
        let alone = sum.atoms().next().filter(|&atom| *sum == Sum::atom(atom)).map(|atom| &self.atoms[atom]);
        let is_sum = |class: Id| self.graph.ops(class).any(|op| matches!(op.1, OpKind::Addi | OpKind::Muli));
        alone.is_some_and(|atom| atom.divisor.is_none() && is_sum(atom.class))
    }

    /// How many divisions of tensors it takes to compute the atoms of `sum`, at least.
    pub fn divisions(&self, sum: &Sum) -> usize {
        let divides = |class: Id| self.graph.ops(class).any(|op| preference(op.1) == preference(OpKind::Divui));
        let atoms = self.atoms.iter().enumerate().filter(|&(id, _)| sum.atoms().any(|used| used == id));
        atoms.filter(|(_, atom)| !atom.axes.is_empty() && (atom.divisor.is_some() || divides(atom.class))).count()
    }

    fn op(&mut self, node: Id, kind: OpKind, operands: &[Id], axes: &Axes, is_exact: bool) -> Option<Sum> {
        use OpKind::*;
        let graph = self.graph;
        let range = |class: Id| graph[class].facts.range;
        let is_true_sum =
            || !is_exact || graph.with_view(graph.operator(node), operands, facts::never_wraps) == Some(true);
        match (kind, operands) {
            (Splat, &[scalar]) => self.read(scalar, &Axes::new(), is_exact),
            (Broadcast | Extsi, &[source]) => self.read(source, axes, is_exact),
            (Extui, &[source]) if range(source).lo >= 0 => self.read(source, axes, is_exact),
            (ExpandDims, &[source]) => self.read(source, &without_added(graph, node, axes)?, is_exact),
            (Trunci, &[source]) => {
                let fits = range(source).fits(graph.ty(node).elem()?);
                let widens_back = graph.ops(source).any(|op| op.1 == Extsi && op.2[0] == graph.resolve(node));
                ((fits || !is_exact) && !widens_back).then(|| self.read(source, axes, is_exact))?
            }
            (Addi | Subi | Muli, &[a, b]) if is_true_sum() => {
                let (a, b) = (self.read(a, axes, is_exact)?, self.read(b, axes, is_exact)?);
                if kind == Muli { a.times(&b) } else { a.plus(&b.scaled(if kind == Addi { 1 } else { -1 })?) }
            }
            (Divsi | Divui | Remsi | Remui, &[a, b])
                if range(a).lo >= 0 && range(b).lo >= 0 && self.expands_remainders =>
            {
                let is_remainder = matches!(kind, Remsi | Remui);
                // Nothing cancels against a program's own number.
                (!is_remainder || !axes.is_empty()).then_some(())?;
                let quotient = self.quotient(a, b, axes)?;
                if !is_remainder {
                    return Some(quotient);
                }
                self.read(a, axes, is_exact)?.plus(&quotient.times(&self.read(b, axes, is_exact)?)?.scaled(-1)?)
            }
            _ => None,
        }
    }

    fn quotient(&mut self, a: Id, b: Id, axes: &Axes) -> Option<Sum> {
        let (mut dividend, mut divisor) = (self.read(a, axes, true)?, self.read(b, axes, true)?);
        // A remainder divided by a multiple of its own divisor is zero, which only the remainder itself still shows.
        for (_, kind, operands) in self.graph.ops(a) {
            if matches!(kind, OpKind::Remsi | OpKind::Remui)
                && self.read(operands[1], axes, true).as_ref() == Some(&divisor)
            {
                return Some(Sum::default());
            }
        }
        let inner = dividend.atoms().next().filter(|&atom| dividend == Sum::atom(atom));
        if let Some((first, earlier)) = inner.and_then(|atom| self.atoms[atom].quotient.clone()) {
            (dividend, divisor) = (first, earlier.times(&divisor)?);
            if self.is_remainder_by(&dividend, &divisor) {
                return Some(Sum::default());
            }
        }
        let quotient = Some((dividend, divisor));
        Some(self.intern(Atom { class: a, divisor: Some(b), axes: axes.clone(), quotient }))
    }

    /// Whether `value` is `x - x / divisor * divisor`, for some `x`.
    fn is_remainder_by(&self, value: &Sum, divisor: &Sum) -> bool {
        value.atoms().any(|atom| {
            let Some((dividend, _)) = self.atoms[atom].quotient.as_ref().filter(|(_, own)| own == divisor) else {
                return false;
            };
            Sum::atom(atom).times(divisor).and_then(|multiple| multiple.plus(value)).as_ref() == Some(dividend)
        })
    }

    fn intern(&mut self, atom: Atom) -> Sum {
        let is_same = |known: &Atom| match (&known.quotient, &atom.quotient) {
            (None, None) => known.class == atom.class && known.axes == atom.axes,
            (a, b) => a == b,
        };
        let index = self.atoms.iter().position(is_same).unwrap_or(self.atoms.len());
        match self.atoms.get_mut(index) {
            None => self.atoms.push(atom),
            // Of two ways to one quotient, a single division is better than a chain of them.
            Some(known) if atom.quotient.is_some() && atom.class < known.class => *known = atom,
            Some(_) => {}
        }
        Sum::atom(index)
    }

    /// Bounds on the polynomial itself, as if nothing wrapped.
    pub fn range(&self, sum: &Sum) -> Option<(i128, i128)> {
        let of_atom = |atom: AtomId| {
            let range = self.graph[self.atoms[atom].class].facts.range;
            (if self.atoms[atom].divisor.is_some() { 0 } else { i128::from(range.lo) }, i128::from(range.hi))
        };
        sum.terms().try_fold((0i128, 0i128), |(lo, hi), (monomial, coefficient)| {
            let (least, most) =
                monomial.iter().try_fold((coefficient.into(), coefficient.into()), |(a, b): (i128, i128), &atom| {
                    let (c, d) = of_atom(atom);
                    let corners = [a.checked_mul(c)?, a.checked_mul(d)?, b.checked_mul(c)?, b.checked_mul(d)?];
                    Some((*corners.iter().min()?, *corners.iter().max()?))
                })?;
            Some((lo.checked_add(least)?, hi.checked_add(most)?))
        })
    }
}

/// The axes of the operand of a `tt.expand_dims`.
fn without_added(graph: &Graph, node: Id, axes: &Axes) -> Option<Axes> {
    let mut axes = axes.clone();
    axes.remove(usize::try_from(graph.operator(node).attrs.int("axis")?).ok()?);
    Some(axes)
}

/// The order in which the ops of a class are tried; `None` for those that are never read.
fn preference(kind: OpKind) -> Option<u8> {
    use OpKind::*;
    Some(match kind {
        Extsi | Extui | Broadcast | ExpandDims => 0,
        // A remainder that rules have written as a difference, or a quotient as a product, is still read as what it is.
        Remsi | Remui | Divsi | Divui => 1,
        Splat => 2,
        Addi | Subi | Muli => 3,
        Trunci => 4,
        _ => return None,
    })
}
