//! A queue's native immediate list, kept in order by a barrier after each piece of work.

use std::ptr::null_mut;
use std::sync::Arc;

use level_zero_sys::*;
use parking_lot::Mutex;
use zerun_builtins::{Address, Region};

use super::Session;
use super::api::{Handle, call, tagged};
use super::events::{EventMarker, EventStore};
use super::program::Launch;
use crate::Result;
use crate::backend::{Interest, Marker, Stream, Transfer, Work, recover};

pub(super) struct ListStream {
    state: Mutex<State>,
    plain_events: Arc<EventStore>,
    timed_events: Arc<EventStore>,
}

struct State {
    list: Handle<_ze_command_list_handle_t>,
    /// A marker after all work so far, if there is one.
    end: Option<Arc<EventMarker>>,
}

impl ListStream {
    pub fn new(session: &Arc<Session>) -> Result<Self> {
        let wanted = tagged!(
            ze_command_queue_desc_t,
            ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
            ordinal: session.description.compute_ordinal,
            mode: ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
        );
        let (context, device) = (session.context(), session.device());
        let list = Handle::create(Loader::zeCommandListDestroy, |list| {
            // SAFETY: the handles, the descriptor and the result are live.
            unsafe { call!(zeCommandListCreateImmediate(context, device, &wanted, list)) }
        })?;
        Ok(Self {
            state: Mutex::new(State { list, end: None }),
            plain_events: EventStore::new(session, false),
            timed_events: EventStore::new(session, true),
        })
    }

    /// Fills memory with zeros, and waits for that.
    ///
    /// # Safety
    /// The memory is the context's, and nothing else uses it.
    pub unsafe fn zero(&self, start: Address, bytes: u64) -> Result<()> {
        let mut state = self.state.lock();
        state.end = None;
        let (list, pattern) = (state.list.raw(), c"".as_ptr().cast());
        // SAFETY: the list is locked, and the caller vouches for the memory.
        unsafe {
            let (start, bytes, none) = (start.0 as _, bytes as usize, null_mut());
            call!(zeCommandListAppendMemoryFill(
                list,
                start,
                pattern,
                1,
                bytes,
                none,
                0,
                null_mut()
            ))?;
        }
        drop(state);
        self.drain(true).map(drop)
    }
}

impl Stream for ListStream {
    fn is_synchronous(&self) -> bool {
        false
    }

    unsafe fn start(&self, work: &Work, interest: Interest) -> Result<Option<Arc<dyn Marker>>> {
        let marker = match interest {
            Interest::None => None,
            Interest::End => Some(Arc::new(self.plain_events.take()?)),
            Interest::Times => Some(Arc::new(self.timed_events.take()?)),
        };
        let signal = marker.as_ref().map_or(null_mut(), |marker| marker.raw());
        // Times must be the work's own. An end must come after all else, as the barrier does.
        let is_timed = interest == Interest::Times && !matches!(work, Work::Nothing);
        let (by_work, by_barrier) = if is_timed {
            (signal, null_mut())
        } else {
            (null_mut(), signal)
        };
        let mut state = self.state.lock();
        let list = state.list.raw();
        state.end = None;
        // SAFETY: the list is locked, and the caller keeps the work and its memory alive.
        unsafe {
            match work {
                Work::Launch(launch) => recover::<Launch>(launch)?.append(list, by_work, &[])?,
                Work::Transfer(transfer) => copy(list, transfer, by_work)?,
                Work::Nothing => {}
            }
            barrier(list, by_barrier, &[])?;
        }
        state.end = marker.clone().filter(|_| !is_timed);
        Ok(marker.map(|marker| marker as _))
    }

    fn drain(&self, block: bool) -> Result<bool> {
        let mut state = self.state.lock();
        let end = match state.end.clone() {
            Some(end) => end,
            None => {
                let end = Arc::new(self.plain_events.take()?);
                // SAFETY: the list is locked, and the event is live.
                unsafe { barrier(state.list.raw(), end.raw(), &[]) }?;
                Arc::clone(state.end.insert(end))
            }
        };
        drop(state);
        end.reach(block)
    }
}

impl Drop for ListStream {
    /// All work has ended, but perhaps not the last barrier.
    fn drop(&mut self) {
        if !crate::exit::is_exiting() {
            _ = self.drain(true);
        }
    }
}

/// # Safety
/// The handles are live, and no other thread uses the list. `signal` may be null.
pub(super) unsafe fn barrier(
    list: ze_command_list_handle_t,
    signal: ze_event_handle_t,
    waits: &[ze_event_handle_t],
) -> Result<()> {
    let (count, waits) = wait_list(waits);
    // SAFETY: the caller vouches for the handles.
    unsafe { call!(zeCommandListAppendBarrier(list, signal, count, waits)) }
}

pub(super) fn wait_list(waits: &[ze_event_handle_t]) -> (u32, *mut ze_event_handle_t) {
    match waits {
        [] => (0, null_mut()),
        waits => (waits.len() as u32, waits.as_ptr().cast_mut()),
    }
}

unsafe fn copy(
    list: ze_command_list_handle_t,
    transfer: &Transfer,
    signal: ze_event_handle_t,
) -> Result<()> {
    let sides = narrow(&transfer.destination).zip(narrow(&transfer.source));
    // SAFETY: the caller vouches for the list and the memory.
    unsafe {
        if let Some((to, from)) = sides.filter(|_| !transfer.is_dense()) {
            return call!(zeCommandListAppendMemoryCopyRegion(
                list,
                to.start as _,
                &to.region,
                to.row_pitch,
                to.slice_pitch,
                from.start as _,
                &from.region,
                from.row_pitch,
                from.slice_pitch,
                signal,
                0,
                null_mut(),
            ));
        }
        let mut runs = transfer.runs().peekable();
        let mut is_first = true;
        while let Some(run) = runs.next() {
            let (to, from, bytes) = (run.destination as _, run.source as _, run.bytes as usize);
            let is_last = runs.peek().is_none();
            if is_last && !is_first {
                barrier(list, null_mut(), &[])?;
            }
            let signal = if is_last { signal } else { null_mut() };
            call!(zeCommandListAppendMemoryCopy(
                list,
                to,
                from,
                bytes,
                signal,
                0,
                null_mut()
            ))?;
            is_first = false;
        }
    }
    Ok(())
}

/// A box in the 32-bit numbers of a native region copy.
struct NarrowBox {
    start: u64,
    region: ze_copy_region_t,
    row_pitch: u32,
    slice_pitch: u32,
}

fn narrow(side: &Region) -> Option<NarrowBox> {
    let [width, height, depth] = side.extent().map(|length| u32::try_from(length).ok());
    u32::try_from(side.hull().bytes).ok()?;
    Some(NarrowBox {
        start: side.start().0,
        region: ze_copy_region_t {
            width: width?,
            height: height?,
            depth: depth?,
            ..Default::default()
        },
        row_pitch: side.row_pitch().try_into().ok()?,
        slice_pitch: side.slice_pitch().try_into().ok()?,
    })
}
