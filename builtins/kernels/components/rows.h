// The four earlier rows in which a voxel has neighbours, and the edges where it lacks them.

// By their y and z: (-1, 0), (0, -1), (-1, -1) and (1, -1).
enum { ABOVE, BEHIND, ABOVE_BEHIND, BELOW_BEHIND };

// How far along x the neighbours in a row reach. It is -1 if the row has none.
static int reach_of(int row) {
    return min(CONNECTIVITY - (row < ABOVE_BEHIND ? 1 : 2), 1);
}

static uint distance_to(int row, Job job) {
    uint slice = row == ABOVE ? 0 : job.width * job.height;
    return row == BEHIND ? slice : row == BELOW_BEHIND ? slice - job.width : slice + job.width;
}

// Which of the 32 voxels from `first` on have an x of 0.
static uint row_starts_from(uint first, Job job) {
    uint x = first % job.width;
    uint to_next_row = x == 0 ? 0 : job.width - x;
    return to_next_row < 32 ? job.row_starts << to_next_row : 0;
}

static uint bits_before(long end) {
    return (1ul << clamp(end, 0l, 32l)) - 1;
}

// Which of the 32 voxels from `first` on lie in the top row of a slice, and which in the bottom row.
static uint2 outer_rows_from(uint first, Job job) {
    uint slice = job.width * job.height, in_slice = first % slice;
    uint2 outer = 0;
    if (in_slice >= job.width && in_slice + 32 <= slice - job.width) {
        return outer;
    }
    for (long start = -(long)in_slice; start < 32l + job.width; start += slice) {
        outer.x |= bits_before(start + job.width) & ~bits_before(start);
        outer.y |= bits_before(start) & ~bits_before(start - job.width);
    }
    return outer;
}
