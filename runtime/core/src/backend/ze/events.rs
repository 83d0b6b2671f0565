//! Native events as markers.

use std::collections::VecDeque;
use std::sync::Arc;

use level_zero_sys::*;
use parking_lot::Mutex;

use super::Session;
use super::api::{Handle, call, check, status, tagged};
use crate::backend::Marker;
use crate::clock::now;
use crate::{Interval, Result};

const EVENTS_PER_POOL: u32 = 32;

type Event = Handle<_ze_event_handle_t>;

/// Events of one kind, made a pool at a time and then reused.
pub(super) struct EventStore {
    stock: Mutex<Stock>,
    is_timed: bool,
    session: Arc<Session>,
}

#[derive(Default)]
struct Stock {
    fresh: Vec<Event>,
    /// Oldest first. The device may not have reached them yet.
    used: VecDeque<Event>,
    pools: Vec<Handle<_ze_event_pool_handle_t>>,
}

pub(super) struct EventMarker {
    /// Some until the marker is dropped.
    event: Option<Event>,
    store: Arc<EventStore>,
}

impl EventStore {
    pub fn new(session: &Arc<Session>, is_timed: bool) -> Arc<Self> {
        Arc::new(Self {
            stock: Mutex::default(),
            is_timed,
            session: Arc::clone(session),
        })
    }

    /// A marker whose event is not signalled.
    pub fn take(self: &Arc<Self>) -> Result<EventMarker> {
        let mut stock = self.stock.lock();
        // SAFETY: the events are live, and one that is signalled is no longer the device's.
        let reused = stock.used.pop_front_if(|event| unsafe {
            call!(zeEventQueryStatus(event.raw())).is_ok()
                && call!(zeEventHostReset(event.raw())).is_ok()
        });
        if reused.is_none() && stock.fresh.is_empty() {
            self.add_pool(&mut stock)?;
        }
        Ok(EventMarker {
            event: reused.or_else(|| stock.fresh.pop()),
            store: Arc::clone(self),
        })
    }

    fn add_pool(&self, stock: &mut Stock) -> Result<()> {
        let timing = if self.is_timed {
            ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP
        } else {
            0
        };
        let wanted = tagged!(
            ze_event_pool_desc_t,
            ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
            flags: ZE_EVENT_POOL_FLAG_HOST_VISIBLE | timing,
            count: EVENTS_PER_POOL,
        );
        let (context, mut device) = (self.session.context(), self.session.device());
        let pool = Handle::create(Loader::zeEventPoolDestroy, |pool| {
            // SAFETY: the handles, the descriptor and the result are live.
            unsafe { call!(zeEventPoolCreate(context, &wanted, 1, &mut device, pool)) }
        })?;
        let raw_pool = pool.raw();
        stock.pools.push(pool);
        for index in 0..EVENTS_PER_POOL {
            // The host's scope makes the device flush its caches before it signals.
            let wanted = tagged!(
                ze_event_desc_t,
                ZE_STRUCTURE_TYPE_EVENT_DESC,
                index: index,
                signal: ZE_EVENT_SCOPE_FLAG_HOST,
                wait: ZE_EVENT_SCOPE_FLAG_HOST,
            );
            stock
                .fresh
                .push(Handle::create(Loader::zeEventDestroy, |event| {
                    // SAFETY: the pool, the descriptor and the result are live.
                    unsafe { call!(zeEventCreate(raw_pool, &wanted, event)) }
                })?);
        }
        Ok(())
    }
}

impl EventMarker {
    pub fn raw(&self) -> ze_event_handle_t {
        self.event
            .as_ref()
            .map_or(std::ptr::null_mut(), Handle::raw)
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
        // SAFETY: the event is live.
        match unsafe { status!(zeEventHostSynchronize(self.raw(), timeout_ns)) } {
            ZE_RESULT_NOT_READY => Ok(false),
            status => check("zeEventHostSynchronize", status).map(|()| true),
        }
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
        Ok(Some(session.description.clock.interval(
            stamps,
            ticks,
            now(),
        )))
    }
}
