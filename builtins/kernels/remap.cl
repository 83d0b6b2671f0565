// Remap: the pixel (x, y) of the destination is the source sampled at the position map(x, y).
//
// A work-item covers a block of COLUMNS x ROWS pixels. When all their taps lie well inside the
// source it loads each row of taps as one run of bytes. Otherwise it goes pixel by pixel and tap by
// tap. Both ways do the same arithmetic in the same order, so the choice never shows in the result.
// No alignment is assumed beyond what the constants state.

#include "remap/blocks.h"

kernel void remap(global const uchar *restrict source, global uchar *restrict destination,
                  global const uchar *restrict map, global const uchar *restrict second_map,
                  Layout layout) {
    size_t to_group = IN_GROUPS ? get_group_id(2) * PIXEL_BYTES : 0;
    Job job = {source + to_group, destination + to_group, map, second_map, layout};
    size_t x = get_global_id(0) * COLUMNS;
    remap_block(&job, x, get_group_id(1) * get_local_size(1) * ROWS + get_local_id(1));
}
