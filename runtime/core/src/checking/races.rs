//! Finds accesses to one byte, of which one writes, that nothing orders.

use zerun_spirv::checking::Event;

use super::Checker;
use super::group::{Group, Operands, set_bits};
use super::history::{self, Chunk};
use super::record::{Atomicity, Cell, Record, WORD_BYTES};
use crate::settings::Check;

const WHOLE_WORD: u64 = 0xf;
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
    is_on: bool,
    local_cells: Vec<Cell>,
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

/// What all words of one access share.
#[derive(Clone, Copy)]
struct Space {
    is_local: bool,
    /// All records below are ordered before the access.
    floor: Record,
    /// A pair of readers from here on need not give way to another.
    recent: Record,
    /// From an address to its bytes.
    shift: u64,
}

impl Space {
    /// Whether a further read can neither race with a cell's records nor add to them.
    #[inline(always)]
    fn is_settled(self, [write, second, third]: [Record; 3]) -> bool {
        (write < self.floor)
            & third.is_apart()
            & (second.min(third) >= self.recent)
            & !second.writes()
            & !third.writes()
    }
}

/// One work-item's access to a part of a word.
#[derive(Clone, Copy)]
struct Touch {
    address: u64,
    record: Record,
    /// What a plain store writes, as it will lie in the word.
    value: Option<u32>,
    /// The lanes that write the same address in the same store.
    rivals: u32,
}

impl Group {
    fn space(&self, is_local: bool, shift: u64) -> Space {
        let [floor, recent] = if is_local {
            [self.clock.fenced[1]; 2]
        } else {
            [self.run.floor, self.run.first]
        };
        Space {
            is_local,
            floor: Record::floor(floor),
            recent: Record::floor(recent),
            shift,
        }
    }

    /// The cells of these bytes. None if work-items do not share them.
    #[inline]
    fn cells(&self, address: u64, bytes: u64) -> Option<(&'static [Cell], Space)> {
        let (heap, words) = (
            &self.checker.heap,
            (address % WORD_BYTES + bytes).div_ceil(WORD_BYTES) as usize,
        );
        let (first, is_local) = if self.is_local(address) {
            let index = ((address - self.workspace) / WORD_BYTES) as usize;
            (
                self.races.local_cells.get(index..index + words)?.as_ptr(),
                true,
            )
        } else if heap.contains(address)
            && heap.contains(address + bytes)
            && heap.is_watched(address)
        {
            (std::ptr::from_ref(heap.cell(address)), false)
        } else {
            return None;
        };
        // SAFETY: neighbouring words have neighbouring cells, which stay while the group's methods run.
        Some((
            unsafe { std::slice::from_raw_parts(first, words) },
            self.space(
                is_local,
                if is_local {
                    0
                } else {
                    heap.backing(address) - address
                },
            ),
        ))
    }

    #[inline]
    pub fn watch(&mut self, operands: &Operands, bytes: u32, atomicity: Atomicity, writes: bool) {
        if !self.races.is_on || !self.clock.has_time() {
            return;
        }
        self.clock.is_used = true;
        let record = Record::new(self.clock.now, operands.site.line, atomicity, writes);
        let (bytes, first) = (u64::from(bytes), operands.lanes.trailing_zeros());
        let is_plain_store = writes && atomicity == Atomicity::Plain;
        if let Event::Writes {
            element_bytes,
            count,
            ..
        } = operands.site.event
            && is_plain_store
        {
            match count == 1 && operands.is_row_of_words(bytes) {
                true => self.watch_row(operands, record, bytes, Self::store_word),
                false => self.watch_store(operands, record, element_bytes.into(), count),
            }
        } else if !writes && operands.site.stride == Some(0) {
            // Two lanes stand for all.
            let records =
                [first, operands.lanes.ilog2()].map(|lane| record.by(operands.item(lane)));
            self.watch_shared_read(operands.get(0, first), bytes, records);
        } else if !writes && operands.is_row_of_words(bytes) {
            self.watch_row(operands, record, bytes, |group, cell, space, touch, _| {
                group.read(cell, space, touch)
            });
        } else {
            for lane in operands.each_lane() {
                self.watch_span(operands.get(0, lane), bytes, record.by(operands.item(lane)));
            }
        }
    }

    fn watch_shared_read(&mut self, address: u64, bytes: u64, records: [Record; 2]) {
        if self
            .cells(address, bytes)
            .is_some_and(|(cells, space)| !cells.iter().all(|cell| space.is_settled(cell.read())))
        {
            records
                .into_iter()
                .for_each(|record| self.watch_span(address, bytes, record));
        }
    }

    /// The quick way for lanes that lie side by side. `access` also gets the word's place in its lane.
    #[inline(always)]
    fn watch_row(
        &mut self,
        operands: &Operands,
        record: Record,
        bytes: u64,
        access: impl Fn(&mut Self, &Cell, Space, Touch, (&Operands, u32, u32)),
    ) {
        let (first, count) = (operands.lanes.trailing_zeros(), operands.lanes.count_ones());
        let (start, shift) = (
            operands.get(0, first),
            (bytes / WORD_BYTES).trailing_zeros(),
        );
        let Some((cells, space)) = self.cells(start, bytes * u64::from(count)) else {
            return;
        };
        if !space.is_local {
            self.checker
                .heap
                .prefetch_behind(start, bytes * u64::from(count));
        }
        let record = record.with_bytes(WHOLE_WORD);
        for (index, cell) in (0..).zip(cells) {
            let (lane, address) = (
                first + (index >> shift),
                start + WORD_BYTES * u64::from(index),
            );
            let touch = Touch {
                address,
                record: record.by(operands.item(lane)),
                value: None,
                rivals: 0,
            };
            access(
                self,
                cell,
                space,
                touch,
                (operands, lane, index % (1 << shift)),
            );
        }
    }

    #[inline(always)]
    fn store_word(
        &mut self,
        cell: &Cell,
        space: Space,
        touch: Touch,
        (operands, lane, word): (&Operands, u32, u32),
    ) {
        let value = (operands.get(1, lane) >> (32 * word)) as u32;
        // SAFETY: the kernel is about to make the same store, and has checked its bounds.
        let store =
            || unsafe { store_bytes((touch.address + space.shift) as *mut u8, value, WHOLE_WORD) };
        self.write(
            cell,
            space,
            Touch {
                value: Some(value),
                ..touch
            },
            store,
        );
    }

    /// An access whose value does not matter.
    #[inline]
    pub fn watch_span(&mut self, address: u64, bytes: u64, record: Record) {
        let Some((cells, space)) = self.cells(address, bytes) else {
            return;
        };
        for (cell, (address, covered)) in cells.iter().zip(words(address, bytes)) {
            let touch = Touch {
                address,
                record: record.with_bytes(covered),
                value: None,
                rivals: 0,
            };
            match record.writes() {
                true => self.write(cell, space, touch, || ()),
                false => self.read(cell, space, touch),
            }
        }
    }

    /// Stores the value itself before it leaves its record. So whoever finds that can compare values.
    fn watch_store(&mut self, operands: &Operands, record: Record, bytes: u64, count: u32) {
        let are_apart = operands.site.stride.is_some_and(|stride| stride != 0);
        for lane in operands.each_lane() {
            let is_rival = |&other: &u32| operands.get(0, other) == operands.get(0, lane);
            let rivals = match are_apart || !self.is_contested(operands.get(0, lane), record) {
                true => 0,
                false => operands
                    .each_lane()
                    .filter(is_rival)
                    .map(|other| 1 << other)
                    .sum(),
            };
            for element in 0..count {
                let address = operands
                    .get(0, lane)
                    .wrapping_add(bytes * u64::from(element));
                let Some((cells, space)) = self.cells(address, bytes) else {
                    continue;
                };
                let (record, element) = (
                    record.by(operands.item(lane)),
                    operands.get(1 + element, lane),
                );
                let mut rest = u128::from(element) << (8 * (address % WORD_BYTES));
                for (cell, (address, covered)) in cells.iter().zip(words(address, bytes)) {
                    let (value, place) = (rest as u32, (address + space.shift) as *mut u8);
                    // SAFETY: the kernel is about to make the same store, and has checked its bounds.
                    let store = || unsafe { store_bytes(place, value, covered) };
                    self.write(
                        cell,
                        space,
                        Touch {
                            address,
                            record: record.with_bytes(covered),
                            value: Some(value),
                            rivals,
                        },
                        store,
                    );
                    rest >>= 32;
                }
            }
        }
    }

    /// Whether the group has written there in this interval.
    fn is_contested(&self, address: u64, own: Record) -> bool {
        self.cells(address, 1)
            .is_some_and(|(cells, _)| cells[0].read()[0].interval() == own.interval())
    }

    #[inline(always)]
    fn read(&mut self, cell: &Cell, space: Space, touch: Touch) {
        let (records @ [write, second, third], own) = (cell.read(), touch.record);
        if write.max(second).max(third) < space.floor {
            return cell.put(1, own);
        } else if space.is_settled(records) {
            return;
        }
        // Among reads alone there is no race, and only the farthest pair is to be kept.
        let is_alike = |record: Record| {
            record.is_like(own) & (record.bytes() == own.bytes()) & (record >= space.recent)
        };
        if write < space.floor && is_alike(second) && (third < space.floor || is_alike(third)) {
            let spread = |record: Record| record.item() ^ second.item();
            if second.interval() == own.interval()
                && (third < space.floor || third.interval() == own.interval())
            {
                if third < space.floor || spread(own) > spread(third) {
                    cell.put(2, own.apart(space.is_local && spread(own) >= self.width));
                }
                return;
            } else if !self.clock.owns(second.interval()) {
                return cell.put(2, own.apart(true));
            }
        }
        self.touch_slowly(cell, space, touch);
    }

    #[inline(always)]
    fn write(&mut self, cell: &Cell, space: Space, touch: Touch, store: impl FnOnce()) {
        let [write, second, third] = cell.read();
        if touch.record.is_atomic() {
            return self.touch_slowly(cell, space, touch);
        }
        let is_quiet = write.max(second).max(third) < space.floor;
        let record = if is_quiet {
            touch.record
        } else {
            self.replace_write(cell, space, touch)
        };
        store();
        cell.put(0, record);
    }

    /// Gives the record for the cell's first slot.
    #[inline(never)]
    fn replace_write(&mut self, cell: &Cell, space: Space, touch: Touch) -> Record {
        let ([write, _, third], distances) = self.compare(cell, space, touch);
        if write.is_beside(touch.record) {
            return touch.record.with_bytes(write.bytes());
        }
        // The write of the word's other bytes is worth more than a reader.
        if write >= space.floor && write.bytes() & !touch.record.bytes() != 0 {
            let slot =
                if distances[1] == Distance::Ordered || third.writes() && third >= space.floor {
                    1
                } else {
                    2
                };
            cell.put(slot, write);
        }
        touch.record
    }

    /// For a read or an atomic.
    #[inline(never)]
    fn touch_slowly(&mut self, cell: &Cell, space: Space, touch: Touch) {
        let ([_, second, third], [_, to_second, to_third]) = self.compare(cell, space, touch);
        let (own, farthest) = (
            touch.record,
            if space.is_local {
                Distance::SubGroups
            } else {
                Distance::Groups
            },
        );
        let gives_way = |old: Record, distance| {
            old < space.floor || distance == Distance::Ordered && old.is_like(own)
        };
        let merged = |old: Record| {
            own.with_bytes(if old.is_beside(own) && old.is_like(own) {
                old.bytes()
            } else {
                0
            })
        };
        if gives_way(second, to_second) {
            cell.put(1, merged(second));
        } else if gives_way(third, to_third)
            || second.is_like(third) && (to_second == to_third || !second.is_like(own))
        {
            cell.put(2, merged(third).apart(to_second >= farthest));
        } else if to_second.max(to_third) >= farthest && second.is_like(third) && !third.is_apart()
        {
            cell.put(2, third.apart(true));
        }
    }

    /// Reports the cell's races with an access. Gives its records, and their distances from that.
    #[inline]
    fn compare(&mut self, cell: &Cell, space: Space, touch: Touch) -> ([Record; 3], [Distance; 3]) {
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

/// The address of each word that these bytes lie in, with a bit for each of its bytes that they cover.
#[inline]
fn words(address: u64, bytes: u64) -> impl Iterator<Item = (u64, u64)> {
    let (first, end) = (address - address % WORD_BYTES, address + bytes);
    (0..).map(move |index| {
        let word = first + index * WORD_BYTES;
        let (from, to) = (
            address.saturating_sub(word),
            end.saturating_sub(word).min(WORD_BYTES),
        );
        (word, (1 << to) - (1 << from))
    })
}

/// # Safety
/// The covered bytes of the word at `place` may be written.
#[inline]
unsafe fn store_bytes(place: *mut u8, value: u32, covered: u64) {
    // SAFETY: the caller's promise.
    unsafe {
        match covered {
            WHOLE_WORD => place.cast::<u32>().write_volatile(value),
            _ => set_bits(covered as u32).for_each(|byte| {
                place
                    .add(byte as usize)
                    .write_volatile(value.to_le_bytes()[byte as usize])
            }),
        }
    }
}
