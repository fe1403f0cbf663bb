//! Types the patterns that have blocks: loops, branches, runs of statements, and reduces and scans with a body.

use super::{Binding, Content, TypedOp, Typer, key_pattern, pointer_to};
use crate::ir::{Attrs, Elem, OpKind};
use crate::pattern::{Form, Key, Literal, OpPattern, Pattern, Slot};

/// The numbers in it are those of nodes of the typing.
pub enum Statement<'r> {
    Loop {
        counter: usize,
        bounds: [usize; 3],
        body: Body,
    },
    /// One result of a branch.
    Choice {
        condition: usize,
        arms: [usize; 2],
    },
    Branch {
        condition: usize,
        blocks: [Block; 2],
    },
    Sequence(Vec<usize>),
    /// A reduce or a scan, as its result number `result`. With no lambda, its body may be any.
    Combine {
        op: TypedOp<'r>,
        result: usize,
        lambda: Option<Lambda>,
    },
}

pub enum Body {
    Carried { variable: usize, first: usize, next: usize },
    Whole(Block),
}

#[derive(Clone, Copy)]
pub enum Block {
    Any(Option<Slot>),
    Empty,
    Only(usize),
}

pub struct Lambda {
    pub arguments: Vec<usize>,
    pub values: Vec<usize>,
}

pub fn has_blocks(op: &OpPattern) -> bool {
    matches!(op.head.kinds(), [OpKind::For | OpKind::If]) || op.head.is(Form::Do) || op.states(Key::Body)
}

/// The statements of a `do`.
fn contents(block: &Pattern) -> Option<&[Pattern]> {
    block.top().filter(|top| top.head.is(Form::Do)).map(|top| &top.args.first[..])
}

fn can_count(elem: Elem) -> bool {
    elem.is_int() && elem != Elem::I1
}

impl<'r> Typer<'_, 'r> {
    /// A whole loop has `elem` as the type of its counter, and another statement with no value has `i32`.
    pub(super) fn statement(&mut self, op: &'r OpPattern, elem: Elem) -> Option<usize> {
        let statement = match (op.head.kinds(), &op.args.first[..]) {
            ([OpKind::For], [counter, from, to, step, body]) => {
                let counted = match body {
                    Pattern::List(_) => self.choose_elem(|own| can_count(own) && [Elem::I32, elem].contains(&own))?,
                    _ => Some(elem).filter(|&elem| can_count(elem))?,
                };
                let bounds = [self.value(from, counted)?, self.value(to, counted)?, self.value(step, counted)?];
                let counter = self.bound(counter, counted)?;
                let body = match body {
                    Pattern::List(parts) => {
                        let first = self.value(&parts.first[1], elem)?;
                        let variable = self.bound(&parts.first[0], elem)?;
                        Body::Carried { variable, first, next: self.value(&parts.first[2], elem)? }
                    }
                    _ => Body::Whole(self.block(body)?),
                };
                Statement::Loop { counter, bounds, body }
            }
            ([OpKind::If], [condition, a, b]) => {
                let condition = self.value(condition, Elem::I1)?;
                match contents(b) {
                    None => Statement::Choice { condition, arms: [self.value(a, elem)?, self.value(b, elem)?] },
                    Some(_) if elem != Elem::I32 => return None,
                    Some(_) => Statement::Branch { condition, blocks: [self.block(a)?, self.block(b)?] },
                }
            }
            (&[kind @ (OpKind::Reduce | OpKind::Scan)], _) => self.combine(op, kind, elem)?,
            (_, statements) if elem == Elem::I32 => {
                Statement::Sequence(statements.iter().map(|each| self.of_any_type(each)).collect::<Option<_>>()?)
            }
            _ => return None,
        };
        Some(self.push(elem, Content::Statement(statement)))
    }

    fn of_any_type(&mut self, pattern: &'r Pattern) -> Option<usize> {
        let elem = self.choose_elem(|_| true)?;
        self.value(pattern, elem)
    }

    fn bound(&mut self, name: &Pattern, elem: Elem) -> Option<usize> {
        let node = self.push(elem, Content::Bound);
        if let Pattern::Var(slot, sorts) = name {
            sorts.iter().all(|sort| sort.admits_elem(elem)).then_some(())?;
            self.nodes[node].sorts.extend(sorts);
            self.bindings[*slot].replace(Binding::Nodes(vec![node])).is_none().then_some(())?;
        }
        Some(node)
    }

    fn block(&mut self, block: &'r Pattern) -> Option<Block> {
        Some(match contents(block)? {
            [] => Block::Empty,
            [Pattern::Any] => Block::Any(None),
            [Pattern::Var(slot, _)] => Block::Any(Some(*slot)),
            statements => Block::Only(self.of_any_type(&statements[0])?),
        })
    }

    /// A `?rest...` makes the operands one or two. Those in it that are not the result have one of two common types.
    fn combine(&mut self, pattern: &'r OpPattern, kind: OpKind, elem: Elem) -> Option<Statement<'r>> {
        let written = &pattern.args.first[..];
        let count = match pattern.args.rest {
            Some(_) => self.choose(&Vec::from_iter(written.len().max(1)..=written.len().max(1) + 1))?,
            None => written.len(),
        };
        let result = match key_pattern(pattern, Key::Result) {
            Some(Pattern::Literal(Literal::Int(result))) => usize::try_from(*result).ok().filter(|&at| at < count)?,
            Some(_) => self.choose(&Vec::from_iter(0..count))?,
            None => 0,
        };
        pointer_to(elem)?;
        let of_operand = |operand: usize| match operand {
            _ if operand == result => Some(elem),
            _ if operand < written.len() => self.choose_elem(|own| pointer_to(own).is_some()),
            _ => self.choose(&[Elem::I32, Elem::F32]),
        };
        let elems: Vec<Elem> = (0..count).map(of_operand).collect::<Option<_>>()?;
        let mut operands = self.values(written, &elems)?;
        if let Some(slot) = pattern.args.rest {
            operands.extend(self.rest(slot, &elems[written.len()..])?);
        }
        let lambda = match key_pattern(pattern, Key::Body)?.top().map(|lambda| &lambda.args.first[..]) {
            Some([Pattern::List(names), value]) if names.first.len() == 2 * count => {
                let names = names.first.iter().zip(elems.iter().cycle());
                let arguments = names.map(|(name, &elem)| self.bound(name, elem)).collect::<Option<_>>()?;
                let values =
                    if let Pattern::List(list) = value { &list.first[..] } else { std::slice::from_ref(value) };
                Some(Lambda { arguments, values: self.values(values, &elems).filter(|all| all.len() == count)? })
            }
            Some(_) => return None,
            None => None,
        };
        let op = TypedOp { pattern, kind, attrs: Attrs::default(), combiner: None, operands, indices: Vec::new() };
        Some(Statement::Combine { op, result, lambda })
    }

    fn values(&mut self, patterns: &'r [Pattern], elems: &[Elem]) -> Option<Vec<usize>> {
        patterns.iter().zip(elems).map(|(pattern, &elem)| self.value(pattern, elem)).collect()
    }
}
