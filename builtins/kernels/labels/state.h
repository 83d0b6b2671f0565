// The constants, arguments and scratch memory of the kernels.

int __attribute__((overloadable, const)) __spirv_SpecConstant(int id, int fallback);

#define ID_BYTES __spirv_SpecConstant(0, 4)
#define SIGNED __spirv_SpecConstant(1, 0)
// The voxels that a work-item takes at a time: 1 or 4.
#define VECTOR __spirv_SpecConstant(2, 1)
#define FIRST_ROUND __spirv_SpecConstant(3, 0)
// Whether the work-items are the lanes of a CPU's vectors.
#define AS_LANES __spirv_SpecConstant(4, 0)
// Whether the output, of one 32-bit id for each work-item, bypasses the cache.
#define STREAMING __spirv_SpecConstant(5, 0)

#define MOST_ROUNDS 8

typedef struct {
    // The size of the table. A round without words is not needed.
    uint words;
    uint digit_bits;
    // The bits of an id that are left for later rounds.
    uint shift;
} Round;

typedef struct {
    // The bits that are set in any id.
    uint id_bits;
    uint removed;
    Round rounds[MOST_ROUNDS];
    Tally tally;
} State;

typedef struct {
    ulong voxels;
    // The most keys that the table holds, and the most that round 0 uses.
    ulong keys;
    uint small_ids;
    uint round;
    // The work of one group, in steps of a work-item.
    ulong share;
    // How far back voxels of the same object are likely to be: a row in whole vectors, and a slice.
    ulong row_back;
    ulong slice_back;
    uint keep_ids;
    uint padding;
} Job;

// The two outer layers along an axis, as runs of adjacent voxels.
typedef struct {
    ulong voxels;
    ulong run_voxels;
    ulong run_stride;
    ulong last_layer_offset;
} Faces;
