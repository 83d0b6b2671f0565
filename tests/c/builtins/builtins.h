// What the cases for zerun.h share. They are linked with main.c and support.c of the folder above.
#pragma once

#include <zerun.h>

#include "../client.h"

#define NO_EVENTS NULL, 0, NULL
#define SAME(got, expected) TRUE(memcmp(got, expected, sizeof(expected)) == 0)
#define SAYS(words) TRUE(strstr(zerunGetLastError(), words) || !puts(zerunGetLastError()))
#define ASYNCHRONOUS ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS
#define SYNCHRONOUS ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS

// A handle, a list that is open, and the host memory that a case has asked for.
typedef struct {
    zerun_builtins_handle_t builtins;
    ze_command_list_handle_t list;
    void* memory[64];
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

// It is not in order, which the validation layer of API 1.4 would refuse.
static inline ze_command_list_handle_t immediate_list(ze_command_queue_mode_t mode,
                                                      uint32_t ordinal) {
    ze_command_queue_desc_t desc = {
        .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
        .ordinal = ordinal,
        .mode = mode,
    };
    ze_command_list_handle_t list;
    OK(zeCommandListCreateImmediate(context, device, &desc, &list));
    return list;
}

// The first queue group that only copies, or 0 if the device has none.
static inline uint32_t copy_only_ordinal(void) {
    ze_command_queue_group_properties_t groups[8] = {0};
    uint32_t count = LENGTH(groups);
    for (uint32_t i = 0; i < count; i++) {
        groups[i].stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES;
    }
    OK(zeDeviceGetCommandQueueGroupProperties(device, &count, groups));
    for (uint32_t i = 0; i < count; i++) {
        if (!(groups[i].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE)) {
            return i;
        }
    }
    return 0;
}

// An image of 4 texels along each axis that it has.
static inline ze_image_desc_t image_desc(ze_image_type_t type, ze_image_format_layout_t layout,
                                         ze_image_format_type_t channel_type) {
    return (ze_image_desc_t){
        .stype = ZE_STRUCTURE_TYPE_IMAGE_DESC,
        .flags = ZE_IMAGE_FLAG_KERNEL_WRITE,
        .type = type,
        .format = {layout, channel_type, ZE_IMAGE_FORMAT_SWIZZLE_R, ZE_IMAGE_FORMAT_SWIZZLE_G,
                   ZE_IMAGE_FORMAT_SWIZZLE_B, ZE_IMAGE_FORMAT_SWIZZLE_A},
        .width = 4,
        .height = type >= ZE_IMAGE_TYPE_2D ? 4 : 1,
        .depth = type == ZE_IMAGE_TYPE_3D ? 4 : 1,
        .arraylevels = type == ZE_IMAGE_TYPE_1DARRAY || type == ZE_IMAGE_TYPE_2DARRAY ? 4 : 0,
    };
}

// Creates the image, and describes a copy of all of it.
static inline zerun_image_copy_desc_t whole_image(const ze_image_desc_t* created, void* buffer) {
    zerun_image_copy_desc_t copy = {
        .stype = ZERUN_STRUCTURE_TYPE_IMAGE_COPY_DESC,
        .pImageDesc = created,
        .extent = {4, created->height, created->arraylevels ? 4 : created->depth},
        .buffer = {buffer},
    };
    OK(zeImageCreate(context, device, created, &copy.hImage));
    return copy;
}

// Runs what was appended, and opens the list again.
static inline void run(Fixture* fixture) {
    OK(zeCommandListClose(fixture->list));
    execute(fixture->list);
    OK(zeCommandListReset(fixture->list));
}

static inline void tear_down(Fixture* fixture) {
    OK(zeCommandListDestroy(fixture->list));
    OK(zerunBuiltinsDestroy(fixture->builtins));
    for (size_t i = 0; i < fixture->memory_count; i++) {
        release(fixture->memory[i]);
    }
}
