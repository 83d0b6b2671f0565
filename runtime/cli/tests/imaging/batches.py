"""Many inputs and an output folder."""

import os
from pathlib import Path

import cv2
import numpy as np
import tifffile
from support import IDENTITY, Case, noise, objects, report, run, same, save_imagej, zerun

CAMERA = '{"fx": 50, "fy": 50, "cx": 30, "cy": 20, "k1": -0.3}'


class Batches(Case):
    def test_each_file_is_as_if_alone_and_a_bad_one_stops_no_other(self) -> None:
        Path("camera.json").write_text(CAMERA)
        names = [f"{number}.jpg" for number in range(8)]
        for number, name in enumerate(names):
            cv2.imwrite(name, np.roll(noise(40 + number % 2, 60, 3, dtype="u1"), number))
        for bad in ["0.jpg", "4.jpg"]:
            Path(bad).write_bytes(Path(bad).read_bytes()[:900])
        found = report(f"remap {' '.join(names)} missing.jpg out --undistort camera.json", 1)

        failed = [it["input"] for it in found["files"] if "error" in it]
        self.assertEqual((failed, found["failed"]), (["0.jpg", "4.jpg", "missing.jpg"], 3))
        self.assertEqual(sorted(os.listdir("out")), [it for it in names if it not in failed])
        for name in os.listdir("out"):
            zerun(f"remap {name} alone.jpg --undistort camera.json")
            self.assertEqual(Path("out", name).read_bytes(), Path("alone.jpg").read_bytes())

    def test_outputs_are_named_after_their_inputs(self) -> None:
        tifffile.imwrite("a.ome.tif", objects(), metadata={"axes": "ZYX", "PhysicalSizeX": 2})
        save_imagej("b.1.TIF", objects(), (2, 2), axes="ZYX", unit="um")
        done = run("exclude-edges a.ome.tif b.1.TIF inner/")
        self.assertIn("b.1.TIF: kept 2 objects, removed 1\nwrote 2 of 2 files", done.stdout)
        notes = zerun("label a.ome.tif b.1.TIF pieces/ --format .npy")
        self.assertEqual(notes.count("does not keep the spacing"), 1)
        zerun("render a.ome.tif pictures/ --size 8x8")
        same(np.unique(np.load("pieces/b.1.npy")), [0, 1, 2, 3])
        for folder, names in [
            ("inner", ["a.ome.tif", "b.1.TIF"]),
            ("pieces", ["a.npy", "b.1.npy"]),
            ("pictures", ["a.png"]),
        ]:
            self.assertEqual(sorted(os.listdir(folder)), names)

    def test_a_call_that_would_lose_a_file_writes_none(self) -> None:
        os.mkdir("other")
        for name in ["a.npy", "b.npy", "c.npy", "other/a.npy"]:
            np.save(name, objects())
        for paths, status, cause in [
            ("a.npy b.npy c.npy", 2, "c.npy names a file"),
            ("a.npy other/a.npy out/", 1, "would both be written to out/a.npy"),
            ("a.npy b.npy .", 1, "would replace the input a.npy"),
            ("a.npy", 2, "give an input, and then an output"),
            ("a.npy out", 2, "or that of a folder in /"),
        ]:
            self.assertIn(cause, zerun(f"remap {paths} {IDENTITY}", status))
        self.assertFalse(os.path.exists("out"))
