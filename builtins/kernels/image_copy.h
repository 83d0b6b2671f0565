// What the copies between a buffer and an image have in common. Work-items count rows in y and
// slices in z. The image is seen as unsigned integers, so no bit is converted.

#include "copy_rows.h"

// A texel's size in the buffer. Texels of 3 and 6 bytes take 4 and 8 in the image, the rest zero.
#define TEXEL_BYTES ((uint)__spirv_SpecConstant(2, 1))

typedef struct {
    ulong row_pitch_bytes, slice_pitch_bytes;
    // In texels.
    uint origin[3], extent[3];
} ImageBox;

static inline bool row_is_inside(const ImageBox *box) {
    return get_global_id(1) < box->extent[1] && get_global_id(2) < box->extent[2];
}

static inline ulong row_offset(const ImageBox *box) {
    return get_global_id(2) * box->slice_pitch_bytes + get_global_id(1) * box->row_pitch_bytes;
}

// Column `x` of the image, in this work-item's row.
static inline int4 in_row(const ImageBox *box, uint x) {
    uint y = box->origin[1] + (uint)get_global_id(1);
    uint z = box->origin[2] + (uint)get_global_id(2);
    return (int4)(x, y, z, 0);
}
