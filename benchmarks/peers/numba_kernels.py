"""The workloads that suit a plain Numba kernel, with a thread for each element."""

import math
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
from workloads import ALPHA, PERIOD, Operation

cuda = import_module("numba.cuda")

# Python's own numbers would make the kernel work in double.
PERIOD_32, THRESHOLD, ZERO, AMPLITUDE = (np.float32(x) for x in (PERIOD, 0.3, 0, 100))
BLOCK = 256


def launcher(function: Callable[..., None]) -> Operation:
    kernel = cuda.jit(function)

    def launch(*inputs: Any, out: Any) -> Any:
        *rows, cols = out.shape
        kernel[(math.ceil(cols / BLOCK), *rows), min(cols, BLOCK)](*inputs, out)
        return out

    return launch


@launcher
def add(x: Any, y: Any, out: Any) -> None:
    i = cuda.grid(1)
    if i < out.size:
        out[i] = x[i] + y[i]


@launcher
def sqrt(x: Any, out: Any) -> None:
    i = cuda.grid(1)
    if i < out.size:
        out[i] = math.sqrt(x[i])


@launcher
def pulses(t: Any, noise: Any, out: Any) -> None:
    i = cuda.grid(1)
    if i < out.size:
        out[i] = max(math.sin(t[i] / PERIOD_32) - THRESHOLD, ZERO) * AMPLITUDE + noise[i]


@launcher
def add_row(a: Any, row: Any, out: Any) -> None:
    j, i = cuda.grid(2)
    if j < row.size:
        out[i, j] = a[i, j] + row[j]


@launcher
def relax(k: int, d: Any) -> None:
    j, i = cuda.grid(2)
    if j < d.shape[1]:
        through = d[i, k] + d[k, j]
        if through < d[i, j]:
            d[i, j] = through


def floyd_warshall(d: Any, out: Any) -> Any:
    for k in range(len(d)):
        relax(k, out=d)
    return d


@launcher
def warm(u: Any, out: Any) -> None:
    j, i = cuda.grid(2)
    rows, cols = u.shape
    if j < cols:
        above = u[i - 1, j] if i > 0 else 0.0
        below = u[i + 1, j] if i < rows - 1 else 1.0
        left = u[i, j - 1] if j > 0 else 0.0
        right = u[i, j + 1] if j < cols - 1 else 0.0
        out[i, j] = u[i, j] + ALPHA * (above + below + left + right - 4 * u[i, j])


def heat(u: Any, steps: int, out: Any) -> Any:
    for _ in range(steps):
        u, out = warm(u, out=out), u
    return u


OPERATIONS: dict[str, Operation] = {
    "add": add,
    "sqrt": sqrt,
    "pulses": pulses,
    "add_row": add_row,
    "floyd_warshall": floyd_warshall,
    "heat": heat,
}
