//! Builds the ops of a rule's result in the e-graph.

use smallvec::SmallVec;

use super::Datum;
use super::datum::attr_name;
use super::eval::{Evaluated, Evaluator, OrMisfit, Refusal};
use super::infer::{Hint, result_type, tensor_like};
use crate::egraph::{Graph, Id, Operator, Point, Symbol};
use crate::facts;
use crate::ir::{Attr, Attrs, DYNAMIC, Elem, OpKind, Signature, TRIPS, Type};
use crate::pattern::{Arg, Form, Head, Item, Key, OpExpr};

type Children = SmallVec<[Id; 4]>;

/// The `:key value` pairs of an op, evaluated.
type Keys = SmallVec<[(Key, Datum); 2]>;

fn key(keys: &Keys, wanted: Key) -> Option<&Datum> {
    keys.iter().find(|(key, _)| *key == wanted).map(|(_, value)| value)
}

/// How an operand's type follows from its neighbours'.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tie {
    /// It has the element type that the op's other such operands have.
    Shared,
    Fixed(Elem),
    /// A scalar or a tensor of `i1`.
    Condition,
    /// Only its shape is tied.
    Free,
}

fn tie(kind: OpKind, index: usize) -> Tie {
    match (kind.signature(), kind, index) {
        (Some(Signature::Select), _, 0) => Tie::Condition,
        (Some(Signature::Same(..) | Signature::Compare(_) | Signature::Select), ..)
        | (_, OpKind::Load, 2)
        | (_, OpKind::Store, 1) => Tie::Shared,
        (_, OpKind::Load, 1) | (_, OpKind::Store, 2) => Tie::Fixed(Elem::I1),
        _ => Tie::Free,
    }
}

impl Evaluator<'_> {
    pub(super) fn op(&mut self, op: &OpExpr, hint: &Hint) -> Evaluated {
        if let Some(statement) = self.statement(op, hint) {
            return statement;
        }
        // A loop's step is computed from its counter, which is still to come.
        let keys = op.keys.iter().filter(|(key, _)| *key != Key::By);
        let keys: Keys =
            keys.map(|(key, value)| Ok((*key, self.eval(value, &Hint::NONE)?))).collect::<Evaluated<_>>()?;
        let (form, template) = match &op.head {
            Head::Form(form) => (*form, None),
            Head::Declared(declaration) => {
                let hint = self.hint(Form::Op(OpKind::Declared), None, &keys, hint)?;
                return self.declared_op(declaration, &op.args, &hint).map(Datum::Term);
            }
            Head::Var(slot, _) => match self.found.bindings[*slot] {
                Some(Datum::Op(node)) => (Form::Op(self.graph.operator(node).kind().or_misfit()?), Some(node)),
                _ => return Err(Refusal::Misfit),
            },
        };
        let hint = self.hint(form, template, &keys, hint)?;
        let class = match form {
            Form::Op(kind) => self.mlir_op(kind, template, op, &keys, &hint),
            Form::Unspecified => self.add(Operator::new(Symbol::Unspecified, hint.ty()?), &[]),
            Form::Build | Form::Each => self.made_loop(op, &keys, &hint),
            Form::Prefix => self.prefix(op, &keys, &hint),
            Form::Do | Form::Lambda | Form::Run => Err(Refusal::Misfit),
        };
        class.map(Datum::Term)
    }

    /// What the consumer expects, overruled by the op that `?op` stands for, and that by the keys.
    fn hint(&self, form: Form, template: Option<Id>, keys: &Keys, outer: &Hint) -> Evaluated<Hint> {
        let mut hint = outer.clone();
        if let (Form::Op(kind), Some(node)) = (form, template) {
            match kind.signature() {
                Some(Signature::Cast(..) | Signature::Call) => hint.elem = self.graph.ty(node).elem(),
                Some(_) => {}
                None => hint.like = Some(self.graph.ty(node).clone()),
            }
        }
        for (key, value) in keys {
            match (key, value) {
                (Key::To, &Datum::Elem(elem)) => hint.elem = Some(elem),
                (Key::Like, &Datum::Term(class)) => hint.like = Some(self.graph.ty(class).clone()),
                (Key::Shape, _) => {
                    let shape = value.ints().filter(|shape| shape.iter().all(|&size| size > 0)).or_misfit()?;
                    hint.like = Some(tensor_like(&shape, Elem::I1, hint.like.as_ref()));
                }
                (Key::To | Key::Like, _) => return Err(Refusal::Misfit),
                _ => {}
            }
        }
        Ok(hint)
    }

    /// `datum` as a value of type `ty`: a number becomes a constant, and a scalar is splat.
    pub(super) fn coerce(&mut self, datum: &Datum, ty: &Type) -> Evaluated<Id> {
        match *datum {
            Datum::Term(class) if self.graph.ty(class) == ty => Ok(class),
            Datum::Term(class)
                if ty.is_tensor()
                    && *self.graph.ty(class) == ty.elem().filter(|&elem| elem != Elem::Index).or_misfit()?.into() =>
            {
                self.add(Operator::op(OpKind::Splat, Attrs::default(), ty.clone()), &[class])
            }
            _ => {
                let bits = ty.elem().and_then(|elem| datum.bits(elem)).or_misfit()?;
                self.graph.add_constant(bits, ty.clone(), self.history).or_misfit()
            }
        }
    }

    fn mlir_op(&mut self, kind: OpKind, template: Option<Id>, op: &OpExpr, keys: &Keys, hint: &Hint) -> Evaluated<Id> {
        let children = match kind.is_elementwise() || matches!(kind, OpKind::Load | OpKind::Store) {
            true => self.lanewise_operands(kind, &op.args, hint)?,
            false => self.other_operands(kind, &op.args, hint)?,
        };
        let is_extract = matches!(kind, OpKind::Extract | OpKind::ExtractSlice);
        if is_extract && self.graph.ty(children[0]).is_scalar() {
            // The condition of a select may be a scalar beside tensors.
            return Ok(children[0]);
        }
        if kind.signature().and_then(Signature::arity) == Some(2) && children.len() != 2 {
            let (&first, rest) = children.split_first().filter(|_| kind.is_commutative()).or_misfit()?;
            return rest.iter().try_fold(first, |sum, &next| self.typed_op(kind, template, &[sum, next], keys, hint));
        }
        self.typed_op(kind, template, &children, keys, hint)
    }

    /// The operands of an op that works lane by lane. Those that know their type give it to the others.
    pub(super) fn lanewise_operands(&mut self, kind: OpKind, items: &[Item], outer: &Hint) -> Evaluated<Children> {
        let shares_result =
            matches!(kind.signature(), Some(Signature::Same(..) | Signature::Select)) || kind == OpKind::Load;
        let expected = Hint {
            elem: outer.elem.filter(|_| shares_result),
            like: outer.like.clone().filter(|like| *like != Type::Unstated),
        };
        let mut known = Hint::NONE;
        let mut values: SmallVec<[Option<Datum>; 4]> = SmallVec::new();
        for is_last_try in [false, true] {
            let mut index = 0;
            for item in items {
                self.for_each(item, |evaluator| {
                    values.resize(values.len().max(index + 1), None);
                    if values[index].is_none() {
                        values[index] =
                            match evaluator.eval(&item.expr, &operand_hint(tie(kind, index), &known, &expected)) {
                                Err(Refusal::NeedsType) if !is_last_try => None,
                                value => Some(value?),
                            };
                    }
                    if let Some(Datum::Term(class)) = values[index] {
                        let ty = evaluator.graph.ty(class);
                        let elem = if tie(kind, index) == Tie::Shared {
                            ty.elem()
                        } else {
                            ty.elem().and_then(Elem::pointee).filter(|_| !kind.is_elementwise())
                        };
                        if tie(kind, index) != Tie::Condition || ty.is_tensor() {
                            known.learn(elem, ty);
                        }
                    }
                    index += 1;
                    Ok(())
                })?;
            }
            if values.iter().all(Option::is_some) {
                break;
            }
            if known.like.is_none() {
                return Err(Refusal::NeedsType);
            }
        }
        let mut children = Children::new();
        for (index, value) in values.iter().flatten().enumerate() {
            let mut hint = operand_hint(tie(kind, index), &known, &expected);
            match (value, tie(kind, index)) {
                (&Datum::Term(class), Tie::Condition) => hint.like = Some(self.graph.ty(class).clone()),
                (&Datum::Term(class), Tie::Free) => hint.elem = self.graph.ty(class).elem(),
                (_, Tie::Free) if kind == OpKind::AddPtr => hint.elem = Some(Elem::I32),
                _ => {}
            }
            children.push(self.coerce(value, &hint.ty()?)?);
        }
        self.complete_access(kind, &mut children)?;
        Ok(children)
    }

    /// Adds the mask and the `other` that a load or a store leaves out.
    fn complete_access(&mut self, kind: OpKind, children: &mut Children) -> Evaluated<()> {
        if matches!((kind, children.len()), (OpKind::Load, 1) | (OpKind::Store, 2)) {
            children.push(self.coerce(&Datum::Int(1), &self.graph.ty(children[0]).with_elem(Elem::I1))?);
        }
        if kind == OpKind::Load && children.len() == 2 {
            let pointer = self.graph.ty(children[0]);
            let ty = pointer.with_elem(pointer.elem().and_then(Elem::pointee).or_misfit()?);
            children.push(self.add(Operator::new(Symbol::Unspecified, ty), &[])?);
        }
        Ok(())
    }

    fn other_operands(&mut self, kind: OpKind, items: &[Item], outer: &Hint) -> Evaluated<Children> {
        let wanted = Form::Op(kind).args().or_misfit()?;
        let mut children = Children::new();
        for (index, item) in items.iter().enumerate() {
            let neighbour = children.first().and_then(|&first| self.graph.ty(first).elem());
            let elem = outer.elem.or(neighbour);
            let hint = match (kind, index) {
                _ if wanted.get(index) == Some(&Arg::Indices) => {
                    children
                        .extend(self.indices(item, matches!(kind, OpKind::DsaExtractSlice | OpKind::DsaInsertSlice))?);
                    continue;
                }
                (OpKind::Splat | OpKind::Insert, 0) => Hint { elem, like: Some(Elem::I1.into()) },
                (OpKind::ExtractTile, 1) | (OpKind::InsertTile, 2) => Hint::of(&Elem::I32.into()),
                (OpKind::Insert | OpKind::InsertSlice, 1)
                | (OpKind::InsertTile | OpKind::DsaInsertSlice, 0)
                | (OpKind::Dot, 2) => Hint { elem, like: outer.like.clone() },
                (OpKind::Dot | OpKind::DsaBitcast, _) | (OpKind::Gather, 1) => Hint::NONE,
                _ => Hint { elem, like: None },
            };
            for value in self.items(std::slice::from_ref(item), &hint)? {
                children.push(match value {
                    Datum::Term(class) => class,
                    number => self.coerce(&number, &hint.ty()?)?,
                });
            }
        }
        (children.len() >= wanted.iter().filter(|&&arg| arg == Arg::Value).count()).then_some(children).or_misfit()
    }

    /// A list of scalars of type `index`, or with `any_width` of any integer type.
    fn indices(&mut self, item: &Item, any_width: bool) -> Evaluated<Children> {
        let ty = Type::from(Elem::Index);
        let list = self.eval(&item.expr, &Hint::of(&ty))?;
        let index = |index: &Datum| match *index {
            Datum::Term(class) if any_width && matches!(self.graph.ty(class), Type::Scalar(Elem::Int(_))) => Ok(class),
            _ => self.coerce(index, &ty),
        };
        list.list().or_misfit()?.iter().map(index).collect()
    }

    /// The first node of the match that is one of `kind`.
    pub(super) fn matched(&self, kind: OpKind) -> Option<Id> {
        self.found.nodes.iter().map(|&(node, _)| node).find(|&node| self.graph.operator(node).kind() == Some(kind))
    }

    fn typed_op(
        &mut self,
        kind: OpKind,
        template: Option<Id>,
        children: &[Id],
        keys: &Keys,
        hint: &Hint,
    ) -> Evaluated<Id> {
        let graph = &*self.graph;
        let types: SmallVec<[&Type; 4]> = children.iter().map(|&child| graph.ty(child)).collect();
        let mut attrs = self.attrs(kind, template, &types, keys, hint)?;
        let original: SmallVec<[&Type; 4]> =
            template.iter().flat_map(|&node| &graph.node(node).children).map(|&child| graph.ty(child)).collect();
        let ty = match (template, &types[..], &original[..]) {
            // Another element type does not change the layout that Triton chose.
            (Some(node), [new], [old])
                if matches!(kind, OpKind::Trans | OpKind::Reshape)
                    && key(keys, Key::Shape).is_none()
                    && new.with_elem(Elem::I1) == old.with_elem(Elem::I1) =>
            {
                graph.ty(node).with_elem(new.elem().or_misfit()?)
            }
            _ => result_type(kind, &attrs, &types, hint, key(keys, Key::Shape).and_then(Datum::ints).as_deref())?,
        };
        if template.is_some() && !types.iter().map(|ty| ty.elem()).eq(original.iter().map(|ty| ty.elem())) {
            // A declared op need not exist in other types.
            (kind != OpKind::Declared).then_some(()).or_misfit()?;
            attrs = attrs.filter(|name| !matches!(name, "overflowFlags" | "fastmath"));
        }
        match kind {
            OpKind::ExtractTile => attrs = attrs.with("tile_shape", Attr::ints(ty.shape(), Elem::I64)),
            OpKind::InsertTile => attrs = attrs.with("tile_shape", Attr::ints(types[1].shape(), Elem::I64)),
            OpKind::Scan if !attrs.has("reverse") => attrs = attrs.with("reverse", Attr::bool(false)),
            _ => {}
        }
        let combiner = match (kind, key(keys, Key::With)) {
            (OpKind::Reduce | OpKind::Scan, Some(&Datum::Kind(with))) => Some(with),
            _ => template.and_then(|node| graph.operator(node).combiner),
        };
        let combines = |with: OpKind| {
            with.signature().zip(ty.elem()).is_some_and(|(signature, elem)| {
                matches!(signature, Signature::Same(..)) && signature.admits(&[elem, elem], elem)
            })
        };
        (!matches!(kind, OpKind::Reduce | OpKind::Scan) || combiner.is_some_and(combines)).then_some(()).or_misfit()?;
        drop((types, original));
        self.add(Operator { symbol: Symbol::Op(kind), attrs, ty, combiner }, children)
    }

    fn attrs(&self, kind: OpKind, template: Option<Id>, types: &[&Type], keys: &Keys, hint: &Hint) -> Evaluated<Attrs> {
        let inherits = matches!(kind, OpKind::Load | OpKind::Store | OpKind::Dot | OpKind::ExternElementwise);
        let model = template.or_else(|| inherits.then(|| self.matched(kind)).flatten());
        let mut attrs = model.map_or_else(Attrs::default, |node| self.graph.operator(node).own_attrs());
        if matches!(kind, OpKind::Extract | OpKind::ExtractSlice | OpKind::ExtractTile | OpKind::DsaExtractSlice) {
            for (name, marker) in self
                .found
                .nodes
                .iter()
                .map(|&(node, _)| self.graph.operator(node).markers())
                .collect::<SmallVec<[_; 4]>>()
                .iter()
                .flat_map(Attrs::iter)
            {
                attrs = attrs.with(name, marker.clone());
            }
        }
        let ints = |values: &[i64]| Attr::ints(values, Elem::I64);
        match kind {
            OpKind::ExtractSlice | OpKind::DsaExtractSlice | OpKind::InsertSlice | OpKind::DsaInsertSlice => {
                let rank = types[0].rank();
                attrs = attrs
                    .with("static_offsets", ints(&vec![DYNAMIC; rank]))
                    .with(attr_name(kind, Key::Strides), ints(&vec![1; rank]));
                if let OpKind::InsertSlice | OpKind::DsaInsertSlice = kind {
                    attrs = attrs.with(
                        attr_name(kind, Key::Sizes),
                        ints(types[usize::from(kind == OpKind::DsaInsertSlice)].shape()),
                    );
                }
            }
            OpKind::ExternElementwise if model.is_none() => {
                attrs = attrs
                    .with("libname", Attr::Str("".into()))
                    .with("libpath", Attr::Str("".into()))
                    .with("pure", Attr::bool(true));
            }
            _ => {}
        }
        for (key, value) in keys.iter().filter(|(key, _)| !matches!(key, Key::Shape | Key::To | Key::Like | Key::With))
        {
            attrs = attrs.with(attr_name(kind, *key), value.to_attr(kind, *key).or_misfit()?);
        }
        if kind == OpKind::MakeRange {
            let start = attrs.int("start").unwrap_or(0);
            let end = attrs
                .int("end")
                .map_or_else(|| hint.like().map(|like| start.saturating_add_unsigned(like.lanes())), Ok)?;
            attrs = attrs
                .with("start", Attr::int(start, Elem::I32))
                .with("end", Datum::Int(end).to_attr(kind, Key::End).or_misfit()?);
        }
        Ok(attrs)
    }

    /// Adds a well-typed node, at the gate that keeps it safe. An op of constants is folded at once.
    pub(super) fn add(&mut self, operator: Operator, children: &[Id]) -> Evaluated<Id> {
        let graph = &*self.graph;
        let has_layouts = self.found.nodes.iter().any(|&(node, _)| graph.ty(node).encoding().is_some());
        if has_layouts && operator.ty.is_tensor() && operator.ty.encoding().is_none() {
            return Err(Refusal::Misfit);
        }
        if has_odd_size(graph, &operator, children)
            && !self.found.nodes.iter().any(|&(node, _)| has_odd_size(graph, graph.operator(node), &[]))
        {
            return Err(Refusal::Misfit);
        }
        let folds = operator.kind().is_some_and(|kind| kind.is_elementwise() || kind == OpKind::Splat);
        if folds && children.iter().all(|&child| graph.is_literal(child)) {
            let constant = graph.with_view(&operator, children, |view| {
                facts::transfer(view).constant.filter(|_| facts::is_defined(view))
            });
            if let Some(bits) = constant.flatten() {
                return self.graph.add_constant(bits, operator.ty, self.history).or_misfit();
            }
        }
        let only_moves = matches!(
            operator.kind(),
            Some(
                OpKind::Extract
                    | OpKind::ExtractSlice
                    | OpKind::Broadcast
                    | OpKind::ExpandDims
                    | OpKind::Reshape
                    | OpKind::Trans
            )
        );
        if only_moves && graph.is_literal(children[0]) {
            let bits = graph[children[0]].facts.constant.or_misfit()?;
            return self.graph.add_constant(bits, operator.ty, self.history).or_misfit();
        }
        let anchor = graph.points[self.scope.point].anchor;
        let gate = match operator.kind() {
            Some(OpKind::Store) if self.is_structural => self.scope.point,
            Some(OpKind::Store) => graph.node(self.matched(OpKind::Store).or_misfit()?).gate,
            Some(OpKind::Load) => self.load_gate(anchor, children).or_misfit()?,
            _ if graph.needs_gate(&operator, children) => anchor,
            _ => Point::ROOT,
        };
        let class = self.graph.add(operator, gate, children, self.history);
        Ok(self.graph.resolve(class))
    }

    /// A new load reads the memory version of the matched ones, so that version must still be current where its
    /// operands are available.
    fn load_gate(&self, anchor: Point, children: &[Id]) -> Option<Point> {
        let graph = &*self.graph;
        let matched = self.matched(OpKind::Load).filter(|&load| graph.view(load).is_none())?;
        let gate = anchor.max(graph.node(matched).gate);
        let earliest = children.iter().fold(gate, |point, &child| point.max(graph[child].scope.point));
        let mut loads = self.found.nodes.iter().filter(|&&(node, _)| graph.operator(node).kind() == Some(OpKind::Load));
        loads
            .all(|&(node, _)| graph.points[graph.node(node).gate].memory == graph.points[earliest].memory)
            .then_some(gate)
    }

    fn made_loop(&mut self, op: &OpExpr, keys: &Keys, hint: &Hint) -> Evaluated<Id> {
        let trips = self
            .eval(&op.args[0].expr, &Hint::NONE)?
            .int()
            .filter(|&trips| trips > 0)
            .and_then(|trips| i32::try_from(trips).ok());
        let trips = trips.or_misfit()?.unsigned_abs();
        let level = self.scope.counters.iter().position(|&taken| taken == 0).or_misfit()?;
        let counter = self.add(Operator::new(Symbol::Counter { level: level as u8, trips }, Elem::I32.into()), &[])?;
        self.found.bindings[op.counter.or_misfit()?] = Some(Datum::Term(counter));
        self.scope.counters[level] = trips;
        let expected = key(keys, Key::Trips).and_then(Datum::int).map_or(trips.into(), |it| it.clamp(1, trips.into()));
        let built = self.loop_body(counter, op, expected, hint);
        self.scope.counters[level] = 0;
        built
    }

    fn loop_body(&mut self, counter: Id, op: &OpExpr, expected: i64, hint: &Hint) -> Evaluated<Id> {
        let items = &op.args[1..];
        let body =
            self.eval(&items.first().or_misfit()?.expr, &Hint { elem: hint.elem, like: None })?.term().or_misfit()?;
        let part = self.graph.ty(body).clone();
        let (mut children, mut attrs) = (Children::from_slice(&[counter, body]), Attrs::default());
        if let Some((_, step)) = op.keys.iter().find(|(key, _)| *key == Key::By) {
            let step = self.eval(step, &Hint::of(&Elem::I32.into()))?;
            children.push(self.coerce(&step, &Elem::I32.into())?);
            attrs = attrs.with(TRIPS, Attr::int(expected, Elem::I32));
        }
        let Some(offsets) = items.get(1) else {
            (part == Type::Unstated).then_some(()).or_misfit()?;
            return self.add(Operator { attrs, ..Operator::new(Symbol::Each, part) }, &children);
        };
        let offsets = self.indices(offsets, false)?;
        let ty = hint.like()?.with_elem(part.elem().or_misfit()?);
        let fits = part.is_scalar()
            || part.rank() == ty.rank() && part.shape().iter().zip(ty.shape()).all(|(part, whole)| part <= whole);
        (fits && ty.is_tensor() && offsets.len() == ty.rank()).then_some(()).or_misfit()?;
        children.extend(offsets);
        self.add(Operator { attrs, ..Operator::new(Symbol::Build, ty) }, &children)
    }

    fn prefix(&mut self, op: &OpExpr, keys: &Keys, hint: &Hint) -> Evaluated<Id> {
        let [length, inside, outside] = &op.args[..] else { return Err(Refusal::Misfit) };
        let length = self.eval(&length.expr, &Hint::of(&Elem::Index.into()))?;
        let mut children = Children::from_slice(&[self.coerce(&length, &Elem::Index.into())?]);
        let ty = hint.ty()?;
        for side in [inside, outside] {
            let value = self.eval(&side.expr, hint)?;
            children.push(self.coerce(&value, &ty)?);
        }
        let axis = key(keys, Key::Axis)
            .and_then(Datum::int)
            .filter(|axis| (0..ty.rank() as i64).contains(axis))
            .or_misfit()?;
        self.add(
            Operator {
                attrs: Attrs::default().with("axis", Attr::int(axis, Elem::I32)),
                ..Operator::new(Symbol::Prefix, ty)
            },
            &children,
        )
    }
}

/// Stock Triton wants a power of two elements in every `tt` op, so rules make no other unless the input has them.
fn has_odd_size(graph: &Graph, operator: &Operator, children: &[Id]) -> bool {
    let mut types = children.iter().map(|&child| graph.ty(child)).chain([&operator.ty]);
    types.any(|ty| ty.is_tensor() && !ty.lanes().is_power_of_two()) && operator.name().starts_with("tt.")
}

/// What an operand is told: by its neighbours, or failing that by the op's consumer.
fn operand_hint(tie: Tie, known: &Hint, expected: &Hint) -> Hint {
    let elem = match tie {
        Tie::Shared => known.elem.or(expected.elem),
        Tie::Fixed(elem) => Some(elem),
        Tie::Condition => Some(Elem::I1),
        Tie::Free => None,
    };
    Hint { elem, like: known.like.clone().or_else(|| expected.like.clone()) }
}
