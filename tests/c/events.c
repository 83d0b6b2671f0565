// Events, fences and the kinds of command list.
#include <pthread.h>

#include "client.h"

CASE(a_closed_list_replays_with_its_events) {
    enum { BYTES = 256 };
    uint8_t *a = host_memory(BYTES), *b = device_memory(BYTES), *c = host_memory(BYTES);
    ze_event_pool_handle_t pool = new_pool(0, NULL);
    ze_event_handle_t event = new_event(pool, 0);
    ze_command_list_handle_t list = new_list();
    OK(zeCommandListAppendMemoryCopy(list, b, a, BYTES, event, 0, NULL));
    OK(zeCommandListAppendMemoryCopy(list, c, b, BYTES, NULL, 1, &event));
    barrier(list);
    OK(zeCommandListAppendEventReset(list, event));
    OK(zeCommandListClose(list));
    for (int run = 0; run < 1000; run++) {
        memset(a, run, BYTES);
        execute(list);
        EQUAL(memcmp(a, c, BYTES), 0);
        EQUAL(zeEventQueryStatus(event), ZE_RESULT_NOT_READY);
    }
    OK(zeCommandListDestroy(list));
    OK(zeEventDestroy(event));
    OK(zeEventPoolDestroy(pool));
    release(a);
    release(b);
    release(c);
}

CASE(a_wait_may_come_before_its_signal) {
    char* letter = host_memory(1);
    ze_event_pool_handle_t pool = new_pool(0, NULL);
    ze_event_handle_t gate = new_event(pool, 0), relay = new_event(pool, 1);
    ze_fence_desc_t fence_desc = {.stype = ZE_STRUCTURE_TYPE_FENCE_DESC};
    ze_fence_handle_t fence;
    OK(zeFenceCreate(queue, &fence_desc, &fence));

    ze_command_list_handle_t last = new_list();
    OK(zeCommandListAppendMemoryFill(last, letter, "x", 1, 1, NULL, 1, &relay));
    OK(zeCommandListClose(last));
    OK(zeCommandQueueExecuteCommandLists(queue, 1, &last, fence));
    ze_command_list_handle_t first = new_immediate_list(ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
    OK(zeCommandListAppendBarrier(first, relay, 1, &gate));
    EQUAL(zeFenceHostSynchronize(fence, MILLISECOND), ZE_RESULT_NOT_READY);
    EQUAL(zeCommandQueueSynchronize(queue, 0), ZE_RESULT_NOT_READY);
    EQUAL(*letter, 0);

    OK(zeEventHostSignal(gate));
    OK(zeFenceHostSynchronize(fence, FOREVER));
    EQUAL(*letter, 'x');
    OK(zeFenceReset(fence));
    EQUAL(zeFenceQueryStatus(fence), ZE_RESULT_NOT_READY);
    OK(zeEventHostReset(gate));
    EQUAL(zeEventHostSynchronize(gate, 0), ZE_RESULT_NOT_READY);

    OK(zeFenceDestroy(fence));
    OK(zeCommandListDestroy(first));
    OK(zeCommandListDestroy(last));
    OK(zeEventDestroy(gate));
    OK(zeEventDestroy(relay));
    OK(zeEventPoolDestroy(pool));
    release(letter);
}

CASE(a_counter_based_event_is_armed_by_each_signal) {
    counter_based_pool_desc counted = {COUNTER_BASED_POOL, NULL, COUNTER_FOR_IMMEDIATE_LISTS};
    ze_event_pool_handle_t pool = new_pool(0, &counted), plain = new_pool(0, NULL);
    ze_event_handle_t event = new_event(pool, 0), gate = new_event(plain, 0);
    ze_command_list_handle_t list = new_immediate_list(ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
    for (int round = 0; round < 3; round++) {
        OK(zeCommandListAppendBarrier(list, event, 1, &gate));
        EQUAL(zeEventQueryStatus(event), ZE_RESULT_NOT_READY);
        OK(zeEventHostSignal(gate));
        OK(zeEventHostSynchronize(event, FOREVER));
        OK(zeEventHostReset(gate));
    }
    if (zeCommandListHostSynchronize) {
        OK(zeCommandListHostSynchronize(list, FOREVER));
    }
    OK(zeCommandListDestroy(list));
    OK(zeEventDestroy(event));
    OK(zeEventDestroy(gate));
    OK(zeEventPoolDestroy(pool));
    OK(zeEventPoolDestroy(plain));
}

CASE(commands_write_timestamps_in_order) {
    uint64_t* global = host_memory(2 * sizeof *global);
    ze_kernel_timestamp_result_t* stamps = host_memory(sizeof *stamps);
    ze_event_pool_handle_t pool = new_pool(ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP, NULL);
    ze_event_handle_t event = new_event(pool, 0);
    ze_command_list_handle_t list = new_immediate_list(ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
    OK(zeCommandListAppendWriteGlobalTimestamp(list, &global[0], NULL, 0, NULL));
    OK(zeCommandListAppendMemoryFill(list, stamps, "", 1, sizeof *stamps, event, 0, NULL));
    OK(zeCommandListAppendWriteGlobalTimestamp(list, &global[1], NULL, 0, NULL));
    OK(zeCommandListAppendQueryKernelTimestamps(list, 1, &event, stamps, NULL, NULL, 0, NULL));
    TRUE(0 < global[0] && global[0] <= stamps->global.kernelStart);
    TRUE(stamps->global.kernelStart <= stamps->global.kernelEnd);
    TRUE(stamps->global.kernelEnd <= global[1]);
    OK(zeCommandListDestroy(list));
    OK(zeEventDestroy(event));
    OK(zeEventPoolDestroy(pool));
    release(global);
    release(stamps);
}

static void* create_submit_and_destroy(void* letter) {
    for (int round = 0; round < 25; round++) {
        char *memory = device_memory(4096), result[4096];
        ze_fence_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_FENCE_DESC};
        ze_fence_handle_t fence;
        OK(zeFenceCreate(queue, &desc, &fence));
        ze_command_list_handle_t list = new_list();
        OK(zeCommandListAppendMemoryFill(list, memory, letter, 1, 4096, NULL, 0, NULL));
        barrier(list);
        copy(list, result, memory, 4096);
        OK(zeCommandListClose(list));
        OK(zeCommandQueueExecuteCommandLists(queue, 1, &list, fence));
        OK(zeFenceHostSynchronize(fence, FOREVER));
        EQUAL(result[0], *(char*)letter);
        EQUAL(memcmp(result, result + 1, 4095), 0);
        OK(zeFenceDestroy(fence));
        OK(zeCommandListDestroy(list));
        release(memory);
    }
    return NULL;
}

CASE(threads_share_a_context_and_a_queue) {
    char letters[] = "abcdefgh";
    pthread_t threads[8];
    for (size_t i = 0; i < LENGTH(threads); i++) {
        EQUAL(pthread_create(&threads[i], NULL, create_submit_and_destroy, &letters[i]), 0);
    }
    for (size_t i = 0; i < LENGTH(threads); i++) {
        EQUAL(pthread_join(threads[i], NULL), 0);
    }
}
