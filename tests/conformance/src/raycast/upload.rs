//! Puts a scene's fields on a device, in memory that shows up any stray read, and draws them.

use std::array;

use zerun::raycast::{AxisOrder, Brick, Frame, Guard, PixelFormat, Pixels, Source, Volume};
use zerun::{Buffer, CommandList, Device, Edge, Pod};

use super::reference::readable_box;
use super::scene::{Field, Scene, places};
use crate::case::Check;
use crate::memory::{Output, guarded};

/// What padding, and cells that may not be read, hold.
const POISON: f32 = 3e30;

/// A brick of a field, with padded rows and slices, against an unmapped page.
pub struct Stored<'a> {
    field: &'a Field,
    buffer: Buffer,
    /// In elements.
    pitches: [usize; 2],
    guard: Guard,
}

impl<'a> Stored<'a> {
    pub fn new(device: &Device, field: &'a Field, brick: Brick, guard: Guard) -> Check<Self> {
        let margin = if guard == Guard::None { 0 } else { 2 };
        let cells = brick.extent.map(|side| side + 2 * margin);
        let AxisOrder { along, reversed } = field.order;
        let stored_cells = along.map(|axis| cells[axis]);
        let as_stored = |cell: [u32; 3]| {
            array::from_fn(|axis| match reversed[axis] {
                false => cell[along[axis]],
                true => stored_cells[axis] - 1 - cell[along[axis]],
            })
        };
        let row = stored_cells[0] as usize * field.components + 3;
        let slice = stored_cells[1] as usize * row + 1;
        let index = |[x, y, z]: [u32; 3]| {
            x as usize * field.components + y as usize * row + z as usize * slice
        };
        let mut floats = vec![POISON; index(stored_cells.map(|side| side - 1)) + field.components];
        let [first, last] = readable_box(field.extent, brick, guard == Guard::Neighbours);
        for cell in places(cells) {
            let at = array::from_fn(|axis| (brick.origin[axis] + cell[axis]).wrapping_sub(margin));
            if (0..3).all(|axis| (first[axis]..=last[axis]).contains(&at[axis])) {
                floats[index(as_stored(cell))..][..field.components]
                    .copy_from_slice(field.cell(at));
            }
        }
        let edge = [Edge::Start, Edge::End][brick.extent[0] as usize % 2];
        Ok(Self {
            field,
            buffer: guarded(device, &field.encode(&floats), edge)?,
            pitches: [row, slice],
            guard,
        })
    }

    pub fn source(&self) -> Source<'_> {
        let (element_type, [scale, offset]) =
            (self.field.element_type, self.field.scale_and_offset);
        let [row, slice] = self.pitches.map(|it| it * element_type.bytes() as usize);
        Source::new(self.buffer.pitched(row).slice_pitch(slice))
            .components(self.field.components as u32)
            .element_type(element_type)
            .rescale(scale, offset)
            .order(self.field.order)
            .guard(self.guard)
            .style(self.field.style())
    }
}

/// Draws a scene in f32.
pub fn draw(device: &Device, scene: &Scene) -> Check<Vec<[f32; 4]>> {
    draw_brick(device, scene, scene.volume().held(), Guard::None)
}

pub fn draw_brick(
    device: &Device,
    scene: &Scene,
    brick: Brick,
    guard: Guard,
) -> Check<Vec<[f32; 4]>> {
    let stored = store(device, scene, brick, guard)?;
    let sources: Vec<_> = stored.iter().map(Stored::source).collect();
    let (volume, mut list) = (scene.volume().brick(brick), device.immediate_list()?);
    pixels_of(
        &mut list,
        &volume,
        &sources,
        &scene.frame(),
        PixelFormat::RgbaF32,
    )
}

pub fn store<'a>(
    device: &Device,
    scene: &'a Scene,
    brick: Brick,
    guard: Guard,
) -> Check<Vec<Stored<'a>>> {
    let store = |field| Stored::new(device, field, brick, guard);
    scene.fields.iter().map(store).collect()
}

/// Draws between canaries, through an immediate list.
pub fn pixels_of<T: Pod>(
    list: &mut CommandList,
    volume: &Volume,
    sources: &[Source<'_>],
    frame: &Frame,
    format: PixelFormat,
) -> Check<Vec<T>> {
    let [width, height] = frame.drawn_size().map(|side| side as usize);
    let output = Output::new(&list.device(), 4, width * height * format.bytes() as usize)?;
    list.raycast(Pixels::new(&output.buffer, format), volume, sources, frame)?;
    output.read()
}
