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
#include "components/neighbours.h"
#include "components/runs.h"

// Where the work branches at every step, a CPU is faster without vectors.
#define FOR_EACH_BRANCHING_STEP(index, share)                                                      \
    for (size_t index = share.next + (SERIAL ? 0 : get_local_id(0)); index < share.end;            \
         index += SERIAL ? 1 : get_local_size(0))

// A work-item finds the runs in a word of voxels.
kernel void components_find_runs(global Census *runs, global Word *starts,
                                 global uint *restrict foreground,
                                 global const uchar *restrict input, Job job) {
    clear_tally(&runs->tally);
    if (get_global_id(0) == 0) {
        runs->words = job.words;
    }
    Share share = share_of(job.words, job.share);
    FOR_EACH_STEP(share) {
        size_t word = share.next + get_local_id(0);
        Bits bits = bits_of_word(input, word, job);
        uint marks = bits.foreground & (bits.changes | row_starts_in(word, job));
        foreground[word] = bits.foreground;
        ((global uint2 *)starts)[word] = (uint2)(marks, 0);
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
    rank_chunk(&census->tally, table, census->words, get_global_id(0));
}

// A work-item makes one run a tree of its own.
kernel void components_separate_runs(global const Census *runs, global Census *pieces,
                                     global uint *parents) {
    clear_tally(&pieces->tally);
    if (get_global_id(0) == 0) {
        pieces->words = (runs->marks + 31) / 32;
    }
    Share share = even_share_of(runs->marks);
    FOR_EACH_STEP(share) {
        size_t run = share.next + get_local_id(0);
        parents[run] = run;
    }
}

// A work-item unites the runs in a word with the earlier runs that they touch.
kernel void components_unite(global Word *restrict starts, global const uint *restrict foreground,
                             global uint *parents, global const uchar *restrict input,
                             global const Neighbours *restrict neighbours, Job job) {
    Share share = share_of(job.words, job.share);
    FOR_EACH_BRANCHING_STEP(word, share) {
        uint contacts = foreground[word];
        if (contacts == 0 || (contacts &= new_contacts(starts, word, job)) == 0) {
            continue;
        }
        uint2 own_starts = ((global const uint2 *)starts)[word];
        uint row = 32 * (uint)word / job.width;
        uint row_start = row * job.width, y = ROWS > 1 ? row % job.height : row;
        for (; contacts != 0; contacts &= contacts - 1) {
            uint voxel = 32 * word + ctz(contacts);
            for (; voxel - row_start >= job.width; row_start += job.width) {
                y = y + 1 < job.height ? y + 1 : 0;
            }
            uint alike = alike_neighbours(input, voxel, voxel - row_start, y, job);
            for (uint needed = neighbours->needed[alike]; needed != 0; needed &= needed - 1) {
                uint other = voxel - neighbours->distances[ctz(needed)];
                unite(parents, rank_in(own_starts, voxel) - 1, rank_of(starts, other) - 1);
            }
        }
    }
}

// A work-item gives 32 runs their roots as parents, and marks those that are roots.
kernel void components_find_roots(global const Census *runs, global Word *roots,
                                  global uint *parents) {
    uint count = runs->marks;
    Share share = even_share_of((count + 31) / 32);
    FOR_EACH_BRANCHING_STEP(word, share) {
        uint marks = 0, end = min(32 * (uint)word + 32, count);
        for (uint run = 32 * word; run < end; run++) {
            marks |= (uint)(adopt_root(parents, run) == run) << run % 32;
        }
        roots[word].marks = marks;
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
        output[voxel] = is_foreground >> bit & 1 ? label : 0;
    }
}
