"""Finds lambdas that nvcc 12.8 compiles wrongly, with no message.

Where a lambda's own template pack is expanded together with a pack from outside it, that compiler
repeats the first member of the lambda's. Pass the other pack to the lambda as an argument.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def packs(code: str) -> set[str]:
    return set(re.findall(r"\.\.\. (\w+)", code))


def lambdas_with_packs(code: str) -> Iterator[tuple[int, str]]:
    for found in re.finditer(r"\]<[^>]*\.\.\.", code):
        depth = 0
        for brace in re.compile("[{}]").finditer(code, found.end()):
            depth += 1 if brace[0] == "{" else -1
            if depth == 0:
                yield code.count("\n", 0, found.start()) + 1, code[found.start() : brace.end()]
                break


def faults() -> Iterator[str]:
    for folder in "include", "examples", "benchmarks", "tests":
        for file in sorted((ROOT / folder).rglob("*.cu*")):
            if "simulator" in file.relative_to(ROOT).parts:
                continue
            code = re.sub(r"//.*", "", file.read_text())
            for line, text in lambdas_with_packs(code):
                for name in sorted(packs(code) - packs(text)):
                    if re.search(rf"(?<!\.\.\.\()\b{name}\b(?!\.\.\.)", text):
                        yield f"{file}:{line}: pass the pack {name} to this lambda"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
