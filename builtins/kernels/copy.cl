// Buffer and box copies, between any addresses and with any pitches.
//
// Buffers and boxes with wide rows go as copy_rows.h describes. In a box with narrow rows a
// work-item moves one element of up to 16 bytes. In boxes, y and z count rows and slices.

#include "copy_rows.h"

#define ELEMENT_BYTES ((uint)__spirv_SpecConstant(2, 1))

typedef struct {
    ulong row_bytes, rows, slices;
    ulong destination_row_pitch_bytes, destination_slice_pitch_bytes;
    ulong source_row_pitch_bytes, source_slice_pitch_bytes;
} Box;

// All loads come before the first store, so that a GPU waits for memory once.
static void copy_row(global uchar *destination, const global uchar *source, ulong bytes,
                     Fetch fetch) {
    size_t x = get_global_id(0);
    Split split = split_copy(low_bits(destination), source, bytes, fetch);
    uchar head = 0, tail = 0;
    if (x < split.head_bytes)
        head = source[x];
    if (x < split.tail_bytes)
        tail = (source + split.tail_start)[x];
    if (x < split.words) {
        uint4 word = fetch_word(source + split.head_bytes, x, fetch);
        store_word(destination + split.head_bytes, x, word);
    }
    if (x < split.head_bytes)
        destination[x] = head;
    if (x < split.tail_bytes)
        (destination + split.tail_start)[x] = tail;
}

static bool row_is_inside(const Box *box) {
    return get_global_id(1) < box->rows && get_global_id(2) < box->slices;
}

static global uchar *destination_row(global uchar *destination, const Box *box) {
    return destination + get_global_id(2) * box->destination_slice_pitch_bytes +
           get_global_id(1) * box->destination_row_pitch_bytes;
}

static const global uchar *source_row(const global uchar *source, const Box *box) {
    return source + get_global_id(2) * box->source_slice_pitch_bytes +
           get_global_id(1) * box->source_row_pitch_bytes;
}

static void copy_box(global uchar *destination, const global uchar *source, const Box *box,
                     Fetch fetch) {
    if (row_is_inside(box))
        copy_row(destination_row(destination, box), source_row(source, box), box->row_bytes, fetch);
}

kernel void copy_bytes(global uchar *destination, const global uchar *source, ulong bytes) {
    size_t x = get_global_id(0);
    if (x < bytes)
        destination[x] = source[x];
}

kernel void copy_aligned(global uchar *destination, const global uchar *source, ulong bytes) {
    copy_row(destination, source, bytes, ALIGNED);
}

kernel void copy_unaligned(global uchar *destination, const global uchar *source, ulong bytes) {
    copy_row(destination, source, bytes, UNALIGNED);
}

kernel void copy_shifted(global uchar *destination, const global uchar *source, ulong bytes) {
    copy_row(destination, source, bytes, SHIFTED);
}

kernel void box_aligned(global uchar *destination, const global uchar *source, Box box) {
    copy_box(destination, source, &box, ALIGNED);
}

kernel void box_unaligned(global uchar *destination, const global uchar *source, Box box) {
    copy_box(destination, source, &box, UNALIGNED);
}

kernel void box_shifted(global uchar *destination, const global uchar *source, Box box) {
    copy_box(destination, source, &box, SHIFTED);
}

// The element's size divides the address of every row, on both sides, and the row's size.
kernel void box_narrow_aligned(global uchar *destination, const global uchar *source, Box box) {
    size_t offset = get_global_id(0) * ELEMENT_BYTES;
    if (offset < box.row_bytes && row_is_inside(&box)) {
        uint4 element = load_aligned(source_row(source, &box) + offset, ELEMENT_BYTES);
        store_aligned(destination_row(destination, &box) + offset, ELEMENT_BYTES, element);
    }
}

static void copy_unaligned_element(global uchar *to, const global uchar *from) {
    if (ELEMENT_BYTES == 1)
        *to = *from;
    else if (ELEMENT_BYTES == 2)
        *(global unaligned_ushort *)to = *(const global unaligned_ushort *)from;
    else if (ELEMENT_BYTES == 4)
        *(global unaligned_uint *)to = *(const global unaligned_uint *)from;
    else if (ELEMENT_BYTES == 8)
        *(global unaligned_uint2 *)to = *(const global unaligned_uint2 *)from;
    else
        *(global unaligned_uint4 *)to = *(const global unaligned_uint4 *)from;
}

// An element is no larger than a row. A row's last element is moved back to end with the row, so
// it may write some bytes a second time.
kernel void box_narrow_unaligned(global uchar *destination, const global uchar *source, Box box) {
    uint offset = (uint)get_global_id(0) * ELEMENT_BYTES;
    uint row_bytes = (uint)box.row_bytes;
    if (offset < row_bytes && row_is_inside(&box)) {
        offset = min(offset, row_bytes - ELEMENT_BYTES);
        copy_unaligned_element(destination_row(destination, &box) + offset,
                               source_row(source, &box) + offset);
    }
}
