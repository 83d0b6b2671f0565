"""Threads, processes, signals and hostile arguments."""

import json
import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import dask.array
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import zerun
from zerun import _engine


def test_threads_and_dask_call_at_once(rng):
    masks = rng.random((32, 60, 70)) < 0.4
    expected = np.stack([zerun.label(mask) for mask in masks])
    with ThreadPoolExecutor(8) as pool:
        assert_array_equal(list(pool.map(zerun.label, masks)), expected)
    blocks = dask.array.from_array(masks, (1, 60, 70)).map_blocks(zerun.label, dtype="int32")
    assert_array_equal(blocks.compute(), expected)


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_processes_work_after_the_parent_has(rng, method):
    frames = list(rng.integers(0, 999, (4, 500, 500), np.uint16))
    remapper = zerun.Remapper(rng.uniform(0, 500, (400, 400, 2)))
    expected = [remapper(frame) for frame in frames]
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert_array_equal(pool.map_async(remapper, frames).get(120), expected)


def test_children_of_children_use_inherited_objects():
    remapper, image = zerun.Remapper([[[1, 0]]]), np.array([[3, 7]], np.uint8)

    def works_down_to(depth):
        if remapper(image)[0, 0] != 7 or not depth:
            return not depth
        if (child := os.fork()) == 0:
            try:
                os._exit(0 if works_down_to(depth - 1) else 1)
            finally:
                os._exit(2)
        return os.waitpid(child, 0)[1] == 0

    assert works_down_to(2)


def test_ctrl_c_ends_a_render_that_another_thread_runs_beside():
    source = {"volume": np.ones((64, 64, 64), np.uint8), "weight": 0.01}
    scene = {"size": (4000, 4000), "step": 0.01, "source": [source]}
    out = np.zeros((4000, 4000, 4), np.uint8)

    def interrupt_once_begun():
        while not out[0, 0, 3]:
            os.sched_yield()
        signal.raise_signal(signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt_once_begun, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        zerun.render(scene, out=out)
    signal.signal(signal.SIGINT, previous)
    assert not out[-1].any()


def test_a_trace_holds_only_its_block(tmp_path):
    path = tmp_path / "trace.json"
    for _ in range(2):
        zerun.label([1, 0, 1])
        with zerun.trace(path) as profile:
            zerun.remap(np.ones((2, 2), np.uint8), [[[0, 0]]])
        text = json.dumps(json.loads(path.read_text()))
        for record in (text, profile.summary):
            assert "remap" in record
            assert "components" not in record


def test_no_arguments_crash(rng):
    arrays = [
        np.ones(shape, dtype) for shape in ((), 3, (2, 2), (2, 2, 2), (0, 2)) for dtype in "?Bhlf"
    ]
    odd = [None, -1, 2**70, np.nan, "x", b"x", {}, [[], [1]], object(), np.eye(3), (1, 1), 1]
    values = [*arrays, *odd]
    calls = [zerun.remap, zerun.undistort, zerun.lens_map, zerun.label, zerun.exclude_edges]
    succeeded = 0
    for _ in range(4000):
        call = calls[rng.integers(len(calls))]
        try:
            call(*(values[at] for at in rng.integers(len(values), size=rng.integers(1, 5))))
            succeeded += 1
        except (TypeError, ValueError):
            pass
    assert succeeded > 50


def test_the_native_module_checks_for_itself():
    native = _engine.native
    big, small = (native.Tensor(np.ones(side, np.int32)) for side in (99, 1))
    frozen = native.Tensor(np.frombuffer(bytes(396), np.int32))
    for out in (small, frozen, big):
        with pytest.raises(ValueError):
            native.label(out, big, 1, False, False)
    for array in (np.ones(4)[::-1], np.ones((4, 4)).T, np.ones(4, ">i4")):
        with pytest.raises(ValueError):
            native.Tensor(array)


def test_a_dlpack_capsule_is_used_in_place():
    mask, out = np.array([[1, 0, 1]], np.uint8), np.zeros((1, 3), np.int32)
    tensors = [_engine.native.Tensor.from_dlpack(it.__dlpack__()) for it in (out, mask)]
    assert _engine.native.label(*tensors, 1, False, True) == 2
    assert out.tolist() == [[1, 0, 2]]


@pytest.mark.parametrize("call", [zerun.label, zerun.exclude_edges])
def test_an_input_that_another_thread_changes_harms_only_its_result(rng, call):
    small = rng.integers(0, 50, (32, 128, 128), np.uint32)
    huge = rng.integers(0, 2**31, small.shape, np.uint32) * (small > 25)
    ids, expected, has_ended = small.copy(), call(small), threading.Event()

    def scribble():
        while not has_ended.is_set():
            for values in (huge, 0, small):
                ids[...] = values

    with ThreadPoolExecutor(1) as pool:
        pool.submit(scribble)
        try:
            for _ in range(60):
                call(ids)
        finally:
            has_ended.set()
    assert_array_equal(call(ids), expected)
