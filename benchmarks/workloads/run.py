#!/usr/bin/env python3
"""Times whole programs in devarray, CuPy, torch.compile and JAX, and prints the suite's JSON."""

import argparse
import json
import os
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from common import Array
from sides import PEERS, Devarray, Side
from source import NAMES, length, nvcc_seconds

Row = dict[str, Any]


def require_close(side: Side, workload: ModuleType, found: Array, expected: Array) -> None:
    who = f"{workload.__name__} in {side.name}"
    if (found.dtype, found.shape) != (expected.dtype, expected.shape):
        sys.exit(f"{who} gave {found.dtype} {found.shape}, not {expected.dtype} {expected.shape}")
    error = np.linalg.norm(found - expected) / np.linalg.norm(expected)
    if not error <= workload.TOLERANCE:
        sys.exit(f"{who} is wrong: its relative error is {error:.2g}")


def check(workload: ModuleType, sides: list[Side]) -> dict[str, float]:
    """Against NumPy. It gives the seconds that each side's first call took, compiling included."""
    arguments = workload.arguments(*workload.SIZES.checked)
    expected = workload.numpy(*(a if isinstance(a, int) else a.copy() for a in arguments))
    first_calls = {}
    for side in sides:
        run = side.run(workload, arguments)
        require_close(side, workload, run.result, expected)
        first_calls[side.key] = run.first_seconds
    print(f"checked {workload.__name__}: {', '.join(s.name for s in sides)}", file=sys.stderr)
    return first_calls


def row(row_id: str, seconds: float, against: str, against_seconds: float) -> Row:
    times = {"seconds": seconds, "against_seconds": against_seconds}
    return {"id": row_id, "against": against, **times, "ratio": against_seconds / seconds}


def race(workload: ModuleType, size: str, sides: list[Side], compiling: dict[str, float]) -> Row:
    """The first side against the fastest of the others, whose results must agree with its own."""
    name = workload.__name__
    arguments = workload.arguments(*getattr(workload.SIZES, size))
    runs = {side: side.run(workload, arguments) for side in sides}
    ours, *peers = sides
    for peer in peers:
        require_close(ours, workload, runs[ours].result, runs[peer].result)
    best = min(peers, key=lambda peer: runs[peer].seconds)
    timed = row(f"workloads/{name}/{size}", runs[ours].seconds, best.name, runs[best].seconds)
    timed["sides"] = {
        side.name: {
            "seconds": run.seconds,
            "compile_seconds": compiling[side.key],
            "peak_bytes": run.peak_bytes,
            "tokens": length(name, side.key),
        }
        for side, run in runs.items()
    }
    print(json.dumps(timed), file=sys.stderr)
    return timed


def summaries(rows: list[Row], suffix: str) -> list[Row]:
    ours, theirs = (
        statistics.geometric_mean(each[key] for each in rows)
        for key in ("seconds", "against_seconds")
    )
    worst = min(rows, key=lambda each: each["ratio"])
    return [
        row(f"workloads/geomean{suffix}", ours, "the fastest peer", theirs),
        row(
            f"workloads/worst{suffix}", worst["seconds"], worst["against"], worst["against_seconds"]
        ),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="such as build/gpu/bin")
    parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES, help="these workloads")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--host", action="store_true", help="only check, with the peers on the CPU")
    given = parser.parse_args()
    for name in given.only:
        if not (given.programs / f"workload_{name}").is_file():
            parser.error(f"{given.programs} has no workload_{name}: ./dev test builds it")

    ours = Devarray(given.programs.resolve())
    try:
        sides: list[Side] = [ours, *(PEERS[peer](not given.host) for peer in given.peers)]
    except ImportError as problem:
        sys.exit(f"{problem}: install it, or name the others in --peers")
    workloads = {name: import_module(name) for name in given.only}
    compiling = {name: check(workload, sides) for name, workload in workloads.items()}
    if given.host:
        return
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for name, seconds in zip(workloads, pool.map(nvcc_seconds, workloads), strict=True):
            compiling[name][ours.key] = seconds

    rows = []
    for size, suffix in ("large", ""), ("small", "/small"):
        timed = [race(each, size, sides, compiling[name]) for name, each in workloads.items()]
        rows += timed + summaries(timed, suffix)
    print(json.dumps({"device": ours.device, "rows": rows}, indent=1))


if __name__ == "__main__":
    main()
