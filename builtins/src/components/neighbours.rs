//! Which of its earlier neighbours a voxel has to be united with.
//!
//! Every other voxel sees to its own earlier neighbours. So those neighbours that touch one another
//! are united anyway, and one of each such cluster is enough. None is needed of the cluster that
//! holds the voxel to the left, which is in the same run.

use std::array;
use std::sync::OnceLock;

/// The y and z of the rows, in the order of `kernels/components/rows.h`.
const ROWS: [[i64; 2]; 4] = [[-1, 0], [0, -1], [-1, -1], [1, -1]];
const NEIGHBOURS: usize = 1 + 3 * ROWS.len();
const LEFT: u16 = 1;

/// The x, y and z of a neighbour, counted from the voxel.
fn offset_of(neighbour: usize) -> [i64; 3] {
    let Some(index) = neighbour.checked_sub(1) else {
        return [-1, 0, 0];
    };
    let [y, z] = ROWS[index / 3];
    [index as i64 % 3 - 1, y, z]
}

/// The neighbours that touch the voxel at `place`.
fn touching(place: [i64; 3], connectivity: u32) -> u16 {
    let touches = |&neighbour: &usize| {
        let gaps: [u64; 3] =
            array::from_fn(|axis| offset_of(neighbour)[axis].abs_diff(place[axis]));
        gaps.iter().all(|&gap| gap <= 1) && gaps.iter().sum::<u64>() <= connectivity.into()
    };
    (0..NEIGHBOURS)
        .filter(touches)
        .map(|neighbour| 1 << neighbour)
        .sum()
}

/// For each set of neighbours that have the voxel's id, those that it needs.
fn needed(connectivity: u32) -> Vec<u16> {
    let of_voxel = touching([0; 3], connectivity);
    let of_neighbour: [u16; NEIGHBOURS] =
        array::from_fn(|it| touching(offset_of(it), connectivity));
    let cluster_of = |seed: u16, alike: u16| {
        let (mut cluster, mut unvisited) = (0, seed);
        while unvisited != 0 {
            let neighbour = unvisited.trailing_zeros() as usize;
            cluster |= 1 << neighbour;
            unvisited = (unvisited | of_neighbour[neighbour]) & alike & !cluster;
        }
        cluster
    };
    let needed_of = |alike: u16| {
        let (mut needed, mut rest) = (0, alike & of_voxel);
        while rest != 0 {
            let first = 1 << rest.trailing_zeros();
            needed |= first;
            rest &= !cluster_of(first, alike);
        }
        needed & !LEFT
    };
    (0..1 << NEIGHBOURS).map(needed_of).collect()
}

/// The kernels' `Neighbours`, for the first `rows` and a connectivity of 1 to 3.
pub(super) fn table([width, height]: [u32; 2], rows: u32, connectivity: u32) -> Vec<u8> {
    static NEEDED: [OnceLock<Vec<u16>>; 3] = [const { OnceLock::new() }; 3];
    let needed = NEEDED[connectivity as usize - 1].get_or_init(|| needed(connectivity));
    let mut distances = [0_u32; 16];
    for (neighbour, distance) in distances[..NEIGHBOURS].iter_mut().enumerate() {
        let [x, y, z] = offset_of(neighbour);
        *distance = -(x + i64::from(width) * (y + i64::from(height) * z)) as u32;
    }
    let needed = &needed[..1 << (1 + 3 * rows)];
    [
        bytemuck::cast_slice(&distances),
        bytemuck::cast_slice::<_, u8>(needed),
    ]
    .concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_neighbour_stands_for_those_that_it_touches() {
        let (above_left, above, above_right) = (1 << 1, 1 << 2, 1 << 3);
        let (faces, corners) = (needed(1), needed(3));
        assert_eq!(corners[above_left | above | above_right], above_left as u16);
        assert_eq!(
            corners[above_left | above_right],
            (above_left | above_right) as u16
        );
        assert_eq!(corners[1 | above | above_right], 0);
        assert_eq!(faces[1 | above], above as u16);
        assert_eq!(faces[1 | above_left | above], 0);
        assert_eq!(faces[above_left | above_right], 0);
    }
}
