// The coarse grid by which rays skip empty space.
//
// Along each axis, cell c holds the samples that blend voxels c * CELL - 1 to c * CELL + CELL - 1
// of the brick. Its byte is the number of cells to the nearest one that may show, counting a
// diagonal move as one.

#define CELL_BITS 3
#define CELL (1 << CELL_BITS)
// The greatest distance that is recorded.
#define FARTHEST 12

typedef struct {
    // The brick's first voxel in the global volume.
    int4 origin;
    int4 count;
} Cells;

static inline uint cell_index(const Cells *cells, int3 cell) {
    return cell.x + cell.y * cells->count.x + cell.z * (cells->count.x * cells->count.y);
}
