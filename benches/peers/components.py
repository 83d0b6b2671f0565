"""What the peers that label connected pieces share.

Their arguments are WIDTH HEIGHT DEPTH ID_BYTES CONNECTIVITY.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from peer import ARGUMENTS, load


def problem() -> tuple[NDArray[Any], int]:
    """The ids, and along how many axes at once neighbours may differ."""
    width, height, depth, id_bytes, connectivity = map(int, ARGUMENTS)
    ids = load("ids", f"u{id_bytes}", depth, height, width).squeeze()
    return ids, min(connectivity, ids.ndim)


def in_order(labels: NDArray[Any]) -> NDArray[np.uint32]:
    """Numbers the pieces in the order of their first voxels, as zerun does."""
    flat = labels.ravel()
    first = np.full(int(flat.max()) + 1, flat.size)
    np.minimum.at(first, flat, np.arange(flat.size))
    first[0] = -1
    numbers: NDArray[np.uint32] = first.argsort().argsort().astype(np.uint32)[flat]
    return numbers
