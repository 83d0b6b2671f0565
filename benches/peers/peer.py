"""What the peers written in Python share. benches/README.md describes how a peer is called."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

FOLDER = Path(os.environ["PEER_FOLDER"])
THREADS = int(os.environ["PEER_THREADS"])
TRIALS = int(os.environ["PEER_TRIALS"])
BATCH = int(os.environ["PEER_BATCH"])
ARGUMENTS = sys.argv[1:]


def load(name: str, dtype: DTypeLike, *shape: int) -> NDArray[Any]:
    """Reads one of zerun's inputs."""
    return np.fromfile(FOLDER / name, dtype).reshape(shape)


def best_seconds(start: Callable[[], object], wait: Callable[[], object] = lambda: None) -> float:
    """Times one call of `start` as zerun is timed, after a trial that warms up."""
    times = []
    for _ in range(TRIALS + 1):
        begin = time.perf_counter()
        for _ in range(BATCH):
            start()
        wait()
        times.append((time.perf_counter() - begin) / BATCH)
    return min(times[1:])


def report(name: str, seconds: float, output: NDArray[Any]) -> None:
    """Hands the peer's time and result to zerun."""
    output.tofile(FOLDER / "output")
    print(seconds, name)
