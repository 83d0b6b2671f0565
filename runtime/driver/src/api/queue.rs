//! Command queues and their fences.

use level_zero_sys::*;
use zerun_core::{EventOptions, Queue};

use super::{CommandList, Context, Device, answer, list, wait};
use crate::abi::Shared;
use crate::error::{Result, check_enumeration, ensure};
use crate::faults;

/// The queue groups, by ordinal. Their queues are all alike and run independently. The second is
/// there because many programs count on a copy engine.
pub(super) const GROUPS: [ze_command_queue_group_property_flags_t; 2] = [
    ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE
        | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS
        | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY,
    ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY,
];
pub(super) const INDICES: u32 = 4;

/// A queue of the program's, or the one inside an immediate list.
pub(crate) struct CommandQueue {
    pub core: Queue,
    pub ordinal: u32,
    pub index: u32,
    pub flags: ze_command_queue_flags_t,
    pub mode: ze_command_queue_mode_t,
    pub priority: ze_command_queue_priority_t,
}

pub(crate) struct Fence {
    event: zerun_core::Event,
    queue_id: u64,
}

impl CommandQueue {
    pub fn new(device: &Device, desc: &ze_command_queue_desc_t) -> Result<Self> {
        check_enumeration("desc->flags", desc.flags, 0x7)?;
        check_enumeration("desc->mode", desc.mode, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS)?;
        check_enumeration("desc->priority", desc.priority, 0x2)?;
        check_ordinal(desc.ordinal)?;
        ensure!(
            desc.index < INDICES,
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "desc->index is {}, but the queue group has {INDICES} queues",
            desc.index
        );
        zerun_core::warm_up_compiler();
        Ok(Self {
            core: Queue::new(&device.core)?,
            ordinal: desc.ordinal,
            index: desc.index,
            flags: desc.flags,
            mode: desc.mode,
            priority: desc.priority,
        })
    }

    /// Everything that sends work to the queue goes through here.
    pub fn submit(&self, send: impl FnOnce() -> Result<()>) -> Result<()> {
        faults::on_submission()?;
        send()?;
        match self.mode {
            ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS => synchronize(self, u64::MAX),
            _ => Ok(()),
        }
    }
}

pub(super) fn check_ordinal(ordinal: u32) -> Result<()> {
    ensure!(
        (ordinal as usize) < GROUPS.len(),
        ZE_RESULT_ERROR_INVALID_ARGUMENT,
        "the ordinal is {ordinal}, but the device has {} queue groups",
        GROUPS.len()
    );
    Ok(())
}

pub(crate) fn create(
    _: &Context,
    device: &Device,
    desc: &ze_command_queue_desc_t,
    handle: &mut ze_command_queue_handle_t,
) -> Result<()> {
    answer(
        handle,
        Shared::new(CommandQueue::new(device, desc)?).into_handle(),
    )
}

pub(crate) fn execute(
    queue: &CommandQueue,
    lists: Vec<&CommandList>,
    fence: Option<&Fence>,
) -> Result<()> {
    ensure!(
        fence.is_none_or(|fence| fence.queue_id == queue.core.id()),
        ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
        "the fence belongs to another queue"
    );
    let fence = fence.map(|fence| &fence.event);
    list::with_closed(&lists, queue, |lists| {
        queue.submit(|| {
            // Programs written for Intel's driver reuse a fence without resetting it.
            fence.inspect(|fence| fence.reset());
            Ok(queue.core.submit(lists, fence).map(drop)?)
        })
    })
}

pub(crate) fn synchronize(queue: &CommandQueue, timeout_ns: u64) -> Result<()> {
    wait(timeout_ns, |timeout| queue.core.wait(timeout))
}

pub(crate) fn ordinal(queue: &CommandQueue, ordinal: &mut u32) -> Result<()> {
    answer(ordinal, queue.ordinal)
}

pub(crate) fn index(queue: &CommandQueue, index: &mut u32) -> Result<()> {
    answer(index, queue.index)
}

pub(crate) fn flags(queue: &CommandQueue, flags: &mut u32) -> Result<()> {
    answer(flags, queue.flags)
}

pub(crate) fn mode(queue: &CommandQueue, mode: &mut u32) -> Result<()> {
    answer(mode, queue.mode)
}

pub(crate) fn priority(queue: &CommandQueue, priority: &mut u32) -> Result<()> {
    answer(priority, queue.priority)
}

pub(crate) fn create_fence(
    queue: &CommandQueue,
    desc: &ze_fence_desc_t,
    handle: &mut ze_fence_handle_t,
) -> Result<()> {
    check_enumeration("desc->flags", desc.flags, ZE_FENCE_FLAG_SIGNALED)?;
    let (event, queue_id) = (
        zerun_core::Event::new(EventOptions::default()),
        queue.core.id(),
    );
    if desc.flags == ZE_FENCE_FLAG_SIGNALED {
        event.signal();
    }
    answer(handle, Shared::new(Fence { event, queue_id }).into_handle())
}

pub(crate) fn synchronize_fence(fence: &Fence, timeout_ns: u64) -> Result<()> {
    wait(timeout_ns, |timeout| fence.event.wait(timeout))
}

pub(crate) fn fence_status(fence: &Fence) -> Result<()> {
    synchronize_fence(fence, 0)
}

pub(crate) fn reset_fence(fence: &Fence) -> Result<()> {
    fence.event.reset();
    Ok(())
}
