//! The XML that describes an OME-TIFF.

use roxmltree::{Document, Node};

use super::description::{Description, stack_of};
use super::page::Page;
use crate::Axis;
use crate::error::{Result, malformed, unsupported};
use crate::layout::{Axes, Geometry};

pub(super) fn describe(xml: &str, page: &Page, pages: usize) -> Result<Description> {
    let document = Document::parse(xml).map_err(|error| malformed!("in its OME-XML, {error}"))?;
    let images: Vec<Node> = named(document.root(), "Pixels").collect();
    let pixels = match images[..] {
        [pixels] => pixels,
        [] => {
            return Err(unsupported!(
                "an OME-TIFF whose description is in another file"
            ));
        }
        _ => {
            return Err(unsupported!(
                "an OME-TIFF of {} separate images",
                images.len()
            ));
        }
    };
    let mut files = named(pixels, "UUID").map(|uuid| uuid.text());
    if files
        .next()
        .is_some_and(|first| files.any(|other| other != first))
    {
        return Err(unsupported!(
            "an OME-TIFF that is spread over several files"
        ));
    }
    let outer = outer_axes(pixels, page)?;
    Ok(Description {
        axes: stack_of(page, &outer),
        geometry: geometry(pixels),
        page_order: page_order(pixels, &outer, pages)?,
        may_be_contiguous: false,
        palette_is_for_display: true,
    })
}

fn named<'a>(parent: Node<'a, 'a>, name: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    parent
        .descendants()
        .filter(move |node| node.tag_name().name() == name)
}

fn number(node: Node, name: &str, default: usize) -> Result<usize> {
    node.attribute(name).map_or(Ok(default), |text| {
        text.parse()
            .map_err(|_| malformed!("its OME-XML says {name}=\"{text}\""))
    })
}

/// The axes along which the pages run, slowest first.
fn outer_axes(pixels: Node, page: &Page) -> Result<Axes> {
    let order = pixels.attribute("DimensionOrder").unwrap_or("XYCZT");
    // SizeC counts the samples within a page too.
    let channels = (number(pixels, "SizeC", 1)? / page.samples).max(1);
    let mut axes = vec![
        (Axis::Time, number(pixels, "SizeT", 1)?),
        (Axis::Z, number(pixels, "SizeZ", 1)?),
        (Axis::Channel, channels),
    ];
    axes.sort_by_key(|(axis, _)| std::cmp::Reverse(order.find(axis.letter())));
    Ok(axes)
}

/// The page of each plane, if the file lists them one by one.
fn page_order(pixels: Node, outer: &Axes, pages: usize) -> Result<Option<Vec<usize>>> {
    let entries: Vec<Node> = named(pixels, "TiffData").collect();
    if entries.len() != pages {
        return Ok(None);
    }
    let mut order = vec![usize::MAX; pages];
    for entry in entries {
        let mut plane: usize = 0;
        for &(axis, length) in outer {
            let index = number(entry, &format!("First{}", axis.letter()), 0)?;
            plane = plane.saturating_mul(length).saturating_add(index);
        }
        if let Some(slot) = order.get_mut(plane) {
            *slot = number(entry, "IFD", 0)?;
        }
    }
    if order.iter().any(|&page| page >= pages) {
        return Err(malformed!("its OME-XML does not give every plane a page"));
    }
    Ok(Some(order))
}

/// The spacing, in the unit of x.
fn geometry(pixels: Node) -> Geometry {
    let unit = |axis| {
        pixels
            .attribute(format!("PhysicalSize{axis}Unit").as_str())
            .unwrap_or("µm")
    };
    let size = |axis| {
        let size: f64 = pixels
            .attribute(format!("PhysicalSize{axis}").as_str())?
            .parse()
            .ok()?;
        let scale = metres(unit(axis))
            .zip(metres(unit('X')))
            .map_or(1.0, |(own, x)| own / x);
        Some(size.abs() * scale).filter(|size| size.is_normal())
    };
    let spacing: Vec<f64> = ['X', 'Y', 'Z'].into_iter().map_while(size).collect();
    Geometry {
        unit: (!spacing.is_empty()).then(|| unit('X').to_owned()),
        spacing,
        ..Geometry::default()
    }
}

fn metres(unit: &str) -> Option<f64> {
    match unit {
        "m" => Some(1.0),
        "cm" => Some(1e-2),
        "mm" => Some(1e-3),
        "µm" | "um" => Some(1e-6),
        "nm" => Some(1e-9),
        "Å" => Some(1e-10),
        _ => None,
    }
}
