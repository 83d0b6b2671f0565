//! Makes a scene that shows a volume of which nothing is known.
//!
//! Labels become coloured surfaces, and a body in thick slices is cut open. Anything else becomes a
//! lit cloud in which the background is clear and objects of a typical thickness are nearly opaque.

mod channel;
mod framing;
mod histogram;
mod look;
mod palette;
mod voxels;

use std::array;

use glam::{DMat3, DVec3};
use zerun_formats::Layout;

use super::scene::{Clip, Interpolation, List, Mode, Scene, Source};
use channel::{Channel, Reading};
use histogram::Histogram;
use look::Look;
use voxels::Voxels;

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
    Projection,
}

#[derive(Clone, Copy)]
pub struct Wishes {
    pub size: Option<[u32; 2]>,
    pub is_projection: bool,
}

pub struct Overview {
    pub scene: Scene,
    /// Whether there is nothing to see.
    pub is_empty: bool,
}

impl Overview {
    /// For the aligned `samples` of a volume, which are the part of a file that `origin` names.
    pub fn of(layout: &Layout, samples: &[u8], origin: &Source, wishes: Wishes) -> Self {
        let voxels = &Voxels::new(layout, samples);
        let (looks, kind) = match (voxels.components, wishes.is_projection) {
            (_, true) => (projection_looks(voxels), Kind::Projection),
            (1, _) => scalar_look(voxels),
            _ => (component_looks(voxels), Kind::Cloud),
        };
        Self {
            scene: scene_for(voxels, &looks, kind, origin, wishes),
            is_empty: looks.iter().all(|look| look.foreground.share == 0.0),
        }
    }
}

fn scene_for(
    voxels: &Voxels<'_>,
    looks: &[Look<'_>],
    kind: Kind,
    origin: &Source,
    wishes: Wishes,
) -> Scene {
    let longest = voxels.extent.into_iter().max().unwrap_or(1) as f64;
    let source = |look| source(origin, look, weight(look, kind, voxels));
    let mut scene = Scene {
        size: List(wishes.size.unwrap_or_else(|| picture_size(voxels))),
        step: rounded((longest / 500.0).clamp(0.05, 0.5)),
        specular: false,
        background: BACKGROUND.into(),
        source: looks.iter().map(source).collect(),
        ..Scene::default()
    };
    match kind {
        Kind::Cloud => scene.lighting = !voxels.is_slice(),
        Kind::Section => scene.step /= 2.0,
        Kind::Labels => (scene.mode, scene.interpolation) = (Mode::Iso, Interpolation::Nearest),
        Kind::Mask => (scene.mode, scene.step) = (Mode::Iso, scene.step / 2.0),
        Kind::Projection => (scene.mode, scene.background) = (Mode::Mip, vec![0.0; 3]),
    }
    aim(&mut scene, voxels, kind, subject(looks));
    scene
}

/// A square, or the shape of a lone slice.
fn picture_size(voxels: &Voxels<'_>) -> [u32; 2] {
    let sides = voxels.slice_view().map_or(DVec3::ONE, |(_, sides)| sides);
    let [width, height, _] = sides.to_array();
    // The last digits of a side are noise, which must not add a pixel.
    [width, height].map(|side| {
        (PICTURE_SIDE * side / width.max(height) - 1e-6)
            .ceil()
            .max(1.0) as u32
    })
}

/// `corners` run from 0 to 1 along the volume's axes.
fn aim(scene: &mut Scene, voxels: &Voxels<'_>, kind: Kind, corners: Vec<[f64; 3]>) {
    let aspect = f64::from(scene.size.0[0]) / f64::from(scene.size.0[1]);
    if let Some((frame, sides)) = voxels.slice_view() {
        scene.camera = framing::face_on(frame, sides, aspect);
        return;
    }
    // A section is cut along its slices, so that axis is taken for up.
    let frame = match voxels.thick_axis().filter(|_| kind == Kind::Section) {
        Some(0) => DMat3::from_cols(DVec3::Y, DVec3::Z, DVec3::X),
        Some(1) => DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y),
        _ => DMat3::IDENTITY,
    };
    let in_frame = |corner| frame.transpose() * voxels.to_world(corner);
    let mut points: Vec<DVec3> = corners.into_iter().map(in_frame).collect();
    let least = points.iter().copied().fold(DVec3::MAX, DVec3::min);
    let sides = points.iter().copied().fold(DVec3::MIN, DVec3::max) - least;
    if kind == Kind::Section {
        let cut = least.z + CUT * sides.z;
        points
            .iter_mut()
            .for_each(|point| point.z = point.z.min(cut));
        scene.clip.push(Clip {
            point: Some(framing::listed(frame.z_axis * cut)),
            normal: framing::listed(-frame.z_axis),
        });
    }
    let from_above = kind == Kind::Section || sides.z < 0.5 * sides.x.min(sides.y);
    scene.camera = framing::around(frame, &points, sides, aspect, from_above);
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
        if is_body && voxels.thick_axis().is_some() {
            look.transfer = palette::SECTION.into();
            (look, Kind::Section)
        } else {
            (look, Kind::Cloud)
        }
    };
    (vec![look], kind)
}

/// Signed components are a vector, whose length is shown. Others are stains, each in its colour.
fn stains<'a>(voxels: &'a Voxels<'_>) -> Vec<(Channel<'a>, Histogram, Option<[f64; 3]>)> {
    let channels = (0..voxels.components).map(|index| voxels.channel(Reading::Component(index)));
    let measured: Vec<_> = channels.map(|it| (it, it.histogram())).collect();
    let is_signed = |[low, high]: [f64; 2]| low < -0.25 * high.abs();
    let is_vector = measured.iter().any(|(_, it)| is_signed(it.bulk()));
    if is_vector || measured.iter().all(|(_, it)| it.distinct() < 2) {
        let length = voxels.channel(Reading::Length);
        return vec![(length, length.histogram(), None)];
    }
    let stains = measured.into_iter().zip(palette::STAINS);
    stains
        .filter(|((_, histogram), _)| histogram.distinct() > 1)
        .map(|((channel, histogram), colour)| (channel, histogram, Some(colour)))
        .collect()
}

fn component_looks<'a>(voxels: &'a Voxels<'_>) -> Vec<Look<'a>> {
    let look = |(channel, histogram, colour): (Channel<'a>, _, _)| {
        let transfer = match colour {
            Some(colour) if voxels.is_slice() => palette::ramp(colour),
            Some(colour) => palette::tinted(colour),
            None => palette::TISSUE.into(),
        };
        Look::bright(channel, histogram, &channel.texture(), transfer)
    };
    stains(voxels).into_iter().map(look).collect()
}

fn projection_looks<'a>(voxels: &'a Voxels<'_>) -> Vec<Look<'a>> {
    const WHITE: [f64; 3] = [1.0; 3];
    if voxels.components == 1 {
        let channel = voxels.channel(Reading::Component(0));
        return vec![Look::projection(channel, channel.histogram(), WHITE)];
    }
    let look = |(channel, histogram, colour): (_, _, Option<_>)| {
        Look::projection(channel, histogram, colour.unwrap_or(WHITE))
    };
    stains(voxels).into_iter().map(look).collect()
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
    let voxel_sizes = (0..3).map(|axis| sides[axis] / voxels.extent[axis] as f64);
    // Along this way, an alpha of 1 dims light by a factor of e.
    let way = match (voxels.slice_view(), kind) {
        (_, Kind::Projection) => return 1.0,
        (Some((_, sides)), _) => sides.z / 4.0,
        (_, Kind::Section) => voxel_sizes.fold(f64::MAX, f64::min),
        _ => {
            look.foreground.mean_run * sides[0] / voxels.extent[0] as f64 * look.mean_alpha
                / OPTICAL_DEPTH
        }
    };
    sides.into_iter().fold(f64::MAX, f64::min) / (2.0 * way)
}

fn source(origin: &Source, look: &Look<'_>, weight: f64) -> Source {
    let root = look.power.map(|power| format!("pow({})", rounded(power)));
    let within_f32 = |x: f64| x.clamp(f32::MIN.into(), f32::MAX.into());
    let rows = look.transfer.iter().map(|row| List(row.map(rounded)));
    Source {
        chain: root.unwrap_or_else(|| look.channel.chain()),
        weight: Some(rounded(weight)),
        range: Some(List(look.range.map(within_f32))),
        transfer: Some(rows.collect()),
        ..origin.clone()
    }
}

/// To four significant digits, which read well in a saved scene.
fn rounded(number: f64) -> f64 {
    format!("{number:.3e}").parse().unwrap_or(number)
}
