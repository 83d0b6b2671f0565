//! A queue's native immediate list, kept in order by a barrier after each piece of work.

use std::ptr::null_mut;
use std::sync::Arc;

use level_zero_sys::*;
use parking_lot::Mutex;
use zerun_types::{Address, Region};
use zerun_ze::{Handle, Launch, Session, barrier, call, tagged};

use super::events::{EventMarker, EventStore};
use crate::backend::{Marker, Stream, Tracking, Transfer, Work, recover};
use crate::error::{Result, unsupported};

/// The most that one fill or copy of the driver's is given. On some parts, Intel's aborts at 4 GiB.
const PIECE_BYTES: u64 = 1 << 30;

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
        // Copy engines take neither all fills nor all images.
        let ordinal = session.report.compute_ordinals().next();
        let wanted = tagged!(
            ze_command_queue_desc_t,
            ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
            ordinal: ordinal.ok_or_else(|| unsupported!("the Level Zero device runs no kernels"))?,
            mode: ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
        );
        let (context, device) = (session.context(), session.device());
        let list = Handle::create(Loader::zeCommandListDestroy, |list| {
            // SAFETY: the handles, the descriptor and the result are live.
            unsafe { call!(zeCommandListCreateImmediate(context, device, &wanted, list)) }
        })?;
        Ok(Self {
            state: Mutex::new(State { list, end: None }),
            plain_events: EventStore::new(session, 0),
            timed_events: EventStore::new(session, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP),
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
        let filled = pieces(bytes).try_for_each(|(offset, bytes)| {
            let (start, none) = ((start.0 + offset) as _, null_mut());
            // SAFETY: the list is locked, and the caller vouches for the memory.
            unsafe {
                call!(zeCommandListAppendMemoryFill(
                    list,
                    start,
                    pattern,
                    1,
                    bytes,
                    none,
                    0,
                    null_mut()
                ))
            }
        });
        drop(state);
        // After a failure the memory is freed, so the first pieces must have ended.
        self.drain(true)?;
        Ok(filled?)
    }
}

impl Stream for ListStream {
    fn is_synchronous(&self) -> bool {
        false
    }

    /// Intel's driver may make a copy with the CPU, after waiting for all before it.
    fn waits_for(&self, work: &Work) -> bool {
        matches!(work, Work::Transfer(_))
    }

    unsafe fn start(&self, work: &Work, tracking: Tracking) -> Result<Option<Arc<dyn Marker>>> {
        let marker = match tracking {
            Tracking::None => None,
            Tracking::End => Some(Arc::new(self.plain_events.take()?)),
            Tracking::Times => Some(Arc::new(self.timed_events.take()?)),
        };
        let signal = marker.as_ref().map_or(null_mut(), |marker| marker.raw());
        // Times must be the work's own. An end must come after all else, as the barrier does.
        let is_timed = tracking == Tracking::Times && !matches!(work, Work::Nothing);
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
        if !zerun_ze::is_exiting() {
            _ = self.drain(true);
        }
    }
}

/// The offset and the size of each piece of a run of bytes.
fn pieces(bytes: u64) -> impl Iterator<Item = (u64, usize)> {
    let offsets = (0..bytes).step_by(PIECE_BYTES as usize);
    offsets.map(move |offset| (offset, PIECE_BYTES.min(bytes - offset) as usize))
}

unsafe fn copy(
    list: ze_command_list_handle_t,
    transfer: &Transfer,
    signal: ze_event_handle_t,
) -> zerun_ze::Result<()> {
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
        let runs = transfer.runs().flat_map(|run| {
            pieces(run.bytes).map(move |(at, bytes)| (run.destination + at, run.source + at, bytes))
        });
        let mut runs = runs.peekable();
        let mut is_first = true;
        while let Some((to, from, bytes)) = runs.next() {
            let (to, from) = (to as _, from as _);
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
