"""The build back end: maturin's, after the command and libLLVM are laid out for the wheel."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

import maturin
from maturin import get_requires_for_build_editable, get_requires_for_build_wheel
from ship_llvm import ship_llvm

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]

DATA = Path("target/wheel-data")


class UnsupportedOperation(Exception):
    """What a back end raises for an optional step that it lacks."""


def build_sdist(*_: Any, **__: Any) -> str:
    raise UnsupportedOperation("build the wheel from the repository: it needs the whole workspace")


def prepare_metadata_for_build_wheel(*arguments: Any, **keywords: Any) -> str:
    DATA.mkdir(parents=True, exist_ok=True)
    return str(maturin.prepare_metadata_for_build_wheel(*arguments, **keywords))


prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel


def build_wheel(*arguments: Any, **keywords: Any) -> str:
    _lay_out_data()
    return str(maturin.build_wheel(*arguments, **keywords))


def build_editable(*arguments: Any, **keywords: Any) -> str:
    _lay_out_data()
    return str(maturin.build_editable(*arguments, **keywords))


def _lay_out_data() -> None:
    shutil.rmtree(DATA, ignore_errors=True)
    (DATA / "scripts").mkdir(parents=True)
    shutil.copy(_build_command(), DATA / "scripts")
    ship_llvm(DATA / "data")


def _build_command() -> str:
    build = ["cargo", "build", "--release", "--locked", "--package", "zerun-cli"]
    output = subprocess.check_output([*build, "--message-format=json-render-diagnostics"])
    programs = (json.loads(line).get("executable") for line in output.splitlines())
    return str(next(filter(None, programs)))
