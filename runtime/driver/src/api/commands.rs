//! The commands that only order, time or hint.

use std::ffi::c_void;

use level_zero_sys::*;
use zerun_core::{Address, Allocation, List, Order};

use super::{CommandList, Device, Event};
use crate::abi::{Events, NoExtension, array};
use crate::error::{Result, check_enumeration, refusal};

pub(crate) fn barrier(list: &CommandList, events: Events) -> Result<()> {
    list.append_as(Order::Barrier, events, List::append_barrier)
}

pub(crate) fn ranges_barrier(
    list: &CommandList,
    _count: u32,
    _sizes: Option<Address>,
    _ranges: Option<Address>,
    events: Events,
) -> Result<()> {
    barrier(list, events)
}

pub(crate) fn signal(list: &CommandList, event: &Event) -> Result<()> {
    let (signal, waits) = (Some(event), Vec::new());
    list.append_as(
        Order::AfterEarlier,
        Events { signal, waits },
        List::append_barrier,
    )
}

pub(crate) fn wait(list: &CommandList, waits: Vec<&Event>) -> Result<()> {
    let signal = None;
    list.append_as(
        Order::BeforeLater,
        Events { signal, waits },
        List::append_barrier,
    )
}

pub(crate) fn reset(list: &CommandList, event: &Event) -> Result<()> {
    event.check_not_counter_based()?;
    list.append(Events::default(), |list, _| list.append_reset(&event.core))
}

/// Shared memory moves when it is touched, and does not need the hint.
pub(crate) fn prefetch(_: &CommandList, _: Address, _size: usize) -> Result<()> {
    Ok(())
}

pub(crate) fn advise(_: &CommandList, _: &Device, _: Address, _: usize, advice: u32) -> Result<()> {
    check_enumeration(
        "advice",
        advice,
        ZE_MEMORY_ADVICE_CLEAR_SYSTEM_MEMORY_PREFERRED_LOCATION,
    )
}

pub(crate) fn host_function(
    list: &CommandList,
    function: ze_host_function_callback_t,
    data: *mut c_void,
    _: NoExtension,
    events: Events,
) -> Result<()> {
    let null = || {
        refusal!(
            ZE_RESULT_ERROR_INVALID_NULL_POINTER,
            "pfnHostFunction is null"
        )
    };
    let (function, data) = (function.ok_or_else(null)?, data as usize);
    let call = move || {
        // SAFETY: the program asked for this call, on any thread.
        unsafe { function(data as *mut c_void) };
        Ok(())
    };
    list.append_as(Order::Barrier, events, |list, dependencies| {
        list.append_call(call, dependencies)
    })
}

/// Where a command will write a few numbers.
struct Target {
    device: zerun_core::Device,
    address: Address,
    _allocation: Option<Allocation>,
}

impl Target {
    fn new<T>(list: &CommandList, base: Address, offset: usize) -> Result<Self> {
        let mut view = zerun_core::View::from(list.context.core.room_at(base));
        view.offset = offset as u64;
        let bytes = size_of::<T>() as u64;
        let region = zerun_types::Region::new("the destination", view, bytes, [1; 3])?;
        Ok(Self {
            device: list.device.core.clone(),
            address: region.start(),
            _allocation: list.context.core.find(base),
        })
    }

    fn write(&self, numbers: &[u64]) -> zerun_core::Result<()> {
        // SAFETY: the program gave this memory to the command.
        unsafe {
            self.device
                .write(self.address, bytemuck::cast_slice(numbers))
        }
    }
}

pub(crate) fn write_timestamp(list: &CommandList, address: Address, events: Events) -> Result<()> {
    let target = Target::new::<u64>(list, address, 0)?;
    let write = move || target.write(&[zerun_core::now()]);
    list.append_as(Order::Barrier, events, |list, dependencies| {
        list.append_call(write, dependencies)
    })
}

pub(crate) fn query_timestamps(
    list: &CommandList,
    queried: Vec<&Event>,
    base: Address,
    offsets: Option<Address>,
    events: Events,
) -> Result<()> {
    type Stamps = ze_kernel_timestamp_result_t;
    // SAFETY: there is an offset for each event.
    let offsets =
        offsets.map(|at| unsafe { array(at.0 as *const usize, queried.len(), "pOffsets") });
    let offsets = offsets.transpose()?;
    let mut queries = Vec::new();
    for (index, event) in queried.into_iter().enumerate() {
        event.check_has_timestamps()?;
        let offset = offsets.map_or(index * size_of::<Stamps>(), |offsets| offsets[index]);
        queries.push((
            event.core.clone(),
            Target::new::<Stamps>(list, base, offset)?,
        ));
    }
    let write = move || {
        queries.iter().try_for_each(|(event, target)| {
            let times = event.times()?.map(|times| [times.start_ns, times.end_ns]);
            target.write([times.unwrap_or_default(); 2].as_flattened())
        })
    };
    list.append_as(Order::Barrier, events, |list, dependencies| {
        list.append_call(write, dependencies)
    })
}
