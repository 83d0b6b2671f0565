// Fills and arithmetic sequences.
//
// A group writes STEPS consecutive runs, each of one element per work-item.

#include "copy_rows.h"

#define STEPS 8
#define TILE_BYTES 128
#define TILE_WORDS (TILE_BYTES / WORD_BYTES)

// Byte i is what belongs at every address that is i modulo TILE_BYTES.
typedef union {
    uint4 words[TILE_WORDS];
    uchar bytes[TILE_BYTES];
} Tile;

static size_t element_of(uint step) {
    return (get_group_id(0) * STEPS + step) * get_local_size(0) + get_local_id(0);
}

// Any address and size, split as in copy_rows.h. The group size is a multiple of TILE_WORDS, so a
// work-item stores the same word at each step.
kernel void fill(global uchar *destination, ulong bytes, Tile tile) {
    uint start = low_bits(destination);
    Split split = split_row(start, bytes, 0, 0);
    size_t x = get_global_id(0);
    if (x < split.head_bytes)
        destination[x] = tile.bytes[(start + (uint)x) % TILE_BYTES];
    if (x < split.tail_bytes) {
        uint phase = start + (uint)split.tail_start + (uint)x;
        (destination + split.tail_start)[x] = tile.bytes[phase % TILE_BYTES];
    }
    uint4 word = tile.words[((start + split.head_bytes) / WORD_BYTES + (uint)x) % TILE_WORDS];
    for (uint step = 0; step < STEPS; step++) {
        size_t index = element_of(step);
        if (index < split.words)
            store_word(destination + split.head_bytes, index, word);
    }
}

// out[i] = first + i * stride, computed in the unsigned type `Wide` and read as `Exact`.
#define SEQUENCE(name, Element, Wide, Exact)                                                       \
    kernel void name(global Element *out, ulong count, ulong first, ulong stride) {                \
        for (uint step = 0; step < STEPS; step++) {                                                \
            size_t index = element_of(step);                                                       \
            if (index < count)                                                                     \
                out[index] = (Element)(Exact)((Wide)first + (Wide)index * (Wide)stride);           \
        }                                                                                          \
    }

SEQUENCE(sequence_8, uchar, uint, uint)
SEQUENCE(sequence_16, ushort, uint, uint)
SEQUENCE(sequence_32, uint, uint, uint)
SEQUENCE(sequence_64, ulong, ulong, ulong)
SEQUENCE(sequence_f32, float, ulong, long)
