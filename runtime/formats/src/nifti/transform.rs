//! NIfTI's two transforms from voxels to RAS, and its units.

use std::array;

use glam::{DMat3, DQuat, DVec3};
use nifti::NiftiHeader;

use super::DISPLACEMENTS;
use crate::geometry::Space;
use crate::{Axis, Geometry, Layout, TimeStep, units};

/// The codes of `xyzt_units`.
const LENGTH_UNITS: [(u8, &str); 3] = [(1, "m"), (2, "mm"), (3, "µm")];
const TIME_UNITS: [(u8, &str); 3] = [(8, "s"), (16, "ms"), (24, "µs")];
const SCANNER_ALIGNED: i16 = 1;

/// The shortest decimal number that rounds to `number`, which is what its writer meant.
pub(super) fn decimal(number: f32) -> f64 {
    number.to_string().parse().unwrap_or(number.into())
}

pub(super) fn read(header: &NiftiHeader, layout: &mut Layout) {
    let unit_of = |table: [(u8, &str); 3], mask: u8| {
        let unit = table
            .into_iter()
            .find(|&(code, _)| code == header.xyzt_units & mask);
        unit.map(|(_, name)| name.to_owned())
    };
    let units = array::from_fn(|_| unit_of(LENGTH_UNITS, 0o7));
    let sizes = DVec3::from_array(array::from_fn(|axis| {
        decimal(header.pixdim[axis + 1]).abs()
    }));
    let placement = match (header.sform_code, header.qform_code) {
        (code @ 1.., _) => Some((code, sform(header))),
        (_, code @ 1..) => Some((code, qform(header, sizes))),
        _ => None,
    };
    layout.geometry = if let Some((code, [x, y, z, origin])) = placement {
        layout.annotations.nifti_alignment = code;
        // The space is also that of any vectors.
        let space = if header.intent_code == DISPLACEMENTS {
            Space::Ras
        } else {
            Space::Lps
        };
        let convert = |vector: DVec3| Some(vector * Space::Ras.to_lps() * space.to_lps() + 0.0);
        Geometry::new(space, [x, y, z].map(convert), convert(origin), units)
    } else if sizes == DVec3::ONE && units[0].is_none() {
        Geometry::default()
    } else {
        let mut spacing = sizes.to_array().map(Some);
        spacing[2] = spacing[2].filter(|_| layout.has(Axis::Z));
        Geometry::unoriented(spacing, units)
    };
    let (step, unit) = (decimal(header.pixdim[4]), unit_of(TIME_UNITS, 0o70));
    if layout.has(Axis::Time) && (step != 1.0 || unit.is_some()) {
        layout.time_step = TimeStep::new(step, unit);
    }
}

/// The steps along x, y and z, and the origin.
fn sform(header: &NiftiHeader) -> [DVec3; 4] {
    let rows = [header.srow_x, header.srow_y, header.srow_z];
    array::from_fn(|column| DVec3::from_array(rows.map(|row| decimal(row[column]))))
}

fn qform(header: &NiftiHeader, sizes: DVec3) -> [DVec3; 4] {
    let vector = |parts: [f32; 3]| DVec3::from_array(parts.map(decimal));
    let axis = vector([header.quatern_b, header.quatern_c, header.quatern_d]);
    // The real part of a half turn is 0, and its root would magnify the rounding of f32.
    let real = Some(1.0 - axis.length_squared())
        .filter(|&it| it > 1e-6)
        .map_or(0.0, f64::sqrt);
    let turn = DMat3::from_quat(DQuat::from_vec4(axis.extend(real)).normalize());
    let handedness = if header.pixdim[0] < 0.0 { -1.0 } else { 1.0 };
    let sizes = sizes.map(|size| if size > 0.0 { size } else { 1.0 });
    [
        turn.x_axis * sizes.x,
        turn.y_axis * sizes.y,
        turn.z_axis * sizes.z * handedness,
        vector([header.quatern_x, header.quatern_y, header.quatern_z]),
    ]
}

/// The code for `unit`, or else for `fallback`, and the factor that converts to it.
fn code_for(table: [(u8, &str); 3], unit: Option<&str>, fallback: usize) -> Option<(u8, f64)> {
    let converted = |(code, name)| Some((code, units::ratio(unit?, name)?));
    let mut exact = table.into_iter().filter_map(converted);
    exact
        .find(|&(_, ratio)| ratio == 1.0)
        .or_else(|| converted(table[fallback]))
}

pub(super) fn length_code(geometry: &Geometry) -> Option<(u8, f64)> {
    let is_small = geometry
        .unit()
        .and_then(|it| units::ratio(it, "µm"))
        .is_some_and(|it| it < 1.0);
    code_for(LENGTH_UNITS, geometry.unit(), if is_small { 2 } else { 1 })
}

/// A transform has no way to leave an axis open.
pub(super) fn holds_directions(layout: &Layout) -> bool {
    let [x, y, z] = layout.geometry.steps;
    layout.geometry.is_oriented() && x.and(y).is_some() && (z.is_some() || layout.depth() == 1)
}

pub(super) fn write(layout: &Layout, header: &mut NiftiHeader) {
    let geometry = &layout.geometry;
    let (length_unit, factor) = length_code(geometry).unwrap_or((0, 1.0));
    header.xyzt_units = length_unit;
    if geometry.is_known() {
        // A size of 0 is unknown.
        for (axis, size) in geometry.spacing().into_iter().enumerate() {
            header.pixdim[axis + 1] = (size.unwrap_or(0.0) * factor) as f32;
        }
    }
    if let Some(step) = &layout.time_step {
        let (unit, factor) = code_for(TIME_UNITS, step.unit.as_deref(), 0).unwrap_or((0, 1.0));
        header.xyzt_units |= unit;
        header.pixdim[4] = (step.length * factor) as f32;
    }
    (header.qform_code, header.sform_code) = (0, 0);
    if !holds_directions(layout) {
        return;
    }
    let world = geometry.to_world();
    let columns = [world.x_axis, world.y_axis, world.z_axis, world.translation];
    let columns @ [x, y, z, origin] = columns.map(|it| it * Space::Ras.to_lps() * factor + 0.0);
    [header.srow_x, header.srow_y, header.srow_z] =
        array::from_fn(|row| columns.map(|it| it[row] as f32));
    header.sform_code = layout.annotations.nifti_alignment.max(SCANNER_ALIGNED);
    header.pixdim[3] = z.length() as f32;

    let handedness = x.cross(y).dot(z).signum();
    let turn = DMat3::from_cols(x.normalize(), y.normalize(), z.normalize() * handedness);
    // A quaternion cannot shear.
    if (turn.transpose() * turn).abs_diff_eq(DMat3::IDENTITY, 1e-4) {
        let quaternion = DQuat::from_mat3(&turn).normalize();
        let axis = quaternion.xyz() * quaternion.w.signum();
        [header.quatern_b, header.quatern_c, header.quatern_d] =
            axis.to_array().map(|part| part as f32);
        [header.quatern_x, header.quatern_y, header.quatern_z] =
            origin.to_array().map(|part| part as f32);
        (header.qform_code, header.pixdim[0]) = (header.sform_code, handedness as f32);
    }
}
