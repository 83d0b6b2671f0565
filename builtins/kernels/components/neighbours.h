// The neighbours that come before a voxel, as bits. `src/components/neighbours.rs` mirrors them.
//
// Bit 0 is the voxel to the left. Then come x - 1, x and x + 1 of four rows: the one above, the one
// in the slice before, and the ones above and below that.

typedef struct {
    // How many voxels back each neighbour lies.
    uint distances[16];
    // Given the neighbours with a voxel's id, those that it has to be united with. The
    // table ends where the bits of the rows in use do.
    ushort needed[1 << 13];
} Neighbours;

// How far along x the neighbours in a row reach.
static int reach_of(int row) {
    return min(CONNECTIVITY - (row < 2 ? 1 : 2), 1);
}

static uint distance_to(int row, Job job) {
    uint slice = job.width * job.height;
    return row == 0 ? job.width : row == 1 ? slice : row == 2 ? slice + job.width : slice - job.width;
}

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

// The neighbours with the id of a voxel, leaving out some that no connectivity makes use of.
static uint alike_neighbours(global const uchar *input, uint voxel, uint x, uint y, Job job) {
    uint id = load_id(input, voxel);
    uint has_left = x > 0, has_right = x + 1 < job.width;
    uint alike = (load_id(input, voxel - has_left) == id) & has_left;
    bool has_slice = voxel >= job.width * job.height;
    for (int row = 0; row < ROWS; row++) {
        bool exists = (row == 0 || has_slice) & (row % 2 == 1 || y > 0) & (row < 3 || y + 1 < job.height);
        uint middle = voxel - (exists ? distance_to(row, job) : 0);
        uint three = (load_id(input, middle - has_left) == id) & has_left;
        three |= (load_id(input, middle) == id) << 1;
        if (reach_of(row) > 0) {
            three |= ((load_id(input, middle + has_right) == id) & has_right) << 2;
        }
        alike |= (exists ? three : 0) << (1 + 3 * row);
    }
    return alike;
}
