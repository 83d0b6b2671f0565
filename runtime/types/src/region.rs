//! Boxes of bytes in pitched memory: their bounds, alignment and overlap.

use crate::error::{Error, Result};
use crate::{Address, Span};

/// Where a box starts in a caller's memory, and how far apart its rows and slices lie.
///
/// All three numbers are in bytes. A pitch of 0 means tight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct View {
    /// The memory that the box must stay within.
    pub memory: Span,
    pub offset: u64,
    pub row_pitch: u64,
    pub slice_pitch: u64,
}

impl From<Span> for View {
    fn from(memory: Span) -> Self {
        Self {
            memory,
            offset: 0,
            row_pitch: 0,
            slice_pitch: 0,
        }
    }
}

impl View {
    /// Moves the box to byte `x` of row `y` of slice `z`. Tight pitches are those of a box of
    /// `extent` bytes, rows and slices.
    pub fn at(self, [x, y, z]: [u64; 3], extent: [u64; 3]) -> Self {
        let or_tight = |pitch, tight| if pitch == 0 { tight } else { pitch };
        let row_pitch = or_tight(self.row_pitch, extent[0]);
        let slice_pitch = or_tight(self.slice_pitch, row_pitch.saturating_mul(extent[1]));
        // An offset that saturates is out of any memory's bounds.
        let offset = (self.offset.saturating_add(x))
            .saturating_add(y.saturating_mul(row_pitch))
            .saturating_add(z.saturating_mul(slice_pitch));
        Self { offset, ..self }
    }
}

/// A box that lies within its memory, with rows and slices in ascending order and apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    name: &'static str,
    start: Address,
    extent: [u64; 3],
    row_pitch: u64,
    slice_pitch: u64,
}

impl Region {
    /// Checks a box of `extent` elements of `element_bytes` each. Errors call it `name`, such as
    /// "the source". An empty box is valid anywhere.
    pub fn new(
        name: &'static str,
        view: View,
        element_bytes: u64,
        extent: [u64; 3],
    ) -> Result<Self> {
        let [width, rows, slices] = extent.map(u128::from);
        let row_bytes = width * u128::from(element_bytes);
        if [row_bytes, rows, slices].contains(&0) {
            return Ok(Self::empty(name, view.memory.start));
        }
        let row_pitch = resolve_pitch(name, "row", view.row_pitch, row_bytes)?;
        let slice_bytes = row_pitch.saturating_mul(rows);
        let slice_pitch = resolve_pitch(name, "slice", view.slice_pitch, slice_bytes)?;
        let needed = u128::from(view.offset)
            .saturating_add(slice_pitch.saturating_mul(slices - 1))
            .saturating_add(row_pitch.saturating_mul(rows - 1))
            .saturating_add(row_bytes);
        let available = view.memory.bytes.min(u64::MAX - view.memory.start.0);
        if needed > u128::from(available) {
            return Err(Error::OutOfBounds {
                argument: name.into(),
                needed,
                available,
            });
        }
        // Only the pitch of a lone slice can be too large, and nothing is multiplied by that.
        let narrow = |bytes| u64::try_from(bytes).unwrap_or(u64::MAX);
        Ok(Self {
            name,
            start: Address(view.memory.start.0 + view.offset),
            extent: [narrow(row_bytes), extent[1], extent[2]],
            row_pitch: narrow(row_pitch),
            slice_pitch: narrow(slice_pitch),
        })
    }

    /// Checks a run of `count` elements at the start of `memory`.
    pub fn linear(
        name: &'static str,
        memory: Span,
        element_bytes: u64,
        count: u64,
    ) -> Result<Self> {
        Self::new(name, memory.into(), element_bytes, [count, 1, 1])
    }

    fn empty(name: &'static str, start: Address) -> Self {
        Self {
            name,
            start,
            extent: [0; 3],
            row_pitch: 0,
            slice_pitch: 0,
        }
    }

    pub fn start(&self) -> Address {
        self.start
    }

    /// Bytes in a row, rows in a slice, and slices.
    pub fn extent(&self) -> [u64; 3] {
        self.extent
    }

    pub fn row_pitch(&self) -> u64 {
        self.row_pitch
    }

    pub fn slice_pitch(&self) -> u64 {
        self.slice_pitch
    }

    pub fn is_empty(&self) -> bool {
        self.extent[0] == 0
    }

    /// The bytes in the box, without the padding between its rows.
    pub fn bytes(&self) -> u64 {
        self.extent.iter().product()
    }

    /// Everything from the first byte to the last.
    pub fn hull(&self) -> Span {
        let [row_bytes, rows, slices] = self.extent;
        let last_row =
            slices.saturating_sub(1) * self.slice_pitch + rows.saturating_sub(1) * self.row_pitch;
        Span {
            start: self.start,
            bytes: last_row + row_bytes,
        }
    }

    /// The address and the pitches that some row's address depends on.
    fn steps(&self) -> impl Iterator<Item = (&'static str, u64)> {
        let [row_bytes, rows, slices] = self.extent;
        [
            (row_bytes > 0).then_some(("address", self.start.0)),
            (rows > 1).then_some(("row pitch", self.row_pitch)),
            (slices > 1).then_some(("slice pitch", self.slice_pitch)),
        ]
        .into_iter()
        .flatten()
    }

    /// The largest power of two, up to `most`, that divides the address of every row.
    pub fn alignment(&self, most: u64) -> u64 {
        let bits = self.steps().fold(most, |bits, (_, step)| bits | step);
        1 << bits.trailing_zeros()
    }

    /// Requires every row to start at a multiple of `alignment`.
    pub fn check_alignment(&self, alignment: u64) -> Result<()> {
        let mut steps = self.steps();
        match steps.find(|(_, step)| !step.is_multiple_of(alignment)) {
            Some((part, value)) => Err(Error::Misaligned {
                argument: format!("the {part} of {}", self.name),
                value,
                alignment,
            }),
            None => Ok(()),
        }
    }

    /// Names the address or pitch that keeps some row off a multiple of `alignment`, as the
    /// reason for a slower variant.
    pub fn misalignment(&self, alignment: u64) -> Option<String> {
        let mut steps = self.steps();
        let (part, step) = steps.find(|(_, step)| !step.is_multiple_of(alignment))?;
        let value = match part {
            "address" => format!("{step:#x}"),
            _ => step.to_string(),
        };
        let name = self.name;
        Some(format!(
            "the {part} of {name}, {value}, is not a multiple of {alignment}"
        ))
    }

    /// Requires this output to share no byte with `other`. Interleaved rows are fine.
    pub fn check_apart(&self, other: &Self) -> Result<()> {
        match self.first_shared_byte(other) {
            Some(address) => Err(Error::Overlap {
                output: self.name.into(),
                other: other.name.into(),
                address: Address(address),
            }),
            None => Ok(()),
        }
    }

    /// Each box in turn skips to its first byte at or after the other's, so the work is bounded
    /// by the rows of the box that has fewer.
    fn first_shared_byte(&self, other: &Self) -> Option<u64> {
        if self.is_empty() || other.is_empty() || self.lies_beside(other) {
            return None;
        }
        let mut ours = self.start.0;
        loop {
            let theirs = other.first_byte_from(ours)?;
            ours = self.first_byte_from(theirs)?;
            if ours == theirs {
                return Some(ours);
            }
        }
    }

    /// Whether both boxes repeat with one period and take different columns of it.
    fn lies_beside(&self, other: &Self) -> bool {
        let pitches = self.steps().skip(1).chain(other.steps().skip(1));
        let period = pitches.fold(0, |period, (_, pitch)| gcd(period, pitch));
        if period == 0 {
            return false;
        }
        let column = |region: &Self| region.start.0 % period;
        let (left, right) = if column(self) <= column(other) {
            (self, other)
        } else {
            (other, self)
        };
        let gap = column(right) - column(left);
        left.extent[0] <= gap && right.extent[0] <= period - gap
    }

    fn first_byte_from(&self, address: u64) -> Option<u64> {
        let [row_bytes, rows, _] = self.extent;
        let offset = address.saturating_sub(self.start.0);
        if offset >= self.hull().bytes {
            return None;
        }
        let slice_start = offset - offset % self.slice_pitch;
        let row = (offset - slice_start) / self.row_pitch;
        let row_start = slice_start + row * self.row_pitch;
        let next = if row < rows && offset - row_start < row_bytes {
            offset
        } else if row + 1 < rows {
            row_start + self.row_pitch
        } else {
            slice_start + self.slice_pitch
        };
        Some(self.start.0 + next)
    }
}

fn resolve_pitch(name: &str, axis: &str, pitch: u64, tight: u128) -> Result<u128> {
    match u128::from(pitch) {
        0 => Ok(tight),
        pitch if pitch >= tight => Ok(pitch),
        _ => Err(Error::invalid(
            format!("the {axis} pitch of {name}"),
            pitch,
            format!("a {axis} takes {tight} bytes"),
        )),
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
