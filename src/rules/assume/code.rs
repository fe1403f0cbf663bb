//! Scalar code that can run when the function starts.
//!
//! It is kept apart from the e-graph, in which each test is soon known to be true. Every op in it is defined for all
//! arguments, since it runs whether or not the function would have got to the op that it repeats.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::egraph::{Graph, Id, Symbol};
use crate::ir::{Attr, Attrs, Builder, Elem, IntPredicate, OpKind, Shape, Value, scalar};

const MOST_DEPTH: usize = 64;
/// How many spellings of a class are compared.
const MOST_MEMBERS: usize = 6;
/// A scalar that takes more ops than this is not worth testing.
const MOST_SIZE: u32 = 400;
/// A division by a number that is no constant, in the same unit.
const DIVISION_SIZE: u32 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Scalar(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Term {
    Argument(Value),
    Op(OpKind, Attrs, SmallVec<[Scalar; 3]>),
}

#[derive(Clone, Default)]
pub struct Code {
    /// Each with its type, and about how many instructions it takes with its operands.
    terms: Vec<(Term, Elem, u32)>,
    ids: FxHashMap<(Term, Elem), Scalar>,
    /// `None` where an element cannot be computed, or is being looked at.
    elements: FxHashMap<(Id, Shape), Option<Scalar>>,
}

impl Code {
    pub fn elem(&self, scalar: Scalar) -> Elem {
        self.terms[scalar.0 as usize].1
    }

    fn size(&self, scalar: Scalar) -> u32 {
        self.terms[scalar.0 as usize].2
    }

    fn bits(&self, scalar: Scalar) -> Option<u64> {
        match &self.terms[scalar.0 as usize].0 {
            Term::Op(OpKind::Constant, attrs, _) => attrs.splat_value(),
            _ => None,
        }
    }

    fn intern(&mut self, term: Term, elem: Elem) -> Scalar {
        let size = match &term {
            Term::Op(kind, _, operands) if !operands.is_empty() => {
                let is_division = kind.is_partial() && self.bits(operands[1]).is_none();
                let narrow = match kind {
                    _ if is_division => DIVISION_SIZE,
                    OpKind::Divsi | OpKind::Remsi => 4,
                    OpKind::Muli => 2,
                    OpKind::Trunci => 0,
                    _ => 1,
                };
                let own = narrow * (1 + u32::from(elem == Elem::I64 && !matches!(kind, OpKind::Extsi | OpKind::Extui)));
                operands.iter().fold(own, |size: u32, &operand| size.saturating_add(self.size(operand)))
            }
            _ => 0,
        };
        *self.ids.entry((term, elem)).or_insert_with_key(|(term, _)| {
            self.terms.push((term.clone(), elem, size));
            Scalar(self.terms.len() as u32 - 1)
        })
    }

    pub fn number(&mut self, bits: u64, elem: Elem) -> Scalar {
        let attrs = Attrs::default().with("value", Attr::Number { bits, elem });
        self.intern(Term::Op(OpKind::Constant, attrs, SmallVec::new()), elem)
    }

    pub fn int(&mut self, value: i64, elem: Elem) -> Scalar {
        self.number(elem.wrap(value), elem)
    }

    /// It leaves out what plainly does nothing, so that a scalar is spelled as the rules spell it in the fast arm.
    pub fn op(&mut self, kind: OpKind, attrs: Attrs, operands: &[Scalar], elem: Elem) -> Scalar {
        let known: SmallVec<[Option<u64>; 3]> = operands.iter().map(|&operand| self.bits(operand)).collect();
        let constants = operands.iter().zip(&known).map(|(&operand, bits)| Some((self.elem(operand), (*bits)?)));
        if let Some(constants) =
            constants.collect::<Option<SmallVec<[_; 3]>>>().filter(|_| elem.is_int() && kind.is_elementwise())
            && let Ok(bits) = scalar::eval(kind, &attrs, &constants, elem)
        {
            return self.number(bits, elem);
        }
        match (kind, &known[..]) {
            (OpKind::Addi | OpKind::Subi, [_, Some(0)]) | (OpKind::Muli, [_, Some(1)]) => return operands[0],
            (OpKind::Addi, [Some(0), _]) | (OpKind::Muli, [Some(1), _]) => return operands[1],
            (OpKind::Muli, [_, Some(0)] | [Some(0), _]) => return self.int(0, elem),
            (OpKind::Trunci, _) => {
                if let Term::Op(OpKind::Extsi | OpKind::Extui, _, narrow) = &self.terms[operands[0].0 as usize].0
                    && self.elem(narrow[0]) == elem
                {
                    return narrow[0];
                }
            }
            _ => {}
        }
        self.intern(Term::Op(kind, attrs, operands.into()), elem)
    }

    pub fn binary(&mut self, kind: OpKind, a: Scalar, b: Scalar) -> Scalar {
        self.op(kind, Attrs::default(), &[a, b], self.elem(a))
    }

    pub fn cast(&mut self, kind: OpKind, value: Scalar, to: Elem) -> Scalar {
        if self.elem(value) == to { value } else { self.op(kind, Attrs::default(), &[value], to) }
    }

    pub fn compare(&mut self, predicate: IntPredicate, a: Scalar, b: Scalar) -> Scalar {
        self.op(OpKind::Cmpi, predicate.attrs(), &[a, b], Elem::I1)
    }

    /// A quotient of unsigned numbers. Where the divisor is zero, the function's own division is undefined.
    pub fn quotient(&mut self, dividend: Scalar, divisor: Scalar) -> Scalar {
        let one = self.int(1, self.elem(divisor));
        let divisor = self.binary(OpKind::Maxui, divisor, one);
        self.binary(OpKind::Divui, dividend, divisor)
    }

    /// The value of a scalar, or of any element of a uniform tensor.
    pub fn value_of(&mut self, graph: &Graph, class: Id) -> Option<Scalar> {
        graph[class].facts.is_uniform().then_some(())?;
        self.element(graph, class, &Shape::from_elem(0, graph.ty(class).rank()), 0)
    }

    fn element(&mut self, graph: &Graph, class: Id, index: &Shape, depth: usize) -> Option<Scalar> {
        let class = graph.resolve(class);
        let elem = graph.ty(class).elem().filter(|elem| !elem.is_ptr() && depth < MOST_DEPTH)?;
        if let Some(bits) = graph[class].facts.constant {
            return Some(self.number(bits, elem));
        }
        if let Some(&known) = self.elements.get(&(class, index.clone())) {
            return known;
        }
        let argument = graph[class].members.iter().find(|&leaf| graph.parameters.contains_key(leaf));
        if let Some(Symbol::Leaf(value)) = argument.map(|&leaf| graph.operator(leaf).symbol) {
            return graph.ty(class).is_scalar().then(|| self.intern(Term::Argument(value), elem));
        }
        self.elements.insert((class, index.clone()), None);
        let ops = graph.ops(class).take(MOST_MEMBERS);
        let spellings: SmallVec<[Scalar; 4]> = ops
            .filter_map(|(node, _, operands)| self.element_of_op(graph, node, &operands, index, depth + 1))
            .collect();
        let best =
            spellings.into_iter().min_by_key(|&scalar| self.size(scalar)).filter(|&best| self.size(best) <= MOST_SIZE);
        self.elements.insert((class, index.clone()), best);
        best
    }

    fn element_of_op(
        &mut self,
        graph: &Graph,
        node: Id,
        operands: &[Id],
        index: &Shape,
        depth: usize,
    ) -> Option<Scalar> {
        use OpKind::*;
        let operator = graph.operator(node);
        let (kind, elem) = (operator.kind()?, operator.ty.elem()?);
        let source: Shape = match kind {
            ProgramId | NumPrograms => return Some(self.op(kind, operator.own_attrs(), &[], elem)),
            MakeRange => return Some(self.int(operator.attrs.int("start")? + index[0], elem)),
            Splat => Shape::new(),
            Broadcast => index.iter().zip(graph.ty(operands[0]).shape()).map(|(&at, &size)| at.min(size - 1)).collect(),
            ExpandDims => (0..)
                .zip(index)
                .filter(|(axis, _)| Some(*axis) != operator.attrs.int("axis"))
                .map(|(_, &at)| at)
                .collect(),
            ConvertLayout => index.clone(),
            Extract => {
                let axes = operands[1..].iter().zip(graph.ty(operands[0]).shape());
                axes.map(|(&at, &size)| graph[at].facts.int().filter(|at| (0..size).contains(at)))
                    .collect::<Option<_>>()?
            }
            // A float that does not fit an integer gives poison, on which nothing may branch.
            Fptosi | Fptoui | ExternElementwise | Declared => return None,
            _ if kind.is_elementwise() => return self.elementwise(graph, node, operands, index, depth),
            _ => return None,
        };
        self.element(graph, operands[0], &source, depth)
    }

    fn elementwise(&mut self, graph: &Graph, node: Id, operands: &[Id], index: &Shape, depth: usize) -> Option<Scalar> {
        use OpKind::*;
        let operator = graph.operator(node);
        let (kind, elem, scalar) = (operator.kind()?, operator.ty.elem()?, Shape::new());
        let element = |&operand: &Id| {
            self.element(graph, operand, if graph.ty(operand).is_scalar() { &scalar } else { index }, depth)
        };
        let mut scalars: SmallVec<[Scalar; 3]> = operands.iter().map(element).collect::<Option<_>>()?;
        if kind.is_partial() {
            let constant = self.bits(scalars[1]).map(|bits| elem.signed(bits));
            match (kind, constant) {
                (Shli | Shrsi | Shrui, _) => _ = constant.filter(|shift| (0..elem.bits().into()).contains(shift))?,
                (_, Some(1..)) => {}
                (Divui, _) => return Some(self.quotient(scalars[0], scalars[1])),
                (Remui, _) => {
                    let quotient = self.quotient(scalars[0], scalars[1]);
                    let multiple = self.binary(Muli, quotient, scalars[1]);
                    return Some(self.binary(Subi, scalars[0], multiple));
                }
                _ => {
                    let one = (graph[operands[1]].facts.range.lo >= 0 && elem.bits() > 1).then(|| self.int(1, elem))?;
                    scalars[1] = self.binary(Maxsi, scalars[1], one);
                }
            }
        }
        // A flag could make it poison for arguments with which the function never gets to it.
        let attrs = operator.own_attrs().filter(|name| !matches!(name, "overflowFlags" | "fastmath"));
        Some(self.op(kind, attrs, &scalars, elem))
    }

    /// Appends the ops that `result` needs.
    pub fn write(&self, result: Scalar, builder: &mut Builder) -> Value {
        let terms = &self.terms[..=result.0 as usize];
        let mut is_needed = vec![false; terms.len()];
        is_needed[terms.len() - 1] = true;
        for (index, (term, ..)) in terms.iter().enumerate().rev() {
            if let (true, Term::Op(_, _, operands)) = (is_needed[index], term) {
                operands.iter().for_each(|operand| is_needed[operand.0 as usize] = true);
            }
        }
        let mut values = FxHashMap::<Scalar, Value>::default();
        for (index, (term, elem, _)) in terms.iter().enumerate().filter(|&(index, _)| is_needed[index]) {
            let value = match term {
                Term::Argument(argument) => *argument,
                Term::Op(kind, attrs, operands) => {
                    let operands: SmallVec<[Value; 3]> = operands.iter().map(|operand| values[operand]).collect();
                    builder.op(*kind, &operands, attrs.clone(), (*elem).into())
                }
            };
            values.insert(Scalar(index as u32), value);
        }
        values[&result]
    }
}
