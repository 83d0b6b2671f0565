"""Profiling a block."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from . import _engine


class Trace:
    """What `trace` gives. Once the block has ended, `summary` says where the time went."""

    summary = ""


@contextmanager
def trace(path: str | os.PathLike[str] | None = None) -> Iterator[Trace]:
    """Profiles zerun's work in a block, on all threads. With a `path` it writes a Perfetto trace.

    >>> with zerun.trace() as profile:
    ...     _ = zerun.label([1, 0, 1])
    >>> "components" in profile.summary
    True
    """
    profile, engine = Trace(), _engine.native
    engine.start_trace(path)
    try:
        yield profile
    finally:
        # The child of a fork leaves the trace to its parent.
        if engine is _engine.native:
            profile.summary = engine.finish_trace()
