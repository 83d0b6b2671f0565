// Modules, kernels and their arguments.
#include "client.h"

enum { GROUP = 64, ITEMS = 3 * GROUP };

// A `ramp` kernel that writes 3 * id + constant. Its last argument is a zero, given as null.
static ze_kernel_handle_t new_ramp(ze_module_handle_t module, uint32_t* out) {
    ze_kernel_handle_t kernel = new_kernel(module, "ramp", GROUP);
    uint32_t step = 3;
    OK(zeKernelSetArgumentValue(kernel, 0, sizeof out, &out));
    OK(zeKernelSetArgumentValue(kernel, 1, sizeof step, &step));
    OK(zeKernelSetArgumentValue(kernel, 2, sizeof(uint64_t), NULL));
    return kernel;
}

// Checks and destroys a module.
static void check_ramp(ze_module_handle_t module, uint32_t offset, uint32_t constant) {
    uint32_t* out = host_memory(ITEMS * sizeof *out);
    ze_kernel_handle_t kernel = new_ramp(module, out);
    OK(zeKernelSetGlobalOffsetExp(kernel, offset, 0, 0));
    ze_command_list_handle_t list = new_list();
    launch(list, kernel, ITEMS / GROUP);
    // The list keeps the arguments as they were.
    OK(zeKernelSetArgumentValue(kernel, 1, sizeof(uint32_t), NULL));
    finish(list);
    for (uint32_t i = 0; i < ITEMS; i++) {
        EQUAL(out[i], 3 * (offset + i) + constant);
    }
    OK(zeKernelDestroy(kernel));
    OK(zeModuleDestroy(module));
    release(out);
}

CASE(a_kernel_sees_its_global_offset) {
    check_ramp(new_module(NULL), 0, 0);
    check_ramp(new_module(NULL), 1000, 0);
}

CASE(a_native_binary_keeps_the_specialization) {
    uint32_t id = 7, value = 500;
    const void* values[] = {&value};
    ze_module_constants_t constants = {1, &id, values};
    ze_module_handle_t module = new_module(&constants);
    ze_module_desc_t desc = {ZE_STRUCTURE_TYPE_MODULE_DESC, .format = ZE_MODULE_FORMAT_NATIVE};
    OK(zeModuleGetNativeBinary(module, &desc.inputSize, NULL));
    uint8_t* binary = malloc(desc.inputSize);
    OK(zeModuleGetNativeBinary(module, &desc.inputSize, binary));
    check_ramp(module, 0, value);

    desc.pInputModule = binary;
    OK(zeModuleCreate(context, device, &desc, &module, NULL));
    check_ramp(module, 0, value);
    desc.inputSize--;
    REFUSED(zeModuleCreate(context, device, &desc, &module, NULL), INVALID_NATIVE_BINARY);
    free(binary);
}

CASE(an_indirect_launch_reads_its_size_when_it_runs) {
    uint32_t* out = host_memory(ITEMS * sizeof *out);
    ze_group_count_t* count = device_memory(sizeof *count);
    ze_module_handle_t module = new_module(NULL);
    ze_kernel_handle_t kernel = new_ramp(module, out);
    ze_group_count_t two = {2, 1, 1};
    ze_command_list_handle_t list = new_list();
    copy(list, count, &two, sizeof two);
    barrier(list);
    OK(zeCommandListAppendLaunchKernelIndirect(list, kernel, count, NULL, 0, NULL));
    finish(list);
    EQUAL(out[2 * GROUP - 1], 3 * (2 * GROUP - 1));
    EQUAL(out[2 * GROUP], 0);
    OK(zeKernelDestroy(kernel));
    OK(zeModuleDestroy(module));
    release(count);
    release(out);
}

CASE(local_memory_is_given_as_a_size) {
    uint32_t* values = host_memory(ITEMS * sizeof *values);
    for (uint32_t i = 0; i < ITEMS; i++) {
        values[i] = i;
    }
    ze_module_handle_t module = new_module(NULL);
    ze_kernel_handle_t kernel = new_kernel(module, "reverse", GROUP);
    REFUSED(zeKernelSetGroupSize(kernel, 32, 1, 1), INVALID_GROUP_SIZE_DIMENSION);
    OK(zeKernelSetArgumentValue(kernel, 0, sizeof values, &values));
    OK(zeKernelSetArgumentValue(kernel, 1, GROUP * sizeof *values, NULL));
    ze_command_list_handle_t list = new_list();
    launch(list, kernel, ITEMS / GROUP);
    finish(list);
    for (uint32_t i = 0; i < ITEMS; i++) {
        EQUAL(values[i], i ^ (GROUP - 1));
    }
    OK(zeKernelDestroy(kernel));
    OK(zeModuleDestroy(module));
    release(values);
}

CASE(a_module_variable_is_shared_with_the_host) {
    ze_module_handle_t module = new_module(NULL);
    ze_kernel_handle_t kernel = new_kernel(module, "add_to_total", GROUP);
    OK(zeKernelSetArgumentValue(kernel, 0, sizeof(void*), NULL));
    void* variable;
    size_t size;
    uint32_t total;
    OK(zeModuleGetGlobalPointer(module, "total", &size, &variable));
    EQUAL(size, sizeof total);
    REFUSED(zeModuleGetGlobalPointer(module, "sum", &size, NULL), INVALID_GLOBAL_NAME);
    ze_command_list_handle_t list = new_list();
    launch(list, kernel, ITEMS / GROUP);
    barrier(list);
    copy(list, &total, variable, sizeof total);
    finish(list);
    EQUAL(total, 5 + ITEMS);
    OK(zeKernelDestroy(kernel));
    OK(zeModuleDestroy(module));
}

CASE(a_suggested_group_size_divides_the_range) {
    ze_module_handle_t module = new_module(NULL);
    ze_kernel_handle_t kernel = new_kernel(module, "ramp", 1);
    const uint32_t ranges[][3] = {{1, 1, 1}, {1 << 20, 1, 1}, {1031, 6, 1}, {3, 5, 4096}};
    for (size_t i = 0; i < LENGTH(ranges); i++) {
        const uint32_t* range = ranges[i];
        uint32_t x, y, z;
        OK(zeKernelSuggestGroupSize(kernel, range[0], range[1], range[2], &x, &y, &z));
        EQUAL(range[0] % x + range[1] % y + range[2] % z, 0);
        OK(zeKernelSetGroupSize(kernel, x, y, z));
    }
    OK(zeKernelDestroy(kernel));
    OK(zeModuleDestroy(module));
}

CASE(modules_and_kernels_outlive_their_context) {
    ze_context_desc_t context_desc = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    ze_context_handle_t brief;
    OK(zeContextCreate(driver, &context_desc, &brief));
    ze_module_desc_t desc = module_desc(NULL);
    ze_module_handle_t module;
    OK(zeModuleCreate(brief, device, &desc, &module, NULL));
    ze_kernel_handle_t kernel = new_kernel(module, "ramp", GROUP);
    OK(zeContextDestroy(brief));
    OK(zeKernelDestroy(kernel));
    OK(zeModuleDestroy(module));
}
