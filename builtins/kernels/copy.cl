// Buffer copies, and the box copies of GPUs, between any addresses and with any pitches.
//
// Buffers and boxes with wide rows go as copy_rows.h describes. In a box with narrow rows a
// work-item moves one element of up to 16 bytes. In boxes, y and z count rows and slices.

#include "copy_box.h"
#include "copy_rows.h"

#define ELEMENT_BYTES ((uint)__spirv_SpecConstant(2, 1))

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
        global uint4 *middle = (global uint4 *)(destination + split.head_bytes);
        middle[x] = fetch_word(source + split.head_bytes, x, fetch);
    }
    if (x < split.head_bytes)
        destination[x] = head;
    if (x < split.tail_bytes)
        (destination + split.tail_start)[x] = tail;
}

static void copy_box(global uchar *destination, const global uchar *source, const Box *box,
                     Fetch fetch) {
    size_t y = get_global_id(1), z = get_global_id(2);
    if (y < box->rows && z < box->slices)
        copy_row(destination_row(destination, box, y, z), source_row(source, box, y, z),
                 box->row_bytes, fetch);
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

kernel void box_shifted(global uchar *destination, const global uchar *source, Box box) {
    copy_box(destination, source, &box, SHIFTED);
}

// The element's size divides the address of every row, on both sides, and the row's size.
kernel void box_narrow(global uchar *destination, const global uchar *source, Box box) {
    size_t offset = get_global_id(0) * ELEMENT_BYTES, y = get_global_id(1), z = get_global_id(2);
    if (offset < box.row_bytes && y < box.rows && z < box.slices) {
        uint4 element = load_aligned(source_row(source, &box, y, z) + offset, ELEMENT_BYTES);
        store_aligned(destination_row(destination, &box, y, z) + offset, ELEMENT_BYTES, element);
    }
}
