// Finds the least and greatest finite value of a source's chain over a brick.
//
// Each group of `raycast_scan_range` covers some rows of one slice, and one group of
// `raycast_join_ranges` joins what they found. Groups are rows of at most 256 work-items. Voxels
// are aligned to their elements.

#include "raycast_source.h"

#define LARGEST_GROUP 256
#define NO_VALUES (float2)(INFINITY, -INFINITY)

typedef struct {
    // The brick, counted in the readable box.
    int4 first;
    int4 extent;
    int rows_per_group;
    uint padding[3];
} Scan;

static float2 join(float2 a, float2 b) {
    return (float2)(b.x < a.x ? b.x : a.x, b.y > a.y ? b.y : a.y);
}

static void store_joined(global float *result, local float2 *shared, float2 range) {
    uint id = get_local_id(0);
    uint size = get_local_size(0);
    shared[id] = range;
    for (uint gap = 1u << (31 - clz(size)); gap > 0; gap >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < gap && id + gap < size)
            shared[id] = join(shared[id], shared[id + gap]);
    }
    if (id == 0)
        vstore2(shared[0], 0, result);
}

kernel void raycast_scan_range(global float *ranges, Bytes tables, global const Source *sources,
                               Scan scan, Named voxels) {
    local float2 shared[LARGEST_GROUP];
    Source source = *sources;
    int first_row = get_group_id(0) * scan.rows_per_group;
    int end_row = min(first_row + scan.rows_per_group, scan.extent.y);
    int slice = get_group_id(1);

    float2 range = NO_VALUES;
    for (int y = first_row; y < end_row; y++) {
        int3 first = scan.first.xyz + (int3)(0, y, slice);
        Bytes row = (Bytes)source.address + offset_of(source, first);
        for (size_t x = get_local_id(0); x < scan.extent.x; x += get_local_size(0)) {
            float4 components = read_components(source, row + (long)x * column_pitch(source));
            float value = run_chain(source, tables, components);
            range = join(range, (float2)(isfinite(value) ? value : NAN));
        }
    }
    store_joined(ranges + 2 * (slice * get_num_groups(0) + get_group_id(0)), shared, range);
}

kernel void raycast_join_ranges(global float *result, global const float2 *ranges, ulong count) {
    local float2 shared[LARGEST_GROUP];
    float2 range = NO_VALUES;
    for (size_t i = get_local_id(0); i < count; i += get_local_size(0))
        range = join(range, ranges[i]);
    store_joined(result, shared, range);
}

// A work-item copies one source. If its bit of `measured` is set, it takes its range from `ranges`.
kernel void raycast_fit_ranges(global Source *fitted, global const Source *sources,
                               global const float2 *ranges, uint count, uint measured,
                               float round_up) {
    uint index = get_global_id(0);
    if (index >= count)
        return;
    global Source *source = fitted + index;
    *source = sources[index];
    if (measured >> index & 1 && ranges[index].x < ranges[index].y) {
        // Halves, because the whole width may overflow.
        float2 halves = 0.5f * ranges[index];
        float scale = 0.5f * (source->entries - 1) / (halves.y - halves.x);
        source->range_low = ranges[index].x;
        source->range_scale = fmin(scale * round_up, FLT_MAX);
    }
}
