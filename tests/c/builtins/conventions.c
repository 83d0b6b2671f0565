// Events, threads and errors, which are the same for every builtin.
#include <pthread.h>

#include "builtins.h"

CASE(appends_wait_and_signal_even_when_empty) {
    Fixture f = set_up();
    ze_event_pool_handle_t pool = new_pool(0, NULL);
    ze_event_handle_t gate = new_event(pool, 0), passed = new_event(pool, 1);
    ze_event_handle_t done = new_event(pool, 2);
    ze_command_list_handle_t list = new_immediate_list(ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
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
    ze_command_list_handle_t list = new_immediate_list(ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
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
