// Excludes the labels that touch an edge, and renumbers the others.
//
// A table holds one bit for each key. A round clears it, marks the keys that occur, unmarks those
// on the edges, counts the marks before each word, and gives every voxel the rank of its key.
//
// In round 0 the key is the id. If some id proves too large for that, the later rounds take the
// ids a digit at a time, from the top: the output holds each voxel's rank by the digits so far, and
// that rank with the next digit appended is the next key. There are no more ranks than voxels, so a
// table of a few bits a voxel is enough. Only the round that reaches the last digit unmarks, and
// the rounds after it do nothing.
//
// A group takes a contiguous share of the work, and each of its work-items VECTOR voxels at a time.
// The input and the output are aligned to that many voxels.

int __attribute__((overloadable, const)) __spirv_SpecConstant(int id, int fallback);

#define ID_BYTES __spirv_SpecConstant(0, 4)
#define SIGNED __spirv_SpecConstant(1, 0)
#define VECTOR __spirv_SpecConstant(2, 1)
#define FIRST_ROUND __spirv_SpecConstant(3, 0)
// Whether the work-items are the lanes of a CPU's vectors.
#define AS_LANES __spirv_SpecConstant(4, 0)

#define PREFETCH_BYTES 2048
#define MOST_ROUNDS 8
#define SECTIONS 128
#define CHUNKS_PER_SECTION 128
#define CHUNKS (SECTIONS * CHUNKS_PER_SECTION)
#define LEAST_CHUNK_WORDS 8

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
    uint section_marks[SECTIONS];
    uint chunk_marks[CHUNKS];
} State;

typedef struct {
    uint marks;
    uint marks_before;
} Word;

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

typedef struct {
    ulong next;
    ulong end;
} Share;

static Share share_of(ulong count, ulong share) {
    ulong first = get_group_id(0) * share;
    return (Share){first, min(first + share, count)};
}

// For a count that the host does not know.
static Share even_share_of(uint count) {
    uint group_size = get_local_size(0), items = get_global_size(0);
    ulong share = (count + items - 1) / items * group_size;
    return share_of(count, share);
}

// The loop over a share is the same for the whole group, which keeps its accesses contiguous.
#define FOR_EACH_STEP(share)                                                                       \
    for (; share.next < share.end; share.next += get_local_size(0))                                \
        if ((uint)get_local_id(0) < (uint)min(share.end - share.next, (ulong)get_local_size(0)))

static Round current_round(global const State *state, Job job) {
    if (!FIRST_ROUND && job.round > 0) {
        return state->rounds[job.round];
    }
    return (Round){.words = state->id_bits < job.small_ids ? state->id_bits / 32 + 1 : 0};
}

static uint load_id(global const uchar *labels, ulong voxel) {
    if (ID_BYTES < 4) {
        return ID_BYTES == 1 ? labels[voxel] : ((global const ushort *)labels)[voxel];
    }
    uint id = ((global const uint *)labels)[voxel];
    return SIGNED ? max(as_int(id), 0) : id;
}

// Voxels past the end read as background.
static void load_ids(private uint *ids, global const uchar *labels, ulong first, Job job) {
    if (VECTOR == 1 || first + VECTOR > job.voxels) {
        for (int at = 0; at < VECTOR; at++) {
            ids[at] = at == 0 || first + at < job.voxels ? load_id(labels, first + at) : 0;
        }
        return;
    }
    global const uchar *from = labels + first * ID_BYTES;
    uint4 four = ID_BYTES == 1   ? convert_uint4(*(global const uchar4 *)from)
                 : ID_BYTES == 2 ? convert_uint4(*(global const ushort4 *)from)
                                 : *(global const uint4 *)from;
    four = SIGNED ? as_uint4(max(as_int4(four), 0)) : four;
    ids[0] = four.x, ids[1] = four.y, ids[2] = four.z, ids[3] = four.w;
}

static void prefetch_past(global const uchar *labels, ulong voxel) {
    if (AS_LANES) {
        prefetch(labels + voxel * ID_BYTES + PREFETCH_BYTES, 1);
    }
}

static void store_id(global uchar *labels, ulong voxel, uint id) {
    if (ID_BYTES == 1) {
        labels[voxel] = id;
    } else if (ID_BYTES == 2) {
        ((global ushort *)labels)[voxel] = id;
    } else {
        ((global uint *)labels)[voxel] = id;
    }
}

static void store_ids(global uchar *labels, ulong first, private const uint *ids, Job job) {
    if (VECTOR == 1 || first + VECTOR > job.voxels) {
        for (int at = 0; at < VECTOR; at++) {
            if (at == 0 || first + at < job.voxels) {
                store_id(labels, first + at, ids[at]);
            }
        }
        return;
    }
    global uchar *to = labels + first * ID_BYTES;
    uint4 four = (uint4)(ids[0], ids[1], ids[2], ids[3]);
    if (ID_BYTES == 1) {
        *(global uchar4 *)to = convert_uchar4(four);
    } else if (ID_BYTES == 2) {
        *(global ushort4 *)to = convert_ushort4(four);
    } else {
        *(global uint4 *)to = four;
    }
}

// The key of a voxel that is not background.
static uint key_of(uint id, global const uchar *output, ulong voxel, Round round, Job job) {
    uint key = id >> round.shift;
    if (FIRST_ROUND || job.round <= 1) {
        return key;
    }
    uint rank = ((global const uint *)output)[voxel];
    return (rank - 1) << round.digit_bits | (key & ((1u << round.digit_bits) - 1));
}

// Offsets of 32 bits make the cheapest gathers, and a table never needs more.
static global Word *word_of(global Word *table, uint key) {
    return (global Word *)((global uchar *)table + key / 32 * (uint)sizeof(Word));
}

kernel void labels_clear(global State *state, global Word *table, Job job) {
    if (get_group_id(0) == 0) {
        for (uint section = get_local_id(0); section < SECTIONS; section += get_local_size(0)) {
            state->section_marks[section] = 0;
        }
    }
    if (job.round == 0 && get_global_id(0) == 0) {
        state->id_bits = 0;
        state->removed = 0;
    }
    uint words = job.round == 0 ? job.small_ids / 32 : state->rounds[job.round].words;
    Share share = even_share_of(words);
    FOR_EACH_STEP(share) {
        ((global uint2 *)table)[share.next + get_local_id(0)] = 0;
    }
}

// Looking first spares nearly all the atomics. A stale look only costs a needless one.
static void set_bits(global uint *word, uint bits) {
    if ((*word & bits) != bits) {
        atomic_or(word, bits);
    }
}

static void mark(global State *state, global Word *table, uint key, Job job) {
    if (FIRST_ROUND) {
        set_bits(&state->id_bits, key);
    }
    if (!FIRST_ROUND || key < job.small_ids) {
        set_bits(&word_of(table, key)->marks, 1u << key % 32);
    }
}

static bool has_id_behind(global const uchar *input, ulong voxel, ulong distance, uint id) {
    return voxel >= distance && load_id(input, voxel - distance) == id;
}

// A GPU reaches the voxels of an object at the same time, before any has marked it. There it pays
// to look harder for an earlier voxel.
static bool follows_same_id(global const uchar *input, ulong voxel, uint id, Job job) {
    return !AS_LANES &&
           (has_id_behind(input, voxel, 1, id) || has_id_behind(input, voxel, job.slice_back, id));
}

// A voxel leaves the marking to an earlier one with the same id, if it sees one.
kernel void labels_mark(global State *state, global Word *table, Job job,
                        global const uchar *restrict input, global const uchar *restrict output) {
    Round round = FIRST_ROUND ? (Round){.words = 1} : state->rounds[job.round];
    if (round.words == 0) {
        return;
    }
    Share share = share_of((job.voxels + VECTOR - 1) / VECTOR, job.share);
    FOR_EACH_STEP(share) {
        ulong first = (share.next + get_local_id(0)) * VECTOR;
        uint ids[4], earlier[4] = {0};
        load_ids(ids, input, first, job);
        prefetch_past(input, first);
        if (share.next * VECTOR >= job.row_back) {
            load_ids(earlier, input, first - job.row_back, job);
        }
        for (int at = 0; at < VECTOR; at++) {
            uint id = ids[at];
            bool may_be_first = (id != 0) & (id != earlier[at]) & (at == 0 || id != ids[at - 1]);
            if (may_be_first && !follows_same_id(input, first + at, id, job)) {
                mark(state, table, key_of(id, output, first + at, round, job), job);
            }
        }
    }
}

static void unmark(global State *state, global Word *table, uint key) {
    global uint *marks = &word_of(table, key)->marks;
    uint bit = 1u << key % 32;
    if ((*marks & bit) && (atomic_and(marks, ~bit) & bit)) {
        atomic_inc(&state->removed);
    }
}

// A voxel of the first layer, and the distance back to another one, or 0.
static ulong2 face_voxel(Faces faces, ulong index) {
    if (faces.run_voxels == 1) {
        return (ulong2)(index * faces.run_stride, index > 0 ? faces.run_stride : 0);
    }
    ulong in_run = index % faces.run_voxels;
    return (ulong2)(index / faces.run_voxels * faces.run_stride + in_run, in_run > 0);
}

// The second dimension of the launch is the axis.
kernel void labels_unmark_edges(global State *state, global Word *table, Job job,
                                global const uchar *restrict input,
                                global const uchar *restrict output, Faces x, Faces y, Faces z) {
    Round round = current_round(state, job);
    Faces faces = x;
    if (get_group_id(1) == 1) {
        faces = y;
    } else if (get_group_id(1) == 2) {
        faces = z;
    }
    Share share = share_of(round.words > 0 && round.shift == 0 ? faces.voxels : 0, job.share);
    FOR_EACH_STEP(share) {
        ulong2 place = face_voxel(faces, share.next + get_local_id(0));
        for (int side = 0; side < 2; side++) {
            ulong voxel = place.x + side * faces.last_layer_offset, back = place.y;
            uint id = load_id(input, voxel);
            if (id != 0 && (back == 0 || !has_id_behind(input, voxel, back, id))) {
                unmark(state, table, key_of(id, output, voxel, round, job));
            }
        }
    }
}

// The first word of a chunk of the table, or the table's end.
static uint chunk_start(Round round, uint chunk) {
    uint chunk_words = max((round.words + CHUNKS - 1) / CHUNKS, (uint)LEAST_CHUNK_WORDS);
    return min(min(chunk, (uint)CHUNKS) * chunk_words, round.words);
}

// A work-item counts the marks of one chunk.
kernel void labels_count(global State *state, global const Word *table, Job job) {
    Round round = current_round(state, job);
    uint chunk = get_global_id(0);
    uint first = chunk_start(round, chunk), end = chunk_start(round, chunk + 1);
    if (first == end) {
        return;
    }
    uint marks = 0;
    for (uint word = first; word < end; word++) {
        marks += popcount(table[word].marks);
    }
    state->chunk_marks[chunk] = marks;
    atomic_add(&state->section_marks[chunk / CHUNKS_PER_SECTION], marks);
}

static uint sum_of(global const uint *counts, uint first, uint end) {
    uint sum = 0;
    for (uint at = first; at < end; at++) {
        sum += counts[at];
    }
    return sum;
}

// The round that appends as many of the `bits` to each of the `ranks` as the table has room for.
static Round round_for(uint ranks, uint bits, Job job) {
    uint digit_bits = min(bits, (uint)(63 - clz(job.keys / ranks)));
    uint words = (((ulong)ranks << digit_bits) + 31) / 32;
    return (Round){words, digit_bits, bits - digit_bits};
}

// Reports the counts, or else sets up the next round.
static void end_round(global State *state, global uint *counts, Round round, Job job) {
    Round next = {0};
    if (round.words > 0) {
        uint marks = sum_of(state->section_marks, 0, SECTIONS);
        if (round.shift > 0) {
            next = round_for(marks, round.shift, job);
        } else {
            counts[0] = marks;
            counts[1] = state->removed;
        }
    } else if (job.round == 0) {
        next = round_for(1, 32 - clz(state->id_bits), job);
    }
    state->rounds[job.round + 1] = next;
}

// A work-item tells each word of one chunk how many marks lie before it.
kernel void labels_rank(global State *state, global Word *table, Job job, global uint *counts) {
    Round round = current_round(state, job);
    uint chunk = get_global_id(0);
    if (chunk == 0) {
        end_round(state, counts, round, job);
    }
    uint first = chunk_start(round, chunk), end = chunk_start(round, chunk + 1);
    if (first == end) {
        return;
    }
    uint section = chunk / CHUNKS_PER_SECTION;
    uint marks = sum_of(state->section_marks, 0, section) +
                 sum_of(state->chunk_marks, section * CHUNKS_PER_SECTION, chunk);
    for (uint word = first; word < end; word++) {
        table[word].marks_before = marks;
        marks += popcount(table[word].marks);
    }
}

// What a voxel holds after this round: its rank from 1, or 0 if its key is not marked.
static uint new_id(global Word *table, uint id, uint key, Round round, Job job) {
    uint2 word = *(global const uint2 *)word_of(table, key);
    uint marks_up_to_key = word.x << (31 - key % 32);
    uint rank = word.y + popcount(marks_up_to_key);
    bool keeps_id = job.keep_ids && round.shift == 0;
    return as_int(marks_up_to_key) >= 0 ? 0 : keeps_id ? id : rank;
}

// Round 0 has few enough ids to list the new one of each, which is the cheapest to look up.
kernel void labels_tabulate(global const State *state, global Word *table, Job job,
                            global uint *new_ids) {
    Round round = current_round(state, job);
    Share share = even_share_of(round.words * 32);
    FOR_EACH_STEP(share) {
        uint id = share.next + get_local_id(0);
        new_ids[id] = new_id(table, id, id, round, job);
    }
}

kernel void labels_relabel(global const State *state, global Word *table, Job job,
                           global const uchar *restrict input, global uchar *restrict output,
                           global const uint *restrict new_ids) {
    Round round = current_round(state, job);
    if (round.words == 0) {
        return;
    }
    Share share = share_of((job.voxels + VECTOR - 1) / VECTOR, job.share);
    FOR_EACH_STEP(share) {
        ulong first = (share.next + get_local_id(0)) * VECTOR;
        uint ids[4];
        load_ids(ids, input, first, job);
        prefetch_past(input, first);
        for (int at = 0; at < VECTOR; at++) {
            uint id = ids[at];
            if (FIRST_ROUND) {
                ids[at] = new_ids[id];
            } else if (id != 0) {
                ids[at] = new_id(table, id, key_of(id, output, first + at, round, job), round, job);
            }
        }
        store_ids(output, first, ids, job);
    }
}
