//! The launches of `kernels/components.cl`, and their arguments.

use zerun_types::Region;

use super::interface::{self, constant};
use super::scratch::{MARKS_AT, Scratch, WORD_BITS};
use super::variants::*;
use super::{Request, neighbours};
use crate::labels::grid::{Grid, chunk_constant, streams};
use crate::{Argument, DeviceTraits, Launch, Plan, Variant};

/// A seam is searched twice, so a CPU's share is several times as long. Several shares to a core
/// even out pieces that lie unevenly.
const SEAMS_PER_SHARE: u64 = 4;
const SHARES_PER_CORE: u64 = 8;
/// The most for one of a CPU's groups.
const RUNS_TO_FLATTEN: u64 = 32 << 10;

/// What a launch does with two runs that touch. `kernels/components/forest.h` explains.
#[derive(Clone, Copy)]
enum Pass {
    Unite,
    Link,
    UniteWithinShares,
    UniteAcrossShares,
}

impl Pass {
    fn number(self) -> u32 {
        match self {
            Self::Unite => interface::UNITE,
            Self::Link => interface::LINK,
            Self::UniteWithinShares => interface::UNITE_WITHIN_SHARES,
            Self::UniteAcrossShares => interface::UNITE_ACROSS_SHARES,
        }
    }

    fn reason(self) -> &'static str {
        match self {
            Self::Unite => "uniting all runs that touch",
            Self::Link => "linking each run to one that it touches",
            Self::UniteWithinShares => "uniting within each group's share",
            Self::UniteAcrossShares => "uniting across the seams of the shares",
        }
    }
}

struct Launcher<'a> {
    request: &'a Request,
    device: &'a DeviceTraits,
    /// The sides that are longer than 1, and then ones. Leaving the others out changes no label.
    extent: [u32; 3],
    voxels: u64,
    words: u64,
    most_runs: u64,
    scratch: Scratch,
}

pub(super) fn plan(request: &Request, device: &DeviceTraits, [input, output]: [Region; 2]) -> Plan {
    let launcher = Launcher::new(request, device, output.bytes() / 4);
    let mut plan = Plan {
        launches: launcher.number_runs(&input),
        scratch_bytes: launcher.scratch.bytes,
        ..Plan::default()
    };
    launcher.unite(&mut plan);
    plan.launches.extend(launcher.number_pieces());
    plan.launches.push(launcher.write(&output));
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
    fn new(request: &'a Request, device: &'a DeviceTraits, voxels: u64) -> Self {
        let mut sides = request
            .extent
            .into_iter()
            .filter(|&side| side > 1 && voxels > 0);
        let extent @ [width, ..] = [(); 3].map(|()| sides.next().unwrap_or(1));
        let most_runs = match request.binary {
            true => voxels / width * width.div_ceil(2),
            false => voxels,
        };
        let words = voxels.div_ceil(WORD_BITS);
        Self {
            request,
            device,
            extent: extent.map(|side| side as u32),
            voxels,
            words,
            most_runs,
            scratch: Scratch::new(words, most_runs),
        }
    }

    fn job(&self, grid: Grid) -> Argument {
        let [width, height, _] = self.extent;
        Argument::value(interface::Job {
            voxels: self.voxels as u32,
            words: self.words as u32,
            width,
            height,
            row_starts: (0..32)
                .step_by(width as usize)
                .map(|bit| 1_u32 << bit)
                .sum(),
            share: grid.share as u32,
            seam_words: self.seam_words() as u32,
        })
    }

    /// A run may reach a row into a share, and is touched from as far as a slice and a row further.
    fn seam_words(&self) -> u64 {
        let [width, height, depth] = self.extent.map(u64::from);
        let slice = if depth > 1 { width * height } else { 0 };
        (slice + 2 * width + 1).div_ceil(WORD_BITS)
    }

    fn serial(&self) -> (u32, u64) {
        (constant::SERIAL, self.device.serial_groups.into())
    }

    /// Only the device knows how many runs there are.
    fn on_runs(&self, variant: &'static Variant, arrays: &[u64]) -> Launch {
        launch(variant, Grid::sparse(self.device, self.most_runs), arrays)
    }

    /// Ranks a table of up to `words`, given after its census, and stores its number of `marks`.
    fn ranking(&self, arrays: [u64; 2], words: u64, marks: Argument) -> [Launch; 2] {
        let [count, mut rank] = [&COUNT, &RANK].map(|variant| Launch {
            constants: vec![chunk_constant(self.device)],
            ..launch(variant, Grid::of_chunks(self.device, words), &arrays)
        });
        rank.arguments.push(marks);
        [count, rank]
    }

    fn number_runs(&self, input: &Region) -> Vec<Launch> {
        let at = self.scratch;
        let mut clear = launch(
            &CLEAR,
            Grid::dense(self.device, 1),
            &[at.runs, at.pieces, at.id_bits],
        );
        clear.arguments.push(Argument::value(self.words as u32));
        let runs = Argument::Scratch(at.runs + MARKS_AT);
        let [count, rank] = self.ranking([at.runs, at.starts], self.words, runs);
        let separate = self.on_runs(&SEPARATE_RUNS, &[at.runs, at.pieces, at.parents]);
        vec![clear, self.find_runs(input), count, rank, separate]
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
        let (at, grid) = (self.scratch, Grid::dense(self.device, self.words));
        let mut launch = launch(variant, grid, &[at.id_bits, at.starts, at.foreground]);
        launch
            .arguments
            .extend([Argument::Pointer(input.start()), self.job(grid)]);
        launch.constants = vec![
            (constant::ID_BYTES, self.request.id_type.bytes()),
            (constant::BINARY, self.request.binary.into()),
            (constant::ALIGNED, obstacle.is_none().into()),
        ];
        launch.reason = obstacle.unwrap_or(launch.reason);
        launch.traffic_bytes = input.bytes() + 12 * self.words;
        launch
    }

    fn unite(&self, plan: &mut Plan) {
        let (device, words) = (self.device, self.words);
        let (cores, least_share) = (
            u64::from(device.compute_units),
            SEAMS_PER_SHARE * self.seam_words(),
        );
        if self.extent[1] == 1 {
            return;
        }
        if device.serial_groups && least_share * cores <= words {
            let grid = Grid::serial(
                words,
                least_share.max(words.div_ceil(SHARES_PER_CORE * cores)),
            );
            self.pass(plan, Pass::UniteWithinShares, grid);
            self.pass(plan, Pass::UniteAcrossShares, grid);
            return;
        }
        let grid = Grid::branching(device, words);
        if !device.serial_groups {
            self.pass(plan, Pass::Link, grid);
            plan.launches.push(self.flatten());
        }
        self.pass(plan, Pass::Unite, grid);
    }

    fn pass(&self, plan: &mut Plan, pass: Pass, grid: Grid) {
        let [width, height, depth] = self.extent;
        let connectivity = (self.request.connectivity as u32).min(if depth > 1 { 3 } else { 2 });
        let rows = match (depth, connectivity) {
            (1, _) => 1,
            (_, 1) => 2,
            _ => 4,
        };
        let at = self.scratch;
        let mut mask = launch(
            &UNITE_MASK,
            grid,
            &[at.id_bits, at.starts, at.foreground, at.parents],
        );
        mask.reason = pass.reason().into();
        mask.arguments.push(self.job(grid));
        mask.constants = vec![
            (constant::CONNECTIVITY, connectivity.into()),
            (constant::ROWS, rows.into()),
            (constant::PASS, pass.number().into()),
            self.serial(),
        ];
        plan.launches.push(mask.clone());
        if self.request.binary {
            return;
        }
        let mut ids = Launch {
            variant: &UNITE_IDS,
            ..mask
        };
        ids.arguments.extend([
            Argument::Pointer(self.request.input.start),
            Argument::Table(0),
        ]);
        ids.constants
            .push((constant::ID_BYTES, self.request.id_type.bytes()));
        plan.tables = neighbours::table([width, height], rows, connectivity);
        plan.launches.push(ids);
    }

    fn flatten(&self) -> Launch {
        let grid = match self.device.serial_groups {
            true => Grid::serial(self.most_runs, RUNS_TO_FLATTEN),
            false => Grid::branching(self.device, self.most_runs),
        };
        Launch {
            constants: vec![self.serial()],
            ..launch(&FLATTEN, grid, &[self.scratch.runs, self.scratch.parents])
        }
    }

    fn number_pieces(&self) -> [Launch; 5] {
        let (at, words) = (self.scratch, self.most_runs.div_ceil(WORD_BITS));
        let [mark, label] = [&MARK_ROOTS, &LABEL_RUNS]
            .map(|step| self.on_runs(step, &[at.runs, at.roots, at.parents]));
        let pieces = Argument::Pointer(self.request.count.start);
        let [count, rank] = self.ranking([at.pieces, at.roots], words, pieces);
        [self.flatten(), mark, count, rank, label]
    }

    fn write(&self, output: &Region) -> Launch {
        let (at, grid) = (self.scratch, Grid::of_words(self.device, self.voxels));
        let streaming = streams(self.device, output);
        let mut launch = launch(&WRITE, grid, &[at.starts, at.foreground, at.parents]);
        launch
            .arguments
            .extend([Argument::Pointer(output.start()), self.job(grid)]);
        launch.constants = vec![self.serial(), (constant::STREAMING, streaming.into())];
        launch.traffic_bytes = output.bytes() + 12 * self.words;
        launch
    }
}
