"""Labelling of a mask by CuPy, into an array that it is given."""

import cupy as cp
from components import in_order, problem
from cupyx.scipy import ndimage
from peer import best_seconds, report


def main() -> None:
    ids, connectivity = problem()
    mask = cp.asarray(ids)
    output = cp.empty(mask.shape, cp.int32)
    structure = ndimage.generate_binary_structure(mask.ndim, connectivity).get()
    seconds = best_seconds(
        lambda: ndimage.label(mask, structure, output), cp.cuda.Device().synchronize
    )
    report(f"CuPy {cp.__version__}", seconds, in_order(output.get()))


main()
