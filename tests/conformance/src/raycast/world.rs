//! Volumes whose axes are oblique, sheared or mirrored.

use std::array;

use zerun::Device;
use zerun::raycast::{AxisOrder, Camera, Mode};

use super::expect_close;
use super::random_scenes::{one_hill, sweep, vector};
use super::scene::{Field, Scene, places};
use super::storage::some_order;
use super::upload::draw;
use crate::Random;
use crate::case::Check;

/// Unit vectors that lean well away from one another, in any order and of either hand.
fn sheared_axes(random: &mut Random) -> [[f64; 3]; 3] {
    some_order(random).along.map(|along| {
        let mut axis = vector(random, -0.4, 0.4);
        axis[along] = random.pick(&[-1.0, 1.0]);
        let length = axis.into_iter().fold(0.0, f64::hypot);
        axis.map(|x| x / length)
    })
}

pub(super) fn sheared_volumes(device: &Device) -> Check {
    [Mode::Volume, Mode::Iso].into_iter().try_for_each(|mode| {
        sweep(device, 10, |random, extent| Scene {
            mode,
            axes: sheared_axes(random),
            ..one_hill(random, extent)
        })
    })
}

/// The same body in the same place, as a file of that order would describe it.
fn restored(scene: &Scene, AxisOrder { along, reversed }: AxisOrder) -> Scene {
    let (field, extent) = (&scene.fields[0], along.map(|axis| scene.extent[axis]));
    let value = |stored: [u32; 3]| {
        let mut at = [0; 3];
        for axis in 0..3 {
            let from_end = extent[axis] - 1 - stored[axis];
            at[along[axis]] = if reversed[axis] {
                from_end
            } else {
                stored[axis]
            };
        }
        field.cell(at)[0]
    };
    let sign = |axis: usize| if reversed[axis] { -1.0 } else { 1.0 };
    Scene {
        extent,
        spacing: along.map(|axis| scene.spacing[axis]),
        axes: array::from_fn(|axis| scene.axes[along[axis]].map(|x| x * sign(axis))),
        fields: vec![Field {
            extent,
            values: places(extent).map(value).collect(),
            ..field.clone()
        }],
        ..scene.clone()
    }
}

pub(super) fn a_body_looks_the_same_however_it_is_stored(device: &Device) -> Check {
    for seed in 0..12 {
        let random = &mut Random::new(seed);
        let mut scene = Scene {
            mode: [Mode::Volume, Mode::Iso][seed as usize % 2],
            bricks: [1; 3],
            ..one_hill(random, [13, 9, 11])
        };
        // A blend with an infinite voxel depends on which side that lies.
        for value in &mut scene.fields[0].values {
            *value = if value.is_finite() { *value } else { 0.0 };
        }
        if seed >= 6 {
            scene.axes = sheared_axes(random);
        }
        let expected = draw(device, &scene)?.into_iter();
        let expected: Vec<_> = expected.map(|pixel| pixel.map(f64::from)).collect();
        let order = some_order(random);
        let got = draw(device, &restored(&scene, order))?;
        expect_close(&got, &expected).map_err(|it| it.given((order, &scene)))?;
    }
    Ok(())
}

pub(super) fn a_mirrored_volume_is_drawn_where_it_lies(device: &Device) -> Check {
    // The last columns are filled, and x points to the left.
    let scene = Scene {
        axes: [[-1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
        camera: Camera::default().orthographic(true).fov(20.0),
        ..Scene::new(
            [2, 2],
            vec![Field::new([8; 3], |[x, ..]| f32::from(x >= 4))],
        )
    };
    let picture = draw(device, &scene)?;
    let (left, right) = (picture[0][3], picture[1][3]);
    ensure!(
        left > 0.9 && right == 0.0,
        "the alphas are {left} on the left and {right} on the right"
    );
    let corner = scene.volume().to_world([8.0, 8.0, 0.0]);
    ensure!(corner == [-1.0, 1.0, -1.0], "a corner lies at {corner:?}");
    Ok(())
}
