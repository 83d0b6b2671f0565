// The block of pixels that a work-item covers.

#include "samples.h"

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

static void remap_block(private const Job *job, size_t x, size_t y) {
    size_t row_step = get_local_size(1);
    float2 positions[MOST_BLOCK_PIXELS];
    uint block[MOST_BLOCK_WORDS];

    if (is_in_destination(job, x + COLUMNS - 1, y + (ROWS - 1) * row_step)) {
        for (int row = 0; row < ROWS; row++) {
            load_positions(job, positions + row * COLUMNS, x, y + row * row_step, COLUMNS);
        }
        if (all_well_inside(job, positions)) {
            sample_block(job, block, positions);
            store_block(job, x, y, block);
            return;
        }
        if (BORDER == CONSTANT && !any_sampled(job, positions)) {
            fill_block(job, block);
            store_block(job, x, y, block);
            return;
        }
        if (BLOCK_PIXELS == 1) {
            remap_pixel(job, x, y, positions[0]);
        }
    }
    if (BLOCK_PIXELS > 1) {
        remap_one_by_one(job, x, y);
    }
}
