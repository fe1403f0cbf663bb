//! Ops, blocks and regions. They own each other as a tree; values live in a table beside it.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Attrs, Effect, OpKind, Text, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);

impl Value {
    /// Values are numbered densely, so side tables are vectors.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ValueInfo {
    pub ty: Type,
    /// The name it had in the input, without `%`. Only a wish: the printer keeps names unique.
    pub name: Option<Text>,
    /// The location of a block argument.
    pub loc: Option<Text>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Values(Vec<ValueInfo>);

impl Values {
    pub fn add(&mut self, ty: Type) -> Value {
        self.push(ValueInfo { ty, name: None, loc: None })
    }

    pub fn push(&mut self, info: ValueInfo) -> Value {
        self.0.push(info);
        Value(self.0.len() as u32 - 1)
    }

    pub fn ty(&self, value: Value) -> &Type {
        &self[value].ty
    }

    pub fn iter(&self) -> impl Iterator<Item = &ValueInfo> {
        self.0.iter()
    }

    /// The type of each value, by [`Value::index`].
    pub fn types(&self) -> impl Iterator<Item = &Type> {
        self.0.iter().map(|info| &info.ty)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

impl Index<Value> for Values {
    type Output = ValueInfo;

    fn index(&self, value: Value) -> &ValueInfo {
        &self.0[value.index()]
    }
}

impl IndexMut<Value> for Values {
    fn index_mut(&mut self, value: Value) -> &mut ValueInfo {
        &mut self.0[value.index()]
    }
}

/// Where an op stands in the input text, counted from 1. The default, line 0, is nowhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// An edge to another block of the same region.
#[derive(Clone, Debug, PartialEq)]
pub struct Successor {
    pub block: usize,
    pub args: Vec<Value>,
}

/// What is needed to print an op that is not in the op table.
#[derive(Clone, Debug, PartialEq)]
pub struct Foreign {
    pub name: Text,
    /// What the generic form has between `<{` and `}>`.
    pub properties: Attrs,
    /// Its text after the name, if it was written in custom form.
    pub custom: Option<Vec<Piece>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Text(Text),
    Operand(usize),
    Region(usize),
    /// An argument of a region's entry block, which the text names ahead of the region.
    Argument {
        region: usize,
        index: usize,
    },
    Successor(usize),
}

/// An operation. Operands are in the order of MLIR's generic form.
#[derive(Clone, Debug, PartialEq)]
pub struct Op {
    pub kind: OpKind,
    pub operands: SmallVec<[Value; 4]>,
    pub results: SmallVec<[Value; 2]>,
    pub attrs: Attrs,
    pub regions: Vec<Region>,
    pub successors: Vec<Successor>,
    /// What stands inside `loc(...)`.
    pub loc: Option<Text>,
    pub position: Position,
    /// Present exactly when `kind` is [`OpKind::Unknown`].
    pub foreign: Option<Arc<Foreign>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Region {
    pub blocks: Vec<Block>,
}

/// A block. Its terminator is always there, even an `scf.yield` that the text leaves out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    pub args: Vec<Value>,
    pub ops: Vec<Op>,
}

impl From<Block> for Region {
    fn from(block: Block) -> Self {
        Self { blocks: vec![block] }
    }
}

impl Region {
    /// Whether a block jumps to itself or to an earlier one, as one does in every loop that is written with blocks.
    pub fn jumps_back(&self) -> bool {
        let jumps_back = |(index, block): (usize, &Block)| {
            block.ops.last().is_some_and(|end| end.successors.iter().any(|successor| successor.block <= index))
        };
        self.blocks.iter().enumerate().any(jumps_back)
    }
}

impl Op {
    pub fn new(kind: OpKind, operands: &[Value], results: &[Value], attrs: Attrs) -> Op {
        Op {
            kind,
            operands: operands.into(),
            results: results.into(),
            attrs,
            regions: Vec::new(),
            successors: Vec::new(),
            loc: None,
            position: Position::default(),
            foreign: None,
        }
    }

    /// A copy of all but its regions.
    pub fn without_regions(&self) -> Op {
        let (successors, loc, foreign) = (self.successors.clone(), self.loc.clone(), self.foreign.clone());
        let bare = Op::new(self.kind, &self.operands, &self.results, self.attrs.clone());
        Op { successors, loc, position: self.position, foreign, ..bare }
    }

    pub fn name(&self) -> &str {
        match &self.foreign {
            Some(foreign) => &foreign.name,
            None if self.kind == OpKind::Declared => self.attrs.str("symbol").unwrap_or_default(),
            None => self.kind.name(),
        }
    }

    /// The entry block of a region that has one.
    pub fn body(&self, region: usize) -> Option<&Block> {
        self.regions.get(region)?.blocks.first()
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.regions.iter().flat_map(|region| &region.blocks)
    }

    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        self.regions.iter_mut().flat_map(|region| &mut region.blocks)
    }

    /// Its operands and the arguments it passes to successors.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.operands.iter().chain(self.successors.iter().flat_map(|successor| &successor.args)).copied()
    }

    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.operands.iter_mut().chain(self.successors.iter_mut().flat_map(|successor| &mut successor.args))
    }

    /// Visits this op, then every op inside it, in program order.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Op)) {
        visit(self);
        for op in self.blocks().flat_map(|block| &block.ops) {
            op.walk(visit);
        }
    }

    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Op)) {
        visit(self);
        for op in self.blocks_mut().flat_map(|block| &mut block.ops) {
            op.walk_mut(visit);
        }
    }

    /// Whether `test` holds of this op or of one inside it.
    pub fn any(&self, test: &impl Fn(&Op) -> bool) -> bool {
        test(self) || self.blocks().flat_map(|block| &block.ops).any(|op| op.any(test))
    }

    /// Replaces every value that this op, or one inside it, defines or uses.
    pub fn map_values(&mut self, map: &mut impl FnMut(Value) -> Value) {
        self.walk_mut(&mut |op| {
            op.uses_mut().for_each(|value| *value = map(*value));
            op.results.iter_mut().for_each(|value| *value = map(*value));
            op.blocks_mut().flat_map(|block| &mut block.args).for_each(|value| *value = map(*value));
        });
    }

    /// Whether this is a load that must go to memory each time it runs: a volatile one, or one with the modifier `cv`.
    pub fn refetches(&self) -> bool {
        const CV: i64 = 7;
        self.kind == OpKind::Load && (self.attrs.flag("isVolatile") || self.attrs.int("cache") == Some(CV))
    }

    /// Whether this is a store with the modifier `wt`, by which a kernel makes other programs see it at once.
    pub fn writes_through(&self) -> bool {
        const WT: i64 = 6;
        self.kind == OpKind::Store && self.attrs.int("cache") == Some(WT)
    }

    /// The effect of this op itself, leaving aside the ops in its regions.
    pub fn effect(&self) -> Effect {
        match self.kind {
            OpKind::ExternElementwise | OpKind::InlineAsm if !self.attrs.flag("pure") => Effect::Any,
            // A kernel may spin on such a load, so it sees the writes of others.
            OpKind::Load if self.refetches() => Effect::Any,
            kind => kind.effect(),
        }
    }
}
