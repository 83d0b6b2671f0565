//! The functions that the driver has, and their handlers. Any other is unsupported.

use std::ffi as c;

use level_zero_sys::*;

use super::arguments::Handler;
use super::{CArgument, Shared};
use crate::api::*;
use crate::error::{guard, guard_value};

/// The arguments as a list that a [`Handler`] takes.
macro_rules! arguments {
    () => { () };
    ($first:ident $($rest:ident)*) => {
        (CArgument { value: $first, name: stringify!($first) }, arguments!($($rest)*))
    };
}

macro_rules! entry_point {
    ($name:ident($($parameter:ident: $type:ty),*), $handler:expr) => {{
        #[allow(non_snake_case)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> ze_result_t {
            guard(stringify!($name), || {
                let span = || tracing::debug_span!(target: "zerun::api", stringify!($name));
                // A subscriber's lock may have been held at the fork.
                let _span = (!zerun_core::fork::is_unusable_child()).then(|| span().entered());
                // SAFETY: the program passes what the specification demands.
                unsafe { Handler::handle($handler, arguments!($($parameter)*)) }
            })
        }
        $name as *const ()
    }};
}

macro_rules! entry_points {
    ($($name:ident => $handler:expr,)*) => {
        /// The entry point of this name.
        pub(crate) fn address_of(name: &str) -> Option<*const ()> {
            Some(match name {
                $(stringify!($name) => with_signature!($name, entry_point, $handler),)*
                "zeDriverGetDefaultContext" | "zerGetDefaultContext" => default_context as _,
                "zerTranslateDeviceHandleToIdentifier" => device_index as _,
                "zerTranslateIdentifierToDeviceHandle" => device_at as _,
                _ => return None,
            })
        }
    };
}

// These few return a value in place of a result code.

extern "C" fn default_context() -> ze_context_handle_t {
    driver()
        .map(|driver| driver.default_context.handle())
        .unwrap_or_default()
}

fn driver() -> Option<&'static Shared<Driver>> {
    guard_value(Driver::get)?.ok()
}

fn devices() -> &'static [Shared<Device>] {
    driver().map_or(&[], |driver| &driver.devices)
}

extern "C" fn device_index(handle: ze_device_handle_t) -> u32 {
    let index = devices()
        .iter()
        .position(|device| device.handle() == handle);
    index.map_or(u32::MAX, |index| index as u32)
}

extern "C" fn device_at(index: u32) -> ze_device_handle_t {
    devices()
        .get(index as usize)
        .map(Shared::handle)
        .unwrap_or_default()
}

entry_points! {
    zeInit => driver::init,
    zeInitDrivers => driver::init_drivers,
    zeDriverGet => driver::enumerate,
    zeDriverGetApiVersion => driver::api_version,
    zeDriverGetProperties => driver::properties,
    zeDriverGetIpcProperties => driver::ipc_properties,
    zeDriverGetExtensionProperties => driver::extensions,
    zeDriverGetExtensionFunctionAddress => driver::function_address,
    zeDriverGetLastErrorDescription => driver::last_error_of,
    zerGetLastErrorDescription => driver::last_error_of_any,

    zeDeviceGet => driver::devices,
    zeDeviceGetRootDevice => device::root_device,
    zeDeviceGetSubDevices => device::sub_devices,
    zeDeviceGetProperties => device::properties,
    zeDeviceGetComputeProperties => device::compute_properties,
    zeDeviceGetModuleProperties => device::module_properties,
    zeDeviceGetCommandQueueGroupProperties => device::queue_groups,
    zeDeviceGetMemoryProperties => device::memories,
    zeDeviceGetMemoryAccessProperties => device::memory_access,
    zeDeviceGetCacheProperties => device::caches,
    zeDeviceGetImageProperties => device::image_limits,
    zeDeviceGetExternalMemoryProperties => device::external_memory,
    zeDeviceGetP2PProperties => device::peer_properties,
    zeDeviceCanAccessPeer => device::can_access_peer,
    zeDevicePciGetPropertiesExt => device::pci_properties,
    zeDeviceGetStatus => device::status,
    zeDeviceGetGlobalTimestamps => device::global_timestamps,
    zeDeviceSynchronize => device::synchronize,

    zeContextCreate => context::create,
    zeContextCreateEx => context::create_for,
    zeContextDestroy => context::destroy,
    zeContextGetStatus => context::status,
    zeContextSystemBarrier => context::system_barrier,
    zeContextMakeMemoryResident => context::make_resident,
    zeContextEvictMemory => context::evict,
    zeContextMakeImageResident => context::image_residency,
    zeContextEvictImage => context::image_residency,

    zeMemAllocHost => memory::allocate_host,
    zeMemAllocDevice => memory::allocate_device,
    zeMemAllocShared => memory::allocate_shared,
    zeMemFree => memory::free,
    zeMemFreeExt => memory::free_by_policy,
    zeMemGetAllocProperties => memory::properties,
    zeMemGetAddressRange => memory::address_range,

    zeMemGetIpcHandle => ipc::share_memory,
    zeMemGetIpcHandleWithProperties => ipc::share_memory_extended,
    zeMemGetIpcHandleFromFileDescriptorExp => ipc::handle_of_descriptor,
    zeMemGetFileDescriptorFromIpcHandleExp => ipc::descriptor_of_handle,
    zeMemPutIpcHandle => ipc::put_memory_handle,
    zeMemOpenIpcHandle => ipc::open_memory,
    zeMemCloseIpcHandle => ipc::close_memory,
    zeEventPoolGetIpcHandle => ipc::share_events,
    zeEventPoolPutIpcHandle => ipc::put_events_handle,
    zeEventPoolOpenIpcHandle => ipc::open_events,
    zeEventPoolCloseIpcHandle => destroy::<EventPool>,

    zeVirtualMemQueryPageSize => virtual_memory::page_size,
    zeVirtualMemReserve => virtual_memory::reserve,
    zeVirtualMemFree => virtual_memory::free,
    zeVirtualMemMap => virtual_memory::map,
    zeVirtualMemUnmap => virtual_memory::unmap,
    zeVirtualMemSetAccessAttribute => virtual_memory::set_access,
    zeVirtualMemGetAccessAttribute => virtual_memory::access,
    zePhysicalMemCreate => virtual_memory::create_physical,
    zePhysicalMemDestroy => virtual_memory::destroy_physical,

    zeCommandQueueCreate => queue::create,
    zeCommandQueueDestroy => destroy::<CommandQueue>,
    zeCommandQueueExecuteCommandLists => queue::execute,
    zeCommandQueueSynchronize => queue::synchronize,
    zeCommandQueueGetOrdinal => queue::ordinal,
    zeCommandQueueGetIndex => queue::index,
    zeCommandQueueGetFlags => queue::flags,
    zeCommandQueueGetMode => queue::mode,
    zeCommandQueueGetPriority => queue::priority,
    zeFenceCreate => queue::create_fence,
    zeFenceDestroy => destroy::<Fence>,
    zeFenceHostSynchronize => queue::synchronize_fence,
    zeFenceQueryStatus => queue::fence_status,
    zeFenceReset => queue::reset_fence,

    zeCommandListCreate => list::create,
    zeCommandListCreateImmediate => list::create_immediate,
    zeCommandListDestroy => destroy::<CommandList>,
    zeCommandListClose => list::close,
    zeCommandListReset => list::reset,
    zeCommandListHostSynchronize => list::synchronize,
    zeCommandListGetContextHandle => list::context,
    zeCommandListGetDeviceHandle => list::device,
    zeCommandListGetOrdinal => list::ordinal,
    zeCommandListGetFlags => list::flags,
    zeCommandListIsImmediate => list::is_immediate,
    zeCommandListImmediateGetIndex => list::queue_index,
    zeCommandListImmediateGetFlags => list::queue_flags,
    zeCommandListImmediateGetMode => list::queue_mode,
    zeCommandListImmediateGetPriority => list::queue_priority,
    zeCommandListImmediateAppendCommandListsExp => list::append_lists,
    zeCommandListImmediateAppendCommandListsWithParameters => list::append_lists_extended,

    zeCommandListAppendBarrier => commands::barrier,
    zeCommandListAppendMemoryRangesBarrier => commands::ranges_barrier,
    zeCommandListAppendSignalEvent => commands::signal,
    zeCommandListAppendWaitOnEvents => commands::wait,
    zeCommandListAppendEventReset => commands::reset,
    zeCommandListAppendMemoryPrefetch => commands::prefetch,
    zeCommandListAppendMemAdvise => commands::advise,
    zeCommandListAppendHostFunction => commands::host_function,
    zeCommandListAppendWriteGlobalTimestamp => commands::write_timestamp,
    zeCommandListAppendQueryKernelTimestamps => commands::query_timestamps,

    zeCommandListAppendMemoryCopy => copies::copy,
    zeCommandListAppendMemoryCopyWithParameters => copies::copy_extended,
    zeCommandListAppendMemoryCopyFromContext => copies::copy_from_context,
    zeCommandListAppendMemoryCopyRegion => copies::copy_region,
    zeCommandListAppendMemoryFill => copies::fill,
    zeCommandListAppendMemoryFillWithParameters => copies::fill_extended,
    zeCommandListAppendImageCopy => copies::copy_image,
    zeCommandListAppendImageCopyRegion => copies::copy_image_region,
    zeCommandListAppendImageCopyToMemory => copies::image_to_memory,
    zeCommandListAppendImageCopyToMemoryExt => copies::image_to_pitched_memory,
    zeCommandListAppendImageCopyFromMemory => copies::memory_to_image,
    zeCommandListAppendImageCopyFromMemoryExt => copies::pitched_memory_to_image,

    zeCommandListAppendLaunchKernel => launches::launch,
    zeCommandListAppendLaunchKernelWithParameters => launches::launch_extended,
    zeCommandListAppendLaunchKernelWithArguments => launches::launch_with_arguments,
    zeCommandListAppendLaunchCooperativeKernel => launches::launch_cooperative,
    zeCommandListAppendLaunchKernelIndirect => launches::launch_indirect,
    zeCommandListAppendLaunchMultipleKernelsIndirect => launches::launch_several_indirect,
    zeKernelSuggestMaxCooperativeGroupCount => launches::most_cooperative_groups,

    zeEventPoolCreate => event::create_pool,
    zeEventPoolDestroy => destroy::<EventPool>,
    zeEventPoolGetContextHandle => event::pool_context,
    zeEventPoolGetFlags => event::pool_flags,
    zeEventCreate => event::create,
    zeEventCounterBasedCreate => event::create_counter_based,
    zeEventDestroy => destroy::<Event>,
    zeEventHostSignal => event::signal,
    zeEventHostReset => event::reset,
    zeEventHostSynchronize => event::synchronize,
    zeEventQueryStatus => event::status,
    zeEventQueryKernelTimestamp => event::timestamp,
    zeEventQueryTimestampsExp => event::timestamps,
    zeEventQueryKernelTimestampsExt => event::mapped_timestamps,
    zeEventGetEventPool => event::pool,
    zeEventGetSignalScope => event::signal_scope,
    zeEventGetWaitScope => event::wait_scope,
    zeEventGetCounterBasedFlags => event::counter_flags,

    zeImageGetProperties => image::properties,
    zeImageCreate => image::create,
    zeImageDestroy => destroy::<Image>,
    zeImageViewCreateExp => image::create_view,
    zeImageViewCreateExt => image::create_view,
    zeImageGetAllocPropertiesExt => image::allocation,
    zeImageGetMemoryPropertiesExp => image::memory,
    zeSamplerCreate => sampler::create,
    zeSamplerDestroy => destroy::<Sampler>,

    zeModuleCreate => module::create,
    zeModuleDestroy => destroy::<Module>,
    zeModuleDynamicLink => module::link,
    zeModuleGetNativeBinary => module::native_binary,
    zeModuleGetGlobalPointer => module::variable,
    zeModuleGetFunctionPointer => module::function,
    zeModuleGetKernelNames => module::kernel_names,
    zeModuleGetProperties => module::properties,
    zeModuleBuildLogGetString => module::log_text,
    zeModuleBuildLogDestroy => destroy::<BuildLog>,

    zeKernelCreate => kernel::create,
    zeKernelDestroy => destroy::<Kernel>,
    zeKernelSetArgumentValue => kernel::set_argument,
    zeKernelSetGroupSize => kernel::set_group_size,
    zeKernelSuggestGroupSize => kernel::suggest_group_size,
    zeKernelSetGlobalOffsetExp => kernel::set_global_offset,
    zeKernelSetIndirectAccess => kernel::set_indirect_access,
    zeKernelGetIndirectAccess => kernel::indirect_access,
    zeKernelSetCacheConfig => kernel::set_cache_config,
    zeKernelSchedulingHintExp => kernel::set_scheduling,
    zeKernelGetName => kernel::name,
    zeKernelGetSourceAttributes => kernel::source_attributes,
    zeKernelGetProperties => kernel::properties,

    zesInit => sysman::init,
    zesDriverGet => driver::enumerate,
    zesDriverGetExtensionProperties => sysman::extensions,
    zesDriverGetExtensionFunctionAddress => driver::function_address,
    zesDriverGetDeviceByUuidExp => sysman::device_by_uuid,
    zesDeviceGet => driver::devices,
    zesDeviceGetProperties => sysman::properties,
    zesDeviceGetSubDevicePropertiesExp => sysman::sub_devices,
    zesDevicePciGetProperties => sysman::pci_properties,
    zesDeviceEnumMemoryModules => sysman::memory_modules,
    zesMemoryGetProperties => sysman::memory_properties,
    zesMemoryGetState => sysman::memory_state,
}
