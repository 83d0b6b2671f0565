// Deals out a range of steps, so that each group gets a contiguous share.

typedef struct {
    ulong next;
    ulong end;
} Share;

static inline Share share_of(ulong count, ulong share) {
    ulong first = get_group_id(0) * share;
    return (Share){first, min(first + share, count)};
}

// For a count that the host does not know.
static inline Share even_share_of(uint count) {
    uint group_size = get_local_size(0), items = get_global_size(0);
    ulong share = (count + items - 1) / items * group_size;
    return share_of(count, share);
}

// The loop over a share is the same for the whole group, which keeps its accesses contiguous.
#define FOR_EACH_STEP(share)                                                                       \
    for (; share.next < share.end; share.next += get_local_size(0))                                \
        if ((uint)get_local_id(0) < (uint)min(share.end - share.next, (ulong)get_local_size(0)))
