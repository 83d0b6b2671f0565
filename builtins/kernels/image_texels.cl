// Copies to, from and between images of any layout. A work-item moves one texel.
//
// The buffer is accessed ACCESS_BYTES at a time: a whole texel, or 4, 2 or 1 bytes. That size
// divides the texel's size and the address of every row.

#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

#include "image_copy.h"

#define ACCESS_BYTES ((uint)__spirv_SpecConstant(3, 1))

static bool texel_is_inside(const ImageBox *box) {
    return get_global_id(0) < box->extent[0] && has_row(box, get_global_id(1), get_global_id(2));
}

static int4 texel_in(const ImageBox *box) {
    uint column = box->origin[0] + (uint)get_global_id(0);
    return in_row(box, column, get_global_id(1), get_global_id(2));
}

static ulong texel_offset(const ImageBox *box) {
    return row_offset(box, get_global_id(1), get_global_id(2)) + get_global_id(0) * TEXEL_BYTES;
}

// The part of a texel that starts `offset` bytes into it and fills one channel, or ends the texel.
static uint load_channel(const global uchar *texel, uint offset) {
    uint channel = 0;
    for (uint byte = 0; byte < 4; byte++) {
        if (byte % ACCESS_BYTES == 0 && offset + byte < TEXEL_BYTES)
            channel |= load_aligned(texel + offset + byte, ACCESS_BYTES).x << 8 * byte;
    }
    return channel;
}

static void store_channel(global uchar *texel, uint offset, uint channel) {
    for (uint byte = 0; byte < 4; byte++) {
        if (byte % ACCESS_BYTES == 0 && offset + byte < TEXEL_BYTES)
            store_aligned(texel + offset + byte, ACCESS_BYTES, (uint4)(channel >> 8 * byte));
    }
}

kernel void texels_to_image(write_only image3d_t image, const global uchar *buffer, ImageBox box) {
    if (!texel_is_inside(&box))
        return;
    const global uchar *texel = buffer + texel_offset(&box);
    uint4 value = ACCESS_BYTES == TEXEL_BYTES
                      ? load_aligned(texel, TEXEL_BYTES)
                      : (uint4)(load_channel(texel, 0), load_channel(texel, 4),
                                load_channel(texel, 8), load_channel(texel, 12));
    write_imageui(image, texel_in(&box), value);
}

kernel void texels_to_buffer(read_only image3d_t image, global uchar *buffer, ImageBox box) {
    if (!texel_is_inside(&box))
        return;
    global uchar *texel = buffer + texel_offset(&box);
    uint4 value = read_imageui(image, texel_in(&box));
    if (ACCESS_BYTES == TEXEL_BYTES) {
        store_aligned(texel, TEXEL_BYTES, value);
    } else {
        store_channel(texel, 0, value.x);
        store_channel(texel, 4, value.y);
        store_channel(texel, 8, value.z);
        store_channel(texel, 12, value.w);
    }
}

kernel void texels_between_images(write_only image3d_t destination, read_only image3d_t source,
                                  ImageBox to, ImageBox from) {
    if (texel_is_inside(&to))
        write_imageui(destination, texel_in(&to), read_imageui(source, texel_in(&from)));
}
