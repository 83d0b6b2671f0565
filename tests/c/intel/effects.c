// What an append must not do: wait, move other memory, keep memory or crash.
#include <unistd.h>

#include "intel.h"

enum { BYTES = 1 << 20 };

CASE(the_device_is_intels) {
    ze_device_properties_t found = {ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    OK(zeDeviceGetProperties(device, &found));
    TRUE(found.vendorId == 0x8086 && strstr(found.name, "Intel(R)"));
}

// The list waits for an event that the host signals only afterwards, so a wait would never end.
CASE(an_append_never_waits) {
    Fixture f = set_up();
    ze_event_handle_t gate = new_event(new_pool(0, NULL), 0);
    ze_command_list_handle_t list = immediate_list(ASYNCHRONOUS, 0);
    zerun_source_desc_t source = scalars(device_memory(BYTES));
    zerun_volume_desc_t volume = cube_of(&source, 1);
    zerun_frame_desc_t frame = frame_in(device_memory(BYTES));
    unsigned waits = mock_waits();
    OK(zeCommandListAppendBarrier(list, NULL, 1, &gate));
    OK(zerunAppendMinMax(f.builtins, list, &volume, 0, device_memory(8), NO_EVENTS));
    OK(zerunAppendRaycast(f.builtins, list, &volume, &frame, NO_EVENTS));
    EQUAL(mock_waits(), waits);
    OK(zeEventHostSignal(gate));
    OK(zeCommandListDestroy(list));
    tear_down(&f);
}

static void* shared_memory(void) {
    ze_device_mem_alloc_desc_t on_device = {ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    ze_host_mem_alloc_desc_t on_host = {ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    void* memory;
    OK(zeMemAllocShared(context, &on_device, &on_host, 8 * BYTES, 0, device, &memory));
    return memset(memory, 1, 8 * BYTES);
}

// The driver protects the pages of what it has moved, and a system call then cannot read them.
// Either way, the memory is the host's afterwards.
static bool had_moved(void* shared) {
    int ends[2];
    EQUAL(pipe(ends), 0);
    bool is_protected = write(ends[1], shared, 1) < 0;
    close(ends[0]);
    close(ends[1]);
    *(volatile char*)shared = 1;
    return is_protected;
}

CASE(only_the_builtins_own_memory_moves) {
    Fixture f = set_up();
    ze_command_list_handle_t list = immediate_list(ASYNCHRONOUS, 0);
    void *given = shared_memory(), *other = shared_memory(), *output = device_memory(BYTES);
    OK(zerunAppendCopy(f.builtins, list, output, given, BYTES, NO_EVENTS));
    // On some parts, the kernel's driver moves memory by the page.
    bool moves = had_moved(given);
    TRUE(!had_moved(other));

    zerun_source_desc_t sources[] = {scalars(device_memory(BYTES)), scalars(given)};
    zerun_volume_desc_t volume = cube_of(sources, 2);
    zerun_frame_desc_t frame = frame_in(output);
    sources[0].range[1] = sources[1].range[1] = 1;
    zerun_pitched_t layers[20];
    for (size_t i = 0; i < LENGTH(layers); i++) {
        layers[i] = sources[i == 17].cells;
    }
    zerun_composite_desc_t composite = {ZERUN_STRUCTURE_TYPE_COMPOSITE_DESC, .picture = {output},
                                        .size = {8, 8}, .numLayers = LENGTH(layers),
                                        .pLayers = layers};

    OK(zerunAppendMinMax(f.builtins, list, &volume, 1, output, NO_EVENTS));
    TRUE(had_moved(given) == moves && !had_moved(other));
    OK(zerunAppendGuardUpdate(f.builtins, list, &volume, 1, &frame.picture, NO_EVENTS));
    TRUE(had_moved(given) == moves && !had_moved(other));
    OK(zerunAppendComposite(f.builtins, list, &composite, NO_EVENTS));
    TRUE(had_moved(given) == moves && !had_moved(other));
    frame.noSkipping = true;
    OK(zerunAppendRaycast(f.builtins, list, &volume, &frame, NO_EVENTS));
    TRUE(had_moved(given) == moves && !had_moved(other));
    printf("shared memory %s\n", moves ? "moves whole" : "does not move whole");
    OK(zeCommandListDestroy(list));
    tear_down(&f);
}

CASE(frames_keep_nothing) {
    enum { FRAMES = 200 };
    Fixture f = set_up();
    ze_command_list_handle_t list = immediate_list(ASYNCHRONOUS, 0);
    zerun_source_desc_t source = scalars(device_memory(BYTES));
    zerun_volume_desc_t volume = cube_of(&source, 1);
    zerun_frame_desc_t frame = frame_in(device_memory(BYTES));
    ze_image_desc_t created =
        image_desc(ZE_IMAGE_TYPE_2D, ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, ZE_IMAGE_FORMAT_TYPE_UNORM);
    zerun_image_copy_desc_t copy = {0};
    if (has_images()) {
        copy = whole_image(&created, (void*)frame.picture.ptr);
    }
    unsigned allocations = mock_device_allocations, events = mock_events_created;
    unsigned views = mock_images_destroyed;
    for (int i = 0; i < FRAMES; i++) {
        source.weight = 1 + i;
        OK(zerunAppendRaycast(f.builtins, list, &volume, &frame, NO_EVENTS));
        if (copy.hImage) {
            OK(zerunAppendCopyToImage(f.builtins, list, &copy, NO_EVENTS));
        }
    }
    EQUAL(mock_device_allocations - allocations, 1);
    TRUE(mock_events_created - events <= 32);
    TRUE(!copy.hImage || mock_images_destroyed - views >= FRAMES - 1);
    OK(zeCommandListDestroy(list));
    tear_down(&f);
}

CASE(a_recorded_list_keeps_its_views) {
    if (!has_images()) {
        return;
    }
    Fixture f = set_up();
    ze_image_desc_t created =
        image_desc(ZE_IMAGE_TYPE_2D, ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, ZE_IMAGE_FORMAT_TYPE_UNORM);
    zerun_image_copy_desc_t copy = whole_image(&created, device_memory(BYTES));
    unsigned views = mock_images_destroyed;
    for (int i = 0; i < 3; i++) {
        OK(zerunAppendCopyToImage(f.builtins, f.list, &copy, NO_EVENTS));
    }
    run(&f);
    EQUAL(mock_images_destroyed - views, 0);
    OK(zerunBuiltinsReleaseList(f.builtins, f.list));
    EQUAL(mock_images_destroyed - views, 3);
    tear_down(&f);
}

CASE(a_list_that_only_copies_is_refused) {
    uint32_t ordinal = copy_only_ordinal();
    if (ordinal == 0) {
        return;
    }
    Fixture f = set_up();
    char* bytes = device_memory(BYTES);
    ze_command_list_desc_t desc = {ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, NULL, ordinal};
    ze_command_list_handle_t lists[2] = {immediate_list(ASYNCHRONOUS, ordinal)};
    OK(zeCommandListCreate(context, device, &desc, &lists[1]));
    for (size_t i = 0; i < LENGTH(lists); i++) {
        REFUSED(zerunAppendCopy(f.builtins, lists[i], bytes, bytes + 4096, 4096, NO_EVENTS),
                INVALID_COMMAND_LIST_TYPE);
        SAYS("only copies");
        OK(zeCommandListDestroy(lists[i]));
    }
    OK(zerunAppendCopy(f.builtins, f.list, bytes, bytes + 4096, 4096, NO_EVENTS));
    tear_down(&f);
}
