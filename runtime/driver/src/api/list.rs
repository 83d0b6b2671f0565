//! Command lists, regular and immediate. Every list runs in order, whatever its flags. Only a checker
//! hears how little order the program has asked for.

use level_zero_sys::*;
use parking_lot::RwLock;
use smallvec::SmallVec;
use zerun_core::{Declaration, Dependencies, List, Order};

use super::{CommandQueue, Context, Device, answer, queue};
use crate::abi::{Events, NoExtension, Shared};
use crate::error::{Result, check_enumeration, ensure, refusal};

pub(crate) struct CommandList {
    pub context: Shared<Context>,
    pub device: Shared<Device>,
    /// Only an immediate list has one.
    queue: Option<CommandQueue>,
    ordinal: u32,
    flags: ze_command_list_flags_t,
    state: RwLock<State>,
}

struct State {
    list: List,
    is_closed: bool,
}

impl CommandList {
    /// Appends a command that nothing but its events orders, unless the list is in order.
    pub fn append(
        &self,
        events: Events,
        append: impl FnOnce(&mut List, Dependencies) -> zerun_core::Result<()>,
    ) -> Result<()> {
        self.append_as(Order::Free, events, append)
    }

    /// Every command is appended through here.
    pub fn append_as(
        &self,
        order: Order,
        events: Events,
        append: impl FnOnce(&mut List, Dependencies) -> zerun_core::Result<()>,
    ) -> Result<()> {
        let waits: SmallVec<[_; 2]> = events
            .waits
            .iter()
            .map(|event| event.core.clone())
            .collect();
        let order = if self.flags & ZE_COMMAND_LIST_FLAG_IN_ORDER == 0 {
            order
        } else {
            Order::Barrier
        };
        let dependencies = Dependencies {
            declaration: Declaration {
                order,
                ..Declaration::default()
            },
            waits: &waits,
            signal: events.signal.map(|event| &event.core),
            ..Dependencies::default()
        };
        let append = || {
            let mut state = self.state.write();
            ensure!(
                !state.is_closed,
                ZE_RESULT_ERROR_INVALID_ARGUMENT,
                "the command list is closed: reset it first"
            );
            Ok(append(&mut state.list, dependencies)?)
        };
        match &self.queue {
            Some(queue) => queue.submit(append),
            None => append(),
        }
    }

    /// Appends several of the core's commands as one: the waits come first and the signal last.
    pub fn append_several(
        &self,
        events: Events,
        append: impl FnOnce(&mut List) -> zerun_core::Result<()>,
    ) -> Result<()> {
        self.append_as(Order::Barrier, events, |list, dependencies| {
            let (signal, waits) = (None, &[][..]);
            list.append_barrier(Dependencies {
                signal,
                ..dependencies
            })?;
            append(list)?;
            list.append_barrier(Dependencies {
                waits,
                ..dependencies
            })
        })
    }

    /// Nothing here needs this rule, but a program that breaks it fails on an Intel GPU.
    pub fn check_computes(&self) -> Result<()> {
        let abilities = queue::GROUPS[self.ordinal as usize];
        ensure!(
            abilities & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE != 0,
            ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE,
            "the list is for queue group {}, which only copies",
            self.ordinal
        );
        Ok(())
    }

    fn queue(&self) -> Result<&CommandQueue> {
        let regular = || {
            refusal!(
                ZE_RESULT_ERROR_INVALID_ARGUMENT,
                "the list is not immediate"
            )
        };
        self.queue.as_ref().ok_or_else(regular)
    }
}

/// Gives `submit` the commands of lists that `queue` can execute.
pub(super) fn with_closed(
    lists: &[&CommandList],
    queue: &CommandQueue,
    submit: impl FnOnce(&[&List]) -> Result<()>,
) -> Result<()> {
    check_executable(lists, queue)?;
    // A list may be named twice.
    let states: SmallVec<[_; 2]> = lists
        .iter()
        .map(|list| list.state.read_recursive())
        .collect();
    submit(
        &states
            .iter()
            .map(|state| &state.list)
            .collect::<SmallVec<[_; 2]>>(),
    )
}

fn check_executable(lists: &[&CommandList], queue: &CommandQueue) -> Result<()> {
    ensure!(
        !lists.is_empty(),
        ZE_RESULT_ERROR_INVALID_SIZE,
        "numCommandLists is 0"
    );
    for (index, list) in lists.iter().enumerate() {
        ensure!(
            list.queue.is_none(),
            ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE,
            "command list {index} is immediate"
        );
        ensure!(
            list.ordinal == queue.ordinal,
            ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE,
            "command list {index} is for queue group {}, not {}",
            list.ordinal,
            queue.ordinal
        );
        ensure!(
            list.state.read_recursive().is_closed,
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "command list {index} is not closed"
        );
    }
    Ok(())
}

fn new_handle(
    context: Shared<Context>,
    device: Shared<Device>,
    queue: Option<CommandQueue>,
    ordinal: u32,
    flags: ze_command_list_flags_t,
) -> ze_command_list_handle_t {
    let list = match &queue {
        Some(queue) => List::immediate(&queue.core),
        None => List::recorded(&device.core),
    };
    let (list, is_closed) = (list.in_context(&context.core), false);
    let list = CommandList {
        context,
        device,
        queue,
        ordinal,
        flags,
        state: RwLock::new(State { list, is_closed }),
    };
    Shared::new(list).into_handle()
}

pub(crate) fn create(
    context: Shared<Context>,
    device: Shared<Device>,
    desc: &ze_command_list_desc_t,
    handle: &mut ze_command_list_handle_t,
) -> Result<()> {
    check_enumeration("desc->flags", desc.flags, 0x3f)?;
    let ordinal = desc.commandQueueGroupOrdinal;
    queue::check_ordinal(ordinal)?;
    answer(
        handle,
        new_handle(context, device, None, ordinal, desc.flags),
    )
}

pub(crate) fn create_immediate(
    context: Shared<Context>,
    device: Shared<Device>,
    desc: &ze_command_queue_desc_t,
    handle: &mut ze_command_list_handle_t,
) -> Result<()> {
    let queue = CommandQueue::new(&device, desc)?;
    let flags = match desc.flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER {
        0 => 0,
        _ => ZE_COMMAND_LIST_FLAG_IN_ORDER,
    };
    answer(
        handle,
        new_handle(context, device, Some(queue), desc.ordinal, flags),
    )
}

/// An immediate list stays open.
pub(crate) fn close(list: &CommandList) -> Result<()> {
    list.state.write().is_closed = list.queue.is_none();
    Ok(())
}

pub(crate) fn reset(list: &CommandList) -> Result<()> {
    let mut state = list.state.write();
    state.list.reset();
    state.is_closed = false;
    Ok(())
}

pub(crate) fn synchronize(list: &CommandList, timeout_ns: u64) -> Result<()> {
    queue::synchronize(list.queue()?, timeout_ns)
}

pub(crate) fn append_lists(
    immediate: &CommandList,
    lists: Vec<&CommandList>,
    events: Events,
) -> Result<()> {
    let queue = immediate.queue()?;
    with_closed(&lists, queue, |lists| {
        immediate.append_several(events, |_| queue.core.submit(lists, None).map(drop))
    })
}

pub(crate) fn append_lists_extended(
    immediate: &CommandList,
    lists: Vec<&CommandList>,
    _: NoExtension,
    events: Events,
) -> Result<()> {
    append_lists(immediate, lists, events)
}

pub(crate) fn context(list: &CommandList, context: &mut ze_context_handle_t) -> Result<()> {
    answer(context, list.context.handle())
}

pub(crate) fn device(list: &CommandList, device: &mut ze_device_handle_t) -> Result<()> {
    answer(device, list.device.handle())
}

pub(crate) fn ordinal(list: &CommandList, ordinal: &mut u32) -> Result<()> {
    answer(ordinal, list.ordinal)
}

pub(crate) fn flags(list: &CommandList, flags: &mut u32) -> Result<()> {
    answer(flags, list.flags)
}

pub(crate) fn is_immediate(list: &CommandList, is_immediate: &mut ze_bool_t) -> Result<()> {
    answer(is_immediate, list.queue.is_some().into())
}

pub(crate) fn queue_index(list: &CommandList, index: &mut u32) -> Result<()> {
    queue::index(list.queue()?, index)
}

pub(crate) fn queue_flags(list: &CommandList, flags: &mut u32) -> Result<()> {
    queue::flags(list.queue()?, flags)
}

pub(crate) fn queue_mode(list: &CommandList, mode: &mut u32) -> Result<()> {
    queue::mode(list.queue()?, mode)
}

pub(crate) fn queue_priority(list: &CommandList, priority: &mut u32) -> Result<()> {
    queue::priority(list.queue()?, priority)
}
