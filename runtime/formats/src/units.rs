//! Units of length and time, as files spell them.

/// Each unit's spellings, of which the first is OME's, and its size in picometres.
const LENGTHS: [(&str, f64); 9] = [
    ("pm|picometer|picometre", 1.0),
    ("Å|\u{212B}|angstrom", 1e2),
    ("nm|nanometer|nanometre", 1e3),
    ("µm|\u{3BC}m|um|micron|micrometer|micrometre", 1e6),
    ("mm|millimeter|millimetre", 1e9),
    ("cm|centimeter|centimetre", 1e10),
    ("in|inch|inche", 2.54e10),
    ("m|meter|metre", 1e12),
    ("km|kilometer|kilometre", 1e15),
];

/// Likewise, in microseconds.
const TIMES: [(&str, f64); 5] = [
    ("µs|\u{3BC}s|us|usec|microsecond", 1.0),
    ("ms|msec|millisecond", 1e3),
    ("s|sec|second", 1e6),
    ("min|minute", 6e7),
    ("h|hr|hour", 3.6e9),
];

fn find(table: &[(&'static str, f64)], unit: &str) -> Option<(&'static str, f64)> {
    // "ms" is no plural of "m".
    let singular = unit.strip_suffix('s').filter(|stem| stem.len() > 2);
    let is_meant = |name: &str| name.eq_ignore_ascii_case(singular.unwrap_or(unit));
    let &(names, size) = table.iter().find(|(it, _)| it.split('|').any(is_meant))?;
    Some((names.split('|').next()?, size))
}

/// How many of `to` one `from` is, if both are known lengths or both are known times.
pub(crate) fn ratio(from: &str, to: &str) -> Option<f64> {
    let within = |table| Some(find(table, from)?.1 / find(table, to)?.1);
    within(&LENGTHS).or_else(|| within(&TIMES))
}

pub(crate) fn length_symbol(unit: &str) -> Option<&'static str> {
    Some(find(&LENGTHS, unit)?.0)
}

pub(crate) fn time_symbol(unit: &str) -> Option<&'static str> {
    Some(find(&TIMES, unit)?.0)
}

/// A unit as a file gives it, unless it says that there is none.
pub(crate) fn stated(text: &str) -> Option<String> {
    let text = text.trim();
    let is_none = ["", "pixel", "pixels", "px"].contains(&&*text.to_ascii_lowercase());
    (!is_none).then(|| text.to_owned())
}

/// Removes the last digits' noise from a product or a quotient of decimal numbers.
pub(crate) fn tidy(number: f64) -> f64 {
    format!("{number:.13e}").parse().unwrap_or(number)
}
