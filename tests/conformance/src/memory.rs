//! Inputs that lie against unmapped pages, and outputs that lie between canaries.

use zerun::{Buffer, BufferOptions, Device, Edge, Pod};

use crate::case::{Check, expect_equal};
use crate::{Outcome, Random};

pub(crate) const EDGES: [Edge; 2] = [Edge::Start, Edge::End];

/// Keeps an output as aligned as a buffer is.
const CANARY_BYTES: usize = 256;

/// A copy of `data` with one end against an unmapped page, on the devices that can arrange that.
pub(crate) fn guarded<T: Pod>(device: &Device, data: &[T], edge: Edge) -> Check<Buffer> {
    let buffer = device.allocate(size_of_val(data), BufferOptions::default().guard(edge))?;
    buffer.write(data)?;
    Ok(buffer)
}

/// A buffer for a case that needs gigabytes, which is skipped on a device that cannot spare them.
pub(crate) fn large(device: &Device, bytes: usize) -> Check<Buffer> {
    let free = device.free_memory_bytes().unwrap_or(device.memory_bytes());
    if bytes as u64 > free / 4 * 3 {
        let reason = format!("it needs {bytes} bytes, and the device has {free} free");
        return Err(Outcome::Skipped(reason));
    }
    device.buffer(bytes).map_err(|error| match error {
        zerun::Error::OutOfMemory(reason) => Outcome::Skipped(reason),
        other => other.into(),
    })
}

/// A buffer to write to, between bytes that must not change.
pub(crate) struct Output {
    pub buffer: Buffer,
    whole: Buffer,
    before: Vec<u8>,
    start: usize,
}

impl Output {
    /// `bytes` of noise that start `offset` bytes past a multiple of 256.
    pub fn new(device: &Device, offset: usize, bytes: usize) -> Check<Self> {
        let start = CANARY_BYTES + offset;
        let before = Random::new(!0).bytes(start + bytes + CANARY_BYTES);
        let whole = device.buffer_from(&before)?;
        Ok(Self {
            buffer: whole.slice(start..start + bytes)?,
            whole,
            before,
            start,
        })
    }

    /// The noise that it held at first.
    pub fn initial(&self) -> Vec<u8> {
        self.before[self.start..][..self.buffer.len()].to_vec()
    }

    /// What it holds now, if the canaries are intact.
    pub fn read<T: Pod>(&self) -> Check<Vec<T>> {
        let now = self.whole.to_vec::<u8>()?;
        let (start, end) = (self.start, self.start + self.buffer.len());
        ensure!(
            now[..start] == self.before[..start],
            "a byte before the output was written"
        );
        ensure!(
            now[end..] == self.before[end..],
            "a byte after the output was written"
        );
        Ok(bytemuck::pod_collect_to_vec(&now[start..end]))
    }

    /// Requires it to hold `expected` bit for bit, with the canaries intact.
    pub fn expect<T: Pod>(&self, expected: &[T]) -> Check {
        expect_equal(&self.read::<u8>()?, bytemuck::cast_slice(expected))
    }

    /// Requires that nothing has been written.
    pub fn expect_untouched(&self) -> Check {
        self.expect(&self.initial())
    }
}
