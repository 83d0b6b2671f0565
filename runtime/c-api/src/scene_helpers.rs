//! The raycaster's functions that work on the host alone.

use level_zero_sys::*;
use zerun_builtins::raycast::{self, Brick, Grid, Matrix, Transfer};

use crate::descriptor::{Descriptor, array, non_null, required};
use crate::error::{ensure, guard};
use crate::header::{AxisOrderDesc, BrickDesc, CameraDesc, FrameDesc, GridDesc, VolumeDesc};

impl From<&GridDesc> for Grid {
    fn from(grid: &GridDesc) -> Self {
        Self {
            extent: grid.extent,
            origin: grid.origin,
            directions: grid.directions,
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zerunSortBricks(
    volume: *const VolumeDesc,
    frame: *const FrameDesc,
    count: u32,
    bricks: *const BrickDesc,
    order: *mut u32,
) -> ze_result_t {
    // SAFETY: the arguments are what `zerun.h` demands.
    guard("zerunSortBricks", || unsafe {
        let volume = VolumeDesc::at(volume, "volume")?.volume();
        let frame = FrameDesc::at(frame, "frame")?.frame()?;
        let bricks: Vec<_> = array(bricks, count, "pBricks")?
            .iter()
            .copied()
            .map(Brick::from)
            .collect();
        non_null(order, "pOrder")?;
        for (place, index) in raycast::front_to_back(&volume, &frame, &bricks)?
            .into_iter()
            .enumerate()
        {
            order.add(place).write(index as u32);
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zerunSplitVolume(
    volume: *const VolumeDesc,
    parts: *const [u32; 3],
    bricks: *mut BrickDesc,
) -> ze_result_t {
    // SAFETY: the arguments are what `zerun.h` demands.
    guard("zerunSplitVolume", || unsafe {
        let volume = VolumeDesc::at(volume, "volume")?.volume();
        non_null(bricks, "pBricks")?;
        let split = volume.split(*required(parts, "parts")?)?;
        for (place, Brick { origin, extent }) in split.into_iter().enumerate() {
            bricks.add(place).write(BrickDesc { origin, extent });
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zerunMakeTransfer(
    point_count: u32,
    points: *const [f64; 5],
    entry_count: u32,
    entries: *mut [f32; 4],
) -> ze_result_t {
    // SAFETY: the arguments are what `zerun.h` demands.
    guard("zerunMakeTransfer", || unsafe {
        let points = array(points, point_count, "pPoints")?;
        non_null(entries, "pTransfer")?;
        let transfer = Transfer::with_entries(points, entry_count as usize)?;
        entries.copy_from_nonoverlapping(transfer.entries().as_ptr(), transfer.entries().len());
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zerunGetInverseMatrix(
    camera: *const CameraDesc,
    aspect: f64,
    matrix: *mut Matrix,
) -> ze_result_t {
    // SAFETY: the arguments are what `zerun.h` demands.
    guard("zerunGetInverseMatrix", || unsafe {
        let camera = required(camera, "camera")?.camera();
        non_null(matrix, "pInverseMatrix")?;
        ensure!(
            aspect > 0.0 && aspect.is_finite(),
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "aspect is {aspect}, but must be finite and above 0"
        );
        matrix.write(camera.inverse_matrix(aspect)?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zerunGetAxisOrder(
    source: *const GridDesc,
    volume: *const GridDesc,
    order: *mut AxisOrderDesc,
) -> ze_result_t {
    // SAFETY: the arguments are what `zerun.h` demands.
    guard("zerunGetAxisOrder", || unsafe {
        let source = Grid::from(required(source, "source")?);
        let found = source.order_in(&required(volume, "volume")?.into())?;
        non_null(order, "pOrder")?;
        order.write(AxisOrderDesc {
            along: found.along.map(|axis| axis as u32),
            reversed: found.reversed.map(Into::into),
        });
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zerunGetWorldPoint(
    volume: *const VolumeDesc,
    in_grid: *const [f64; 3],
    in_world: *mut [f64; 3],
) -> ze_result_t {
    // SAFETY: the arguments are what `zerun.h` demands.
    guard("zerunGetWorldPoint", || unsafe {
        let volume = VolumeDesc::at(volume, "volume")?.volume();
        // This is what checks the volume.
        volume.split([1; 3])?;
        let point = volume.to_world(*required(in_grid, "inGrid")?);
        non_null(in_world, "inWorld")?;
        in_world.write(point);
        Ok(())
    })
}
