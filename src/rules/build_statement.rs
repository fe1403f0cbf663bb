//! Builds the statements of a rule's result.
//!
//! They are nodes of their own kind, [`Symbol::New`], with ordinary classes as operands. So guards, functions and type
//! inference work inside them as they do anywhere. [`restructure`](crate::restructure) writes them out.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Datum;
use super::eval::{Evaluated, Evaluator, OrMisfit, Refusal};
use super::infer::{Hint, require, tensor_like};
use crate::egraph::{Construct, Id, Operator, Point, Symbol};
use crate::ir::{Attr, Attrs, Elem, INTERNAL, LIKELIHOOD, MemDesc, OpKind, Shape, TRIPS, Type};
use crate::pattern::{Expr, Form, Head, Item, Key, OpExpr, Slot, Sort};

/// The body of a reduce is copied for each use of `apply`, so it must be small.
const MOST_APPLIED_OPS: usize = 256;

fn key(op: &OpExpr, wanted: Key) -> Option<&Expr> {
    op.keys.iter().find(|(key, _)| *key == wanted).map(|(_, value)| value)
}

/// The variable that an argument binds, and the type that it is given.
fn binder(item: &Item) -> Evaluated<(Slot, Option<Elem>)> {
    match &item.expr {
        Expr::Var(slot) => Ok((*slot, None)),
        Expr::Is(name, Sort::Elem(elem)) => binder(&(**name).clone().into()).map(|(slot, _)| (slot, Some(*elem))),
        _ => Err(Refusal::Misfit),
    }
}

impl Evaluator<'_> {
    /// `None` if `op` is an ordinary value.
    pub(super) fn statement(&mut self, op: &OpExpr, hint: &Hint) -> Option<Evaluated> {
        let Head::Form(form) = op.head else { return None };
        (form.is_statement() || key(op, Key::Body).is_some()).then_some(())?;
        let class = match form {
            Form::Op(kind @ (OpKind::Split | OpKind::Reduce | OpKind::Scan)) => return Some(self.several(kind, op)),
            Form::Op(OpKind::For) => self.scoped(|evaluator| evaluator.for_loop(op, hint)),
            Form::Op(OpKind::If) => self.branch(op, hint),
            Form::Op(kind @ (OpKind::AtomicRmw | OpKind::AtomicCas)) => self.atomic(kind, op),
            Form::Op(kind @ (OpKind::Assert | OpKind::Assume)) => self.assertion(kind, op),
            Form::Op(kind) => self.buffer_op(kind, op, hint),
            Form::Do => self.sequence(&op.args, hint),
            Form::Run => self.terms(&op.args).and_then(|args| self.construct(Construct::Run, Type::Unstated, &args)),
            _ => Err(Refusal::Misfit),
        };
        Some(class.map(Datum::Term))
    }

    /// Undoes the bindings that `build` makes.
    pub(super) fn scoped<T>(&mut self, build: impl FnOnce(&mut Self) -> Evaluated<T>) -> Evaluated<T> {
        let (bindings, scope) = (self.found.bindings.clone(), self.scope);
        let built = build(self);
        (self.found.bindings, self.scope) = (bindings, scope);
        built
    }

    fn terms(&mut self, items: &[Item]) -> Evaluated<SmallVec<[Id; 4]>> {
        self.items(items, &Hint::NONE)?.iter().map(|item| item.term().or_misfit()).collect()
    }

    fn typed(&mut self, expr: &Expr, ty: &Type) -> Evaluated<Id> {
        let value = self.eval(expr, &Hint::of(ty))?;
        self.coerce(&value, ty)
    }

    fn node(&mut self, construct: Construct, attrs: Attrs, ty: Type, gate: Point, children: &[Id]) -> Id {
        let operator = Operator { attrs, ..Operator::new(Symbol::New(construct), ty) };
        self.graph.add(operator, gate, children, self.history)
    }

    /// A node whose children can all be used where it stands.
    fn placed(&mut self, construct: Construct, attrs: Attrs, ty: Type, children: &[Id]) -> Evaluated<Id> {
        let is_block = |child: Id| self.graph.block(child).is_some();
        require(children.iter().all(|&child| is_block(child) || self.graph.is_available(child, self.scope.point)))?;
        Ok(self.node(construct, attrs, ty, self.scope.point, children))
    }

    pub(super) fn construct(&mut self, construct: Construct, ty: Type, children: &[Id]) -> Evaluated<Id> {
        self.placed(construct, Attrs::default(), ty, children)
    }

    fn variable(&mut self, ty: Type, gate: Point) -> Id {
        self.node(Construct::Variable(self.graph.len() as u32), Attrs::default(), ty, gate, &[])
    }

    fn loop_counter(&mut self, ty: Type, gate: Point) -> Id {
        let counter = self.variable(ty, gate);
        self.graph.learn_specified(counter);
        counter
    }

    fn sequence(&mut self, items: &[Item], hint: &Hint) -> Evaluated<Id> {
        let mut steps: SmallVec<[Id; 4]> = SmallVec::new();
        for item in self.items(items, hint)? {
            // A list, as `map` makes one, stands for its elements.
            let parts = item.list().unwrap_or(std::slice::from_ref(&item));
            parts.iter().try_for_each(|part| part.term().map(|step| steps.push(step))).or_misfit()?;
        }
        let ty = steps.last().map_or(Type::Unstated, |&last| self.graph.ty(last).clone());
        self.construct(Construct::Sequence, ty, &steps)
    }

    fn branch(&mut self, op: &OpExpr, hint: &Hint) -> Evaluated<Id> {
        let condition = self.typed(&op.args[0].expr, &Elem::I1.into())?;
        let mut arms = self.items(&op.args[1..], hint)?;
        if arms.len() == 1 {
            arms.push(Datum::Term(self.construct(Construct::Sequence, Type::Unstated, &[])?));
        }
        let types: SmallVec<[Type; 2]> =
            arms.iter().filter_map(|arm| Some(self.graph.ty(arm.term()?).clone())).collect();
        let (ty, a, b) = match types.first() {
            _ if types.contains(&Type::Unstated) => {
                (Type::Unstated, arms[0].term().or_misfit()?, arms[1].term().or_misfit()?)
            }
            known => {
                let ty = known.cloned().map_or_else(|| hint.ty(), Ok)?;
                (ty.clone(), self.coerce(&arms[0], &ty)?, self.coerce(&arms[1], &ty)?)
            }
        };
        match self.graph[condition].facts.constant {
            Some(constant) if ty == Type::Unstated => {
                self.construct(Construct::Sequence, ty, &[if constant == 0 { b } else { a }])
            }
            Some(constant) => Ok(if constant == 0 { b } else { a }),
            None => {
                let mut attrs = Attrs::default();
                if let Some(percent) = key(op, Key::Percent) {
                    let percent = self.eval(percent, &Hint::NONE)?.int().filter(|it| (0..=100).contains(it));
                    attrs = attrs.with(LIKELIHOOD, Attr::int(percent.or_misfit()?, Elem::I32));
                }
                self.placed(Construct::Branch, attrs, ty, &[condition, a, b])
            }
        }
    }

    fn for_loop(&mut self, op: &OpExpr, hint: &Hint) -> Evaluated<Id> {
        let (slot, _) = binder(&op.args[0])?;
        let bounds = self.items(&op.args[1..4], &Hint::NONE)?;
        let ty = bounds.iter().find_map(Datum::term).map_or(Elem::I32.into(), |bound| self.graph.ty(bound).clone());
        require(ty.is_scalar() && ty.elem().is_some_and(Elem::is_int))?;
        let bounds = [self.coerce(&bounds[0], &ty)?, self.coerce(&bounds[1], &ty)?, self.coerce(&bounds[2], &ty)?];
        let mut attrs = Attrs::default();
        if let Some(trips) = key(op, Key::Trips) {
            let trips = self.eval(trips, &Hint::NONE)?.int().and_then(|trips| i32::try_from(trips.max(1)).ok());
            attrs = attrs.with(TRIPS, Attr::int(trips.or_misfit()?.into(), Elem::I32));
        }
        if matches!(op.args[4].expr, Expr::List(_)) {
            return self.carrying_loop(slot, bounds, &op.args[4..], attrs, hint);
        }
        let counter = self.loop_counter(ty, self.scope.point);
        self.found.bindings[slot] = Some(Datum::Term(counter));
        let body = self.eval(&op.args[4].expr, &Hint::NONE)?.term().or_misfit()?;
        self.placed(Construct::Loop, attrs, Type::Unstated, &[&[counter], &bounds[..], &[body]].concat())
    }

    /// The counter of a loop of the input that a loop with these bounds is, or is the part of that has run so far.
    fn joined_counter(&self, [from, to, step]: [Id; 3]) -> Option<Id> {
        let graph = &*self.graph;
        let matched = self.found.nodes.iter().filter_map(|&(node, _)| graph.view(node)?.blocks.first()?.args.first());
        let mut whole = matched.copied().filter(|&counter| graph.counter_bounds(counter) == Some([from, to, step]));
        let is_under_way = graph.counter_bounds(to).is_some_and(|[first, _, by]| [first, by] == [from, step]);
        whole.next().or(is_under_way.then_some(to))
    }

    fn carrying_loop(
        &mut self,
        slot: Slot,
        bounds: [Id; 3],
        values: &[Item],
        attrs: Attrs,
        hint: &Hint,
    ) -> Evaluated<Id> {
        let joined = self.joined_counter(bounds);
        let outside = self.scope.point;
        let (before, start, end) = match joined.and_then(|counter| Some((counter, self.graph.owner(counter)?.0))) {
            Some((counter, view)) => {
                (self.graph.node(view.node).gate, self.graph[counter].scope.point, view.blocks[0].end)
            }
            None => (outside, outside, outside),
        };
        let parts = |item: &Item| if let Expr::List(parts) = &item.expr { parts.clone() } else { Vec::new() };
        let values: Vec<Vec<Item>> = values.iter().map(parts).collect();
        let mut carried = Vec::new();
        for (index, value) in values.iter().enumerate() {
            let (slot, elem) = binder(&value[0])?;
            let own = elem.map(|elem| Hint::of(&elem.into()));
            let hint = own.as_ref().unwrap_or(if index == 0 { hint } else { &Hint::NONE });
            let first = match self.eval(&value[1].expr, hint)? {
                Datum::Term(class) => class,
                number => self.coerce(&number, &hint.ty()?)?,
            };
            require(self.graph.is_available(first, before))?;
            carried.push((slot, self.variable(self.graph.ty(first).clone(), start), first));
        }

        let counter = joined.unwrap_or_else(|| self.loop_counter(self.graph.ty(bounds[0]).clone(), start));
        self.found.bindings[slot] = Some(Datum::Term(counter));
        carried.iter().for_each(|&(slot, variable, _)| self.found.bindings[slot] = Some(Datum::Term(variable)));
        self.scope.point = end;
        let mut children = [&[counter], &bounds[..]].concat();
        for (&(_, variable, first), value) in carried.iter().zip(&values) {
            let next = self.typed(&value[2].expr, &self.graph.ty(first).clone())?;
            require(self.graph.is_available(next, end))?;
            children.extend([variable, first, next]);
        }
        let gate = if bounds[1] == counter { start } else { outside };
        Ok(self.node(Construct::Carried, attrs, self.graph.ty(carried[0].2).clone(), gate, &children))
    }

    fn atomic(&mut self, kind: OpKind, op: &OpExpr) -> Evaluated<Id> {
        // Its ordering and its scope are those of the one that it replaces.
        let mut attrs = self.graph.operator(self.matched(kind).or_misfit()?).attrs.clone();
        if let Some(update) = key(op, Key::Update) {
            attrs =
                attrs.with("atomic_rmw_op", self.eval(update, &Hint::NONE)?.to_attr(kind, Key::Update).or_misfit()?);
        }
        let pointers = self.eval(&op.args[0].expr, &Hint::NONE)?.term().or_misfit()?;
        let like = self.graph.ty(pointers).clone();
        let ty = like.with_elem(like.elem().and_then(Elem::pointee).or_misfit()?);
        let last = if kind == OpKind::AtomicRmw { like.with_elem(Elem::I1) } else { ty.clone() };
        let second = self.typed(&op.args.get(1).or_misfit()?.expr, &ty)?;
        let third = match op.args.get(2) {
            Some(item) => self.typed(&item.expr, &last)?,
            None => self.coerce(&Datum::Int(1), &last)?,
        };
        self.placed(Construct::Op(kind), attrs, ty, &[pointers, second, third])
    }

    fn assertion(&mut self, kind: OpKind, op: &OpExpr) -> Evaluated<Id> {
        let condition = self.terms(&op.args)?[0];
        require(self.graph.ty(condition).elem() == Some(Elem::I1))?;
        if kind == OpKind::Assume {
            return self.internal_assumption(condition, Attrs::default());
        }
        let attrs = self.graph.operator(self.matched(kind).or_misfit()?).attrs.clone();
        self.placed(Construct::Op(kind), attrs, Type::Unstated, &[condition])
    }

    pub(super) fn internal_assumption(&mut self, condition: Id, attrs: Attrs) -> Evaluated<Id> {
        require(self.graph.ty(condition).is_scalar())?;
        self.placed(Construct::Op(OpKind::Assume), attrs.with(INTERNAL, Attr::Unit), Type::Unstated, &[condition])
    }

    fn buffer_op(&mut self, kind: OpKind, op: &OpExpr, hint: &Hint) -> Evaluated<Id> {
        let mut children = self.terms(&op.args)?;
        let mut stated = |wanted| key(op, wanted).map(|value| self.eval(value, &Hint::NONE)).transpose();
        let (views, like, buffer) = (stated(Key::View)?, stated(Key::Like)?, stated(Key::Buffer)?);
        let like = match buffer.or(like) {
            Some(Datum::Term(class)) => Some(self.graph.ty(class).clone()),
            Some(Datum::Type(ty)) => Some(ty),
            _ => None,
        };
        let views = views.as_ref().and_then(Datum::list).unwrap_or_default();
        views.iter().try_for_each(|view| view.term().map(|view| children.push(view))).or_misfit()?;
        let types: SmallVec<[&Type; 4]> = children.iter().map(|&child| self.graph.ty(child)).collect();
        let holds = |buffer: &Type, value: &Type| {
            let is_buffer = match kind {
                OpKind::DsaToBuffer | OpKind::DsaToTensor => matches!(buffer, Type::MemRef(_)),
                _ => matches!(buffer, Type::MemDesc(_)),
            };
            require(is_buffer && value.is_tensor() && (buffer.shape(), buffer.elem()) == (value.shape(), value.elem()))
        };
        let ty = match (kind, &types[..], like) {
            // Nothing writes such a buffer again, which is what lets a pipeliner double it.
            (OpKind::LocalAlloc, [value], Some(Type::MemDesc(like))) => {
                let ty =
                    Type::MemDesc(Arc::new(MemDesc { mutable: false, alloc_shape: None, ..MemDesc::clone(&like) }));
                holds(&ty, value).map(|()| ty)?
            }
            (OpKind::LocalStore | OpKind::DsaToBuffer, [value, buffer], _) => {
                holds(buffer, value).map(|()| Type::Unstated)?
            }
            (OpKind::LocalLoad | OpKind::DsaToTensor, [.., buffer], like) => {
                // Anywhere but at the matched read, a buffer of the input may have other contents.
                let is_fresh =
                    self.graph.operator(children[0]).symbol == Symbol::New(Construct::Op(OpKind::LocalAlloc));
                require(is_fresh || self.graph.operator(self.found.root).kind() == Some(kind))?;
                let ty = Hint { elem: buffer.elem(), like: like.or(hint.like.clone()) }.ty()?;
                holds(buffer, &ty).map(|()| ty)?
            }
            _ => return Err(Refusal::Misfit),
        };
        drop(types);
        if kind == OpKind::LocalAlloc {
            // All reads of one stored value can share its buffer.
            let gate = self.graph[children[0]].scope.point;
            return Ok(self.node(Construct::Op(kind), Attrs::default(), ty, gate, &children));
        }
        self.construct(Construct::Op(kind), ty, &children)
    }

    /// A split, or a reduce or a scan with a body. It is a list if it has several results, unless `:result` picks one.
    fn several(&mut self, kind: OpKind, op: &OpExpr) -> Evaluated {
        let mut children = self.terms(&op.args)?;
        let types: Vec<Type> = children.iter().map(|&child| self.graph.ty(child).clone()).collect();
        let first = types.first().filter(|first| first.is_tensor() && first.encoding().is_none()).or_misfit()?;
        require(types.iter().all(|ty| ty.is_tensor() && ty.shape() == first.shape()))?;
        let (mut shape, mut attrs) = (Shape::from_slice(first.shape()), Attrs::default());
        let mut elems: Vec<Elem> = types.iter().filter_map(Type::elem).collect();
        if kind == OpKind::Split {
            require(shape.pop() == Some(2))?;
            elems.push(elems[0]);
        } else {
            let axis = self.eval(key(op, Key::Axis).or_misfit()?, &Hint::NONE)?;
            let place = axis.int().and_then(|axis| usize::try_from(axis).ok()).filter(|&axis| axis < shape.len());
            attrs = attrs.with("axis", axis.to_attr(kind, Key::Axis).or_misfit()?);
            if kind == OpKind::Reduce {
                shape.remove(place.or_misfit()?);
            } else {
                let reverse = key(op, Key::Reverse).map_or(Ok(Datum::Int(0)), |value| self.eval(value, &Hint::NONE))?;
                attrs = attrs.with("reverse", place.and(reverse.to_attr(kind, Key::Reverse)).or_misfit()?);
            }
            children.push(self.scoped(|evaluator| evaluator.lambda(key(op, Key::Body).or_misfit()?, &elems))?);
        }
        let whole = self.placed(Construct::Op(kind), attrs, Type::Unstated, &children)?;
        let mut results = Vec::new();
        for (index, &elem) in elems.iter().enumerate() {
            let ty = if shape.is_empty() { elem.into() } else { tensor_like(&shape, elem, None) };
            results.push(Datum::Term(self.construct(Construct::Result(index as u8), ty, &[whole])?));
        }
        match key(op, Key::Result) {
            Some(index) => {
                let index = self.eval(index, &Hint::NONE)?.int().and_then(|index| usize::try_from(index).ok());
                results.get(index.or_misfit()?).cloned().or_misfit()
            }
            None if results.len() == 1 => Ok(results.remove(0)),
            None => Ok(results.into_iter().collect()),
        }
    }

    /// A body that combines two scalars of each of these types: a `lambda`, or a matched body.
    fn lambda(&mut self, body: &Expr, elems: &[Elem]) -> Evaluated<Id> {
        let count = u8::try_from(2 * elems.len()).ok().or_misfit()?;
        let mut children: Vec<Id> =
            elems.repeat(2).iter().map(|&elem| self.variable(elem.into(), self.scope.point)).collect();
        let arguments: Vec<Datum> = children.iter().copied().map(Datum::Term).collect();
        let value = match body {
            Expr::Op(op) if op.head.is(Form::Lambda) => {
                let Expr::List(names) = &op.args[0].expr else { return Err(Refusal::Misfit) };
                require(names.len() == arguments.len())?;
                for (name, argument) in names.iter().zip(arguments) {
                    self.found.bindings[binder(name)?.0] = Some(argument);
                }
                self.eval(&op.args[1].expr, &Hint::NONE)?
            }
            _ => {
                let matched = self.eval(body, &Hint::NONE)?;
                self.apply_body(&matched, &arguments)?
            }
        };
        let values = value.list().unwrap_or(std::slice::from_ref(&value));
        require(values.len() == elems.len())?;
        for (value, &elem) in values.iter().zip(elems) {
            children.push(self.coerce(value, &elem.into())?);
        }
        self.construct(Construct::Lambda(count), Type::Unstated, &children)
    }

    /// What the matched body of a reduce or a scan gives for these arguments, lane by lane. Lists among them stand
    /// for their elements.
    pub(super) fn apply_body(&mut self, body: &Datum, arguments: &[Datum]) -> Evaluated {
        let node = body.term().or_misfit()?;
        let (block, view) = self.graph.block(node).zip(self.graph.view(node)).or_misfit()?;
        let arguments = arguments.iter().flat_map(|argument| argument.list().unwrap_or(std::slice::from_ref(argument)));
        let arguments: Vec<Id> = arguments.map(Datum::term).collect::<Option<_>>().or_misfit()?;
        let like = self.graph.ty(*arguments.first().or_misfit()?).clone();
        let fits = |(&own, &given): (&Id, &Id)| {
            self.graph.ty(own).elem().is_some_and(|elem| *self.graph.ty(given) == like.with_elem(elem))
        };
        require(
            view.ops <= MOST_APPLIED_OPS
                && block.args.len() == arguments.len()
                && block.args.iter().zip(&arguments).all(fits),
        )?;
        let mut copies = block
            .args
            .iter()
            .map(|&arg| self.graph.resolve(arg))
            .zip(arguments)
            .map(|(own, given)| (own, Some(given)))
            .collect();
        let (outside, yields) = (self.graph.node(node).gate, block.yields.clone());
        let values = yields.iter().map(|&value| self.lanewise(value, &like, outside, &mut copies).map(Datum::Term));
        let mut values: Vec<Datum> = values.collect::<Evaluated<_>>()?;
        Ok(if values.len() == 1 { values.remove(0) } else { values.into_iter().collect() })
    }

    /// A scalar of a body with the shape of `like`. `copies` has `None` for a class that is being copied.
    fn lanewise(
        &mut self,
        class: Id,
        like: &Type,
        outside: Point,
        copies: &mut FxHashMap<Id, Option<Id>>,
    ) -> Evaluated<Id> {
        let class = self.graph.resolve(class);
        if let Some(&known) = copies.get(&class) {
            return known.or_misfit();
        }
        let ty = like.with_elem(self.graph.ty(class).elem().or_misfit()?);
        if self.graph.is_available(class, outside) {
            return self.coerce(&Datum::Term(class), &ty);
        }
        copies.insert(class, None);
        let (node, _, operands) = self.graph.ops(class).find(|(_, kind, _)| kind.is_elementwise()).or_misfit()?;
        let operands = operands.iter().map(|&operand| self.lanewise(operand, like, outside, copies));
        let operands: SmallVec<[Id; 4]> = operands.collect::<Evaluated<_>>()?;
        let copy = self.add(Operator { ty, ..self.graph.operator(node).clone() }, &operands)?;
        copies.insert(class, Some(copy));
        Ok(copy)
    }

    /// What a structural rule puts in place of the statements, or of the one result, that it has matched.
    pub(super) fn replacement(&mut self, result: &Expr) -> Evaluated<Id> {
        let root = self.found.root;
        let has_states = matches!(self.graph.operator(root).kind(), Some(OpKind::For | OpKind::If));
        let types: Vec<Type> = match (self.graph.view(root), self.found.result) {
            (Some(view), Some(result)) => vec![self.graph.ty(view.results[result]).clone()],
            (Some(view), None) if !has_states => {
                view.results.iter().map(|&result| self.graph.ty(result).clone()).collect()
            }
            (None, _) if *self.graph.ty(root) != Type::Unstated => vec![self.graph.ty(root).clone()],
            _ => Vec::new(),
        };
        let hint = if let [only] = &types[..] { Hint::of(only) } else { Hint::NONE };
        let is_atomic = matches!(self.graph.operator(root).kind(), Some(OpKind::AtomicRmw | OpKind::AtomicCas));
        let replacement = match (self.eval(result, &hint)?, &types[..]) {
            (Datum::List(values), [_, ..]) if values.len() == types.len() => {
                let values = values.iter().zip(&types).map(|(value, ty)| self.coerce(value, ty));
                let values: Vec<Id> = values.collect::<Evaluated<_>>()?;
                self.construct(Construct::Tuple, Type::Unstated, &values)?
            }
            // An atomic whose result nothing uses may become any statement.
            (Datum::Term(class), _) if types.is_empty() || is_atomic && *self.graph.ty(class) != types[0] => {
                require(matches!(self.graph.operator(class).symbol, Symbol::New(_) | Symbol::Op(OpKind::Store)))?;
                self.construct(Construct::Sequence, Type::Unstated, &[class])?
            }
            (value, [ty]) => self.coerce(&value, ty)?,
            _ => return Err(Refusal::Misfit),
        };
        require(self.graph.is_available(replacement, self.scope.point)).map(|()| replacement)
    }
}
