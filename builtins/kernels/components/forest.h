// A union-find forest that all work-items change at once, without locks.
//
// A parent is never a later run than its child, so the root of a piece is its first run. Every walk
// up a tree also shortens the path that it takes, which keeps a spiral from costing more than a blob.

// Gives `root` a parent unless it has got one meanwhile, and tells which it now has. A CPU's
// compiler takes the result of a swap to differ between lanes, and would use vectors from there on.
static uint link(global uint *parents, uint root, uint parent) {
    uint before = compare_and_swap(parents + root, root, parent);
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
            a_parent = link(parents, run, b_parent);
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

// Makes the root a run's parent, once no more trees are united, and gives it. Parents only ever
// become earlier runs here, so no shortcut replaces a root.
static uint adopt_root(global uint *parents, uint run) {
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
    return parent;
}
