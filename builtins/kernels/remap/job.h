// The arguments, and the positions and addresses that follow from them.

#include "settings.h"
#include "words.h"

#include "borders.h"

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
