// A CPU's box copies, image copies and large copies. A group is one work-item, which loops.
//
// Everything here is uniform, so it compiles to plain loops over wide accesses, and a row's ends
// cost two accesses each, not one for every byte. Group (x, y, z) takes part x of `rows_per_group`
// rows of slice z. Any address will do, and nothing outside a row is read or written.

#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

#include "copy_box.h"
#include "image_copy.h"

// Whether a long run goes as quarters side by side. Intel's prefetchers follow each page on its own.
#define INTERLEAVED (__spirv_SpecConstant(4, 0) != 0)

#define LINE_BYTES 64
#define PAGE_BYTES 4096
#define BOX_PART_BYTES 65536
// Small enough to stay in the first level of cache.
#define IMAGE_PART_BYTES 8192
#define IMAGE_PART_TEXELS (IMAGE_PART_BYTES / STORED_BYTES)

typedef ushort __attribute__((aligned(1))) unaligned_ushort;
typedef uint __attribute__((aligned(1))) unaligned_uint;
typedef uint2 __attribute__((aligned(1))) unaligned_uint2;
typedef uint8 __attribute__((aligned(1))) unaligned_uint8;
typedef uint16 __attribute__((aligned(1))) unaligned_uint16;

#define COPY_AT(Type, offset) *(global Type *)(to + (offset)) = *(const Type *)(from + (offset))
// The two accesses overlap unless `bytes` is twice their size.
#define COPY_ENDS(Type) COPY_AT(Type, 0), COPY_AT(Type, bytes - sizeof(Type))

static void copy_under_a_line(global uchar *to, const uchar *from, size_t bytes) {
    if (bytes >= 32)
        COPY_ENDS(unaligned_uint8);
    else if (bytes >= 16)
        COPY_ENDS(unaligned_uint4);
    else if (bytes >= 8)
        COPY_ENDS(unaligned_uint2);
    else if (bytes >= 4)
        COPY_ENDS(unaligned_uint);
    else if (bytes >= 2)
        COPY_ENDS(unaligned_ushort);
    else if (bytes == 1)
        *to = *from;
}

static void store_line(global uchar *to, uint16 line) {
    if (STREAMING)
        __builtin_nontemporal_store(line, (global uint16 *)to);
    else
        *(global uint16 *)to = line;
}

// `to` starts a cache line. Gives the bytes that it has copied, which leaves under four lines.
static size_t copy_quarters(global uchar *to, const uchar *from, size_t bytes) {
    size_t quarter = bytes / 4 & -LINE_BYTES;
    for (size_t at = 0; at < quarter; at += LINE_BYTES) {
        uint16 lines[4];
        for (int i = 0; i < 4; i++) {
            prefetch((const global uchar *)from + i * quarter + at + 4 * LINE_BYTES, 1);
            lines[i] = *(const unaligned_uint16 *)(from + i * quarter + at);
        }
        for (int i = 0; i < 4; i++)
            store_line(to + i * quarter + at, lines[i]);
    }
    return 4 * quarter;
}

// The middle is whole cache lines of the destination. Each is loaded before the one before it is
// stored, or the load would wait for that store whenever their addresses agree modulo 4096.
static void copy_run(global uchar *to, const uchar *from, size_t bytes) {
    size_t done = bytes < LINE_BYTES ? bytes : -low_bits(to) % LINE_BYTES;
    copy_under_a_line(to, from, done);
    if (INTERLEAVED && bytes - done >= 4 * PAGE_BYTES)
        done += copy_quarters(to + done, from + done, bytes - done);
    if (done + LINE_BYTES <= bytes) {
        uint16 line = *(const unaligned_uint16 *)(from + done);
        for (; done + 2 * LINE_BYTES <= bytes; done += LINE_BYTES) {
            uint16 next = *(const unaligned_uint16 *)(from + done + LINE_BYTES);
            store_line(to + done, line);
            line = next;
        }
        store_line(to + done, line);
        done += LINE_BYTES;
    }
    copy_under_a_line(to + done, from + done, bytes - done);
}

kernel void box_serial(global uchar *destination, const global uchar *source, Box box,
                       uint rows_per_group) {
    size_t x = get_group_id(0) * BOX_PART_BYTES, z = get_group_id(2);
    size_t bytes = min(box.row_bytes - x, (ulong)BOX_PART_BYTES);
    size_t first = get_group_id(1) * rows_per_group, end = min(first + rows_per_group, box.rows);
    for (size_t y = first; y < end; y++)
        copy_run(destination_row(destination, &box, y, z) + x, source_row(source, &box, y, z) + x,
                 bytes);
}

// The texels that one group takes.
typedef struct {
    // In the box.
    uint x, first_row, end_row, z;
    // In bytes of the image's row.
    uint start, end;
} Part;

static Part part_of(const ImageBox *box, uint rows_per_group) {
    uint x = get_group_id(0) * IMAGE_PART_TEXELS, first_row = get_group_id(1) * rows_per_group;
    uint start = (box->origin[0] + x) * STORED_BYTES;
    uint bytes = min(box->extent[0] - x, IMAGE_PART_TEXELS) * STORED_BYTES;
    uint end_row = min(first_row + rows_per_group, box->extent[1]);
    return (Part){x, first_row, end_row, get_group_id(2), start, start + bytes};
}

static uint4 load_stored_word(const global uchar *packed) {
    if (!PADDED)
        return *(const global unaligned_uint4 *)packed;
    uint2 low = *(const global unaligned_uint2 *)packed;
    return pad((uint3)(low, *(const global unaligned_uint *)(packed + 8)));
}

// The next word overwrites what is spare behind a packed one.
static void store_packed_word(local uchar *packed, uint4 word) {
    *(local unaligned_uint4 *)packed = PADDED ? (uint4)(pack(word), 0) : word;
}

// `words` and `bytes` are the views that image_rows.cl describes.
kernel void serial_to_image(write_only image3d_t words, write_only image3d_t bytes,
                            const global uchar *buffer, ImageBox box, uint rows_per_group) {
    if (!HOLDS_WORDS(words) || !HOLDS_BYTES(bytes))
        return;
    Part part = part_of(&box, rows_per_group);
    uint head_end = min((part.start + WORD_BYTES - 1) & -WORD_BYTES, part.end);
    uint tail_start = max(part.end & -WORD_BYTES, head_end);
    uint end_word = min(tail_start / WORD_BYTES, (uint)get_image_width(words));
    for (uint y = part.first_row; y < part.end_row && HOLDS_ROW(words, box, y, part.z); y++) {
        const global uchar *row = buffer + row_offset(&box, y, part.z) + part.x * TEXEL_BYTES;
        for (uint at = part.start; at < head_end; at++)
            write_imageui(bytes, in_row(&box, at, y, part.z), stored_byte(row, at - part.start));
        const global uchar *next = row + packed_offset(head_end - part.start);
        for (uint word = head_end / WORD_BYTES; word < end_word; word++) {
            write_imageui(words, in_row(&box, word, y, part.z), load_stored_word(next));
            next += packed_offset(WORD_BYTES);
        }
        for (uint at = tail_start; at < part.end; at++)
            write_imageui(bytes, in_row(&box, at, y, part.z), stored_byte(row, at - part.start));
    }
}

// A step stages a line, or three quarters of one if the texels are padded.
#define STEP_WORDS 4
// More than a head and a line, so that a line is loaded well after its last word was stored.
#define LEAD_WORDS 16
// The lines at a row's ends are read before they are written, and later stores wait for that.
#define PREFETCHED_ROWS 2

static local uchar *stage_words(local uchar *next, read_only image3d_t words, int4 row, uint first,
                                uint count) {
    for (uint i = 0; i < count; i++, next += packed_offset(WORD_BYTES))
        store_packed_word(next, read_imageui(words, (int4)(first + i, row.yzw)));
    return next;
}

// Four packed words fill three aligned ones.
static local uchar *stage_step(local uchar *next, read_only image3d_t words, int4 row, uint first) {
    if (!PADDED)
        return stage_words(next, words, row, first, STEP_WORDS);
    uint3 packed[STEP_WORDS];
    for (uint i = 0; i < STEP_WORDS; i++)
        packed[i] = pack(read_imageui(words, (int4)(first + i, row.yzw)));
    local unaligned_uint4 *three = (local unaligned_uint4 *)next;
    three[0] = (uint4)(packed[0], packed[1].x);
    three[1] = (uint4)(packed[1].yz, packed[2].xy);
    three[2] = (uint4)(packed[2].z, packed[3]);
    return (local uchar *)(three + 3);
}

// Packs the words that cover a row in local memory, from where it is a plain run of bytes. The
// stores follow close behind the reads, so that both keep the memory busy.
kernel void serial_to_buffer(read_only image3d_t words, global uchar *buffer, ImageBox box,
                             uint rows_per_group) {
    local uchar stage[IMAGE_PART_BYTES + 2 * WORD_BYTES];
    if (!HOLDS_WORDS(words))
        return;
    Part part = part_of(&box, rows_per_group);
    uint first_word = part.start / WORD_BYTES;
    uint end_word = min((part.end + WORD_BYTES - 1) / WORD_BYTES, (uint)get_image_width(words));
    uint lead = min(end_word - first_word, (uint)LEAD_WORDS);
    size_t bytes = packed_offset(part.end - part.start);
    const local uchar *from = stage + packed_offset(part.start % WORD_BYTES);
    for (uint y = part.first_row; y < part.end_row && HOLDS_ROW(words, box, y, part.z); y++) {
        global uchar *to = buffer + row_offset(&box, y, part.z) + part.x * TEXEL_BYTES;
        if (STREAMING && y + PREFETCHED_ROWS < part.end_row)
            prefetch(to + PREFETCHED_ROWS * box.row_pitch_bytes, 1);
        int4 row = in_row(&box, 0, y, part.z);
        local uchar *next = stage_words(stage, words, row, first_word, lead);
        size_t done = min(bytes, (size_t)(-low_bits(to) % LINE_BYTES));
        copy_under_a_line(to, from, done);
        uint word = first_word + lead;
        for (; word + STEP_WORDS <= end_word; word += STEP_WORDS) {
            next = stage_step(next, words, row, word);
            if (!PADDED || (word - first_word) % (4 * STEP_WORDS) != 0) {
                store_line(to + done, *(const local unaligned_uint16 *)(from + done));
                done += LINE_BYTES;
            }
        }
        stage_words(next, words, row, word, end_word - word);
        copy_run(to + done, from + done, bytes - done);
    }
}
