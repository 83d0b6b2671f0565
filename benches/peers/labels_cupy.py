"""Exclusion of labels on edges in CuPy, which is told the largest id. Arguments: SIDE."""

import cupy as cp
from peer import ARGUMENTS, best_seconds, load, report


def main() -> None:
    side = int(ARGUMENTS[0])
    labels = cp.asarray(load("labels", cp.uint32, side, side, side))
    output = cp.empty_like(labels)
    ids = int(labels.max()) + 1

    def exclude() -> None:
        kept = cp.zeros(ids, cp.uint32)
        kept[labels] = 1
        for axis in range(3):
            kept[labels.swapaxes(0, axis)[:: side - 1]] = 0
        kept[:1] = 0
        cp.take(cp.cumsum(kept, dtype=cp.uint32) * kept, labels, out=output)

    seconds = best_seconds(exclude, cp.cuda.Device().synchronize)
    report(f"CuPy {cp.__version__}", seconds, output.get())


main()
