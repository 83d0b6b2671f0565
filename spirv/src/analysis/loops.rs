//! The natural loops of a reducible function, and how they nest.

use super::Cfg;
use crate::ir::{Block, EdgeId, Function, Op, Table};

pub struct Loop {
    pub header: Block,
    pub parent: Option<usize>,
    /// Those of inner loops too, in the function's order.
    pub blocks: Vec<Block>,
    pub exits: Vec<EdgeId>,
}

pub struct Loops {
    /// Inner loops come before the loops around them.
    pub all: Vec<Loop>,
    /// The innermost loop around each block.
    pub innermost: Table<Block, Option<usize>>,
}

impl Loops {
    pub fn new(f: &Function, cfg: &Cfg) -> Self {
        let mut loops = Self {
            all: Vec::new(),
            innermost: f.blocks.companion(None),
        };
        for &header in cfg.order.iter().rev() {
            let closes = |&from: &Block| cfg.dominates(header, from);
            let latches: Vec<_> = cfg.predecessors(header).filter(closes).collect();
            if !latches.is_empty() {
                loops.discover(cfg, header, latches);
            }
        }
        for &from in &cfg.order {
            for id in loops.around(from).collect::<Vec<_>>() {
                loops.all[id].blocks.push(from);
                for (index, edge) in f.blocks[from].end.edges().iter().enumerate() {
                    if !loops.contains(id, edge.to) {
                        loops.all[id].exits.push(EdgeId { from, index });
                    }
                }
            }
        }
        loops
    }

    /// Walks back from the latches, taking in the inner loops that it meets.
    fn discover(&mut self, cfg: &Cfg, header: Block, mut pending: Vec<Block>) {
        let id = self.all.len();
        self.all.push(Loop {
            header,
            parent: None,
            blocks: Vec::new(),
            exits: Vec::new(),
        });
        self.innermost[header] = Some(id);
        while let Some(block) = pending.pop() {
            match self.around(block).last() {
                Some(outermost) if outermost == id => {}
                Some(outermost) => {
                    self.all[outermost].parent = Some(id);
                    pending.extend(cfg.predecessors(self.all[outermost].header));
                }
                None => {
                    self.innermost[block] = Some(id);
                    pending.extend(cfg.predecessors(block));
                }
            }
        }
    }

    /// The loops around a block, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = usize> {
        std::iter::successors(self.innermost[block], |&id| self.all[id].parent)
    }

    pub fn contains(&self, id: usize, block: Block) -> bool {
        self.around(block).any(|around| around == id)
    }

    /// The loops that are left on the way from one block to another, from the inside out.
    pub fn left(&self, from: Block, to: Block) -> impl Iterator<Item = usize> {
        self.around(from)
            .take_while(move |&id| !self.contains(id, to))
    }

    /// How many times the module asks for a loop to be unrolled. 0 means completely.
    pub fn unroll_hint(&self, f: &Function, id: usize) -> Option<u32> {
        let blocks = self.all[id].blocks.iter();
        let own = blocks.filter(|&&block| self.innermost[block] == Some(id));
        let mut values = own.flat_map(|&block| &f.blocks[block].body);
        values.find_map(|&value| match f.op(value) {
            Op::Unroll(count) => Some(count),
            _ => None,
        })
    }

    pub fn headed_by(&self, block: Block) -> Option<usize> {
        self.innermost[block].filter(|&id| self.all[id].header == block)
    }

    /// The steps of one trip through the loop `level`, or through the function, in order. A step
    /// is a block, or the header that stands for a whole inner loop.
    pub fn steps(&self, cfg: &Cfg, level: Option<usize>) -> Vec<Block> {
        let blocks = level.map_or(&cfg.order, |id| &self.all[id].blocks);
        let is_step = |&block: &Block| match self.inner_loop(level, block) {
            Some(inner) => self.all[inner].parent == level,
            None => self.innermost[block] == level,
        };
        blocks.iter().copied().filter(is_step).collect()
    }

    /// The loop that a step of `level` stands for, if any.
    pub fn inner_loop(&self, level: Option<usize>, step: Block) -> Option<usize> {
        self.headed_by(step).filter(|&id| Some(id) != level)
    }

    /// Where a step of `level` can lead: to other steps, to the header or out of the loop.
    pub fn after_step(&self, f: &Function, level: Option<usize>, step: Block) -> Vec<Block> {
        match self.inner_loop(level, step) {
            Some(inner) => self.exit_blocks(f, inner),
            None => f.successors(step).collect(),
        }
    }

    pub fn exit_blocks(&self, f: &Function, id: usize) -> Vec<Block> {
        let exits = &self.all[id].exits;
        exits.iter().map(|&exit| f.edge(exit).to).collect()
    }
}
