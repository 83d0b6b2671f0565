// Samples one position.

#include "job.h"

#include "filters.h"
#include "pixels.h"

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

static float4 blend_run(private const Job *job, private const uint *run,
                        private const float *weights) {
    float4 sum = -0.0f;
    for (int tap = 0; tap < TAPS; tap++) {
        sum = mad(weights[tap], pixel_value(run, tap, job->layout.zero), sum);
    }
    return sum;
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
        float4 row_sum = blend_run(job, run, across);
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
