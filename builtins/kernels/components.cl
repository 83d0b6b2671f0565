// Labels connected pieces, numbered in the order of their first voxels.
//
// A run is a stretch of a row with one id that is not 0. The voxels are taken as one sequence, 32
// to a word of bits, and a table marks where runs start, so a voxel's rank there names its run. Runs
// that touch are united in a forest. A second table marks its roots, and a root's rank there is the
// label of its piece.
//
// A group takes a contiguous share of the work. The input is aligned to an id.

#include "labels/atomics.h"
#include "labels/ranks.h"
#include "labels/shares.h"

#include "components/job.h"

#include "components/forest.h"
#include "components/rows.h"
#include "components/runs.h"

#include "components/ids.h"
#include "components/masks.h"

// Where the work branches at every step, a CPU is faster without vectors.
#define FOR_EACH_BRANCHING_STEP(index, share)                                                      \
    for (size_t index = share.next + (SERIAL ? 0 : get_local_id(0)); index < share.end;            \
         index += SERIAL ? 1 : get_local_size(0))

// One group starts afresh.
kernel void components_clear(global Census *runs, global Census *pieces, global IdBits *id_bits,
                             uint words) {
    clear_tally(&runs->tally);
    clear_tally(&pieces->tally);
    if (get_local_id(0) == 0) {
        runs->words = words;
        id_bits->ones = id_bits->zeros = 0;
    }
}

// A work-item finds the runs in a word of voxels.
kernel void components_find_runs(global IdBits *id_bits, global Word *restrict starts,
                                 global uint *restrict foreground,
                                 global const uchar *restrict input, Job job) {
    IdBits seen = {0};
    Share share = share_of(job.words, job.share);
    FOR_EACH_STEP(share) {
        size_t word = share.next + get_local_id(0);
        Bits bits = bits_of_word(input, word, job);
        uint marks = bits.foreground & (bits.changes | row_starts_from(32 * word, job));
        foreground[word] = bits.foreground;
        ((global uint2 *)starts)[word] = (uint2)(marks, 0);
        seen.ones |= bits.id_bits.ones;
        seen.zeros |= bits.id_bits.zeros;
    }
    if (!BINARY) {
        set_bits(&id_bits->ones, any_of(seen.ones));
        set_bits(&id_bits->zeros, any_of(seen.zeros));
    }
}

// A work-item counts the marks of one chunk of either table.
kernel void components_count(global Census *census, global const Word *table) {
    count_chunk(&census->tally, table, census->words, get_global_id(0));
}

// A work-item ranks one chunk of either table.
kernel void components_rank(global Census *census, global Word *table, global uint *marks) {
    if (get_global_id(0) == 0) {
        *marks = all_marks(&census->tally);
    }
    rank_chunk(&census->tally, table, census->words, get_global_id(0), true);
}

// A work-item makes one run a tree of its own.
kernel void components_separate_runs(global const Census *runs, global Census *pieces,
                                     global uint *parents) {
    if (get_global_id(0) == 0) {
        pieces->words = (runs->marks + 31) / 32;
    }
    Share share = even_share_of(runs->marks);
    FOR_EACH_STEP(share) {
        size_t run = share.next + get_local_id(0);
        parents[run] = run;
    }
}

static Share words_to_unite(bool has_work, Job job) {
    Share share = share_of(has_work ? job.words : 0, job.share);
    if (PASS == UNITE_ACROSS_SHARES) {
        share.end = min(share.end, share.next + job.seam_words);
    }
    return share;
}

static Forest forest_of(global uint *parents, global const Word *starts, Job job) {
    return (Forest){parents, starts[get_group_id(0) * job.share].marks_before};
}

// A work-item unites the runs in a word with the earlier runs that they touch. This kernel does so
// if the input is a mask, and the next if it is not.
kernel void components_unite_mask(global const IdBits *id_bits, global Word *restrict starts,
                                  global const uint *restrict foreground, global uint *parents,
                                  Job job) {
    Forest forest = forest_of(parents, starts, job);
    Share share = words_to_unite(is_mask(id_bits), job);
    FOR_EACH_BRANCHING_STEP(word, share) {
        if (foreground[word] != 0) {
            unite_in_mask(starts, foreground, forest, word, job);
        }
    }
}

kernel void components_unite_ids(global const IdBits *id_bits, global Word *restrict starts,
                                 global const uint *restrict foreground, global uint *parents,
                                 Job job, global const uchar *restrict input,
                                 global const Neighbours *restrict neighbours) {
    Forest forest = forest_of(parents, starts, job);
    Share share = words_to_unite(!is_mask(id_bits), job);
    FOR_EACH_BRANCHING_STEP(word, share) {
        if (foreground[word] != 0) {
            unite_by_ids(starts, foreground, forest, input, neighbours, word, job);
        }
    }
}

// A work-item gives one run its root as its parent.
kernel void components_flatten(global const Census *runs, global uint *parents) {
    Share share = even_share_of(runs->marks);
    FOR_EACH_BRANCHING_STEP(run, share) {
        adopt_root(parents, run);
    }
}

// A work-item marks the roots among 32 runs.
kernel void components_mark_roots(global const Census *runs, global Word *restrict roots,
                                  global const uint4 *restrict parents) {
    uint count = runs->marks;
    Share share = even_share_of((count + 31) / 32);
    FOR_EACH_STEP(share) {
        size_t word = share.next + get_local_id(0);
        uint first = 32 * word, marks = 0;
        for (uint quad = 0; quad < 8; quad++) {
            int4 is_root = parents[8 * word + quad] - first == (uint4)(0, 1, 2, 3) + 4 * quad;
            uint4 bits = as_uint4(is_root) & (uint4)(1, 2, 4, 8) << 4 * quad;
            marks |= bits.x | bits.y | bits.z | bits.w;
        }
        ((global uint2 *)roots)[word] = (uint2)(marks & ~0u >> (32 - min(count - first, 32u)), 0);
    }
}

// A work-item replaces a run's root by its label.
kernel void components_label_runs(global const Census *runs, global Word *restrict roots,
                                  global uint *restrict parents) {
    Share share = even_share_of(runs->marks);
    FOR_EACH_STEP(share) {
        size_t run = share.next + get_local_id(0);
        parents[run] = rank_of(roots, parents[run]);
    }
}

// A work-item writes the label of one voxel. On a CPU the group is 32 work-items, so that all lanes
// share a word.
kernel void components_write(global const Word *restrict starts,
                             global const uint *restrict foreground,
                             global const uint *restrict labels, global uint *restrict output,
                             Job job) {
    Share share = share_of(job.voxels, job.share);
    FOR_EACH_STEP(share) {
        size_t voxel = share.next + get_local_id(0);
        size_t word = SERIAL ? share.next / 32 : voxel / 32;
        uint bit = SERIAL ? get_local_id(0) : voxel % 32, is_foreground = foreground[word];
        uint2 own_starts = ((global const uint2 *)starts)[word];
        // The run that reaches into the word has the rank of the marks before it.
        global const uint *from_that_run = labels + own_starts.y - 1;
        uint label = 0;
        if (SERIAL && (own_starts.x & own_starts.x - 1) == 0) {
            uint old = from_that_run[0], new = from_that_run[1];
            label = own_starts.x << (31 - bit) ? new : old;
        } else if (SERIAL || is_foreground >> bit & 1) {
            label = from_that_run[popcount(own_starts.x << (31 - bit))];
        }
        label = is_foreground >> bit & 1 ? label : 0;
        if (STREAMING) {
            __builtin_nontemporal_store(label, output + voxel);
        } else {
            output[voxel] = label;
        }
    }
}
