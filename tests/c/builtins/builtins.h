// What the cases for zerun.h share. They are linked with main.c and support.c of the folder above.
#pragma once

#include <zerun.h>

#include "../client.h"

#define NO_EVENTS NULL, 0, NULL
#define SAME(got, expected) TRUE(memcmp(got, expected, sizeof(expected)) == 0)
#define SAYS(words) TRUE(strstr(zerunGetLastError(), words))

// A handle, a list that is open, and the host memory that a case has asked for.
typedef struct {
    zerun_builtins_handle_t builtins;
    ze_command_list_handle_t list;
    void* memory[16];
    size_t memory_count;
} Fixture;

static inline Fixture set_up(void) {
    Fixture fixture = {.list = new_list()};
    OK(zerunBuiltinsCreate(context, device, &fixture.builtins));
    return fixture;
}

// Host memory that holds `contents`, or zeros if that is null.
static inline void* memory(Fixture* fixture, const void* contents, size_t bytes) {
    void* allocated = host_memory(bytes);
    TRUE(fixture->memory_count < LENGTH(fixture->memory));
    fixture->memory[fixture->memory_count++] = allocated;
    return contents ? memcpy(allocated, contents, bytes) : allocated;
}

// Runs what was appended, and opens the list again.
static inline void run(Fixture* fixture) {
    OK(zeCommandListClose(fixture->list));
    execute(fixture->list);
    OK(zeCommandListReset(fixture->list));
    OK(zerunBuiltinsReset(fixture->builtins));
}

static inline void tear_down(Fixture* fixture) {
    OK(zeCommandListDestroy(fixture->list));
    OK(zerunBuiltinsDestroy(fixture->builtins));
    for (size_t i = 0; i < fixture->memory_count; i++) {
        release(fixture->memory[i]);
    }
}
