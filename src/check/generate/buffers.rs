//! Local memory: staging loops with their barriers, views, pointers into buffers, and `dsa` buffers.

use std::sync::Arc;

use super::draft::{Draft, int_attr};
use super::parameters::pointer;
use crate::ir::{Attr, Attrs, Elem, MemDesc, Module, OpKind, Shape, Shaped, Spelled, Type, Value};

fn spelled(text: &str) -> Spelled {
    Spelled { spelling: text.into(), meaning: text.replace(' ', "").into() }
}

fn memdesc(shape: &[i64], elem: Elem) -> Type {
    let order: Vec<_> = (0..shape.len()).rev().collect();
    let layout = spelled(&format!("#ttg.swizzled_shared<{{vec = 1, perPhase = 1, maxPhase = 1, order = {order:?}}}>"));
    let shaped = Shaped { shape: Shape::from_slice(shape), elem, encoding: Some(layout) };
    Type::MemDesc(Arc::new(MemDesc { shaped, space: spelled("#ttg.shared_memory"), mutable: true, alloc_shape: None }))
}

/// Turns some kernels that have only vectors into TTGIR, by giving every vector one layout.
pub fn assign_layouts(module: &mut Module, seed: u64) {
    let is_vector = |ty: &Type| !ty.is_tensor() || ty.rank() == 1 && ty.encoding().is_none();
    if seed.is_multiple_of(2) && module.values.types().all(is_vector) {
        let layout =
            spelled("#ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>");
        module.ops[0].map_values(&mut |value| {
            if let Type::Tensor(tensor) = &mut module.values[value].ty {
                Arc::make_mut(tensor).encoding = Some(layout.clone());
            }
            value
        });
    }
}

impl Draft<'_> {
    /// A loop that stores a tile to a buffer and reads it back, and whatever else its steps do with that buffer.
    pub fn staging_step(&mut self) {
        let buffer = self.allocate(false);
        let attrs =
            if self.random.one_in(3) { Attrs::default() } else { int_attr("tt.num_stages", self.random.between(1, 4)) };
        match self.random.below(6) {
            0 => self.while_step(|draft| draft.staging_trip(buffer)),
            1 => self.for_step(Attrs::default(), |draft| draft.for_step(attrs, |draft| draft.staging_trip(buffer))),
            _ => self.for_step(attrs, |draft| draft.staging_trip(buffer)),
        }
        match self.random.below(6) {
            0 => self.read(buffer),
            1 => {
                self.scope.buffers.retain(|&other| other != buffer);
                self.effect(OpKind::LocalDealloc, &[buffer]);
            }
            _ => {}
        }
    }

    pub fn staging_trip(&mut self, buffer: Value) {
        if self.random.one_in(6) {
            self.read(buffer);
        }
        if self.random.one_in(3) {
            self.write(buffer);
        } else {
            self.amid_global_accesses(|draft| draft.write(buffer));
        }
        self.read(buffer);
        if self.random.one_in(3) {
            self.effect(OpKind::Barrier, &[]);
        }
    }

    pub fn buffer_step(&mut self) {
        let Some(buffer) = self.random.choose(&self.scope.buffers).copied() else {
            let buffer = self.allocate(self.has_tensor_ops);
            self.write(buffer);
            return self.read(buffer);
        };
        let ty = self.ty(buffer);
        match self.random.below(5) {
            0 | 1 => self.write(buffer),
            2 if matches!(ty, Type::MemRef(_)) && self.elem(buffer).is_float() && !self.wishes.inexact_floats => {
                let other = self.allocate_memref(ty);
                let kind = self.random.pick(&[OpKind::DsaAdd, OpKind::DsaSub, OpKind::DsaMul, OpKind::DsaMaximum]);
                self.effect(OpKind::DsaCopy, &[buffer, other]);
                self.effect(kind, &[buffer, other, buffer]);
            }
            2 if matches!(ty, Type::MemDesc(_)) && ty.shape()[0] > 1 => {
                let (mut shape, mut offsets) = (Shape::from_slice(ty.shape()), Shape::from_elem(0, ty.rank()));
                shape[0] /= 2;
                offsets[0] = self.random.pick(&[0, shape[0]]);
                let attrs = Attrs::default().with("offsets", Attr::ints(&offsets, Elem::I32));
                let half = self.op(OpKind::MemdescSubslice, &[buffer], attrs, memdesc(&shape, self.elem(buffer)));
                self.write(half);
            }
            _ => {}
        }
        self.read(buffer);
    }

    fn allocate_memref(&mut self, ty: Type) -> Value {
        self.op(OpKind::DsaAlloc, &[], Attrs::default().with("shape", Attr::ints(ty.shape(), Elem::I64)), ty)
    }

    pub fn allocate(&mut self, as_memref: bool) -> Value {
        let (mut shape, elem) = (self.some_shape(), self.some_elem());
        if shape.is_empty() {
            shape = self.new_shape(1);
        }
        let buffer = if as_memref {
            self.allocate_memref(Type::MemRef(Arc::new(Shaped { shape, elem, encoding: None })))
        } else {
            let initial = self.random.one_in(3).then(|| self.operand(&Type::tensor(&shape, elem)));
            self.simple(OpKind::LocalAlloc, initial.as_slice(), memdesc(&shape, elem))
        };
        self.scope.buffers.push(buffer);
        buffer
    }

    fn contents(&self, buffer: Value) -> Type {
        Type::tensor(self.ty(buffer).shape(), self.elem(buffer))
    }

    /// Pointers to every element, in order or reversed along one axis.
    fn local_pointers(&mut self, buffer: Value) -> Value {
        let (ty, mut operands) = (self.contents(buffer), vec![buffer]);
        if self.random.one_in(2) {
            let reversed = self.random.below(3 * ty.rank());
            for (axis, &size) in ty.shape().iter().enumerate() {
                let mut index = self.range(0, size);
                if axis == reversed {
                    let last = self.int(size - 1, self.ty(index));
                    index = self.binary(OpKind::Subi, last, index);
                }
                operands.push(self.along(index, axis, ty.shape()));
            }
        }
        self.simple(OpKind::LocalPointers, &operands, ty.with_elem(pointer(self.elem(buffer), Elem::SHARED_SPACE)))
    }

    fn write(&mut self, buffer: Value) {
        let ty = self.contents(buffer);
        let value = if self.random.one_in(2) { self.load(&ty) } else { self.operand(&ty) };
        match self.ty(buffer) {
            Type::MemRef(_) => return self.effect(OpKind::DsaToBuffer, &[value, buffer]),
            _ if self.random.one_in(3) => {
                let mut operands = vec![self.local_pointers(buffer), value];
                operands.extend(self.random.one_in(5).then(|| self.mask(&ty)));
                self.effect(OpKind::Store, &operands);
            }
            _ => self.effect(OpKind::LocalStore, &[value, buffer]),
        }
        if !self.random.one_in(5) {
            self.effect(OpKind::Barrier, &[]);
        }
    }

    fn read(&mut self, buffer: Value) {
        let (kind, from) = match self.ty(buffer) {
            Type::MemRef(_) => (OpKind::DsaToTensor, buffer),
            _ if self.random.one_in(3) => (OpKind::Load, self.local_pointers(buffer)),
            _ => (OpKind::LocalLoad, buffer),
        };
        let value = self.simple(kind, &[from], self.contents(buffer));
        self.inexact.extend((self.wishes.inexact_floats && self.elem(value).is_float()).then_some(value));
        self.keep(value);
    }
}
