// A union-find forest of runs, which all work-items change at once, without locks.
//
// A parent is never a later run than its child, so the root of a piece is its first run. Every walk
// up a tree also shortens the path that it takes, which keeps a spiral from costing more than a blob.
//
// One pass that unites all runs that touch is enough. But a GPU takes the rows of a tall piece at
// the same time, and one work-item would then walk the whole chain. So there a first pass only links
// each run to some earlier one, and those trees are flattened in parallel. On a CPU a swap is slow,
// so each group first unites the runs of its own share without any, and then those across its seam.

typedef struct {
    global uint *parents;
    // The first that starts in the group's share.
    uint first_run;
} Forest;

// Gives `root` a parent unless it has got one meanwhile, and tells which it now has.
static uint attach(global uint *parents, uint root, uint parent) {
    if (PASS == UNITE_WITHIN_SHARES) {
        RELAXED(store, parents + root, parent);
        return parent;
    }
    uint before = compare_and_swap(parents + root, root, parent);
    // The result of a swap may differ between lanes, so using it would bring in a CPU's vectors.
    return SERIAL ? RELAXED(load, parents + root) : before == root ? parent : before;
}

// Rem's algorithm: the run with the later parent climbs, until the parents agree or it is a root.
// The loop needs no other work-item to make progress.
static void unite(global uint *parents, uint a, uint b) {
    uint a_parent = RELAXED(load, parents + a), b_parent = RELAXED(load, parents + b);
    while (a_parent != b_parent) {
        bool a_climbs = a_parent > b_parent;
        uint run = a_climbs ? a : b;
        uint parent = max(a_parent, b_parent);
        b = a_climbs ? b : a;
        b_parent = min(a_parent, b_parent);
        if (parent == run) {
            a = run;
            a_parent = attach(parents, run, b_parent);
        } else {
            a = parent;
            a_parent = RELAXED(load, parents + parent);
            if (a_parent != parent) {
                // This may undo another's shortcut, but any ancestor will do as a parent.
                RELAXED(store, parents + run, a_parent);
            }
        }
    }
}

static void note_contact(Forest forest, uint run, uint earlier) {
    bool is_within = earlier >= forest.first_run;
    if (PASS == LINK) {
        RELAXED(store, forest.parents + run, earlier);
    } else if (PASS == UNITE || is_within == (PASS == UNITE_WITHIN_SHARES)) {
        unite(forest.parents, run, earlier);
    }
}

// Makes the root a run's parent, while no trees are being united. Others only ever make a parent
// earlier here, so no shortcut replaces a root.
static void adopt_root(global uint *parents, uint run) {
    // Most grandparents are roots, as the earlier runs have done this before.
    uint parent = RELAXED(load, parents + RELAXED(load, parents + run));
    uint above = RELAXED(load, parents + parent);
    while (above != parent) {
        uint child = parent;
        parent = above;
        above = RELAXED(load, parents + parent);
        if (above != parent) {
            RELAXED(fetch_min, parents + child, above);
        }
    }
    RELAXED(store, parents + run, parent);
}
