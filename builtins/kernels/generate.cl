// Fills and arithmetic sequences.
//
// A group writes STEPS consecutive runs, each of one element per work-item.

#include "copy_rows.h"

#define STEPS 8
#define TILE_WORDS 8

// Byte i is what belongs at every address that is i modulo 128.
typedef struct {
    uint4 words[TILE_WORDS];
} Tile;

// Indexing would make an Intel GPU copy the tile to private memory, so this selects.
static uint4 word_at(const Tile *tile, uint address) {
    const uint4 *words = tile->words;
    int4 odd = (int4)(address & WORD_BYTES) != 0;
    int4 second_pair = (int4)(address & 2 * WORD_BYTES) != 0;
    int4 second_half = (int4)(address & 4 * WORD_BYTES) != 0;
    uint4 low = second_pair ? (odd ? words[3] : words[2]) : (odd ? words[1] : words[0]);
    uint4 high = second_pair ? (odd ? words[7] : words[6]) : (odd ? words[5] : words[4]);
    return second_half ? high : low;
}

static uchar byte_at(const Tile *tile, uint address) {
    return byte_of(word_at(tile, address), address % WORD_BYTES);
}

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
        destination[x] = byte_at(&tile, start + x);
    if (x < split.tail_bytes)
        (destination + split.tail_start)[x] = byte_at(&tile, start + split.tail_start + x);
    uint4 word = word_at(&tile, start + split.head_bytes + (uint)x * WORD_BYTES);
    global uint4 *middle = (global uint4 *)(destination + split.head_bytes);
    for (uint step = 0; step < STEPS; step++) {
        size_t index = element_of(step);
        if (index < split.words && STREAMING)
            __builtin_nontemporal_store(word, middle + index);
        else if (index < split.words)
            middle[index] = word;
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
