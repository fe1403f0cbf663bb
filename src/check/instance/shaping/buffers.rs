//! Writes the ops of a pattern on local buffers, and the buffers that its variables stand for.

use std::sync::Arc;

use super::{Shaper, layout};
use crate::check::instance::typing::{Content, TypedOp};
use crate::ir::{Attr, Attrs, Elem, MemDesc, Op, OpKind, Shaped, Spelled, Type, Value};
use crate::pattern::Key;

pub fn is_buffer_op(kind: OpKind) -> bool {
    use OpKind::*;
    matches!(kind, LocalAlloc | LocalStore | LocalLoad | StagedRead | DsaToBuffer | DsaToTensor)
}

fn memdesc(shape: &[i64], elem: Elem, mutable: bool) -> Type {
    let order = format!("{:?}", (0..shape.len()).rev().collect::<Vec<_>>()).replace(' ', "");
    let encoding = Spelled::plain(&format!("#ttg.swizzled_shared<{{vec=1,perPhase=1,maxPhase=1,order={order}}}>"));
    let shaped = Shaped { shape: shape.into(), elem, encoding: Some(encoding) };
    Type::MemDesc(Arc::new(MemDesc { shaped, space: Spelled::plain("#ttg.shared_memory"), mutable, alloc_shape: None }))
}

/// The buffer in which an op of this kind keeps a tensor.
fn buffer_for(kind: OpKind, ty: &Type) -> Option<Type> {
    let Shaped { shape, elem, .. } = ty.shaped()?.clone();
    Some(match kind {
        OpKind::DsaToBuffer | OpKind::DsaToTensor => Type::MemRef(Arc::new(Shaped { shape, elem, encoding: None })),
        _ => memdesc(&shape, elem, true),
    })
}

impl Shaper<'_, '_> {
    /// A store or an allocation gives its buffer.
    pub(super) fn buffer_op(&mut self, op: &TypedOp, ty: &Type) -> Option<Value> {
        ty.shaped()?;
        match op.kind {
            OpKind::LocalStore | OpKind::DsaToBuffer => {
                let buffer = self.value(op.operands[1], &buffer_for(op.kind, ty)?)?;
                let value = self.value(op.operands[0], ty)?;
                self.store_to(buffer, value);
                Some(buffer)
            }
            OpKind::LocalAlloc => {
                let value = self.value(op.operands[0], &self.tensor_in(ty, 1)?)?;
                let own = if ty.is_tensor() { memdesc(ty.shape(), ty.elem()?, false) } else { ty.clone() };
                let buffer = self.filler.builder.op(op.kind, &[value], Attrs::default(), own);
                self.progress.buffers.extend((ty.is_tensor() && self.around.is_empty()).then_some(buffer));
                Some(buffer)
            }
            _ => self.read(op, ty),
        }
    }

    fn read(&mut self, op: &TypedOp, ty: &Type) -> Option<Value> {
        let (source, variant) = (op.operands[0], self.random.pick(&[1, 2]));
        let has_view = op.pattern.states(Key::View) && ty.rank() == 2 && self.random.one_in(2);
        let stored = if has_view { ty.with_shape(&[ty.shape()[1], ty.shape()[0]])? } else { ty.clone() };
        let stored = self.tensor_in(&stored, variant)?;
        let mut buffer = match &self.typing[source].content {
            _ if op.kind == OpKind::StagedRead => {
                let (buffer, value) = (self.allocate(&buffer_for(op.kind, ty)?), self.value(source, &stored)?);
                self.store_to(buffer, value);
                buffer
            }
            Content::Op(_) if op.pattern.reads_a_store() => self.value(source, &stored)?,
            _ => self.value(source, &buffer_for(op.kind, &stored)?)?,
        };
        self.perhaps_barrier();
        if has_view {
            let order = Attrs::default().with("order", Attr::ints(&[1, 0], Elem::I32));
            buffer = self.filler.builder.op(OpKind::MemdescTrans, &[buffer], order, buffer_for(op.kind, ty)?);
        }
        // What this read sees is observed already.
        self.progress.buffers.clear();
        let kind = if op.kind == OpKind::StagedRead { OpKind::LocalLoad } else { op.kind };
        Some(self.filler.builder.op(kind, &[buffer], Attrs::default(), ty.clone()))
    }

    pub(super) fn perhaps_barrier(&mut self) {
        if self.random.one_in(2) {
            self.filler.builder.push(Op::new(OpKind::Barrier, &[], &[], Attrs::default()));
        }
    }

    /// The tensor that a buffer of this type holds, in one of the layouts.
    fn tensor_in(&self, buffer: &Type, variant: usize) -> Option<Type> {
        let encoding = self.filler.survey.has_layouts.then(|| layout(buffer.rank(), variant));
        Some(Type::Tensor(Arc::new(Shaped { encoding, ..buffer.shaped()?.clone() })))
    }

    fn allocate(&mut self, ty: &Type) -> Value {
        let (kind, attrs) = match ty {
            Type::MemRef(_) => (OpKind::DsaAlloc, Attrs::default().with("shape", Attr::ints(ty.shape(), Elem::I64))),
            _ => (OpKind::LocalAlloc, Attrs::default()),
        };
        self.filler.builder.op(kind, &[], attrs, ty.clone())
    }

    fn store_to(&mut self, buffer: Value, value: Value) {
        let is_dsa = matches!(self.filler.builder.values.ty(buffer), Type::MemRef(_));
        let kind = if is_dsa { OpKind::DsaToBuffer } else { OpKind::LocalStore };
        self.filler.builder.push(Op::new(kind, &[value, buffer], &[], Attrs::default()));
    }

    pub(super) fn contents_of(&mut self, buffer: Value) -> Value {
        let ty = self.filler.builder.values.ty(buffer).clone();
        let kind = if matches!(ty, Type::MemRef(_)) { OpKind::DsaToTensor } else { OpKind::LocalLoad };
        let contents = self.tensor_in(&ty, 1).expect("a buffer has a shape");
        self.filler.builder.op(kind, &[buffer], Attrs::default(), contents)
    }

    /// For the type of a buffer, one with any contents. For pointers into local memory, those to all of a new buffer,
    /// which a scalar cannot be. `None` for other types.
    pub(super) fn local_memory(&mut self, ty: &Type) -> Option<Option<Value>> {
        if matches!(ty, Type::MemDesc(_) | Type::MemRef(_)) {
            let (buffer, contents) = (self.allocate(ty), self.filler.free(None, &self.tensor_in(ty, 1)?));
            self.store_to(buffer, contents);
            self.progress.buffers.push(buffer);
            return Some(Some(buffer));
        }
        let pointee = ty.elem().filter(|elem| elem.address_space() == Some(Elem::SHARED_SPACE))?.pointee()?;
        Some(ty.is_tensor().then(|| {
            let buffer = self.allocate(&memdesc(ty.shape(), pointee, true));
            self.filler.builder.op(OpKind::LocalPointers, &[buffer], Attrs::default(), ty.clone())
        }))
    }
}
