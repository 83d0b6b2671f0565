//! Maps in the units of the world, as registration programs write them.

use anyhow::{Result, bail, ensure};
use glam::{DAffine2, DVec2, DVec3, Vec3Swizzles};
use zerun_formats::Geometry;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Units {
    Pixels,
    World,
}

/// The numbers of a map, and where its own pixels lie.
pub struct Field {
    pub values: Vec<[f32; 2]>,
    pub size: [usize; 2],
    pub geometry: Geometry,
    pub relative: bool,
}

impl Field {
    /// What its numbers are when nobody says. ITK's displacements are in the world, but a map of
    /// pixels that was saved with a geometry looks the same.
    pub fn units_for(&self, picture: &Geometry) -> Result<Units> {
        let [is_plain, is_picture_plain] = [&self.geometry, picture]
            .map(|it| plane_of(it).is_ok_and(|it| it == DAffine2::IDENTITY));
        if is_plain && is_picture_plain && self.geometry.vector_to_world(DVec3::ONE) == DVec3::ONE {
            Ok(Units::Pixels)
        } else if self.relative && picture.is_known() && !is_plain {
            Ok(Units::World)
        } else {
            bail!(
                "the map has a place in the world, so it may hold pixels or world units; say which \
                 with --map-units"
            )
        }
    }

    /// Where in `picture`, in its pixels, each pixel of the field points.
    pub fn positions_in(&self, picture: &Geometry) -> Result<Vec<[f32; 2]>> {
        let to_world = plane_of(&self.geometry)?;
        let to_picture = plane_of(picture)?.inverse()
            * DAffine2::from_scale(DVec2::splat(self.geometry.unit_ratio(picture)));
        let width = self.size[0];
        let position = |(index, &[x, y]): (usize, &[f32; 2])| {
            let mut point = self
                .geometry
                .vector_to_world(DVec3::new(x.into(), y.into(), 0.0))
                .xy();
            if self.relative {
                point += to_world
                    .transform_point2(DVec2::new((index % width) as f64, (index / width) as f64));
            }
            to_picture
                .transform_point2(point)
                .to_array()
                .map(|it| it as f32)
        };
        Ok(self.values.iter().enumerate().map(position).collect())
    }
}

/// From pixels to the world's first two axes, which are all that two components can speak of.
fn plane_of(geometry: &Geometry) -> Result<DAffine2> {
    let world = geometry.to_world();
    let normal = world.x_axis.cross(world.y_axis).normalize();
    ensure!(
        normal.z.abs() > 1.0 - 1e-6,
        "a map in world units needs planes that lie along the world's first two axes"
    );
    Ok(DAffine2::from_cols(
        world.x_axis.xy(),
        world.y_axis.xy(),
        world.translation.xy(),
    ))
}
