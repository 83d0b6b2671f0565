//! The options that say where pixels come from, and the files behind them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, bail, ensure};
use zerun::{Buffer, Device, Positions};
use zerun_formats::{Array, Axis, Geometry, Layout, Resampling, Scalar};

use super::affine::resampling_of;
use super::camera::CameraArguments;
use super::field::{Field, Units};
use crate::terminal;

/// How many maps for pictures of different sizes or places are kept.
const KEPT_MAPS: usize = 4;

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

    /// Undo the distortion of the lens that this file describes: JSON, YAML, XML or NPZ, as OpenCV,
    /// ROS and NumPy save them
    #[arg(long, value_name = "CAMERA")]
    undistort: Option<PathBuf>,

    #[command(flatten)]
    camera: CameraArguments,

    /// The map holds displacements: add each pixel's own x and y
    #[arg(long, conflicts_with = "undistort")]
    relative: bool,

    /// What the map's numbers are [default: world for displacements that have a spacing, as ITK's
    /// do; else pixels]
    #[arg(long, value_enum, ignore_case = true, conflicts_with_all = ["undistort", "map_fraction"])]
    map_units: Option<Units>,
}

/// Gives each picture its map, which is built once for all that are alike.
pub struct Maps<'a> {
    device: &'a Device,
    arguments: &'a MapArguments,
    source: MapSource<'a>,
    built: Mutex<Vec<(Grid, Arc<Map>)>>,
}

/// All that a map may depend on: the size of a picture, and its place.
type Grid = ([usize; 2], Geometry);

enum MapSource<'a> {
    Pixels(Arc<Map>),
    Field(Box<Field>, &'a Path),
    Camera(&'a Path),
}

/// A map in a device's memory.
pub struct Map {
    pub size: [usize; 2],
    pub resampling: Resampling,
    buffers: Buffers,
    relative: bool,
}

enum Buffers {
    Pairs(Buffer),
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

    pub fn load<'a>(&'a self, device: &'a Device) -> Result<Maps<'a>> {
        let source = match (&self.map, &self.map_x, &self.map_y, &self.undistort) {
            (Some(xy), ..) => self.pairs(device, xy)?,
            (_, Some(x), Some(y), _) => self.planes(device, x, y)?,
            (.., Some(camera)) => {
                // It is read for each size of picture, but a wrong name is to fail only once.
                camera
                    .metadata()
                    .with_context(|| camera.display().to_string())?;
                MapSource::Camera(camera)
            }
            _ => unreachable!("the parser requires a map"),
        };
        Ok(Maps {
            device,
            arguments: self,
            source,
            built: Mutex::default(),
        })
    }

    fn pairs<'a>(&self, device: &Device, path: &'a Path) -> Result<MapSource<'a>> {
        let (size, xy) = read(path, 2)?;
        match (xy.layout().sample_type(), &self.map_fraction) {
            (Scalar::I16, fractions) if self.map_units != Some(Units::World) => {
                let read_fractions =
                    |it: &PathBuf| anyhow::Ok(read_beside(it, path, size)?.into_vec()?);
                let fractions = fractions.as_ref().map(read_fractions).transpose()?;
                let map =
                    Map::of_whole_pixels(device, size, xy.into_vec()?, fractions, self.relative)?;
                Ok(MapSource::Pixels(map.into()))
            }
            (_, None) => {
                let geometry = xy.layout().geometry().clone();
                let values = bytemuck::cast_vec(xy.into_vec::<f32>()?);
                self.floats(device, path, size, values, geometry)
            }
            (other, Some(_)) => bail!(
                "{}: it holds {other}, but --map-fraction goes with int16",
                path.display()
            ),
        }
    }

    fn planes<'a>(
        &self,
        device: &Device,
        x_path: &'a Path,
        y_path: &Path,
    ) -> Result<MapSource<'a>> {
        let (size, x) = read(x_path, 1)?;
        let geometry = x.layout().geometry().clone();
        let y: Vec<f32> = read_beside(y_path, x_path, size)?.into_vec()?;
        let values = x
            .into_vec::<f32>()?
            .into_iter()
            .zip(y)
            .map(Into::into)
            .collect();
        self.floats(device, x_path, size, values, geometry)
    }

    fn floats<'a>(
        &self,
        device: &Device,
        path: &'a Path,
        size: [usize; 2],
        values: Vec<[f32; 2]>,
        geometry: Geometry,
    ) -> Result<MapSource<'a>> {
        let relative = self.relative;
        if !self
            .map_units
            .map_or(geometry.is_oriented(), |it| it == Units::World)
        {
            return Ok(MapSource::Pixels(
                Map::of_floats(device, size, values, relative)?.into(),
            ));
        }
        let field = Field {
            values,
            size,
            geometry,
            relative,
        };
        Ok(MapSource::Field(field.into(), path))
    }
}

impl Maps<'_> {
    pub fn have_whole_pixels(&self) -> bool {
        matches!(&self.source, MapSource::Pixels(map) if map.has_whole_pixels())
    }

    pub fn for_picture(&self, picture: &Layout) -> Result<Arc<Map>> {
        let size @ [width, height] = [picture.width(), picture.height()];
        match &self.source {
            MapSource::Pixels(map) => Ok(map.clone()),
            MapSource::Camera(path) => self.built_once((size, Geometry::default()), || {
                let camera = self.arguments.camera.read(path, size)?;
                let mut positions = vec![[0.0; 2]; width * height];
                camera.fill_map(&mut positions, width);
                Map::of_floats(self.device, size, positions, false)
            }),
            MapSource::Field(field, path) => {
                self.built_once((size, picture.geometry().clone()), || {
                    self.of_field(field, picture.geometry())
                        .with_context(|| path.display().to_string())
                })
            }
        }
    }

    /// The lock makes other threads wait for a map, instead of building it too.
    fn built_once(&self, key: Grid, build: impl FnOnce() -> Result<Map>) -> Result<Arc<Map>> {
        let mut built = self.built.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, map)) = built.iter().find(|(other, _)| *other == key) {
            return Ok(map.clone());
        }
        let map = Arc::new(build()?);
        built.insert(0, (key, map.clone()));
        built.truncate(KEPT_MAPS);
        Ok(map)
    }

    fn of_field(&self, field: &Field, picture: &Geometry) -> Result<Map> {
        match self
            .arguments
            .map_units
            .map_or_else(|| field.units_for(picture), Ok)?
        {
            Units::Pixels => Map::of_floats(
                self.device,
                field.size,
                field.values.clone(),
                field.relative,
            ),
            Units::World => Ok(Map {
                resampling: Resampling::Onto(field.geometry.clone()),
                ..Map::of_floats(self.device, field.size, field.positions_in(picture)?, false)?
            }),
        }
    }
}

impl Map {
    fn of_floats(
        device: &Device,
        size: [usize; 2],
        values: Vec<[f32; 2]>,
        relative: bool,
    ) -> Result<Self> {
        Ok(Self {
            size,
            resampling: resampling_of(size, relative, |index| values[index]),
            buffers: Buffers::Pairs(device.buffer_from_vec(values)?),
            relative,
        })
    }

    fn of_whole_pixels(
        device: &Device,
        size: [usize; 2],
        xy: Vec<i16>,
        fractions: Option<Vec<u16>>,
        relative: bool,
    ) -> Result<Self> {
        let resampling = resampling_of(size, relative, |index| {
            let bits = fractions.as_ref().map_or(0, |fractions| fractions[index]);
            [0, 1].map(|axis| {
                f32::from(xy[2 * index + axis]) + f32::from(bits >> (5 * axis) & 31) / 32.0
            })
        });
        let xy = device.buffer_from_vec(xy)?;
        let buffers = match fractions {
            Some(fractions) => Buffers::FixedPoint(xy, device.buffer_from_vec(fractions)?),
            None => Buffers::Whole(xy),
        };
        Ok(Self {
            size,
            resampling,
            buffers,
            relative,
        })
    }

    pub fn positions(&self) -> Positions<'_> {
        let positions = match &self.buffers {
            Buffers::Pairs(xy) => Positions::pairs(xy),
            Buffers::Whole(xy) => Positions::whole(xy),
            Buffers::FixedPoint(xy, fractions) => Positions::fixed_point(xy, fractions),
        };
        positions.relative(self.relative)
    }

    pub fn has_whole_pixels(&self) -> bool {
        matches!(self.buffers, Buffers::Whole(_))
    }
}

/// Reads a map of `components` numbers to a pixel, and gives its width and height.
fn read(path: &Path, components: usize) -> Result<([usize; 2], Array)> {
    terminal::progress(format_args!("Reading {}", path.display()));
    let array = zerun_formats::read(path)?.without_scale()?;
    let axes = array
        .layout()
        .axes()
        .into_iter()
        .zip(array.layout().shape());
    let own = axes.filter(|axis| !matches!(axis, (Axis::Time | Axis::Z, 1)));
    let shape: Vec<usize> = own.map(|(_, length)| length).collect();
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
