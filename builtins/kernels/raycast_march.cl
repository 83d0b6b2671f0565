// Draws one brick of a volume, as a glowing cloud, as shaded iso-surfaces or as a maximum-intensity
// projection.
//
// A work-item follows the ray of one pixel. Each run of 256 work-items along x covers a tile of
// 16 x 16 pixels, or of 32 x 8 if IN_ROWS, and the ids along y are the rows of tiles. Pixels are
// 4-byte aligned, and voxels to their elements.

#include "raycast_cells.h"
#include "raycast_pixel.h"
#include "raycast_shade.h"

enum { CLOUD, SURFACES, PROJECTION };

#define MODE __spirv_SpecConstant(4, CLOUD)
#define ONE_SOURCE __spirv_SpecConstant(5, 0)
#define SKIP __spirv_SpecConstant(6, 1)
#define LIT __spirv_SpecConstant(7, 0)
#define IN_ROWS __spirv_SpecConstant(8, 0)

#define ISO (MODE == SURFACES)
#define MAXIMUM (MODE == PROJECTION)
// A projection follows the ray once for each source.
#define ONE_AT_A_TIME (ONE_SOURCE | MAXIMUM)

// The commonest march has a loop of its own for the interior.
#define BATCHED (ONE_AT_A_TIME & SCALARS_ONLY & LINEAR & !CHAINS & !ISO & !LIT)
#define BATCH 4
// How many samples before they are needed voxels are prefetched.
#define LOOK_AHEAD 16

#define OPAQUE 0.99f

typedef struct {
    Frame frame;
    Box brick;
    // Where the eight voxels of a sample are readable in every source, less the frame's slack.
    Box interior;
    Cells cells;
    // The viewport's first pixel in the frame.
    int2 corner;
    uint source_count;
    uint plane_count;
    uint planes_at;
    // How many samples a ray takes before it looks for empty space again.
    float run;
    uint specular;
    uint show_bricks;
    // Whether earlier launches left the colours of nearer bricks.
    uint behind_others;
    uint padding[3];
} March;

// What stays the same along a ray.
typedef struct {
    Ray ray;
    Times interior;
    const Metric *metric;
    float opacity_factor;
    Bytes tables;
    global const Source *sources;
    uint source_count;
    // Read once, so that the commonest march keeps its source in registers.
    Source only_source;
} Path;

// What a ray has met so far.
typedef struct {
    float time;
    float4 colour;
    // In iso mode, once the colour is opaque: whose surface the sample before `time` hit.
    uint hit;
    // In a projection: the greatest value, or NaN if there has been none.
    float peak;
} Progress;

// Neighbouring rays read neighbouring voxels, so a vector of 8, 16 or 32 work-items is a block of
// 4 x 2, 4 x 4 or 8 x 4 pixels. A GPU pays for each cache line that a load touches, so there the
// work-items go along the tile's rows.
static int2 pixel_in_tiles(void) {
    uint id = get_global_id(0);
    if (IN_ROWS)
        return (int2)((id & 31) | (id >> 3 & ~31u), (id >> 5 & 7) | (uint)get_global_id(1) << 3);
    uint x = (id & 3) | (id >> 2 & 4) | (id >> 3 & 8) | (id >> 4 & ~15u);
    uint y = (id >> 2 & 3) | (id >> 3 & 4) | (id >> 4 & 8) | (uint)get_global_id(1) << 4;
    return (int2)(x, y);
}

static Source source_of(const Path *path, uint index) {
    if (ONE_AT_A_TIME)
        return path->only_source;
    return path->sources[index];
}

static global const float4 *colour_of(const Path *path, Source source, uint entry) {
    uint offset = entry * (uint)sizeof(float4);
    return (global const float4 *)(path->tables + source.colours_at + offset);
}

static bool is_interior(const Path *path, float time) {
    return (time >= path->interior.first) & (time < path->interior.end);
}

static float sample_at(const Path *path, Source source, float time) {
    bool interior = !BATCHED && is_interior(path, time);
    return value_at(source, path->tables, point_at(path->ray, time), interior);
}

// In volume mode a table's alphas are weighted.
static global const float4 *classify(const Path *path, Source source, float time) {
    return colour_of(path, source, entry_of(source, sample_at(path, source, time)));
}

static Slope slope_at(const Path *path, Source source, float time) {
    return measure_slope(source, path->tables, point_at(path->ray, time), path->ray.stride,
                         path->metric);
}

static float4 emission(const Path *path, uint index, float time) {
    Source source = source_of(path, index);
    float4 entry = *classify(path, source, time);
    if (LIT && entry.w > 0.0f)
        entry.xyz = shade_cloud(entry.xyz, slope_at(path, source, time));
    return entry;
}

// The sources' mean colour, weighted by their alphas, and the sum of those.
static float4 joint_emission(const Path *path, float time) {
    float4 sum = 0.0f;
    for (uint i = 0; i < path->source_count; i++) {
        float4 entry = emission(path, i, time);
        sum = mad((float4)entry.w, (float4)(entry.xyz, 1.0f), sum);
    }
    return (float4)(sum.xyz * (1.0f / fmax(sum.w, FLT_MIN)), sum.w);
}

static void absorb(const Path *path, Progress *progress, float4 entry) {
    float alpha = entry.w * path->opacity_factor;
    float share = (1.0f - progress->colour.w) * (alpha < 1.0f ? alpha : 1.0f);
    progress->colour = mad((float4)share, (float4)(entry.xyz, 1.0f), progress->colour);
}

static void test_surface(Progress *progress, global const float4 *entry, uint source_index) {
    if (((global const float *)entry)[3] >= 0.5f) {
        progress->colour.w = 1.0f;
        progress->hit = source_index;
    }
}

// No later sample matters once one has reached the table's last entry.
static void raise_peak(Source source, Progress *progress, float value) {
    progress->peak = fmax(progress->peak, value);
    progress->colour.w = table_position(source, progress->peak) >= source.entries - 1 ? 1.0f : 0.0f;
}

static bool goes_on(const Progress *progress, float end) {
    return (progress->time < end) & (progress->colour.w <= OPAQUE);
}

static void take_sample(const Path *path, Progress *progress) {
    float time = progress->time;
    for (uint i = 0; ISO && i < path->source_count; i++)
        test_surface(progress, classify(path, source_of(path, i), time), i);
    if (MAXIMUM)
        raise_peak(path->only_source, progress, sample_at(path, path->only_source, time));
    else if (!ISO)
        absorb(path, progress, ONE_SOURCE ? emission(path, 0, time) : joint_emission(path, time));
    progress->time += 1.0f;
}

// Takes several interior samples stage by stage, so that a load is under way long before its value
// is needed. Those from `end` on repeat the first, and count for nothing.
static void take_batch(const Path *path, Progress *progress, float end) {
    Source source = path->only_source;
    float later = fmin(progress->time + LOOK_AHEAD, path->interior.end - 0.5f);
    prefetch_around(source, interior_taps(source, point_at(path->ray, later)));
    Taps taps[BATCH];
    float values[BATCH];
    uint entries[BATCH];
    for (int i = 0; i < BATCH; i++) {
        float time = progress->time + i;
        taps[i] = interior_taps(source, point_at(path->ray, time < end ? time : progress->time));
    }
    for (int i = 0; i < BATCH; i++) {
        values[i] = rescale(source, blend_interior(source, taps[i])).x;
        entries[i] = entry_of(source, values[i]);
    }
    if (MAXIMUM) {
        raise_peak(source, progress, fmax(fmax(values[0], values[1]), fmax(values[2], values[3])));
        for (int i = 0; i < BATCH; i++)
            progress->time += progress->time < end ? 1.0f : 0.0f;
        return;
    }
    for (int i = 0; i < BATCH; i++) {
        bool counts = goes_on(progress, end);
        float4 entry = *colour_of(path, source, entries[i]);
        absorb(path, progress, (float4)(entry.xyz, counts ? entry.w : 0.0f));
        progress->time += counts ? 1.0f : 0.0f;
    }
}

// May stop sooner, where the ray leaves the interior.
static void march_until(const Path *path, Progress *progress, float end) {
    while (goes_on(progress, end) && !(BATCHED && is_interior(path, progress->time)))
        take_sample(path, progress);
    end = fmin(end, path->interior.end);
    while (BATCHED && goes_on(progress, end))
        take_batch(path, progress, end);
}

// The first time, from `time` on, at which the ray is in a cell that may show.
static float skip_empty(Ray ray, const March *march, Bytes distances, float time, float end) {
    float3 origin = convert_float3(march->cells.origin.xyz) - 0.5f;
    float3 forwards = copysign((float3)1.0f, ray.stride);
    float3 steps_per_voxel = 1.0f / fmax(fabs(ray.stride), 0x1p-60f);
    while (time < end) {
        float3 point = point_at(ray, time) - origin;
        int3 cell = convert_int3(point) >> CELL_BITS;
        int cells_to_go = distances[cell_index(&march->cells, cell)];
        if (cells_to_go == 0)
            break;
        // All of a cube around the cell is empty. Go to the first sample that may lie outside it.
        float3 from_centre = point - convert_float3((cell << CELL_BITS) + CELL / 2);
        float half_side = cells_to_go * CELL - CELL / 2 - march->frame.slack;
        float steps = least_of((half_side - from_centre * forwards) * steps_per_voxel);
        time += floor(fmax(steps, 0.0f)) + 1.0f;
    }
    return time;
}

static float3 surface_colour(const Path *path, const March *march, uint index, float time) {
    Source source = source_of(path, index);
    Slope slope = slope_at(path, source, time);
    return shade_surface(classify(path, source, time)->xyz, slope, march->specular);
}

static Progress follow(const Path *path, const March *march, Bytes distances, Times times) {
    Progress progress = {times.first, 0.0f, 0, NAN};
    while (goes_on(&progress, times.end)) {
        float end = times.end;
        if (SKIP) {
            progress.time = skip_empty(path->ray, march, distances, progress.time, end);
            end = fmin(progress.time + march->run, end);
        }
        march_until(path, &progress, end);
    }
    return progress;
}

static float4 project(Path path, const March *march, Bytes distances, Times times) {
    float4 sum = 0.0f;
    for (uint i = 0; i < path.source_count; i++) {
        Source source = path.only_source = path.sources[i];
        float peak = follow(&path, march, distances, times).peak;
        float4 entry = *colour_of(&path, source, entry_of(source, peak));
        sum = mad((float4)entry.w, (float4)(entry.xyz, 1.0f), sum);
    }
    return fmin(sum, 1.0f);
}

static float4 trace(const Path *path, const March *march, Bytes distances, Times times) {
    Progress progress = follow(path, march, distances, times);
    if (!ISO)
        return progress.colour;
    // Little stays live while a surface is shaded, which takes all of an Intel GPU's registers.
    uint hit = progress.colour.w > OPAQUE ? progress.hit : path->source_count;
    float3 colour = 0.0f;
    for (uint i = 0; i < path->source_count; i++) {
        if (hit == i)
            colour = surface_colour(path, march, i, progress.time - 1.0f);
    }
    return (float4)(colour, hit < path->source_count ? 1.0f : 0.0f);
}

kernel void raycast_march(global uchar *pixels, global const float4 *nearer, Bytes tables,
                          global const Source *sources, Bytes distances, Target target,
                          March march, SIXTEEN_NAMED) {
    int2 pixel = pixel_in_tiles();
    if (pixel.x >= target.size.x || pixel.y >= target.size.y)
        return;

    Times times;
    global const float4 *planes = (global const float4 *)(tables + march.planes_at);
    Ray ray = cast_ray(&march.frame, pixel + march.corner, planes, march.plane_count, &times);
    times = exactly_within(times, ray, march.brick, march.frame.slack);

    float4 colour = 0.0f;
    if (times.first < times.end) {
        float3 world_stride = to_world(&march.frame.metric, ray.stride);
        Path path = {
            .ray = ray,
            .interior = roughly_within(times, ray, march.interior),
            .metric = &march.frame.metric,
            .opacity_factor = sqrt(dot3(world_stride, world_stride)),
            .tables = tables,
            .sources = sources,
            .source_count = ONE_SOURCE ? 1 : march.source_count,
            .only_source = *sources,
        };
        colour = MAXIMUM ? project(path, &march, distances, times)
                         : trace(&path, &march, distances, times);
        if (march.show_bricks && colour.w <= OPAQUE)
            colour = over(colour, (float4)((float3)0.0f, fmin(10.0f * path.opacity_factor, 1.0f)));
    }
    if (march.behind_others)
        colour = over(nearer[(ulong)pixel.y * target.size.x + pixel.x], colour);
    store_pixel(pixels, &target, pixel, colour);
}
