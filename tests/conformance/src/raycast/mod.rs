//! The raycaster, min/max, the guard update and compositing.

mod bricks;
mod exact;
mod random_scenes;
pub mod reference;
pub mod scene;
mod storage;
mod upload;
mod world;

use bricks::*;
use exact::*;
use random_scenes::*;
use storage::*;
use world::*;

use crate::case::{Case, Check};
use reference::Colour;

pub(crate) const CASES: &[Case] = cases![
    a_cube_has_its_known_alpha,
    a_distant_far_plane_changes_nothing,
    bytes_round_half_up,
    a_ray_stops_past_99_percent,
    tables_of_any_size_round_to_the_nearest_entry,
    opacity_does_not_depend_on_spacing_or_step,
    a_viewport_changes_no_pixel_and_writes_no_other,
    a_replay_draws_what_the_source_holds_then,
    slices_may_lie_4_gib_apart,
    refusals_write_nothing,
    clouds,
    lit_clouds,
    clouds_of_several_sources,
    surfaces,
    surfaces_of_several_sources,
    projections,
    projections_of_several_sources,
    a_projection_shows_the_greatest_value,
    skipping_changes_no_bit,
    integers_are_read_in_place,
    sources_of_different_types_and_orders,
    snapshots_and_ranges_of_every_type_and_order,
    sheared_volumes,
    a_body_looks_the_same_however_it_is_stored,
    a_mirrored_volume_is_drawn_where_it_lies,
    rays_in_the_faces_of_bricks_leave_no_line,
    composited_bricks_equal_the_whole,
    a_snapshot_draws_as_its_source_does,
    min_max_leaves_out_guards_and_what_is_not_finite,
];

/// Requires all but 0.5 % of the pixels to be within half a level. The rest may be far off, since
/// rounding can move a sample across a face, a plane or a threshold.
fn expect_close(got: &[[f32; 4]], expected: &[Colour]) -> Check {
    let is_close = |(got, expected): &(&[f32; 4], &Colour)| {
        (0..4).all(|c| (f64::from(got[c]) - expected[c]).abs() <= 0.5 / 255.0)
    };
    let pairs = got.iter().zip(expected);
    let off: Vec<_> = pairs.enumerate().filter(|it| !is_close(&it.1)).collect();
    let (count, total) = (off.len(), expected.len());
    ensure!(
        count * 200 <= total,
        "{count} of {total} pixels are off, such as {:?}",
        off[0]
    );
    ensure!(
        !got.as_flattened().iter().any(|x| x.is_nan()),
        "a pixel is NaN"
    );
    Ok(())
}

/// Requires every channel of every pixel to be within `tolerance`.
fn expect_within(got: &[[f32; 4]], expected: &[[f32; 4]], tolerance: f32) -> Check {
    for (index, (got, expected)) in got.iter().zip(expected).enumerate() {
        let is_close = (0..4).all(|c| (got[c] - expected[c]).abs() <= tolerance);
        ensure!(is_close, "pixel {index} is {got:?}, not {expected:?}");
    }
    Ok(())
}
