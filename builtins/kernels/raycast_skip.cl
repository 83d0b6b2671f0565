// Builds the grid of `raycast_cells.h`. A cell counts as empty only if no sample in it can show,
// so skipping never changes a picture.
//
// `raycast_bound_columns` and `raycast_mark_cells` run for each source, and then
// `raycast_spread_distances` for each axis. Voxels are aligned to their elements.

#include "raycast_cells.h"
#include "raycast_source.h"

// More than the error of `pow` and `length`, relative to their results.
#define INEXACT 0x1p-16f

// The least and greatest value that each component may have, NaN aside.
typedef struct {
    float4 low;
    float4 high;
} Bounds;

static int3 global_id(void) {
    return (int3)(get_global_id(0), get_global_id(1), get_global_id(2));
}

// The first voxel that a cell's samples blend, counted in the readable box, which it may miss.
static int3 first_voxel(Source source, const Cells *cells, int3 cell) {
    return cells->origin.xyz - source.low + cell * CELL - 1;
}

static int row_length(Source source) {
    return (source.last.x + 1) * source.components;
}

static ulong columns_at(Source source, const Cells *cells, int3 cell) {
    return (ulong)(cell.z * cells->count.y + cell.y) * row_length(source);
}

static float2 widen(float2 bounds, float low, float high) {
    return (float2)(low < bounds.x ? low : bounds.x, high > bounds.y ? high : bounds.y);
}

// A work-item bounds one element of a row of voxels over the y and z of a row of cells, so that
// neighbouring work-items read neighbouring elements.
kernel void raycast_bound_columns(global float2 *columns, global const Source *sources,
                                  Cells cells, Named voxels) {
    Source source = *sources;
    int3 id = global_id();
    if (id.x >= row_length(source) || id.y >= cells.count.y || id.z >= cells.count.z)
        return;

    int3 first = first_voxel(source, &cells, id);
    int last_z = min(first.z + CELL, source.last.z);
    long in_row = element_offset(source, id.x);
    float2 bounds = (float2)(INFINITY, -INFINITY);
    for (int z = max(first.z, 0); z <= last_z; z++) {
        Bytes slice = (Bytes)source.address + z * source.slice_pitch_bytes;
        for (int step = 0; step <= CELL; step++) {
            int y = clamp(first.y + step, 0, source.last.y);
            float value = read_element(source, slice + y * source.row_pitch_bytes + in_row);
            bounds = widen(bounds, value, value);
        }
    }
    (columns + columns_at(source, &cells, id))[id.x] = bounds;
}

static float2 bound_component(Source source, global const float2 *columns, int first_x,
                              uint component) {
    if ((SCALARS_ONLY && component > 0) || component >= source.components)
        return 0.0f;
    float2 bounds = (float2)(INFINITY, -INFINITY);
    for (int step = 0; step <= CELL; step++) {
        uint x = clamp(first_x + step, 0, source.last.x);
        float2 column = columns[x * source.components + component];
        bounds = widen(bounds, column.x, column.y);
    }
    return bounds;
}

static Bounds between(float4 a, float4 b) {
    return (Bounds){fmin(a, b), fmax(a, b)};
}

static Bounds magnitudes(Bounds bounds) {
    float4 least = fmax(fmax(bounds.low, -bounds.high), 0.0f);
    return (Bounds){fabs(least), fmax(fabs(bounds.low), fabs(bounds.high))};
}

static Bounds allow_for_error(Bounds positive) {
    return (Bounds){positive.low * (1.0f - INEXACT), positive.high * (1.0f + INEXACT)};
}

static Bounds bound_power(Bounds bases, float4 exponents) {
    Bounds sizes = magnitudes(bases);
    Bounds powers = between(raise_each(sizes.low, exponents), raise_each(sizes.high, exponents));
    powers = allow_for_error(powers);
    int4 keeps_sign = exponents - 2.0f * floor(exponents * 0.5f) == 1.0f;
    powers.low = select(powers.low, -powers.high, keeps_sign & (bases.low <= 0.0f));
    return powers;
}

// Bounds what `run_chain` makes of any components within `bounds`.
static float2 bound_chain(Source source, Bytes tables, Bounds bounds) {
    if (RESCALED)
        bounds = between(rescale(source, bounds.low), rescale(source, bounds.high));
    global const Stage *stages = stages_of(source, tables);
    for (uint i = 0; CHAINS && i < source.stage_count; i++) {
        uint operation = stages[i].operation;
        float4 operands = stages[i].operands;
        if (operation == ADD) {
            bounds = (Bounds){bounds.low + operands, bounds.high + operands};
        } else if (operation == MULTIPLY) {
            bounds = between(bounds.low * operands, bounds.high * operands);
        } else if (operation == POWER) {
            bounds = bound_power(bounds, operands);
        } else if (operation == LENGTH) {
            Bounds sizes = magnitudes(bounds);
            bounds = allow_for_error((Bounds){length_of(sizes.low), length_of(sizes.high)});
        } else {
            bounds = (Bounds){sum_of(bounds.low), sum_of(bounds.high)};
        }
        // A bound that became NaN no longer says anything.
        bounds = (Bounds){fmax(bounds.low, -INFINITY), fmin(bounds.high, INFINITY)};
    }
    return (float2)(bounds.low.x, bounds.high.x);
}

static bool may_show(Source source, Bytes tables, float2 values) {
    float last = source.entries - 1;
    uint low = (int)fmin(fmax(table_position(source, values.x), 0.0f), last);
    uint high = (int)fmax(fmin(table_position(source, values.y), last), 0.0f);
    return ((global const uint *)(tables + source.next_visible_at))[low] <= high;
}

// A work-item sets one cell's distance to 0 if this source may show in it. The first source sets
// all other cells to the greatest distance.
kernel void raycast_mark_cells(global uchar *distances, global const float2 *columns, Bytes tables,
                               global const Source *sources, Cells cells, uint is_first) {
    Source source = *sources;
    int3 cell = global_id();
    if (any(cell >= cells.count.xyz))
        return;

    columns += columns_at(source, &cells, cell);
    int first_x = first_voxel(source, &cells, cell).x;
    float2 x = bound_component(source, columns, first_x, 0);
    float2 y = bound_component(source, columns, first_x, 1);
    float2 z = bound_component(source, columns, first_x, 2);
    float2 w = bound_component(source, columns, first_x, 3);
    Bounds bounds = {(float4)(x.lo, y.lo, z.lo, w.lo), (float4)(x.hi, y.hi, z.hi, w.hi)};
    bool shows = may_show(source, tables, bound_chain(source, tables, bounds));
    if (shows || is_first)
        distances[cell_index(&cells, cell)] = shows ? 0 : FARTHEST;
}

// A work-item gives one cell the least distance that it has by way of a cell in line with it.
kernel void raycast_spread_distances(global uchar *spread, Bytes distances, Cells cells, int axis) {
    int3 cell = global_id();
    if (any(cell >= cells.count.xyz))
        return;

    int place = axis == 0 ? cell.x : axis == 1 ? cell.y : cell.z;
    int count = axis == 0 ? cells.count.x : axis == 1 ? cells.count.y : cells.count.z;
    int pitch = cell_index(&cells, (int3)(axis == 0, axis == 1, axis == 2));
    int index = cell_index(&cells, cell);
    int least = distances[index];
    for (int gap = 1; gap < least; gap++) {
        if (place >= gap)
            least = min(least, max(gap, (int)distances[index - gap * pitch]));
        if (place + gap < count)
            least = min(least, max(gap, (int)distances[index + gap * pitch]));
    }
    spread[index] = least;
}
