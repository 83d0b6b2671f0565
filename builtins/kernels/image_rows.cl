// A GPU's copies between a buffer and an image that lies in pitched memory, at any alignment.
//
// Such an image can be seen with texels of any size, so each row is split as in copy_rows.h: the
// view `words` has texels of 16 bytes, and a head or a tail is written through the view `bytes`.
// Work-items count rows in y and slices in z.

#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

#include "image_copy.h"

static uint stored_offset(uint packed) {
    return PADDED ? packed / TEXEL_BYTES * STORED_BYTES + packed % TEXEL_BYTES : packed;
}

static int4 column(const ImageBox *box, uint x) {
    return in_row(box, x, get_global_id(1), get_global_id(2));
}

// Packed word `index` after `middle`. The loads reach up to 3 bytes around it.
static uint3 fetch_packed(const global uchar *middle, size_t index) {
    uint shift = low_bits(middle) % 4;
    const global uint *words = (const global uint *)(middle - shift) + 3 * index;
    uint fourth = words[shift ? 3 : 2];
    return (uint3)(funnel(words[0], words[1], shift), funnel(words[1], words[2], shift),
                   funnel(words[2], fourth, shift));
}

// The words are those of the image.
kernel void rows_to_image(write_only image3d_t words, write_only image3d_t bytes,
                          const global uchar *buffer, ImageBox box) {
    if (!HOLDS_WORDS(words) || !HOLDS_BYTES(bytes))
        return;
    if (!has_row(&box, get_global_id(1), get_global_id(2)))
        return;
    const global uchar *row = buffer + row_offset(&box, get_global_id(1), get_global_id(2));
    uint x = get_global_id(0);
    uint start = box.origin[0] * STORED_BYTES, size = box.extent[0] * STORED_BYTES;
    uint margin = (low_bits(row) - packed_offset(start)) % 4 ? 4 : 0;
    Split split =
        PADDED ? split_row(start, size, margin, margin) : split_copy(start, row, size, SHIFTED);
    uint tail_start = split.tail_start, head = 0, tail = 0;
    if (x < split.head_bytes)
        head = stored_byte(row, x);
    if (x < split.tail_bytes)
        tail = stored_byte(row, tail_start + x);
    if (x < (uint)split.words) {
        const global uchar *middle = row + packed_offset(split.head_bytes);
        uint4 word = PADDED ? pad(fetch_packed(middle, x)) : fetch_word(middle, x, SHIFTED);
        write_imageui(words, column(&box, (start + split.head_bytes) / WORD_BYTES + x), word);
    }
    if (x < split.head_bytes)
        write_imageui(bytes, column(&box, start + x), head);
    if (x < split.tail_bytes)
        write_imageui(bytes, column(&box, start + tail_start + x), tail);
}

// The 16 bytes from `shift` packed bytes into word `x` of the image's row, which is `low`.
static uint4 gather_word(read_only image3d_t words, const ImageBox *box, uint x, uint shift,
                         uint4 low) {
    if (!PADDED && shift == 0)
        return low;
    uint4 high = read_imageui(words, column(box, x + 1));
    if (!PADDED)
        return shift_words(low, high, shift);
    uint last = 0;
    if (shift > 8)
        last = read_imageui(words, column(box, x + 2)).x;
    uint3 second = pack(high);
    return shift_words((uint4)(pack(low), second.x), (uint4)(second.yz, last, 0), shift);
}

// The words are those of the buffer. The tail is taken by the work-items after those of the head,
// so the middle must be aligned to 16 bytes only. A byte is read early and used late.
kernel void rows_to_buffer(read_only image3d_t words, global uchar *buffer, ImageBox box) {
    uint x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (!HOLDS_WORDS(words) || !has_row(&box, y, z) || !HOLDS_ROW(words, box, y, z))
        return;
    global uchar *row = buffer + row_offset(&box, y, z);
    uint start = box.origin[0] * TEXEL_BYTES, word_bytes = packed_offset(WORD_BYTES);
    Split split = split_row(low_bits(row), box.extent[0] * TEXEL_BYTES, 0, 0);
    uint first = start + split.head_bytes + x * WORD_BYTES;
    uint4 low = read_imageui(words, column(&box, first / word_bytes));
    bool has_edge = x < split.head_bytes + split.tail_bytes;
    uint edge = x < split.head_bytes ? x : x + (uint)split.words * WORD_BYTES;
    uint stored = stored_offset(start + edge);
    uint4 around_edge = 0;
    if (has_edge)
        around_edge = read_imageui(words, column(&box, stored / WORD_BYTES));
    if (x < (uint)split.words) {
        global uint4 *middle = (global uint4 *)(row + split.head_bytes);
        middle[x] = gather_word(words, &box, first / word_bytes, first % word_bytes, low);
    }
    if (has_edge)
        row[edge] = byte_of(around_edge, stored % WORD_BYTES);
}
