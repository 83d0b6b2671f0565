//! What orders the accesses of a group's work-items: barriers, collectives, fences and atomics.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use spirv::{MemorySemantics as Semantics, Scope};

use super::group::Group;
use super::history::{self, GroupLog, Run};
use super::knowledge::{Knowledge, Stretch, block_of};
use super::operands::Operands;
use super::record::{Atomicity, Record};

const FIRST_CHUNK: u64 = 4;
const LARGEST_CHUNK: u64 = 1 << 16;
/// Words whose addresses collide share what was released through them, which can only hide a race.
const DEVICE_WORDS: usize = 1 << 16;
const GROUP_WORDS: usize = 64;

static RELEASED: LazyLock<Vec<Mutex<Knowledge>>> =
    LazyLock::new(|| (0..DEVICE_WORDS).map(|_| Mutex::default()).collect());
/// The first interval of the latest run that has put anything there.
static LAST_RELEASER: AtomicU64 = AtomicU64::new(0);

fn slot(address: u64, slots: usize) -> usize {
    ((address / 4).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - slots.ilog2())) as usize
}

#[derive(Clone, Copy)]
pub(super) struct Ordering {
    acquires: bool,
    releases: bool,
    leaves_group: bool,
}

impl Ordering {
    pub const RELAXED: Self = Self {
        acquires: false,
        releases: false,
        leaves_group: true,
    };

    pub fn new(scope: u64, semantics: u64) -> Self {
        let semantics = Semantics::from_bits_retain(semantics as u32);
        let both = Semantics::ACQUIRE_RELEASE | Semantics::SEQUENTIALLY_CONSISTENT;
        Self {
            acquires: semantics.intersects(both | Semantics::ACQUIRE),
            releases: semantics.intersects(both | Semantics::RELEASE),
            leaves_group: !matches!(
                Scope::from_u32(scope as u32),
                Some(Scope::Workgroup | Scope::Subgroup | Scope::Invocation)
            ),
        }
    }

    pub fn atomicity(self) -> Atomicity {
        if self.leaves_group {
            Atomicity::Device
        } else {
            Atomicity::Group
        }
    }
}

#[derive(Clone, Default)]
struct SubGroup {
    known: Knowledge,
    /// What its relaxed reads have met, and its next fence or barrier acquires.
    observed: Knowledge,
    /// What its last fences hand to the relaxed writes that follow: for its group, and for all.
    fenced: [Knowledge; 2],
}

/// The logical time of a group, in [intervals](super::history).
pub(super) struct Clock {
    run: Arc<Run>,
    log: Arc<Mutex<GroupLog>>,
    pub now: u64,
    /// Whether any access has this interval.
    pub is_used: bool,
    chunk: Range<u64>,
    /// Where the group began, or else the chunk.
    own_start: u64,
    /// Its intervals in earlier chunks.
    earlier: Vec<Range<u64>>,
    /// Its accesses to global and to local memory before these intervals lie before a barrier.
    pub fenced: [u64; 2],
    /// What the barrier that is being waited at fences, if not everything.
    fencing: Option<Semantics>,
    /// For each work-item, the interval that began at its last collective.
    met: Vec<u64>,
    sub_groups: Vec<SubGroup>,
    /// What has been released for this group alone. It is empty while nothing has been synchronised.
    released: Vec<Knowledge>,
}

impl Clock {
    pub fn new(run: &Arc<Run>, items: u32, width: u32) -> Self {
        Self {
            run: Arc::clone(run),
            log: Arc::default(),
            now: 0,
            is_used: true,
            chunk: 0..0,
            own_start: 0,
            earlier: Vec::new(),
            fenced: [0; 2],
            fencing: None,
            met: vec![0; items as usize],
            sub_groups: vec![SubGroup::default(); items.div_ceil(width) as usize],
            released: Vec::new(),
        }
    }

    pub fn start(&mut self, group: u64) {
        self.is_used = true;
        self.tick();
        self.earlier.clear();
        (self.own_start, self.fenced) = (self.now, [self.now; 2]);
        self.log.lock().add(self.now, group);
        if !std::mem::take(&mut self.released).is_empty() {
            self.sub_groups.fill(SubGroup::default());
        }
    }

    /// Whether records can still tell intervals apart.
    pub fn has_time(&self) -> bool {
        self.now < Record::INTERVALS
    }

    fn tick(&mut self) {
        if !std::mem::take(&mut self.is_used) {
            return;
        }
        self.now += 1;
        if self.now >= self.chunk.end {
            let count = (2 * (self.chunk.end - self.chunk.start)).clamp(FIRST_CHUNK, LARGEST_CHUNK);
            self.earlier.push(self.own_start..self.chunk.end);
            self.chunk = history::take_intervals(&self.run, &self.log, count);
            (self.now, self.own_start) = (self.chunk.start, self.chunk.start);
        }
    }

    pub fn owns(&self, interval: u64) -> bool {
        (self.own_start..=self.now).contains(&interval)
            || self.earlier.iter().any(|run| run.contains(&interval))
    }

    /// Whether both work-items, of one sub-group, have been in a collective since.
    pub fn have_met_since(&self, interval: u64, items: [u32; 2]) -> bool {
        items.iter().all(|&item| self.met[item as usize] > interval)
    }

    pub fn has_acquired(&self, sub_group: u32, record: Record) -> bool {
        self.sub_groups[sub_group as usize]
            .known
            .covers(record.interval(), record.item())
    }

    pub fn meet(&mut self, operands: &Operands) {
        self.tick();
        operands
            .each_lane()
            .for_each(|lane| self.met[operands.item(lane) as usize] = self.now);
    }

    pub fn limit_barrier(&mut self, semantics: u64) {
        self.fencing = Some(Semantics::from_bits_retain(semantics as u32));
    }

    pub fn pass_barrier(&mut self) {
        self.tick();
        let spaces = [
            Semantics::CROSS_WORKGROUP_MEMORY | Semantics::IMAGE_MEMORY,
            Semantics::WORKGROUP_MEMORY,
        ];
        let fencing = self.fencing.take().unwrap_or(Semantics::all());
        for (fenced, _) in self
            .fenced
            .iter_mut()
            .zip(spaces)
            .filter(|(_, space)| fencing.intersects(*space))
        {
            *fenced = self.now;
        }
        if !self.released.is_empty() {
            let mut all = SubGroup::default();
            for SubGroup {
                known,
                observed,
                fenced,
            } in &self.sub_groups
            {
                all.known.join(known);
                all.known.join(observed);
                all.fenced
                    .iter_mut()
                    .zip(fenced)
                    .for_each(|(all, own)| all.join(own));
            }
            self.sub_groups.fill(all);
        }
    }

    fn begin_synchronising(&mut self) {
        self.released.resize_with(GROUP_WORDS, Knowledge::default);
    }

    /// All that lies before a sub-group. What it does next is no part of that.
    fn past_of(&mut self, operands: &Operands) -> Knowledge {
        self.begin_synchronising();
        self.tick();
        let mut past = self.sub_groups[operands.sub_group as usize].known.clone();
        for Range { start, end } in self
            .earlier
            .iter()
            .cloned()
            .chain(std::iter::once(self.own_start..self.now))
        {
            let of_all = Stretch {
                start,
                end: end.min(self.fenced[0]),
                blocks: u32::MAX,
            };
            past.add([
                of_all,
                Stretch {
                    start,
                    end,
                    blocks: block_of(operands.item(0)),
                },
            ]);
        }
        past
    }

    /// Every fence both acquires and releases.
    pub fn fence(&mut self, operands: &Operands, ordering: Ordering) {
        let SubGroup {
            known, observed, ..
        } = &mut self.sub_groups[operands.sub_group as usize];
        known.join(observed);
        observed.clear();
        let past = self.past_of(operands);
        self.sub_groups[operands.sub_group as usize].fenced[..=ordering.leaves_group.into()]
            .fill(past);
        self.meet(operands);
    }
}

impl Group {
    /// Comes before an atomic or volatile write, so whoever reads that finds what it releases.
    pub fn release(&mut self, operands: &Operands, ordering: impl Fn(u32) -> Ordering) {
        let ordering = ordering(operands.lanes.trailing_zeros());
        let past = ordering.releases.then(|| self.clock.past_of(operands));
        let leaves_group = |address| ordering.leaves_group && self.checker.heap.contains(address);
        let Clock {
            sub_groups,
            released,
            run,
            ..
        } = &mut self.clock;
        let fenced = &sub_groups[operands.sub_group as usize].fenced;
        let [for_group, for_all] = [0, 1].map(|reach| past.as_ref().unwrap_or(&fenced[reach]));
        if for_group.is_empty() {
            return;
        }
        for address in distinct_addresses(operands) {
            released[slot(address, GROUP_WORDS)].join(for_group);
            if leaves_group(address) && !for_all.is_empty() {
                LAST_RELEASER.fetch_max(run.first, Relaxed);
                let mut word = RELEASED[slot(address, DEVICE_WORDS)].lock();
                word.forget_before(run.floor);
                word.join(for_all);
            }
        }
    }

    pub fn acquire(&mut self, operands: &Operands, ordering: impl Fn(u32) -> Ordering) {
        let (clock, ordering) = (&mut self.clock, ordering(operands.lanes.trailing_zeros()));
        if clock.released.is_empty() && LAST_RELEASER.load(Relaxed) < clock.run.floor {
            return;
        }
        clock.begin_synchronising();
        let own = &mut clock.sub_groups[operands.sub_group as usize];
        let found = if ordering.acquires {
            &mut own.known
        } else {
            &mut own.observed
        };
        for address in distinct_addresses(operands) {
            found.join(&clock.released[slot(address, GROUP_WORDS)]);
            if self.checker.heap.contains(address) {
                found.join(&RELEASED[slot(address, DEVICE_WORDS)].lock());
            }
        }
    }
}

/// Without the repeats among neighbouring lanes.
fn distinct_addresses(operands: &Operands) -> impl Iterator<Item = u64> {
    let mut last = None;
    operands
        .each_lane()
        .map(|lane| operands.get(0, lane))
        .filter(move |&address| last.replace(address) != Some(address))
}
