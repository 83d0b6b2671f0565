"""The arrays of CuPy and PyTorch, where those are installed."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import zerun

needs_gpu = pytest.mark.skipif(
    not any(it.id == "cuda:0" for it in zerun.devices()), reason="there is no NVIDIA GPU"
)


def cupy_kind():
    cupy = pytest.importorskip("cupy")
    return SimpleNamespace(
        of=cupy.asarray,
        numpy=cupy.asnumpy,
        holds=lambda it: isinstance(it, cupy.ndarray),
        side_stream=lambda: cupy.cuda.Stream(non_blocking=True),
    )


def torch_kind(device):
    torch = pytest.importorskip("torch")
    return SimpleNamespace(
        of=lambda it: torch.tensor(it, device=device),
        numpy=lambda it: it.numpy(force=True),
        holds=lambda it: isinstance(it, torch.Tensor) and it.device.type == device,
        side_stream=lambda: torch.cuda.stream(torch.cuda.Stream()),
    )


ON_GPU = [pytest.param(name, marks=needs_gpu) for name in ("cupy", "cuda")]


@pytest.fixture(params=[*ON_GPU, "cpu"])
def kind(request):
    return cupy_kind() if request.param == "cupy" else torch_kind(request.param)


def test_results_are_of_the_same_kind(kind, rng):
    image = rng.integers(0, 256, (40, 50, 3), np.uint8)
    pairs = rng.uniform(-3, 50, (30, 20, 2))
    ids = zerun.label(rng.random((9, 10, 11)) < 0.1).astype(np.int64)
    camera = [[50, 0, 25], [0, 50, 20], [0, 0, 1]]
    for call, arrays, tolerance in [
        (zerun.remap, (image, pairs), 1),
        (lambda it: zerun.remap(it[3:, 2:-5], pairs, border="transparent"), (image,), 1),
        (lambda it: zerun.remap(it[:, ::2, 1], pairs, None, 0), (image.astype(np.int64),), 0),
        (lambda it: zerun.undistort(it, camera, [0.1, 0, 0, 0]), (image,), 1),
        (zerun.label, (ids > 0,), 0),
        (zerun.label, (ids.astype(np.float32),), 0),
        (zerun.exclude_edges, (ids,), 0),
        (zerun.exclude_edges, (ids > 0,), 0),
        (zerun.exclude_edges, ((ids > 0) * np.uint16(65535),), 0),
        (zerun.exclude_edges, (ids.astype(np.uint64),), 0),
        (lambda it: zerun.exclude_edges(it[3].T, "x"), (ids,), 0),
        (lambda it: zerun.exclude_edges(it, keep_ids=True), (ids << 40,), 0),
        (lambda it: zerun.render(it, (32, 32), mip=True), (ids.astype(np.float32),), 2),
    ]:
        ours, expected = call(*map(kind.of, arrays)), call(*arrays)
        assert kind.holds(ours)
        assert kind.numpy(ours).dtype == expected.dtype
        assert_allclose(kind.numpy(ours).astype(float), expected, atol=tolerance, rtol=0)


def test_out_is_written_in_place(kind):
    out = kind.of(np.zeros((2, 3), np.int32))
    assert zerun.label(kind.of(np.array([[1, 0, 1]] * 2)), out=out) is out
    assert kind.numpy(out).tolist() == [[1, 0, 2]] * 2


@pytest.mark.parametrize("kind", ON_GPU, indirect=True)
def test_work_follows_the_callers_stream_and_stays_on_the_gpu(kind, tmp_path):
    image, pairs = kind.of(np.zeros((8192, 8192), np.float32)), kind.of(np.zeros((4, 4, 2), "f"))
    mask = kind.of(np.eye(64, dtype=np.int32))
    scene = {"size": (16, 16), "source": [{"volume": image[:8]}]}
    with zerun.trace(tmp_path / "trace.json"):
        for turn in (1, 2):
            with kind.side_stream():
                for _ in range(200):
                    image += 1
                assert_array_equal(kind.numpy(zerun.remap(image, pairs)), 200 * turn)
        zerun.exclude_edges(zerun.label(mask))
        zerun.render(scene)
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert any("remap" in it["name"] for it in events)
    # The builtins' own tables go to the device, and only counts of objects come back.
    transfers = [it["args"] for it in events if it["name"] == "transfer"]
    assert all(it["bytes"] <= 8 for it in transfers if it.get("to") != "device"), transfers
    assert all(it["bytes"] < 64 << 10 for it in transfers), transfers


@needs_gpu
def test_numpy_arrays_can_go_to_a_gpu(rng):
    image, pairs = rng.random((40, 50), np.float32), rng.uniform(0, 40, (30, 20, 2))
    out = np.zeros((30, 40), np.float32)
    zerun.Remapper(pairs, device="cuda")(image[1:, 1:], out[:, :20])
    assert_allclose(out[:, :20], zerun.remap(image[1:, 1:], pairs), atol=1e-5)
    assert_array_equal(zerun.label(image > 0.5, device="cuda"), zerun.label(image > 0.5))
