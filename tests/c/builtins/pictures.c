// Remap and the exclusion of labels.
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
