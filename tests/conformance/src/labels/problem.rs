//! An exclusion of labels on edges, its plain reference, and seeded inputs for it.

use std::collections::{BTreeSet, HashMap};

use zerun::{Buffer, CommandList, ExcludeOptions, LabelCounts, Labels, Scalar};
use zerun_builtins::labels::Request;
use zerun_types::Span;

use crate::Random;

#[derive(Clone, Debug)]
pub struct Problem {
    pub id_type: Scalar,
    pub extent: [usize; 3],
    pub axes: [bool; 3],
    pub keep_ids: bool,
    pub ids: Vec<i64>,
}

/// How the ids of a random problem are spread.
#[derive(Clone, Copy, Debug)]
pub enum Spread {
    /// Boxes of a few small ids, on a background.
    Small,
    /// Boxes of ids from the whole range of the type, the least and the greatest among them.
    Wide,
    /// Another id for nearly every voxel, from the whole range.
    Noise,
    /// Noise in the top bits and the bottom bits only, so that every digit of an id matters.
    Clustered,
}

impl Problem {
    /// All axes count, and ids are renumbered.
    pub fn new(id_type: Scalar, extent: [usize; 3], ids: Vec<i64>) -> Self {
        Self {
            id_type,
            extent,
            axes: [true; 3],
            keep_ids: false,
            ids,
        }
    }

    pub fn random(
        random: &mut Random,
        id_type: Scalar,
        extent: [usize; 3],
        spread: Spread,
    ) -> Self {
        let (box_size, mask, forced): (_, _, &[u32]) = match spread {
            Spread::Small => (4, 0x7f, &[0, 0]),
            Spread::Wide => (3, u32::MAX, &[0, 1, u32::MAX, u32::MAX >> 1, 1 << 31]),
            Spread::Noise => (1, u32::MAX, &[]),
            Spread::Clustered => (1, 0xff00_0007, &[]),
        };
        let seed = random.bits();
        let id = |voxel| {
            let [x, y, z] = coordinates(voxel, extent).map(|at| (at / box_size) as u64);
            let random = &mut Random::new(seed ^ x ^ y << 21 ^ z << 42);
            let drawn = random.bits() as u32 & mask;
            let bits = forced
                .get(random.within(0..=15))
                .map_or(drawn, |&bits| bits);
            match id_type {
                Scalar::U8 => i64::from(bits as u8),
                Scalar::U16 => i64::from(bits as u16),
                Scalar::I32 => i64::from(bits.cast_signed()),
                _ => i64::from(bits),
            }
        };
        Self {
            axes: [(); 3].map(|()| random.within(0..=3) > 0),
            keep_ids: random.within(0..=2) == 0,
            ..Self::new(
                id_type,
                extent,
                (0..extent.iter().product()).map(id).collect(),
            )
        }
    }

    /// The ids as they lie in memory.
    pub fn bytes(&self) -> Vec<u8> {
        let bytes = |id: &i64| {
            id.to_le_bytes()
                .into_iter()
                .take(self.id_type.bytes() as usize)
        };
        self.ids.iter().flat_map(bytes).collect()
    }

    pub fn request(&self, input: Span, output: Span, counts: Span) -> Request {
        Request {
            input,
            output,
            counts,
            id_type: self.id_type,
            extent: self.extent.map(|side| side as u64),
            axes: self.axes,
            keep_ids: self.keep_ids,
        }
    }

    /// Appends the exclusion, given a buffer that holds [`Self::bytes`].
    pub fn append(
        &self,
        list: &mut CommandList,
        input: &Buffer,
        output: &Buffer,
    ) -> zerun::Result<LabelCounts> {
        let options = ExcludeOptions::default()
            .axes(self.axes)
            .keep_ids(self.keep_ids);
        list.exclude_edges(
            output,
            Labels::new(input, self.extent, self.id_type),
            options,
        )
    }

    fn is_on_edge(&self, voxel: usize) -> bool {
        let at = coordinates(voxel, self.extent);
        (0..3).any(|axis| {
            let last = self.extent[axis] - 1;
            self.axes[axis] && last > 0 && (at[axis] == 0 || at[axis] == last)
        })
    }

    /// The output, and how many ids are kept and removed.
    pub fn solve(&self) -> (Vec<i64>, [u32; 2]) {
        let objects = || {
            self.ids
                .iter()
                .copied()
                .enumerate()
                .filter(|&(_, id)| id > 0)
        };
        let on_edges = objects().filter(|&(voxel, _)| self.is_on_edge(voxel));
        let removed: BTreeSet<i64> = on_edges.map(|(_, id)| id).collect();
        let mut kept = BTreeSet::new();
        kept.extend(
            objects()
                .map(|(_, id)| id)
                .filter(|id| !removed.contains(id)),
        );
        let renumber = |(id, rank)| (id, if self.keep_ids { id } else { rank });
        let new_ids: HashMap<i64, i64> = kept.iter().copied().zip(1..).map(renumber).collect();
        let output = self
            .ids
            .iter()
            .map(|id| new_ids.get(id).copied().unwrap_or(0));
        (output.collect(), [kept.len() as u32, removed.len() as u32])
    }

    pub fn check(&self, output: &[u8], counts: [u32; 2]) -> Result<(), String> {
        let (expected, expected_counts) = self.solve();
        let Self {
            id_type,
            extent,
            axes,
            keep_ids,
            ..
        } = self;
        let summary = format!("{extent:?} of {id_type:?}, axes {axes:?}, keep_ids {keep_ids}");
        let voxels = output.chunks(id_type.bytes() as usize);
        for (voxel, (bytes, expected)) in voxels.zip(expected).enumerate() {
            let got = bytes.iter().rfold(0, |id, &byte| id << 8 | i64::from(byte));
            if got != expected {
                let id = self.ids[voxel];
                return Err(format!(
                    "voxel {voxel}, id {id}, is {got}, not {expected}: {summary}"
                ));
            }
        }
        if counts != expected_counts {
            return Err(format!(
                "kept and removed {counts:?}, not {expected_counts:?}: {summary}"
            ));
        }
        Ok(())
    }
}

fn coordinates(voxel: usize, [width, height, _]: [usize; 3]) -> [usize; 3] {
    [
        voxel % width,
        voxel / width % height,
        voxel / width / height,
    ]
}
