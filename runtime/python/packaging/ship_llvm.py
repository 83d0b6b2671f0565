"""Puts the Rust toolchain's libLLVM and its licence in a prefix. Usage: ship_llvm.py PREFIX"""

import shutil
import subprocess
import sys
from pathlib import Path


def ship_llvm(prefix: Path) -> None:
    sysroot = subprocess.check_output(["rustc", "--print", "sysroot"], text=True)
    toolchain = Path(sysroot.strip())
    found = list(toolchain.glob("lib/libLLVM.so.*-rust-*"))
    if not found:
        sys.exit(f"{toolchain} has no libLLVM of its own to ship; build with a Rust from rustup")
    folder = prefix / "lib/zerun"
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(found[0], folder / "libLLVM.so")
    texts = toolchain / "share/doc/rust/licenses"
    names = ("Apache-2.0.txt", "LLVM-exception.txt", "NCSA.txt")
    notice = (
        f"libLLVM.so is {found[0].name} of the Rust toolchain, unchanged.\n"
        "Copyright the contributors to the LLVM Project. It is under the Apache License 2.0 with\n"
        "LLVM Exceptions, and in part under the University of Illinois/NCSA Open Source License.\n"
    )
    parts = [notice, *((texts / name).read_text() for name in names)]
    (folder / "LICENSE-LLVM").write_text("\n\n".join(parts))


if __name__ == "__main__":
    ship_llvm(Path(sys.argv[1]))
