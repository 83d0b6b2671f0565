//! The scratch memory and the image views that the handle keeps for each of the caller's lists.
//!
//! The builtins of one list take turns in one block of scratch memory: each starts with a barrier.
//! Nobody tells us when a list is reset or destroyed, or whether it will run again. So a builtin
//! ends by signalling an event of ours, a *marker*, and two facts say what may be freed:
//!
//! - A recorded list takes no command between being closed and being reset. So if a marker is
//!   signalled when the same list takes another builtin, all up to that marker is over for good.
//! - An immediate list runs nothing twice. Once its last marker is signalled, all that it holds
//!   may go to another list. Where the driver cannot say which lists are immediate, one that starts
//!   a builtin while it is being appended shows that it is.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use level_zero_sys::*;
use parking_lot::Mutex;
use zerun_ze::{Event, EventPools, ImageHandle, Memory, MemoryType, Result, Session};

use crate::list::List;

/// What plans require of their scratch memory.
pub(crate) const SCRATCH_ALIGNMENT: u64 = 256;
/// So that tables which grow by a few bytes need no new block.
const SCRATCH_STEP_BYTES: u64 = 64 << 10;
/// A list that is this far ahead of the device gets only the markers that free something.
const MOST_SPARE_MARKERS: usize = 64;

pub(crate) struct Workspaces {
    /// By the list's handle. A workspace is taken out while a builtin is appended to its list.
    lists: Mutex<HashMap<ze_command_list_handle_t, Workspace>>,
    events: Mutex<EventPools>,
    session: Arc<Session>,
}

#[derive(Default)]
struct Workspace {
    scratch: Option<Memory>,
    /// Oldest first.
    markers: VecDeque<Marker>,
    /// The list is immediate, and the last builtin in this workspace had a marker.
    ends_at_last_marker: bool,
    /// A marker was signalled while its list was still being recorded, as only a simulator's is.
    has_false_markers: bool,
}

/// An event, and what no command after it uses.
struct Marker {
    event: Event,
    start: Option<Event>,
    outgrown: Option<Memory>,
    _views: Vec<ImageHandle>,
}

impl Workspace {
    fn scratch_bytes(&self) -> u64 {
        self.scratch.as_ref().map_or(0, Memory::bytes)
    }

    fn is_idle(&self) -> bool {
        let last = self.markers.back();
        self.ends_at_last_marker && last.is_none_or(|marker| marker.event.is_signalled())
    }

    /// How many markers the device has passed, at least. One that was recorded but never run stays
    /// unsignalled, so the search starts at the newest, in steps that double.
    fn passed_markers(&self) -> usize {
        let mut step = 1;
        let mut count = self.markers.len();
        while count > 0 && !self.markers[count - 1].event.is_signalled() {
            count = count.saturating_sub(step).max(usize::from(count > 1));
            step *= 2;
        }
        count
    }
}

impl Workspaces {
    pub fn new(session: &Arc<Session>) -> Self {
        Self {
            lists: Mutex::default(),
            events: Mutex::new(EventPools::new(session, 0)),
            session: Arc::clone(session),
        }
    }

    /// Takes the list's workspace for one builtin, with this much scratch memory.
    pub fn lease(&self, list: List, scratch_bytes: u64, has_views: bool) -> Result<Lease<'_>> {
        let known = self.lists.lock().remove(&list.raw());
        let is_new = known.is_none();
        let mut lease = Lease {
            workspace: known.unwrap_or_default(),
            larger: None,
            event: None,
            start: None,
            is_immediate: list.is_immediate(),
            list,
            owner: self,
        };
        let is_short = lease.workspace.scratch_bytes() < scratch_bytes;
        if is_new || is_short {
            lease.larger = self.take_from_idle_lists(scratch_bytes);
        }
        if is_short && lease.larger.is_none() {
            let bytes = scratch_bytes.next_multiple_of(SCRATCH_STEP_BYTES);
            let memory = Memory::new(&self.session, MemoryType::Device, bytes, SCRATCH_ALIGNMENT);
            lease.larger = Some(memory?);
        }
        let frees_something = has_views || is_short && lease.workspace.scratch.is_some();
        let may_become_idle =
            lease.is_immediate != Some(false) && lease.workspace.markers.len() < MOST_SPARE_MARKERS;
        if frees_something || may_become_idle {
            lease.event = Some(self.events.lock().take()?);
            if lease.is_immediate.is_none() {
                lease.start = Some(self.events.lock().take()?);
            }
        }
        Ok(lease)
    }

    /// Frees what is kept for the chosen lists, whose commands have ended for good.
    pub fn release(&self, is_chosen: impl Fn(ze_command_list_handle_t) -> bool) {
        let mut lists = self.lists.lock();
        for (_, workspace) in lists.extract_if(|&list, _| is_chosen(list)) {
            for marker in workspace.markers {
                self.reuse([Some(marker.event), marker.start]);
            }
        }
    }

    /// Frees the workspaces of all idle lists, but for one block that has this many bytes.
    fn take_from_idle_lists(&self, bytes: u64) -> Option<Memory> {
        let idle: Vec<_> = self.lists.lock().extract_if(|_, it| it.is_idle()).collect();
        let mut taken = None;
        for (_, workspace) in idle {
            self.retire(workspace.markers);
            match workspace.scratch {
                Some(block) if taken.is_none() && (1..=block.bytes()).contains(&bytes) => {
                    taken = Some(block);
                }
                Some(block) => block.free_later(),
                None => {}
            }
        }
        taken
    }

    fn reuse(&self, events: [Option<Event>; 2]) {
        for event in events.into_iter().flatten() {
            self.events.lock().reuse(event);
        }
    }

    fn retire(&self, markers: impl IntoIterator<Item = Marker>) {
        for marker in markers {
            self.reuse([Some(marker.event), marker.start]);
            if let Some(block) = marker.outgrown {
                block.free_later();
            }
        }
    }
}

/// A list's workspace while a builtin is appended. Dropped before [`Lease::finish`], it changes
/// nothing.
pub(crate) struct Lease<'a> {
    workspace: Workspace,
    larger: Option<Memory>,
    event: Option<Event>,
    start: Option<Event>,
    is_immediate: Option<bool>,
    list: List,
    owner: &'a Workspaces,
}

impl Lease<'_> {
    pub fn scratch(&self) -> u64 {
        let block = self.larger.as_ref().or(self.workspace.scratch.as_ref());
        block.map_or(0, Memory::address)
    }

    /// What the barrier ahead of the builtin must signal.
    pub fn start(&self) -> Option<ze_event_handle_t> {
        self.start.as_ref().map(Event::raw)
    }

    /// What the builtin's last launch must signal.
    pub fn marker(&self) -> Option<ze_event_handle_t> {
        self.event.as_ref().map(Event::raw)
    }

    /// Notes that the list holds the builtin. Unless it `is_whole`, the driver refused a part.
    pub fn finish(mut self, views: Vec<ImageHandle>, is_whole: bool) {
        let workspace = &mut self.workspace;
        let outgrown = self
            .larger
            .take()
            .and_then(|it| workspace.scratch.replace(it));
        workspace.ends_at_last_marker = false;
        if let Some(event) = self.event.take() {
            let start = self.start.take();
            let has_started = || start.as_ref().is_some_and(Event::is_signalled);
            let is_immediate = self.is_immediate.unwrap_or_else(has_started);
            workspace.ends_at_last_marker = is_immediate && is_whole;
            workspace.has_false_markers |= self.is_immediate == Some(false) && event.is_signalled();
            workspace.markers.push_back(Marker {
                event,
                start,
                outgrown,
                _views: views,
            });
        }
        if is_whole && !workspace.has_false_markers {
            let passed = workspace.passed_markers();
            self.owner.retire(workspace.markers.drain(..passed));
        }
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.owner.reuse([self.event.take(), self.start.take()]);
        let workspace = std::mem::take(&mut self.workspace);
        self.owner.lists.lock().insert(self.list.raw(), workspace);
    }
}
