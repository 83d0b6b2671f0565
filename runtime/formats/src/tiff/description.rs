//! What a TIFF's description says about its pages.

use serde_json::Value;

use super::file::Resolution;
use super::page::Page;
use super::{imagej, ome};
use crate::error::Result;
use crate::layout::Axes;
use crate::{Axis, Geometry, Layout, units};

pub(super) struct Description {
    /// With the axes in the order of the file.
    pub layout: Layout,
    /// Which page holds each plane, if they are not simply in order.
    pub page_order: Option<Vec<usize>>,
    /// Whether the samples of all pages may follow those of the first, which alone has a directory.
    pub may_be_contiguous: bool,
    pub palette_is_for_display: bool,
}

impl Description {
    pub fn new(
        text: &str,
        resolution: Option<Resolution>,
        page: &Page,
        pages: usize,
    ) -> Result<Self> {
        if text.starts_with("ImageJ=") || text.starts_with("SCIFIO=") {
            return imagej::describe(text, resolution, page, pages);
        }
        if text
            .trim_start_matches('\u{FEFF}')
            .trim_start()
            .starts_with('<')
            && text.contains("OME>")
        {
            return ome::describe(text, page, pages);
        }
        let json = serde_json::from_str(text).unwrap_or(Value::Null);
        let stack = || stack_of(page, &[(Axis::Z, pages)]);
        let mut layout = page.layout(shaped(&json, page, pages).unwrap_or_else(stack))?;
        calibrate(&mut layout, resolution, &json);
        Ok(Self {
            layout,
            page_order: None,
            may_be_contiguous: json["truncated"] == true,
            palette_is_for_display: false,
        })
    }
}

/// The axes of a stack whose pages run along `outer`, of which those of length 1 are left out.
pub(super) fn stack_of(page: &Page, outer: &[(Axis, usize)]) -> Axes {
    let long = outer.iter().copied().filter(|&(_, length)| length != 1);
    long.chain(page.axes()).collect()
}

/// The axes of the array that tifffile saved, if its description is about this whole file.
fn shaped(json: &Value, page: &Page, pages: usize) -> Option<Axes> {
    let lengths = json["shape"].as_array()?.iter();
    let shape: Vec<usize> = lengths
        .map(|n| Some(n.as_u64()? as usize))
        .collect::<Option<_>>()?;
    let count = shape
        .iter()
        .try_fold(1, |count: usize, &length| count.checked_mul(length))?;
    // Pages appended one at a time each describe only themselves.
    if !count.is_multiple_of(page.count()) || (count == page.count() && pages > 1) {
        return None;
    }
    let letters = json["axes"]
        .as_str()
        .filter(|letters| letters.len() == shape.len());
    if let Some(letters) = letters {
        let depth_letter = if letters.contains('Z') { 'Z' } else { 'I' };
        let meaning = |letter: char| {
            let is_depth = letter.eq_ignore_ascii_case(&depth_letter) || letters == "QYX";
            Axis::of_letter(letter).unwrap_or(if is_depth { Axis::Z } else { Axis::Unnamed })
        };
        return Some(letters.chars().map(meaning).zip(shape).collect());
    }
    if page.samples == 1 && shape.len() > 2 {
        return Some(
            shape
                .into_iter()
                .map(|length| (Axis::Unnamed, length))
                .collect(),
        );
    }
    let (outer, inner) = shape.split_at(shape.len().checked_sub(page.axes().len())?);
    let meaning = if outer.len() == 1 {
        Axis::Z
    } else {
        Axis::Unnamed
    };
    let axes = outer
        .iter()
        .map(|&length| (meaning, length))
        .chain(page.axes());
    (inner.iter().product::<usize>() == page.count()).then(|| axes.collect())
}

/// Square pixels per inch are a hint for printing, and one pixel per unit says nothing.
fn calibrate(layout: &mut Layout, resolution: Option<Resolution>, json: &Value) {
    let Some(resolution) = resolution else {
        return;
    };
    let (step, unit) = (
        json["spacing"].as_f64(),
        json["unit"].as_str().and_then(units::stated),
    );
    let is_described = step.is_some() || unit.is_some();
    if !is_described && resolution.dots_per_inch().is_some() {
        layout.dots_per_inch = resolution.dots_per_inch();
    } else if is_described || resolution.spacing != [1.0; 2] {
        let [x, y] = resolution.spacing.map(Some);
        let unit = unit.or(resolution.unit.map(str::to_owned));
        layout.geometry = Geometry::unoriented([x, y, step], std::array::from_fn(|_| unit.clone()));
    }
}
