"""The rows of the benchmark suite that Numba, CuPy and PyTorch can do too, and NumPy's answers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Shape = tuple[int, ...]
PERIOD = 2**28 / 23


@dataclass(frozen=True)
class Workload:
    operation: str  # The method of each library that does it.
    shapes: tuple[Shape, ...]  # Of the inputs, which are uniform floats from 0 to 1.
    expected: Callable[..., Any]
    first_scale: float = 1

    def inputs(self, largest_side: int | None = None) -> list[Floats]:
        random = np.random.default_rng(1)
        shapes = [[min(side, largest_side or side) for side in shape] for shape in self.shapes]
        arrays: list[Floats] = [random.random(shape, np.float32) for shape in shapes]
        arrays[0] *= self.first_scale
        return arrays


def pulses(t: Floats, noise: Floats) -> Any:
    return np.maximum(np.sin(t / PERIOD) - 0.3, 0) * 100 + noise


LARGE = (2**28,)
SQUARE = (16384, 16384)
WORKLOADS = {
    "add/f32/100000": Workload("add", ((100_000,), (100_000,)), np.add),
    "add/f32/2^28": Workload("add", (LARGE, LARGE), np.add),
    "sqrt/f32/2^28": Workload("sqrt", (LARGE,), np.sqrt),
    "pulses/f32/2^28": Workload("pulses", (LARGE, LARGE), pulses, first_scale=2**28),
    "transpose/f32/16384": Workload("transpose", (SQUARE,), np.transpose),
    "broadcast/f32/16384": Workload("add_row", (SQUARE, SQUARE[1:]), np.add),
    "dot/f32/2^20": Workload("dot", ((2**20,), (2**20,)), np.dot),
    "sum/f32/2^28": Workload("sum", (LARGE,), np.sum),
    "sort/f32/2^26": Workload("sort", ((2**26,),), np.sort),
    "cumsum/f32/2^28": Workload("cumsum", (LARGE,), np.cumsum),
}
