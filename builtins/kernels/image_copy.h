// What the copies between a buffer and an image have in common. The image is seen as unsigned
// integers, so no bit is converted.
//
// Texels of 3 and 6 bytes take 4 and 8 in the image, the rest being zero, so a word of the image is
// 12 bytes of the buffer. "Stored" offsets count the image's bytes and "packed" ones the buffer's.

#include "copy_rows.h"

// A texel's size in the buffer.
#define TEXEL_BYTES ((uint)__spirv_SpecConstant(2, 1))
#define PADDED (TEXEL_BYTES % 3 == 0)
#define STORED_BYTES (PADDED ? TEXEL_BYTES / 3 * 4 : TEXEL_BYTES)

typedef struct {
    ulong row_pitch_bytes, slice_pitch_bytes;
    // In texels.
    uint origin[3], extent[3];
} ImageBox;

static inline bool has_row(const ImageBox *box, size_t y, size_t z) {
    return y < box->extent[1] && z < box->extent[2];
}

static inline ulong row_offset(const ImageBox *box, size_t y, size_t z) {
    return z * box->slice_pitch_bytes + y * box->row_pitch_bytes;
}

// A column of the image, in row `y` of slice `z` of the box.
static inline int4 in_row(const ImageBox *box, uint column, uint y, uint z) {
    return (int4)(column, box->origin[1] + y, box->origin[2] + z, 0);
}

static inline uint packed_offset(uint stored) {
    return PADDED ? stored / STORED_BYTES * TEXEL_BYTES + stored % STORED_BYTES : stored;
}

// What the image holds `stored` bytes into a row that comes from `row`.
static inline uint stored_byte(const global uchar *row, uint stored) {
    bool is_padding = PADDED && stored % STORED_BYTES >= TEXEL_BYTES;
    return is_padding ? 0 : row[packed_offset(stored)];
}

static inline uint4 pad(uint3 packed) {
    if (TEXEL_BYTES == 3) {
        uint4 texels = (uint4)(packed.x, funnel(packed.x, packed.y, 3),
                               funnel(packed.y, packed.z, 2), packed.z >> 8);
        return texels & 0xffffff;
    }
    return (uint4)(packed.x, packed.y & 0xffff, packed.y >> 16 | packed.z << 16, packed.z >> 16);
}

static inline uint3 pack(uint4 word) {
    if (TEXEL_BYTES == 3) {
        uint4 texels = word & 0xffffff;
        return (uint3)(texels.x | texels.y << 24, texels.y >> 8 | texels.z << 16,
                       texels.z >> 16 | texels.w << 8);
    }
    return (uint3)(word.x, (word.y & 0xffff) | word.z << 16, word.z >> 16 | word.w << 16);
}

// These say what the planner guarantees of a view, so that no other format is compiled.
#define HOLDS(image, order, type)                                                                  \
    (get_image_channel_order(image) == order && get_image_channel_data_type(image) == type)
#define HOLDS_WORDS(image) HOLDS(image, CLK_RGBA, CLK_UNSIGNED_INT32)
#define HOLDS_BYTES(image) HOLDS(image, CLK_R, CLK_UNSIGNED_INT8)
// Likewise of a row of the box, so that each access need not test it again.
#define HOLDS_ROW(image, box, y, z)                                                                \
    (box.origin[1] + y < (uint)get_image_height(image) &&                                          \
     box.origin[2] + z < (uint)get_image_depth(image))
