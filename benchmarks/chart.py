#!/usr/bin/env python3
"""Draws the ratios in a run's JSON as bars. It needs Matplotlib."""

import argparse
import json
import math
import sys
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path


@dataclass(frozen=True)
class Bar:
    label: str
    ratio: float


def read_run(file: Path) -> tuple[str, list[Bar]]:
    run = json.loads(file.read_bytes())
    bars = [Bar(f"{row['id']} against {row['against']}", row["ratio"]) for row in run["rows"]]
    if not bars:
        raise ValueError("it has no rows")
    for bar in bars:
        if not 0 < bar.ratio < math.inf:
            raise ValueError(f"the ratio of {bar.label} is {bar.ratio}")
    return str(run["device"]), bars


def draw(device: str, bars: list[Bar], picture: Path) -> None:
    import_module("matplotlib").rcParams["text.parse_math"] = False
    figure = import_module("matplotlib.figure").Figure((9, 1 + len(bars) / 4), layout="constrained")
    axes = figure.subplots()
    # From 1 on a log scale, so that a loss is as long as the same gain.
    drawn = axes.barh(
        range(len(bars)),
        [bar.ratio - 1 for bar in bars],
        left=1,
        color=["tab:blue" if bar.ratio >= 1 else "tab:orange" for bar in bars],
        tick_label=[bar.label for bar in bars],
    )
    axes.bar_label(drawn, [f"{bar.ratio:.2f}x" for bar in bars], padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    ratios = [1, *(bar.ratio for bar in bars)]
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set(xlim=(min(ratios) / 2, max(ratios) * 2), ylim=(len(bars) - 0.5, -0.5))
    axes.set(title=f"devarray on {device}", xlabel="the peer's time over ours")
    figure.savefig(picture)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="from ./dev bench --json, or peers/compare.py")
    parser.add_argument("picture", type=Path, help="a .png or .svg file to write")
    given = parser.parse_args()
    try:
        device, bars = read_run(given.run)
    except KeyError as problem:
        sys.exit(f"{given.run} isn't a benchmark run: it lacks {problem}")
    except (OSError, TypeError, ValueError) as problem:
        sys.exit(f"can't read {given.run}: {problem}")
    try:
        draw(device, bars, given.picture)
    except (ImportError, OSError, ValueError) as problem:
        sys.exit(f"can't draw {given.picture}: {problem}")


if __name__ == "__main__":
    main()
