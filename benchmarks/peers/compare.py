#!/usr/bin/env python3
"""Times devarray beside Numba, CuPy and PyTorch, where installed, and prints the suite's JSON."""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from libraries import LIBRARIES, Library
from workloads import WORKLOADS, Array, Workload

CHECKED_SIDE = 37


def installed(on_gpu: bool) -> list[Library]:
    found = []
    for make in LIBRARIES:
        try:
            found.append(make(on_gpu))
        except ImportError as problem:
            print(f"skipped {make.__name__}: {problem}", file=sys.stderr)
    return found


def prepare(library: Library, workload: Workload, inputs: list[Array]) -> Callable[[], Any]:
    operation = library.operations[workload.operation]
    arrays = [library.upload(array) for array in inputs]
    poison = np.nan if inputs[0].dtype.kind == "f" else -1
    out = library.upload(np.full_like(inputs[0], poison))
    return lambda: operation(*arrays, *workload.counts, out=out)


def check(library: Library, workload: Workload) -> None:
    inputs = workload.make(*workload.shapes)
    expected = workload.expected(*(array.astype(float) for array in inputs), *workload.counts)
    found = library.download(prepare(library, workload, inputs)())
    message = f"{library.name} is wrong at {workload.operation}"
    np.testing.assert_allclose(found, expected, 1e-4, 1e-3, equal_nan=False, err_msg=message)


def median_seconds(call: Callable[[], Any], synchronize: Callable[[], object]) -> float:
    """As the suite does: 21 batches of about 10 ms, or 3 slow calls, each ended by a wait."""

    def batch(calls: int) -> float:
        synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            call()
        synchronize()
        return (time.perf_counter() - start) / calls

    batch(1)
    if batch(1) > 0.1:
        return statistics.median(batch(1) for _ in range(3))
    calls = math.ceil(10e-3 / batch(4))
    return statistics.median(batch(calls) for _ in range(21))


def time_devarray(bench: Path, row_id: str) -> tuple[str, float]:
    """The card's name, and the row's seconds."""
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / "row.json"
        subprocess.run([bench, "--filter", row_id, "--json", file], check=True, stdout=sys.stderr)
        run = json.loads(file.read_text())
    return run["device"], next(row["seconds"] for row in run["rows"] if row["id"] == row_id)


def compare(bench: Path, libraries: list[Library]) -> dict[str, object]:
    rows = []
    for row_id, workload in WORKLOADS.items():
        device, ours = time_devarray(bench, row_id)
        inputs = workload.make(*workload.shapes)
        for library in libraries:
            if workload.operation in library.operations:
                theirs = median_seconds(prepare(library, workload, inputs), library.synchronize)
                times = {"seconds": ours, "against_seconds": theirs, "ratio": theirs / ours}
                rows.append({"id": row_id, "against": library.name, **times})
    return {"device": device, "rows": rows}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("bench", nargs="?", type=Path, help="such as build/gpu/bin/bench")
    mode.add_argument("--host", action="store_true", help="only check the peers' code, with no GPU")
    given = parser.parse_args()
    if given.bench and not given.bench.is_file():
        parser.error(f"{given.bench} isn't a file: ./dev bench builds it")

    libraries = installed(on_gpu=not given.host)
    if not libraries:
        sys.exit("none of Numba, CuPy and PyTorch is installed")
    for library in libraries:
        for workload in WORKLOADS.values():
            if workload.operation in library.operations:
                check(library, workload.shrunk(CHECKED_SIDE))
        print(f"checked {library.name}", file=sys.stderr)
    if given.bench:
        print(json.dumps(compare(given.bench.resolve(), libraries), indent=1))


if __name__ == "__main__":
    main()
