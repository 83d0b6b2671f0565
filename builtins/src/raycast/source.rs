//! A source's voxels in memory, and the box of them that may be read.

use std::array;

use bytemuck::Zeroable;
use zerun_types::{Error, Region, Result, Scalar, View, check_scalar};

use super::interface::{self, constant};
use super::vector::{padded, signed};
use super::{AxisOrder, Brick, Mode, Style, Volume};
use crate::Plan;

/// The depth of a guard, in cells.
pub(super) const GUARD_CELLS: u32 = 2;

/// The types of components.
pub const TYPES: &[Scalar] = {
    use Scalar::*;
    &[U8, U16, I16, U32, I32, F32]
};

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

/// What a source's stored numbers mean, and how they are ordered.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Storage {
    pub element_type: Scalar,
    /// A component is the stored number times `scale`, plus `offset`.
    pub scale: f64,
    pub offset: f64,
    pub order: AxisOrder,
}

impl Default for Storage {
    fn default() -> Self {
        Self {
            element_type: Scalar::F32,
            scale: 1.0,
            offset: 0.0,
            order: AxisOrder::default(),
        }
    }
}

impl Storage {
    pub(super) fn is_rescaled(&self) -> bool {
        (self.scale, self.offset) != (1.0, 0.0)
    }

    fn check(&self) -> Result<()> {
        check_scalar("the type of the source", self.element_type, TYPES)?;
        if !(self.scale as f32).is_normal() {
            let rule = "must fit f32 and not be 0";
            return Err(Error::invalid(
                "the value scale",
                format!("{:?}", self.scale),
                rule,
            ));
        }
        if !(self.offset as f32).is_finite() {
            let value = format!("{:?}", self.offset);
            return Err(Error::invalid("the value offset", value, "must fit f32"));
        }
        self.order.check()
    }
}

/// One field of a volume: 1 to 4 interleaved components for each cell.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// Starts at the first stored cell, which with a guard lies outside the brick.
    pub view: View,
    pub components: u32,
    pub storage: Storage,
    pub guard: Guard,
    pub style: &'a Style,
}

impl Source<'_> {
    /// The cells along each stored axis, guard included, once a planner has accepted the source.
    pub fn stored_extent(&self, volume: &Volume) -> [u64; 3] {
        let guard_cells = match self.guard {
            Guard::None => 0,
            Guard::Neighbours | Guard::Unused => 2 * GUARD_CELLS,
        };
        let along = self.storage.order.along;
        along.map(|axis| u64::from(volume.brick.extent[axis] + guard_cells))
    }
}

/// A source that has been checked against its volume.
pub(super) struct Field<'a> {
    pub style: &'a Style,
    pub components: u32,
    pub storage: Storage,
    /// The readable box, in the volume and in memory.
    pub readable: Brick,
    pub region: Region,
}

impl<'a> Field<'a> {
    pub fn new(volume: &Volume, source: &Source<'a>) -> Result<Self> {
        let (components, storage) = (source.components, source.storage);
        if !(1..=4).contains(&components) {
            let argument = "the number of components";
            return Err(Error::invalid(argument, components, "must be 1 to 4"));
        }
        storage.check()?;
        let (stored_guard, read_guard) = match source.guard {
            Guard::None => (0, 0),
            Guard::Neighbours => (GUARD_CELLS, GUARD_CELLS),
            Guard::Unused => (GUARD_CELLS, 0),
        };
        let (brick, AxisOrder { along, reversed }) = (volume.brick, storage.order);
        let voxel_bytes = u64::from(components) * storage.element_type.bytes();
        let cells = source.stored_extent(volume);
        let stored = Region::new("the source", source.view, voxel_bytes, cells)?;
        stored.check_alignment(storage.element_type.bytes())?;

        let origin = brick.origin.map(|first| first.saturating_sub(read_guard));
        let end = |axis: usize| (brick.end()[axis] + read_guard).min(volume.extent[axis]);
        let extent: [u32; 3] = array::from_fn(|axis| end(axis) - origin[axis]);
        let pitches = [voxel_bytes, stored.row_pitch(), stored.slice_pitch()];
        let passed_over = |stored_axis: usize| {
            let axis = along[stored_axis];
            u64::from(match reversed[stored_axis] {
                false => origin[axis] + stored_guard - brick.origin[axis],
                true => brick.end()[axis] + stored_guard - end(axis),
            })
        };
        let offset: u64 = (0..3).map(|axis| passed_over(axis) * pitches[axis]).sum();
        let view = View {
            offset: source.view.offset + offset,
            row_pitch: stored.row_pitch(),
            slice_pitch: stored.slice_pitch(),
            ..source.view
        };
        let readable_cells = along.map(|axis| extent[axis].into());
        Ok(Self {
            style: source.style,
            components,
            storage,
            readable: Brick { origin, extent },
            region: Region::new("the source", view, voxel_bytes, readable_cells)?,
        })
    }

    pub fn voxel_bytes(&self) -> u64 {
        u64::from(self.components) * self.storage.element_type.bytes()
    }

    /// Where `brick` starts, counted in the readable box.
    pub fn place_of(&self, brick: &Brick) -> [i32; 3] {
        array::from_fn(|axis| (brick.origin[axis] - self.readable.origin[axis]) as i32)
    }

    /// Describes the voxels alone.
    pub fn voxels(&self) -> interface::Source {
        let (region, AxisOrder { along, reversed }) = (&self.region, self.storage.order);
        let stored_pitches = [self.voxel_bytes(), region.row_pitch(), region.slice_pitch()];
        let (mut address, mut pitch_bytes) = (region.start().0, [0; 3]);
        for ((axis, is_reversed), pitch) in along.into_iter().zip(reversed).zip(stored_pitches) {
            pitch_bytes[axis] = pitch.cast_signed();
            if is_reversed {
                address += pitch * u64::from(self.readable.extent[axis] - 1);
                pitch_bytes[axis] = pitch_bytes[axis].wrapping_neg();
            }
        }
        interface::Source {
            low: signed(self.readable.origin),
            last: padded(self.readable.extent.map(|side| side.cast_signed() - 1)),
            address,
            column_pitch_bytes: pitch_bytes[0],
            row_pitch_bytes: pitch_bytes[1],
            slice_pitch_bytes: pitch_bytes[2],
            element_type: self.type_number(),
            components: self.components,
            value_scale: self.storage.scale as f32,
            value_offset: self.storage.offset as f32,
            ..Zeroable::zeroed()
        }
    }

    /// Describes the voxels and the chain, whose stages go into the plan's tables.
    pub fn values(&self, plan: &mut Plan) -> interface::Source {
        let chain = self.style.chain.as_ref();
        let stages = chain.map_or(Vec::new(), |chain| chain.lower(self.components));
        interface::Source {
            stage_count: stages.len() as u32,
            stages_at: plan.add_table(&stages),
            ..self.voxels()
        }
    }

    /// Describes all that drawing needs.
    pub fn colours(&self, plan: &mut Plan, mode: Mode) -> interface::Source {
        let [range_low, range_scale] = self.style.low_and_scale();
        interface::Source {
            range_low,
            range_scale,
            entries: self.style.transfer.entries().len() as u32,
            colours_at: plan.add_table(&self.style.colours(mode)),
            next_visible_at: plan.add_table(&self.style.next_visible(mode)),
            ..self.values(plan)
        }
    }

    /// The constants of a kernel that takes this source's elements one by one, as they are stored.
    pub fn element_constants(&self) -> Vec<(u32, u64)> {
        vec![
            (constant::ELEMENT_TYPES, self.type_bit()),
            (constant::REORDERED, self.is_reordered().into()),
        ]
    }

    fn type_bit(&self) -> u64 {
        1 << self.type_number()
    }

    fn type_number(&self) -> u32 {
        match self.storage.element_type {
            Scalar::U8 => interface::U8,
            Scalar::U16 => interface::U16,
            Scalar::I16 => interface::I16,
            Scalar::I32 => interface::I32,
            Scalar::U32 => interface::U32,
            _ => interface::F32,
        }
    }

    fn is_reordered(&self) -> bool {
        self.storage.order != AxisOrder::default()
    }

    /// Whether a byte offset into the readable box may not fit 32 bits without a sign.
    fn is_wide(&self) -> bool {
        self.region.hull().bytes > u32::MAX.into() || self.is_reordered()
    }
}

/// The constants of `raycast_source.h` for a kernel that reads any of `fields`.
pub(super) fn constants_for(fields: &[Field<'_>]) -> Vec<(u32, u64)> {
    let union = |of: fn(&Field<'_>) -> u64| fields.iter().fold(0, |bits, field| bits | of(field));
    vec![
        (constant::COMPONENT_COUNTS, union(|it| 1 << it.components)),
        (
            constant::CHAINS,
            union(|it| it.style.chain.is_some().into()),
        ),
        (constant::WIDE, union(|it| it.is_wide().into())),
        (constant::ELEMENT_TYPES, union(|it| it.type_bit())),
        (
            constant::RESCALED,
            union(|it| it.storage.is_rescaled().into()),
        ),
        (constant::REORDERED, union(|it| it.is_reordered().into())),
    ]
}
