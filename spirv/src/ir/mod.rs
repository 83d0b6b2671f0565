//! The compiler's own form of a kernel: one function in SSA, of scalars, for one work-item.
//!
//! Recursive functions are *subroutines* within it, until the first pass gives them a stack.
//! Blocks take parameters in place of phis. Blocks that cannot be reached may hold anything.

mod builder;
mod display;
mod evaluate;
mod fold;
mod op;
#[cfg(test)]
pub mod parse;
mod places;
mod table;
mod verify;

use std::collections::HashMap;
use std::hash::{Hash, Hasher};

pub use builder::Builder;
pub use evaluate::{evaluate, float_bits, float_value};
pub use op::*;
pub use places::Place;
pub use table::Table;
pub use verify::{verify, verify_edges};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(pub u32);

impl Block {
    pub const ENTRY: Self = Self(0);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub op: Op,
    pub ty: Type,
    pub args: Vec<Value>,
    /// The number of its [`Place`].
    pub place: u32,
    pub no_wrap: NoWrap,
}

impl Instruction {
    pub fn new(op: Op, ty: Type, args: Vec<Value>) -> Self {
        Self {
            op,
            ty,
            args,
            place: 0,
            no_wrap: NoWrap::default(),
        }
    }
}

/// The module's promise that an integer sum, difference, product or left shift fits in its type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct NoWrap {
    pub signed: bool,
    pub unsigned: bool,
}

#[derive(Clone, Debug, Default, Hash)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub body: Vec<Value>,
    pub end: End,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    pub to: Block,
    pub args: Vec<Value>,
}

impl From<Block> for Edge {
    fn from(to: Block) -> Self {
        let args = Vec::new();
        Self { to, args }
    }
}

/// How a block ends.
#[derive(Clone, Debug, Default, Hash)]
pub enum End {
    #[default]
    Return,
    Jump(Edge),
    /// The first edge is taken if the condition holds.
    Branch(Value, [Edge; 2]),
    /// Returns, to be called again with this [`Input::ResumePoint`].
    Suspend(u32),
    /// Takes the first edge into a subroutine, and the second once that has left. Each activation
    /// has its own values and allocas. Results travel in variables.
    Call([Edge; 2]),
    /// Goes back to the caller of a subroutine.
    Leave,
}

impl End {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Return | Self::Suspend(_) | Self::Leave => &[],
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) | Self::Call(edges) => edges,
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Return | Self::Suspend(_) | Self::Leave => &mut [],
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) | Self::Call(edges) => edges,
        }
    }

    pub fn condition(&self) -> Option<Value> {
        match self {
            Self::Branch(condition, _) => Some(*condition),
            _ => None,
        }
    }

    pub fn uses(&self) -> impl Iterator<Item = Value> {
        let passed = self.edges().iter().flat_map(|edge| &edge.args);
        passed.copied().chain(self.condition())
    }

    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        if let Self::Branch(condition, _) = self {
            *condition = map(*condition);
        }
        for arg in self.edges_mut().iter_mut().flat_map(|edge| &mut edge.args) {
            *arg = map(*arg);
        }
    }
}

/// An edge's place: the block that it leaves and its index among that block's edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EdgeId {
    pub from: Block,
    pub index: usize,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub values: Table<Value, Instruction>,
    pub blocks: Table<Block, BlockData>,
    pub variables: Table<Variable, Type>,
    /// What [`Input::Tables`] points to.
    pub tables: Vec<u8>,
    /// Whether its accesses are to be checked, so that none that is out of bounds may vanish.
    pub checked: bool,
    pub places: Vec<Place>,
    /// The place that new instructions get.
    pub place: u32,
    floating: HashMap<(Op, Type), Value>,
}

impl Default for Function {
    fn default() -> Self {
        Self {
            values: Table::default(),
            blocks: Table::filled(1, BlockData::default()),
            variables: Table::default(),
            tables: Vec::new(),
            checked: false,
            places: Vec::new(),
            place: 0,
            floating: HashMap::new(),
        }
    }
}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (
            &self.values,
            &self.blocks,
            &self.variables,
            &self.tables,
            self.checked,
            &self.places,
        )
            .hash(state);
    }
}

impl Function {
    pub fn op(&self, value: Value) -> Op {
        self.values[value].op
    }

    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    pub fn args(&self, value: Value) -> &[Value] {
        &self.values[value].args
    }

    /// The operation and operands together, for matching patterns.
    pub fn view(&self, value: Value) -> (Op, &[Value]) {
        (self.op(value), self.args(value))
    }

    pub fn constant(&self, value: Value) -> Option<u64> {
        match self.op(value) {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn signed_constant(&self, value: Value) -> Option<i64> {
        Some(self.ty(value).sign_extend(self.constant(value)?))
    }

    pub fn floating(&mut self, op: Op, ty: Type) -> Value {
        let entry = self.floating.entry((op, ty));
        *entry.or_insert_with(|| self.values.push(Instruction::new(op, ty, Vec::new())))
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self
            .values
            .push(Instruction::new(Op::Param, ty, Vec::new()));
        self.blocks[block].params.push(param);
        param
    }

    pub fn edge(&self, id: EdgeId) -> &Edge {
        &self.blocks[id.from].end.edges()[id.index]
    }

    pub fn edge_mut(&mut self, id: EdgeId) -> &mut Edge {
        &mut self.blocks[id.from].end.edges_mut()[id.index]
    }

    /// Puts an empty block on an edge. The edge's arguments move to the new block's jump.
    pub fn split_edge(&mut self, id: EdgeId) -> Block {
        let block = self.add_block();
        let edge = std::mem::replace(self.edge_mut(id), block.into());
        self.blocks[block].end = End::Jump(edge);
        block
    }

    /// What a block defines: its parameters, then its body.
    pub fn definitions(&self, block: Block) -> impl Iterator<Item = Value> {
        let data = &self.blocks[block];
        data.params.iter().chain(&data.body).copied()
    }

    /// Whether the block holds an operation that `is_wanted`.
    pub fn holds(&self, block: Block, is_wanted: impl Fn(Op) -> bool) -> bool {
        let mut body = self.blocks[block].body.iter();
        body.any(|&value| is_wanted(self.op(value)))
    }

    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.blocks[block].end.edges().iter().map(|edge| edge.to)
    }

    /// Every operand in a block, those of its end too.
    pub fn uses(&self, block: Block) -> impl Iterator<Item = Value> {
        let data = &self.blocks[block];
        let operands = data.body.iter().flat_map(|&value| self.args(value));
        operands.copied().chain(data.end.uses())
    }

    pub fn map_uses(&mut self, block: Block, mut map: impl FnMut(Value) -> Value) {
        for &value in &self.blocks[block].body {
            for arg in &mut self.values[value].args {
                *arg = map(*arg);
            }
        }
        self.blocks[block].end.map_uses(map);
    }

    /// The pointer at the start of a chain of offsets, and their sum if it is constant.
    pub fn pointer_root(&self, mut pointer: Value) -> (Value, Option<i64>) {
        let mut sum = Some(0i64);
        while let (Op::Offset, &[base, offset]) = self.view(pointer) {
            let offset = self.signed_constant(offset);
            sum = sum.zip(offset).map(|(a, b)| a.wrapping_add(b));
            pointer = base;
        }
        (pointer, sum)
    }

    /// The type of the elements that a load or store moves.
    pub fn element_type(&self, access: Value) -> Type {
        match self.view(access) {
            (Op::Store(_), &[_, first, ..]) => self.ty(first),
            _ => self.ty(access),
        }
    }
}
