//! Where an NRRD file's samples lie in space and time.

use std::array;

use glam::DVec3;

use super::header::Header;
use super::parse;
use crate::error::{Result, malformed, unsupported};
use crate::geometry::Space;
use crate::{Geometry, TimeStep, units};

/// The spellings of each space. The first is the one written.
pub(super) const SPACES: [(Space, &[&str]); 6] = [
    (Space::Lps, &["left-posterior-superior", "LPS"]),
    (Space::Ras, &["right-anterior-superior", "RAS"]),
    (Space::Las, &["left-anterior-superior", "LAS"]),
    (Space::Scanner, &["scanner-xyz"]),
    (Space::RightHanded, &["3D-right-handed"]),
    (Space::LeftHanded, &["3D-left-handed"]),
];

/// What a header says of one axis without a space. An unknown number is NaN.
pub(super) struct Measure {
    pub step: f64,
    /// The place of the first sample.
    first: f64,
    unit: Option<String>,
}

pub(super) fn measures(header: &Header, sizes: &[usize]) -> Result<Vec<Measure>> {
    let numbers = |name| -> Result<Vec<f64>> {
        let words = header.per_axis(name, sizes.len())?;
        let words = words.unwrap_or_else(|| vec!["nan"; sizes.len()]);
        words.iter().map(|word| parse(name, word)).collect()
    };
    let (spacings, mins, maxs) = (
        numbers("spacings")?,
        numbers("axis mins")?,
        numbers("axis maxs")?,
    );
    let centres = header
        .get("centers")
        .or(header.get("centerings"))
        .unwrap_or_default();
    let centres: Vec<&str> = centres.split_whitespace().collect();
    let units = quoted(header.get("units"));
    let measure = |axis: usize| {
        // Cells, the default, fill the span from min to max. The outermost nodes lie on its ends.
        let is_node = centres
            .get(axis)
            .is_some_and(|it| it.eq_ignore_ascii_case("node"));
        let step = match spacings[axis] {
            step if step.is_nan() => {
                (maxs[axis] - mins[axis]) / (sizes[axis] as f64 - f64::from(is_node))
            }
            step => step,
        };
        Measure {
            step,
            first: mins[axis] + if is_node { 0.0 } else { step / 2.0 },
            unit: units.get(axis).cloned().flatten(),
        }
    };
    Ok((0..sizes.len()).map(measure).collect())
}

/// `spatial` lists the file's axes that are x, y and z.
pub(super) fn geometry(
    header: &Header,
    directions: Option<&[&str]>,
    measures: &[Measure],
    spatial: &[usize],
) -> Result<Geometry> {
    let Some(directions) = directions else {
        let along: [_; 3] = array::from_fn(|axis| Some(&measures[*spatial.get(axis)?]));
        let steps = array::from_fn(|axis| Some(DVec3::AXES[axis] * along[axis]?.step));
        let origin = DVec3::from_array(along.map(|it| it.map_or(0.0, |it| it.first)));
        let is_reversed = along.iter().flatten().any(|it| it.step < 0.0);
        let space = if is_reversed {
            Space::Unnamed
        } else {
            Space::Unoriented
        };
        let units = along.map(|it| it?.unit.clone());
        return Ok(Geometry::new(space, steps, Some(origin), units));
    };
    let mut steps = [None; 3];
    let mut dimension = 3;
    for (step, &axis) in steps.iter_mut().zip(spatial) {
        let parts = vector("space directions", directions[axis])?;
        dimension = if parts.is_empty() {
            dimension
        } else {
            parts.len()
        };
        *step = in_space(&parts);
    }
    let origin = vector("space origin", header.get("space origin").unwrap_or("none"))?;
    let stated = quoted(header.get("space units"));
    let unit = |axis: usize| match stated.get(axis) {
        Some(unit) => unit.clone(),
        None => measures[*spatial.get(axis)?].unit.clone(),
    };
    let space = match header.get("space") {
        Some(name) => named_space(name)?,
        None if dimension == 2 => Space::Plane,
        None => Space::Unnamed,
    };
    Ok(Geometry::new(
        space,
        steps,
        in_space(&origin),
        array::from_fn(unit),
    ))
}

/// In a space of four dimensions, time is the last.
pub(super) fn time_step(
    header: &Header,
    direction: Option<&str>,
    measure: &Measure,
) -> Result<Option<TimeStep>> {
    Ok(
        match vector("space directions", direction.unwrap_or("none"))?.get(3) {
            Some(&step) => TimeStep::new(
                step,
                quoted(header.get("space units")).get(3).cloned().flatten(),
            ),
            None => TimeStep::new(measure.step, measure.unit.clone()),
        },
    )
}

fn named_space(name: &str) -> Result<Space> {
    let plain = |name: &str| name.to_ascii_lowercase().replace([' ', '-', '_'], "");
    let given = plain(name);
    let is_meant =
        |known: &&str| matches!(given.strip_prefix(&plain(known)), Some("" | "t" | "time"));
    let known = SPACES
        .into_iter()
        .find(|(_, names)| names.iter().any(is_meant));
    known
        .map(|(space, _)| space)
        .ok_or_else(|| unsupported!("the NRRD space '{name:.60}'"))
}

/// The parts of a vector such as `(0,0.5,0)`, of which `none` has none.
fn vector(field: &str, text: &str) -> Result<Vec<f64>> {
    if text.eq_ignore_ascii_case("none") {
        return Ok(Vec::new());
    }
    let inside = text.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
    let inside = inside.ok_or_else(|| malformed!("'{text:.60}' is no vector for '{field}'"))?;
    inside.split(',').map(|part| parse(field, part)).collect()
}

fn in_space(parts: &[f64]) -> Option<DVec3> {
    let part = |axis: usize| parts.get(axis).copied().unwrap_or(0.0);
    (!parts.is_empty()).then(|| DVec3::from_array(array::from_fn(part)))
}

/// The units in a field. Some writers leave out the quotes.
fn quoted(field: Option<&str>) -> Vec<Option<String>> {
    match field.unwrap_or_default() {
        text if text.contains('"') => text
            .split('"')
            .skip(1)
            .step_by(2)
            .map(units::stated)
            .collect(),
        text => text.split_whitespace().map(units::stated).collect(),
    }
}
