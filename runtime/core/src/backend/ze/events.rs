//! Native events as markers.

use std::collections::VecDeque;
use std::sync::Arc;

use level_zero_sys::*;
use parking_lot::Mutex;
use zerun_ze::{Event, EventPools, Session, call};

use super::properties::Clock;
use crate::backend::Marker;
use crate::error::Result;
use crate::process::{Interval, now};

/// Events of one kind, which are reused.
pub(super) struct EventStore {
    stock: Mutex<Stock>,
    session: Arc<Session>,
}

struct Stock {
    /// Oldest first. The device may not have reached them yet.
    used: VecDeque<Event>,
    pools: EventPools,
}

pub(super) struct EventMarker {
    /// Some until the marker is dropped.
    event: Option<Event>,
    store: Arc<EventStore>,
}

impl EventStore {
    pub fn new(session: &Arc<Session>, flags: ze_event_pool_flags_t) -> Arc<Self> {
        let (used, pools) = (VecDeque::new(), EventPools::new(session, flags));
        Arc::new(Self {
            stock: Mutex::new(Stock { used, pools }),
            session: Arc::clone(session),
        })
    }

    /// A marker whose event is not signalled.
    pub fn take(self: &Arc<Self>) -> Result<EventMarker> {
        let mut stock = self.stock.lock();
        if let Some(ended) = stock.used.pop_front_if(|event| event.is_signalled()) {
            stock.pools.reuse(ended);
        }
        Ok(EventMarker {
            event: Some(stock.pools.take()?),
            store: Arc::clone(self),
        })
    }
}

impl EventMarker {
    pub fn raw(&self) -> ze_event_handle_t {
        self.event.as_ref().map_or(std::ptr::null_mut(), Event::raw)
    }
}

impl Drop for EventMarker {
    fn drop(&mut self) {
        self.store.stock.lock().used.extend(self.event.take());
    }
}

impl Marker for EventMarker {
    fn reach(&self, block: bool) -> Result<bool> {
        let timeout_ns = if block { u64::MAX } else { 0 };
        let event = self.event.as_ref();
        Ok(event.map_or(Ok(true), |event| event.wait(timeout_ns))?)
    }

    fn times(&self) -> Result<Option<Interval>> {
        let session = &self.store.session;
        let (mut stamps, mut host, mut ticks) = (ze_kernel_timestamp_result_t::default(), 0, 0);
        // SAFETY: the handles and the results are live.
        unsafe {
            call!(zeEventQueryKernelTimestamp(self.raw(), &mut stamps))?;
            call!(zeDeviceGetGlobalTimestamps(
                session.device(),
                &mut host,
                &mut ticks
            ))?;
        }
        // The driver does not say which of the host's clocks it read.
        let stamps = [stamps.global.kernelStart, stamps.global.kernelEnd];
        let clock = Clock::of(&session.report.general);
        Ok(Some(clock.interval(stamps, ticks, now())))
    }
}
