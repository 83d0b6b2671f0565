// Short ways to do what most cases need.
#include <dirent.h>
#include <time.h>

#include "client.h"

ze_driver_handle_t driver;
ze_device_handle_t device;
ze_context_handle_t context;
ze_command_queue_handle_t queue;

EMBED(kernels);

void check_equal(uint64_t actual, uint64_t expected, const char* what, const char* file, int line) {
    if (actual == expected) {
        return;
    }
    const char* description = "";
    if (zeDriverGetLastErrorDescription && driver) {
        zeDriverGetLastErrorDescription(driver, &description);
    }
    fprintf(stderr, "%s:%d: %s is %#lx, not %#lx\n", file, line, what, actual, expected);
    fprintf(stderr, "the driver's last error: %s\n", description);
    exit(1);
}

void check_description(const char* part) {
    if (zeDriverGetLastErrorDescription) {
        const char* description;
        OK(zeDriverGetLastErrorDescription(driver, &description));
        TRUE(strstr(description, part));
    }
}

void open_device(void) {
    ze_driver_handle_t drivers[4];
    uint32_t count = 0;
    OK(zeInit(ZE_INIT_FLAG_GPU_ONLY));
    OK(zeDriverGet(&count, NULL));
    TRUE(count >= 1 && count <= LENGTH(drivers));
    OK(zeDriverGet(&count, drivers));
    driver = drivers[count - 1];
    count = 1;
    OK(zeDeviceGet(driver, &count, &device));
    ze_context_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    OK(zeContextCreate(driver, &desc, &context));
    queue = new_queue();
}

bool is_the_only_driver(void) {
    uint32_t drivers = 0;
    OK(zeDriverGet(&drivers, NULL));
    return drivers == 1;
}

uint64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return now.tv_sec * 1000000000ull + now.tv_nsec;
}

size_t thread_count(void) {
    DIR* threads = opendir("/proc/self/task");
    size_t entries = 0;
    while (readdir(threads)) {
        entries++;
    }
    closedir(threads);
    return entries - 2;
}

void* host_memory(size_t bytes) {
    ze_host_mem_alloc_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    void* memory;
    OK(zeMemAllocHost(context, &desc, bytes, 0, &memory));
    return memset(memory, 0, bytes);
}

void* device_memory(size_t bytes) {
    ze_device_mem_alloc_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    void* memory;
    OK(zeMemAllocDevice(context, &desc, bytes, 0, device, &memory));
    return memory;
}

void release(void* memory) {
    OK(zeMemFree(context, memory));
}

ze_command_queue_handle_t new_queue(void) {
    ze_command_queue_desc_t desc = {
        .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
        .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
    };
    ze_command_queue_handle_t created;
    OK(zeCommandQueueCreate(context, device, &desc, &created));
    return created;
}

ze_command_list_handle_t new_list(void) {
    ze_command_list_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
    ze_command_list_handle_t list;
    OK(zeCommandListCreate(context, device, &desc, &list));
    return list;
}

ze_command_list_handle_t new_immediate_list(ze_command_queue_mode_t mode) {
    ze_command_queue_desc_t desc = {
        .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
        .flags = QUEUE_IN_ORDER,
        .mode = mode,
    };
    ze_command_list_handle_t list;
    OK(zeCommandListCreateImmediate(context, device, &desc, &list));
    return list;
}

ze_event_pool_handle_t new_pool(ze_event_pool_flags_t flags, const void* extension) {
    ze_event_pool_desc_t desc = {
        .stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
        .pNext = extension,
        .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE | flags,
        .count = 4,
    };
    ze_event_pool_handle_t pool;
    OK(zeEventPoolCreate(context, &desc, 1, &device, &pool));
    return pool;
}

ze_event_handle_t new_event(ze_event_pool_handle_t pool, uint32_t index) {
    ze_event_desc_t desc = {
        .stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
        .index = index,
        .signal = ZE_EVENT_SCOPE_FLAG_HOST,
        .wait = ZE_EVENT_SCOPE_FLAG_HOST,
    };
    ze_event_handle_t event;
    OK(zeEventCreate(pool, &desc, &event));
    return event;
}

void copy(ze_command_list_handle_t list, void* to, const void* from, size_t bytes) {
    OK(zeCommandListAppendMemoryCopy(list, to, from, bytes, NULL, 0, NULL));
}

void barrier(ze_command_list_handle_t list) {
    OK(zeCommandListAppendBarrier(list, NULL, 0, NULL));
}

void execute(ze_command_list_handle_t list) {
    OK(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
    OK(zeCommandQueueSynchronize(queue, FOREVER));
}

void finish(ze_command_list_handle_t list) {
    OK(zeCommandListClose(list));
    execute(list);
    OK(zeCommandListDestroy(list));
}

ze_module_desc_t module_desc(const ze_module_constants_t* constants) {
    return (ze_module_desc_t){
        .stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
        .format = ZE_MODULE_FORMAT_IL_SPIRV,
        .inputSize = kernels_end - kernels_start,
        .pInputModule = kernels_start,
        .pConstants = constants,
    };
}

ze_module_handle_t new_module(const ze_module_constants_t* constants) {
    ze_module_desc_t desc = module_desc(constants);
    ze_module_handle_t module;
    OK(zeModuleCreate(context, device, &desc, &module, NULL));
    return module;
}

ze_kernel_handle_t new_kernel(ze_module_handle_t module, const char* name, uint32_t group_size) {
    ze_kernel_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name};
    ze_kernel_handle_t kernel;
    OK(zeKernelCreate(module, &desc, &kernel));
    OK(zeKernelSetGroupSize(kernel, group_size, 1, 1));
    return kernel;
}

void launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel, uint32_t groups) {
    ze_group_count_t count = {groups, 1, 1};
    OK(zeCommandListAppendLaunchKernel(list, kernel, &count, NULL, 0, NULL));
}
