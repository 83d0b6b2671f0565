"""OpenCV's remap. Arguments: FILTER DTYPE CHANNELS WIDTH HEIGHT [avx2]."""

import os

import numpy as np
from peer import ARGUMENTS, THREADS, best_seconds, load, report


def main() -> None:
    is_held_to_avx2 = ARGUMENTS[5:] == ["avx2"]
    if is_held_to_avx2:
        os.environ.update(OPENCV_CPU_DISABLE="AVX512-SKX,AVX512-CLX", OPENCV_IPP="avx2")
    import cv2  # It reads those variables as it loads.

    interpolation = getattr(cv2, f"INTER_{ARGUMENTS[0].upper()}")
    channels, width, height = map(int, ARGUMENTS[2:5])
    source = load("source", ARGUMENTS[1], height, width, channels)
    x, y = (load(name, np.float32, height, width) for name in "xy")
    output = np.zeros_like(source)
    cv2.setNumThreads(THREADS)
    seconds = best_seconds(lambda: cv2.remap(source, x, y, interpolation, output))
    report(f"OpenCV {cv2.__version__}{' on AVX2' * is_held_to_avx2}", seconds, output)


main()
