//! Turns what `library/print.cl` left in a print buffer into text.
//!
//! The buffer starts with a `u32` of the bytes that were asked for, padded to eight bytes.
//! A record holds its size and its number of scalars as `u32`, then each scalar's bits and width as
//! `u64`, then the format and the text of each `%s`, each ended by a zero.

use std::iter;

pub const HEADER_BYTES: usize = 8;
pub const SCALAR_BYTES: usize = 16;
/// The greatest width or precision.
const MAX_FIELD: usize = 4096;

/// The text that a launch has left in a print buffer, which is then ready for the next.
pub fn take_printed(buffer: &mut [u8]) -> Vec<u8> {
    let (header, records) = buffer.split_at_mut(HEADER_BYTES);
    let (asked, capacity) = (word(header, 0).unwrap_or(0), records.len());
    if asked > capacity {
        tracing::warn!("a kernel printed more than {capacity} bytes of records; the rest is lost");
    }
    header.fill(0);
    printed(&records[..asked.min(capacity)])
}

fn printed(mut records: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    while let Some(record) = word(records, 0).and_then(|bytes| records.split_off(..bytes))
        && print_record(record, &mut text).is_some()
    {}
    text
}

fn word(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}

#[derive(Clone, Copy, Default)]
struct Scalar {
    bits: u64,
    width: u32,
}

impl Scalar {
    fn read(bytes: &[u8; SCALAR_BYTES]) -> Self {
        let both = u128::from_le_bytes(*bytes);
        let (bits, width) = (both as u64, (both >> 64) as u32);
        Self { bits, width }
    }

    fn signed(self, width: u32) -> i64 {
        let unused = 64 - self.width.clamp(8, width);
        (self.bits << unused) as i64 >> unused
    }
}

fn print_record(record: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let count = word(record, 4)?;
    let (scalars, texts) = record[8..].split_at_checked(count * SCALAR_BYTES)?;
    let mut scalars = scalars.as_chunks().0.iter().map(Scalar::read);
    let mut texts = texts.split(|&byte| byte == 0);
    let mut format = texts.next()?;
    while let Some(&letter) = format.split_off_first() {
        if letter != b'%' || take(&mut format, b"%") {
            out.push(letter);
            continue;
        }
        let conversion = Conversion::parse(&mut format, &mut scalars);
        for (index, scalar) in scalars.by_ref().take(conversion.components).enumerate() {
            out.extend((index > 0).then_some(b','));
            out.extend(match conversion.letter {
                b's' if scalar.bits == 0 => conversion.text(b"(null)"),
                b's' => conversion.text(texts.next().unwrap_or_default()),
                _ => conversion.scalar(scalar),
            });
        }
    }
    Some(())
}

fn take(text: &mut &[u8], prefix: &[u8]) -> bool {
    let rest = text.strip_prefix(prefix);
    rest.map(|rest| *text = rest).is_some()
}

fn take_while<'a>(text: &mut &'a [u8], letters: &[u8]) -> &'a [u8] {
    let length = text.iter().take_while(|letter| letters.contains(letter));
    text.split_off(..length.count()).unwrap_or_default()
}

fn take_number(text: &mut &[u8]) -> usize {
    let digits = take_while(text, b"0123456789").iter();
    digits.fold(0, |sum, digit| {
        (10 * sum + usize::from(digit - b'0')).min(MAX_FIELD)
    })
}

/// `%[flags][width][.precision][vN][length]letter`
struct Conversion {
    flags: Vec<u8>,
    width: usize,
    precision: Option<usize>,
    components: usize,
    integer_bits: u32,
    letter: u8,
}

impl Conversion {
    fn parse(format: &mut &[u8], scalars: &mut impl Iterator<Item = Scalar>) -> Self {
        let mut flags = take_while(format, b"-+ #0").to_vec();
        let mut field = |format: &mut &[u8]| match take(format, b"*") {
            true => scalars.next().unwrap_or_default().signed(32),
            false => take_number(format) as i64,
        };
        let width = field(format);
        flags.extend((width < 0).then_some(b'-'));
        let precision = take(format, b".").then(|| field(format));
        let precision = precision.and_then(|digits| usize::try_from(digits).ok());
        Self {
            flags,
            width: MAX_FIELD.min(width.unsigned_abs() as usize),
            precision: precision.map(|digits| digits.min(MAX_FIELD)),
            components: if take(format, b"v") {
                take_number(format).max(1)
            } else {
                1
            },
            integer_bits: match take_while(format, b"hlz") {
                b"hh" => 8,
                b"h" => 16,
                b"" | b"hl" => 32,
                _ => 64,
            },
            letter: format.split_off_first().copied().unwrap_or(0),
        }
    }

    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn text(&self, text: &[u8]) -> Vec<u8> {
        let length = self.precision.unwrap_or(text.len()).min(text.len());
        self.pad("", &text[..length], false)
    }

    fn scalar(&self, scalar: Scalar) -> Vec<u8> {
        let unsigned = scalar.bits & u64::MAX >> (64 - self.integer_bits);
        let marked = self.has(b'#') && unsigned != 0;
        let mut text = match self.letter.to_ascii_lowercase() {
            b'c' => return self.pad("", &[scalar.bits as u8], false),
            b'd' | b'i' => {
                let value = scalar.signed(self.integer_bits);
                self.integer(self.sign(value < 0), value.unsigned_abs().to_string())
            }
            b'u' => self.integer("", unsigned.to_string()),
            b'o' if marked => self.integer("", format!("0{unsigned:o}")),
            b'o' => self.integer("", format!("{unsigned:o}")),
            b'x' => self.integer(if marked { "0x" } else { "" }, format!("{unsigned:x}")),
            b'p' => self.integer("0x", format!("{:x}", scalar.bits)),
            b'a' | b'e' | b'f' | b'g' => self.float(f64::from_bits(scalar.bits)),
            _ => vec![b'%', self.letter],
        };
        if self.letter.is_ascii_uppercase() {
            text.make_ascii_uppercase();
        }
        text
    }

    fn sign(&self, negative: bool) -> &'static str {
        match () {
            () if negative => "-",
            () if self.has(b'+') => "+",
            () if self.has(b' ') => " ",
            () => "",
        }
    }

    fn integer(&self, prefix: &str, digits: String) -> Vec<u8> {
        let digits = match self.precision {
            Some(0) if digits == "0" => String::new(),
            least => format!("{digits:0>0$}", least.unwrap_or(0)),
        };
        self.pad(prefix, digits.as_bytes(), self.precision.is_none())
    }

    fn float(&self, value: f64) -> Vec<u8> {
        let (sign, size) = (self.sign(value.is_sign_negative()), value.abs());
        if !size.is_finite() {
            return self.pad(sign, if size.is_nan() { b"nan" } else { b"inf" }, false);
        }
        let digits = self.precision.unwrap_or(6);
        let (base, (mut number, exponent)) = match self.letter.to_ascii_lowercase() {
            b'a' => ("0x", hexadecimal(size, self.precision)),
            b'e' => ("", scientific(size, digits)),
            b'f' => ("", (format!("{size:.digits$}"), String::new())),
            _ => ("", general(size, digits.max(1), self.has(b'#'))),
        };
        number.extend((self.has(b'#') && !number.contains('.')).then_some('.'));
        self.pad(
            &[sign, base].concat(),
            (number + &exponent).as_bytes(),
            true,
        )
    }

    fn pad(&self, prefix: &str, body: &[u8], may_use_zeros: bool) -> Vec<u8> {
        let fill = |letter| vec![letter; self.width.saturating_sub(prefix.len() + body.len())];
        match prefix.as_bytes() {
            prefix if self.has(b'-') => [prefix, body, &fill(b' ')].concat(),
            prefix if self.has(b'0') && may_use_zeros => [prefix, &fill(b'0'), body].concat(),
            prefix => [&fill(b' '), prefix, body].concat(),
        }
    }
}

/// The significand, and the exponent with its letter.
fn scientific(size: f64, digits: usize) -> (String, String) {
    let text = format!("{size:.digits$e}");
    let (number, exponent) = text.split_once('e').unwrap_or_default();
    let exponent: i32 = exponent.parse().unwrap_or(0);
    (number.into(), format!("e{exponent:+03}"))
}

fn general(size: f64, significant: usize, keep_zeros: bool) -> (String, String) {
    let (mut number, mut exponent) = scientific(size, significant - 1);
    let power: isize = exponent[1..].parse().unwrap_or(0);
    if let (-4.., Some(digits)) = (power, (significant - 1).checked_add_signed(-power)) {
        (number, exponent) = (format!("{size:.digits$}"), String::new());
    }
    (if keep_zeros { number } else { trimmed(&number) }, exponent)
}

fn hexadecimal(size: f64, precision: Option<usize>) -> (String, String) {
    const FRACTION_DIGITS: usize = 13;
    let biased = size.to_bits() >> 52;
    let exponent = if size == 0.0 {
        0
    } else {
        biased.max(1) as i64 - 1023
    };
    let significand = size.to_bits() - (biased.saturating_sub(1) << 52);
    let digits = precision.unwrap_or(FRACTION_DIGITS);
    let kept = digits.min(FRACTION_DIGITS);
    let dropped = 16f64.powi((FRACTION_DIGITS - kept) as i32);
    let rounded = (significand as f64 / dropped).round_ties_even() as u64;
    let mut number = format!("{rounded:00$x}", kept + 1);
    number.extend(iter::repeat_n('0', digits - kept));
    if digits > 0 {
        number.insert(1, '.');
    }
    let number = if precision.is_some() {
        number
    } else {
        trimmed(&number)
    };
    (number, format!("p{exponent:+}"))
}

fn trimmed(number: &str) -> String {
    match number.contains('.') {
        true => number.trim_end_matches('0').trim_end_matches('.').into(),
        false => number.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(texts: &str, scalars: &[(u64, u64)]) -> Vec<u8> {
        let bytes = 8 + SCALAR_BYTES * scalars.len() + texts.len() + 1;
        let head = (scalars.len() as u64) << 32 | bytes as u64;
        let words = iter::once(head).chain(scalars.iter().flat_map(|&(bits, width)| [bits, width]));
        words
            .flat_map(u64::to_le_bytes)
            .chain(texts.bytes())
            .chain([0])
            .collect()
    }

    #[track_caller]
    fn prints(texts: &str, scalars: &[(u64, u64)], expected: &str) {
        assert_eq!(
            String::from_utf8_lossy(&printed(&record(texts, scalars))),
            expected
        );
    }

    #[test]
    fn integers_print_as_in_c() {
        let minus_five = (-5i32 as u32 as u64, 32);
        prints(
            "%d|%05d|%-5i|%.3d|%hhx",
            &[minus_five; 5],
            "-5|-0005|-5   |-005|fb",
        );
        prints(
            "%d %u %ld",
            &[(0xfb, 8), (0xfb, 8), minus_five],
            "-5 251 -5",
        );
        prints(
            "%#o %#06X % d|%.0d|",
            &[(8, 32), (171, 32), (1, 32), (0, 32)],
            "010 0X00AB  1||",
        );
        prints(
            "%*d|%v2hlu 100%%",
            &[minus_five, (1, 32), (2, 32), (3, 32)],
            "1    |2,3 100%",
        );
    }

    #[test]
    fn floats_print_as_in_c() {
        let cases = [
            ("%f %.0f %#.0f %+08.2f", 2.5, "2.500000 2 2. +0002.50"),
            (
                "%e %.1E %g %#.3g",
                1e-5,
                "1.000000e-05 1.0E-05 1e-05 1.00e-05",
            ),
            ("%g %.7g %.0g %G", 999999.5, "1e+06 999999.5 1e+06 1E+06"),
            (
                "%g %a %.1a %.0A",
                0.0001,
                "0.0001 0x1.a36e2eb1c432dp-14 0x1.ap-14 0X2P-14",
            ),
            ("%g %a %.2a %e", -0.0, "-0 -0x0p+0 -0x0.00p+0 -0.000000e+00"),
            ("%05f %F %-5g| %+a", f64::INFINITY, "  inf INF inf  | +inf"),
        ];
        for (format, value, expected) in cases {
            prints(format, &[(value.to_bits(), 64); 4], expected);
        }
    }

    #[test]
    fn strings_follow_the_format() {
        let [some, null] = [(4096, 64), (0, 64)];
        prints(
            "%s|%s|%4.2s|%p\0one\0two",
            &[some, null, some, some],
            "one|(null)|  tw|0x1000",
        );
    }

    #[test]
    fn damaged_records_end_the_text() {
        let whole = record("%99999999999999999999v9", &[(1, 999)]);
        for length in 0..=whole.len() {
            let records = [&record("first", &[]), &whole[..length]].concat();
            assert!(printed(&records).starts_with(b"first"));
        }
        assert_eq!(
            printed(&[record("first", &[]), vec![0; 64]].concat()),
            b"first"
        );
    }
}
