// A table of bits that knows the rank of each bit that is set. `src/labels/grid.rs` mirrors it.
//
// For counting, the table is cut into chunks, whose counts are added up by sections. One launch
// clears the tally, the next counts each chunk, and a third ranks each chunk.

int __attribute__((overloadable, const)) __spirv_SpecConstant(int id, int fallback);

#define SECTIONS 128
#define CHUNKS_PER_SECTION 128
#define CHUNKS (SECTIONS * CHUNKS_PER_SECTION)
// A CPU gains nothing by many small chunks.
#define LEAST_CHUNK_WORDS __spirv_SpecConstant(16, 8)

typedef struct {
    uint marks;
    uint marks_before;
} Word;

typedef struct {
    uint section_marks[SECTIONS];
    uint chunk_marks[CHUNKS];
} Tally;

// Offsets of 32 bits make the cheapest gathers, and a table never needs more.
static inline global Word *word_of(global Word *table, uint key) {
    return (global Word *)((global uchar *)table + key / 32 * (uint)sizeof(Word));
}

static inline void clear_tally(global Tally *tally) {
    if (get_group_id(0) == 0) {
        for (uint section = get_local_id(0); section < SECTIONS; section += get_local_size(0)) {
            tally->section_marks[section] = 0;
        }
    }
}

// The first word of a chunk of a table of `words`, or the table's end.
static inline uint chunk_start(uint words, uint chunk) {
    uint chunk_words = max((words + CHUNKS - 1) / CHUNKS, (uint)LEAST_CHUNK_WORDS);
    return min(min(chunk, (uint)CHUNKS) * chunk_words, words);
}

// Loading several words before using any has a GPU wait for them all at once.
#define BATCH 8

static inline void load_marks(uint batch[BATCH], global const Word *table, uint first, uint end) {
    if (first + BATCH <= end) {
        uint16 words = vload16(0, &table[first].marks);
        vstore8(words.even, 0, batch);
        return;
    }
    for (int at = 0; at < BATCH; at++) {
        batch[at] = first + at < end ? table[first + at].marks : 0;
    }
}

static inline void count_chunk(global Tally *tally, global const Word *table, uint words,
                               uint chunk) {
    uint first = chunk_start(words, chunk), end = chunk_start(words, chunk + 1);
    if (first == end) {
        return;
    }
    uint marks = 0;
    for (uint word = first; word < end; word += BATCH) {
        uint batch[BATCH];
        load_marks(batch, table, word, end);
        for (int at = 0; at < BATCH; at++) {
            marks += popcount(batch[at]);
        }
    }
    tally->chunk_marks[chunk] = marks;
    RELAXED(fetch_add, &tally->section_marks[chunk / CHUNKS_PER_SECTION], marks);
}

static inline uint sum_of(global const uint *counts, uint first, uint end) {
    uint sum = 0;
    for (uint at = first; at < end; at++) {
        sum += counts[at];
    }
    return sum;
}

static inline uint all_marks(global const Tally *tally) {
    return sum_of(tally->section_marks, 0, SECTIONS);
}

// Tells each word of the chunk how many marks lie before it, but the empty ones only if asked to.
static inline void rank_chunk(global const Tally *tally, global Word *table, uint words,
                              uint chunk, bool tells_empty) {
    uint first = chunk_start(words, chunk), end = chunk_start(words, chunk + 1);
    if (first == end || (!tells_empty && tally->chunk_marks[chunk] == 0)) {
        return;
    }
    uint section = chunk / CHUNKS_PER_SECTION;
    uint marks = sum_of(tally->section_marks, 0, section) +
                 sum_of(tally->chunk_marks, section * CHUNKS_PER_SECTION, chunk);
    for (uint word = first; word < end; word += BATCH) {
        uint batch[BATCH];
        load_marks(batch, table, word, end);
        for (int at = 0; at < BATCH; at++) {
            if (tells_empty ? word + at < end : batch[at] != 0) {
                table[word + at].marks_before = marks;
            }
            marks += popcount(batch[at]);
        }
    }
}
