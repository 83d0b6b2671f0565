import numpy as np
import pytest
from numpy.testing import assert_array_equal
from skimage import measure, segmentation

import zerun

TYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "float32"]


@pytest.fixture
def labels(rng):
    return measure.label(rng.random((9, 10, 11)) < 0.12, connectivity=1)


@pytest.mark.parametrize("shape", [(50,), (23, 31), (7, 9, 11)])
def test_label_matches_scikit_image(rng, shape):
    values = rng.integers(-1, 3, shape)
    for connectivity in (None, *range(1, len(shape) + 1)):
        for mask in (values, values > 0):
            ours, count = zerun.label(mask, connectivity, return_num=True)
            assert_array_equal(ours, measure.label(mask, connectivity=connectivity))
            assert count == ours.max()


def test_opencvs_connectivities_count_neighbours():
    assert [zerun.label(np.eye(2), it).max() for it in (4, 8)] == [2, 1]


@pytest.mark.parametrize("dtype", TYPES)
def test_exclude_edges_matches_scikit_image(labels, dtype):
    cleared = segmentation.clear_border(labels)
    renumbered = segmentation.relabel_sequential(cleared)[0]
    for keep_ids, expected in ((True, cleared), (False, renumbered)):
        ours = zerun.exclude_edges(labels.astype(dtype), keep_ids=keep_ids)
        assert_array_equal(ours, expected.astype(dtype), strict=True)


def test_any_strides_give_the_same(labels, stored):
    labels = labels.astype(np.uint16)
    for call in (zerun.label, lambda it, **more: zerun.exclude_edges(it, "xy", **more)):
        expected, given = call(labels), stored(labels)
        given.flags.writeable = False
        assert_array_equal(call(given), expected)
        out = stored(np.zeros_like(expected))
        assert call(labels, out=out) is out
        assert_array_equal(out, expected)


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
def test_ids_beyond_32_bits_stay_apart(labels, dtype):
    huge = labels.astype(dtype) << 40
    assert_array_equal(zerun.label(huge), zerun.label(labels))
    assert_array_equal(zerun.exclude_edges(huge), zerun.exclude_edges(labels))
    kept = zerun.exclude_edges(labels, keep_ids=True).astype(dtype) << 40
    assert_array_equal(zerun.exclude_edges(huge, keep_ids=True), kept, strict=True)


@pytest.mark.parametrize("dtype", ["int8", "int16", ">i2", "int64", ">i8", "uint64"])
def test_ids_at_the_limit_of_each_width_stay_whole(dtype):
    limits = np.iinfo(dtype)
    ids = [
        sign * 2**bits + step
        for sign in (1, -1)
        for bits in (0, 7, 8, 15, 16, 31, 32)
        for step in (-1, 0)
    ]
    for id in (it for it in ids if limits.min <= it <= limits.max and it != 0):
        given = np.array([3, 0, id, 0, 2, 0], dtype)
        assert zerun.exclude_edges(given, keep_ids=True).tolist() == [0, 0, max(id, 0), 0, 2, 0]
        assert zerun.label(given).tolist() == [1, 0, 2, 0, 3, 0]


def test_huge_ids_keep_their_sign_where_there_is_no_zero():
    ids = np.array([-(2**40), 2**41, 5, -1, 2**42])
    assert zerun.exclude_edges(ids).tolist() == [0, 2, 1, 0, 0]
    assert zerun.label(ids).tolist() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("value", [True, np.uint8(255), np.int64(1), np.float32(1)])
def test_a_mask_loses_only_the_pieces_on_its_edges(labels, value):
    mask = (labels > 0) * value
    assert_array_equal(zerun.exclude_edges(mask), segmentation.clear_border(mask), strict=True)
    assert not zerun.exclude_edges(mask, one_object=True).any()


def test_a_large_aligned_output_is_whole(rng):
    ids = np.repeat(rng.integers(0, 900, 2**22 // 37 + 1, np.uint32), 37)
    room = np.full(len(ids) + 32, 7, np.uint32)
    first = -room.ctypes.data % 64 // 4
    out = zerun.exclude_edges(ids, keep_ids=True, out=room[first : first + len(ids)])
    assert_array_equal(out, np.where(np.isin(ids, ids[[0, -1]]), 0, ids))
    assert (room[first + len(ids) :] == 7).all()


def test_axes_are_letters_or_numbers(labels):
    expected = np.where(np.isin(labels, labels[[0, -1]]), 0, labels)
    for axes in ("z", 0, [-3]):
        assert_array_equal(zerun.exclude_edges(labels, axes, keep_ids=True), expected)
    with pytest.raises(TypeError, match="True, False, False"):
        zerun.exclude_edges(labels, (True, False, False))


def test_labels_can_be_cleared_in_place_and_counted(labels):
    labels = labels.astype(np.int32)
    expected, total = zerun.exclude_edges(labels), labels.max()
    _, kept, removed = zerun.exclude_edges(labels, out=labels, return_counts=True)
    assert_array_equal(labels, expected)
    assert (kept, removed) == (expected.max(), total - expected.max())


@pytest.mark.parametrize("call", [zerun.label, zerun.exclude_edges])
def test_empty_and_bad_input(call):
    assert call(np.zeros((0, 4), int)).shape == (0, 4)
    for bad, words in (([0.5], "0.5"), ([np.nan], "nan"), (np.ones((1,) * 4), "1 to 3 axes")):
        with pytest.raises(ValueError, match=words):
            call(bad)
    with pytest.raises(ValueError, match="connectivity is 3"):
        call(np.eye(3), connectivity=3)
    with pytest.raises(ValueError, match="read-only"):
        call(np.ones(3, np.int32), out=np.broadcast_to(np.int32(0), 3))
