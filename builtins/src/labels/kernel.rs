//! The launches of `kernels/labels.cl`, and their arguments.

use bytemuck::Zeroable;
use zerun_types::{Region, Scalar};

use super::Request;
use super::grid::{Grid, chunk_constant, streams};
use super::interface::{self, constant};
use super::table::{KEYS_PER_WORD, Table};
use crate::registry::kernel_module;
use crate::{Argument, DeviceTraits, KernelModule, Launch, Variant};

static MODULE: KernelModule = kernel_module!("labels");

const fn step(name: &'static str, entry_point: &'static str, chosen_when: &'static str) -> Variant {
    Variant {
        operation: "exclude-edges",
        name,
        module: &MODULE,
        entry_point,
        chosen_when,
    }
}

const ALWAYS: &str = "in every round";
const BY_ONES: &str = "on a CPU, or at any alignment";
const BY_FOURS: &str = "on a GPU, if input and output are aligned to four ids";

static CLEAR: Variant = step("labels.clear", "labels_clear", ALWAYS);
static MARK: Variant = step("labels.mark", "labels_mark", BY_ONES);
static MARK_QUADS: Variant = step("labels.mark.quads", "labels_mark", BY_FOURS);
static UNMARK: Variant = step(
    "labels.unmark_edges",
    "labels_unmark_edges",
    "if there is an edge",
);
static COUNT: Variant = step("labels.count", "labels_count", ALWAYS);
static RANK: Variant = step("labels.rank", "labels_rank", ALWAYS);
static TABULATE: Variant = step("labels.tabulate", "labels_tabulate", "in round 0");
static RELABEL: Variant = step("labels.relabel", "labels_relabel", BY_ONES);
static RELABEL_QUADS: Variant = step("labels.relabel.quads", "labels_relabel", BY_FOURS);

#[rustfmt::skip]
pub(crate) static VARIANTS: &[&Variant] =
    &[&CLEAR, &MARK, &MARK_QUADS, &UNMARK, &COUNT, &RANK, &TABULATE, &RELABEL, &RELABEL_QUADS];

/// Room for the kernels' state, which comes before the table in the scratch memory.
pub(super) const STATE_BYTES: u64 = size_of::<interface::State>().next_multiple_of(256) as u64;

pub(super) struct Launcher<'a> {
    request: &'a Request,
    device: &'a DeviceTraits,
    table: Table,
    /// Why voxels move one at a time, unless they move by fours.
    obstacle: Option<String>,
    streams: bool,
}

impl<'a> Launcher<'a> {
    pub fn new(
        request: &'a Request,
        device: &'a DeviceTraits,
        volumes: [Region; 2],
        table: Table,
    ) -> Self {
        let quad_bytes = 4 * request.id_type.bytes();
        let obstacle = if device.serial_groups {
            Some("the device runs work-items as the lanes of a vector".into())
        } else {
            volumes
                .iter()
                .find_map(|volume| volume.misalignment(quad_bytes))
        };
        Self {
            request,
            device,
            table,
            obstacle,
            streams: request.id_type.bytes() == 4 && streams(device, &volumes[1]),
        }
    }

    pub fn launches(&self) -> Vec<Launch> {
        (0..self.table.rounds)
            .flat_map(|round| self.round(round))
            .flatten()
            .collect()
    }

    fn round(&self, round: u32) -> [Option<Launch>; 7] {
        let keys = self.table.keys_in(round);
        let words = keys / KEYS_PER_WORD;
        let on_table =
            |variant, steps| self.launch(variant, round, Grid::sparse(self.device, steps));
        let on_chunks = |variant| Launch {
            constants: vec![chunk_constant(self.device)],
            ..self.launch(variant, round, Grid::of_chunks(self.device, words))
        };
        let counts = Argument::Pointer(self.request.counts.start);
        let new_ids = Argument::Scratch(STATE_BYTES + self.table.new_ids_offset());
        let with = |mut launch: Launch, argument: &Argument| {
            launch.arguments.push(argument.clone());
            launch
        };
        [
            Some(on_table(&CLEAR, words)),
            Some(self.pass([&MARK, &MARK_QUADS], round, 1)),
            self.unmark_edges(round),
            Some(on_chunks(&COUNT)),
            Some(with(on_chunks(&RANK), &counts)),
            (round == 0).then(|| with(on_table(&TABULATE, keys), &new_ids)),
            Some(with(
                self.pass([&RELABEL, &RELABEL_QUADS], round, 2),
                &new_ids,
            )),
        ]
    }

    /// The later rounds seldom have work, so their launches must end soon.
    fn grid(&self, steps: u64, round: u32) -> Grid {
        match round {
            0 => Grid::dense(self.device, steps),
            _ => Grid::sparse(self.device, steps),
        }
    }

    fn vector(&self) -> u64 {
        if self.obstacle.is_some() { 1 } else { 4 }
    }

    /// A launch with the arguments that every kernel starts with.
    fn launch(&self, variant: &'static Variant, round: u32, grid: Grid) -> Launch {
        let [width, height, _] = self.request.occupied_extent().map(|side| side.max(1));
        let job = interface::Job {
            voxels: self.request.voxels(),
            keys: self.table.keys,
            small_ids: self.table.small_ids,
            round,
            share: grid.share,
            row_back: width.next_multiple_of(self.vector()),
            slice_back: width * height,
            keep_ids: self.request.keep_ids.into(),
            padding: 0,
        };
        let reason = match round {
            0 => "round 0".into(),
            _ => format!("round {round}, for ids from {}", self.table.small_ids),
        };
        Launch {
            variant,
            reason,
            constants: Vec::new(),
            group_size: [grid.group_size, 1, 1],
            group_count: [grid.groups, 1, 1],
            arguments: vec![
                Argument::Scratch(0),
                Argument::Scratch(STATE_BYTES),
                Argument::value(job),
            ],
            traffic_bytes: 0,
        }
    }

    /// A launch that reads voxels, `vector` at a time.
    fn on_voxels(&self, variant: &'static Variant, round: u32, grid: Grid, vector: u64) -> Launch {
        let Request {
            input,
            output,
            id_type,
            ..
        } = *self.request;
        let mut launch = self.launch(variant, round, grid);
        let signed = id_type == Scalar::I32;
        launch.constants = vec![
            (constant::ID_BYTES, id_type.bytes()),
            (constant::SIGNED, signed.into()),
            (constant::VECTOR, vector),
        ];
        launch
            .arguments
            .extend([input.start, output.start].map(Argument::Pointer));
        launch
    }

    /// A pass over every voxel, which streams through as many `volumes`.
    fn pass(&self, [ones, quads]: [&'static Variant; 2], round: u32, volumes: u64) -> Launch {
        let voxels = self.request.voxels();
        let variant = if self.obstacle.is_some() { ones } else { quads };
        let grid = self.grid(voxels.div_ceil(self.vector()), round);
        let mut launch = self.on_voxels(variant, round, grid, self.vector());
        if let Some(obstacle) = &self.obstacle {
            launch.reason = format!("{}; {obstacle}", launch.reason);
        }
        launch.constants.extend([
            (constant::FIRST_ROUND, (round == 0).into()),
            (constant::AS_LANES, self.device.serial_groups.into()),
            (constant::STREAMING, (round == 0 && self.streams).into()),
        ]);
        if round == 0 {
            launch.traffic_bytes = volumes * voxels * self.request.id_type.bytes();
        }
        launch
    }

    fn unmark_edges(&self, round: u32) -> Option<Launch> {
        let faces = [0, 1, 2].map(|axis| self.faces(axis));
        let largest = faces.iter().map(|faces| faces.voxels).max();
        let grid = self.grid(largest.filter(|&voxels| voxels > 0)?, round);
        let mut launch = self.on_voxels(&UNMARK, round, grid, 1);
        launch.group_count[1] = 3;
        launch.arguments.extend(faces.map(Argument::value));
        Some(launch)
    }

    fn faces(&self, axis: usize) -> interface::Faces {
        let extent = self.request.occupied_extent();
        if !self.request.axes[axis] || extent[axis] <= 1 {
            return Zeroable::zeroed();
        }
        let voxels = self.request.voxels() / extent[axis];
        let layer_stride: u64 = extent[..axis].iter().product();
        // A face of one run is walked as runs of one voxel, which takes no division.
        let (run_voxels, run_stride) = if voxels == layer_stride {
            (1, 1)
        } else {
            (layer_stride, layer_stride * extent[axis])
        };
        let last_layer_offset = layer_stride * (extent[axis] - 1);
        interface::Faces {
            voxels,
            run_voxels,
            run_stride,
            last_layer_offset,
        }
    }
}
