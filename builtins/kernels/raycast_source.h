// A source of the raycaster: its voxels, its chain and its transfer table.
// `builtins/src/raycast/layout.rs` declares the same structs.

int __attribute__((overloadable, const)) __spirv_SpecConstant(int id, int default_value);

// Bit n is set if some source has n components.
#define COMPONENT_COUNTS __spirv_SpecConstant(0, 0x1e)
// Whether some source has a chain.
#define CHAINS __spirv_SpecConstant(1, 1)
// Whether some source spans 4 GiB or more.
#define WIDE __spirv_SpecConstant(2, 0)

#define SCALARS_ONLY (COMPONENT_COUNTS == 1 << 1)

typedef struct {
    // The readable box: its first voxel in the global volume, and its last counted from there.
    int3 low;
    int3 last;
    ulong address;
    ulong row_pitch_bytes;
    ulong slice_pitch_bytes;
    uint components;
    uint stage_count;
    // A value lies (value - range_low) * range_scale entries into the transfer table.
    float range_low;
    float range_scale;
    uint entries;
    // Byte offsets into the tables: of the stages; of the entries, which end with a spare one of
    // zeros; and of the index of the first entry that shows, at or after each entry.
    uint stages_at;
    uint colours_at;
    uint next_visible_at;
    uint padding[2];
} Source;

enum { ADD, MULTIPLY, POWER, LENGTH, SUM };

// Components that a value lacks are 0, and their operands leave them so.
typedef struct {
    float4 operands;
    uint operation;
    uint padding[3];
} Stage;

typedef global const uchar *Bytes;

static inline bool has_components(Source source, int count) {
    if (COMPONENT_COUNTS == 1 << count)
        return true;
    return (COMPONENT_COUNTS & 1 << count) && source.components == count;
}

static inline uint voxel_bytes(Source source) {
    return SCALARS_ONLY ? sizeof(float) : source.components * sizeof(float);
}

// Where a voxel of the readable box lies, in bytes from its first.
static inline ulong offset_of(Source source, int3 voxel) {
    uint3 at = as_uint3(voxel);
    uint in_row = at.x * voxel_bytes(source);
    if (WIDE)
        return in_row + at.y * source.row_pitch_bytes + at.z * source.slice_pitch_bytes;
    return in_row + at.y * (uint)source.row_pitch_bytes + at.z * (uint)source.slice_pitch_bytes;
}

static inline float4 read_components(Source source, Bytes at) {
    global const float *first = (global const float *)at;
    if (has_components(source, 2))
        return (float4)(vload2(0, first), 0.0f, 0.0f);
    if (has_components(source, 3))
        return (float4)(vload3(0, first), 0.0f);
    if (has_components(source, 4))
        return vload4(0, first);
    return (float4)(*first, 0.0f, 0.0f, 0.0f);
}

static inline float4 read_voxel(Source source, int3 voxel) {
    return read_components(source, (Bytes)source.address + offset_of(source, voxel));
}

static inline float raise(float base, float exponent) {
    if (exponent == 1.0f)
        return base;
    if (exponent == 2.0f)
        return base * base;
    return pow(base, exponent);
}

static inline float4 raise_each(float4 bases, float4 exponents) {
    bases.x = raise(bases.x, exponents.x);
    if (!SCALARS_ONLY) {
        bases.y = raise(bases.y, exponents.y);
        bases.z = raise(bases.z, exponents.z);
        bases.w = raise(bases.w, exponents.w);
    }
    return bases;
}

static inline float4 length_of(float4 value) {
    return (float4)(SCALARS_ONLY ? fabs(value.x) : length(value), 0.0f, 0.0f, 0.0f);
}

static inline float4 sum_of(float4 value) {
    float sum = SCALARS_ONLY ? value.x : value.x + value.y + value.z + value.w;
    return (float4)(sum, 0.0f, 0.0f, 0.0f);
}

static inline global const Stage *stages_of(Source source, Bytes tables) {
    return (global const Stage *)(tables + source.stages_at);
}

static inline float run_chain(Source source, Bytes tables, float4 value) {
    global const Stage *stages = stages_of(source, tables);
    for (uint i = 0; CHAINS && i < source.stage_count; i++) {
        uint operation = stages[i].operation;
        if (operation == ADD)
            value += stages[i].operands;
        else if (operation == MULTIPLY)
            value *= stages[i].operands;
        else if (operation == POWER)
            value = raise_each(value, stages[i].operands);
        else if (operation == LENGTH)
            value = length_of(value);
        else
            value = sum_of(value);
    }
    return value.x;
}

// Where a value lies in the transfer table, plus one half, so that truncating rounds.
static inline float table_position(Source source, float value) {
    return fma(value - source.range_low, source.range_scale, 0.5f);
}

// The table entry of a value; for NaN, the spare one. Each choice is one instruction on x86.
static inline uint entry_of(Source source, float value) {
    float spare = source.entries;
    float last = spare - 1.0f;
    float position = table_position(source, value);
    position = position < 0.0f ? 0.0f : position;
    position = position > last ? last : position;
    return (int)(position < spare ? position : spare);
}
