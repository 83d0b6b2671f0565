"""`zerun remap`: the geometry of its output, fields in world units, and stacks."""

import cv2
import nibabel
import numpy as np
import tifffile
from scipy.ndimage import map_coordinates
from support import (
    IDENTITY,
    LPS,
    SIDE,
    Case,
    close,
    load_nrrd,
    load_tiff,
    noise,
    report,
    same,
    save_imagej,
    save_map,
    save_nrrd,
    zerun,
)

Y, X = np.mgrid[:SIDE, :SIDE].astype("f4")
BENT = X + np.sin(Y / 3), Y + 0.25


def save_in_plane(name: str, array: np.ndarray, steps: object, origin: object) -> None:
    """As ITK saves a picture, or a field of vectors."""
    vectors = array.ndim - 2
    save_nrrd(
        name,
        array,
        space_dimension=2,
        space_directions=[[np.nan] * 2] * vectors + list(steps),
        space_origin=origin,
        kinds=["vector"] * vectors + ["domain"] * 2,
    )


class Geometry(Case):
    def test_an_affine_map_gives_the_true_spacing(self) -> None:
        save_imagej("in.tif", noise(SIDE, SIDE), (2, 0.5), unit="um")
        for x, y, spacing in [
            (2 * X[:8, :8] + 0.5, 2 * Y[:8, :8] + 0.5, [1, 4]),
            (SIDE - 1 - Y, X, [2, 0.5]),
            (X[:5] + 3, Y[:5], [0.5, 2]),
        ]:
            save_map("map.npy", x, y)
            self.assertEqual(zerun("remap in.tif o.tif --map map.npy"), "")
            close(1 / np.array(load_tiff("o.tif").pages[0].resolution), spacing)

    def test_another_map_leaves_only_the_distance_between_slices(self) -> None:
        save_imagej("in.tif", noise(5, SIDE, SIDE), (2, 2), axes="ZYX", unit="um", spacing=3)
        for x, y in [BENT, (X + Y / 2, Y)]:
            save_map("map.npy", x, y)
            for name in ["o.tif", "o.nrrd", "o.ome.tif", "o.nii"]:
                self.assertIn("has no spacing", zerun(f"remap in.tif {name} --map map.npy"))
                self.assertEqual(report(f"info {name}")["spacing"], [None, None, 3], name)

    def test_each_voxel_stays_where_it_is_in_the_world(self) -> None:
        volume = np.zeros((2, SIDE, SIDE), "u1")
        volume[1, 4, 9] = 1
        steps = np.array([[0, 0.5, 0], [0.6, 0, 0.8], [-2.4, 0, 1.8]])
        save_nrrd("in.nrrd", volume, **LPS, space_directions=steps, space_origin=[10, 20, 30])
        save_map("map.npy", SIDE - 1 - Y, X + 2)
        zerun("remap in.nrrd o.nrrd --map map.npy")
        turned, header = load_nrrd("o.nrrd")
        found = header["space origin"] + np.argwhere(turned)[0, ::-1] @ header["space directions"]
        close(found, [10, 20, 30] + [9, 4, 1] @ steps)


class Fields(Case):
    def test_a_displacement_field_is_in_the_units_of_the_world(self) -> None:
        picture = noise(SIDE, SIDE, dtype="f4")
        steps, origin = np.array([[0.3, 0.4], [-0.8, 0.6]]), np.array([5, -2])
        save_in_plane("in.nrrd", picture, steps, origin)
        # The field has a grid of its own.
        field = np.dstack([2 + Y[:6, :7] / 9, np.full((6, 7), 1.5)]).astype("f8")
        save_in_plane("field.nrrd", field, np.diag([0.5, 0.25]), [-1, 3])
        zerun("remap in.nrrd o.nrrd --map field.nrrd --relative")

        world = np.dstack([X, Y])[:6, :7] * [0.5, 0.25] + [-1, 3] + field
        x, y = np.moveaxis((world - origin) @ np.linalg.inv(steps), 2, 0)
        result, header = load_nrrd("o.nrrd")
        close(result, map_coordinates(picture, [y, x], order=1, mode="grid-constant"), 1e-3)
        self.assertTrue(result.all())
        close(header["space directions"], np.diag([0.5, 0.25]))
        close(header["space origin"], [-1, 3])

    def test_the_vectors_of_a_nifti_field_are_in_the_space_that_its_intent_names(self) -> None:
        picture, affine = noise(SIDE, SIDE, dtype="f4"), np.diag([0.5, 0.5, 1, 1])
        nibabel.Nifti1Image(picture.T, affine).to_filename("in.nii")
        for intent, millimetres in [("displacement vector", 2), ("vector", -2)]:
            field = nibabel.Nifti1Image(
                np.full((SIDE, SIDE, 1, 1, 2), (millimetres, 0), "f4"), affine
            )
            field.header.set_intent(intent)
            field.to_filename("field.nii")
            zerun("remap in.nii o.nii --map field.nii --relative")
            close(nibabel.load("o.nii").get_fdata().T[:, :-4], picture[:, 4:], 1e-3)
            close(nibabel.load("o.nii").affine, affine)

    def test_a_doubt_about_the_units_is_not_guessed_away(self) -> None:
        picture = noise(SIDE, SIDE)
        save_in_plane("in.nrrd", picture, np.eye(2) / 2, [0, 0])
        save_in_plane("map.nrrd", np.full((SIDE, SIDE, 2), (2.0, 0)), np.eye(2), [0, 0])
        call = "remap in.nrrd o.npy --map map.nrrd --relative"
        self.assertIn("--map-units", zerun(call, 1))
        zerun(f"{call} --map-units pixels")
        same(np.load("o.npy")[:, :-2], picture[:, 2:])
        zerun(f"{call} --map-units world")
        same(np.load("o.npy")[:8, :6], picture[::2, 4::2])


class Stacks(Case):
    def test_each_plane_and_channel_is_mapped_as_by_opencv(self) -> None:
        stack = noise(2, 3, 5, SIDE, SIDE, dtype="f4")
        expected = [
            cv2.remap(plane, *BENT, cv2.INTER_LINEAR) for plane in stack.reshape(-1, SIDE, SIDE)
        ]
        save_map("map.npy", *BENT)
        save_imagej("in.tif", stack, axes="TZCYX")
        np.save("in.npy", stack)
        zerun("remap in.tif o.tif --map map.npy")
        zerun("remap in.npy --map map.npy o.npy --input-axes TZCYX")
        for result in [tifffile.imread("o.tif"), np.load("o.npy")]:
            close(result, np.reshape(expected, stack.shape), 1e-3)
        self.assertEqual(load_tiff("o.tif").series[0].axes, "TZCYX")

    def test_wide_labels_move_whole_under_nearest(self) -> None:
        save_map("map.npy", X + 1, Y)
        for dtype, largest in [("i4", 2**31 - 1), ("u4", 2**32 - 1), ("i8", 2**31 - 1)]:
            ids = largest - noise(5, SIDE, SIDE, dtype=dtype)
            np.save("in.npy", ids)
            zerun(
                "remap in.npy o.npy --map map.npy --interpolation nearest --border-value 16777217"
            )
            expected = np.pad(ids[..., 1:], [(0, 0), (0, 0), (0, 1)], constant_values=16777217)
            np.testing.assert_array_equal(np.load("o.npy"), expected, strict=True)
            self.assertIn("--interpolation nearest", zerun(f"remap in.npy o.npy {IDENTITY}", 1))

    def test_the_ids_of_a_segmentation_are_not_blended(self) -> None:
        ids = noise(2, SIDE, SIDE, dtype="u1", below=2) * 9
        save_map("map.npy", *BENT)
        save_nrrd("in.seg.nrrd", ids, Segment0_LabelValue="9", Segment0_Extent="2 3 2 3 0 0")
        image = nibabel.Nifti1Image(ids.T, None)
        image.header.set_intent("label")
        image.to_filename("in.nii")
        for name in ["in.nii", "in.seg.nrrd"]:
            zerun(f"remap {name} o.seg.nrrd --map map.npy")
            same(np.unique(load_nrrd("o.seg.nrrd")[0]), [0, 9])
        self.assertEqual(load_nrrd("o.seg.nrrd")[1]["Segment0_Extent"], "0 15 0 15 0 1")

    def test_a_filter_that_cannot_be_used_is_named(self) -> None:
        np.save("in.npy", noise(SIDE, SIDE))
        np.save("whole.npy", np.zeros((2, 2, 2), "i2"))
        self.assertIn(
            "as nearest", zerun("remap in.npy o.npy --map whole.npy --interpolation cubic")
        )
