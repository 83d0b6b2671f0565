import tracemalloc

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import zerun

K = np.array([[90.0, 0, 41.5], [0, 85, 30], [0, 0, 1]])


@pytest.fixture
def maps(rng):
    return rng.uniform(-8, 48, (2, 23, 31)).astype(np.float32)


@pytest.fixture
def image(rng):
    return rng.integers(0, 256, (37, 41, 3), np.uint8)


def near(ours, theirs, tolerance=1):
    assert ours.dtype == theirs.dtype
    assert_allclose(ours.astype(float), theirs, atol=tolerance, rtol=0)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16", "float32"])
@pytest.mark.parametrize("interpolation", range(5))
def test_filters_match_opencv(image, maps, dtype, interpolation):
    image = image.astype(dtype)
    theirs = cv2.remap(image, *maps, interpolation, borderMode=cv2.BORDER_REFLECT_101)
    near(zerun.remap(image, *maps, interpolation, cv2.BORDER_REFLECT_101), theirs)


@pytest.mark.parametrize(
    "number, name", [*enumerate(["constant", "replicate", "reflect", "wrap", "reflect101"])]
)
def test_borders_match_opencv(image, maps, number, name):
    theirs = cv2.remap(image, *maps, cv2.INTER_LINEAR, borderMode=number, borderValue=(9, 8, 7))
    for border in (number, name):
        near(zerun.remap(image, *maps, border=border, border_value=(9, 8, 7)), theirs)


def test_forms_of_maps_match_opencv(image, maps):
    forms = [cv2.convertMaps(*maps, form) for form in (cv2.CV_32FC2, cv2.CV_16SC2)]
    for first, second in forms:
        near(zerun.remap(image, first, second), cv2.remap(image, first, second, 1))
    whole = forms[1][0]
    assert_array_equal(zerun.remap(image, whole), cv2.remap(image, whole, None, 0))
    flags = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
    near(zerun.remap(image, *maps, flags), cv2.remap(image, *maps, flags))


def test_any_strides_give_the_same(image, maps, stored):
    image = image.astype(np.uint16)
    expected = zerun.remap(image, *maps)
    inputs = [stored(it) for it in (image, *maps)]
    for array in inputs:
        array.flags.writeable = False
    assert_array_equal(zerun.remap(*inputs), expected)
    out = stored(np.zeros_like(expected))
    assert zerun.remap(image, *maps, out=out) is out
    assert_array_equal(out, expected)


def test_broadcast_maps_and_an_output_that_is_the_input(image):
    y, x = np.meshgrid(np.arange(37), np.arange(41)[::-1], indexing="ij", copy=False)
    expected = image[:, ::-1].copy()
    zerun.remap(image, x, y, out=image)
    assert_array_equal(image, expected)


@pytest.mark.parametrize(
    "dtype, value",
    [("int64", -(2**60) - 1), ("uint64", 2**63 + 1), ("float64", 0.1), ("int8", -3), ("bool", 1)],
)
def test_nearest_moves_any_type_whole(dtype, value):
    image = np.array([[0, value]], dtype)
    moved = zerun.remap(image, [[1, 0, 5]], [[0, 0, 0]], "nearest", border_value=value)
    assert_array_equal(moved, np.array([[value, 0, value]], dtype), strict=True)


def test_doubles_are_blended():
    assert_array_equal(zerun.remap([[1.0, 2.0]], [[[0.25, 0]]]), np.array([[1.25]]), strict=True)


def test_a_transparent_border_shows_out(stored):
    out = stored(np.full((1, 2), 5, np.uint16))
    zerun.remap(np.ones((2, 2), np.uint16), [[0, 9]], [[0, 9]], border="transparent", out=out)
    assert out.tolist() == [[1, 5]]


def test_arrays_are_not_copied():
    image, out = np.zeros((2, 500, 600), np.uint8)
    pairs = np.zeros((400, 400, 2), np.float32)
    zerun.remap(image, pairs)
    tracemalloc.start()
    zerun.remap(image[9:, 9:], pairs, out=out[:400, :400])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000


def test_a_remapper_keeps_its_own_map(image, maps):
    remapper, expected = zerun.Remapper(*maps, "cubic"), zerun.remap(image, *maps, "cubic")
    maps[...] = 0
    assert_array_equal(remapper(image), expected)


@pytest.mark.parametrize("count", [4, 5, 8, 12, 14])
def test_lens_maps_match_opencv(rng, count):
    bending, turn = rng.uniform(-0.05, 0.05, (1, count)), cv2.Rodrigues(np.full(3, 0.02))[0]
    new = K * [[0.9], [0.9], [1]]
    theirs, _ = cv2.initUndistortRectifyMap(K, bending, turn, new, (80, 60), cv2.CV_32FC2)
    near(zerun.lens_map(K, bending, (80, 60), new, rectification=turn), theirs, 1e-3)


def test_undistort_matches_opencv(rng):
    image = cv2.blur(rng.integers(0, 256, (60, 80, 3), np.uint8), (9, 9))
    bending = np.array([-0.3, 0.1, 0.001, 0.002])
    near(zerun.undistort(image, K, bending), cv2.undistort(image, K, bending))
    theirs = cv2.fisheye.undistortImage(image, K, bending, Knew=K)
    near(zerun.undistort(image, K, bending, model="fisheye"), theirs)


@pytest.mark.parametrize(
    "change, error, words",
    [
        ({"image": np.zeros((3, 3, 3), complex)}, TypeError, "complex128"),
        ({"image": None}, TypeError, "None"),
        ({"image": np.zeros((3, 3, 3), np.int32)}, TypeError, "int32"),
        ({"image": np.zeros((0, 3, 3), np.uint8)}, ValueError, "(0, 3, 3)"),
        ({"map_y": None}, ValueError, "(23, 31)"),
        ({"map_y": np.zeros((2, 2))}, ValueError, "(2, 2)"),
        ({"interpolation": "bilinear"}, ValueError, "bilinear"),
        ({"border": 9}, ValueError, "9"),
        ({"border_value": (1, 2)}, ValueError, "(1, 2)"),
        ({"border_value": np.nan}, ValueError, "NaN"),
        ({"image": np.zeros((3, 3), np.uint8)}, ValueError, "out has the shape"),
        ({"image": np.zeros((3, 3, 3), np.uint16)}, TypeError, "out holds uint8"),
        ({"device": "cuda:99"}, ValueError, "cuda:99"),
    ],
)
def test_bad_input_is_named_and_spares_out(image, maps, change, error, words):
    out = np.full((23, 31, 3), 7, np.uint8)
    arguments = {"image": image, "map_x": maps[0], "map_y": maps[1], "out": out} | change
    with pytest.raises(error) as raised:
        zerun.remap(**arguments)
    assert words in str(raised.value)
    assert (out == 7).all()
