//! The structs that the kernels take, field for field as `kernels/raycast_*` declare and explain
//! them. An OpenCL vector of three takes the room of four.

use bytemuck::{NoUninit, Zeroable};

use crate::Plan;

/// The ids of the specialization constants.
pub mod constant {
    pub const COMPONENT_COUNTS: u32 = 0;
    pub const CHAINS: u32 = 1;
    pub const WIDE: u32 = 2;
    pub const LINEAR: u32 = 3;
    pub const MODE: u32 = 4;
    pub const ONE_SOURCE: u32 = 5;
    pub const SKIP: u32 = 6;
    pub const LIT: u32 = 7;
    pub const IN_ROWS: u32 = 8;
    pub const ELEMENT_TYPES: u32 = 9;
    pub const RESCALED: u32 = 10;
    pub const REORDERED: u32 = 11;
    pub const SHEARED: u32 = 12;
}

#[derive(Clone, Copy, Debug, NoUninit, Zeroable)]
#[repr(C)]
pub struct Source {
    pub low: [i32; 4],
    pub last: [i32; 4],
    pub address: u64,
    /// Along x, y and z.
    pub pitch_bytes: [i64; 3],
    pub element_type: u32,
    pub components: u32,
    pub value_scale: f32,
    pub value_offset: f32,
    pub stage_count: u32,
    pub range_low: f32,
    pub range_scale: f32,
    pub entries: u32,
    pub stages_at: u32,
    pub colours_at: u32,
    pub next_visible_at: u32,
    pub padding: u32,
}

mirrors!(
    Source,
    "raycast_march.cl",
    Source,
    pitch_bytes = column_pitch_bytes..slice_pitch_bytes
);

#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Stage {
    pub operands: [f32; 4],
    pub operation: u32,
    pub padding: [u32; 3],
}

mirrors!(Stage, "raycast_march.cl", Stage);

#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Metric {
    pub voxel_size: [f32; 4],
    pub edges: [[f32; 4]; 3],
    pub normals: [[f32; 4]; 3],
}

mirrors!(Metric, "raycast_march.cl", Metric);

#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Frame {
    pub start: [[f32; 4]; 3],
    pub direction: [[f32; 4]; 3],
    pub centre: [f32; 4],
    pub metric: Metric,
    pub size: [u32; 2],
    pub step: f32,
    pub slack: f32,
}

mirrors!(Frame, "raycast_march.cl", Frame);

#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Box {
    pub low: [f32; 4],
    pub high: [f32; 4],
}

mirrors!(Box, "raycast_march.cl", Box);

#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Cells {
    pub origin: [u32; 4],
    pub count: [u32; 4],
}

mirrors!(Cells, "raycast_march.cl", Cells);

#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct March {
    pub frame: Frame,
    pub brick: Box,
    pub interior: Box,
    pub cells: Cells,
    pub corner: [u32; 2],
    pub source_count: u32,
    pub plane_count: u32,
    pub planes_at: u32,
    pub run: f32,
    pub specular: u32,
    pub show_bricks: u32,
    pub behind_others: u32,
    pub padding: [u32; 3],
}

mirrors!(March, "raycast_march.cl", March);

#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Target {
    pub background: [f32; 4],
    pub size: [u32; 2],
    pub row_pitch_bytes: u64,
    pub format: u32,
    pub padding: [u32; 3],
}

mirrors!(Target, "raycast_march.cl", Target);

#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Scan {
    pub first: [i32; 4],
    pub extent: [u32; 4],
    pub rows_per_group: u32,
    pub padding: [u32; 3],
}

mirrors!(Scan, "raycast_range.cl", Scan);

#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Snapshot {
    pub source: Source,
    pub first: [i32; 4],
    pub extent: [u32; 4],
    pub row_pitch_bytes: u64,
    pub slice_pitch_bytes: u64,
}

mirrors!(Snapshot, "raycast_guard.cl", Snapshot);

#[derive(Clone, Copy, Debug, NoUninit, Zeroable)]
#[repr(C)]
pub struct Layer {
    pub address: u64,
    pub row_pitch_bytes: u64,
}

mirrors!(Layer, "raycast_composite.cl", Layer);

pub fn vector<T: Default>([x, y, z]: [T; 3]) -> [T; 4] {
    [x, y, z, T::default()]
}

/// Appends `items` to the plan's tables, aligned for any vector, and gives their offset.
pub fn add_table<T: NoUninit>(plan: &mut Plan, items: &[T]) -> u32 {
    let offset = plan.tables.len().next_multiple_of(16);
    plan.tables.resize(offset, 0);
    plan.tables.extend_from_slice(bytemuck::cast_slice(items));
    offset as u32
}

/// Sets scratch memory aside, and gives its offset.
pub fn add_scratch(plan: &mut Plan, bytes: u64) -> u64 {
    let offset = plan.scratch_bytes.next_multiple_of(256);
    plan.scratch_bytes = offset + bytes;
    offset
}
