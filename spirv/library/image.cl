// Reads, writes and samples images that lie in pitched memory.
// A texel outside the image reads as the border colour, and a write to it is dropped.

#include "texel.h"

enum Shape { LINE, PLANE, VOLUME, LINE_ARRAY, PLANE_ARRAY };

#define ADDRESS_MODE_BITS 0xE

// Moves an array's layer to z, and zeroes the unused axes.
static int3 position(uint shape, int4 at) {
    switch (shape) {
    case LINE:
        return (int3)(at.x, 0, 0);
    case PLANE:
        return (int3)(at.x, at.y, 0);
    case LINE_ARRAY:
        return (int3)(at.x, 0, at.y);
    default:
        return at.xyz;
    }
}

static bool is_inside(const Image *image, int3 at) {
    return ((uint)at.x < image->width) & ((uint)at.y < image->height) & ((uint)at.z < image->depth);
}

static global uchar *row_of(const Image *image, int3 at) {
    return image->texels + (uint)at.z * image->slice_pitch_bytes +
           (uint)at.y * image->row_pitch_bytes;
}

static uint4 read_channels(const Image *image, int3 at) {
    // Outside the branch, so that later reads of this row can share it.
    global uchar *row = row_of(image, at);
    uint4 channels = 0;
    if (is_inside(image, at))
        channels = load_channels(image, row, at.x);
    return channels;
}

static void write_channels(const Image *image, int3 at, uint4 channels) {
    if (is_inside(image, at))
        store_channels(image, row_of(image, at), at.x, channels);
}

static uint4 integer_colour(const Image *image, uint4 channels) {
    return to_rgba(image, extend_sign(image, channels), 1);
}

static float4 float_colour(const Image *image, float4 channels) {
    return as_float4(to_rgba(image, as_uint4(channels), as_uint(1.0f)));
}

uint4 zerun_image_read_i32(const Image *image, uint shape, int4 at) {
    return integer_colour(image, read_channels(image, position(shape, at)));
}

float4 zerun_image_read_f32(const Image *image, uint shape, int4 at) {
    return float_colour(image, decode(image, read_channels(image, position(shape, at))));
}

void zerun_image_write_i32(const Image *image, uint shape, int4 at, uint4 texel) {
    int3 place = position(shape, at);
    if (!holds_words(image))
        write_channels(image, place, saturate(image, from_rgba(image, texel)));
    else if (is_inside(image, place))
        store_word(image, row_of(image, place), place.x, texel);
}

void zerun_image_write_f32(const Image *image, uint shape, int4 at, float4 texel) {
    float4 channels = as_float4(from_rgba(image, as_uint4(texel)));
    write_channels(image, position(shape, at), encode(image, channels));
}

// The texels that a sample blends: two on each filtered axis.
typedef struct {
    int3 first;
    int3 second;
    float3 second_weight;
} Footprint;

static int filtered_axes(uint shape) {
    return shape < LINE_ARRAY ? shape + 1 : shape - LINE_ARRAY + 1;
}

// A coordinate in texels. The repeating modes fold it into the image first.
static float in_texels(uint sampler, float coordinate, uint extent) {
    if (!(sampler & CLK_NORMALIZED_COORDS_TRUE))
        return coordinate;
    uint mode = sampler & ADDRESS_MODE_BITS;
    if (mode == CLK_ADDRESS_REPEAT)
        coordinate -= floor(coordinate);
    if (mode == CLK_ADDRESS_MIRRORED_REPEAT)
        coordinate = fabs(coordinate - 2 * rint(0.5f * coordinate));
    return coordinate * extent;
}

static int address(uint sampler, int index, int extent) {
    switch (sampler & ADDRESS_MODE_BITS) {
    case CLK_ADDRESS_CLAMP:
        return index;
    case CLK_ADDRESS_REPEAT:
        return index + select(0, extent, index < 0) - select(0, extent, index >= extent);
    default:
        return min(max(index, 0), extent - 1);
    }
}

static int3 address_axes(const Image *image, uint shape, uint sampler, int3 at) {
    int axes = filtered_axes(shape);
    uint z_sampler = axes > 2 ? sampler : CLK_ADDRESS_CLAMP_TO_EDGE;
    return (int3)(address(sampler, at.x, image->width),
                  axes > 1 ? address(sampler, at.y, image->height) : 0,
                  address(z_sampler, at.z, image->depth));
}

static Footprint footprint(const Image *image, uint shape, uint sampler, float4 coordinates) {
    float3 at = as_float3(position(shape, as_int4(coordinates)));
    float3 texels = (float3)(in_texels(sampler, at.x, image->width),
                             in_texels(sampler, at.y, image->height),
                             in_texels(sampler, at.z, image->depth));
    if (sampler & CLK_FILTER_LINEAR)
        texels -= 0.5f;
    if (shape >= LINE_ARRAY)
        texels.z = rint(at.z);
    // Keeps the conversion defined for NaN and for huge coordinates.
    texels = fmin(fmax(texels, -2.0f), 0x1p30f);
    int3 first = convert_int3(floor(texels));
    return (Footprint){address_axes(image, shape, sampler, first),
                       address_axes(image, shape, sampler, first + 1), texels - floor(texels)};
}

uint4 zerun_image_sample_i32_i32(const Image *image, uint shape, uint sampler, int4 at) {
    int3 texel = address_axes(image, shape, sampler, position(shape, at));
    return integer_colour(image, read_channels(image, texel));
}

float4 zerun_image_sample_f32_i32(const Image *image, uint shape, uint sampler, int4 at) {
    int3 texel = address_axes(image, shape, sampler, position(shape, at));
    return float_colour(image, decode(image, read_channels(image, texel)));
}

// Integers are never blended.
uint4 zerun_image_sample_i32_f32(const Image *image, uint shape, uint sampler, float4 at) {
    Footprint nearest = footprint(image, shape, sampler & ~CLK_FILTER_LINEAR, at);
    return integer_colour(image, read_channels(image, nearest.first));
}

float4 zerun_image_sample_f32_f32(const Image *image, uint shape, uint sampler, float4 at) {
    Footprint taps = footprint(image, shape, sampler, at);
    int axes = sampler & CLK_FILTER_LINEAR ? filtered_axes(shape) : 0;
    float3 second_weight = select((float3)0, taps.second_weight, (int3)(0, 1, 2) < axes);
    float4 sum = -0.0f;
    for (int corner = 0; corner < 1 << axes; corner++) {
        int3 is_second = (corner & (int3)(1, 2, 4)) != 0;
        int3 texel = select(taps.first, taps.second, is_second);
        float3 weight = select(1 - second_weight, second_weight, is_second);
        float4 channels = decode(image, read_channels(image, texel));
        sum = fma(weight.x * weight.y * weight.z, channels, sum);
    }
    return float_colour(image, sum);
}
