//! Reads the XML that describes an OME-TIFF.

use roxmltree::{Document, Node};

use super::description::{Description, stack_of};
use super::page::Page;
use crate::error::{Problem, Result, malformed, unsupported};
use crate::layout::Axes;
use crate::{Axis, Geometry, Layout, TimeStep, units};

/// The elements that are carried, or that hold nothing of their own.
const CARRIED: [&str; 9] = [
    "OME",
    "Image",
    "Description",
    "Pixels",
    "Channel",
    "LightPath",
    "TiffData",
    "UUID",
    "BinData",
];

pub(super) fn describe(xml: &str, page: &Page, pages: usize) -> Result<Description> {
    let document = Document::parse(xml).map_err(|error| malformed!("in its OME-XML, {error}"))?;
    let several_files = || unsupported!("an OME-TIFF that is spread over several files");
    let images: Vec<Node> = named(document.root(), "Pixels").collect();
    let pixels = match images[..] {
        [pixels] => pixels,
        // Its description is in another.
        [] => return Err(several_files()),
        _ => {
            let count = images.len();
            return Err(unsupported!("an OME-TIFF of {count} separate images"));
        }
    };
    let files = named(pixels, "UUID")
        .filter_map(|uuid| uuid.text())
        .map(str::trim);
    let mut files = files.chain(document.root_element().attribute("UUID"));
    if files
        .next()
        .is_some_and(|first| files.any(|other| other != first))
    {
        return Err(several_files());
    }
    let outer = outer_axes(pixels, page)?;
    let mut layout = page.layout(stack_of(page, &outer))?;
    layout.geometry = geometry(pixels);
    if let Some(step) = pixels
        .attribute("TimeIncrement")
        .and_then(|it| it.parse().ok())
    {
        let unit = pixels.attribute("TimeIncrementUnit").unwrap_or("s");
        layout.time_step = TimeStep::new(step, units::stated(unit));
    }
    read_channels(pixels, &mut layout);
    let notes = &mut layout.annotations;
    if let Some(image) = pixels.parent_element() {
        notes.image_name = image.attribute("Name").map(str::to_owned);
        let description = named(image, "Description").next();
        notes.description = description.and_then(|it| it.text()).map(str::to_owned);
    }
    let is_other = |node: Node| node.is_element() && !CARRIED.contains(&node.tag_name().name());
    if document.descendants().any(is_other) {
        notes.unread.push("the rest of the OME-XML");
    }
    Ok(Description {
        layout,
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

/// The page of each plane, if the file lists runs of them.
fn page_order(pixels: Node, outer: &Axes, pages: usize) -> Result<Option<Vec<usize>>> {
    let planes = outer
        .iter()
        .fold(1, |count: usize, &(_, length)| count.saturating_mul(length));
    let runs: Vec<Node> = named(pixels, "TiffData").collect();
    if runs.is_empty() || planes > pages {
        return Ok(None);
    }
    let mut order = vec![None; planes];
    for run in runs {
        let mut first: usize = 0;
        for &(axis, length) in outer {
            let index = number(run, &format!("First{}", axis.letter()), 0)?;
            first = first.saturating_mul(length).saturating_add(index);
        }
        let count = number(
            run,
            "PlaneCount",
            if run.has_attribute("IFD") { 1 } else { pages },
        )?;
        let page = number(run, "IFD", 0)?;
        for (step, slot) in order.iter_mut().skip(first).take(count).enumerate() {
            if slot.replace(page.saturating_add(step)).is_some() {
                return Err(malformed!("its OME-XML gives a plane two pages"));
            }
        }
    }
    let order: Option<Vec<usize>> = order.into_iter().collect();
    order.map(Some).ok_or_else(missing_page)
}

pub(super) fn missing_page() -> Problem {
    malformed!("its OME-XML does not give every plane a page")
}

fn geometry(pixels: Node) -> Geometry {
    let attribute = |axis, part| pixels.attribute(format!("PhysicalSize{axis}{part}").as_str());
    let spacing = ['X', 'Y', 'Z'].map(|axis| attribute(axis, "")?.parse().ok());
    let unit =
        |axis| attribute(axis, "").and(units::stated(attribute(axis, "Unit").unwrap_or("µm")));
    Geometry::unoriented(spacing, ['X', 'Y', 'Z'].map(unit))
}

fn read_channels(pixels: Node, layout: &mut Layout) {
    let channels: Vec<Node> = named(pixels, "Channel").collect();
    if channels.len() != layout.channels() {
        return;
    }
    if channels.iter().any(|it| it.has_attribute("Name")) {
        let name = |channel: &Node| channel.attribute("Name").unwrap_or_default().to_owned();
        layout.colours.names = channels.iter().map(name).collect();
    }
    let ramp = |channel: &Node| {
        let [red, green, blue, _] =
            (channel.attribute("Color")?.parse::<i64>().ok()? as u32).to_be_bytes();
        let dimmed = |part: u8, level: u32| (u32::from(part) * level / 255) as u8;
        Some(
            (0..=255)
                .map(|at| [dimmed(red, at), dimmed(green, at), dimmed(blue, at), 255])
                .collect(),
        )
    };
    layout.colours.display = channels
        .iter()
        .map(ramp)
        .collect::<Option<_>>()
        .unwrap_or_default();
}
