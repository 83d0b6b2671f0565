// Cases that take much memory. They run only when asked for.
#include "client.h"

CASE(a_large_allocation_is_reached_past_4_gib) {
    const size_t four_gib = 1ull << 32, size = four_gib + 4096;
    ze_device_mem_alloc_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    void* allocation;
    ze_result_t result = zeMemAllocDevice(context, &desc, size, 0, device, &allocation);
    if (result == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY ||
        result == ZE_RESULT_ERROR_UNSUPPORTED_SIZE) {
        printf("refused at allocation: memory is short\n");
        return;
    }
    OK(result);
    char *memory = allocation, start[18], end[18];
    ze_command_list_handle_t list = new_list();
    OK(zeCommandListAppendMemoryFill(list, memory, "Z", 1, size, NULL, 0, NULL));
    barrier(list);
    copy(list, memory + four_gib + 1, "0123456789abcdef", 16);
    barrier(list);
    copy(list, start, memory, 18);
    copy(list, end, memory + four_gib, 18);
    finish(list);
    EQUAL(memcmp(start, "ZZZZZZZZZZZZZZZZZZ", 18), 0);
    EQUAL(memcmp(end, "Z0123456789abcdefZ", 18), 0);
    release(memory);
}

CASE(the_timestamps_of_a_large_copy_agree_with_the_host_clock) {
    ze_device_properties_t old = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    ze_device_properties_t new = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2};
    OK(zeDeviceGetProperties(device, &old));
    OK(zeDeviceGetProperties(device, &new));
    EQUAL(old.timerResolution * new.timerResolution, 1000000000);

    enum { BYTES = 256 << 20 };
    void *from = device_memory(BYTES), *to = device_memory(BYTES);
    ze_event_pool_handle_t pool = new_pool(ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP, NULL);
    ze_event_handle_t copied = new_event(pool, 0);
    ze_command_list_handle_t list = new_list();
    OK(zeCommandListAppendMemoryCopy(list, to, from, BYTES, copied, 0, NULL));
    uint64_t before = nanoseconds();
    finish(list);
    uint64_t host_time = nanoseconds() - before;

    ze_kernel_timestamp_result_t stamps;
    OK(zeEventQueryKernelTimestamp(copied, &stamps));
    uint64_t ticks = stamps.global.kernelEnd - stamps.global.kernelStart;
    TRUE(0 < ticks && ticks * old.timerResolution <= host_time);
    TRUE(stamps.global.kernelEnd <= UINT64_MAX >> (64 - old.kernelTimestampValidBits));
    OK(zeEventDestroy(copied));
    OK(zeEventPoolDestroy(pool));
    release(from);
    release(to);
}
