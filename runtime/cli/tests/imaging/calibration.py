"""Spacing, place, time and value scale: as files state them, and as outputs keep them."""

import nibabel
import numpy as np
import tifffile
from PIL import Image
from support import (
    IDENTITY,
    LPS,
    SIDE,
    Case,
    close,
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

MICROMETRES = {"PhysicalSizeX": 0.26, "PhysicalSizeY": 0.26}
# Turned, with a mirrored y.
OBLIQUE = np.array([[0.3, 0.4, 0], [0.8, -0.6, 0], [0, 0, 3]])
TO_RAS = np.diag([-1, -1, 1, 1])


def spacing_of(name: str) -> tuple[object, object]:
    found = report(f"info {name}")
    return found["spacing"], found["unit"]


def ome_pixels(name: str) -> dict[str, object]:
    return tifffile.xml2dict(tifffile.tiffcomment(name))["OME"]["Image"]["Pixels"]


class Reading(Case):
    def test_micro_manager_counts_pixels_per_centimetre(self) -> None:
        tifffile.imwrite(
            "in.tif",
            objects(),
            description="ImageJ=1.51\nimages=6\nslices=6\nunit=um\nspacing=1.0",
            metadata=None,
            resolution=(10000 / 0.325,) * 2,
            resolutionunit="CENTIMETER",
        )
        spacing, unit = spacing_of("in.tif")
        close(spacing, [0.325, 0.325, 1])
        self.assertEqual(unit, "um")

    def test_each_axis_has_its_own_unit(self) -> None:
        save_imagej(
            "in.tif", objects(), (1 / 260,) * 2, axes="ZYX", unit="nm", zunit="um", spacing=0.29
        )
        save_nrrd("in.nrrd", objects(), spacings=[260, 260, 0.29], units=["nm", "nm", "um"])
        for name in ["in.tif", "in.nrrd"]:
            self.assertEqual(spacing_of(name), ([260, 260, 290], "nm"))
        save_nrrd("odd.nrrd", objects(), spacings=[2, 2, 5], units=["mm", "mm", "deg"])
        for name in ["out.nrrd", "out.tif"]:
            zerun(f"exclude-edges odd.nrrd {name}")
            self.assertEqual(report(f"info {name}")["units"], ["mm", "mm", "deg"])

    def test_the_ends_of_axes_give_a_spacing(self) -> None:
        ends = {"axis_mins": [0, 0, 0], "axis_maxs": [7, 5, 30]}
        save_nrrd("nodes.nrrd", noise(4, 6, 8), centerings=["node"] * 3, **ends)
        save_nrrd("cells.nrrd", noise(4, 6, 8), **ends)
        close(spacing_of("nodes.nrrd")[0], [1, 1, 10])
        close(spacing_of("cells.nrrd")[0], [7 / 8, 5 / 6, 7.5])

    def test_nifti_gives_either_transform(self) -> None:
        affine = nibabel.affines.from_matvec(OBLIQUE.T, [10, 20, 30])
        for form in ["sform", "qform"]:
            image = nibabel.Nifti1Image(objects().T, None)
            getattr(image, f"set_{form}")(TO_RAS @ affine, 1)
            image.to_filename("in.nii")
            found = report("info in.nii")
            close(found["directions"], OBLIQUE)
            close(found["origin"], [10, 20, 30])


class Keeping(Case):
    def test_a_spacing_that_nobody_measured_stays_unknown(self) -> None:
        tifffile.imwrite("in.ome.tif", objects(), metadata={"axes": "ZYX", **MICROMETRES})
        for name in ["o.tif", "o.ome.tif", "o.nrrd", "o.nii"]:
            self.assertEqual(zerun(f"exclude-edges in.ome.tif {name}"), "")
            self.assertEqual(spacing_of(name)[0], [0.26, 0.26, None], name)
        self.assertNotIn("spacing", load_tiff("o.tif").imagej_metadata)
        self.assertNotIn("PhysicalSizeZ", ome_pixels("o.ome.tif"))
        same(load_nrrd("o.nrrd")[1]["spacings"], [0.26, 0.26, np.nan])

    def test_an_ome_output_has_ome_xml(self) -> None:
        film = np.stack([objects()] * 2)
        sizes = {**MICROMETRES, "PhysicalSizeZ": 0.29, "TimeIncrement": 30}
        tifffile.imwrite("in.ome.tif", film, metadata={"axes": "TZYX", **sizes})
        zerun("exclude-edges in.ome.tif o.ome.tif")
        tiff = load_tiff("o.ome.tif")
        self.assertTrue(tiff.is_ome and not tiff.is_imagej)
        self.assertEqual((tiff.series[0].axes, tiff.series[0].shape), ("TZYX", film.shape))
        self.assertLessEqual(sizes.items(), ome_pixels("o.ome.tif").items())

    def test_imagej_keeps_its_origin_notes_and_time(self) -> None:
        kept = {
            "unit": "um",
            "spacing": 0.29,
            "xorigin": 5,
            "finterval": 2,
            "tunit": "min",
            "Info": "run 42 µ",
        }
        save_imagej("in.tif", np.stack([objects()] * 2), (1 / 0.26,) * 2, axes="TZYX", **kept)
        self.assertEqual(zerun("exclude-edges in.tif o.tif"), "")
        self.assertLessEqual(kept.items(), load_tiff("o.tif").imagej_metadata.items())
        self.assertEqual(load_tiff("o.tif").pages[0].tags["XResolution"].value, (50, 13))

    def test_a_series_keeps_its_time_step_in_every_format(self) -> None:
        for film, axes in [(np.stack([objects()] * 2), "TZYX"), (objects(), "TYX")]:
            save_imagej("0.tif", film, (2, 2), axes=axes, unit="mm", finterval=30, tunit="ms")
            for call in ["0.tif 1.nrrd", "1.nrrd 2.ome.tif", "2.ome.tif 3.nii", "3.nii 4.tif"]:
                zerun(f"exclude-edges {call}")
            found = report("info 4.tif")
            self.assertEqual(found["time_step"], {"length": 30, "unit": "ms"})
            self.assertEqual((found["spacing"][:2], found["unit"]), ([0.5, 0.5], "mm"))
            self.assertEqual(tifffile.imread("4.tif").shape, film.shape)

    def test_a_scan_keeps_its_resolution(self) -> None:
        tifffile.imwrite("in.tif", objects()[2], resolution=(2400, 2400), resolutionunit="INCH")
        for name in ["o.tif", "o.png"]:
            zerun(f"exclude-edges in.tif {name}")
            with Image.open(name) as picture:
                close(np.array(picture.info["dpi"], float), [2400, 2400], 0.02)

    def test_a_slice_keeps_its_space(self) -> None:
        place = {"space_directions": np.diag([0.5, -0.5, 3]), "space_origin": [10, 20, 30]}
        save_nrrd("in.nrrd", noise(1, SIDE, SIDE), **LPS, **place, modality="CT")
        zerun(f"remap in.nrrd o.nrrd {IDENTITY}")
        (before, given), (after, kept) = load_nrrd("in.nrrd"), load_nrrd("o.nrrd")
        same(after, before)
        for key in ["space", "space directions", "space origin", "modality"]:
            same(kept[key], given[key])

    def test_a_place_goes_between_nrrd_and_nifti(self) -> None:
        place = {
            "space_directions": OBLIQUE,
            "space_origin": [10, 20, 30],
            "space_units": ["mm"] * 3,
        }
        save_nrrd("in.nrrd", objects(), **LPS, **place)
        zerun("exclude-edges in.nrrd o.nii.gz")
        image = nibabel.load("o.nii.gz")
        affine = TO_RAS @ nibabel.affines.from_matvec(OBLIQUE.T, [10, 20, 30])
        close([image.get_sform(), image.get_qform()], [affine] * 2)
        self.assertEqual(image.header.get_xyzt_units()[0], "mm")
        zerun("exclude-edges o.nii.gz o.nrrd")
        for key, value in load_nrrd("o.nrrd")[1].items():
            if key.startswith("space"):
                same(value, load_nrrd("in.nrrd")[1][key])

    def test_what_is_not_kept_is_said_in_one_line(self) -> None:
        save_nrrd("in.nrrd", objects(), **LPS, space_directions=OBLIQUE, space_origin=[1, 2, 3])
        self.assertEqual(
            zerun("exclude-edges in.nrrd o.npy"),
            "note: o.npy does not keep the spacing, the orientation and the origin\n",
        )

    def test_a_file_is_not_replaced_by_one_that_says_less(self) -> None:
        tifffile.imwrite("map.tif", objects()[2], extratags=[(33550, "d", 3, (30, 30, 0))])
        self.assertIn("would lose the GeoTIFF tags", zerun("exclude-edges map.tif map.tif", 1))
        tifffile.imwrite("plain.tif", objects())
        zerun("exclude-edges plain.tif plain.tif")
        same(np.unique(tifffile.imread("plain.tif")), [0, 1, 2])

    def test_tiff_and_nrrd_are_compressed_unless_that_is_declined(self) -> None:
        np.save("in.npy", objects())
        for option, compression, encoding in [("", 8, "gzip"), ("--uncompressed", 1, "raw")]:
            zerun(f"exclude-edges in.npy o.tif {option}")
            zerun(f"exclude-edges in.npy o.nrrd {option}")
            self.assertEqual(load_tiff("o.tif").pages[0].compression, compression)
            self.assertEqual(load_nrrd("o.nrrd")[1]["encoding"], encoding)
        same(tifffile.memmap("o.tif"), load_nrrd("o.nrrd")[0])


class Values(Case):
    def test_imagej_stores_signed_values_with_an_offset(self) -> None:
        values = np.where(noise(SIDE, SIDE) < 100, -1000, 40)
        save_imagej(
            "in.tif", (values + 32768).astype("u2"), cf=0, c0=-32768.0, c1=1.0, vunit="Gray Value"
        )
        for name in ["o.tif", "o.ome.tif", "o.nrrd", "o.npy", "o.nii"]:
            zerun(f"remap in.tif {name} {IDENTITY}")
        for name in ["in.tif", "o.tif", "o.ome.tif", "o.nrrd", "o.npy", "o.nii"]:
            found = report(f"info {name}")
            self.assertEqual((found["min"], found["max"]), (-1000, 40), name)
        for found in [
            np.load("o.npy"),
            load_nrrd("o.nrrd")[0],
            nibabel.load("o.nii").get_fdata().T,
        ]:
            same(found, values)

    def test_a_border_is_a_value_and_not_a_stored_number(self) -> None:
        image = nibabel.Nifti1Image(noise(SIDE, SIDE, dtype="i2"), np.eye(4))
        image.header.set_slope_inter(0.5, -1024)
        image.to_filename("in.nii")
        np.save("far.npy", np.full((SIDE, SIDE, 2), (SIDE / 2, 0), "f4"))
        zerun("remap in.nii o.tif --map far.npy --relative --map-units pixels --border-value -1000")
        result = tifffile.imread("o.tif")
        same(result[:, : SIDE // 2], nibabel.load("in.nii").get_fdata().T[:, SIDE // 2 :])
        same(result[:, SIDE // 2 :], -1000)
