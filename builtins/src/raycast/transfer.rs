//! Transfer tables: the colour and opacity of each value.

use std::array;
use std::sync::Arc;

use zerun_types::{Error, Result};

use super::InvalidSetting;

/// A table of red, green, blue and alpha, not premultiplied, spread evenly over a source's range.
///
/// A sample takes the nearest entry. The default is white, with alpha rising from 0 to 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Transfer {
    entries: Arc<[[f32; 4]]>,
}

const USUAL_ENTRIES: usize = 1024;
const MOST_ENTRIES: usize = 1 << 16;

impl Transfer {
    /// A table of 1024 entries, interpolated between two or more points.
    ///
    /// A point is `[position, red, green, blue, alpha]`, all from 0 to 1, and positions rise. The
    /// table is constant before the first point and after the last.
    pub fn from_points(points: &[[f64; 5]]) -> Result<Self, InvalidSetting> {
        Self::with_entries(points, USUAL_ENTRIES)
    }

    /// As [`Transfer::from_points`], with 2 to 65536 entries.
    pub fn with_entries(points: &[[f64; 5]], entries: usize) -> Result<Self, InvalidSetting> {
        check_size(entries)?;
        check_points(points)?;
        Ok(Self::interpolated(points, entries))
    }

    /// A table of 2 to 65536 given entries, whose numbers lie between 0 and 1.
    pub fn from_entries(entries: &[[f32; 4]]) -> Result<Self, InvalidSetting> {
        check_size(entries.len())?;
        let in_range = |entry: &[f32; 4]| entry.iter().all(|x| (0.0..=1.0).contains(x));
        if let Some(index) = entries.iter().position(|entry| !in_range(entry)) {
            let argument = format!("entry {index} of transfer");
            let rule = "its numbers must lie between 0 and 1";
            return Err(Error::invalid(argument, format!("{:?}", entries[index]), rule).into());
        }
        let entries = entries.into();
        Ok(Self { entries })
    }

    /// The table's entries.
    pub fn entries(&self) -> &[[f32; 4]] {
        &self.entries
    }

    fn interpolated(points: &[[f64; 5]], entries: usize) -> Self {
        let entry = |index| {
            let position = index as f64 / (entries - 1) as f64;
            let next = points.partition_point(|point| point[0] <= position);
            let next = next.clamp(1, points.len() - 1);
            let (a, b) = (points[next - 1], points[next]);
            let share = ((position - a[0]) / (b[0] - a[0])).clamp(0.0, 1.0);
            array::from_fn(|c| (a[c + 1] + share * (b[c + 1] - a[c + 1])) as f32)
        };
        let entries = (0..entries).map(entry).collect();
        Self { entries }
    }
}

impl Default for Transfer {
    fn default() -> Self {
        Self::interpolated(&[[0.0, 1.0, 1.0, 1.0, 0.0], [1.0; 5]], USUAL_ENTRIES)
    }
}

fn check_size(entries: usize) -> Result<()> {
    if !(2..=MOST_ENTRIES).contains(&entries) {
        let rule = format!("must be 2 to {MOST_ENTRIES}");
        return Err(Error::invalid("the size of transfer", entries, rule));
    }
    Ok(())
}

fn check_points(points: &[[f64; 5]]) -> Result<()> {
    if points.len() < 2 {
        let count = points.len();
        let argument = "the number of rows of transfer";
        return Err(Error::invalid(argument, count, "must be 2 or more"));
    }
    let mut before = f64::NEG_INFINITY;
    for (index, point) in points.iter().enumerate() {
        let rule = if !point.iter().all(|x| (0.0..=1.0).contains(x)) {
            "its numbers must lie between 0 and 1".into()
        } else if point[0] <= before {
            format!("its position must be above that of the row before, {before}")
        } else {
            before = point[0];
            continue;
        };
        let argument = format!("row {} of transfer", index + 1);
        return Err(Error::invalid(argument, format!("{point:?}"), rule));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_are_linear_between_points_and_constant_beyond() {
        let points = [[0.25, 1.0, 0.0, 0.0, 0.0], [0.75, 0.0, 0.5, 0.0, 1.0]];
        let (first, last) = ([1.0, 0.0, 0.0, 0.0], [0.0, 0.5, 0.0, 1.0]);
        let table = Transfer::with_entries(&points, 5).unwrap();
        let middle = [0.5, 0.25, 0.0, 0.5];
        assert_eq!(table.entries(), [first, first, middle, last, last]);
    }

    #[test]
    fn the_default_has_1024_entries() {
        let table = Transfer::default();
        assert_eq!(table.entries().len(), 1024);
        assert_eq!(table.entries()[1], [1.0, 1.0, 1.0, 1.0 / 1023.0]);
    }

    #[test]
    fn bad_points_are_named() {
        let message = |points: &[[f64; 5]]| Transfer::from_points(points).unwrap_err().to_string();
        assert!(message(&[[0.0; 5]]).contains("2 or more"));
        assert!(message(&[[0.5; 5], [0.5; 5]]).starts_with("row 2"));
        assert!(message(&[[f64::NAN; 5], [1.0; 5]]).starts_with("row 1"));
        assert!(Transfer::from_entries(&[[0.0; 4], [255.0; 4]]).is_err());
        assert!(Transfer::from_entries(&[[0.0; 4]]).is_err());
    }
}
