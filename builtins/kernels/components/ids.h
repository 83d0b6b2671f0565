// Unites the runs of several ids, by comparing ids at each voxel where a new run comes into reach.
//
// A voxel's earlier neighbours are bits, which `src/components/neighbours.rs` mirrors. Bit 0 is the
// voxel to the left, and then come x - 1, x and x + 1 of each row.

typedef struct {
    // How many voxels back each neighbour lies.
    uint distances[16];
    // Given the neighbours with a voxel's id, those that it has to be united with. The
    // table ends where the bits of the rows in use do.
    ushort needed[1 << 13];
} Neighbours;

// The marks of the 32 voxels that lie `distance` before those of a word, which is at least 1.
static uint marks_behind(global const Word *table, uint word, uint distance) {
    uint words_back = distance / 32;
    uint later = word >= words_back ? table[word - words_back].marks : 0;
    uint earlier = word > words_back ? table[word - words_back - 1].marks : 0;
    return upsample(later, earlier) >> (32 - distance % 32);
}

// The voxels of a word that may touch a run which the voxel to their left does not.
static uint new_contacts(global const Word *starts, uint word, Job job) {
    uint contacts = starts[word].marks;
    for (int row = 0; row < ROWS; row++) {
        contacts |= marks_behind(starts, word, distance_to(row, job) - reach_of(row));
    }
    return contacts;
}

// The neighbours with the id of a voxel, leaving out some that the connectivity has no use for.
// `has_sides` is 1 for each of left and right that is in the volume, and `rows` has a bit for each
// row that is.
static uint alike_neighbours(global const uchar *input, uint voxel, uint2 has_sides, uint rows,
                             Job job) {
    uint id = load_id(input, voxel), alike = 0;
    for (int row = ROWS - 1; row >= 0; row--) {
        uint exists = rows >> row & 1;
        global const uchar *at = input + (size_t)(voxel - exists * distance_to(row, job)) * ID_BYTES;
        uint right = reach_of(row) > 0 ? load_id(at, has_sides.y) == id : 0;
        uint left = load_id(at - has_sides.x * ID_BYTES, 0) == id;
        uint three = (right & has_sides.y) * 4 + (load_id(at, 0) == id) * 2 + (left & has_sides.x);
        alike = alike * 8 + three * exists;
    }
    return alike * 2 + ((load_id(input, voxel - has_sides.x) == id) & has_sides.x);
}

// As above, for any voxel.
static uint alike_at_edge(global const uchar *input, uint voxel, Job job) {
    uint x = voxel % job.width, row = voxel / job.width, y = row % job.height;
    uint has_above = y > 0, has_below = y + 1 < job.height, has_behind = row >= job.height;
    uint rows = has_above << ABOVE | has_behind << BEHIND | (has_above & has_behind) << ABOVE_BEHIND |
                (has_below & has_behind) << BELOW_BEHIND;
    return alike_neighbours(input, voxel, (uint2)(x > 0, x + 1 < job.width), rows, job);
}

// Which of the 32 voxels from `first` on may lack a neighbour.
static uint edges_from(uint first, Job job) {
    uint2 outer_rows = ROWS > 1 ? outer_rows_from(first, job) : 0;
    bool is_early = first < distance_to(ROWS > 1 ? BEHIND : ABOVE, job);
    return row_starts_from(first, job) | row_starts_from(first + 1, job) | outer_rows.x |
           outer_rows.y | -is_early;
}

static void unite_by_ids(global Word *starts, global const uint *foreground, Forest forest,
                         global const uchar *input, global const Neighbours *neighbours, uint word,
                         Job job) {
    uint contacts = foreground[word] & new_contacts(starts, word, job);
    uint edges = edges_from(32 * word, job);
    uint2 own_starts = ((global const uint2 *)starts)[word];
    for (; contacts != 0; contacts &= contacts - 1) {
        uint bit = ctz(contacts), voxel = 32 * word + bit;
        uint alike = edges >> bit & 1 ? alike_at_edge(input, voxel, job)
                                      : alike_neighbours(input, voxel, 1, ~0u, job);
        for (uint needed = neighbours->needed[alike]; needed != 0; needed &= needed - 1) {
            uint other = voxel - neighbours->distances[ctz(needed)];
            // It lies before the first run only if the caller changes the input meanwhile.
            uint other_run = max(rank_of(starts, other), 1u) - 1;
            note_contact(forest, rank_in(own_starts, bit) - 1, other_run);
        }
    }
}
