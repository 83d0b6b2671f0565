//! The meaning and the spacing of an NRRD file's axes. The header lists them fastest first.

use super::header::Header;
use super::parse;
use crate::error::{Result, malformed};
use crate::layout::Geometry;
use crate::{Axis, Layout, SampleType};

/// The layout in the order of the file.
pub(super) fn layout(header: &Header, sample_type: SampleType) -> Result<Layout> {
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
    let spacings = match (&directions, header.per_axis("spacings", dimension)?) {
        (Some(directions), _) => directions.iter().map(|vector| norm(vector)).collect(),
        (None, Some(spacings)) => spacings
            .iter()
            .map(|word| parse("spacings", word))
            .collect(),
        (None, None) => Ok(vec![f64::NAN; dimension]),
    };
    let spacings: Vec<f64> = spacings?;

    // A header that says nothing of a short first axis leaves it open, as NPY does.
    let silent = kinds.is_none() && directions.is_none();
    let may_be_channels = sizes[0] <= 4 && (dimension > 3 || !spacings[0].is_finite());
    let meanings = if silent && dimension > 2 && may_be_channels {
        vec![Axis::Unnamed; dimension]
    } else {
        meanings(dimension, kinds.as_deref(), directions.as_deref())
    };
    let mut layout = Layout::new(
        meanings.iter().copied().zip(sizes).rev().collect(),
        sample_type,
    );

    // Where no axis has a name, the last three are x, y and z at most.
    let is_spatial = |&axis: &usize| match meanings[axis] {
        Axis::Unnamed => silent && spacings[axis].is_finite() && axis + 3 >= dimension,
        meaning => matches!(meaning, Axis::X | Axis::Y | Axis::Z),
    };
    let spatial: Vec<usize> = (0..dimension).filter(is_spatial).collect();
    let spacing = spatial.iter().map(|&axis| spacings[axis].abs());
    let direction = |&axis: &usize| Some(directions.as_ref()?[axis].to_owned());
    layout.geometry = Geometry {
        spacing: spacing.take_while(|size| size.is_normal()).collect(),
        unit: unit(header),
        directions: spatial.iter().filter_map(direction).collect(),
        space: space(header),
    };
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

/// The length of a vector such as `(0,0.5,0)`, or NaN for `none`.
fn norm(vector: &str) -> Result<f64> {
    if vector.eq_ignore_ascii_case("none") {
        return Ok(f64::NAN);
    }
    let mut parts = vector.trim_matches(['(', ')']).split(',');
    parts.try_fold(0.0, |length: f64, part| {
        Ok(length.hypot(parse("space directions", part)?))
    })
}

fn unit(header: &Header) -> Option<String> {
    let units = header.get("space units").or(header.get("units"))?;
    let mut quoted = units.split('"').skip(1).step_by(2);
    quoted.find(|unit| !unit.is_empty()).map(str::to_owned)
}

fn space(header: &Header) -> Vec<String> {
    let names = ["space", "space dimension", "space units", "space origin"];
    let line = |name| Some(format!("{name}: {}", header.get(name)?));
    names.into_iter().filter_map(line).collect()
}
