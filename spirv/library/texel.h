// Texel formats: between an image's bytes, its channels in stored order, and RGBA.
// Every branch here depends on the format alone, so all work-items take it together.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// `ImageDescriptor` of src/interface.rs.
typedef struct {
    global uchar *texels;
    ulong row_pitch_bytes;
    ulong slice_pitch_bytes;
    uint width, height, depth;
    uint channel_order;
    uint channel_type;
    uint texel_bytes;
} Image;

// SPIR-V's Image Channel Order.
enum { R, A, RG, RA, RGB, RGBA, BGRA, ARGB, INTENSITY, LUMINANCE, ABGR = 19 };

// SPIR-V's Image Channel Data Type.
enum {
    SNORM_8, SNORM_16, UNORM_8, UNORM_16, UNORM_565,
    SINT_8 = 7, SINT_16, SINT_32, UINT_8, UINT_16, UINT_32, HALF, FLOAT
};

#define TYPES_8 (1 << SNORM_8 | 1 << UNORM_8 | 1 << SINT_8 | 1 << UINT_8)
#define TYPES_16 (1 << SNORM_16 | 1 << UNORM_16 | 1 << SINT_16 | 1 << UINT_16 | 1 << HALF)
#define TYPES_32 (1 << SINT_32 | 1 << UINT_32 | 1 << FLOAT)
#define TYPES_SNORM (1 << SNORM_8 | 1 << SNORM_16)
#define TYPES_SINT (1 << SINT_8 | 1 << SINT_16 | 1 << SINT_32)
#define TYPES_UINT (1 << UINT_8 | 1 << UINT_16 | 1 << UINT_32)

static bool type_is(const Image *image, uint types) {
    return types >> image->channel_type & 1;
}

static uint channel_bits(const Image *image) {
    return select(select(32, 16, (int)type_is(image, TYPES_16)), 8, (int)type_is(image, TYPES_8));
}

#define MASKS_565 ((uint4)(31, 63, 31, 0))
#define SHIFTS_565 ((uint4)(11, 5, 0, 0))

static uint largest_unsigned(const Image *image) {
    return UINT_MAX >> (32 - channel_bits(image));
}

// Each texel size has an access of its own, so that neighbouring texels make one vector access.
#define LOAD_CHANNELS(T)                                              \
    switch (image->texel_bytes / (uint)sizeof(T)) {                   \
    case 1:                                                           \
        return (uint4)(((global T *)row)[x], 0, 0, 0);                \
    case 2:                                                           \
        return (uint4)(convert_uint2(((global T##2 *)row)[x]), 0, 0); \
    default:                                                          \
        return convert_uint4(((global T##4 *)row)[x]);                \
    }

// A kernel that has asked for this format gets no code for any other.
static bool holds_words(const Image *image) {
    return image->channel_order == RGBA && image->channel_type == UINT_32;
}

static uint4 load_channels(const Image *image, global uchar *row, int x) {
    if (holds_words(image))
        return ((global uint4 *)row)[x];
    if (type_is(image, TYPES_32))
        LOAD_CHANNELS(uint)
    if (type_is(image, TYPES_8))
        LOAD_CHANNELS(uchar)
    if (type_is(image, TYPES_16))
        LOAD_CHANNELS(ushort)
    uint4 packed = ((global ushort *)row)[x];
    return packed >> SHIFTS_565 & MASKS_565;
}

#define STORE_CHANNELS(T)                                             \
    switch (image->texel_bytes / (uint)sizeof(T)) {                   \
    case 1:                                                           \
        ((global T *)row)[x] = channels.x;                            \
        return;                                                       \
    case 2:                                                           \
        ((global T##2 *)row)[x] = convert_##T##2(channels.xy);        \
        return;                                                       \
    default:                                                          \
        ((global T##4 *)row)[x] = convert_##T##4(channels);           \
        return;                                                       \
    }

// An image this large would leave little of itself in a CPU's cache.
#define STREAMING_BYTES (32 << 20)

static void store_word(const Image *image, global uchar *row, int x, uint4 word) {
    if (image->depth * image->slice_pitch_bytes >= STREAMING_BYTES)
        __builtin_nontemporal_store(word, (global uint4 *)row + x);
    else
        ((global uint4 *)row)[x] = word;
}

static void store_channels(const Image *image, global uchar *row, int x, uint4 channels) {
    if (type_is(image, TYPES_32))
        STORE_CHANNELS(uint)
    if (type_is(image, TYPES_8))
        STORE_CHANNELS(uchar)
    if (type_is(image, TYPES_16))
        STORE_CHANNELS(ushort)
    uint4 fields = channels << SHIFTS_565;
    ((global ushort *)row)[x] = fields.x | fields.y | fields.z;
}

static uint4 extend_sign(const Image *image, uint4 channels) {
    if (!type_is(image, (TYPES_SINT | TYPES_SNORM) & ~TYPES_32))
        return channels;
    int spare_bits = 32 - channel_bits(image);
    return as_uint4(as_int4(channels << spare_bits) >> spare_bits);
}

static uint4 saturate(const Image *image, uint4 channels) {
    if (type_is(image, TYPES_32))
        return channels;
    uint largest = largest_unsigned(image);
    if (!type_is(image, TYPES_SINT))
        return min(channels, largest);
    int limit = largest / 2;
    return as_uint4(min(max(as_int4(channels), -limit - 1), limit));
}

// The channel value that stands for 1 in a normalized type.
static float4 full_scale(const Image *image) {
    if (image->channel_type == UNORM_565)
        return convert_float4(MASKS_565);
    return (float)(largest_unsigned(image) >> type_is(image, TYPES_SNORM));
}

static float4 decode(const Image *image, uint4 channels) {
    if (type_is(image, TYPES_32))
        return as_float4(channels);
    if (image->channel_type == HALF)
        return convert_float4(as_half4(convert_ushort4(channels)));
    float4 value = convert_float4(as_int4(extend_sign(image, channels)));
    if (type_is(image, TYPES_SINT | TYPES_UINT))
        return value;
    return fmax(value / fmax(full_scale(image), 1.0f), -1.0f);
}

static uint4 encode(const Image *image, float4 channels) {
    if (type_is(image, TYPES_32))
        return as_uint4(channels);
    if (image->channel_type == HALF)
        return convert_uint4(as_ushort4(convert_half4(channels)));
    if (type_is(image, TYPES_SINT))
        return saturate(image, as_uint4(convert_int4_sat_rte(channels)));
    if (type_is(image, TYPES_UINT))
        return saturate(image, convert_uint4_sat_rte(channels));
    float4 scale = full_scale(image);
    float4 least = type_is(image, TYPES_SNORM) ? -scale - 1 : 0;
    float4 scaled = select(channels * scale, (float4)0, isnan(channels));
    return as_uint4(convert_int4(rint(fmin(fmax(scaled, least), scale))));
}

// Channels that the image lacks arrive as zero; `one` is an opaque alpha.
static uint4 to_rgba(const Image *image, uint4 channels, uint one) {
    switch (image->channel_order) {
    case RGBA:
        return channels;
    case A:
        return (uint4)(0, 0, 0, channels.x);
    case RA:
        return (uint4)(channels.x, 0, 0, channels.y);
    case BGRA:
        return channels.zyxw;
    case ARGB:
        return channels.yzwx;
    case ABGR:
        return channels.wzyx;
    case INTENSITY:
        return channels.xxxx;
    case LUMINANCE:
        return (uint4)(channels.xxx, one);
    default:
        return (uint4)(channels.xyz, one);
    }
}

static uint4 from_rgba(const Image *image, uint4 colour) {
    switch (image->channel_order) {
    case A:
        return colour.wwww;
    case RA:
        return colour.xwww;
    case BGRA:
        return colour.zyxw;
    case ARGB:
        return colour.wxyz;
    case ABGR:
        return colour.wzyx;
    default:
        return colour;
    }
}
