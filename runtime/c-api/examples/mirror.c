// Mirrors a small picture with zerun's remap, on the first Level Zero device.
//
//     cc mirror.c $(pkg-config --cflags --libs zerun) -o mirror
//     ./mirror                  # on an Intel GPU
//     zerun run -- ./mirror     # on the CPU or an NVIDIA GPU
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zerun.h>

enum { WIDTH = 8, HEIGHT = 2 };

static void check(ze_result_t result, const char* what) {
    if (result != ZE_RESULT_SUCCESS) {
        fprintf(stderr, "%s failed with %#x. %s\n", what, result, zerunGetLastError());
        exit(1);
    }
}

#define CHECK(call) check(call, #call)

static void* allocate(ze_context_handle_t context, size_t bytes) {
    ze_host_mem_alloc_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    void* memory;
    CHECK(zeMemAllocHost(context, &desc, bytes, 0, &memory));
    return memory;
}

static void mirror(ze_context_handle_t context, zerun_builtins_handle_t builtins,
                   ze_command_list_handle_t list) {
    char* source = allocate(context, WIDTH * HEIGHT);
    char* destination = allocate(context, WIDTH * HEIGHT);
    float (*map)[WIDTH][2] = allocate(context, HEIGHT * sizeof *map);
    memcpy(source, "stresseddeliver ", WIDTH * HEIGHT);
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            map[y][x][0] = WIDTH - 1 - x;
            map[y][x][1] = y;
        }
    }

    zerun_remap_desc_t remap = {
        .stype = ZERUN_STRUCTURE_TYPE_REMAP_DESC,
        .type = ZERUN_TYPE_U8,
        .channels = 1,
        .source = {source},
        .sourceSize = {WIDTH, HEIGHT},
        .destination = {destination},
        .size = {WIDTH, HEIGHT},
        .map = {map},
    };
    CHECK(zerunAppendRemap(builtins, list, &remap, NULL, 0, NULL));
    printf("%.*s\n", WIDTH * HEIGHT, destination);

    CHECK(zeMemFree(context, source));
    CHECK(zeMemFree(context, destination));
    CHECK(zeMemFree(context, map));
}

int main(void) {
    uint32_t count = 1;
    ze_driver_handle_t driver;
    ze_device_handle_t device;
    CHECK(zeInit(ZE_INIT_FLAG_GPU_ONLY));
    CHECK(zeDriverGet(&count, &driver));
    CHECK(zeDeviceGet(driver, &count, &device));

    ze_context_desc_t context_desc = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    ze_context_handle_t context;
    CHECK(zeContextCreate(driver, &context_desc, &context));

    // A command on a synchronous immediate list has ended when its append returns.
    ze_command_queue_desc_t queue_desc = {
        .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
        .mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS,
    };
    ze_command_list_handle_t list;
    CHECK(zeCommandListCreateImmediate(context, device, &queue_desc, &list));

    zerun_builtins_handle_t builtins;
    CHECK(zerunBuiltinsCreate(context, device, &builtins));
    mirror(context, builtins, list);

    CHECK(zeCommandListDestroy(list));
    CHECK(zerunBuiltinsDestroy(builtins));
    CHECK(zeContextDestroy(context));
}
