// Bugs that only Level Zero itself lets a program have, and their cures.
#include "client.h"

static void fill_and_copy(bool has_barrier) {
    open_device();
    void *first = device_memory(4096), *second = device_memory(4096);
    ze_command_list_handle_t list = new_list();
    OK(zeCommandListAppendMemoryFill(list, first, "x", 1, 4096, NULL, 0, NULL));
    if (has_barrier) {
        barrier(list);
    }
    copy(list, second, first, 4096);
    finish(list);
    release(first);
    release(second);
}

SCENARIO(list_without_barrier) {
    fill_and_copy(false);
}

SCENARIO(list_with_barrier) {
    fill_and_copy(true);
}

static void write_through_stored_pointer(ze_kernel_indirect_access_flags_t flags, bool is_resident) {
    open_device();
    void** stored = host_memory(sizeof *stored);
    *stored = device_memory(4);
    ze_kernel_handle_t kernel = new_kernel(new_module(NULL), "follow", 1);
    OK(zeKernelSetArgumentValue(kernel, 0, sizeof stored, &stored));
    OK(zeKernelSetIndirectAccess(kernel, flags));
    if (is_resident) {
        OK(zeContextMakeMemoryResident(context, device, *stored, 4));
    }
    ze_command_list_handle_t list = new_list();
    launch(list, kernel, 1);
    finish(list);
    release(*stored);
    release(stored);
}

SCENARIO(stored_pointer_is_undeclared) {
    write_through_stored_pointer(ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST, false);
}

SCENARIO(stored_pointer_is_declared) {
    write_through_stored_pointer(ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE, false);
}

SCENARIO(stored_pointer_is_resident) {
    write_through_stored_pointer(0, true);
}
