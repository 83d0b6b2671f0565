//! A scene as plain data, which both the reference and a device can draw.

use std::{array, fmt};

use zerun::Scalar;
use zerun::raycast::{AxisOrder, Camera, Frame, Mode, Sampling, Style, Transfer, Volume};

#[derive(Clone, Debug)]
pub struct Scene {
    pub extent: [u32; 3],
    pub spacing: [f64; 3],
    /// The unit vector of each axis in the world.
    pub axes: [[f64; 3]; 3],
    pub size: [u32; 2],
    pub camera: Camera,
    pub mode: Mode,
    pub sampling: Sampling,
    pub step: f64,
    pub specular: bool,
    pub lighting: bool,
    pub background: [f32; 4],
    /// A point and a normal for each.
    pub clips: Vec<[[f64; 3]; 2]>,
    pub bricks: [u32; 3],
    pub show_bricks: bool,
    pub fields: Vec<Field>,
}

#[derive(Clone)]
pub struct Field {
    pub extent: [u32; 3],
    pub components: usize,
    /// The stored numbers, each of which the element type holds exactly.
    pub values: Vec<f32>,
    pub element_type: Scalar,
    pub scale_and_offset: [f64; 2],
    /// How the values, which are in the volume's order here, lie on the device.
    pub order: AxisOrder,
    pub chain: Option<&'static [Stage]>,
    pub weight: f64,
    pub range: Option<[f64; 2]>,
    pub transfer: Transfer,
}

#[derive(Clone, Copy, Debug)]
pub enum Stage {
    Add(&'static [f64]),
    Mul(&'static [f64]),
    Pow(&'static [f64]),
    Length,
    Sum,
}

/// Every (x, y, z) of a box, x fastest.
pub fn places([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    let rows = (0..depth).flat_map(move |z| (0..height).map(move |y| (y, z)));
    rows.flat_map(move |(y, z)| (0..width).map(move |x| [x, y, z]))
}

impl Scene {
    /// All else is as a new [`Frame`] has it, but for a far plane that spares the reference work.
    pub fn new(size: [u32; 2], fields: Vec<Field>) -> Self {
        Self {
            extent: fields[0].extent,
            spacing: [1.0; 3],
            axes: [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
            size,
            camera: Camera::default().far(7.0),
            mode: Mode::Volume,
            sampling: Sampling::Linear,
            step: 0.5,
            specular: true,
            lighting: false,
            background: [0.0; 4],
            clips: Vec::new(),
            bricks: [1; 3],
            show_bricks: false,
            fields,
        }
    }

    pub fn volume(&self) -> Volume {
        Volume::new(self.extent)
            .directions(self.axes)
            .spacing(self.spacing)
    }

    pub fn frame(&self) -> Frame {
        let frame = Frame::new(self.size)
            .camera(self.camera)
            .mode(self.mode)
            .sampling(self.sampling)
            .step(self.step)
            .specular(self.specular)
            .lighting(self.lighting)
            .background(self.background)
            .bricks(self.bricks)
            .show_bricks(self.show_bricks);
        let clip = |frame: Frame, &[point, normal]: &[[f64; 3]; 2]| frame.clip(point, normal);
        self.clips.iter().fold(frame, clip)
    }
}

impl Field {
    /// Scalars with the range 0 to 1, in the default style.
    pub fn new(extent: [u32; 3], value: impl FnMut([u32; 3]) -> f32) -> Self {
        Self {
            extent,
            components: 1,
            values: places(extent).map(value).collect(),
            element_type: Scalar::F32,
            scale_and_offset: [1.0, 0.0],
            order: AxisOrder::default(),
            chain: None,
            weight: 2.0,
            range: Some([0.0, 1.0]),
            transfer: Transfer::default(),
        }
    }

    pub fn cell(&self, at: [u32; 3]) -> &[f32] {
        let [x, y, z] = at.map(|it| it as usize);
        let [width, height, _] = self.extent.map(|it| it as usize);
        &self.values[(x + width * (y + height * z)) * self.components..][..self.components]
    }

    /// Components that it lacks are 0.
    pub fn voxel(&self, at: [u32; 3]) -> [f64; 4] {
        let (cell, [scale, offset]) = (self.cell(at), self.scale_and_offset);
        array::from_fn(|c| cell.get(c).map_or(0.0, |&x| f64::from(x) * scale + offset))
    }

    /// The bytes of `numbers` in its element type, saturated.
    pub fn encode(&self, numbers: &[f32]) -> Vec<u8> {
        let numbers = numbers.iter();
        match self.element_type {
            Scalar::U8 => numbers.map(|&x| x as u8).collect(),
            Scalar::U16 => numbers.flat_map(|&x| (x as u16).to_ne_bytes()).collect(),
            Scalar::I16 => numbers.flat_map(|&x| (x as i16).to_ne_bytes()).collect(),
            Scalar::I32 => numbers.flat_map(|&x| (x as i32).to_ne_bytes()).collect(),
            Scalar::U32 => numbers.flat_map(|&x| (x as u32).to_ne_bytes()).collect(),
            _ => numbers.flat_map(|x| x.to_ne_bytes()).collect(),
        }
    }

    pub fn style(&self) -> Style {
        let mut style = Style::default().weight(self.weight);
        if let Some([low, high]) = self.range {
            style = style.range(low, high);
        }
        if let Some(stages) = self.chain {
            let words: Vec<_> = stages.iter().map(Stage::text).collect();
            style = style.chain(words.join("|").parse().expect("the chain is valid"));
        }
        style.transfer(self.transfer.clone())
    }
}

impl Stage {
    fn text(&self) -> String {
        format!("{self:?}").to_lowercase().replace(['[', ']'], "")
    }
}

impl fmt::Debug for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (components, chain, range) = (self.components, self.chain, self.range);
        write!(
            f,
            "{components} of {:?}, {:?}, chain {chain:?}, range {range:?}",
            self.element_type, self.order
        )
    }
}
