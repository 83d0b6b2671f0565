//! Events that the host can see, made a pool at a time and then reused.

use std::sync::Arc;

use level_zero_sys::*;

use crate::{Handle, Result, Session, call, tagged};

const EVENTS_PER_POOL: u32 = 32;

/// It must be dropped before the [`EventPools`] that it came from.
pub struct Event(Handle<_ze_event_handle_t>);

impl Event {
    pub fn raw(&self) -> ze_event_handle_t {
        self.0.raw()
    }

    /// Whether it is signalled within this time.
    pub fn wait(&self, timeout_ns: u64) -> Result<bool> {
        // SAFETY: the event is live.
        match unsafe { call!(zeEventHostSynchronize(self.raw(), timeout_ns)) } {
            Err(error) if error.code == ZE_RESULT_NOT_READY => Ok(false),
            result => result.map(|()| true),
        }
    }

    pub fn is_signalled(&self) -> bool {
        // SAFETY: the event is live.
        unsafe { call!(zeEventQueryStatus(self.raw())) }.is_ok()
    }
}

/// A supply of events of one kind.
pub struct EventPools {
    unused: Vec<Event>,
    pools: Vec<Handle<_ze_event_pool_handle_t>>,
    flags: ze_event_pool_flags_t,
    session: Arc<Session>,
}

impl EventPools {
    pub fn new(session: &Arc<Session>, flags: ze_event_pool_flags_t) -> Self {
        Self {
            unused: Vec::new(),
            pools: Vec::new(),
            flags: flags | ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
            session: Arc::clone(session),
        }
    }

    /// An event that is not signalled.
    pub fn take(&mut self) -> Result<Event> {
        loop {
            match self.unused.pop() {
                Some(event) => return Ok(event),
                None => self.add_pool()?,
            }
        }
    }

    /// Takes back an event that no command will signal or wait for again.
    pub fn reuse(&mut self, event: Event) {
        // SAFETY: the event is live.
        if unsafe { call!(zeEventHostReset(event.raw())) }.is_ok() {
            self.unused.push(event);
        }
    }

    fn add_pool(&mut self) -> Result<()> {
        let wanted = tagged!(
            ze_event_pool_desc_t,
            ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
            flags: self.flags,
            count: EVENTS_PER_POOL,
        );
        let (context, mut device) = (self.session.context(), self.session.device());
        let pool = Handle::create(Loader::zeEventPoolDestroy, |pool| {
            // SAFETY: the handles, the descriptor and the result are live.
            unsafe { call!(zeEventPoolCreate(context, &wanted, 1, &mut device, pool)) }
        })?;
        let raw_pool = pool.raw();
        self.pools.push(pool);
        for index in 0..EVENTS_PER_POOL {
            // The host's scope makes the device flush its caches before it signals.
            let wanted = tagged!(
                ze_event_desc_t,
                ZE_STRUCTURE_TYPE_EVENT_DESC,
                index: index,
                signal: ZE_EVENT_SCOPE_FLAG_HOST,
                wait: ZE_EVENT_SCOPE_FLAG_HOST,
            );
            let event = Handle::create(Loader::zeEventDestroy, |event| {
                // SAFETY: the pool, the descriptor and the result are live.
                unsafe { call!(zeEventCreate(raw_pool, &wanted, event)) }
            })?;
            self.unused.push(Event(event));
        }
        Ok(())
    }
}
