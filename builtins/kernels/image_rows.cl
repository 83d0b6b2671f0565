// Copies between a buffer and an image that lies in pitched memory, at any alignment.
//
// Such an image can be seen with texels of any size, so each row is split as in copy_rows.h: the
// middle goes through a view of 16-byte texels, and the head and tail through a view of bytes.
//
// With texels of 3 or 6 bytes, a word of the image is 12 bytes of the buffer. "Stored" offsets count
// the image's bytes, padding included, and "packed" offsets the buffer's.

#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

#include "image_copy.h"

#define PADDED (TEXEL_BYTES % 3 == 0)
#define STORED_BYTES (PADDED ? TEXEL_BYTES / 3 * 4 : TEXEL_BYTES)
#define PACKED_WORD_BYTES 12

static uint packed_offset(uint stored) {
    return PADDED ? stored / STORED_BYTES * TEXEL_BYTES + stored % STORED_BYTES : stored;
}

static uint stored_offset(uint packed) {
    return PADDED ? packed / TEXEL_BYTES * STORED_BYTES + packed % TEXEL_BYTES : packed;
}

static bool is_padding(uint stored) {
    return PADDED && stored % STORED_BYTES >= TEXEL_BYTES;
}

static uint4 pad(uint3 packed) {
    if (TEXEL_BYTES == 3) {
        uint4 texels = (uint4)(packed.x, funnel(packed.x, packed.y, 3),
                               funnel(packed.y, packed.z, 2), packed.z >> 8);
        return texels & 0xffffff;
    }
    return (uint4)(packed.x, packed.y & 0xffff, packed.y >> 16 | packed.z << 16, packed.z >> 16);
}

static uint3 pack(uint4 word) {
    if (TEXEL_BYTES == 3) {
        uint4 texels = word & 0xffffff;
        return (uint3)(texels.x | texels.y << 24, texels.y >> 8 | texels.z << 16,
                       texels.z >> 16 | texels.w << 8);
    }
    return (uint3)(word.x, (word.y & 0xffff) | word.z << 16, word.z >> 16 | word.w << 16);
}

// Packed word `index` after `middle`. The shifted form reaches up to 3 bytes around it.
static uint3 fetch_packed(const global uchar *middle, size_t index, Fetch fetch) {
    if (fetch == UNALIGNED)
        return vload3(index, (const global uint *)middle);
    uint shift = low_bits(middle) % 4;
    const global uint *words = (const global uint *)(middle - shift) + 3 * index;
    uint fourth = words[shift ? 3 : 2];
    return (uint3)(funnel(words[0], words[1], shift), funnel(words[1], words[2], shift),
                   funnel(words[2], fourth, shift));
}

static uchar stored_byte(const global uchar *row, uint stored) {
    return is_padding(stored) ? 0 : row[packed_offset(stored)];
}

static void rows_to_image(write_only image3d_t words, write_only image3d_t bytes,
                          const global uchar *buffer, const ImageBox *box, Fetch fetch) {
    if (!row_is_inside(box))
        return;
    const global uchar *row = buffer + row_offset(box);
    uint x = get_global_id(0);
    uint start = box->origin[0] * STORED_BYTES;
    uint size = box->extent[0] * STORED_BYTES;
    uint margin = fetch == SHIFTED && low_bits(row - packed_offset(start)) % 4 ? 4 : 0;
    Split split =
        PADDED ? split_row(start, size, margin, margin) : split_copy(start, row, size, fetch);
    uint tail_start = split.tail_start;
    uchar head = 0, tail = 0;
    if (x < split.head_bytes)
        head = stored_byte(row, x);
    if (x < split.tail_bytes)
        tail = stored_byte(row, tail_start + x);
    if (x < (uint)split.words) {
        const global uchar *middle = row + packed_offset(split.head_bytes);
        size_t index = get_global_id(0);
        uint4 word =
            PADDED ? pad(fetch_packed(middle, index, fetch)) : fetch_word(middle, index, fetch);
        write_imageui(words, in_row(box, (start + split.head_bytes) / WORD_BYTES + x), word);
    }
    if (x < split.head_bytes)
        write_imageui(bytes, in_row(box, start + x), (uint4)(head));
    if (x < split.tail_bytes)
        write_imageui(bytes, in_row(box, start + tail_start + x), (uint4)(tail));
}

kernel void rows_to_image_unaligned(write_only image3d_t words, write_only image3d_t bytes,
                                    const global uchar *buffer, ImageBox box) {
    rows_to_image(words, bytes, buffer, &box, UNALIGNED);
}

kernel void rows_to_image_shifted(write_only image3d_t words, write_only image3d_t bytes,
                                  const global uchar *buffer, ImageBox box) {
    rows_to_image(words, bytes, buffer, &box, SHIFTED);
}

// Word `index` after the packed offset `first` of the image's row. Each word that is read holds
// part of the result.
static uint4 gather_word(read_only image3d_t words, const ImageBox *box, uint first, uint index) {
    if (!PADDED) {
        uint column = first / WORD_BYTES + index, shift = first % WORD_BYTES;
        uint4 low = read_imageui(words, in_row(box, column));
        if (shift == 0)
            return low;
        return shift_words(low, read_imageui(words, in_row(box, column + 1)), shift);
    }
    uint offset = first + index * WORD_BYTES;
    uint column = offset / PACKED_WORD_BYTES, shift = offset % PACKED_WORD_BYTES;
    uint3 low = pack(read_imageui(words, in_row(box, column)));
    uint3 high = pack(read_imageui(words, in_row(box, column + 1)));
    uint last = 0;
    if (shift > 8)
        last = read_imageui(words, in_row(box, column + 2)).x;
    return shift_words((uint4)(low, high.x), (uint4)(high.yz, last, 0), shift);
}

// The words are those of the buffer, so every store is aligned.
kernel void rows_to_buffer_shifted(read_only image3d_t words, read_only image3d_t bytes,
                                   global uchar *buffer, ImageBox box) {
    if (!row_is_inside(&box))
        return;
    global uchar *row = buffer + row_offset(&box);
    size_t index = get_global_id(0);
    uint x = index;
    uint start = box.origin[0] * TEXEL_BYTES;
    Split split = split_row(low_bits(row), box.extent[0] * TEXEL_BYTES, 0, 0);
    uint tail_start = split.tail_start;
    uchar head = 0, tail = 0;
    if (x < split.head_bytes)
        head = read_imageui(bytes, in_row(&box, stored_offset(start + x))).x;
    if (x < split.tail_bytes)
        tail = read_imageui(bytes, in_row(&box, stored_offset(start + tail_start + x))).x;
    if (x < (uint)split.words) {
        uint4 word = gather_word(words, &box, start + split.head_bytes, x);
        store_word(row + split.head_bytes, index, word);
    }
    if (x < split.head_bytes)
        row[index] = head;
    if (x < split.tail_bytes)
        (row + tail_start)[index] = tail;
}

static void byte_to_buffer(read_only image3d_t bytes, global uchar *row, const ImageBox *box,
                           uint stored) {
    uint column = box->origin[0] * STORED_BYTES + stored;
    if (!is_padding(stored))
        row[packed_offset(stored)] = read_imageui(bytes, in_row(box, column)).x;
}

// For padded texels. The words are those of the image, and are stored at any address.
kernel void rows_to_buffer_unaligned(read_only image3d_t words, read_only image3d_t bytes,
                                     global uchar *buffer, ImageBox box) {
    if (!row_is_inside(&box))
        return;
    global uchar *row = buffer + row_offset(&box);
    uint x = get_global_id(0);
    uint start = box.origin[0] * STORED_BYTES;
    Split split = split_row(start, box.extent[0] * STORED_BYTES, 0, 0);
    if (x < split.head_bytes)
        byte_to_buffer(bytes, row, &box, x);
    if (x < (uint)split.words) {
        uint4 word = read_imageui(words, in_row(&box, (start + split.head_bytes) / WORD_BYTES + x));
        global uchar *middle = row + packed_offset(split.head_bytes);
        vstore3(pack(word), get_global_id(0), (global uint *)middle);
    }
    if (x < split.tail_bytes)
        byte_to_buffer(bytes, row, &box, (uint)split.tail_start + x);
}
