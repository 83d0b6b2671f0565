// The constants, arguments and scratch memory of the kernels.

int __attribute__((overloadable, const)) __spirv_SpecConstant(int id, int fallback);

#define ID_BYTES __spirv_SpecConstant(0, 4)
// Whether all ids but 0 count as equal.
#define BINARY __spirv_SpecConstant(1, 0)
// Whether the input is aligned to 16 bytes.
#define ALIGNED __spirv_SpecConstant(2, 0)
// Along how many axes at once a voxel may differ from a neighbour.
#define CONNECTIVITY __spirv_SpecConstant(3, 3)
// The earlier rows that hold neighbours: 1 in a picture, and in a volume 2 or 4.
#define ROWS __spirv_SpecConstant(4, 4)
// Whether each group is one work-item, which a CPU runs without vectors.
#define SERIAL __spirv_SpecConstant(5, 0)
// Whether labels are stored past the cache.
#define STREAMING __spirv_SpecConstant(6, 0)
// What a launch does with two runs that touch. `forest.h` explains.
#define PASS __spirv_SpecConstant(7, UNITE)

enum { UNITE, LINK, UNITE_WITHIN_SHARES, UNITE_ACROSS_SHARES };

typedef struct {
    uint voxels;
    uint words;
    uint width;
    uint height;
    // A bit at each multiple of the width.
    uint row_starts;
    // The work of one group, in steps of a work-item.
    uint share;
    // How many words at the start of a share may touch a run of an earlier one.
    uint seam_words;
} Job;

// Of the table of runs' starts, or of the table of roots.
typedef struct {
    Tally tally;
    uint words;
    uint marks;
} Census;

// The bits that are 1, and those that are 0, in any id but the background's.
typedef struct {
    uint ones;
    uint zeros;
} IdBits;

// Whether the input has one id besides the background, so that its foreground tells all.
static inline bool is_mask(global const IdBits *id_bits) {
    return (id_bits->ones & id_bits->zeros) == 0;
}

// How many marks lie at or before a key.
static inline uint rank_in(uint2 word, uint key) {
    return word.y + popcount(word.x << (31 - key % 32));
}

static inline uint rank_of(global Word *table, uint key) {
    return rank_in(*(global const uint2 *)word_of(table, key), key);
}

static inline uint load_id(global const uchar *input, uint voxel) {
    uint id = ID_BYTES == 1   ? input[voxel]
              : ID_BYTES == 2 ? ((global const ushort *)input)[voxel]
                              : ((global const uint *)input)[voxel];
    return BINARY ? id != 0 : id;
}
