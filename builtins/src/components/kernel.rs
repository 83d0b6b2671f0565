//! The launches of `kernels/components.cl`, and their arguments.

use bytemuck::NoUninit;

use super::{Request, neighbours};
use crate::labels::grid::{Grid, TALLY_BYTES};
use crate::registry::kernel_module;
use crate::{Argument, DeviceTraits, KernelModule, Launch, Plan, Region, Variant};

static MODULE: KernelModule = kernel_module!("components");

const fn step(name: &'static str, entry_point: &'static str, chosen_when: &'static str) -> Variant {
    Variant {
        operation: "label",
        name,
        module: &MODULE,
        entry_point,
        chosen_when,
    }
}

const ALWAYS: &str = "always";
const EACH_TABLE: &str = "for the runs, and then for the pieces";

static FIND_RUNS: Variant = step(
    "components.find_runs",
    "components_find_runs",
    "on a CPU, or at any alignment",
);
static FIND_RUNS_ALIGNED: Variant = step(
    "components.find_runs.aligned",
    "components_find_runs",
    "on a GPU, if the input is aligned to 16 bytes",
);
static COUNT: Variant = step("components.count", "components_count", EACH_TABLE);
static RANK: Variant = step("components.rank", "components_rank", EACH_TABLE);
static SEPARATE_RUNS: Variant = step(
    "components.separate_runs",
    "components_separate_runs",
    ALWAYS,
);
static UNITE: Variant = step(
    "components.unite",
    "components_unite",
    "if there is more than one row",
);
static FIND_ROOTS: Variant = step("components.find_roots", "components_find_roots", ALWAYS);
static LABEL_RUNS: Variant = step("components.label_runs", "components_label_runs", ALWAYS);
static WRITE: Variant = step("components.write", "components_write", ALWAYS);

#[rustfmt::skip]
pub(crate) static VARIANTS: &[&Variant] = &[
    &FIND_RUNS, &FIND_RUNS_ALIGNED, &COUNT, &RANK, &SEPARATE_RUNS, &UNITE, &FIND_ROOTS, &LABEL_RUNS, &WRITE,
];

/// The ids of the specialization constants.
mod constant {
    pub const ID_BYTES: u32 = 0;
    pub const BINARY: u32 = 1;
    pub const ALIGNED: u32 = 2;
    pub const CONNECTIVITY: u32 = 3;
    pub const ROWS: u32 = 4;
    pub const SERIAL: u32 = 5;
}

const WORD_VOXELS: u64 = 32;
/// Where the kernels' `Census` has its number of marks, and its size.
const MARKS_AT: u64 = TALLY_BYTES + 4;
const CENSUS_BYTES: u64 = MARKS_AT + 4;

#[repr(C)]
#[derive(Clone, Copy, NoUninit)]
struct Job {
    voxels: u32,
    words: u32,
    width: u32,
    height: u32,
    row_starts: u32,
    share: u32,
}

/// The offset of each array in scratch memory.
struct Scratch {
    runs: u64,
    pieces: u64,
    starts: u64,
    foreground: u64,
    roots: u64,
    parents: u64,
    bytes: u64,
}

impl Scratch {
    fn new(words: u64, most_runs: u64) -> Self {
        let mut end = 0_u64;
        let mut take = |bytes| {
            let start = end.next_multiple_of(256);
            end = start + bytes;
            start
        };
        Self {
            runs: take(CENSUS_BYTES),
            pieces: take(CENSUS_BYTES),
            starts: take(8 * words),
            foreground: take(4 * words),
            roots: take(8 * most_runs.div_ceil(WORD_VOXELS)),
            // Writing loads, and never uses, the label before the first and the one after the last.
            parents: take(4 * most_runs + 4),
            bytes: end,
        }
    }
}

struct Launcher<'a> {
    request: &'a Request,
    device: &'a DeviceTraits,
    /// The sides that are longer than 1, and then ones. Leaving the others out changes no label.
    extent: [u64; 3],
    voxels: u64,
    words: u64,
    most_runs: u64,
    scratch: Scratch,
}

pub(super) fn plan(request: &Request, device: &DeviceTraits, input: &Region) -> Plan {
    let launcher = Launcher::new(request, device, input);
    let Scratch {
        runs,
        pieces,
        starts,
        roots,
        parents,
        bytes,
        ..
    } = launcher.scratch;
    let (most_runs, root_words) = (launcher.most_runs, launcher.most_runs.div_ceil(WORD_VOXELS));
    let on_runs =
        |variant, arrays: &[u64]| launch(variant, Grid::sparse(device, most_runs), arrays);
    let mut plan = Plan {
        scratch_bytes: bytes,
        ..Plan::default()
    };
    plan.launches.push(launcher.find_runs(input));
    plan.launches.extend(launcher.ranking(
        [runs, starts],
        launcher.words,
        Argument::Scratch(runs + MARKS_AT),
    ));
    plan.launches
        .push(on_runs(&SEPARATE_RUNS, &[runs, pieces, parents]));
    if launcher.extent[1] > 1 {
        let unite = launcher.unite(&mut plan.tables);
        plan.launches.push(unite);
    }
    plan.launches.push(launcher.find_roots(root_words));
    plan.launches.extend(launcher.ranking(
        [pieces, roots],
        root_words,
        Argument::Pointer(request.count.start),
    ));
    plan.launches
        .push(on_runs(&LABEL_RUNS, &[runs, roots, parents]));
    plan.launches.push(launcher.write());
    plan
}

/// A launch whose first arguments are these arrays in scratch memory.
fn launch(variant: &'static Variant, grid: Grid, arrays: &[u64]) -> Launch {
    Launch {
        variant,
        reason: variant.chosen_when.into(),
        constants: Vec::new(),
        group_size: [grid.group_size, 1, 1],
        group_count: [grid.groups, 1, 1],
        arguments: arrays.iter().copied().map(Argument::Scratch).collect(),
        traffic_bytes: 0,
    }
}

impl<'a> Launcher<'a> {
    fn new(request: &'a Request, device: &'a DeviceTraits, input: &Region) -> Self {
        let voxels = input.bytes() / request.id_type.bytes();
        let mut sides = request
            .extent
            .into_iter()
            .filter(|&side| side > 1 && voxels > 0);
        let extent @ [width, ..] = [(); 3].map(|()| sides.next().unwrap_or(1));
        let most_runs = match request.binary {
            true => voxels / width * width.div_ceil(2),
            false => voxels,
        };
        let words = voxels.div_ceil(WORD_VOXELS);
        Self {
            request,
            device,
            extent,
            voxels,
            words,
            most_runs,
            scratch: Scratch::new(words, most_runs),
        }
    }

    fn job(&self, grid: Grid) -> Argument {
        let [width, height, _] = self.extent.map(|side| side as u32);
        Argument::value(Job {
            voxels: self.voxels as u32,
            words: self.words as u32,
            width,
            height,
            row_starts: (0..32)
                .step_by(width as usize)
                .map(|bit| 1_u32 << bit)
                .sum(),
            share: grid.share as u32,
        })
    }

    fn id_constants(&self) -> Vec<(u32, u64)> {
        vec![
            (constant::ID_BYTES, self.request.id_type.bytes()),
            (constant::BINARY, self.request.binary.into()),
        ]
    }

    fn serial(&self) -> (u32, u64) {
        (constant::SERIAL, self.device.serial_groups.into())
    }

    fn find_runs(&self, input: &Region) -> Launch {
        let obstacle = match self.device.serial_groups {
            true => Some("a CPU loads from any address".into()),
            false => input.misalignment(16),
        };
        let variant = if obstacle.is_some() {
            &FIND_RUNS
        } else {
            &FIND_RUNS_ALIGNED
        };
        let Scratch {
            runs,
            starts,
            foreground,
            ..
        } = self.scratch;
        let grid = Grid::dense(self.device, self.words);
        let mut launch = launch(variant, grid, &[runs, starts, foreground]);
        launch
            .arguments
            .extend([Argument::Pointer(input.start()), self.job(grid)]);
        launch.constants = self.id_constants();
        launch
            .constants
            .push((constant::ALIGNED, obstacle.is_none().into()));
        launch.reason = obstacle.unwrap_or(launch.reason);
        launch.traffic_bytes = input.bytes() + 12 * self.words;
        launch
    }

    /// Ranks a table of up to `words`, given after its census, and stores its number of `marks`.
    fn ranking(&self, arrays: [u64; 2], words: u64, marks: Argument) -> [Launch; 2] {
        let grid = Grid::of_chunks(self.device, words.max(1));
        let mut rank = launch(&RANK, grid, &arrays);
        rank.arguments.push(marks);
        [launch(&COUNT, grid, &arrays), rank]
    }

    fn unite(&self, tables: &mut Vec<u8>) -> Launch {
        let [width, height, depth] = self.extent.map(|side| side as u32);
        let connectivity = (self.request.connectivity as u32).min(if depth > 1 { 3 } else { 2 });
        let rows = match (depth, connectivity) {
            (1, _) => 1,
            (_, 1) => 2,
            _ => 4,
        };
        *tables = neighbours::table([width, height], rows, connectivity);
        let Scratch {
            starts,
            foreground,
            parents,
            ..
        } = self.scratch;
        let grid = Grid::branching(self.device, self.words);
        let mut launch = launch(&UNITE, grid, &[starts, foreground, parents]);
        let input = Argument::Pointer(self.request.input.start);
        launch
            .arguments
            .extend([input, Argument::Table(0), self.job(grid)]);
        launch.constants = self.id_constants();
        launch.constants.extend([
            (constant::CONNECTIVITY, connectivity.into()),
            (constant::ROWS, rows.into()),
            self.serial(),
        ]);
        launch
    }

    fn find_roots(&self, root_words: u64) -> Launch {
        let Scratch {
            runs,
            roots,
            parents,
            ..
        } = self.scratch;
        Launch {
            constants: vec![self.serial()],
            ..launch(
                &FIND_ROOTS,
                Grid::branching(self.device, root_words),
                &[runs, roots, parents],
            )
        }
    }

    fn write(&self) -> Launch {
        let Scratch {
            starts,
            foreground,
            parents,
            ..
        } = self.scratch;
        let grid = Grid::of_words(self.device, self.voxels);
        let mut launch = launch(&WRITE, grid, &[starts, foreground, parents]);
        launch
            .arguments
            .extend([Argument::Pointer(self.request.output.start), self.job(grid)]);
        launch.constants.push(self.serial());
        launch.traffic_bytes = 4 * self.voxels + 12 * self.words;
        launch
    }
}
