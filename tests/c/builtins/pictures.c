// Remap, labelling and the exclusion of labels.
#include "builtins.h"

CASE(remap_reads_every_field) {
    Fixture f = set_up();
    const int16_t source[2][3] = {{0, 100, -1}, {-200, 300, -1}};
    const float x[] = {0.5f, -0.5f, 9}, y[] = {0, 1, 0};
    zerun_remap_desc_t desc = {
        .stype = ZERUN_STRUCTURE_TYPE_REMAP_DESC,
        .type = ZERUN_TYPE_I16,
        .channels = 1,
        .source = {memory(&f, source, sizeof source), .rowPitch = sizeof source[0]},
        .sourceSize = {2, 2},
        .destination = {memory(&f, NULL, 6)},
        .size = {3, 1},
        .mapForm = ZERUN_MAP_F32_PLANES,
        .map = {memory(&f, x, sizeof x)},
        .secondMap = {memory(&f, y, sizeof y)},
        .relative = true,
        .precision = ZERUN_PRECISION_EXACT,
        .borderValue = {-7},
    };
    OK(zerunAppendRemap(f.builtins, f.list, &desc, NO_EVENTS));
    run(&f);
    SAME(desc.destination.ptr, ((int16_t[]){50, 50, -7}));

    desc.interpolation = ZERUN_INTERPOLATION_NEAREST;
    desc.border = ZERUN_BORDER_WRAP;
    OK(zerunAppendRemap(f.builtins, f.list, &desc, NO_EVENTS));
    run(&f);
    SAME(desc.destination.ptr, ((int16_t[]){0, -200, 100}));
    tear_down(&f);
}

CASE(remap_takes_many_channels_and_wide_labels) {
    Fixture f = set_up();
    const uint32_t source[2][5] = {{1, 2, 3, 4, 5}, {4000000001, 7, 8, 9, 10}};
    zerun_remap_desc_t desc = {
        .stype = ZERUN_STRUCTURE_TYPE_REMAP_DESC,
        .type = ZERUN_TYPE_U32,
        .channels = 5,
        .source = {memory(&f, source, sizeof source)},
        .sourceSize = {2, 1},
        .destination = {memory(&f, NULL, sizeof source)},
        .size = {2, 1},
        .map = {memory(&f, (float[]){1, 0, 9, 0}, sizeof(float[4]))},
        .interpolation = ZERUN_INTERPOLATION_NEAREST,
        .borderValue = {11, 12, 13, 14},
    };
    OK(zerunAppendRemap(f.builtins, f.list, &desc, NO_EVENTS));
    run(&f);
    SAME(desc.destination.ptr, ((uint32_t[]){4000000001, 7, 8, 9, 10, 11, 12, 13, 14, 11}));
    tear_down(&f);
}

CASE(labelling_reads_every_field) {
    Fixture f = set_up();
    const uint8_t values[2][3] = {{5, 0, 7}, {0, 5, 7}};
    zerun_label_components_desc_t desc = {
        .stype = ZERUN_STRUCTURE_TYPE_LABEL_COMPONENTS_DESC,
        .type = ZERUN_TYPE_U8,
        .input = memory(&f, values, sizeof values),
        .output = memory(&f, NULL, sizeof(uint32_t[6])),
        .count = memory(&f, NULL, sizeof(uint32_t)),
        .extent = {3, 2, 1},
    };
    OK(zerunAppendLabelComponents(f.builtins, f.list, &desc, NO_EVENTS));
    run(&f);
    SAME(desc.output, ((uint32_t[]){1, 0, 2, 0, 1, 2}));
    desc.connectivity = ZERUN_CONNECTIVITY_FACES;
    OK(zerunAppendLabelComponents(f.builtins, f.list, &desc, NO_EVENTS));
    run(&f);
    SAME(desc.output, ((uint32_t[]){1, 0, 2, 0, 3, 2}));
    EQUAL(*desc.count, 3);
    desc.binary = true;
    OK(zerunAppendLabelComponents(f.builtins, f.list, &desc, NO_EVENTS));
    run(&f);
    SAME(desc.output, ((uint32_t[]){1, 0, 2, 0, 2, 2}));
    tear_down(&f);
}

// The list is replayed on other input, so its working memory must outlive the append.
CASE(exclusion_replays) {
    Fixture f = set_up();
    const uint16_t ids[3][4] = {{3, 0, 0, 0}, {40, 500, 9, 0}, {0, 0, 0, 0}};
    uint16_t* input = memory(&f, ids, sizeof ids);
    zerun_exclude_edges_desc_t desc = {
        .stype = ZERUN_STRUCTURE_TYPE_EXCLUDE_EDGES_DESC,
        .type = ZERUN_TYPE_U16,
        .input = input,
        .output = memory(&f, NULL, sizeof ids),
        .counts = memory(&f, NULL, 8),
        .extent = {4, 3, 1},
        .ignoreAxis = {true, false, false},
    };
    OK(zerunAppendExcludeEdges(f.builtins, f.list, &desc, NO_EVENTS));
    OK(zeCommandListClose(f.list));
    execute(f.list);
    SAME(desc.output, ((uint16_t[]){0, 0, 0, 0, 2, 3, 1, 0, 0, 0, 0, 0}));
    SAME(desc.counts, ((uint32_t[]){3, 1}));

    input[11] = 9;
    execute(f.list);
    SAME(desc.output, ((uint16_t[]){0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 0, 0}));
    SAME(desc.counts, ((uint32_t[]){2, 2}));

    OK(zeCommandListReset(f.list));
    desc.keepIds = true;
    OK(zerunAppendExcludeEdges(f.builtins, f.list, &desc, NO_EVENTS));
    run(&f);
    SAME(desc.output, ((uint16_t[]){0, 0, 0, 0, 40, 500, 0, 0, 0, 0, 0, 0}));
    tear_down(&f);
}
