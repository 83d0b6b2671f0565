// Moving one texel for each work-item, to or from an image of any layout.
//
// The buffer is accessed ACCESS_BYTES at a time: a whole texel, or 4, 2 or 1 bytes. That size
// divides the texel's size and the address of every row.
//
// Kernels take the image that they read as `read_write`. A `read_only` one goes through the
// texture cache, which older drivers for Intel GPUs do not invalidate after a kernel has written.

#include "image_copy.h"

#define ACCESS_BYTES ((uint)__spirv_SpecConstant(3, 1))

static inline bool texel_is_inside(const ImageBox *box) {
    return get_global_id(0) < box->extent[0] && has_row(box, get_global_id(1), get_global_id(2));
}

static inline int4 texel_in(const ImageBox *box) {
    uint column = box->origin[0] + (uint)get_global_id(0);
    return in_row(box, column, get_global_id(1), get_global_id(2));
}

static inline ulong texel_offset(const ImageBox *box) {
    return row_offset(box, get_global_id(1), get_global_id(2)) + get_global_id(0) * TEXEL_BYTES;
}

// The part of a texel that starts `offset` bytes into it and fills one channel, or ends the texel.
static inline uint load_channel(const global uchar *texel, uint offset) {
    uint channel = 0;
    for (uint byte = 0; byte < 4; byte++) {
        if (byte % ACCESS_BYTES == 0 && offset + byte < TEXEL_BYTES)
            channel |= load_aligned(texel + offset + byte, ACCESS_BYTES).x << 8 * byte;
    }
    return channel;
}

static inline void store_channel(global uchar *texel, uint offset, uint channel) {
    for (uint byte = 0; byte < 4; byte++) {
        if (byte % ACCESS_BYTES == 0 && offset + byte < TEXEL_BYTES)
            store_aligned(texel + offset + byte, ACCESS_BYTES, (uint4)(channel >> 8 * byte));
    }
}

static inline uint4 load_texel(const global uchar *buffer, const ImageBox *box) {
    const global uchar *texel = buffer + texel_offset(box);
    if (ACCESS_BYTES == TEXEL_BYTES)
        return load_aligned(texel, TEXEL_BYTES);
    return (uint4)(load_channel(texel, 0), load_channel(texel, 4), load_channel(texel, 8),
                   load_channel(texel, 12));
}

static inline void store_texel(global uchar *buffer, const ImageBox *box, uint4 value) {
    global uchar *texel = buffer + texel_offset(box);
    if (ACCESS_BYTES == TEXEL_BYTES) {
        store_aligned(texel, TEXEL_BYTES, value);
    } else {
        store_channel(texel, 0, value.x);
        store_channel(texel, 4, value.y);
        store_channel(texel, 8, value.z);
        store_channel(texel, 12, value.w);
    }
}
