//! Events and their pools.

use level_zero_sys::*;
use zerun_core::{EventOptions, Interval, SharedEvents};

use super::{Context, Device, answer, wait};
use crate::abi::{Enumeration, Shared, Structure};
use crate::error::{Error, Result, check_enumeration, ensure};

pub(crate) struct EventPool {
    pub(super) context: Shared<Context>,
    pub(super) flags: ze_event_pool_flags_t,
    pub(super) count: u32,
    /// Zero unless its events are counter-based.
    pub(super) counter_flags: ze_event_counter_based_flags_t,
    /// Holds the events' states, if other processes may use them.
    pub(super) shared: Option<SharedEvents>,
}

pub(crate) struct Event {
    pub core: zerun_core::Event,
    pool: Option<Shared<EventPool>>,
    signal_scope: ze_event_scope_flags_t,
    wait_scope: ze_event_scope_flags_t,
    counter_flags: ze_event_counter_based_flags_t,
}

impl Event {
    /// Requires an event that the program itself signals and resets.
    pub fn check_not_counter_based(&self) -> Result<()> {
        ensure!(
            self.counter_flags == 0,
            ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
            "only the commands that signal a counter-based event change its state"
        );
        Ok(())
    }

    pub fn check_has_timestamps(&self) -> Result<()> {
        ensure!(
            self.core.options().timestamps,
            ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
            "the event was created without a timestamp flag"
        );
        Ok(())
    }

    fn times(&self) -> Result<Interval> {
        self.check_has_timestamps()?;
        status(self)?;
        self.core.times()?.ok_or(Error::NotReady)
    }
}

/// Nothing preempts a command, so its time in the context is its global time.
pub(super) fn timestamp_result(times: Interval) -> ze_kernel_timestamp_result_t {
    let global = ze_kernel_timestamp_data_t {
        kernelStart: times.start_ns,
        kernelEnd: times.end_ns,
    };
    let context = global;
    ze_kernel_timestamp_result_t { global, context }
}

fn check_scopes(signal: u32, wait: u32) -> Result<()> {
    check_enumeration("desc->signal", signal, 0x7)?;
    check_enumeration("desc->wait", wait, 0x7)
}

/// Every event is visible to the host and to all devices.
pub(crate) fn create_pool(
    context: Shared<Context>,
    desc: &ze_event_pool_desc_t,
    _: Vec<&Device>,
    handle: &mut ze_event_pool_handle_t,
) -> Result<()> {
    check_enumeration("desc->flags", desc.flags, 0xf)?;
    ensure!(
        desc.count > 0,
        ZE_RESULT_ERROR_INVALID_SIZE,
        "desc->count is 0"
    );
    let counter = desc.extension::<ze_event_pool_counter_based_exp_desc_t>();
    let is_shared = desc.flags & ZE_EVENT_POOL_FLAG_IPC != 0 && counter.is_none();
    let pool = EventPool {
        shared: is_shared
            .then(|| SharedEvents::new(desc.count))
            .transpose()?,
        context,
        flags: desc.flags,
        count: desc.count,
        counter_flags: counter.map_or(0, |desc| with_default_lists(desc.flags)),
    };
    answer(handle, Shared::new(pool).into_handle())
}

fn with_default_lists(counter_flags: u32) -> u32 {
    match counter_flags & ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE {
        0 => counter_flags | ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE,
        _ => counter_flags,
    }
}

pub(crate) fn pool_context(pool: &EventPool, context: &mut ze_context_handle_t) -> Result<()> {
    answer(context, pool.context.handle())
}

pub(crate) fn pool_flags(pool: &EventPool, flags: &mut u32) -> Result<()> {
    answer(flags, pool.flags)
}

pub(crate) fn create(
    pool: Shared<EventPool>,
    desc: &ze_event_desc_t,
    handle: &mut ze_event_handle_t,
) -> Result<()> {
    const TIMESTAMPS: u32 =
        ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP | ZE_EVENT_POOL_FLAG_KERNEL_MAPPED_TIMESTAMP;
    check_scopes(desc.signal, desc.wait)?;
    let (index, count) = (desc.index, pool.count);
    ensure!(
        index < count,
        ZE_RESULT_ERROR_INVALID_ARGUMENT,
        "desc->index is {index}, but the pool holds {count} events"
    );
    let timestamps = pool.flags & TIMESTAMPS != 0;
    let event = Event {
        core: match &pool.shared {
            Some(shared) => shared.event(index, timestamps)?,
            None => zerun_core::Event::new(EventOptions {
                timestamps,
                counter_based: pool.counter_flags != 0,
            }),
        },
        signal_scope: desc.signal,
        wait_scope: desc.wait,
        counter_flags: pool.counter_flags,
        pool: Some(pool),
    };
    answer(handle, Shared::new(event).into_handle())
}

pub(crate) fn create_counter_based(
    _: &Context,
    _: &Device,
    desc: &ze_event_counter_based_desc_t,
    handle: &mut ze_event_handle_t,
) -> Result<()> {
    const TIMESTAMPS: u32 =
        ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP | ZE_EVENT_COUNTER_BASED_FLAG_HOST_TIMESTAMP;
    check_enumeration("desc->flags", desc.flags, 0x7f)?;
    check_scopes(desc.signal, desc.wait)?;
    ensure!(
        !desc.is_extended_by(ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_EXTERNAL_SYNC_ALLOCATION_DESC)
            && !desc.is_extended_by(
                ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_EXTERNAL_AGGREGATE_STORAGE_DESC
            ),
        ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
        "zerun's events keep no counter in the program's memory"
    );
    let event = Event {
        core: zerun_core::Event::new(EventOptions {
            timestamps: desc.flags & TIMESTAMPS != 0,
            counter_based: true,
        }),
        pool: None,
        signal_scope: desc.signal,
        wait_scope: desc.wait,
        counter_flags: with_default_lists(desc.flags),
    };
    answer(handle, Shared::new(event).into_handle())
}

pub(crate) fn signal(event: &Event) -> Result<()> {
    event
        .check_not_counter_based()
        .map(|()| event.core.signal())
}

pub(crate) fn reset(event: &Event) -> Result<()> {
    event.check_not_counter_based().map(|()| event.core.reset())
}

pub(crate) fn synchronize(event: &Event, timeout_ns: u64) -> Result<()> {
    wait(timeout_ns, |timeout| event.core.wait(timeout))
}

pub(crate) fn status(event: &Event) -> Result<()> {
    synchronize(event, 0)
}

pub(crate) fn timestamp(event: &Event, out: &mut ze_kernel_timestamp_result_t) -> Result<()> {
    answer(out, timestamp_result(event.times()?))
}

/// One for each tile of the device.
pub(crate) fn timestamps(
    event: &Event,
    _: &Device,
    out: Enumeration<ze_kernel_timestamp_result_t>,
) -> Result<()> {
    out.of(1)
        .iter_mut()
        .try_for_each(|out| timestamp(event, out))
}

/// The times on the device's clock and on the host's.
pub(crate) fn mapped_timestamps(
    event: &Event,
    _: &Device,
    count: &mut u32,
    out: Option<&mut ze_event_query_kernel_timestamps_results_ext_properties_t>,
) -> Result<()> {
    let wants_results = std::mem::replace(count, 1) > 0;
    let Some(out) = out.filter(|_| wants_results) else {
        return Ok(());
    };
    let times = event.times()?;
    let on_host = event.core.raw_times(times)?;
    let global = ze_synchronized_timestamp_data_ext_t {
        kernelStart: on_host.start_ns,
        kernelEnd: on_host.end_ns,
    };
    // SAFETY: each buffer is null or has room for `count` results.
    if let Some(on_device) = unsafe { out.pKernelTimestampsBuffer.as_mut() } {
        *on_device = timestamp_result(times);
    }
    // SAFETY: as above.
    if let Some(mapped) = unsafe { out.pSynchronizedTimestampsBuffer.as_mut() } {
        [mapped.global, mapped.context] = [global; 2];
    }
    Ok(())
}

pub(crate) fn pool(event: &Event, pool: &mut ze_event_pool_handle_t) -> Result<()> {
    answer(
        pool,
        event.pool.as_ref().map(Shared::handle).unwrap_or_default(),
    )
}

pub(crate) fn signal_scope(event: &Event, scope: &mut u32) -> Result<()> {
    answer(scope, event.signal_scope)
}

pub(crate) fn wait_scope(event: &Event, scope: &mut u32) -> Result<()> {
    answer(scope, event.wait_scope)
}

pub(crate) fn counter_flags(event: &Event, flags: &mut u32) -> Result<()> {
    answer(flags, event.counter_flags)
}
