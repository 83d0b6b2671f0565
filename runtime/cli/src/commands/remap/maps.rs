//! The options that say where pixels come from, and the files behind them.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use zerun::{Buffer, Device, Positions};
use zerun_formats::{Array, SampleType};

use super::camera::Camera;
use super::upload;
use crate::terminal;

#[derive(clap::Args)]
#[command(next_help_heading = "The map")]
#[command(group = clap::ArgGroup::new("maps").required(true).args(["map", "map_x", "undistort"]))]
pub struct MapArguments {
    /// An x and a y for each pixel, in the shape (height, width, 2): floats, or int16
    #[arg(long, value_name = "XY.npy")]
    map: Option<PathBuf>,

    /// 32nds of a pixel to add to an int16 map, as uint16: x in bits 0 to 4, y in bits 5 to 9
    #[arg(long, value_name = "F.npy", conflicts_with_all = ["map_x", "undistort"])]
    map_fraction: Option<PathBuf>,

    /// An x for each pixel, in the shape (height, width)
    #[arg(long, value_name = "X.npy", requires = "map_y")]
    map_x: Option<PathBuf>,

    /// A y for each pixel, in the same shape
    #[arg(long, value_name = "Y.npy", conflicts_with_all = ["map", "undistort"])]
    map_y: Option<PathBuf>,

    /// Undo the distortion of the lens that this file describes
    #[arg(long, value_name = "CAMERA.json")]
    undistort: Option<PathBuf>,

    /// The map holds displacements: add each pixel's own x and y
    #[arg(long, conflicts_with = "undistort")]
    relative: bool,
}

/// A map in a device's memory.
pub struct Map {
    pub size: [usize; 2],
    buffers: Buffers,
    relative: bool,
}

enum Buffers {
    Pairs(Buffer),
    Planes(Buffer, Buffer),
    Whole(Buffer),
    FixedPoint(Buffer, Buffer),
}

impl MapArguments {
    pub fn files(&self) -> Vec<&PathBuf> {
        let maps = [&self.map, &self.map_fraction, &self.map_x, &self.map_y];
        maps.into_iter()
            .chain([&self.undistort])
            .flatten()
            .collect()
    }

    pub fn load(&self, device: &Device, source_size: [usize; 2]) -> Result<Map> {
        let (size, buffers) = match (&self.map, &self.map_x, &self.map_y, &self.undistort) {
            (Some(xy), ..) => pairs(device, xy, self.map_fraction.as_deref())?,
            (_, Some(x), Some(y), _) => planes(device, x, y)?,
            (.., Some(camera)) => (source_size, undistortion(device, camera, source_size)?),
            _ => unreachable!("the parser requires a map"),
        };
        Ok(Map {
            size,
            buffers,
            relative: self.relative,
        })
    }
}

impl Map {
    pub fn positions(&self) -> Positions<'_> {
        let positions = match &self.buffers {
            Buffers::Pairs(xy) => Positions::pairs(xy),
            Buffers::Planes(x, y) => Positions::planes(x, y),
            Buffers::Whole(xy) => Positions::whole(xy),
            Buffers::FixedPoint(xy, fractions) => Positions::fixed_point(xy, fractions),
        };
        positions.relative(self.relative)
    }

    pub fn has_whole_pixels(&self) -> bool {
        matches!(self.buffers, Buffers::Whole(_))
    }
}

fn pairs(device: &Device, path: &Path, fractions: Option<&Path>) -> Result<([usize; 2], Buffers)> {
    let (size, xy) = read(path, 2)?;
    let buffers = match (xy.layout().sample_type(), fractions) {
        (SampleType::I16, None) => Buffers::Whole(upload::<i16>(device, xy)?),
        (SampleType::I16, Some(fractions)) => {
            let fractions = read_beside(fractions, path, size)?;
            Buffers::FixedPoint(
                upload::<i16>(device, xy)?,
                upload::<u16>(device, fractions)?,
            )
        }
        (_, None) => Buffers::Pairs(upload::<f32>(device, xy)?),
        (other, Some(_)) => {
            bail!(
                "{}: it holds {other}, but --map-fraction goes with int16",
                path.display()
            )
        }
    };
    Ok((size, buffers))
}

fn planes(device: &Device, x_path: &Path, y_path: &Path) -> Result<([usize; 2], Buffers)> {
    let (size, x) = read(x_path, 1)?;
    let x = upload::<f32>(device, x)?;
    let y = upload::<f32>(device, read_beside(y_path, x_path, size)?)?;
    Ok((size, Buffers::Planes(x, y)))
}

fn undistortion(device: &Device, path: &Path, [width, height]: [usize; 2]) -> Result<Buffers> {
    let camera = Camera::read(path, [width, height])?;
    let map = device.buffer(width * height * size_of::<[f32; 2]>())?;
    map.update(|map| camera.fill_map(map, width))?;
    Ok(Buffers::Pairs(map))
}

/// Reads a map of `components` numbers to a pixel, and gives its width and height.
fn read(path: &Path, components: usize) -> Result<([usize; 2], Array)> {
    terminal::progress(format_args!("Reading {}", path.display()));
    let array = zerun_formats::read(path)?;
    let shape = array.layout().shape();
    match shape[..] {
        [height, width] if components == 1 => Ok(([width, height], array)),
        [height, width, last] if last == components => Ok(([width, height], array)),
        _ => {
            let wanted = if components == 1 {
                "(height, width)"
            } else {
                "(height, width, 2)"
            };
            bail!(
                "{}: its shape is {shape:?}, but this map must be {wanted}",
                path.display()
            )
        }
    }
}

/// Reads the plane that completes the map in `first`.
fn read_beside(path: &Path, first: &Path, [width, height]: [usize; 2]) -> Result<Array> {
    let (size, array) = read(path, 1)?;
    ensure!(
        size == [width, height],
        "{}: it is {} x {} pixels, but {} is {width} x {height}",
        path.display(),
        size[0],
        size[1],
        first.display()
    );
    Ok(array)
}
