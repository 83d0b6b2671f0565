//! Makes a scene that shows a volume of which nothing is known.
//!
//! Labels become coloured surfaces. Anything else becomes a lit cloud in which the background is
//! clear and objects of a typical thickness are nearly opaque.

mod channel;
mod framing;
mod histogram;
mod look;

use std::array;
use std::path::Path;

use super::scene::{Interpolation, List, Mode, Scene, Source};
use crate::terminal;
use channel::{Channel, Reading};
use look::Look;

const PICTURE_SIDE: f64 = 768.0;
const BACKGROUND: [f64; 3] = [0.04, 0.05, 0.07];
/// Light that crosses a typical object is dimmed by e to this power.
const OPTICAL_DEPTH: f64 = 2.5;
const CHANNEL_COLOURS: [[f64; 3]; 4] = [
    [1.0, 0.2, 0.25],
    [0.2, 1.0, 0.3],
    [0.25, 0.45, 1.0],
    [1.0, 0.85, 0.2],
];

/// A volume in memory, with its components interleaved and x fastest.
pub struct Voxels<'a> {
    pub values: &'a [f32],
    pub extent: [usize; 3],
    pub components: usize,
    pub spacing: [f64; 3],
}

impl Voxels<'_> {
    fn is_slice(&self) -> bool {
        self.extent[2] == 1
    }

    /// In world units.
    fn sides(&self) -> [f64; 3] {
        let sides = array::from_fn(|axis| self.extent[axis] as f64 * self.spacing[axis]);
        let longest = sides.into_iter().fold(0.0, f64::max);
        sides.map(|side| 2.0 * side / longest)
    }

    /// A square, or the shape of a lone slice.
    fn picture_size(&self) -> [u32; 2] {
        let [width, height, _] = if self.is_slice() {
            self.sides()
        } else {
            [1.0; 3]
        };
        [width, height].map(|side| (PICTURE_SIDE * side / width.max(height)).ceil() as u32)
    }

    fn channel(&self, reading: Reading) -> Channel<'_> {
        let voxels = self;
        Channel { voxels, reading }
    }
}

/// A scene for `voxels`, which come from `file`.
pub fn scene_for(file: &Path, voxels: &Voxels<'_>, size: Option<[u32; 2]>) -> Scene {
    terminal::progress("Choosing a view");
    let (looks, are_labels) = match voxels.components {
        1 => scalar_look(voxels),
        _ => (component_looks(voxels), false),
    };
    let sides = voxels.sides();
    let longest = voxels.extent.into_iter().max().unwrap_or(1) as f64;
    let mut scene = Scene {
        size: List(size.unwrap_or(voxels.picture_size())),
        step: rounded((longest / 500.0).clamp(0.05, 0.5)),
        background: BACKGROUND.into(),
        spacing: Some(List(voxels.spacing)),
        source: looks.iter().map(|it| source(file, it, voxels)).collect(),
        ..Scene::default()
    };
    if are_labels {
        scene.mode = Mode::Iso;
        scene.interpolation = Interpolation::Nearest;
        scene.specular = false;
    }
    let aspect = f64::from(scene.size.0[0]) / f64::from(scene.size.0[1]);
    if voxels.is_slice() {
        scene.camera = framing::face_on(sides, aspect);
    } else {
        scene.lighting = !are_labels;
        scene.camera = framing::around(&subject(&looks), sides, aspect);
    }
    scene
}

/// Also tells whether the values are labels.
fn scalar_look<'a>(voxels: &'a Voxels<'_>) -> (Vec<Look<'a>>, bool) {
    let channel = voxels.channel(Reading::Component(0));
    let (histogram, texture) = (channel.histogram(), channel.texture());
    let are_labels = look::holds_labels(&histogram, &texture);
    let look = if are_labels {
        Look::labels(channel, &histogram)
    } else if voxels.is_slice() {
        Look::grey(channel, histogram)
    } else {
        Look::scalar(channel, histogram, &texture)
    };
    (vec![look], are_labels)
}

/// Signed components are a vector, whose length is shown. Others are stains, each in its colour.
fn component_looks<'a>(voxels: &'a Voxels<'_>) -> Vec<Look<'a>> {
    let channels = (0..voxels.components).map(|index| voxels.channel(Reading::Component(index)));
    let measured: Vec<_> = channels.map(|it| (it, it.histogram())).collect();
    let is_signed = |[low, high]: [f64; 2]| low < -0.25 * high.abs();
    let is_vector = measured.iter().any(|(_, it)| is_signed(it.bulk()));
    if is_vector || measured.iter().all(|(_, it)| it.distinct() < 2) {
        let length = voxels.channel(Reading::Length);
        let (histogram, texture) = (length.histogram(), length.texture());
        return vec![Look::bright(
            length,
            histogram,
            &texture,
            look::TISSUE.into(),
        )];
    }
    let stains = measured.into_iter().zip(CHANNEL_COLOURS);
    stains
        .filter(|((_, histogram), _)| histogram.distinct() > 1)
        .map(|((channel, histogram), colour)| {
            Look::bright(channel, histogram, &channel.texture(), look::tinted(colour))
        })
        .collect()
}

/// The corners of what the picture must hold.
fn subject(looks: &[Look<'_>]) -> Vec<[f64; 3]> {
    let corners = looks.iter().flat_map(|look| &look.foreground.corners);
    let mut corners: Vec<_> = corners.copied().collect();
    if corners.is_empty() {
        corners.extend((0..8).map(|bits| array::from_fn(|axis| f64::from(bits >> axis & 1))));
    }
    corners
}

fn source(file: &Path, look: &Look<'_>, voxels: &Voxels<'_>) -> Source {
    let sides = voxels.sides();
    let thickness = if voxels.is_slice() {
        sides[2] * look.mean_alpha / 2.0
    } else {
        look.foreground.mean_run * sides[0] / voxels.extent[0] as f64
    };
    let shortest = sides.into_iter().fold(f64::MAX, f64::min);
    let weight = OPTICAL_DEPTH * shortest / (2.0 * thickness * look.mean_alpha);
    let root = look.power.map(|power| format!("pow({})", rounded(power)));
    Source {
        file: file.into(),
        chain: root.unwrap_or_else(|| look.channel.chain()),
        weight: Some(rounded(weight)),
        range: Some(List(
            look.range
                .map(|x| x.clamp(f32::MIN.into(), f32::MAX.into())),
        )),
        transfer: Some(
            look.transfer
                .iter()
                .map(|row| List(row.map(rounded)))
                .collect(),
        ),
    }
}

/// To four significant digits, which read well in a saved scene.
fn rounded(number: f64) -> f64 {
    format!("{number:.3e}").parse().unwrap_or(number)
}
