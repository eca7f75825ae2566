"""The length of each version of a workload, and the time that nvcc takes over devarray's."""

import ast
import os
import re
import subprocess
import time
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
NAMES = sorted(file.stem for file in FOLDER.glob("*.cu"))


def tokens(code: str) -> int:
    return len(re.findall(r"[\w.]+|\S", code))


def length(name: str, side: str) -> int:
    """In tokens, with the helpers that it uses, and less includes, comments and Python's hints."""
    if side == "devarray":
        code = (FOLDER / f"{name}.cu").read_text()
        return tokens(re.sub(r"(?m)//.*|^#.*|^int main.*", "", code))

    unused = {}
    for definition in ast.parse((FOLDER / f"{name}.py").read_text()).body:
        if isinstance(definition, ast.FunctionDef):
            unused[definition.name] = definition
    used = [unused.pop(side)]
    for peer in "cupy", "torch", "jax":  # As names in a body, these are the libraries.
        unused.pop(peer, None)
    for definition in used:
        for node in ast.walk(definition):
            if isinstance(node, ast.Name) and node.id in unused:
                used.append(unused.pop(node.id))
            elif isinstance(node, ast.FunctionDef):
                node.returns = None
            elif isinstance(node, ast.arg):
                node.annotation = None
    return sum(tokens(ast.unparse(definition)) for definition in used)


def nvcc_seconds(name: str) -> float:
    flags = "-std=c++20 -O3 -arch=native --extended-lambda -c -o".split()
    start = time.perf_counter()
    include = FOLDER.parents[1] / "include"
    subprocess.run(["nvcc", *flags, os.devnull, f"-I{include}", FOLDER / f"{name}.cu"], check=True)
    return time.perf_counter() - start
