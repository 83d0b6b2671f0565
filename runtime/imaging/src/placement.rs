//! Puts the sources of a scene in the world, and lines them up.

use anyhow::{Context, Result, ensure};
use glam::{DAffine3, DVec3};
use zerun::raycast::{AxisOrder, Grid, Volume};
use zerun_formats::Layout;

use super::field::Field;
use super::scene::Scene;

/// How far apart two files may put a voxel, in voxels. They round their spacing.
const TOLERANCE: f64 = 0.05;

pub struct Placement {
    pub volume: Volume,
    /// How each source's axes lie in the volume.
    pub orders: Vec<AxisOrder>,
    /// What the scene does that its author may not want.
    pub remarks: Vec<&'static str>,
}

impl Placement {
    /// The volume is that of the first source that says most about its place.
    pub fn of(scene: &Scene, fields: &[Field]) -> Result<Self> {
        let rank = |&index: &usize| {
            let geometry = fields[index].layout.geometry();
            (
                !geometry.is_oriented(),
                geometry.spacing().iter().filter(|it| it.is_none()).count(),
            )
        };
        let leader = (0..fields.len()).min_by_key(rank).unwrap_or(0);
        let reference = &fields[leader].layout;
        let order = |(index, field): (usize, &Field)| {
            let order = match order_in(&field.layout, reference) {
                _ if index == leader => Ok(AxisOrder::default()),
                Err(_) if scene.spacing.is_some() => same_extent(&field.layout, reference),
                order => order,
            };
            let file = scene.source[index].file.display();
            order.with_context(|| {
                format!(
                    "source {}, {file}, does not line up with source {}",
                    index + 1,
                    leader + 1
                )
            })
        };
        let orders = fields
            .iter()
            .enumerate()
            .map(order)
            .collect::<Result<_>>()?;

        let world = reference.geometry().to_world();
        let Grid {
            extent, directions, ..
        } = grid(reference, world);
        let mut remarks = Vec::new();
        let Some(spacing) = scene.spacing else {
            let volume = Volume::new(extent).directions(directions);
            return Ok(Self {
                volume,
                orders,
                remarks,
            });
        };
        if world.matrix3.determinant() < 0.0 {
            remarks
                .push("draws a mirror image; remove spacing from it to draw the scan as it lies");
        }
        if fields.iter().any(|field| field.layout.scale().is_some()) {
            remarks.push("draws stored numbers; remove spacing from it to draw their values");
        }
        let volume = Volume::new(extent).spacing(spacing.0);
        Ok(Self {
            volume,
            orders,
            remarks,
        })
    }
}

fn grid(layout: &Layout, world: DAffine3) -> Grid {
    Grid {
        extent: layout
            .extent()
            .map(|side| side.try_into().unwrap_or(u32::MAX)),
        origin: world.translation.to_array(),
        directions: world.matrix3.to_cols_array_2d(),
    }
}

/// A source without directions is taken to be stored as the reference is.
fn order_in(source: &Layout, reference: &Layout) -> Result<AxisOrder> {
    let (own, theirs) = (source.geometry(), reference.geometry());
    let ratio = own.unit_ratio(theirs);
    let mut world = DAffine3::from_scale(DVec3::splat(ratio)) * own.to_world();
    let has_origins = own.origin().is_some() && theirs.origin().is_some();
    if own.is_oriented() || (has_origins && !theirs.is_oriented()) {
        if !has_origins {
            let middle =
                |layout: &Layout| DVec3::from(layout.extent().map(|it| (it - 1) as f64 / 2.0));
            world.translation += theirs.to_world().transform_point3(middle(reference))
                - world.transform_point3(middle(source));
        }
        return Ok(grid(source, world).order_in(&grid(reference, theirs.to_world()))?);
    }
    let order = same_extent(source, reference)?;
    for (axis, name) in ['x', 'y', 'z'].into_iter().enumerate() {
        if let Some((size, wanted)) = own.spacing()[axis].zip(theirs.spacing()[axis]) {
            let drift = (size * ratio / wanted - 1.0).abs() * (source.extent()[axis] - 1) as f64;
            let [size, wanted] = [size * ratio, wanted].map(|it| it as f32);
            ensure!(
                drift <= TOLERANCE,
                "its spacing along {name} is {size}, not {wanted}"
            );
        }
    }
    Ok(order)
}

fn same_extent(source: &Layout, reference: &Layout) -> Result<AxisOrder> {
    let (extent, wanted) = (source.extent(), reference.extent());
    ensure!(
        extent == wanted,
        "it has {extent:?} voxels along x, y and z, not {wanted:?}"
    );
    Ok(AxisOrder::default())
}
