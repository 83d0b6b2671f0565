//! The order, predecessors and dominators of the blocks that can be reached.

use std::collections::BTreeSet;

use crate::ir::{Block, EdgeId, Function, Table, Value};

pub struct Cfg {
    /// Reverse postorder: but for the edges that close cycles, a block follows its predecessors.
    pub order: Vec<Block>,
    /// Each block's place in `order`.
    pub rank: Table<Block, usize>,
    pub incoming: Table<Block, Vec<EdgeId>>,
    /// The immediate dominator. The entry's is itself.
    pub dominator: Table<Block, Block>,
    /// The blocks that each one immediately dominates, in `order`.
    pub dominated: Table<Block, Vec<Block>>,
    /// The block's subtree, as a range of the dominator tree's preorder.
    subtree: Table<Block, (usize, usize)>,
}

impl Cfg {
    pub fn new(f: &Function) -> Self {
        let mut cfg = Self {
            order: reverse_postorder(f),
            rank: f.blocks.companion(usize::MAX),
            incoming: f.blocks.companion(Vec::new()),
            dominator: f.blocks.companion(Block::ENTRY),
            dominated: f.blocks.companion(Vec::new()),
            subtree: f.blocks.companion((0, 1)),
        };
        for (rank, &from) in cfg.order.iter().enumerate() {
            cfg.rank[from] = rank;
            for (index, edge) in f.blocks[from].end.edges().iter().enumerate() {
                cfg.incoming[edge.to].push(EdgeId { from, index });
            }
        }
        cfg.find_dominators();
        cfg.number_tree();
        cfg
    }

    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.incoming[block].iter().map(|edge| edge.from)
    }

    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (start, size) = self.subtree[above];
        (start..start + size).contains(&self.subtree[below].0)
    }

    /// Every instruction, with definitions before uses.
    pub fn instructions(&self, f: &Function) -> impl Iterator<Item = Value> {
        let bodies = self.order.iter().map(|&block| &f.blocks[block].body);
        bodies.flatten().copied()
    }

    /// The block that defines each value. Floating values count as the entry's.
    pub fn homes(&self, f: &Function) -> Table<Value, Block> {
        let mut homes = f.values.companion(Block::ENTRY);
        for &block in &self.order {
            for value in f.definitions(block) {
                homes[value] = block;
            }
        }
        homes
    }

    /// The iteration of Cooper, Harvey and Kennedy.
    fn find_dominators(&mut self) {
        let mut first_sweep = true;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for rank in 1..self.order.len() {
                let block = self.order[rank];
                let known = |from: &Block| !first_sweep || self.rank[*from] < rank;
                let predecessors = self.predecessors(block).filter(known);
                let found = predecessors.reduce(|a, b| self.common_dominator(a, b));
                let found = found.unwrap_or(Block::ENTRY);
                changed |= first_sweep || self.dominator[block] != found;
                self.dominator[block] = found;
            }
            first_sweep = false;
        }
    }

    fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            if self.rank[a] > self.rank[b] {
                a = self.dominator[a];
            } else {
                b = self.dominator[b];
            }
        }
        a
    }

    fn number_tree(&mut self) {
        for &block in self.order[1..].iter().rev() {
            self.subtree[self.dominator[block]].1 += self.subtree[block].1;
        }
        for &block in &self.order[1..] {
            self.dominated[self.dominator[block]].push(block);
        }
        for &block in &self.order {
            let mut next = self.subtree[block].0 + 1;
            for &child in &self.dominated[block] {
                self.subtree[child].0 = next;
                next += self.subtree[child].1;
            }
        }
    }
}

pub fn reverse_postorder(f: &Function) -> Vec<Block> {
    let mut seen = f.blocks.companion(false);
    let mut order = Vec::new();
    let mut path = vec![Block::ENTRY];
    seen[Block::ENTRY] = true;
    while let Some(&block) = path.last() {
        let edges = f.blocks[block].end.edges();
        match edges.iter().rfind(|edge| !seen[edge.to]) {
            Some(edge) => {
                seen[edge.to] = true;
                path.push(edge.to);
            }
            None => order.extend(path.pop()),
        }
    }
    order.reverse();
    order
}

/// The blocks `starts`, and all that `next` leads to from them.
pub fn reachable<Node: Copy + Ord, Next: IntoIterator<Item = Node>>(
    starts: impl IntoIterator<Item = Node>,
    next: impl Fn(Node) -> Next,
) -> BTreeSet<Node> {
    let mut found = BTreeSet::from_iter(starts);
    let mut pending = Vec::from_iter(found.iter().copied());
    while let Some(block) = pending.pop() {
        pending.extend(next(block).into_iter().filter(|&next| found.insert(next)));
    }
    found
}
