//! A source's voxels in memory, and the box of them that may be read.

use std::array;

use bytemuck::Zeroable;

use super::layout::{self, add_table, constant, vector};
use super::{Brick, Mode, Style, Volume};
use crate::error::{Error, Result};
use crate::{Plan, Region, View};

/// The depth of a guard, in cells.
pub(super) const GUARD_CELLS: u32 = 2;

/// Whether a brick is stored with two more cells on each of its six sides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Guard {
    /// The memory holds the brick alone.
    #[default]
    None,
    /// The cells hold the neighbouring bricks' voxels, so that bricks join without a seam. Those
    /// that lie outside the volume are never read.
    Neighbours,
    /// The cells are there but never read, as in the snapshot of a source without neighbours.
    Unused,
}

/// One field of a volume: 1 to 4 interleaved f32 components for each cell, x fastest.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// Starts at the first cell, which with a guard lies before the brick.
    pub view: View,
    pub components: u32,
    pub guard: Guard,
    pub style: &'a Style,
}

/// A source that has been checked against its volume.
pub(super) struct Field<'a> {
    pub style: &'a Style,
    pub components: u32,
    /// The readable box, in the volume and in memory.
    pub readable: Brick,
    pub region: Region,
}

impl<'a> Field<'a> {
    pub fn new(volume: &Volume, source: &Source<'a>) -> Result<Self> {
        let components = source.components;
        if !(1..=4).contains(&components) {
            let argument = "the number of components";
            return Err(Error::invalid(argument, components, "must be 1 to 4"));
        }
        let (stored_guard, read_guard) = match source.guard {
            Guard::None => (0, 0),
            Guard::Neighbours => (GUARD_CELLS, GUARD_CELLS),
            Guard::Unused => (GUARD_CELLS, 0),
        };
        let brick = volume.brick;
        let voxel_bytes = u64::from(components) * 4;
        let cells = brick.extent.map(|side| u64::from(side + 2 * stored_guard));
        let stored = Region::new("the source", source.view, voxel_bytes, cells)?;
        stored.check_alignment(4)?;

        let origin = brick.origin.map(|first| first.saturating_sub(read_guard));
        let end = |axis: usize| (brick.end()[axis] + read_guard).min(volume.extent[axis]);
        let extent = array::from_fn(|axis| end(axis) - origin[axis]);
        let pitches = [voxel_bytes, stored.row_pitch(), stored.slice_pitch()];
        let passed_over = |axis: usize| u64::from(origin[axis] + stored_guard - brick.origin[axis]);
        let offset: u64 = (0..3).map(|axis| passed_over(axis) * pitches[axis]).sum();
        let view = View {
            offset: source.view.offset + offset,
            row_pitch: stored.row_pitch(),
            slice_pitch: stored.slice_pitch(),
            ..source.view
        };
        Ok(Self {
            style: source.style,
            components,
            readable: Brick { origin, extent },
            region: Region::new("the source", view, voxel_bytes, extent.map(u64::from))?,
        })
    }

    /// Where `brick` starts, counted in the readable box.
    pub fn place_of(&self, brick: &Brick) -> [i32; 3] {
        array::from_fn(|axis| (brick.origin[axis] - self.readable.origin[axis]) as i32)
    }

    /// Describes the voxels alone.
    pub fn voxels(&self) -> layout::Source {
        layout::Source {
            low: vector(self.readable.origin.map(u32::cast_signed)),
            last: vector(self.readable.extent.map(|side| side.cast_signed() - 1)),
            address: self.region.start().0,
            row_pitch_bytes: self.region.row_pitch(),
            slice_pitch_bytes: self.region.slice_pitch(),
            components: self.components,
            ..Zeroable::zeroed()
        }
    }

    /// Describes the voxels and the chain, whose stages go into the plan's tables.
    pub fn values(&self, plan: &mut Plan) -> layout::Source {
        let chain = self.style.chain.as_ref();
        let stages = chain.map_or(Vec::new(), |chain| chain.lower(self.components));
        layout::Source {
            stage_count: stages.len() as u32,
            stages_at: add_table(plan, &stages),
            ..self.voxels()
        }
    }

    /// Describes all that drawing needs.
    pub fn colours(&self, plan: &mut Plan, mode: Mode) -> layout::Source {
        let [range_low, range_scale] = self.style.low_and_scale();
        layout::Source {
            range_low,
            range_scale,
            entries: self.style.transfer.entries().len() as u32,
            colours_at: add_table(plan, &self.style.colours(mode)),
            next_visible_at: add_table(plan, &self.style.next_visible(mode)),
            ..self.values(plan)
        }
    }

    /// Whether a byte offset into the readable box may not fit 32 bits.
    fn is_wide(&self) -> bool {
        self.region.hull().bytes > u32::MAX.into()
    }
}

/// The constants of `raycast_source.h` for a kernel that reads any of `fields`.
pub(super) fn constants_for(fields: &[Field<'_>]) -> Vec<(u32, u64)> {
    let counts = fields.iter().fold(0, |bits, f| bits | 1 << f.components);
    let chains = fields.iter().any(|field| field.style.chain.is_some());
    vec![
        (constant::COMPONENT_COUNTS, counts),
        (constant::CHAINS, chains.into()),
        (constant::WIDE, fields.iter().any(Field::is_wide).into()),
    ]
}
