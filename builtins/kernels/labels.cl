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

#include "labels/atomics.h"
#include "labels/ranks.h"
#include "labels/state.h"

#include "labels/shares.h"
#include "labels/voxels.h"

static Round current_round(global const State *state, Job job) {
    if (!FIRST_ROUND && job.round > 0) {
        return state->rounds[job.round];
    }
    return (Round){.words = state->id_bits < job.small_ids ? state->id_bits / 32 + 1 : 0};
}

// An id can lie past the table only if the caller changes the input meanwhile. That spoils the
// result, but must not reach other memory.
static uint within_table(uint key, Round round) {
    return min(key, round.words * 32 - 1);
}

// The key of a voxel that is not background.
static uint key_of(uint id, global const uchar *output, ulong voxel, Round round, Job job) {
    uint key = id >> round.shift;
    if (!FIRST_ROUND && job.round > 1) {
        uint rank = ((global const uint *)output)[voxel];
        key = (rank - 1) << round.digit_bits | (key & ((1u << round.digit_bits) - 1));
    }
    return within_table(key, round);
}

kernel void labels_clear(global State *state, global Word *table, Job job) {
    clear_tally(&state->tally);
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

static void mark(global Word *table, uint key, Job job) {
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
    uint id_bits = 0;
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
                uint key = FIRST_ROUND ? id : key_of(id, output, first + at, round, job);
                mark(table, key, job);
                id_bits |= id;
            }
        }
    }
    if (FIRST_ROUND && id_bits != 0) {
        set_bits(&state->id_bits, id_bits);
    }
}

static void unmark(global State *state, global Word *table, uint key) {
    global uint *marks = &word_of(table, key)->marks;
    uint bit = 1u << key % 32;
    if ((RELAXED(load, marks) & bit) && (RELAXED(fetch_and, marks, ~bit) & bit)) {
        RELAXED(fetch_add, &state->removed, 1);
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

// A work-item counts the marks of one chunk.
kernel void labels_count(global State *state, global const Word *table, Job job) {
    count_chunk(&state->tally, table, current_round(state, job).words, get_global_id(0));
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
        uint marks = all_marks(&state->tally);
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
    rank_chunk(&state->tally, table, round.words, chunk, false);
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
            if (FIRST_ROUND && AS_LANES) {
                // Most lanes have the id of the first, and need no gather.
                uint leading = load_id(input, share.next);
                ids[at] = new_ids[within_table(leading, round)];
                if (id != leading) {
                    ids[at] = new_ids[within_table(id, round)];
                }
            } else if (FIRST_ROUND) {
                ids[at] = new_ids[within_table(id, round)];
            } else if (id != 0) {
                ids[at] = new_id(table, id, key_of(id, output, first + at, round, job), round, job);
            }
        }
        if (STREAMING) {
            __builtin_nontemporal_store(ids[0], (global uint *)output + first);
        } else {
            store_ids(output, first, ids, job);
        }
    }
}
