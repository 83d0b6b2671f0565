//! One picture of a volume that is spread over MPI ranks. This needs the cargo feature `mpi`.
//!
//! Every rank of the communicator calls these functions, each with its own brick of one grid of
//! bricks. A rank draws its brick, sends each other rank one strip of that picture, composites its
//! own strip, and sends that to rank 0. So it sends at most 32 bytes for each pixel, however many
//! ranks there are. If a call fails on one rank, it fails on all.

pub use mpi;
use mpi::Count;
use mpi::collective::SystemOperation;
use mpi::datatype::{Partition, PartitionMut};
use mpi::traits::{Communicator, CommunicatorCollectives, Root};

use super::{Brick, Frame, Mode, PixelFormat, Pixels, Source, Volume, front_to_back};
use crate::error::invalid;
use crate::{Device, Result};

/// MPI counts in 32 bits, and a pixel travels as four numbers.
const MOST_PIXELS: u64 = 1 << 28;
const LAYER: PixelFormat = PixelFormat::RgbaF32;

/// Draws the whole volume, and gives rank 0 the tightly packed pixels of the viewport.
///
/// All ranks pass the same `frame` and `format`. The sources need a range, such as [`min_max`]
/// finds, and [`Guard::Neighbours`](super::Guard::Neighbours) for bricks to join without a seam.
/// [`Mode::Maximum`] is refused, since its pictures cannot be composited.
pub fn draw(
    world: &impl Communicator,
    device: &Device,
    volume: &Volume,
    sources: &[Source<'_>],
    frame: &Frame,
    format: PixelFormat,
) -> Result<Option<Vec<u8>>> {
    let size = frame.drawn_size();
    let bricks = gather_bricks(world, volume.held(), size, format)?;
    agree(world, check_mode(frame))?;
    let order = agree(world, front_to_back(volume, frame, &bricks))?;
    let own = agree(world, draw_brick(device, volume, sources, frame))?;

    let strips = Strips::new(size, world.size());
    let layers = exchange_strips(world, &strips, &own);
    let strip_size = [size[0], strips.rows(world.rank())];
    let background = frame.background_colour();
    let joined = join(device, &layers, &order, strip_size, background, format);
    Ok(gather_strips(
        world,
        &strips,
        &agree(world, joined)?,
        format,
    ))
}

/// The least and greatest finite value of the source's chain in the whole volume, if there is one.
pub fn min_max(
    world: &impl Communicator,
    device: &Device,
    volume: &Volume,
    source: &Source<'_>,
) -> Result<Option<[f32; 2]>> {
    let measure = || {
        let result = device.buffer(size_of::<[f32; 2]>())?;
        device.immediate_list()?.min_max(&result, volume, source)?;
        result.to_vec::<f32>()
    };
    let own = agree(world, measure())?;
    let mut least = [0.0_f32; 2];
    world.all_reduce_into(&[own[0], -own[1]], &mut least, SystemOperation::min());
    let [low, high] = [least[0], -least[1]];
    Ok((low <= high).then_some([low, high]))
}

fn check_mode(frame: &Frame) -> Result<()> {
    match frame.drawn_mode() {
        Mode::Maximum => Err(invalid!(
            "a maximum-intensity projection cannot be drawn across ranks"
        )),
        _ => Ok(()),
    }
}

/// Fails on all ranks if `result` is an error on any, so that none waits for one that has left.
fn agree<T>(world: &impl Communicator, result: Result<T>) -> Result<T> {
    let own = if result.is_ok() {
        world.size()
    } else {
        world.rank()
    };
    let mut first_failed = own;
    world.all_reduce_into(&own, &mut first_failed, SystemOperation::min());
    if result.is_ok() && first_failed < world.size() {
        return Err(invalid!("rank {first_failed} failed, and reports why"));
    }
    result
}

/// Each rank's brick, once it is sure that all ranks will exchange the same number of pixels.
fn gather_bricks(
    world: &impl Communicator,
    Brick { origin, extent }: Brick,
    [width, height]: [u32; 2],
    format: PixelFormat,
) -> Result<Vec<Brick>> {
    let own = [origin, extent, [width, height, format as u32]];
    let mut all = vec![[[0; 3]; 3]; world.size() as usize];
    let numbers = all.as_flattened_mut().as_flattened_mut();
    world.all_gather_into(own.as_flattened(), numbers);
    if let Some(rank) = all.iter().position(|other| other[2] != all[0][2]) {
        return Err(invalid!(
            "ranks 0 and {rank} differ in the size or the format of the picture"
        ));
    }
    if u64::from(width) * u64::from(height) > MOST_PIXELS {
        return Err(invalid!(
            "the picture has {width} × {height} pixels, but ranks exchange at most {MOST_PIXELS}"
        ));
    }
    let brick = |&[origin, extent, _]: &[[u32; 3]; 3]| Brick { origin, extent };
    Ok(all.iter().map(brick).collect())
}

fn draw_brick(
    device: &Device,
    volume: &Volume,
    sources: &[Source<'_>],
    frame: &Frame,
) -> Result<Vec<f32>> {
    let layer = device.buffer(picture_bytes(frame.drawn_size(), LAYER))?;
    let clear = frame.clone().background([0.0; 4]);
    let mut list = device.immediate_list()?;
    list.raycast(Pixels::new(&layer, LAYER), volume, sources, &clear)?;
    layer.to_vec()
}

/// Gives this rank's strip of every rank's picture, by rank.
fn exchange_strips(world: &impl Communicator, strips: &Strips, own: &[f32]) -> Vec<f32> {
    let (counts, starts) = strips.in_words(LAYER);
    let count = counts[world.rank() as usize];
    let received_counts = vec![count; counts.len()];
    let received_starts: Vec<_> = (0..world.size()).map(|rank| rank * count).collect();
    let mut layers = vec![0.0; count as usize * counts.len()];
    world.all_to_all_varcount_into(
        &Partition::new(own, counts, starts),
        &mut PartitionMut::new(&mut layers[..], received_counts, received_starts),
    );
    layers
}

fn join(
    device: &Device,
    layers: &[f32],
    order: &[usize],
    size: [u32; 2],
    background: [f32; 4],
    format: PixelFormat,
) -> Result<Vec<u32>> {
    // With more ranks than rows, some have no strip.
    if layers.is_empty() {
        return Ok(Vec::new());
    }
    let all = device.buffer_from(layers)?;
    let layer_of = |rank: &usize| all.slice(rank * picture_bytes(size, LAYER)..);
    let buffers = order.iter().map(layer_of).collect::<Result<Vec<_>>>()?;
    let layers: Vec<_> = buffers.iter().map(|it| Pixels::new(it, LAYER)).collect();
    let strip = device.buffer(picture_bytes(size, format))?;
    let mut list = device.immediate_list()?;
    list.composite(Pixels::new(&strip, format), size, &layers, background)?;
    strip.to_vec()
}

fn gather_strips(
    world: &impl Communicator,
    strips: &Strips,
    own: &[u32],
    format: PixelFormat,
) -> Option<Vec<u8>> {
    let root = world.process_at_rank(0);
    if world.rank() != 0 {
        root.gather_varcount_into(own);
        return None;
    }
    let (counts, starts) = strips.in_words(format);
    let mut words = vec![0_u32; picture_bytes(strips.size, format) / 4];
    root.gather_varcount_into_root(own, &mut PartitionMut::new(&mut words[..], counts, starts));
    Some(bytemuck::cast_slice(&words).to_vec())
}

fn picture_bytes([width, height]: [u32; 2], format: PixelFormat) -> usize {
    width as usize * height as usize * format.bytes() as usize
}

/// A picture's rows, shared evenly among the ranks.
struct Strips {
    size: [u32; 2],
    ranks: Count,
}

impl Strips {
    fn new(size: [u32; 2], ranks: Count) -> Self {
        Self { size, ranks }
    }

    fn first_row(&self, rank: Count) -> u32 {
        (i64::from(self.size[1]) * i64::from(rank) / i64::from(self.ranks)) as u32
    }

    fn rows(&self, rank: Count) -> u32 {
        self.first_row(rank + 1) - self.first_row(rank)
    }

    /// The length and the start of each rank's strip, in 32-bit words.
    fn in_words(&self, format: PixelFormat) -> (Vec<Count>, Vec<Count>) {
        let words = |rows| (picture_bytes([self.size[0], rows], format) / 4) as Count;
        let strip = |rank| (words(self.rows(rank)), words(self.first_row(rank)));
        (0..self.ranks).map(strip).unzip()
    }
}
