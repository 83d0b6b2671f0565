"""Draws the README's chart: chart.py REPORT.json... > docs/images/speed.svg

Each report is the output of `benches/run --json` on one device.
"""

import json
import sys
from dataclasses import dataclass
from html import escape
from pathlib import Path
from statistics import geometric_mean
from typing import Any

# A bar is the geometric mean of the workloads whose names start so, against their first peer.
BARS = {
    "copy/aligned": "Copy, aligned",
    "copy/misaligned": "Copy, misaligned",
    "remap-lens/": "Remap, lens",
    "remap-rotation/": "Remap, rotation",
    "labels/small": "Exclude edges",
    "raycast/translucent": "Raycast",
    "launch/": "Empty launch",
    "sycl/": "SYCL kernels",
}
WIDTH, LEFT, LONGEST, ROW = 760, 140, 340, 22


@dataclass(frozen=True)
class Bar:
    label: str
    peer: str
    ratio: float


def bars_of(report: dict[str, Any]) -> list[Bar]:
    bars = []
    for prefix, label in BARS.items():
        rows = [row for row in report["rows"] if row["name"].startswith(prefix)]
        if peers := [row["peers"][0] for row in rows if row["peers"]]:
            ratio = geometric_mean(peer["ratio"] for peer in peers)
            bars.append(Bar(label, peers[0]["name"], ratio))
    return bars


def text(x: float, y: int, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y}" {style}>{escape(words)}</text>'


def panel(title: str, bars: list[Bar], top: int) -> list[str]:
    scale = LONGEST / max(bar.ratio for bar in bars)
    parts = [text(12, top, title, 'font-weight="bold"')]
    for index, bar in enumerate(bars, start=1):
        y, length = top + index * ROW, bar.ratio * scale
        colour = "#2a7fd4" if bar.ratio >= 1 else "#9aa4ad"
        parts += [
            text(LEFT - 8, y, bar.label, 'text-anchor="end"'),
            f'<rect x="{LEFT}" y="{y - 13}" width="{length:.0f}" height="17" fill="{colour}"/>',
            text(LEFT + max(length, scale) + 6, y, f"{bar.ratio:.2f} x {bar.peer}"),
        ]
    level = f"M{LEFT + scale:.0f} {top + 6}v{len(bars) * ROW + 2}"
    return [*parts, f'<path d="{level}" stroke="#222" stroke-dasharray="3"/>']


def main() -> None:
    parts, top = [], 24
    for path in sys.argv[1:]:
        report = json.loads(Path(path).read_text(encoding="utf-8"))
        bars = bars_of(report)
        parts += panel(f"Speed over the peer's on {report['name']}", bars, top)
        top += (len(bars) + 2) * ROW
    size = f'width="{WIDTH}" height="{top - ROW}"'
    print(
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    print(f'<rect {size} fill="white"/>', *parts, "</svg>", sep="\n")


if __name__ == "__main__":
    main()
