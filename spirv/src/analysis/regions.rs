//! The regions of a kernel that has been split at its barriers: what runs from each resume point
//! up to the next barriers.

use std::collections::{BTreeMap, BTreeSet};

use super::{Cfg, Loops, Shapes, reachable};
use crate::ir::{Block, Compare, Edge, End, Function, Input, Op, Type};

/// Each point is a bit of a word.
const MOST_POINTS: u32 = 64;
/// Regions may share blocks, and each gets a copy. These bound the instructions of all together.
const MOST_GROWTH: usize = 2;
const FREE_INSTRUCTIONS: usize = 300;

#[derive(Debug)]
pub struct Regions {
    /// In the order of their points, so the kernel's start is the first.
    pub all: Vec<Region>,
    /// Whether all work-items of a group are sure to go from one region to the same next one.
    pub are_in_step: bool,
}

#[derive(Debug)]
pub struct Region {
    pub point: u32,
    /// The slots that it restores and that hold the same for the whole group.
    pub shared_slots: BTreeMap<u32, Type>,
}

impl Regions {
    /// None if there is no barrier, or if copies would make the kernel too long. The function must
    /// be in loop form.
    pub fn new(f: &Function, cfg: &Cfg, loops: &Loops, of_lanes: &Shapes) -> Option<Self> {
        let ends = cfg.order.iter().filter_map(|&block| next_point(f, block));
        let points = BTreeSet::from_iter(ends.chain([0]));
        if !(1..MOST_POINTS).contains(points.last()?) {
            return None;
        }
        let blocks_from = |&point: &u32| {
            reachable([Block::ENTRY], |block| {
                match edge_on_resuming(f, block, point) {
                    Some(edge) => vec![edge.to],
                    None => f.successors(block).collect(),
                }
            })
        };
        let blocks = Vec::from_iter(points.iter().map(blocks_from));
        let length = |&block: &Block| f.blocks[block].body.len();
        let copied: usize = blocks.iter().flatten().map(length).sum();
        if copied > MOST_GROWTH * cfg.order.iter().map(length).sum::<usize>() + FREE_INSTRUCTIONS {
            return None;
        }

        let shapes = Shapes::of_whole_group(f, cfg, loops);
        let are_in_step = are_in_step(f, cfg, &shapes);
        let shared_slot = |value| match f.op(value) {
            Op::Restore(slot)
                if are_in_step && shapes.is_uniform(value) && of_lanes.is_uniform(value) =>
            {
                Some((slot, f.ty(value)))
            }
            _ => None,
        };
        let region = |(point, blocks): (u32, BTreeSet<Block>)| {
            let values = blocks.iter().flat_map(|&block| &f.blocks[block].body);
            let shared_slots = values.copied().filter_map(shared_slot).collect();
            Region {
                point,
                shared_slots,
            }
        };
        let all = points.into_iter().zip(blocks).map(region).collect();
        Some(Self { all, are_in_step })
    }
}

/// The edge that is taken on resuming at `point`, if that is all that the block's branch asks.
pub fn edge_on_resuming(f: &Function, block: Block, point: u32) -> Option<&Edge> {
    let End::Branch(condition, [yes, no]) = &f.blocks[block].end else {
        return None;
    };
    match f.view(*condition) {
        (Op::Compare(Compare::Eq), &[asked, wanted])
            if f.op(asked) == Op::Input(Input::ResumePoint) =>
        {
            Some(if f.constant(wanted)? == u64::from(point) {
                yes
            } else {
                no
            })
        }
        _ => None,
    }
}

/// Where a work-item that stops in this block goes on, or 0 if it ends.
fn next_point(f: &Function, block: Block) -> Option<u32> {
    match f.blocks[block].end {
        End::Suspend(point) => Some(point),
        End::Return => Some(0),
        _ => None,
    }
}

/// They are if every branch at which work-items may part leads to just one point.
fn are_in_step(f: &Function, cfg: &Cfg, shapes: &Shapes) -> bool {
    let mut points = f.blocks.companion(0u64);
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &block in cfg.order.iter().rev() {
            let own = next_point(f, block).map_or(0, |point| 1 << point);
            let all = f.successors(block).fold(own, |all, to| all | points[to]);
            has_changed |= std::mem::replace(&mut points[block], all) != all;
        }
    }
    cfg.order.iter().all(|&block| {
        let condition = f.blocks[block].end.condition();
        points[block].count_ones() <= 1 || condition.is_none_or(|it| shapes.is_uniform(it))
    })
}
