//! What the shadow remembers of an access to a word of four bytes.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

pub(super) const WORD_BYTES: u64 = 4;

/// A word's last plain write, and two other accesses that lie as far apart as any.
#[derive(Default)]
pub(super) struct Cell([AtomicU64; 3]);

impl Cell {
    pub fn read(&self) -> [Record; 3] {
        self.0.each_ref().map(|slot| Record(slot.load(Acquire)))
    }

    /// Threads may overwrite each other's records. That loses an access, but invents none.
    pub fn put(&self, slot: usize, record: Record) {
        self.0[slot].store(record.0, Release);
    }
}

/// For whom an access is atomic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Atomicity {
    Plain,
    Volatile,
    Group,
    Device,
}

/// From the top: the interval, the work-item in its group, the line, the atomicity, two flags and a
/// bit for each byte. So records compare as their intervals do, and zero is older than any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Record(u64);

const BYTES: u64 = 0xf;
const WRITES: u64 = 1 << 4;
const APART: u64 = 1 << 5;
const ATOMICITY_SHIFT: u32 = 6;
const LINE_SHIFT: u32 = 8;
const ITEM_SHIFT: u32 = 19;
const INTERVAL_SHIFT: u32 = 29;
const LINES: u32 = 1 << (ITEM_SHIFT - LINE_SHIFT);
const _: () = assert!(zerun_spirv::MAX_GROUP_SIZE == 1 << (INTERVAL_SHIFT - ITEM_SHIFT));

impl Record {
    pub const INTERVALS: u64 = 1 << (64 - INTERVAL_SHIFT);

    /// Is below all records of this interval, and above all earlier ones.
    pub fn floor(interval: u64) -> Self {
        Self(interval << INTERVAL_SHIFT)
    }

    /// Of work-item 0, and of no bytes yet.
    pub fn new(interval: u64, line: u32, atomicity: Atomicity, writes: bool) -> Self {
        let line = u64::from(if line < LINES { line } else { 0 });
        Self(
            (interval << INTERVAL_SHIFT)
                | (line << LINE_SHIFT)
                | ((atomicity as u64) << ATOMICITY_SHIFT)
                | (u64::from(writes) * WRITES),
        )
    }

    pub fn by(self, item: u32) -> Self {
        Self(self.0 | u64::from(item) << ITEM_SHIFT)
    }

    pub fn with_bytes(self, bytes: u64) -> Self {
        Self(self.0 | bytes)
    }

    /// Marks a cell's last record as so far from the second that any write races with one of them.
    pub fn apart(self, is_apart: bool) -> Self {
        Self(self.0 & !APART | (u64::from(is_apart) * APART))
    }

    pub fn is_apart(self) -> bool {
        self.0 & APART != 0
    }

    pub fn interval(self) -> u64 {
        self.0 >> INTERVAL_SHIFT
    }

    pub fn item(self) -> u32 {
        (self.0 >> ITEM_SHIFT) as u32 % zerun_spirv::MAX_GROUP_SIZE
    }

    /// Whether both are by one work-item in one interval.
    pub fn is_beside(self, other: Self) -> bool {
        (self.0 ^ other.0) >> ITEM_SHIFT == 0
    }

    pub fn line(self) -> u32 {
        (self.0 >> LINE_SHIFT) as u32 % LINES
    }

    pub fn atomicity(self) -> Atomicity {
        use Atomicity::*;
        [Plain, Volatile, Group, Device][(self.0 >> ATOMICITY_SHIFT) as usize & 3]
    }

    pub fn is_atomic(self) -> bool {
        matches!(self.atomicity(), Atomicity::Group | Atomicity::Device)
    }

    pub fn writes(self) -> bool {
        self.0 & WRITES != 0
    }

    pub fn bytes(self) -> u64 {
        self.0 & BYTES
    }

    /// Whether both conflict with the same accesses.
    pub fn is_like(self, other: Self) -> bool {
        (self.0 ^ other.0) & (WRITES | 3 << ATOMICITY_SHIFT) == 0
    }
}
