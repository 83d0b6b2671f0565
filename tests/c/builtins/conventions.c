// Events, threads and errors, which are the same for every builtin.
#define _GNU_SOURCE
#include <fenv.h>
#include <pthread.h>
#include <unistd.h>

#include "builtins.h"

CASE(appends_wait_and_signal_even_when_empty) {
    Fixture f = set_up();
    ze_event_pool_handle_t pool = new_pool(0, NULL);
    ze_event_handle_t gate = new_event(pool, 0), passed = new_event(pool, 1);
    ze_event_handle_t done = new_event(pool, 2);
    ze_command_list_handle_t list = immediate_list(ASYNCHRONOUS, 0);
    char* text = memory(&f, NULL, 4);
    OK(zerunAppendFill(f.builtins, list, text, "x", 1, 0, passed, 1, &gate));
    OK(zerunAppendFill(f.builtins, list, text, "z", 1, 3, done, 1, &passed));
    EQUAL(zeEventHostSynchronize(done, 5 * MILLISECOND), ZE_RESULT_NOT_READY);
    OK(zeEventHostSignal(gate));
    OK(zeEventHostSynchronize(done, FOREVER));
    SAME(text, "zzz");
    OK(zeCommandListDestroy(list));
    OK(zeEventDestroy(gate));
    OK(zeEventDestroy(passed));
    OK(zeEventDestroy(done));
    OK(zeEventPoolDestroy(pool));
    tear_down(&f);
}

static void* fill_repeatedly(void* builtins) {
    ze_command_list_handle_t list = immediate_list(SYNCHRONOUS, 0);
    uintptr_t* words = host_memory(sizeof(uintptr_t[64]));
    for (uintptr_t value = (uintptr_t)words; value < (uintptr_t)words + 200; value++) {
        OK(zerunAppendFill(builtins, list, words, &value, sizeof value, 64 * sizeof value,
                           NO_EVENTS));
        EQUAL(words[63], value);
    }
    OK(zeCommandListDestroy(list));
    release(words);
    return NULL;
}

CASE(threads_share_a_handle) {
    Fixture f = set_up();
    pthread_t threads[4];
    for (size_t i = 0; i < LENGTH(threads); i++) {
        EQUAL(pthread_create(&threads[i], NULL, fill_repeatedly, f.builtins), 0);
    }
    for (size_t i = 0; i < LENGTH(threads); i++) {
        EQUAL(pthread_join(threads[i], NULL), 0);
    }
    tear_down(&f);
}

typedef struct {
    zerun_builtins_handle_t builtins;
    ze_event_handle_t gate;
    char* text;
} Gated;

static void* fill_behind_the_gate(void* argument) {
    Gated* gated = argument;
    ze_command_list_handle_t list = immediate_list(SYNCHRONOUS, 0);
    OK(zerunAppendFill(gated->builtins, list, gated->text, "b", 1, 1, NULL, 1, &gated->gate));
    OK(zeCommandListDestroy(list));
    return NULL;
}

CASE(a_thread_that_waits_in_its_list_holds_up_no_other) {
    Fixture f = set_up();
    ze_event_pool_handle_t pool = new_pool(0, NULL);
    Gated gated = {f.builtins, new_event(pool, 0), memory(&f, NULL, 3)};
    ze_command_list_handle_t list = immediate_list(SYNCHRONOUS, 0);
    OK(zerunAppendFill(f.builtins, list, gated.text, "-", 1, 2, NO_EVENTS));
    pthread_t thread;
    EQUAL(pthread_create(&thread, NULL, fill_behind_the_gate, &gated), 0);
    usleep(50000);
    OK(zerunAppendFill(f.builtins, list, gated.text, "a", 1, 2, gated.gate, 0, NULL));
    EQUAL(pthread_join(thread, NULL), 0);
    SAME(gated.text, "ba");
    OK(zeCommandListDestroy(list));
    OK(zeEventDestroy(gated.gate));
    OK(zeEventPoolDestroy(pool));
    tear_down(&f);
}

CASE(the_callers_float_modes_change_nothing) {
    const zerun_camera_t camera = {.eye = {1, 2, 3}};
    double usual[16], rounded_up[16];
    OK(zerunGetInverseMatrix(&camera, 1.1, usual));
    fesetround(FE_UPWARD);
    feenableexcept(FE_INVALID | FE_DIVBYZERO);
    OK(zerunGetInverseMatrix(&camera, 1.1, rounded_up));
    REFUSED(zerunGetInverseMatrix(&(zerun_camera_t){.eye = {0, 1, 0}}, 1, usual), INVALID_ARGUMENT);
    EQUAL(fegetround(), FE_UPWARD);
    fesetenv(FE_DFL_ENV);
    SAME(rounded_up, usual);
}

CASE(a_list_that_only_copies_is_refused) {
    Fixture f = set_up();
    char* text = memory(&f, "ab", 2);
    ze_command_list_handle_t list = immediate_list(SYNCHRONOUS, copy_only_ordinal());
    REFUSED(zerunAppendCopy(f.builtins, list, text, text + 1, 1, NO_EVENTS),
            INVALID_COMMAND_LIST_TYPE);
    EQUAL(text[0], 'a');
    OK(zeCommandListDestroy(list));
    tear_down(&f);
}

CASE(a_size_left_at_zero_is_refused) {
    Fixture f = set_up();
    void *a = memory(&f, NULL, 64), *b = memory(&f, NULL, 64), *c = memory(&f, NULL, 64);
    zerun_box_copy_desc_t box = {ZERUN_STRUCTURE_TYPE_BOX_COPY_DESC, NULL, {a}, {b}, {2, 2}};
    REFUSED(zerunAppendBoxCopy(f.builtins, f.list, &box, NO_EVENTS), INVALID_SIZE);
    SAYS("extent[2] is 0");
    zerun_exclude_edges_desc_t exclude = {
        ZERUN_STRUCTURE_TYPE_EXCLUDE_EDGES_DESC, NULL, ZERUN_TYPE_U8, a, b, c, {2, 2}};
    REFUSED(zerunAppendExcludeEdges(f.builtins, f.list, &exclude, NO_EVENTS), INVALID_SIZE);
    zerun_label_components_desc_t label = {
        ZERUN_STRUCTURE_TYPE_LABEL_COMPONENTS_DESC, NULL, ZERUN_TYPE_U8, a, b, c, {2, 2}};
    REFUSED(zerunAppendLabelComponents(f.builtins, f.list, &label, NO_EVENTS), INVALID_SIZE);
    zerun_remap_desc_t remap = {
        ZERUN_STRUCTURE_TYPE_REMAP_DESC, NULL, ZERUN_TYPE_U8, 1, {a}, {2, 2}, {b}, .map = {c}};
    REFUSED(zerunAppendRemap(f.builtins, f.list, &remap, NO_EVENTS), INVALID_SIZE);
    SAYS("size[0] is 0");
    zerun_sequence_desc_t sequence = {ZERUN_STRUCTURE_TYPE_SEQUENCE_DESC, NULL, a, ZERUN_TYPE_U8};
    REFUSED(zerunAppendSequence(f.builtins, f.list, &sequence, NO_EVENTS), INVALID_SIZE);
    zerun_tasks_desc_t tasks = {ZERUN_STRUCTURE_TYPE_TASKS_DESC, NULL, a, ZERUN_TYPE_U32};
    REFUSED(zerunAppendTasks(f.builtins, f.list, &tasks, NO_EVENTS), INVALID_SIZE);
    ze_image_desc_t created =
        image_desc(ZE_IMAGE_TYPE_2D, ZE_IMAGE_FORMAT_LAYOUT_8, ZE_IMAGE_FORMAT_TYPE_UINT);
    zerun_image_copy_desc_t copy = whole_image(&created, a);
    copy.extent[2] = 0;
    REFUSED(zerunAppendCopyToImage(f.builtins, f.list, &copy, NO_EVENTS), INVALID_SIZE);
    OK(zeImageDestroy(copy.hImage));
    tear_down(&f);
}

CASE(bad_memory_is_refused) {
    Fixture f = set_up();
    char *text = memory(&f, "untouched", 10), *other = memory(&f, NULL, 100), plain[10];
    REFUSED(zerunAppendCopy(NULL, f.list, text, other, 1, NO_EVENTS), INVALID_NULL_HANDLE);
    REFUSED(zerunAppendCopy(f.builtins, NULL, text, other, 1, NO_EVENTS), INVALID_NULL_HANDLE);
    REFUSED(zerunAppendCopy(f.builtins, f.list, text, NULL, 1, NO_EVENTS), INVALID_NULL_POINTER);
    SAYS("zerunAppendCopy: source is null");
    REFUSED(zerunAppendCopy(f.builtins, f.list, plain, other, 1, NO_EVENTS), INVALID_ARGUMENT);
    SAYS("destination");
    REFUSED(zerunAppendCopy(f.builtins, f.list, text + 1, other, 10, NO_EVENTS), INVALID_SIZE);
    SAYS("needs 10 bytes, but its memory holds 9");
    REFUSED(zerunAppendCopy(f.builtins, f.list, text + 2, text, 3, NO_EVENTS), OVERLAPPING_REGIONS);
    REFUSED(zerunAppendCopy(f.builtins, f.list, text, other, 1, NULL, 1, NULL),
            INVALID_NULL_POINTER);
    run(&f);
    SAME(text, "untouched");
    tear_down(&f);
}

CASE(bad_descriptors_are_refused) {
    Fixture f = set_up();
    zerun_sequence_desc_t desc = {.output = memory(&f, NULL, 8), .end = 2};
    REFUSED(zerunAppendSequence(f.builtins, f.list, NULL, NO_EVENTS), INVALID_NULL_POINTER);
    REFUSED(zerunAppendSequence(f.builtins, f.list, &desc, NO_EVENTS), INVALID_ARGUMENT);
    SAYS("stype");
    desc.stype = ZERUN_STRUCTURE_TYPE_SEQUENCE_DESC;
    REFUSED(zerunAppendSequence(f.builtins, f.list, &desc, NO_EVENTS), INVALID_ENUMERATION);
    SAYS("type is 0");
    desc.type = ZERUN_TYPE_I32;
    desc.pNext = &desc;
    REFUSED(zerunAppendSequence(f.builtins, f.list, &desc, NO_EVENTS), UNSUPPORTED_FEATURE);
    run(&f);
    SAME(desc.output, ((int32_t[]){0, 0}));
    tear_down(&f);
}
