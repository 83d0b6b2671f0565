// The specialization constants of remap.

int __attribute__((overloadable, const)) __spirv_SpecConstant(int id, int fallback);

// 32-bit integers are only ever copied.
enum { U8, U16, I16, F32, I32, U32 };
enum { FLOAT_PAIRS, FLOAT_PLANES, WHOLE_PAIRS, FIXED_POINT };
enum { CONSTANT, REPLICATE, REFLECT, REFLECT_101, WRAP, TRANSPARENT };
enum { NEAREST = 1, LINEAR = 2, CUBIC = 4, LANCZOS = 8 };

// What is computed. A filter is known by its number of taps along one axis.
#define TAPS __spirv_SpecConstant(0, LINEAR)
#define TYPE __spirv_SpecConstant(1, U8)
#define CHANNELS __spirv_SpecConstant(2, 1)
#define MAP_FORM __spirv_SpecConstant(3, FLOAT_PAIRS)
#define BORDER __spirv_SpecConstant(4, CONSTANT)
#define GRID_32 __spirv_SpecConstant(5, 0)
#define RELATIVE __spirv_SpecConstant(6, 0)

// The pixels of one work-item: adjacent columns, in rows that lie a group's height apart.
#define COLUMNS __spirv_SpecConstant(7, 1)
#define ROWS __spirv_SpecConstant(8, 1)

// What divides the address of every row.
#define SOURCE_ALIGNMENT __spirv_SpecConstant(9, 1)
#define MAP_ALIGNMENT __spirv_SpecConstant(10, 1)
#define DESTINATION_ALIGNMENT __spirv_SpecConstant(11, 1)

// How the source is read: the bytes loaded for one row of taps, whether as aligned words, and
// whether offsets take 64 bits.
#define RUN_BYTES __spirv_SpecConstant(12, 2)
#define REALIGN __spirv_SpecConstant(13, 0)
#define LONG_OFFSETS __spirv_SpecConstant(14, 0)

// Whether the work-items are the lanes of a CPU's vectors, and whether their pixels, of one word
// each, are stored past the cache.
#define AS_LANES __spirv_SpecConstant(15, 0)
#define STREAMING __spirv_SpecConstant(16, 0)

// Whether a pixel has more channels than CHANNELS. The launch's z then counts groups of that many.
#define IN_GROUPS __spirv_SpecConstant(17, 0)

#define ELEMENT_BYTES (TYPE == U8 ? 1 : TYPE >= F32 ? 4 : 2)
#define PIXEL_BYTES (ELEMENT_BYTES * CHANNELS)
#define BLOCK_PIXELS (COLUMNS * ROWS)
#define TAPS_BEFORE ((TAPS - 1) / 2)
#define TAPS_AFTER (TAPS / 2)

#define MOST_BLOCK_PIXELS 4
#define MOST_BLOCK_WORDS 8
#define PIXEL_WORDS 4
#define RUN_WORDS (LANCZOS * PIXEL_WORDS)
