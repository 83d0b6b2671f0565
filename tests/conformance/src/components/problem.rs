//! A labelling of connected pieces, and its plain reference.

use std::array;

use zerun::{Buffer, CommandList, ComponentCount, Connectivity, LabelOptions, Labels, Scalar};
use zerun_builtins::components::Request;
use zerun_types::Span;

#[derive(Clone, Debug)]
pub struct Problem {
    pub id_type: Scalar,
    pub extent: [usize; 3],
    pub connectivity: Connectivity,
    pub binary: bool,
    /// The bits of each voxel, which fit the type.
    pub ids: Vec<u32>,
}

impl Problem {
    /// With the default options.
    pub fn new(id_type: Scalar, extent: [usize; 3], ids: Vec<u32>) -> Self {
        Self {
            id_type,
            extent,
            connectivity: Connectivity::Corners,
            binary: false,
            ids,
        }
    }

    /// The ids as they lie in memory.
    pub fn bytes(&self) -> Vec<u8> {
        let bytes = |id: &u32| {
            id.to_le_bytes()
                .into_iter()
                .take(self.id_type.bytes() as usize)
        };
        self.ids.iter().flat_map(bytes).collect()
    }

    pub fn request(&self, input: Span, output: Span, count: Span) -> Request {
        Request {
            input,
            output,
            count,
            id_type: self.id_type,
            extent: self.extent.map(|side| side as u64),
            connectivity: self.connectivity,
            binary: self.binary,
        }
    }

    /// Appends the labelling, given a buffer that holds [`Self::bytes`].
    pub fn append(
        &self,
        list: &mut CommandList,
        input: &Buffer,
        output: &Buffer,
    ) -> zerun::Result<ComponentCount> {
        let options = LabelOptions::default()
            .connectivity(self.connectivity)
            .binary(self.binary);
        list.label_components(
            output,
            Labels::new(input, self.extent, self.id_type),
            options,
        )
    }

    /// The ways from a voxel to its neighbours.
    fn steps(&self) -> Vec<[isize; 3]> {
        let is_step = |step: &[isize; 3]| {
            let axes = step.iter().filter(|&&part| part != 0).count();
            let fits = (0..3).all(|axis| step[axis] == 0 || self.extent[axis] > 1);
            fits && (1..=self.connectivity as usize).contains(&axes)
        };
        let all = (0..27).map(|index| [index % 3 - 1, index / 3 % 3 - 1, index / 9 - 1]);
        all.filter(is_step).collect()
    }

    /// The labels and their number, by a flood fill from each voxel that has none yet.
    pub fn solve(&self) -> (Vec<u32>, u32) {
        let (steps, [width, height, _]) = (self.steps(), self.extent);
        let joins = |a: u32, b: u32| a == b || (self.binary && b != 0);
        let (mut labels, mut count, mut pending) = (vec![0; self.ids.len()], 0, Vec::new());
        for (seed, &id) in self.ids.iter().enumerate() {
            if id != 0 && labels[seed] == 0 {
                count += 1;
                labels[seed] = count;
                pending.push(seed);
            }
            while let Some(voxel) = pending.pop() {
                let at = [
                    voxel % width,
                    voxel / width % height,
                    voxel / width / height,
                ];
                for step in &steps {
                    let to @ [x, y, z] =
                        array::from_fn(|axis| at[axis].wrapping_add_signed(step[axis]));
                    if (0..3).any(|axis| to[axis] >= self.extent[axis]) {
                        continue;
                    }
                    let next = (z * height + y) * width + x;
                    if labels[next] == 0 && joins(id, self.ids[next]) {
                        labels[next] = count;
                        pending.push(next);
                    }
                }
            }
        }
        (labels, count)
    }

    pub fn check(&self, labels: &[u32], count: u32) -> Result<(), String> {
        let (expected, expected_count) = self.solve();
        let Self {
            id_type,
            extent,
            connectivity,
            binary,
            ..
        } = self;
        let summary = format!("{extent:?} of {id_type:?}, {connectivity:?}, binary {binary}");
        match (0..expected.len()).find(|&voxel| labels[voxel] != expected[voxel]) {
            Some(voxel) => Err(format!(
                "voxel {voxel} is {}, not {}: {summary}",
                labels[voxel], expected[voxel]
            )),
            None if count == expected_count => Ok(()),
            None => Err(format!(
                "the count is {count}, not {expected_count}: {summary}"
            )),
        }
    }
}
