// Turns 32 voxels into bits: which are foreground, and which differ from the voxel before.

typedef uint4 __attribute__((aligned(1))) unaligned_uint4;

#define ID_BITS (8 * ID_BYTES)
#define IDS_PER_UINT (4 / ID_BYTES)

typedef struct {
    uint foreground;
    uint changes;
    // The latest id.
    uint id;
    // For each of the ids in a `uint` apart.
    IdBits id_bits;
} Bits;

// The top bit of each id in `ids` that is not 0.
static uint nonzero_tops(uint ids) {
    uint tops = ID_BYTES == 1 ? 0x80808080 : 0x80008000;
    return (((ids & ~tops) + ~tops) | ids) & tops;
}

// A bit for each id in `ids` that is not 0.
static uint nonzero_ids(uint ids) {
    if (ID_BYTES == 4) {
        return ids != 0;
    }
    uint tops = nonzero_tops(ids);
    // The product gathers the bytes' top bits in its own top four.
    return ID_BYTES == 1 ? tops * 0x00204081 >> 28 : (tops >> 15 | tops >> 30) & 3;
}

static void note_id_bits(IdBits *id_bits, uint ids) {
    uint tops = nonzero_tops(ids);
    uint foreground = ID_BYTES == 4 ? -(ids != 0) : tops | (tops - (tops >> (ID_BITS - 1)));
    id_bits->ones |= ids;
    id_bits->zeros |= ~ids & foreground;
}

// Joins the bits of all ids in a `uint`.
static uint any_of(uint ids) {
    ids |= ID_BYTES < 4 ? ids >> 16 : 0;
    ids |= ID_BYTES < 2 ? ids >> 8 : 0;
    return ids & ~0u >> (32 - ID_BITS);
}

static void add_ids(Bits *bits, uint ids, int index) {
    uint before = ID_BYTES == 4 ? bits->id : ids << ID_BITS % 32 | bits->id;
    bits->foreground |= nonzero_ids(ids) << index * IDS_PER_UINT;
    bits->changes |= nonzero_ids(ids ^ before) << index * IDS_PER_UINT;
    note_id_bits(&bits->id_bits, ids);
    bits->id = ids >> (32 - ID_BITS);
}

static Bits bits_of_whole_word(global const uchar *input, uint word, uint id_before) {
    Bits bits = {.id = id_before};
    global const uchar *from = input + (size_t)word * (32 * ID_BYTES);
    for (int quad = 0; quad < 2 * ID_BYTES; quad++) {
        uint4 ids = ALIGNED ? ((global const uint4 *)from)[quad]
                            : ((global const unaligned_uint4 *)from)[quad];
        add_ids(&bits, ids.x, 4 * quad);
        add_ids(&bits, ids.y, 4 * quad + 1);
        add_ids(&bits, ids.z, 4 * quad + 2);
        add_ids(&bits, ids.w, 4 * quad + 3);
    }
    if (BINARY) {
        bits.changes = bits.foreground ^ (bits.foreground << 1 | id_before);
    }
    return bits;
}

static Bits bits_of_word(global const uchar *input, uint word, Job job) {
    uint first = 32 * word;
    Bits bits = {.id = load_id(input, max(first, 1u) - 1)};
    if (first + 32 <= job.voxels) {
        return bits_of_whole_word(input, word, bits.id);
    }
    for (uint voxel = first; voxel < job.voxels; voxel++) {
        uint id = load_id(input, voxel);
        bits.foreground |= (uint)(id != 0) << voxel % 32;
        bits.changes |= (uint)(id != bits.id) << voxel % 32;
        note_id_bits(&bits.id_bits, id);
        bits.id = id;
    }
    return bits;
}
