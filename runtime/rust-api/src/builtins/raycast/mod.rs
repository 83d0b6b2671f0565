//! The volume raycaster. [`CommandList::raycast`] draws [`Source`]s into [`Pixels`].
//!
//! ```
//! use zerun::raycast::{Frame, Pixels, PixelFormat, Source, Style, Transfer, Volume};
//!
//! # fn main() -> zerun::Result<()> {
//! let device = zerun::Device::open_default()?;
//! let voxels = device.buffer_from(&vec![1.0_f32; 32 * 32 * 32])?;
//! let pixels = device.buffer(65 * 65 * 4)?;
//!
//! let orange = Transfer::from_points(&[[0.0; 5], [1.0, 1.0, 0.5, 0.0, 1.0]])?;
//! let style = Style::default().range(0.0, 1.0).transfer(orange).weight(0.5);
//! device.immediate_list()?.raycast(
//!     Pixels::new(&pixels, PixelFormat::Rgba8),
//!     &Volume::new([32; 3]),
//!     &[Source::new(&voxels).style(style)],
//!     &Frame::new([65, 65]),
//! )?;
//! assert_eq!(pixels.to_vec::<[u8; 4]>()?[65 * 32 + 32], [162, 81, 0, 162]);
//! # Ok(())
//! # }
//! ```

#[cfg(feature = "mpi")]
pub mod ranks;

pub use planner::{
    AxisOrder, Brick, Camera, Chain, Frame, Grid, Guard, InvalidSetting, Matrix, Mode, PixelFormat,
    Sampling, Style, Transfer, Viewport, Volume,
};
use zerun_builtins::raycast as planner;

use super::array::Shape;
use crate::{Buffer, CommandList, Error, Pitched, Result, Scalar};

/// One field of a volume in a buffer, and how it is to look.
///
/// Cells lie x fastest, and each is 1 to 4 numbers. Kernels read them in place, so a simulation
/// can be drawn from its own memory.
#[derive(Clone, Debug)]
#[must_use]
pub struct Source<'a> {
    cells: Pitched<'a>,
    components: u32,
    storage: planner::Storage,
    guard: Guard,
    style: Style,
}

impl<'a> Source<'a> {
    /// A source in the default [`Style`]. A `&Buffer` or a [`Pitched`] box of one holds scalars of
    /// f32. A [`&ArrayView`](crate::ArrayView) holds its own type, and its channels are components.
    pub fn new(cells: impl Into<Pitched<'a>>) -> Self {
        let cells = cells.into();
        let (element_type, channels) = match cells.shape {
            Some(shape) => (shape.scalar, shape.channels),
            None => (Scalar::F32, 1),
        };
        Self {
            cells,
            components: channels.try_into().unwrap_or(u32::MAX),
            storage: planner::Storage {
                element_type,
                ..planner::Storage::default()
            },
            guard: Guard::None,
            style: Style::default(),
        }
    }

    /// How many numbers each cell has.
    pub fn components(self, components: u32) -> Self {
        Self { components, ..self }
    }

    /// The type of those numbers: `u8`, `u16`, `i16`, `u32`, `i32` or `f32`. The address and the
    /// pitches are multiples of its size.
    pub fn element_type(mut self, element_type: Scalar) -> Self {
        self.storage.element_type = element_type;
        self
    }

    /// Says that a stored number x stands for x·`scale` + `offset`, which is then what the chain,
    /// the range and [`CommandList::min_max`] see.
    pub fn rescale(mut self, scale: f64, offset: f64) -> Self {
        (self.storage.scale, self.storage.offset) = (scale, offset);
        self
    }

    /// Says that the axes are stored in another order or direction than the volume's, as
    /// [`Grid::order_in`] finds. Pitches are those of the stored rows and slices.
    pub fn order(mut self, order: AxisOrder) -> Self {
        self.storage.order = order;
        self
    }

    /// Says that the buffer holds four more cells along each axis, with the brick in the middle.
    pub fn guard(self, guard: Guard) -> Self {
        Self { guard, ..self }
    }

    /// How the voxels become colours.
    pub fn style(self, style: Style) -> Self {
        Self { style, ..self }
    }

    /// Comes after planning, which checks the volume and the order.
    fn check_shape(&self, volume: &Volume) -> Result<()> {
        let extent = self.for_planner().stored_extent(volume);
        self.cells.check_shape("a source", self.shape_of(extent))
    }

    fn shape_of(&self, extent: [u64; 3]) -> Shape {
        Shape::new(extent, self.storage.element_type, self.components.into())
    }

    fn for_planner(&self) -> planner::Source<'_> {
        planner::Source {
            view: self.cells.view(),
            components: self.components,
            storage: self.storage,
            guard: self.guard,
            style: &self.style,
        }
    }
}

/// Rows of pixels in a buffer, top row first.
///
/// They are as many as the viewport has. To draw into part of a larger picture, give a [`Pitched`]
/// box with that picture's pitch and the offset of the part's first pixel.
#[derive(Clone, Copy, Debug)]
pub struct Pixels<'a> {
    rows: Pitched<'a>,
    format: PixelFormat,
}

impl<'a> Pixels<'a> {
    /// Pixels in a `&Buffer` or a [`Pitched`] box of one.
    pub fn new(rows: impl Into<Pitched<'a>>, format: PixelFormat) -> Self {
        let rows = rows.into();
        Self { rows, format }
    }

    fn check_shape(&self, name: &str, [width, height]: [u32; 2]) -> Result<()> {
        let scalar = match self.format {
            PixelFormat::RgbaF32 => Scalar::F32,
            _ => Scalar::U8,
        };
        let extent = [width.into(), height.into(), 1];
        self.rows.check_shape(name, Shape::new(extent, scalar, 4))
    }

    fn for_planner(&self) -> planner::Pixels {
        planner::Pixels {
            view: self.rows.view(),
            format: self.format,
        }
    }
}

impl CommandList {
    /// Draws 1 to 16 sources, each of which holds the same brick of `volume`, or all of it.
    ///
    /// Nothing is kept from one run to the next, so a recorded list draws what the sources hold
    /// each time it runs.
    pub fn raycast(
        &mut self,
        picture: Pixels<'_>,
        volume: &Volume,
        sources: &[Source<'_>],
        frame: &Frame,
    ) -> Result<()> {
        let fields: Vec<_> = sources.iter().map(Source::for_planner).collect();
        let pixels = picture.for_planner();
        let plan = planner::draw(&self.traits(), volume, &fields, frame, pixels)?;
        picture.check_shape("the picture", frame.drawn_size())?;
        for source in sources {
            source.check_shape(volume)?;
        }
        let reads: Vec<_> = sources.iter().map(|source| source.cells.buffer).collect();
        self.append_plan(plan, &reads, &[picture.rows.buffer])
    }

    /// Writes two f32 to `result`: the least and greatest finite value of the source's chain, with
    /// guard cells left out. If there is none, they are +∞ and −∞.
    pub fn min_max(&mut self, result: &Buffer, volume: &Volume, source: &Source<'_>) -> Result<()> {
        let (field, output) = (source.for_planner(), result.span().into());
        let plan = planner::min_max(&self.traits(), volume, &field, output)?;
        source.check_shape(volume)?;
        self.append_plan(plan, &[source.cells.buffer], &[result])
    }

    /// Copies a source to `snapshot`, with two guard cells on each side. A cell
    /// that the source cannot give takes the nearest voxel that it can.
    ///
    /// The snapshot draws exactly as the source does, given [`Guard::Neighbours`] if the source has
    /// that, and [`Guard::Unused`] otherwise. It holds the stored numbers, in the volume's order.
    pub fn update_guard<'a>(
        &mut self,
        snapshot: impl Into<Pitched<'a>>,
        volume: &Volume,
        source: &Source<'_>,
    ) -> Result<()> {
        let (field, output) = (source.for_planner(), snapshot.into());
        let plan = planner::update_guard(&self.traits(), volume, &field, output.view())?;
        source.check_shape(volume)?;
        let guarded = planner::Source {
            guard: Guard::Unused,
            storage: planner::Storage::default(),
            ..field
        };
        output.check_shape(
            "the snapshot",
            source.shape_of(guarded.stored_extent(volume)),
        )?;
        self.append_plan(plan, &[source.cells.buffer], &[output.buffer])
    }

    /// Joins pictures of this width and height, given front to back, over a premultiplied
    /// background. They are [`PixelFormat::RgbaF32`], drawn on a transparent background.
    pub fn composite(
        &mut self,
        picture: Pixels<'_>,
        size: [u32; 2],
        layers: &[Pixels<'_>],
        background: [f32; 4],
    ) -> Result<()> {
        let inputs: Vec<_> = layers.iter().map(Pixels::for_planner).collect();
        let pixels = picture.for_planner();
        let plan = planner::composite(&self.traits(), size, &inputs, background, pixels)?;
        picture.check_shape("the picture", size)?;
        for layer in layers {
            layer.check_shape("a layer", size)?;
        }
        let reads: Vec<_> = layers.iter().map(|layer| layer.rows.buffer).collect();
        self.append_plan(plan, &reads, &[picture.rows.buffer])
    }
}

/// The indices of `bricks`, which are cells of one grid, in the order in which to composite their
/// pictures of `frame`.
pub fn front_to_back(volume: &Volume, frame: &Frame, bricks: &[Brick]) -> Result<Vec<usize>> {
    Ok(planner::front_to_back(volume, frame, bricks)?)
}

impl From<InvalidSetting> for Error {
    fn from(setting: InvalidSetting) -> Self {
        Self::InvalidArgument(setting.to_string())
    }
}
