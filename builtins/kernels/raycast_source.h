// A source of the raycaster: its voxels, its chain and its transfer table.
// `builtins/src/raycast/layout.rs` declares the same structs.

#include "raycast_buffers.h"

int __attribute__((overloadable, const)) __spirv_SpecConstant(int id, int default_value);

// Bit n is set if some source has n components.
#define COMPONENT_COUNTS __spirv_SpecConstant(0, 0x1e)
// Whether some source has a chain.
#define CHAINS __spirv_SpecConstant(1, 1)
// Whether some source spans 4 GiB or more, or is reordered.
#define WIDE __spirv_SpecConstant(2, 0)
// Bit n is set if some source has elements of type n.
#define ELEMENT_TYPES __spirv_SpecConstant(9, 1 << F32)
// Whether some source has a scale or an offset.
#define RESCALED __spirv_SpecConstant(10, 0)
// Whether some source is stored with its axes in another order or direction than the volume's.
#define REORDERED __spirv_SpecConstant(11, 0)

#define SCALARS_ONLY (COMPONENT_COUNTS == 1 << 1)
#define ONE_TYPE ((ELEMENT_TYPES & (ELEMENT_TYPES - 1)) == 0)

enum { U8, U16, I16, F32, I32, U32 };

typedef struct {
    // The readable box: its first voxel in the global volume, and its last counted from there.
    int3 low;
    int3 last;
    // Of that first voxel, and the way to the next along x, y and z, which may lead backwards.
    ulong address;
    long column_pitch_bytes;
    long row_pitch_bytes;
    long slice_pitch_bytes;
    uint element_type;
    uint components;
    float value_scale;
    float value_offset;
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
    uint padding;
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

static inline bool has_type(Source source, int type) {
    if (ELEMENT_TYPES == 1 << type)
        return true;
    return (ELEMENT_TYPES & 1 << type) && source.element_type == type;
}

static inline uint element_bytes(Source source) {
    return has_type(source, U8) ? 1 : has_type(source, U16) || has_type(source, I16) ? 2 : 4;
}

static inline long column_pitch(Source source) {
    if (REORDERED)
        return source.column_pitch_bytes;
    return SCALARS_ONLY && ONE_TYPE ? element_bytes(source) : (uint)source.column_pitch_bytes;
}

// Where a voxel of the readable box lies, in bytes from its first.
static inline long offset_of(Source source, int3 voxel) {
    uint3 at = as_uint3(voxel);
    uint in_row = at.x * (uint)column_pitch(source);
    if (WIDE) {
        long to_row = at.y * source.row_pitch_bytes + at.z * source.slice_pitch_bytes;
        return to_row + (REORDERED ? at.x * column_pitch(source) : in_row);
    }
    return in_row + at.y * (uint)source.row_pitch_bytes + at.z * (uint)source.slice_pitch_bytes;
}

// Where an element lies in its row, if the components of all voxels are counted in turn.
static inline long element_offset(Source source, int element) {
    if (!REORDERED)
        return (long)element * element_bytes(source);
    int voxel = element / (int)source.components, component = element % (int)source.components;
    return voxel * column_pitch(source) + component * element_bytes(source);
}

// Loads `n` adjacent elements, or one if `n` is left out, as floats.
#define vload(index, pointer) (pointer)[index]
#define READ_AS(type, n, at) convert_float##n(vload##n(0, (global const type *)(at)))
#define READ(n, source, at)                                                                        \
    (has_type(source, U8)    ? READ_AS(uchar, n, at)                                               \
     : has_type(source, U16) ? READ_AS(ushort, n, at)                                              \
     : has_type(source, I16) ? READ_AS(short, n, at)                                               \
     : has_type(source, I32) ? READ_AS(int, n, at)                                                 \
     : has_type(source, U32) ? READ_AS(uint, n, at)                                                \
                             : vload##n(0, (global const float *)(at)))

static inline float read_element(Source source, Bytes at) {
    return READ(, source, at);
}

static inline float4 read_components(Source source, Bytes at) {
    if (has_components(source, 2))
        return (float4)(READ(2, source, at), 0.0f, 0.0f);
    if (has_components(source, 3))
        return (float4)(READ(3, source, at), 0.0f);
    if (has_components(source, 4))
        return READ(4, source, at);
    return (float4)(read_element(source, at), 0.0f, 0.0f, 0.0f);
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

static inline float4 rescale(Source source, float4 stored) {
    if (!RESCALED)
        return stored;
    int4 is_live = (int4)(0, 1, 2, 3) < (int)source.components;
    return fma(stored, source.value_scale, select((float4)0.0f, source.value_offset, is_live));
}

static inline float run_chain(Source source, Bytes tables, float4 stored) {
    float4 value = rescale(source, stored);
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
