import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import zerun

FROM_ABOVE = {"eye": [0, 0, 4], "target": [0, 0, 0], "up": [0, 1, 0], "orthographic": True}


@pytest.fixture
def ball():
    z, y, x = np.mgrid[-1:1:20j, -1:1:24j, -1:1:28j]
    return (4000 * np.exp(-4 * ((x - 0.3) ** 2 + y**2 + z**2))).astype(np.uint16)


def outline(picture):
    """The width and the height of what is not background."""
    rows, columns = np.nonzero((picture != picture[0, 0]).any(axis=-1))
    return np.ptp(columns) + 1, np.ptp(rows) + 1


def test_a_volume_gets_a_view_that_shows_it(ball):
    picture = zerun.render(ball, size=(64, 48))
    assert (picture.shape, picture.dtype) == ((48, 64, 4), np.uint8)
    assert min(outline(picture)) > 20


def test_spacing_is_in_the_order_of_the_axes():
    block = np.ones((8, 8, 8), np.float32)
    picture = zerun.render(block, (200, 200), (1, 1, 2), mip=True, camera=FROM_ABOVE | {"fov": 45})
    width, height = outline(picture)
    assert width == pytest.approx(2 * height, abs=3)


def test_any_strides_and_types_give_the_same(ball, stored):
    assert_array_equal(zerun.render(stored(ball), (32, 32)), zerun.render(ball, (32, 32)))


@pytest.mark.parametrize("dtype", ["bool", "int8", "int64", "float16", "float64"])
def test_a_mask_looks_the_same_in_every_type(ball, dtype):
    mask = (ball > 1000).astype(np.uint8)
    ours, expected = (zerun.render(it, (32, 32)) for it in (mask.astype(dtype), mask))
    assert_allclose(ours.astype(int), expected, atol=1)


def test_a_scene_is_a_file_or_a_dict(ball, tmp_path):
    np.save(tmp_path / "ball.npy", ball)
    path = tmp_path / "scene.toml"
    path.write_text('size = [40, 30]\n[[source]]\nfile = "ball.npy"\nrange = [0, 4000]\n')
    expected = zerun.render(path)
    assert min(outline(expected)) > 5
    for source in ({"volume": ball}, {"file": tmp_path / "ball.npy"}):
        scene = {"size": (40, 30), "source": [source | {"range": np.array([0, 4000])}]}
        assert_array_equal(zerun.render(scene), expected)


def test_a_renderer_turns_its_volume_and_gives_its_scene(ball):
    renderer = zerun.Renderer(ball, (40, 40), (2, 1, 1), mip=True, camera=FROM_ABOVE)
    front = renderer.render()
    assert_array_equal(zerun.render(renderer.scene), front)
    assert_allclose(renderer.render(azimuth=180).astype(int), front[:, ::-1], atol=6)
    from_right = FROM_ABOVE | {"eye": [4, 0, 0]}
    assert_allclose(renderer.render(azimuth=90), 1.0 * renderer.render(camera=from_right), atol=1)
    from_top = FROM_ABOVE | {"eye": [0, 4, 0], "up": [0, 0, -1]}
    assert_allclose(renderer.render(elevation=90), 1.0 * renderer.render(camera=from_top), atol=1)


def test_bands_join_without_a_seam(ball):
    renderer = zerun.Renderer(ball, (1500, 1500), step=0.02, camera={"fov": 120})
    whole = renderer.render()
    assert_array_equal(renderer.render(viewport=(735, 0, 30, 1500)), whole[:, 735:765])
    assert min(outline(whole)) > 100


def test_bad_input_is_named(ball, tmp_path):
    endless = []
    endless.append(endless)
    for settings, words in [
        ({"size": (0, 4)}, r"\(0, 4\)"),
        ({"size": (10**5, 10**5)}, "exceeds"),
        ({"spacing": (1, 0, 1)}, "spacing"),
        ({"step": -1}, "step"),
        ({"colour": 1}, "colour"),
        ({"transfer": endless}, "nested"),
    ]:
        with pytest.raises(ValueError, match=words):
            zerun.render(ball, **settings)
    with pytest.raises(ValueError, match="up to 4 channels"):
        zerun.render(np.zeros((2, 2, 2, 5)))
    with pytest.raises(FileNotFoundError, match="none.toml"):
        zerun.render(tmp_path / "none.toml")
