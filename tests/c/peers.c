// Work on two devices of one context.
#include "client.h"

SCENARIO(use_two_devices) {
    enum { COUNT = 4096, BYTES = COUNT * sizeof(uint32_t) };
    open_device();
    ze_device_handle_t devices[2];
    uint32_t count = LENGTH(devices);
    OK(zeDeviceGet(driver, &count, devices));
    EQUAL(count, 2);
    ze_device_properties_t properties[2] = {{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES},
                                            {ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES}};
    OK(zeDeviceGetProperties(devices[0], &properties[0]));
    OK(zeDeviceGetProperties(devices[1], &properties[1]));
    TRUE(memcmp(&properties[0].uuid, &properties[1].uuid, sizeof properties[0].uuid));

    // The second device's list is submitted first, and waits for the first's kernel.
    ze_event_handle_t written = new_event(new_pool(0, NULL), 0);
    uint32_t *on_first = device_memory(BYTES), *result = host_memory(BYTES);
    device = devices[1];
    uint32_t* on_second = device_memory(BYTES);
    ze_command_queue_handle_t second_queue = new_queue();
    ze_command_list_handle_t fetch = new_list();
    OK(zeCommandListAppendMemoryCopy(fetch, on_second, on_first, BYTES, NULL, 1, &written));
    barrier(fetch);
    copy(fetch, result, on_second, BYTES);
    OK(zeCommandListClose(fetch));
    OK(zeCommandQueueExecuteCommandLists(second_queue, 1, &fetch, NULL));

    device = devices[0];
    ze_kernel_handle_t kernel = new_kernel(new_module(NULL), "ramp", 64);
    const uint32_t step = 3;
    const uint64_t start = 7;
    OK(zeKernelSetArgumentValue(kernel, 0, sizeof on_first, &on_first));
    OK(zeKernelSetArgumentValue(kernel, 1, sizeof step, &step));
    OK(zeKernelSetArgumentValue(kernel, 2, sizeof start, &start));
    ze_command_list_handle_t list = new_list();
    launch(list, kernel, COUNT / 64);
    OK(zeCommandListAppendBarrier(list, written, 0, NULL));
    finish(list);
    OK(zeCommandQueueSynchronize(second_queue, FOREVER));
    EQUAL(result[COUNT - 1], start + step * (COUNT - 1));

    ze_bool_t can_access;
    OK(zeDeviceCanAccessPeer(devices[0], devices[1], &can_access));
    if (!can_access) {
        printf("no peers\n");
        return;
    }
    OK(zeKernelSetArgumentValue(kernel, 0, sizeof on_second, &on_second));
    OK(zeKernelSetArgumentValue(kernel, 1, sizeof step, NULL));
    list = new_list();
    launch(list, kernel, COUNT / 64);
    barrier(list);
    copy(list, result, on_second, BYTES);
    finish(list);
    EQUAL(result[COUNT - 1], start);
    printf("written by a peer\n");
}
