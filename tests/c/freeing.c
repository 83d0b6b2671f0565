// Freeing memory and destroying events while work is unfinished.
#include <pthread.h>
#include <unistd.h>

#include "client.h"

enum { BYTES = 4096 };

static void free_by_policy(void* memory, uint32_t policy) {
    ze_memory_free_ext_desc_t desc = {
        .stype = ZE_STRUCTURE_TYPE_MEMORY_FREE_EXT_DESC,
        .freePolicy = policy,
    };
    OK(zeMemFreeExt(context, &desc, memory));
}

static ze_command_list_handle_t new_list_behind(ze_event_handle_t gate) {
    ze_command_list_handle_t list = new_immediate_list(ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
    OK(zeCommandListAppendWaitOnEvents(list, 1, &gate));
    return list;
}

static void* signal_soon(void* event) {
    usleep(50000);
    OK(zeEventHostSignal(event));
    return NULL;
}

CASE(a_blocking_free_waits_for_every_list_though_one_has_failed) {
    ze_event_pool_handle_t pool = new_pool(0, NULL);
    ze_event_handle_t gone = new_event(pool, 0), failed = new_event(pool, 1);
    ze_command_list_handle_t failing = new_list_behind(gone);
    OK(zeCommandListAppendSignalEvent(failing, failed));
    OK(zeEventDestroy(gone));
    REFUSED(zeEventHostSynchronize(failed, FOREVER), INVALID_ARGUMENT);
    check_description("destroyed before it was signalled");

    ze_event_handle_t gate = new_event(pool, 2), done = new_event(pool, 3);
    ze_command_list_handle_t busy = new_list_behind(gate);
    OK(zeCommandListAppendSignalEvent(busy, done));
    void* memory = device_memory(BYTES);
    pthread_t thread;
    EQUAL(pthread_create(&thread, NULL, signal_soon, gate), 0);
    free_by_policy(memory, ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE);
    OK(zeEventQueryStatus(done));
    pthread_join(thread, NULL);
    OK(zeCommandListDestroy(failing));
    OK(zeCommandListDestroy(busy));
}

SCENARIO(free_by_each_policy) {
    open_device();
    for (uint32_t policy = 0; policy <= 3; policy++) {
        free_by_policy(device_memory(BYTES), policy);
    }
    new_list_behind(new_event(new_pool(0, NULL), 0));
    free_by_policy(device_memory(BYTES), ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_DEFER_FREE);
    release(host_memory(1));
    device_memory(123);
}

CASE(deferred_frees_share_a_thread_and_keep_the_memory_meanwhile) {
    ze_event_pool_handle_t pool = new_pool(0, NULL);
    ze_event_handle_t gate = new_event(pool, 0), done = new_event(pool, 1);
    ze_command_list_handle_t list = new_list_behind(gate);
    char* memories[200];
    for (size_t i = 0; i < LENGTH(memories); i++) {
        memories[i] = host_memory(1 << 18);
    }
    size_t threads = thread_count();
    for (size_t i = 0; i < LENGTH(memories); i++) {
        free_by_policy(memories[i], ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_DEFER_FREE);
    }
    TRUE(thread_count() <= threads + 1);
    // As a kernel might that holds a stored pointer.
    for (size_t i = 0; i < LENGTH(memories); i++) {
        memories[i][0] = 1;
    }
    OK(zeCommandListAppendSignalEvent(list, done));
    OK(zeEventHostSignal(gate));
    OK(zeEventHostSynchronize(done, FOREVER));
    OK(zeCommandListDestroy(list));
}

CASE(lists_that_wait_for_destroyed_events_leave_no_threads) {
    ze_event_pool_handle_t pool = new_pool(0, NULL);
    size_t threads = thread_count();
    for (int round = 0; round < 20; round++) {
        ze_event_handle_t gate = new_event(pool, 0);
        OK(zeCommandListDestroy(new_list_behind(gate)));
        OK(zeEventDestroy(gate));
    }
    while (thread_count() > threads) {
        usleep(1000);
    }
    OK(zeEventPoolDestroy(pool));
}

CASE(a_large_number_of_allocations_can_be_live) {
    static void* memories[100000];
    for (size_t i = 0; i < LENGTH(memories); i++) {
        memories[i] = device_memory(256 << 10);
    }
    for (size_t i = 0; i < LENGTH(memories); i++) {
        release(memories[i]);
    }
}
