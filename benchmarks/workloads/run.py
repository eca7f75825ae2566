#!/usr/bin/env python3
"""Times whole programs in devarray, CuPy, torch.compile and JAX, and prints the suite's JSON."""

import argparse
import json
import multiprocessing
import os
import statistics
import sys
from collections.abc import Iterator
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from common import Array
from sides import PEERS, Devarray, Run, Side
from source import NAMES, length, nvcc_seconds

Row = dict[str, Any]
SUFFIXES = {"large": "", "small": "/small"}  # Of each size's summary rows.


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


def warm_up(workload: ModuleType, size: str, sides: list[Side]) -> dict[Side, Run]:
    """Each side's first call. The peers' results must agree with the first side's."""
    arguments = workload.arguments(*getattr(workload.SIZES, size))
    runs = {side: side.run(workload, arguments) for side in sides}
    ours, *peers = sides
    for peer in peers:
        require_close(peer, workload, runs[peer].result, runs[ours].result)
    return runs


def race(name: str, size: str, runs: dict[Side, Run], compiling: dict[str, float]) -> Row:
    """The first side against the fastest of the others."""
    seconds = {side: run.time() for side, run in runs.items()}
    ours, *peers = runs
    best = min(peers, key=lambda peer: seconds[peer])
    timed = row(f"workloads/{name}/{size}", seconds[ours], best.name, seconds[best])
    timed["sides"] = {
        side.name: {
            "seconds": seconds[side],
            "compile_seconds": compiling[side.key],
            "peak_bytes": run.peak_bytes,
            "tokens": length(name, side.key),
        }
        for side, run in runs.items()
    }
    print(json.dumps(timed), file=sys.stderr)
    return timed


def open_sides(given: argparse.Namespace) -> tuple[Devarray, list[Side]]:
    ours = Devarray(given.programs.resolve())
    try:
        return ours, [ours, *(PEERS[peer](not given.host) for peer in given.peers)]
    except ImportError as problem:
        sys.exit(f"{problem}: install it, or name the others in --peers")


def contend(name: str, given: argparse.Namespace, parent: Connection) -> None:
    """A workload's process: it compiles and checks, says so, and is timed when its turn comes."""
    ours, sides = open_sides(given)
    workload = import_module(name)
    compiling = check(workload, sides) | {ours.key: nvcc_seconds(name)}
    runs = {size: warm_up(workload, size, sides) for size in SUFFIXES}
    parent.send(ours.device)
    parent.recv()
    parent.send([race(name, size, each, compiling) for size, each in runs.items()])


def take_turns(names: list[str], given: argparse.Namespace) -> Iterator[tuple[str, list[Row]]]:
    """The device's name and each workload's rows. They compile together, and are timed alone."""
    processes = {}
    for name in names:
        pipe, theirs = multiprocessing.Pipe()
        processes[pipe] = multiprocessing.Process(
            target=contend, args=(name, given, theirs), daemon=True
        )
        processes[pipe].start()
        theirs.close()
    try:
        devices = {pipe: pipe.recv() for pipe in processes}
        for pipe, process in processes.items():
            pipe.send("go")
            yield devices[pipe], pipe.recv()
            process.join()
    except EOFError:
        sys.exit("a workload failed")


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
    parser.add_argument(
        "--together",
        type=int,
        default=os.cpu_count(),
        help="how many workloads compile side by side, each holding up to 5 GB on the card",
    )
    given = parser.parse_args()
    for name in given.only:
        if not (given.programs / f"workload_{name}").is_file():
            parser.error(f"{given.programs} has no workload_{name}: ./dev test builds it")

    if given.together < 1:
        parser.error("--together must be at least 1")
    if given.host:
        _, sides = open_sides(given)
        for name in given.only:
            check(import_module(name), sides)
        return

    turns = [
        turn
        for first in range(0, len(given.only), given.together)
        for turn in take_turns(given.only[first : first + given.together], given)
    ]
    rows = []
    for k, suffix in enumerate(SUFFIXES.values()):
        timed = [sizes[k] for _, sizes in turns]
        rows += timed + summaries(timed, suffix)
    print(json.dumps({"device": turns[0][0], "rows": rows}, indent=1))


if __name__ == "__main__":
    main()
