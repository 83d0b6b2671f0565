// Copies, fills and generators.
#include "builtins.h"

CASE(copies_and_fills) {
    Fixture f = set_up();
    uint8_t* source = memory(&f, NULL, 1000);
    uint8_t* copied = memory(&f, NULL, 1000);
    uint8_t* filled = memory(&f, NULL, 9);
    uint8_t* boxed = memory(&f, NULL, 8);
    for (int i = 0; i < 1000; i++) {
        source[i] = i;
    }
    zerun_box_copy_desc_t box = {
        .stype = ZERUN_STRUCTURE_TYPE_BOX_COPY_DESC,
        .destination = {boxed},
        .source = {source + 1, .rowPitch = 10, .slicePitch = 100},
        .extent = {2, 2, 2},
    };
    OK(zerunAppendCopy(f.builtins, f.list, copied + 3, source + 1, 990, NO_EVENTS));
    OK(zerunAppendFill(f.builtins, f.list, filled + 1, "ab", 2, 6, NO_EVENTS));
    OK(zerunAppendBoxCopy(f.builtins, f.list, &box, NO_EVENTS));
    TRUE(strstr(zerunGetLastChoices(), "box.narrow: ") == zerunGetLastChoices());
    run(&f);
    TRUE(memcmp(copied + 3, source + 1, 990) == 0 && copied[2] == 0 && copied[993] == 0);
    SAME(filled, "\0ababab\0");
    SAME(boxed, ((uint8_t[]){1, 2, 11, 12, 101, 102, 111, 112}));
    tear_down(&f);
}

CASE(sequences_and_tasks) {
    Fixture f = set_up();
    zerun_sequence_desc_t sequence = {
        .stype = ZERUN_STRUCTURE_TYPE_SEQUENCE_DESC,
        .output = memory(&f, NULL, 16),
        .type = ZERUN_TYPE_F32,
        .begin = -2,
        .end = 1,
    };
    zerun_tasks_desc_t tasks = {
        .stype = ZERUN_STRUCTURE_TYPE_TASKS_DESC,
        .output = memory(&f, NULL, 24),
        .type = ZERUN_TYPE_I64,
        .begin = 1,
        .end = 3,
        .level = 7,
    };
    OK(zerunAppendSequence(f.builtins, f.list, &sequence, NO_EVENTS));
    OK(zerunAppendTasks(f.builtins, f.list, &tasks, NO_EVENTS));
    run(&f);
    SAME(sequence.output, ((float[]){-2, -1, 0, 0}));
    SAME(tasks.output, ((int64_t[]){0x107, 0x207, 0}));
    tear_down(&f);
}
