// Moves runs of bytes between global memory and little-endian words.
//
// Sizes and alignments are constants once a kernel is specialised, so the loops unroll and the
// words stay in registers. An alignment of 1 asks for the widest accesses that fit: a CPU takes
// them at any address, and a GPU's compiler splits them into bytes.

typedef ushort __attribute__((aligned(1))) unaligned_ushort;
typedef uint __attribute__((aligned(1))) unaligned_uint;
typedef uint2 __attribute__((aligned(1))) unaligned_uint2;
typedef uint4 __attribute__((aligned(1))) unaligned_uint4;

#define LOAD(type, at, alignment)                                                                  \
    ((alignment) == 1 ? *(global const unaligned_##type *)(at) : *(global const type *)(at))

#define STORE(type, at, alignment, value)                                                          \
    ((alignment) == 1 ? (*(global unaligned_##type *)(at) = (value))                               \
                      : (*(global type *)(at) = (value)))

// The size of each access to a run of `bytes`.
static int access_bytes(int bytes, int alignment) {
    int sizes = bytes | (alignment == 1 ? 16 : alignment);
    return sizes & -sizes;
}

// The `bytes` (1, 2 or 4) that start at byte `at`.
static uint get_field(private const uint *words, int at, int bytes) {
    return (words[at / 4] >> at % 4 * 8) & (~0u >> (32 - bytes * 8));
}

// Appends a field to the ones before it.
static void put_field(private uint *words, int at, int bytes, uint value) {
    uint before = at % 4 == 0 ? 0 : words[at / 4];
    words[at / 4] = before | (value & (~0u >> (32 - bytes * 8))) << at % 4 * 8;
}

static void load_words(private uint *words, global const uchar *from, int bytes, int alignment) {
    int unit = access_bytes(bytes, alignment);
    for (int at = 0; at < bytes; at += unit) {
        private uint *word = words + at / 4;
        if (unit == 16) {
            uint4 four = LOAD(uint4, from + at, alignment);
            word[0] = four.x, word[1] = four.y, word[2] = four.z, word[3] = four.w;
        } else if (unit == 8) {
            uint2 two = LOAD(uint2, from + at, alignment);
            word[0] = two.x, word[1] = two.y;
        } else if (unit == 4) {
            word[0] = LOAD(uint, from + at, alignment);
        } else {
            put_field(words, at, unit, unit == 2 ? LOAD(ushort, from + at, alignment) : from[at]);
        }
    }
}

// Loads `bytes` as aligned words, from the one that holds `*from` on, and shifts that byte to
// the front.
static void load_realigned(private uint *words, global const uchar *from, int bytes) {
    uint skipped = (uint)(size_t)from % 4;
    load_words(words, from - skipped, bytes, 4);
    for (int word = 0; word < bytes / 4; word++) {
        ulong next = word + 1 < bytes / 4 ? words[word + 1] : 0;
        words[word] = (next << 32 | words[word]) >> skipped * 8;
    }
}

// Three fields as one access, which a CPU can merge with those of the neighbouring work-items.
static void store_triple(global uchar *to, private const uint *words, int unit) {
    uint3 fields = (uint3)(get_field(words, 0, unit), get_field(words, unit, unit),
                           get_field(words, 2 * unit, unit));
    if (unit == 1) {
        vstore3(convert_uchar3(fields), 0, to);
    } else if (unit == 2) {
        vstore3(convert_ushort3(fields), 0, (global ushort *)to);
    } else {
        vstore3(fields, 0, (global uint *)to);
    }
}

static void store_words(global uchar *to, private const uint *words, int bytes, int alignment) {
    int unit = access_bytes(bytes, alignment);
    if (bytes == 3 * unit && unit <= 4 && unit <= alignment) {
        store_triple(to, words, unit);
        return;
    }
    for (int at = 0; at < bytes; at += unit) {
        private const uint *word = words + at / 4;
        if (unit == 16) {
            STORE(uint4, to + at, alignment, (uint4)(word[0], word[1], word[2], word[3]));
        } else if (unit == 8) {
            STORE(uint2, to + at, alignment, (uint2)(word[0], word[1]));
        } else if (unit == 4) {
            STORE(uint, to + at, alignment, word[0]);
        } else if (unit == 2) {
            STORE(ushort, to + at, alignment, get_field(words, at, 2));
        } else {
            to[at] = get_field(words, at, 1);
        }
    }
}
