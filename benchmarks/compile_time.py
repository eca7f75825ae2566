#!/usr/bin/env python3
"""Times nvcc on the quickstart, its twin in Thrust, and a fused softmax. It needs no GPU."""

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
FUSED = ROOT / "benchmarks" / "fused_softmax.cu"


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

    runs = [[compile_seconds(source) for source in (OURS, THEIRS, FUSED)] for _ in range(rounds)]
    ours, theirs, fused = (statistics.median(side) for side in zip(*runs, strict=True))
    for name, seconds, against, against_seconds in [
        ("compile/quickstart", ours, "the same program in Thrust", theirs),
        ("compile/softmax", fused, "the quickstart", ours),
    ]:
        row = {
            "id": name,
            "seconds": seconds,
            "against": against,
            "against_seconds": against_seconds,
            "ratio": against_seconds / seconds,
        }
        print(json.dumps(row))


if __name__ == "__main__":
    main()
