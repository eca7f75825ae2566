#!/usr/bin/env python3
"""Times nvcc on the quickstart and on the same program in Thrust. It needs no GPU."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OURS = ROOT / "examples" / "quickstart.cu"
THEIRS = ROOT / "benchmarks" / "quickstart_thrust.cu"


def compile_seconds(source: Path) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        flags = ["-std=c++20", "-arch=sm_90", f"-I{ROOT / 'include'}"]
        start = time.perf_counter()
        subprocess.run(["nvcc", *flags, str(source), "-o", f"{scratch}/program"], check=True)
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, choices=range(1, 10), default=3)
    rounds = parser.parse_args().rounds

    pairs = [(compile_seconds(OURS), compile_seconds(THEIRS)) for _ in range(rounds)]
    ours, theirs = (statistics.median(side) for side in zip(*pairs, strict=True))
    row = {
        "id": "compile/quickstart",
        "seconds": ours,
        "against": "the same program in Thrust",
        "against_seconds": theirs,
        "ratio": theirs / ours,
    }
    print(json.dumps(row))


if __name__ == "__main__":
    main()
