"""Labelling by connected-components-3d, which has one thread. A mask takes its faster method."""

from functools import partial
from importlib.metadata import version

import cc3d
from components import in_order, problem
from peer import best_seconds, report

NEIGHBOURS = {2: [4, 8], 3: [6, 18, 26]}


def main() -> None:
    ids, connectivity = problem()
    neighbours = NEIGHBOURS[ids.ndim][connectivity - 1]
    label = partial(cc3d.connected_components, ids, connectivity=neighbours)
    methods = [False, True] if ids.max() == 1 else [False]
    seconds = min(best_seconds(partial(label, binary_image=binary)) for binary in methods)
    report(f"cc3d {version('connected-components-3d')}", seconds, in_order(label()))


main()
