//! The checker's view of the group that runs on one workspace, and what it does with each event.

use std::collections::HashMap;
use std::sync::Arc;

use zerun_spirv::checking::{COMPUTED, Effect, Event, Site};

use super::history::Run;
use super::operands::Operands;
use super::progress::Progress;
use super::races::Races;
use super::record::Atomicity;
use super::synchronisation::{Clock, Ordering};
use super::{Checker, Report, pending_copies};
use crate::settings::Check;

/// So many polled words are remembered.
const MOST_POLLED: usize = 1 << 16;

/// A load that found undefined bits.
#[derive(Clone, Copy)]
pub(super) struct UnwrittenRead {
    pub line: u32,
    pub address: u64,
}

pub(super) struct Group {
    pub checker: &'static Checker,
    pub run: Arc<Run>,
    pub sites: Arc<[Site]>,
    /// The lanes of a sub-group.
    pub width: u32,
    pub items: u32,
    pub id: [u32; 3],
    pub workspace: u64,
    pub local_bytes: u64,
    pub clock: Clock,
    pub races: Races,
    /// The first barrier that was reached in this round, the index of its site, and by how many work-items.
    barrier: Option<(Site, u32, u32)>,
    /// Each work-item's last.
    pub unwritten_reads: HashMap<u32, UnwrittenRead>,
    /// Whether the kernel may not reach all memory, and the allocations that it is known to.
    reachable: Option<Vec<u64>>,
    progress: Option<Arc<Progress>>,
    polled: HashMap<u64, u64>,
    /// By what tells findings apart: the index in the journal, and the repeats that it has not heard of.
    reported: HashMap<[u64; 3], (Option<usize>, u64)>,
}

impl Group {
    pub fn new(
        checker: &'static Checker,
        run: &Arc<Run>,
        progress: &Arc<Progress>,
        workspace: u64,
    ) -> Self {
        let kernel = run.kernel.as_deref();
        let items = kernel.map_or(1, |kernel| kernel.range.group_size.iter().product());
        let (width, local_bytes) =
            kernel.map_or((1, 0), |kernel| (kernel.lanes, kernel.local_bytes));
        let is_restricted = run.command.declared.declaration.is_direct.contains(&true);
        Self {
            checker,
            run: Arc::clone(run),
            sites: kernel
                .map(|kernel| Arc::clone(&kernel.sites))
                .unwrap_or_default(),
            width,
            items,
            id: [0; 3],
            workspace,
            local_bytes,
            clock: Clock::new(run, items, width),
            races: Races::new(checker, local_bytes),
            barrier: None,
            unwritten_reads: HashMap::new(),
            reachable: (is_restricted && kernel.is_some()).then(Vec::new),
            progress: kernel
                .filter(|kernel| kernel.waits_endlessly)
                .map(|_| Arc::clone(progress)),
            polled: HashMap::new(),
            reported: HashMap::new(),
        }
    }

    pub fn start(&mut self, id: [u32; 3]) {
        self.id = id;
        self.unwritten_reads.clear();
        self.note_progress();
        let Some(kernel) = &self.run.kernel else {
            return self.clock.start(0);
        };
        let ([x, y, z], [across, down, _]) =
            (id.map(u64::from), kernel.range.group_count.map(u64::from));
        self.clock.start(x + across * (y + down * z));
        // SAFETY: the workspace starts with local memory, and its mirror follows it.
        unsafe {
            ((self.workspace + kernel.workspace_bytes) as *mut u8)
                .write_bytes(0, self.local_bytes as usize)
        };
    }

    pub fn pass_barrier(&mut self) {
        if let Some((site, _, arrived)) = self
            .barrier
            .take()
            .filter(|&(.., arrived)| arrived != self.items)
        {
            self.report([0, site.line.into(), 0], |group| {
                group.partial_barrier(site, arrived)
            });
        }
        self.clock.pass_barrier();
    }

    /// Gives the lanes whose access must not go ahead.
    #[inline]
    pub fn notify(&mut self, operands: &Operands) -> u32 {
        match operands.site.event {
            Event::Reads { bytes, is_volatile } => {
                self.on_access(operands, bytes, is_volatile, false)
            }
            Event::Writes {
                element_bytes,
                count,
                is_volatile,
            } => self.on_access(operands, element_bytes * count, is_volatile, true),
            _ => return self.on_other(operands),
        }
        0
    }

    #[inline]
    fn on_access(&mut self, operands: &Operands, bytes: u32, is_volatile: bool, writes: bool) {
        if is_volatile
            || self.reachable.is_some()
            || self.progress.is_some()
            || pending_copies::any_is_guarded()
        {
            self.look_closer(operands, bytes, is_volatile, writes);
        }
        let atomicity = if is_volatile {
            Atomicity::Volatile
        } else {
            Atomicity::Plain
        };
        self.watch(operands, bytes, atomicity, writes);
        if is_volatile && writes {
            self.release(operands, |_| Ordering::RELAXED);
        }
    }

    /// What only some accesses need. One that `polls` may be waiting for the word to change.
    fn look_closer(&mut self, operands: &Operands, bytes: u32, polls: bool, writes: bool) {
        let heap = &self.checker.heap;
        let mut last_start = 0;
        for lane in operands.each_lane() {
            let address = operands.get(0, lane);
            if heap.contains(address)
                && std::mem::replace(&mut last_start, heap.start_near(address)) != last_start
            {
                if !heap.is_device(address) {
                    pending_copies::admit_device(address, u64::from(bytes * self.width));
                }
                self.check_reach(operands, lane, last_start);
            }
            if polls && self.progress.is_some() {
                self.poll(address, bytes);
            } else if writes && heap.contains(address) {
                self.note_progress();
            }
        }
    }

    fn check_reach(&mut self, operands: &Operands, lane: u32, start: u64) {
        let Some(reachable) = self
            .reachable
            .as_mut()
            .filter(|known| !known.contains(&start))
        else {
            return;
        };
        reachable.push(start);
        let (heap, declared) = (&self.checker.heap, &self.run.command.declared);
        if let Some(block) = heap.block_near(start)
            && block.number.is_some()
            && !block.is_resident
            && declared.declaration.is_direct_for(block.kind)
            && !declared
                .pointers
                .iter()
                .any(|&pointer| heap.start_near(pointer) == start)
        {
            self.report([1, start, 0], |group| {
                group.not_resident(operands, lane, block)
            });
        }
    }

    /// Where the bytes of shared memory really lie. None for other memory, and outside any allocation.
    pub fn place_of(&self, address: u64, bytes: u32) -> Option<*mut u8> {
        let heap = &self.checker.heap;
        match self.is_local(address) {
            true => Some(address as *mut u8),
            false => heap
                .holds(address, bytes.into())
                .then(|| heap.backing(address) as *mut u8),
        }
    }

    pub fn is_local(&self, address: u64) -> bool {
        address.wrapping_sub(self.workspace) < self.local_bytes
    }

    fn poll(&mut self, address: u64, bytes: u32) {
        let Some(place) = self.place_of(address, bytes) else {
            return;
        };
        // SAFETY: the kernel is about to access these bytes.
        let byte = |offset| u64::from(unsafe { place.add(offset).read_volatile() });
        let value = (0..bytes as usize).fold(0, |so_far: u64, offset| {
            so_far.rotate_left(8) ^ byte(offset)
        });
        if self.polled.len() >= MOST_POLLED {
            self.polled.clear();
        }
        if self.polled.insert(address, value) != Some(value) {
            self.note_progress();
        }
    }

    fn note_progress(&self) {
        self.progress.as_deref().inspect(|progress| progress.note());
    }

    fn on_other(&mut self, operands: &Operands) -> u32 {
        let (site, first) = (operands.site, operands.lanes.trailing_zeros());
        let ordering = |lane| Ordering::new(operands.get(1, lane), operands.get(2, lane));
        match site.event {
            Event::Atomic { bytes, effect } => {
                self.look_closer(operands, bytes, true, false);
                if self.checker.looks_for(Check::Uninitialised) {
                    operands
                        .each_lane()
                        .for_each(|lane| self.define_atomically(operands, lane, bytes, effect));
                }
                self.watch(
                    operands,
                    bytes,
                    ordering(first).atomicity(),
                    effect != Effect::Reads,
                );
                if effect != Effect::Reads {
                    self.release(operands, ordering);
                }
            }
            Event::HasRead => self.acquire(operands, ordering),
            Event::Fence => self
                .clock
                .fence(operands, Ordering::new(operands.get(0, first), 0)),
            Event::BarrierFences => self.clock.limit_barrier(operands.get(1, first)),
            Event::Barrier => {
                let (_, barrier, arrived) = self.barrier.get_or_insert((site, operands.index, 0));
                if *barrier == operands.index {
                    *arrived += operands.lanes.count_ones();
                }
            }
            Event::Collective { needs_all: false } => self.clock.meet(operands),
            Event::Collective { .. } | Event::SubGroupBarrier => {
                let members = (self.items - operands.item(0)).min(self.width);
                if operands.lanes.count_ones() != members {
                    self.report([2, site.line.into(), 0], |group| {
                        group.partial_collective(operands, members)
                    });
                }
                self.clock.meet(operands);
            }
            Event::ReadsUndefined => {
                let read = |lane| {
                    (
                        operands.item(lane),
                        UnwrittenRead {
                            line: site.line,
                            address: operands.get(0, lane),
                        },
                    )
                };
                // Copies read much that is undefined, and use none of it.
                if !self.run.command.is_builtin {
                    self.unwritten_reads.extend(operands.each_lane().map(read));
                }
            }
            _ => {
                return operands
                    .each_lane()
                    .map(|lane| u32::from(self.judge(operands, lane)) << lane)
                    .sum();
            }
        }
        0
    }

    /// Reports what one lane has found, if it is a bug. Returns whether it is.
    fn judge(&mut self, operands: &Operands, lane: u32) -> bool {
        let (heap, operand) = (&self.checker.heap, |index| operands.get(index, lane));
        let is_bug = match operands.site.event {
            // Programs do pass pointers that lie far outside their array, and index back into it.
            Event::Outside { bytes, .. } => {
                operand(0) != operand(1) || !heap.holds(operand(0), bytes.into())
            }
            Event::WritesUndefined => {
                heap.contains(operand(0)) && operand(1).to_le_bytes().contains(&COMPUTED)
            }
            _ => true,
        };
        if is_bug {
            self.report([3, operands.index.into(), 0], |group| {
                group.fault(operands, lane)
            });
        }
        is_bug
    }

    /// An atomic is a use of its word, and defines it.
    fn define_atomically(&mut self, operands: &Operands, lane: u32, bytes: u32, effect: Effect) {
        let (heap, address) = (&self.checker.heap, operands.get(0, lane));
        let mirror = match &self.run.kernel {
            Some(kernel) if address.wrapping_sub(self.workspace) < kernel.workspace_bytes => {
                (address + kernel.workspace_bytes) as *mut u8
            }
            _ if heap.is_tracked(address) && heap.holds(address, bytes.into()) => {
                heap.mirror(address)
            }
            _ => return,
        };
        // SAFETY: every byte of a workspace and of the heap has a mirror.
        let defined =
            || (0..bytes as usize).map(|offset| unsafe { mirror.add(offset).read_volatile() });
        if defined().all(|bits| bits == u8::MAX) {
            return;
        }
        // A word that is defined in part may hold a narrower atomic.
        if effect != Effect::Replaces && defined().all(|bits| bits == 0 || bits == !COMPUTED) {
            self.unwritten_reads.insert(
                operands.item(lane),
                UnwrittenRead {
                    line: operands.site.line,
                    address,
                },
            );
            self.judge(operands, lane);
        }
        // SAFETY: as above.
        unsafe { mirror.write_bytes(u8::MAX, bytes as usize) };
    }

    /// Describes a finding only the first time that `key` comes up here.
    pub fn report<R: Into<Option<Report>>>(
        &mut self,
        key: [u64; 3],
        describe: impl FnOnce(&Self) -> R,
    ) {
        match self.reported.get_mut(&key) {
            Some((_, repeats)) => *repeats += 1,
            None => {
                let index = describe(self)
                    .into()
                    .and_then(|report| self.checker.report(&report));
                self.reported.insert(key, (index, 0));
            }
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        for &(index, repeats) in self.reported.values() {
            index.inspect(|&index| self.checker.journal.lock().count_again(index, repeats));
        }
    }
}
