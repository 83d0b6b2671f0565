//! Takes a sub-group's access apart into the words that each work-item touches.

use zerun_spirv::checking::Event;

use super::cells::{Space, Touch};
use super::group::Group;
use super::operands::{Operands, set_bits};
use super::record::{Atomicity, Cell, Record, WORD_BYTES};

const WHOLE_WORD: u64 = 0xf;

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
            let is_rival =
                |&other: &u32| other < lane && operands.get(0, other) == operands.get(0, lane);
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
