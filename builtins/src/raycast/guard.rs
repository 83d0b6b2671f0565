//! The guard update: a snapshot of a brick with two cells around it.

use zerun_types::{Region, Result, View};

use super::source::{Field, GUARD_CELLS};
use super::vector::{padded, signed};
use super::{Source, Volume, interface, launch_over};
use crate::registry::kernel_module;
use crate::{Argument, DeviceTraits, KernelModule, Launch, Plan, Variant};

static MODULE: KernelModule = kernel_module!("raycast_guard");

pub(super) static UPDATE: Variant = Variant {
    operation: "update_guard",
    name: "update_guard",
    module: &MODULE,
    entry_point: "raycast_update_guard",
    chosen_when: "always",
};

/// Fills `snapshot` with the brick and two cells on each side, each the nearest readable voxel.
pub fn update_guard(
    device: &DeviceTraits,
    volume: &Volume,
    source: &Source<'_>,
    snapshot: View,
) -> Result<Plan> {
    volume.check()?;
    let field = Field::new(volume, source)?;
    let extent = volume.brick.extent.map(|side| side + 2 * GUARD_CELLS);
    let voxel_bytes = field.voxel_bytes();
    let output = Region::new("the snapshot", snapshot, voxel_bytes, extent.map(u64::from))?;
    output.check_alignment(field.storage.element_type.bytes())?;
    output.check_apart(&field.region)?;

    let brick = field.place_of(&volume.brick);
    let arguments = vec![
        Argument::Pointer(output.start()),
        Argument::value(interface::Snapshot {
            source: field.voxels(),
            first: padded(brick.map(|at| at - GUARD_CELLS.cast_signed())),
            extent: signed(extent),
            row_pitch_bytes: output.row_pitch(),
            slice_pitch_bytes: output.slice_pitch(),
        }),
        Argument::Pointer(field.region.start()),
    ];
    let elements = [extent[0] * field.components, extent[1], extent[2]];
    Ok(Plan {
        launches: vec![Launch {
            constants: field.element_constants(),
            traffic_bytes: field.region.bytes() + output.bytes(),
            ..launch_over(device, &UPDATE, elements, arguments)
        }],
        reads: vec![field.region.hull()],
        writes: vec![output.hull()],
        ..Plan::default()
    })
}
