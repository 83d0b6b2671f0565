"""Times undistorting 200 JPEGs of 1280 x 720 to JPEG: zerun, and Python over OpenCV.

Each time is the wall time of a whole process. benches/README.md has the method.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

WIDTH, HEIGHT, COUNT, TRIALS = 1280, 720, 200, 3
CAMERA = {"fx": 1160, "fy": 1155, "cx": 660, "cy": 380, "k1": -0.27, "k2": 0.09, "k3": -0.19}
PEER = Path(__file__).resolve().parent / "peers/undistort_opencv.py"
LEAST_DECIBELS = 40


def generated_photo() -> NDArray[Any]:
    """Noise at every scale, with more in brightness than in colour, as in a photograph."""
    random = np.random.default_rng(1)
    photo = np.full((HEIGHT, WIDTH, 3), 128.0)
    for size in [2, 4, 8, 16, 40, 80]:
        shape = (HEIGHT // size, WIDTH // size)
        noise = random.normal(size=(*shape, 1)) + random.normal(size=(*shape, 3)) / 4
        photo += 2 * size**0.6 * cv2.resize(noise, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    return photo.clip(0, 255).astype(np.uint8)


def run(command: list[str], output: str) -> float:
    shutil.rmtree(output, ignore_errors=True)
    os.mkdir(output)
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def check(names: list[str]) -> None:
    for name in names:
        ours, theirs = (cv2.imread(f"{folder}/{name}") for folder in ["zerun", "loop"])
        if ours is None or theirs is None or cv2.PSNR(ours, theirs) < LEAST_DECIBELS:
            sys.exit(f"zerun's {name} differs from OpenCV's")


def compare(zerun: str, photo: NDArray[Any]) -> None:
    names = [f"{number:03}.jpg" for number in range(COUNT)]
    for number, name in enumerate(names):
        cv2.imwrite(name, np.roll(photo, 5 * number, axis=1))
    Path("camera.json").write_text(json.dumps(CAMERA))
    options = ["--undistort", "camera.json", "--device", "cpu"]
    commands = {
        "zerun": [zerun, "remap", *names, "zerun/", *options],
        "loop": [sys.executable, str(PEER), "loop", "camera.json", *names],
        "pool": [sys.executable, str(PEER), "pool", "camera.json", *names],
    }
    # They take turns, because the speed of a shared machine drifts. The first round warms up.
    rounds = [{key: run(it, key) for key, it in commands.items()} for _ in range(TRIALS + 1)]
    check(names)

    cores, kilobytes = len(os.sched_getaffinity(0)), os.path.getsize(names[0]) // 1000
    print(f"{COUNT} JPEGs of {kilobytes} kB, {cores} cores, OpenCV {cv2.__version__}")
    best = {key: min(times[key] for times in rounds[1:]) for key in commands}
    for key, title in [("zerun", "zerun"), ("loop", "Python loop"), ("pool", "Python threads")]:
        written = sum(path.stat().st_size for path in Path(key).iterdir()) / 1e6
        ratio = best[key] / best["zerun"]
        print(f"{title:15}{best[key]:6.2f} s  {ratio:5.2f} x zerun's time  {written:5.1f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zerun", help="a release build of the command")
    parser.add_argument("--photo", help="a picture to use instead of a generated one")
    arguments = parser.parse_args()
    zerun = os.path.abspath(shutil.which(arguments.zerun) or arguments.zerun)
    photo = cv2.imread(arguments.photo) if arguments.photo else generated_photo()
    if photo is None:
        sys.exit(f"cannot read {arguments.photo}")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        compare(zerun, cv2.resize(photo, (WIDTH, HEIGHT)))


main()
