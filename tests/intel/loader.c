// Stands in front of the Level Zero loader, under its name. Where nothing runs, no event is ever
// signalled, so this says that each is, unless a recorded list is to signal it. It also lets the
// tests see what a program asks for.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <level_zero/ze_api.h>
#include <pthread.h>
#include <stdbool.h>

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

// The recorded lists, and the events that they signal.
static const void* recorded[1 << 16];
static size_t recorded_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void add_recorded(const void* handle) {
    pthread_mutex_lock(&lock);
    recorded[recorded_count++] = handle;
    pthread_mutex_unlock(&lock);
}

static bool find_recorded(const void* handle, bool remove) {
    bool is_found = false;
    pthread_mutex_lock(&lock);
    for (size_t i = recorded_count; i-- > 0;) {
        is_found |= recorded[i] == handle;
        if (remove && recorded[i] == handle) {
            recorded[i] = recorded[--recorded_count];
        }
    }
    pthread_mutex_unlock(&lock);
    return is_found;
}

static void note_signal(ze_command_list_handle_t list, ze_event_handle_t event) {
    if (event && !find_recorded(event, false) && find_recorded(list, false)) {
        add_recorded(event);
    }
}

ze_result_t zeCommandListCreate(ze_context_handle_t context, ze_device_handle_t device,
                                const ze_command_list_desc_t* desc,
                                ze_command_list_handle_t* list) {
    ze_result_t result = REAL(zeCommandListCreate)(context, device, desc, list);
    add_recorded(*list);
    return result;
}

ze_result_t zeCommandListDestroy(ze_command_list_handle_t list) {
    find_recorded(list, true);
    return REAL(zeCommandListDestroy)(list);
}

ze_result_t zeCommandListAppendBarrier(ze_command_list_handle_t list, ze_event_handle_t signal,
                                       uint32_t count, ze_event_handle_t* events) {
    note_signal(list, signal);
    return REAL(zeCommandListAppendBarrier)(list, signal, count, events);
}

ze_result_t zeCommandListAppendLaunchKernel(ze_command_list_handle_t list,
                                            ze_kernel_handle_t kernel,
                                            const ze_group_count_t* groups,
                                            ze_event_handle_t signal, uint32_t count,
                                            ze_event_handle_t* events) {
    note_signal(list, signal);
    return REAL(zeCommandListAppendLaunchKernel)(list, kernel, groups, signal, count, events);
}

ze_result_t zeEventHostReset(ze_event_handle_t event) {
    find_recorded(event, true);
    return REAL(zeEventHostReset)(event);
}

ze_result_t zeEventDestroy(ze_event_handle_t event) {
    find_recorded(event, true);
    return REAL(zeEventDestroy)(event);
}

ze_result_t zeEventQueryStatus(ze_event_handle_t event) {
    return find_recorded(event, false) ? ZE_RESULT_NOT_READY : ZE_RESULT_SUCCESS;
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
