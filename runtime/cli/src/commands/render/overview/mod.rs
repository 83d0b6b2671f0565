//! Makes a scene that shows a volume of which nothing is known.
//!
//! Labels become coloured surfaces, and a body in thick slices is cut open. Anything else becomes a
//! lit cloud in which the background is clear and objects of a typical thickness are nearly opaque.

mod channel;
mod framing;
mod histogram;
mod look;
mod palette;

use std::array;
use std::path::Path;

use super::scene::{Clip, Interpolation, List, Mode, Scene, Source};
use crate::terminal;
use channel::{Channel, Reading};
use look::Look;

const PICTURE_SIDE: f64 = 768.0;
const BACKGROUND: [f64; 3] = [0.04, 0.05, 0.07];
/// Light that crosses a typical object is dimmed by e to this power.
const OPTICAL_DEPTH: f64 = 2.5;
/// The share of a body's height that is left below the cut.
const CUT: f64 = 0.6;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Cloud,
    /// A scan whose slices are too thick to give a good surface, but that has an inside to show.
    Section,
    Labels,
    /// Labels with one id, which may be blended.
    Mask,
}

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

    fn has_thick_slices(&self) -> bool {
        self.extent[2] >= 8 && self.spacing[2] >= 3.0 * self.spacing[0].max(self.spacing[1])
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
    let (looks, kind) = match voxels.components {
        1 => scalar_look(voxels),
        _ => (component_looks(voxels), Kind::Cloud),
    };
    if looks.iter().all(|look| look.foreground.share == 0.0) {
        terminal::note("warning: the picture is empty, as every value is 0 or not finite");
    }
    let longest = voxels.extent.into_iter().max().unwrap_or(1) as f64;
    let source = |look| source(file, look, weight(look, kind, voxels));
    let mut scene = Scene {
        size: List(size.unwrap_or(voxels.picture_size())),
        step: rounded((longest / 500.0).clamp(0.05, 0.5)),
        specular: false,
        background: BACKGROUND.into(),
        spacing: Some(List(voxels.spacing)),
        source: looks.iter().map(source).collect(),
        ..Scene::default()
    };
    match kind {
        Kind::Cloud => scene.lighting = !voxels.is_slice(),
        Kind::Section => scene.step /= 2.0,
        Kind::Labels => (scene.mode, scene.interpolation) = (Mode::Iso, Interpolation::Nearest),
        Kind::Mask => (scene.mode, scene.step) = (Mode::Iso, scene.step / 2.0),
    }
    aim(&mut scene, voxels, kind, subject(&looks));
    scene
}

fn aim(scene: &mut Scene, voxels: &Voxels<'_>, kind: Kind, mut corners: Vec<[f64; 3]>) {
    let sides @ [width, depth, height] = voxels.sides();
    let aspect = f64::from(scene.size.0[0]) / f64::from(scene.size.0[1]);
    if voxels.is_slice() {
        scene.camera = framing::face_on(sides, aspect);
        return;
    }
    if kind == Kind::Section {
        let heights = || corners.iter().map(|corner| corner[2]);
        let (bottom, top) = (heights().fold(1.0, f64::min), heights().fold(0.0, f64::max));
        let cut = bottom + CUT * (top - bottom);
        corners.iter_mut().for_each(|it| it[2] = it[2].min(cut));
        scene.clip.push(Clip {
            point: Some(List([0.0, 0.0, rounded((cut - 0.5) * height)])),
            normal: List([0.0, 0.0, -1.0]),
        });
    }
    let from_above = kind == Kind::Section || height < 0.5 * width.min(depth);
    scene.camera = framing::around(&corners, sides, aspect, from_above);
}

fn scalar_look<'a>(voxels: &'a Voxels<'_>) -> (Vec<Look<'a>>, Kind) {
    let channel = voxels.channel(Reading::Component(0));
    let (histogram, texture) = (channel.histogram(), channel.texture());
    let (look, kind) = if look::holds_labels(&histogram, &texture) {
        match histogram.distinct() {
            2 if !voxels.is_slice() => (Look::mask(channel, &histogram), Kind::Mask),
            _ => (Look::labels(channel, &histogram), Kind::Labels),
        }
    } else if voxels.is_slice() {
        (Look::grey(channel, histogram), Kind::Cloud)
    } else {
        let mut look = Look::scalar(channel, histogram, &texture);
        let is_body = look.transfer == palette::TISSUE && look.foreground.share > 0.3;
        if is_body && voxels.has_thick_slices() {
            look.transfer = palette::SECTION.into();
            (look, Kind::Section)
        } else {
            (look, Kind::Cloud)
        }
    };
    (vec![look], kind)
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
        let tissue = palette::TISSUE.into();
        return vec![Look::bright(length, histogram, &texture, tissue)];
    }
    let stains = measured.into_iter().zip(palette::STAINS);
    stains
        .filter(|((_, histogram), _)| histogram.distinct() > 1)
        .map(|((channel, histogram), colour)| {
            let transfer = if voxels.is_slice() {
                palette::ramp(colour)
            } else {
                palette::tinted(colour)
            };
            Look::bright(channel, histogram, &channel.texture(), transfer)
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

fn weight(look: &Look<'_>, kind: Kind, voxels: &Voxels<'_>) -> f64 {
    let sides = voxels.sides();
    let voxel_width = sides[0] / voxels.extent[0] as f64;
    // Along this way, an alpha of 1 dims light by a factor of e.
    let way = if voxels.is_slice() {
        sides[2] / 4.0
    } else if kind == Kind::Section {
        voxel_width
    } else {
        look.foreground.mean_run * voxel_width * look.mean_alpha / OPTICAL_DEPTH
    };
    sides.into_iter().fold(f64::MAX, f64::min) / (2.0 * way)
}

fn source(file: &Path, look: &Look<'_>, weight: f64) -> Source {
    let root = look.power.map(|power| format!("pow({})", rounded(power)));
    let within_f32 = |x: f64| x.clamp(f32::MIN.into(), f32::MAX.into());
    let rows = look.transfer.iter().map(|row| List(row.map(rounded)));
    Source {
        file: file.into(),
        chain: root.unwrap_or_else(|| look.channel.chain()),
        weight: Some(rounded(weight)),
        range: Some(List(look.range.map(within_f32))),
        transfer: Some(rows.collect()),
    }
}

/// To four significant digits, which read well in a saved scene.
fn rounded(number: f64) -> f64 {
    format!("{number:.3e}").parse().unwrap_or(number)
}
