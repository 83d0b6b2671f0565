// Samples a source at a point of grid space.

#include "raycast_source.h"

#define LINEAR __spirv_SpecConstant(3, 1)

#define BLEND(a, b, t) mad(t, (b) - (a), a)

// Two scalars that are neighbours in x.
static inline float2 read_pair(Source source, Bytes row, long offset) {
    Bytes left = row + offset, right = left + column_pitch(source);
    if (REORDERED)
        return (float2)(read_element(source, left), read_element(source, right));
    return READ(2, source, left);
}

// The eight voxels around a point that lies between the centres of the readable box's outermost.
typedef struct {
    long offset;
    float3 share;
} Taps;

static inline Taps interior_taps(Source source, float3 point) {
    float3 from_first = point - (convert_float3(source.low) + 0.5f);
    int3 corner = convert_int3(from_first);
    return (Taps){offset_of(source, corner), from_first - convert_float3(corner)};
}

// Blends scalars, with one load for two neighbours in x.
static inline float blend_interior(Source source, Taps taps) {
    Bytes front = (Bytes)source.address;
    Bytes back = front + source.slice_pitch_bytes;
    float2 front_low = read_pair(source, front, taps.offset);
    float2 front_high = read_pair(source, front + source.row_pitch_bytes, taps.offset);
    float2 back_low = read_pair(source, back, taps.offset);
    float2 back_high = read_pair(source, back + source.row_pitch_bytes, taps.offset);
    float4 left = (float4)(front_low.x, front_high.x, back_low.x, back_high.x);
    float4 right = (float4)(front_low.y, front_high.y, back_low.y, back_high.y);
    float4 rows = BLEND(left, right, (float4)taps.share.x);
    float2 slices = BLEND(rows.even, rows.odd, (float2)taps.share.y);
    return BLEND(slices.x, slices.y, taps.share.z);
}

// Asks for the voxels at `taps`. A CPU does so for one lane only, so this takes in the row below.
static inline void prefetch_around(Source source, Taps taps) {
    for (int slice = 0; slice < 2; slice++) {
        for (int row = -1; row < 2; row++) {
            long shift = slice * source.slice_pitch_bytes + row * source.row_pitch_bytes;
            prefetch((Bytes)source.address + shift + taps.offset, 1);
        }
    }
}

static inline float4 blend_row(Source source, int3 left, int right_x, float share) {
    float4 a = read_voxel(source, left);
    float4 b = read_voxel(source, (int3)(right_x, left.yz));
    return BLEND(a, b, (float4)share);
}

static inline float4 blend_slice(Source source, int2 low, int2 high, int z, float2 share) {
    float4 a = blend_row(source, (int3)(low.x, low.y, z), high.x, share.x);
    float4 b = blend_row(source, (int3)(low.x, high.y, z), high.x, share.x);
    return BLEND(a, b, (float4)share.y);
}

// Blends eight voxels whose indices are held to the readable box.
static inline float4 blend_clamped(Source source, float3 from_first) {
    float3 corner = floor(from_first);
    float3 share = from_first - corner;
    int3 low = max(convert_int3(corner), 0);
    int3 high = min(convert_int3(corner) + 1, source.last);
    float4 a = blend_slice(source, low.xy, high.xy, low.z, share.xy);
    float4 b = blend_slice(source, low.xy, high.xy, high.z, share.xy);
    return BLEND(a, b, (float4)share.z);
}

// The chain's value at a point of the readable box. An `interior` point lies between the centres
// of the box's outermost voxels.
static inline float value_at(Source source, Bytes tables, float3 point, bool interior) {
    float3 low = convert_float3(source.low);
    float4 components = 0.0f;
    if (!LINEAR)
        components = read_voxel(source, convert_int3(point - low));
    else if (has_components(source, 1) && interior)
        components.x = blend_interior(source, interior_taps(source, point));
    else
        components = blend_clamped(source, point - (low + 0.5f));
    return run_chain(source, tables, components);
}
