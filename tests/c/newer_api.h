// What the client uses of API versions after 1.4, so that it builds with Debian 12's headers.
// The functions are weak: null under a loader that lacks them.
#pragma once

#include <level_zero/ze_api.h>

enum {
    QUEUE_IN_ORDER = 2,
    COUNTER_BASED_POOL = 0x20014,
    COUNTER_FOR_IMMEDIATE_LISTS = 1,
};

typedef struct {
    uint32_t stype;
    const void* pNext;
    uint32_t flags;
} counter_based_pool_desc;

__attribute__((weak)) ze_result_t zeDriverGetLastErrorDescription(ze_driver_handle_t, const char**);
__attribute__((weak)) ze_result_t zeCommandListHostSynchronize(ze_command_list_handle_t, uint64_t);
__attribute__((weak)) ze_result_t zeCommandListAppendHostFunction(
    ze_command_list_handle_t, void (*)(void*), void* data, const void* next, ze_event_handle_t,
    uint32_t, ze_event_handle_t*);
