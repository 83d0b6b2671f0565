// Remap for a CPU whose registers hold a word of each work-item of a sub-group.
//
// Under a smooth map, such as a lens's, the taps of adjacent pixels lie close together. A sub-group
// then loads a window of each row of the source at once, and its work-items pick their taps by
// shuffles, which is cheaper than a load for each. Elsewhere it does as remap.cl, and the result is
// the same either way.
//
// A work-item covers one pixel of up to 4 bytes, and a sub-group lies in one row. The source has
// more than TAPS rows, of at least WINDOW_BYTES each.

#include "remap/blocks.h"

uint __attribute__((overloadable, convergent)) intel_sub_group_shuffle(uint value, uint lane);

#define WINDOW_LANES 16
// The most bytes that lie before a pixel in its first word.
#define SKIPPED_BYTES (PIXEL_BYTES % 4 == 0 ? 0 : PIXEL_BYTES % 2 == 0 ? 2 : 3)
#define TAP_WORDS ((SKIPPED_BYTES + TAPS * PIXEL_BYTES + 3) / 4)
#define MOST_TAP_WORDS 4
#define WINDOW_BYTES (4 * (WINDOW_LANES + TAP_WORDS - 1))
#define MOST_WINDOW_BYTES (4 * (WINDOW_LANES + MOST_TAP_WORDS - 1))

// TAPS + 1 rows, as a sub-group may cross from one row of the source into the next.
typedef struct {
    global const uchar *first_row;
    ulong pitch;
    // Where the work-item's first tap lies in it.
    uint byte;
    uint row;
} Window;

// It starts at the first work-item's taps, unless it would then reach past the source.
static Window window_for(private const Job *job, int2 first_tap) {
    uint byte = first_tap.x * PIXEL_BYTES, row = first_tap.y;
    uint row_bytes = (uint)job->layout.source_width * PIXEL_BYTES;
    uint left = min(sub_group_broadcast(byte, 0), row_bytes - WINDOW_BYTES);
    uint top = min(sub_group_broadcast(row, 0), sub_group_broadcast(row, WINDOW_LANES - 1));
    top = min(top, (uint)job->layout.source_height - TAPS - 1);
    ulong pitch = job->layout.source_pitch_bytes;
    return (Window){job->source + top * pitch + left, pitch, byte - left, row - top};
}

static bool holds_taps(Window window) {
    return (window.byte < 4 * WINDOW_LANES) & (window.row < 2);
}

// The words of a row of the window that lie in the columns of the work-item's taps.
static void pick_words(private uint *words, Window window, int row) {
    global const uchar *from = window.first_row + row * window.pitch;
    for (int word = 0; word < TAP_WORDS; word++) {
        uint loaded = LOAD(uint, from + 4 * (word + (size_t)get_sub_group_local_id()), 1);
        words[word] = intel_sub_group_shuffle(loaded, window.byte / 4);
    }
}

// The run of one `row` of taps. `upper` has the words of that row of the window, and gets the next.
static void pick_run(private uint *run, private uint *upper, Window window, int row) {
    uint lower[MOST_TAP_WORDS];
    pick_words(lower, window, row + 1);
    for (int word = 0; word < TAP_WORDS; word++) {
        run[word] = window.row == 0 ? upper[word] : lower[word];
        upper[word] = lower[word];
    }
    uint bits = SKIPPED_BYTES > 0 ? window.byte % 4 * 8 : 0;
    for (int word = 0; word < TAP_WORDS; word++) {
        uint next = word + 1 < TAP_WORDS ? run[word + 1] : 0;
        // In two steps, since a shift by 32 would be one by 0.
        run[word] = run[word] >> bits | next << 8 << (24 - bits);
    }
}

static void sample_window(private const Job *job, private uint *pixel, Window window,
                          float2 fraction) {
    uint upper[MOST_TAP_WORDS], run[MOST_TAP_WORDS];
    prefetch(window.first_row + (TAPS - 1 + PREFETCH_ROWS) * window.pitch, 1);
    pick_words(upper, window, 0);
    if (TAPS == NEAREST) {
        pick_run(run, upper, window, 0);
        put_pixel(pixel, 0, run);
        return;
    }

    float across[LANCZOS], down[LANCZOS];
    filter_weights(across, fraction.x);
    filter_weights(down, fraction.y);
    float4 sum = -0.0f;
    for (int row = 0; row < TAPS; row++) {
        pick_run(run, upper, window, row);
        sum = mad(next_weight(down), blend_run(job, run, across), sum);
    }
    put_value(pixel, 0, sum);
}

// For a whole sub-group whose positions are all well inside.
static void sample_together(private const Job *job, private uint *pixel, float2 position) {
    float2 whole = TAPS == NEAREST ? position : floor(position);
    Window window = window_for(job, convert_int2(whole) - TAPS_BEFORE);
    if (sub_group_all(holds_taps(window))) {
        sample_window(job, pixel, window, position - whole);
    } else {
        sample_inside(job, pixel, 0, position);
    }
}

__attribute__((intel_reqd_sub_group_size(WINDOW_LANES))) kernel void
remap_windows(global const uchar *restrict source, global uchar *restrict destination,
              global const uchar *restrict map, global const uchar *restrict second_map,
              Layout layout) {
    Job job = {source, destination, map, second_map, layout};
    size_t x = get_global_id(0), y = get_global_id(1);
    if (sub_group_all(is_in_destination(&job, x, y))) {
        float2 position;
        load_positions(&job, &position, x, y, 1);
        if (sub_group_all(is_well_inside(&job, position))) {
            uint pixel[PIXEL_WORDS];
            sample_together(&job, pixel, position);
            store_block(&job, x, y, pixel);
            return;
        }
    }
    remap_block(&job, x, y);
}
