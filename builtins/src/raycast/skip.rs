//! Empty-space skipping: whether it pays, and the launches that build its grid of cells.

use super::interface::{self, constant};
use super::source::Field;
use super::vector::signed;
use super::{Brick, Frame, launch_over};
use crate::registry::kernel_module;
use crate::{Argument, DeviceTraits, KernelModule, Launch, Plan, Variant};

static MODULE: KernelModule = kernel_module!("raycast_skip");

pub(super) static BOUND_COLUMNS: Variant = Variant {
    operation: "raycast",
    name: "raycast_bound_columns",
    module: &MODULE,
    entry_point: "raycast_bound_columns",
    chosen_when: "before raycast_skipping, for each source",
};

pub(super) static MARK_CELLS: Variant = Variant {
    operation: "raycast",
    name: "raycast_mark_cells",
    module: &MODULE,
    entry_point: "raycast_mark_cells",
    chosen_when: "before raycast_skipping, for each source",
};

pub(super) static SPREAD_DISTANCES: Variant = Variant {
    operation: "raycast",
    name: "raycast_spread_distances",
    module: &MODULE,
    entry_point: "raycast_spread_distances",
    chosen_when: "before raycast_skipping, for each axis",
};

/// A cell's side in voxels.
pub(super) const CELL: u32 = interface::CELL;
/// Building the grid reads every voxel, and about this many such reads cost as much as a sample.
const VOXELS_PER_SAMPLE: f64 = 4.0;

pub(super) fn cells(brick: &Brick) -> interface::Cells {
    interface::Cells {
        origin: signed(brick.origin),
        count: signed(cell_counts(brick)),
    }
}

fn cell_counts(brick: &Brick) -> [u32; 3] {
    brick.extent.map(|side| side / CELL + 1)
}

/// Why rays should take every sample, if they should.
pub(super) fn reason_not_to_skip(
    brick: &Brick,
    fields: &[Field<'_>],
    frame: &Frame,
) -> Option<&'static str> {
    let [width, height] = frame.viewport.size.map(f64::from);
    let samples = width * height * brick.voxels().cbrt() / frame.step;
    let cells: f64 = cell_counts(brick).map(f64::from).iter().product();
    if !frame.skip_empty_space {
        Some("skipping is switched off")
    } else if fields.is_empty() {
        Some("no source is on")
    } else if fields.iter().any(|f| f.style.always_shows(frame.mode)) {
        Some("a transfer table has no transparent entry")
    } else if samples * VOXELS_PER_SAMPLE < brick.voxels() {
        Some("the rays would read less than finding the empty space does")
    } else if cells > i32::MAX.into() {
        Some("the brick has 2^31 cells or more")
    } else {
        None
    }
}

/// Appends the launches that find each cell's distance to one that may show, and gives the
/// distances. `described` gives the address of a source's description by its index.
pub(super) fn find_distances(
    plan: &mut Plan,
    device: &DeviceTraits,
    brick: &Brick,
    fields: &[Field<'_>],
    described: impl Fn(usize) -> Argument,
) -> Argument {
    let counts @ [across, down, deep] = cell_counts(brick);
    let cell_rows = u64::from(down) * u64::from(deep);
    let grid_bytes = u64::from(across) * cell_rows;
    let cells = Argument::value(cells(brick));
    let row_elements = |field: &Field<'_>| field.readable.extent[0] * field.components;
    let column_bytes = |field: &Field<'_>| u64::from(row_elements(field)) * cell_rows * 8;
    let mut scratch = |bytes| Argument::Scratch(plan.add_scratch(bytes));
    let columns = scratch(fields.iter().map(column_bytes).max().unwrap_or(0));
    let (mut distances, mut spare) = (scratch(grid_bytes), scratch(grid_bytes));

    for (index, field) in fields.iter().enumerate() {
        let voxels = Argument::Pointer(field.region.start());
        let arguments = vec![columns.clone(), described(index), cells.clone(), voxels];
        let extent = [row_elements(field), down, deep];
        plan.launches.push(Launch {
            constants: field.element_constants(),
            traffic_bytes: field.region.bytes() + column_bytes(field),
            ..launch_over(device, &BOUND_COLUMNS, extent, arguments)
        });
        let arguments = vec![
            distances.clone(),
            columns.clone(),
            Argument::Table(0),
            described(index),
            cells.clone(),
            Argument::value(u32::from(index == 0)),
        ];
        plan.launches.push(Launch {
            constants: marking_constants(field),
            traffic_bytes: column_bytes(field) + grid_bytes,
            ..launch_over(device, &MARK_CELLS, counts, arguments)
        });
    }
    for axis in 0..3_i32 {
        let axis = Argument::value(axis);
        let arguments = vec![spare.clone(), distances.clone(), cells.clone(), axis];
        plan.launches.push(Launch {
            traffic_bytes: 2 * grid_bytes,
            ..launch_over(device, &SPREAD_DISTANCES, counts, arguments)
        });
        (distances, spare) = (spare, distances);
    }
    distances
}

/// Marking is so little work that all vectors share a kernel.
fn marking_constants(field: &Field<'_>) -> Vec<(u32, u64)> {
    let counts = if field.components == 1 { 0b10 } else { 0b11110 };
    let chains = field.style.chain.is_some();
    vec![
        (constant::COMPONENT_COUNTS, counts),
        (constant::CHAINS, chains.into()),
        (constant::RESCALED, field.storage.is_rescaled().into()),
    ]
}
