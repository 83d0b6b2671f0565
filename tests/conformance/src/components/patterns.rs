//! Seeded volumes of ids, x fastest.

use std::array;

use crate::Random;

fn places([width, height, depth]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    let rows = (0..depth).flat_map(move |z| (0..height).map(move |y| (y, z)));
    rows.flat_map(move |(y, z)| (0..width).map(move |x| [x, y, z]))
}

/// Each voxel takes one of `ids` at random.
pub fn noise(random: &mut Random, extent: [usize; 3], ids: &[u32]) -> Vec<u32> {
    places(extent).map(|_| random.pick(ids)).collect()
}

/// Balls with radii of up to `radius`, which cover about half of the volume. Each has one of `ids`,
/// and hides the earlier ones.
pub fn balls(random: &mut Random, extent: [usize; 3], radius: usize, ids: &[u32]) -> Vec<u32> {
    let mut voxels = vec![0; extent.iter().product()];
    let mut painted = 0;
    while painted < voxels.len() * 7 / 10 {
        let (radius, id) = (random.within(radius.div_ceil(3)..=radius), random.pick(ids));
        let centre = extent.map(|side| random.within(0..=side - 1));
        let first = centre.map(|at| at.saturating_sub(radius));
        let sides =
            array::from_fn(|axis| (centre[axis] + radius + 1).min(extent[axis]) - first[axis]);
        for place in places(sides) {
            let at @ [x, y, z] = array::from_fn(|axis| first[axis] + place[axis]);
            let squares = (0..3).map(|axis| at[axis].abs_diff(centre[axis]).pow(2));
            if squares.sum::<usize>() <= radius * radius {
                voxels[(z * extent[1] + y) * extent[0] + x] = id;
                painted += 1;
            }
        }
    }
    voxels
}

/// A picture of one line of ones, which winds from the first corner to the middle.
pub fn spiral(side: usize) -> Vec<u32> {
    let is_on_line = |[x, y, _]: [usize; 3]| {
        let ring = x.min(y).min(side - 1 - x).min(side - 1 - y);
        // Each ring is cut just below its first corner, where the next is joined to it.
        let is_at_joint = x == ring && y == ring + 1 && 2 * y < side;
        (ring % 2 == 0) != is_at_joint
    };
    places([side, side, 1])
        .map(|at| is_on_line(at).into())
        .collect()
}

/// A picture of columns, of which each is joined to the next a row further up. So each joint gives
/// the piece an earlier first run, which makes deep trees.
pub fn comb(side: usize) -> Vec<u32> {
    let is_filled = |[x, y, _]: [usize; 3]| x % 2 == 0 || y == side - 1 - x / 2;
    places([side, side, 1])
        .map(|at| is_filled(at).into())
        .collect()
}
