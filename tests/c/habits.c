// What programs that were written for GPUs take for granted.
#include <level_zero/zes_api.h>

#include "client.h"

CASE(the_geometry_can_be_divided) {
    ze_device_properties_t found = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    OK(zeDeviceGetProperties(device, &found));
    TRUE(found.numSlices * found.numSubslicesPerSlice * found.numEUsPerSubslice >= 16);
    TRUE(found.numThreadsPerEU >= 8);
}

static uint64_t free_bytes(void) {
    uint32_t count = 1;
    zes_mem_handle_t module;
    zes_mem_state_t state = {.stype = ZES_STRUCTURE_TYPE_MEM_STATE};
    OK(zesDeviceEnumMemoryModules(device, &count, &module));
    OK(zesMemoryGetState(module, &state));
    return state.free;
}

CASE(free_memory_falls_before_it_is_touched) {
    enum { BYTES = 256 << 20 };
    // Other processes may free memory between two looks.
    bool has_fallen = false;
    for (int tries = 0; tries < 20 && !has_fallen; tries++) {
        uint64_t before = free_bytes();
        void* memory = device_memory(BYTES);
        has_fallen = free_bytes() <= before - BYTES;
        release(memory);
    }
    TRUE(has_fallen);
}

// As oneMKL's gemm does.
CASE(a_null_value_of_8_bytes_zeroes_a_parameter_of_4) {
    uint32_t* out = host_memory(2 * sizeof *out);
    const uint64_t start = 9;
    const uint32_t step = 5;
    ze_module_handle_t module = new_module(NULL);
    ze_kernel_handle_t kernel = new_kernel(module, "ramp", 2);
    OK(zeKernelSetArgumentValue(kernel, 0, sizeof out, &out));
    OK(zeKernelSetArgumentValue(kernel, 1, sizeof step, &step));
    OK(zeKernelSetArgumentValue(kernel, 2, sizeof start, &start));
    OK(zeKernelSetArgumentValue(kernel, 1, 8, NULL));
    ze_command_list_handle_t list = new_list();
    launch(list, kernel, 1);
    finish(list);
    EQUAL(out[1], start);
    OK(zeKernelDestroy(kernel));
    OK(zeModuleDestroy(module));
    release(out);
}

SCENARIO(read_past_allocations) {
    open_device();
    ze_kernel_handle_t kernel = new_kernel(new_module(NULL), "add_to_total", 1);
    for (size_t bytes = 4; bytes <= 64 << 20; bytes *= 4) {
        char* blocks[] = {device_memory(bytes), device_memory(bytes), host_memory(bytes)};
        for (size_t i = 0; i < LENGTH(blocks); i++) {
            void* last_word = blocks[i] + bytes + 4092;
            OK(zeKernelSetArgumentValue(kernel, 0, sizeof last_word, &last_word));
            ze_command_list_handle_t list = new_list();
            launch(list, kernel, 1);
            finish(list);
            release(blocks[i]);
        }
    }
    printf("no fault\n");
}
