"""Undistorts JPEGs of 1280 x 720 with OpenCV. Arguments: loop|pool CAMERA.json FILE...

It writes to the folder of the first argument's name, and builds the map once.
"""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np


def main() -> None:
    manner, camera_file, *names = sys.argv[1:]
    camera = json.loads(Path(camera_file).read_text())
    matrix = np.array([[camera["fx"], 0, camera["cx"]], [0, camera["fy"], camera["cy"]], [0, 0, 1]])
    lens = np.array([camera["k1"], camera["k2"], 0, 0, camera["k3"]])
    x, y = cv2.initUndistortRectifyMap(matrix, lens, np.eye(3), matrix, (1280, 720), cv2.CV_32FC1)

    def undistort(name: str) -> None:
        photo = cv2.imread(name)
        assert photo is not None
        cv2.imwrite(f"{manner}/{name}", cv2.remap(photo, x, y, cv2.INTER_LINEAR))

    if manner == "loop":
        for name in names:
            undistort(name)
    else:
        cv2.setNumThreads(1)
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(undistort, names))


main()
