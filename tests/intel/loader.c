// Stands in front of the Level Zero loader, under its name. Where nothing runs, no event is ever
// signalled, so this says that each is. It also lets the tests see what a program asks for.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <level_zero/ze_api.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

// How often the program has called each of three functions.
_Atomic unsigned mock_device_allocations, mock_events_created, mock_images_destroyed;
// The format of the image that it created last.
ze_image_format_t mock_image_format;
// What a query of a timestamp gives.
ze_result_t mock_timestamp_result;

static _Thread_local unsigned waits;

// How often this thread has waited for the device.
unsigned mock_waits(void) {
    return waits;
}

ze_result_t zeEventHostSynchronize(ze_event_handle_t event, uint64_t timeout) {
    waits += timeout > 0;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventQueryStatus(ze_event_handle_t event) {
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventQueryKernelTimestamp(ze_event_handle_t event,
                                        ze_kernel_timestamp_result_t* stamps) {
    *stamps = (ze_kernel_timestamp_result_t){0};
    return mock_timestamp_result;
}

ze_result_t zeCommandQueueSynchronize(ze_command_queue_handle_t queue, uint64_t timeout) {
    waits += timeout > 0;
    return REAL(zeCommandQueueSynchronize)(queue, timeout);
}

ze_result_t zeMemAllocDevice(ze_context_handle_t context, const ze_device_mem_alloc_desc_t* desc,
                             size_t size, size_t alignment, ze_device_handle_t device,
                             void** start) {
    mock_device_allocations++;
    return REAL(zeMemAllocDevice)(context, desc, size, alignment, device, start);
}

ze_result_t zeEventCreate(ze_event_pool_handle_t pool, const ze_event_desc_t* desc,
                          ze_event_handle_t* event) {
    mock_events_created++;
    return REAL(zeEventCreate)(pool, desc, event);
}

ze_result_t zeImageCreate(ze_context_handle_t context, ze_device_handle_t device,
                          const ze_image_desc_t* desc, ze_image_handle_t* image) {
    mock_image_format = desc->format;
    return REAL(zeImageCreate)(context, device, desc, image);
}

ze_result_t zeImageDestroy(ze_image_handle_t image) {
    mock_images_destroyed++;
    return REAL(zeImageDestroy)(image);
}
