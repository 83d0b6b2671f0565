//! Copies without a kernel.

use zerun_types::{Address, Region, Span};

use crate::error::Result;

/// A copy between two boxes of one extent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Transfer {
    pub destination: Region,
    pub source: Region,
}

/// Bytes that are contiguous on both sides.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub destination: u64,
    pub source: u64,
    pub bytes: u64,
}

impl Transfer {
    pub fn from_host(destination: Address, data: &[u8]) -> Result<Self> {
        Self::linear(destination, Address(data.as_ptr() as u64), data.len())
    }

    pub fn to_host(data: &mut [u8], source: Address) -> Result<Self> {
        Self::linear(Address(data.as_mut_ptr() as u64), source, data.len())
    }

    fn linear(destination: Address, source: Address, bytes: usize) -> Result<Self> {
        let region = |name, start| Region::linear(name, Span::unbounded(start), 1, bytes as u64);
        Ok(Self {
            destination: region("the destination", destination)?,
            source: region("the source", source)?,
        })
    }

    /// Whether neither side has a gap.
    pub fn is_dense(&self) -> bool {
        let sides = [self.destination, self.source];
        sides.iter().all(|side| side.hull().bytes == side.bytes())
    }

    /// All of it if it is dense, else each row.
    pub fn runs(&self) -> impl Iterator<Item = Run> {
        let [bytes, rows, slices] = match self.source.extent() {
            [0, ..] => [0; 3],
            _ if self.is_dense() => [self.source.bytes(), 1, 1],
            extent => extent,
        };
        let places = (0..slices).flat_map(move |z| (0..rows).map(move |y| (y, z)));
        places.map(move |(y, z)| Run {
            bytes,
            ..self.row(y, z)
        })
    }

    pub fn row(&self, y: u64, z: u64) -> Run {
        let start = |side: &Region| side.start().0 + y * side.row_pitch() + z * side.slice_pitch();
        Run {
            destination: start(&self.destination),
            source: start(&self.source),
            bytes: self.source.extent()[0],
        }
    }
}
