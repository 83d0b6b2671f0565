from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(17)


@pytest.fixture
def root():
    return Path(__file__).parents[3]


def _unaligned(array):
    raw = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    raw[...] = array
    return raw


def _cropped(array):
    return np.pad(array, [(1, 2)] * min(array.ndim, 2) + [(0, 0)] * (array.ndim - 2))[
        (slice(1, -2),) * min(array.ndim, 2)
    ]


STORED = {
    "packed": np.copy,
    "fortran": np.asfortranarray,
    "reversed": lambda array: np.flip(np.flip(array).copy()),
    "stepped": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    "every other row": lambda array: np.repeat(array, 2, axis=0)[::2],
    "cropped": _cropped,
    "unaligned": _unaligned,
    "swapped": lambda array: array.astype(array.dtype.newbyteorder()),
}


@pytest.fixture(params=STORED)
def stored(request):
    """Gives an equal array that lies in memory in one of many ways."""
    return STORED[request.param]
