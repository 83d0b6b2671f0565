//! The lines of `key=value` that describe an ImageJ stack.

use std::fmt::Write;

use glam::DVec3;

use super::description::{Description, stack_of};
use super::file::Resolution;
use super::page::Page;
use crate::Axis::{Channel, Time, Z};
use crate::error::{Result, malformed};
use crate::layout::Axes;
use crate::{Geometry, Layout, Scalar, Scale, TimeStep, units};

const ORIGIN_KEYS: [&str; 3] = ["xorigin", "yorigin", "zorigin"];

pub(super) fn describe(
    text: &str,
    resolution: Option<Resolution>,
    page: &Page,
    pages: usize,
) -> Result<Description> {
    let mut layout = page.layout(axes(text, page, pages)?)?;
    match resolution.and_then(Resolution::dots_per_inch) {
        dots @ Some(_) if value(text, "unit").is_none() => layout.dots_per_inch = dots,
        _ => layout.geometry = geometry(text, resolution, layout.has(Z)),
    }
    if let Some(step) = number(text, "finterval") {
        layout.time_step = TimeStep::new(
            step,
            value(text, "tunit").map_or(Some("s".into()), |_| unit(text, "tunit")),
        );
    }
    // Function 0 is a straight line.
    match (
        value(text, "cf"),
        number(text, "c0").zip(number(text, "c1")),
    ) {
        (None, _) => {}
        (Some("0"), Some((offset, slope))) if calibrates(layout.sample_type) => {
            let unit = unit(text, "vunit").filter(|unit| unit != "Gray Value");
            layout.scale = Scale::new(slope, offset, unit);
        }
        _ => layout.annotations.unread.push("ImageJ's calibration curve"),
    }
    Ok(Description {
        layout,
        page_order: None,
        may_be_contiguous: true,
        palette_is_for_display: true,
    })
}

/// Whether ImageJ applies a calibration to samples of this type as they are stored.
pub(crate) fn calibrates(sample_type: Scalar) -> bool {
    matches!(sample_type, Scalar::U8 | Scalar::U16)
}

fn value<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut lines = text.lines();
    lines.find_map(|line| Some(line.strip_prefix(key)?.strip_prefix('=')?.trim()))
}

fn number(text: &str, key: &str) -> Option<f64> {
    value(text, key)?.parse().ok()
}

fn count(text: &str, key: &str) -> Result<Option<usize>> {
    let wrong = |word| malformed!("its description says {key}={word}");
    let parsed = value(text, key).map(|word| word.parse().map_err(|_| wrong(word)));
    parsed.transpose()
}

/// Java's escapes, such as `\u00B5`, are JSON's too.
fn unit(text: &str, key: &str) -> Option<String> {
    let written = value(text, key)?;
    let plain = serde_json::from_str::<String>(&format!("\"{written}\""));
    units::stated(plain.as_deref().unwrap_or(written))
}

fn escaped(unit: &str) -> String {
    let escape = |code: u16| match u8::try_from(code) {
        Ok(byte @ b' '..=b'~') if !b"\"\\=".contains(&byte) => char::from(byte).into(),
        _ => format!("\\u{code:04X}"),
    };
    unit.encode_utf16()
        .map(escape)
        .collect::<Vec<String>>()
        .concat()
}

fn axes(text: &str, page: &Page, pages: usize) -> Result<Axes> {
    let frames = count(text, "frames")?.unwrap_or(1);
    let stated_slices = count(text, "slices")?;
    let mut channels = count(text, "channels")?.unwrap_or(1);
    let mut images = count(text, "images")?.unwrap_or(pages);
    // Bio-Formats counts the samples of RGB pages as channels and images too.
    let is_page_per_slice = frames.saturating_mul(stated_slices.unwrap_or(1)) == pages;
    if page.samples > 1 && channels == page.samples && is_page_per_slice {
        (channels, images) = (1, pages);
    }
    let implied_slices = images / frames.saturating_mul(channels).max(1);
    let slices = stated_slices.unwrap_or(implied_slices.max(1));
    let mut axes = stack_of(page, &[(Time, frames), (Z, slices), (Channel, channels)]);
    if stated_slices == Some(1) {
        axes.insert(0, (Z, 1));
    }
    Ok(axes)
}

fn geometry(text: &str, resolution: Option<Resolution>, has_depth: bool) -> Geometry {
    let [mut x, mut y] = resolution.map_or([1.0; 2], |resolution| resolution.spacing);
    let tag_unit = resolution
        .and_then(|it| it.unit)
        .filter(|&unit| unit == "cm");
    let x_unit = unit(text, "unit").or(tag_unit.map(str::to_owned));
    // Micro-Manager counts pixels per centimetre, whatever the unit of the description.
    if let Some(ratio) = tag_unit
        .zip(x_unit.as_ref())
        .and_then(|(tag, own)| units::ratio(tag, own))
    {
        [x, y] = [x, y].map(|size| units::tidy(size * ratio));
    }
    let own_or_x = |key| value(text, key).map_or(x_unit.clone(), |_| unit(text, key));
    let (y_unit, z_unit) = (own_or_x("yunit"), own_or_x("zunit"));
    let step = number(text, "spacing");
    let is_flat_known =
        x_unit.is_some() || [x, y] != [1.0; 2] || (step.is_some() && z_unit.is_none());
    // ImageJ leaves out a spacing of 1. An axis that was not measured has the unit "pixel".
    let is_unmeasured = value(text, "zunit").is_some() && z_unit.is_none();
    let z = step.or((has_depth && is_flat_known && !is_unmeasured).then_some(1.0));
    let [x, y] = [x, y].map(|size| is_flat_known.then_some(size));

    let mut geometry = Geometry::unoriented([x, y, z], [x_unit, y_unit, z_unit]);
    // These give the voxel that lies at 0.
    let zero = ORIGIN_KEYS.map(|key| number(text, key).filter(|it| it.is_finite()));
    if zero != [None; 3] && geometry.is_known() {
        let along =
            |axis: usize| geometry.steps[axis].unwrap_or_default() * zero[axis].unwrap_or(0.0);
        geometry.origin = Some(DVec3::ZERO - along(0) - along(1) - along(2));
    }
    geometry
}

/// The description of `layout`, whose channels take `channel_pages` pages.
pub(super) fn text_of(layout: &Layout, channel_pages: usize) -> String {
    let mut text = format!("ImageJ=1.11a\nimages={}\n", layout.planes() * channel_pages);
    let mut line = |key: &str, value: &dyn std::fmt::Display| _ = writeln!(text, "{key}={value}");
    let frames = layout.length(Time);
    if channel_pages > 1 {
        line("channels", &channel_pages);
        line("mode", &"composite");
    }
    if layout.has(Z) {
        line("slices", &layout.depth());
    }
    if frames > 1 {
        line("frames", &frames);
    }
    if channel_pages > 1 || frames > 1 {
        line("hyperstack", &true);
    }
    let geometry = &layout.geometry;
    if geometry.is_known() {
        let ([.., z], [x_unit, y_unit, z_unit]) = (geometry.spacing(), geometry.units());
        let spelt = |unit: Option<&str>| escaped(unit.unwrap_or("pixel"));
        line("unit", &spelt(x_unit));
        if y_unit != x_unit {
            line("yunit", &spelt(y_unit));
        }
        if z.map_or(layout.has(Z), |_| z_unit != x_unit) {
            line("zunit", &spelt(z_unit));
        }
        if let Some(z) = z {
            line("spacing", &z);
        }
    }
    if let Some(origin) = geometry.origin.filter(|_| !geometry.has_orientation()) {
        for (axis, size) in geometry.spacing().into_iter().enumerate() {
            if let Some(size) = size.filter(|_| origin[axis] != 0.0) {
                line(ORIGIN_KEYS[axis], &units::tidy(-origin[axis] / size));
            }
        }
    }
    if let Some(step) = &layout.time_step {
        line("finterval", &step.length);
        // The default is seconds.
        match step.unit.as_deref() {
            Some(unit) if units::time_symbol(unit) == Some("s") => {}
            unit => line("tunit", &escaped(unit.unwrap_or("pixel"))),
        }
    }
    if let Some(scale) = layout
        .scale
        .as_ref()
        .filter(|_| calibrates(layout.sample_type))
    {
        line("cf", &0);
        line("c0", &scale.offset);
        line("c1", &scale.slope);
        line(
            "vunit",
            &escaped(scale.unit.as_deref().unwrap_or("Gray Value")),
        );
    }
    text
}
