"""`zerun render` in world space, and on parts of a file."""

import os
import tomllib
from pathlib import Path

import cv2
import nibabel
import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation
from support import LPS, Case, close, noise, same, save_imagej, save_nrrd, zerun

FRONT = "size = [48, 48]\ncamera = { eye = [0, -4.5, 0], up = [0, 0, 1] }\n"


def picture(call: str) -> np.ndarray:
    size = "" if ".toml" in call.split()[0] else "--size 48x48"
    zerun(f"render {call} o.png {size}")
    return cv2.imread("o.png")[..., ::-1].astype(int)


def scene(text: str, *sources: str) -> str:
    tables = "".join(f"[[source]]\nweight = 60\nfile = {source}\n" for source in sources)
    Path("scene.toml").write_text(text + tables)
    return "scene.toml"


def body(steps: np.ndarray, extent: tuple[int, int, int]) -> np.ndarray:
    """Three arms of different lengths, which no turn makes into their mirror image."""
    voxels = np.moveaxis(np.indices(extent[::-1]), 0, 3)[..., ::-1]
    world = (voxels - (np.array(extent) - 1) / 2) @ steps + [7, 5, 3]
    arms = [np.linalg.norm(world - world.clip(0, end), axis=3) for end in np.diag([15, 10, 6])]
    return (1000 * np.exp(-(np.min(arms, axis=0) ** 2) / 8)).astype("i2")


def save_body(
    name: str, steps: object, extent: tuple[int, int, int], space: str = "LPS", shift: float = 0
) -> None:
    steps = np.array(steps, float)
    origin = -(np.array(extent) - 1) / 2 @ steps + shift
    signs = {"LPS": [1, 1, 1], "RAS": [-1, -1, 1], "LAS": [1, -1, 1]}[space]
    if name.endswith(".nii"):
        affine = nibabel.affines.from_matvec((steps * signs).T, origin * signs)
        nibabel.Nifti1Image(body(steps, extent).T, affine).to_filename(name)
    else:
        save_nrrd(
            name,
            body(steps, extent),
            space=space,
            space_directions=steps * signs,
            space_origin=origin * signs,
        )


def save_plain_body() -> None:
    save_body("plain.nrrd", np.diag([1, 1, 1.5]), (30, 24, 14))


class World(Case):
    def test_a_body_looks_the_same_however_it_is_stored(self) -> None:
        save_plain_body()
        save_body("mirrored.nrrd", np.diag([-1, 1, 1.5]), (30, 24, 14))
        save_body("left-handed.nrrd", np.diag([1, 1, 1.5]), (30, 24, 14), "LAS")
        save_body("sagittal.nii", [[0, -1, 0], [0, 0, -1.5], [1, 0, 0]], (24, 14, 30), "RAS")
        for option in ["", "--mip"]:
            expected = picture(f"plain.nrrd {option}")
            self.assertGreater(np.abs(expected - expected[:, ::-1]).max(), 100)
            for name in ["mirrored.nrrd", "left-handed.nrrd", "sagittal.nii"]:
                close(picture(f"{name} {option}"), expected, 2)

    def test_an_oblique_scan_gives_that_picture_too(self) -> None:
        save_body("plain.nrrd", np.eye(3), (40, 40, 40))
        save_body("oblique.nrrd", Rotation.from_rotvec([0.3, -0.4, 0.5]).as_matrix(), (40, 40, 40))
        plain, oblique = (picture(scene(FRONT, f"'{it}.nrrd'")) for it in ["plain", "oblique"])
        self.assertLess(np.abs(plain - oblique).mean(), 0.05 * plain.mean())
        plain, oblique = (picture(f"{it}.nrrd").max(2) > 60 for it in ["plain", "oblique"])
        self.assertGreater((plain & oblique).sum(), 0.8 * (plain | oblique).sum())

    def test_the_patients_left_is_on_the_right_of_a_view_from_the_front(self) -> None:
        # In RAS, the first voxels along x are on the patient's left.
        for depth in [8, 1]:
            lesion = np.zeros((8, 8, depth), "u1")
            lesion[:2] = 1
            nibabel.Nifti1Image(lesion, np.eye(4)).to_filename("in.nii")
            lit = picture(scene(FRONT, "'in.nii'") if depth > 1 else "in.nii").max(2) > 60
            self.assertTrue(lit[:, 24:].any() and not lit[:, :24].any())

    def test_sources_line_up_by_their_geometry(self) -> None:
        save_plain_body()
        save_body("other.nii", [[0, -1, 0], [0, 0, -1.5], [-1, 0, 0]], (24, 14, 30), "RAS")
        np.save("bare.npy", body(np.diag([1, 1, 1.5]), (30, 24, 14)))
        green = "\ntransfer = [[0, 0, 1, 0, 0], [1, 0, 1, 0, 1]]"
        expected = picture(scene(FRONT, "'plain.nrrd'", "'plain.nrrd'" + green))
        close(picture(scene(FRONT, "'plain.nrrd'", "'other.nii'" + green)), expected, 1)
        close(picture(scene(FRONT, "'bare.npy'", "'plain.nrrd'" + green)), expected, 1)

    def test_sources_that_do_not_are_refused_with_the_difference(self) -> None:
        save_plain_body()
        save_body("shifted.nrrd", np.diag([1, 1, 1.5]), (30, 24, 14), shift=2)
        save_body("coarse.nrrd", np.diag([1, 1, 2]), (30, 24, 14))
        save_imagej("fine.tif", noise(14, 24, 30), (2, 1), axes="ZYX", spacing=1.5)
        for name, difference in [
            ("shifted.nrrd", "[-12.5, -9.5, -7.75]"),
            ("coarse.nrrd", "spacing is [1.0, 1.0, 2.0]"),
            ("fine.tif", "spacing along x is 0.5, not 1"),
        ]:
            message = zerun(f"render {scene('', repr('plain.nrrd'), repr(name))} o.png", 1)
            self.assertIn(f"source 2, {name}, does not line up", message)
            self.assertIn(difference, message)

    def test_a_scene_takes_the_spacing_of_a_tiff(self) -> None:
        stack = np.ones((6, 24, 24), "u1")
        stack[3, 12, 12] = 0
        save_imagej("in.tif", stack, axes="ZYX", unit="um", spacing=4)
        lit = picture(scene(FRONT, "'in.tif'")).max(2) > 128
        self.assertAlmostEqual(lit.any(0).sum() / lit.any(1).sum(), 1, delta=0.1)

    def test_a_range_is_in_the_values_of_a_scaled_file(self) -> None:
        stored = body(np.eye(3), (24, 24, 24))
        image = nibabel.Nifti1Image(stored.T, np.diag([-1, -1, 1, 1]))
        image.header.set_slope_inter(2, -1024)
        image.to_filename("in.nii")
        np.save("values.npy", stored * 2.0 - 1024)
        scaled, plain = (
            picture(scene(FRONT, f"'{it}'\nrange = [-500, 500]")) for it in ["in.nii", "values.npy"]
        )
        close(scaled, plain, 1)
        close(picture("in.nii"), picture("values.npy"), 2)

    def test_blended_padding_around_a_ct_is_left_out(self) -> None:
        radius = np.hypot(*np.mgrid[:64, :64] - 31.5)
        scan = np.where(radius < 14, 40, -1000) + noise(12, 64, 64, dtype="f4", below=30)
        for padding, blur in [(-3024, 0), (-3024, 0.7), (-2048, 1), (-32768, 0.5)]:
            outside = gaussian_filter((radius > 31).astype("f4"), blur)
            save_nrrd(
                "in.nrrd",
                (scan + outside * (padding - scan)).round().astype("i2"),
                spacings=[3, 3, 10],
            )
            zerun("render in.nrrd o.png --size 8x8 --save-scene saved.toml")
            low, _ = tomllib.loads(Path("saved.toml").read_text())["source"][0]["range"]
            self.assertTrue(-970 < low < 40, (padding, blur, low))


class Scenes(Case):
    def test_a_scene_of_the_first_release_draws_the_stored_array(self) -> None:
        """That release put the spacing into every scene that it saved."""
        stored = body(np.eye(3), (24, 24, 24)).astype("u2")
        np.save("bare.npy", stored)
        save_nrrd("mirrored.nrrd", stored, **LPS, space_directions=np.diag([1, -1, 2]))
        save_imagej("scaled.tif", stored, axes="ZYX", cf=0, c0=-32768, c1=1)
        saved = "size = [48, 48]\nspacing = [1.0, 1.0, 2.0]\n"
        expected = picture(scene(saved, "'bare.npy'\nrange = [0, 1000]"))
        for name in ["scaled.tif", "mirrored.nrrd"]:
            same(picture(scene(saved, f"'{name}'\nrange = [0, 1000]")), expected)
        self.assertIn("mirror image", zerun("render scene.toml o.png"))

    def test_a_saved_scene_moves_with_its_volume(self) -> None:
        os.makedirs("old/scans")
        os.makedirs("old/deep/scenes")
        os.symlink("old/deep/scenes", "link")
        save_body("old/scans/in.nrrd", np.diag([-1, 1, 2]), (30, 24, 10))
        expected = picture(f"{os.getcwd()}/old/scans/in.nrrd --save-scene link/view.toml")
        os.rename("old", "new")
        same(picture("new/deep/scenes/view.toml"), expected)

    def test_a_projection_shows_the_greatest_value_on_each_ray(self) -> None:
        volume = noise(5, 8, 8, dtype="u1")
        np.save("in.npy", volume)
        view = """size = [8, 8]\nmode = "mip"\ninterpolation = "nearest"
        [camera]
        eye = [0, 0, -2]
        target = [0, 0, -1]
        up = [0, -1, 0]
        fov = 90
        orthographic = true
        """
        close(picture(scene(view, "'in.npy'\nrange = [0, 255]"))[..., 0], volume.max(0), 1)

    def test_a_picture_may_be_a_jpeg(self) -> None:
        save_plain_body()
        zerun("render plain.nrrd o.jpg --size 48x48")
        self.assertGreater(
            cv2.PSNR(cv2.imread("o.jpg"), picture("plain.nrrd")[..., ::-1].astype("u1")), 28
        )


class Parts(Case):
    def test_a_time_and_channels_are_picked(self) -> None:
        one = body(np.eye(3), (20, 16, 12)).astype("u2")
        shifted = [
            [np.roll(one, (time, channel), (1, 2)) for channel in range(5)] for time in range(3)
        ]
        film = np.moveaxis(shifted, 1, 2)
        save_imagej("in.tif", film, axes="TZCYX", Labels=["a", "b", "c", "GFP", "e"] * 36)
        np.save("in.npy", film)
        np.save("part.npy", np.moveaxis(film[2, :, [3, 0]], 0, 3))
        expected = picture("part.npy")
        same(picture("in.tif --time 2 --channels gfp,0"), expected)
        same(
            picture("in.npy --input-axes TZCYX --time 2 --channels 3,0 --save-scene saved.toml"),
            expected,
        )
        same(picture("saved.toml"), expected)

        self.assertIn("has 3 time points", zerun("render in.tif o.png --size 8x8"))
        self.assertIn("no time point 3", zerun("render in.tif o.png --time 3", 1))
        self.assertIn('no channel "RFP"', zerun("render in.tif o.png --channels RFP", 1))
        self.assertIn("choose one with time", zerun(f"render {scene('', repr('in.tif'))} o.png", 1))
        self.assertIn("goes with a volume", zerun("render saved.toml o.png --time 1", 2))
