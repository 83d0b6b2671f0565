//! The meaning of an NRRD file's axes. The header lists them fastest first.

use super::header::Header;
use super::{parse, space};
use crate::colours::{Alpha, Channels};
use crate::error::{Result, malformed};
use crate::{Axis, Layout, Scalar};

/// The layout in the order of the file.
pub(super) fn layout(header: &Header, sample_type: Scalar) -> Result<Layout> {
    let dimension: usize = parse("dimension", header.required("dimension")?)?;
    if !(1..=16).contains(&dimension) {
        return Err(malformed!("the dimension is {dimension}, not 1 to 16"));
    }
    header.required("sizes")?;
    let sizes = header.per_axis("sizes", dimension)?.unwrap_or_default();
    let sizes: Vec<usize> = sizes
        .iter()
        .map(|size| parse("sizes", size))
        .collect::<Result<_>>()?;
    let kinds = header.per_axis("kinds", dimension)?;
    let directions = header.per_axis("space directions", dimension)?;
    let measures = space::measures(header, &sizes)?;

    // A header that says nothing of a short first axis leaves it open, as NPY does.
    let silent = kinds.is_none() && directions.is_none();
    let may_be_channels = sizes[0] <= 4 && (dimension > 3 || !measures[0].step.is_finite());
    let meanings = if silent && dimension > 2 && may_be_channels {
        vec![Axis::Unnamed; dimension]
    } else {
        meanings(dimension, kinds.as_deref(), directions.as_deref())
    };
    let axes = meanings.iter().copied().zip(sizes.iter().copied());
    let mut layout = Layout::new(axes.rev().collect(), sample_type);

    // Where no axis has a name, the last three are x, y and z at most.
    let is_spatial = |&axis: &usize| match meanings[axis] {
        Axis::Unnamed => silent && measures[axis].step.is_finite() && axis + 3 >= dimension,
        meaning => matches!(meaning, Axis::X | Axis::Y | Axis::Z),
    };
    let spatial: Vec<usize> = (0..dimension).filter(is_spatial).collect();
    layout.geometry = space::geometry(header, directions.as_deref(), &measures, &spatial)?;
    let place = |axis| meanings.iter().position(|&meaning| meaning == axis);
    if let Some(time) = place(Axis::Time) {
        let direction = directions.as_ref().map(|directions| directions[time]);
        layout.time_step = space::time_step(header, direction, &measures[time])?;
    }
    if let Some((channel, kinds)) = place(Axis::Channel).zip(kinds) {
        layout.colours.channels = channels(kinds[channel], sizes[channel]);
    }
    layout.annotations.set_pairs(&header.pairs);
    layout.holds_ids = !layout.annotations.segments.is_empty();
    layout.annotations.measurement_frame = header.get("measurement frame").map(str::to_owned);
    Ok(layout)
}

fn meanings(dimension: usize, kinds: Option<&[&str]>, directions: Option<&[&str]>) -> Vec<Axis> {
    let mut spatial = [Axis::X, Axis::Y, Axis::Z, Axis::Time].into_iter();
    let mut channel = Some(Axis::Channel);
    let meaning = |axis: usize| {
        let kind = kinds
            .map_or("none", |kinds| kinds[axis])
            .to_ascii_lowercase();
        let in_space = directions.map(|directions| directions[axis].starts_with('('));
        match (kind.as_str(), in_space) {
            ("time", _) => Some(Axis::Time),
            ("stub" | "scalar", _) => None,
            (_, Some(true)) | ("domain" | "space", _) | ("none" | "???", None) => spatial.next(),
            _ => channel.take(),
        }
    };
    let meanings = (0..dimension).map(meaning);
    meanings
        .map(|meaning| meaning.unwrap_or(Axis::Unnamed))
        .collect()
}

fn channels(kind: &str, count: usize) -> Channels {
    match (kind.to_ascii_lowercase().as_str(), count) {
        ("rgb-color" | "3-color", 3) => Channels::Rgb(Alpha::None),
        ("rgba-color" | "4-color", 4) => Channels::Rgb(Alpha::Straight),
        ("list", _) => Channels::Separate,
        ("none" | "???", _) => Channels::Unstated,
        _ => Channels::Components(kind.to_owned()),
    }
}

/// The inverse of [`channels`].
pub(super) fn channel_kind(layout: &Layout) -> &str {
    match (&layout.colours.channels, layout.channels()) {
        (Channels::Rgb(_), 3) => "RGB-color",
        (Channels::Rgb(Alpha::Straight | Alpha::Premultiplied), 4) => "RGBA-color",
        (Channels::Separate, _) => "list",
        (Channels::Components(kind), _) => kind,
        _ => "vector",
    }
}
