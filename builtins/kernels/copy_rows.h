// Moving a row of bytes as a byte-wise head, a middle of aligned 16-byte words and a byte-wise
// tail. Work-item x of a row moves byte x of the head, word x and byte x of the tail, so a row
// needs as many work-items as the longest of the three. Nothing outside the row is read or written.

#define WORD_BYTES 16

int __attribute__((overloadable, const)) __spirv_SpecConstant(int id, int fallback);

// Whether stores bypass a CPU's cache, which pays when the output is far larger than it.
#define STREAMING (__spirv_SpecConstant(0, 0) != 0)
// The middle starts at a multiple of this power of two, 16 or more.
#define MIDDLE_ALIGNMENT ((uint)__spirv_SpecConstant(1, WORD_BYTES))

typedef uint4 __attribute__((aligned(1))) unaligned_uint4;

// How a word is fetched when only its destination is known to be aligned.
typedef enum {
    ALIGNED,
    // One load at any address, which only CPUs have.
    UNALIGNED,
    // Two aligned loads, shifted together.
    SHIFTED,
} Fetch;

typedef struct {
    uint head_bytes;
    ulong words;
    ulong tail_start;
    uint tail_bytes;
} Split;

// Splits a row that starts at `start`. The head holds at least `before` bytes and the tail at least
// `after`, both under 16, so that loads which reach that far around the middle stay in the row.
static inline Split split_row(uint start, ulong bytes, uint before, uint after) {
    uint head = -start & (MIDDLE_ALIGNMENT - 1);
    head += head < before ? MIDDLE_ALIGNMENT : 0;
    head = bytes < head ? (uint)bytes : head;
    ulong middle = bytes - head < after ? 0 : (bytes - head - after) & -(ulong)MIDDLE_ALIGNMENT;
    ulong tail_start = head + middle;
    return (Split){head, middle / WORD_BYTES, tail_start, (uint)(bytes - tail_start)};
}

static inline uint low_bits(const global void *address) {
    return (uint)(size_t)address;
}

// The four bytes that start `bytes` (0 to 3) into `low` and go on into `high`.
static inline uint funnel(uint low, uint high, uint bytes) {
    return (uint)(((ulong)high << 32 | low) >> 8 * bytes);
}

// The 16 bytes that start `bytes` (0 to 15) into `low` and go on into `high`.
static inline uint4 shift_words(uint4 low, uint4 high, uint bytes) {
    uint4 first = bytes & 8 ? (uint4)(low.zw, high.xy) : low;
    uint2 rest = bytes & 8 ? high.zw : high.xy;
    uint4 four = bytes & 4 ? (uint4)(first.yzw, rest.x) : first;
    uint fifth = bytes & 4 ? rest.y : rest.x;
    uint odd = bytes & 3;
    return (uint4)(funnel(four.x, four.y, odd), funnel(four.y, four.z, odd),
                   funnel(four.z, four.w, odd), funnel(four.w, fifth, odd));
}

static inline uchar byte_of(uint4 word, uint index) {
    return (uchar)shift_words(word, 0, index).x;
}

// Word `index` after `middle`.
static inline uint4 fetch_word(const global uchar *middle, size_t index, Fetch fetch) {
    if (fetch == ALIGNED)
        return ((const global uint4 *)middle)[index];
    if (fetch == UNALIGNED)
        return ((const global unaligned_uint4 *)middle)[index];
    uint shift = low_bits(middle) % WORD_BYTES;
    const global uint4 *low = (const global uint4 *)(middle - shift);
    const global uint4 *high = low + (shift != 0);
    return shift_words(low[index], high[index], shift);
}

// Splits a row whose middle `fetch_word` reads from `source`.
static inline Split split_copy(uint start, const global uchar *source, ulong bytes, Fetch fetch) {
    uint shift = fetch == SHIFTED ? (low_bits(source) - start) % WORD_BYTES : 0;
    return split_row(start, bytes, shift, -shift % WORD_BYTES);
}

// One aligned access of 1, 2, 4, 8 or 16 bytes, which lie at the start of the vector.
static inline uint4 load_aligned(const global uchar *source, uint bytes) {
    if (bytes == 1)
        return (uint4)(*source, 0, 0, 0);
    if (bytes == 2)
        return (uint4)(*(const global ushort *)source, 0, 0, 0);
    if (bytes == 4)
        return (uint4)(*(const global uint *)source, 0, 0, 0);
    if (bytes == 8)
        return (uint4)(*(const global uint2 *)source, 0, 0);
    return *(const global uint4 *)source;
}

static inline void store_aligned(global uchar *destination, uint bytes, uint4 value) {
    if (bytes == 1)
        *destination = (uchar)value.x;
    else if (bytes == 2)
        *(global ushort *)destination = (ushort)value.x;
    else if (bytes == 4)
        *(global uint *)destination = value.x;
    else if (bytes == 8)
        *(global uint2 *)destination = value.xy;
    else
        *(global uint4 *)destination = value;
}
