//! Launches of kernels.

use std::ffi::c_void;

use level_zero_sys::*;
use zerun_core::{Address, AllocationRequest, Dependencies, MemoryKind, ParameterKind};

use super::{CommandList, Kernel, kernel};
use crate::abi::{ArgumentValue, Events, NoExtension, array};
use crate::error::{Result, ensure};

const COUNT_BYTES: usize = size_of::<ze_group_count_t>();

pub(crate) fn launch(
    list: &CommandList,
    kernel: &Kernel,
    count: &ze_group_count_t,
    events: Events,
) -> Result<()> {
    list.check_computes()?;
    let (range, arguments) =
        kernel.launch([count.groupCountX, count.groupCountY, count.groupCountZ])?;
    // SAFETY: the program answers for its kernel and for the memory that it touches.
    list.append(events, |list, order| unsafe {
        list.append_launch(&kernel.core, &range, &arguments, kernel.declare(order))
    })
}

pub(crate) fn launch_extended(
    list: &CommandList,
    kernel: &Kernel,
    count: &ze_group_count_t,
    _: NoExtension,
    events: Events,
) -> Result<()> {
    launch(list, kernel, count, events)
}

pub(crate) fn launch_with_arguments(
    list: &CommandList,
    kernel: &Kernel,
    count: ze_group_count_t,
    size: ze_group_size_t,
    values: *mut *mut c_void,
    _: NoExtension,
    events: Events,
) -> Result<()> {
    kernel::set_group_size(kernel, size.groupSizeX, size.groupSizeY, size.groupSizeZ)?;
    let parameters = &kernel.core.signature().parameters;
    // SAFETY: there is a value for each parameter.
    let values = unsafe { array(values, parameters.len(), "pArguments") }?;
    for (index, (parameter, &value)) in (0..).zip(parameters.iter().zip(values)) {
        // SAFETY: each value is null or has its parameter's size.
        let mut value = unsafe { ArgumentValue::new(kernel::value_bytes(parameter.kind), value) };
        if parameter.kind == ParameterKind::Local {
            value.size = value.bytes.map_or(0, bytemuck::pod_read_unaligned);
        }
        kernel::set_argument(kernel, index, value)?;
    }
    launch(list, kernel, &count, events)
}

pub(crate) fn most_cooperative_groups(kernel: &Kernel, count: &mut u32) -> Result<()> {
    super::answer(count, kernel.concurrent_groups()?)
}

pub(crate) fn launch_cooperative(
    list: &CommandList,
    kernel: &Kernel,
    count: &ze_group_count_t,
    events: Events,
) -> Result<()> {
    let groups = [count.groupCountX, count.groupCountY, count.groupCountZ];
    let most = kernel.concurrent_groups()?;
    ensure!(
        groups.map(u128::from).iter().product::<u128>() <= most.into(),
        ZE_RESULT_ERROR_INVALID_ARGUMENT,
        "the group count is {groups:?}, but at most {most} of these groups run together"
    );
    launch(list, kernel, count, events)
}

pub(crate) fn launch_indirect(
    list: &CommandList,
    kernel: &Kernel,
    count: Address,
    events: Events,
) -> Result<()> {
    list.check_computes()?;
    let (range, arguments) = kernel.launch([0; 3])?;
    // SAFETY: the program answers for its kernel and for the memory that it touches.
    list.append(events, |list, order| unsafe {
        list.append_indirect_launch(
            &kernel.core,
            &range,
            count,
            &arguments,
            kernel.declare(order),
        )
    })
}

/// Launches every kernel indirectly, from a copy of the counts in which the unwanted ones are zero.
pub(crate) fn launch_several_indirect(
    list: &CommandList,
    kernels: Vec<&Kernel>,
    wanted: Address,
    counts: Address,
    events: Events,
) -> Result<()> {
    list.check_computes()?;
    let launches = kernels.iter().map(|kernel| kernel.launch([0; 3]));
    let launches = launches.collect::<Result<Vec<_>>>()?;
    let (device, bytes) = (list.device.core.clone(), kernels.len() * COUNT_BYTES);
    let copy = list.context.core.allocate(
        &device,
        AllocationRequest::new(MemoryKind::Host, bytes.max(1) as u64),
    )?;
    // The call may have run, and dropped its clone, before the launches are appended.
    let (start, _kept) = (copy.span().start, copy.clone());
    let decide = move || {
        let (mut number, mut values) = ([0; 4], vec![0; bytes]);
        // SAFETY: the program gave both buffers to the command, and the copy is ours.
        unsafe {
            device.read(wanted, &mut number)?;
            let used = bytes.min(u32::from_ne_bytes(number) as usize * COUNT_BYTES);
            device.read(counts, &mut values[..used])?;
            device.write(copy.span().start, &values)
        }
    };
    list.append_several(events, |list| {
        let order = Dependencies::default();
        list.append_call(decide, order)?;
        for (index, (kernel, (range, arguments))) in kernels.iter().zip(&launches).enumerate() {
            let count = Address(start.0 + (index * COUNT_BYTES) as u64);
            // SAFETY: the program answers for its kernel and for the memory that it touches.
            unsafe { list.append_indirect_launch(&kernel.core, range, count, arguments, order) }?;
        }
        Ok(())
    })
}
