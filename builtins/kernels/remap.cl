// Remap: the pixel (x, y) of the destination is the source sampled at the position map(x, y).
//
// A work-item covers a block of COLUMNS x ROWS pixels. When all their taps lie well inside the
// source it loads each row of taps as one run of bytes. Otherwise it goes pixel by pixel and tap by
// tap. Both ways do the same arithmetic in the same order, so the choice never shows in the result.
// No alignment is assumed beyond what the constants state.

#include "remap/settings.h"
#include "remap/words.h"

#include "remap/borders.h"
#include "remap/filters.h"
#include "remap/pixels.h"

#define FARTHEST_POSITION 0x1p24f
// A CPU works along rows. It prefetches the maps this far ahead, and the source this far below the
// taps, which also suits maps that turn the picture.
#define PREFETCH_PIXELS 256
#define PREFETCH_ROWS 6

typedef struct {
    ulong source_pitch_bytes;
    ulong destination_pitch_bytes;
    ulong map_pitch_bytes;
    ulong second_map_pitch_bytes;
    int source_width;
    int source_height;
    int width;
    int height;
    // Below these positions, every run of taps ends inside the source.
    float inside_right;
    float inside_bottom;
    uint border_pixel[PIXEL_WORDS];
    // Hides a constant from compilers. Added to a loop's bound, it keeps the loop rolled.
    int zero;
    // From one pixel to the next, if channels are taken in groups.
    uint pixel_pitch_bytes;
} Layout;

typedef struct {
    global const uchar *source;
    global uchar *destination;
    global const uchar *map;
    global const uchar *second_map;
    Layout layout;
} Job;

static float2 finish_position(float2 position, uint x, uint y) {
    if (TAPS == NEAREST && MAP_FORM == FIXED_POINT) {
        position = floor(position + 0.5f);
    } else if (GRID_32 && MAP_FORM != FIXED_POINT) {
        position = rint(position * 32) * 0x1p-5f;
    }
    if (RELATIVE) {
        position += (float2)((int)x, (int)y);
    }
    return TAPS == NEAREST ? rint(position) : position;
}

// The positions of `count` pixels from (x, y) on.
static void load_positions(private const Job *job, private float2 *positions, size_t x, size_t y,
                           int count) {
    int first_bytes = MAP_FORM == FLOAT_PAIRS ? 8 : 4;
    int second_bytes = MAP_FORM == FLOAT_PLANES ? 4 : MAP_FORM == FIXED_POINT ? 2 : 0;
    global const uchar *map = job->map + y * job->layout.map_pitch_bytes + x * first_bytes;
    global const uchar *second_map =
        job->second_map + y * job->layout.second_map_pitch_bytes + x * second_bytes;
    uint first[2 * MOST_BLOCK_PIXELS], second[MOST_BLOCK_PIXELS];
    load_words(first, map, count * first_bytes, MAP_ALIGNMENT);
    load_words(second, second_map, count * second_bytes, MAP_ALIGNMENT);
    if (AS_LANES) {
        prefetch(map + PREFETCH_PIXELS * first_bytes, 1);
        prefetch(second_map + PREFETCH_PIXELS * second_bytes, 1);
    }

    for (int pixel = 0; pixel < count; pixel++) {
        float2 position;
        if (MAP_FORM == FLOAT_PAIRS) {
            position = (float2)(as_float(first[2 * pixel]), as_float(first[2 * pixel + 1]));
        } else if (MAP_FORM == FLOAT_PLANES) {
            position = (float2)(as_float(first[pixel]), as_float(second[pixel]));
        } else {
            position = (float2)((int)(first[pixel] << 16) >> 16, (int)first[pixel] >> 16);
        }
        if (MAP_FORM == FIXED_POINT) {
            int fraction = get_field(second, 2 * pixel, 2);
            position += (float2)(fraction & 31, fraction >> 5 & 31) * 0x1p-5f;
        }
        positions[pixel] = finish_position(position, x + pixel, y);
    }
}

static uint pixel_pitch(private const Job *job) {
    return IN_GROUPS ? job->layout.pixel_pitch_bytes : PIXEL_BYTES;
}

static global uchar *destination_at(private const Job *job, size_t x, size_t y) {
    return job->destination + y * job->layout.destination_pitch_bytes + x * pixel_pitch(job);
}

// The address of the pixel (x, y + rows). With `rows` apart, the rows of taps share one offset.
static global const uchar *source_at(private const Job *job, uint x, uint y, int rows) {
    ulong pitch = job->layout.source_pitch_bytes;
    global const uchar *base = job->source + rows * pitch;
    if (LONG_OFFSETS) {
        return base + (y * pitch + (ulong)x * pixel_pitch(job));
    }
    return base + (y * (uint)pitch + x * pixel_pitch(job));
}

static bool is_well_inside(private const Job *job, float2 position) {
    return (position.x >= TAPS_BEFORE) & (position.x < job->layout.inside_right) &
           (position.y >= TAPS_BEFORE) & (position.y < job->layout.inside_bottom);
}

static float2 bounded(float2 position) {
    return fmin(fmax(position, -FARTHEST_POSITION), FARTHEST_POSITION);
}

static bool is_sampled(private const Job *job, float2 position) {
    int2 pixel = convert_int2(floor(bounded(position)));
    bool across = reaches_source(pixel.x, job->layout.source_width);
    bool down = reaches_source(pixel.y, job->layout.source_height);
    return across & down & (position.x == position.x) & (position.y == position.y);
}

static void load_run(private const Job *job, private uint *run, global const uchar *from) {
    if (IN_GROUPS) {
        for (int tap = 0; tap < TAPS; tap++) {
            uint words[PIXEL_WORDS];
            load_words(words, from + tap * pixel_pitch(job), PIXEL_BYTES, SOURCE_ALIGNMENT);
            put_pixel(run, tap, words);
        }
    } else if (REALIGN) {
        load_realigned(run, from, RUN_BYTES);
    } else {
        load_words(run, from, RUN_BYTES, SOURCE_ALIGNMENT);
    }
}

// Sets pixel `column` of `result`.
static void sample_inside(private const Job *job, private uint *result, int column,
                          float2 position) {
    float2 whole = TAPS == NEAREST ? position : floor(position);
    int2 first = convert_int2(whole) - TAPS_BEFORE;
    uint run[RUN_WORDS];
    if (AS_LANES) {
        prefetch(source_at(job, first.x, first.y, TAPS - 1 + PREFETCH_ROWS), 1);
    }
    if (TAPS == NEAREST) {
        load_run(job, run, source_at(job, first.x, first.y, 0));
        put_pixel(result, column, run);
        return;
    }

    float across[LANCZOS], down[LANCZOS];
    filter_weights(across, position.x - whole.x);
    filter_weights(down, position.y - whole.y);
    float4 sum = -0.0f;
    int rows = TAPS == LANCZOS ? TAPS + job->layout.zero : TAPS;
    for (int row = 0; row < rows; row++) {
        load_run(job, run, source_at(job, first.x, first.y, row));
        float4 row_sum = -0.0f;
        for (int tap = 0; tap < TAPS; tap++) {
            row_sum = mad(across[tap], pixel_value(run, tap, job->layout.zero), row_sum);
        }
        sum = mad(next_weight(down), row_sum, sum);
    }
    put_value(result, column, sum);
}

static void load_tap(private const Job *job, private uint *tap, int x_phase, int y_phase,
                     private const uint *outside) {
    uint width = job->layout.source_width, height = job->layout.source_height;
    uint x = pixel_at(x_phase, width), y = pixel_at(y_phase, height);
    if (!BOUNDED || ((x < width) & (y < height))) {
        load_words(tap, source_at(job, x, y, 0), PIXEL_BYTES, SOURCE_ALIGNMENT);
    } else {
        put_pixel(tap, 0, outside);
    }
}

// Replaces `pixel`, which is what the taps that miss the source read.
static void sample_anywhere(private const Job *job, private uint *pixel, float2 position) {
    int width = job->layout.source_width, height = job->layout.source_height;
    float2 whole = floor(position);
    int2 first = convert_int2(whole) - TAPS_BEFORE;
    int first_x_phase = phase_of(first.x, width), y_phase = phase_of(first.y, height);
    if (TAPS == NEAREST) {
        load_tap(job, pixel, first_x_phase, y_phase, pixel);
        return;
    }

    float across[LANCZOS], down[LANCZOS];
    filter_weights(across, position.x - whole.x);
    filter_weights(down, position.y - whole.y);
    float4 sum = -0.0f;
    for (int row = 0; row < TAPS + job->layout.zero; row++) {
        float4 row_sum = -0.0f;
        int x_phase = first_x_phase;
        for (int tap = 0; tap < TAPS; tap++) {
            uint words[PIXEL_WORDS];
            load_tap(job, words, x_phase, y_phase, pixel);
            row_sum = mad(across[tap], pixel_value(words, 0, job->layout.zero), row_sum);
            x_phase = next_phase(x_phase, width);
        }
        sum = mad(next_weight(down), row_sum, sum);
        y_phase = next_phase(y_phase, height);
    }
    put_value(pixel, 0, sum);
}

static void remap_pixel(private const Job *job, size_t x, size_t y, float2 position) {
    global uchar *destination = destination_at(job, x, y);
    uint pixel[PIXEL_WORDS];
    if (BORDER == TRANSPARENT) {
        load_words(pixel, destination, PIXEL_BYTES, DESTINATION_ALIGNMENT);
    } else {
        put_pixel(pixel, 0, job->layout.border_pixel);
    }
    if (is_sampled(job, position)) {
        sample_anywhere(job, pixel, bounded(position));
    }
    store_words(destination, pixel, PIXEL_BYTES, DESTINATION_ALIGNMENT);
}

// Each row of a block starts at a word.
static private uint *block_row(private uint *block, int row) {
    return block + row * ((COLUMNS * PIXEL_BYTES + 3) / 4);
}

static void sample_in_block(private const Job *job, private uint *block,
                            private const float2 *positions, int pixel) {
    if (pixel < BLOCK_PIXELS) {
        sample_inside(job, block_row(block, pixel / COLUMNS), pixel % COLUMNS, positions[pixel]);
    }
}

// Intel's compiler would not unroll a loop this large, and would put the block in memory.
static void sample_block(private const Job *job, private uint *block,
                         private const float2 *positions) {
    sample_in_block(job, block, positions, 0);
    sample_in_block(job, block, positions, 1);
    sample_in_block(job, block, positions, 2);
    sample_in_block(job, block, positions, 3);
}

static void fill_block(private const Job *job, private uint *block) {
    for (int pixel = 0; pixel < BLOCK_PIXELS; pixel++) {
        put_pixel(block_row(block, pixel / COLUMNS), pixel % COLUMNS, job->layout.border_pixel);
    }
}

static void store_block(private const Job *job, size_t x, size_t y, private uint *block) {
    for (int row = 0; row < ROWS; row++) {
        global uchar *destination = destination_at(job, x, y + row * get_local_size(1));
        private uint *words = block_row(block, row);
        if (STREAMING) {
            __builtin_nontemporal_store(words[0], (global uint *)destination);
        } else {
            store_words(destination, words, COLUMNS * PIXEL_BYTES, DESTINATION_ALIGNMENT);
        }
    }
}

static bool all_well_inside(private const Job *job, private const float2 *positions) {
    bool all = true;
    for (int pixel = 0; pixel < BLOCK_PIXELS; pixel++) {
        all &= is_well_inside(job, positions[pixel]);
    }
    return all;
}

static bool any_sampled(private const Job *job, private const float2 *positions) {
    bool any = false;
    for (int pixel = 0; pixel < BLOCK_PIXELS; pixel++) {
        any |= is_sampled(job, positions[pixel]);
    }
    return any;
}

// On a CPU only x differs between the lanes, so this takes one comparison of vectors.
static bool is_in_destination(private const Job *job, size_t x, size_t y) {
    return (int)x < ((int)y < job->layout.height ? job->layout.width : 0);
}

static void remap_one_by_one(private const Job *job, size_t first_x, size_t first_y) {
    for (int pixel = 0; pixel < BLOCK_PIXELS + job->layout.zero; pixel++) {
        size_t x = first_x + pixel % COLUMNS, y = first_y + pixel / COLUMNS * get_local_size(1);
        if (is_in_destination(job, x, y)) {
            float2 position;
            load_positions(job, &position, x, y, 1);
            remap_pixel(job, x, y, position);
        }
    }
}

kernel void remap(global const uchar *restrict source, global uchar *restrict destination,
                  global const uchar *restrict map, global const uchar *restrict second_map,
                  Layout layout) {
    size_t to_group = IN_GROUPS ? get_group_id(2) * PIXEL_BYTES : 0;
    Job job = {source + to_group, destination + to_group, map, second_map, layout};
    size_t x = get_global_id(0) * COLUMNS, row_step = get_local_size(1);
    size_t y = get_group_id(1) * row_step * ROWS + get_local_id(1);
    float2 positions[MOST_BLOCK_PIXELS];
    uint block[MOST_BLOCK_WORDS];

    if (is_in_destination(&job, x + COLUMNS - 1, y + (ROWS - 1) * row_step)) {
        for (int row = 0; row < ROWS; row++) {
            load_positions(&job, positions + row * COLUMNS, x, y + row * row_step, COLUMNS);
        }
        if (all_well_inside(&job, positions)) {
            sample_block(&job, block, positions);
            store_block(&job, x, y, block);
            return;
        }
        if (BORDER == CONSTANT && !any_sampled(&job, positions)) {
            fill_block(&job, block);
            store_block(&job, x, y, block);
            return;
        }
        if (BLOCK_PIXELS == 1) {
            remap_pixel(&job, x, y, positions[0]);
        }
    }
    if (BLOCK_PIXELS > 1) {
        remap_one_by_one(&job, x, y);
    }
}
