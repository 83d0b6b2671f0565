"""What `zerun run --check` costs with all checks on, and how it compares with Oclgrind."""

from __future__ import annotations

import argparse
import math
import os
import shutil
import statistics
import subprocess
import tempfile
from array import array
from pathlib import Path

BENCHES = Path(__file__).resolve().parent
PEERS = BENCHES / "peers"
# The size in SYCL, and the size and the dimensions in OpenCL C, where Oclgrind needs less.
KERNELS = {
    "triad": (1 << 26, 1 << 18, 1),
    "reduction": (1 << 27, 1 << 17, 1),
    "matmul": (1024, 128, 2),
    "nbody": (16384, 1024, 1),
    "stencil": (8192, 512, 2),
    "mandelbrot": (3072, 256, 2),
}


def measure(folder: Path, *command: str | Path | int, trials: int = 3) -> tuple[float, int]:
    """The program's best time in seconds, and its peak memory."""
    settings = {"PEER_FOLDER": str(folder), "PEER_TRIALS": str(trials), "PEER_BATCH": "1"}
    words = [str(word) for word in command]
    with subprocess.Popen(words, env=os.environ | settings, stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{' '.join(words)} failed")
    return float(output.splitlines()[-1].split()[0]), usage.ru_maxrss


def result_in(folder: Path) -> array[float]:
    return array("f", (folder / "output").read_bytes())


def cost(folder: Path, plain: list[str], checked: list[str]) -> None:
    oneapi, program = Path(os.environ["ZERUN_TEST_ONEAPI"]), folder / "sycl"
    source = PEERS / "kernels_sycl.cpp"
    subprocess.run([oneapi / "bin/icpx", "-fsycl", "-O3", source, "-o", program], check=True)
    libraries = ["env", f"LD_LIBRARY_PATH={oneapi / 'lib'}"]
    times, memories = [], []
    print("SYCL kernel    plain ms  checked ms  time  memory")
    for name, (size, _, _) in KERNELS.items():
        seconds, memory = measure(folder, *libraries, *plain, program, name, size)
        slower, larger = measure(folder, *libraries, *checked, program, name, size)
        times.append(slower / seconds)
        memories.append(larger / memory)
        row = f"{seconds * 1e3:9.1f} {slower * 1e3:11.1f} {times[-1]:5.1f} {memories[-1]:7.1f}"
        print(f"{name:13} {row}")
    means = [statistics.geometric_mean(ratios) for ratios in (times, memories)]
    print(f"{'geometric mean':35} {means[0]:5.1f} {means[1]:7.1f}")


def beside_oclgrind(folder: Path, checked: list[str]) -> None:
    source = Path(shutil.copy(PEERS / "checking.cl", folder))
    subprocess.run([BENCHES.parent / "builtins/regenerate", source], check=True)
    for name, flags in {"ze": ["-lze_loader"], "opencl": ["-DOPENCL", "-lOpenCL"]}.items():
        build = ["c++", "-O2", "-std=c++17", str(PEERS / "checking.cpp"), "-o", str(folder / name)]
        subprocess.run(build + flags, check=True)
    oclgrind = ["oclgrind", "--data-races", str(folder / "opencl"), str(source)]
    zerun = [*checked, str(folder / "ze"), str(source.with_suffix(".spv"))]
    ratios = []
    print("OpenCL C kernel  zerun ms  Oclgrind ms  ratio")
    for name, (_, size, dimensions) in KERNELS.items():
        ours, _ = measure(folder, *zerun, name, size, dimensions)
        result = result_in(folder)
        theirs, _ = measure(folder, *oclgrind, name, size, dimensions, trials=1)
        pairs = zip(result, result_in(folder), strict=True)
        differing = sum(not math.isclose(a, b, rel_tol=1e-3, abs_tol=1e-3) for a, b in pairs)
        if differing > len(result) / 400:
            raise SystemExit(f"{differing} results of {name} differ")
        ratios.append(theirs / ours)
        print(f"{name:15} {ours * 1e3:9.2f} {theirs * 1e3:12.0f} {ratios[-1]:6.0f}")
    print(f"{'geometric mean':38} {statistics.geometric_mean(ratios):6.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zerun", help="a release build of the command")
    run = [parser.parse_args().zerun, "run", "--device", "cpu"]
    # These programs leave their memory for the exit to free.
    checked = [*run, "--checks", "no-leaks", "--"]
    with tempfile.TemporaryDirectory() as folder:
        cost(Path(folder), [*run, "--"], checked)
        beside_oclgrind(Path(folder), checked)


if __name__ == "__main__":
    main()
