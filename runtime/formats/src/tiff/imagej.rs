//! The lines of `key=value` that describe an ImageJ stack.

use super::description::{Description, stack_of};
use super::file::Resolution;
use super::page::Page;
use crate::Axis::{Channel, Time, Z};
use crate::error::{Result, malformed};
use crate::layout::{Axes, Geometry};

pub(super) fn describe(
    text: &str,
    resolution: Option<Resolution>,
    page: &Page,
    pages: usize,
) -> Result<Description> {
    Ok(Description {
        axes: axes(text, page, pages)?,
        geometry: geometry(text, resolution),
        page_order: None,
        may_be_contiguous: true,
        palette_is_for_display: true,
    })
}

fn value<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut lines = text.lines();
    lines.find_map(|line| Some(line.strip_prefix(key)?.strip_prefix('=')?.trim()))
}

fn count(text: &str, key: &str) -> Result<Option<usize>> {
    let wrong = |word| malformed!("its description says {key}={word}");
    let parsed = value(text, key).map(|word| word.parse().map_err(|_| wrong(word)));
    parsed.transpose()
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

fn geometry(text: &str, resolution: Option<Resolution>) -> Geometry {
    let step = value(text, "spacing").and_then(|step| step.parse::<f64>().ok());
    let unit = value(text, "unit").map(|unit| unit.replace("\\u00B5", "µ"));
    let [x, y] = resolution.map_or([1.0; 2], |resolution| resolution.spacing);
    if step.is_none() && unit.is_none() && [x, y] == [1.0; 2] {
        return Geometry::default();
    }
    let z = step.map(f64::abs).filter(|step| step.is_normal());
    Geometry {
        spacing: vec![x, y, z.unwrap_or(1.0)],
        unit,
        ..Geometry::default()
    }
}
