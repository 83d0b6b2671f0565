// Copies a brick and two cells around it, with each index held to the source's readable box.
//
// A work-item moves one element, bit for bit. Both sides are aligned to their elements.

#include "raycast_source.h"

typedef struct {
    Source source;
    // The snapshot's first cell, counted in the readable box, which it may miss.
    int3 first;
    int3 extent;
    ulong row_pitch_bytes;
    ulong slice_pitch_bytes;
} Snapshot;

static void copy_element(Source source, global uchar *to, Bytes from) {
    if (element_bytes(source) == 1)
        *to = *from;
    else if (element_bytes(source) == 2)
        *(global ushort *)to = *(global const ushort *)from;
    else
        *(global uint *)to = *(global const uint *)from;
}

kernel void raycast_update_guard(global uchar *cells, Snapshot snapshot, Named voxels) {
    Source source = snapshot.source;
    int components = source.components;
    int3 id = (int3)(get_global_id(0), get_global_id(1), get_global_id(2));
    if (id.x >= snapshot.extent.x * components || any(id.yz >= snapshot.extent.yz))
        return;

    int2 row = clamp(snapshot.first.yz + id.yz, (int2)0, source.last.yz);
    long read_at = row.x * source.row_pitch_bytes + row.y * source.slice_pitch_bytes;
    ulong write_at = id.y * snapshot.row_pitch_bytes + id.z * snapshot.slice_pitch_bytes;
    Bytes from = (Bytes)source.address + read_at;
    global uchar *to = cells + write_at + (long)id.x * element_bytes(source);

    int column = id.x + snapshot.first.x * components;
    int last_voxel = source.last.x * components;
    if (column >= 0 && column < last_voxel + components) {
        copy_element(source, to, from + element_offset(source, column));
    } else {
        int nearest = (column < 0 ? 0 : last_voxel) + id.x % components;
        copy_element(source, to, from + element_offset(source, nearest));
    }
}
