// Wrong calls get the specification's codes, and a description.
#include "client.h"

CASE(null_and_foreign_handles_are_refused) {
    // A loader that serves several drivers reads a handle before we see it.
    if (is_the_only_driver()) {
        REFUSED(zeCommandListClose(NULL), INVALID_NULL_HANDLE);
        REFUSED(zeEventHostSignal(NULL), INVALID_NULL_HANDLE);
        ze_command_list_handle_t list = new_list();
        REFUSED(zeCommandListAppendBarrier(list, NULL, 1, NULL), INVALID_SIZE);
        finish(list);
    }
    REFUSED(zeCommandListClose((ze_command_list_handle_t)queue), INVALID_ARGUMENT);
    check_description("hCommandList");
    REFUSED(zeDeviceGetProperties(device, NULL), INVALID_NULL_POINTER);
    check_description("pDeviceProperties is null");
}

CASE(bad_allocations_are_refused) {
    ze_device_mem_alloc_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    void* memory;
    REFUSED(zeMemAllocDevice(context, &desc, 0, 0, device, &memory), UNSUPPORTED_SIZE);
    REFUSED(zeMemAllocDevice(context, &desc, SIZE_MAX, 0, device, &memory), UNSUPPORTED_SIZE);
    REFUSED(zeMemAllocDevice(context, &desc, 8, 48, device, &memory), UNSUPPORTED_ALIGNMENT);
    check_description("48");
    desc.flags = 0x100;
    REFUSED(zeMemAllocDevice(context, &desc, 8, 0, device, &memory), INVALID_ENUMERATION);
    REFUSED(zeMemFree(context, &desc), INVALID_ARGUMENT);
}

CASE(bad_commands_are_refused) {
    char* memory = device_memory(64);
    char heap[128];
    ze_command_list_handle_t list = new_list();
    REFUSED(zeCommandListAppendMemoryCopy(list, NULL, heap, 1, NULL, 0, NULL),
            INVALID_NULL_POINTER);
    REFUSED(zeCommandListAppendMemoryCopy(list, memory, heap, 65, NULL, 0, NULL), INVALID_SIZE);
    REFUSED(zeCommandListAppendMemoryFill(list, memory, "ab", 2, 7, NULL, 0, NULL), INVALID_SIZE);
    REFUSED(zeCommandListAppendMemoryFill(list, memory, "ab", 0, 8, NULL, 0, NULL), INVALID_SIZE);
    ze_copy_region_t left = {0, 0, 0, 8, 2, 0}, right = {4, 0, 0, 8, 2, 0};
    REFUSED(zeCommandListAppendMemoryCopyRegion(
                list, memory, &left, 16, 0, memory, &right, 16, 0, NULL, 0, NULL),
            OVERLAPPING_REGIONS);
    finish(list);
    release(memory);
}

CASE(a_copy_from_another_context_ends_with_that_contexts_allocation) {
    ze_context_desc_t context_desc = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    ze_device_mem_alloc_desc_t device_desc = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    ze_host_mem_alloc_desc_t host_desc = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    ze_context_handle_t other;
    char *theirs, heap[128] = {0};
    OK(zeContextCreate(driver, &context_desc, &other));
    OK(zeMemAllocShared(other, &device_desc, &host_desc, 64, 0, device, (void**)&theirs));
    memset(theirs, 7, 64);
    ze_command_list_handle_t list = new_list();
    REFUSED(zeCommandListAppendMemoryCopyFromContext(list, heap, other, theirs, 65, NULL, 0, NULL),
            INVALID_SIZE);
    OK(zeCommandListAppendMemoryCopyFromContext(list, heap, other, theirs, 64, NULL, 0, NULL));
    OK(zeCommandListAppendMemoryCopyFromContext(list, heap, other, heap, 64, NULL, 0, NULL));
    finish(list);
    TRUE(heap[0] == 7 && heap[63] == 7 && heap[64] == 0);
    OK(zeMemFree(other, theirs));
    OK(zeContextDestroy(other));
}

CASE(a_list_must_be_in_the_right_state) {
    ze_command_list_handle_t list = new_list();
    REFUSED(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL), INVALID_ARGUMENT);
    check_description("not closed");
    OK(zeCommandListClose(list));
    REFUSED(zeCommandListAppendBarrier(list, NULL, 0, NULL), INVALID_ARGUMENT);
    check_description("closed");
    REFUSED(zeCommandQueueExecuteCommandLists(queue, 0, &list, NULL), INVALID_SIZE);
    OK(zeCommandListReset(list));
    barrier(list);
    finish(list);

    list = new_immediate_list(ZE_COMMAND_QUEUE_MODE_DEFAULT);
    REFUSED(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL), INVALID_COMMAND_LIST_TYPE);
    OK(zeCommandListDestroy(list));
}

CASE(the_second_queue_group_only_copies) {
    ze_command_list_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
    desc.commandQueueGroupOrdinal = 1;
    ze_command_list_handle_t list;
    OK(zeCommandListCreate(context, device, &desc, &list));
    ze_module_handle_t module = new_module(NULL);
    ze_kernel_handle_t kernel = new_kernel(module, "ramp", 1);
    ze_group_count_t one = {1, 1, 1};
    REFUSED(zeCommandListAppendLaunchKernel(list, kernel, &one, NULL, 0, NULL),
            INVALID_COMMAND_LIST_TYPE);
    OK(zeCommandListClose(list));
    REFUSED(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL), INVALID_COMMAND_LIST_TYPE);
    OK(zeCommandListDestroy(list));
    OK(zeKernelDestroy(kernel));
    OK(zeModuleDestroy(module));
    desc.commandQueueGroupOrdinal = 2;
    REFUSED(zeCommandListCreate(context, device, &desc, &list), INVALID_ARGUMENT);
}

CASE(a_broken_module_has_a_build_log) {
    ze_module_desc_t desc = module_desc(NULL);
    desc.inputSize -= 8;
    ze_module_handle_t module;
    ze_module_build_log_handle_t log;
    REFUSED(zeModuleCreate(context, device, &desc, &module, &log), MODULE_BUILD_FAILURE);
    // Beside another driver, loader 1.8 forgets to wrap the log of a failed build.
    if (is_the_only_driver()) {
        char text[512];
        size_t size = sizeof text;
        OK(zeModuleBuildLogGetString(log, &size, text));
        TRUE(strstr(text, "malformed SPIR-V"));
        OK(zeModuleBuildLogDestroy(log));
    }
    desc.inputSize = 0;
    REFUSED(zeModuleCreate(context, device, &desc, &module, NULL), INVALID_SIZE);
}

CASE(bad_kernel_calls_are_refused) {
    ze_module_handle_t module = new_module(NULL);
    ze_kernel_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "absent"};
    ze_kernel_handle_t kernel;
    REFUSED(zeKernelCreate(module, &desc, &kernel), INVALID_KERNEL_NAME);
    check_description("absent");

    kernel = new_kernel(module, "ramp", 1);
    uint64_t wide = 1ull << 32;
    REFUSED(zeKernelSetArgumentValue(kernel, 3, 8, &wide), INVALID_KERNEL_ARGUMENT_INDEX);
    REFUSED(zeKernelSetArgumentValue(kernel, 1, 8, &wide), INVALID_KERNEL_ARGUMENT_SIZE);
    REFUSED(zeKernelSetGroupSize(kernel, 0, 1, 1), INVALID_GROUP_SIZE_DIMENSION);
    REFUSED(zeKernelSetGroupSize(kernel, 65536, 65536, 1), INVALID_GROUP_SIZE_DIMENSION);
    ze_command_list_handle_t list = new_list();
    ze_group_count_t one = {1, 1, 1};
    REFUSED(zeCommandListAppendLaunchKernel(list, kernel, &one, NULL, 0, NULL), INVALID_ARGUMENT);
    check_description("argument 0");
    finish(list);
    OK(zeKernelDestroy(kernel));
    OK(zeModuleDestroy(module));
}

CASE(other_functions_are_unsupported) {
    uint32_t count = 0;
    REFUSED(zeFabricVertexGetExp(driver, &count, NULL), UNSUPPORTED_FEATURE);
    check_description("zeFabricVertexGetExp");
}
