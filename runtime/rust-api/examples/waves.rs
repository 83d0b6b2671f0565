//! Waves in a box that is spread over MPI ranks, drawn from the simulation's own memory.
//!
//! ```sh
//! cargo build --release -p zerun --features mpi --example waves
//! mpirun -n 4 target/release/examples/waves FOLDER [SIDE]
//! ```
//!
//! Rank 0 writes four frames to the folder, as PPM files.

use std::error::Error;
use std::ops::Range;
use std::path::Path;
use std::{array, env, fs};

use mpi::topology::SimpleCommunicator;
use mpi::traits::Communicator;
use zerun::raycast::ranks::{self, mpi};
use zerun::raycast::{Brick, Camera, Frame, Guard, PixelFormat, Source, Style, Transfer, Volume};
use zerun::{Buffer, Device};

const GUARD: usize = 2;
const FRAMES: u32 = 4;
const PICTURE: [u32; 2] = [400, 300];
const COLOURS: [[f64; 5]; 4] = [
    [0.0, 0.2, 0.6, 1.0, 1.0],
    [0.45, 0.1, 0.2, 1.0, 0.0],
    [0.55, 1.0, 0.2, 0.1, 0.0],
    [1.0, 1.0, 0.8, 0.3, 1.0],
];

fn main() -> Result<(), Box<dyn Error>> {
    let folder = env::args_os().nth(1).ok_or("usage: waves FOLDER [SIDE]")?;
    let side: u32 = env::args().nth(2).map_or(Ok(96), |text| text.parse())?;
    let universe = mpi::initialize().ok_or("MPI has been started already")?;
    let world = universe.world();
    if let Err(error) = simulate(&world, Path::new(&folder), side) {
        eprintln!("rank {}: {error}", world.rank());
        world.abort(1);
    }
    Ok(())
}

fn simulate(world: &SimpleCommunicator, folder: &Path, side: u32) -> Result<(), Box<dyn Error>> {
    let device = Device::open_default()?;
    let part = Part::of(world, side)?;
    let volume = Volume::new([side; 3]).brick(part.brick);
    let pressure = device.buffer_from(&part.two_pulses(side))?;
    let mut velocity = vec![0.0; part.cells.iter().product()];
    let camera = Camera::default().eye([2.2, 1.9, 3.2]).fov(40.0);
    let frame = Frame::new(PICTURE)
        .camera(camera)
        .background([0.0, 0.0, 0.0, 1.0]);

    for number in 0..FRAMES {
        pressure.update(|pressure| {
            for _ in 0..side / 8 {
                part.advance(pressure, &mut velocity);
                part.exchange_guards(world, pressure);
            }
        })?;
        if let Some(pixels) = draw(world, &device, &volume, &pressure, &frame)? {
            fs::create_dir_all(folder)?;
            fs::write(folder.join(format!("waves-{number}.ppm")), ppm(&pixels))?;
        }
    }
    Ok(())
}

/// Gives rank 0 the picture.
fn draw(
    world: &SimpleCommunicator,
    device: &Device,
    volume: &Volume,
    pressure: &Buffer,
    frame: &Frame,
) -> zerun::Result<Option<Vec<u8>>> {
    let source = Source::new(pressure).guard(Guard::Neighbours);
    let [low, high] = ranks::min_max(world, device, volume, &source)?.unwrap_or([-1.0, 1.0]);
    let peak = f64::from(high.max(-low)) / 2.0;
    let style = Style::default().transfer(Transfer::from_points(&COLOURS)?);
    let sources = [source.style(style.range(-peak, peak).weight(5.0))];
    ranks::draw(world, device, volume, &sources, frame, PixelFormat::Rgba8)
}

fn ppm(rgba: &[u8]) -> Vec<u8> {
    let mut file = format!("P6\n{} {}\n255\n", PICTURE[0], PICTURE[1]).into_bytes();
    file.extend(rgba.chunks(4).flat_map(|pixel| &pixel[..3]));
    file
}

/// One rank's brick, stored with guard cells. Those beyond the walls of the box stay 0.
struct Part {
    brick: Brick,
    /// Along each axis, with the guard.
    cells: [usize; 3],
    /// Along each axis, the ranks below and above.
    neighbours: [[Option<i32>; 2]; 3],
}

impl Part {
    fn of(world: &SimpleCommunicator, side: u32) -> Result<Self, Box<dyn Error>> {
        let (rank, ranks) = (world.rank(), world.size());
        let across = (1..=ranks.isqrt()).rfind(|it| ranks % it == 0).unwrap_or(1);
        let parts = [across, 1, ranks / across];
        if side as usize / (parts[2] as usize) < GUARD {
            return Err(format!("a side of {side} is too short for {ranks} ranks").into());
        }
        let brick = Volume::new([side; 3]).split(parts.map(i32::cast_unsigned))?[rank as usize];
        let neighbours = array::from_fn(|axis| {
            let apart: i32 = parts[..axis].iter().product();
            let place = rank / apart % parts[axis];
            let exists = |way: i32| (0..parts[axis]).contains(&(place + way));
            [-1, 1].map(|way| exists(way).then_some(rank + way * apart))
        });
        Ok(Self {
            brick,
            cells: brick.extent.map(|side| side as usize + 2 * GUARD),
            neighbours,
        })
    }

    /// The indices of a box of cells.
    fn indices(&self, [xs, ys, zs]: [Range<usize>; 3]) -> impl Iterator<Item = usize> {
        let [width, height, _] = self.cells;
        let rows = zs.flat_map(move |z| ys.clone().map(move |y| width * (y + height * z)));
        rows.flat_map(move |row| row + xs.start..row + xs.end)
    }

    fn two_pulses(&self, side: u32) -> Vec<f32> {
        let [width, height, depth] = self.cells;
        let pressure = |index: usize| {
            let cell = [
                index % width,
                index / width % height,
                index / width / height,
            ];
            let voxel = |axis: usize| (cell[axis] + self.brick.origin[axis] as usize) as f32;
            let at: [f32; 3] = array::from_fn(|axis| (voxel(axis) - GUARD as f32) / side as f32);
            let pulse = |centre: [f32; 3]| {
                let squared: f32 = (0..3).map(|axis| (at[axis] - centre[axis]).powi(2)).sum();
                (1.0 - 100.0 * squared).max(0.0).powi(3)
            };
            pulse([0.35, 0.45, 0.5]) - pulse([0.65, 0.55, 0.45])
        };
        (0..width * height * depth).map(pressure).collect()
    }

    fn advance(&self, pressure: &mut [f32], velocity: &mut [f32]) {
        let own = || self.indices(self.cells.map(|cells| GUARD..cells - GUARD));
        let pitches = [1, self.cells[0], self.cells[0] * self.cells[1]];
        for at in own() {
            let curve = |pitch| pressure[at - pitch] + pressure[at + pitch] - 2.0 * pressure[at];
            velocity[at] += 0.3 * (curve(pitches[0]) + curve(pitches[1]) + curve(pitches[2]));
        }
        own().for_each(|at| pressure[at] += velocity[at]);
    }

    /// Each axis passes on the guard cells of the axes before it, which fills edges and corners.
    fn exchange_guards(&self, world: &SimpleCommunicator, field: &mut [f32]) {
        for axis in 0..3 {
            let layers = |first: usize| {
                let mut ranges = self.cells.map(|cells| 0..cells);
                ranges[axis] = first..first + GUARD;
                self.indices(ranges)
            };
            let end = self.cells[axis] - GUARD;
            let sides = [(GUARD, 0), (end - GUARD, end)];
            for (neighbour, (own, guard)) in self.neighbours[axis].into_iter().zip(sides) {
                let Some(rank) = neighbour else { continue };
                let mut cells: Vec<f32> = layers(own).map(|at| field[at]).collect();
                let other = world.process_at_rank(rank);
                mpi::point_to_point::send_receive_replace_into(&mut cells[..], &other, &other);
                layers(guard)
                    .zip(cells)
                    .for_each(|(at, cell)| field[at] = cell);
            }
        }
    }
}
