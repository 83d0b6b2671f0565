// Scratch memory: the handle's, which must neither grow nor go too soon, and the caller's.
#include "builtins.h"

enum { SIDE = 96, VOXELS = SIDE * SIDE * SIDE };

// Each slice holds one label that touches no edge but, in the first and last slice, a face.
static zerun_exclude_edges_desc_t exclusion(Fixture* f) {
    uint32_t* input = memory(f, NULL, sizeof(uint32_t[VOXELS]));
    for (uint32_t slice = 0; slice < SIDE; slice++) {
        input[(slice * SIDE + 1) * SIDE + 1] = 40000000 * slice + 1;
    }
    return (zerun_exclude_edges_desc_t){
        .stype = ZERUN_STRUCTURE_TYPE_EXCLUDE_EDGES_DESC,
        .type = ZERUN_TYPE_U32,
        .input = input,
        .output = memory(f, NULL, sizeof(uint32_t[VOXELS])),
        .counts = memory(f, NULL, sizeof(uint32_t[2])),
        .extent = {SIDE, SIDE, SIDE},
    };
}

static void check_and_clear_counts(const zerun_exclude_edges_desc_t* desc) {
    EQUAL(desc->counts[0], desc->extent[2] - 2);
    EQUAL(desc->counts[1], 2);
    memset(desc->counts, 0, sizeof(uint32_t[2]));
}

// Allocations are numbered in turn, so this tells how many there have been.
static uint64_t allocations_so_far(void) {
    ze_memory_allocation_properties_t found = {ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
    void* probe = device_memory(1);
    OK(zeMemGetAllocProperties(context, probe, &found, NULL));
    release(probe);
    return found.id;
}

CASE(frames_on_an_immediate_list_allocate_once) {
    Fixture f = set_up();
    zerun_exclude_edges_desc_t desc = exclusion(&f);
    ze_event_pool_handle_t pool = new_pool(0, NULL);
    ze_event_handle_t done = new_event(pool, 0);
    ze_command_list_handle_t list = immediate_list(ASYNCHRONOUS, 0);
    uint64_t before = allocations_so_far();
    for (int frame = 0; frame < 100; frame++) {
        OK(zerunAppendExcludeEdges(f.builtins, list, &desc, frame == 99 ? done : NULL, 0, NULL));
    }
    OK(zeEventHostSynchronize(done, FOREVER));
    EQUAL(allocations_so_far() - before, 2);
    check_and_clear_counts(&desc);
    OK(zeCommandListDestroy(list));
    OK(zeEventDestroy(done));
    OK(zeEventPoolDestroy(pool));
    tear_down(&f);
}

CASE(a_new_list_takes_over_from_an_idle_one) {
    Fixture f = set_up();
    zerun_exclude_edges_desc_t desc = exclusion(&f);
    ze_command_list_handle_t lists[10];
    uint64_t before = allocations_so_far();
    for (size_t i = 0; i < LENGTH(lists); i++) {
        lists[i] = immediate_list(SYNCHRONOUS, 0);
        OK(zerunAppendExcludeEdges(f.builtins, lists[i], &desc, NO_EVENTS));
        check_and_clear_counts(&desc);
    }
    EQUAL(allocations_so_far() - before, 2);
    for (size_t i = 0; i < LENGTH(lists); i++) {
        OK(zeCommandListDestroy(lists[i]));
    }
    tear_down(&f);
}

// Its second builtin outgrows the memory of its first, and each has tables of its own.
CASE(a_recorded_list_stays_valid_beside_other_work) {
    Fixture f = set_up();
    zerun_exclude_edges_desc_t shallow = exclusion(&f), deep = exclusion(&f), other = exclusion(&f);
    shallow.extent[2] = 8;
    float* ranges = memory(&f, NULL, sizeof(float[4]));
    zerun_source_desc_t source = {
        .stype = ZERUN_STRUCTURE_TYPE_SOURCE_DESC,
        .cells = {memory(&f, (float[]){1, 2}, sizeof(float[2]))},
        .components = 1,
    };
    zerun_volume_desc_t volume = {ZERUN_STRUCTURE_TYPE_VOLUME_DESC, .extent = {2, 1, 1},
                                  .numSources = 1, .pSources = &source};
    source.pChain = "mul(10)";
    OK(zerunAppendMinMax(f.builtins, f.list, &volume, 0, ranges, NO_EVENTS));
    OK(zerunAppendExcludeEdges(f.builtins, f.list, &shallow, NO_EVENTS));
    OK(zerunAppendExcludeEdges(f.builtins, f.list, &deep, NO_EVENTS));
    source.pChain = "mul(100)";
    OK(zerunAppendMinMax(f.builtins, f.list, &volume, 0, ranges + 2, NO_EVENTS));
    OK(zeCommandListClose(f.list));
    for (int replay = 0; replay < 3; replay++) {
        memset(ranges, 0, sizeof(float[4]));
        execute(f.list);
        check_and_clear_counts(&shallow);
        check_and_clear_counts(&deep);
        SAME(ranges, ((float[]){10, 20, 100, 200}));
        ze_command_list_handle_t list = immediate_list(SYNCHRONOUS, 0);
        uint64_t before = allocations_so_far();
        OK(zerunAppendExcludeEdges(f.builtins, list, &other, NO_EVENTS));
        // It has not taken the recorded list's memory.
        EQUAL(allocations_so_far() - before, 2);
        OK(zeCommandListDestroy(list));
        OK(zerunBuiltinsReleaseList(f.builtins, list));
    }
    tear_down(&f);
}

CASE(the_caller_may_give_its_own) {
    Fixture f = set_up();
    zerun_exclude_edges_desc_t desc = exclusion(&f);
    zerun_scratch_desc_t scratch = {ZERUN_STRUCTURE_TYPE_SCRATCH_DESC};
    desc.pNext = &scratch;
    OK(zerunGetExcludeEdgesScratchSize(f.builtins, &desc, &scratch.size));
    char* block = memset(memory(&f, NULL, scratch.size + 2), 0x5a, scratch.size + 2);
    scratch.ptr = block + 1;
    uint64_t before = allocations_so_far();
    OK(zerunAppendExcludeEdges(f.builtins, f.list, &desc, NO_EVENTS));
    run(&f);
    EQUAL(allocations_so_far() - before, 1);
    check_and_clear_counts(&desc);
    TRUE(block[0] == 0x5a && block[scratch.size + 1] == 0x5a);

    scratch.size--;
    REFUSED(zerunAppendExcludeEdges(f.builtins, f.list, &desc, NO_EVENTS), INVALID_SIZE);
    SAYS("bytes of scratch memory");
    scratch.size++;
    desc.counts = (uint32_t*)(block + 4);
    REFUSED(zerunAppendExcludeEdges(f.builtins, f.list, &desc, NO_EVENTS), OVERLAPPING_REGIONS);
    scratch.pNext = &scratch;
    REFUSED(zerunAppendExcludeEdges(f.builtins, f.list, &desc, NO_EVENTS), INVALID_ARGUMENT);
    SAYS("twice");
    tear_down(&f);
}

CASE(the_callers_memory_holds_the_tables_too) {
    Fixture f = set_up();
    zerun_scratch_desc_t scratch = {ZERUN_STRUCTURE_TYPE_SCRATCH_DESC};
    zerun_source_desc_t source = {
        .stype = ZERUN_STRUCTURE_TYPE_SOURCE_DESC,
        .cells = {memory(&f, (float[]){1, 2}, sizeof(float[2]))},
        .components = 1,
        .pChain = "add(5)",
    };
    zerun_volume_desc_t volume = {ZERUN_STRUCTURE_TYPE_VOLUME_DESC,
                                  &scratch,
                                  {2, 1, 1},
                                  .numSources = 1,
                                  .pSources = &source};
    float* range = memory(&f, NULL, sizeof(float[2]));
    OK(zerunGetMinMaxScratchSize(f.builtins, &volume, 0, range, &scratch.size));
    scratch.ptr = memory(&f, NULL, scratch.size);
    uint64_t before = allocations_so_far();
    OK(zerunAppendMinMax(f.builtins, f.list, &volume, 0, range, NO_EVENTS));
    run(&f);
    EQUAL(allocations_so_far() - before, 1);
    SAME(range, ((float[]){6, 7}));
    tear_down(&f);
}
