#!/usr/bin/env python3
"""Compares the public API of the `zerun` crate with runtime/rust-api/public-api.txt.

Usage: tests/public_api.py [--write]

It reads rustdoc's pages, since they show what the crate re-exports from others, on stable Rust.
"""

import difflib
import json
import subprocess
import sys
from pathlib import Path

from bs4 import BeautifulSoup

ROOT = Path(__file__).resolve().parent.parent
SNAPSHOT = ROOT / "runtime/rust-api/public-api.txt"
# Declarations, methods, the traits that we implement, and whether a type is Send and Sync.
SIGNATURES = ", ".join(
    [
        "pre.item-decl",
        "#implementations-list h4.code-header",
        "#trait-implementations-list section:not([id^=impl-StructuralPartialEq]) > h3.code-header",
        "#implementors-list h3.code-header",
        "#synthetic-implementations-list [id^=impl-Send-] h3",
        "#synthetic-implementations-list [id^=impl-Sync-] h3",
        ".reexports code",
    ]
)


def cargo(*arguments: str) -> bytes:
    done = subprocess.run(["cargo", *arguments], cwd=ROOT, check=True, stdout=subprocess.PIPE)
    return done.stdout


def public_api() -> list[str]:
    cargo("doc", "--quiet", "--locked", "--no-deps", "--all-features", "--package", "zerun")
    target = json.loads(cargo("metadata", "--no-deps", "--format-version", "1"))["target_directory"]
    pages = Path(target) / "doc/zerun"
    lines: list[str] = []
    for page in sorted(pages.rglob("*.html")):
        html = BeautifulSoup(page.read_text(), "html.parser")
        for button in html.select("summary.hideme, a.tooltip"):
            button.decompose()
        found = {" ".join(it.get_text().split()) for it in html.select(SIGNATURES)}
        if found:
            name = page.relative_to(pages).with_suffix("")
            lines += [f"{name}\n", *(f"    {signature}\n" for signature in sorted(found))]
    return lines


def main() -> None:
    lines = public_api()
    if sys.argv[1:] == ["--write"]:
        SNAPSHOT.write_text("".join(lines))
        return
    known = SNAPSHOT.read_text().splitlines(keepends=True)
    if lines != known:
        sys.stdout.writelines(difflib.unified_diff(known, lines, "checked in", "now"))
        sys.exit("the public API has changed; if that is meant, run tests/public_api.py --write")


if __name__ == "__main__":
    main()
