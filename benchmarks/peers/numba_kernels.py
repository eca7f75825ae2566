"""The elementwise workloads as Numba kernels, with a thread for each element."""

import math
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
from workloads import PERIOD

cuda = import_module("numba.cuda")

# Python's own numbers would make the kernel work in double.
PERIOD_32, THRESHOLD, ZERO, AMPLITUDE = (np.float32(x) for x in (PERIOD, 0.3, 0, 100))
BLOCK = 256


def launcher(function: Callable[..., None]) -> Callable[..., Any]:
    kernel = cuda.jit(function)

    def launch(*inputs: Any, out: Any) -> Any:
        *rows, cols = out.shape
        kernel[(math.ceil(cols / BLOCK), *rows), BLOCK](*inputs, out)
        return out

    return launch


@launcher
def add(x: Any, y: Any, out: Any) -> None:
    if (i := cuda.grid(1)) < out.size:
        out[i] = x[i] + y[i]


@launcher
def sqrt(x: Any, out: Any) -> None:
    if (i := cuda.grid(1)) < out.size:
        out[i] = math.sqrt(x[i])


@launcher
def pulses(t: Any, noise: Any, out: Any) -> None:
    if (i := cuda.grid(1)) < out.size:
        out[i] = max(math.sin(t[i] / PERIOD_32) - THRESHOLD, ZERO) * AMPLITUDE + noise[i]


@launcher
def add_row(a: Any, row: Any, out: Any) -> None:
    j, i = cuda.grid(2)
    if j < row.size:
        out[i, j] = a[i, j] + row[j]
