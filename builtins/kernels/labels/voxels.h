// Loads and stores ids of any type as `uint`. Negative ones read as 0.

#define PREFETCH_BYTES 2048

static uint load_id(global const uchar *labels, ulong voxel) {
    if (ID_BYTES < 4) {
        return ID_BYTES == 1 ? labels[voxel] : ((global const ushort *)labels)[voxel];
    }
    uint id = ((global const uint *)labels)[voxel];
    return SIGNED ? max(as_int(id), 0) : id;
}

// Voxels past the end read as background.
static void load_ids(private uint *ids, global const uchar *labels, ulong first, Job job) {
    if (VECTOR == 1 || first + VECTOR > job.voxels) {
        for (int at = 0; at < VECTOR; at++) {
            ids[at] = at == 0 || first + at < job.voxels ? load_id(labels, first + at) : 0;
        }
        return;
    }
    global const uchar *from = labels + first * ID_BYTES;
    uint4 four = ID_BYTES == 1   ? convert_uint4(*(global const uchar4 *)from)
                 : ID_BYTES == 2 ? convert_uint4(*(global const ushort4 *)from)
                                 : *(global const uint4 *)from;
    four = SIGNED ? as_uint4(max(as_int4(four), 0)) : four;
    ids[0] = four.x, ids[1] = four.y, ids[2] = four.z, ids[3] = four.w;
}

static void prefetch_past(global const uchar *labels, ulong voxel) {
    if (AS_LANES) {
        prefetch(labels + voxel * ID_BYTES + PREFETCH_BYTES, 1);
    }
}

static void store_id(global uchar *labels, ulong voxel, uint id) {
    if (ID_BYTES == 1) {
        labels[voxel] = id;
    } else if (ID_BYTES == 2) {
        ((global ushort *)labels)[voxel] = id;
    } else {
        ((global uint *)labels)[voxel] = id;
    }
}

static void store_ids(global uchar *labels, ulong first, private const uint *ids, Job job) {
    if (VECTOR == 1 || first + VECTOR > job.voxels) {
        for (int at = 0; at < VECTOR; at++) {
            if (at == 0 || first + at < job.voxels) {
                store_id(labels, first + at, ids[at]);
            }
        }
        return;
    }
    global uchar *to = labels + first * ID_BYTES;
    uint4 four = (uint4)(ids[0], ids[1], ids[2], ids[3]);
    if (ID_BYTES == 1) {
        *(global uchar4 *)to = convert_uchar4(four);
    } else if (ID_BYTES == 2) {
        *(global ushort4 *)to = convert_ushort4(four);
    } else {
        *(global uint4 *)to = four;
    }
}
