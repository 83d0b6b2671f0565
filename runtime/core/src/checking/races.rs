//! Finds accesses to one byte, of which one writes, that nothing orders.

use super::Checker;
use super::cells::{Space, Touch};
use super::group::Group;
use super::history::{self, Chunk};
use super::operands::set_bits;
use super::record::{Atomicity, Cell, Record, WORD_BYTES};
use crate::settings::Check;

/// So many chunks of other groups are kept at hand.
const CHUNKS_KEPT: usize = 32;

/// How far apart the work-items of two accesses are, unless the accesses are ordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Distance {
    Ordered,
    Lanes,
    SubGroups,
    Groups,
    Commands,
}

/// Why a race may do no harm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Excuse {
    SameValue,
    LockStep,
    Volatile,
}

#[derive(Clone, Copy)]
pub(super) struct Race {
    pub address: u64,
    pub later: Record,
    pub earlier: Record,
    pub distance: Distance,
    pub excuse: Option<Excuse>,
}

pub(super) struct Races {
    pub is_on: bool,
    pub local_cells: Vec<Cell>,
    chunks: Vec<(Chunk, Distance)>,
}

impl Races {
    pub fn new(checker: &Checker, local_bytes: u64) -> Self {
        let is_on = checker.looks_for(Check::Races) || checker.looks_for(Check::Order);
        let words = if is_on {
            local_bytes.div_ceil(WORD_BYTES)
        } else {
            0
        };
        Self {
            is_on,
            local_cells: (0..words).map(|_| Cell::default()).collect(),
            chunks: Vec::new(),
        }
    }
}

impl Group {
    /// Reports the cell's races with an access. Gives its records, and their distances from that.
    #[inline]
    pub fn compare(
        &mut self,
        cell: &Cell,
        space: Space,
        touch: Touch,
    ) -> ([Record; 3], [Distance; 3]) {
        let (records, own) = (cell.read(), touch.record);
        let mut distances = [Distance::Ordered; 3];
        for (slot, earlier) in records.into_iter().enumerate() {
            if earlier < space.floor || earlier.is_beside(own) {
                continue;
            }
            distances[slot] = self.distance(earlier, own, space);
            if distances[slot] != Distance::Ordered && conflict(earlier, own, distances[slot]) {
                self.found(records, earlier, distances[slot], touch);
            }
        }
        (records, distances)
    }

    #[inline]
    fn distance(&mut self, earlier: Record, own: Record, space: Space) -> Distance {
        let (interval, items) = (earlier.interval(), [earlier.item(), own.item()]);
        let distance = if !self.clock.owns(interval) {
            self.distance_to_other_group(interval)
        } else if items[0] == items[1] || interval < self.clock.fenced[usize::from(space.is_local)]
        {
            Distance::Ordered
        } else if items[0] ^ items[1] >= self.width {
            Distance::SubGroups
        } else if self.clock.have_met_since(interval, items) {
            Distance::Ordered
        } else {
            Distance::Lanes
        };
        let sub_group = items[1] >> self.width.trailing_zeros();
        if self.clock.has_acquired(sub_group, earlier) {
            Distance::Ordered
        } else {
            distance
        }
    }

    fn distance_to_other_group(&mut self, interval: u64) -> Distance {
        let chunks = &mut self.races.chunks;
        if let Some(&(_, distance)) = chunks
            .iter()
            .rfind(|(chunk, _)| chunk.intervals.contains(&interval))
        {
            return distance;
        }
        let Some(chunk) = history::chunk_of(interval) else {
            return Distance::Ordered;
        };
        let (own, other) = (&self.run.command, chunk.run.command.number);
        let distance = match chunk.run.first == self.run.first {
            true => Distance::Groups,
            false if other == own.number || own.before.contains(other) => Distance::Ordered,
            false => Distance::Commands,
        };
        if chunks.len() == CHUNKS_KEPT {
            chunks.remove(0);
        }
        chunks.push((chunk, distance));
        distance
    }

    #[cold]
    fn found(&mut self, records: [Record; 3], earlier: Record, distance: Distance, touch: Touch) {
        let Touch {
            address,
            record: later,
            value,
            ..
        } = touch;
        let is_volatile = |record: Record| record.atomicity() != Atomicity::Plain;
        let shared = earlier.bytes() & later.bytes();
        let is_same_value = earlier.writes()
            && !earlier.is_atomic()
            && value.is_some_and(|value| self.holds_value(address, value, shared));
        // Lanes in step that all update one word lose all but one update.
        let has_read = |record: &Record| {
            !record.writes()
                && record.interval() == later.interval()
                && record.item() ^ later.item() < self.width
        };
        let is_one_store = earlier.writes()
            && distance == Distance::Lanes
            && touch.rivals >> (earlier.item() % self.width) & 1 == 1;
        let excuse = match distance {
            Distance::Commands if is_same_value => Some(Excuse::SameValue),
            Distance::Commands => None,
            _ if is_volatile(earlier)
                && is_volatile(later)
                && !(earlier.is_atomic() && later.is_atomic()) =>
            {
                Some(Excuse::Volatile)
            }
            _ if is_one_store && records[1..].iter().all(has_read) => None,
            _ if is_same_value => Some(Excuse::SameValue),
            Distance::Lanes if !is_one_store => Some(Excuse::LockStep),
            _ => None,
        };
        let address = address + u64::from(shared.trailing_zeros());
        let kind = [
            distance as u64,
            excuse.map_or(0, |excuse| 1 + excuse as u64),
            earlier.writes().into(),
            later.writes().into(),
        ];
        let other = match distance {
            Distance::Commands => self
                .races
                .chunks
                .iter()
                .rfind(|(chunk, _)| chunk.intervals.contains(&earlier.interval()))
                .map_or(0, |(chunk, _)| chunk.run.first),
            _ => 0,
        };
        let key = [
            kind.into_iter().fold(1, |key, part| key << 4 | part),
            u64::from(earlier.line()) << 32 | u64::from(later.line()),
            other,
        ];
        self.report(key, |group| {
            group.race(Race {
                address,
                later,
                earlier,
                distance,
                excuse,
            })
        });
    }

    fn holds_value(&self, word: u64, value: u32, bytes: u64) -> bool {
        set_bits(bytes as u32).all(|byte| {
            let place = self.place_of(word + u64::from(byte), 1);
            // SAFETY: the kernel is about to write this byte.
            place.is_some_and(
                |place| unsafe { place.read_volatile() } == value.to_le_bytes()[byte as usize],
            )
        })
    }
}

fn conflict(earlier: Record, later: Record, distance: Distance) -> bool {
    let is_atomic = |record: Record| match record.atomicity() {
        Atomicity::Device => true,
        atomicity => atomicity == Atomicity::Group && distance < Distance::Groups,
    };
    earlier.bytes() & later.bytes() != 0
        && (earlier.writes() || later.writes())
        && !(is_atomic(earlier) && is_atomic(later))
}
