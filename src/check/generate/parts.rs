//! Elements, slices and tiles, in all their spellings.

use super::draft::Draft;
use crate::ir::{Attr, Attrs, DYNAMIC, Elem, OpKind, Shape, Type, Value};

/// The attributes and operands that place a slice within its tensor.
#[derive(Clone)]
struct Cut {
    offsets: Shape,
    sizes: Shape,
    strides: Shape,
    /// The `i32`s of the dynamic offsets, then sizes, then strides.
    dynamic: Vec<Value>,
    /// The slice's shape, which may leave out axes of size 1.
    shape: Shape,
}

impl Cut {
    fn is_plain(&self) -> bool {
        self.shape == self.sizes && !self.sizes.contains(&DYNAMIC) && !self.strides.contains(&DYNAMIC)
    }
}

impl Draft<'_> {
    pub fn part_step(&mut self) {
        let whole = self.tensor();
        let result = match self.random.below(10) {
            _ if !self.has_tensor_ops => self.tile(whole),
            0..3 => self.element(whole),
            3..8 => self.slice(whole),
            _ => self.tile(whole),
        };
        self.keep(result);
    }

    /// The marker that Ascend's pipeline puts on some extracts.
    fn marker(&mut self) -> Attrs {
        if self.random.one_in(6) { Attrs::default().with("DiscreteMemAccess", Attr::Unit) } else { Attrs::default() }
    }

    fn indices(&mut self, shape: &[i64]) -> Vec<Value> {
        let index = |&size: &i64| {
            let index = self.below(size);
            self.convert(index, Elem::Index)
        };
        shape.iter().map(index).collect()
    }

    fn element(&mut self, mut whole: Value) -> Value {
        let (ty, scalar) = (self.ty(whole), Type::from(self.elem(whole)));
        let mut indices = self.indices(ty.shape());
        if self.random.one_in(4) {
            let operands = [&[self.operand(&scalar), whole][..], &indices].concat();
            whole = self.simple(OpKind::Insert, &operands, ty.clone());
            match self.random.below(3) {
                0 => return whole,
                1 => indices = self.indices(ty.shape()),
                _ => {}
            }
        }
        let marker = self.marker();
        self.op(OpKind::Extract, &[&[whole][..], &indices].concat(), marker, scalar)
    }

    fn tile(&mut self, mut whole: Value) -> Value {
        let ty = self.ty(whole);
        let part = |&size: &i64| {
            Some(self.random.pick(&[1, 2, 2, 4])).filter(|parts| size % parts == 0).map_or(size, |parts| size / parts)
        };
        let tile = Type::tensor(&ty.shape().iter().map(part).collect::<Shape>(), self.elem(whole));
        let (attrs, tiles) =
            (Attrs::default().with("tile_shape", Attr::ints(tile.shape(), Elem::I64)), ty.lanes() / tile.lanes());
        let mut number = self.below(tiles as i64);
        if self.random.one_in(3) {
            let operands = [whole, self.operand(&tile), number];
            whole = self.op(OpKind::InsertTile, &operands, attrs.clone(), ty);
            match self.random.below(3) {
                0 => return whole,
                1 => number = self.below(tiles as i64),
                _ => {}
            }
        }
        self.op(OpKind::ExtractTile, &[whole, number], attrs, tile)
    }

    fn cut(&mut self, whole: &[i64]) -> Cut {
        let (mut lists, mut dynamic) =
            ([Shape::new(), Shape::new(), Shape::new()], [Vec::new(), Vec::new(), Vec::new()]);
        let mut shape = Shape::new();
        for &length in whole {
            let size = (self.random.pick(&[1, length / 4, length / 2, length / 2, length, 3])).clamp(1, length);
            let widest = if size == 1 { 2 } else { (length - 1) / (size - 1) };
            let stride = self.random.pick(&[1, 1, 1, 2, 2, 3]).min(widest);
            let room = length - (size - 1) * stride;
            let mut numbers = [self.random.between(0, room), size, stride];
            // At run time, a size may be anything up to its limit, zero too, and so may a stride but for zero.
            for (list, (odds, limit)) in [(2, room), (12, size + 1), (12, stride)].into_iter().enumerate() {
                if self.random.one_in(odds) {
                    let value = self.below(limit);
                    dynamic[list].push(if list == 2 { self.with_int(OpKind::Addi, value, 1) } else { value });
                    numbers[list] = DYNAMIC;
                }
                lists[list].push(numbers[list]);
            }
            shape.push(numbers[1]);
        }
        if let Some(axis) =
            shape.iter().position(|&size| size == 1).filter(|_| whole.len() > 1 && self.random.one_in(2))
        {
            shape.remove(axis);
        }
        let [offsets, sizes, strides] = lists;
        Cut { offsets, sizes, strides, dynamic: dynamic.concat(), shape }
    }

    /// `kinds` is the op of the `tensor` dialect and that of `dsa`, each with its leading operands.
    fn sliced(&mut self, cut: &Cut, kinds: [(OpKind, &[Value]); 2], ty: Type) -> Value {
        let is_dsa = cut.is_plain() && self.random.one_in(4);
        let (kind, leading) = kinds[usize::from(is_dsa)];
        let mut operands = leading.to_vec();
        operands.extend(cut.dynamic.iter().map(|&value| if is_dsa { value } else { self.convert(value, Elem::Index) }));
        let marker = if kind == OpKind::ExtractSlice { self.marker() } else { Attrs::default() };
        let lists = kind.own_attrs().iter().zip([&cut.offsets, &cut.sizes, &cut.strides]);
        let attrs = lists.fold(marker, |attrs, (name, list)| attrs.with(name, Attr::ints(list, Elem::I64)));
        self.op(kind, &operands, attrs, ty)
    }

    fn extract(&mut self, whole: Value, cut: &Cut) -> Value {
        let ty = Type::tensor(&cut.shape, self.elem(whole));
        self.sliced(cut, [(OpKind::ExtractSlice, &[whole]), (OpKind::DsaExtractSlice, &[whole])], ty)
    }

    fn insert(&mut self, part: Value, whole: Value, cut: &Cut) -> Value {
        self.sliced(
            cut,
            [(OpKind::InsertSlice, &[part, whole]), (OpKind::DsaInsertSlice, &[whole, part])],
            self.ty(whole),
        )
    }

    fn slice(&mut self, mut whole: Value) -> Value {
        let ty = self.ty(whole);
        let mut cut = self.cut(ty.shape());
        if !cut.shape.contains(&DYNAMIC) && self.random.one_in(4) {
            let part = self.operand(&Type::tensor(&cut.shape, self.elem(whole)));
            whole = self.insert(part, whole, &cut);
            match self.random.below(3) {
                0 => return whole,
                1 => cut = self.cut(ty.shape()),
                _ => {}
            }
        }
        let part = self.extract(whole, &cut);
        if !cut.shape.contains(&DYNAMIC) {
            return part;
        }
        // Few ops take a tensor of dynamic size, so it goes back into one of fixed size.
        let other = self.operand(&ty);
        self.insert(part, other, &cut)
    }
}
