// Whole programs, for what shows only in a process's output or in the way it ends.
#include "client.h"

static void* memory;

static void start_fill(ze_event_handle_t after) {
    enum { BYTES = 1 << 20 };
    open_device();
    memory = device_memory(BYTES);
    ze_command_list_handle_t list = new_list();
    OK(zeCommandListAppendMemoryFill(list, memory, "x", 1, BYTES, NULL, after != NULL, &after));
    OK(zeCommandListClose(list));
    OK(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
}

static void destroy_everything(void) {
    OK(zeCommandQueueSynchronize(queue, FOREVER));
    release(memory);
    OK(zeCommandQueueDestroy(queue));
    OK(zeContextDestroy(context));
}

SCENARIO(exit_with_work_in_flight) {
    start_fill(NULL);
}

SCENARIO(exit_with_work_that_cannot_start) {
    open_device();
    start_fill(new_event(new_pool(0, NULL), 0));
}

SCENARIO(destroy_in_exit_handler) {
    atexit(destroy_everything);
    start_fill(NULL);
}

SCENARIO(describe) {
    open_device();
    uint32_t drivers = 0, devices = 0;
    ze_device_properties_t general = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    ze_device_module_properties_t module = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
    ze_device_image_properties_t image = {.stype = ZE_STRUCTURE_TYPE_DEVICE_IMAGE_PROPERTIES};
    OK(zeDriverGet(&drivers, NULL));
    OK(zeDeviceGet(driver, &devices, NULL));
    OK(zeDeviceGetProperties(device, &general));
    OK(zeDeviceGetModuleProperties(device, &module));
    OK(zeDeviceGetImageProperties(device, &image));
    printf("loader=%s ", zeDriverGetLastErrorDescription ? "recent" : "old");
    printf("drivers=%u devices=%u ", drivers, devices);
    printf("fp64=%d ", (module.flags & ZE_DEVICE_MODULE_FLAG_FP64) != 0);
    printf("images=%d name=%s\n", image.maxImageDims2D != 0, general.name);
}

SCENARIO(build_log) {
    open_device();
    ze_module_desc_t desc = module_desc(NULL);
    ze_module_handle_t module;
    ze_module_build_log_handle_t log;
    char text[256];
    size_t size = sizeof text;
    ze_result_t result = zeModuleCreate(context, device, &desc, &module, &log);
    OK(zeModuleBuildLogGetString(log, &size, text));
    printf("%x %s\n", result, text);
}

SCENARIO(three_allocations) {
    open_device();
    ze_device_mem_alloc_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    for (int i = 0; i < 3; i++) {
        printf("%x\n", zeMemAllocDevice(context, &desc, 64, 0, device, &memory));
    }
}

SCENARIO(three_submissions) {
    open_device();
    ze_command_list_handle_t list = new_list();
    barrier(list);
    OK(zeCommandListClose(list));
    for (int i = 0; i < 3; i++) {
        printf("%x ", zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
        printf("%x ", zeCommandQueueSynchronize(queue, FOREVER));
        printf("%x\n", zeDeviceGetStatus(device));
    }
    OK(zeCommandListDestroy(list));
    OK(zeCommandQueueDestroy(queue));
    OK(zeContextDestroy(context));
}

// For a GPU. The fault is most likely found by one of the launches after it.
SCENARIO(launch_after_a_fault) {
    open_device();
    ze_kernel_handle_t kernel = new_kernel(new_module(NULL), "ramp", 1);
    ze_command_list_handle_t list = new_immediate_list(ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
    ze_event_handle_t faulty = new_event(new_pool(0, NULL), 0);
    ze_group_count_t one = {1, 1, 1};
    uint64_t zero = 0, wild = 0x1000;
    OK(zeKernelSetArgumentValue(kernel, 0, sizeof wild, &wild));
    OK(zeKernelSetArgumentValue(kernel, 1, 4, &zero));
    OK(zeKernelSetArgumentValue(kernel, 2, 8, &zero));
    OK(zeCommandListAppendLaunchKernel(list, kernel, &one, faulty, 0, NULL));
    while (zeCommandListAppendLaunchKernel(list, kernel, &one, NULL, 0, NULL) == 0) {}
    REFUSED(zeEventHostSynchronize(faulty, FOREVER), DEVICE_LOST);
    REFUSED(zeDeviceGetStatus(device), DEVICE_LOST);
}
