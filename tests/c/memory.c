// Allocations, copies and fills.
#include <level_zero/zes_api.h>

#include "client.h"

static ze_memory_type_t type_of(const void* pointer, ze_device_handle_t* owner) {
    ze_memory_allocation_properties_t properties = {
        .stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES,
    };
    OK(zeMemGetAllocProperties(context, pointer, &properties, owner));
    return properties.type;
}

CASE(an_allocation_is_found_from_any_address_in_it) {
    char* memory = device_memory(1000);
    void* base;
    size_t size;
    ze_device_handle_t owner;
    OK(zeMemGetAddressRange(context, memory + 999, &base, &size));
    EQUAL(base, memory);
    EQUAL(size, 1000);
    EQUAL(type_of(memory + 999, &owner), ZE_MEMORY_TYPE_DEVICE);
    EQUAL(owner, device);
    EQUAL(type_of(&size, NULL), ZE_MEMORY_TYPE_UNKNOWN);
    release(memory);
    EQUAL(type_of(memory, NULL), ZE_MEMORY_TYPE_UNKNOWN);
}

CASE(shared_memory_is_aligned_as_asked) {
    ze_device_mem_alloc_desc_t on_device = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    ze_host_mem_alloc_desc_t on_host = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    for (size_t alignment = 1; alignment <= 1 << 21; alignment *= 8) {
        void* memory;
        OK(zeMemAllocShared(context, &on_device, &on_host, 3, alignment, device, &memory));
        EQUAL((uintptr_t)memory % alignment, 0);
        EQUAL(type_of(memory, NULL), ZE_MEMORY_TYPE_SHARED);
        memset(memory, 1, 3);
        release(memory);
    }
}

CASE(sysman_knows_the_device_and_its_memory) {
    ze_device_properties_t core = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    zes_device_properties_t properties = {.stype = ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    OK(zeDeviceGetProperties(device, &core));
    OK(zesDeviceGetProperties(device, &properties));
    EQUAL(memcmp(&core.uuid, &properties.core.uuid, sizeof core.uuid), 0);

    uint32_t count = 1;
    zes_mem_handle_t module;
    zes_mem_state_t state = {.stype = ZES_STRUCTURE_TYPE_MEM_STATE};
    OK(zesDeviceEnumMemoryModules(device, &count, &module));
    OK(zesMemoryGetState(module, &state));
    TRUE(0 < state.free && state.free <= state.size);
}

CASE(a_fill_starts_its_pattern_at_the_pointer) {
    const uint8_t expected[16] = {0, 0, 0x34, 0x12, 0x34, 0x12, 0x34, 0x12};
    uint8_t* bytes = host_memory(16);
    ze_command_list_handle_t list = new_list();
    OK(zeCommandListAppendMemoryFill(list, bytes + 2, "\x34\x12", 2, 6, NULL, 0, NULL));
    finish(list);
    EQUAL(memcmp(bytes, expected, 16), 0);
    release(bytes);
}

CASE(a_long_pattern_is_repeated) {
    enum { PERIOD = 256, BYTES = 5 * PERIOD };
    uint8_t pattern[PERIOD], *bytes = host_memory(BYTES + 1);
    for (int i = 0; i < PERIOD; i++) {
        pattern[i] = ~i;
    }
    ze_command_list_handle_t list = new_list();
    OK(zeCommandListAppendMemoryFill(list, bytes, pattern, PERIOD, BYTES, NULL, 0, NULL));
    memset(pattern, 0, PERIOD);
    finish(list);
    for (int i = 0; i < BYTES; i++) {
        EQUAL(bytes[i], (uint8_t)~i);
    }
    EQUAL(bytes[BYTES], 0);
    release(bytes);
}

CASE(physical_memory_shows_at_each_of_its_addresses) {
    size_t page, same_for;
    OK(zeVirtualMemQueryPageSize(context, device, 1, &page));
    const ze_memory_access_attribute_t writable = ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE;
    ze_physical_mem_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .size = page};
    ze_physical_mem_handle_t physical;
    char *start, letter;
    OK(zePhysicalMemCreate(context, device, &desc, &physical));
    OK(zeVirtualMemReserve(context, NULL, 3 * page, (void**)&start));
    OK(zeVirtualMemMap(context, start, page, physical, 0, writable));
    OK(zeVirtualMemMap(context, start + page, page, physical, 0, writable));
    REFUSED(zeVirtualMemMap(context, start + 3 * page, page, physical, 0, writable),
            INVALID_ARGUMENT);

    ze_memory_access_attribute_t access;
    OK(zeVirtualMemGetAccessAttribute(context, start, 3 * page, &access, &same_for));
    EQUAL(access, writable);
    EQUAL(same_for, 2 * page);
    ze_command_list_handle_t list = new_list();
    OK(zeCommandListAppendMemoryFill(list, start, "v", 1, page, NULL, 0, NULL));
    barrier(list);
    copy(list, &letter, start + page, 1);
    finish(list);
    EQUAL(letter, 'v');
    OK(zeVirtualMemUnmap(context, start, 2 * page));
    OK(zeVirtualMemFree(context, start, 3 * page));
    OK(zePhysicalMemDestroy(context, physical));
}

CASE(a_box_is_copied_between_pitches) {
    uint8_t* from = host_memory(105);
    uint8_t* to = host_memory(40);
    for (int i = 0; i < 105; i++) {
        from[i] = i;
    }
    ze_copy_region_t source = {1, 2, 1, 3, 2, 2}, target = {2, 1, 0, 3, 2, 2};
    ze_command_list_handle_t list = new_list();
    OK(zeCommandListAppendMemoryCopyRegion(
        list, to, &target, 5, 20, from, &source, 7, 35, NULL, 0, NULL));
    finish(list);
    const uint8_t expected[40] = {
        [7] = 50, 51, 52, [12] = 57, 58, 59, [27] = 85, 86, 87, [32] = 92, 93, 94,
    };
    EQUAL(memcmp(to, expected, 40), 0);
    release(from);
    release(to);
}

// From the heap to the device, into a wider pitch there, and back to the heap.
static void widen_rows(uint32_t width) {
    enum { ROWS = 4096, PITCH = 1280 };
    uint8_t* rows = malloc(ROWS * width);
    uint8_t* result = malloc(ROWS * PITCH);
    void* tight = device_memory(ROWS * width);
    void* wide = device_memory(ROWS * PITCH);
    for (size_t i = 0; i < ROWS * width; i++) {
        rows[i] = i % 251;
    }
    ze_copy_region_t region = {.width = width, .height = ROWS};
    ze_command_list_handle_t list = new_list();
    copy(list, tight, rows, ROWS * width);
    OK(zeCommandListAppendMemoryFill(list, wide, "\xff", 1, ROWS * PITCH, NULL, 0, NULL));
    barrier(list);
    OK(zeCommandListAppendMemoryCopyRegion(
        list, wide, &region, PITCH, 0, tight, &region, width, 0, NULL, 0, NULL));
    barrier(list);
    copy(list, result, wide, ROWS * PITCH);
    finish(list);
    for (size_t y = 0; y < ROWS; y++) {
        EQUAL(memcmp(result + y * PITCH, rows + y * width, width), 0);
        for (size_t x = width; x < PITCH; x++) {
            EQUAL(result[y * PITCH + x], 0xff);
        }
    }
    release(tight);
    release(wide);
    free(rows);
    free(result);
}

CASE(rows_of_any_width_reach_a_wider_pitch) {
    widen_rows(1024);
    widen_rows(1042);
}
