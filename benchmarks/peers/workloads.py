"""The rows of the benchmark suite that Numba, CuPy and PyTorch can do too, and NumPy's answers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Operation = Callable[..., Any]
Shape = tuple[int, ...]
PERIOD = 2**28 / 23
ALPHA = 0.1
RANDOM = np.random.default_rng(1)


def floats(*shapes: Shape) -> list[Array]:
    return [RANDOM.random(shape, np.float32) for shape in shapes]


def doubles(*shapes: Shape) -> list[Array]:
    return [RANDOM.random(shape) for shape in shapes]


def times_and_noise(times: Shape, noise: Shape) -> list[Array]:
    return [np.arange(0, 2**28, 2**28 / times[0]).astype(np.float32), *floats(noise)]


def edge_weights(square: Shape) -> list[Array]:
    weights = RANDOM.integers(1, 21, square, np.int32)
    np.fill_diagonal(weights, 0)
    return [weights]


def pulses(t: Array, noise: Array) -> Any:
    return np.maximum(np.sin(t / PERIOD) - 0.3, 0) * 100 + noise


def heat(u: Array, steps: int) -> Array:
    for _ in range(steps):
        p = np.pad(u, 1, constant_values=((0, 1), (0, 0)))
        u = u + ALPHA * (p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * u)
    return u


def shortest_paths(d: Array) -> Array:
    """By squaring in the min-plus algebra, which is not how the peers do it."""
    for _ in range(len(d).bit_length()):
        d = (d[:, :, None] + d).min(axis=1)
    return d


@dataclass(frozen=True)
class Workload:
    operation: str  # The method of each library that does it.
    shapes: tuple[Shape, ...]
    expected: Operation
    make: Callable[..., list[Array]] = floats
    counts: tuple[int, ...] = ()  # Arguments that follow the arrays.

    def shrunk(self, limit: int) -> "Workload":
        shapes = tuple(tuple(min(side, limit) for side in shape) for shape in self.shapes)
        counts = tuple(min(count, limit) for count in self.counts)
        return replace(self, shapes=shapes, counts=counts)


LARGE = (2**28,)
SQUARE = (16384, 16384)
WORKLOADS = {
    "add/f32/100000": Workload("add", ((100_000,), (100_000,)), np.add),
    "add/f32/2^28": Workload("add", (LARGE, LARGE), np.add),
    "sqrt/f32/2^28": Workload("sqrt", (LARGE,), np.sqrt),
    "pulses/f32/2^28": Workload("pulses", (LARGE, LARGE), pulses, times_and_noise),
    "transpose/f32/16384": Workload("transpose", (SQUARE,), np.transpose),
    "broadcast/f32/16384": Workload("add_row", (SQUARE, SQUARE[1:]), np.add),
    "dot/f32/2^20": Workload("dot", ((2**20,), (2**20,)), np.dot),
    "sum/f32/2^28": Workload("sum", (LARGE,), np.sum),
    "sort/f32/2^26": Workload("sort", ((2**26,),), np.sort),
    "cumsum/f32/2^28": Workload("cumsum", (LARGE,), np.cumsum),
    "floyd_warshall/i32/4096": Workload(
        "floyd_warshall", ((4096, 4096),), shortest_paths, edge_weights
    ),
    "heat/f64/512": Workload("heat", ((512, 512),), heat, doubles, (5000,)),
    "matmul/f64/6000x4800x4000": Workload(
        "matmul", ((6000, 4800), (4800, 4000)), np.matmul, doubles
    ),
}
