//! Which accesses a word's [`Cell`] keeps.

use super::group::Group;
use super::races::Distance;
use super::record::{Cell, Record};

/// What all words of one access share.
#[derive(Clone, Copy)]
pub(super) struct Space {
    pub is_local: bool,
    /// All records below are ordered before the access.
    pub floor: Record,
    /// A pair of readers from here on need not give way to another.
    pub recent: Record,
    /// From an address to its bytes.
    pub shift: u64,
}

impl Space {
    /// Whether a further read can neither race with a cell's records nor add to them.
    #[inline(always)]
    pub fn is_settled(self, [write, second, third]: [Record; 3]) -> bool {
        (write < self.floor)
            & third.is_apart()
            & (second.min(third) >= self.recent)
            & !second.writes()
            & !third.writes()
    }
}

/// One work-item's access to a part of a word.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub address: u64,
    pub record: Record,
    /// What a plain store writes, as it will lie in the word.
    pub value: Option<u32>,
    /// The lower lanes that write the same address in the same store.
    pub rivals: u32,
}

impl Group {
    #[inline(always)]
    pub fn read(&mut self, cell: &Cell, space: Space, touch: Touch) {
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
    pub fn write(&mut self, cell: &Cell, space: Space, touch: Touch, store: impl FnOnce()) {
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
}
