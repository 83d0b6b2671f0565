// What the cases of the C client share. They use the Level Zero API alone, through the loader.
#pragma once

#include <level_zero/ze_api.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "newer_api.h"

#define FOREVER UINT64_MAX
#define MILLISECOND 1000000ull
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

// Ends the program unless two integers are equal.
#define EQUAL(actual, expected) \
    check_equal((uint64_t)(actual), (uint64_t)(expected), #actual, __FILE__, __LINE__)
#define TRUE(condition) EQUAL(!!(condition), true)
#define OK(call) EQUAL(call, ZE_RESULT_SUCCESS)
#define REFUSED(call, error) EQUAL(call, ZE_RESULT_ERROR_##error)

#define REGISTERED(name, is_scenario)                             \
    static void name(void);                                       \
    __attribute__((constructor)) static void add_##name(void) {   \
        add_case(#name, name, is_scenario);                       \
    }                                                             \
    static void name(void)

// Defines a case and adds it to those that `main` runs on an open device.
#define CASE(name) REGISTERED(name, false)
// Defines a whole program, which `main` runs for --NAME, with dashes for underscores.
#define SCENARIO(name) REGISTERED(name, true)

// Declares NAME_start and NAME_end, around the bytes of NAME.spv.
#define EMBED(name)                                                  \
    __asm__(".section .rodata\n" #name "_start: .incbin \"" #name    \
            ".spv\"\n" #name "_end:\n.previous");                    \
    extern const uint8_t name##_start[], name##_end[]

void add_case(const char* name, void (*run)(void), bool is_scenario);
void check_equal(uint64_t actual, uint64_t expected, const char* what, const char* file, int line);
// Ends the program unless the last error's text holds `part`, where the loader can give it.
void check_description(const char* part);

// The last driver, its first device, and an asynchronous queue on that.
extern ze_driver_handle_t driver;
extern ze_device_handle_t device;
extern ze_context_handle_t context;
extern ze_command_queue_handle_t queue;

void open_device(void);
bool is_the_only_driver(void);
uint64_t nanoseconds(void);
size_t thread_count(void);

void* host_memory(size_t bytes);
void* device_memory(size_t bytes);
void release(void* memory);

ze_command_queue_handle_t new_queue(void);
ze_command_list_handle_t new_list(void);
ze_command_list_handle_t new_immediate_list(ze_command_queue_mode_t mode);
ze_event_pool_handle_t new_pool(ze_event_pool_flags_t flags, const void* extension);
ze_event_handle_t new_event(ze_event_pool_handle_t pool, uint32_t index);

void copy(ze_command_list_handle_t list, void* to, const void* from, size_t bytes);
void barrier(ze_command_list_handle_t list);
// Runs a closed list and waits for it.
void execute(ze_command_list_handle_t list);
// Closes a list, runs it, waits for it and destroys it.
void finish(ze_command_list_handle_t list);

// The module of kernels.cl, with these constants or none.
ze_module_desc_t module_desc(const ze_module_constants_t* constants);
ze_module_handle_t new_module(const ze_module_constants_t* constants);
ze_kernel_handle_t new_kernel(ze_module_handle_t module, const char* name, uint32_t group_size);
void launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel, uint32_t groups);
