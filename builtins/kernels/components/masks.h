// Unites the runs of a mask, whose foreground bits tell which voxels touch, 32 at a time.
//
// The earlier voxels are united among themselves. So a voxel leaves out a neighbour that touches
// the voxel to its left, or a neighbour in a row that it has dealt with.

// For each voxel of a word, whether a row is foreground at x - 1, x and x + 1.
typedef struct {
    uint left;
    uint middle;
    uint right;
} Row;

typedef struct {
    global Word *starts;
    global const uint *foreground;
    Forest forest;
    uint word;
    uint own;
    uint2 own_starts;
    // Which voxels lie on the edges: left and right, and top and bottom.
    uint2 outer_columns;
    uint2 outer_rows;
} Site;

static uint foreground_at(const Site *site, int word) {
    return word < 0 ? 0 : site->foreground[(uint)word];
}

static Row load_row(const Site *site, int row, Job job) {
    // The bits from the left neighbour of the word's first voxel on.
    uint distance = distance_to(row, job) + 1, shift = -distance % 32;
    int first = site->word - (distance + 31) / 32;
    ulong bits = upsample(foreground_at(site, first + 1), foreground_at(site, first)) >> shift;
    if (shift == 31) {
        bits |= (ulong)foreground_at(site, first + 2) << 33;
    }
    uint missing = row == BEHIND ? 0 : row == BELOW_BEHIND ? site->outer_rows.y : site->outer_rows.x;
    return (Row){bits & ~(missing | site->outer_columns.x), bits >> 1 & ~missing,
                 bits >> 2 & ~(missing | site->outer_columns.y)};
}

// The neighbours in any row that touch one in `row`, given that they may differ from it by `reach`.
static Row touched_by(Row row, int reach) {
    if (reach == 0) {
        return row;
    }
    return (Row){row.left | row.middle, row.left | row.middle | row.right, row.middle | row.right};
}

static Row either(Row a, Row b) {
    return (Row){a.left | b.left, a.middle | b.middle, a.right | b.right};
}

// Unites each voxel with the runs in a row that begin to touch it, unless they are `covered`.
static void unite_with(const Site *site, int index, Row row, Row covered, Job job) {
    uint is_start = site->own_starts.x, straight, right = 0;
    if (reach_of(index) == 0) {
        straight = site->own & row.middle & (is_start | ~row.left) & ~covered.middle;
    } else {
        uint is_covered = (row.left & covered.left) | (row.middle & covered.middle);
        straight = is_start & (row.left | row.middle) & ~is_covered;
        right = site->own & row.right & ~row.middle & ~covered.right;
    }
    uint first = 32 * site->word - distance_to(index, job);
    for (ulong contacts = upsample(right, straight); contacts != 0; contacts &= contacts - 1) {
        // Background has the rank of the run before it, so x serves for a run that ends at x - 1.
        uint contact = ctz(contacts), other = first + contact % 32 + contact / 32;
        uint run = rank_in(site->own_starts, contact) - 1;
        note_contact(site->forest, run, rank_of(site->starts, other) - 1);
    }
}

static void unite_rows(const Site *site, Job job) {
    const Row NONE = {0};
    Row above = load_row(site, ABOVE, job);
    if (ROWS == 1) {
        unite_with(site, ABOVE, above, NONE, job);
        return;
    }
    Row behind = load_row(site, BEHIND, job), above_behind = load_row(site, ABOVE_BEHIND, job);
    unite_with(site, BEHIND, behind, NONE, job);
    if (CONNECTIVITY == 1) {
        unite_with(site, ABOVE, above, (Row){.middle = behind.middle & above_behind.middle}, job);
        return;
    }
    unite_with(site, ABOVE, above, touched_by(behind, CONNECTIVITY - 2), job);
    unite_with(site, ABOVE_BEHIND, above_behind, touched_by(either(above, behind), 1), job);
    unite_with(site, BELOW_BEHIND, load_row(site, BELOW_BEHIND, job), touched_by(behind, 1), job);
}

static void unite_in_mask(global Word *starts, global const uint *foreground, Forest forest,
                          uint word, Job job) {
    uint first = 32 * word, left = row_starts_from(first, job);
    Site site = {
        .starts = starts,
        .foreground = foreground,
        .forest = forest,
        .word = word,
        .own = foreground[word],
        .own_starts = ((global const uint2 *)starts)[word],
        .outer_columns = (uint2)(left, row_starts_from(first + 1, job)),
        .outer_rows = ROWS > 1 ? outer_rows_from(first, job) : 0,
    };
    unite_rows(&site, job);
}
