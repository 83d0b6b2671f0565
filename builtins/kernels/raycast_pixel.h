// Premultiplied colours, and the pixels that they are stored in.

enum { RGBA_F32, RGBA8, RGBA8_STRAIGHT };

typedef struct {
    // Premultiplied.
    float4 background;
    int2 size;
    ulong row_pitch_bytes;
    uint format;
    uint padding[3];
} Target;

static inline float4 over(float4 front, float4 back) {
    return mad((float4)(1.0f - front.w), back, front);
}

static inline uint pack_bytes(float4 colour) {
    int4 levels = convert_int4(255.0f * clamp(colour, 0.0f, 1.0f) + 0.5f);
    uint4 bytes = as_uint4(levels);
    return bytes.x | bytes.y << 8 | bytes.z << 16 | bytes.w << 24;
}

// Puts the background behind a colour, and stores the result.
static inline void store_pixel(global uchar *pixels, const Target *target, int2 at, float4 colour) {
    global uchar *row = pixels + at.y * target->row_pitch_bytes;
    colour = over(colour, target->background);
    if (target->format == RGBA_F32) {
        vstore4(colour, at.x, (global float *)row);
        return;
    }
    if (target->format == RGBA8_STRAIGHT && colour.w > 0.0f)
        colour.xyz /= colour.w;
    ((global uint *)row)[at.x] = pack_bytes(colour);
}
