//! Measures one value of each voxel of a volume.

use std::{array, mem};

use super::histogram::{Counter, Histogram};
use super::voxels::Voxels;

/// Cells along each axis of the grid in which the foreground is located.
const CELLS: usize = 32;
/// About how many voxels the measures of texture look at.
const SAMPLE: usize = 1 << 18;

/// One value of each voxel: what a source's chain makes of the components.
#[derive(Clone, Copy)]
pub enum Reading {
    Component(usize),
    Negated,
    Length,
}

#[derive(Clone, Copy)]
pub struct Channel<'a> {
    pub voxels: &'a Voxels<'a>,
    pub reading: Reading,
}

/// How values change along rows.
pub struct Texture {
    /// About the standard deviation of the noise.
    pub noise: f64,
    pub whole_numbers: bool,
    /// The share of the changes that lie between two flat runs.
    pub clean_steps: f64,
    /// The share of the changes that are by 1.
    pub unit_steps: f64,
}

/// Where the voxels of interest are.
pub struct Foreground {
    /// The corners of the cells that hold them, from 0 to 1 along each axis.
    pub corners: Vec<[f64; 3]>,
    /// How many of them lie side by side along x, on average.
    pub mean_run: f64,
    /// Their share of all voxels.
    pub share: f64,
}

impl Channel<'_> {
    pub fn chain(&self) -> String {
        match self.reading {
            Reading::Component(0) => String::new(),
            Reading::Component(index) => {
                let factors =
                    (0..self.voxels.components).map(|c| if c == index { "1" } else { "0" });
                format!("mul({}) | sum", factors.collect::<Vec<_>>().join(", "))
            }
            Reading::Negated => "mul(-1)".into(),
            Reading::Length => "length".into(),
        }
    }

    /// The values of the voxels at `indices`.
    fn values(&self, indices: impl Iterator<Item = usize>) -> Vec<f32> {
        let (voxels, components) = (self.voxels, self.voxels.components);
        let component = |index: usize| move |voxel: usize| voxel * components + index;
        match self.reading {
            Reading::Component(index) => voxels.values(indices.map(component(index))),
            Reading::Negated => voxels.values(indices).into_iter().map(|x| -x).collect(),
            Reading::Length => {
                let all = voxels
                    .values(indices.flat_map(|voxel| voxel * components..(voxel + 1) * components));
                let length = |voxel: &[f32]| voxel.iter().fold(0.0, |sum, x| x.hypot(sum));
                all.chunks(components).map(length).collect()
            }
        }
    }

    /// All rows, as they lie in memory.
    fn stored_rows(&self) -> impl Iterator<Item = Vec<f32>> {
        let [width, height, depth] = self.voxels.layout.extent();
        (0..height * depth).map(move |row| self.values(row * width..(row + 1) * width))
    }

    /// Rows along the world's x, spread by the golden ratio so that no pattern hides from them.
    fn some_rows(&self) -> impl Iterator<Item = Vec<f32>> {
        let (length, rows) = self.voxels.rows();
        let wanted = SAMPLE.div_ceil(length);
        let spread = move |i: usize| ((i as f64 * 0.618_033_988_75).fract() * rows as f64) as usize;
        let chosen = (0..wanted.min(rows)).map(move |i| if wanted < rows { spread(i) } else { i });
        chosen.map(|row| self.values(self.voxels.row(row)))
    }

    pub fn histogram(&self) -> Histogram {
        let mut counter = Counter::around(median(self.some_rows().flatten()));
        self.stored_rows().flatten().for_each(|x| counter.add(x));
        counter.finish()
    }

    /// The median of the first and last voxels of rows.
    pub fn rim(&self) -> f64 {
        let ends = |row: Vec<f32>| [row[0], row[row.len() - 1]];
        median(self.some_rows().flat_map(ends)).into()
    }

    pub fn texture(&self) -> Texture {
        let (mut changes, mut clean, mut unit, mut whole_numbers) = (0, 0, 0, true);
        let mut differences = Vec::new();
        for row in self.some_rows() {
            whole_numbers &= row.iter().all(|x| x.fract() == 0.0 || !x.is_finite());
            for &[before, left, right, after] in row.array_windows() {
                differences.push((right - left).abs());
                if (right - left).abs() > 0.0 {
                    changes += 1;
                    clean += u32::from(before == left && right == after);
                    unit += u32::from((right - left).abs() == 1.0);
                }
            }
        }
        Texture {
            noise: median(differences).into(),
            whole_numbers,
            clean_steps: f64::from(clean) / f64::from(changes.max(1)),
            unit_steps: f64::from(unit) / f64::from(changes.max(1)),
        }
    }

    pub fn foreground(&self, holds: impl Fn(f64) -> bool) -> Foreground {
        let [width, height, depth] = self.voxels.layout.extent();
        let cells = self.voxels.extent.map(|side| side.min(CELLS));
        // What each stored coordinate adds to the index of its cell.
        let [columns, rows, slices] = [0, 1, 2].map(|stored| {
            let (axis, places) = self.voxels.places_along(stored);
            let cell =
                |at: usize| at * cells[axis] / self.voxels.extent[axis] * CELLS.pow(axis as u32);
            places.map(cell).collect::<Vec<_>>()
        });
        let run_axis = self.voxels.stored_axis(0);
        // Whether the voxel before each along the world's x is inside.
        let mut before = vec![false; [1, width, width * height][run_axis]];
        let (mut counts, mut runs) = (vec![0_u64; CELLS.pow(3)], 0_u64);
        for (index, row) in self.stored_rows().enumerate() {
            let (y, z) = (index % height, index / height);
            if run_axis == 0 || (run_axis == 1 && y == 0) {
                before.fill(false);
            }
            for (x, value) in row.into_iter().enumerate() {
                let inside = holds(value.into());
                counts[columns[x] + rows[y] + slices[z]] += u64::from(inside);
                let was_inside = mem::replace(&mut before[[0, x, y * width + x][run_axis]], inside);
                runs += u64::from(inside && !was_inside);
            }
        }
        let total = counts.iter().sum::<u64>() as f64;
        Foreground {
            share: total / (width * height * depth) as f64,
            corners: corners_of_full_cells(&counts, cells),
            mean_run: (total / runs.max(1) as f64).max(1.0),
        }
    }
}

/// Leaves out the cells that hold only specks.
fn corners_of_full_cells(counts: &[u64], cells: [usize; 3]) -> Vec<[f64; 3]> {
    let enough = counts.iter().max().unwrap_or(&0) / 16;
    let corners = |index: usize| {
        let cell = [index % CELLS, index / CELLS % CELLS, index / CELLS / CELLS];
        (0..8).map(move |corner: usize| {
            array::from_fn(|axis| (cell[axis] + (corner >> axis & 1)) as f64 / cells[axis] as f64)
        })
    };
    let full = (0..counts.len()).filter(|&index| counts[index] > enough);
    full.flat_map(corners).collect()
}

/// Of the finite values; 0 if there are none.
fn median(values: impl IntoIterator<Item = f32>) -> f32 {
    let mut values: Vec<f32> = values.into_iter().filter(|x| x.is_finite()).collect();
    match values.len() {
        0 => 0.0,
        count => *values.select_nth_unstable_by(count / 2, f32::total_cmp).1,
    }
}
