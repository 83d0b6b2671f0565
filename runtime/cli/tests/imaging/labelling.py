"""`zerun label` and `zerun exclude-edges` on masks, time series and named segments."""

import numpy as np
import tifffile
from PIL import Image
from skimage.measure import label
from skimage.segmentation import clear_border
from support import (
    LPS,
    Case,
    load_nrrd,
    load_tiff,
    noise,
    objects,
    report,
    same,
    save_imagej,
    save_nrrd,
    zerun,
)

SEGMENTS = {3: "skin", 7: "liver", 12: "kidney"}


def names_in(name: str) -> dict[int, str]:
    header = load_nrrd(name)[1]
    count = sum(key.endswith("_LabelValue") for key in header)
    return {int(header[f"Segment{n}_LabelValue"]): header[f"Segment{n}_Name"] for n in range(count)}


def save_segments(name: str, ids: np.ndarray, **header: object) -> None:
    for number, (value, text) in enumerate(SEGMENTS.items()):
        header |= {f"Segment{number}_LabelValue": str(value), f"Segment{number}_Name": text}
    save_nrrd(name, ids, **header)


def film() -> np.ndarray:
    """Object 1 touches an edge only at time 3, and the others never."""
    frames = np.zeros((5, 16, 16), "u2")
    for time, frame in enumerate(frames):
        frame[2:4, 0 if time == 3 else 2 : 5], frame[8:10, 3 + time : 6 + time] = 1, 2
    frames[0, 12, 12] = 3
    return frames


class Labelling(Case):
    def test_pieces_are_those_of_scikit_image(self) -> None:
        values = (noise(6, 17, 19, dtype="i8", below=5) - 1).clip(max=1)
        np.save("in.npy", values)
        for options, expected in [
            ("", label(values)),
            ("--connectivity faces", label(values, connectivity=1)),
            ("--connectivity 18", label(values, connectivity=2)),
            ("--binary --connectivity 1", label(values != 0, connectivity=1)),
        ]:
            self.assertEqual(report(f"label in.npy o.npy {options}")["pieces"], expected.max())
            same(np.load("o.npy"), expected)

    def test_each_time_point_is_labelled_alone_and_the_calibration_stays(self) -> None:
        masks = (film() > 0).astype("u1") * 255
        save_imagej("in.tif", masks, (2, 2), axes="TYX", unit="um", finterval=30)
        self.assertEqual(report("label in.tif o.tif")["time_points"], [3, 2, 2, 2, 2])
        same(tifffile.imread("o.tif"), [label(mask) for mask in masks])
        found = report("info o.tif")
        self.assertEqual((found["spacing"], found["time_step"]["length"]), ([0.5, 0.5], 30))

    def test_the_type_grows_with_the_number_of_pieces(self) -> None:
        for side, dtype in [(510, "uint16"), (512, "uint32")]:
            dots = np.zeros((side, side), bool)
            dots[::2, ::2] = True
            np.save("in.npy", dots)
            zerun("label in.npy o.tif")
            result = tifffile.imread("o.tif")
            self.assertEqual((result.dtype, result.max()), (dtype, side * side // 4))

    def test_pieces_do_not_inherit_names(self) -> None:
        save_segments("in.seg.nrrd", objects())
        zerun("label in.seg.nrrd o.nrrd")
        self.assertEqual(names_in("o.nrrd"), {})


class Excluding(Case):
    def test_a_mask_loses_the_pieces_that_scikit_image_clears(self) -> None:
        for shape in [(40, 50), (9, 20, 20)]:
            mask = (noise(*shape) < 16).astype("u1") * 255
            tifffile.imwrite("in.tif", mask)
            zerun("exclude-edges in.tif o.tif")
            self.assertTrue(clear_border(mask).any())
            same(tifffile.imread("o.tif"), clear_border(mask))

    def test_a_mask_of_one_bit_stays_one(self) -> None:
        mask = noise(40, 51) < 16
        Image.fromarray(mask).save("in.png")
        zerun("exclude-edges in.png o.png")
        with Image.open("o.png") as result:
            np.testing.assert_array_equal(np.array(result), clear_border(mask), strict=True)

    def test_each_time_point_is_treated_alone(self) -> None:
        # Id 2 stays 2 at time 3, where id 1 is gone.
        expected = [clear_border(frame) for frame in film()]
        save_imagej("named.tif", film(), axes="TYX")
        tifffile.imwrite("plain.tif", film())
        for call in ["named.tif o.tif", "plain.tif o.tif --input-axes TYX"]:
            found = report(f"exclude-edges {call}")
            self.assertEqual([it["removed"] for it in found["time_points"]], [0, 0, 0, 1, 0])
            same(tifffile.imread("o.tif"), expected)
            self.assertEqual(load_tiff("o.tif").series[0].axes, "TYX")

    def test_each_survivor_keeps_its_name_under_its_new_id(self) -> None:
        save_segments("in.seg.nrrd", objects(), **LPS, space_directions=np.eye(3))
        zerun("exclude-edges in.seg.nrrd o.seg.nrrd")
        self.assertEqual(names_in("o.seg.nrrd"), {1: "liver", 2: "kidney"})
        zerun("exclude-edges in.seg.nrrd o.seg.nrrd --keep-ids")
        self.assertEqual(names_in("o.seg.nrrd"), {7: "liver", 12: "kidney"})
        self.assertIn("the segment names", zerun("exclude-edges in.seg.nrrd o.tif"))

    def test_an_object_has_one_new_id_and_its_name_at_all_times(self) -> None:
        ids = np.array([0, 3, 7, 12], "u1")[film()]
        save_segments("in.seg.nrrd", ids, kinds=["domain", "domain", "time"])
        zerun("exclude-edges in.seg.nrrd o.seg.nrrd")
        same(load_nrrd("o.seg.nrrd")[0], [clear_border(frame) for frame in film()])
        self.assertEqual(names_in("o.seg.nrrd"), {1: "skin", 2: "liver", 3: "kidney"})

    def test_each_survivor_keeps_its_colour(self) -> None:
        picture = Image.fromarray(objects()[2].astype("u1"))
        picture.putpalette(noise(13, 3, dtype="u1").tobytes())
        picture.save("in.png")
        zerun("exclude-edges in.png o.png")
        with Image.open("o.png") as result:
            kept = np.array(result) > 0
            same(np.unique(result), [0, 1, 2])
            same(np.array(result.convert("RGB"))[kept], np.array(picture.convert("RGB"))[kept])
